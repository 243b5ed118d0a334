"""From the recording's world poses to the transform values that make Blender show them.

Location, rotation and scale cannot hold a skew, but an unevenly scaled parent with a turned child
can, and every exporter keeps those two as they are.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...solver import Recording
from ...solver.algebra.arrays import Flags, Floats
from ..blender import matrices
from ..blender.actions import animated_paths
from ..blender.rotation_modes import delta_rotation, rotation_property, rotation_values
from ..blender.steps import Steps
from ..capture.nodes import Node, has_plain_parent, scales_itself
from ..capture.ragdolls.poses import RagdollPoses
from ..capture.shot_builder import ShotBuilder
from .artist_state import generated_objects
from .ragdolls import BoneTransforms, KeyedBones, attached_bones, keyed_ragdolls

_BATCH = 20_000
"""Poses at a time, which keeps the working arrays small."""
_WORLD = np.eye(4)[None]
_NO_DELTAS = (0, 0, 0, 0, 0, 0, 1, 0, 0, 0)


@dataclass
class TransformKeys:
    """The keys of one object or bone."""

    node: Node
    values: dict[str, Floats] = field(default_factory=dict)
    """By property: (keys, k), or (1, k) for a value that is held."""
    unparent: bool = False
    unscaled: bool = False
    """Of a bone that must not inherit scale."""
    parent: Node | None = None
    """A bone or a carrier to hang from, in place of its own parent."""
    carrier: tuple[Floats, Floats] | None = None
    """The (frames, 4, 4) poses and the scale of the parent that a skewed object needs."""
    space: Floats = field(default_factory=lambda: _WORLD)
    """(frames or 1, 4, 4): what an object's keys are relative to, or a bone's armature."""
    times: Floats | None = None
    """(keys,), in the recording's frames. None is one key on each of them."""
    slopes: dict[str, Floats] = field(default_factory=dict)
    """By property that curves between keys: (2, keys, k) per frame, arriving and leaving."""
    kept: dict[str, Flags] = field(default_factory=dict)
    """By property: (keys,), which of them to write. Without, all are written."""
    mode: str = field(init=False)
    """The rotation mode of the keys."""

    def __post_init__(self) -> None:
        self.mode = self.node.owner.rotation_mode

    @property
    def unit(self) -> float:
        """The most scene units that one unit of its location stands for."""
        return 1.0 if self.space is _WORLD else float(matrices.scales(self.space).max()) or 1.0


def body_poses(builder: ShotBuilder, recording: Recording, body: int) -> Floats:
    """(frames, 4, 4), in scene units."""
    return matrices.compose(
        matrices.from_quaternions(recording.rotations[:, body]),
        recording.positions[:, body] / builder.samples.metres,
    )


