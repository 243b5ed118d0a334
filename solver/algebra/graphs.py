"""Connected components and edge colouring, on graphs given as (2, edges) arrays."""

from __future__ import annotations

import numpy as np

from .arrays import Ints
from .grouping import scrambled


def components(edges: Ints, nodes: int) -> Ints:
    """Label each node with the lowest node that it is connected to."""
    label = np.arange(nodes)
    while True:
        a, b = label[edges]
        apart = a != b
        if not apart.any():
            return label
        label[np.maximum(a, b)[apart]] = np.minimum(a, b)[apart]
        while ((jumped := label[label]) != label).any():
            label = jumped


def colour_edges(edges: Ints, nodes: int) -> Ints:
    """Colours such that no node has two edges alike. No node may have over 30 edges."""
    colour = np.zeros(edges.shape[1], int)
    taken = np.zeros(nodes, np.int64)
    claim = np.zeros(nodes * 64, np.int32)
    waiting = np.argsort(scrambled(np.arange(edges.shape[1])))
    while len(waiting):
        ends = edges[:, waiting]
        used = taken[ends[0]] | taken[ends[1]]
        lowest_free = ~used & (used + 1)
        wanted = np.frexp(lowest_free)[1] - 1
        places = ends * 64 + wanted
        claim[places.T] = waiting[:, None]
        won = (claim[places] == waiting).all(0)
        colour[waiting[won]] = wanted[won]
        # Winners at one node hold different bits, so adding them sets each.
        np.add.at(taken, ends[0, won], lowest_free[won])
        np.add.at(taken, ends[1, won], np.where(ends[0] == ends[1], 0, lowest_free)[won])
        waiting = waiting[~won]
    return colour
