"""What all joints have in common."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Protocol, TypeAlias

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import IDENTITY, ZERO, Floats, Quaternion, Vector, Z
from .rows import Coordinate, Row

_Z = np.array(Z)


class HasIndex(Protocol):
    @property
    def index(self) -> int: ...


Side: TypeAlias = HasIndex | int | None
"""An entity, its index, or None for the world."""


@dataclass(frozen=True)
class Start:
    """What a joint may need to know of its bodies."""

    distance: float
    """Between the anchors when it was added."""
    sprung_mass: float
    """The mass that a suspension here carries."""
    bearing_radius: float
    """The size of the pin or socket that its bodies suggest."""
    lever: float
    """The shortest way from a movable body's centre of mass to its anchor."""
    lighter_mass: float
    both_move: bool


@dataclass(frozen=True)
class JointRecord:
    """Anchors and axes are in each body's own frame, or in world space where a side is None."""

    a: Side = None
    b: Side = None
    anchor_a: Vector = ZERO
    anchor_b: Vector = ZERO
    _: KW_ONLY
    friction: float = 0.0
    """Resists each free motion, in N m for turning and N for sliding."""
    collide: bool = False
    """Whether the two bodies still collide with each other."""
    enabled: bool = True
    grabs: bool = True
    """In a shot: when a track enables it, it takes hold where its bodies are, or else pulls them
    back into place."""
    break_force: float = math.inf
    """In N."""
    break_torque: float = math.inf
    """In N m."""
    break_impulse: float = math.inf
    """In N s, passed on within a sixtieth of a second."""
    tolerate_start: bool = False
    """A pose that starts beyond a limit may stay there, but not go further."""
    name: str = ""


@dataclass(frozen=True, kw_only=True)
class Joint3(JointRecord, ABC):
    TRAVEL: ClassVar[Coordinate] = Coordinate.OFFSET_Z
    CAN_GRAB: ClassVar[bool] = True
    """Those that cannot always take hold where their bodies are."""

    rest_rotation: Quaternion | None = None
    """B's rotation in A's frame at which angles are zero. None is the pose when it is added."""

    @abstractmethod
    def rows(self, start: Start) -> list[Row]:
        """The conditions that make up this joint."""

    def frames(self, rest: Floats) -> tuple[Floats, Floats]:
        """The joint's frame in A and in B, given B's resting rotation in A."""
        return frames_from_a(np.array(IDENTITY), rest)


def frame_along(axis: Vector, what: str) -> Floats:
    """A frame whose Z is `axis`."""
    return rotations.aligning(_Z, checks.direction(axis, what))


def frames_from_a(frame_a: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """Two frames that coincide at rest."""
    return frame_a, rotations.relative(rest, frame_a)


def frames_from_axes(
    axis_a: Vector | None, axis_b: Vector | None, rest: Floats, default: Vector
) -> tuple[Floats, Floats]:
    """Frames with Z along each axis and no twist at rest. A missing axis follows the other."""
    if axis_b is None and axis_a is not None:
        return frames_from_a(frame_along(axis_a, "axis_a"), rest)
    frame_b = frame_along(default if axis_b is None else axis_b, "axis_b")
    frame_a = rotations.multiply(rest, frame_b)
    if axis_a is not None:
        resting_axis = rotations.rotate(frame_a, _Z)
        swing = rotations.aligning(resting_axis, checks.direction(axis_a, "axis_a"))
        frame_a = rotations.multiply(swing, frame_a)
    return frame_a, frame_b
