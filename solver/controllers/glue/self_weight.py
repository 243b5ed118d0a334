"""Reinforce a new cluster's bonds where its own weight would break them, as a builder would."""

from __future__ import annotations

from ...algebra.vec import STILL, TINY, ZERO, Spatial, dot, greater
from ...compiling import kernel
from ...dynamics.state import State
from ..gravity import upward
from .bonds import Glue, most_force_of, most_torque_of
from .stress import find_elastic_loads, find_quick_loads

_SAFETY = 2.0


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
        piece.need, piece.support = own * -1.0 - piece.support * share, piece.need
        nodes[number].overload, piece.rested_on_scenery = 0.0, piece.rests_on_scenery
    find_quick_loads(glue)
    if _note_overloads(glue, False) * _SAFETY > 1.0:
        find_elastic_loads(state, glue)
        _note_overloads(glue, True)
    for index in range(len(glue.struts)):
        strut, bond = glue.struts[index], glue.bonds[glue.struts[index].bond]
        if bond.built_strength > 0.0:
            needed = _SAFETY * greater(nodes[strut.a].overload, nodes[strut.b].overload)
            bond.reinforcement = greater(bond.reinforcement, needed)
    for number in range(1, len(nodes)):
        piece = glue.pieces[nodes[number].body]
        piece.need, piece.support = piece.support, STILL
    return True


@kernel
def _note_overloads(glue: Glue, with_torques: bool) -> float:
    """On each piece, the worst of its bonds', since loads shift among them. Returns the worst of
    all, with torques."""
    worst = 0.0
    for index in range(len(glue.struts)):
        strut, bond = glue.struts[index], glue.bonds[glue.struts[index].bond]
        if bond.built_strength > 0.0:
            most = bond.built_strength * bond.area + TINY
            pulled = strut.force / most
            bent = strut.torque / most * most_force_of(bond) / (most_torque_of(bond) + TINY)
            worst = greater(worst, greater(pulled, bent))
            for side in range(2):
                node = strut.b if side else strut.a
                own = greater(pulled, bent) if with_torques else pulled
                glue.nodes[node].overload = greater(glue.nodes[node].overload, own if node else 0.0)
    return worst
