"""From the recording's world poses to the transform values that make Blender show them."""

from collections import defaultdict
from collections.abc import Container
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver import Recording
from ...solver.algebra.arrays import Floats
from ..blender import matrices
from ..blender.actions import animated_paths
from ..blender.matrices import EXACT_TOLERANCE, TOLERANCE
from ..blender.rotation_modes import delta_rotation, rotation_property, rotation_values
from ..blender.time_slicing import Steps
from ..capture.nodes import Node, has_plain_parent, scales_itself
from ..capture.shot_builder import ShotBuilder
from ..properties.access import tumble_of
from .artist_state import generated_objects
from .artist_state.transforms import tail_offset
from .keyframes import KeysByNode, TransformKeys
from .ragdolls.bones import BoneTransforms, keyed_ragdolls
from .ragdolls.controls.keys import Fallback, key_controls
from .ragdolls.keyed_bones import attached_bones
from .ragdolls.source_pose import add_source_values
from .ragdolls.unsimulated_bones import UnsimulatedBones

_BATCH = 20_000
"""Poses at a time, which keeps the working arrays small."""
_NO_DELTAS = (0, 0, 0, 0, 0, 0, 1, 0, 0, 0)


def body_poses(builder: ShotBuilder, recording: Recording, body: int) -> Floats:
    """(frames, 4, 4), in scene units."""
    return matrices.compose(
        matrices.from_quaternions(recording.rotations[:, body]),
        recording.positions[:, body] / builder.samples.metres,
    )


def shown_stretches(builder: ShotBuilder, node: Node) -> Floats:
    """(frames or 1, 3, 3), in scene units: an object's scale and skew in its body's frame."""
    if (stretches := builder.stretches.get(node)) is None:
        stretches = np.diag(np.diag(builder.samples.stretch(node)))[None]
    return stretches / builder.samples.metres


