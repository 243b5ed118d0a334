"""Manifolds as rows, started from the forces of the last step, and what they keep of this one."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import (
    TINY,
    ZERO,
    Spatial,
    Vec,
    at_lever,
    combine,
    cross,
    dot,
    from_turn,
    greater,
    is_zero,
    length,
    lerp,
    lesser,
    limit,
    reject,
    rotate,
    squared,
    tangent,
)
from ..collision.broad_phase import Pair, Proxy
from ..collision.convex_support import support
from ..collision.manifolds import Manifold, Point
from ..collision.meshes import deforms, surface_motion
from ..collision.narrow_phase import NarrowPhase
from ..compiling import inline, kernel, value
from ..shapes.piece import Kind
from .constraints import Block, Friction, Row, scaled, speed_of
from .contact_cache import pressure_of
from .state import Body, Mode, State, elapsed, host_of, in_plane, slot_of
from .step_context import Contact, Island, SolverBody
from .tyres import fit_tyre

_UNDERSIDE, _SKID_PLATE = 0.7, 0.1
"""A cosine, and the share of friction left there. With all of it, a nose would wedge in a dip."""


@inline
def lay_row(
    row: Row, a: SolverBody, b: SolverBody, linear: Vec, turn_a: Vec, turn_b: Vec, rate: float
) -> None:
    """It measures B against A. Its bounds are zero."""
    row.a = scaled(a.mobility, -linear, -turn_a)
    row.b = scaled(b.mobility, linear, turn_b)
    row.rate, row.drift = rate, speed_of(row, a.fall, b.fall)
    row.gap = row.compliance = row.lower = row.upper = row.impulse = row.twist_grip = 0.0
    row.is_angular, row.friction, row.partner = False, -1, 0


@inline
def proxies_of(state: State, pair: Pair) -> tuple[Proxy, Proxy]:
    return state.colliders.proxies[pair.proxies[0]], state.colliders.proxies[pair.proxies[1]]


@inline
def centres_of(manifold: Manifold, slop: float) -> tuple[Vec, Vec]:
    """On A and on B: where the weight was borne, or else the lowest points."""
    first, pressure, deepest = manifold.points[0], pressure_of(manifold), math.inf
    if manifold.count == 1:
        return first.on_a, first.on_b
    for number in range(manifold.count):
        deepest = lesser(deepest, manifold.points[number].gap)
    on_a, on_b, total = ZERO, ZERO, 0.0
    for number in range(manifold.count):
        point = manifold.points[number]
        above = (point.gap - deepest) * (1.0 / slop)
        above = 1.0 + above * above
        share = (1e-2 + point.force * (1.0 / (pressure + TINY))) / (above * above)
        on_a = on_a + (point.on_a - first.on_a) * share
        on_b = on_b + (point.on_b - first.on_b) * share
        total += share
    return first.on_a + on_a * (1.0 / total), first.on_b + on_b * (1.0 / total)


@inline
def _tangents(state: State, normal: Vec) -> tuple[Vec, Vec]:
    """In 2D a contact slides along the first, and rolls about the second."""
    first = tangent(normal) if is_zero(state.depth) else cross(state.depth, normal)
    return first, cross(normal, first)


@inline
def _radius_of(state: State, proxy: Proxy) -> float:
    radius = proxy.shape.half.x if proxy.shape.kind < Kind.BOX else proxy.thickness
    return radius if state.bodies[proxy.body].mode == Mode.DYNAMIC else math.inf


@inline
def _rolling_resistance(state: State, a: Proxy, b: Proxy, radius: float) -> float:
    rolling = greater(a.rolling_resistance, b.rolling_resistance)
    if a.shape.kind >= Kind.BOX:
        return rolling
    relative = state.bodies[b.body].velocity - state.bodies[a.body].velocity
    speed = greater(length(relative.linear), length(relative.angular) * radius)
    is_creeping = speed < tol.CREEPING_SPEED * state.metre
    return greater(rolling, tol.SETTLING_RESISTANCE) if is_creeping else rolling


@inline
def _share_grip(
    state: State, island: Island, block: Block, normal: Vec, slip: Spatial, contact: Contact
) -> None:
    """Turn each normal's distance from the centre into its grip on a twist (Contensou 1963).

    A face has one friction for sliding and twisting together. The small patch of a body that rolls
    is laid down afresh before it has twisted far enough to slip, but a corner's stays.
    """
    rows, twist = island.constraints.rows, abs(dot(slip.angular, normal))
    grip, pivoting = block.slide_grip, 1.0
    if block.normals_end - block.first < 3:
        roll = length(cross(slip.angular, normal)) if contact.rolls else 0.0
        pivoting = 1.0 - roll / (roll + twist * tol.PATCH + TINY)
    else:
        least = tol.GRIPPING_SPEED * state.metre
        rim = twist * rows[block.first].twist_grip
        slide, rim = squared(reject(slip.linear, normal)), rim * rim
        whole = 1.0 / (slide + rim + least * least)
        grip *= math.sqrt(1.0 - slide * whole)
        block.slide_grip *= math.sqrt(1.0 - rim * whole)
    for index in range(block.first, block.normals_end):
        spread = rows[index].twist_grip + tol.PATCH * contact.radius * pivoting
        rows[index].twist_grip = greater(grip * spread, block.roll_grip * pivoting)


@kernel
def describe_contact(state: State, narrow: NarrowPhase, pair: Pair, contact: Contact) -> None:
    """Once its manifolds are up to date."""
    (a, b), discs, index = proxies_of(state, pair), int(is_zero(state.depth)), pair.first_manifold
    contact.host_a, contact.host_b = state.bodies[a.body].host, state.bodies[b.body].host
    contact.first_manifold, contact.slop = index, lesser(a.slop, b.slop)
    contact.radius = radius = lesser(_radius_of(state, a), _radius_of(state, b))
    contact.slide_grip = math.sqrt(a.friction * b.friction)
    contact.slide_grip *= state.bodies[a.body].traction * state.bodies[b.body].traction
    roofs = state.bodies[b.body].roof - state.bodies[a.body].roof
    if not is_zero(roofs) and dot(roofs, state.colliders.manifolds[index].normal) > _UNDERSIDE:
        contact.slide_grip *= _SKID_PLATE
    contact.roll_grip = _rolling_resistance(state, a, b, radius) * radius
    as_balls = lesser(a.ball_restitution, b.ball_restitution)
    contact.restitution = greater(greater(a.restitution, b.restitution), as_balls)
    contact.rolls = a.shape.kind < Kind.BOX or contact.roll_grip > 0.0
    contact.flows, contact.has_tyre = _flows(a, b), a.tyre.x > 0.0 or b.tyre.x > 0.0
    contact.was_touching, contact.has_allowance = pair.touching, pair.allowance > 0.0
    while index >= 0:
        manifold = state.colliders.manifolds[index]
        contact.blocks, index = contact.blocks + 1, manifold.following
        contact.rows += manifold.count + _friction_rows(contact, discs)
        if contact.flows:
            _find_surface_velocity(state, narrow, manifold, a, b)


@inline
def contact_at(state: State, island: Island, place: int) -> Contact:
    return state.schedule.contacts[island.contacts[min(place, len(island.contacts) - 1)].contact]


@inline
def _friction_rows(contact: Contact, discs: int) -> int:
    return 1 + 2 * discs + (1 + discs if contact.roll_grip > 0.0 else 0)


@kernel
def add_contact_rows(state: State, island: Island, contact: Contact, block: Block) -> None:
    """For a block that has its manifold and its first row."""
    manifold, rows = state.colliders.manifolds[block.source], island.constraints.rows
    host_a, host_b = state.bodies[contact.host_a], state.bodies[contact.host_b]
    block.a, block.b, block.pair = slot_of(host_a), slot_of(host_b), contact.pair
    block.slop, block.restitution = contact.slop, contact.restitution
    block.slide_grip, block.roll_grip = contact.slide_grip, contact.roll_grip
    discs = 1 if is_zero(state.depth) else 0
    block.normals_end = block.first + manifold.count
    block.end = block.normals_end + _friction_rows(contact, discs)
    a, b, normal = island.bodies[block.a], island.bodies[block.b], manifold.normal
    velocity_a = in_plane(state, host_a.velocity)
    velocity_b = in_plane(state, host_b.velocity)
    centre_a, centre_b = centres_of(manifold, block.slop)
    flow = manifold.flow if contact.flows else Spatial(ZERO, ZERO)
    opening, block.pressure = dot(velocity_b.linear - velocity_a.linear, normal), 0.0
    block.is_driven = host_a.mode == Mode.KINEMATIC or host_b.mode == Mode.KINEMATIC
    is_on_scenery = host_a.mode == Mode.STATIC or host_b.mode == Mode.STATIC
    mover, thickness = a if block.a else b, host_a.thickness if block.a else host_b.thickness
    for number in range(manifold.count):
        point, row = manifold.points[number], rows[block.first + number]
        turn_a = cross(point.on_a - host_a.position, normal)
        turn_b = cross(point.on_b - host_b.position, normal)
        rate = opening + dot(velocity_b.angular, turn_b) - dot(velocity_a.angular, turn_a)
        lay_row(row, a, b, normal, turn_a, turn_b, rate + point.flow)
        block.pressure += point.force
        row.gap, row.upper, row.force = point.gap, math.inf, point.force
        row.twist_grip = length(point.on_a - centre_a)
        if is_on_scenery and (point.gap < -tol.SUNK * thickness or contact.has_allowance):
            mover.is_sunk = True
    arm_a, arm_b = centre_a - host_a.position, centre_b - host_b.position
    sliding = at_lever(velocity_b, arm_b) - at_lever(velocity_a, arm_a) + flow.linear
    spin = velocity_b.angular - velocity_a.angular + flow.angular
    if discs:
        _share_grip(state, island, block, normal, Spatial(sliding, spin), contact)
    first, second = _tangents(state, normal)
    force, torque = reject(manifold.friction.linear, normal), manifold.friction.angular
    for number in range(1 + discs):
        row, way = rows[block.normals_end + number], second if number else first
        lay_row(row, a, b, way, cross(arm_a, way), cross(arm_b, way), dot(sliding, way))
        row.friction = Friction.SLIDE
        row.partner = discs - 2 * number
        row.force = dot(force, way)
    # The centre of sliding friction moves, but its moment about the normal must not.
    manifold.arm = arm_a if host_a.reach < host_b.reach else arm_b
    torque -= normal * dot(cross(manifold.arm, force), normal)
    for number in range(block.end - block.normals_end - 1 - discs):
        row = rows[block.normals_end + 1 + discs + number]
        way = _turning_axis(normal, first, second, number if discs else 2)
        lay_row(row, a, b, ZERO, way, way, dot(spin, way))
        row.is_angular, row.force = True, dot(torque, way)
        row.friction = Friction.TWIST if discs and number == 0 else Friction.ROLL
        row.partner = 3 - 2 * number if number else 0
    if contact.has_tyre:
        proxy_a, proxy_b = proxies_of(state, state.colliders.pairs[contact.pair])
        fit_tyre(state, island, block, manifold, proxy_a, proxy_b)


@inline
def _turning_axis(normal: Vec, first: Vec, second: Vec, number: int) -> Vec:
    return normal if number == 0 else first if number == 1 else second


@inline
def _flows(a: Proxy, b: Proxy) -> bool:
    return deforms(b.shape) or not (is_zero(a.surface_velocity) and is_zero(b.surface_velocity))


@kernel
def belt_velocity(state: State, proxy: Proxy, normal: Vec) -> Vec:
    """It keeps its speed up a slope, and stands still on a face that it would run into."""
    velocity = combine(state.bodies[proxy.body].axes, proxy.surface_velocity)
    return limit(reject(velocity, normal) * 2.0, length(velocity))


@kernel
def _find_surface_velocity(
    state: State, narrow: NarrowPhase, manifold: Manifold, a: Proxy, b: Proxy
) -> None:
    """What belts and a deforming mesh add to each gap, and to the sliding and twisting of all."""
    linear, angular, normal = ZERO, ZERO, manifold.normal
    for number in range(manifold.count if deforms(b.shape) else 0):
        point = manifold.points[number]
        velocity, spin = surface_motion(
            b.shape, point.triangle, narrow.elapsed, point.on_b, narrow.triangle
        )
        point.flow = dot(velocity, normal)
        linear = linear + velocity
        angular = angular + spin
    belts = belt_velocity(state, b, normal) - belt_velocity(state, a, normal)
    manifold.flow = Spatial(linear, normal * dot(angular, normal)) * (1.0 / manifold.count)
    manifold.flow += Spatial(belts, ZERO)


@kernel
def has_surface_velocity(state: State, pair: Pair) -> bool:
    """Whether a surface moves under the pair's manifolds. A body may sleep on the rest."""
    a, b = proxies_of(state, pair)
    index = pair.first_manifold if _flows(a, b) else -1
    while index >= 0:
        flow = state.colliders.manifolds[index].flow
        if not (is_zero(flow.linear) and is_zero(flow.angular)):
            return True
        index = state.colliders.manifolds[index].following
    return False


