"""Tell whether two shots are the same, in any process and any release."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any

import numpy as np

from ..shots.shot import Shot


class Digests:
    """Of values. A field at its default counts for nothing, so that a release may add some."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, bytes]] = {}
        """It holds each item too, so that no other can take its address."""

    def of(self, item: Any) -> bytes:
        if isinstance(item, np.generic):
            item = item.item()
        if isinstance(item, int):  # An enumeration and a flag too.
            return b"%d" % item
        if item is None or isinstance(item, str | float):
            return ascii(item).encode()
        if id(item) not in self._known:
            self._known[id(item)] = item, hashlib.sha256(b",".join(self._parts(item))).digest()
        return self._known[id(item)][1]

    def of_fields(self, record: Any) -> dict[str, bytes]:
        defaults = _defaults(type(record))  # type: ignore[arg-type]
        found = {name: self.of(getattr(record, name)) for name in defaults}
        return {name: digest for name, digest in found.items() if digest != defaults[name]}

    def _parts(self, item: Any) -> list[bytes]:
        if isinstance(item, np.ndarray):
            if item.dtype.kind == "U":  # A tile map's characters, which are saved as lines.
                return self._parts(["".join(row) for row in item.tolist()])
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
def _defaults(kind: Any) -> dict[str, bytes | None]:
    values = {
        each.name: each.default if each.default_factory is MISSING else each.default_factory()
        for each in fields(kind)
    }
    return {
        name: None if values[name] is MISSING else Digests().of(values[name])
        for name in sorted(values)
    }


def shot_digest(shot: Shot) -> str:
    return Digests().of(shot).hex()
