"""Glue's part in a tick: hold clusters together, and break the bonds that bear too much."""

from __future__ import annotations

import math

from ...algebra import tolerances as tol
from ...algebra.vec import (
    STILL,
    ZERO,
    Spatial,
    Vec,
    at_lever,
    cross,
    greater,
    is_still,
    is_zero,
    length,
    lesser,
    squared,
    unit,
)
from ...compiling import Table, entry, inline, kernel
from ...dynamics.bodies import wake
from ...dynamics.constraints import Block
from ...dynamics.contact_rows import contact_impulses, proxies_of
from ...dynamics.joint_rows import joint_impulses
from ...dynamics.state import Mode, State, elapsed, host_of
from ...dynamics.step_context import Island
from .bonds import Bond, Glue, LoadedBond, bond_of, bonded_to, levers_of, next_bond
from .clusters import dissolve, gather, loosen_pieces, regroup
from .scenery import drop_lost_bearings, find_pressed_pieces
from .self_weight import reinforce
from .stress import TOLERANCE, find_elastic_loads, find_quick_loads, lay_out
from .yielding import begin_yield, end_yield, has_torn, update_hinge

_TORN = 0.5
"""Thicknesses by which animation or a script may part a bond's ends."""
_CAREFUL_TRIES = 12
_BENDING_TIME, _FASTEST_BENDING = 0.3, 4.0
"""A rigid cluster feels a blow's leverage everywhere at once, where a real one bends first and
breaks near the blow. So a torque must last: this many seconds, over up to that overload."""
_SETTLING_TIME = 1.0
"""In seconds, for which a cluster that has begun to stand may still be reinforced."""
_STEADY = 1.2
"""A torque that grows by more than this in a step is a blow."""


@kernel
def hold_clusters(state: State, island: Island, glue: Glue) -> None:
    """Begin a tick. A pinned cluster that nothing touches is in no island, and is judged here."""
    pieces = glue.pieces
    for index in range(len(glue.bonds) if glue.has_yielded else 0):
        bond = glue.bonds[index]
        if not bond.is_yielding:
            continue
        update_hinge(state, bond)
        if has_torn(state, bond):
            end_yield(state, bond)
            _crack(state, glue, bond, state.duration)
            bond.has_parted = loosen_pieces(state, bond.a, bond.b)
    for index in range(len(pieces)):
        body = state.bodies[index]
        if pieces[index].first_bond >= 0 and (
            body.revision != pieces[index].revision or body.driven
        ):
            _tear(state, glue, index)
    _regroup(state, glue)
    drop_lost_bearings(state, glue)
    for index in range(len(pieces)):
        if pieces[index].leader == index and (
            state.bodies[index].awake or state.bodies[index].pinned
        ):
            gather(state, glue, index)
    is_breaking = True
    while is_breaking:
        is_breaking = False
        for index in range(len(pieces)):
            if pieces[index].leader == index and _is_left_alone(state, glue, index):
                _clear_required_loads(glue, index)
                is_breaking |= _find_overloads(state, island, glue, index, state.duration)
    for index in range(len(pieces)):
        pieces[index].was_touched = False


@kernel
def give_way(state: State, glue: Glue) -> None:
    """Free the pinned pieces that an animation runs into. Their contacts then do the rest."""
    find_pressed_pieces(state, glue)
    for place in range(len(glue.pressed)):
        index = glue.pressed[place]
        edge, way = glue.pieces[index].first_bond, state.bodies[index].yield_axis
        while edge >= 0:
            if not glue.bonds[edge >> 1].broken:
                _break(state, glue, glue.bonds[edge >> 1], way, state.duration)
            edge = next_bond(glue, edge)
        dissolve(state, glue, index)
    if len(glue.pressed):
        _regroup(state, glue)


@kernel
def _break(state: State, glue: Glue, bond: Bond, blow: Vec, duration: float) -> None:
    if bond.hinge >= 0 and bond.strength > 0.0:
        begin_yield(state, bond)
        glue.has_yielded = True
    else:
        state.bodies[bond.a].yield_axis = state.bodies[bond.b].yield_axis = blow
        _crack(state, glue, bond, duration)


