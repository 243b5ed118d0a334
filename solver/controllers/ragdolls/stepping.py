"""When a figure steps, with which foot, and where to.

The capture point is where it would have to stand to come to rest (Pratt et al. 2006). A step goes
to where that will be as the foot lands. Units are a humanoid's own.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    TINY,
    Vec,
    clamp,
    cross,
    dot,
    greater,
    length,
    lerp,
    lesser,
    limit,
    ramp,
    reject,
    squared,
    unit,
)
from ...compiling import inline, kernel
from ...dynamics.state import State
from ..contacts import surface_ahead
from ..gravity import upward
from .humanoid import pivot_of, tip_of
from .state import Chain, Humanoid, PoweredRagdolls

# These, and the gains of the legs, came from a search over pushes for the least sliding.
_MARGIN, _FOOT_MARGIN = 0.16, 10.0
"""How far the capture point goes from the line between the ankles before it steps. Feet that are
long for their legs are hard to lift, and can hold far more without."""
_QUICK, _LEISURELY, _PAUSE = 0.75, 0.79, 0.21
"""The times of a step that catches it and of one that tidies up, and the steps to wait for that."""
_HEIGHT, _LONGEST = 0.22, 1.1
"""What a quick step aims at. The foot lags, and rises by about half as much."""
_DEPARTURE = 0.11
"""The share of a step for which the foot only rises."""
_BRAKING = 0.33
"""The part of the capture point's distance that does not grow during a step."""
_SHORTFALL, _OUTSTEP = 0.039, 0.039
_CROSSING = 0.9
"""How far a foot may go inward, for each length that it is clear ahead of the other or behind."""
_UNTIDY = 0.22


@inline
def off_line(start: Vec, end: Vec, point: Vec, up: Vec) -> Vec:
    """The level way to the point from the nearest one between the two."""
    along, way = reject(end - start, up), reject(point - start, up)
    return way - along * clamp(dot(way, along) / (squared(along) + TINY), 0.0, 1.0)


@inline
def _other_leg(figure: Humanoid, number: int) -> int:
    return 2 * figure.first_chain + 1 - number


@kernel
def track_feet(state: State, ragdolls: PoweredRagdolls, figure: Humanoid, is_free: bool) -> None:
    """Keep each leg's `plant` where it stands, or where it is if `is_free`."""
    up, step = upward(state.gravity), state.duration / figure.time
    for number in range(figure.first_chain, figure.first_chain + 2):
        leg = ragdolls.chains[number]
        place, load = (
            tip_of(state, ragdolls, leg),
            ragdolls.limbs[leg.end if leg.end >= 0 else leg.lower].load,
        )
        leg.airborne = 0.0 if load > 0.0 else leg.airborne + step
        leg.plant += figure.ground_velocity * state.duration
        if is_free:
            leg.plant, figure.swing = place, -1
        elif number != figure.swing:  # A heel may rise, but the ground does not.
            way = place - leg.plant
            leg.plant += reject(way, up) * (6.0 * step * leg.bearing)
            leg.plant += up * lesser(dot(way, up), 0.01 * step * leg.bearing)


@kernel
def plan_step(
    state: State,
    ragdolls: PoweredRagdolls,
    figure: Humanoid,
    capture: Vec,
    facing: Vec,
    balance: float,
) -> Vec:
    """End, begin or aim a step. Returns the place over which the weight should be."""
    figure.stride += state.duration / (figure.step_time * figure.time)
    if figure.swing >= 0:
        leg = ragdolls.chains[figure.swing]
        if figure.stride > (1.6 if leg.airborne else 0.7):
            leg.plant, figure.swing, figure.stride = tip_of(state, ragdolls, leg), -1, 0.0
    if figure.swing < 0:
        aim = _choose_leg(state, ragdolls, figure, capture, facing)
        if figure.swing < 0:
            return aim
        figure.stride, figure.has_stepped = 0.0, figure.step_time == _QUICK
    if figure.stride < 0.85:
        _aim_step(state, ragdolls, figure, capture, facing, balance)
    return ragdolls.chains[_other_leg(figure, figure.swing)].plant


