"""A shot as Blender objects with no physics yet, the same for Tumble and the built-in."""

import math
from itertools import product
from typing import Any

import bpy
import numpy as np

from tumble.solver import Box3, Capsule, ConvexHull, Shot, Sphere
from tumble.solver.algebra import rotations
from tumble.solver.algebra.arrays import IDENTITY, Floats
from tumble.solver.shapes.hull import convex_hull

from ..geometry import shapes_of, solid_of, starting_poses

SHAPE_NAMES = {Box3: "BOX", Sphere: "SPHERE", Capsule: "CAPSULE", ConvexHull: "HULL"}
_Z_TO_Y = (math.sqrt(0.5), -math.sqrt(0.5), 0.0, 0.0)
"""The built-in's capsules lie along Z, and a shot's along Y."""


class Objects:
    def __init__(self, shot: Shot) -> None:
        bpy.ops.wm.read_homefile(use_empty=True)
        scene: Any = bpy.context.scene
        scene.render.fps, scene.frame_end = round(shot.frame_rate), shot.frame_count
        self.scene, self.frames = scene, range(1, shot.frame_count + 1)
        shapes, poses = shapes_of(shot), starting_poses(shot)
        meshes = {shape: _mesh(shape) for shape in dict.fromkeys(shapes)}
        self._turns = np.array([_own_turn(shape) for shape in shapes]).T
        poses[:, 3:] = rotations.multiply(poses[:, 3:].T, self._turns).T
        self.bodies = [
            self.add(pose, meshes[shape]) for shape, pose in zip(shapes, poses, strict=True)
        ]

    def add(self, pose: Floats, mesh: Any = None) -> Any:
        # Blender's search for a free name would take longer than all the rest.
        obj: Any = bpy.data.objects.new(f"{len(bpy.data.objects):06}", mesh)
        obj.rotation_mode = "QUATERNION"
        obj.location, obj.rotation_quaternion = pose[:3], pose[3:]
        self.scene.collection.objects.link(obj)
        return obj

    def replace_last(self, others: list[Any]) -> None:
        """With several that have its shape."""
        self.bodies[-1:] = others
        self._turns = np.hstack([self._turns, self._turns[:, -1:].repeat(len(others) - 1, axis=1)])

    def poses(self, matrix: str = "matrix_world") -> Floats:
        """(bodies, 7) on the current frame."""
        parts = (getattr(obj, matrix).decompose() for obj in self.bodies)
        poses = np.array([(*position, *rotation) for position, rotation, _ in parts])
        poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
        poses[:, 3:] = rotations.multiply(poses[:, 3:].T, rotations.inverse(self._turns)).T
        return poses

    def played(self) -> Floats:
        """(frames, bodies, 7), as Blender shows them."""
        poses = []
        for frame in self.frames:
            self.scene.frame_set(frame)
            poses.append(self.poses())
        return np.array(poses)


def _own_turn(shape: Any) -> Floats:
    return np.array(_Z_TO_Y if isinstance(shape, Capsule) else IDENTITY)


def _mesh(shape: Any) -> Any:
    """Coarse, but with the true bounds, from which both engines size a round collider."""
    solid = solid_of(shape)
    points = solid.corners
    if solid.radius:
        around = np.array([way for way in product((-1, 0, 1), repeat=3) if any(way)], float)
        around *= solid.radius / np.linalg.norm(around, axis=1, keepdims=True)
        points = (points[:, None] + around).reshape(-1, 3)
    vertices, _, corners, counts = convex_hull((points @ rotations.to_matrix(_own_turn(shape))).T)
    faces = [face.tolist() for face in np.split(corners, counts.cumsum()[:-1])]
    mesh = bpy.data.meshes.new(SHAPE_NAMES[type(shape)])
    mesh.from_pydata(vertices.T.tolist(), [], faces)
    return mesh
