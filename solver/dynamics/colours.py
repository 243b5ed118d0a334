"""Gauss-Seidel sweeps by colours. Blocks of one colour share no body, so each is one batch."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.graphs import colour_edges
from ..algebra.grouping import ranks, run_starts, sum_by
from ..algebra.vectors import clamp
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
_CROWDED = 16
"""A body with more blocks than this is split (Tonge et al. 2012), or each would cost a colour."""
_REAL = np.float32
_SMALL = _REAL(1e-30)


@dataclass
class _Colour:
    """Views of one colour's share of the arrays."""

    entries: Ints
    normal: Floats
    normal_push: Floats
    friction: Floats
    friction_push: Floats
    impulse: Floats
    step: Floats
    aim: Floats
    keep: Floats
    lower: Floats
    upper: Floats
    grip: Floats


class ColouredBlocks:
    """Arrays are (row, block), sorted by colour. `velocity` is (slot, 6), copies of slots last."""

    def __init__(
        self, rows: Constraints, mobility: Mobility, substep: float, substeps: int
    ) -> None:
        self.substep = substep
        outside = mobility.count
        slots, copies = self._split_crowded(rows.slots, outside)
        self.velocity = np.zeros((len(self.original), 6), _REAL)
        colour = _colours(slots, outside, len(self.original))
        self.order = order = np.argsort(colour, kind="stable")
        used = slice(ROWS if rows.grip[2].any() else ROLL.start)

        def arranged(array: Floats) -> Floats:
            return array[..., used, :].astype(_REAL).take(order, -1)

        self.jacobian = mobility.scaled(arranged(rows.jacobian), rows.slots[:, order])
        self.push = self.jacobian
        if len(self.shared):
            self.push = self.jacobian * copies[:, order].repeat(6, 0).astype(_REAL)[:, None]
        self.entries = (slots[:, None, order] * 6 + np.arange(6)[:, None]).reshape(12, len(order))
        self.rate, self.drift = arranged(rows.rate), arranged(rows.drift)
        self.gap, self.one_sided = arranged(rows.gap)[NORMALS], rows.one_sided[NORMALS][:, order]
        self.impulse = arranged(rows.force * substep)
        self.total = np.zeros_like(self.impulse)
        lower, upper = (arranged(bound * substep)[NORMALS] for bound in (rows.lower, rows.upper))
        compliance = arranged(rows.compliance * substeps)
        self.step = self._steps(upper > lower, compliance)
        self.rigid_keep = 1 - self.step[NORMALS] * compliance[NORMALS]
        self.slip = (self.step * compliance)[TWIST:] if compliance[TWIST:].any() else None
        self.aim, self.keep = np.zeros_like(self.impulse), np.ones_like(self.gap)
        arrays = (
            self.entries,
            self.jacobian[:, NORMALS],
            self.push[:, NORMALS],
            self.jacobian[:, TWIST:],
            self.push[:, TWIST:],
            *(self.impulse, self.step, self.aim, self.keep, lower, upper),
            rows.grip.astype(_REAL).take(order, -1)[: 3 if used.stop == ROWS else 2],
        )
        bounds = [*run_starts(colour[order]).tolist(), len(order)]
        self.colours = [
            _Colour(*[array[..., start:end] for array in arrays]) for start, end in pairwise(bounds)
        ]
        for each in self.colours:
            each.entries = np.ascontiguousarray(each.entries)

    def _split_crowded(self, slots: Ints, outside: int) -> tuple[Ints, Ints]:
        """Deal a crowded body's blocks out to copies of it, each with a share of its mass."""
        degree = np.bincount(slots.ravel(), minlength=outside + 1)
        degree[outside] = 0
        self.copies = np.where(degree > _CROWDED, -(-degree // (_CROWDED - 4)), 1)
        extra = self.copies - 1
        every = np.arange(outside + 1)
        self.original = np.concatenate([every, every.repeat(extra)])
        self.shared = (self.copies[self.original] > 1).nonzero()[0]
        if not len(self.shared):
            return slots, self.copies[slots]
        copy = ranks(slots.ravel()).reshape(slots.shape) % self.copies[slots]
        first_copy = outside + 1 + extra.cumsum() - extra
        return np.where(copy == 0, slots, first_copy[slots] + copy - 1), self.copies[slots]

    def _steps(self, live: Flags, compliance: Floats) -> Floats:
        """A block's rows move together, so each takes a step that its neighbours cannot spoil."""
        step = np.empty_like(self.impulse)
        for rows, weight in ((NORMALS, live), (slice(TWIST, None), None)):
            coupling = np.einsum("krn,ksn->rsn", self.jacobian[:, rows], self.push[:, rows])
            own = np.einsum("rrn->rn", coupling)
            if weight is None:  # Twist and roll are in other units than slide.
                root = np.sqrt(own) + _SMALL
                bound = (np.abs(coupling) / root).sum(1) * root
            else:
                bound = (np.abs(coupling) * weight).sum(1)
            step[rows] = np.maximum(bound / _OVERRELAX, own)
        step += compliance
        discs = step[TWIST + 1 :].reshape((len(step) - TWIST) // 2, 2, len(self.order))
        discs[:] = discs.max(1, keepdims=True)
        return (step > 1e-24) / (step + _SMALL)

    def warm_start(self) -> Floats:
        pushes = np.einsum("krn,rn->kn", self.jacobian, self.impulse)
        flat = np.bincount(self.entries.ravel(), pushes.ravel(), self.velocity.size)
        return sum_by(self.original, flat.reshape(-1, 6).T, len(self.original)).T.astype(_REAL)

    def _spread(self) -> None:
        """Whatever happened to a split body between sweeps happened to its first copy."""
        if len(self.shared):
            self.velocity[self.shared] = self.velocity[self.original[self.shared]]

    def close_gaps(self, time: float) -> None:
        self._spread()
        speed = np.einsum("krn,kn->rn", self.jacobian[:, NORMALS], self.velocity.take(self.entries))
        speed += self.rate[NORMALS] + time * self.drift[NORMALS]
        self.gap += self.substep * speed * self.one_sided

    def sweep(self, time: float, *, relaxing: bool) -> None:
        self._spread()
        bias = self.rate + time * self.drift
        room = self.gap * (1 / self.substep)
        if relaxing:
            bias[NORMALS] += np.maximum(room, 0.0)
            self.keep[:] = self.rigid_keep
        else:
            bias[NORMALS] += np.maximum(np.maximum(room, _PUSH * room), -PUSH_SPEED)
            self.keep[:] = self.rigid_keep - (room < 0) * _REAL(_SOFTNESS)
        np.multiply(bias, self.step, self.aim)
        if relaxing and self.slip is not None:
            self.aim[TWIST:] += self.impulse[TWIST:] * self.slip
        flat = self.velocity.reshape(-1)
        for colour in self.colours:
            velocity = flat.take(colour.entries)
            _push_apart(colour, velocity)
            if relaxing:
                _rub(colour, velocity)
            flat[colour.entries] = velocity
        if len(self.shared):
            first = self.original[self.shared]
            total = sum_by(first, self.velocity[self.shared].T, len(self.copies))
            self.velocity[first] = (total[:, first] / self.copies[first]).T

    def results(self) -> Floats:
        """(2, row, block): the last substep's impulses and the whole tick's, in the given order."""
        result = np.zeros((2, ROWS, len(self.order)))
        result[:, : len(self.impulse), self.order] = self.impulse, self.total
        return result


def _colours(slots: Ints, outside: int, nodes: int) -> Ints:
    """Contacts with scenery come last, so that they have the last word."""
    with_scenery = (slots == outside).any(0)
    ends = np.where(slots == outside, slots[::-1], slots) + nodes * with_scenery
    return colour_edges(ends, 2 * nodes) + 64 * with_scenery


def _push_apart(colour: _Colour, velocity: Floats) -> None:
    old = colour.impulse[NORMALS]
    new = old * colour.keep - colour.aim[NORMALS]
    new -= colour.step[NORMALS] * np.einsum("krn,kn->rn", colour.normal, velocity)
    new = clamp(new, colour.lower, colour.upper)
    velocity += np.einsum("krn,rn->kn", colour.normal_push, new - old)
    old[:] = new


def _rub(colour: _Colour, velocity: Floats) -> None:
    old = colour.impulse[TWIST:]
    new = old - colour.aim[TWIST:]
    new -= colour.step[TWIST:] * np.einsum("krn,kn->rn", colour.friction, velocity)
    limit = np.einsum("fpn,pn->fn", colour.grip, colour.impulse[NORMALS])
    new[0] = clamp(new[0], -limit[0], limit[0])
    first, second = new[1::2], new[2::2]
    scale = np.minimum(limit[1:], size := np.sqrt(first * first + second * second) + _SMALL) / size
    first *= scale
    second *= scale
    velocity += np.einsum("krn,rn->kn", colour.friction_push, new - old)
    old[:] = new
