"""Turn users' numbers into arrays, or say what is wrong with them."""

from __future__ import annotations

import math
from typing import Any, TypeVar

import numpy as np

from .arrays import Floats

Wanted = TypeVar("Wanted")

_FEW = 9
"""So few numbers are quicker to check in Python, and each new body has a dozen such arrays."""
_WHOLE = int | np.integer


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
        self.label = label
        self.body = body
        self.frame = frame
        self.recording = recording

    def __str__(self) -> str:
        when = "" if self.frame is None else f" on frame {self.frame}"
        return f"{self.label} left the range of numbers{when}; look at the forces and joints on it"


class naming:
    """Puts `subject` in front of any error raised inside a `with`."""

    __slots__ = ("subject",)

    def __init__(self, subject: str) -> None:
        self.subject = subject

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, PhysicsError):
            raise PhysicsError(f"{self.subject}: {error}") from None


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


def _is_plain(value: Any, size: int) -> bool:
    """Whether it is a row of so many finite Python numbers, which is quick to tell."""
    if type(value) not in (tuple, list) or len(value) != size:
        return False
    try:
        summed = sum(value, 0.0)
    except (TypeError, ValueError):
        return False
    return type(summed) is float and math.isfinite(summed)


def floats(value: Any, what: str, size: int = 3) -> tuple[float, ...]:
    """A vector as plain floats."""
    if _is_plain(value, size):
        return tuple(map(float, value))
    return tuple(finite_array(value, what, (size,)).tolist())


def vector(value: Any, what: str) -> Floats:
    return np.array(value, float) if _is_plain(value, 3) else finite_array(value, what, (3,))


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
    row, square = floats(value, what, size), 0.0
    for each in row:
        square += each * each
    if square < 1e-24:
        raise PhysicsError(f"{what} must not be zero")
    if square == math.inf:
        return direction([each * 2.0**-512 for each in row], what, size)
    length = math.sqrt(square)
    return np.array(row if length == 1 else [each / length for each in row])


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
    if not math.isfinite(result) and (math.isnan(result) or not endless):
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
    if not isinstance(value, _WHOLE) or not 0 <= value < 1 << 32:
        raise PhysicsError(f"{what} must be a whole number of at most 32 bits, not {value!r}")
    return int(value)
