"""The broad phase: a proxy for each piece of each collider, and the pairs that are near.

Each proxy has a fat box in a tree, and a pair lasts for as long as its two fat boxes overlap.
Only a proxy that leaves its box is looked up again.
"""

from __future__ import annotations

import math
from typing import Annotated

from ..algebra import tolerances as tol
from ..algebra.sorting import Keyed
from ..algebra.vec import (
    ZERO,
    Mat,
    Quat,
    Vec,
    combine,
    length,
    lowest,
    product,
    reject,
    squared,
)
from ..compiling import Array, Table, inline, kernel, record
from ..shapes.aabb_tree import (
    NOWHERE,
    Box,
    Tree,
    around,
    build,
    contains,
    grown,
    overlap,
    replace_leaf,
    search,
)
from ..shapes.piece import Kind
from .convex_support import Convex, extents_of
from .manifolds import Manifold, ManifoldBuilder

INDEX_BITS = 31
"""Two indices make one key."""


@record
class Proxy:
    body: int = -1
    present: bool
    is_fixed: bool
    """Its body is static and has stayed where it was, so it makes no pair with another such."""
    collides: bool
    layer: int
    mask: int
    trigger: bool
    first_edge: int = -1
    """Of the list of its pairs. An edge is twice a pair, plus 1 for its side B."""
    pair_count: int
    travelled: float
    """No point of it has gone farther, since it was made."""
    box: Box
    swept_box: Box
    """Where it may be until the end of the tick, while it moves."""
    speed: float
    """Its body's, as the step begins."""
    spin_speed: float
    """How fast spin alone can bring its surface forward."""
    slop: float
    shape: Convex
    thickness: float
    """Half its least width; a mesh has none."""
    friction: float
    restitution: float
    ball_restitution: float
    rolling_resistance: float
    has_own_friction: bool
    """These keep their values when their collider's change."""
    has_own_restitution: bool
    least_rolling_resistance: float
    tyre: Vec
    """A wheel's grip at its peak, the share left in a skid, and the slip at half of the grip."""
    surface_velocity: Vec
    """In its body's frame. Its surface runs like a belt."""
    turn_radius: Vec
    """How far its surface can advance, per radian of turn about each of its axes."""
    volume: float
    centroid: Vec
    """In the proxy's frame."""
    offset: Vec
    """From the body's centre of mass, in the body's frame."""
    local_axes: Mat
    leaf: int = -1
    is_listed: bool
    """It waits to be looked up."""


@record
class Pair:
    """Its first proxy is of the lower kind, or -1 if the pair is spare."""

    proxies: Annotated[Array[int], 2]
    index: int
    following: Annotated[Array[int], 2]
    previous: Annotated[Array[int], 2]
    visit: int = -1
    filtered_at: int = -1
    is_filtered: bool
    """Its bodies are joined, or were told not to collide."""
    first_manifold: int = -1
    touching: bool
    """For a trigger, overlapping."""
    allowance: float
    """How deep it may lie, since a pose put it there."""
    normal: Vec
    """The last axis between the two, which is tried first."""
    cached_margin: float = -1.0
    """No point within this gap was left out of its manifolds, at the relative pose below."""
    offset: Vec
    turn: Quat


@record
class PairGap:
    """A pair's proxies again, since most pairs are looked at for no more than this."""

    a: int
    b: int
    until: float
    """They cannot touch before the sum of what they have travelled comes to this."""


@record
class Colliders:
    proxies: Table[Proxy]
    pairs: Table[Pair]
    clearances: Table[PairGap]
    manifolds: Table[Manifold]
    spare_pairs: Table[int]
    spare_manifolds: Table[int]
    fat_boxes: Table[Box]
    horizons: Table[float]
    """These two are by proxy. A horizon is the most that it will have travelled after this tick."""
    tree: Tree
    wear: int
    """How far the tree has grown out of shape. At the number of proxies it is built again."""
    escaped: Table[int]
    marks: Table[int]
    """By proxy: the last of the `lookups` in which it already had its pair."""
    lookups: int
    found: Table[Keyed]
    work: ManifoldBuilder


