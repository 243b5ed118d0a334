"""The keys that put a ragdoll's own bones where the simulation has them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....solver import Recording
from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.matrices import TOLERANCE
from ...capture.nodes import Node
from ...capture.ragdolls.poses import RagdollPoses
from ...capture.shot_builder import ShotBuilder
from ..keyframes import KeysByNode, TransformKeys
from .keyed_bones import KeyedBones


def keyed_ragdolls(builder: ShotBuilder, recording: Recording) -> dict[Object, RagdollPoses]:
    """The ragdolls whose bones need keys. One is limp while a release has it so."""
    ragdolls = dict(builder.ragdolls)
    for column, entry in enumerate(builder.shot.characters):
        if entry.rig is not None:
            armature = builder.nodes[builder.shot.rigs[entry.rig].limbs[0].body].obj
            ragdoll, released = ragdolls.pop(armature), recording.characters["released"][:, column]
            if released.any():
                ragdolls[armature] = ragdoll.let_go([slice(int(released.argmax()), None)])
    for armature, ragdoll in ragdolls.items():
        own = (each for each in recording.releases if builder.nodes[each["body"]].obj == armature)
        if spans := [slice(each["frame"], each["end"]) for each in own]:
            ragdolls[armature] = ragdoll.let_go(spans)
    return ragdolls


class BoneTransforms:
    """Matrices are (frames, 4, 4), in scene units."""

    def __init__(
        self,
        ragdoll: RagdollPoses,
        attached: set[str],
        bodies: Mapping[str, Floats],
        authored: Floats,
        baked: Floats,
        earlier: "BoneTransforms | None" = None,
    ) -> None:
        """`bodies` are the parts' frames. `authored` and `baked` are the armature's matrix.
        `earlier` ones, for other `bodies`, spare the bones that only go along with their parent."""
        self._ragdoll, self._authored, self._baked = ragdoll, authored, baked
        self._into_authored, self._into_baked = matrices.inverse(authored), matrices.inverse(baked)
        self._bodies = {name: bodies[name].copy() for name in ragdoll.hierarchy.parts}
        for name, body in self._bodies.items():
            # Not even a joint's tiny gap may stretch a limb.
            if (parent := ragdoll.hierarchy.joined.get(name)) is not None:
                above, anchors = self._bodies[parent][:, :3], ragdoll.heads(name)[..., None]
                joint = (above[..., :3] @ anchors)[..., 0] + above[..., 3]
            elif name in ragdoll.hierarchy.hung_from:
                animated = baked @ self._into_authored @ ragdoll.world(name)
                joint = animated[:, :3] @ ragdoll.hierarchy.joint_points[name]
            else:
                continue
            body[:, :3, 3] = joint - body[:, :3, :3] @ ragdoll.joint_point(name)
        self._posed: dict[str, Floats] = {}
        """Where the keys really put each bone, in its armature's space."""
        if earlier and earlier._ragdoll.mounts.keys() != ragdoll.mounts.keys():
            earlier = None
        self.chosen: KeyedBones = earlier.chosen if earlier else KeyedBones(ragdoll, attached)
        self.keys: KeysByNode = dict(earlier.keys) if earlier else {}
        for name in self.chosen.moving if earlier else self.chosen.in_order:
            self._find_keys(name)

    def world(self, name: str) -> Floats:
        return self._baked @ self.pose(name)

    def animation(self, name: str) -> Floats:
        """Where the artist has it, in the armature's space."""
        return self._into_authored @ self._ragdoll.world(name)

    def _wanted(self, name: str) -> Floats:
        """In the armature's space."""
        part = self._ragdoll.hierarchy.owner(name)
        if part is None:
            return self.animation(name)
        return self._into_baked @ self._bodies[part] @ self._ragdoll.in_part(name)

    def pose(self, name: str) -> Floats:
        """In the armature's space."""
        if name not in self._posed:
            ragdoll, bone = self._ragdoll, Node(self._ragdoll.armature, name).owner.bone
            self._posed[name] = self._wanted(name)
            if bone.parent is not None and bone.inherit_scale == "FULL":
                above = bone.parent.name
                if ragdoll.mount(above) is not None:  # It inherits what keys could not give that.
                    local = matrices.inverse(ragdoll.poses(above)) @ ragdoll.poses(name)
                    self._posed[name] = self.pose(above) @ local
        return self._posed[name]

    def _find_keys(self, name: str) -> None:
        node = Node(self._ragdoll.armature, name)
        bone, wanted = node.owner, self._wanted(name)
        above = self.pose(bone.parent.name) if bone.parent else np.eye(4)
        space = _parent_space(bone.bone, above)
        local = (
            convert_poses(bone.bone, wanted, above, invert=True)
            if space is None
            else matrices.inverse(space) @ wanted
        )
        # Under a stretched limb a constraint keeps a bone orthogonal, and keys alone cannot.
        unscaled = (
            self._ragdoll.owns_its_bones
            and space is not None
            and not matrices.is_orthogonal(local)
            and all(map(matrices.is_orthogonal, (wanted, above)))
        )
        if unscaled:
            local[:, :3, :3] = _unscaled_axes(bone.bone, above).swapaxes(1, 2) @ wanted[:, :3, :3]
        location = local[:, :3, 3]
        if bone.bone.use_connect:  # Blender ignores it.
            location = np.zeros_like(location)
        elif np.ptp(location, axis=0).max() < TOLERANCE * bone.bone.length / 10:
            location = np.broadcast_to(location[:1], location.shape)
        own_scale = np.array(bone.scale[:])
        signs = np.where(matrices.signed_scale(local[0], own_scale) < 0, -1.0, 1.0)
        rotation = matrices.rotations_over_time(local[:, :3, :3] * signs)
        if not rotation[0].any():  # It starts scaled to nothing.
            rotation[~rotation.any(axis=(1, 2))] = np.eye(3)
        # Keys cannot hold a skew. This keeps the bone's direction, length and volume.
        sizes = (rotation * local[:, :3, :3]).sum(axis=1)
        values, is_animated = (
            {"location": location},
            bone.path_from_id("scale") in self.chosen.animated,
        )
        if not matrices.is_close(sizes, sizes[0], TOLERANCE / 10):
            values["scale"] = sizes
        elif is_animated or not matrices.is_close(sizes[0], own_scale, TOLERANCE / 10):
            values["scale"] = sizes[:1]
        self.keys[node] = TransformKeys(node, values, rotation, self._authored, unscaled=unscaled)
        keyed = matrices.compose(rotation * sizes[:, None], location)
        if space is None:
            self._posed[name] = convert_poses(bone.bone, keyed, above, invert=False)
        else:
            self._posed[name] = wanted if unscaled else space @ keyed


