"""How a ragdoll's parts are joined, and which part each of the other bones follows."""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Floats
from ...authoring.ragdolls.fitting.name_parsing import NECK, read_name
from ...authoring.ragdolls.mirroring import Opposites
from ...authoring.vector_math import distance_to_segment
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.hierarchy import bone_above, deform_bone_name
from ...properties.access import ragdoll_bones, tumble_of
from ..nodes import Node
from .bone_dependencies import BoneDependencies

_SAME_PLACE = 0.01
"""As a share of a bone's length, and of its unit direction."""
_BESIDE = 0.2
"""A bone this near to the root part, as a share of the ragdoll's size, is inside the body."""


class PartHierarchy:
    def __init__(self, armature: Object) -> None:
        data: Any = armature.data
        self.armature, self._bones = armature, {bone.name: bone for bone in data.bones}
        self.dependencies = BoneDependencies(armature)
        self.parts = dict.fromkeys(bone.name for bone in ragdoll_bones(armature))
        self.joined: dict[str, str] = {}
        """The part that each part hangs from, if it does."""
        self.hung_from: dict[str, str] = {}
        """The animated bone that a part hangs from instead. Empty is the armature itself."""
        self.above: dict[str, str] = {}
        """What each bone goes along with. That of a joined part leads to the part above it."""
        for name in self.parts:
            self._join(name)
        self.parts = dict.fromkeys(sorted(self.parts, key=lambda name: len(self.path(name))))

        self.joint_points = {name: self._joint_point(name) for name in self.parts}
        """(4,): where each part's joint is in its bone. It is the head, or else the tail."""

        self._followers = _BoneFollowers(armature, self.parts, self.dependencies)
        self._animated = {
            name
            for bone in self.hung_from.values()
            for name in (bone, *self.dependencies.ancestors(bone))
        }
        for name in self._bones:
            if name not in self.parts and name not in self._animated:
                self._find_leader(name)
        for name in self.joined:
            self._place_joint(name)
        for name in self.parts:
            if name not in self.joined and name not in self.hung_from:
                self._take_ancestors_along(name)
        self.structural = self._structural()
        """The bones that decide where a joint is, or shape a limb as its own bone does."""
        self.bending = {name: bones for name in self.joined if (bones := self._bending(name))}
        """The bones that lead to a part and share its joint's bend, from the top down. The part
        above is the first of them, if no other part hangs from it."""

    def is_paired(self, name: str) -> bool:
        """Whether a bone is in an arm or a leg, and not in a trunk, a neck or a tail."""
        return bool(read_name(name).side or self._opposites.of(name))

    @cached_property
    def _opposites(self) -> Opposites:
        return Opposites(self.armature)

    def path(self, part: str) -> list[str]:
        """The parts from this one up to its root."""
        found = [part]
        while found[-1] in self.joined:
            found.append(self.joined[found[-1]])
            if found[-1] in found[:-1]:
                raise SceneError(
                    f"{Node(self.armature, found[-1]).label} hangs from itself, by way of "
                    f'"{found[-2]}". Change Hangs From on one of them',
                    self.armature,
                )
        return found

    def lineage(self, name: str) -> list[str]:
        """A bone and those that it goes along with, up to its part if it has one."""
        found = [name]
        while found[-1] not in self.parts and found[-1] in self.above:
            found.append(self.above[found[-1]])
        return found

    def owner(self, name: str) -> str | None:
        """The part that a bone is, or that carries it."""
        top = self.lineage(name)[-1]
        return top if top in self.parts else None

    def _chosen_parent(self, name: str) -> str:
        return tumble_of(Node(self.armature, name).owner).joint.parent

    def turns_at_tail(self, name: str) -> bool:
        return bool(tumble_of(Node(self.armature, name).owner).joint.at_tail)

    def _joint_point(self, name: str) -> Floats:
        return np.array([0.0, self._bones[name].length * self.turns_at_tail(name), 0.0, 1.0])

    def _join(self, name: str) -> None:
        node, chosen = Node(self.armature, name), self._chosen_parent(name)
        if tumble_of(node.owner).joint.type not in ("BALL", "HINGE"):
            return
        if chosen and chosen not in self._bones:
            raise SceneError(
                f'{node.label} hangs from "{chosen}", which is not one of its bones. '
                "Choose another for Hangs From, or empty it",
                self.armature,
            )
        if chosen in self.parts:
            self.joined[name] = chosen
        elif (part := bone_above(self.armature, chosen or name, self.parts)) is not None:
            self.joined[name] = part
        else:
            self.hung_from[name] = chosen or self.dependencies.parents.get(name, "")

    def _find_leader(self, name: str) -> None:
        leaders = (each for each in self._followers.leaders(name) if name not in self.lineage(each))
        if (leader := next(leaders, None)) is not None:
            self.above[name] = leader

    def _place_joint(self, name: str) -> None:
        part, chosen = self.joined[name], self._chosen_parent(name)
        leader = next(self._followers.leaders(name), part)
        if self.owner(leader) is None:  # A waist that is the pelvis's sibling, say.
            shared = {*self.dependencies.ancestors(part), *self._animated}
            strays = [each for each in self.lineage(leader) if each not in shared]
            if strays:
                self.above[strays[-1]] = part
        self.above[name] = next(each for each in (leader, chosen, part) if self.owner(each) == part)

    def _take_ancestors_along(self, root: str) -> None:
        """Those that a free ragdoll cannot leave behind: a hip that the body forks from, and a
        bone that the root is connected to."""
        owners = [self.owner(name) for name in self._followers.skeleton]
        if 2 * owners.count(None) > len(owners):
            return  # This is a limb that falls off, and the ragdoll stays.
        heads, below = self._followers.heads, root
        size = np.ptp([heads[name] for name in self.parts], axis=0).max()
        forks = {
            ancestor
            for name, part in self.joined.items()
            if root not in (ancestors := self.dependencies.ancestors(name))
            and root in self.path(part)
            for ancestor in ancestors
        }
        for name in self.dependencies.ancestors(root):
            inside = name in forks and np.linalg.norm(heads[name] - heads[root]) < _BESIDE * size
            needed = self._bones[below].use_connect or (inside and self._bones[name].use_deform)
            if not needed or name in self._animated or self.owner(name):
                break
            self.above[name], below = below, name

    def _bending(self, part: str) -> list[str]:
        """A limb bends at its joints alone, and a bone that carries other parts stays with them."""
        found: list[str] = []
        joint = tumble_of(Node(self.armature, part).owner).joint
        if joint.type != "BALL" or joint.at_tail:
            return found
        others = {b for name in self.joined if name != part for b in self.lineage(self.above[name])}
        heads, fixed = self._followers.heads, self.dependencies.ancestors(self.joined[part])
        top = heads[self.joined[part]]
        for name in self.lineage(self.above[part])[:-1]:
            below = heads[found[0] if found else part]
            is_on_the_way = (heads[name] - top) @ (below - heads[name]) > 0
            # Biped's collar bones hang from its neck.
            is_free = name not in others or read_name(name).rank(NECK) is not None
            if not (is_on_the_way and is_free) or name in fixed or self.is_paired(part):
                break
            if self._bones[name].use_deform:
                found.insert(0, name)
        is_alone = list(self.joined.values()).count(self.joined[part]) == 1
        if found and is_alone:
            return [self.joined[part], *found]
        # A Bendy Bone curves towards the next, which would take a chest's skin out of its shape.
        is_bendy = (
            self._bones[name].bbone_segments > 1 for name in (self.joined[part], *found[:1])
        )
        return found[1:] if all(is_bendy) else found

    def _structural(self) -> set[str]:
        found = {each for name in self.joined for each in self.lineage(self.above[name])}
        found.update(self.parts)
        found.update([name for name, bone in self._followers.stands_for.items() if bone in found])
        for name in list(found):  # A connected bone is wherever its parent ends.
            for child, parent in pairwise([name, *self.dependencies.ancestors(name)]):
                if not self._bones[child].use_connect:
                    break
                found.update(self.lineage(parent))
        return {name for name in found if name not in self.parts and self.owner(name)}


