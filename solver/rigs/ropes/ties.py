"""Tie a rope to a body or to the world."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...algebra import checks, rotations
from ...algebra.arrays import IDENTITY, ZERO, Floats, Quaternion, Vector
from ...algebra.errors import PhysicsError
from ...joints.ball import BallJoint3
from ...shapes.collider import Collider3, Layers
from ...world.world3 import World3
from .spec import RopeLink

_ON_THE_WAY_OUT = 2
"""The links after a buried knot that may still be in the surface."""


class Holder(NamedTuple):
    """What a rope is tied to, as it starts. The default is the world."""

    collider: Collider3 | None = None
    position: Vector = ZERO
    rotation: Quaternion = IDENTITY


def knots_of(positions: Floats, last_rotation: Quaternion, last_length: float) -> Floats:
    """(links + 1, 3): where each link begins, and where the last ends."""
    step = rotations.rotate(np.array(last_rotation), np.array([0.0, last_length, 0.0]))
    return np.vstack([positions, positions[-1] + step])


def tie(
    links: list[RopeLink], knot: int, holder: Holder, plane: str | None
) -> tuple[int, BallJoint3, list[int]]:
    """The link at a knot, a joint from the holder (a) to it (b), and the links that are buried."""
    if not isinstance(knot, int | np.integer) or not -len(links) - 1 <= knot <= len(links):
        raise PhysicsError(f"a rope of {len(links)} links has no knot {knot!r} to tie")
    knot %= len(links) + 1
    knots = knots_of(np.array([each.position for each in links]), *links[-1][3:5])
    link = min(knot, len(links) - 1)
    into = rotations.inverse(checks.quaternion(holder.rotation, "rotation"))
    joint = BallJoint3(
        anchor_a=rotations.rotate(into, knots[knot] - np.array(holder.position)),
        anchor_b=(0.0, links[link].length * (knot - link), 0.0),
    )
    return link, joint, buried_links(knots, links[link].thickness, knot, holder, plane)


def buried_links(
    knots: Floats, thickness: float, knot: int, holder: Holder, plane: str | None
) -> list[int]:
    """Those that lead from a tied knot out of a body. They cannot get clear of it, so they must
    pass through. The rest of a rope that is only drawn on its surface, as on a drum, can."""
    if holder.collider is None:
        return []
    world = World3(plane=plane)
    solid = replace(holder.collider, layers=Layers(), collides=True)
    world.add(solid, position=holder.position, rotation=holder.rotation)

    def depth(place: int) -> float:
        hits = world.overlap_sphere(knots[place], thickness / 2)
        return max((hit.distance for hit in hits), default=0.0)

    found: list[int] = []
    for way in (1, -1) if depth(knot) > 0 else ():
        place = last = knot
        while abs(place - last) < _ON_THE_WAY_OUT and 0 <= place + way < len(knots):
            found.append(min(place, place + way))
            place += way
            last = place if depth(place) > thickness else last
    return found
