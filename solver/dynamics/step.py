"""The stages of a tick. `controllers.tick` puts them together.

Each body has its own clock within the tick. A round takes those that are farthest behind, and
moves each of their islands on by one step, or leaves it to be tried again in the next round.
"""

from __future__ import annotations

from ..algebra import tolerances as tol
from ..algebra.vec import (
    STILL,
    TINY,
    ZERO,
    Spatial,
    clamp,
    dot,
    from_turn,
    greater,
    inner,
    is_still,
    length,
    reject,
    rotate,
    smallest,
    squared,
)
from ..collision.parts import update_pairs
from ..compiling import inline, kernel
from .bodies import axle_of, displace, has_axle, list_as_due, place_parts, retrace, share_velocity
from .detection import detect
from .events import finish_contacts, sense_triggers
from .islands import find_islands
from .joint_rows import planned_pace, remember_joint
from .joints import break_joints
from .problem import unscaled
from .projection import project_island
from .sampling import first_impact
from .sleep import rest
from .solver_bodies import spin_after, wobbles
from .state import Body, Mode, SolverBody, State, Step, elapsed, host_of
from .time_step import bowing, choose_stride, foresee


@kernel
def begin_tick(state: State) -> None:
    """Call once `state.duration` is set, and the controllers have acted."""
    schedule = state.schedule
    schedule.driven.clear()
    state.trace.clear()
    state.is_first_round = True
    for index in range(len(state.bodies)):
        body = state.bodies[index]
        host, body.tick_position = state.bodies[body.host], body.position
        body.driven = host.mode == Mode.KINEMATIC and (
            host.deforming or not is_still(host.velocity)
        )
        if body.host == index and body.awake:
            list_as_due(state, index)
        elif body.host == index and body.driven:
            schedule.driven.push(index)
    for place in range(len(schedule.driven)):
        index = schedule.driven[place]
        share_velocity(state, index)
        step = _begin_step(state, index, state.duration)
        step.displacement = step.velocity * state.duration
        if state.is_tracing:
            state.trace.push(step)
        choose_stride(state, index)
        foresee(state, index)
    update_pairs(state.colliders)


@inline
def _begin_step(state: State, index: int, duration: float) -> Step:
    body, step = state.bodies[index], state.bodies[index].step
    step.body, step.start, step.duration = index, elapsed(state), duration
    step.position, step.rotation, step.velocity = body.position, body.rotation, body.velocity
    step.fall, step.bounce = ZERO, STILL
    return step


@kernel
def next_round(state: State) -> bool:
    """Find the contacts and islands of the bodies that are farthest behind. False if none is."""
    unfinished, count, clock = state.schedule.unfinished, 0, tol.FINEST
    for place in range(len(unfinished)):
        index = unfinished[place]
        body = state.bodies[index]
        body.is_listed = body.awake and body.host == index and body.clock < tol.FINEST
        if body.is_listed:
            unfinished[count], count = index, count + 1
            clock = body.clock if body.clock < clock else clock
    unfinished.resize(count)
    is_first, state.is_first_round = state.is_first_round, False
    if not is_first:
        _move_clock(state, clock)
    if not (count or is_first):
        return False
    detect(state, is_first)
    find_islands(state)
    return True


@kernel
def _move_clock(state: State, clock: int) -> None:
    """What is driven goes there from the tick's start, so that stops on the way change nothing."""
    if clock == state.clock:
        return
    state.clock = clock
    state.colliders.work.narrow.elapsed = elapsed(state)
    for place in range(len(state.schedule.driven)):
        index = state.schedule.driven[place]
        retrace(state, state.bodies[index].step, elapsed(state))
        share_velocity(state, index)
        place_parts(state, index, clock == tol.FINEST)


@kernel
def must_retry(state: State) -> bool:
    """A plan holds only if it keeps to what it was made from: the space in which contacts were
    looked for, straight-line rows, and the joints. If not, that is widened, shortened or broken."""
    island, is_lost, is_violent = state.island, False, False
    allowed = tol.ASTRAY_IN_CROWD if len(island.members) > tol.CROWD else tol.ASTRAY
    for slot in range(1, len(island.members)):
        state.bodies[island.members[slot]].pace = 0.0
    for number in range(len(island.joints)):
        joint = state.joints[island.joints[number]]
        host = host_of(state, joint.b if state.bodies[joint.b].awake else joint.a)
        host.pace = greater(host.pace, planned_pace(state, joint))
    for slot in range(1, len(island.members)):
        body = state.bodies[island.members[slot]]
        astray = _astray(body, island.bodies[slot].displacement, island.duration)
        is_violent |= astray > tol.FLUNG * body.reach or body.pace * island.duration > tol.WRENCHED
        turn = island.bodies[slot].displacement.angular
        is_violent |= island.bodies[slot].is_pushed and bowing(body, turn) > 1.5
        is_lost |= astray > body.slack + allowed * body.thickness and body.searches < tol.SEARCHES
    halves = is_violent and island.stride > 1
    breakings = state.bodies[island.members[1]].breakings
    if not (halves or is_lost or break_joints(state, breakings)):
        return False
    for slot in range(1, len(island.members)):
        body = state.bodies[island.members[slot]]
        astray = _astray(body, island.bodies[slot].displacement, island.duration)
        body.stride = island.stride // 2 if halves else island.stride
        if is_lost and not halves:
            body.searches += 1
            body.slack = (
                1.5 * astray if astray > body.slack + allowed * body.thickness else body.slack
            )
        body.breakings = breakings + int(not (halves or is_lost))
    return True


