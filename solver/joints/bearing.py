"""The losses of a ball or hinge that grow with its load."""

from __future__ import annotations

import math

from ..algebra import checks
from .joint import Start
from .rows import Coordinate, Role, Row

_LIMB_FRICTION = 0.15
# In seconds: drag, as a multiple of the stiffness that its load gives a pendulum.
_LIMB_DRAG_TIME = 0.08
_LINK_DRAG_TIME = 0.01
_LIMB_LOAD = 18.0
"""In N for each kg of a limb: enough for what hangs from it. With more, knees would not buckle."""
_LINK_LOAD = 100.0
"""In N for each kg of a link: some ten times its weight."""


def bearing(
    friction: float | None, start: Start, *coordinates: Coordinate, limited: bool, driven: bool
) -> list[Row]:
    """With no `friction` given, choose the least that lets a thing come to rest.

    Limits mark a limb or a lid, which gets dry friction and drag. A link under a heavy load gets
    drag alone, which stills a chain's ripples and holds no kink. Pendulums and shafts run free.
    """
    arm, drag, least, most = 0.0, 0.0, 0.0, math.inf
    if friction is not None:
        arm = checks.number(friction, "bearing_friction", 0) * start.bearing_radius
    elif limited and not driven:
        arm, most = _LIMB_FRICTION * start.bearing_radius, _LIMB_LOAD * start.lighter_mass
        drag = _LIMB_DRAG_TIME * min(start.lever, 3 * start.bearing_radius)
    elif not driven and start.both_move:
        least, drag = _LINK_LOAD * start.lighter_mass, _LINK_DRAG_TIME * start.lever
    if not arm and not drag:
        return []
    return [
        Row(each, Role.BEARING, strength=arm, damping=drag, least_load=least, most_load=most)
        for each in coordinates
    ]
