"""Joints' locks and springs within the soft step. Each linkage's are solved directly, on its own.

With the weights W of their dampers, the new velocities are (I + JᵀWJ)⁻¹ (v - JᵀW bias).
"""

from __future__ import annotations

from ..algebra import cholesky
from ..algebra import tolerances as tol
from ..algebra.vec import STILL, inner, lesser
from ..compiling import Chunk, Table, kernel, parallel, record
from ..compiling.lanes import Pack
from .batches import is_batched, item_of, set_item
from .problem import (
    Problem,
    System,
    add_to_matrix,
    add_to_vector,
    arrange,
    is_unbounded,
    speed_of,
    stiffness_of,
)


@record
class Lock:
    row: int
    weight: float
    bias: float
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
class Locks:
    locks: Table[Lock]
    links: Table[Link]
    first_links: Table[int]
    """By linkage."""
    first_block: int
    substeps: int
    root: float
    """Of the unit of mass, by which the soft step's velocities differ from the problem's."""


@kernel
def find_linkages(own: Locks, system: System, problem: Problem) -> None:
    blocks, first = problem.blocks, len(problem.blocks)
    while first and blocks[first - 1].pair < 0:
        first -= 1
    own.first_block = first
    own.first_links.clear()
    if first == len(blocks):
        return
    arrange(system, problem, first)
    own.links.resize(len(blocks) - first)
    own.locks.resize(len(problem.rows) - blocks[first].first)
    for _ in range(cholesky.component_count(system.matrix)):
        own.first_links.push(-1)
    for number in range(len(blocks) - 1, first - 1, -1):
        block, link = blocks[number], own.links[number - first]
        linkage = system.matrix.nodes[system.node_of[block.a if block.a else block.b]].component
        link.following, own.first_links[linkage] = own.first_links[linkage], number - first
        link.first = link.end = block.first - blocks[first].first


@parallel
def factor_locks(
    chunk: Chunk, own: Locks, system: System, problem: Problem, warm: Table[Pack]
) -> None:
    """Adds what their last forces do in a substep to `warm`."""
    matrix, duration = system.matrix, problem.substep * own.substeps
    for linkage in range(chunk.first, chunk.end):
        cholesky.reset(matrix, linkage, linkage + 1)
        number = own.first_links[linkage]
        while number >= 0:
            link, block = own.links[number], problem.blocks[own.first_block + number]
            number, on_a, on_b = link.following, STILL, STILL
            for index in range(block.first, block.end):
                row = problem.rows[index]
                give, row.impulse = inner(row.a, row.a) + inner(row.b, row.b), 0.0
                if is_unbounded(row) and give > 1e-24:
                    lock, link.end = own.locks[link.end], link.end + 1
                    weight = lesser(stiffness_of(problem, block, row), tol.STIFFEST_LOCK / give)
                    lock.weight = weight = weight / (1.0 + weight * row.compliance * own.substeps)
                    lock.row, lock.impulse = index, row.force * problem.substep
                    add_to_matrix(matrix, block, row, row.a * weight, row.b * weight)
                    on_a, on_b = on_a + row.a * lock.impulse, on_b + row.b * lock.impulse
                elif not is_batched(row, duration):
                    row.force = 0.0
            add_to_vector(matrix, block, on_a, on_b)
        cholesky.factor(matrix, linkage, linkage + 1)
        for place in range(matrix.components[linkage], matrix.components[linkage + 1]):
            set_item(warm, system.slot_at[place], matrix.vector[place] * (1.0 / own.root))


@parallel
def correct_locks(
    chunk: Chunk,
    own: Locks,
    system: System,
    problem: Problem,
    change: Table[Pack],
    time: float,
    counted: float,
) -> None:
    matrix, per_substep = system.matrix, 1.0 / problem.substep
    for linkage in range(chunk.first, chunk.end):
        first, end = matrix.components[linkage], matrix.components[linkage + 1]
        for place in range(first, end):
            matrix.vector[place] = item_of(change, system.slot_at[place]) * own.root
        number = own.first_links[linkage]
        while number >= 0:
            link, block = own.links[number], problem.blocks[own.first_block + number]
            number, on_a, on_b = link.following, STILL, STILL
            for index in range(link.first, link.end):
                lock = own.locks[index]
                row = problem.rows[lock.row]
                lock.bias = (
                    row.rate + time * row.drift + row.compliance * own.substeps * lock.impulse
                )
                push = -lock.weight * lock.bias
                on_a, on_b = on_a + row.a * push, on_b + row.b * push
            add_to_vector(matrix, block, on_a, on_b)
        cholesky.substitute(matrix, linkage, linkage + 1)
        number = own.first_links[linkage]
        while number >= 0:
            link, block = own.links[number], problem.blocks[own.first_block + number]
            number, a, b = (
                link.following,
                matrix.vector[block.place_a],
                matrix.vector[block.place_b],
            )
            for index in range(link.first, link.end):
                lock = own.locks[index]
                row = problem.rows[lock.row]
                lock.impulse -= lock.weight * (speed_of(row, a, b) + lock.bias)
                row.impulse, row.force = (
                    row.impulse + lock.impulse * counted,
                    lock.impulse * per_substep,
                )
        for place in range(first, end):
            set_item(change, system.slot_at[place], matrix.vector[place] * (1.0 / own.root))
