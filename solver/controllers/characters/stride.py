"""Move a kinematic character: along walls, up ledges and slopes, and down onto the ground.

Each convex thing nearby gives a plane that it lies behind, so a way that keeps to all the planes
passes through nothing. Floors push a way only up, and walls only sideways: so nothing creeps down
a gentle slope, or walks up a steep one.
"""

from __future__ import annotations

import math

from ...algebra.vec import ZERO, Spatial, Vec, clamp, dot, greater, length, lesser, scale, unit
from ...compiling import entry, kernel
from ...dynamics.bodies import wake
from ...dynamics.state import State
from .bounds import feet_of, find_bounds, gradient_of, is_brink, is_too_tall, ledge_of
from .character import NOTHING, UPRIGHT, Character, lose_footing, stand_on, touch_of
from .queries import Senses, gravity_on, level, surface_of
from .sliding import allowed_way

_LONGEST_STRIDE = 0.5
"""In radii. Planes that are found from farther off lean too much."""
_MOST_STRIDES = 64
_STICTION = 4.0
"""In its own weights: the extra force with which a prop that stands still is started."""
_DROPS = 6


@entry
def walk(state: State, senses: Senses, me: Character, way: Vec) -> None:
    """One on the ground stays on it, unless its way leads up. A way that leads down then says how
    far it would fall, if it walked over a brink."""
    strides = length(level(state, senses, way)) / (_LONGEST_STRIDE * me.radius)
    count = math.ceil(clamp(strides, 1.0, _MOST_STRIDES))
    for _ in range(count):
        _stride(state, senses, me, way * (1.0 / count), senses.duration / count)


@kernel
def _stride(state: State, senses: Senses, me: Character, way: Vec, duration: float) -> None:
    wanted, climb, touch = level(state, senses, way), dot(way, senses.up), touch_of(me)
    keeps, start = me.grounded and climb <= 1e-9, dot(me.centre, senses.up)
    free_fall, climb = (greater(-climb, 0.0), 0.0) if keeps else (0.0, climb)
    downhill = length(wanted) * gradient_of(me)
    within, lift = length(wanted) + downhill + abs(climb) + touch, 0.0
    if _look(state, senses, me, wanted, keeps, within):
        lift = _lift(state, senses, me) if keeps and me.step_height > 0.0 else 0.0
        if lift:
            me.centre += senses.up * lift
            _look(state, senses, me, wanted, keeps, within)
        else:
            _shove(state, senses, me, wanted * (1.0 / duration), duration)
    way, lands = allowed_way(state, senses, wanted, climb, touch), False
    me.centre += way
    for index in range(len(senses.bounds) if climb <= 0.0 else 0):
        bound = senses.bounds[index]
        lands |= bound.rise > UPRIGHT and bound.measure + dot(bound.normal, way) < touch
    lose_footing(me)
    if keeps or lands:
        reach = greater(dot(way, senses.up), 0.0) + lift + greater(me.step_height, downhill)
        settle(
            state, senses, me, touch + (reach if keeps else 0.0), within + lift, start - free_fall
        )


@kernel
def _look(
    state: State, senses: Senses, me: Character, wanted: Vec, keeps: bool, within: float
) -> bool:
    """Find its bounds. Returns whether any bars its way."""
    find_bounds(state, senses, me, within, senses.bounds)
    is_barred = False
    for index in range(len(senses.bounds)):
        bound = senses.bounds[index]
        is_entered = dot(bound.normal, wanted) < -bound.measure
        if is_entered and keeps and bound.is_floor:
            bound.is_floor = not is_too_tall(state, senses, me, bound)
        bound.bars = is_entered and not bound.is_floor
        is_barred |= bound.bars
    return is_barred


@kernel
def _lift(state: State, senses: Senses, me: Character) -> float:
    """How far it must rise to clear the ledges in its way, as far as there is headroom."""
    feet, lift = feet_of(senses, me), 0.0
    base = greater(feet, dot(me.ground_point, senses.up))
    for index in range(len(senses.bounds)):
        top = (
            ledge_of(state, senses, me, senses.bounds[index], base)
            if senses.bounds[index].bars
            else NOTHING
        )
        if top.body >= 0:
            lift = greater(lift, dot(top.point, senses.up) - feet)
    if lift:
        find_bounds(state, senses, me, lift, senses.others)
        for index in range(len(senses.others)):
            above = senses.others[index]
            if above.rise < -UPRIGHT:
                lift = clamp(above.measure / -above.rise, 0.0, lift)
    return lift


