"""Structures of arrays, with the batch axis last."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .arrays import Flags, Ints


class Batch:
    """Base of dataclasses whose fields are all arrays over the same items."""

    def __len__(self) -> int:
        return int(next(iter(vars(self).values())).shape[-1])

    def select(self, index: Ints) -> Self:
        return type(self)(*[array.take(index, -1) for array in vars(self).values()])

    def where(self, keep: Flags) -> Self:
        """May share its arrays with this batch."""
        index = keep.nonzero()[0]
        return self if len(index) == len(keep) else self.select(index)

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        """May share its arrays with one of `batches`."""
        filled = [batch for batch in batches if len(batch)] or batches[:1]
        if len(filled) == 1:
            return filled[0]
        fields = zip(*[vars(batch).values() for batch in filled], strict=True)
        return cls(*[np.concatenate(arrays, -1) for arrays in fields])


@dataclass(frozen=True)
class _Column:
    shape: tuple[int, ...]
    fill: Any


def column(*shape: int, fill: Any = 0.0) -> Any:
    """Declares an array of a `Table`. Its type is that of `fill`."""
    return _Column(shape, fill)


class Table:
    """Arrays that grow. They keep spare entries at their defaults, so index -1 is always blank."""

    def __init__(self) -> None:
        self.count = 0
        self.capacity = 0
        self._grow(8)

    def append(self) -> int:
        """The index of a new entry."""
        if self.count + 1 == self.capacity:
            self._grow(self.capacity + self.capacity // 2)
        self.count += 1
        return self.count - 1

    def _grow(self, capacity: int) -> None:
        for name, spec in (item for base in type(self).__mro__ for item in vars(base).items()):
            if isinstance(spec, _Column):
                # On Windows, NumPy 1 would choose 32 bits: too few for a mask of layers.
                fill = np.asarray(spec.fill, np.int64 if type(spec.fill) is int else None)
                array = np.empty((*spec.shape, capacity), fill.dtype)
                array[...] = fill[..., None]
                if self.count:
                    array[..., : self.count] = getattr(self, name)[..., : self.count]
                setattr(self, name, array)
        self.capacity = capacity
