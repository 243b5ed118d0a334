"""What a script's handles on entities and joints have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from ..algebra.errors import PhysicsError

if TYPE_CHECKING:
    from .world3 import World3

Entry = TypeVar("Entry")


class Handle(ABC, Generic[Entry]):
    """It holds only a place in its world, so it stays good when that restores a state."""

    __slots__ = ("index", "name", "world")

    _NOUN: ClassVar[str]

    def __init__(self, world: World3, index: int, name: str) -> None:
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
