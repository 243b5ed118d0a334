"""The planes in which a 2D world can lie. A vector in one is a complex number.

Complex arrays are only added and subtracted: NumPy's products and `abs` of them vary by processor.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from .arrays import IDENTITY, Floats, Quaternion
from .errors import PhysicsError


@dataclass(frozen=True)
class Plane:
    """`right`, `up` and `depth` are world axes."""

    name: str
    right: int
    up: int
    depth: int
    rotation: Quaternion
    """Lays a shape's X and Y on `right` and `up`."""

    @property
    def hand(self) -> float:
        """1 if a turn from right to up is right-handed about the depth axis, and else -1."""
        return 1.0 if (self.right + 1) % 3 == self.up else -1.0

    def seen(self, vectors: Floats) -> Floats:
        """From (3, ...)."""
        return paired(vectors[self.right], vectors[self.up])

    def laid(self, points: Floats) -> Floats:
        """(3, ...), at no depth."""
        result = np.zeros((3, *np.shape(points)))
        result[self.right], result[self.up] = points.real, points.imag
        return result


PLANES = {
    "XY": Plane("XY", 0, 1, 2, IDENTITY),
    "XZ": Plane("XZ", 0, 2, 1, (math.sqrt(0.5), math.sqrt(0.5), 0.0, 0.0)),
    "YZ": Plane("YZ", 1, 2, 0, (0.5, 0.5, 0.5, 0.5)),
}


def plane_named(name: str | None) -> Plane | None:
    if name is not None and name not in tuple(PLANES):
        raise PhysicsError(f'the plane must be "XY", "XZ" or "YZ", not {name!r}')
    return None if name is None else PLANES[name]


def paired(x: Floats, y: Floats) -> Floats:
    result = np.empty(x.shape, complex)
    result.real, result.imag = x, y
    return result


def inner(a: Floats | complex, b: Floats | complex) -> Floats:
    """The dot product."""
    return cast(Floats, a.real * b.real + a.imag * b.imag)


def magnitude(a: Floats | complex) -> Floats:
    return np.sqrt(inner(a, a))


def wedge(a: Floats | complex, b: Floats | complex) -> Floats:
    """The cross product: above zero where `b` lies to the left of `a`."""
    return cast(Floats, a.real * b.imag - a.imag * b.real)
