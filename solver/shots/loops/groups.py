"""The jointed groups of a shot, each as a tree that hangs from what is not simulated."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...algebra.arrays import ZERO, Flags, Floats, Vector
from ...algebra.graphs import components
from ...joints.joint import Joint3
from ...world.world3 import World3
from ..shot import Limb, Shot

WORLD, ANIMATION = -1, -2
"""In place of a parent. The second is the body's own."""


class Link(NamedTuple):
    body: int
    parent: int
    pivot: Vector = ZERO
    """The point that it turns about, in its own frame."""
    joint: Joint3 | None = None


@dataclass(eq=False)
class Group:
    links: list[Link] = field(default_factory=list)
    """Parents come first."""
    joints: list[Joint3] = field(default_factory=list)
    """Also those that close a ring, and so are in no link."""
    is_loose: bool = False
    """It hangs from nothing."""

    @property
    def bodies(self) -> list[int]:
        return [link.body for link in self.links]

    @property
    def has_motor(self) -> bool:
        return any(np.any(getattr(joint, "motor_speed", 0)) for joint in self.joints)

    @property
    def roots(self) -> list[Link]:
        """For each body, the link at the top of its branch."""
        found: dict[int, Link] = {}
        for link in self.links:
            found[link.body] = found.get(link.parent, link)
        return list(found.values())


def sides_of(joint: Joint3) -> tuple[int, int]:
    a, b = (WORLD if side is None else getattr(side, "index", side) for side in (joint.a, joint.b))
    return int(a), int(b)  # type: ignore[arg-type]


def limbs_of(shot: Shot) -> dict[int, Limb]:
    """By body."""
    return {limb.body: limb for rig in shot.rigs for limb in rig.limbs}


def ends_of(values: float | Floats) -> Floats:
    """Of one number, or of one for each frame."""
    return np.ravel(values)[[0, -1]]


def find_groups(shot: Shot, world: World3) -> list[Group]:
    free, limbs, count = _simulated(shot, world), limbs_of(shot), len(shot.bodies)
    ties = [link for link in _ties(shot, world) if free[link.body]]
    inner = [(link.body, link.parent) for link in ties if free[link.parent]]
    labels = components(np.array(inner, int).reshape(-1, 2).T, count).tolist()
    groups, below, seen = defaultdict[int, Group](Group), defaultdict(list), set[int]()
    for link in ties:
        below[link.parent].append(link)
        if link.joint and (link.body == sides_of(link.joint)[1] or not free[link.parent]):
            groups[labels[link.body]].joints.append(link.joint)

    def grow(*roots: Link) -> None:
        queue = deque(roots)
        while queue:
            if (link := queue.popleft()).body not in seen:
                seen.add(link.body)
                groups[labels[link.body]].links.append(link)
                queue += below[link.body]

    grow(*(link for link in ties if not free[link.parent]))
    bodies = free.nonzero()[0].tolist()
    for body in bodies:
        if body in limbs and np.any(limbs[body].follow):
            grow(Link(body, ANIMATION if shot.bodies[body].motion else WORLD))
    centres = world.body_properties().local_center
    for body in bodies:
        groups[labels[body]].is_loose |= body not in seen
        grow(Link(body, WORLD, centres[:, body]))
    return list(groups.values())


def _simulated(shot: Shot, world: World3) -> Flags:
    """By body, and then for the world. What is led at both ends loops as its animation does."""
    free = [entity.mass > 0 and not entity.kinematic for entity in world.entities]
    free, limbs = free[: len(shot.bodies)], limbs_of(shot)
    for index, body in enumerate(shot.bodies):
        if body.motion is not None and index not in limbs:
            followed = body.motion.followed
            free[index] &= followed is not None and not ends_of(followed).all()
    for rig in shot.rigs:
        for limb in rig.limbs:
            free[limb.body] = rig.parent is not None or ends_of(limb.follow).min() < 1
    for character in shot.characters:
        free[character.body] = False
    return np.array([*free, False])


def _ties(shot: Shot, world: World3) -> Iterator[Link]:
    """Each way in which a body could hang from another."""
    switches = {
        track.index: track.values
        for track in shot.tracks
        if (track.target, track.setting) == ("joint", "enabled")
    }
    for index, joint in enumerate(shot.joints):
        if ends_of(switches.get(index, joint.enabled)).any():
            a, b = sides_of(joint)
            yield from (Link(b, a, joint.anchor_b, joint), Link(a, b, joint.anchor_a, joint))
    pairs = world.glued_pairs().T.tolist()
    pairs += [(car.chassis, wheel.body) for car in shot.vehicles for wheel in car.wheels]
    for a, b in pairs:
        yield from (Link(b, a), Link(a, b))
    for rig in shot.rigs:
        for limb in rig.limbs:
            if (pin := limb.pin) is not None and ends_of(pin.weight).all():
                yield Link(limb.body, WORLD if pin.target is None else pin.target, pin.point)
            elif rig.parent is not None and limb.joint is None and np.any(limb.follow):
                yield Link(limb.body, rig.parent)
