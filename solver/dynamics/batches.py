"""A problem's rows side by side in vector lanes, as the soft step takes them (after Box2D v3).

Blocks are coloured so that no two of one colour share a body. Each colour is cut into batches with
a block in each lane, so the batches of a colour can be solved in any order, or at once.
"""

from __future__ import annotations

import math
from typing import Annotated

from ..algebra import tolerances as tol
from ..algebra.vec import Spatial, Vec, inner, lesser
from ..compiling import Array, Chunk, Table, inline, kernel, parallel, record
from ..compiling.lanes import STRIDE, Indices, Pack, Packs, if_less, most, spread
from ..compiling.layout import LANES
from .problem import Block, Problem, Row, is_one_sided, is_unbounded

_SIZES = 10
"""Within a colour, blocks are sorted by their number of rows up to this, so that lanes are full."""
_LAST_COLOUR = 62
"""What is left over at a body that touches more than this. Each of its batches has one block."""


@record
class WideRow:
    """Masses are in `Batches.unit_mass`, which keeps their squares within single precision."""

    a: Packs
    b: Packs
    rate: Pack
    drift: Pack
    mass: Pack
    give: Pack
    """The share of its impulse that its compliance forgets."""
    impulse: Pack
    """In the last substep."""
    total: Pack
    gap: Pack
    """Over a substep. Friction has no use for this and the rest."""
    lightness: Pack
    """The inverse of its mass, on a row that only pushes. Zero on any other."""
    lower: Pack
    upper: Pack
    twist_grip: Pack
    bias: Pack
    """Its speed in this substep with no impulses, plus the room that is then left."""


@record
class Batch:
    slide_grip: Pack
    roll_grip: Pack
    a: Indices
    b: Indices
    blocks: Indices
    count: int
    first: int
    normals_end: int
    end: int
    frictions: Annotated[Array[int], 3]
    """How many rows follow for each `Friction`."""
    padding: int


@record
class Batches:
    batches: Table[Batch]
    rows: Table[WideRow]
    colours: Table[int]
    """The first batch of each, and then the end of the last."""
    unit_mass: float
    duration: float
    substeps: int
    taken: Table[int]
    """By slot: a bit for each colour that touches it."""
    keys: Table[int]
    places: Table[int]
    order: Table[int]


@inline
def is_batched(row: Row, duration: float) -> bool:
    """Of a joint's rows. Locks are solved directly, and far limits left to the projection."""
    is_near = row.gap < tol.NEAR_LIMIT + duration * abs(row.rate)
    return is_near and row.upper > row.lower and not is_unbounded(row)


@inline
def _normals_of(problem: Problem, block: Block, duration: float) -> int:
    if block.pair >= 0:
        return block.normals_end - block.first
    count = 0
    for index in range(block.first, block.end):
        count += int(is_batched(problem.rows[index], duration))
    return count


@kernel
def _sort_by_colour(own: Batches, problem: Problem) -> None:
    """A key is a colour times 2³², plus a number of rows."""
    taken, keys, places, top = own.taken, own.keys, own.places, 0
    taken.resize(len(problem.change))
    keys.resize(len(problem.blocks))
    own.order.resize(len(keys))
    for slot in range(len(taken)):
        taken[slot] = 0
    for number in range(len(keys)):
        block, colour = problem.blocks[number], 0
        size, used = _normals_of(problem, block, own.duration), taken[block.a] | taken[block.b]
        while used >> colour & 1 and colour < _LAST_COLOUR:
            colour += 1
        taken[block.a] |= int(size > 0 and block.a > 0) << colour
        taken[block.b] |= int(size > 0 and block.b > 0) << colour
        keys[number], top = colour << 32 | size, max(top, colour)
    places.resize((top + 1) * _SIZES + 1)
    for bucket in range(len(places)):
        places[bucket] = 0
    for number in range(len(keys)):
        places[_bucket_of(keys[number]) + 1] += 1
    for bucket in range(1, len(places)):
        places[bucket] += places[bucket - 1]
    for number in range(len(keys)):
        own.order[places[_bucket_of(keys[number])]] = number
        places[_bucket_of(keys[number])] += 1


@inline
def _bucket_of(key: int) -> int:
    return (key >> 32) * _SIZES + _SIZES - 1 - min(key & 0xFFFFFFFF, _SIZES - 1)


@kernel
def make_batches(own: Batches, problem: Problem, discs: int) -> None:
    """`discs` is 1 if sliding and rolling have two rows each, and there is a twist."""
    _sort_by_colour(own, problem)
    batches, last = own.batches, -1
    batches.clear()
    own.colours.clear()
    for place in range(len(own.order)):
        number = own.order[place]
        block, colour, size = (
            problem.blocks[number],
            own.keys[number] >> 32,
            own.keys[number] & 0xFFFFFFFF,
        )
        if not size:
            continue
        if colour != last:
            own.colours.push(len(batches))
        if colour != last or batches[len(batches) - 1].count == LANES:
            batches.append()
        batch, last = batches[len(batches) - 1], colour if colour < _LAST_COLOUR else -1
        lane, batch.count = batch.count, batch.count + 1
        batch.a[lane], batch.b[lane], batch.blocks[lane] = block.a, block.b, number
        batch.normals_end = max(batch.normals_end, size)
        if block.pair >= 0:
            batch.frictions[0], batch.frictions[1] = 1 + discs, discs
            if block.end - block.normals_end > 1 + 2 * discs:
                batch.frictions[2] = 1 + discs
    own.colours.push(len(batches))
    count = 0
    for number in range(len(batches)):
        batch = batches[number]
        batch.first, batch.normals_end = count, count + batch.normals_end
        count = batch.normals_end + batch.frictions[0] + batch.frictions[1] + batch.frictions[2]
        batch.end = count
    own.rows.resize(count)


