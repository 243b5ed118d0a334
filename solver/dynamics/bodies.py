"""Move bodies, wake them, and change what they are."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.eigen import principal_axes
from ..algebra.vec import (
    STILL,
    ZERO,
    Mat,
    Quat,
    Spatial,
    Vec,
    at_lever,
    axes_of,
    combine,
    dot,
    from_turn,
    greater,
    is_zero,
    length,
    masked,
    normalized,
    product,
    reject,
    scale,
    smallest,
)
from ..collision.broad_phase import (
    mark_moved,
    place_proxy,
    remove_pair,
    update_fat_box,
    update_tree,
)
from ..compiling import entry, inline, kernel
from ..shapes.aabb_tree import grown, overlap, search
from .state import Body, BodyStep, Mode, State, is_asleep, is_working, next_joint, other_side


@inline
def origin_of(body: Body) -> Vec:
    return body.position - combine(body.axes, body.centre)


@inline
def has_axle(body: Body) -> bool:
    return (
        not is_zero(body.axle)
        and body.awake
        and (smallest(body.free.angular) > 0.0 or not body.wobbles)
    )


@inline
def axle_of(body: Body) -> Vec:
    return combine(body.axes, body.axle)


@inline
def velocity_at(body: Body, point: Vec) -> Vec:
    return at_lever(body.velocity, point - body.position)


@inline
def turn_to(body: Body, rotation: Quat) -> None:
    body.rotation, body.axes = rotation, axes_of(rotation)


@kernel
def rotation_by(body: Body, turn: Vec) -> Quat:
    """Taken as one turn, a fast spin would swing its axle aside."""
    if not has_axle(body):
        return from_turn(turn)
    axle = axle_of(body)
    return from_turn(reject(turn, axle)) * from_turn(axle * dot(turn, axle))


@kernel
def displace(state: State, index: int, displacement: Spatial) -> None:
    """A host, with its riders."""
    body = state.bodies[index]
    body.position += displacement.linear
    if not is_zero(displacement.angular):
        turn_to(body, normalized(rotation_by(body, displacement.angular) * body.rotation))
    carry_riders(state, index)


@kernel
def carry_riders(state: State, index: int) -> None:
    host = state.bodies[index]
    index = host.next_rider
    while index >= 0:
        rider = state.bodies[index]
        rider.position = host.position + combine(host.axes, rider.seat)
        turn_to(rider, host.rotation * rider.seat_rotation)
        index = rider.next_rider


@kernel
def share_velocity(state: State, index: int) -> None:
    """Riders move as their host does."""
    host = state.bodies[index]
    index = host.next_rider
    while index >= 0:
        rider = state.bodies[index]
        rider.velocity = Spatial(velocity_at(host, rider.position), host.velocity.angular)
        index = rider.next_rider


@kernel
def retrace(state: State, step: BodyStep, time: float) -> None:
    """Put the step's body where it was that many seconds into the step."""
    body, share = state.bodies[step.body], time / step.duration
    # What flies freely follows its parabola, not the chord, and turns where it bounced.
    kink = greater(time - step.bounce_time, 0.0) - (step.duration - step.bounce_time) * share
    way = step.displacement * share + step.bounce * kink
    body.position = step.position - step.fall * (0.5 * time * (step.duration - time))
    turn_to(body, step.rotation)
    displace(state, step.body, way)


@kernel
def place_proxies(state: State, index: int, covers: bool) -> None:
    """Bring the proxies of a body and its riders to where those are."""
    while index >= 0:
        body = state.bodies[index]
        for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
            proxy = state.colliders.proxies[number]
            place_proxy(proxy, body.position, body.axes, state.depth)
            if covers:
                update_fat_box(state.colliders, number, proxy.box)
        index = body.next_rider


@kernel
def list_as_due(state: State, index: int) -> None:
    """This host takes its next step from the present moment."""
    body = state.bodies[index]
    body.clock, body.step_length = state.clock, 0
    if not body.is_listed:
        body.is_listed = True
        state.schedule.unfinished.push(index)


@kernel
def set_awake(state: State, index: int, awake: bool) -> None:
    """A host, with its riders."""
    while index >= 0:
        state.bodies[index].awake = awake
        index = state.bodies[index].next_rider


@entry
def wake(state: State, index: int) -> None:
    """Also all that fell asleep with it."""
    index = state.bodies[index].host
    if index >= 0:
        state.bodies[index].rest_time = 0.0
    while index >= 0 and is_asleep(state.bodies[index]):
        state.bodies[index].rest_time = 0.0
        set_awake(state, index, True)
        list_as_due(state, index)
        index = state.bodies[state.bodies[index].ring].host


@entry
def wake_neighbours(state: State, index: int) -> None:
    """Wake it, and all that lies against it or hangs from it.

    Until the first tick the scene is only being set up, and what starts asleep stays so.
    """
    body, colliders = state.bodies[index], state.colliders
    if state.time == 0.0 or body.mode == Mode.ABSENT:
        return
    wake(state, index)
    update_tree(colliders)
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        proxy = colliders.proxies[number]
        if proxy.present and not proxy.trigger:
            box = grown(proxy.box, tol.RESTING_MARGIN * proxy.slop)
            search(colliders.tree, box, ZERO, colliders.found)
            for hit in range(len(colliders.found)):
                other = colliders.proxies[colliders.found[hit].item]
                if overlap(box, other.box) and is_asleep(state.bodies[other.body]):
                    wake(state, other.body)
    edge = body.first_joint
    while edge >= 0:
        if is_working(state, state.joints[edge >> 1]):
            wake(state, other_side(state, edge))
        edge = next_joint(state, edge)