def _parent_space(bone: Any, above: Floats) -> Floats | None:
    """What a bone's keys are relative to, in its armature's space, if it inherits plainly."""
    if not (bone.use_inherit_rotation and bone.use_local_location and bone.inherit_scale == "FULL"):
        return None
    rest, parent = np.array(bone.matrix_local), bone.parent
    return above @ (matrices.inverse(np.array(parent.matrix_local)) @ rest if parent else rest)


def _unscaled_axes(bone: Any, above: Floats) -> Floats:
    """(frames, 3, 3): what a bone's keys are relative to if it inherits no scale."""
    axes = matrices.unit(above[:, :3, :3].swapaxes(1, 2)).swapaxes(1, 2)
    return axes @ np.array(bone.parent.matrix_local.inverted() @ bone.matrix_local)[:3, :3]


def convert_pose(bone: Any, pose: Any, above: Any, *, invert: bool) -> Any:
    """A bone's keyed transform to its armature-space matrix, or with `invert` the other way.

    `above` is its parent's armature-space matrix.
    """
    parent_rest = bone.parent.matrix_local if bone.parent else Matrix()
    return bone.convert_local_to_pose(
        pose, bone.matrix_local, parent_matrix=above, parent_matrix_local=parent_rest, invert=invert
    )


def convert_poses(bone: Any, poses: Floats, above: Floats, *, invert: bool) -> Floats:
    pairs = zip(poses.tolist(), np.broadcast_to(above, poses.shape).tolist(), strict=True)
    return np.array([convert_pose(bone, Matrix(a), Matrix(b), invert=invert) for a, b in pairs])
