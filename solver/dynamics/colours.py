"""Gauss-Seidel sweeps, one colour at a time."""

from __future__ import annotations

from itertools import repeat
from typing import NamedTuple

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.grouping import sum_by
from ..algebra.vectors import einsum
from .colouring import Colouring
from .constraints import NORMALS, ROLL, ROWS, TWIST, Constraints
from .mobility import Mobility

PUSH_SPEED = 1.0
"""In m/s or rad/s: the fastest that an overlap is pushed apart."""
_PUSH = 0.05
"""The share of an overlap that one substep removes."""
_SOFTNESS = 0.04
"""The share of its impulse that a pushing contact forgets each substep, which damps swaying.

Tall stacks shake ever harder once it falls below half of the push.
"""
SAG = 2.5
"""The two make a contact sink by this times its force over its mass, times the substep squared."""
_OVERRELAX = 1.4
_REAL = np.float32
_SMALL = _REAL(1e-30)
_LIMIT_OF_ROW = [0, 1, 1, 2, 2]
_SAME_LIMIT = np.equal.outer(_LIMIT_OF_ROW, _LIMIT_OF_ROW).astype(_REAL)


class _Normals(NamedTuple):
    """One colour's rows. Their impulses change by `wanted` less the speed that `read` measures."""

    entries: Ints
    read: Floats
    push: Floats
    wanted: Floats
    least: Floats
    most: Floats | None
    change: Floats


class _Friction(NamedTuple):
    read: Floats
    push: Floats
    wanted: Floats
    impulse: Floats
    grip: Floats
    same_limit: Floats


