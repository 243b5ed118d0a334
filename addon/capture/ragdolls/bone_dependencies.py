"""What sets each bone of a rig, besides its parent and its own keys."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bpy.types import Object

from ...blender.actions import animated_paths
from ...properties.access import pose_bones

_BONE_PATH = re.compile(r'pose\.bones\["(?:[^"\\]|\\.)*"\]')
_TRANSFORMS = (".location", ".rotation_", ".scale")
_PLACING = ("COPY_TRANSFORMS", "COPY_LOCATION", "CHILD_OF", "ARMATURE")
OUTSIDE = ""
"""Stands among a bone's sources for anything that is not a bone of the same armature."""


def targets_of(constraint: Any) -> Iterator[tuple[Object, str]]:
    """Each object that a constraint reads, with the bone if it names one."""
    pairs = [
        (getattr(item, "target", None), getattr(item, "subtarget", ""))
        for item in getattr(constraint, "targets", [constraint])
    ]
    if constraint.type == "IK":
        pairs.append((constraint.pole_target, constraint.pole_subtarget))
    return ((target, bone) for target, bone in pairs if target is not None)


def switch_paths(constraint: Any) -> tuple[str, str]:
    """The two data paths by which keys or drivers can turn a constraint on."""
    return constraint.path_from_id("enabled"), constraint.path_from_id("mute")


class BoneDependencies:
    def __init__(self, armature: Object) -> None:
        self._armature = armature
        self._bones: dict[str, Any] = {bone.name: bone for bone in pose_bones(armature)}
        self.parents: dict[str, str] = {
            name: bone.parent.name for name, bone in self._bones.items() if bone.parent
        }
        self.sources: dict[str, set[str]] = defaultdict(set)
        """What is read for each bone that a constraint or a driver sets. Others are absent."""
        self.placers: dict[str, list[str]] = defaultdict(list)
        """The bones that take each one along as a parent would."""
        self.chains: list[list[str]] = []
        """The bones that each IK constraint bends, from its owner up."""
        animated = animated_paths(armature)
        for bone in self._bones.values():
            for constraint in bone.constraints:
                if constraint.enabled or not animated.isdisjoint(switch_paths(constraint)):
                    self._add_constraint(bone, constraint)
        self._add_drivers()

    def ancestors(self, name: str) -> list[str]:
        """Nearest first."""
        found = []
        while name in self.parents:
            name = self.parents[name]
            found.append(name)
        return found

    def _own(self, target: Any, bone: str | None) -> str:
        return bone if bone and target == self._armature and bone in self._bones else OUTSIDE

    def _add_constraint(self, bone: Any, constraint: Any) -> None:
        read = [self._own(*target) for target in targets_of(constraint)]
        chain = [bone.name]
        if constraint.type in ("IK", "SPLINE_IK"):
            count = constraint.chain_count
            skipped = constraint.type == "IK" and not constraint.use_tail
            chain = [bone.name, *self.ancestors(bone.name)][: count + skipped if count else None]
            self.chains.append(chain)
        for name in chain:
            self.sources[name].update(read)
        space = getattr(constraint, "target_space", "WORLD")
        if constraint.type in _PLACING and space in ("WORLD", "POSE"):
            self.placers[bone.name] += [name for name in read if name != OUTSIDE]

    def _add_drivers(self) -> None:
        animation = self._armature.animation_data
        names = {bone.path_from_id(): name for name, bone in self._bones.items()}
        for curve in animation.drivers if animation else ():
            name = _transformed_bone(curve.data_path, names)
            if name is None or curve.mute or curve.driver is None:
                continue
            for variable in curve.driver.variables:
                for target in variable.targets:
                    by_path = variable.type == "SINGLE_PROP"
                    read = _transformed_bone(target.data_path, names) if by_path else None
                    if read or not by_path:  # A slider drives a bone just as its keys would.
                        self.sources[name].add(self._own(target.id, read or target.bone_target))


def _transformed_bone(path: str, names: dict[str, str]) -> str | None:
    """The bone whose transform a data path is in. `names` are by the bones' own paths."""
    found = _BONE_PATH.match(path)
    return names.get(found[0]) if found and path.startswith(_TRANSFORMS, found.end()) else None