class LocalTransforms:
    """The scene must be on its first frame as the artist made it.

    `steered` are poses that take the place of the recording's, or are of objects that have no body.
    From `earlier` ones of the same builder, all is taken that no recording changes.
    """

    def __init__(
        self,
        scene: Scene,
        builder: ShotBuilder,
        recording: Recording,
        steered: dict[Node, Floats],
        earlier: "LocalTransforms | None" = None,
    ) -> None:
        self._builder, self._samples, self._recording = builder, builder.samples, recording
        self._scene, self._steered = scene, steered
        self.fallbacks: list[Fallback] = []
        self._wheels = {wheel.body for each in builder.shot.vehicles for wheel in each.wheels}
        self._attached: dict[Object, set[str]] = (
            earlier._attached if earlier else attached_bones(scene) if builder.ragdolls else {}
        )
        self._bones: dict[Object, BoneTransforms] = {}
        self._earlier_bones: dict[Object, BoneTransforms | None] = {}
        self._unsimulated: dict[Object, UnsimulatedBones] = {}
        for armature, ragdoll in keyed_ragdolls(builder, recording).items():
            known = earlier._unsimulated.get(armature) if earlier else None
            if earlier and known and known.ragdoll is ragdoll:
                self._earlier_bones[armature] = earlier._bones.get(armature)
            else:
                known = UnsimulatedBones(builder, ragdoll, self._attached[armature])
            self._unsimulated[armature] = known
        self.ragdolls = {obj: each.posed(recording) for obj, each in self._unsimulated.items()}

    def find_keys(
        self, new_spaces: dict[Node, Floats], skipped: Container[Object] = ()
    ) -> Steps[KeysByNode]:
        """A key a frame. `new_spaces` are of objects that will be given another parent. The
        `skipped` rigs get none."""
        keyed: KeysByNode = {}
        for armature, ragdoll in self.ragdolls.items():
            if armature in skipped:
                continue
            bones = self.bones(armature)
            own, fallbacks = yield from key_controls(self._scene, self._builder, ragdoll, bones)
            if tumble_of(armature).ragdoll.use_layer:
                add_source_values(own.values(), ragdoll, bones)
            keyed |= own
            self.fallbacks += fallbacks
            yield
        objects = [node for node in self._builder.simulated if not node.bone]
        for node in (*objects, *(each.node for each in self._builder.followers)):
            space = new_spaces.get(node)
            is_plain = space is None and self._is_as_recorded(node)
            keyed[node] = self._recorded_keys(node) if is_plain else self._object_keys(node, space)
            yield
        alike: dict[tuple[str, int], list[TransformKeys]] = defaultdict(list)
        for keys in keyed.values():
            if keys.rotations is not None:
                alike[keys.mode, keys.rotations.ndim].append(keys)
        size = _BATCH // self._samples.count + 1
        for (mode, _), items in alike.items():
            for first in range(0, len(items), size):
                _convert_rotations(mode, items[first : first + size])
                yield
        return keyed

    def bones(self, armature: Object) -> BoneTransforms:
        if armature not in self._bones:
            ragdoll = self.ragdolls.get(armature, self._builder.ragdolls[armature])
            self._bones[armature] = BoneTransforms(
                ragdoll,
                self._attached[armature],
                {name: self._body(Node(armature, name)) for name in ragdoll.hierarchy.parts},
                self._samples.world[Node(armature)],
                self._moved_world(Node(armature)),
                self._earlier_bones.pop(armature, None),
            )
        return self._bones[armature]

    def world(self, node: Node) -> Floats:
        """(frames or 1, 4, 4): where a keyed node, or the parent of a keyed bone, is to be."""
        if node.bone:
            return self.bones(node.obj).world(node.bone)
        return self._steered[node] if node in self._steered else self._moved_world(node)

    def _is_as_recorded(self, node: Node) -> bool:
        """Most objects have nothing between their own location and rotation and their body's.
        Their keys then need no matrices, which spares a fifth of the time of writing a bake."""
        obj: Any = node.obj
        stretches: Any = self._builder.stretches.get(node, ())
        if obj.parent or node in self._steered or len(stretches) != 1:
            return False
        deltas = obj.delta_location[:] + obj.delta_rotation_euler[:]
        if deltas + obj.delta_rotation_quaternion[:] != _NO_DELTAS:
            return False
        scale = (obj.scale * obj.delta_scale * self._samples.metres)[:]
        for axis, (size, column) in enumerate(zip(scale, stretches[0].T.tolist(), strict=True)):
            column[axis] -= size  # Plain floats are far quicker.
            if not max(map(abs, column)) < EXACT_TOLERANCE / 2 * size:
                return False
        return not any(path.startswith("delta_") for path in animated_paths(obj))

    def _recorded_keys(self, node: Node) -> TransformKeys:
        body = self._builder.indices[node]
        location = self._recording.positions[:, body] / self._samples.metres
        return TransformKeys(node, {"location": location}, self._recording.rotations[:, body])

    def _object_keys(self, node: Node, new_space: Floats | None) -> TransformKeys:
        obj: Any = node.obj
        keys, own_scale = TransformKeys(node), np.array(obj.scale) * np.array(obj.delta_scale)
        local = self._choose_space(keys, own_scale, new_space)
        scale = matrices.signed_scale(local[0], own_scale)[None]
        if node.parent or new_space is not None or len(self._builder.stretches.get(node, ())) != 1:
            scale = matrices.scales(local) * np.sign(scale)
            scale[:, 0] *= np.sign(np.linalg.det(local) * np.linalg.det(local[0]))
        is_held = scales_itself(obj) or matrices.is_close(scale, scale[0], TOLERANCE)
        keyed_scale = scale[:1] if is_held else scale
        if not matrices.is_close(keyed_scale, own_scale, EXACT_TOLERANCE):
            # Scale that came from a parent or a constraint. Here it leaves scale keys playing.
            keys.values["delta_scale"] = keyed_scale / np.array(obj.scale)
        for path in animated_paths(obj):
            if path.startswith(("delta_location", "delta_rotation")):
                keys.values[path] = np.array(obj.path_resolve(path))[None]
        keys.values["location"] = local[:, :3, 3] - np.array(obj.delta_location)
        keys.rotations = delta_rotation(obj, keys.mode).T @ (local[:, :3, :3] / scale[:, None])
        return keys

    def _choose_space(
        self, keys: TransformKeys, own_scale: Floats, new_space: Floats | None
    ) -> Floats:
        """Choose what the keys are relative to, and return (frames, 4, 4) in that space."""
        node, wanted = keys.node, self._wanted_world(keys.node)
        stretch = shown_stretches(self._builder, node)[0]
        if not matrices.is_orthogonal(stretch, EXACT_TOLERANCE):
            outer, scale, inner = matrices.rotation_scale_rotation(stretch / own_scale)
            keys.skew = self._body(node) @ matrices.compose(outer, np.zeros(3)), scale
            return matrices.compose(inner * own_scale, np.zeros((len(wanted), 3)))
        if (space := self._parent_space(node) if new_space is None else new_space) is not None:
            local = matrices.inverse(space) @ wanted
            if new_space is not None or matrices.is_orthogonal(local[0], EXACT_TOLERANCE):
                keys.space = space
                return local
        keys.unparent = node.obj.parent is not None
        return wanted

    def _parent_space(self, node: Node) -> Floats | None:
        """What an object's keys are relative to, or None if keys there could not hold its shape."""
        obj, parent = node.obj, node.parent
        if parent is None or not has_plain_parent(obj):
            return None
        host = self._builder.host(parent)
        if host is not None and self._builder.indices[host] in self._wheels:
            return None  # Between frames it would be whirled round.
        above = self._moved_world(parent) @ tail_offset(parent)
        space = above @ np.array(obj.matrix_parent_inverse)
        # Exporters drop the parent inverse, so it must not be what evens the scale out.
        return space if all(map(matrices.has_uniform_scale, (above, space))) else None

    def _body(self, node: Node) -> Floats:
        return body_poses(self._builder, self._recording, self._builder.indices[node])

    def _wanted_world(self, node: Node) -> Floats:
        """An active object's world matrix, leaving out what its own scale keys do later."""
        poses = self._steered[node] if node in self._steered else self._body(node)
        return poses @ matrices.compose(shown_stretches(self._builder, node), np.zeros(3))

    def _moved_world(self, node: Node) -> Floats:
        """Any node's world matrix once the simulation has moved whatever it hangs under."""
        host, authored = self._builder.host(node), self._samples.world
        if host is None:
            return authored[node]
        if host.obj in self._builder.led_after and (played := self._builder.played):
            return played.world[node]
        if host.bone:
            bone = next(above for above in node.lineage() if above.obj == host.obj)
            return self.world(bone) @ (matrices.inverse(authored[bone]) @ authored[node])
        if self._samples.changes_scale(host) and not scales_itself(host.obj):
            below = matrices.inverse(authored[host]) @ authored[node]
            return self._wanted_world(host) @ (np.eye(4) if node == host else below)
        return self._body(host) @ (matrices.inverse(self._samples.rigid[host]) @ authored[node])


