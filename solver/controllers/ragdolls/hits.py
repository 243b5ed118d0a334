"""Let blows take a ragdoll off its animation: all of it for a hard one, and a limb for a light one.

A blow is seen coming, and the follow of the frames ahead is written anew. The limbs are free by the
time that it lands, so it is an ordinary contact that gives them its momentum.

To a rider, a crash of its parent is a blow as well.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    ZERO,
    Vec,
    dot,
    greater,
    length,
    lerp,
    lesser,
    ramp,
)
from ...collision.broad_phase import layers_meet
from ...collision.queries import find_near
from ...compiling import kernel
from ...dynamics.bodies import velocity_at
from ...dynamics.contact_detection import are_kept_apart
from ...dynamics.state import Mode, State, host_of
from ..animation_cuts import Cuts
from ..force_fields import Forces, blast_velocity, due_until
from ..motions import MotionTracks
from ..timeline import Timeline, within
from ..tracks import Keys, Setting, impulse_until
from .riders import TRACE, board, feel_seat, leave_seat, throw_rider
from .state import Effort, PoweredLimb, PoweredRagdoll, PoweredRagdolls

WARNING_TICKS = 2.0
"""A blow is foreseen this long before it lands."""
_FELT = 0.5
"""Of the hit speed: the least that a blow must give the struck limb alone, to move it."""
_STILL_CRASHING = 0.1
"""While a rider's slip grows by this share in a tick, the throw waits to take in all the crash."""
REJOIN_TIME = 0.3
"""Seconds in which what was held returns to its animation, unless follow rises faster."""
_FLINCH_FOLLOW = 0.35
_FLINCH_TIME, _RECOVERY_TIME = 0.2, 0.5
"""In seconds: how long a struck limb follows that little, and how long it then takes to return."""


@kernel
def fastest_speed(state: State) -> float:
    most = 0.0
    for index in range(len(state.bodies)):
        body = state.bodies[index]
        most = greater(
            most, length(body.velocity.linear) + length(body.velocity.angular) * body.reach
        )
    return most


@kernel
def feel_hits(
    state: State,
    ragdolls: PoweredRagdolls,
    motions: MotionTracks,
    cuts: Cuts,
    keys: Keys,
    forces: Forces,
    timeline: Timeline,
    start: float,
    middle: float,
    wanted: int,
) -> None:
    """Before the tick from frame `start`, which is on the way to the frame `wanted`."""
    frame, fastest = within(timeline, wanted), -1.0
    for number in range(len(ragdolls.ragdolls)):
        ragdoll, pushed, hardest = ragdolls.ragdolls[number], ZERO, 0.0
        seat = ragdoll.seat
        if seat.body >= 0 and seat.ticks <= 1:
            board(state, ragdolls, motions, timeline, ragdoll, start)
        if seat.is_leaving:
            leave_seat(state, ragdolls, ragdoll, frame, len(timeline.times))
        is_held = ragdoll.hit_speed < math.inf and abs(ragdoll.follow) > TRACE
        before = length(seat.slip)
        if seat.body >= 0:
            feel_seat(state, ragdolls, ragdoll, is_held)
        if not is_held:
            continue
        slip = length(seat.slip)
        if slip + seat.knock >= ragdoll.hit_speed and slip - before <= _STILL_CRASHING * slip:
            throw_rider(state, ragdolls, ragdoll)
            _release(ragdolls, motions, cuts, timeline, ragdoll, frame)
            continue
        fastest = fastest_speed(state) if fastest < 0.0 else fastest
        for index in range(ragdoll.first, ragdoll.end):
            limb = ragdolls.limbs[index]
            impulse = _impulse_on(state, keys, forces, limb, start, within(timeline, middle))
            whole, own = _blow_on(state, ragdoll, limb, fastest)
            pushed, hardest = pushed + impulse, greater(hardest, whole)
            is_felt = greater(own, length(impulse) / limb.mass) > _FELT * ragdoll.hit_speed
            if is_felt and index != ragdoll.root:
                _flinch(ragdolls, motions, timeline, ragdoll, limb.base, frame)
        if greater(hardest, length(pushed) / ragdoll.mass) >= ragdoll.hit_speed:
            _release(ragdolls, motions, cuts, timeline, ragdoll, frame)


@kernel
def _impulse_on(
    state: State, keys: Keys, forces: Forces, limb: PoweredLimb, start: float, frame: int
) -> Vec:
    """Of this tick's keys and blasts."""
    impulse, place = ZERO, state.bodies[limb.body].position
    for index in range(len(keys.channels)):
        channel = keys.channels[index]
        if channel.setting == Setting.IMPULSE and channel.index == limb.body:
            impulse += impulse_until(keys, channel, frame)
    for index in range(forces.fired, due_until(forces, start)):
        thrown = blast_velocity(state, forces, forces.blasts[index], limb.body, place)
        impulse += thrown.linear * limb.mass
    return impulse


