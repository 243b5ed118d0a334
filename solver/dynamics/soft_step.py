"""The iterative solver, for piles and heaps: Erin Catto's soft step (Box2D v3).

A step is cut into substeps, each with a pass that pushes overlaps apart and one that takes that
push back out of the velocities. Joints' locks and springs are solved directly after every pass.
"""

from __future__ import annotations

import math
from enum import IntEnum

from ..algebra import tolerances as tol
from ..compiling import Chunk, Table, Team, inline, kernel, parallel, record
from ..compiling.layout import Lanes
from ..compiling.simd import (
    Pack,
    Wide,
    add_scaled,
    dot_wide,
    gather,
    if_less,
    least,
    most,
    scatter,
    spread,
    square_root,
)
from .constraints import Constraints, System
from .linkage_solver import Locks, correct_locks, factor_locks, find_linkages, finish_locks
from .simd_batches import Batches, WideRow, item_of, make_batches, pack_rows, unpack_rows

_BATCHES, _LINKAGES = 4, 3
"""The least that is worth handing to another core."""


class _Pass(IntEnum):
    WARM_UP = 0
    PUSH_APART = 1
    RELAX = 2


@record
class SoftStep:
    batches: Batches
    locks: Locks
    change: Table[Pack]
    travel: Table[Pack]
    """As the constraints', in the batches' units."""
    earlier: Table[Pack]
    """`change` a substep ago. The difference is what the present impulses do in a substep."""
    substep: float
    push_speed: float
    discs: int


@kernel
def solve_soft_step(
    team: Team,
    soft: SoftStep,
    system: System,
    constraints: Constraints,
    duration: float,
    substeps: int,
) -> None:
    _prepare(team, soft, system, constraints, duration, substeps)
    change, locks, linkages = soft.change, soft.locks, len(soft.locks.first_links)
    for step in range(1, substeps + 1):
        _iterate(team, soft, _Pass.PUSH_APART, step)
        correct_locks(team, 0, linkages, _LINKAGES, locks, system, constraints, change, step, 0.0)
        _iterate(team, soft, _Pass.RELAX, step)
        correct_locks(team, 0, linkages, _LINKAGES, locks, system, constraints, change, step, 1.0)
    for slot in range(1, len(constraints.change)):
        constraints.change[slot] = item_of(change, slot) * locks.root
        constraints.travel[slot] = item_of(soft.travel, slot) * (locks.root * soft.substep)
    finish_locks(team, 0, linkages, _LINKAGES, locks, constraints)
    unpack_rows(team, 0, len(soft.batches.batches), _BATCHES, soft.batches, constraints)


@kernel
def _prepare(
    team: Team,
    soft: SoftStep,
    system: System,
    constraints: Constraints,
    duration: float,
    substeps: int,
) -> None:
    batches, locks = soft.batches, soft.locks
    constraints.substep = soft.substep = duration / substeps
    batches.duration, batches.substeps = duration, substeps
    locks.root, locks.duration, locks.substeps = math.sqrt(batches.unit_mass), duration, substeps
    make_batches(batches, constraints, soft.discs)
    size = batches.packs + len(batches.regions)
    soft.change.resize(size)
    soft.travel.resize(size)
    soft.earlier.resize(size)
    for index in range(size):
        soft.change[index].all = soft.travel[index].all = soft.earlier[index].all = spread(0.0)
    pack_rows(team, 0, len(batches.batches), _BATCHES, batches, constraints)
    find_linkages(locks, system, constraints)
    factor_locks(
        team, 0, len(locks.first_links), _LINKAGES, locks, system, constraints, soft.earlier
    )
    _iterate(team, soft, _Pass.WARM_UP, 0)


@kernel
def _iterate(team: Team, soft: SoftStep, kind: int, step: int) -> None:
    first, count = 0, soft.batches.pieces
    while count:
        _iterate_regions(team, first, first + count, 1, soft, kind, step)
        first, count = first + count, count // 2


@parallel
def _iterate_regions(chunk: Chunk, soft: SoftStep, kind: int, step: int) -> None:
    """The first to come to a body also moves it on."""
    own, change, earlier = soft.batches, soft.change, soft.earlier
    for region in range(chunk.first, chunk.end):
        first, end = own.regions[region], own.regions[region + 1]
        packs = range(region * own.piece_packs, min((region + 1) * own.piece_packs, own.packs))
        if kind == _Pass.WARM_UP:
            _warm_start(soft, first, end)
        elif kind == _Pass.PUSH_APART:
            for index in packs:
                now = change[index].all
                change[index].all, earlier[index].all = now + (now - earlier[index].all), now
            _push_apart(soft, first, end, step)
        else:
            for index in packs:
                soft.travel[index].all += change[index].all
            _relax(soft, first, end, step * soft.substep)


