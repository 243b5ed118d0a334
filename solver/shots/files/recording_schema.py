"""What the arrays of a recording must be like. Each field's empty default gives its form."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from ...algebra.arrays import Floats
from ..recording import Recording, State
from . import limits
from .limits import FileError

_POSES = {"positions": 3, "rotations": 4}
_BY_FRAME = ("times", "faults")
"""As is every table with two axes. Any other is a list of events."""
_BODY_COLUMNS = ("a", "b", "trigger", "other", "body", "ground")
_FARTHEST = 1e30
"""Beyond this a key would overflow."""


@cache
def _blanks() -> dict[str, Floats]:
    empty = Recording([], 1.0, np.zeros((0, 0, 3)), np.zeros((0, 0, 4)))
    return {name: each for name, each in vars(empty).items() if isinstance(each, np.ndarray)}


def dtypes() -> dict[str, np.dtype[Any]]:
    return {name: each.dtype for name, each in _blanks().items()}


def check_layouts(found: Mapping[str, Any], bodies: int) -> None:
    """Of arrays, or of their headers before any is read."""
    if missing := [name for name in _POSES if name not in found]:
        raise FileError(f'the array "{missing[0]}" is missing')
    frames, size = (found["positions"].shape or (0,))[0], 0
    if not frames:
        raise FileError("it has no frames")
    for name, each in found.items():
        blank, shape = _blanks()[name], each.shape
        wanted: tuple[Any, ...] = (frames, "n")[: blank.ndim] if blank.ndim > 1 else ("n",)
        if name in _POSES:
            wanted = frames, bodies, _POSES[name]
        elif name == "states" or name in _BY_FRAME:
            wanted = (frames, bodies)[: blank.ndim]
        is_left_out = name not in _POSES and shape == blank.shape
        fits = len(shape) == len(wanted) and all(
            one in ("n", other) for one, other in zip(wanted, shape, strict=True)
        )
        if not (fits or is_left_out):
            raise FileError(f'"{name}" must have shape {wanted}, not {shape}'.replace("'", ""))
        if not _is_like(each.dtype, blank.dtype):
            raise FileError(f'"{name}" holds the wrong kind of numbers')
        size += int(np.prod(shape, dtype=object)) * blank.dtype.itemsize
    limits.check_size(max(size, frames * limits.FRAME_BYTES), "its arrays take")


def _is_like(found: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    """A table may have gained or lost columns since it was saved."""
    if wanted.names is None:
        kinds = {"f": "f", "b": "b"}.get(wanted.base.kind, "iu")
        return found.shape == wanted.shape and found.base.kind in kinds
    shared = set(wanted.names).intersection(found.names or ())
    return bool(shared) and all(_is_like(found[name], wanted[name]) for name in shared)


def current(name: str, array: Floats) -> Floats:
    """With today's columns, of which those that it lacks are zero."""
    wanted = _blanks()[name].dtype
    if array.dtype == wanted or wanted.names is None:
        return array
    table = np.zeros(array.shape, wanted)
    for column in set(wanted.names).intersection(array.dtype.names or ()):
        table[column] = array[column]
    return table


def check_values(found: Mapping[str, Floats], bodies: int) -> None:
    for name, table in found.items():
        for column in (table.dtype.names or ("",)) if table.size else ():
            values = table[column] if column else table
            low, high = values.min().item(), values.max().item()
            if not -_FARTHEST < low <= high < _FARTHEST:
                raise FileError(f'"{name}" holds NaN, or a number without bound')
            if column in _BODY_COLUMNS and not -1 <= low <= high < bodies:
                raise FileError(f'"{name}" refers to a body that does not exist')
            if name == "states" and not min(State) <= low <= high <= max(State):
                raise FileError('"states" holds an unknown state')
    lengths = np.einsum("fbk,fbk->fb", found["rotations"], found["rotations"])
    if not 0.99 < lengths.min(initial=1) <= lengths.max(initial=1) < 1.01:
        raise FileError('"rotations" must be quaternions of length 1')
    if (np.diff(found.get("times", ())) < 0).any():
        raise FileError('"times" must not go backwards')
