"""The iterative solver, for piles and heaps: Erin Catto's soft step (Box2D v3).

A step is cut into substeps, each with a pass that pushes overlaps apart and one that takes that
push back out of the velocities. Joints' locks and springs are solved directly after every pass.
"""

from __future__ import annotations

import math

from ..algebra import cholesky
from ..algebra import tolerances as tol
from ..algebra.vec import STILL, Spatial, Vec, clamp, component, greater, inner, lesser
from ..compiling import Table, inline, kernel, record
from .problem import (
    Block,
    Problem,
    Row,
    System,
    add_to_matrix,
    add_to_vector,
    arrange,
    is_one_sided,
    is_unbounded,
    speed_of,
    stiffness_of,
)


@record
class SoftRow:
    mass: float
    """Zero for a row that the passes leave out."""
    lightness: float
    """The inverse of that, on a row that only pushes. Zero on any other."""
    give: float
    """The share of its impulse that its compliance forgets."""
    impulse: float
    """In the last substep."""
    room: float
    """Its gap after this substep, over the substep."""
    bias: float
    """Its speed in this substep, with no impulses."""
    weight: float
    """Of a lock's damper."""


@record
class SoftStep:
    rows: Table[SoftRow]
    warm: Table[Spatial]
    """By slot: what the present impulses do in one substep."""
    first_joint: int
    push_speed: float


@kernel
def solve_softly(
    soft: SoftStep, system: System, problem: Problem, duration: float, substeps: int
) -> None:
    change, travel, warm = problem.change, problem.travel, soft.warm
    problem.substep = substep = duration / substeps
    warm.resize(len(change))
    for slot in range(len(change)):
        change[slot] = travel[slot] = warm[slot] = STILL
    _prepare(soft, problem, duration, substeps)
    has_joints = soft.first_joint < len(problem.blocks)
    if has_joints:
        _factor_locks(soft, system, problem, substeps)
    for step in range(1, substeps + 1):
        for slot in range(len(change)):
            warm[slot], change[slot] = change[slot], change[slot] + warm[slot]
        _push_apart(soft, problem, step)
        if has_joints:
            _correct_locks(soft, system, problem, step * substep, substeps, 0.0)
        for slot in range(len(change)):
            travel[slot] += change[slot]
        _relax(soft, problem, step)
        if has_joints:
            _correct_locks(soft, system, problem, step * substep, substeps, 1.0)
        for slot in range(len(change)):
            warm[slot] = change[slot] - warm[slot]
    for slot in range(len(change)):
        travel[slot] *= substep
    for index in range(len(problem.rows)):
        problem.rows[index].force = soft.rows[index].impulse * (1.0 / substep)


@kernel
def _prepare(soft: SoftStep, problem: Problem, duration: float, substeps: int) -> None:
    rows, substep = problem.rows, problem.substep
    soft.rows.resize(len(rows))
    soft.first_joint = 0
    for number in range(len(problem.blocks)):
        block, on_a, on_b = problem.blocks[number], STILL, STILL
        if block.pair >= 0:
            soft.first_joint = number + 1
        for index in range(block.first, block.end):
            row, own = rows[index], soft.rows[index]
            give = inner(row.a, row.a) + inner(row.b, row.b)
            compliance = row.compliance * substeps
            is_live = give > 1e-24 and (row.friction >= 0 or row.upper > row.lower)
            if block.pair < 0 and row.gap >= tol.NEAR_LIMIT + duration * abs(row.rate):
                is_live = False
            own.mass = 1.0 / (give + compliance) if is_live and not is_unbounded(row) else 0.0
            own.mass *= tol.FRICTION_SHARE if row.friction >= 0 else 1.0
            if row.partner < 0:  # One mass for both, or friction would not oppose the slide.
                beside = soft.rows[index - 1]
                both = lesser(own.mass, beside.mass)
                own.mass = beside.mass = both if both > 0.0 else own.mass + beside.mass
                beside.give = beside.mass * compliance
            own.give = own.mass * compliance
            own.lightness = give + compliance if is_one_sided(row) else 0.0
            own.impulse, row.impulse = row.force * substep if is_live else 0.0, 0.0
            on_a, on_b = on_a + row.a * own.impulse, on_b + row.b * own.impulse
        soft.warm[block.a] += on_a
        soft.warm[block.b] += on_b


@inline
def _solve_row(row: Row, own: SoftRow, speed: float, forgotten: float, substep: float) -> float:
    """Returns the change of its impulse."""
    before = own.impulse
    trial = before - speed * own.mass - before * forgotten
    own.impulse = clamp(trial, row.lower * substep, row.upper * substep)
    return own.impulse - before


@inline
def _in_turn(problem: Problem, turn: int) -> Block:
    """From the two halves by turns. Neighbours share a body, and would wait for each other."""
    return problem.blocks[(turn >> 1) + (turn & 1) * ((len(problem.blocks) + 1) >> 1)]


