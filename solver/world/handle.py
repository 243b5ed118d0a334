"""What a script's handles on entities and joints have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from ..algebra.errors import PhysicsError
from .registry import Registry

Entry = TypeVar("Entry")


class Owner(Protocol):
    """A world, as its handles know it. A removed one keeps its place in the lists."""

    _registry: Registry
    _entities: list[Any]
    _joints: list[Any]


class Handle(ABC, Generic[Entry]):
    """It holds only a place in its world, so it stays good when that restores a state."""

    __slots__ = ("index", "name", "world")

    _NOUN: ClassVar[str]

    def __init__(self, world: Owner, index: int, name: str) -> None:
        self.world, self.index, self.name = world, index, name

    def __repr__(self) -> str:
        return f"<{self.label}>"

    @property
    def label(self) -> str:
        """How errors name it."""
        return f'{self._NOUN} "{self.name}"' if self.name else f"{self._NOUN} {self.index}"

    @property
    def removed(self) -> bool:
        return self._find() is None

    @property
    def _entry(self) -> Entry:
        if (entry := self._find()) is None:
            raise PhysicsError(f"{self.label} has been removed from its world")
        return entry

    def _find(self) -> Entry | None:
        handles, entries = self._lists()
        listed = self.index < len(handles) and handles[self.index] is self
        return entries[self.index] if listed else None

    @abstractmethod
    def _lists(self) -> tuple[Sequence[object], Sequence[Entry | None]]:
        """The world's handles of this kind, and their entries."""
