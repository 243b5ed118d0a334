"""Contacts as rows, and what is kept of them from tick to tick."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.batches import Batch
from ..algebra.grouping import lookup
from ..algebra.vectors import TINY, dot, length, tangents
from ..collision.manifolds import PATCH_BITS, POINTS, Manifolds
from ..collision.parts import Parts
from ..shapes.pieces import Kind
from .bodies import Bodies, Mode
from .constraints import NORMALS, ROLL, ROWS, SLIDE, TWIST, Constraints, along_rows, jacobian_of

_PATCH = 0.02
"""Even a ball touches over a patch, this many radii wide, which in time stops its spinning."""
_CREEPING_SPEED = 0.03
_SETTLING_RESISTANCE = 0.004
"""What rolls slower than that, in m/s, meets this much resistance, so that it comes to a stop."""
_IS_ANGULAR = np.array([False] * 4 + [True, False, False, True, True])[:, None]


@dataclass
class Contacts(Batch):
    """The manifolds of a finished tick, in the order of their keys."""

    key: Ints
    bodies: Ints
    """(2, n)"""
    normal: Floats
    point: Floats
    """The centre of pressure."""
    gap: Floats
    """The least during the tick."""
    end_gap: Floats
    impulse: Floats
    touching: Flags
    began: Flags
    arms: Floats
    """(3, point, n), from the smaller body: what tells the points apart next time."""
    pressure: Floats
    """(point, n): the normal forces."""
    friction: Floats
    """(3, 2, n): the force and the torque, as world vectors."""

    @classmethod
    def none(cls) -> Contacts:
        return cls(
            key=np.zeros(0, np.int64),
            bodies=np.zeros((2, 0), int),
            normal=np.zeros((3, 0)),
            point=np.zeros((3, 0)),
            gap=np.zeros(0),
            end_gap=np.zeros(0),
            impulse=np.zeros(0),
            touching=np.zeros(0, bool),
            began=np.zeros(0, bool),
            arms=np.zeros((3, POINTS, 0)),
            pressure=np.zeros((POINTS, 0)),
            friction=np.zeros((3, 2, 0)),
        )

    def among(self, chosen: Flags, pair_keys: Ints) -> Flags:
        """Whether each pair of parts has any of the chosen contacts."""
        return lookup(self.key[chosen] >> PATCH_BITS, pair_keys)[1]

    def normals_of(self, pair_keys: Ints) -> Floats:
        """Zero for a pair of parts that has no contact, or has them on a mesh."""
        index, known = lookup(self.key, pair_keys << PATCH_BITS)
        return self.normal.take(index, -1) * known if len(self) else np.zeros((3, len(index)))


class ContactRows:
    """The rows of this tick's manifolds, started from the forces of the last."""

    def __init__(
        self, manifolds: Manifolds, parts: Parts, bodies: Bodies, slot: Ints, last: Contacts
    ) -> None:
        self.manifolds = manifolds
        self.bodies = parts.body[manifolds.parts]
        self.hosts = pair = bodies.host[self.bodies]
        self.restitution = parts.restitution[manifolds.parts].max(0)
        count = len(manifolds)
        arms = manifolds.position - bodies.position.take(pair, -1)[:, :, None]
        from_a = np.less(*bodies.reach[pair])
        self._arms = np.where(from_a, arms[:, 0], arms[:, 1])
        self._frame = np.array([manifolds.normal, *tangents(manifolds.normal)]).swapaxes(0, 1)
        # Two sides that are still apart will meet nearer to the slower one.
        self._speeds = (
            np.abs(dot(bodies.velocity[:3].take(pair, -1), manifolds.normal[:, None])) + 1e-9
        )
        force = self._recall(last)
        centre = (arms * self._shares(force[NORMALS])).sum(2, keepdims=True)

        self._centre = np.where(from_a, centre[:, 0, 0], centre[:, 1, 0])
        force[TWIST] -= self._moment_of(force)

        linear, angular = np.zeros((2, 3, ROWS, count))
        linear[:, NORMALS], linear[:, SLIDE] = self._frame[:, :1], self._frame[:, 1:]
        angular[:, TWIST], angular[:, ROLL] = manifolds.normal, self._frame[:, 1:]
        levers = np.concatenate([arms, centre.repeat(ROWS - POINTS, 2)], 2)
        jacobian = jacobian_of(linear, angular, levers)
        drift, gap, compliance, lower, upper = np.zeros((5, ROWS, count))
        gap[NORMALS], upper[NORMALS] = manifolds.gap, np.where(manifolds.used, np.inf, 0.0)
        self.rows = Constraints(
            slot[pair],
            np.ones(count, bool),
            manifolds.slop,
            jacobian,
            _IS_ANGULAR.repeat(count, 1),
            along_rows(jacobian, bodies.velocity, pair),
            drift,
            gap,
            compliance,
            lower,
            upper,
            self._grip(parts, bodies, length(arms[:, 0] - centre[:, 0])),
            force,
        )

    def _recall(self, last: Contacts) -> Floats:
        """Each old point hands its force to the nearest new one."""
        count, force = len(self.manifolds), np.zeros((ROWS, len(self.manifolds)))
        index, known = lookup(last.key, self.manifolds.key)
        if not known.any():
            return force
        offsets = self._arms[:, :, None] - last.arms.take(index, -1)[:, None]
        heir = dot(offsets, offsets).argmin(0) * count + np.arange(count)
        handed = np.bincount(heir.ravel(), last.pressure.take(index, -1).ravel(), POINTS * count)
        force[NORMALS] = handed.reshape(POINTS, count)
        slide, turn = np.einsum("ikn,ijn->jkn", self._frame, last.friction.take(index, -1))
        force[TWIST], force[SLIDE], force[ROLL] = turn[0], slide[1:], turn[1:]
        return force * known

    def _moment_of(self, force: Floats) -> Floats:
        """Of sliding friction about the normal: its centre moves, but its effect must not."""
        first, second = dot(self._frame[:, 1:], self._centre[:, None])
        return first * force[SLIDE][1] - second * force[SLIDE][0]

    def _shares(self, pressure: Floats) -> Floats:
        """Friction acts where the weight was borne, or else at the lowest points."""
        manifolds = self.manifolds
        above = (manifolds.gap - manifolds.gap.min(0)) / manifolds.slop
        low = manifolds.used / (1 + above * above) ** 2
        share = low * (1e-2 + pressure / (pressure.sum(0) + TINY))
        return share / share.sum(0)

    def _grip(self, parts: Parts, bodies: Bodies, spread: Floats) -> Floats:
        pair = self.manifolds.parts
        friction = np.sqrt(parts.friction[pair].prod(0))
        radii = np.where(parts.kind[pair] < Kind.BOX, parts.half[0][pair], parts.thickness[pair])
        radius = np.where(bodies.mode[self.bodies] == Mode.DYNAMIC, radii, np.inf).min(0)
        grip = np.empty((3, *spread.shape))
        rolling = parts.rolling_resistance[pair].max(0)
        curved = parts.kind[pair[0]] < Kind.BOX
        if curved.any():
            relative = np.diff(bodies.velocity.take(self.bodies, -1), axis=1)[:, 0]
            speed = np.maximum(length(relative[:3]), length(relative[3:]) * radius)
            creeping = curved & (speed < _CREEPING_SPEED)
            rolling = np.maximum(rolling, _SETTLING_RESISTANCE * creeping)
        grip[2] = rolling * radius
        grip[1], grip[0] = friction, np.maximum(friction * (spread + _PATCH * radius), grip[2])
        return grip

    def finished(self, force: Floats, impulse: Floats, gap: Floats, touched: Flags) -> Contacts:
        """From the rows' forces, the normals' whole impulses and their gaps at the end."""
        manifolds = self.manifolds
        gap = np.where(manifolds.used, gap, np.inf).min(0)
        total = impulse.sum(0)
        touching = (total > 0) | (gap < manifolds.slop)
        on_sides = (manifolds.position * self._shares(impulse)).sum(2)
        point = (on_sides * self._speeds[::-1]).sum(1) / self._speeds.sum(0)
        slide = (self._frame[:, 1:] * force[SLIDE]).sum(1)
        turn = (self._frame[:, 1:] * force[ROLL]).sum(1) + manifolds.normal * (
            force[TWIST] + self._moment_of(force)
        )
        return Contacts(
            manifolds.key,
            self.bodies,
            manifolds.normal,
            point,
            np.minimum(gap, manifolds.gap.min(0)),
            gap,
            total,
            touching,
            touching & ~touched,
            self._arms,
            force[NORMALS],
            np.stack([slide, turn], 1),
        )