@kernel
def _tear(state: State, glue: Glue, index: int) -> None:
    """Break the bonds that something other than a force has parted, and loosen what has changed."""
    edge = glue.pieces[index].first_bond
    is_changed = state.bodies[index].revision != glue.pieces[index].revision
    while edge >= 0:
        bond = glue.bonds[edge >> 1]
        a = state.bodies[bond.a]
        b = state.bodies[bond.b]
        lever_a, lever_b = levers_of(state, bond)
        apart = length(b.position + lever_b - a.position - lever_a)
        is_torn = apart > _TORN * lesser(a.thickness, b.thickness) or not (a.present and b.present)
        if not bond.broken and (is_torn or is_changed):
            dissolve(state, glue, bonded_to(glue, edge))
            is_changed = True
            if is_torn:
                _crack(state, glue, bond, state.duration)
        edge = next_bond(glue, edge)
    if is_changed:
        dissolve(state, glue, index)


@kernel
def _crack(state: State, glue: Glue, bond: Bond, duration: float) -> None:
    crack = glue.cracks.append()
    lever_a, lever_b = levers_of(state, bond)
    bond.broken = True
    crack.time = state.time + elapsed(state) + duration
    crack.force = bond.force
    crack.torque = bond.torque
    crack.a, crack.b = (bond.a, bond.b) if bond.a < bond.b else (bond.b, bond.a)
    crack.point = (
        state.bodies[bond.a].position + lever_a + state.bodies[bond.b].position + lever_b
    ) * 0.5


@kernel
def _regroup(state: State, glue: Glue) -> None:
    """Bonds that broke earlier, between pieces that only now part, count as well."""
    parted = glue.parted
    parted.clear()
    for place in range(len(glue.loose)):
        edge = glue.pieces[glue.loose[place]].first_bond
        while edge >= 0:
            bond = glue.bonds[edge >> 1]
            if bond.broken and not (bond.has_parted or bond.is_yielding):
                parted.push(edge >> 1)
            edge = next_bond(glue, edge)
    regroup(state, glue)
    for place in range(len(parted)):
        bond = glue.bonds[parted[place]]
        bond.has_parted = loosen_pieces(state, bond.a, bond.b)


@kernel
def _is_left_alone(state: State, glue: Glue, index: int) -> bool:
    """Whether it is pinned, and has loads to look at that no island will."""
    leader = glue.pieces[index]
    if not state.bodies[index].pinned or leader.was_touched:
        return False
    while index >= 0 and not leader.is_straining:
        body, piece = state.bodies[index], glue.pieces[index]
        if not (is_zero(piece.kick) and is_still(body.load) and is_still(body.velocity)):
            return True
        index = piece.next_member
    return leader.is_straining


@inline
def _clear_required_loads(glue: Glue, index: int) -> None:
    while index >= 0:
        glue.pieces[index].need = glue.pieces[index].support = STILL
        glue.pieces[index].rests_on_scenery = False
        index = glue.pieces[index].next_member


@inline
def _sides_of(state: State, block: Block) -> tuple[int, int]:
    if block.pair < 0:
        return state.joints[block.source].a, state.joints[block.source].b
    a, b = proxies_of(state, state.colliders.pairs[block.pair])
    return a.body, b.body


@kernel
def _note_cluster(state: State, glue: Glue, index: int) -> bool:
    """List the cluster that this body belongs to or carries, if there is one."""
    leader = glue.pieces[index].leader if index < len(glue.pieces) else -1
    if leader >= 0 and glue.pieces[leader].visit != state.visit:
        glue.pieces[leader].visit = state.visit
        glue.leaders.push(leader)
        _clear_required_loads(glue, leader)
    return leader >= 0


