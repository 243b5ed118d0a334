"""Reinforce a new cluster, so that it has its strength on top of what its weight takes."""

from __future__ import annotations

import math

from ...algebra.vec import TINY, ZERO, Spatial, dot, greater
from ...compiling import kernel
from ...dynamics.state import State
from ..gravity import upward
from .bonds import Glue, bond_of
from .stress import find_elastic_loads, find_quick_loads

_RESERVE = 1.25
"""Times its load, since loads shift as a cluster settles."""
_SLIGHT = 0.5
"""Of its strength. A load that is overrated as no more than this needs no closer look."""


@kernel
def reinforce(state: State, glue: Glue) -> bool:
    """For the cluster that is laid out, as it stands on its anchors or on scenery.

    Returns False if it stands on nothing, or has lost a support.
    """
    nodes, up, weight, borne = glue.nodes, upward(state.gravity), 0.0, 0.0
    for number in range(1, len(nodes)):
        body, piece = state.bodies[nodes[number].body], glue.pieces[nodes[number].body]
        if piece.rested_on_scenery and not piece.rests_on_scenery:
            return False
        weight += body.mass * body.gravity_scale * state.gravity_size
        borne += dot(piece.support.linear, up)
    is_pinned = state.bodies[nodes[1].body].pinned
    if not (is_pinned or borne * weight > 0.0):
        return False
    # Scenery's pushes are scaled to just its weight, so that a hard landing still breaks it.
    share = 0.0 if is_pinned else weight / borne
    for number in range(1, len(nodes)):
        body, piece = state.bodies[nodes[number].body], glue.pieces[nodes[number].body]
        own = Spatial(state.gravity * (body.mass * body.gravity_scale), ZERO)
        nodes[number].need = own * -1.0 - piece.support * share
        piece.rested_on_scenery = piece.rests_on_scenery
    find_quick_loads(glue)
    if _note_overloads(glue, False) > _SLIGHT:
        find_elastic_loads(state, glue)
        _note_overloads(glue, True)
    for index in range(len(glue.struts)):
        strut, bond = glue.struts[index], bond_of(glue, glue.struts[index].bond)
        a, b = nodes[strut.a], nodes[strut.b]
        if bond.built_strength > 0.0:
            pulled = _RESERVE * greater(a.force_overload, b.force_overload)
            bent = _RESERVE * greater(a.torque_overload, b.torque_overload)
            bond.force_factor = greater(bond.force_factor, bond.size_factor + pulled)
            bond.torque_factor = greater(bond.torque_factor, bond.size_factor + bent)
    return True


@kernel
def _note_overloads(glue: Glue, with_torques: bool) -> float:
    """On each piece, the worst of its bonds', since loads shift among them. Returns the worst of
    all, with torques."""
    worst = 0.0
    for index in range(len(glue.struts)):
        strut, bond = glue.struts[index], bond_of(glue, glue.struts[index].bond)
        if bond.built_strength > 0.0:
            most = bond.built_strength * bond.area + TINY
            pulled, bent = strut.force / most, strut.torque / (0.5 * most * math.sqrt(bond.area))
            worst = greater(worst, greater(pulled, bent) / bond.size_factor)
            for side in range(2):
                if number := strut.b if side else strut.a:
                    node = glue.nodes[number]
                    node.force_overload = greater(node.force_overload, pulled)
                    node.torque_overload = greater(node.torque_overload, bent * with_torques)
    return worst
