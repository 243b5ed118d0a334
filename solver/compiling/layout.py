"""How values and records lie in memory. Every number takes a word of eight bytes, but in lanes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, dataclass_transform, get_type_hints

Class = TypeVar("Class", bound=type)

WORD = 8
SHARED = "shared"
"""`Annotated[Kind, SHARED]` is a field that points at a record, which copies go on sharing."""
SCALARS = (float, int, bool)

LANES = 16
LINE = 64
"""Bytes in a cache line. A table's first row begins on one."""

VALUES: list[type] = []


@dataclass(slots=True)
class Lanes:
    """See `simd`."""

    numbers: Any

    def __add__(self, other: Lanes) -> Lanes:
        return Lanes(self.numbers + other.numbers)

    def __sub__(self, other: Lanes) -> Lanes:
        return Lanes(self.numbers - other.numbers)

    def __mul__(self, other: Lanes) -> Lanes:
        return Lanes(self.numbers * other.numbers)

    def __truediv__(self, other: Lanes) -> Lanes:
        return Lanes(self.numbers / other.numbers)


@dataclass_transform(frozen_default=True)
def value(cls: Class) -> Class:
    """One that is stored in a record or a table must be made of floats."""
    made: Any = dataclass(slots=True)(cls)  # Freezing would triple the cost of making one.
    VALUES.append(made)
    return made


@cache
def members(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


@cache
def shape_of(kind: Any) -> tuple[int, ...]:
    """Of a value as a column of an array: a matrix is (3, 3), and all others are flat."""
    if kind in SCALARS:
        return ()
    count = len(list(_paths(kind, "")))
    return (3, 3) if kind.__name__ == "Mat" else (count,)


def _paths(kind: Any, prefix: str) -> Iterator[str]:
    if kind in SCALARS:
        yield prefix
        return
    for name, member in members(kind).items():
        yield from _paths(member, f"{prefix}.{name}")


def _construction(kind: Any, places: Iterator[int]) -> str:
    if kind in SCALARS:
        return f"words[at + {next(places)}]"
    parts = ", ".join(_construction(member, places) for member in members(kind).values())
    return f"{kind.__name__}({parts})"


@cache
def reader(kind: Any) -> Callable[[Any, int], Any]:
    """Makes the value from the floats at a place. Generated, as a dataclass's methods are."""
    source = _construction(kind, iter(range(1 << 10)))
    return eval(f"lambda words, at: {source}", {each.__name__: each for each in VALUES})


@cache
def flattener(kind: Any) -> Callable[[Any], tuple[float, ...]]:
    return eval(f"lambda whole: ({', '.join(_paths(kind, 'whole'))},)")
