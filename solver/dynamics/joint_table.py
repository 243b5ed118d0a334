"""Every joint of a world, and its rows, as arrays."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..algebra import rotations
from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.batches import Table, column
from ..algebra.vectors import apply
from ..joints.coordinates import Coordinates
from ..joints.rows import Role, Row
from .bodies import Bodies
from .constraints import ROWS

_CRAWL = 1e-5
"""In m/s or rad/s."""


class Joints(Table):
    bodies: Ints = column(2, fill=-1)
    anchors: Floats = column(3, 2)
    """From each body's centre of mass, in its frame."""
    frames: Floats = column(4, 2)
    enabled: Flags = column(fill=False)
    collide: Flags = column(fill=False)
    tolerant: Flags = column(fill=False)
    slackness: Floats = column(fill=1.0)
    """The share of its bearing's friction that acts."""
    turns: Floats = column(3)
    load: Floats = column(2)
    """The force and torque of the last tick."""
    strain: Floats = column(2)
    """The same without motors, smoothed over a sixtieth of a second."""
    breaks_at: Floats = column(2, fill=np.inf)
    broken: Flags = column(fill=False)

    def levers(self, bodies: Bodies, index: Ints) -> Floats:
        """(3, 2, n): the anchors, from each centre of mass, in world space."""
        matrices = bodies.matrix.take(self.bodies.take(index, -1), -1)
        return apply(matrices, self.anchors.take(index, -1))

    def measure(self, bodies: Bodies, index: Ints) -> tuple[Coordinates, Floats]:
        """Also returns the anchors (3, 2, n) in world space."""
        pair = self.bodies.take(index, -1)
        frames = rotations.multiply(bodies.rotation.take(pair, -1), self.frames.take(index, -1))
        anchors = bodies.space.flat(bodies.position.take(pair, -1) + self.levers(bodies, index))
        return Coordinates(frames, anchors, self.turns.take(index, -1)), anchors


class JointBlocks(Table):
    """A joint's rows fill as many blocks as they need."""

    joint: Ints = column(fill=-1)
    coordinate: Ints = column(ROWS, fill=0)
    role: Ints = column(ROWS, fill=0)
    numbers: Floats = column(7, ROWS)
    """The fields of each `Row`, from its target on."""
    force: Floats = column(ROWS)
    mean_force: Floats = column(ROWS)
    """Over the last tick; `force` is that at its end."""
    excess: Floats = column(ROWS)
    """How far a limit is held open for a pose that started beyond it."""
    room: Floats = column(ROWS)
    """How far it is opened for an animation that goes beyond it."""
    last_rate: Floats = column(ROWS)
    """The row's speed at the end of the last tick."""

    def of(self, joint: int) -> Ints:
        return (self.joint == joint).nonzero()[0]

    def write(self, joint: int, rows: Sequence[Row], excess: float) -> None:
        """Rows that the joint had before keep their state; new ones get this `excess`."""
        blocks = self.of(joint).tolist()
        state = {
            (self.coordinate[row, block], self.role[row, block]): (
                self.force[row, block],
                self.excess[row, block],
                self.last_rate[row, block],
            )
            for block in blocks
            for row in range(ROWS)
        }
        while len(blocks) * ROWS < max(len(rows), 1):
            blocks.append(self.append())
        table = np.zeros((len(blocks) * ROWS, 2 + len(self.numbers) + 3))
        for line, row in zip(table, rows, strict=False):
            line[:] = (
                *vars(row).values(),
                *state.get((row.coordinate, row.role), (0.0, excess, 0.0)),
            )
        columns = table.reshape(len(blocks), ROWS, -1).T
        self.joint[blocks] = joint
        self.coordinate[:, blocks], self.role[:, blocks] = columns[:2]
        self.numbers[..., blocks] = columns[2:-3]
        self.force[:, blocks], self.excess[:, blocks], self.last_rate[:, blocks] = columns[-3:]

    def is_driving(self) -> Flags:
        """The blocks with a motor that wants to move, or a servo that is still on its way."""
        running = (self.role == Role.MOTOR) & (self.numbers[1] != 0)
        return (running | ((self.role == Role.SERVO) & (np.abs(self.last_rate) > _CRAWL))).any(0)