@inline
def pair_key(a: int, b: int) -> int:
    return (a << INDEX_BITS) + b if a < b else (b << INDEX_BITS) + a


@inline
def layers_meet(a: Proxy, b: Proxy) -> bool:
    return a.collides and b.collides and a.layer & b.mask != 0 and b.layer & a.mask != 0


@inline
def in_order(proxies: Table[Proxy], a: int, b: int) -> tuple[int, int]:
    """As the narrow phase takes them."""
    first, second = proxies[a].shape.kind, proxies[b].shape.kind
    return (b, a) if first > second or (first == second and a > b) else (a, b)


@inline
def place_proxy(proxy: Proxy, position: Vec, axes: Mat, depth: Vec) -> None:
    """Where its body's centre of mass and axes put it. In 2D, all proxies lie at no depth."""
    shape, before = proxy.shape, proxy.shape.axes
    position = reject(position + combine(axes, proxy.offset), depth)
    axes = product(proxy.local_axes, axes)
    turned = squared(axes.x - before.x) + squared(axes.y - before.y) + squared(axes.z - before.z)
    proxy.travelled += length(position - shape.position) + shape.reach * math.sqrt(turned)
    shape.position, shape.axes = position, axes
    reach = Vec(shape.reach, shape.reach, shape.reach)
    proxy.box = around(shape.position, lowest(extents_of(shape, shape.axes), reach))


@kernel
def update_fat_box(colliders: Colliders, index: int, box: Box) -> None:
    """See that the proxy's fat box holds this one."""
    proxy = colliders.proxies[index]
    if contains(colliders.fat_boxes[index], box):
        return
    # As much again in the direction of travel keeps a falling body in its box for longer.
    fat = Box(box.low * 2.0 - proxy.box.low, box.high * 2.0 - proxy.box.high)
    fat = grown(fat, 0.0 if proxy.is_fixed else tol.BOX_ROOM * proxy.shape.reach)
    colliders.fat_boxes[index] = fat
    if proxy.leaf < 0:
        colliders.wear = len(colliders.proxies)
    else:
        replace_leaf(colliders.tree, proxy.leaf, fat)
        colliders.wear += 1
    if not proxy.is_listed:
        proxy.is_listed = True
        colliders.escaped.push(index)


@kernel
def mark_moved(colliders: Colliders, index: int) -> None:
    """It was changed or put elsewhere, and may have new pairs."""
    colliders.fat_boxes[index], colliders.horizons[index] = NOWHERE, math.inf
    update_fat_box(colliders, index, colliders.proxies[index].box)


@kernel
def update_tree(colliders: Colliders) -> None:
    proxies, tree = colliders.proxies, colliders.tree
    if colliders.wear < len(proxies):
        return
    colliders.wear = 0
    tree.order.clear()
    for index in range(len(proxies)):
        proxies[index].leaf = -1
        if proxies[index].present:
            tree.order.push(index)
    build(tree, colliders.fat_boxes)
    for leaf in range(len(tree.nodes)):
        if tree.nodes[leaf].item >= 0:
            proxies[tree.nodes[leaf].item].leaf = leaf


@kernel
def update_pairs(colliders: Colliders) -> None:
    """The broad phase."""
    proxies, found = colliders.proxies, colliders.found
    if len(colliders.escaped):
        update_tree(colliders)
    while len(colliders.marks) < len(proxies):
        colliders.marks.push(0)
    for place in range(len(colliders.escaped)):
        index = colliders.escaped[place]
        proxy = proxies[index]
        proxy.is_listed = False
        if not proxy.present:
            continue
        search(colliders.tree, colliders.fat_boxes[index], ZERO, found)
        _mark_paired(colliders, proxy)
        for hit in range(len(found)):
            other = proxies[found[hit].item]
            if colliders.marks[found[hit].item] == colliders.lookups:
                continue
            # One that is still listed will find this pair in its turn.
            if other.body == proxy.body or other.is_listed or not other.present:
                continue
            a, b = in_order(proxies, index, found[hit].item)
            is_idle = (proxy.is_fixed and other.is_fixed) or proxies[a].shape.kind == Kind.MESH
            if not is_idle:
                _add_pair(colliders, a, b)
    colliders.escaped.clear()