@inline
def _astray(body: Body, actual: Spatial, duration: float) -> float:
    """How far its surface leaves the path along which contacts were looked for."""
    expected = body.velocity * duration
    share = clamp(dot(actual.linear, expected.linear) / (squared(expected.linear) + TINY), 0.0, 1.0)
    turned_more = greater(length(actual.angular) - length(expected.angular), 0.0)
    return (
        length(actual.linear - expected.linear * share) + turned_more * body.sweep
        if body.ccd
        else 0.0
    )


@inline
def _is_in_range(way: Spatial) -> bool:
    return inner(way, way) < tol.FARTHEST * tol.FARTHEST


@kernel
def blows_up(state: State) -> bool:
    """One body's NaN spreads to all that are solved with it, so the cause is looked for first."""
    island = state.island
    for slot in range(len(island.members) - 1, 0, -1):
        if not _is_in_range(island.bodies[slot].displacement):
            state.blown_up = island.members[slot]
    for slot in range(
        len(island.members) - 1, 0 if state.blown_up >= 0 else len(island.members), -1
    ):
        if not _is_in_range(island.bodies[slot].acceleration * (island.duration * island.duration)):
            state.blown_up = island.members[slot]
    return state.blown_up >= 0


@kernel
def carry_out(state: State) -> None:
    island, blocks = state.island, state.island.problem.blocks
    impact_time = first_impact(island) if state.is_tracing else 0.0
    for slot in range(1, len(island.members)):
        _move(state, slot, impact_time)
    _move_driven_anchors(state, elapsed(state) + island.duration)
    if len(blocks):
        project_island(state)
    for slot in range(1, len(island.members)):
        _take_velocity(state.bodies[island.members[slot]], island.bodies[slot])
    for number in range(len(blocks) - len(island.joints), len(blocks)):
        remember_joint(state, blocks[number])
    _move_driven_anchors(state, elapsed(state))
    finish_contacts(state)
    for slot in range(1, len(island.members)):
        index = island.members[slot]
        body = state.bodies[index]
        body.clock, body.stride = state.clock + island.stride, 0
        body.ring = island.members[slot + 1 if slot + 1 < len(island.members) else 1]
        share_velocity(state, index)
        place_parts(state, index, True)
        if state.is_tracing:
            state.trace.push(body.step)
    rest(state)


@kernel
def _move_driven_anchors(state: State, time: float) -> None:
    """Joints are measured at the step's end, though other islands have yet to take that step."""
    for number in range(2 * len(state.island.joints)):
        joint = state.joints[state.island.joints[number >> 1]]
        host = host_of(state, joint.b if number & 1 else joint.a)
        if host.driven:
            retrace(state, host.step, time)


@inline
def _move(state: State, slot: int, impact_time: float) -> None:
    island, index, own = state.island, state.island.members[slot], state.island.bodies[slot]
    body, step = state.bodies[index], _begin_step(state, index, island.duration)
    step.displacement = own.displacement
    step.fall = ZERO if island.is_held else own.acceleration.linear
    if not is_still(own.bounce):
        step.bounce = unscaled(own.mobility, own.bounce)
        when = -inner(own.shift, own.bounce) / (inner(own.bounce, own.bounce) + TINY)
        step.bounce_time = clamp(when, 0.0, island.duration)
    elif impact_time:  # It goes on as it began until then.
        mean = body.velocity + Spatial(step.fall * (0.5 * island.duration), ZERO)
        missed = own.displacement - mean * island.duration
        step.bounce, step.bounce_time = (
            missed * (1.0 / (island.duration - impact_time)),
            impact_time,
        )
    body.is_pushed, body.braced_mass = own.is_pushed, own.braced_mass
    body.least_mass = own.mass if own.mass > body.mass else 0.0
    body.least_moment = (
        smallest(own.moments) if smallest(own.moments) > smallest(body.moments) else 0.0
    )
    body.substep_rate *= 1.0 - island.duration / tol.RATE_MEMORY
    displace(state, index, own.displacement)


@inline
def _take_velocity(body: Body, own: SolverBody) -> None:
    spin = own.velocity.angular
    if wobbles(body):
        spin = spin_after(body, own, body.step.duration)
    elif has_axle(body):  # Its spin was found in a frame that tilts with it.
        spin = rotate(from_turn(reject(own.displacement.angular, axle_of(body))), spin)
    body.velocity = body.coasting = Spatial(own.velocity.linear, spin)


@kernel
def end_tick(state: State) -> None:
    _move_clock(state, tol.FINEST)
    if state.has_triggers:
        sense_triggers(state)
    for index in range(len(state.bodies)):
        body = state.bodies[index]
        body.coasting, body.load, body.newly_posed = body.velocity, body.applied, False
        body.yield_time, body.has_stepped = greater(body.yield_time - state.duration, 0.0), False
    state.time, state.stale = state.time + state.duration, False
    state.clock, state.events.reports_all, state.events.reports_overlaps = 0, False, False