@inline
def friction_of(state: State, island: Island, block: Block, normal: Vec, whole: bool) -> Spatial:
    """On B, at the contact's centre: the last force and torque, or the whole step's impulses."""
    (first, second), rows = _tangents(state, normal), island.constraints.rows
    force, torque = ZERO, ZERO
    for index in range(block.normals_end, block.end):
        row = rows[index]
        size = row.impulse if whole else row.force
        if row.friction == Friction.SLIDE:
            force += (second if row.partner < 0 else first) * size
        elif row.friction == Friction.TWIST:
            torque += normal * size
        else:
            torque += (first if row.partner > 0 else second) * size
    return Spatial(force, torque)


@inline
def start_position(state: State, host: Body) -> Vec:
    """Where it was as the step began, once the island has moved."""
    if host.driven:
        return host.step.position + host.step.velocity.linear * elapsed(state)
    return host.step.position if host.awake else host.position


@value
class Advance:
    """How far a body's points have gone along a normal, once the island has moved."""

    centre: Vec
    shift: float
    tilt: Vec


@inline
def advance_of(state: State, island: Island, host: Body, normal: Vec) -> Advance:
    way = host.step.displacement if host.awake else in_plane(state, host.velocity) * island.duration
    return Advance(start_position(state, host), dot(way.linear, normal), cross(normal, way.angular))


