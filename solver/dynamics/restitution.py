"""Restitution, as a short run of events before the step's main solve.

Each round takes the earliest impacts, with the joints and the dead contacts that back them, and
lets the next round find the impacts that follow (after Smith et al. 2012). That is what carries a
blow down a Newton's cradle. An impulse given at time t leaves its body t dv short of where the new
velocity alone would put it, so bounces happen at the surface and at the right moment.
"""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.union_find import find, join, separate_all
from ..algebra.vec import TINY, ZERO, Spatial, clamp, greater, lesser, root
from ..compiling import inline, kernel
from .constraints import Block, begin_constraints, is_one_sided, is_unbounded, speed_of, unscaled
from .solver_bodies import integrate_velocity
from .solver_selection import solve
from .state import State
from .step_context import Impact, Island, SolverBody


@kernel
def apply_restitution(state: State, island: Island) -> None:
    """Leaves the island's bodies and rows as the bounces do, and their impulses in `impacts`."""
    constraints = island.constraints
    _prepare(state, island)
    rounds = int(clamp(tol.BOUNCE_WORK // len(constraints.blocks), 2.0, tol.BOUNCE_ROUNDS))
    for left in range(rounds - 1, -1, -1):
        if not _find_impacts(island):
            break
        _make_event(state, island, left == 0)
        solve(state, island, island.side_constraints, tol.BOUNCE_FIRMNESS, 1)
        _apply_event(island)
    island.bodies[0].is_pushed = False
    for slot in range(1, len(island.members)):
        body, own = state.bodies[island.members[slot]], island.bodies[slot]
        own.is_pushed = False
        integrate_velocity(
            state, island, body, own, body.velocity + unscaled(own.mobility, own.bounce)
        )
        own.displacement += unscaled(own.mobility, own.shift)
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        a, b = island.bodies[block.a], island.bodies[block.b]
        for index in range(block.first, block.end):
            row, impact = constraints.rows[index], island.impacts[index]
            if is_one_sided(row):
                gap = row.gap
                # The main solve expects a fall to run a little ahead of its parabola. With more
                # gap, it does not brake a body that will bounce only in the next step.
                if block.restitution > 0.0 and row.rate < 2.0 * island.duration * impact.drift:
                    gap += 0.5 * island.duration * island.duration * greater(-impact.drift, 0.0)
                row.gap = greater(gap + impact.gap - row.gap, lesser(gap, 0.0))
            row.rate, row.drift = impact.rate, speed_of(row, a.fall, b.fall)


@inline
def _flying(body: SolverBody) -> Spatial:
    """What bore weight in the last step will go on doing so, and does not fall."""
    return Spatial(ZERO if body.is_pushed else body.fall.linear, ZERO)


@kernel
def _prepare(state: State, island: Island) -> None:
    constraints = island.constraints
    island.impacts.resize(len(constraints.rows))
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        for index in range(block.first, block.end):
            if constraints.rows[index].force != 0.0:
                island.bodies[block.a].is_pushed = island.bodies[block.b].is_pushed = True
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        touched = block.pair >= 0 and state.colliders.pairs[block.pair].touching
        for index in range(block.first, block.end):
            row, impact = constraints.rows[index], island.impacts[index]
            impact.rate, impact.gap, impact.impulse = row.rate, row.gap, 0.0
            impact.drift = speed_of(
                row, _flying(island.bodies[block.a]), _flying(island.bodies[block.b])
            )
            # What gravity adds in a step or two is resting, not bouncing.
            impact.least_speed = 2.0 * island.duration * abs(impact.drift)
            impact.least_speed += (0.5 if touched else 0.02) * block.slop / island.duration
            # What is wedged in would rattle through every round, and bounce off nothing.
            if row.gap < -(tol.WEDGED if touched else tol.STARTS_WEDGED) * block.slop:
                block.restitution = 0.0


@inline
def _speed_at(impact: Impact, time: float) -> float:
    return -(impact.rate + time * impact.drift)


@inline
def _group_of(island: Island, block: Block) -> SolverBody:
    return island.bodies[find(island.groups, block.a if block.a else block.b)]


@kernel
def _find_impacts(island: Island) -> bool:
    """Mark the rows that take part, group their bodies, and find each group's first impact."""
    constraints, duration, is_any = island.constraints, island.duration, False
    separate_all(island.groups, len(island.bodies))
    for number in range(len(constraints.blocks)):
        block, is_linked = constraints.blocks[number], False
        backs = block.restitution == 0.0 or not (block.a and block.b)
        for index in range(block.first, block.end):
            row, impact = constraints.rows[index], island.impacts[index]
            impact.hits = False
            if is_one_sided(row) and block.restitution > 0.0 and impact.rate < 0.0:
                gap = greater(impact.gap, 0.0)  # When gap + rate t + drift t² / 2 reaches zero:
                arrival = root(impact.rate * impact.rate - 2.0 * impact.drift * gap)
                impact.time = 2.0 * gap / (arrival - impact.rate + TINY)
                impact.hits = (
                    impact.time < duration and _speed_at(impact, impact.time) > impact.least_speed
                )
            rests = impact.gap + duration * greater(impact.rate, 0.0) < block.slop
            is_rigid = is_unbounded(row) and row.compliance == 0.0
            impact.is_live = is_rigid or (is_one_sided(row) and backs and rests)
            is_any, is_linked = is_any or impact.hits, is_linked or impact.hits or impact.is_live
        if is_linked and block.a and block.b:
            join(island.groups, block.a, block.b)
    for slot in range(len(island.bodies)):
        own = island.bodies[slot]
        own.impact_time, own.taken, own.given = math.inf, 0.0, 0.0
    for number in range(len(constraints.blocks) if is_any else 0):
        block = constraints.blocks[number]
        for index in range(block.first, block.normals_end):
            if island.impacts[index].hits:
                group = _group_of(island, block)
                group.impact_time = lesser(group.impact_time, island.impacts[index].time)
    return is_any


@inline
def _grip_of(state: State, island: Island, block: Block) -> float:
    """The share of friction in a bounce. It gives a free body spin, but between two that hang on
    joints, as in a cradle, it could only take what a restitution of 1 is meant to keep."""
    a, b = state.bodies[island.members[block.a]], state.bodies[island.members[block.b]]
    is_hung = a.first_joint >= 0 and b.first_joint >= 0
    return 1.0 - math.pow(block.restitution, 4.0) if is_hung else 1.0


@kernel
def _make_event(state: State, island: Island, takes_all: bool) -> None:
    """Each block's `source` is its number in the island's constraints."""
    constraints, event = island.constraints, island.side_constraints
    begin_constraints(event, len(island.bodies), constraints.spread)
    for number in range(len(constraints.blocks)):
        block, is_live, is_hit = constraints.blocks[number], False, False
        start = _group_of(island, block).impact_time
        for index in range(block.first, block.end if start < math.inf else 0):
            impact = island.impacts[index]
            if impact.hits and not takes_all:
                impact.hits = (impact.time - start) * _speed_at(impact, impact.time) < block.slop
            is_live, is_hit = is_live or impact.is_live, is_hit or impact.hits
        if not (is_live or is_hit):
            continue
        event.blocks.push(block)
        copy, shift = event.blocks[len(event.blocks) - 1], len(event.rows) - block.first
        copy.source, copy.first, copy.end = number, block.first + shift, block.end + shift
        copy.normals_end, copy.pressure = copy.normals_end + shift, 0.0
        grip = _grip_of(state, island, block) if is_hit else 1.0
        copy.slide_grip, copy.roll_grip = block.slide_grip * grip, block.roll_grip * grip
        for index in range(block.first, block.end):
            event.rows.push(constraints.rows[index])
            row, impact = event.rows[index + shift], island.impacts[index]
            is_rigid = impact.is_live and is_unbounded(row)
            impact.before = -_speed_at(impact, start if impact.hits else 0.0)
            gained = impact.before * block.restitution if impact.hits else 0.0
            row.rate = impact.before + (-row.rate if is_rigid else gained)
            row.drift, row.gap, row.force, row.impulse = 0.0, 0.0, 0.0, 0.0
            row.lower = -math.inf if is_rigid else 0.0
            row.upper = math.inf if impact.hits or impact.is_live else 0.0
            row.twist_grip *= grip


@inline
def _share_of(group: SolverBody) -> float:
    """Of a group's impulses, that adds no energy.

    With friction, Newton's rule of restitution can give more than it took (Kane's paradox).
    """
    return clamp(group.taken / (group.given + TINY), 0.0, 1.0)


@kernel
def _apply_event(island: Island) -> None:
    constraints, event, bodies = island.constraints, island.side_constraints, island.bodies
    for number in range(len(event.blocks)):
        block = event.blocks[number]
        group = _group_of(island, block)
        shift = constraints.blocks[block.source].first - block.first
        for index in range(block.first, block.end):
            row = event.rows[index]
            group.taken -= row.impulse * island.impacts[index + shift].before
            group.given += (
                0.5 * row.impulse * speed_of(row, event.change[block.a], event.change[block.b])
            )
    for number in range(len(event.blocks)):
        block = event.blocks[number]
        share = _share_of(_group_of(island, block))
        shift = constraints.blocks[block.source].first - block.first
        for index in range(block.first, block.end):
            island.impacts[index + shift].impulse += event.rows[index].impulse * share
    for slot in range(1, len(bodies)):
        group = bodies[find(island.groups, slot)]
        if group.impact_time < math.inf:
            change = event.change[slot] * _share_of(group)
            bodies[slot].bounce += change
            bodies[slot].shift -= change * group.impact_time
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        a, b = bodies[block.a], bodies[block.b]
        chatter = tol.CHATTER * (1.0 - block.restitution) * block.slop / island.duration
        for index in range(block.first, block.end):
            row, impact = constraints.rows[index], island.impacts[index]
            impact.rate = row.rate + speed_of(row, a.bounce, b.bounce)
            impact.gap = row.gap + speed_of(row, a.shift, b.shift)
            impact.least_speed = greater(impact.least_speed, chatter)
