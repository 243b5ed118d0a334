"""Which bones of a ragdoll get keys, and the values that put them where the simulation has them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...solver import Recording
from ...solver.algebra.arrays import Floats
from ..blender import actions, matrices
from ..blender.matrices import TOLERANCE
from ..capture.nodes import Node
from ..capture.ragdolls.bone_dependencies import targets_of
from ..capture.ragdolls.hierarchy import bbone_handles
from ..capture.ragdolls.poses import RagdollPoses
from ..capture.shot_builder import ShotBuilder
from ..properties.access import pose_bones
from .keyframes import KeysByNode, TransformKeys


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
    ) -> None:
        """`bodies` are the parts' frames. `authored` and `baked` are the armature's matrix."""
        self._ragdoll, self._authored, self._baked = ragdoll, authored, baked
        self._into_authored, self._into_baked = matrices.inverse(authored), matrices.inverse(baked)
        self._animated = actions.animated_paths(ragdoll.armature)
        self._bodies = {name: bodies[name].copy() for name in ragdoll.hierarchy.parts}
        for name, body in self._bodies.items():
            # Not even a joint's tiny gap may stretch a limb.
            if (parent := ragdoll.hierarchy.joined.get(name)) is not None:
                above, anchors = self._bodies[parent][:, :3], ragdoll.anchors(name)[..., None]
                body[:, :3, 3] = (above[..., :3] @ anchors)[..., 0] + above[..., 3]
            elif name in ragdoll.hierarchy.hung_from:
                body[:, :3, 3] = (baked @ self._into_authored @ ragdoll.world(name))[:, :3, 3]
        self._posed: dict[str, Floats] = {}
        """Where the keys really put each bone, in its armature's space."""
        self.keys: KeysByNode = {}
        ancestors = ragdoll.hierarchy.dependencies.ancestors
        keyed = _KeyedBones(ragdoll, attached).names
        for name in sorted(keyed, key=lambda name: (len(ancestors(name)), name)):
            self._find_keys(name)

    def world(self, name: str) -> Floats:
        return self._baked @ self._pose(name)

    def _wanted(self, name: str) -> Floats:
        """In the armature's space."""
        part = self._ragdoll.hierarchy.owner(name)
        if part is None:
            return self._into_authored @ self._ragdoll.world(name)
        return self._into_baked @ self._bodies[part] @ self._ragdoll.in_part(name)

    def _pose(self, name: str) -> Floats:
        if name not in self._posed:
            ragdoll, bone = self._ragdoll, Node(self._ragdoll.armature, name).owner.bone
            self._posed[name] = self._wanted(name)
            if bone.parent is not None and bone.inherit_scale == "FULL":
                above = bone.parent.name
                if ragdoll.mount(above) is not None:  # It inherits what keys could not give that.
                    local = matrices.inverse(ragdoll.poses(above)) @ ragdoll.poses(name)
                    self._posed[name] = self._pose(above) @ local
        return self._posed[name]

    def _find_keys(self, name: str) -> None:
        node = Node(self._ragdoll.armature, name)
        bone, wanted = node.owner, self._wanted(name)
        above = self._pose(bone.parent.name) if bone.parent else np.eye(4)
        space = _parent_space(bone.bone, above)
        local = (
            _convert(bone.bone, wanted, above, invert=True)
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
        values, is_animated = {"location": location}, bone.path_from_id("scale") in self._animated
        if not matrices.is_close(sizes, sizes[0], TOLERANCE / 10):
            values["scale"] = sizes
        elif is_animated or not matrices.is_close(sizes[0], own_scale, TOLERANCE / 10):
            values["scale"] = sizes[:1]
        self.keys[node] = TransformKeys(node, values, rotation, self._authored, unscaled=unscaled)
        keyed = matrices.compose(rotation * sizes[:, None], location)
        if space is None:
            self._posed[name] = _convert(bone.bone, keyed, above, invert=False)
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


def _convert(bone: Any, poses: Floats, above: Floats, *, invert: bool) -> Floats:
    """A bone's keyed transform to its armature-space matrix, or with `invert` the other way.

    `above` is its parent's armature-space matrix.
    """
    rest, parent = bone.matrix_local, bone.parent
    parent_rest = parent.matrix_local if parent else Matrix.Identity(4)
    aboves = np.broadcast_to(above, poses.shape).tolist()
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


def attached_bones(scene: Scene) -> dict[Object, set[str]]:
    """By armature, the bones that other objects hang from, are constrained to or hooked to."""
    found: dict[Object, set[str]] = defaultdict(set)
    for obj in scene.objects:
        for target, bone in _attachments(obj):
            if bone and target != obj and target.pose and bone in target.pose.bones:
                found[target].add(bone)
    return found


def _attachments(obj: Any) -> Iterator[tuple[Object, str]]:
    if obj.parent is not None and obj.parent_type == "BONE":
        yield obj.parent, obj.parent_bone
    for owner in (obj, *pose_bones(obj)):
        for constraint in owner.constraints:
            yield from targets_of(constraint)
    for modifier in obj.modifiers:
        if modifier.type == "HOOK" and modifier.object is not None:
            yield modifier.object, modifier.subtarget


class _KeyedBones:
    """A bone is left to its own keys and constraints wherever those still put it right."""

    def __init__(self, ragdoll: RagdollPoses, attached: set[str]) -> None:
        self._ragdoll, self._parts = ragdoll, ragdoll.hierarchy.parts
        self._dependencies = ragdoll.hierarchy.dependencies
        self._bones = {bone.name: bone.bone for bone in pose_bones(ragdoll.armature)}
        self._remixed = _remixed_bones(ragdoll.armature)
        self._moved = {name for name in self._bones if ragdoll.hierarchy.owner(name)}
        deforming = [bone for bone in self._bones.values() if bone.use_deform]
        seen = {name for bone in deforming for name in (bone.name, *bbone_handles(bone)) if name}
        self.names = set(self._parts)
        while True:
            # Keys, and objects, are placed against their parents, so those must be known exactly.
            self._exact = self._with_ancestors(self.names | attached)
            self._disturbed = self._find_disturbed()
            found = {name for name in self._exact | self._needed(seen) if self._needs_keys(name)}
            # An IK constraint would override the keys of its whole chain.
            found.update(chain[0] for chain in self._dependencies.chains if self.names & set(chain))
            if found <= self.names:
                break
            self.names |= found

    def _with_ancestors(self, names: set[str]) -> set[str]:
        return names.union(*map(self._dependencies.ancestors, names))

    def _needed(self, seen: set[str]) -> set[str]:
        read = (self._dependencies.sources[name] for name in seen if self._reads_limbs(name))
        return self._with_ancestors(seen.union(*read))

    def _needs_keys(self, name: str) -> bool:
        if name in self._ragdoll.mounts or name in self._remixed:
            return True
        mount, parent = self._ragdoll.mount(name), self._dependencies.parents.get(name)
        if mount != (parent and self._ragdoll.mount(parent)):
            return True
        if mount is not None and not self._bones[name].use_inherit_rotation:
            return True
        if name not in self._dependencies.sources or name not in self._disturbed:
            return False
        return name in self._exact or not self._reads_limbs(name)

    def _reads_limbs(self, name: str) -> bool:
        """As a twist bone does, which then does its work on the simulated pose too."""
        sources, parts = self._dependencies.sources.get(name), self._parts
        if not sources or any(name in chain for chain in self._dependencies.chains):
            return False
        return all(
            any(each in parts for each in (source, *self._dependencies.ancestors(source)))
            for source in sources
        )

    def _find_disturbed(self) -> set[str]:
        """The bones that the bake moves, or may move by way of the rig."""
        dependencies, found = self._dependencies, set(self._moved)
        while True:
            more = {name for name, parent in dependencies.parents.items() if parent in found}
            more.update(name for name, read in dependencies.sources.items() if read & found)
            for chain in dependencies.chains:
                if any(name in found or name in self.names for name in chain):
                    more.update(chain)
            if more <= found:
                return found
            found |= more


def _remixed_bones(armature: Object) -> set[str]:
    """Those whose keys would play differently in the bake's action, which mixes with nothing."""
    animation = armature.animation_data
    if animation is None or actions.plays_plainly(animation):
        return set()
    paths = {curve.data_path.rpartition(".")[0] for curve in actions.played_fcurves(animation)}
    return {bone.name for bone in pose_bones(armature) if bone.path_from_id() in paths}