@kernel
def _blow_on(
    state: State, ragdoll: PoweredRagdoll, limb: PoweredLimb, fastest: float
) -> tuple[float, float]:
    """The speed that what is about to hit it would give the ragdoll, and the limb on its own.

    Only what comes at it counts, so a foot that kicks a ball or meets the floor feels nothing.
    """
    body, query, proxies = state.bodies[limb.body], state.query, state.colliders.proxies
    ahead, whole, own = WARNING_TICKS * state.duration, 0.0, 0.0
    if fastest < _FELT * ragdoll.hit_speed or body.mode == Mode.ABSENT:
        return whole, own
    query.meets_triggers = False
    query.ignored.clear()
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        query.probe, query.mask = proxies[number].shape, proxies[number].mask
        query.finds.clear()
        find_near(state.colliders, query, 2.0 * fastest * ahead)
        for index in range(len(query.finds)):
            hit = query.finds[index]
            other = state.bodies[hit.body]
            coming = dot(velocity_at(other, hit.point), hit.normal)
            closing = coming - dot(velocity_at(body, hit.point), hit.normal)
            speed = lesser(coming, closing)
            if speed <= 0.0 or hit.measure > closing * ahead or other.family == body.family:
                continue
            if layers_meet(proxies[number], proxies[hit.proxy]) and not are_kept_apart(
                state, limb.body, hit.body
            ):
                mass = host_of(state, hit.body).mass
                whole = greater(whole, speed / (1.0 + ragdoll.mass / mass))
                own = greater(own, speed / (1.0 + limb.mass / mass))
    return whole, own


@kernel
def _set_effort(
    ragdolls: PoweredRagdolls, motions: MotionTracks, limb: PoweredLimb, frame: int, effort: Effort
) -> None:
    ragdolls.efforts[limb.first_effort + frame] = effort
    if limb.motion >= 0:
        motions.followed[motions.bodies[limb.motion].first + frame] = effort.follow >= 1.0


@kernel
def _flinch(
    ragdolls: PoweredRagdolls,
    motions: MotionTracks,
    timeline: Timeline,
    ragdoll: PoweredRagdoll,
    base: int,
    first: int,
) -> None:
    """Lower the follow of that limb, and of all that hang from it, for a moment."""
    times = timeline.times
    for index in range(ragdoll.first, ragdoll.end):
        limb, above = ragdolls.limbs[index], index
        while above >= 0 and above != base:
            above = ragdolls.limbs[above].above
        for frame in range(first, len(times) if above == base else first):
            share = (times[frame] - times[first] - _FLINCH_TIME) / _RECOVERY_TIME
            follow = _FLINCH_FOLLOW + (1.0 - _FLINCH_FOLLOW) * greater(share, 0.0)
            old = ragdolls.efforts[limb.first_effort + frame]
            if follow >= 1.0:
                break
            if follow < old.follow:
                effort = Effort(follow, old.strength, math.inf, old.keyed)
                _set_effort(ragdolls, motions, limb, frame, effort)


@kernel
def _hold_anchor(
    ragdolls: PoweredRagdolls, timeline: Timeline, limb: PoweredLimb, first: int, end: int
) -> None:
    """The animation of a collar bone or a neck must not go on tugging at a limp figure."""
    times, anchors, last_limp = timeline.times, ragdolls.anchors, -1
    for frame in range(max(first, 1), len(times)):
        here = limb.first_anchor + frame
        effort = ragdolls.efforts[ragdolls.limbs[limb.above].first_effort + frame]
        if frame < end and effort.strength == 0.0:
            anchors[here], last_limp = anchors[here - 1], frame
        elif last_limp >= 0:
            share = greater(ramp(times[frame] - times[last_limp], 0.0, REJOIN_TIME), effort.follow)
            anchors[here] = lerp(anchors[limb.first_anchor + last_limp], anchors[here], share)
            last_limp = last_limp if share < 1.0 else -1


@kernel
def _release(
    ragdolls: PoweredRagdolls,
    motions: MotionTracks,
    cuts: Cuts,
    timeline: Timeline,
    ragdoll: PoweredRagdoll,
    first: int,
) -> None:
    """Take its follow away until the keys next raise it."""
    end = len(timeline.times)
    for index in range(ragdoll.first, ragdoll.end):
        own, has_fallen = ragdolls.limbs[index].first_effort, False
        for frame in range(first + 1, end):
            change = ragdolls.efforts[own + frame].keyed - ragdolls.efforts[own + frame - 1].keyed
            has_fallen |= change <= 0.0
            if change > 0.0 and has_fallen:
                end = frame
                break
    release = ragdolls.releases.append()
    release.body, release.frame, release.end = ragdolls.limbs[ragdoll.first].body, first, end
    follow = TRACE if ragdoll.seat.is_leaving else 0.0
    for index in range(ragdoll.first, ragdoll.end):
        limb = ragdolls.limbs[index]
        for frame in range(first, end):
            strength = ragdolls.efforts[limb.first_effort + frame].strength
            _set_effort(ragdolls, motions, limb, frame, Effort(follow, strength, math.inf, 0.0))
        if limb.first_anchor >= 0 and limb.above >= 0:
            _hold_anchor(ragdolls, timeline, limb, first, end)
        for place in range(cuts.made, len(cuts.cuts)):
            cut = cuts.cuts[place]
            cut.is_void |= cut.body == limb.body and cut.frame < end
