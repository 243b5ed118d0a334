"""An island's rows side by side in vector lanes, as the soft step takes them (after Box2D v3).

Blocks are coloured so that no two of one colour share a body, and each colour is cut into batches
with a block in each lane.

For threads, the slots are halved again and again (nested dissection). The first regions hold the
blocks within each piece, the next those between two neighbouring pieces, and so on up to one. The
regions of a level share no body. How many there are depends on the rows alone.
"""

from __future__ import annotations

import math
from typing import Annotated

from ..algebra import tolerances as tol
from ..algebra.vec import Spatial, Vec
from ..compiling import Array, Chunk, Table, inline, kernel, parallel, record
from ..compiling.layout import LANES
from ..compiling.simd import (
    STRIDE,
    Indices,
    Pack,
    Packs,
    dot_wide,
    gather_fields,
    if_less,
    least,
    most,
    place_of,
    set_scaled,
    spread,
)
from .constraints import Block, Constraints, Row, is_unbounded

_A, _B, _RATE, _COMPLIANCE = (place_of(Row, name) for name in ("a", "b", "rate", "compliance"))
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


@record
class Key:
    level: int
    region: int
    colour: int
    size: int
    """Its rows, without friction."""


@record
class Sources:
    rows: Indices


@record
class Batches:
    batches: Table[Batch]
    rows: Table[WideRow]
    sources: Table[Sources]
    regions: Table[int]
    """The first batch of each, and then the end of the last."""
    colours: int
    pieces: int
    piece_packs: int
    packs: int
    """That hold the slots. After them each region has one of its own, for all that is fixed."""
    unit_mass: float
    duration: float
    substeps: int
    taken: Table[int]
    """By slot: a bit for each colour that touches it."""
    depths: Table[int]
    """By slot: the longest chain of blocks so far that ends at it."""
    keys: Table[Key]
    places: Table[int]
    order: Table[int]


@inline
def is_batched(row: Row, duration: float) -> bool:
    """Of a joint's rows. Locks are solved directly, and far limits left to the projection."""
    is_near = row.gap < tol.NEAR_LIMIT + duration * abs(row.rate)
    return is_near and row.upper > row.lower and not is_unbounded(row)


@inline
def _normals_of(constraints: Constraints, block: Block, duration: float) -> int:
    if block.pair >= 0:
        return block.normals_end - block.first
    count = 0
    for index in range(block.first, block.end):
        count += int(is_batched(constraints.rows[index], duration))
    return count