class _BoneFollowers:
    """The skeleton is the parts and the deform bones. A control may stand in for one of those."""

    def __init__(
        self, armature: Object, parts: Collection[str], dependencies: BoneDependencies
    ) -> None:
        data: Any = armature.data
        self._bones = {bone.name: bone for bone in data.bones}
        self._dependencies, self._parts = dependencies, parts
        self.heads = {name: np.array(bone.head_local[:]) for name, bone in self._bones.items()}
        self._tails = {name: np.array(bone.tail_local[:]) for name, bone in self._bones.items()}
        deforming = [name for name, bone in self._bones.items() if bone.use_deform]
        self.skeleton = dict.fromkeys([*parts, *deforming])
        self.stands_for = self._stand_ins()

    def leaders(self, name: str) -> Iterator[str]:
        """The bones that one may go along with, the likeliest first."""
        if name in self.stands_for:
            yield self.stands_for[name]
        starts = self._next_up(name)
        if self._bones[name].use_connect:
            starts = starts[:1]
        routes = [route for start in starts if (route := self._route(start, name))]
        if len(routes) > 1:
            routes.sort(key=lambda route: self._remoteness(route, name))
        for route in routes:
            yield from route

    def _next_up(self, name: str) -> list[str]:
        parent = self._dependencies.parents.get(name)
        return [*([parent] if parent else []), *self._dependencies.placers.get(name, ())]

    def _route(self, start: str, below: str) -> list[str]:
        """The bones from `start` up, as those that they stand in for."""
        seen, waiting = {below: None}, [start]
        while waiting:
            if (name := waiting.pop()) not in seen:
                seen[name] = None
                waiting += self._next_up(name)[::-1]
        route = dict.fromkeys(self.stands_for.get(name, name) for name in list(seen)[1:])
        return [name for name in route if name != below]

    def _remoteness(self, route: list[str], name: str) -> float:
        """From a bone to the route's first skeleton bone, coarsely, so that a parent wins ties."""
        first = next((each for each in route if each in self.skeleton), None)
        if first is None:
            return np.inf
        distance = float(
            distance_to_segment(self.heads[name], self.heads[first], self._tails[first])
        )
        return distance // (self._bones[name].length / 2 + 1e-30)

    def _stand_ins(self) -> dict[str, str]:
        skeleton = list(self.skeleton)
        heads = np.array([self.heads[name] for name in skeleton])
        spans = np.array([self._tails[name] for name in skeleton]) - heads
        reach, directions = _SAME_PLACE * np.linalg.norm(spans, axis=1), matrices.unit(spans)
        found = {}
        for name, head in self.heads.items():
            if name in self._parts:
                continue
            direction = matrices.unit(self._tails[name] - head)
            alike = (np.linalg.norm(heads - head, axis=1) < reach) & (
                np.linalg.norm(directions - direction, axis=1) < _SAME_PLACE
            )
            twins = [skeleton[index] for index in np.flatnonzero(alike)]
            if name in self.skeleton:  # Controls are often left marked as deforming.
                twins = [each for each in twins if name in self._dependencies.placers.get(each, ())]
            elif deform_bone_name(name) in self.skeleton:
                twins = [deform_bone_name(name)]
            if twins and twins[0] != name:
                found[name] = twins[0]
        for side in (0, 1):
            for name in skeleton:
                handle = bbone_handles(self._bones[name])[side]
                if handle is not None and handle not in self.skeleton:
                    found.setdefault(handle, name)
        return found


def bbone_handles(bone: Any) -> tuple[str | None, str | None]:
    """The bones that bend a B-bone's start and its end."""
    start, end = (
        handle.name if handle and kind != "AUTO" and bone.bbone_segments > 1 else None
        for handle, kind in (
            (bone.bbone_custom_handle_start, bone.bbone_handle_type_start),
            (bone.bbone_custom_handle_end, bone.bbone_handle_type_end),
        )
    )
    return start, end
