"""A tree of bounding boxes, over a mesh's triangles or a world's parts.

Nodes lie in depth-first order, and each knows where its branch ends, so a search needs no stack.
"""

from __future__ import annotations

from ..algebra.sorting import Keyed, add_keyed, sort
from ..algebra.vec import (
    Vec,
    component,
    greater,
    highest,
    is_zero,
    largest,
    lesser,
    longest_axis,
    lowest,
)
from ..compiling import Table, inline, kernel, record, value


@value
class Box:
    low: Vec
    high: Vec


NOWHERE = Box(Vec(1e300, 1e300, 1e300), Vec(-1e300, -1e300, -1e300))


@inline
def around(centre: Vec, extents: Vec) -> Box:
    return Box(centre - extents, centre + extents)


@inline
def grown(box: Box, margin: float) -> Box:
    return Box(box.low - Vec(margin, margin, margin), box.high + Vec(margin, margin, margin))


@inline
def union(a: Box, b: Box) -> Box:
    return Box(lowest(a.low, b.low), highest(a.high, b.high))


@inline
def swept(box: Box, motion: Vec) -> Box:
    return union(box, Box(box.low + motion, box.high + motion))


@inline
def _nowhere_above(a: Vec, b: Vec) -> bool:
    return (a.x <= b.x) & (a.y <= b.y) & (a.z <= b.z)


@inline
def overlap(a: Box, b: Box) -> bool:
    return _nowhere_above(a.low, b.high) & _nowhere_above(b.low, a.high)


@inline
def gap_between(a: Box, b: Box) -> float:
    """Along the axis on which it is widest."""
    return largest(highest(a.low - b.high, b.low - a.high))


@inline
def contains(outer: Box, box: Box) -> bool:
    return _nowhere_above(outer.low, box.low) & _nowhere_above(box.high, outer.high)


@record
class Node:
    box: Box
    item: int
    """-1 unless it is a leaf."""
    end: int
    parent: int


@record
class Tree:
    nodes: Table[Node]
    order: Table[int]
    """The items, in the order of their leaves."""


@kernel
def build(tree: Tree, boxes: Table[Box]) -> None:
    """Over the items in `tree.order`. Each branch is cut in the middle of its longest side."""
    nodes, order = tree.nodes, tree.order
    nodes.resize(2 * len(order) - 1 if len(order) else 0)
    if len(order):
        nodes[0].end, nodes[0].parent = len(nodes), -1
    first = 0
    for index in range(len(nodes)):
        node = nodes[index]
        count = (node.end - index + 1) // 2
        node.item = order[first] if count == 1 else -1
        if count == 1:
            first += 1
            continue
        middle = index + 2 * _partition(order, boxes, first, first + count)
        nodes[index + 1].end, nodes[index + 1].parent = middle, index
        nodes[middle].end, nodes[middle].parent = node.end, index
    refit(tree, boxes)


@inline
def _partition(order: Table[int], boxes: Table[Box], first: int, end: int) -> int:
    """Returns how many lie on the low side."""
    spread = NOWHERE
    for place in range(first, end):
        centre = boxes[order[place]].low + boxes[order[place]].high
        spread = union(spread, Box(centre, centre))
    axis = longest_axis(spread.high - spread.low)
    cut, low = 0.5 * component(spread.low + spread.high, axis), first
    for place in range(first, end):
        item = order[place]
        if component(boxes[item].low + boxes[item].high, axis) < cut:
            order[place], order[low] = order[low], item
            low += 1
    return low - first if first < low < end else (end - first) // 2


@kernel
def refit(tree: Tree, boxes: Table[Box]) -> None:
    nodes = tree.nodes
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.item >= 0:
            node.box = boxes[node.item]
        else:
            node.box = union(nodes[index + 1].box, nodes[nodes[index + 1].end].box)


@kernel
def replace_leaf(tree: Tree, leaf: int, box: Box) -> None:
    """The branches above it only grow."""
    tree.nodes[leaf].box, index = box, tree.nodes[leaf].parent
    while index >= 0 and not contains(tree.nodes[index].box, box):
        tree.nodes[index].box = union(tree.nodes[index].box, box)
        index = tree.nodes[index].parent


@kernel
def search(tree: Tree, box: Box, motion: Vec, found: Table[Keyed]) -> None:
    """The items that the box meets anywhere along its motion, in ascending order."""
    nodes, whole, moves, index = tree.nodes, swept(box, motion), not is_zero(motion), 0
    found.clear()
    while index < len(nodes):
        node = nodes[index]
        if overlap(node.box, whole) and not (moves and _passes(box, motion, node.box)):
            if node.item >= 0:
                add_keyed(found, node.item, node.item)
            index += 1
        else:
            index = node.end
    sort(found)


@inline
def _passes(box: Box, motion: Vec, other: Box) -> bool:
    """The slab test."""
    near, far, enter, leave = other.low - box.high, other.high - box.low, 0.0, 1.0
    for axis in range(3):
        way = component(motion, axis)
        if way != 0.0:
            first, second = component(near, axis) / way, component(far, axis) / way
            enter = greater(enter, lesser(first, second))
            leave = lesser(leave, greater(first, second))
    return enter > leave
