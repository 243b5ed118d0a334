"""Let blows take a ragdoll off its animation: all of it for a hard one, and a limb for a light one.

A blow is seen coming, and the follow of the frames ahead is written anew. The limbs are free by the
time that it lands, so it is an ordinary contact that gives them its momentum.

To a rider, a crash of its parent is a blow as well.
"""

from __future__ import annotations

import math

from ...algebra.tolerances import EARTH
from ...algebra.vec import (
    ZERO,
    Spatial,
    Vec,
    cross,
    dot,
    greater,
    is_zero,
    length,
    lerp,
    lesser,
    limit,
    ramp,
    root,
    rotate,
    unit,
)
from ...collision.broad_phase import layers_meet
from ...collision.queries import find_near
from ...compiling import kernel
from ...dynamics.bodies import origin_of, teleport, velocity_at
from ...dynamics.contact_detection import are_kept_apart
from ...dynamics.state import Mode, State, host_of
from ..animation_cuts import Cuts
from ..contacts import strongest_contact
from ..force_fields import Forces, blast_velocity, due_until
from ..gravity import upward
from ..motions import MotionTracks, on_parent
from ..pose_tracks import pose_at
from ..timeline import Timeline, within
from ..tracks import Keys, Setting, impulse_until
from .state import Effort, PoweredLimb, PoweredRagdoll, PoweredRagdolls

WARNING_TICKS = 2.0
"""A blow is foreseen this long before it lands."""
_FELT = 0.5
"""Of the hit speed: the least that a blow must give the struck limb alone, to move it."""
REJOIN_TIME = 0.3
"""Seconds in which what was held returns to its animation, unless follow rises faster."""
_FLINCH_FOLLOW = 0.35
_FLINCH_TIME, _RECOVERY_TIME = 0.2, 0.5
"""In seconds: how long a struck limb follows that little, and how long it then takes to return."""
_SEAT_FRICTION, _GRIP = 1.5, 2.0 * EARTH
"""What holds a rider: a share of what presses it on its seat, and in m/s² its hands and knees.
That is more than tyres can pull."""
_TOPPLED, _TOPPLED_HOLD = 0.5, 0.2
"""The cosine of the tilt beyond which only this share of that is left. It lasts through a loop or
a flip, but not on a vehicle that lies on its side."""
_STILL_CRASHING = 0.1
"""While its slip grows by this share in a tick, the throw waits to take in all of the crash."""
_DEFLECTION, _SOMERSAULT = 0.45, 0.15
"""As shares of its speed: how a tank or a dashboard turns a rider upwards, and trips it."""
_TRACE = 1e-9
"""A follow that draws it nowhere, but lets it pass through its parent."""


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
            _board(state, ragdolls, motions, timeline, ragdoll, start)
        if seat.is_leaving:
            _leave(state, ragdolls, ragdoll, frame, len(timeline.times))
        is_held = ragdoll.hit_speed < math.inf and abs(ragdoll.follow) > _TRACE
        before = length(seat.slip)
        if seat.body >= 0:
            _feel_seat(state, ragdolls, ragdoll, is_held)
        if not is_held:
            continue
        slip = length(seat.slip)
        if slip + seat.knock >= ragdoll.hit_speed and slip - before <= _STILL_CRASHING * slip:
            _throw(state, ragdolls, ragdoll)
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
def _board(
    state: State,
    ragdolls: PoweredRagdolls,
    motions: MotionTracks,
    timeline: Timeline,
    ragdoll: PoweredRagdoll,
    frame: float,
) -> None:
    """Give a led rider its parent's starting speed, which may only come within the first tick."""
    parent, pelvis = state.bodies[ragdoll.seat.body], ragdolls.limbs[ragdoll.root]
    if ragdolls.efforts[pelvis.first_effort].follow < 1.0 or is_zero(parent.velocity.linear):
        return
    track = motions.bodies[pelvis.motion]
    pose = on_parent(state, track, pose_at(motions.pose_tracks, timeline, track.first, frame), 0.0)
    lag = pose.position - origin_of(state.bodies[pelvis.body])
    for index in range(ragdoll.first, ragdoll.end):
        body = state.bodies[ragdolls.limbs[index].body]
        teleport(state, ragdolls.limbs[index].body, origin_of(body) + lag, body.rotation)
        body.velocity = Spatial(velocity_at(parent, body.position), parent.velocity.angular)
        body.coasting, body.newly_posed = body.velocity, True


