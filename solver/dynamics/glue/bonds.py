"""Every bond of a world, as arrays."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.batches import Batch
from ...algebra.vectors import apply
from ..bodies import Bodies


@dataclass
class Bonds(Batch):
    bodies: Ints
    """(2, n)"""
    anchors: Floats
    """(3, 2, n): from each centre of mass, in its body's frame."""
    normal: Floats
    """From the first body, in its frame."""
    area: Floats
    strength: Floats
    """In Pa."""
    broken: Flags
    strain: Floats
    """(2, n): the force, smoothed as a joint's is, and the torque."""
    fatigue: Floats
    """Grows while it is bent too hard. At 1 it is looked at closely."""
    spared: Floats
    """The quick estimate of its torque up to which a close look has found it safe."""

    @classmethod
    def fresh(cls, bodies: Ints, anchors: Floats, normal: Floats, area: Floats) -> Bonds:
        strength, fatigue, spared = np.zeros((3, len(area)))
        whole, strain = np.zeros(len(area), bool), np.zeros((2, len(area)))
        return cls(bodies, anchors, normal, area, strength, whole, strain, fatigue, spared)

    @classmethod
    def none(cls) -> Bonds:
        pairs = np.zeros((2, 0), int)
        return cls.fresh(pairs, np.zeros((3, 2, 0)), np.zeros((3, 0)), np.zeros(0))

    def levers(self, bodies: Bodies) -> Floats:
        """(3, 2, n): the anchors in world space, from each centre of mass."""
        return apply(bodies.matrix.take(self.bodies, -1), self.anchors)


@dataclass
class Glue:
    bonds: Bonds = field(default_factory=Bonds.none)
    carriers: Ints = field(default_factory=lambda: np.zeros(0, int))
    """Spare bodies without a shape, each of which can stand for a whole free cluster."""
    cluster: Ints = field(default_factory=lambda: np.zeros(0, int))
    """By body: the lowest of the bodies that move with it. Scenery joins no two clusters."""
    start: Floats = field(default_factory=lambda: np.zeros((6, 0)))
    """By body: its velocity as the tick began, with any kick that its bonds must now share out."""
    potentials: Floats = field(default_factory=lambda: np.zeros((2, 3, 0)))
    """By body: the last solution for the forces and the torques, to start from."""
    straining: bool = False
    """Whether a bond may yet give way with nothing else happening."""
