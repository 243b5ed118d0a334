"""A falling figure protects itself, with its muscles alone.

Units are a humanoid's own. Directions in a limb's frame are left, up and forward.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    Vec,
    X,
    Y,
    Z,
    approach,
    blend,
    cross,
    dot,
    from_turn,
    greater,
    inverse,
    length,
    lerp,
    lesser,
    limit,
    one_if,
    ramp,
    reject,
    rotate,
    tangent,
    unit,
)
from ...compiling import kernel
from ...dynamics.state import State
from ..contacts import surface_ahead
from ..gravity import upward
from .humanoid import body_of, frame_of, pivot_of, pull, solve_chain
from .state import Chain, Humanoid, PoweredRagdolls

# Stiffness, damping and greatest torque.
_SHOULDER, _ELBOW, _WRIST = Vec(0.4, 0.08, 0.2), Vec(0.25, 0.07, 0.16), Vec(0.03, 0.005, 0.03)
_HIP, _KNEE, _ANKLE = Vec(0.35, 0.1, 0.3), Vec(0.25, 0.08, 0.25), Vec(0.04, 0.01, 0.05)
_SPINE, _NECK = Vec(0.9, 0.25, 0.45), Vec(0.25, 0.04, 0.12)

_STARTLING, _ROUSING = 0.2, 0.7
"""Speeds at which it takes fright: when it is up, and when it has lain down."""
_REACTION, _PAUSE, _RELAXATION = 0.3, 1.2, 3.5
_FORESIGHT = 1.1
"""How long before an impact it stops flailing and reaches out."""
_ROLLING = 0.35
"""It curls up if it still moves this fast once its trunk or a thigh has met the ground."""
_STEEP = 0.4
_CROUCHED = 0.78
"""The extent of a leg that still bears it, so that it sinks and does not topple."""
_FLAIL_RATE = 2.8


@kernel
def feel_fall(state: State, ragdolls: PoweredRagdolls, figure: Humanoid, is_safe: bool) -> None:
    """Set how alert it is. When it has been still for a while it lies down, and then lets go."""
    step, speed = state.duration / figure.time, length(figure.velocity) * figure.time / figure.leg
    # Lying down moves it too, so once it has begun to, only a new blow alarms it.
    stir = _ROUSING if figure.calm >= _PAUSE else _ROLLING if figure.bruised else _STARTLING
    if is_safe or speed > stir:
        figure.calm = 0.0
    elif figure.alert > 0.0 and (
        figure.bruised > 0.0 or speed < 0.5 * stir or figure.calm >= _PAUSE
    ):
        figure.calm += step * blend(1.0, 0.3, figure.curl)
    # It lets itself half down as it lands, or it would spring back up on its arms.
    ease = greater(
        ramp(figure.calm, _PAUSE, _PAUSE + _RELAXATION), 0.6 * ramp(figure.bruised, 0.2, 1.5)
    )
    figure.ease = approach(figure.ease, ease * (1.0 - figure.curl), step, 2.0 * step)
    if is_safe or figure.calm > _PAUSE + _RELAXATION:
        figure.alert = greater(figure.alert - step / (_REACTION if is_safe else _RELAXATION), 0.0)
    elif speed > stir or figure.alert > 0.0:
        figure.alert = approach(figure.alert, 1.0, step / (_REACTION * figure.slowness), 0.0)
    if figure.alert > 0.0:
        _look_ahead(state, ragdolls, figure)
    else:
        figure.flail = figure.curl = figure.bruised = 0.0
        figure.impact = -upward(state.gravity)


@kernel
def _look_ahead(state: State, ragdolls: PoweredRagdolls, figure: Humanoid) -> None:
    """Set what it is about to meet, and whether it flails or curls."""
    step, up = state.duration / figure.time, upward(state.gravity)
    chest = body_of(state, ragdolls, figure.chest)
    velocity = (chest.velocity.linear - figure.ground_velocity) * (figure.time / figure.leg)
    way = (velocity * _FORESIGHT - up * (0.5 * _FORESIGHT * _FORESIGHT)) * figure.leg
    way += limit(velocity, 0.6) * figure.leg  # Its hands get there first.
    share, normal = surface_ahead(state, ragdolls.limbs[figure.chest].body, chest.position, way)
    normal = normal if share < 1.0 else up
    figure.impact = unit(lerp(figure.impact, -normal, greater(4.0 * step, 1.0 - figure.alert)))
    figure.drift = lerp(figure.drift, limit(reject(reject(velocity, normal), up), 0.7), 3.0 * step)
    is_falling = share == 1.0 and figure.airborne > 0.3
    figure.flail = approach(figure.flail, one_if(is_falling), 2.5 * step, 3.0 * step)
    is_down = ragdolls.limbs[figure.chest].load + ragdolls.limbs[figure.pelvis].load > 0.0
    for number in range(figure.first_chain, figure.first_chain + 2):
        is_down |= ragdolls.limbs[ragdolls.chains[number].upper].load > 0.0
    figure.bruised = figure.bruised + step if is_down or figure.bruised > 0.0 else 0.0
    figure.bruised *= one_if(figure.flail < 1.0)
    # On stairs there is no stopping on its hands, so it tucks as soon as they land.
    for number in range(figure.first_chain + 2, figure.end_chain):
        arm = ragdolls.chains[number]
        is_down |= ragdolls.limbs[arm.lower].load + ragdolls.limbs[arm.end].load > 0.0
    speed = length(reject(figure.velocity, up)) * figure.time / figure.leg
    is_rolling = figure.bruised > 1.0 and speed > _ROLLING
    if (is_down or figure.curl > 0.0) and figure.calm < _PAUSE:
        is_rolling |= _steepness(state, ragdolls, figure) > _STEEP
    figure.curl = approach(figure.curl, one_if(is_rolling), 2.5 * step, 0.6 * step)
    figure.phase += _FLAIL_RATE * step / figure.slowness


@kernel
def _steepness(state: State, ragdolls: PoweredRagdolls, figure: Humanoid) -> float:
    """The slope of the ground about it, over a length that spans a few stairs."""
    up, chest, square = upward(state.gravity), ragdolls.limbs[figure.chest].body, 0.0
    start, down, side = (
        figure.centre + up * (0.5 * figure.leg),
        up * (-3.0 * figure.leg),
        tangent(up),
    )
    for _ in range(2):
        way = reject(side, state.depth) * (0.5 * figure.leg)
        ahead, _ahead = surface_ahead(state, chest, start + way, down)
        behind, _behind = surface_ahead(state, chest, start - way, down)
        square, side = square + (ahead - behind) * (ahead - behind), cross(up, side)
    return 3.0 * math.sqrt(square)


@kernel
def protect(state: State, ragdolls: PoweredRagdolls, figure: Humanoid, urge: float) -> None:
    above = figure.head
    while above != figure.pelvis:
        _bend_trunk(state, ragdolls, figure, above, urge)
        above = ragdolls.limbs[above].above
    for number in range(figure.first_chain, figure.end_chain):
        chain = ragdolls.chains[number]
        is_leg = number < figure.first_chain + 2
        parent = ragdolls.limbs[chain.upper].above
        back = inverse(frame_of(state, ragdolls, parent))
        impact, drift = rotate(back, figure.impact), rotate(back, figure.drift)
        if is_leg:
            way = _leg_goal(figure, chain, impact, drift)
        else:
            head = body_of(state, ragdolls, figure.head).position
            head = rotate(back, head - pivot_of(state, ragdolls.limbs[chain.upper]))
            way = _arm_goal(figure, chain, impact, drift, head * (1.0 / chain.length))
        way = rotate(ragdolls.limbs[parent].upright, (way + chain.habit) * chain.length)
        upper, lower = solve_chain(ragdolls, chain, chain.neutral, way)
        own = urge * (1.0 - figure.hold) if is_leg else urge
        pull(state, ragdolls.limbs[chain.upper], upper, own, _HIP if is_leg else _SHOULDER, figure)
        pull(state, ragdolls.limbs[chain.lower], lower, own, _KNEE if is_leg else _ELBOW, figure)
        if chain.end >= 0:
            end = ragdolls.limbs[chain.end]
            pull(state, end, end.rest, own, _ANKLE if is_leg else _WRIST, figure)


@kernel
def _bend_trunk(
    state: State, ragdolls: PoweredRagdolls, figure: Humanoid, index: int, urge: float
) -> None:
    """Away from what it is about to meet, and forward into a ball as it rolls."""
    limb = ragdolls.limbs[index]
    impact = rotate(inverse(frame_of(state, ragdolls, limb.above)), figure.impact)
    turn = cross(impact, Y) * (0.7 * (1.0 - figure.flail)) + X * 0.2
    turn = (
        lerp(turn, X * 0.9, figure.curl)
        * blend(1.0, 0.4 if limb.is_neck else 0.0, figure.ease)
        * limb.trunk_share
    )
    bend = from_turn(rotate(ragdolls.limbs[limb.above].upright, turn)) * limb.rest
    pull(state, limb, bend, urge, _NECK if limb.is_neck else _SPINE, figure)


@kernel
def _arm_goal(figure: Humanoid, chain: Chain, impact: Vec, drift: Vec, head: Vec) -> Vec:
    """Where the wrist should be from the shoulder, in arms."""
    outward = X * chain.side
    toward = unit(impact + drift * 1.1)
    reach = unit(toward + outward * 0.3 + Y * (0.35 * greater(toward.z, 0.0))) * 0.95
    # The arm on the far side cannot get there through the body, and guards the face.
    far = ramp(-dot(toward, outward), 0.6, 0.95)
    shield = head + Vec(0.15 * chain.side, 0.05, 0.3)
    reach = lerp(reach, unit(toward + Z * 1.2) * 0.85, far)
    # One arm gives first and ends overhead, and the other by its side.
    is_leading = chain.side == figure.leading
    lying = unit(outward + Y * ((0.9 if is_leading else -1.6) + 12.0 * chain.habit.y)) * 0.88
    ease = lesser(figure.ease * (1.5 if is_leading else 1.0), 1.0)
    reach = lerp(reach, lying + toward * 0.15, ease)
    angle = figure.phase + 1.1 * chain.side
    flail = unit(outward + Y * (0.25 + 0.9 * math.sin(angle)) + Z * (0.3 - 0.9 * math.cos(angle)))
    return lerp(lerp(reach, shield, figure.curl), flail * 0.92, figure.flail)


@kernel
def _leg_goal(figure: Humanoid, chain: Chain, impact: Vec, drift: Vec) -> Vec:
    """It sits down into a backward fall, and kneels into a forward one."""
    is_leading = chain.side == figure.leading
    tilt, backward = ramp(impact.y, -0.95, -0.3), ramp(-impact.z, -0.3, 0.6)
    under = unit(Vec(0.08 * chain.side, -1.0, 0.05) + drift * (0.8 if is_leading else -0.3))
    under = under * blend(_CROUCHED, 0.93, ramp(figure.airborne, 0.0, 0.5))
    bent = Vec(0.1 * chain.side, blend(-0.9, -0.75, backward), blend(0.05, 0.35, backward))
    brace = lerp(under, bent + Vec(0.0, 0.1, 0.12) * one_if(is_leading), tilt)
    brace = lerp(brace, Vec(0.12 * chain.side, -0.96 if is_leading else -1.0, 0.0), figure.ease)
    angle = figure.phase + 0.5 * math.pi * chain.side
    flail = Vec(0.15 * chain.side, -0.78 + 0.12 * math.cos(angle), 0.15 + 0.3 * math.sin(angle))
    curled = Vec(0.08 * chain.side, -0.3, 0.33)
    return lerp(lerp(brace, curled, figure.curl), flail, figure.flail)