@inline
def gap_after(island: Island, a: Advance, b: Advance, point: Point) -> float:
    """What the rows expect."""
    tilted = dot(point.on_b - b.centre, b.tilt) - dot(point.on_a - a.centre, a.tilt)
    return point.gap + (b.shift - a.shift) + tilted + point.flow * island.duration


@kernel
def store_contact_forces(state: State, island: Island, contact: Contact, block: Block) -> float:
    """Call once the island has moved. Returns the whole impulse along the normal."""
    manifold, rows = state.colliders.manifolds[block.source], island.constraints.rows
    normal = manifold.normal
    a = advance_of(state, island, state.bodies[contact.host_a], normal)
    b = advance_of(state, island, state.bodies[contact.host_b], normal)
    friction = friction_of(state, island, block, normal, False)
    moment = normal * dot(cross(manifold.arm, friction.linear), normal)
    manifold.friction = Spatial(friction.linear, friction.angular + moment)
    impulse, gap = 0.0, math.inf
    for number in range(manifold.count):
        point, row = manifold.points[number], rows[block.first + number]
        point.force, impulse = row.force, impulse + row.impulse
        gap = lesser(gap, gap_after(island, a, b, point))
    manifold.end_gap, manifold.touching = gap, impulse > 0.0 or gap < block.slop
    block.is_touching = manifold.touching
    return impulse


