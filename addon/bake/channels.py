"""From the recording's world poses to the transform values that make Blender show them."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from mathutils import Euler, Matrix

from ...solver import Recording
from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..basics.actions import animated_paths
from ..capture.draft import Draft
from ..capture.nodes import Node, carrier, has_plain_parent
from ..properties.access import tumble_of
from .angles import rotation_property, rotation_values


@dataclass
class Channels:
    """The keys of one object or bone."""

    node: Node
    values: dict[str, Floats] = field(default_factory=dict)
    """By property: (frames, k), or (1, k) for a value that is held."""
    unparent: bool = False


class Poser:
    """The scene must be on its first frame as the artist made it."""

    def __init__(self, draft: Draft, recording: Recording) -> None:
        self._draft, self._samples, self._recording = draft, draft.samples, recording
        self._simulated = set(draft.simulated)
        self._rotations: dict[Node, Floats] = {}
        self._posed: dict[Node, Floats] = {}
        """Where the keys really put each bone, in its armature's space."""

    def channels(self) -> list[Channels]:
        result = [
            self._bone(node) if node.bone else self._object(node) for node in self._draft.simulated
        ]
        by_mode: dict[str, list[Channels]] = defaultdict(list)
        for item in result:
            by_mode[item.node.owner.rotation_mode].append(item)
        for mode, items in by_mode.items():
            name = rotation_property(mode)
            start = np.array([tuple(getattr(item.node.owner, name)) for item in items])
            rotations = np.stack([self._rotations[item.node] for item in items], axis=1)
            values = rotation_values(mode, rotations, start)
            for column, item in enumerate(items):
                item.values[name] = values[:, column]
        return result

    def _body(self, node: Node) -> Floats:
        """(frames, 4, 4): the frame of a simulated node's body, in scene units."""
        index = self._draft.indices[node]
        return matrices.compose(
            matrices.from_quaternions(self._recording.rotations[:, index]),
            self._recording.positions[:, index] / self._samples.metres,
        )

    def _carried(self, node: Node) -> Floats:
        """Any node's world matrix once the simulation has moved whatever it hangs under."""
        host = carrier(node, self._simulated)
        if host is None:
            return self._samples.world[node]
        authored = self._samples.rigid[host]
        return self._body(host) @ (np.linalg.inv(authored) @ self._samples.world[node])

    def _wanted(self, node: Node) -> Floats:
        """A simulated node's world matrix, at the scale that it starts with."""
        stretch = self._samples.stretch(node) / self._samples.metres
        if not node.bone:  # A bone stays under the parent that skews it; an object does not.
            stretch = np.diag(np.diag(stretch))
        return self._body(node) @ matrices.compose(stretch, np.zeros(3))

    def _parent_space(self, node: Node) -> Floats | None:
        """What an object's keys are relative to, or None if keys there could not hold its shape."""
        obj, parent = node.obj, node.parent
        if parent is None or not has_plain_parent(obj):
            return None
        above = self._carried(parent)
        if parent.bone:  # A bone's children hang from its tail.
            above = above @ np.array(Matrix.Translation((0, parent.owner.bone.length, 0)))
        space = above @ np.array(obj.matrix_parent_inverse)
        # Exporters drop the parent inverse, so it must not be what evens the scale out.
        return space if matrices.is_even(above) and matrices.is_even(space) else None

    def _object(self, node: Node) -> Channels:
        obj: Any = node.obj
        local, space = self._wanted(node), self._parent_space(node)
        if space is not None:
            local = np.linalg.inv(space) @ local
        result = Channels(node, unparent=space is None and obj.parent is not None)

        own_scale = np.array(obj.scale) * np.array(obj.delta_scale)
        scale = _signed_scale(local[0], own_scale)
        if not np.allclose(scale, own_scale, rtol=matrices.EVEN, atol=0):
            # Scale that came from a parent or a constraint. Here it leaves scale keys playing.
            result.values["delta_scale"] = (scale / np.array(obj.scale))[None]
        for path in animated_paths(obj):
            if path.startswith(("delta_location", "delta_rotation")):
                result.values[path] = np.array(obj.path_resolve(path))[None]
        result.values["location"] = local[:, :3, 3] - np.array(obj.delta_location)
        rotation = matrices.unit(local[:, :3, :3].swapaxes(1, 2)).swapaxes(1, 2) * np.sign(scale)
        self._rotations[node] = _delta_rotation(obj).T @ rotation
        return result

    def _bone(self, node: Node) -> Channels:
        bone, parent = node.owner, node.parent
        assert parent is not None
        armature = self._carried(Node(node.obj))
        into_armature = np.linalg.inv(armature)
        above = self._posed.get(parent)
        if above is None:
            above = into_armature @ self._carried(parent)
        local = _convert(bone.bone, into_armature @ self._wanted(node), above, invert=True)

        even = matrices.is_even(armature) and matrices.is_even(self._samples.world[node][0])
        location = local[:, :3, 3]
        jointed = parent in self._simulated and tumble_of(bone).joint.type != "NONE"
        if jointed and even:  # Not even the joint's tiny gap may stretch a limb.
            location = np.repeat(location[:1], len(location), axis=0)
        result = Channels(node, {"location": location})
        scale = _signed_scale(local[0], np.array(bone.scale))
        sizes = matrices.scales(local) * np.sign(scale)
        if not even or not np.allclose(scale, bone.scale, rtol=matrices.EVEN, atol=0):
            result.values["scale"] = sizes  # Under uneven scale, this keeps the bone's length.
        else:
            sizes = np.broadcast_to(scale, sizes.shape)
        self._rotations[node] = rotation = matrices.rotation_part(local[:, :3, :3] * np.sign(scale))
        keyed = matrices.compose(rotation * sizes[:, None], location)
        self._posed[node] = _convert(bone.bone, keyed, above, invert=False)
        return result


def _signed_scale(matrix: Floats, like: Floats) -> Floats:
    """A matrix's scale, negative on the same axes as `like` if that can be."""
    signs = np.where(like < 0, -1.0, 1.0)
    if (signs.prod() < 0) != matrices.is_mirrored(matrix):
        signs[0] *= -1
    return matrices.scales(matrix) * signs


def _delta_rotation(obj: Any) -> Floats:
    if obj.rotation_mode == "QUATERNION":
        return np.array(obj.delta_rotation_quaternion.normalized().to_matrix())
    if obj.rotation_mode == "AXIS_ANGLE":
        return np.eye(3)
    return np.array(Euler(obj.delta_rotation_euler, obj.rotation_mode).to_matrix())


def _convert(bone: Any, poses: Floats, above: Floats, *, invert: bool) -> Floats:
    """A bone's keyed transform to its armature-space matrix, or with `invert` the other way.

    `above` is its parent's armature-space matrix.
    """
    rest, parent = bone.matrix_local, bone.parent
    parent_rest = parent.matrix_local if parent else Matrix.Identity(4)
    if bone.use_inherit_rotation and bone.use_local_location and bone.inherit_scale == "FULL":
        space = np.linalg.inv(np.array(parent_rest)) @ np.array(rest)
        if parent:
            space = above @ space
        return (np.linalg.inv(space) if invert else space) @ poses
    aboves = np.broadcast_to(above if parent else np.eye(4), poses.shape).tolist()
    converted = [
        bone.convert_local_to_pose(
            Matrix(pose),
            rest,
            parent_matrix=Matrix(matrix),
            parent_matrix_local=parent_rest,
            invert=invert,
        )
        for pose, matrix in zip(poses.tolist(), aboves, strict=True)
    ]
    return np.array(converted)
