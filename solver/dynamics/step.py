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
from ..collision.broad_phase import update_pairs
from ..compiling import Chunk, inline, kernel, parallel
from .bodies import axle_of, displace, has_axle, list_as_due, place_proxies, retrace, share_velocity
from .constraints import unscaled
from .contact_detection import detect_contacts
from .contact_events import finish_contacts, sense_triggers
from .contact_rows import turns_past_its_points
from .energy import kinetic_energy, limit_energy, note_joint_work, work_of_loads
from .interpolation import first_impact
from .islands import find_islands, load_island
from .joint_rows import spread_limb, store_joint_forces
from .joints import break_joints, measure
from .projection import project_island
from .sleep import is_resting, update_sleep
from .solve_island import is_in_range, solve_island
from .solver_bodies import spin_after, wobbles
from .state import Body, BodyStep, Mode, State, elapsed, host_of
from .step_context import Island, SolverBody
from .threads import (
    BODIES,
    JOINTS,
    collider_of,
    cover_escaped,
    gather_steps,
    note_escape,
    return_team,
    take_team,
    worker_for,
    worker_of,
)
from .time_step import bowing, choose_step_length, predict_motion
from .tunnelling import find_led_bodies, undo_tunnelling

_LARGE = 600
"""An island's size, from which its own loops are worth sharing."""


@kernel
def begin_tick(state: State) -> None:
    """Call once `state.duration` is set, and the controllers have acted."""
    schedule = state.schedule
    take_team(state)
    schedule.driven.clear()
    state.trace.clear()
    state.is_first_round = True
    for index in range(len(state.bodies)):
        body = state.bodies[index]
        host = state.bodies[body.host]
        if state.has_triggers:
            body.tick_position = body.position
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
        choose_step_length(state, index)
        predict_motion(state, state.worker, index)
    cover_escaped(state, True)
    update_pairs(state.colliders)


@inline
def _begin_step(state: State, index: int, duration: float) -> BodyStep:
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
    detect_contacts(state, is_first)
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
        place_proxies(state, index, clock == tol.FINEST)