@kernel
def _shove(state: State, senses: Senses, me: Character, speed: Vec, duration: float) -> None:
    """Bring each prop up to the speed at which it is walked into, if the force is enough."""
    bounds, speed = senses.bounds, speed + me.carry * (1.0 / senses.duration)
    for index in range(len(bounds)):
        bound, host = bounds[index], state.bodies[bounds[index].body].host
        is_nearest = bound.bars and bound.is_loose
        for number in range(len(bounds) if is_nearest else 0):
            other = bounds[number]
            is_nearer = other.measure < bound.measure or (
                other.measure == bound.measure and number < index
            )
            is_nearest &= not (other.bars and is_nearer and state.bodies[other.body].host == host)
        if is_nearest:
            prop, ahead = state.bodies[host], -unit(level(state, senses, bound.normal))
            wanted, had = dot(speed, ahead), dot(prop.velocity.linear, ahead)
            # Friction would eat the small kick of a slow or glancing shove within the tick.
            stiction = (
                _STICTION * length(gravity_on(state, host)) * duration
                if had < 0.1 * wanted
                else 0.0
            )
            kick = lesser(wanted - had + stiction, me.push_force * duration / prop.mass)
            if kick > 0.0:
                wake(state, host)
                _kick(state, host, scale(ahead * kick, prop.free.linear))


@kernel
def _kick(state: State, index: int, velocity: Vec) -> None:
    """A host, with its riders."""
    while index >= 0:
        state.bodies[index].velocity += Spatial(velocity, ZERO)
        index = state.bodies[index].next_rider


@kernel
def settle(
    state: State, senses: Senses, me: Character, reach: float, within: float, fallen: float
) -> None:
    """Lower it onto ground within `reach`, looking `within` at first.

    If it finds none, or is leaving a brink, it comes down no lower than the height `fallen`.
    """
    free = greater(dot(me.centre, senses.up) - fallen, 0.0)
    dropped = _drop(state, senses, me, reach, within)
    _stand(state, senses, me)
    overhang = level(state, senses, me.centre - me.ground_point)
    if me.grounded and dropped > free + 1e-6 and is_brink(state, senses, me, overhang):
        lose_footing(me)
    if not me.grounded:
        me.centre += senses.up * greater(dropped - free, 0.0)


@kernel
def _drop(state: State, senses: Senses, me: Character, reach: float, within: float) -> float:
    """Returns how far it sank. What it then touches is marked as barring, in `senses.others`."""
    below, touch, dropped = senses.others, touch_of(me), 0.0
    for tries_left in range(_DROPS - 1, -1, -1):
        drop, is_done = lesser(within, reach - dropped), False
        find_bounds(state, senses, me, drop + touch, below)
        for index in range(len(below)):
            if below[index].rise > UPRIGHT:
                drop = clamp(below[index].measure / below[index].rise, 0.0, drop)
        dropped, me.centre = dropped + drop, me.centre - senses.up * drop
        for index in range(len(below)):
            bound = below[index]
            bound.measure -= drop * bound.rise
            bound.bars = bound.rise > UPRIGHT and bound.measure < touch
            # A round edge falls away from its plane, so a long drop onto one is looked at again.
            error = drop * drop * (1.0 - bound.rise * bound.rise) / me.radius
            is_done |= bound.bars and (error < 0.1 * touch or tries_left == 0)
        if is_done or dropped >= reach - 1e-9:
            break
        within = greater(2.0 * within, 0.5 * reach)
    return dropped


@kernel
def _stand(state: State, senses: Senses, me: Character) -> None:
    """On the most level floor that it touches, or else on the edge of a ledge."""
    best, top = NOTHING, -math.inf
    for on_ledge in range(2 if me.step_height > 0.0 else 1):
        for index in range(len(senses.others)):
            bound = senses.others[index]
            floor = surface_of(bound) if bound.bars and bound.is_floor else NOTHING
            if on_ledge and bound.bars:
                floor = ledge_of(state, senses, me, bound, feet_of(senses, me))
            if floor.body >= 0 and dot(floor.normal, senses.up) - 1e4 * floor.measure > top:
                best, top = floor, dot(floor.normal, senses.up) - 1e4 * floor.measure
        if best.body >= 0:
            stand_on(me, best)
            return