@kernel
def _find_regions(own: Batches, constraints: Constraints) -> None:
    own.pieces, own.packs = 1, (len(constraints.change) * STRIDE + LANES - 1) // LANES
    while 2 * own.pieces <= min(len(constraints.blocks) // tol.REGION_BLOCKS, tol.MOST_REGIONS):
        own.pieces *= 2
    own.keys.resize(len(constraints.blocks))
    own.piece_packs = (own.packs + own.pieces - 1) // own.pieces
    slots = own.piece_packs * LANES // STRIDE
    for number in range(len(own.keys)):
        block, key, level, first = constraints.blocks[number], own.keys[number], 0, 0
        a = (block.a if block.a else block.b) // slots
        b = (block.b if block.b else block.a) // slots
        while a != b:
            a, b, first, level = a >> 1, b >> 1, first + (own.pieces >> level), level + 1
        key.level, key.region = level, first + a
        key.size = _normals_of(constraints, block, own.duration)


@kernel
def _colour(own: Batches, constraints: Constraints, level: int) -> int:
    """Returns the highest colour.

    Each block takes the colour after those of the earlier ones at its bodies, so that a pass still
    runs along a stack. With the fewest colours, a tall stack rings and walks apart.
    """
    taken, depths, top = own.taken, own.depths, 0
    taken.resize(len(constraints.change))
    depths.resize(len(taken))
    for slot in range(len(taken)):
        taken[slot] = depths[slot] = 0
    for number in range(len(own.keys)):
        block, key = constraints.blocks[number], own.keys[number]
        if key.level != level or not key.size:
            continue
        depth, used = max(depths[block.a], depths[block.b]), taken[block.a] | taken[block.b]
        while used >> depth % tol.COLOURS & 1 and ~used & (1 << tol.COLOURS) - 1:
            depth += 1
        colour = depth % tol.COLOURS
        while used >> colour & 1 and colour < _LAST_COLOUR:
            colour += 1
        depths[block.a] = depths[block.b] = depth + 1
        taken[block.a] |= 1 << colour
        taken[block.b] |= 1 << colour
        key.colour, top, taken[0], depths[0] = colour, max(top, colour), 0, 0
    return top


@kernel
def _sort(own: Batches, colours: int) -> None:
    """The blocks that have rows, by counting."""
    keys, places = own.keys, own.places
    places.resize(2 * own.pieces * colours * _SIZES)
    for bucket in range(len(places)):
        places[bucket] = 0
    for number in range(len(keys)):
        if keys[number].size:
            places[_bucket_of(keys[number], colours) + 1] += 1
    for bucket in range(1, len(places)):
        places[bucket] += places[bucket - 1]
    own.order.resize(places[len(places) - 1])
    for number in range(len(keys)):
        if keys[number].size:
            own.order[places[_bucket_of(keys[number], colours)]] = number
            places[_bucket_of(keys[number], colours)] += 1


@inline
def _bucket_of(key: Key, colours: int) -> int:
    return (key.region * colours + key.colour) * _SIZES + max(_SIZES - key.size, 0)


@kernel
def make_batches(own: Batches, constraints: Constraints, discs: int) -> None:
    """`discs` is 1 if sliding and rolling have two rows each, and there is a twist."""
    _find_regions(own, constraints)
    batches, level, top, last = own.batches, 0, 0, -1
    while own.pieces >> level:
        top, level = max(top, _colour(own, constraints, level)), level + 1
    own.colours = top + 1
    _sort(own, own.colours)
    batches.clear()
    own.regions.clear()
    for place in range(len(own.order)):
        number = own.order[place]
        block, key = constraints.blocks[number], own.keys[number]
        while len(own.regions) <= key.region:
            own.regions.push(len(batches))
            last = -1
        fixed = (own.packs + key.region) * LANES // STRIDE
        if key.colour != last or batches[len(batches) - 1].count == LANES:
            batch = batches.append()
            for lane in range(LANES):
                batch.a[lane] = batch.b[lane] = fixed
        batch, last = batches[len(batches) - 1], key.colour if key.colour < _LAST_COLOUR else -1
        lane, batch.count = batch.count, batch.count + 1
        batch.a[lane], batch.b[lane] = block.a if block.a else fixed, block.b if block.b else fixed
        batch.blocks[lane], batch.normals_end = number, max(batch.normals_end, key.size)
        if block.pair >= 0:
            batch.frictions[0], batch.frictions[1] = 1 + discs, discs
            if block.end - block.normals_end > 1 + 2 * discs:
                batch.frictions[2] = 1 + discs
    while len(own.regions) < 2 * own.pieces:
        own.regions.push(len(batches))
    count = 0
    for number in range(len(batches)):
        batch = batches[number]
        batch.first, batch.normals_end = count, count + batch.normals_end
        count = batch.normals_end + batch.frictions[0] + batch.frictions[1] + batch.frictions[2]
        batch.end = count
    own.rows.resize(count)
    own.sources.resize(count)


@inline
def _choose_rows(own: Batches, constraints: Constraints, batch: Batch) -> None:
    """A lane that has none takes the blank row."""
    for place in range(batch.first, batch.end):
        for lane in range(LANES):
            own.sources[place].rows[lane] = -1
    for lane in range(batch.count):
        block, place = constraints.blocks[batch.blocks[lane]], batch.first
        batch.slide_grip[lane], batch.roll_grip[lane] = block.slide_grip, block.roll_grip
        for index in range(block.first, block.end):
            if block.pair >= 0 or is_batched(constraints.rows[index], own.duration):
                place = batch.normals_end if index == block.normals_end else place
                own.sources[place].rows[lane], place = index, place + 1


@parallel
def pack_rows(chunk: Chunk, own: Batches, constraints: Constraints) -> None:
    root, step = spread(math.sqrt(own.unit_mass)), spread(constraints.substep / own.unit_mass)
    zero, yielding = spread(0.0), spread(own.substeps * own.unit_mass)
    for number in range(chunk.first, chunk.end):
        batch = own.batches[number]
        _choose_rows(own, constraints, batch)
        for place in range(batch.first, batch.end):
            wide, rows = own.rows[place], own.sources[place].rows
            a, b = (
                gather_fields(constraints.rows, rows, _A),
                gather_fields(constraints.rows, rows, _B),
            )
            set_scaled(wide.a, a, root)
            set_scaled(wide.b, b, root)
            give = (dot_wide(wide.a, a) + dot_wide(wide.b, b)) * root
            is_live = if_less(spread(1e-24), give, spread(1.0), zero)
            motion = gather_fields(constraints.rows, rows, _RATE)
            law = gather_fields(constraints.rows, rows, _COMPLIANCE)
            compliance = least(law.n0, spread(1e30) / most(yielding, spread(1.0))) * yielding
            wide.rate.all, wide.drift.all, wide.total.all = motion.n0, motion.n1, zero
            wide.impulse.all, lightness = law.n3 * step * is_live, (give + compliance) * is_live
            wide.mass.all, wide.give.all = lightness, compliance
            if place < batch.normals_end:
                wide.gap.all, wide.twist_grip.all = (
                    motion.n2 * spread(1.0 / constraints.substep),
                    law.n5,
                )
                wide.lower.all, wide.upper.all = law.n1 * step, law.n2 * step
                wide.lightness.all = if_less(law.n1, zero, zero, lightness)
        _invert_masses(own, batch)


@inline
def _invert_masses(own: Batches, batch: Batch) -> None:
    """Until now `mass` holds the inverse, and `give` the compliance."""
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
def unpack_rows(chunk: Chunk, own: Batches, constraints: Constraints) -> None:
    per_step = own.unit_mass / constraints.substep
    for number in range(chunk.first, chunk.end):
        batch = own.batches[number]
        for place in range(batch.first, batch.end):
            wide, rows = own.rows[place], own.sources[place].rows
            for lane in range(batch.count):
                if rows[lane] >= 0:
                    row = constraints.rows[rows[lane]]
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
