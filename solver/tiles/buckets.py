"""Find circles near each other without comparing every pair."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from itertools import count, product
from typing import Generic, NamedTuple, TypeVar

from ..algebra import checks
from ..algebra.arrays import Vector
from .grid import Cell, as_complex

Item = TypeVar("Item", bound=Hashable)

_WIDEST = 500
"""A radius, in buckets. An item is filed in each that it touches."""


class _Circle(NamedTuple):
    order: int
    centre: complex
    radius: float


class Buckets(Generic[Item]):
    """Items by the squares of side `size` that they touch. About twice a usual radius suits."""

    def __init__(self, size: float = 1.0) -> None:
        self.size = checks.size(size, "the buckets' size")
        self._circles: dict[Item, _Circle] = {}
        self._buckets: dict[Cell, set[Item]] = {}
        self._order = count()

    def __len__(self) -> int:
        return len(self._circles)

    def __contains__(self, item: object) -> bool:
        return item in self._circles

    def insert(self, item: Item, point: Vector, radius: float = 0.0) -> None:
        """An item that is already there is moved."""
        centre = as_complex(point, "the point")
        radius = checks.number(radius, "radius", 0, _WIDEST * self.size)
        order = self._circles[item].order if item in self else next(self._order)
        self.remove(item)
        self._circles[item] = _Circle(order, centre, radius)
        for cell in self._cells(centre, radius):
            self._buckets.setdefault(cell, set()).add(item)

    def remove(self, item: Item) -> None:
        """If it is there."""
        if (circle := self._circles.pop(item, None)) is not None:
            for cell in self._cells(circle.centre, circle.radius):
                self._buckets[cell].discard(item)
                if not self._buckets[cell]:
                    del self._buckets[cell]

    def near(self, point: Vector, radius: float = 0.0) -> list[Item]:
        """The items whose circles come within `radius` of a point, in the order of their coming."""
        radius = checks.number(radius, "radius", 0, endless=True)
        return self._near(as_complex(point, "the point"), radius)

    def pairs(self, gap: float = 0.0) -> list[tuple[Item, Item]]:
        """Each two whose circles come within `gap` of each other, once."""
        gap = checks.number(gap, "gap", 0)
        return [
            (item, other)
            for item, circle in sorted(self._circles.items(), key=lambda entry: entry[1].order)
            for other in self._near(circle.centre, circle.radius + gap)
            if self._circles[other].order > circle.order
        ]

    def _near(self, centre: complex, radius: float) -> list[Item]:
        circles = self._circles
        if 2 * radius / self.size > math.sqrt(len(circles)):  # More buckets than items.
            found = set(circles)
        else:
            cells = self._cells(centre, radius)
            found = {item for cell in cells for item in self._buckets.get(cell, ())}
        return sorted(
            (it for it in found if abs(circles[it].centre - centre) <= circles[it].radius + radius),
            key=lambda item: circles[item].order,
        )

    def _cells(self, centre: complex, radius: float) -> Iterator[Cell]:
        columns, rows = (
            range(math.floor((at - radius) / self.size), math.floor((at + radius) / self.size) + 1)
            for at in (centre.real, centre.imag)
        )
        return product(columns, rows)
