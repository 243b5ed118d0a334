"""Records to JSON values and a list of arrays."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from enum import Enum
from typing import Any

import numpy as np

from ...algebra.arrays import Floats
from ...world.entity import Entity
from . import limits
from .limits import FileError
from .shot_schema import ENUMS, RECORDS, check_field, field_tests

DTYPES = (
    *("bool", "float16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)


@contextmanager
def named(name: object) -> Iterator[None]:
    try:
        yield
    except FileError as error:
        if isinstance(name, str) and name:
            raise FileError(f'"{name[:80]}": {error}') from None
        raise


def has_nan(array: Floats) -> bool:
    return array.dtype.kind == "f" and array.size > 0 and math.isnan(array.min())


def check_depth(depth: int) -> None:
    if depth > limits.DEPTH:
        raise FileError(f"it is nested more than {limits.DEPTH} deep")


class Encoder:
    def __init__(self) -> None:
        self.arrays: list[Floats] = []
        self._array_places: dict[int, int] = {}
        self._records: dict[int, tuple[Any, dict[str, Any]]] = {}
        """By address, in the order of their ends, so each comes after all that it holds."""
        self._repeated: set[int] = set()

    def finish(self) -> list[dict[str, Any]]:
        """Move the records that are used twice to a list, and leave references to it."""
        shared: list[dict[str, Any]] = []
        for address, (_, written) in self._records.items():
            if address in self._repeated:
                shared.append(dict(written))
                written.clear()
                written["shared"] = len(shared) - 1
        return shared

    def encode(self, value: Any, depth: int = 0) -> Any:
        check_depth(depth)
        if isinstance(value, Enum) and ENUMS.get(type(value).__name__) is type(value):
            return {"enum": type(value).__name__, "name": value.name}
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, np.generic) and value.dtype.name in DTYPES:
            return {"number": self.encode(value.item()), "dtype": value.dtype.name}
        if isinstance(value, float):
            if math.isnan(value):
                raise FileError("a number is NaN")
            return value if math.isfinite(value) else {"infinity": 1 if value > 0 else -1}
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, list | tuple | range):
            items = [self.encode(each, depth + 1) for each in value]
            return {"tuple": items} if isinstance(value, tuple) else items
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return {"map": {key: self.encode(each, depth + 1) for key, each in value.items()}}
        if RECORDS.get(type(value).__name__) is type(value):
            return self._record(value, depth)
        hint = "; only Tumble's own records can" if is_dataclass(value) else ""
        raise FileError(f"a {type(value).__name__} cannot be saved{hint}")

    def _array(self, array: Floats) -> Any:
        if array.dtype.name not in DTYPES:
            raise FileError(f"an array of {array.dtype} cannot be saved")
        if id(array) not in self._array_places:
            if has_nan(array):
                raise FileError("an array holds NaN")
            self._array_places[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return {"array": self._array_places[id(array)]}

    def _record(self, record: Any, depth: int) -> dict[str, Any]:
        if id(record) in self._records:
            self._repeated.add(id(record))
            return self._records[id(record)][1]
        kind: Any = type(record)
        written = {"record": kind.__name__}
        with named(getattr(record, "name", None)):
            for name in field_tests(kind):
                value = _plain(getattr(record, name))
                written[name] = self.encode(value, depth + 1)
                check_field(kind, name, value)
        self._records[id(record)] = record, written
        return written


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind == "U":  # A tile map's characters.
        return ["".join(row) for row in value.tolist()]
    return value.index if isinstance(value, Entity) else value
