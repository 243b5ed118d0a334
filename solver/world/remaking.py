"""Give an entity another mass or collider, where it is and with its joints."""

from __future__ import annotations

from ..algebra.checks import PhysicsError
from ..algebra.converting import vec
from ..algebra.vec import ZERO, Spatial, combine, cross, reject
from ..dynamics.bodies import disturb, lighten_contacts, remove_parts
from ..dynamics.state import State
from .blueprint import Blueprint
from .linking import joints_on, refit_joints
from .registry import Registry
from .writing import write_shape


def remake(registry: Registry, index: int, old: Blueprint, plan: Blueprint) -> None:
    state = registry.state
    body = state.bodies[index]
    if plan.solid is not None and old.solid is not None and plan.solid.mass < old.solid.mass:
        lighten_contacts(state, index, plan.solid.mass / old.solid.mass)
    if plan.pieces is not old.pieces or (plan.solid is None) != (old.solid is None):
        _check_unfitted(registry, index)
        disturb(state, index)  # What lay against the old shape wakes.
        _reshape(state, index, plan)
    body.waiting &= plan.solid is not None
    registry.change_entity(index, plan)
    disturb(state, index)
    refit_joints(registry, index)


def _check_unfitted(registry: Registry, index: int) -> None:
    """Bonds and rigs were measured from its shape and its centre of mass."""
    state, bonds = registry.state, registry.scene.glue.bonds
    is_bonded = (bonds.column("a") == index) | (bonds.column("b") == index)
    held = [each for each in joints_on(state, index) if state.joints[each].settings.enabled]
    for what, fitted in (
        ("glued", (is_bonded & ~bonds.column("broken")).any()),
        ("a character", state.bodies[index].walks),
        ("a part of a vehicle", any(registry.joints[joint] is None for joint in held)),
    ):
        if fitted:
            raise PhysicsError(f"it is {what}, so it must keep its collider and some mass")


def _reshape(state: State, index: int, plan: Blueprint) -> None:
    """Its origin stays, and goes on as it did."""
    body = state.bodies[index]
    shift = combine(body.axes, vec(plan.centre) - body.centre)
    body.position += shift
    body.velocity += Spatial(reject(cross(body.velocity.angular, shift), state.depth), ZERO)
    remove_parts(state, index)
    write_shape(state, index, plan)
