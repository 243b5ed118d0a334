"""Share the pieces' needs out over their bonds."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Flags, Floats
from ...algebra.gradients import conjugate_gradients
from ...algebra.grouping import sum_by
from ...algebra.vectors import TINY, apply, cross, dot, length, unit
from ..bodies import Bodies
from .bonds import Bonds, Glue

_CRUSH_SHARE = 0.05
"""Like mortar, glue bears far more when it is pressed than when it is pulled."""
_FRICTION = 0.5
_TOLERANCE = 2e-3
"""Of what a piece's bonds can bear."""
_FLOW_STEPS, _ELASTIC_STEPS = 200, 1500


class Stress:
    """Over the `solved` bodies, and one more node for whatever they are anchored to.

    Loads are (2, bond): the force and the torque that count towards breaking.
    """

    def __init__(
        self, glue: Glue, bonds: Bonds, bodies: Bodies, need: Floats, solved: Flags
    ) -> None:
        self._glue, self._bonds = glue, bonds
        self._index = index = np.append(solved.nonzero()[0], -1)
        node = np.full(bodies.capacity, len(index) - 1)
        node[index] = np.arange(len(index))
        self._ends, self._need = node[bonds.bodies], need.take(index, -1)
        self._levers = bonds.levers(bodies)
        self._normal = apply(bodies.matrix.take(bonds.bodies[0], -1), bonds.normal)
        self._cluster, self._position = glue.cluster[index], bodies.position.take(index, -1)
        mass = np.where((solved & ~bodies.pinned)[index], bodies.mass[index], 0.0)
        self._share = mass / (np.bincount(self._cluster, mass)[self._cluster] + TINY)
        force = bonds.strength * bonds.area + TINY
        self.limits = np.array([force, 0.5 * force * np.sqrt(bonds.area)])
        self._tolerance = _TOLERANCE * self._at_nodes(self.limits[:, None].repeat(2, 1))

    def _at_nodes(self, values: Floats) -> Floats:
        return sum_by(self._ends, values, len(self._index))

    def _inverse(self, diagonal: Floats) -> Floats:
        scale = 1 / (self._at_nodes(diagonal) + TINY)
        scale[:, -1] = 0.0
        return scale

    def _balanced(self, wanted: Floats) -> Floats:
        """Nothing holds a free cluster, so its needs must cancel."""
        total = sum_by(self._cluster, wanted, len(self._glue.cluster))
        return wanted - total.take(self._cluster, -1) * self._share

    def overwhelmed(self, fresh: float) -> Flags:
        """The bonds of each piece that is struck harder than all of them together can bear."""
        struck = _TOLERANCE * fresh * length(self._need[:3]) > self._tolerance[0]
        struck[-1] = False
        return struck[self._ends].any(0)

    def blows(self) -> Floats:
        """(3, bond): the direction of the greatest need in each one's cluster."""
        order = np.argsort(length(self._need[:3, :-1]))
        hardest = np.zeros(len(self._glue.cluster), int)
        hardest[self._cluster[order]] = order
        return unit(self._need[:3].take(hardest[self._cluster[self._ends.min(0)]], -1))

    def quick_loads(self) -> Floats:
        """Forces flow through the bonds as a current does through resistors, and then so does the
        torque that is left over. That is in equilibrium, but no two bonds act as a couple, so it
        overrates the torques."""
        force = self._flow(0, self._need[:3])
        turning = cross(self._levers, np.stack([-force, force], 1))
        return self._loads(force, self._flow(1, self._need[3:] - self._at_nodes(turning)))

    def _flow(self, kind: int, wanted: Floats) -> Floats:
        """What each bond gives its second body."""
        area, size, potentials = self._bonds.area, len(self._index), self._glue.potentials[kind]
        first, second = self._ends[:, None] + size * np.arange(3)[:, None]

        def currents(potential: Floats) -> Floats:
            return (potential.take(second) - potential.take(first)) * area

        def inflow(potential: Floats) -> Floats:
            current = currents(potential).ravel()
            total = np.bincount(second.ravel(), current, 3 * size)
            return (total - np.bincount(first.ravel(), current, 3 * size)).reshape(3, size)

        scale, guess = self._inverse(np.array([[area, area]])), potentials.take(self._index, -1)
        potentials[:, self._index] = found = conjugate_gradients(
            inflow, scale, self._balanced(wanted), guess, self._tolerance[kind], _FLOW_STEPS
        )
        return currents(found)

    def elastic_loads(self) -> Floats:
        """Each bond as a thin elastic pad. This is right in bending too, and far slower."""
        area, levers = self._bonds.area, self._levers
        bending = area * area / 8

        def wrenches(shift: Floats) -> tuple[Floats, Floats]:
            ends = shift.take(self._ends, -1)
            moved = ends[:3] + cross(ends[3:], levers)
            return (moved[:, 1] - moved[:, 0]) * area, (ends[3:, 1] - ends[3:, 0]) * bending

        def given(shift: Floats) -> Floats:
            force, torque = (np.stack([-each, each], 1) for each in wrenches(shift))
            return self._at_nodes(np.concatenate([force, torque + cross(levers, force)]))

        force = self._balanced(self._need[:3])
        moment = cross(self._position, force)
        wanted = np.concatenate([force, self._balanced(self._need[3:] + moment) - moment])
        turning = bending + area * (dot(levers, levers) - levers * levers)
        scale = self._inverse(np.concatenate([np.broadcast_to(area, turning.shape), turning]))
        tolerance = 0.1 * self._tolerance.repeat(3, 0)
        shift = conjugate_gradients(given, scale, wanted, 0 * wanted, tolerance, _ELASTIC_STEPS)
        return self._loads(*wrenches(shift))

    def _loads(self, force: Floats, torque: Floats) -> Floats:
        """What presses a bond together helps it against shear and bending."""
        pressing = np.maximum(dot(force, self._normal), 0.0)
        shear = length(force - self._normal * pressing) - _FRICTION * pressing
        bending = length(torque) - 0.5 * pressing * np.sqrt(self._bonds.area)
        return np.array([np.maximum(shear, _CRUSH_SHARE * pressing), np.maximum(bending, 0.0)])
