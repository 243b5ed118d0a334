"""Move kinematic characters: along walls, up ledges and slopes, and down onto the ground.

Each convex thing nearby gives a plane that it lies behind, so a way that keeps to all the planes
passes through nothing. Floors push a way only up, and walls only sideways: so nothing creeps down
a gentle slope, or walks up a steep one.
"""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Flags, Floats
from ...algebra.grouping import best_by, marked, max_by, min_by, sum_by
from ...algebra.vectors import TINY, clamp, dot, length
from .feel import Feel
from .settling import settle
from .sliding import allowed
from .striders import UPRIGHT, Bounds, Striders

_LONGEST_STRIDE = 0.5
"""In radii. Planes that are found from farther off lean too much."""
_MOST_STRIDES = 64
_STICTION = 4.0
"""In its own weights: the extra force with which a prop that stands still is started."""


def walk(feel: Feel, striders: Striders, way: Floats) -> None:
    """Changes `striders`. One on the ground stays on it, unless its way (3, n) leads up.

    A way that leads down then says how far it would fall, if it walked over a brink.
    """
    level = length(feel.senses.level(way))
    strides = clamp(np.ceil(level / (_LONGEST_STRIDE * striders.radius)), 1, _MOST_STRIDES)
    for done in range(int(strides.max())):
        index = (strides > done).nonzero()[0]
        own = striders.select(index)
        _stride(feel, own, (way / strides).take(index, -1), feel.duration / strides[index])
        striders.adopt(index, own)


def _stride(feel: Feel, striders: Striders, way: Floats, duration: Floats) -> None:
    senses, count, start = feel.senses, len(striders), striders.centre.copy()
    wanted, climb, touch = senses.level(way), senses.height(way), striders.touch
    keeps = striders.grounded & (climb <= 1e-9)
    free_fall, climb = np.maximum(-climb, 0.0) * keeps, climb * ~keeps
    downhill = length(wanted) * striders.gradient()
    within = length(wanted) + downhill + np.abs(climb) + touch
    bounds, lift = _meet(feel, striders, wanted, keeps, within, duration)
    way = allowed(senses, bounds, wanted, climb, touch)
    striders.centre += way
    touched = bounds.measure + dot(bounds.normal, way.take(bounds.who, -1)) < touch[bounds.who]
    landing = marked(bounds.who[touched & (bounds.rise > UPRIGHT)], count) & (climb <= 0)
    striders.lose_footing(np.arange(count))
    if len(index := (keeps | landing).nonzero()[0]):
        own = striders.select(index)
        risen = np.maximum(senses.height(way), 0.0) + lift
        reach = risen + np.maximum(striders.step_height, downhill)
        level = senses.height(start) - free_fall
        settle(feel, own, (reach * keeps + touch)[index], (within + lift)[index], level[index])
        striders.adopt(index, own)


def _meet(
    feel: Feel, striders: Striders, wanted: Floats, keeps: Flags, within: Floats, duration: Floats
) -> tuple[Bounds, Floats]:
    """Rise for ledges in the way, and shove props. Returns the bounds then, and the rise."""

    def look() -> tuple[Bounds, Flags]:
        bounds = feel.bounds(striders, within)
        entered = dot(bounds.normal, wanted.take(bounds.who, -1)) < -bounds.measure
        bounds.is_floor &= ~feel.too_tall(striders, bounds, entered & keeps[bounds.who])
        return bounds, entered & ~bounds.is_floor

    bounds, barring = look()
    if not barring.any():
        return bounds, np.zeros(len(striders))
    lift = _lifts(feel, striders, bounds, barring & keeps[bounds.who])
    shoved = barring & bounds.loose & (lift == 0)[bounds.who]
    _shove(feel, striders, bounds.where(shoved), wanted / duration, duration)
    if lift.any():
        striders.centre += feel.senses.up * lift
        bounds, _ = look()
    return bounds, lift


def _lifts(feel: Feel, striders: Striders, bounds: Bounds, barring: Flags) -> Floats:
    """How far each must rise to clear the ledges in its way, as far as there is headroom."""
    count, feet = len(striders), striders.feet(feel.senses)
    base = np.maximum(feet, feel.senses.height(striders.ground_point))
    walls = bounds.where(barring & (striders.step_height > 0)[bounds.who])
    tops = feel.ledges(striders, walls, base)
    lift = max_by(tops.who, np.maximum(feel.senses.height(tops.point) - feet[tops.who], 0.0), count)
    if not lift.any():
        return lift
    above = feel.bounds(striders, lift)
    above = above.where(above.rise < -UPRIGHT)
    return clamp(min_by(above.who, above.measure / -above.rise, count), 0.0, lift)


def _shove(feel: Feel, striders: Striders, props: Bounds, speed: Floats, duration: Floats) -> None:
    """Bring each prop up to the speed at which it is walked into, if the force is enough."""
    if not len(props):
        return
    bodies = feel.senses.bodies
    props = props.select(best_by(bodies.host[props.body], -props.measure))
    body, who, ahead = bodies.host[props.body], props.who, -feel.senses.level(props.normal)
    ahead /= length(ahead) + TINY
    speed = speed + striders.carry / feel.duration
    wanted, had = dot(speed.take(who, -1), ahead), dot(bodies.velocity[:3].take(body, -1), ahead)
    # Friction would eat the small kick of a slow or glancing shove within the tick.
    stiction = _STICTION * length(feel.senses.gravity(body)) * duration[who]
    lag = wanted - had + stiction * (had < 0.1 * wanted)
    kick = clamp(lag, 0.0, (striders.push_force * duration)[who] / bodies.mass[body])
    bodies.wake(body[kick > 0])
    bodies.velocity[:3] += sum_by(body, ahead * kick, bodies.capacity) * bodies.free[:3]
