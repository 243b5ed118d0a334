"""Tell whether two shots are the same, in any process and any release."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any

import numpy as np

from ..shot import Shot

_STEPS = 2.0**26
"""To a unit, or beyond 1 to the number's own size: finer than any edit in Blender."""
_ASIDE = 0.382
"""Of a step. It keeps round numbers, which are common, off the edge between two."""


class Digests:
    """Of values. A field at its default counts for nothing, so that a release may add some."""

    def __init__(self, *, rough: bool = False) -> None:
        """Rough ones ignore the last digits, which differ with the NumPy and the processor."""
        self._rough = rough
        self._known: dict[int, tuple[Any, bytes]] = {}
        """It holds each item too, so that no other can take its address."""

    def of(self, item: Any) -> bytes:
        if isinstance(item, np.generic):
            item = item.item()
        if isinstance(item, int):  # An enumeration and a flag too.
            return b"%d" % item
        if self._rough and isinstance(item, float) and math.isfinite(item):
            return b"~%d" % math.floor(math.asinh(item) * _STEPS + _ASIDE)
        if item is None or isinstance(item, str | float):
            return ascii(item).encode()
        if id(item) not in self._known:
            self._known[id(item)] = item, hashlib.sha256(b",".join(self._parts(item))).digest()
        return self._known[id(item)][1]

    def of_fields(self, record: Any) -> dict[str, bytes]:
        defaults = _defaults(type(record), self._rough)  # type: ignore[arg-type]
        found = {name: self.of(getattr(record, name)) for name in defaults}
        return {name: digest for name, digest in found.items() if digest != defaults[name]}

    def _parts(self, item: Any) -> list[bytes]:
        if isinstance(item, np.ndarray):
            if item.dtype.kind == "U":  # A tile map's characters, which are saved as lines.
                return self._parts(["".join(row) for row in item.tolist()])
            if self._rough and item.dtype == float:
                item = np.floor(np.arcsinh(item) * _STEPS + _ASIDE)
            return [f"{item.shape}{item.dtype.name}".encode(), item.tobytes()]
        if isinstance(item, list | tuple | range):
            return [b"row", *map(self.of, item)]
        if isinstance(item, Mapping):
            return [b"map", *map(self.of, item.items())]
        if is_dataclass(item):
            named = [name.encode() + each for name, each in self.of_fields(item).items()]
            return [type(item).__name__.encode(), *named]
        return [self.of(item.index)]  # An entity, as a joint's side.


@cache
def _defaults(kind: Any, rough: bool) -> dict[str, bytes | None]:
    values = {
        each.name: each.default if each.default_factory is MISSING else each.default_factory()
        for each in fields(kind)
    }
    return {
        name: None if values[name] is MISSING else Digests(rough=rough).of(values[name])
        for name in sorted(values)
    }


def shot_digest(shot: Shot) -> str:
    return Digests().of(shot).hex()
