"""Which bone each bone of a rig goes along with, seen through any layers of controls."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..basics.skeleton import twin_of
from .wiring import Wiring

_SAME_PLACE = 0.01
"""As a share of a bone's length, and of its unit direction."""


def handles_of(bone: Any) -> tuple[str | None, str | None]:
    """The bones that bend a B-bone's start and its end."""
    start, end = (
        handle.name if handle and kind != "AUTO" and bone.bbone_segments > 1 else None
        for handle, kind in (
            (bone.bbone_custom_handle_start, bone.bbone_handle_type_start),
            (bone.bbone_custom_handle_end, bone.bbone_handle_type_end),
        )
    )
    return start, end


def distance_to(head: Floats, tail: Floats, point: Floats) -> float:
    span = tail - head
    along = np.clip((point - head) @ span / (span @ span + 1e-300), 0, 1)
    return float(np.linalg.norm(head + along * span - point))


class Kinship:
    """The skeleton is the parts and the deform bones. A control may stand in for one of those."""

    def __init__(self, armature: Object, parts: Collection[str], wiring: Wiring) -> None:
        data: Any = armature.data
        self._bones = {bone.name: bone for bone in data.bones}
        self._wiring, self._parts = wiring, parts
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
        parent = self._wiring.parents.get(name)
        return [*([parent] if parent else []), *self._wiring.placers.get(name, ())]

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
        distance = distance_to(self.heads[first], self._tails[first], self.heads[name])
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
                twins = [each for each in twins if name in self._wiring.placers.get(each, ())]
            elif twin_of(name) in self.skeleton:
                twins = [twin_of(name)]
            if twins and twins[0] != name:
                found[name] = twins[0]
        for side in (0, 1):
            for name in skeleton:
                handle = handles_of(self._bones[name])[side]
                if handle is not None and handle not in self.skeleton:
                    found.setdefault(handle, name)
        return found