@kernel
def contact_point(state: State, pair: Pair, manifold: Manifold) -> Vec:
    """Two sides that are still apart will meet nearer to the slower one."""
    proxy_a, proxy_b = proxies_of(state, pair)
    a, b = host_of(state, proxy_a.body), host_of(state, proxy_b.body)
    on_a, on_b = centres_of(manifold, lesser(proxy_a.slop, proxy_b.slop))
    speed_a = abs(dot((a.step.velocity if a.awake else a.velocity).linear, manifold.normal)) + 1e-9
    speed_b = abs(dot((b.step.velocity if b.awake else b.velocity).linear, manifold.normal)) + 1e-9
    smaller = a if a.reach < b.reach else b
    point = lerp(on_a, on_b, speed_a / (speed_a + speed_b))
    return point + state.depth * dot(smaller.position, state.depth)


@kernel
def contact_impulses(state: State, island: Island, block: Block) -> tuple[Spatial, Spatial]:
    """What the planned step gives each side, about the world's origin."""
    manifold, rows = state.colliders.manifolds[block.source], island.constraints.rows
    friction = friction_of(state, island, block, manifold.normal, True)
    (centre_a, centre_b), force = centres_of(manifold, block.slop), friction.linear
    on_a = friction.angular + cross(centre_a, force)
    on_b = friction.angular + cross(centre_b, force)
    for number in range(manifold.count):
        point, push = manifold.points[number], manifold.normal * rows[block.first + number].impulse
        force = force + push
        on_a = on_a + cross(point.on_a, push)
        on_b = on_b + cross(point.on_b, push)
    return Spatial(-force, -on_a), Spatial(force, on_b)


@kernel
def turns_past_its_points(state: State, island: Island, block: Block) -> bool:
    """Whether the planned step rolls a hull so far that a corner with no row would sink in.

    A manifold holds one face, and those of a finely fitted hull are small.
    """
    manifold, pair = state.colliders.manifolds[block.source], state.colliders.pairs[block.pair]
    impulse = 0.0
    for index in range(block.first, block.normals_end):
        impulse += island.constraints.rows[index].impulse
    for side in range(2 if impulse > 0.0 else 0):
        proxy = state.colliders.proxies[pair.proxies[side]]
        body, slot = state.bodies[proxy.body], block.b if side else block.a
        turn, most = island.bodies[slot].displacement.angular, tol.ASTRAY * body.thickness
        if slot and proxy.shape.kind == Kind.HULL and length(turn) * body.turn_radius > most:
            toward = -manifold.normal if side else manifold.normal
            toward, reach = rotate(from_turn(-turn), toward), -math.inf
            for number in range(manifold.count):
                point = manifold.points[number]
                reach = greater(reach, dot(point.on_b if side else point.on_a, toward))
            if dot(proxy.shape.position + support(proxy.shape, toward), toward) - reach > most:
                return True
    return False
