"""From candidate pairs to the contacts that could matter within a tick.

Contacts are speculative: they exist before the shapes touch, and let them close only the gap. A
pair that is about to meet is first swept, so that its normal is the one at the moment of impact and
a near miss stays a miss.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.batches import Batch
from ..algebra.grouping import min_by
from ..algebra.vectors import TINY, dot, length
from ..shapes.piece import Kind
from .dispatch import batches
from .kernel import Axis, Kernel
from .library import Library
from .manifolds import CORE_PATCH, PATCH_BITS, POINTS, Manifolds, Touches, manifolds_from, patch_of
from .meshes import hide_seams, into_triangles, triangle_steps
from .parts import Parts, Placed
from .planar import hide_corners
from .sweeps import advance

_SWEEP_ROUNDS = 6
_EXACT = {Kind.ROUND, Kind.BOX, Kind.HULL}


@dataclass
class Candidates(Batch):
    key: Ints
    parts: Ints
    """(2, n), the lower kind first."""
    motion: Floats
    """(3, 2, n): how far each side expects to move in this tick."""
    margin: Floats
    """How much nearer they might come by other means: spin, gravity and pushes."""
    resting_margin: Floats
    """The part of that which even a pair at rest has."""
    slop: Floats
    pressed: Flags
    """Whether they pushed on each other in the last tick."""
    wary: Flags
    """Whether a blow may turn either far from its `motion`."""
    last_normal: Floats
    """Zero unless they had a contact in the last tick."""


@dataclass
class Misses(Batch):
    """Pairs that cannot meet in this tick, and the axis that shows it."""

    key: Ints
    parts: Ints
    normal: Floats
    gap: Floats


def find_contacts(
    library: Library, parts: Parts, pairs: Candidates, misses: list[Misses] | None = None
) -> Manifolds:
    """Adds to `misses`, where a kernel's axis is exact."""
    a, b = parts.placed(pairs.parts[0]), parts.placed(pairs.parts[1])
    return _manifolds(library, pairs, a, b, misses)


def find_core_contacts(library: Library, parts: Parts, pairs: Candidates) -> Manifolds:
    """The same for a ball inside each pair's first part.

    A contact on a corner can be met by spinning. When a part moves its own length in a tick,
    that would let its middle through, so its core is stopped as well.
    """
    found = _manifolds(library, pairs, parts.cores(pairs.parts[0]), parts.placed(pairs.parts[1]))
    found.key += CORE_PATCH
    return found


def _manifolds(
    library: Library, pairs: Candidates, a: Placed, b: Placed, misses: list[Misses] | None = None
) -> Manifolds:
    pairs, a, b = _convex_pairs(library, pairs, a, b)
    found = [
        _touches(kernel, library, pairs.select(index), a.select(index), b.select(index), misses)
        for kernel, index in batches(library, a, b)
    ]
    touches = [each for each in found if each is not None]
    if not touches:
        return Manifolds.none()
    return manifolds_from(Touches.joined(touches), 2 if library.plane else POINTS)


def find_overlaps(library: Library, parts: Parts, pairs: Candidates) -> Ints:
    """(2, n): the parts that overlap at any time in this tick."""
    pairs, a, b = _convex_pairs(library, pairs, *map(parts.placed, pairs.parts))
    overlap = np.zeros(len(pairs), bool)
    for kernel, index in batches(library, a, b):
        axis, _, _ = _sweep(kernel, library, pairs.select(index), a.select(index), b.select(index))
        overlap[index] = axis.separation < 0
    return pairs.parts[:, overlap]


def _convex_pairs(
    library: Library, pairs: Candidates, a: Placed, b: Placed
) -> tuple[Candidates, Placed, Placed]:
    if not (b.kind == Kind.MESH).any():
        return pairs, a, b
    source, a, b = into_triangles(
        library, a, b, pairs.motion[:, 0] - pairs.motion[:, 1], pairs.margin
    )
    pairs = pairs.select(source)
    if library.meshes.bends:
        steps, spread = triangle_steps(library, b)
        pairs.motion[:, 1] += steps
        pairs.margin += spread
    return pairs, a, b


