"""Group glued bodies, and give each group one body to ride on.

A cluster that is glued to something immovable rides on that. A free one rides on a spare body,
which has the mass and the momentum of all its members.
"""

from __future__ import annotations

import math

from ...algebra.eigen import principal_axes
from ...algebra.vec import (
    AXES,
    ONES,
    STILL,
    ZERO,
    Mat,
    Spatial,
    Vec,
    combine,
    cross,
    divide,
    greater,
    inverse,
    length,
    lesser,
    masked,
    product,
    transpose,
)
from ...compiling import inline, kernel
from ...dynamics.bodies import list_as_due, momentum_of_spin, set_awake, turn_to, velocity_at, wake
from ...dynamics.state import Body, Mode, State
from .bonds import Glue, bonded_to, next_bond

_CRUMBLING_TIME = 0.08
"""In seconds, for which pieces that have just parted may grind into each other."""


@inline
def _is_free(body: Body) -> bool:
    return body.mode == Mode.DYNAMIC and not body.waiting


@kernel
def dissolve(state: State, glue: Glue, index: int) -> None:
    """List this piece's whole cluster as loose. Each goes on as it was moving, with its kick."""
    pieces, leader = glue.pieces, glue.pieces[index].leader
    if leader < 0:
        glue.loose.push(index)
        return
    host = state.bodies[leader].host
    if state.time:
        wake(state, host)
    if host == pieces[leader].cluster_body:
        state.bodies[host].awake, state.bodies[host].mode = False, Mode.ABSENT
    index = leader
    while index >= 0:
        body, piece = state.bodies[index], pieces[index]
        body.velocity = masked(body.velocity + Spatial(piece.kick, piece.kick_spin), body.free)
        body.host = index
        body.ring = index
        piece.leader = -1
        piece.stood_at = -math.inf if state.time > piece.stood_at else piece.stood_at
        piece.kick = ZERO
        piece.kick_spin = ZERO
        glue.loose.push(index)
        index = piece.next_member
    before, index = host, state.bodies[host].next_rider
    while index >= 0:  # An anchor may hold other clusters too.
        following = state.bodies[index].next_rider
        if state.bodies[index].host == index:
            state.bodies[before].next_rider, state.bodies[index].next_rider = following, -1
        else:
            before = index
        index = following


@kernel
def regroup(state: State, glue: Glue) -> None:
    """The loose pieces."""
    place = 0
    while place < len(glue.loose):
        index, place = glue.loose[place], place + 1
        body = state.bodies[index]
        glue.pieces[index].revision = body.revision
        if not _is_free(body):
            body.pinned = False
        elif glue.pieces[index].leader < 0:
            _form_cluster(state, glue, index)
    glue.loose.clear()


@kernel
def _form_cluster(state: State, glue: Glue, leader: int) -> None:
    pieces, anchor, last, index = glue.pieces, -1, leader, leader
    pieces[leader].leader, pieces[leader].next_member = leader, -1
    while index >= 0:
        edge = pieces[index].first_bond
        while edge >= 0:
            other = bonded_to(glue, edge)
            if not glue.bonds[edge >> 1].broken:
                if not _is_free(state.bodies[other]):
                    anchor = other
                elif pieces[other].leader != leader:
                    pieces[other].leader, pieces[other].next_member = leader, -1
                    pieces[last].next_member, last = other, other
            edge = next_bond(glue, edge)
        index = pieces[index].next_member
    host = anchor if anchor >= 0 else pieces[leader].cluster_body if last != leader else leader
    pieces[leader].is_straining, pieces[leader].was_touched = True, False
    is_awake = False
    index = leader
    while index >= 0:
        is_awake |= state.bodies[index].awake or state.bodies[index].pinned
        state.bodies[index].pinned, index = anchor >= 0, pieces[index].next_member
    if host == leader:
        pieces[leader].leader = -1
    else:
        if anchor < 0:
            _weigh(state, glue, leader)
        _seat(state, glue, leader, host)
    if anchor < 0:
        set_awake(state, host, is_awake)
        state.bodies[host].rest_time = 0.0
        list_as_due(state, host)


@kernel
def _seat(state: State, glue: Glue, leader: int, host: int) -> None:
    index, cluster_body = leader, state.bodies[host]
    while index >= 0:
        body = state.bodies[index]
        body.host, body.awake, body.bridge = host, False, glue.pieces[leader].cluster_body
        body.seat = cluster_body.axes @ (body.position - cluster_body.position)
        body.seat_rotation = inverse(cluster_body.rotation) * body.rotation
        body.next_rider, cluster_body.next_rider = cluster_body.next_rider, index
        index = glue.pieces[index].next_member
    glue.pieces[glue.pieces[leader].cluster_body].leader = leader
    gather(state, glue, leader)


