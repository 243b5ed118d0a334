"""Between 2D values and the same ones in the X and Y of a 3D frame."""

from __future__ import annotations

import math
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ...algebra import checks
from ...algebra.arrays import Floats, Quaternion, Vector
from ...algebra.errors import PhysicsError, naming
from ...shapes.shapes2 import Compound2, Part2, Shape2

Record = TypeVar("Record")

ORIGIN = (0.0, 0.0)


def lift(value: Any, what: str) -> tuple[float, float, float]:
    """Its size is checked in 3D."""
    x, y = checks.finite_array(value, what, (2,)).tolist()
    return x, y, 0.0


def lift_many(values: ArrayLike, what: str) -> Floats:
    """(n, 3) from n rows, which may be none, or from one vector."""
    return np.pad(checks.vectors(values, what, 2).T, ((0, 0), (0, 1)))


def lift_spin(value: float, what: str) -> Vector:
    return 0.0, 0.0, checks.number(value, what)


def lift_angle(angle: float, what: str) -> Quaternion:
    half = checks.number(angle, what) / 2
    return math.cos(half), 0.0, 0.0, math.sin(half)


def lower(vector: Vector) -> tuple[float, float]:
    return vector[0], vector[1]


def lower_angle(rotation: Quaternion) -> float:
    """Within [-π, π]."""
    return math.remainder(2 * math.atan2(rotation[3], rotation[0]), math.tau)


def recast(record: Any, kind: type[Record], **changes: Any) -> Record:
    """A record of another kind, which takes from this one all the fields that both have."""
    own = {each.name for each in fields(record)}
    shared = own & {each.name for each in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: getattr(record, name) for name in shared} | changes)


def planar_shape(shape: Shape2) -> Shape2:
    """Checked, since a world in a plane would take a 3D shape's outline without a word."""
    if not isinstance(shape, Shape2):
        raise PhysicsError(f"{type(shape).__name__} is not a 2D shape")
    for number, part in enumerate(shape.parts if isinstance(shape, Compound2) else ()):
        if isinstance(part, Part2):
            with naming(f"part {number}"):
                planar_shape(part.shape)
    return shape