class LocalTransforms:
    """The scene must be on its first frame as the artist made it.

    `seats` are the spaces of objects that will be given another parent. `shown` are poses that
    take the place of the recording's, or are of objects that have no body.
    """

    def __init__(
        self,
        scene: Scene,
        builder: ShotBuilder,
        recording: Recording,
        seats: dict[Node, Floats],
        shown: dict[Node, Floats],
    ) -> None:
        self._seats, self._shown = seats, shown
        self._wheels = {wheel.body for each in builder.shot.vehicles for wheel in each.wheels}
        self._builder, self._samples, self._recording = builder, builder.samples, recording
        self._attached = attached_bones(scene) if builder.ragdolls else {}
        self._rotations: dict[Node, Floats] = {}
        """(frames, 3, 3), or (frames, 4) quaternions."""
        self._posers: dict[Object, BoneTransforms] = {}

    @cached_property
    def figures(self) -> dict[Object, RagdollPoses]:
        """Those whose bones are keyed."""
        return keyed_ragdolls(self._builder, self._recording)

    def channels(self) -> Steps[list[TransformKeys]]:
        result = []
        for armature in self.figures:
            for name, keys in self._bones(armature).keys.items():
                node, space = Node(armature, name), self._samples.world[Node(armature)]
                result.append(TransformKeys(node, keys.values, unscaled=keys.unscaled, space=space))
                self._rotations[node] = keys.rotation
            yield
        objects = [node for node in self._builder.simulated if not node.bone]
        for node in (*objects, *(each.node for each in self._builder.followers)):
            result.append(self._as_recorded(node) or self._object(node))
            yield
        alike: dict[tuple[str, int], list[TransformKeys]] = defaultdict(list)
        for item in result:
            alike[item.node.owner.rotation_mode, self._rotations[item.node].ndim].append(item)
        size = _BATCH // self._samples.count + 1
        for (mode, _), items in alike.items():
            for first in range(0, len(items), size):
                self._add_rotations(mode, items[first : first + size])
                yield
        return result

    def _add_rotations(self, mode: str, items: list[TransformKeys]) -> None:
        name = rotation_property(mode)
        start = np.array([getattr(item.node.owner, name)[:] for item in items])
        turns = np.stack([self._rotations.pop(item.node) for item in items], axis=1)
        if turns.ndim == 4:
            values = rotation_values(mode, turns, start)
        elif mode == "QUATERNION":
            values = matrices.without_flips(turns, start)
        else:
            values = rotation_values(mode, matrices.from_quaternions(turns), start)
        for column, item in enumerate(items):
            item.values[name] = values[:, column]

    def world(self, node: Node) -> Floats:
        """(frames or 1, 4, 4): where a keyed node, or the parent of a keyed bone, is to be."""
        if node.bone:
            return self._bones(node.obj).world(node.bone)
        return self._shown[node] if node in self._shown else self._carried(node)

    def _body(self, node: Node) -> Floats:
        """(frames, 4, 4): the frame of a simulated node's body, in scene units."""
        return body_poses(self._builder, self._recording, self._builder.indices[node])

    def _carried(self, node: Node) -> Floats:
        """Any node's world matrix once the simulation has moved whatever it hangs under."""
        host = self._builder.host(node)
        if host is None:
            return self._samples.world[node]
        if host.bone:
            bone = next(above for above in node.lineage() if above.obj == host.obj)
            local = matrices.inverse(self._samples.world[bone]) @ self._samples.world[node]
            return self._bones(bone.obj).world(bone.bone) @ local
        if self._samples.changes_scale(host) and not scales_itself(host.obj):
            below = matrices.inverse(self._samples.world[host]) @ self._samples.world[node]
            return self._wanted(host) @ (np.eye(4) if node == host else below)
        authored = self._samples.rigid[host]
        return self._body(host) @ (matrices.inverse(authored) @ self._samples.world[node])

    def _stretches(self, node: Node) -> Floats:
        """(frames or 1, 3, 3), in scene units."""
        if (stretches := self._builder.stretches.get(node)) is None:
            stretches = np.diag(np.diag(self._samples.stretch(node)))[None]
        return stretches / self._samples.metres

    def _wanted(self, node: Node) -> Floats:
        """An active object's world matrix, leaving out what its own scale keys do later."""
        poses = self._shown[node] if node in self._shown else self._body(node)
        return poses @ matrices.compose(self._stretches(node), np.zeros(3))

    def _parent_space(self, node: Node) -> Floats | None:
        """What an object's keys are relative to, or None if keys there could not hold its shape."""
        obj, parent = node.obj, node.parent
        if node in self._seats:
            return self._seats[node]
        if parent is None or not has_plain_parent(obj):
            return None
        host = self._builder.host(parent)
        if host is not None and self._builder.indices[host] in self._wheels:
            return None  # Between frames it would be whirled round.
        above = self._carried(parent)
        if parent.bone:  # A bone's children hang from its tail.
            above = above @ np.array(Matrix.Translation((0, parent.owner.bone.length, 0)))
        space = above @ np.array(obj.matrix_parent_inverse)
        # Exporters drop the parent inverse, so it must not be what evens the scale out.
        return (
            space
            if matrices.has_uniform_scale(above) and matrices.has_uniform_scale(space)
            else None
        )

    def _as_recorded(self, node: Node) -> TransformKeys | None:
        """Most objects have nothing between their own location and rotation and their body's."""
        obj: Any = node.obj
        stretches, metres = self._builder.stretches.get(node, _WORLD[:0]), self._samples.metres
        if obj.parent or node in self._seats or node in self._shown or len(stretches) != 1:
            return None
        deltas = obj.delta_location[:] + obj.delta_rotation_euler[:]
        if deltas + obj.delta_rotation_quaternion[:] != _NO_DELTAS:
            return None
        scale = (obj.scale * obj.delta_scale * metres)[:]
        for axis, (size, column) in enumerate(zip(scale, stretches[0].T.tolist(), strict=True)):
            column[axis] -= size
            if not max(map(abs, column)) < matrices.EXACT_TOLERANCE / 2 * size:
                return None
        if any(path.startswith("delta_") for path in animated_paths(obj)):
            return None
        body = self._builder.indices[node]
        self._rotations[node] = self._recording.rotations[:, body]
        return TransformKeys(node, {"location": self._recording.positions[:, body] / metres})

    def _object(self, node: Node) -> TransformKeys:
        obj: Any = node.obj
        own_scale = np.array(obj.scale) * np.array(obj.delta_scale)
        result = TransformKeys(node)
        local = self._relative(result, own_scale)
        scale = matrices.signed_scale(local[0], own_scale)[None]
        if node.parent or node in self._seats or len(self._builder.stretches.get(node, ())) != 1:
            scale = matrices.scales(local) * np.sign(scale)
            scale[:, 0] *= np.sign(np.linalg.det(local) * np.linalg.det(local[0]))
        keyed = (
            scale[:1]
            if scales_itself(obj) or matrices.is_close(scale, scale[0], matrices.TOLERANCE)
            else scale
        )
        if not matrices.is_close(keyed, own_scale, matrices.EXACT_TOLERANCE):
            # Scale that came from a parent or a constraint. Here it leaves scale keys playing.
            result.values["delta_scale"] = keyed / np.array(obj.scale)
        for path in animated_paths(obj):
            if path.startswith(("delta_location", "delta_rotation")):
                result.values[path] = np.array(obj.path_resolve(path))[None]
        result.values["location"] = local[:, :3, 3] - np.array(obj.delta_location)
        rotation = local[:, :3, :3] / scale[:, None]
        self._rotations[node] = delta_rotation(obj, obj.rotation_mode).T @ rotation
        return result

    def _relative(self, keys: TransformKeys, own_scale: Floats) -> Floats:
        """Choose what the keys are relative to, and return (frames, 4, 4) in that space."""
        node, wanted = keys.node, self._wanted(keys.node)
        stretch = self._stretches(node)[0]
        if not matrices.is_orthogonal(stretch, matrices.EXACT_TOLERANCE):
            outer, scale, inner = matrices.rotation_scale_rotation(stretch / own_scale)
            keys.carrier = self._body(node) @ matrices.compose(outer, np.zeros(3)), scale
            return matrices.compose(inner * own_scale, np.zeros((len(wanted), 3)))
        if (space := self._parent_space(node)) is not None:
            local = matrices.inverse(space) @ wanted
            if node in self._seats or matrices.is_orthogonal(local[0], matrices.EXACT_TOLERANCE):
                keys.space = space
                return local
        keys.unparent = node.obj.parent is not None
        return wanted

    def _bones(self, armature: Object) -> BoneTransforms:
        if armature not in self._posers:
            figure = self.figures.get(armature, self._builder.ragdolls[armature])
            node = Node(armature)
            self._posers[armature] = BoneTransforms(
                figure,
                KeyedBones(figure, self._attached[armature]).names,
                {name: self._body(Node(armature, name)) for name in figure.hierarchy.parts},
                self._samples.world[node],
                self._carried(node),
            )
        return self._posers[armature]


def add_skew_parents(scene: Scene, channels: list[TransformKeys]) -> list[TransformKeys]:
    """Make one for each object that needs it, and return their keys."""
    return [
        _add_skew_parent(scene, keys, *keys.carrier)
        for keys in channels
        if keys.carrier is not None
    ]


def _add_skew_parent(
    scene: Scene, carried: TransformKeys, poses: Floats, scale: Floats
) -> TransformKeys:
    source = carried.node.obj
    carrier = bpy.data.objects.new("Carrier", None)
    carrier.rotation_mode, carrier.scale = "QUATERNION", scale.tolist()
    carrier.empty_display_size, carrier.hide_select = 0.1, True
    generated_objects.adopt(scene, carrier, source, f"{source.name} Carrier")
    carried.parent = Node(carrier)
    carried.values = {name: values[:1] for name, values in carried.values.items()}
    rotations = rotation_values("QUATERNION", poses[:, :3, :3], np.eye(4)[0])
    return TransformKeys(
        Node(carrier), {"location": poses[:, :3, 3], "rotation_quaternion": rotations}
    )