def _sweep(
    kernel: Kernel, library: Library, pairs: Candidates, a: Placed, b: Placed
) -> tuple[Axis, Floats, Floats]:
    """The axis where each pair first meets, A's shift to get there, and the separation now."""
    slop, motion = pairs.slop, pairs.motion[:, 0] - pairs.motion[:, 1]
    enough = pairs.margin + length(pairs.motion).sum(0)
    axis = kernel.axis_near(library, a, b, enough, pairs.last_normal)
    start = axis.separation.copy()
    closing = dot(axis.normal, motion)
    meeting = closing > np.maximum(start, 0.02 * slop)
    index = (meeting & ~(pairs.pressed & (closing < slop))).nonzero()[0]
    if not len(index):
        return axis, np.zeros_like(motion), start
    wary = index[pairs.wary[index]]
    first = axis.select(wary)
    # Going on until they overlap a little tells a real face from the rim of a level neighbour.
    time = advance(
        kernel,
        library,
        a,
        b,
        axis,
        index=index,
        motion=motion,
        depth=slop,
        tolerance=0.5 * slop,
        horizon=1 + 2 * slop / (length(motion) + TINY),
        enough=enough,
        rounds=_SWEEP_ROUNDS,
    )
    # A miss counts only for a body that keeps its course.
    missed = axis.separation[wary] > 0
    axis.replace(wary[missed], first.where(missed))
    time[wary[missed]] = 0.0
    return axis, motion * time, start


def _touches(
    kernel: Kernel,
    library: Library,
    pairs: Candidates,
    a: Placed,
    b: Placed,
    misses: list[Misses] | None,
) -> Touches | None:
    axis, shift, start = _sweep(kernel, library, pairs, a, b)
    gap = axis.separation + dot(axis.normal, shift)
    # A pair that has passed by has a plane between it that did not part it at the start.
    floor = np.minimum(start, 0.0) - 2 * pairs.slop
    clear = gap >= closable(pairs, axis.normal)
    near = (~clear & (gap > floor)).nonzero()[0]
    if misses is not None and len(near) < len(gap) and {a.kind[0], b.kind[0]} <= _EXACT:
        misses.append(Misses(pairs.key, pairs.parts, axis.normal, gap).select(clear.nonzero()[0]))
    if not len(near):
        return None
    if len(near) < len(gap):
        pairs, a, b, axis = pairs.select(near), a.select(near), b.select(near), axis.select(near)
        shift, floor = shift.take(near, -1), floor[near]
    a, key = a.moved(shift), pairs.key << PATCH_BITS
    on_fold = None
    if b.kind[0] == Kind.MESH:
        on_fold = hide_seams(library, a, b, axis)
        key += patch_of(axis.normal)
    elif b.kind[0] == Kind.EDGE:
        on_fold = hide_corners(library, a, b, axis)
    found = kernel.points(library, a, b, axis, pairs.slop)
    pair = found.pair
    gap = found.separation + dot(axis.normal, shift)[pair]
    reach = closable(pairs, axis.normal)
    keep = gap < reach[pair]
    if on_fold is not None and on_fold.any():  # Beyond a sharp edge a face's normal means nothing.
        keep &= ~(on_fold & (min_by(pair, gap, len(pairs)) < floor))[pair]
    found, gap = found.where(keep), gap[keep]
    pair = found.pair
    normal = axis.normal.take(pair, -1)
    on_a, on_b = found.position - shift.take(pair, -1), found.position + normal * found.separation
    return Touches(
        key[pair],
        pairs.parts.take(pair, -1),
        normal,
        np.stack([on_a, on_b], 1),
        gap,
        pairs.slop[pair],
        np.maximum(reach - pairs.resting_margin, 0.0)[pair],
        b.geometry[pair],
    )


def closable(pairs: Candidates, normal: Floats) -> Floats:
    """The widest gap that could close, even if the side that is getting away were stopped."""
    ahead = dot(pairs.motion, normal[:, None])
    return pairs.margin + np.maximum(ahead[0], 0.0) - np.minimum(ahead[1], 0.0)
