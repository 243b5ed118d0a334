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


class Runs:
    """Groups that lie one after another. There must be at least one entry."""

    def __init__(self, labels: Ints) -> None:
        self.starts = run_starts(labels)
        self.counts = np.append(self.starts[1:], len(labels)) - self.starts
        self.group = np.arange(len(self.starts)).repeat(self.counts)

    def argmax(self, score: Floats) -> Ints:
        """The first best entry of each run."""
        best = np.maximum.reduceat(score, self.starts)
        candidates = (score >= best[self.group]).nonzero()[0]
        return candidates[np.searchsorted(candidates, self.starts)]


def split_by(labels: Ints) -> list[Ints]:
    """The indices that carry each label, in the labels' order."""
    if not len(labels):
        return []
    order = np.argsort(labels, kind="stable")
    bounds = [*run_starts(labels[order]).tolist(), len(labels)]
    return [order[start:end] for start, end in pairwise(bounds)]


def ranks(labels: Ints) -> Ints:
    """How many earlier entries carry the same label."""
    if not len(labels):
        return labels
    order = np.argsort(labels, kind="stable")
    runs = Runs(labels[order])
    result = np.empty_like(order)
    result[order] = np.arange(len(labels)) - runs.starts[runs.group]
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


def lookup(sorted_keys: Ints, keys: Ints) -> tuple[Ints, Flags]:
    """Where each key is, and whether it is there at all."""
    if not len(sorted_keys):
        return np.zeros(keys.shape, int), np.zeros(keys.shape, bool)
    index = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return index, sorted_keys[index] == keys


def pick(array: Floats, choice: Ints) -> Floats:
    """From (..., k, n), entry `choice[i]` of the k for each i of the n."""
    count = array.shape[-1]
    return array.reshape(*array.shape[:-2], -1).take(choice * count + np.arange(count), -1)


def scrambled(index: Ints) -> Ints:
    """A fixed pseudo-random priority below 2³², distinct for distinct indices."""
    mixed = (index.astype(np.int64) * 0x9E3779B1) & 0xFFFFFFFF
    return ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) & 0xFFFFFFFF
