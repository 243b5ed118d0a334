"""Which bones of a ragdoll need keys, if its controls are not used."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bpy.types import Object, Scene

from ...blender import actions
from ...capture.ragdolls.bone_dependencies import targets_of
from ...capture.ragdolls.hierarchy import bbone_handles
from ...capture.ragdolls.poses import RagdollPoses
from ...properties.access import pose_bones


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


class KeyedBones:
    """A bone is left to its own keys and constraints wherever those still put it right."""

    def __init__(self, ragdoll: RagdollPoses, attached: set[str]) -> None:
        self._ragdoll, self._parts = ragdoll, ragdoll.hierarchy.parts
        self._dependencies = ragdoll.hierarchy.dependencies
        self._bones = {bone.name: bone.bone for bone in pose_bones(ragdoll.armature)}
        self._remixed = remixed_bones(ragdoll.armature)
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
        reading = {name for name in seen - self.names if self._reads_limbs(name)}
        self.seen = {
            name
            for name in {*seen, *attached, *self._parts}
            if name in self.names or reading.isdisjoint(self._with_ancestors({name}))
        }
        """The bones that shape the skin or carry objects, except those that work on the result."""
        ancestors = self._dependencies.ancestors
        self.in_order = sorted(self.names, key=lambda name: (len(ancestors(name)), name))
        """Parents first."""
        self.moving = list(filter(self._moves_on_parent, self.in_order))
        """Those whose keys depend on the simulation."""
        self.animated = actions.animated_paths(ragdoll.armature)
        """The armature's data paths."""

    def _with_ancestors(self, names: set[str]) -> set[str]:
        return names.union(*map(self._dependencies.ancestors, names))

    def _needed(self, seen: set[str]) -> set[str]:
        read = (self._dependencies.sources[name] for name in seen if self._reads_limbs(name))
        return self._with_ancestors(seen.union(*read))

    def _moves_on_parent(self, name: str) -> bool:
        mount, parent = self._ragdoll.mount(name), self._dependencies.parents.get(name)
        if mount == name or mount != (parent and self._ragdoll.mount(parent)):
            return True
        return mount is not None and not self._bones[name].use_inherit_rotation

    def _needs_keys(self, name: str) -> bool:
        if name in self._remixed or self._moves_on_parent(name):
            return True
        if name not in self._dependencies.sources or name not in self._disturbed:
            return False
        if name in self._ragdoll.held and self._ragdoll.mount(name) not in self._parts:
            return True  # Its constraints would follow the animation of the bone above.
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


def remixed_bones(armature: Object) -> set[str]:
    """Those whose keys would play differently in the bake's action, which mixes with nothing."""
    animation = armature.animation_data
    if animation is None or actions.plays_plainly(animation):
        return set()
    paths = {curve.data_path.rpartition(".")[0] for curve in actions.played_fcurves(animation)}
    return {bone.name for bone in pose_bones(armature) if bone.path_from_id() in paths}
