"""An armature that Blender evaluates in any pose, and that is left as it was."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Scene
from mathutils import Quaternion, Vector

from .....solver.algebra.arrays import Floats
from ....blender import matrices
from ....blender.dependencies import reachable
from ....blender.meshes import read_array, read_matrices
from ....blender.rotation_modes import rotation_matrices, rotation_property
from ....blender.time_slicing import Steps
from ....capture.ragdolls.poses import RagdollPoses
from ....capture.samples import Samples
from ....properties.access import pose_bones, tumble_of
from ..bones import BoneTransforms

_CHANNELS = {
    "location": 3,
    "rotation_euler": 3,
    "rotation_quaternion": 4,
    "rotation_axis_angle": 4,
    "scale": 3,
}
_LEVER = 0.15
"""How far from a control the skin that it turns is taken to be, by the figure's size."""
_FURTHEST, _FURTHEST_SHARE = 0.008, 0.005
"""How far the skin may be off: in metres, and for a small figure as a share of its size."""


class Value(NamedTuple):
    """A bone's own transform, as a `Vector`, a `Quaternion` and a `Vector`."""

    location: Any
    rotation: Any
    scale: Any


Values = dict[str, Value]


class Rig:
    """Matrices and lengths are in the armature's space."""

    def __init__(
        self, scene: Scene, samples: Samples, ragdoll: RagdollPoses, bones: BoneTransforms
    ) -> None:
        self._scene, self.samples, self.armature = scene, samples, ragdoll.armature
        self.hierarchy, self.dependencies = ragdoll.hierarchy, ragdoll.hierarchy.dependencies
        self.bones: dict[str, Any] = {bone.name: bone for bone in pose_bones(self.armature)}
        self.rows = {name: row for row, name in enumerate(self.bones)}
        self.animation, self.wanted = bones.animation, bones.pose
        self.seen = [name for name in self.bones if name in bones.chosen.seen]
        """The bones that must be where the simulation has them."""
        self.main = {*self.hierarchy.parts, *self.hierarchy.structural}.intersection(self.seen)
        """Those of them that make up the parts, unlike a finger or an eye."""
        self._seen_rows = [self.rows[name] for name in self.seen]
        rest = [self.bones[name].bone for name in self.seen]
        ends = [end[:] for bone in rest for end in (bone.head_local, bone.tail_local)]
        self.size = float(np.ptp(ends, axis=0).max())
        metres = samples.metres * matrices.scales(np.array(self.armature.matrix_world)).max()
        self.metres = float(metres)
        self.tolerance = min(_FURTHEST / self.metres, _FURTHEST_SHARE * self.size)
        self._markers = np.array([self.markers(name) for name in self.seen])
        self._wanted = np.stack([self.wanted(name) for name in self.seen], axis=1)
        self._readers = self._find_readers()
        self._pose: Any = self.armature.pose
        self.constraints = [each for bone in self.bones.values() for each in bone.constraints]
        self.authored: dict[str, Floats] = {}
        """By property: (frames, bones, k), as the artist has them."""
        self.influences = np.empty((samples.count, len(self.constraints)))
        self._shown: dict[str, Floats] = {}

    def markers(self, name: str) -> Floats:
        """(4, 4): columns for points of the skin about a bone, in its own space."""
        length = self.bones[name].bone.length
        radius = length / 2
        if part := self.hierarchy.owner(name):
            shape = tumble_of(self.bones[part]).collider
            is_round = shape.shape in ("CAPSULE", "SPHERE")
            girth = shape.radius if is_round else max(shape.size.x, shape.size.z) / 2
            radius = girth if name in self.main else min(girth, radius)
        points = [(radius, 0, 0), (0, 0, radius), (-radius, length, 0), (0, length, -radius)]
        return np.vstack([np.transpose(points), np.ones(4)])

    def offsets(self, poses: Floats, index: int) -> Floats:
        """(seen, 3, 4): how far their markers are from the simulation's on a sample."""
        return (poses[self._seen_rows] - self._wanted[index])[:, :3] @ self._markers

    def errors(self, poses: Floats, index: int) -> Floats:
        """(seen,)"""
        return np.linalg.norm(self.offsets(poses, index), axis=1).max(axis=1)

    def _find_readers(self) -> dict[str, set[str]]:
        found, dependencies = defaultdict(set), self.dependencies
        for name, parent in dependencies.parents.items():
            found[parent].add(name)
        for name, sources in dependencies.sources.items():
            for source in sources:
                found[source].add(name)
        for chain in dependencies.chains:
            found[chain[0]].update(chain)
        return found

    def downstream(self, *names: str) -> set[str]:
        """These, and all that they may move."""
        return set(reachable(names, lambda name: self._readers.get(name, ())))

    def independent_groups(self, names: Iterable[str]) -> list[dict[str, set[str]]]:
        """Those of a group have nothing downstream in common, so one evaluation tries them all."""
        groups: list[tuple[dict[str, set[str]], set[str]]] = []
        for name in names:
            moved = self.downstream(name)
            if (
                group := next((each for each in groups if each[1].isdisjoint(moved)), None)
            ) is None:
                groups.append(group := ({}, set()))
            group[0][name] = moved
            group[1].update(moved)
        return [members for members, _ in groups]

    def read_animation(self) -> Steps[None]:
        frames = []
        for index in range(self.samples.count):
            self.samples.go_to(self._scene, index)
            frames.append(self._read())
            self.influences[index] = [each.influence * each.enabled for each in self.constraints]
            yield
        self.authored = {name: np.array([each[name] for each in frames]) for name in _CHANNELS}

    def influence(self, constraint: Any) -> Floats:
        """(frames,)"""
        return self.influences[:, self.constraints.index(constraint)]

    def authored_values(self, name: str) -> list[Value]:
        """On each sample."""
        row, mode = self.rows[name], self.bones[name].rotation_mode
        turns = rotation_matrices(
            mode, self.authored[rotation_property(mode)][:, row].astype(float)
        )
        places, sizes = (map(Vector, self.authored[each][:, row]) for each in ("location", "scale"))
        return list(map(Value, places, map(Quaternion, matrices.to_quaternions(turns)), sizes))

    def change(self, name: str, one: Value, other: Value) -> float:
        """About how far the skin moves between two values of a control."""
        turn = one.rotation.conjugated() @ other.rotation
        lever = max(self.bones[name].bone.length, _LEVER * self.size)
        reshaped = 2 * math.hypot(*turn[1:]) + (one.scale - other.scale).length
        return (one.location - other.location).length + lever * reshaped

    def _read(self) -> dict[str, Floats]:
        return {name: read_array(self._pose.bones, name, size) for name, size in _CHANNELS.items()}

    @contextmanager
    def on_sample(self, index: int) -> Iterator[None]:
        """Poses can be tried meanwhile."""
        self.samples.go_to(self._scene, index)
        self._shown = self._read()
        try:
            yield
        finally:
            self._write(self._shown)

    def _write(self, channels: dict[str, Floats]) -> None:
        for name, values in channels.items():
            self._pose.bones.foreach_set(name, values.ravel())
        self.armature.update_tag(refresh={"DATA"})

    def evaluate(self, values: Values) -> Floats:
        """(bones, 4, 4), with these in place of the artist's."""
        channels = {name: each.copy() for name, each in self._shown.items()}
        for name, (location, rotation, scale) in values.items():
            row, mode = self.rows[name], self.bones[name].rotation_mode
            turns = channels[rotation_property(mode)]
            channels["location"][row], channels["scale"][row] = location[:], scale[:]
            if mode == "QUATERNION":
                turns[row] = rotation[:]
            elif mode == "AXIS_ANGLE":
                turns[row] = rotation.angle, *rotation.axis
            else:
                turns[row] = rotation.to_euler(mode, self.bones[name].rotation_euler)[:]
        self._write(channels)
        bpy.context.evaluated_depsgraph_get()
        return self.poses()

    def poses(self) -> Floats:
        return read_matrices(self._pose.bones, "matrix").astype(float)
