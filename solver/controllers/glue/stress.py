"""Share the needs of a cluster's pieces out over its bonds."""

from __future__ import annotations

import math

from ...algebra.vec import (
    ONES,
    STILL,
    TINY,
    ZERO,
    Spatial,
    Vec,
    absolute,
    at_lever,
    combine,
    cross,
    divide,
    dot,
    greater,
    inner,
    largest,
    length,
    masked,
    scale,
    squared,
)
from ...compiling import inline, kernel
from ...dynamics.state import State
from .bonds import (
    Glue,
    LoadedBond,
    bond_of,
    bonded_to,
    levers_of,
    most_force_of,
    most_torque_of,
    next_bond,
)

_CRUSH_SHARE = 0.05
"""Like mortar, glue bears far more when it is pressed than when it is pulled."""
_FRICTION = 0.5
TOLERANCE = 2e-3
"""Of what a piece's bonds can bear."""
_FLOW_STEPS, _ELASTIC_STEPS = 200, 1500


@kernel
def lay_out(state: State, glue: Glue, leader: int) -> None:
    """The cluster's nodes and struts."""
    nodes, pieces, mass, index = glue.nodes, glue.pieces, 0.0, leader
    nodes.clear()
    glue.struts.clear()
    nodes.append()
    while index >= 0:
        pieces[index].node = len(nodes)
        node = nodes.append()
        node.body, node.need = index, pieces[index].need
        mass, index = mass + state.bodies[index].mass, pieces[index].next_member
    for number in range(1, len(nodes)):
        body, edge = state.bodies[nodes[number].body], pieces[nodes[number].body].first_bond
        nodes[number].share = 0.0 if body.pinned else body.mass / mass
        while edge >= 0:
            other = pieces[bonded_to(glue, edge)]
            far = other.node if other.leader == leader else 0
            if not glue.bonds[edge >> 1].broken and (far == 0 or edge & 1 == 0):
                _add_strut(
                    state, glue, edge >> 1, far if edge & 1 else number, number if edge & 1 else far
                )
            edge = next_bond(glue, edge)
        edge = pieces[nodes[number].body].first_bearing if body.pinned else -1
        while edge >= 0:
            if not glue.bearings[edge].broken:
                _add_strut(state, glue, -1 - edge, number, 0)
            edge = glue.bearings[edge].following_a


@kernel
def _add_strut(state: State, glue: Glue, index: int, a: int, b: int) -> None:
    bond, strut = bond_of(glue, index), glue.struts.append()
    strut.bond, strut.a, strut.b, strut.area = index, a, b, bond.area
    strut.lever_a, strut.lever_b = levers_of(state, bond)
    strut.normal = combine(state.bodies[bond.a].axes, bond.normal)
    strut.most_force, strut.most_torque = most_force_of(bond), most_torque_of(bond)
    for side in range(2):
        node = glue.nodes[b if side else a]
        node.force_tolerance += TOLERANCE * strut.most_force
        node.torque_tolerance += TOLERANCE * strut.most_torque


@kernel
def _balance(glue: Glue) -> None:
    """Nothing holds a free cluster, so what its nodes want must cancel."""
    total = STILL
    for number in range(1, len(glue.nodes)):
        total += glue.nodes[number].wanted
    for number in range(1, len(glue.nodes)):
        glue.nodes[number].wanted -= total * glue.nodes[number].share


@inline
def _wrench(strut: LoadedBond, a: Spatial, b: Spatial, is_elastic: bool) -> Spatial:
    """What it gives its second body, if the two are shifted so."""
    if not is_elastic:
        return Spatial((b.linear - a.linear) * strut.area, ZERO)
    force = (at_lever(b, strut.lever_b) - at_lever(a, strut.lever_a)) * strut.area
    return Spatial(force, (b.angular - a.angular) * (strut.area * strut.area / 8.0))


@kernel
def _multiply(glue: Glue, is_elastic: bool) -> None:
    """Each node's product, from the directions."""
    nodes, turning = glue.nodes, 1.0 if is_elastic else 0.0
    for number in range(len(nodes)):
        nodes[number].product = STILL
    for index in range(len(glue.struts)):
        strut = glue.struts[index]
        a, b = nodes[strut.a], nodes[strut.b]
        given = _wrench(strut, a.direction, b.direction, is_elastic)
        a.product -= given + Spatial(ZERO, cross(strut.lever_a, given.linear) * turning)
        b.product += given + Spatial(ZERO, cross(strut.lever_b, given.linear) * turning)


