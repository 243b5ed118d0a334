"""Contacts as rows, started from the forces of the last tick."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.grouping import lookup
from ..algebra.vectors import TINY, dot, einsum, length, tangents
from ..collision.manifolds import POINTS, Manifolds
from ..collision.parts import Parts
from ..shapes.piece import Kind
from .bodies import Bodies, Mode
from .constraints import ROWS, Constraints, jacobian_of
from .contacts import Contacts
from .space import SOLID

_PATCH = 0.02
"""Even a ball touches over a patch, this many radii wide, which in time stops its spinning."""
_CREEPING_SPEED = 0.03
_SETTLING_RESISTANCE = 0.004
"""What rolls slower than that, in m/s, meets this much resistance, so that it comes to a stop."""


class ContactRows(ABC):
    """All that is the same in 2D and 3D. Each block has `height` rows."""

    def __init__(
        self,
        manifolds: Manifolds,
        parts: Parts,
        bodies: Bodies,
        slot: Ints,
        last: Contacts,
        height: int,
    ) -> None:
        self.manifolds, self._space, count = manifolds, bodies.space, len(manifolds)
        space, self.bodies = bodies.space, parts.body[manifolds.parts]
        self.hosts = pair = bodies.host[self.bodies]
        self.restitution = parts.restitution[manifolds.parts].max(0)
        arms = manifolds.position - bodies.position.take(pair, -1)[:, :, None]
        self._from_a = np.less(*bodies.reach[pair])
        self._arms = np.where(self._from_a, arms[:, 0], arms[:, 1])
        # Two sides that are still apart will meet nearer to the slower one.
        velocity = bodies.velocity[:3].take(pair, -1)
        self._speeds = np.abs(dot(velocity, manifolds.normal[:, None])) + 1e-9
        force, drift, gap, compliance, lower, upper = np.zeros((6, height, count))
        force[space.normals], friction = self._recall(last)
        centre = (arms * self._shares(force[space.normals])).sum(2, keepdims=True)
        jacobian = self._lay_rows(arms, centre, friction, force)
        gap[space.normals] = manifolds.gap
        upper[space.normals] = np.where(manifolds.used, np.inf, 0.0)
        is_angular = np.zeros((height, count), bool)
        is_angular[space.twist] = is_angular[space.roll] = True
        self.rows = Constraints(
            slot[pair],
            np.ones(count, bool),
            manifolds.slop,
            jacobian,
            is_angular,
            space.along_rows(jacobian, bodies.velocity, pair),
            drift,
            gap,
            compliance,
            lower,
            upper,
            self._grip(parts, bodies, length(arms[:, 0] - centre[:, 0])),
            force,
        )

    @abstractmethod
    def _lay_rows(self, arms: Floats, centre: Floats, friction: Floats, force: Floats) -> Floats:
        """The Jacobian, from levers (3, 2, k, n). Also writes the last `friction` into `force`."""

    @abstractmethod
    def _friction_of(self, force: Floats) -> Floats:
        """As `Contacts.friction`."""

    def _recall(self, last: Contacts) -> tuple[Floats, Floats]:
        """The pressure and the friction. Each old point hands its force to the nearest new one."""
        points, count = self.manifolds.gap.shape
        index, known = lookup(last.key, self.manifolds.key)
        if not known.any():
            return np.zeros((points, count)), np.zeros((3, 2, count))
        offsets = self._arms[:, :, None] - last.arms.take(index, -1)[:, None]
        heir = dot(offsets, offsets).argmin(0) * count + np.arange(count)
        handed = np.bincount(heir.ravel(), last.pressure.take(index, -1).ravel(), points * count)
        return handed.reshape(points, count) * known, last.friction.take(index, -1) * known

    def _shares(self, pressure: Floats) -> Floats:
        """Friction acts where the weight was borne, or else at the lowest points."""
        manifolds = self.manifolds
        above = (manifolds.gap - manifolds.gap.min(0)) / manifolds.slop
        low = manifolds.used / (1 + above * above) ** 2
        share = low * (1e-2 + pressure / (pressure.sum(0) + TINY))
        return share / share.sum(0)

    def _grip(self, parts: Parts, bodies: Bodies, spread: Floats) -> Floats:
        pair = self.manifolds.parts
        friction, is_curved = np.sqrt(parts.friction[pair].prod(0)), parts.kind[pair] < Kind.BOX
        radii = np.where(is_curved, parts.half[0][pair], parts.thickness[pair])
        radius = np.where(bodies.mode[self.bodies] == Mode.DYNAMIC, radii, np.inf).min(0)
        grip = np.empty((3, *spread.shape))
        rolling = parts.rolling_resistance[pair].max(0)
        if is_curved[0].any():
            velocity = bodies.velocity.take(self.bodies, -1)
            relative = velocity[:, 1] - velocity[:, 0]
            speed = np.maximum(length(relative[:3]), length(relative[3:]) * radius)
            creeping = is_curved[0] & (speed < _CREEPING_SPEED * bodies.metre)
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
        if (plane := self._space.plane) is not None:
            point[plane.depth] = -self._arms[plane.depth, 0]  # That of the smaller body.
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
            force[self._space.normals],
            self._friction_of(force),
        )


class SolidRows(ContactRows):
    """Four normals, a twist, and two rows each of slide and roll."""

    def _lay_rows(self, arms: Floats, centre: Floats, friction: Floats, force: Floats) -> Floats:
        normal = self.manifolds.normal
        self._frame = frame = np.array([normal, *tangents(normal)]).swapaxes(0, 1)
        self._centre = np.where(self._from_a, centre[:, 0, 0], centre[:, 1, 0])
        slide, turn = einsum("ikn,ijn->jkn", frame, friction)
        force[SOLID.slide], force[SOLID.roll] = slide[1:], turn[1:]
        force[SOLID.twist] = turn[0] - self._moment_of(force)
        linear, angular = np.zeros((2, 3, *force.shape))
        linear[:, SOLID.normals], linear[:, SOLID.slide] = frame[:, :1], frame[:, 1:]
        angular[:, SOLID.twist], angular[:, SOLID.roll] = frame[:, :1], frame[:, 1:]
        levers = np.concatenate([arms, centre.repeat(ROWS - POINTS, 2)], 2)
        return jacobian_of(linear, angular, levers)

    def _moment_of(self, force: Floats) -> Floats:
        """Of sliding friction about the normal: its centre moves, but its effect must not."""
        first, second = dot(self._frame[:, 1:], self._centre[:, None])
        return first * force[SOLID.slide][1] - second * force[SOLID.slide][0]

    def _friction_of(self, force: Floats) -> Floats:
        across, twist = self._frame[:, 1:], force[SOLID.twist] + self._moment_of(force)
        turn = (across * force[SOLID.roll]).sum(1) + self.manifolds.normal * twist
        return np.stack([(across * force[SOLID.slide]).sum(1), turn], 1)
