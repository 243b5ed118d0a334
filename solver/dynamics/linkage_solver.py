"""Joints' locks and springs within the soft step. Each linkage's are solved directly, on its own.

With the weights W of their dampers, the new velocities are (I + JᵀWJ)⁻¹ (v - JᵀW bias).
A rigid lock's impulse is not needed on the way, and follows in the end from the sum of those.
"""

from __future__ import annotations

from ..algebra import cholesky
from ..algebra import tolerances as tol
from ..algebra.vec import STILL, Spatial, inner, lesser
from ..compiling import Chunk, Table, inline, kernel, parallel, record
from ..compiling.simd import Pack
from .constraints import (
    Constraints,
    System,
    add_to_matrix,
    add_to_vector,
    arrange,
    is_unbounded,
    speed_of,
    stiffness_of,
)
from .simd_batches import is_batched, item_of, set_item


@record
class Lock:
    row: int
    weight: float
    yielding: float
    """The speed that each unit of its impulse lets through."""
    impulse: float
    """In the last substep."""


@record
class Link:
    """A joint's block."""

    first: int
    end: int
    """Of its locks."""
    following: int
    """In its linkage."""


@record
class Node:
    """A body, by its place in the system."""

    pull: Spatial
    """-JᵀW bias as the step begins, and its growth in a second."""
    growth: Spatial
    velocities: Spatial
    """The sum over all corrections, and the sum of that at the end of each substep."""
    sums: Spatial


@record
class Locks:
    locks: Table[Lock]
    links: Table[Link]
    nodes: Table[Node]
    has_springs: Table[bool]
    first_links: Table[int]
    """These two are by linkage."""
    first_block: int
    duration: float
    substeps: int
    root: float
    """Of the unit of mass, by which the soft step's velocities differ from the constraints'."""


@kernel
def find_linkages(own: Locks, system: System, constraints: Constraints) -> None:
    blocks, first = constraints.blocks, len(constraints.blocks)
    while first and blocks[first - 1].pair < 0:
        first -= 1
    own.first_block = first
    own.first_links.clear()
    if first == len(blocks):
        return
    arrange(system, constraints, first)
    own.links.resize(len(blocks) - first)
    own.locks.resize(len(constraints.rows) - blocks[first].first)
    own.nodes.resize(len(system.slot_at))
    own.has_springs.resize(cholesky.component_count(system.matrix))
    for _ in range(cholesky.component_count(system.matrix)):
        own.first_links.push(-1)
    for number in range(len(blocks) - 1, first - 1, -1):
        block, link = blocks[number], own.links[number - first]
        linkage = system.matrix.nodes[system.node_of[block.a if block.a else block.b]].component
        link.following, own.first_links[linkage] = own.first_links[linkage], number - first
        link.first = link.end = block.first - blocks[first].first


@parallel
def factor_locks(
    chunk: Chunk, own: Locks, system: System, constraints: Constraints, earlier: Table[Pack]
) -> None:
    """Takes what their last forces do in a substep from `earlier`."""
    matrix = system.matrix
    for linkage in range(chunk.first, chunk.end):
        places, number = (
            range(matrix.components[linkage], matrix.components[linkage + 1]),
            own.first_links[linkage],
        )
        cholesky.reset(matrix, linkage, linkage + 1)
        for place in places:
            node = own.nodes[place]
            node.pull = node.growth = node.velocities = node.sums = STILL
        own.has_springs[linkage] = False
        while number >= 0:
            own.has_springs[linkage] |= _add_link(own, matrix, constraints, number)
            number = own.links[number].following
        cholesky.factor(matrix, linkage, linkage + 1)
        for place in places:
            set_item(earlier, system.slot_at[place], matrix.vector[place] * (-1.0 / own.root))