@kernel
def _solve(glue: Glue, is_elastic: bool, of_torques: bool) -> None:
    """Conjugate gradients, from each node's solution so far to what it wants."""
    nodes, most = glue.nodes, 0.0
    for number in range(len(nodes)):
        nodes[number].scale = Spatial(ONES, ONES) * TINY
        nodes[number].direction = nodes[number].solution
    for index in range(2 * len(glue.struts)):
        strut = glue.struts[index >> 1]
        lever = strut.lever_b if index & 1 else strut.lever_a
        turning = ONES * (strut.area / 8.0 + squared(lever)) - scale(lever, lever)
        nodes[strut.b if index & 1 else strut.a].scale += Spatial(ONES, turning) * strut.area
    _multiply(glue, is_elastic)
    for number in range(1, len(nodes)):
        node = nodes[number]
        node.scale = Spatial(divide(ONES, node.scale.linear), divide(ONES, node.scale.angular))
        node.residual, node.direction = node.wanted - node.product, STILL
        most = greater(
            most,
            greater(largest(absolute(node.wanted.linear)), largest(absolute(node.wanted.angular))),
        )
    last, share = 1.0, 0.1 if is_elastic else 1.0
    for _ in range(_ELASTIC_STEPS if is_elastic else _FLOW_STEPS):
        size, curvature, is_done = 0.0, TINY, True
        for number in range(1, len(nodes)):
            node = nodes[number]
            linear = node.torque_tolerance if of_torques else node.force_tolerance
            is_done &= largest(absolute(node.residual.linear)) <= greater(
                share * linear, 1e-7 * most
            )
            is_done &= largest(absolute(node.residual.angular)) <= greater(
                share * node.torque_tolerance, 1e-7 * most
            )
            size += inner(node.residual, masked(node.residual, node.scale))
        if is_done:
            return
        for number in range(1, len(nodes)):
            node = nodes[number]
            node.direction = masked(node.residual, node.scale) + node.direction * (size / last)
        _multiply(glue, is_elastic)
        for number in range(1, len(nodes)):
            curvature += inner(nodes[number].direction, nodes[number].product)
        for number in range(1, len(nodes)):
            nodes[number].solution += nodes[number].direction * (size / curvature)
            nodes[number].residual -= nodes[number].product * (size / curvature)
        last = size + TINY


@inline
def _set_loads(strut: LoadedBond, force: Vec, torque: Vec) -> None:
    """What presses a bond together helps it against shear and bending."""
    pressing = greater(dot(force, strut.normal), 0.0)
    shear = length(force - strut.normal * pressing) - _FRICTION * pressing
    strut.force = greater(shear, _CRUSH_SHARE * pressing)
    strut.torque = greater(length(torque) - 0.5 * pressing * math.sqrt(strut.area), 0.0)


@kernel
def find_quick_loads(glue: Glue) -> None:
    """Forces flow through the bonds as a current does through resistors, and then so does the
    torque that is left over. That is in equilibrium, but no two bonds act as a couple, so it
    overrates the torques."""
    nodes = glue.nodes
    for number in range(1, len(nodes)):
        piece = glue.pieces[nodes[number].body]
        nodes[number].wanted = Spatial(nodes[number].need.linear, ZERO)
        nodes[number].solution = Spatial(piece.potentials.linear, ZERO)
    _balance(glue)
    _solve(glue, False, False)
    for number in range(1, len(nodes)):
        nodes[number].wanted = Spatial(nodes[number].need.angular, ZERO)
    for index in range(len(glue.struts)):
        strut = glue.struts[index]
        strut.flow = _wrench(strut, nodes[strut.a].solution, nodes[strut.b].solution, False).linear
        nodes[strut.a].wanted += Spatial(cross(strut.lever_a, strut.flow), ZERO)
        nodes[strut.b].wanted -= Spatial(cross(strut.lever_b, strut.flow), ZERO)
    for number in range(1, len(nodes)):
        piece = glue.pieces[nodes[number].body]
        piece.potentials = Spatial(nodes[number].solution.linear, piece.potentials.angular)
        nodes[number].solution = Spatial(piece.potentials.angular, ZERO)
    _balance(glue)
    _solve(glue, False, True)
    for number in range(1, len(nodes)):
        piece = glue.pieces[nodes[number].body]
        piece.potentials = Spatial(piece.potentials.linear, nodes[number].solution.linear)
    for index in range(len(glue.struts)):
        strut = glue.struts[index]
        _set_loads(
            strut,
            strut.flow,
            _wrench(strut, nodes[strut.a].solution, nodes[strut.b].solution, False).linear,
        )


@kernel
def find_elastic_loads(state: State, glue: Glue) -> None:
    """Each bond as a thin elastic pad. This is right in bending too, and far slower."""
    nodes, first, total = glue.nodes, state.bodies[glue.nodes[1].body].position, ZERO
    for number in range(1, len(nodes)):
        nodes[number].wanted, nodes[number].solution = nodes[number].need, STILL
    _balance(glue)
    for number in range(1, len(nodes)):
        total += cross(
            state.bodies[nodes[number].body].position - first, nodes[number].wanted.linear
        )
    for number in range(1, len(nodes)):
        nodes[number].wanted -= Spatial(ZERO, total * nodes[number].share)
    _solve(glue, True, False)
    for index in range(len(glue.struts)):
        strut = glue.struts[index]
        given = _wrench(strut, nodes[strut.a].solution, nodes[strut.b].solution, True)
        _set_loads(strut, given.linear, given.angular)