@kernel
def step_small_islands(state: State) -> None:
    """Side by side. A large one is left, to have all the threads to itself."""
    firsts, work = state.schedule.firsts, 0
    for place in range(len(firsts)):
        size = state.schedule.sizes[firsts[place]]
        work += size if size < _LARGE else 0
    if work >= 2 * BODIES and len(firsts) > 1:
        _step_islands(state.team, 0, len(firsts), len(firsts) * BODIES // work + 1, state)


@parallel
def _step_islands(chunk: Chunk, state: State) -> None:
    island, firsts = worker_of(state, chunk.thread).island, state.schedule.firsts
    for place in range(chunk.first, chunk.end):
        if state.schedule.sizes[firsts[place]] >= _LARGE:
            continue
        load_island(state, island, firsts[place])
        if island.is_apart:
            solve_island(state, island)
            if not island.is_wild:
                firsts[place] = -1
                if not must_retry(state, island):
                    integrate_island(state, island)


@kernel
def must_retry(state: State, island: Island) -> bool:
    """A plan holds only if it keeps to what it was made from: the space in which contacts were
    looked for, straight-line rows, and the joints. If not, that is widened, shortened or broken."""
    for number in range(len(island.joints)):
        joint = state.joints[island.joints[number]]
        host = host_of(state, joint.b if state.bodies[joint.b].awake else joint.a)
        host.pace = greater(host.pace, joint.pace)
    island.is_lost = island.is_violent = False
    _check_paths(state.team, 1, len(island.members), BODIES, state, island)
    for number in range(island.contact_blocks if island.uses_newton else 0):
        island.is_violent |= turns_past_its_points(state, island, island.constraints.blocks[number])
    is_lost, halves = island.is_lost, island.is_violent and island.step_length > 1
    breakings = state.bodies[island.members[1]].breakings
    if not (halves or is_lost or break_joints(state, island, breakings)):
        return False
    for slot in range(1, len(island.members)):
        body = state.bodies[island.members[slot]]
        astray = _deviation(body, island.bodies[slot].displacement, island.duration)
        body.step_length = island.step_length // 2 if halves else island.step_length
        if is_lost and not halves:
            body.searches += 1
            body.slack = (
                1.5 * astray if astray > body.slack + tol.ASTRAY * body.thickness else body.slack
            )
        body.breakings = breakings + int(not (halves or is_lost))
    return True


@parallel
def _check_paths(chunk: Chunk, state: State, island: Island) -> None:
    for slot in range(chunk.first, chunk.end):
        body, own = state.bodies[island.members[slot]], island.bodies[slot]
        astray = _deviation(body, own.displacement, island.duration)
        is_bowed = own.is_pushed and bowing(body, own.displacement.angular) > 1.5
        if (
            astray > tol.FLUNG * body.reach
            or body.pace * island.duration > tol.WRENCHED
            or is_bowed
        ):
            island.is_violent = True
        if astray > body.slack + tol.ASTRAY * body.thickness and body.searches < tol.SEARCHES:
            island.is_lost = True


@inline
def _deviation(body: Body, actual: Spatial, duration: float) -> float:
    """How far its surface leaves the path along which contacts were looked for."""
    expected = body.velocity * duration
    share = clamp(dot(actual.linear, expected.linear) / (squared(expected.linear) + TINY), 0.0, 1.0)
    turned_more = greater(length(actual.angular) - length(expected.angular), 0.0)
    return (
        length(actual.linear - expected.linear * share) + turned_more * body.turn_radius
        if body.ccd
        else 0.0
    )


@kernel
def note_blown_up(state: State, island: Island) -> None:
    """One body's NaN spreads to all that are solved with it, so the cause is looked for first."""
    for slot in range(len(island.members) - 1, 0, -1):
        if not is_in_range(island.bodies[slot].displacement):
            state.blown_up = island.members[slot]
    for slot in range(len(island.members) - 1, 0, -1):
        if not is_in_range(island.bodies[slot].acceleration * (island.duration * island.duration)):
            state.blown_up = island.members[slot]
    gather_steps(state)
    return_team(state)


@kernel
def integrate_island(state: State, island: Island) -> None:
    team, slots, joints = state.team, len(island.members), len(island.joints)
    impact_time = first_impact(island) if state.is_tracing else 0.0
    _move_bodies(team, 1, slots, BODIES, state, island, impact_time)
    _move_driven_anchors(state, island, elapsed(state) + island.duration)
    if len(island.constraints.blocks):
        project_island(state, island)
    if joints:
        find_led_bodies(state, island)
    _take_velocities(team, 1, slots, BODIES, state, island)
    _remember_joints(team, 0, joints, JOINTS, state, island)
    for number in range(joints):
        spread_limb(state, state.joints[island.joints[number]])
    limit_energy(state, island)
    _move_driven_anchors(state, island, elapsed(state))
    finish_contacts(state, island)
    island.is_sleepy = state.sleep_time > 0.0
    _finish_bodies(team, 1, slots, BODIES, state, island)
    if island.is_sleepy:
        update_sleep(state, island)


@parallel
def _move_bodies(chunk: Chunk, state: State, island: Island, impact_time: float) -> None:
    for slot in range(chunk.first, chunk.end):
        _move(state, island, slot, impact_time)


@parallel
def _take_velocities(chunk: Chunk, state: State, island: Island) -> None:
    work = collider_of(state, chunk.thread if chunk.thread else island.thread)
    for slot in range(chunk.first, chunk.end):
        undo_tunnelling(state, work, island.members[slot], island.bodies[slot])
        _take_velocity(state.bodies[island.members[slot]], island.bodies[slot])


@parallel
def _remember_joints(chunk: Chunk, state: State, island: Island) -> None:
    for number in range(chunk.first, chunk.end):
        block = island.constraints.blocks[island.contact_blocks + number]
        pose = measure(state, state.joints[block.source])
        store_joint_forces(state, island, block, pose)
        note_joint_work(state, island, block, pose)


@parallel
def _finish_bodies(chunk: Chunk, state: State, island: Island) -> None:
    worker, are_resting = worker_for(state, island, chunk), True
    for slot in range(chunk.first, chunk.end):
        index = island.members[slot]
        body = state.bodies[index]
        body.clock, body.step_length = state.clock + island.step_length, 0
        body.excess = island.excess
        body.ring = island.members[slot + 1 if slot + 1 < len(island.members) else 1]
        share_velocity(state, index)
        place_proxies(state, index, False)
        if state.is_tracing:
            worker.trace.push(body.step)
        are_resting &= state.sleep_time > 0.0 and is_resting(state, island, body)
        while index >= 0:
            rider = state.bodies[index]
            for proxy in range(rider.first_proxy, rider.first_proxy + rider.proxy_count):
                note_escape(state, worker, proxy, state.colliders.proxies[proxy].box)
            index = rider.next_rider
    if not are_resting:
        island.is_sleepy = False


@kernel
def _move_driven_anchors(state: State, island: Island, time: float) -> None:
    """Joints are measured at the step's end, though other islands have yet to take that step."""
    for number in range(0 if island.is_apart else 2 * len(island.joints)):
        joint = state.joints[island.joints[number >> 1]]
        host = host_of(state, joint.b if number & 1 else joint.a)
        if host.driven:
            retrace(state, host.step, time)


@inline
def _move(state: State, island: Island, slot: int, impact_time: float) -> None:
    index, own = island.members[slot], island.bodies[slot]
    body, step = state.bodies[index], _begin_step(state, index, island.duration)
    step.displacement = own.displacement
    own.excess = body.excess * body.mass - kinetic_energy(body)
    own.excess -= work_of_loads(state, body, own, island.duration)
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
    body.is_pushed, body.braced_mass = own.is_pushed, own.braced_mass if island.is_crushed else 0.0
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
    own.kinetic = kinetic_energy(body)
    own.excess += own.kinetic


@kernel
def end_tick(state: State) -> None:
    _move_clock(state, tol.FINEST)
    if state.has_triggers:
        sense_triggers(state)
    _end_bodies(state.team, 0, len(state.bodies), 4 * BODIES, state)
    return_team(state)
    state.time, state.stale = state.time + state.duration, False
    state.clock, state.events.reports_all, state.events.reports_overlaps = 0, False, False


@parallel
def _end_bodies(chunk: Chunk, state: State) -> None:
    for index in range(chunk.first, chunk.end):
        body = state.bodies[index]
        is_noted = body.newly_posed or body.has_stepped or body.yield_time > 0.0
        if not (state.stale or body.awake or body.mode == Mode.KINEMATIC or is_noted) and is_still(
            body.load
        ):
            continue
        body.coasting, body.load, body.newly_posed = body.velocity, body.applied, False
        body.yield_time, body.has_stepped = greater(body.yield_time - state.duration, 0.0), False