class ColouredBlocks:
    """Arrays over rows are packed by colour. `velocity` is (slot, 6), copies of slots last."""

    def __init__(
        self, rows: Constraints, mobility: Mobility, substep: float, substeps: int
    ) -> None:
        self.substep = substep
        self.colouring = colouring = Colouring(rows.slots, mobility.count)
        self.velocity = np.zeros((len(colouring.original), 6), _REAL)
        order, packed = colouring.order, colouring.packed
        self._friction = friction = slice(TWIST, ROWS if rows.grip[2].any() else ROLL.start)

        def arranged(array: Floats) -> Floats:
            return array[..., : friction.stop, :].astype(_REAL).take(order, -1)

        jacobian = push = mobility.scaled(arranged(rows.jacobian), rows.slots.take(order, -1))
        if len(colouring.shared):
            push = jacobian * colouring.copies.repeat(6, 0).astype(_REAL)[:, None]
        self._entries = (colouring.slots[:, None] * 6 + np.arange(6)[:, None]).reshape(
            12, len(order)
        )
        self._normal_rows = jacobian[:, NORMALS]
        self._packing = packed(
            np.arange(NORMALS.stop * len(order)).reshape(NORMALS.stop, len(order))
        )
        lower, upper = (arranged(bound[NORMALS] * substep) for bound in (rows.lower, rows.upper))
        compliance, impulse = arranged(rows.compliance * substeps), arranged(rows.force * substep)
        step = _steps(jacobian, push, upper > lower, compliance)
        step[NORMALS] *= upper > lower
        impulse[NORMALS] *= upper > lower
        self._pushes = einsum("krn,rn->kn", jacobian, impulse)
        rate, drift, give = arranged(rows.rate), arranged(rows.drift), step * compliance

        self._rate, self._drift, self._step, self._give, self._pressure = (
            packed(each[NORMALS]) for each in (rate, drift, step, give, impulse)
        )
        self._lower, self._upper, self._bias = packed(lower), packed(upper), self._rate
        self._room = packed(arranged(rows.gap[NORMALS] / substep))
        self._one_sided = ((self._lower == 0) & (self._upper > 0)).astype(_REAL)
        self._bounded = bool(((upper > lower) & (upper < np.inf)).any())
        self._wanted, self._least, self._most, self._change, self._total_pressure = np.zeros(
            (5, len(self._rate)), _REAL
        )
        self._slip, self._slip_drift, self._slip_give, self._grip = (
            packed(each[friction]) for each in (rate * step, drift * step, give, impulse)
        )
        self._wanted_grip, self._total_grip = np.zeros((2, len(self._grip)), _REAL)
        grip = rows.grip.astype(_REAL).take(order, -1)[_LIMIT_OF_ROW[: friction.stop - TWIST]]
        self._colours = self._by_colour(jacobian * step, push, grip)

    def _by_colour(
        self, read: Floats, push: Floats, grip: Floats
    ) -> list[tuple[_Normals, Floats, _Friction]]:
        parted, views, friction = self.colouring.parted, self.colouring.views, self._friction
        normals = map(
            _Normals,
            parted(self._entries),
            parted(read[:, NORMALS]),
            parted(push[:, NORMALS]),
            views(self._wanted),
            views(self._least),
            [each if self._bounded else None for each in views(self._most)],
            views(self._change),
        )
        frictions = map(
            _Friction,
            parted(read[:, friction]),
            parted(push[:, friction]),
            views(self._wanted_grip),
            views(self._grip),
            parted(grip),
            repeat(_SAME_LIMIT[: len(grip), : len(grip)].copy()),
        )
        return list(zip(normals, views(self._pressure), frictions, strict=True))

    def warm_start(self) -> Floats:
        original = self.colouring.original
        flat = np.bincount(self._entries.ravel(), self._pushes.ravel(), self.velocity.size)
        return sum_by(original, flat.reshape(-1, 6).T, len(original)).T.astype(_REAL)

    def _spread(self) -> None:
        """Whatever happened to a split body between sweeps happened to its first copy."""
        if len(shared := self.colouring.shared):
            self.velocity[shared] = self.velocity[self.colouring.original[shared]]

    def _merge(self) -> None:
        if len(shared := self.colouring.shared):
            first, counts = self.colouring.original[shared], self.colouring.counts
            total = sum_by(first, self.velocity[shared].T, len(counts))
            self.velocity[first] = (total[:, first] / counts[first]).T

    def push_apart(self, time: float) -> None:
        """The sweep that takes overlaps out, without friction."""
        self._bias, room = self._rate + time * self._drift, self._room
        closing = np.maximum(np.maximum(room, _PUSH * room), -PUSH_SPEED)
        self._sweep(closing, self._give + (room < 0) * _REAL(_SOFTNESS), rubbing=False)

    def relax(self, time: float) -> None:
        """Move on by the present velocities, and then take the push back out of them."""
        self._spread()
        speed = einsum("krn,kn->rn", self._normal_rows, self.velocity.take(self._entries))
        self._room += (speed.take(self._packing) + self._bias) * self._one_sided
        aim = self._slip + time * self._slip_drift + self._grip * self._slip_give
        np.subtract(self._grip, aim, self._wanted_grip)
        self._sweep(np.maximum(self._room, 0.0), self._give, rubbing=True)
        self._total_pressure += self._pressure
        self._total_grip += self._grip

    def _sweep(self, closing: Floats, forgotten: Floats, *, rubbing: bool) -> None:
        self._spread()
        pressure, flat = self._pressure, self.velocity.reshape(-1)
        np.negative((self._bias + closing) * self._step + pressure * forgotten, self._wanted)
        np.subtract(self._lower, pressure, self._least)
        if self._bounded:
            np.subtract(self._upper, pressure, self._most)
        for (entries, read, push, wanted, least, most, change), pressed, friction in self._colours:
            velocity = flat.take(entries)
            np.maximum(wanted - einsum("krn,kn->rn", read, velocity), least, out=change)
            if most is not None:
                np.minimum(change, most, out=change)
            velocity += einsum("krn,rn->kn", push, change)
            if rubbing:
                _rub(friction, pressed + change, velocity)
            flat[entries] = velocity
        pressure += self._change
        self._merge()

    def results(self) -> Floats:
        """(2, row, block): the last substep's impulses and the whole tick's, in the given order."""
        order, unpacked = self.colouring.order, self.colouring.unpacked
        result = np.zeros((2, ROWS, len(order)))
        if len(order):
            result[:, NORMALS, order] = unpacked(self._pressure), unpacked(self._total_pressure)
            result[:, self._friction, order] = unpacked(self._grip), unpacked(self._total_grip)
        return result


def _rub(rows: _Friction, pressure: Floats, velocity: Floats) -> None:
    read, push, wanted, impulse, grip, same_limit = rows
    trial = wanted - einsum("krn,kn->rn", read, velocity)
    size = np.sqrt(same_limit.dot(trial * trial))
    size += _SMALL
    trial *= np.minimum(einsum("rpn,pn->rn", grip, pressure), size) / size
    velocity += einsum("krn,rn->kn", push, trial - impulse)
    impulse[:] = trial


def _steps(jacobian: Floats, push: Floats, live: Flags, compliance: Floats) -> Floats:
    """A block's rows move together, so each takes a step that its neighbours cannot spoil."""
    step = np.empty_like(compliance)
    for rows, weight in ((NORMALS, live), (slice(TWIST, None), None)):
        coupling = np.einsum("krn,ksn->rsn", jacobian[:, rows], push[:, rows])
        own = np.einsum("rrn->rn", coupling)
        if weight is None:  # Twist and roll are in other units than slide.
            root = np.sqrt(own) + _SMALL
            bound = (np.abs(coupling) / root).sum(1) * root
        else:
            bound = (np.abs(coupling) * weight).sum(1)
        step[rows] = np.maximum(bound / _OVERRELAX, own)
    step += compliance
    discs = step[TWIST + 1 :].reshape((len(step) - TWIST) // 2, 2, step.shape[1])
    discs[:] = discs.max(1, keepdims=True)
    return (step > 1e-24) / (step + _SMALL)
