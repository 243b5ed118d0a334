"""The muscles of legs that stand and step.

A leg that bears weight rights the pelvis in the world, and one that does not puts its foot where
that belongs, as in SIMBICON (Yin et al. 2007). The torques that carry the weight are added to
those, as by Coros et al. 2010, so the legs can be soft. Units are a humanoid's own.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    IDENTITY,
    TINY,
    Quat,
    Vec,
    Y,
    Z,
    aligning,
    clamp,
    component,
    cross,
    dot,
    greater,
    inverse,
    lerp,
    lesser,
    limit,
    ramp,
    reject,
    root,
    rotate,
    slerp,
    squared,
    turned,
    unit,
)
from ...compiling import kernel
from ...dynamics.state import State
from ..gravity import upward
from .humanoid import body_of, frame_of, pivot_of, pull, solve_chain, tip_of
from .state import Chain, Humanoid, PoweredLimb, PoweredRagdolls
from .stepping import swing_goal

# Stiffness, damping and greatest torque.
_HIP, _KNEE, _ANKLE = Vec(0.89, 0.8, 0.69), Vec(0.3, 0.058, 0.35), Vec(0.79, 0.032, 0.31)
_SWING_HIP, _SWING_KNEE = Vec(2.5, 0.3, 0.19), Vec(0.51, 0.16, 0.32)
_TOE_UP = 0.25
"""In radians, so that a stepping foot does not scuff."""
_USUAL_FOOT = 0.08
"""Its leverage, in legs. A longer one that was tipped as far would drag its heel."""
_TRAILING = 0.092
"""How far out of reach a foot with no weight on it may get before the hips come down to it."""


@kernel
def move_legs(
    state: State,
    ragdolls: PoweredRagdolls,
    figure: Humanoid,
    axes: Quat,
    extent: float,
    pressure: Vec,
) -> None:
    """Stand the pelvis at those axes on legs that far extended, pressing that way of each ankle."""
    up, first, lift = upward(state.gravity), figure.first_chain, math.inf
    for number in range(first, first + 2):
        leg = ragdolls.chains[number]
        way, reach = pivot_of(state, ragdolls.limbs[leg.upper]) - leg.plant, extent * leg.length
        rise = root(reach * reach - squared(reject(way, up))) - dot(way, up)
        lift = lesser(lift, rise + (1.0 - ramp(leg.bearing, 0.0, 0.3)) * _TRAILING * figure.leg)
    lift = clamp(lift, -0.015 * figure.leg, 0.02 * figure.leg)
    righting = axes * inverse(frame_of(state, ragdolls, figure.pelvis))
    left, right = ragdolls.chains[first], ragdolls.chains[first + 1]
    under = pressure - up * left.sole
    # The ground pushes from the centre of pressure towards the centre of mass.
    push = unit(figure.centre - lerp(right.plant, left.plant, left.bearing) - under)
    weight = ragdolls.ragdolls[figure.ragdoll].mass * state.gravity_size
    weight *= body_of(state, ragdolls, figure.pelvis).gravity_scale
    push = push * (weight / (figure.torque * greater(dot(push, up), 0.7)))
    for number in range(first, first + 2):
        _move_leg(state, ragdolls, figure, number, righting, up * lift, under, push)


@kernel
def _move_leg(
    state: State,
    ragdolls: PoweredRagdolls,
    figure: Humanoid,
    number: int,
    righting: Quat,
    lift: Vec,
    under: Vec,
    push: Vec,
) -> None:
    leg = ragdolls.chains[number]
    thigh, shin = ragdolls.limbs[leg.upper], ragdolls.limbs[leg.lower]
    hip, ankle = pivot_of(state, thigh), tip_of(state, ragdolls, leg)
    share, motion = leg.bearing * (1.0 - ramp(leg.airborne, 0.0, 0.15)), -figure.velocity
    if number == figure.swing:
        goal = swing_goal(state, figure, leg, figure.stride)
        ahead = swing_goal(state, figure, leg, figure.stride + 0.01)
        motion += (ahead - goal) * (100.0 / (figure.step_time * figure.time))
    else:
        goal = leg.plant + reject(ankle - leg.plant, upward(state.gravity)) * share - lift
    way, pelvis = (
        limit(goal - hip, 0.999 * leg.length),
        body_of(state, ragdolls, thigh.above).rotation,
    )
    righted = slerp(IDENTITY, righting, share) * pelvis
    posed = state.joints[thigh.muscle].settings.frame_a
    upper, lower = solve_chain(ragdolls, leg, posed, rotate(inverse(righted), way))
    torque = cross(push, ankle + under - hip) * share
    _bear(state, figure, thigh, upper, torque, lerp(_SWING_HIP, _HIP, share))
    # The hip's damping must not resist the leg's turn over its foot.
    spin = rotate(inverse(pelvis * upper), cross(way, motion)) * (figure.hold / squared(way))
    for axis in range(3):
        state.joint_rows[state.joints[thigh.muscle].first_row + axis].speed += component(spin, axis)
    pin = rotate(body_of(state, ragdolls, leg.upper).rotation, leg.axis)
    torque = pin * (dot(cross(push, ankle + under - pivot_of(state, shin)), pin) * leg.bearing)
    _bear(state, figure, shin, lower, torque, _SWING_KNEE if number == figure.swing else _KNEE)
    if leg.end >= 0:
        toe_up = _TOE_UP * ramp(figure.stride, 0.9, 0.4) if number == figure.swing else 0.0
        toe_up *= lesser(_USUAL_FOOT * leg.length / (leg.leverage + TINY), 1.0)
        torque = cross(push, under) * (leg.bearing * share)
        _bear(
            state,
            figure,
            ragdolls.limbs[leg.end],
            _flat(state, ragdolls, leg, toe_up),
            torque,
            _ANKLE,
        )


@kernel
def _flat(state: State, ragdolls: PoweredRagdolls, leg: Chain, toe_up: float) -> Quat:
    """The ankle's bend that lays the sole on the ground, turned out as it is animated."""
    foot, shin, up = (
        ragdolls.limbs[leg.end],
        body_of(state, ragdolls, leg.lower).rotation,
        upward(state.gravity),
    )
    posed = shin * state.joints[foot.muscle].settings.frame_a
    normal = foot.normal if dot(foot.normal, up) > 0.8 else up
    normal = unit(normal - rotate(posed * foot.upright, Z) * toe_up)
    return inverse(shin) * aligning(rotate(posed * foot.upright, Y), normal) * posed


@kernel
def _bear(
    state: State, figure: Humanoid, limb: PoweredLimb, bend: Quat, torque: Vec, gains: Vec
) -> None:
    """Aim a muscle so that it gives that torque when it is at that bend."""
    above = state.bodies[state.joints[limb.joint].a].rotation
    aim = turned(bend, rotate(inverse(above), torque) * (1.0 / gains.x))
    pull(state, limb, aim, figure.hold, gains, figure)
