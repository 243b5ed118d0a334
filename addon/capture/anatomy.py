"""How a ragdoll's parts are joined, and which part carries each of the other bones."""

from itertools import pairwise
from typing import Any

import numpy as np
from bpy.types import Object

from ..basics.errors import SceneError
from ..basics.skeleton import bone_above
from ..properties.access import ragdoll_bones, tumble_of
from .kinship import Kinship
from .nodes import Node
from .wiring import Wiring

_BESIDE = 0.2
"""A bone this near to the root part, as a share of the figure's size, is inside the body."""


class Anatomy:
    def __init__(self, armature: Object) -> None:
        data: Any = armature.data
        self.armature, self._bones = armature, {bone.name: bone for bone in data.bones}
        self.wiring = Wiring(armature)
        self.parts = dict.fromkeys(bone.name for bone in ragdoll_bones(armature))
        self.joined: dict[str, str] = {}
        """The part that each part hangs from, if it does."""
        self.hangers: dict[str, str] = {}
        """The animated bone that a part hangs from instead. Empty is the armature itself."""
        self.above: dict[str, str] = {}
        """What each bone goes along with. That of a joined part leads to the part above it."""
        for name in self.parts:
            self._join(name)
        self.parts = dict.fromkeys(sorted(self.parts, key=lambda name: len(self.path(name))))

        self._kinship = Kinship(armature, self.parts, self.wiring)
        self._animated = {
            name for bone in self.hangers.values() for name in (bone, *self.wiring.ancestors(bone))
        }
        for name in self._bones:
            if name not in self.parts and name not in self._animated:
                self._find_leader(name)
        for name in self.joined:
            self._place_joint(name)
        for name in self.parts:
            if name not in self.joined and name not in self.hangers:
                self._take_ancestors_along(name)
        self.structural = self._structural()
        """The bones that decide where a joint is, or shape a limb as its own bone does."""

    def path(self, part: str) -> list[str]:
        """The parts from this one up to its root."""
        found = [part]
        while found[-1] in self.joined:
            found.append(self.joined[found[-1]])
            if found[-1] in found[:-1]:
                raise SceneError(
                    f"{Node(self.armature, found[-1]).label} hangs from itself, by way of "
                    f'"{found[-2]}". Change Hangs From on one of them'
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

    def _join(self, name: str) -> None:
        node, chosen = Node(self.armature, name), self._chosen_parent(name)
        if tumble_of(node.owner).joint.type not in ("BALL", "HINGE"):
            return
        if chosen and chosen not in self._bones:
            raise SceneError(
                f'{node.label} hangs from "{chosen}", which is not one of its bones. '
                "Choose another for Hangs From, or empty it"
            )
        if chosen in self.parts:
            self.joined[name] = chosen
        elif (part := bone_above(self.armature, chosen or name, self.parts)) is not None:
            self.joined[name] = part
        else:
            self.hangers[name] = chosen or self.wiring.parents.get(name, "")

    def _find_leader(self, name: str) -> None:
        leaders = (each for each in self._kinship.leaders(name) if name not in self.lineage(each))
        if (leader := next(leaders, None)) is not None:
            self.above[name] = leader

    def _place_joint(self, name: str) -> None:
        part, chosen = self.joined[name], self._chosen_parent(name)
        leader = next(self._kinship.leaders(name), part)
        if self.owner(leader) is None:  # A waist that is the pelvis's sibling, say.
            shared = {*self.wiring.ancestors(part), *self._animated}
            strays = [each for each in self.lineage(leader) if each not in shared]
            if strays:
                self.above[strays[-1]] = part
        self.above[name] = next(each for each in (leader, chosen, part) if self.owner(each) == part)

    def _take_ancestors_along(self, root: str) -> None:
        """Those that a free figure cannot leave behind: a hip that the body forks from, and a
        bone that the root is connected to."""
        owners = [self.owner(name) for name in self._kinship.skeleton]
        if 2 * owners.count(None) > len(owners):
            return  # This is a piece that falls off, and the figure stays.
        heads, below = self._kinship.heads, root
        size = np.ptp([heads[name] for name in self.parts], axis=0).max()
        forks = {
            ancestor
            for name, part in self.joined.items()
            if root not in (ancestors := self.wiring.ancestors(name)) and root in self.path(part)
            for ancestor in ancestors
        }
        for name in self.wiring.ancestors(root):
            inside = name in forks and np.linalg.norm(heads[name] - heads[root]) < _BESIDE * size
            needed = self._bones[below].use_connect or (inside and self._bones[name].use_deform)
            if not needed or name in self._animated or self.owner(name):
                break
            self.above[name], below = below, name

    def _structural(self) -> set[str]:
        found = {each for name in self.joined for each in self.lineage(self.above[name])}
        found.update(self.parts)
        found.update([name for name, bone in self._kinship.stands_for.items() if bone in found])
        for name in list(found):  # A connected bone is wherever its parent ends.
            for child, parent in pairwise([name, *self.wiring.ancestors(name)]):
                if not self._bones[child].use_connect:
                    break
                found.update(self.lineage(parent))
        return {name for name in found if name not in self.parts and self.owner(name)}
