"""The form in which every shape reaches the collision code."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

import numpy as np

from ..algebra.arrays import Floats
from .mass import MassProperties
from .outline import Outline
from .polytope import Polytope
from .triangles import TriangleMesh

Geometry: TypeAlias = Polytope | TriangleMesh | Outline | None

ORIGIN, UNTURNED = np.zeros(3), np.eye(3)
REMEMBERED = 1024
"""How many distinct primitive shapes each cache keeps."""


class Kind(IntEnum):
    """In a pair, the lower kind comes first."""

    ROUND = 0  # a segment grown by a radius: a sphere or a capsule
    CYLINDER = 1
    CONE = 2
    BOX = 3
    HULL = 4
    MESH = 5
    POLYGON = 6  # In 2D, as are all others then: a circle or capsule is ROUND, a rectangle a BOX.
    EDGE = 7


@dataclass(frozen=True, eq=False)
class Piece:
    """A shape that is not a compound. Its own frame is at the middle of its bounds."""

    kind: Kind
    half: Floats
    """Of its bounds."""
    reach: float
    """The distance to its farthest point."""
    thickness: float
    """Half its least width, roughly. Tolerances scale with it."""
    turn_radius: Floats
    """How far its surface can advance, per radian of turn about each of its axes."""
    solid: MassProperties | None
    offset: Floats
    matrix: Floats
    geometry: Geometry = None
    friction: float | None = None
    restitution: float | None = None
    density: float | None = None
    flat: bool = False
    """It is 2D, and lies in its own X and Y."""
