"""Which entities and joints a world holds."""

from __future__ import annotations

from itertools import compress

import numpy as np

from ..algebra.errors import PhysicsError
from ..dynamics.state import WORLD
from ..joints.joint import Side
from .entity import Entity
from .joint import Joint
from .registry import Registry


class WorldContents:
    """A removed one keeps its place in the lists, so that indices stay good."""

    _registry: Registry
    _entities: list[Entity]
    _joints: list[Joint]

    @property
    def entities(self) -> list[Entity]:
        return list(compress(self._entities, self._registry.entities))

    @property
    def joints(self) -> list[Joint]:
        return list(compress(self._joints, self._registry.joints))

    def entity(self, given: object, *, or_removed: bool = False) -> Entity:
        """From a script's handle on it, or its index."""
        if isinstance(given, int | np.integer):
            if not 0 <= given < len(self._entities):
                raise PhysicsError(f"there is no body {given} among the {len(self._entities)}")
            given = self._entities[given]
        if not isinstance(given, Entity):
            raise PhysicsError(f"expected a body, not {type(given).__name__}")
        if given.world._registry is not self._registry or (given.removed and not or_removed):
            raise PhysicsError(f"{given.label} is not in this world")
        return given

    def _index_of(self, side: Side) -> int:
        return WORLD if side is None else self.entity(side).index
