"""Check a shot's rigs, and lay their limbs out as arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...algebra import checks
from ...algebra.arrays import Floats, Ints
from ...algebra.errors import PhysicsError, naming
from ...world.entity import Entity
from ...world.world3 import World3
from ..shot import Limb, Shot


class Limbs:
    """Keyed values are (frame, limb), over the limbs of all rigs in their order."""

    def __init__(self, shot: Shot, world: World3) -> None:
        limbs, frames = [limb for rig in shot.rigs for limb in rig.limbs], shot.frame_count
        self.follow, self.strength = np.zeros((2, frames, len(limbs)))
        self.anchors: dict[int, Floats] = {}
        """(frames, 3), by joint."""
        seen, sides = set[int](), world.joined_pairs()[1]
        for column, limb in enumerate(limbs):
            if not is_index(limb.body, len(shot.bodies)):
                raise PhysicsError(f"A rig has body {limb.body} as a limb, which does not exist")
            with naming(world.entity(limb.body).label, world.entity(limb.body).name):
                _check(limb, world.entity(limb.body), sides, seen)
                self.follow[:, column] = keyed_number(limb.follow, "follow", frames, 1.0)
                self.strength[:, column] = keyed_number(limb.strength, "strength", frames, 1e6)
                if limb.joint is not None and limb.anchors is not None:
                    anchors = checks.coordinates(limb.anchors, "its anchors", (frames, 3))
                    self.anchors[limb.joint] = anchors
        self.body = np.array([limb.body for limb in limbs], int)
        self.joint = np.array([-1 if limb.joint is None else limb.joint for limb in limbs], int)
        self.ragdoll = np.arange(len(shot.rigs)).repeat([len(rig.limbs) for rig in shot.rigs])
        self.carried = np.isin(self.ragdoll, [c.rig for c in shot.characters if c.rig is not None])
        """Those of characters, which never follow their animation in the world."""
        self.follow[:, self.carried] = 0.0
        self.bears_weight = np.array([limb.bears_weight for limb in limbs], bool)
        self.parents: dict[int, int] = {}
        """By body: that of its rig."""
        for rig in shot.rigs:
            if rig.parent is not None:
                self.parents |= {limb.body: rig.parent for limb in rig.limbs}
        for body in self.parents:
            with naming(world.entity(body).label, world.entity(body).name):
                self.ancestors(body, len(shot.bodies))

    def __len__(self) -> int:
        return len(self.body)

    def ancestors(self, body: int, count: int) -> list[int]:
        """Its rig's parent, that one's, and so on, among so many bodies."""
        found = [body]
        while (parent := self.parents.get(found[-1])) is not None:
            if not is_index(parent, count):
                raise PhysicsError(f"its rig's parent, body {parent}, does not exist")
            if parent in found:
                raise PhysicsError("its rig rides on itself")
            found.append(parent)
        return found[1:]

    def arrivals(self, times: Floats) -> Floats:
        """(frame, limb): the time at which a follow that is rising reaches 1, or else infinity."""
        follow, result = self.follow, np.full(self.follow.shape, np.inf)
        arrival = result[0]
        for frame in range(len(follow) - 1, 0, -1):
            arrival = np.where(follow[frame] >= 1, times[frame], arrival)
            arrival = result[frame] = np.where(follow[frame] > follow[frame - 1], arrival, np.inf)
        return result


def is_index(index: Any, count: int) -> bool:
    return isinstance(index, int | np.integer) and 0 <= int(index) < count


def _check(limb: Limb, entity: Entity, sides: Ints, seen: set[int]) -> None:
    """`sides` holds side b of each joint."""
    if limb.body in seen:
        raise PhysicsError("it is listed as a limb twice")
    seen.add(limb.body)
    if entity.mass == 0 or entity.kinematic:
        raise PhysicsError("a limb must be dynamic; give it a follow of 1 to lead it")
    if limb.joint is None:
        return
    if not is_index(limb.joint, len(sides)) or sides[limb.joint] != limb.body:
        raise PhysicsError(f"a limb must be side b of its joint, but is not of joint {limb.joint}")


def keyed_number(value: float | Floats, what: str, frames: int, most: float) -> Floats:
    values = checks.finite_array(value, what, (frames,) if np.ndim(value) else ())
    for extreme in (values.min(), values.max()):
        checks.number(extreme, what, 0, most)
    return values