@kernel
def _add_link(own: Locks, matrix: cholesky.Cholesky, constraints: Constraints, number: int) -> bool:
    """Returns whether it has a spring."""
    link, block, has_spring = own.links[number], constraints.blocks[own.first_block + number], False
    for index in range(block.first, block.end):
        row = constraints.rows[index]
        give, row.impulse = inner(row.a, row.a) + inner(row.b, row.b), 0.0
        if is_unbounded(row) and give > 1e-24:
            lock, link.end = own.locks[link.end], link.end + 1
            weight = lesser(stiffness_of(constraints, block, row), tol.STIFFEST_LOCK / give)
            lock.yielding, has_spring = (
                row.compliance * own.substeps,
                has_spring or row.compliance > 0.0,
            )
            lock.weight = weight = weight / (1.0 + weight * lock.yielding)
            lock.row, lock.impulse = index, row.force * constraints.substep
            add_to_matrix(matrix, block, row, row.a * weight, row.b * weight)
            add_to_vector(matrix, block, row.a * lock.impulse, row.b * lock.impulse)
            for side in range(2):
                place, push = block.place_b if side else block.place_a, row.b if side else row.a
                if place >= 0:
                    own.nodes[place].pull -= push * (weight * row.rate)
                    own.nodes[place].growth -= push * (weight * row.drift)
        elif not is_batched(row, own.duration):
            row.force = 0.0
    return has_spring


@parallel
def correct_locks(
    chunk: Chunk,
    own: Locks,
    system: System,
    constraints: Constraints,
    change: Table[Pack],
    step: int,
    counted: float,
) -> None:
    """`counted` is 1 at the end of a substep."""
    matrix, time = system.matrix, step * constraints.substep
    for linkage in range(chunk.first, chunk.end):
        places = range(matrix.components[linkage], matrix.components[linkage + 1])
        for place in places:
            node, velocity = own.nodes[place], item_of(change, system.slot_at[place]) * own.root
            matrix.vector[place] = velocity + node.pull + node.growth * time
        first = own.first_links[linkage] if own.has_springs[linkage] else -1
        _yield(own, matrix, constraints, first)
        cholesky.substitute(matrix, linkage, linkage + 1)
        _stretch(own, matrix, constraints, first, time, counted)
        for place in places:
            node = own.nodes[place]
            node.velocities += matrix.vector[place]
            node.sums += node.velocities * counted
            set_item(change, system.slot_at[place], matrix.vector[place] * (1.0 / own.root))


@inline
def _yield(own: Locks, matrix: cholesky.Cholesky, constraints: Constraints, number: int) -> None:
    """The part of the springs' bias that follows their impulses, from that link on."""
    while number >= 0:
        link, block = own.links[number], constraints.blocks[own.first_block + number]
        for index in range(link.first, link.end):
            lock = own.locks[index]
            if lock.yielding > 0.0:
                row, push = constraints.rows[lock.row], -lock.weight * lock.yielding * lock.impulse
                add_to_vector(matrix, block, row.a * push, row.b * push)
        number = link.following


@inline
def _stretch(
    own: Locks,
    matrix: cholesky.Cholesky,
    constraints: Constraints,
    number: int,
    time: float,
    counted: float,
) -> None:
    """The springs' new impulses."""
    while number >= 0:
        link, block = own.links[number], constraints.blocks[own.first_block + number]
        a, b = matrix.vector[block.place_a], matrix.vector[block.place_b]
        for index in range(link.first, link.end):
            lock = own.locks[index]
            if lock.yielding > 0.0:
                row = constraints.rows[lock.row]
                bias = row.rate + time * row.drift + lock.yielding * lock.impulse
                lock.impulse -= lock.weight * (speed_of(row, a, b) + bias)
                row.impulse += lock.impulse * counted
        number = link.following


@parallel
def finish_locks(chunk: Chunk, own: Locks, constraints: Constraints) -> None:
    count, substep = float(own.substeps), constraints.substep
    # The number of corrections and the sum of their times, and each of those summed over substeps.
    rounds, times = 2.0 * count, count * (count + 1.0) * substep
    all_rounds, all_times = count * (count + 1.0), times * (count + 2.0) / 3.0
    for linkage in range(chunk.first, chunk.end):
        number = own.first_links[linkage]
        while number >= 0:
            link, block = own.links[number], constraints.blocks[own.first_block + number]
            a, b, number = own.nodes[block.place_a], own.nodes[block.place_b], link.following
            for index in range(link.first, link.end):
                lock = own.locks[index]
                row = constraints.rows[lock.row]
                if lock.yielding == 0.0:
                    error = (
                        speed_of(row, a.sums, b.sums)
                        + all_rounds * row.rate
                        + all_times * row.drift
                    )
                    row.impulse = count * lock.impulse - lock.weight * error
                    error = (
                        speed_of(row, a.velocities, b.velocities)
                        + rounds * row.rate
                        + times * row.drift
                    )
                    lock.impulse -= lock.weight * error
                row.force = lock.impulse / substep