@kernel
def break_bonds(state: State, island: Island, glue: Glue) -> bool:
    """Under the island's plan. What breaks must not stop what broke it, so that is then void."""
    is_breaking = False
    if not len(glue.bonds):
        return False
    state.visit += 1
    glue.leaders.clear()
    for slot in range(1, len(island.members)):
        _note_cluster(state, glue, island.members[slot])
    for number in range(len(island.constraints.blocks)):
        block = island.constraints.blocks[number]
        a, b = _sides_of(state, block)
        on_a, on_b = _note_cluster(state, glue, a), _note_cluster(state, glue, b)
        if on_a or on_b:
            pushes = (
                contact_impulses(state, island, block)
                if block.pair >= 0
                else joint_impulses(state, island, block)
            )
            if on_a:
                _add_push(state, island, glue, a, b, pushes[0])
            if on_b:
                _add_push(state, island, glue, b, a, pushes[1])
    for place in range(len(glue.leaders)):
        glue.pieces[glue.leaders[place]].was_touched = True
        is_breaking |= _find_overloads(state, island, glue, glue.leaders[place], island.duration)
    return is_breaking


@inline
def _add_push(
    state: State, island: Island, glue: Glue, index: int, other: int, impulse: Spatial
) -> None:
    turning = impulse.angular - cross(state.bodies[index].position, impulse.linear)
    push, source = Spatial(impulse.linear, turning) * (1.0 / island.duration), state.bodies[other]
    glue.pieces[index].need -= push
    if source.mode != Mode.DYNAMIC and is_still(source.velocity):
        glue.pieces[index].support += push
        glue.pieces[index].rests_on_scenery = True


@kernel
def _add_inertia(state: State, island: Island, glue: Glue, index: int, duration: float) -> Vec:
    """To each piece's need. Returns the direction of the greatest."""
    host, greatest = host_of(state, index), ZERO
    planned = island.bodies[host.slot].velocity if host.awake else host.velocity
    while index >= 0:
        body, piece = state.bodies[index], glue.pieces[index]
        arm, spin = body.position - host.position, body.velocity.angular
        wanted = (at_lever(planned, arm) - body.velocity.linear - piece.kick) * (1.0 / duration)
        wanted += cross(spin, cross(spin, arm)) - state.gravity * body.gravity_scale
        piece.need += Spatial(wanted * body.mass, ZERO) - body.load
        if squared(piece.need.linear) > squared(greatest):
            greatest = piece.need.linear
        index = piece.next_member
    return unit(greatest)


@kernel
def _find_overloads(state: State, island: Island, glue: Glue, leader: int, duration: float) -> bool:
    """Break the cluster's worst bonds, which may well spare the others."""
    blow = _add_inertia(state, island, glue, leader, duration)
    struts = glue.struts
    tries = glue.pieces[leader].tries
    stood_at = glue.pieces[leader].stood_at
    is_settling = state.time < stood_at + _SETTLING_TIME
    is_straining, is_weary, is_breaking = _find_strain(state, glue, leader, tries, duration)
    is_due = stood_at == math.inf or is_weary or is_breaking
    if is_settling and is_due and reinforce(state, glue):
        stood_at = lesser(stood_at, state.time)
        is_straining, is_weary, is_breaking = _find_strain(state, glue, leader, tries, duration)
    if is_weary and not is_breaking:
        is_breaking = _bend_apart(state, glue)
    for index in range(len(struts)):
        strut, bond = struts[index], bond_of(glue, struts[index].bond)
        if strut.breaks or not is_breaking:
            bond.force, bond.torque, bond.fatigue = strut.force, strut.torque, strut.fatigue
        if strut.breaks and strut.bond < 0:
            bond.broken = True
        elif strut.breaks:
            _break(state, glue, bond, blow, duration)
        bond.spared = 0.0 if is_breaking else bond.spared
    for number in range(1, len(glue.nodes)):
        piece = glue.pieces[glue.nodes[number].body]
        piece.tries, piece.is_straining = tries + 1 if is_breaking else 0, is_straining
        piece.stood_at = -math.inf if is_breaking else stood_at
        if not is_breaking:
            piece.kick = piece.kick_spin = ZERO
    if is_breaking:
        was_touched = glue.pieces[leader].was_touched
        dissolve(state, glue, leader)
        _regroup(state, glue)
        for number in range(1, len(glue.nodes)):
            glue.pieces[glue.nodes[number].body].was_touched = was_touched
    return is_breaking


