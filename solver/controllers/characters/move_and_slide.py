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
from .collision_planes import feet_of, find_planes, gradient_of, is_brink, is_too_tall, ledge_of
from .plane_solver import allowed_way
from .queries import QueryContext, gravity_on, level, surface_of
from .state import NOTHING, UPRIGHT, Character, leave_ground, stand_on, touch_of

_LONGEST_STRIDE = 0.5
"""In radii. Planes that are found from farther off lean too much."""
_MOST_STRIDES = 64
_STICTION = 4.0
"""In its own weights: the extra force with which a prop that stands still is started."""
_DROPS = 6


@entry
def move_and_slide(state: State, context: QueryContext, character: Character, way: Vec) -> None:
    """One on the ground stays on it, unless its way leads up. A way that leads down then says how
    far it would fall, if it walked over a brink."""
    strides = length(level(state, context, way)) / (_LONGEST_STRIDE * character.radius)
    count = math.ceil(clamp(strides, 1.0, _MOST_STRIDES))
    for _ in range(count):
        _stride(state, context, character, way * (1.0 / count), context.duration / count)


@kernel
def _stride(
    state: State, context: QueryContext, character: Character, way: Vec, duration: float
) -> None:
    wanted, climb, touch = level(state, context, way), dot(way, context.up), touch_of(character)
    keeps, start = character.grounded and climb <= 1e-9, dot(character.centre, context.up)
    free_fall, climb = (greater(-climb, 0.0), 0.0) if keeps else (0.0, climb)
    downhill = length(wanted) * gradient_of(character)
    within, lift = length(wanted) + downhill + abs(climb) + touch, 0.0
    if _look(state, context, character, wanted, keeps, within):
        lift = _lift(state, context, character) if keeps and character.step_height > 0.0 else 0.0
        if lift:
            character.centre += context.up * lift
            _look(state, context, character, wanted, keeps, within)
        else:
            _shove(state, context, character, wanted * (1.0 / duration), duration)
    way, lands = allowed_way(state, context, wanted, climb, touch), False
    character.centre += way
    for index in range(len(context.planes) if climb <= 0.0 else 0):
        plane = context.planes[index]
        lands |= plane.rise > UPRIGHT and plane.measure + dot(plane.normal, way) < touch
    leave_ground(character)
    if keeps or lands:
        reach = greater(dot(way, context.up), 0.0) + lift + greater(character.step_height, downhill)
        snap_to_ground(
            state,
            context,
            character,
            touch + (reach if keeps else 0.0),
            within + lift,
            start - free_fall,
        )


@kernel
def _look(
    state: State,
    context: QueryContext,
    character: Character,
    wanted: Vec,
    keeps: bool,
    within: float,
) -> bool:
    """Find its bounds. Returns whether any bars its way."""
    find_planes(state, context, character, within, context.planes)
    is_barred = False
    for index in range(len(context.planes)):
        plane = context.planes[index]
        is_entered = dot(plane.normal, wanted) < -plane.measure
        if is_entered and keeps and plane.is_floor:
            plane.is_floor = not is_too_tall(state, context, character, plane)
        plane.bars = is_entered and not plane.is_floor
        is_barred |= plane.bars
    return is_barred


@kernel
def _lift(state: State, context: QueryContext, character: Character) -> float:
    """How far it must rise to clear the ledges in its way, as far as there is headroom."""
    feet, lift = feet_of(context, character), 0.0
    base = greater(feet, dot(character.ground_point, context.up))
    for index in range(len(context.planes)):
        top = (
            ledge_of(state, context, character, context.planes[index], base)
            if context.planes[index].bars
            else NOTHING
        )
        if top.body >= 0:
            lift = greater(lift, dot(top.point, context.up) - feet)
    if lift:
        find_planes(state, context, character, lift, context.others)
        for index in range(len(context.others)):
            above = context.others[index]
            if above.rise < -UPRIGHT:
                lift = clamp(above.measure / -above.rise, 0.0, lift)
    return lift


