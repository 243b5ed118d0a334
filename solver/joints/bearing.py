"""The losses of a ball or hinge that grow with its load."""

from __future__ import annotations

import math

from ..algebra import checks
from .joint import Start
from .rows import Coordinate, Role, Row

_LIMB_FRICTION = 0.15
_LINK_DRAG_TIME = 0.01
"""In seconds: the drag on a link, as a multiple of the stiffness that its tension gives it."""
_LINK_LOAD = 100.0
"""In N for each kg of a link: some ten times its weight."""


def bearing(
    friction: float | None, start: Start, *coordinates: Coordinate, limited: bool, driven: bool
) -> list[Row]:
    """With no `friction` given, choose the least that lets a thing come to rest.

    Limits mark a limb or a lid, which gets dry friction. A link under a heavy load gets a drag,
    which stills a chain's ripples and cannot hold a kink. Pendulums and shafts run free.
    """
    if friction is None and limited and not driven:
        friction = _LIMB_FRICTION
    if friction is not None:
        arm = checks.number(friction, "bearing_friction", 0) * start.bearing_radius
        return [Row(each, Role.BEARING, strength=arm) for each in coordinates if arm > 0]
    if driven or math.isinf(start.link_mass) or start.lever == 0:
        return []
    load, damping = _LINK_LOAD * start.link_mass, _LINK_DRAG_TIME * start.lever
    return [Row(each, Role.DRAG, load, damping=damping) for each in coordinates]