@inline
def _mark_paired(colliders: Colliders, proxy: Proxy) -> None:
    colliders.lookups += 1
    edge = proxy.first_edge
    while edge >= 0:
        pair = colliders.pairs[edge >> 1]
        colliders.marks[pair.proxies[1 - (edge & 1)]] = colliders.lookups
        edge = pair.following[edge & 1]


@kernel
def _add_pair(colliders: Colliders, a: int, b: int) -> None:
    pairs, spare = colliders.pairs, colliders.spare_pairs
    if not len(spare):
        spare.push(len(pairs))
        pairs.append()
        colliders.clearances.append()
    index = spare[len(spare) - 1]
    spare.resize(len(spare) - 1)
    pairs[index], clearance = pairs[-1], colliders.clearances[index]
    pairs[index].index, clearance.a, clearance.b, clearance.until = index, a, b, 0.0
    for side in range(2):
        proxy = colliders.proxies[b if side else a]
        pairs[index].proxies[side] = b if side else a
        pairs[index].previous[side], pairs[index].following[side] = -1, proxy.first_edge
        if proxy.first_edge >= 0:
            pairs[proxy.first_edge >> 1].previous[proxy.first_edge & 1] = 2 * index + side
        proxy.first_edge = 2 * index + side
        proxy.pair_count += 1


@inline
def stays_clear(colliders: Colliders, index: int) -> bool:
    own = colliders.clearances[index]
    return colliders.horizons[own.a] + colliders.horizons[own.b] < own.until


@inline
def note_gap(colliders: Colliders, pair: Pair, a: Proxy, b: Proxy, gap: float) -> None:
    """They are at least that far apart."""
    colliders.clearances[pair.index].until = a.travelled + b.travelled + gap


@inline
def has_parted(colliders: Colliders, pair: Pair) -> bool:
    a, b = pair.proxies[0], pair.proxies[1]
    is_there = colliders.proxies[a].present and colliders.proxies[b].present
    return not (is_there and overlap(colliders.fat_boxes[a], colliders.fat_boxes[b]))


@kernel
def remove_pair(colliders: Colliders, index: int) -> None:
    pairs, pair = colliders.pairs, colliders.pairs[index]
    drop_manifolds(colliders, pair)
    for side in range(2):
        proxy = colliders.proxies[pair.proxies[side]]
        before = pair.previous[side]
        after = pair.following[side]
        if before < 0:
            proxy.first_edge = after
        else:
            pairs[before >> 1].following[before & 1] = after
        if after >= 0:
            pairs[after >> 1].previous[after & 1] = before
        proxy.pair_count -= 1
    pair.proxies[0], clearance = -1, colliders.clearances[index]
    clearance.a, clearance.b, clearance.until = -1, -1, math.inf
    colliders.spare_pairs.push(index)


@kernel
def drop_manifolds(colliders: Colliders, pair: Pair) -> None:
    while pair.first_manifold >= 0:
        colliders.spare_manifolds.push(pair.first_manifold)
        pair.first_manifold = colliders.manifolds[pair.first_manifold].following


@kernel
def replace_manifolds(
    colliders: Colliders, pair: Pair, new: Table[Manifold], first: int, count: int
) -> None:
    manifolds, spare = colliders.manifolds, colliders.spare_manifolds
    drop_manifolds(colliders, pair)
    for place in range(first + count - 1, first - 1, -1):
        if not len(spare):
            spare.push(len(manifolds))
            manifolds.resize(len(manifolds) + 1)
        index = spare[len(spare) - 1]
        spare.resize(len(spare) - 1)
        copy_manifold(new[place], manifolds[index])
        manifolds[index].following, pair.first_manifold = pair.first_manifold, index


@inline
def copy_manifold(source: Manifold, target: Manifold) -> None:
    """But for its place in a list, and the points that it does not use."""
    target.normal, target.local_normal = source.normal, source.local_normal
    target.count, target.is_core, target.friction = source.count, source.is_core, source.friction
    target.touching, target.end_gap = False, 0.0
    for number in range(source.count):
        target.points[number] = source.points[number]