@kernel
def _find_strain(
    state: State, glue: Glue, leader: int, tries: int, duration: float
) -> tuple[bool, bool, bool]:
    """As `_add_fatigue`, and whether any bond is pulled apart."""
    lay_out(state, glue, leader)
    find_quick_loads(glue)
    is_straining, is_weary = _add_fatigue(glue, duration)
    return is_straining, is_weary, _pull_apart(glue, tries, lesser(duration / tol.STRAIN_TIME, 1.0))


@kernel
def _add_fatigue(glue: Glue, duration: float) -> tuple[bool, bool]:
    """Smooth the forces, and tire the bonds that are bent too hard.

    Returns whether any may yet give way, and whether any must now be looked at closely.
    """
    is_straining = False
    is_weary = False
    fresh = lesser(duration / tol.STRAIN_TIME, 1.0)
    for index in range(len(glue.struts)):
        strut, bond = glue.struts[index], bond_of(glue, glue.struts[index].bond)
        bent = strut.torque / greater(strut.most_torque, bond.spared)
        is_straining |= bent > 1.0 or abs(strut.force - bond.force) > 0.01 * strut.most_force
        strut.force = bond.force + fresh * (strut.force - bond.force)
        growth = lesser(bent, _FASTEST_BENDING) if bent > 1.0 else -_FASTEST_BENDING
        strut.fatigue = greater(bond.fatigue + growth * duration / _BENDING_TIME, 0.0)
        is_weary |= strut.fatigue >= 1.0 and strut.torque < _STEADY * bond.torque
    return is_straining, is_weary


@inline
def _must_shatter(glue: Glue, node: int, fresh: float) -> bool:
    """Whether the piece is struck harder than all its bonds together can bear."""
    need = glue.nodes[node].need.linear
    return node > 0 and 2.0 * TOLERANCE * fresh * length(need) > glue.nodes[node].force_tolerance


@kernel
def _pull_apart(glue: Glue, tries: int, fresh: float) -> bool:
    struts, worst = glue.struts, 0.0
    for index in range(len(struts)):
        worst = greater(worst, struts[index].force / struts[index].most_force)
    # Halfway, in ratio, from the worst load down to what holds: a harder blow, a wider crater.
    most = math.sqrt(worst) if tries < _CAREFUL_TRIES else 1.0
    for index in range(len(struts) if worst > 1.0 else 0):
        strut, pulled = struts[index], struts[index].force / struts[index].most_force
        is_struck = _must_shatter(glue, strut.a, fresh) or _must_shatter(glue, strut.b, fresh)
        strut.breaks = pulled >= lesser(most, worst) or (pulled > 0.5 and is_struck)
    return worst > 1.0


@inline
def _overload(strut: LoadedBond) -> float:
    return greater(strut.force / strut.most_force, strut.torque / strut.most_torque)


@kernel
def _bend_apart(state: State, glue: Glue) -> bool:
    struts, worst = glue.struts, 0.0
    for index in range(len(struts)):
        struts[index].quick_force = struts[index].force
        struts[index].quick_torque = struts[index].torque
    find_elastic_loads(state, glue)
    for index in range(len(struts)):
        worst = greater(worst, _overload(struts[index]))
    for index in range(len(struts)):
        strut = struts[index]
        strut.breaks = _overload(strut) > greater(0.6 * worst, 1.0)
        if worst <= 1.0:
            strut.force, strut.torque, strut.fatigue = strut.quick_force, strut.quick_torque, 0.0
            bond_of(glue, strut.bond).spared = strut.torque / greater(worst, 0.2)
    return worst > 1.0


@entry
def set_strengths(
    state: State, glue: Glue, first: int, end: int, strengths: Table[float], start: int
) -> None:
    """Of the bonds from `first` to `end`, to the strengths from `start` on."""
    for index in range(first, end):
        bond, strength = glue.bonds[index], strengths[start + index - first]
        for side in range(
            2 if strength < bond.strength and (bond.is_yielding or not bond.broken) else 0
        ):
            body = bond.b if side else bond.a
            wake(state, body)
            if glue.pieces[body].leader >= 0:
                glue.pieces[glue.pieces[body].leader].is_straining, bond.spared = True, 0.0
        bond.strength = strength
