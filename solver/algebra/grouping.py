"""Sums, searches and choices over groups of array entries."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from .arrays import Flags, Floats, Ints


def run_starts(labels: Ints) -> Ints:
    """Where each run of equal labels begins."""
    begins = np.ones(len(labels), bool)
    begins[1:] = labels[1:] != labels[:-1]
    return begins.nonzero()[0]


def split_by(labels: Ints) -> list[Ints]:
    """The indices that carry each label, in the labels' order."""
    if not len(labels):
        return []
    order = np.argsort(labels, kind="stable")
    bounds = [*run_starts(labels[order]).tolist(), len(labels)]
    return [order[start:end] for start, end in pairwise(bounds)]


def ranks(labels: Ints) -> Ints:
    """How many earlier entries carry the same label."""
    order = np.argsort(labels, kind="stable")
    result = np.empty_like(order)
    result[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return result


def spans(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Every index in each range, and the range that it belongs to."""
    owner = np.arange(len(counts)).repeat(counts)
    return np.arange(len(owner)) + (starts - (counts.cumsum() - counts))[owner], owner


def sum_by(labels: Ints, values: Floats, size: int) -> Floats:
    """Add `values` (k, *labels.shape) into (k, size)."""
    rows = len(values)
    index = labels.ravel() + size * np.arange(rows)[:, None]
    return np.bincount(index.ravel(), values.ravel(), rows * size).reshape(rows, size)


def max_by(labels: Ints, values: Floats, size: int, empty: float = 0.0) -> Floats:
    """The largest value under each label."""
    order = np.argsort(values)
    result = np.full(size, empty)
    result[labels[order]] = values[order]  # The last write wins.
    return result


def min_by(labels: Ints, values: Floats, size: int, empty: float = np.inf) -> Floats:
    return -max_by(labels, -values, size, -empty)


def best_by(labels: Ints, scores: Floats) -> Ints:
    """The entry with the highest score under each label that occurs."""
    order = np.lexsort((-scores, labels))
    return order[run_starts(labels[order])]


def marked(index: Ints, size: int) -> Flags:
    flags = np.zeros(size, bool)
    flags[index] = True
    return flags
