"""Turn users' numbers into arrays, or say what is wrong with them."""

from __future__ import annotations

import math
import sys
from typing import Any, TypeVar

import numpy as np

from .arrays import Floats
from .errors import PhysicsError

Wanted = TypeVar("Wanted")

_FEW = 9
"""So few numbers are quicker to check in Python, and each new body has a dozen such arrays."""
_WHOLE = int | np.integer

LARGEST = 1e30
"""Of any number, and its inverse is the least of any that must be above zero. So products of
several stay within the range of numbers."""
FARTHEST = 1e12
"""Of a coordinate, or of its rate of change. There a position is only good to 0.1 mm."""
SIZES = 1e-9, 1e9
"""The least and the most of a shape's radius or half width."""
ANY = sys.float_info.max
"""For directions, which are scaled, and for numbers whose own bounds are checked later."""


def expect(value: object, kind: type[Wanted], what: str) -> Wanted:
    if not isinstance(value, kind):
        raise PhysicsError(f"{what} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def finite_array(value: Any, what: str, shape: tuple[int, ...], most: float = LARGEST) -> Floats:
    """A copy of `value` as floats. A length of -1 in `shape` may be anything."""
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError):
        raise PhysicsError(f"{what} must be made of numbers") from None
    except OverflowError:
        raise PhysicsError(f"{what} holds a number that is far too large") from None
    if (
        array.shape == shape
        and array.size <= _FEW
        and sum(map(abs, array.ravel().tolist())) <= most
    ):
        return array
    if array.ndim != len(shape) or any(
        wanted not in (-1, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        wanted_shape = str(shape).replace("-1", "n")
        raise PhysicsError(f"{what} must have shape {wanted_shape}, not {array.shape}")
    within(array, what, most)
    return array


def within(array: Floats, what: str, most: float) -> None:
    for extreme in (float(array.min(initial=0)), float(array.max(initial=0))):
        if not math.isfinite(extreme):
            raise PhysicsError(f"{what} must be finite, but holds NaN or infinity")
        if abs(extreme) > most:
            raise PhysicsError(f"{what} must be within ±{most:g}, but holds {extreme:g}")


def coordinates(value: Any, what: str, shape: tuple[int, ...]) -> Floats:
    return finite_array(value, what, shape, FARTHEST)


def _is_plain(value: Any, size: int, most: float) -> bool:
    """Whether it is a row of so many modest Python numbers, which is quick to tell."""
    if type(value) not in (tuple, list) or len(value) != size:
        return False
    try:
        summed = sum(map(abs, value), 0.0)
    except (TypeError, ValueError, OverflowError):
        return False
    return type(summed) is float and summed <= most and complex not in map(type, value)


def floats(value: Any, what: str, size: int = 3, most: float = FARTHEST) -> tuple[float, ...]:
    """A vector as plain floats."""
    if _is_plain(value, size, most):
        return tuple(map(float, value))
    return tuple(finite_array(value, what, (size,), most).tolist())


def vector(value: Any, what: str, most: float = FARTHEST) -> Floats:
    if _is_plain(value, 3, most):
        return np.array(value, float)
    return finite_array(value, what, (3,), most)


def vectors(value: Any, what: str, size: int = 3) -> Floats:
    """(size, n) from n rows, which may be none, or from one vector."""
    try:
        if np.shape(value) in ((0,), (size,)):
            value = np.reshape(value, (-1, size))
    except ValueError:
        raise PhysicsError(f"{what} must come in {'threes' if size == 3 else 'pairs'}") from None
    return coordinates(value, what, (-1, size)).T


def direction(value: Any, what: str, size: int = 3) -> Floats:
    """`value` scaled to unit length."""
    row, square = floats(value, what, size, ANY), 0.0
    for each in row:
        square += each * each
    if square < 1e-24:
        raise PhysicsError(f"{what} must not be zero")
    if square == math.inf:
        return direction([each * 2.0**-512 for each in row], what, size)
    norm = math.sqrt(square)
    return np.array(row if norm == 1 else [each / norm for each in row])


def quaternion(value: Any, what: str) -> Floats:
    return direction(value, what, 4)


def number(
    value: Any, what: str, low: float = -LARGEST, high: float = LARGEST, *, endless: bool = False
) -> float:
    """A number within bounds. `endless` admits infinity, and takes an absurd number for it."""
    try:
        result = float(value)
    except (TypeError, ValueError):
        raise PhysicsError(f"{what} must be a number, not {value!r}") from None
    except OverflowError:
        result = ANY if value > 0 else -ANY
    if low <= result <= high:
        return result
    if endless and (result > high >= LARGEST or result < low <= -LARGEST):
        return math.copysign(math.inf, result)
    if math.isnan(result) or (math.isinf(result) and not endless):
        raise PhysicsError(f"{what} must be finite, not {result}")
    bound = f"at least {low:g}" if result < low else f"at most {high:g}"
    raise PhysicsError(f"{what} must be {bound}, not {result:g}")


def positive(
    value: Any, what: str, low: float = 1 / LARGEST, high: float = LARGEST, *, endless: bool = False
) -> float:
    result = number(value, what, high=high, endless=endless)
    if result <= 0:
        raise PhysicsError(f"{what} must be above zero, not {result:g}")
    return result if result >= low else number(result, what, low)


def signed(value: Any, what: str) -> float:
    """A speed, or a factor on one, of either sign."""
    return number(value, what, -FARTHEST, FARTHEST)


def size(value: Any, what: str) -> float:
    return positive(value, what, *SIZES)


def length(value: Any, what: str) -> float:
    """A size that may be zero."""
    return number(value, what, 0, SIZES[1])


def outline(value: Any, what: str, axes: int) -> Floats:
    """(n, axes): the points of a shape. One with no size at all is left to its own checks."""
    points = coordinates(value, what, (-1, axes))
    if half := float((points.max(0) - points.min(0)).max()) / 2:
        size(half, f"half the width of {what}")
    return points


def bits(value: Any, what: str) -> int:
    if not isinstance(value, _WHOLE) or not 0 <= value < 1 << 32:
        raise PhysicsError(f"{what} must be a whole number of at most 32 bits, not {value!r}")
    return int(value)
