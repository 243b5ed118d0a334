"""Which parts are near each other.

Each part has a roomy box, and the pairs whose roomy boxes overlap are kept from tick to tick. Only
a part that leaves its box is looked up again.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.grouping import marked
from ..shapes.tree import Tree, overlapping, probes_from
from .parts import Parts

INDEX_BITS = 22
"""Two indices make one key, so a world holds at most 2²² parts."""
_ROOM = 0.15
"""Of a part's reach."""
_FEW_PARTS = 200


def pair_keys(pairs: Ints) -> Ints:
    """The same for either order of (2, n) indices."""
    return (np.minimum(*pairs).astype(np.int64) << INDEX_BITS) + np.maximum(*pairs)


class BroadPhase:
    def __init__(self) -> None:
        self.pairs = np.zeros((2, 0), int)
        self._roomy = np.zeros((6, 0))
        # A tree over the parts that have kept their boxes since it was built.
        self._tree: Tree | None = None
        self._tree_parts = np.zeros(0, int)
        self._in_tree = np.zeros(0, bool)

    def forget(self, index: Ints) -> None:
        """These parts were moved or taken away."""
        index = index[index < len(self._in_tree)]
        self._roomy[:, index], self._in_tree[index] = np.inf, False
        self.pairs = self.pairs[:, ~marked(index, len(self._in_tree))[self.pairs].any(0)]

    def near(self, parts: Parts, boxes: Floats, moving: Flags) -> Ints:
        """(2, n): pairs of different bodies, at least one part moving, whose `boxes` overlap."""
        if (missing := parts.capacity - len(self._in_tree)) > 0:
            self._roomy = np.concatenate([self._roomy, np.full((6, missing), np.inf)], 1)
            self._in_tree = np.append(self._in_tree, np.zeros(missing, bool))
        escaped = ((boxes < self._roomy).any(0) & parts.present).nonzero()[0]
        if len(escaped):
            self.forget(escaped)
            box = boxes.take(escaped, -1)
            room = _ROOM * parts.reach[escaped] * moving[escaped]
            # As much again in the direction of travel keeps a falling body in its box longer.
            self._roomy[:, escaped] = 2 * box - parts.box.take(escaped, -1) - room
            self.pairs = np.concatenate([self.pairs, self._look_up(parts, escaped)], 1)
        pairs = self.pairs.compress(moving[self.pairs].any(0), 1)
        meet = boxes.take(pairs[0], -1) <= probes_from(boxes.take(pairs[1], -1))
        return pairs.compress(meet.all(0), 1)

    def _look_up(self, parts: Parts, escaped: Ints) -> Ints:
        is_escaped = marked(escaped, parts.capacity)
        loose = parts.present & ~self._in_tree
        settled = (loose & ~is_escaped).sum()
        if settled > _FEW_PARTS + parts.count // 4:
            self._in_tree = parts.present & ~is_escaped
            self._tree_parts, loose = self._in_tree.nonzero()[0], is_escaped
            self._tree = Tree.build(self._roomy.take(self._tree_parts, -1))
        boxes, others = self._roomy.take(escaped, -1), loose.nonzero()[0]
        query, item = overlapping(boxes, self._roomy.take(others, -1))
        a, b = escaped[query], others[item]
        if self._tree is not None:
            query, item = self._tree.search(boxes)
            current = self._in_tree[self._tree_parts[item]]
            a = np.append(a, escaped[query[current]])
            b = np.append(b, self._tree_parts[item[current]])
        wanted = (parts.body[a] != parts.body[b]) & ((a < b) | ~is_escaped[b])
        a, b = a[wanted], b[wanted]
        swap = (parts.kind[a] > parts.kind[b]) | ((parts.kind[a] == parts.kind[b]) & (a > b))
        return np.where(swap, [b, a], [a, b])
