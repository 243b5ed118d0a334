"""A shot's shapes and joints, in terms that any engine and the judge can use."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from tumble.solver import (
    Box2,
    Box3,
    Capsule,
    Circle,
    ConvexHull,
    HingeJoint3,
    Polygon2,
    Shape3,
    Shot,
    Sphere,
)
from tumble.solver.algebra import rotations
from tumble.solver.algebra.arrays import Floats, Vector, Y
from tumble.solver.shapes.hull import convex_hull

_HALF_DEPTH = 0.2
"""A 2D shape is judged as a prism, deeper than any overlap."""


@dataclass(frozen=True)
class Solid:
    """Everything within `radius` of a convex core. Arrays are (n, 3)."""

    corners: Floats
    edges: Floats
    """Their directions."""
    normals: Floats
    radius: float = 0.0

    @property
    def reach(self) -> float:
        return float(np.linalg.norm(self.corners, axis=1).max()) + self.radius

    def placed(self, pose: Floats) -> "Solid":
        turn = rotations.to_matrix(pose[3:]).T
        corners = self.corners @ turn + pose[:3]
        return Solid(corners, self.edges @ turn, self.normals @ turn, self.radius)


@cache
def solid_of(shape: Shape3) -> Solid:
    none, axis = np.zeros((0, 3)), np.array([Y], float)
    match shape:
        case Sphere(radius) | Circle(radius):
            return Solid(np.zeros((1, 3)), none, none, radius)
        case Capsule(radius, half_height):
            return Solid(np.vstack([axis, -axis]) * half_height, axis, none, radius)
        case Box3(half):
            signs = np.array(list(product((-1.0, 1.0), repeat=3)))
            return Solid(signs * half, np.eye(3), np.eye(3))
        case Box2(half):
            return solid_of(Box3((half[0], half[1], _HALF_DEPTH)))
        case Polygon2(points):
            prism = product(np.asarray(points), (-_HALF_DEPTH, _HALF_DEPTH))
            return solid_of(ConvexHull([(*point, depth) for point, depth in prism]))
        case ConvexHull(points):
            corners, triangles, *_ = convex_hull(np.asarray(points).T)
            ends, corners = np.roll(triangles, -1, 0), corners.T
            sides = corners[ends] - corners[triangles]
            return Solid(corners, sides[triangles < ends], np.cross(sides[0], sides[1]))
    raise ValueError(f"The benchmarks cannot describe a {type(shape).__name__}")


def shapes_of(shot: Shot) -> list[Any]:
    return [body.collider.shape for body in shot.bodies if body.collider]


def starting_poses(shot: Shot) -> Floats:
    """(bodies, 7): a position, then a quaternion."""
    return np.array([np.append(body.position, body.rotation) for body in shot.bodies])


def joint_pose(shot: Shot, joint: Any, axis: Vector) -> Floats:
    """Where the joint starts, turned so that this axis is the joint's own."""
    body = shot.bodies[joint.b]
    rotation = np.array(body.rotation, float)
    own = np.array(Y if joint.axis_b is None else joint.axis_b, float)
    return np.append(
        body.position + rotations.rotate(rotation, np.array(joint.anchor_b, float)),
        rotations.multiply(rotation, rotations.aligning(np.array(axis, float), own)),
    )


def turn_limits(joint: Any) -> tuple[float, float] | None:
    """About the joint's axis, right-handed, of B against A."""
    if isinstance(joint, HingeJoint3):
        lower, upper = joint.min_angle, joint.max_angle
        return None if lower is None or upper is None else (lower, upper)
    return None if joint.twist_angle is None else (-joint.twist_angle, joint.twist_angle)