@kernel
def _push_apart(soft: SoftStep, problem: Problem, step: int) -> None:
    """Without friction."""
    change = problem.change
    travel = problem.travel
    rows = problem.rows
    substep = problem.substep
    time, fallen, rate = step * substep, 0.5 * step * (step - 1) * substep, 1.0 / substep
    for turn in range(len(problem.blocks)):
        block = _in_turn(problem, turn)
        a = change[block.a]
        b = change[block.b]
        gone_a = travel[block.a]
        gone_b = travel[block.b]
        for index in range(block.first, block.normals_end):
            row, own = rows[index], soft.rows[index]
            if own.mass == 0.0:
                continue
            own.bias, has_room = row.rate + time * row.drift, 1.0 if own.lightness > 0.0 else 0.0
            room = row.gap * rate + (step - 1) * row.rate + fallen * row.drift
            room = has_room * (room + speed_of(row, gone_a, gone_b))
            speed = speed_of(row, a, b) + own.bias
            own.room = room + has_room * speed
            if own.impulse == 0.0 and lesser(room, own.room) > 0.0:
                continue
            closing = greater(greater(room, tol.PUSH * room), -soft.push_speed)
            forgotten = own.give + (tol.SOFTNESS if room < 0.0 else 0.0)
            more = _solve_row(row, own, speed + closing, forgotten, substep)
            own.room += more * own.lightness
            a, b = a + row.a * more, b + row.b * more
        change[block.a], change[block.b] = a, b


@kernel
def _relax(soft: SoftStep, problem: Problem, step: int) -> None:
    change, rows, substep = problem.change, problem.rows, problem.substep
    time = step * substep
    for turn in range(len(problem.blocks)):
        block, pressure, twist = _in_turn(problem, turn), 0.0, 0.0
        a, b = change[block.a], change[block.b]
        for index in range(block.first, block.normals_end):
            row, own = rows[index], soft.rows[index]
            if own.mass == 0.0 or (own.impulse == 0.0 and own.room > 0.0):
                continue
            speed = speed_of(row, a, b) + (own.bias + greater(own.room, 0.0))
            more = _solve_row(row, own, speed, own.give, substep)
            a, b = a + row.a * more, b + row.b * more
            row.impulse += own.impulse
            pressure, twist = pressure + own.impulse, twist + own.impulse * row.twist_grip
        limits = Vec(pressure * block.slide_grip, twist, pressure * block.roll_grip)
        a, b = _rub(soft, problem, block, limits, time, a, b)
        change[block.a], change[block.b] = a, b


@inline
def _wanted(row: Row, own: SoftRow, time: float, a: Spatial, b: Spatial) -> float:
    speed = speed_of(row, a, b) + (row.rate + time * row.drift)
    return own.impulse * (1.0 - own.give) - speed * own.mass


@inline
def _rub(
    soft: SoftStep, problem: Problem, block: Block, limits: Vec, time: float, a: Spatial, b: Spatial
) -> tuple[Spatial, Spatial]:
    index = block.normals_end
    while index < block.end:
        row, own = problem.rows[index], soft.rows[index]
        most = component(limits, row.friction)
        if most == 0.0 and own.impulse == 0.0 and soft.rows[index + row.partner].impulse == 0.0:
            index += 1 + row.partner
            continue
        first = _wanted(row, own, time, a, b)
        if row.partner:
            beside, other = problem.rows[index + 1], soft.rows[index + 1]
            second = _wanted(beside, other, time, a, b)
            square = first * first + second * second
            share = most / math.sqrt(square) if square > most * most else 1.0
            first, more = first * share, second * share - other.impulse
            other.impulse, a, b = second * share, a + beside.a * more, b + beside.b * more
            beside.impulse += other.impulse
        else:
            first = clamp(first, -most, most)
        more, own.impulse = first - own.impulse, first
        a, b = a + row.a * more, b + row.b * more
        row.impulse += first
        index += 1 + row.partner
    return a, b


@kernel
def _factor_locks(soft: SoftStep, system: System, problem: Problem, substeps: int) -> None:
    arrange(system, problem, soft.first_joint)
    cholesky.reset(system.matrix)
    for number in range(soft.first_joint, len(problem.blocks)):
        block = problem.blocks[number]
        for index in range(block.first, block.end):
            row, own = problem.rows[index], soft.rows[index]
            give, own.weight = inner(row.a, row.a) + inner(row.b, row.b), 0.0
            if is_unbounded(row) and give > 1e-24:
                weight = lesser(stiffness_of(problem, block, row), tol.STIFFEST_LOCK / give)
                own.weight = weight = weight / (1.0 + weight * row.compliance * substeps)
                add_to_matrix(system.matrix, block, row, row.a * weight, row.b * weight)
    cholesky.factor(system.matrix)


@kernel
def _correct_locks(
    soft: SoftStep, system: System, problem: Problem, time: float, substeps: int, counted: float
) -> None:
    matrix, change = system.matrix, problem.change
    for place in range(len(matrix.vector)):
        matrix.vector[place] = STILL
    for number in range(soft.first_joint, len(problem.blocks)):
        block, on_a, on_b = problem.blocks[number], STILL, STILL
        for index in range(block.first, block.end):
            row, own = problem.rows[index], soft.rows[index]
            if own.weight > 0.0:
                error = (
                    speed_of(row, change[block.a], change[block.b]) + row.rate + time * row.drift
                )
                push = -own.weight * (error + row.compliance * substeps * own.impulse)
                own.impulse = own.impulse + push
                on_a = on_a + row.a * push
                on_b = on_b + row.b * push
        add_to_vector(matrix, block, on_a, on_b)
    cholesky.substitute(matrix)
    for number in range(soft.first_joint, len(problem.blocks)):
        block = problem.blocks[number]
        a, b = matrix.vector[block.place_a], matrix.vector[block.place_b]
        for index in range(block.first, block.end):
            row, own = problem.rows[index], soft.rows[index]
            if own.weight > 0.0:
                own.impulse -= own.weight * speed_of(row, a, b)
                row.impulse += own.impulse * counted
    for place in range(len(matrix.vector)):
        change[system.slot_at[place]] += matrix.vector[place]