def _convert_rotations(mode: str, items: list[TransformKeys]) -> None:
    """To the values of their rotation mode."""
    name = rotation_property(mode)
    start = np.array([getattr(keys.node.owner, name)[:] for keys in items])
    turns = np.stack([keys.rotations for keys in items], axis=1)
    if turns.ndim == 4:
        values = rotation_values(mode, turns, start)
    elif mode == "QUATERNION":
        values = matrices.without_flips(turns, start)
    else:
        values = rotation_values(mode, matrices.from_quaternions(turns), start)
    for column, keys in enumerate(items):
        keys.values[name], keys.rotations = values[:, column], None


def add_skew_parents(scene: Scene, keyed: KeysByNode) -> None:
    """Location, rotation and scale cannot hold a skew, but an unevenly scaled Empty with a turned
    child can, and every exporter keeps those two as they are."""
    for (source, _), keys in list(keyed.items()):
        if keys.skew is not None:
            (poses, scale), empty = keys.skew, bpy.data.objects.new("Carrier", None)
            empty.rotation_mode, empty.scale = "QUATERNION", scale.tolist()
            empty.empty_display_size, empty.hide_select = 0.1, True
            generated_objects.adopt(scene, empty, source, f"{source.name} Carrier")
            keys.fix_to(Node(empty))
            keyed[Node(empty)] = TransformKeys.of_poses(Node(empty), poses)