@kernel
def _weigh(state: State, glue: Glue, leader: int) -> None:
    first, index = state.bodies[leader], leader
    cluster_body = state.bodies[glue.pieces[leader].cluster_body]
    mass, moment, means = 0.0, ZERO, ZERO
    cluster_body.free = Spatial(ONES, ONES)
    cluster_body.reach = 0.0
    cluster_body.thickness = math.inf
    cluster_body.slop = math.inf
    while index >= 0:
        body, index = state.bodies[index], glue.pieces[index].next_member
        mass, moment = mass + body.mass, moment + (body.position - first.position) * body.mass
        means += Vec(body.linear_damping, body.angular_damping, body.gravity_scale) * body.mass
        cluster_body.free = masked(cluster_body.free, body.free)
        cluster_body.thickness = lesser(cluster_body.thickness, body.thickness)
        cluster_body.slop = lesser(cluster_body.slop, body.slop)
    cluster_body.mass, cluster_body.position = mass, first.position + moment * (1.0 / mass)
    cluster_body.linear_damping, cluster_body.angular_damping = means.x / mass, means.y / mass
    cluster_body.gravity_scale = means.z / mass
    inertia = Mat(ZERO, ZERO, ZERO)
    index = leader
    while index >= 0:
        body, index = state.bodies[index], glue.pieces[index].next_member
        arm = body.position - cluster_body.position
        inertia = Mat(
            inertia.x + _turning(body, arm, AXES.x),
            inertia.y + _turning(body, arm, AXES.y),
            inertia.z + _turning(body, arm, AXES.z),
        )
        cluster_body.reach = greater(cluster_body.reach, length(arm) + body.reach)
    turn_to(cluster_body, first.rotation)
    cluster_body.moments, axes = principal_axes(inertia)
    cluster_body.principal = product(axes, transpose(cluster_body.axes))
    cluster_body.turn_radius = cluster_body.reach
    cluster_body.mode, cluster_body.wobbles, cluster_body.ring = (
        Mode.DYNAMIC,
        True,
        glue.pieces[leader].cluster_body,
    )
    cluster_body.least_mass, cluster_body.least_moment, cluster_body.pace = 0.0, 0.0, 0.0


@kernel
def _turning(body: Body, arm: Vec, spin: Vec) -> Vec:
    """Its angular momentum about a centre that it circles with that spin."""
    return momentum_of_spin(body, spin) + cross(arm, cross(spin, arm)) * body.mass


@kernel
def gather(state: State, glue: Glue, leader: int) -> None:
    """Give a cluster body its members' momentum and loads, and then move them as one."""
    host = state.bodies[state.bodies[leader].host]
    momentum = STILL
    load = STILL
    index = leader
    if not state.bodies[leader].pinned:
        while index >= 0:
            body, index = state.bodies[index], glue.pieces[index].next_member
            arm, linear = body.position - host.position, body.velocity.linear * body.mass
            momentum += Spatial(
                linear, momentum_of_spin(body, body.velocity.angular) + cross(arm, linear)
            )
            load += Spatial(body.load.linear, body.load.angular + cross(arm, body.load.linear))
        axes = product(host.principal, host.axes)
        spin = combine(axes, divide(axes @ momentum.angular, host.moments))
        host.velocity = masked(Spatial(momentum.linear * (1.0 / host.mass), spin), host.free)
        host.load = load
    index = leader
    while index >= 0:
        body, piece = state.bodies[index], glue.pieces[index]
        carried = Spatial(velocity_at(host, body.position), host.velocity.angular)
        if state.time:  # At first, the pieces have been moving together all along.
            piece.kick += body.velocity.linear - carried.linear
            piece.kick_spin += body.velocity.angular - carried.angular
        body.velocity, index = carried, piece.next_member


@kernel
def loosen_pieces(state: State, a: int, b: int) -> bool:
    """Returns whether two have parted. They often overlap a little, which must not throw them."""
    has_parted = state.bodies[a].host != state.bodies[b].host
    for side in range(2 if has_parted else 0):
        body = state.bodies[b if side else a]
        body.newly_posed = True
        body.yield_time = _CRUMBLING_TIME if _is_free(body) else 0.0
    return has_parted
