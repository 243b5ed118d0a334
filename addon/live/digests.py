"""Tell whether two shots are the same."""

import hashlib
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from ...solver import Shot


def shot_digest(shot: Shot) -> bytes:
    return _digest(shot, {})


def _digest(item: Any, known: dict[int, tuple[Any, bytes]]) -> bytes:
    """`known` holds each item too, so that no other can take its address."""
    if item is None or isinstance(item, str | int | float | np.generic):
        return repr(item).encode()
    if id(item) not in known:
        if isinstance(item, np.ndarray):
            parts = [repr((item.shape, item.dtype.str)).encode(), item.tobytes()]
        else:
            parts = [type(item).__name__.encode(), *(_digest(each, known) for each in _parts(item))]
        known[id(item)] = item, hashlib.sha256(b",".join(parts)).digest()
    return known[id(item)][1]


def _parts(item: Any) -> Any:
    if isinstance(item, list | tuple | range | bytes):
        return item
    if isinstance(item, dict):
        return item.items()
    if isinstance(item, set | frozenset):
        return sorted(item)
    if is_dataclass(item):
        return [getattr(item, each.name) for each in fields(item)]
    return item.__reduce_ex__(2)[1:]
