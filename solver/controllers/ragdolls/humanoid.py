"""What reflexes and balance share: a humanoid's senses, and the aiming of its muscles."""

from __future__ import annotations

import math

from ...algebra.vec import (
    TINY,
    ZERO,
    Pose,
    Quat,
    Vec,
    aligning,
    blend,
    clamp,
    cross,
    dot,
    from_turn,
    greater,
    inverse,
    length,
    limit,
    point_of,
    reject,
    rotate,
    slerp,
    squared,
    turn_between,
    turned,
    unit,
)
from ...collision.convex_support import radius_of, support
from ...compiling import inline, kernel
from ...dynamics.bodies import velocity_at
from ...dynamics.state import Body, Joint, State
from ..contacts import strongest_contact
from .state import Chain, Humanoid, PoweredLimb, PoweredRagdolls


@inline
def body_of(state: State, ragdolls: PoweredRagdolls, limb: int) -> Body:
    return state.bodies[ragdolls.limbs[limb].body]


@inline
def bend_of(state: State, joint: Joint) -> Quat:
    """The rotation of its side B in its side A."""
    return inverse(state.bodies[joint.a].rotation) * state.bodies[joint.b].rotation


@kernel
def frame_of(state: State, ragdolls: PoweredRagdolls, limb: int) -> Quat:
    """The figure's axes, as that limb carries them: X is its left, Y up and Z forward."""
    return body_of(state, ragdolls, limb).rotation * ragdolls.limbs[limb].upright


@kernel
def pivot_of(state: State, limb: PoweredLimb) -> Vec:
    body = state.bodies[limb.body]
    return point_of(Pose(body.position, body.rotation), state.joints[limb.joint].settings.anchor_b)


@kernel
def tip_of(state: State, ragdolls: PoweredRagdolls, chain: Chain) -> Vec:
    body = body_of(state, ragdolls, chain.lower)
    return point_of(Pose(body.position, body.rotation), chain.tip)


@kernel
def extent_along(state: State, index: int, local: Vec) -> float:
    """How far a body reaches from its centre of mass, along a direction in its own frame."""
    body, most = state.bodies[index], 0.0
    way = rotate(body.rotation, local)
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        shape = state.colliders.proxies[number].shape
        reach = dot(shape.position + support(shape, way) - body.position, way) + radius_of(shape)
        most = greater(most, reach)
    return most


@kernel
def sense(state: State, ragdolls: PoweredRagdolls, figure: Humanoid) -> None:
    ragdoll, most = ragdolls.ragdolls[figure.ragdoll], 0.0
    centre, velocity = ZERO, ZERO
    for index in range(ragdoll.first, ragdoll.end):
        limb, body = ragdolls.limbs[index], body_of(state, ragdolls, index)
        centre += body.position * (limb.mass / ragdoll.mass)
        velocity += body.velocity.linear * (limb.mass / ragdoll.mass)
        ground, limb.normal, limb.load = strongest_contact(state, limb.body)
        if limb.load > most and state.bodies[ground].mass > ragdoll.mass:
            most = limb.load
            figure.ground_velocity = velocity_at(state.bodies[ground], body.position)
    figure.centre, figure.velocity = centre, velocity - figure.ground_velocity
    is_held = most > 0.0 or ragdoll.follow >= 1.0
    figure.airborne = 0.0 if is_held else figure.airborne + state.duration / figure.time


@kernel
def solve_chain(
    ragdolls: PoweredRagdolls, chain: Chain, neutral: Quat, way: Vec
) -> tuple[Quat, Quat]:
    """The two bends that put its tip that way from its base, in the limb that it hangs from."""
    upper, lower = reject(chain.first, chain.axis), reject(chain.second, chain.axis)
    aside = dot(chain.first + chain.second, chain.axis)
    excess = squared(way) - aside * aside - squared(upper) - squared(lower)
    angle = math.acos(clamp(excess / (2.0 * length(upper) * length(lower) + TINY), -0.85, 1.0))
    at_rest = math.atan2(dot(cross(upper, lower), chain.axis), dot(upper, lower))
    flexion = from_turn(chain.axis * (angle - at_rest))
    reached = rotate(neutral, chain.first + rotate(flexion, chain.second))
    swing = aligning(unit(reached), unit(way))
    return swing * neutral, flexion * ragdolls.limbs[chain.lower].rest


@kernel
def pull(
    state: State, limb: PoweredLimb, bend: Quat, urge: float, gains: Vec, figure: Humanoid
) -> None:
    """Take a muscle over by `urge`, from 0 to 1, and aim it at that bend.

    `gains` are its stiffness, damping and greatest torque, in the figure's own units.
    """
    urge *= 1.0 - limb.follow
    if limb.muscle < 0 or urge <= 0.0:
        return
    muscle, joint = state.joints[limb.muscle], state.joints[limb.joint]
    stiffness, before = gains.x * figure.torque, state.joint_rows[muscle.first_row].stiffness
    now = bend_of(state, joint)
    bend = turned(now, limit(turn_between(now, bend), gains.z / gains.x))
    # Two springs act as one, whose rest lies between theirs.
    weak = before * (1.0 - urge)
    share = urge * stiffness / (urge * stiffness + weak + TINY)
    muscle.settings.frame_a = slerp(muscle.settings.frame_a, bend, share)
    muscle.settings.enabled = joint.settings.enabled
    joint.slackness *= greater(1.0 - 4.0 * urge, 0.0)
    for index in range(muscle.first_row, muscle.first_row + muscle.row_count):
        row = state.joint_rows[index]
        row.stiffness, row.speed = weak + urge * stiffness, row.speed * (1.0 - urge)
        row.damping = blend(row.damping, gains.y * figure.torque * figure.time, math.sqrt(urge))
