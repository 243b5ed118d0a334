"""The entities that a script's rig is made of."""

from __future__ import annotations

from collections.abc import Iterable

from ..algebra import checks
from ..world.entity import Entity
from ..world.world3 import World3


def entity_in(world: World3, entity: Entity | int) -> Entity:
    return checks.expect(world, World3, "the world").entity(entity)


def label_of(noun: str, entity: Entity) -> str:
    """A rig goes by the name of its main body."""
    return noun + entity.label.removeprefix("Body")


def remove_all(world: World3, entities: Iterable[Entity]) -> None:
    for entity in entities:
        if not entity.removed:
            world.remove(entity)
