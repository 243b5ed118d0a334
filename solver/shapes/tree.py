"""A bounding-box tree, built and searched a whole level at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Floats, Ints

_BRANCHES = 8
_FEW_TESTS = 30_000
"""Below this many pairs, testing them all is quicker than walking a tree."""


def boxes_from(low: Floats, high: Floats) -> Floats:
    """A box is stored as (low, -high): a union is one minimum, and a test one comparison."""
    return np.concatenate([low, -high])


def probes_from(boxes: Floats) -> Floats:
    """A box overlaps another when it is nowhere above the other's probe."""
    half = len(boxes) // 2
    return -np.concatenate([boxes[half:], boxes[:half]])


@dataclass
class Tree:
    """Several trees may share these arrays, each with its own root."""

    boxes: Floats
    """(2 d, branches, nodes), of each node's children."""
    children: Ints
    """(branches, nodes): a node, or ~item."""

    @classmethod
    def build(cls, boxes: Floats) -> Tree:
        """Items are grouped along a Morton curve. The root is the last node."""
        order = _morton_order(boxes)
        level, members, used = boxes[:, order], ~order, 0
        all_boxes, all_children = [], []
        while True:
            all_boxes.append(_branched(level))
            count = all_boxes[-1].shape[-1]
            all_children.append(np.resize(members, (count, _BRANCHES)).T)
            if count == 1:
                break
            level, members, used = all_boxes[-1].min(1), used + np.arange(count), used + count
        return cls(
            np.ascontiguousarray(np.concatenate(all_boxes, -1)),
            np.ascontiguousarray(np.concatenate(all_children, -1)),
        )

    @classmethod
    def forest(cls, trees: Sequence[Tree], first_items: Ints) -> tuple[Tree, Ints]:
        """The trees in one, with their items renumbered, and the root of each."""
        ends = np.cumsum([tree.children.shape[1] for tree in trees])
        children = [
            tree.children + np.where(tree.children < 0, -first, end - tree.children.shape[1])
            for tree, first, end in zip(trees, first_items, ends, strict=True)
        ]
        boxes = np.concatenate([tree.boxes for tree in trees], -1)
        return cls(boxes, np.concatenate(children, -1)), ends - 1

    def refit(self, first_node: int, boxes: Floats, first_item: int) -> None:
        """Give all items of one tree new boxes, and keep its branching."""
        order = ~self.children[:, first_node : first_node + -(-boxes.shape[1] // _BRANCHES)]
        level = boxes.take(order.T.ravel()[: boxes.shape[1]] - first_item, -1)
        while True:
            nodes = _branched(level)
            self.boxes[..., first_node : first_node + nodes.shape[-1]] = nodes
            if nodes.shape[-1] == 1:
                return
            level, first_node = nodes.min(1), first_node + nodes.shape[-1]

    def search(
        self, boxes: Floats, roots: Ints | None = None, motion: Floats | None = None
    ) -> tuple[Ints, Ints]:
        """Each (query, item) whose boxes overlap, at any point along the query's `motion`."""
        probes, motion = probes_from(boxes), motion if motion is None or motion.any() else None
        query = np.arange(boxes.shape[1])
        node = np.full(len(query), self.children.shape[1] - 1) if roots is None else roots
        queries, items = [query[:0]], [query[:0]]
        while len(query):
            children, probe = self.boxes.take(node, -1), probes.take(query, -1)[:, None]
            if motion is None:
                met = (children <= probe).all(0)
            else:
                met = _met_on_the_way(children - probe, motion.take(query, -1)[:, None])
            visit, branch = met.T.nonzero()
            query, child = query[visit], self.children[branch, node[visit]]
            leaf = child < 0
            queries.append(query[leaf])
            items.append(~child[leaf])
            query, node = query[~leaf], child[~leaf]
        return np.concatenate(queries), np.concatenate(items)


def _branched(boxes: Floats) -> Floats:
    """(2 d, branches, nodes), filled up with boxes that nothing overlaps."""
    count = -(-boxes.shape[1] // _BRANCHES)
    padded = np.full((len(boxes), count * _BRANCHES), np.inf)
    padded[:, : boxes.shape[1]] = boxes
    return padded.reshape(-1, count, _BRANCHES).transpose(0, 2, 1)


def overlapping(queries: Floats, items: Floats) -> tuple[Ints, ...]:
    """Each (query, item) whose boxes overlap, for items that are searched only once."""
    if queries.shape[1] * items.shape[1] > _FEW_TESTS:
        return Tree.build(items).search(queries)
    return (items[:, None] <= probes_from(queries)[:, :, None]).all(0).nonzero()


def _met_on_the_way(room: Floats, motion: Floats) -> Floats:
    """The slab test: `room` is each side's gap, which the motion closes or opens."""
    closing = np.concatenate([motion, -motion])
    when = room / np.where(closing == 0, -1e-200, closing)
    enter = np.where(closing > 0, when, 0.0).max(0)
    leave = np.where(closing > 0, 1.0, np.where((closing == 0) & (room <= 0), 1.0, when)).min(0)
    return np.maximum(enter, 0.0) <= np.minimum(leave, 1.0)


def _morton_order(boxes: Floats) -> Ints:
    dimensions = len(boxes) // 2
    centre = boxes[:dimensions] - boxes[dimensions:]
    centre -= centre.min(1, keepdims=True)
    cell = (centre * ((2**20 - 1) / (centre.max() + 1e-30))).astype(np.int64)
    spread = sum(((np.arange(1024) >> bit) & 1) << (dimensions * bit) for bit in range(10))
    table = np.asarray(spread, np.int64)
    bits = table[cell & 1023] | (table[cell >> 10] << (10 * dimensions))
    return np.argsort((bits << np.arange(dimensions)[:, None]).sum(0), kind="stable")
