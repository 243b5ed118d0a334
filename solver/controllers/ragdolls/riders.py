"""A ragdoll that rides a body: what its seat can hold, and how a crash throws it."""

from __future__ import annotations

import math

from ...algebra.tolerances import EARTH
from ...algebra.vec import (
    ZERO,
    Spatial,
    cross,
    dot,
    greater,
    is_zero,
    length,
    limit,
    root,
    rotate,
    unit,
)
from ...collision.queries import find_near
from ...compiling import kernel
from ...dynamics.bodies import origin_of, teleport, velocity_at
from ...dynamics.state import State
from ..contacts import strongest_contact
from ..gravity import upward
from ..motions import MotionTracks, on_parent
from ..pose_tracks import pose_at
from ..timeline import Timeline
from .state import Effort, PoweredRagdoll, PoweredRagdolls

_SEAT_FRICTION, _GRIP = 1.5, 2.0 * EARTH
"""What holds a rider: a share of what presses it on its seat, and in m/s² its hands and knees.
That is more than tyres can pull."""
_TOPPLED, _TOPPLED_HOLD = 0.5, 0.2
"""The cosine of the tilt beyond which only this share of that is left. It lasts through a loop or
a flip, but not on a vehicle that lies on its side."""
_DEFLECTION, _SOMERSAULT = 0.45, 0.15
"""As shares of its speed: how a tank or a dashboard turns a rider upwards, and trips it."""
TRACE = 1e-9
"""A follow that draws it nowhere, but lets it pass through its parent."""


@kernel
def board(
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
def feel_seat(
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
def throw_rider(state: State, ragdolls: PoweredRagdolls, ragdoll: PoweredRagdoll) -> None:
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
def leave_seat(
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
    if is_inside and rises and ragdolls.efforts[pelvis.first_effort + first].follow == TRACE:
        return
    ragdoll.seat.is_leaving = False
    for index in range(ragdoll.first, ragdoll.end):
        own = ragdolls.limbs[index].first_effort
        for place in range(own + first, own + end):
            if ragdolls.efforts[place].follow == TRACE:
                ragdolls.efforts[place] = Effort(
                    0.0, ragdolls.efforts[place].strength, math.inf, 0.0
                )