@kernel
def _warm_start(soft: SoftStep, start: int, end: int) -> None:
    for number in range(start, end):
        batch = soft.batches.batches[number]
        a, b = gather(soft.earlier, batch.a), gather(soft.earlier, batch.b)
        for index in range(batch.first, batch.end):
            row = soft.batches.rows[index]
            back = spread(0.0) - row.impulse.all
            a, b = add_scaled(a, row.a, back), add_scaled(b, row.b, back)
        scatter(soft.earlier, batch.a, a)
        scatter(soft.earlier, batch.b, b)


@inline
def _speed(row: WideRow, a: Wide, b: Wide) -> Lanes:
    return dot_wide(row.a, a) + dot_wide(row.b, b)


@inline
def _solve_row(row: WideRow, speed: Lanes, bias: Lanes, forgotten: Lanes) -> Lanes:
    """Returns the change of its impulse."""
    before = row.impulse.all
    trial = before - before * forgotten - bias * row.mass.all - speed * row.mass.all
    row.impulse.all = least(most(trial, row.lower.all), row.upper.all)
    return row.impulse.all - before


@kernel
def _push_apart(soft: SoftStep, start: int, end: int, step: int) -> None:
    """Without friction."""
    time, before, zero = spread(step * soft.substep), spread(step - 1.0), spread(0.0)
    fallen, fastest = spread(0.5 * step * (step - 1) * soft.substep), spread(-soft.push_speed)
    for number in range(start, end):
        batch = soft.batches.batches[number]
        gone_a, gone_b = gather(soft.travel, batch.a), gather(soft.travel, batch.b)
        a, b = gather(soft.change, batch.a), gather(soft.change, batch.b)
        for index in range(batch.first, batch.normals_end):
            row = soft.batches.rows[index]
            bias, lightness = row.rate.all + time * row.drift.all, row.lightness.all
            room = row.gap.all + before * row.rate.all + fallen * row.drift.all
            room = if_less(zero, lightness, room + _speed(row, gone_a, gone_b), zero)
            closing = most(most(room, spread(tol.PUSH) * room), fastest)
            forgotten = row.give.all + if_less(room, zero, spread(tol.SOFTNESS), zero)
            speed = _speed(row, a, b)
            more = _solve_row(row, speed, bias + closing, forgotten)
            room = if_less(zero, lightness, room + (speed + bias) + more * lightness, zero)
            row.bias.all = bias + most(room, zero)
            a, b = add_scaled(a, row.a, more), add_scaled(b, row.b, more)
        scatter(soft.change, batch.a, a)
        scatter(soft.change, batch.b, b)


@kernel
def _relax(soft: SoftStep, start: int, end: int, time: float) -> None:
    rows, now = soft.batches.rows, spread(time)
    for number in range(start, end):
        batch, pressure, twist = soft.batches.batches[number], spread(0.0), spread(0.0)
        a, b = gather(soft.change, batch.a), gather(soft.change, batch.b)
        for index in range(batch.first, batch.normals_end):
            row = rows[index]
            more = _solve_row(row, _speed(row, a, b), row.bias.all, row.give.all)
            a, b = add_scaled(a, row.a, more), add_scaled(b, row.b, more)
            row.total.all += row.impulse.all
            pressure += row.impulse.all
            twist += row.impulse.all * row.twist_grip.all
        index = batch.normals_end
        for kind in range(3):
            grip = batch.roll_grip.all if kind else batch.slide_grip.all
            limit = twist if kind == 1 else pressure * grip
            if batch.frictions[kind] == 1:
                wanted = _wanted(rows[index], now, a, b)
                a, b = _solve_friction(
                    rows[index], least(most(wanted, spread(0.0) - limit), limit), a, b
                )
            elif batch.frictions[kind]:
                first, second = _wanted(rows[index], now, a, b), _wanted(rows[index + 1], now, a, b)
                size = square_root(first * first + second * second + spread(1e-36))
                share = least(limit / size, spread(1.0))
                a, b = _solve_friction(rows[index], first * share, a, b)
                a, b = _solve_friction(rows[index + 1], second * share, a, b)
            index += batch.frictions[kind]
        scatter(soft.change, batch.a, a)
        scatter(soft.change, batch.b, b)


@inline
def _wanted(row: WideRow, time: Lanes, a: Wide, b: Wide) -> Lanes:
    bias, before = row.rate.all + time * row.drift.all, row.impulse.all
    return before - before * row.give.all - bias * row.mass.all - _speed(row, a, b) * row.mass.all


@inline
def _solve_friction(row: WideRow, impulse: Lanes, a: Wide, b: Wide) -> tuple[Wide, Wide]:
    more, row.impulse.all = impulse - row.impulse.all, impulse
    row.total.all += impulse
    return add_scaled(a, row.a, more), add_scaled(b, row.b, more)
