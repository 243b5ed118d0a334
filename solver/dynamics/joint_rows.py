"""The joints of the awake bodies as rows."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.grouping import marked, sum_by
from ..algebra.vectors import TINY, apply, clamp, cross, dot, length
from ..joints.rows import Coordinate, Role
from .bodies import Bodies
from .constraints import ROWS, Constraints, jacobian_of
from .joint_table import JointBlocks, Joints

_SPRING_MASS = 0.3
"""Newmark's β. From a quarter up a spring is stable at any stiffness, and it loses no energy."""
_STICTION, _STICKING_RATE = 1.5, 0.5
"""The extra friction of a bearing with drag when it is at rest, and the rad/s at which it fades."""
_FEWEST_FIGURE_JOINTS = 8
STRAIN_TIME = 1 / 60
_FASTEST_SPRING = 100.0
"""In rad/s. Anything quicker is a buzz that no frame rate shows."""


class JointRows:
    """Rows are (row, block). A limit's row is turned so that it only ever pushes."""

    def __init__(self, joints: Joints, table: JointBlocks, bodies: Bodies, index: Ints) -> None:
        self.joints, self.table, self.bodies, self.index = joints, table, bodies, index
        self.blocks = blocks = marked(index, joints.capacity)[table.joint].nonzero()[0]
        self.owner = np.searchsorted(index, table.joint[blocks])
        self.sides = joints.bodies.take(table.joint[blocks], -1)
        self.pair, self._hosts = bodies.host[self.sides], bodies.host[joints.bodies.take(index, -1)]
        self.slop = bodies.slop[self.pair].min(0)
        self.role, self._coordinate = table.role.take(blocks, -1), table.coordinate.take(blocks, -1)
        numbers = table.numbers.take(blocks, -1)
        self._target, self._speed, self._strength, self._stiffness, self._damping = numbers[:5]
        self._loads = numbers[5:]
        self._entry = self._coordinate * len(index) + self.owner
        self._sign = np.where(self.role == Role.UPPER, -1.0, 1.0)
        self.is_angular = self._coordinate > Coordinate.DISTANCE
        self.is_lock = self.role == Role.LOCK
        self.is_limit = (self.role == Role.LOWER) | (self.role == Role.UPPER)
        self._excess: Floats | float = 0.0
        error = self.measure()
        self._excess = clamp(-error, 0.0, table.excess.take(blocks, -1)) * self.is_limit
        self._excess = np.maximum(self._excess, table.room.take(blocks, -1))
        self.start_error = error + self._excess
        self._start_distance = self._coordinates.values[Coordinate.DISTANCE]
        self._levers = bodies.space.flat(self._anchors - bodies.position.take(self._hosts, -1))
        self._jacobian = self.jacobian()

    def __len__(self) -> int:
        return len(self.blocks)

    def measure(self) -> Floats:
        """Each row's distance from its target at the bodies' present poses."""
        self._coordinates, self._anchors = self.joints.measure(self.bodies, self.index)
        value = self._coordinates.values.take(self._entry)
        return self._sign * (value - self._target) + self._excess

    def gaps(self) -> Floats:
        """How far each lock and limit on a length was out, when last measured."""
        error = self._sign * (self._coordinates.values.take(self._entry) - self._target)
        beyond = np.minimum(error + self._excess, 0.0) * self.is_limit
        return np.where(self.is_lock, error, beyond) * ~self.is_angular

    def jacobian(self) -> Floats:
        """At the poses last measured. Offsets are on A's axes, so both arms reach B's anchor."""
        local = self._coordinates.directions().reshape(3, -1).take(self._entry, -1) * self._sign
        direction = apply(self._coordinates.matrix.take(self.owner, -1)[:, :, None], local)
        arms = self._anchors[:, 1:].take(self.owner, -1) - self.bodies.position.take(self.pair, -1)
        angular = direction * self.is_angular
        rows, space = jacobian_of(direction - angular, angular, arms[:, :, None]), self.bodies.space
        return rows if space.plane is None else rows.take(np.append(space.axes, space.axes + 6), 0)

    def constraints(self, slot: Ints, duration: float, last_duration: float) -> Constraints:
        jacobian, force = self._jacobian, self.table.force.take(self.blocks, -1)
        rate = self.bodies.space.along_rows(jacobian, self.bodies.velocity, self.pair)
        upper = self._strengths(rate)
        drift, compliance = np.zeros((2, ROWS, len(self)))
        if (self.role == Role.SPRING).any():
            rate, compliance = self._with_springs(rate, duration)
        if (self.role == Role.DRIVE).any():
            rate, compliance = self._with_drives(rate, compliance, duration)
        rate += self._curving(force, duration / last_duration) - self._motor_speeds(duration)
        return Constraints(
            slot[self.pair],
            np.zeros(len(self), bool),
            self.slop,
            jacobian,
            self.is_angular,
            rate,
            drift,
            self.start_error * self.is_limit,
            compliance,
            np.where(self.is_limit, 0.0, -upper),
            upper,
            np.zeros((3, self.bodies.space.normals.stop, len(self))),
            force,
        )

    def _strengths(self, rate: Floats) -> Floats:
        is_bearing = self.role == Role.BEARING
        if not is_bearing.any():
            return self._strength
        (least, most), load = self._loads, self.joints.load[0, self.index[self.owner]]
        borne = (clamp(load, least, most) - least) * self.joints.slackness[self.index[self.owner]]
        # Drag alone would let a dangling limb ooze for seconds. A knee under a body must not stick.
        dangling = (self._damping > 0) & (load < 1.5 * most)
        sticking = 1 + _STICTION * np.exp(-np.abs(rate) / _STICKING_RATE) * dangling
        arm = np.where(is_bearing, self._strength, 0.0) * sticking + self._damping * np.abs(rate)
        return np.where(is_bearing, arm * borne, self._strength)

    def _curving(self, force: Floats, step_ratio: float) -> Floats:
        """Aim along the chord of a curved path, not its tangent, or swings would lose energy.

        The curve shows in how the last velocity now breaks the row. The correction never exceeds
        that breach, so it gives back no more than the row is about to take.
        """
        breach = self.bodies.space.along_rows(self._jacobian, self.bodies.coasting, self.pair)
        bend = 0.5 * step_ratio * (breach - self.table.last_rate.take(self.blocks, -1))
        most = breach * max(step_ratio, 1.0)
        holding = self.is_lock | (self.is_limit & (force > 0) & (self.start_error < self.slop))
        return clamp(bend, np.minimum(most, 0.0), np.maximum(most, 0.0)) * holding

    def _with_springs(self, rate: Floats, duration: float) -> tuple[Floats, Floats]:
        """force = -k (x + β h dv) - c v"""
        stiffness, damping = self._stiffness * duration, self._damping * duration
        inertia = _SPRING_MASS * duration * stiffness
        compliance = (self.role == Role.SPRING) / (inertia + damping + TINY)
        return rate + (stiffness * self.start_error - inertia * rate) * compliance, compliance

    def _with_drives(
        self, rate: Floats, compliance: Floats, duration: float
    ) -> tuple[Floats, Floats]:
        """Implicit Euler: the spring acts from where the tick will end."""
        yielding = (self.role == Role.DRIVE) / (self._damping + self._stiffness * duration + TINY)
        return (
            rate + self._stiffness * self.start_error * yielding,
            compliance + yielding / duration,
        )

    def _motor_speeds(self, duration: float) -> Floats:
        """A servo goes no faster than it could brake from, so that it does not overshoot."""
        speed, strength = self._speed, self._strength
        is_servo = self.role == Role.SERVO
        if not is_servo.any():
            return speed
        bodies, levers = self.bodies, self._levers.take(self.owner, -1)
        mass = np.where(bodies.awake[self.pair], bodies.mass[self.pair], np.inf)
        inertia = bodies.moments.max(0)[self.pair] + mass * (dot(levers, levers) + TINY)
        yielding = np.where(self.is_angular, (1 / inertia).sum(0), (1 / mass).sum(0))
        distance = np.abs(self.start_error) + TINY
        top = np.minimum(distance / duration, np.sqrt(strength * yielding * distance))
        return np.where(is_servo, -np.copysign(np.minimum(top, speed), self.start_error), speed)

    def _sizes(self, force: Floats) -> Floats:
        """(2, joint): the whole force and torque."""
        square = force * force
        torque = (square * self.is_angular).sum(0)
        both = np.array([np.maximum(square.sum(0) - torque, 0.0), torque])
        return np.sqrt(sum_by(self.owner, both, len(self.index)))

    def least_mass(self, force: Floats, slot: Ints, count: int, duration: float) -> Floats:
        """(2, count): the mass and inertia that keep a taut joint from shaking a light body.

        A pull on a lever resists turning like a spring, and one too stiff for the tick would ring
        and grow (geometric stiffness: Tournier et al. 2015, Andrews et al. 2017).
        """
        pull, torque = self._sizes(force)
        stiffness = np.zeros((2, 2, len(self.index)))
        stiffness[1] = pull * length(self._levers) + torque
        on_string = self._coordinate == Coordinate.DISTANCE
        if on_string.any():
            tension = np.bincount(self.owner, np.abs(force * on_string).sum(0))
            stiffness[0] = 2 * tension / np.maximum(self._start_distance, 1e-3)
        slots = slot[self._hosts]
        return sum_by(slots, stiffness, count + 1)[:, :count] * (0.5 * duration**2)

    def leverage(self, slot: Ints, count: int) -> Floats:
        """(2, count): how many rods and ropes hold each body, and its squared lever arms."""
        held = np.zeros((2, 2, len(self.index)))
        held[0][:, self.owner[(self._coordinate == Coordinate.DISTANCE).any(0)]] = 1.0
        held[1] = dot(self._levers, self._levers)
        return sum_by(slot[self._hosts], held, count + 1)[:, :count]

    def strain(self, force: Floats, duration: float) -> Floats:
        """Smoothed, so that a blow does the same at any tick rate."""
        fresh = min(duration / STRAIN_TIME, 1.0)
        passive = (self.role != Role.MOTOR) & (self.role != Role.SERVO)
        return (
            self.joints.strain[:, self.index] * (1 - fresh) + self._sizes(force * passive) * fresh
        )

    def pace(self, velocities: Floats) -> float:
        """The quickest swing or spring, in rad/s, at these velocities of all bodies."""
        pair = self._hosts
        velocity, thickness = velocities.take(pair, -1), self.bodies.thickness[pair]
        swing = cross(velocity[3:], self._levers)
        # A wheel's anchor is at its centre give or take rounding, and its spin is no swing.
        pace = (length(swing) / np.maximum(length(self._levers), 0.1 * thickness)).max()
        strings = self.owner[(self._coordinate == Coordinate.DISTANCE).any(0)]
        if len(strings):
            anchors = velocity[:3] + swing
            string = np.maximum(self._start_distance, thickness.min(0))
            pace = max(pace, (length(anchors[:, 1] - anchors[:, 0]) / string)[strings].max())
        return float(max(pace, self._ringing()) if self._stiffness.any() else pace)

    def limbs(self) -> Ints:
        """The bodies, if the joints make up limp figures: many, all limited, and none at work."""
        joints, count = self.joints, len(self.index)
        if count < _FEWEST_FIGURE_JOINTS or self._speed.any() or self._stiffness.any():
            return self.index[:0]
        limited = marked(self.owner[self.is_limit.any(0)], count).all()
        unbreakable = np.isinf(joints.breaks_at.take(self.index, -1)).all()
        return self._hosts if limited and unbreakable else self.index[:0]

    def _ringing(self) -> float:
        """The rate of the quickest spring that is not too damped to swing."""
        bodies, awake = self.bodies, self.bodies.awake[self.pair]
        linear, angular = awake / bodies.mass[self.pair], awake / bodies.moments.max(0)[self.pair]
        yielding = np.where(self.is_angular, angular.sum(0), linear.sum(0))
        swings = self._damping**2 * yielding < self._stiffness
        return min(float(np.sqrt((self._stiffness * yielding * swings).max())), _FASTEST_SPRING)

    def remember(self, force: Floats, mean_force: Floats, duration: float) -> None:
        """Call once the bodies have their new velocities and were measured at their new poses."""
        table, blocks = self.table, self.blocks
        table.force[:, blocks], table.excess[:, blocks] = force, self._excess
        table.mean_force[:, blocks] = mean_force
        table.last_rate[:, blocks] = self.bodies.space.along_rows(
            self._jacobian, self.bodies.velocity, self.pair
        )
        self.joints.turns[:, self.index] = self._coordinates.turns
        self.joints.load[:, self.index] = self._sizes(mean_force)
        if np.isfinite(self.joints.breaks_at[:, self.index]).any():
            self.joints.strain[:, self.index] = self.strain(mean_force, duration)
