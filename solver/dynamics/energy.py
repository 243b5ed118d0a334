"""Take back the energy that an island gains from nowhere.

Straight-line rows can feed a motion that is too fast for the shortest step, as can joints that
contradict each other, and it then grows without end. So each body carries its share of what has
been gained beyond the work of loads, springs, motors and animation. Ordinary scenes stay below the
limit on that. Extreme ones, such as a rope under a thousand times its mass, meet it now and then.
"""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import TINY, ZERO, Spatial, dot, greater, inner, length, lesser, scale, squared
from ..compiling import inline, kernel
from ..joints.coordinates import JointPose
from ..joints.rows import Role
from .constraints import Block
from .contact_rows import contact_at
from .joint_rows import along, error_of, relative_motion
from .solver_bodies import at_least
from .state import Body, JointRow, Mode, State, host_of
from .step_context import Island, SolverBody


@inline
def kinetic_energy(body: Body) -> float:
    """With the masses that its last step gave it."""
    spin = body.principal @ (body.axes @ body.velocity.angular)
    turning = dot(scale(at_least(body.moments, body.least_moment), spin), spin)
    return 0.5 * (greater(body.mass, body.least_mass) * squared(body.velocity.linear) + turning)


@inline
def work_of_loads(state: State, body: Body, own: SolverBody, duration: float) -> float:
    """Its velocities are half a step off its positions, so either may tell of more."""
    weight = state.gravity * (body.mass * body.gravity_scale)
    load, way = body.load + Spatial(weight, ZERO), (body.velocity + own.velocity) * (0.5 * duration)
    return greater(inner(load, own.displacement), inner(load, way))


@inline
def _fastest_point(host: Body) -> float:
    """Of one that is driven, in m/s or rad/s, and roughly."""
    speed = length(host.velocity.linear) + length(host.velocity.angular) * (1.0 + host.reach)
    return speed if host.mode == Mode.KINEMATIC else 0.0


@inline
def _stored(own: JointRow, error: float) -> float:
    held = lesser(abs(error), own.strength / (own.stiffness + TINY))
    return own.stiffness * held * (abs(error) - 0.5 * held)


@kernel
def note_joint_work(state: State, island: Island, block: Block, pose: JointPose) -> None:
    """The most that it supplied in the step.

    A spring is stable as long as its row is straight. So it is credited with its work, less what
    the curve of its path has stretched it by.
    """
    joint, rows = state.joints[block.source], island.constraints.rows
    a, b = host_of(state, joint.a), host_of(state, joint.b)
    carried = _fastest_point(a) + _fastest_point(b)
    carried *= 1.0 + length(joint.arm_a) + length(joint.lever_b)
    joint.work = joint.stored = 0.0
    for number in range(joint.row_count):
        own, row = state.joint_rows[joint.first_row + number], rows[block.first + number]
        speed = carried + (0.0 if own.role == Role.SERVO else abs(own.speed))
        if own.role == Role.SPRING:
            way = relative_motion(state, joint, _way_of(island, a), _way_of(island, b))
            planned = own.start_error + along(own, way)
            stored = _stored(own, error_of(joint, own, pose))
            joint.work += row.impulse * 0.5 * (own.start_rate + own.last_rate)
            joint.work += _stored(own, planned) - stored
            joint.stored += stored
        elif own.role == Role.SERVO or own.role == Role.DRIVE:
            speed += abs(own.start_rate) + abs(own.last_rate)
        joint.work += abs(row.impulse) * speed


@inline
def _way_of(island: Island, host: Body) -> Spatial:
    return island.bodies[host.slot].displacement if host.awake else host.velocity * island.duration


@kernel
def _work_of_surfaces(state: State, island: Island) -> float:
    """The most that animated bodies and belts supplied."""
    work = 0.0
    for place in range(len(island.contacts)):
        contact, first = contact_at(state, island, place), island.contacts[place].block
        a, b = state.bodies[contact.host_a], state.bodies[contact.host_b]
        for number in range(first, first + contact.blocks):
            block, speed = island.constraints.blocks[number], _fastest_point(a) + _fastest_point(b)
            manifold = state.colliders.manifolds[block.source]
            if contact.flows:
                speed += length(manifold.flow.linear) + length(manifold.flow.angular)
                for point in range(manifold.count):
                    speed += abs(manifold.points[point].flow)
            for index in range(block.first, block.end):
                work += abs(island.constraints.rows[index].impulse) * speed
    return work


@kernel
def limit_energy(state: State, island: Island) -> None:
    """Call once the bodies have their new velocities, and the joints their work."""
    excess, kinetic, stored = 0.0, 0.0, 0.0
    for slot in range(1, len(island.members)):
        excess, kinetic = excess + island.bodies[slot].excess, kinetic + island.bodies[slot].kinetic
    for number in range(len(island.joints)):
        joint = state.joints[island.joints[number]]
        excess, stored = excess - joint.work, stored + joint.stored
    if excess > 0.0 and (island.is_driven or island.has_flow):
        excess -= _work_of_surfaces(state, island)
    parting = tol.PUSH_SPEED * state.metre
    allowed = tol.ENERGY_LEEWAY * greater(kinetic + stored - excess, 0.0)
    taken = lesser(excess - allowed - 0.5 * island.true_mass * parting * parting, kinetic)
    island.excess = greater(excess - greater(taken, 0.0), 0.0) / island.true_mass
    for slot in range(1, len(island.members) if taken > 0.0 else 0):
        body = state.bodies[island.members[slot]]
        body.velocity = body.coasting = body.velocity * math.sqrt(1.0 - taken / kinetic)
