"""What a pinned cluster rests on, and what is driven into it.

It cannot be pushed, so it has no contacts with anything else that cannot. A bearing stands for each
that would have borne its weight, and a piece that is in the way of an animation must give way.
"""

from __future__ import annotations

import math

from ...algebra.vec import ZERO, Vec, combine, dot, length, lesser, unit
from ...collision.broad_phase import Pair
from ...collision.manifolds import add_manifolds
from ...compiling import inline, kernel
from ...dynamics.bodies import velocity_at
from ...dynamics.contact_detection import may_collide
from ...dynamics.contact_rows import proxies_of
from ...dynamics.state import Body, State, is_movable
from ...shapes.aabb_tree import overlap
from .bonds import Glue, levers_of

_PARTED = 0.1
"""Of a piece's thickness: how far a support may drop, or an animation press into it."""


@kernel
def drop_lost_bearings(state: State, glue: Glue) -> None:
    """A free cluster needs none, since it has contacts."""
    for index in range(len(glue.bearings)):
        bearing = glue.bearings[index]
        if bearing.broken:
            continue
        piece, support = state.bodies[bearing.a], state.bodies[bearing.b]
        lever, other_lever = levers_of(state, bearing)
        offset = support.position + other_lever - piece.position - lever
        has_dropped = dot(offset, combine(piece.axes, bearing.normal)) > _PARTED * piece.thickness
        has_left = has_dropped or length(offset) > piece.reach or not support.present
        bearing.broken = has_left or not piece.pinned
        if bearing.broken and piece.pinned:
            leader = glue.pieces[glue.pieces[bearing.a].leader]
            leader.is_straining, leader.stood_at = True, -math.inf


@kernel
def find_pressed_pieces(state: State, glue: Glue) -> None:
    """List them as `pressed`, each with its `yield_axis`. The tick must have begun."""
    colliders = state.colliders
    glue.pressed.clear()
    for place in range(len(state.schedule.driven) if len(glue.bonds) else 0):
        index = state.schedule.driven[place]
        while index >= 0:
            body = state.bodies[index]
            for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
                edge = colliders.proxies[number].first_edge
                while edge >= 0:
                    _note_pressed(state, glue, colliders.pairs[edge >> 1])
                    edge = colliders.pairs[edge >> 1].following[edge & 1]
            index = body.next_rider


@inline
def _is_unstoppable(body: Body) -> bool:
    return not (is_movable(body) or body.walks)


@kernel
def _note_pressed(state: State, glue: Glue, pair: Pair) -> None:
    a, b = proxies_of(state, pair)
    one, other = state.bodies[a.body], state.bodies[b.body]
    is_stuck = (one.pinned or other.pinned) and _is_unstoppable(one) and _is_unstoppable(other)
    if not is_stuck or one.host == other.host or a.trigger or b.trigger:
        return
    is_near = overlap(a.swept_box if one.driven else a.box, b.swept_box if other.driven else b.box)
    if is_near and a.present and b.present and may_collide(state, pair):
        way = _pressing(state, pair)
        for side in range(2 if length(way) else 0):
            index = b.body if side else a.body
            if state.bodies[index].pinned:
                state.bodies[index].yield_axis = way
                glue.pressed.push(index)


@kernel
def _pressing(state: State, pair: Pair) -> Vec:
    """The direction in which this tick would drive the two well into each other, or zero."""
    (a, b), work, duration = proxies_of(state, pair), state.colliders.work, state.duration
    one, other, approach = state.bodies[a.body], state.bodies[b.body], work.approach
    approach.duration, approach.slop = duration, lesser(a.slop, b.slop)
    approach.motion_a = velocity_at(one, a.shape.position) * duration
    approach.motion_b = velocity_at(other, b.shape.position) * duration
    turning = length(one.velocity.angular) * a.shape.reach
    approach.margin = (turning + length(other.velocity.angular) * b.shape.reach) * duration
    approach.resting_margin, approach.normal, approach.lift = 0.0, ZERO, ZERO
    approach.pressed = approach.wary = False
    work.manifolds.clear()
    add_manifolds(work, a.shape, b.shape)
    deepest = _PARTED * (one.thickness if one.pinned else other.thickness)
    for number in range(len(work.manifolds)):
        manifold = work.manifolds[number]
        for each in range(manifold.count):
            point = manifold.points[each]
            passing = velocity_at(one, point.on_a) - velocity_at(other, point.on_b)
            closing = (dot(passing, manifold.normal) - point.flow) * duration
            # One that overlapped from the start and only slides along presses nothing.
            if closing - point.gap > deepest and closing > 0.01 * approach.slop:
                return unit(passing)
    return ZERO