@kernel
def _choose_leg(
    state: State, ragdolls: PoweredRagdolls, figure: Humanoid, capture: Vec, facing: Vec
) -> Vec:
    """Sets `swing` if it must step. Returns where its weight should be if it need not."""
    up, first, size = upward(state.gravity), figure.first_chain, figure.leg
    left, right = ragdolls.chains[first].plant, ragdolls.chains[first + 1].plant
    across = reject(cross(up, facing), state.depth)
    number = first + int(squared(reject(capture - right, up)) > squared(reject(capture - left, up)))
    far, near = ragdolls.chains[number], ragdolls.chains[_other_leg(figure, number)]
    off = off_line(left, right, capture, up)
    is_tidy = (
        length(reject(left - right, up) - across * (figure.stance * ragdolls.chains[first].side))
        < _UNTIDY * size
    )
    margin = greater(_MARGIN * size, _FOOT_MARGIN * near.leverage * near.leverage / near.length)
    if length(off) > margin and figure.stride > 0.1:
        # The far foot cannot pass the near one sideways, so then the near one goes.
        is_aside = is_tidy and dot(unit(off), across) * near.side > 0.3
        figure.swing, figure.step_time = _other_leg(figure, number) if is_aside else number, _QUICK
    elif is_tidy or not figure.has_stepped:  # It tidies up once, and only after a catch.
        return lerp(left, right, 0.5)
    elif (
        far.bearing < 0.4
        and length(pivot_of(state, ragdolls.limbs[far.upper]) - far.plant) > 1.01 * far.length
    ):
        figure.swing, figure.step_time = number, _QUICK  # It would be dragged.
    elif figure.stride > _PAUSE and length(reject(capture - near.plant, up)) < _MARGIN * size:
        figure.swing, figure.step_time = number, _LEISURELY
    return near.plant


@kernel
def _aim_step(
    state: State,
    ragdolls: PoweredRagdolls,
    figure: Humanoid,
    capture: Vec,
    facing: Vec,
    balance: float,
) -> None:
    up, size, leg = upward(state.gravity), figure.leg, ragdolls.chains[figure.swing]
    stance = ragdolls.chains[_other_leg(figure, figure.swing)].plant
    way = reject(capture - stance, up)
    braked = limit(way, _BRAKING * balance * size)
    way = braked + (way - braked) * math.exp(figure.step_time * (1.0 - figure.stride))
    way -= limit(way, _SHORTFALL * size)
    outward = reject(cross(up, facing), state.depth) * leg.side
    narrowest = figure.stance - _CROSSING * greater(abs(dot(way, facing)) - 0.2 * size, 0.0)
    way += outward * greater(_OUTSTEP * size, narrowest - dot(way, outward))
    above = stance + limit(way, _LONGEST * leg.length) + up * (0.5 * size)
    share, _ = surface_ahead(state, ragdolls.limbs[leg.lower].body, above, up * -size)
    figure.foothold = above - up * (share * size - leg.sole if 0.0 < share < 1.0 else 0.5 * size)


@kernel
def swing_goal(state: State, figure: Humanoid, leg: Chain, stride: float) -> Vec:
    """Where the ankle should be at that share of a step. If it has not landed, it feels on down."""
    haste = _QUICK / figure.step_time
    rise = _HEIGHT * haste * haste * (ramp(stride, -0.15, 0.25) - ramp(stride, 0.4, 1.0))
    rise -= 0.1 * greater(stride - 0.8, 0.0)
    place = lerp(leg.plant, figure.foothold, ramp(stride, _DEPARTURE, 0.85))
    return place + upward(state.gravity) * (rise * leg.length)
