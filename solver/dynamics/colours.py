"""Gauss-Seidel sweeps, one colour at a time."""

from __future__ import annotations

from itertools import repeat
from typing import NamedTuple

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.grouping import sum_by
from ..algebra.vectors import einsum
from .colouring import colouring_of
from .constraints import Constraints
from .mobility import Mobility
from .space import Space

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


class _Normals(NamedTuple):
    """One colour's rows. Their impulses change by `wanted` less the speed that `read` measures."""

    earlier: Floats
    """The velocities written before this colour's, of which `sources` picks its own."""
    sources: Ints
    velocity: Floats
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
    same_limit: Floats | None
    """Which rows share a limit, if any do."""


class ColouredBlocks:
    """Arrays over rows are packed by colour. `velocity` is (slot, width), copies of slots last."""

    def __init__(
        self, rows: Constraints, mobility: Mobility, substep: float, substeps: int
    ) -> None:
        self._space, self._height = mobility.space, len(rows.rate)
        self._push_speed = PUSH_SPEED * mobility.metre
        space, width, normals = self._space, self._space.width, self._space.normals
        self.colouring = colouring = colouring_of(rows.slots, mobility.count, width)
        self._entries, size = colouring.entries, len(colouring.original) * width
        self._relay = np.zeros(size + self._entries.size, _REAL)
        self.velocity = self._relay[:size].reshape(-1, width)
        order, packed = colouring.order, colouring.packed
        last = space.roll if rows.grip[2].any() else space.slide
        self._friction = friction = slice(normals.stop, last.stop)
        self._limits = space.limit_of_row[: friction.stop - friction.start]

        def arranged(array: Floats) -> Floats:
            return array[..., : friction.stop, :].astype(_REAL).take(order, -1)

        jacobian = push = mobility.scaled(arranged(rows.jacobian), rows.slots.take(order, -1))
        if len(colouring.shared):
            push = jacobian * colouring.copies.repeat(width, 0).astype(_REAL)[:, None]
        self._normal_rows = jacobian[:, normals]
        self._packing = packed(
            np.arange(normals.stop * len(order)).reshape(normals.stop, len(order))
        )
        lower, upper = (arranged(bound[normals] * substep) for bound in (rows.lower, rows.upper))
        compliance, impulse = arranged(rows.compliance * substeps), arranged(rows.force * substep)
        step = _steps(space, jacobian, push, upper > lower, compliance)
        step[normals] *= upper > lower
        impulse[normals] *= upper > lower
        self._pushes = einsum("krn,rn->kn", jacobian, impulse)
        rate, drift, give = arranged(rows.rate), arranged(rows.drift), step * compliance

        self._rate, self._drift, self._step, self._give, self._pressure = (
            packed(each[normals]) for each in (rate, drift, step, give, impulse)
        )
        self._lower, self._upper, self._bias = packed(lower), packed(upper), self._rate
        self._room = packed(arranged(rows.gap[normals] / substep))
        self._one_sided = ((self._lower == 0) & (self._upper > 0)).astype(_REAL)
        self._bounded = bool(((upper > lower) & (upper < np.inf)).any())
        self._wanted, self._least, self._most, self._change, self._total_pressure = np.zeros(
            (5, len(self._rate)), _REAL
        )
        self._slip, self._slip_drift, self._slip_give, self._grip = (
            packed(each[friction]) for each in (rate * step, drift * step, give, impulse)
        )
        self._wanted_grip, self._total_grip = np.zeros((2, len(self._grip)), _REAL)
        grip = rows.grip.astype(_REAL).take(order, -1)[self._limits]
        self._colours = self._by_colour(jacobian * step, push, grip)

    def _by_colour(
        self, read: Floats, push: Floats, grip: Floats
    ) -> list[tuple[_Normals, Floats, _Friction]]:
        parted, views, friction = self.colouring.parted, self.colouring.views, self._friction
        size, stride = self.velocity.size, len(self._entries)
        normals = map(
            _Normals,
            [self._relay[: size + stride * span.start] for span in self.colouring.spans],
            self.colouring.sources,
            views(self._relay[size:]),
            parted(read[:, self._space.normals]),
            parted(push[:, self._space.normals]),
            views(self._wanted),
            views(self._least),
            [each if self._bounded else None for each in views(self._most)],
            views(self._change),
        )
        same_limit = np.equal.outer(self._limits, self._limits).astype(_REAL)
        frictions = map(
            _Friction,
            parted(read[:, friction]),
            parted(push[:, friction]),
            views(self._wanted_grip),
            views(self._grip),
            parted(grip),
            repeat(None if self._space.plane else same_limit),
        )
        return list(zip(normals, views(self._pressure), frictions, strict=True))

    def warm_start(self) -> Floats:
        original = self.colouring.original
        flat = np.bincount(self._entries.ravel(), self._pushes.ravel(), self.velocity.size)
        return sum_by(original, flat.reshape(self.velocity.shape).T, len(original)).T.astype(_REAL)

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
        closing = np.maximum(np.maximum(room, _PUSH * room), -self._push_speed)
        self._sweep(closing, self._give + (room < 0) * _REAL(_SOFTNESS), rubbing=False)

    def relax(self, time: float) -> None:
        """Move on by the present velocities, and then take the push back out of them."""
        self._spread()
        speed = einsum(
            "krn,kn->rn", self._normal_rows, self.velocity.take(self._entries, mode="wrap")
        )
        self._room += (speed.take(self._packing) + self._bias) * self._one_sided
        aim = self._slip + time * self._slip_drift + self._grip * self._slip_give
        np.subtract(self._grip, aim, self._wanted_grip)
        self._sweep(np.maximum(self._room, 0.0), self._give, rubbing=True)
        self._total_pressure += self._pressure
        self._total_grip += self._grip

    def _sweep(self, closing: Floats, forgotten: Floats, *, rubbing: bool) -> None:
        self._spread()
        pressure = self._pressure
        np.negative((self._bias + closing) * self._step + pressure * forgotten, self._wanted)
        np.subtract(self._lower, pressure, self._least)
        if self._bounded:
            np.subtract(self._upper, pressure, self._most)
        for normals, pressed, friction in self._colours:
            earlier, sources, velocity, read, push, wanted, least, most, change = normals
            earlier.take(sources, None, velocity, "wrap")  # Checking bounds would cost a copy.
            np.maximum(wanted - einsum("krn,kn->rn", read, velocity), least, out=change)
            if most is not None:
                np.minimum(change, most, out=change)
            velocity += einsum("krn,rn->kn", push, change)
            if rubbing:
                _rub(friction, pressed + change, velocity)
        self._relay[: self.velocity.size] = self._relay.take(self.colouring.latest, mode="wrap")
        pressure += self._change
        self._merge()

    def results(self) -> Floats:
        """(2, row, block): the last substep's impulses and the whole tick's, in the given order."""
        order, unpacked = self.colouring.order, self.colouring.unpacked
        result, normals = np.zeros((2, self._height, len(order))), self._space.normals
        if len(order):
            result[:, normals, order] = unpacked(self._pressure), unpacked(self._total_pressure)
            result[:, self._friction, order] = unpacked(self._grip), unpacked(self._total_grip)
        return result