@inline
def _put(packs: Packs, lane: int, side: Spatial) -> None:
    packs[0][lane], packs[1][lane], packs[2][lane] = side.linear.x, side.linear.y, side.linear.z
    packs[3][lane], packs[4][lane], packs[5][lane] = side.angular.x, side.angular.y, side.angular.z


@inline
def _clear(wide: WideRow) -> None:
    zero = spread(0.0)
    for index in range(6):
        wide.a[index].all = wide.b[index].all = zero
    wide.rate.all = wide.drift.all = wide.mass.all = wide.give.all = zero
    wide.impulse.all = wide.total.all = zero


@inline
def _pack_row(own: Batches, wide: WideRow, lane: int, row: Row, root: float, step: float) -> bool:
    """Returns whether it acts on anything. Its compliance stands in `give` for now."""
    give = inner(row.a, row.a) + inner(row.b, row.b)
    if not (give > 1e-24 and (row.friction >= 0 or row.upper > row.lower)):
        return False
    _put(wide.a, lane, row.a * root)
    _put(wide.b, lane, row.b * root)
    compliance = row.compliance * own.substeps
    wide.rate[lane], wide.drift[lane], wide.impulse[lane] = row.rate, row.drift, row.force * step
    wide.mass[lane] = (give + compliance) * own.unit_mass
    wide.give[lane] = lesser(compliance * own.unit_mass, 1e30)
    return True


@parallel
def pack_rows(chunk: Chunk, own: Batches, problem: Problem) -> None:
    root, step = math.sqrt(own.unit_mass), problem.substep / own.unit_mass
    zero, per_substep = spread(0.0), 1.0 / problem.substep
    for number in range(chunk.first, chunk.end):
        batch = own.batches[number]
        for place in range(batch.first, batch.end):
            _clear(own.rows[place])
        for place in range(batch.first, batch.normals_end):
            wide = own.rows[place]
            wide.gap.all = wide.lightness.all = wide.twist_grip.all = zero
            wide.lower.all = wide.upper.all = zero
        for lane in range(batch.count):
            block, place = problem.blocks[batch.blocks[lane]], batch.first
            batch.slide_grip[lane], batch.roll_grip[lane] = block.slide_grip, block.roll_grip
            for index in range(block.first, block.normals_end):
                row, wide = problem.rows[index], own.rows[place]
                if block.pair >= 0 or is_batched(row, own.duration):
                    place += 1
                    if _pack_row(own, wide, lane, row, root, step):
                        wide.gap[lane], wide.twist_grip[lane] = (
                            row.gap * per_substep,
                            row.twist_grip,
                        )
                        wide.lower[lane], wide.upper[lane] = row.lower * step, row.upper * step
                        wide.lightness[lane] = wide.mass[lane] if is_one_sided(row) else 0.0
            for index in range(block.normals_end, block.end):
                wide = own.rows[batch.normals_end + index - block.normals_end]
                _pack_row(own, wide, lane, problem.rows[index], root, step)
        _invert_masses(own, batch)


@inline
def _invert_masses(own: Batches, batch: Batch) -> None:
    zero, place = spread(0.0), batch.first
    while place < batch.end:
        beyond = place - batch.normals_end
        is_pair = batch.frictions[0] == 2 and (beyond == 0 or beyond == 3)
        wide, beside = own.rows[place], own.rows[place + int(is_pair)]
        # One mass for both, or friction would not oppose the slide.
        lightness = most(wide.mass.all, beside.mass.all)
        share = spread(tol.FRICTION_SHARE if beyond >= 0 else 1.0)
        mass = if_less(zero, lightness, share / most(lightness, spread(1e-30)), zero)
        give = mass * most(wide.give.all, beside.give.all)
        wide.mass.all, wide.give.all, beside.mass.all, beside.give.all = mass, give, mass, give
        place += 1 + int(is_pair)


@parallel
def unpack_rows(chunk: Chunk, own: Batches, problem: Problem) -> None:
    per_step = own.unit_mass / problem.substep
    for number in range(chunk.first, chunk.end):
        batch = own.batches[number]
        for lane in range(batch.count):
            block, place = problem.blocks[batch.blocks[lane]], batch.first
            for index in range(block.first, block.end):
                row = problem.rows[index]
                if block.pair >= 0 or is_batched(row, own.duration):
                    place = batch.normals_end if index == block.normals_end else place
                    wide, place = own.rows[place], place + 1
                    row.force, row.impulse = (
                        wide.impulse[lane] * per_step,
                        wide.total[lane] * own.unit_mass,
                    )


@inline
def item_of(table: Table[Pack], slot: int) -> Spatial:
    """From a table that `gather` reads."""
    pack, at = table[slot * STRIDE // LANES], slot * STRIDE % LANES
    return Spatial(
        Vec(pack[at], pack[at + 1], pack[at + 2]), Vec(pack[at + 3], pack[at + 4], pack[at + 5])
    )


@inline
def set_item(table: Table[Pack], slot: int, item: Spatial) -> None:
    pack, at = table[slot * STRIDE // LANES], slot * STRIDE % LANES
    pack[at], pack[at + 1], pack[at + 2] = item.linear.x, item.linear.y, item.linear.z
    pack[at + 3], pack[at + 4], pack[at + 5] = item.angular.x, item.angular.y, item.angular.z
