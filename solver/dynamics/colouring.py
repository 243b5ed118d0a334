"""Sort blocks into colours. Blocks of one colour share no body, so each colour is one batch."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.graphs import colour_edges
from ..algebra.grouping import ranks, run_starts

_CROWDED = 16
"""A body with more blocks than this is split (Tonge et al. 2012), or each would cost a colour."""


class Colouring:
    """`slots` and `copies` are (2, block), in the `order` of the colours.

    A split body has more slots after the real ones, and `original` gives each slot's real one.
    """

    def __init__(self, slots: Ints, outside: int, width: int) -> None:
        split, copies = self._split_crowded(slots, outside)
        colour = _colours(split, outside, len(self.original))
        self.order = order = np.argsort(colour, kind="stable")
        self.slots, self.copies = split.take(order, -1), copies.take(order, -1)
        bounds = [*run_starts(colour[order]).tolist(), len(order)]
        self.spans = [slice(start, end) for start, end in pairwise(bounds)]
        entries = self.slots[:, None] * width + np.arange(width)[:, None]
        self.entries = entries.reshape(2 * width, len(order))
        """(2 width, block): where each block's velocities are among all, laid flat."""
        self.sources, self.latest = self._relay(len(self.original) * width)

    def _relay(self, size: int) -> tuple[list[Ints], Ints]:
        """In a sweep, each colour writes its velocities after all that were written before it.

        Returns where each colour finds its own, and where all are at the end. That spares the
        scatter, which costs twice what the gather does.
        """
        latest, sources = np.arange(size), []
        for entries in self.parted(self.entries):
            sources.append(latest[entries])
            latest[entries] = np.arange(size, size + entries.size).reshape(entries.shape)
            size += entries.size
        return sources, latest

    def _split_crowded(self, slots: Ints, outside: int) -> tuple[Ints, Ints]:
        """Deal a crowded body's blocks out to copies of it, each with a share of its mass."""
        degree = np.bincount(slots.ravel(), minlength=outside + 1)
        degree[outside] = 0
        self.counts = np.where(degree > _CROWDED, -(-degree // (_CROWDED - 4)), 1)
        extra = self.counts - 1
        every = np.arange(outside + 1)
        self.original = np.concatenate([every, every.repeat(extra)])
        self.shared = (self.counts[self.original] > 1).nonzero()[0]
        if not len(self.shared):
            return slots, self.counts[slots]
        copy = ranks(slots.ravel()).reshape(slots.shape) % self.counts[slots]
        first_copy = outside + 1 + extra.cumsum() - extra
        return np.where(copy == 0, slots, first_copy[slots] + copy - 1), self.counts[slots]

    def parted(self, array: Floats) -> list[Floats]:
        """Each colour's share of (..., block), in memory of its own."""
        return [np.ascontiguousarray(array[..., span]) for span in self.spans]

    def packed(self, array: Floats) -> Floats:
        """(row, block) as one line in which each colour's share is unbroken.

        NumPy works on an unbroken array in half the time of a slice of columns.
        """
        return np.concatenate([array[:, span].ravel() for span in self.spans] or [array.ravel()])

    def views(self, packed: Floats) -> list[Floats]:
        rows = len(packed) // max(len(self.order), 1)
        return [
            packed[rows * each.start : rows * each.stop].reshape(rows, -1) for each in self.spans
        ]

    def unpacked(self, packed: Floats) -> Floats:
        return np.concatenate(self.views(packed), 1)


def colouring_of(slots: Ints, outside: int, width: int) -> Colouring:
    return _cached_colouring(slots.astype(np.int64).tobytes(), outside, width)


@lru_cache(maxsize=2)
def _cached_colouring(packed_slots: bytes, outside: int, width: int) -> Colouring:
    """A settling pile has the same contacts for many ticks."""
    return Colouring(np.frombuffer(packed_slots, np.int64).reshape(2, -1), outside, width)


def _colours(slots: Ints, outside: int, nodes: int) -> Ints:
    """Contacts with scenery come last, so that they have the last word."""
    with_scenery = (slots == outside).any(0)
    ends = np.where(slots == outside, slots[::-1], slots) + nodes * with_scenery
    return colour_edges(ends, 2 * nodes) + 64 * with_scenery