@entry
def refresh(state: State, index: int) -> None:
    """Call once its settings or its proxies have changed, and `wake_neighbours` before that."""
    body, was = state.bodies[index], state.bodies[index].mode
    mode = Mode.DYNAMIC if body.mass < math.inf else Mode.STATIC
    if body.frozen or body.kinematic:
        mode = Mode.STATIC if body.frozen else Mode.KINEMATIC
    body.mode = mode = mode if body.present else Mode.ABSENT
    if was == Mode.DYNAMIC or was == Mode.KINEMATIC:
        body.held = body.velocity
    body.velocity = body.held if mode == Mode.KINEMATIC else STILL
    if mode == Mode.DYNAMIC:
        body.velocity = masked(body.held, body.free)
    state.has_fluids |= body.fluid_density > 0.0
    body.revision += 1
    body.waiting &= was != Mode.KINEMATIC  # Led once, it has begun.
    arrives = state.time == 0.0 or was == Mode.ABSENT
    sleeps = body.waiting or body.pinned or (arrives and body.start_asleep)
    body.awake, body.ring, state.stale = mode == Mode.DYNAMIC and not sleeps, index, True
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        proxy = state.colliders.proxies[number]
        proxy.present, proxy.is_fixed = body.present, mode == Mode.STATIC and not body.was_moved
        state.has_triggers |= proxy.trigger
        place_proxy(proxy, body.position, body.axes, state.depth)
        mark_moved(state.colliders, number)


@entry
def teleport(state: State, index: int, origin: Vec, rotation: Quat) -> None:
    """Joints that tolerate their start take this as a new one."""
    body = state.bodies[index]
    wake_neighbours(state, index)
    turn_to(body, rotation)
    body.position, body.coasting = origin + combine(body.axes, body.centre), STILL
    body.was_moved |= state.time > 0.0
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        state.colliders.proxies[number].is_fixed &= not body.was_moved
        place_proxy(state.colliders.proxies[number], body.position, body.axes, state.depth)
        mark_moved(state.colliders, number)
    state.stale, body.revision = True, body.revision + 1
    wake_neighbours(state, index)
    edge = body.first_joint
    while edge >= 0:
        joint = state.joints[edge >> 1]
        joint.turns = ZERO
        for number in range(joint.first_row, joint.first_row + joint.row_count):
            row = state.joint_rows[number]
            row.force, row.excess = 0.0, math.inf if joint.settings.tolerant else row.excess
        edge = next_joint(state, edge)


@entry
def set_present(state: State, index: int, present: bool) -> None:
    wake_neighbours(state, index)
    state.bodies[index].present = present
    refresh(state, index)


@entry
def set_mass(state: State, index: int, mass: float, inertia: Mat, is_gyroscopic: bool) -> None:
    body = state.bodies[index]
    body.mass, (body.moments, body.principal) = mass, principal_axes(inertia)
    body.wobbles = is_gyroscopic and body.moments.z > body.moments.x * (1.0 + 1e-6)
    if is_gyroscopic:
        body.axle = body.principal.x if body.moments.x < tol.SLENDER * body.moments.y else ZERO


@entry
def set_surface(
    state: State, index: int, friction: float, restitution: float, rolling: float
) -> None:
    """Its collider's. A number below zero leaves that setting as it is."""
    body = state.bodies[index]
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        proxy = state.colliders.proxies[number]
        if friction >= 0.0 and not proxy.has_own_friction:
            proxy.friction = friction
        if restitution >= 0.0 and not proxy.has_own_restitution:
            proxy.restitution = restitution
        if rolling >= 0.0:
            proxy.rolling_resistance = greater(rolling, proxy.least_rolling_resistance)


@entry
def set_surface_velocity(state: State, index: int, velocity: Vec) -> None:
    body = state.bodies[index]
    body.stirred = -1
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        state.colliders.proxies[number].surface_velocity = velocity


@entry
def set_gravity(state: State, gravity: Vec) -> None:
    state.gravity, state.gravity_size, state.metre = (
        gravity,
        length(gravity),
        tol.metre_for(gravity),
    )
    for index in range(len(state.bodies) if state.time else 0):
        wake(state, index)


@entry
def scale_warm_start(state: State, index: int, share: float) -> None:
    """The next step starts from the forces that bore its old weight, which would make it hop."""
    body, colliders = state.bodies[index], state.colliders
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        edge = colliders.proxies[number].first_edge
        while edge >= 0:
            which = colliders.pairs[edge >> 1].first_manifold
            while which >= 0:
                manifold = colliders.manifolds[which]
                manifold.friction *= share
                for point in range(manifold.count):
                    manifold.points[point].force *= share
                which = manifold.following
            edge = colliders.pairs[edge >> 1].following[edge & 1]


@entry
def remove_proxies(state: State, index: int) -> None:
    body, colliders = state.bodies[index], state.colliders
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        proxy = colliders.proxies[number]
        proxy.present, proxy.trigger = False, False
        while proxy.first_edge >= 0:
            remove_pair(colliders, proxy.first_edge >> 1)
    body.proxy_count = 0


@entry
def clear_loads(state: State) -> None:
    for index in range(len(state.bodies)):
        state.bodies[index].load = state.bodies[index].applied = STILL


@inline
def momentum_of_spin(body: Body, spin: Vec) -> Vec:
    axes = product(body.principal, body.axes)
    return combine(axes, scale(body.moments, axes @ spin))