def _rub(rows: _Friction, pressure: Floats, velocity: Floats) -> None:
    read, push, wanted, impulse, grip, same_limit = rows
    trial = wanted - einsum("krn,kn->rn", read, velocity)
    limit = einsum("rpn,pn->rn", grip, pressure)
    if same_limit is None:
        np.maximum(np.minimum(trial, limit, out=trial), -limit, out=trial)
    else:
        size = np.sqrt(same_limit.dot(trial * trial))
        size += _SMALL
        trial *= np.minimum(limit, size) / size
    velocity += einsum("krn,rn->kn", push, trial - impulse)
    impulse[:] = trial


def _steps(space: Space, jacobian: Floats, push: Floats, live: Flags, compliance: Floats) -> Floats:
    """A block's rows move together, so each takes a step that its neighbours cannot spoil."""
    step = np.empty_like(compliance)
    for rows, weight in ((space.normals, live), (space.friction, None)):
        coupling = np.einsum("krn,ksn->rsn", jacobian[:, rows], push[:, rows])
        own = np.einsum("rrn->rn", coupling)
        if weight is None:  # Twist and roll are in other units than slide.
            root = np.sqrt(own) + _SMALL
            bound = (np.abs(coupling) / root).sum(1) * root
        else:
            bound = (np.abs(coupling) * weight).sum(1)
        step[rows] = np.maximum(bound / _OVERRELAX, own)
    step += compliance
    for disc in (step[space.slide], step[space.roll]):
        disc[:] = disc.max(0, initial=0.0)
    return (step > 1e-24) / (step + _SMALL)
