"""Give an entity another mass or collider, where it is and with its joints."""

from __future__ import annotations

from ..algebra.conversion import vec
from ..algebra.errors import PhysicsError
from ..algebra.vec import ZERO, Spatial, combine, cross, reject
from ..dynamics.bodies import remove_proxies, scale_warm_start, wake_neighbours
from ..dynamics.state import State
from .entity_definition import EntityDefinition
from .entity_tables import write_shape
from .joint_tables import joints_on, refit_joints
from .registry import Registry


def redefine(
    registry: Registry, index: int, old: EntityDefinition, definition: EntityDefinition
) -> None:
    state = registry.state
    body = state.bodies[index]
    if (
        definition.solid is not None
        and old.solid is not None
        and definition.solid.mass < old.solid.mass
    ):
        scale_warm_start(state, index, definition.solid.mass / old.solid.mass)
    if definition.pieces is not old.pieces or (definition.solid is None) != (old.solid is None):
        _check_unfitted(registry, index)
        wake_neighbours(state, index)  # What lay against the old shape wakes.
        _reshape(state, index, definition)
    body.waiting &= definition.solid is not None
    registry.change_entity(index, definition)
    wake_neighbours(state, index)
    refit_joints(registry, index)


def _check_unfitted(registry: Registry, index: int) -> None:
    """Bonds and rigs were measured from its shape and its centre of mass."""
    state, bonds = registry.state, registry.core.glue.bonds
    is_bonded = (bonds.column("a") == index) | (bonds.column("b") == index)
    held = [each for each in joints_on(state, index) if state.joints[each].settings.enabled]
    for what, fitted in (
        ("glued", (is_bonded & ~bonds.column("broken")).any()),
        ("a character", state.bodies[index].walks),
        ("a part of a vehicle", any(registry.joints[joint] is None for joint in held)),
    ):
        if fitted:
            raise PhysicsError(f"it is {what}, so it must keep its collider and some mass")


def _reshape(state: State, index: int, definition: EntityDefinition) -> None:
    """Its origin stays, and goes on as it did."""
    body = state.bodies[index]
    shift = combine(body.axes, vec(definition.centre) - body.centre)
    body.position += shift
    body.velocity += Spatial(reject(cross(body.velocity.angular, shift), state.depth), ZERO)
    remove_proxies(state, index)
    write_shape(state, index, definition)