@kernel
def _feel_seat(
    state: State, ragdolls: PoweredRagdolls, ragdoll: PoweredRagdoll, is_held: bool
) -> None:
    """Add the last tick to its slip. A seat bears any landing, but not a stop against a wall."""
    seat, pelvis = ragdoll.seat, state.bodies[ragdolls.limbs[ragdoll.root].body]
    parent, before = state.bodies[seat.body], seat.velocity
    seat.velocity, seat.ticks = velocity_at(parent, pelvis.position), seat.ticks + 1
    if not is_held or seat.ticks <= 2:
        seat.slip, seat.knock = ZERO, 0.0
        return
    fall = state.gravity * (pelvis.gravity_scale * state.duration)
    slip, up = seat.slip + before - seat.velocity + fall, rotate(parent.rotation, seat.up)
    pressed = greater(-dot(slip, up), 0.0)
    slip += up * pressed
    hold = 1.0 if dot(up, upward(state.gravity)) > _TOPPLED else _TOPPLED_HOLD
    grip = hold * _GRIP * state.duration
    seat.slip = slip - limit(slip, hold * _SEAT_FRICTION * pressed + grip)
    for index in range(ragdoll.first, ragdoll.end):
        other, _normal, load = strongest_contact(state, ragdolls.limbs[index].body)
        if other >= 0 and state.bodies[other].rides != ragdoll.assembly:
            seat.knock += load * state.duration / ragdoll.mass
    seat.knock = greater(seat.knock - grip, 0.0)


@kernel
def _throw(state: State, ragdolls: PoweredRagdolls, ragdoll: PoweredRagdoll) -> None:
    """Give a rider back the speed that its seat has taken from it."""
    seat, pelvis, centre = ragdoll.seat, ragdolls.limbs[ragdoll.root], ZERO
    up, speed = rotate(state.bodies[seat.body].rotation, seat.up), length(seat.slip)
    velocity = seat.velocity + unit(seat.slip + up * (_DEFLECTION * speed)) * speed
    tripping = seat.slip * (_SOMERSAULT / root(pelvis.spread))
    for index in range(ragdoll.first, ragdoll.end):
        limb = ragdolls.limbs[index]
        centre += state.bodies[limb.body].position * (limb.mass / ragdoll.mass)
    for index in range(ragdoll.first, ragdoll.end):
        body = state.bodies[ragdolls.limbs[index].body]
        # A plain turn would drive feet that are out in front into the ground.
        ahead = tripping * dot(body.position - centre, up)
        body.velocity = Spatial(velocity + ahead, cross(up, tripping))
    seat.is_leaving = True


@kernel
def _leave(
    state: State, ragdolls: PoweredRagdolls, ragdoll: PoweredRagdoll, first: int, end: int
) -> None:
    """Let a thrown rider collide with its parent, once it is clear of that or falls back."""
    parent, pelvis = state.bodies[ragdoll.seat.body], ragdolls.limbs[ragdoll.root]
    body, up = state.bodies[pelvis.body], rotate(parent.rotation, ragdoll.seat.up)
    rises = dot(body.velocity.linear - parent.velocity.linear, up) > 0.0
    rises |= dot(body.velocity.linear, state.gravity) < 0.0
    query, proxies = state.query, state.colliders.proxies
    query.meets_triggers = False
    query.finds.clear()
    query.ignored.clear()
    for index in range(ragdoll.first, ragdoll.end):
        body = state.bodies[ragdolls.limbs[index].body]
        for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
            query.probe, query.mask = proxies[number].shape, proxies[number].mask
            find_near(state.colliders, query, 0.0)
    is_inside = False
    for index in range(len(query.finds)):
        is_inside |= state.bodies[query.finds[index].body].assembly == ragdoll.assembly
    if is_inside and rises and ragdolls.efforts[pelvis.first_effort + first].follow == _TRACE:
        return
    ragdoll.seat.is_leaving = False
    for index in range(ragdoll.first, ragdoll.end):
        own = ragdolls.limbs[index].first_effort
        for place in range(own + first, own + end):
            if ragdolls.efforts[place].follow == _TRACE:
                ragdolls.efforts[place] = Effort(
                    0.0, ragdolls.efforts[place].strength, math.inf, 0.0
                )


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
    follow = _TRACE if ragdoll.seat.is_leaving else 0.0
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
