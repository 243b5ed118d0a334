"""A ductile bond gives way before it breaks: it becomes a hinge that resists with its strength."""

from __future__ import annotations

from ...algebra.tolerances import STRAIN_TIME
from ...algebra.vec import inverse, length, lesser, to_turn
from ...compiling import kernel
from ...dynamics.bodies import wake
from ...dynamics.joints import measure
from ...dynamics.state import State
from .bonds import Bond, levers_of, most_force_of, most_torque_of

_TEARING = 100.0
"""How many times the force that made it yield pulls it apart."""


@kernel
def begin_yield(state: State, bond: Bond) -> None:
    a, b, joint = state.bodies[bond.a], state.bodies[bond.b], state.joints[bond.hinge]
    settings = joint.settings
    settings.anchor_a = bond.anchor_a
    settings.anchor_b = b.axes @ (a.position + levers_of(state, bond)[0] - b.position)
    settings.frame_b = inverse(b.rotation) * a.rotation
    settings.enabled, settings.collide = True, False
    bond.broken = bond.is_yielding = True
    state.filters += 1
    bond.force = 0.0
    update_hinge(state, bond)


@kernel
def update_hinge(state: State, bond: Bond) -> None:
    """It resists with the bond's present strength."""
    joint = state.joints[bond.hinge]
    for number in range(3, 6):
        state.joint_rows[joint.first_row + number].strength = most_torque_of(bond)
    bond.force += (joint.force - bond.force) * lesser(state.duration / STRAIN_TIME, 1.0)


@kernel
def has_torn(state: State, bond: Bond) -> bool:
    pose, most = measure(state, state.joints[bond.hinge]), _TEARING * most_force_of(bond)
    is_apart = length(pose.offset) > state.bodies[bond.a].reach
    return length(to_turn(pose.turn)) > bond.ductility or bond.force > most or is_apart


@kernel
def end_yield(state: State, bond: Bond) -> None:
    state.joints[bond.hinge].settings.enabled = bond.is_yielding = False
    state.filters += 1
    wake(state, bond.a)
    wake(state, bond.b)
