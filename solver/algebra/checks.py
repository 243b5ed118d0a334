"""Turn users' numbers into arrays, or say what is wrong with them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from .arrays import Floats

Wanted = TypeVar("Wanted")

_FEW = 9
"""So few numbers are quicker to check in Python, and each new body has a dozen such arrays."""


class PhysicsError(ValueError):
    """Input that cannot be simulated. The message names the body or joint."""


class BlownUp(PhysicsError):
    """A body left the range of numbers. `body` is its index.

    From a shot, `frame` is the first that is missing and `recording` holds those before it.
    """

    def __init__(
        self, label: str, body: int, frame: int | None = None, recording: Any = None
    ) -> None:
        super().__init__(label, body, frame)
        self.label, self.body, self.frame, self.recording = label, body, frame, recording

    def __str__(self) -> str:
        when = "" if self.frame is None else f" on frame {self.frame}"
        return f"{self.label} left the range of numbers{when}; look at the forces and joints on it"


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Put `subject` in front of any error raised inside."""
    try:
        yield
    except PhysicsError as error:
        raise PhysicsError(f"{subject}: {error}") from None


def expect(value: object, kind: type[Wanted], what: str) -> Wanted:
    if not isinstance(value, kind):
        raise PhysicsError(f"{what} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def finite_array(value: Any, what: str, shape: tuple[int, ...]) -> Floats:
    """A copy of `value` as floats. A length of -1 in `shape` may be anything."""
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError):
        raise PhysicsError(f"{what} must be made of numbers") from None
    if array.shape == shape and array.size <= _FEW and math.isfinite(sum(array.ravel().tolist())):
        return array
    if array.ndim != len(shape) or any(
        wanted not in (-1, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        wanted_shape = str(shape).replace("-1", "n")
        raise PhysicsError(f"{what} must have shape {wanted_shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise PhysicsError(f"{what} must be finite, but holds NaN or infinity")
    return array


def vector(value: Any, what: str) -> Floats:
    return finite_array(value, what, (3,))


def vectors(value: Any, what: str, size: int = 3) -> Floats:
    """(size, n) from n rows, which may be none, or from one vector."""
    try:
        if np.shape(value) in ((0,), (size,)):
            value = np.reshape(value, (-1, size))
    except ValueError:
        raise PhysicsError(f"{what} must come in {'threes' if size == 3 else 'pairs'}") from None
    return finite_array(value, what, (-1, size)).T


def direction(value: Any, what: str, size: int = 3) -> Floats:
    """`value` scaled to unit length."""
    array = finite_array(value, what, (size,))
    length = math.hypot(*array.tolist())
    if length < 1e-12:
        raise PhysicsError(f"{what} must not be zero")
    return array / length


def quaternion(value: Any, what: str) -> Floats:
    return direction(value, what, 4)


def number(
    value: Any, what: str, low: float = -math.inf, high: float = math.inf, *, endless: bool = False
) -> float:
    """A number within bounds; `endless` admits infinity."""
    try:
        result = float(value)
    except (TypeError, ValueError):
        raise PhysicsError(f"{what} must be a number, not {value!r}") from None
    if math.isnan(result) or (math.isinf(result) and not endless):
        raise PhysicsError(f"{what} must be finite, not {result}")
    if result < low:
        raise PhysicsError(f"{what} must be at least {low:g}, not {result:g}")
    if result > high:
        raise PhysicsError(f"{what} must be at most {high:g}, not {result:g}")
    return result


def positive(value: Any, what: str, *, endless: bool = False) -> float:
    result = number(value, what, endless=endless)
    if result <= 0:
        raise PhysicsError(f"{what} must be above zero, not {result:g}")
    return result


def bits(value: Any, what: str) -> int:
    if not isinstance(value, int | np.integer) or not 0 <= value < 1 << 32:
        raise PhysicsError(f"{what} must be a whole number of at most 32 bits, not {value!r}")
    return int(value)
