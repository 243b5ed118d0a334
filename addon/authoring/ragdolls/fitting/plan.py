"""The plan of a ragdoll, before it is stored on the bones."""

import math
from dataclasses import dataclass, field

import numpy as np

from .....solver.algebra.arrays import Floats, X
from .....solver.rigs.ragdolls.joint_ranges import FULL_BEND
from ....blender.matrices import unit
from ...vector_math import angle_between, frame_along, length, perpendicular_to
from ..cones import Cone

_UNLOCKED = 0.04
"""A knee that is bent at rest does not quite straighten, so it cannot lock and bear the body."""
CLEARLY_BENT = math.radians(18)


@dataclass(frozen=True)
class Joint:
    type: str
    axis: Floats
    lower: float
    upper: float
    cone: Cone | None = None


@dataclass(frozen=True)
class Shape:
    """A box or a hull, or a capsule or a sphere as the points within `radius` of its corners."""

    type: str
    corners: Floats
    """(n, 3)"""
    axes: Floats
    """The shape's own, as a rotation. A capsule runs along Y."""
    radius: float = 0.0

    def support(self, directions: Floats) -> Floats:
        """How far it reaches along each direction."""
        return (self.corners @ directions.T).max(0) + self.radius

    @property
    def size(self) -> Floats:
        return np.ptp(self.corners @ self.axes, axis=0) + 2 * self.radius

    @property
    def middle(self) -> Floats:
        local = self.corners @ self.axes
        return self.axes @ (local.min(0) + local.max(0)) / 2


@dataclass
class Part:
    bone: int
    parent: int | None
    """The part that it is joined to. With a joint but no parent, it hangs from the animation."""
    start: Floats
    end: Floats
    radii: tuple[float, float]
    """The two radii to expect of it, the first along `across`."""
    across: Floats
    joint: Joint | None = None
    is_end: bool = False
    """Whether nothing is joined to its far end, so that only the skin says where that is."""
    is_flat: bool = False
    """Whether a box suits it better than a capsule."""
    is_cloth: bool = False
    """Whether it is a cape or hair, which is mostly air."""
    share: float | None = None
    """Of a humanoid's mass."""
    lean: Floats = field(default_factory=lambda: np.zeros(3))
    """Its centre of mass from its middle, in radii."""

    @property
    def along(self) -> Floats:
        return self.end - self.start

    @property
    def length(self) -> float:
        return length(self.along)

    @property
    def axes(self) -> Floats:
        """A rotation with Y along it."""
        return frame_along(self.along, self.across)


@dataclass(frozen=True)
class Plan:
    parts: list[Part]
    """Parents first."""
    up: Floats
    ground: float | None = None
    """The height of the soles along `up`, going by the bones."""


def ball_joint(along: Floats, cone: float, twist: float) -> Joint:
    """With a round cone about the rest pose."""
    along = unit(along)
    across = perpendicular_to(np.array(X), along)
    return Joint("BALL", along, -twist, twist, Cone(along, across, cone, cone))


def hinge_joint(upper: Floats, lower: Floats, toward: Floats) -> Joint:
    """From straight to fully bent. The lower bone folds `toward` a side of the upper one."""
    upper, lower = unit(upper), unit(lower)
    axis = unit(np.cross(upper, perpendicular_to(toward, upper)))
    bend, plane = angle_between(upper, lower), unit(np.cross(upper, lower))
    # A slight bend may be a knock knee or a slip of the hand. A strong one shows the true plane.
    if bend > 2 * CLEARLY_BENT or (bend > CLEARLY_BENT and plane @ axis > 0.6):
        axis = plane
    bend = math.atan2(np.cross(upper, lower) @ axis, upper @ lower)
    return Joint("HINGE", axis, min(_UNLOCKED - bend, 0.0), max(FULL_BEND - bend, 0.1))