@kernel
def _shove(
    state: State, context: QueryContext, character: Character, speed: Vec, duration: float
) -> None:
    """Bring each prop up to the speed at which it is walked into, if the force is enough."""
    planes, speed = context.planes, speed + character.carry * (1.0 / context.duration)
    for index in range(len(planes)):
        plane, host = planes[index], state.bodies[planes[index].body].host
        is_nearest = plane.bars and plane.is_loose
        for number in range(len(planes) if is_nearest else 0):
            other = planes[number]
            is_nearer = other.measure < plane.measure or (
                other.measure == plane.measure and number < index
            )
            is_nearest &= not (other.bars and is_nearer and state.bodies[other.body].host == host)
        if is_nearest:
            prop, ahead = state.bodies[host], -unit(level(state, context, plane.normal))
            wanted, had = dot(speed, ahead), dot(prop.velocity.linear, ahead)
            # Friction would eat the small kick of a slow or glancing shove within the tick.
            stiction = (
                _STICTION * length(gravity_on(state, host)) * duration
                if had < 0.1 * wanted
                else 0.0
            )
            kick = lesser(wanted - had + stiction, character.push_force * duration / prop.mass)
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
def snap_to_ground(
    state: State,
    context: QueryContext,
    character: Character,
    reach: float,
    within: float,
    fallen: float,
) -> None:
    """Lower it onto ground within `reach`, looking `within` at first.

    If it finds none, or is leaving a brink, it comes down no lower than the height `fallen`.
    """
    free = greater(dot(character.centre, context.up) - fallen, 0.0)
    dropped = _drop(state, context, character, reach, within)
    _stand(state, context, character)
    overhang = level(state, context, character.centre - character.ground_point)
    if (
        character.grounded
        and dropped > free + 1e-6
        and is_brink(state, context, character, overhang)
    ):
        leave_ground(character)
    if not character.grounded:
        character.centre += context.up * greater(dropped - free, 0.0)


@kernel
def _drop(
    state: State, context: QueryContext, character: Character, reach: float, within: float
) -> float:
    """Returns how far it sank. What it then touches is marked as barring, in `senses.others`."""
    below, touch, dropped = context.others, touch_of(character), 0.0
    for tries_left in range(_DROPS - 1, -1, -1):
        drop, is_done = lesser(within, reach - dropped), False
        find_planes(state, context, character, drop + touch, below)
        for index in range(len(below)):
            if below[index].rise > UPRIGHT:
                drop = clamp(below[index].measure / below[index].rise, 0.0, drop)
        dropped, character.centre = dropped + drop, character.centre - context.up * drop
        for index in range(len(below)):
            plane = below[index]
            plane.measure -= drop * plane.rise
            plane.bars = plane.rise > UPRIGHT and plane.measure < touch
            # A round edge falls away from its plane, so a long drop onto one is looked at again.
            error = drop * drop * (1.0 - plane.rise * plane.rise) / character.radius
            is_done |= plane.bars and (error < 0.1 * touch or tries_left == 0)
        if is_done or dropped >= reach - 1e-9:
            break
        within = greater(2.0 * within, 0.5 * reach)
    return dropped


@kernel
def _stand(state: State, context: QueryContext, character: Character) -> None:
    """On the most level floor that it touches, or else on the edge of a ledge."""
    best, top = NOTHING, -math.inf
    for on_ledge in range(2 if character.step_height > 0.0 else 1):
        for index in range(len(context.others)):
            plane = context.others[index]
            floor = surface_of(plane) if plane.bars and plane.is_floor else NOTHING
            if on_ledge and plane.bars:
                floor = ledge_of(state, context, character, plane, feet_of(context, character))
            if floor.body >= 0 and dot(floor.normal, context.up) - 1e4 * floor.measure > top:
                best, top = floor, dot(floor.normal, context.up) - 1e4 * floor.measure
        if best.body >= 0:
            stand_on(character, best)
            return
