"""A body that is joined to a moving one starts with its speed and spin."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ..algebra.arrays import Flags, Floats
from ..algebra.vec import STILL, ZERO, Spatial, at_lever, combine, dot, length, masked
from ..dynamics.bodies import velocity_at, wake
from ..dynamics.body_settings import Body3
from ..dynamics.joint_rows import row_direction
from ..dynamics.joints import coordinate_of, measure
from ..dynamics.state import JointRow, Mode, State, anchors_of, is_working
from ..joints.coordinates import is_angular
from ..joints.rows import Coordinate, Role
from .tick import Core

_ON_AXIS = 1e-3
"""Of a body's reach, or in radians."""
_TAUT = 0.99
"""Of a rope's length."""
_BOND = -1
"""In place of a joint."""


class StartingVelocities:
    """Made on the first frame, and shared out after any pre-roll."""

    def __init__(
        self,
        core: Core,
        records: Sequence[Body3 | None],
        follow: dict[int, float],
        parents: dict[int, int],
        animated: Callable[[], dict[int, Spatial]],
    ) -> None:
        """`follow` is each limb's on the first frame, and `animated` gives the velocities of the
        bodies that start on their animation."""
        self._core, state = core, core.state
        self.sources: dict[int, int] = {}
        """For each body that takes on another's motion, that other."""
        self._led: dict[int, Spatial] = {}
        self._follow, self._parents = follow, parents
        if not (len(state.joints) or len(core.glue.bonds)):
            return
        self._led = animated()
        bodies, cars = state.bodies, core.fleet.cars
        mode, own = bodies.column("mode"), bodies.column("velocity").any(0)
        free = (mode == Mode.DYNAMIC) | (mode == Mode.KINEMATIC) & (bodies.column("mass") < np.inf)
        free &= ~bodies.column("waiting") & ~bodies.column("walks")
        thrown, self._spun = np.zeros((2, len(bodies)), bool)
        for index, each in enumerate(records):
            if each is not None and own[index]:
                thrown[index] = np.any(each.velocity)
                self._spun[index] = np.any(each.angular_velocity)
            if each is not None and each.kinematic:
                free[index], thrown[index] = False, own[index]
        thrown[cars.column("chassis")[cars.column("start_speed") != 0]] = True
        for index, velocity in self._led.items():
            free[index], thrown[index] = False, length(velocity.linear) + length(velocity.angular)
        self._spread(thrown, free & ~thrown, only_spins=False)
        # What only spins, or partly follows an animation, leads if nothing else moves it.
        free[[*thrown.nonzero()[0], *self.sources]] = False
        self._spread(free & own, free & ~own, only_spins=True)

    def _spread(self, moving: Flags, resting: Flags, *, only_spins: bool) -> None:
        """To each resting body from the nearest moving one, unless its group is held in place."""
        if not (moving.any() and resting.any()):
            return
        state, links = self._core.state, _links(self._core, self._parents)
        moving, resting = np.append(moving, False), np.append(resting, False)  # The world.
        held = [
            index
            for index in resting.nonzero()[0].tolist()
            for other, joint in links[index]
            if not (moving[other] or resting[other]) and _holds_in_place(state, joint)
        ]
        resting[held] = False
        for index in held:
            held += (others := [other for other, _ in links[index] if resting[other]])
            resting[others] = False
        queue = moving.nonzero()[0].tolist()
        for index in queue:
            for other, joint in links[index]:
                if self._parents.get(index) == other:  # A rider does not move what carries it.
                    continue
                if resting[other] and not (
                    only_spins and moving[index] and _spins_freely(state, joint, index)
                ):
                    resting[other], self.sources[other] = False, self.sources.get(index, index)
                    queue.append(other)

    def share(self) -> None:
        state, cars = self._core.state, self._core.fleet.cars
        driving = dict[int, Spatial]()
        for car in (cars[index] for index in range(len(cars))):
            forward = combine(state.bodies[car.chassis].axes, car.axes.x)
            driving[car.chassis] = Spatial(forward * car.start_speed, ZERO)
        for index, source in self.sources.items():
            body, leader = state.bodies[index], state.bodies[source]
            motion = self._led.get(source, leader.velocity + driving.get(source, STILL))
            spin = ZERO if self._spun[index] else motion.angular
            carried = Spatial(at_lever(motion, body.position - leader.position), spin)
            wake(state, index)
            follow = 0.0 if index in self._parents else self._follow.get(index, 0.0)
            body.velocity += masked(carried, body.free) * (1.0 - follow)

    def without_inherited(self, changes: Floats) -> Floats:
        """Of (..., bodies): those that take on another's motion get none of their own."""
        return changes * ~np.isin(np.arange(changes.shape[-1]), list(self.sources))


def _links(core: Core, parents: dict[int, int]) -> dict[int, list[tuple[int, int]]]:
    """For each body, those that are joined or glued to it or ride it, with the joint."""
    state, bonds, links = core.state, core.glue.bonds, defaultdict(list)
    joints = ((number, state.joints[number]) for number in range(len(state.joints)))
    pairs = [
        (each.a, each.b, number)
        for number, each in joints
        if is_working(state, each) and not _is_slack(state, number)
    ]
    pairs += [(a, b, _BOND) for a, b in np.c_[bonds.column("a"), bonds.column("b")].tolist()]
    pairs += [(parent, rider, _BOND) for rider, parent in parents.items()]
    for a, b, joint in pairs:
        links[a].append((b, joint))
        links[b].append((a, joint))
    return links


def _rows(state: State, index: int) -> list[JointRow]:
    joint = state.joints[index]
    return [state.joint_rows[joint.first_row + number] for number in range(joint.row_count)]


def _locks(state: State, index: int) -> list[JointRow]:
    return [row for row in _rows(state, index) if row.role == Role.LOCK]


def _is_slack(state: State, index: int) -> bool:
    """Whether it is a rope that does not pull yet, or a coupling, which takes nothing along."""
    return any(
        row.coordinate >= Coordinate.GEAR
        or (
            (row.coordinate, row.role) == (Coordinate.DISTANCE, Role.UPPER)
            and coordinate_of(state, index, Coordinate.DISTANCE) < _TAUT * row.target
        )
        for row in _rows(state, index)
    )


def _holds_in_place(state: State, joint: int) -> bool:
    """Unlike a spring or a rope."""
    return joint == _BOND or not all(is_angular(row.coordinate) for row in _locks(state, joint))


def _spins_freely(state: State, index: int, side: int) -> bool:
    """Whether a body's motion leaves the joint where it is, as a flywheel's does its hinge."""
    if index == _BOND:
        return False
    joint, body = state.joints[index], state.bodies[side]
    spin, pose = body.velocity.angular, measure(state, joint)
    least = _ON_AXIS * length(spin)
    speed = length(velocity_at(body, anchors_of(state, joint)[joint.b == side]))
    turning = (
        row_direction(row, pose) for row in _locks(state, index) if is_angular(row.coordinate)
    )
    return speed <= least * body.reach and all(abs(dot(axis, spin)) <= least for axis in turning)
