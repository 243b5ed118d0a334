"""Arithmetic on many single-precision numbers at once, in the processor's vector registers.

Every operation is rounded as IEEE 754 says, so the width of those registers changes no bit.
"""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np

from .functions import inline
from .layout import LANES, WORD, Lanes, value
from .records import LAYOUTS, Array, Table, record

STRIDE = 8
"""The numbers from one item to the next, in a table that `gather` reads. The first six count."""


@record
class Pack:
    """Lanes in memory, which can also be indexed one by one."""

    all: Lanes

    def _numbers(self: Any) -> Any:
        return np.frombuffer(self._block.floats, np.float32, LANES, WORD * self._at)

    def __getitem__(self, lane: int) -> float:
        return float(self._numbers()[lane])

    def __setitem__(self, lane: int, number: float) -> None:
        with np.errstate(over="ignore"):
            self._numbers()[lane] = number


@value
class Wide:
    """Six numbers in each lane."""

    n0: Lanes
    n1: Lanes
    n2: Lanes
    n3: Lanes
    n4: Lanes
    n5: Lanes


Packs = Annotated[Array[Pack], 6]
Indices = Annotated[Array[int], LANES]


def spread(number: float) -> Lanes:
    return Lanes(np.full(LANES, number, np.float32))


def square_root(lanes: Lanes) -> Lanes:
    return Lanes(np.sqrt(lanes.numbers))


def if_less(a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return Lanes(np.where(a.numbers < b.numbers, then.numbers, otherwise.numbers))


def label_of_highest(lanes: Lanes, labels: Lanes) -> int:
    """Of the first among equals. None may be NaN."""
    return int(labels.numbers[lanes.numbers.argmax()])


def _items(table: Any) -> Any:
    return np.frombuffer(table._current().floats, np.float32)[LANES:].reshape(-1, STRIDE)


def gather(table: Table[Pack], items: Indices) -> Wide:
    return Wide(*map(Lanes, _items(table)[[items[lane] for lane in range(LANES)], :6].T))


def scatter(table: Table[Pack], items: Indices, wide: Wide) -> None:
    numbers = [each.numbers for each in (wide.n0, wide.n1, wide.n2, wide.n3, wide.n4, wide.n5)]
    _items(table)[[items[lane] for lane in range(LANES)], :6] = np.transpose(numbers)


def gather_fields(table: Table[Any], rows: Indices, place: int) -> Wide:
    """Six floats of each of those records, from the field at that place on."""
    own: Any = table
    words = np.frombuffer(own._current().floats).reshape(-1, own._words)
    with np.errstate(over="ignore"):
        chosen = words[[rows[lane] + 1 for lane in range(LANES)], place : place + 6]
        return Wide(*map(Lanes, chosen.T.astype(np.float32)))


def place_of(kind: type, field: str) -> int:
    return LAYOUTS[kind].fields[field][1]


@inline
def set_scaled(packs: Packs, wide: Wide, factor: Lanes) -> None:
    packs[0].all, packs[1].all, packs[2].all = wide.n0 * factor, wide.n1 * factor, wide.n2 * factor
    packs[3].all, packs[4].all, packs[5].all = wide.n3 * factor, wide.n4 * factor, wide.n5 * factor


@inline
def least(a: Lanes, b: Lanes) -> Lanes:
    return if_less(a, b, a, b)


@inline
def most(a: Lanes, b: Lanes) -> Lanes:
    return if_less(b, a, a, b)


@inline
def dot_wide(packs: Packs, wide: Wide) -> Lanes:
    first = packs[0].all * wide.n0 + packs[1].all * wide.n1
    second = packs[2].all * wide.n2 + packs[3].all * wide.n3
    return first + second + (packs[4].all * wide.n4 + packs[5].all * wide.n5)


@inline
def add_scaled(wide: Wide, packs: Packs, factor: Lanes) -> Wide:
    return Wide(
        wide.n0 + packs[0].all * factor,
        wide.n1 + packs[1].all * factor,
        wide.n2 + packs[2].all * factor,
        wide.n3 + packs[3].all * factor,
        wide.n4 + packs[4].all * factor,
        wide.n5 + packs[5].all * factor,
    )
