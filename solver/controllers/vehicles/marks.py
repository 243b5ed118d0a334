"""Choose the speed that brings a vehicle to its next mark on time."""

from __future__ import annotations

from ...algebra.vec import TINY, clamp, dot, greater, lesser, root
from ...compiling import inline, kernel, value
from ...dynamics.state import State
from .path_progress import sample_ahead
from .state import VehicleState, VehicleTable
from .wheels import engine_limit

_PULL, _BRAKING = 0.85, 0.6
"""The shares of the engine, and of the driver's daring, that it counts on."""
_HASTE = 0.6
"""How much harder it brakes when it is late."""
_REVIEW, _COMMITTED = 0.1, 0.3
"""In seconds: how often it thinks again, and how near the mark it no longer does."""
_PIECES = 64


@value
class Leg:
    """The way to a mark, and the speeds at it from which the next can be met."""

    length: float
    least: float
    most: float
    braking: float
    pull: float
    top_speed: float


@kernel
def speed_for_marks(state: State, fleet: VehicleTable, car: VehicleState, lag: float) -> float:
    """The pedals act `lag` seconds late. After the last mark it is the keyed speed."""
    driver, marks = car.driver, fleet.marks
    while driver.next_mark < driver.end_mark and marks[driver.next_mark].time <= state.time:
        driver.next_mark, driver.review = driver.next_mark + 1, 0.0
    if driver.next_mark == driver.end_mark:
        return abs(car.speed)
    mark, speed = marks[driver.next_mark], abs(car.velocity.x)
    braking = _BRAKING * lesser(driver.cornering * car.grip * state.gravity_size, car.braking)
    pull, least, most = 0.6 * engine_limit(car, speed), 0.0, car.top_speed
    if driver.next_mark + 1 < driver.end_mark:
        following = marks[driver.next_mark + 1]
        gap, time = following.along - mark.along, following.time - mark.time + TINY
        stopping = lesser(time, root(2.0 * gap / (braking + TINY)))
        most = lesser(most, gap / (stopping + TINY) + 0.5 * braking * stopping)
        least = clamp(gap / time - 0.25 * engine_limit(car, gap / time) * time, 0.0, most)
    elif car.speed == 0.0:
        most = 0.0
    leg, time = (
        Leg(mark.along - driver.along, least, most, braking, pull, car.top_speed),
        mark.time - state.time,
    )
    if driver.review == 0.0 or (state.time >= driver.review and time > _COMMITTED):
        low, high = 0.0, car.top_speed
        for _ in range(16):
            cruise = 0.5 * (low + high)
            is_late = _time_taken(state, fleet, car, leg, cruise, lag) > time
            low, high = (cruise, high) if is_late else (low, cruise)
        driver.cruise, driver.review = low, state.time + _REVIEW
    return _speed_on(leg, driver.cruise, leg.length - lag * speed)


@inline
def _speed_on(leg: Leg, cruise: float, left: float) -> float:
    """With so far left to go. It takes a run-up only as far as there is room for one."""
    least = lesser(leg.least * leg.least, cruise * cruise + 1.8 * leg.pull * leg.length)
    rising = root(least - 2.0 * leg.pull * greater(left, 0.0))
    falling = root(
        leg.most * leg.most
        + 2.0 * leg.braking * (1.0 + _HASTE * cruise / leg.top_speed) * greater(left, 0.0)
    )
    return lesser(greater(cruise, rising), falling)


@kernel
def _time_taken(
    state: State, fleet: VehicleTable, car: VehicleState, leg: Leg, cruise: float, lag: float
) -> float:
    speed = abs(car.velocity.x)
    time = lesser(lag, greater(leg.length, 0.0) / (speed + TINY)) * 0.5
    gone = speed * time
    piece = greater(leg.length - gone, 0.0) / _PIECES
    for _ in range(_PIECES):
        gone += piece
        there = sample_ahead(fleet, car.driver, gone)
        goal = lesser(_speed_on(leg, cruise, leg.length - gone), there.most_speed)
        pull = _PULL * engine_limit(car, speed) + dot(state.gravity, there.tangent)
        slowest = root(speed * speed - 4.0 * leg.braking * piece)
        after = clamp(goal, slowest, root(speed * speed + 2.0 * greater(pull, 0.0) * piece))
        time, speed = time + 2.0 * piece / (speed + after + 1e-9), after
    return time
