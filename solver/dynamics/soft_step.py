"""The iterative solver, for piles and heaps: Erin Catto's soft step (Box2D v3).

A step is cut into substeps, each with a pass that pushes overlaps apart and one that takes that
push back out of the velocities. Joints' locks and springs are solved directly after every pass.
"""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..compiling import Chunk, Table, Team, inline, kernel, parallel, record
from ..compiling.lanes import (
    STRIDE,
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
from ..compiling.layout import LANES, Lanes
from .batches import Batches, WideRow, item_of, make_batches, pack_rows, unpack_rows
from .locks import Locks, correct_locks, factor_locks, find_linkages
from .problem import Problem, System

_BATCHES_TO_PACK, _BATCHES_TO_SOLVE, _LINKAGES = 4, 16, 3
"""The least that is worth handing to another core."""


@record
class SoftStep:
    batches: Batches
    locks: Locks
    change: Table[Pack]
    travel: Table[Pack]
    """As the problem's, in the batches' units."""
    warm: Table[Pack]
    """What the present impulses do in one substep."""
    substep: float
    unit_mass: float
    push_speed: float
    discs: int


@kernel
def solve_softly(
    team: Team, soft: SoftStep, system: System, problem: Problem, duration: float, substeps: int
) -> None:
    change, travel, warm = soft.change, soft.travel, soft.warm
    _prepare(team, soft, system, problem, duration, substeps)
    colours, locks, linkages = soft.batches.colours, soft.locks, len(soft.locks.first_links)
    for step in range(1, substeps + 1):
        time = step * soft.substep
        for index in range(len(change)):
            warm[index].all, change[index].all = (
                change[index].all,
                change[index].all + warm[index].all,
            )
        for colour in range(len(colours) - 1):
            _push_apart(team, colours[colour], colours[colour + 1], _BATCHES_TO_SOLVE, soft, step)
        correct_locks(team, 0, linkages, _LINKAGES, locks, system, problem, change, time, 0.0)
        for index in range(len(change)):
            travel[index].all += change[index].all
        for colour in range(len(colours) - 1):
            _relax(team, colours[colour], colours[colour + 1], _BATCHES_TO_SOLVE, soft, time)
        correct_locks(team, 0, linkages, _LINKAGES, locks, system, problem, change, time, 1.0)
        for index in range(len(change)):
            warm[index].all = change[index].all - warm[index].all
    for slot in range(1, len(problem.change)):
        problem.change[slot] = item_of(change, slot) * locks.root
        problem.travel[slot] = item_of(travel, slot) * (locks.root * soft.substep)
    unpack_rows(team, 0, len(soft.batches.batches), _BATCHES_TO_PACK, soft.batches, problem)


@kernel
def _prepare(
    team: Team, soft: SoftStep, system: System, problem: Problem, duration: float, substeps: int
) -> None:
    batches, locks, size = soft.batches, soft.locks, len(problem.change) * STRIDE // LANES + 1
    problem.substep = soft.substep = duration / substeps
    batches.unit_mass, batches.duration, batches.substeps = soft.unit_mass, duration, substeps
    locks.root, locks.substeps = math.sqrt(soft.unit_mass), substeps
    soft.change.resize(size)
    soft.travel.resize(size)
    soft.warm.resize(size)
    for index in range(size):
        soft.change[index].all = soft.travel[index].all = soft.warm[index].all = spread(0.0)
    make_batches(batches, problem, soft.discs)
    pack_rows(team, 0, len(batches.batches), _BATCHES_TO_PACK, batches, problem)
    find_linkages(locks, system, problem)
    factor_locks(team, 0, len(locks.first_links), _LINKAGES, locks, system, problem, soft.warm)
    for colour in range(len(batches.colours) - 1):
        _warm_up(
            team, batches.colours[colour], batches.colours[colour + 1], _BATCHES_TO_SOLVE, soft
        )


@parallel
def _warm_up(chunk: Chunk, soft: SoftStep) -> None:
    for number in range(chunk.first, chunk.end):
        batch = soft.batches.batches[number]
        a, b = gather(soft.warm, batch.a), gather(soft.warm, batch.b)
        for index in range(batch.first, batch.end):
            row = soft.batches.rows[index]
            a, b = add_scaled(a, row.a, row.impulse.all), add_scaled(b, row.b, row.impulse.all)
        scatter(soft.warm, batch.a, a)
        scatter(soft.warm, batch.b, b)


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


@parallel
def _push_apart(chunk: Chunk, soft: SoftStep, step: int) -> None:
    """Without friction."""
    time, before, zero = spread(step * soft.substep), spread(step - 1.0), spread(0.0)
    fallen, fastest = spread(0.5 * step * (step - 1) * soft.substep), spread(-soft.push_speed)
    for number in range(chunk.first, chunk.end):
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


@parallel
def _relax(chunk: Chunk, soft: SoftStep, time: float) -> None:
    rows, now = soft.batches.rows, spread(time)
    for number in range(chunk.first, chunk.end):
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
                a, b = _rub(rows[index], least(most(wanted, spread(0.0) - limit), limit), a, b)
            elif batch.frictions[kind]:
                first, second = _wanted(rows[index], now, a, b), _wanted(rows[index + 1], now, a, b)
                size = square_root(first * first + second * second + spread(1e-36))
                share = least(limit / size, spread(1.0))
                a, b = _rub(rows[index], first * share, a, b)
                a, b = _rub(rows[index + 1], second * share, a, b)
            index += batch.frictions[kind]
        scatter(soft.change, batch.a, a)
        scatter(soft.change, batch.b, b)


@inline
def _wanted(row: WideRow, time: Lanes, a: Wide, b: Wide) -> Lanes:
    bias, before = row.rate.all + time * row.drift.all, row.impulse.all
    return before - before * row.give.all - bias * row.mass.all - _speed(row, a, b) * row.mass.all


@inline
def _rub(row: WideRow, impulse: Lanes, a: Wide, b: Wide) -> tuple[Wide, Wide]:
    more, row.impulse.all = impulse - row.impulse.all, impulse
    row.total.all += impulse
    return add_scaled(a, row.a, more), add_scaled(b, row.b, more)
