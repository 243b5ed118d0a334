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
from ...dynamics.bodies import WORLD
from .sliding import slide
from .striders import TOUCH, Bounds, Feel, Striders

_LONGEST_STRIDE = 0.5
"""In radii. Planes that are found from farther off lean too much."""
_MOST_STRIDES = 64
_CEILING = -0.7
_UPRIGHT = 0.02
"""A wall that leans back by less than this bears nothing."""
_DROPS = 6
_STEEPEST_FOLLOWED = 3.0
"""The tangent of the steepest slope that it keeps to on the way down."""


def walk(feel: Feel, striders: Striders, way: Floats) -> None:
    """Changes `striders`. One on the ground stays on it, unless its way (3, n) leads up."""
    level = length(feel.senses.level(way))
    strides = clamp(np.ceil(level / (_LONGEST_STRIDE * striders.radius)), 1, _MOST_STRIDES)
    for done in range(int(strides.max())):
        index = (strides > done).nonzero()[0]
        own = striders.select(index)
        _stride(feel, own, (way / strides).take(index, -1), feel.duration / strides[index])
        striders.adopt(index, own)


def _stride(feel: Feel, striders: Striders, way: Floats, duration: Floats) -> None:
    senses, count = feel.senses, len(striders)
    wanted, climb = senses.level(way), senses.height(way)
    keeps = striders.grounded & (climb <= TOUCH * 1e-6)
    climb = climb * ~keeps
    slope = np.sqrt(1 - striders.least_rise**2) / (striders.least_rise + TINY)
    fall = length(wanted) * np.minimum(slope, _STEEPEST_FOLLOWED)
    within = length(wanted) + fall + np.abs(climb) + TOUCH
    bounds = feel.bounds(striders, within)
    barring = ~bounds.is_floor & (dot(bounds.normal, wanted.take(bounds.who, -1)) < -bounds.measure)
    lift = np.zeros(count)
    if barring.any():
        lift = _lifts(feel, striders, bounds, barring & keeps[bounds.who])
        shoved = barring & bounds.loose & (lift == 0)[bounds.who]
        _shove(feel, striders, bounds.where(shoved), wanted / duration, duration)
    if lift.any():
        striders.centre += senses.up * lift
        bounds = feel.bounds(striders, within)
    way = _allowed(feel, bounds, wanted, climb)
    striders.centre += way
    left = bounds.measure + dot(bounds.normal, way.take(bounds.who, -1))
    landing = marked(bounds.who[(left < TOUCH) & (bounds.rise > _UPRIGHT)], count) & (climb <= 0)
    striders.grounded[:], striders.ground[:], striders.ground_normal[:] = False, WORLD, 0.0
    if len(index := (keeps | landing).nonzero()[0]):
        own = striders.select(index)
        reach = np.maximum(senses.height(way), 0.0) + lift + np.maximum(striders.step_height, fall)
        _settle(feel, own, (reach * keeps + TOUCH)[index], lift[index], (within + lift)[index])
        striders.adopt(index, own)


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
    above = above.where(above.rise < -_UPRIGHT)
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
    lag = dot(speed.take(who, -1) - bodies.velocity[:3].take(body, -1), ahead)
    kick = clamp(lag, 0.0, (striders.push_force * duration)[who] / bodies.mass[body])
    bodies.wake(body[kick > 0])
    bodies.velocity[:3] += sum_by(body, ahead * kick, bodies.capacity) * bodies.free[:3]


def _allowed(feel: Feel, bounds: Bounds, wanted: Floats, climb: Floats) -> Floats:
    """As much of the level way and the climb as the bounds let it have."""
    senses, count, who, rise = feel.senses, len(climb), bounds.who, bounds.rise
    outward = senses.level(bounds.normal)
    sine, is_wall = length(outward), ~bounds.is_floor & (rise > _CEILING)
    # What is too steep to stand on is slid down, at the share of the fall that runs along it.
    slipping = is_wall & (rise > _UPRIGHT) & (bounds.measure < TOUCH) & (climb < 0)[who]
    climb = climb * min_by(who[slipping], sine[slipping] ** 2, count, 1.0)
    need = -bounds.measure - rise * climb[who]
    sine = sine[is_wall] + TINY
    level = slide(wanted, who[is_wall], outward[:, is_wall] / sine, need[is_wall] / sine)

    def limits(level: Floats) -> tuple[Floats, Floats]:
        to = -(bounds.measure + dot(outward, level.take(who, -1))) / np.where(rise == 0, 1.0, rise)
        under, over = rise > _UPRIGHT, rise < -_UPRIGHT
        lowest = np.where(bounds.is_floor, to, np.minimum(to, 0.0))
        highest = np.where(is_wall, np.maximum(to, 0.0), to)
        return (
            max_by(who[under], lowest[under], count, -np.inf),
            min_by(who[over], highest[over], count),
        )

    low, high = limits(level)
    if (squeezed := low > high + TOUCH).any():
        level *= ~squeezed
        low, high = limits(level)
    return level + senses.up * np.maximum(np.minimum(climb, high), low)


def _settle(feel: Feel, striders: Striders, reach: Floats, lift: Floats, within: Floats) -> None:
    """Lower each onto ground within `reach`. One that finds none comes down by its `lift` alone."""
    senses, count = feel.senses, len(striders)
    dropped, index, touches = np.zeros(count), np.arange(count), []
    for left in reversed(range(_DROPS)):
        own = striders.select(index)
        own.centre -= senses.up * dropped[index]
        room = np.minimum(within, reach - dropped)[index]
        below = feel.bounds(own, room + TOUCH)
        below = below.where(below.rise > _UPRIGHT)
        drop = clamp(min_by(below.who, below.measure / below.rise, len(own)), 0.0, room)
        dropped[index] += drop
        below.measure -= drop[below.who] * below.rise
        # A round edge falls away from its plane, so a long drop onto one is looked at again.
        sure = (drop[below.who] ** 2 * (1 - below.rise**2) < 1e-4 * own.radius[below.who]) | (
            not left
        )
        touching = below.measure < TOUCH
        done = marked(below.who[touching & sure], len(own)) | (dropped >= reach - 1e-9)[index]
        below = below.where(touching & done[below.who])
        below.who = index[below.who]
        touches.append(below)
        index, within = index[~done], np.maximum(2 * within, reach / 2)
        if not len(index):
            break
    striders.centre -= senses.up * dropped
    _stand(feel, striders, Bounds.joined(touches))
    striders.centre += senses.up * (np.maximum(dropped - lift, 0.0) * ~striders.grounded)


def _stand(feel: Feel, striders: Striders, touches: Bounds) -> None:
    """On the most level floor that it touches, or else on the edge of a ledge."""
    floors = touches.where(touches.is_floor)
    perched = ~marked(floors.who, len(striders)) & (striders.step_height > 0)
    if perched[touches.who].any():
        edges = touches.where(perched[touches.who])
        floors = Bounds.joined([floors, feel.ledges(striders, edges, striders.feet(feel.senses))])
    floors = floors.select(best_by(floors.who, floors.rise - floors.measure * 1e4))
    who = floors.who
    striders.grounded[who], striders.ground[who] = True, floors.body
    striders.ground_point[:, who], striders.ground_normal[:, who] = floors.point, floors.normal
