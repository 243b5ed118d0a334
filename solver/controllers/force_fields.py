"""Play a shot's force fields and blasts."""

from __future__ import annotations

import math

from ..algebra.vec import (
    STILL,
    TINY,
    ZERO,
    Spatial,
    Vec,
    axes_of,
    blend,
    combine,
    cross,
    greater,
    highest,
    is_still,
    is_zero,
    length,
    lesser,
    masked,
    reject,
    scale,
    sign,
    squared,
    unit,
)
from ..collision.gjk import nearest_in_triangle
from ..compiling import Table, inline, kernel, record, value
from ..dynamics.bodies import origin_of, wake
from ..dynamics.state import Body, Mode, State, next_joint
from ..shapes.geometry import Geometry
from ..shapes.piece import Kind
from .field_evaluation import Field, FieldKey, Shape, Wave, effect_of, key_between
from .gravity import upward
from .timeline import Timeline, around

_NOTICED = 0.003
"""The share of its weight by which the push must change to wake a body that rolls or hangs."""
_NOTICED_ADRIFT = 1e-4
"""The same in m/s², without gravity."""
_FOOTING = 0.2
"""The share of what would slide or tip a body that wakes it."""
_QUICKEST_SWING = 40.0
"""In rad/s. A body that a field would swing faster than ticks can follow acts as a heavier one."""
_RIM_SPEED = 0.5
"""Of a thrown body's farthest point about its centre, as a share of the throw."""
_FASTEST_SPIN = 20.0
"""In rad/s. Small debris would otherwise turn too fast for keys to show."""


@value
class Gust:
    """Three waves in time, by which a field's strength flutters for one body."""

    rates: Vec
    phases: Vec


@record
class PendingBlast:
    """A `Blast`. It has a weight and a tumble for each body."""

    frame: float
    position: Vec
    parent: int
    speed: float
    radius: float
    falloff: float
    lift: float
    spin: float
    first_weight: int
    first_tumble: int


@record
class Forces:
    fields: Table[Field]
    keys: Table[FieldKey]
    cuts: Table[bool]
    """For each key."""
    weights: Table[float]
    gusts: Table[Gust]
    nearest: Table[int]
    """For each field with a mesh and each body, the triangle that was nearest last."""
    waves: Table[Wave]
    shares: Table[float]
    """For each of the shot's bodies: how much of a field it feels, being part of a whole."""
    accustomed: Table[Vec]
    """The push under which each fell asleep, or began."""
    blasts: Table[PendingBlast]
    """In order of their frames."""
    tumbles: Table[Vec]
    fired: int


@inline
def _is_exposed(body: Body) -> bool:
    return body.mode == Mode.DYNAMIC and not body.waiting


@inline
def due_until(forces: Forces, frame: float) -> int:
    """The blasts from `forces.fired` to this one go off in the tick that starts on that frame."""
    end = forces.fired
    while end < len(forces.blasts) and forces.blasts[end].frame <= frame + 1e-6:
        end += 1
    return end


@kernel
def blast_velocity(
    state: State, forces: Forces, blast: PendingBlast, index: int, place: Vec
) -> Spatial:
    """The velocity and spin that it would give a body there."""
    parent = state.bodies[blast.parent]
    reach = state.bodies[index].reach
    up = upward(state.gravity)
    offset = reject(place - origin_of(parent) - combine(parent.axes, blast.position), state.depth)
    left = 1.0 - length(offset) / (blast.radius + TINY)
    if left <= 0.0:
        return STILL
    speed = blast.speed * math.pow(left, blast.falloff) * forces.weights[blast.first_weight + index]
    away = unit(offset) if length(offset) > 1e-6 * reach else up
    lift = 0.0 if is_zero(state.gravity) else blast.lift
    heading = unit(away * ((1.0 - lift) * sign(speed)) + up * lift)
    # Bodies go head over heels away from the centre, no two alike.
    axis = unit(cross(up, heading) * 0.7 + forces.tumbles[blast.first_tumble + index])
    return Spatial(
        heading * abs(speed),
        axis * (blast.spin * lesser(_RIM_SPEED * abs(speed) / reach, _FASTEST_SPIN)),
    )


@kernel
def fire_blasts(state: State, forces: Forces, frame: float) -> None:
    for number in range(forces.fired, due_until(forces, frame)):
        for index in range(len(forces.shares)):
            body = state.bodies[index]
            gained = masked(
                blast_velocity(state, forces, forces.blasts[number], index, body.position),
                body.free,
            )
            if _is_exposed(body) and not is_still(gained):
                wake(state, index)
                body.velocity += gained
        forces.fired = number + 1


@kernel
def apply_fields(
    state: State, forces: Forces, timeline: Timeline, position: float, time: float
) -> None:
    """For the tick whose middle is on that frame and at that time."""
    frame, following, share = around(timeline, position)
    for number in range(len(forces.fields)):
        field = forces.fields[number]
        parent, keyed = state.bodies[field.parent], int(field.is_keyed)
        keys = (
            forces.keys[field.first_key + frame * keyed],
            forces.keys[field.first_key + following * keyed],
        )
        is_held = forces.cuts[field.first_key + following * keyed]
        field.now = key_between(keys[0], keys[1], 0.0 if is_held else share)
        field.axis = unit(combine(parent.axes, field.now.axis))
        field.axes = axes_of(parent.rotation * field.now.rotation)
        field.origin = origin_of(parent) + combine(parent.axes, field.now.position)
        field.origin += parent.velocity.linear * (0.5 * state.duration)
    for index in range(len(forces.shares) if len(forces.fields) else 0):
        if _is_exposed(state.bodies[index]):
            _push(state, forces, index, frame, following, share, time)


@kernel
def _push(
    state: State, forces: Forces, index: int, frame: int, following: int, share: float, time: float
) -> None:
    body, steady, gusts, resistance = state.bodies[index], ZERO, ZERO, ZERO
    point = body.position + body.velocity.linear * (0.5 * state.duration)
    for number in range(len(forces.fields)):
        field = forces.fields[number]
        own = field.first_weight + index
        stride = len(forces.shares) if field.has_keyed_weights else 0
        weight = blend(
            forces.weights[own + frame * stride], forces.weights[own + following * stride], share
        )
        if weight == 0.0 or state.bodies[field.parent].mode == Mode.ABSENT:
            continue
        weight *= body.mass if field.per_kilogram else forces.shares[index]
        seen = field.origin + reject(point - field.origin, state.depth)
        effect = effect_of(
            field, forces.waves, seen, body.thickness, _off_mesh(forces, field, index, seen)
        )
        steady += (
            reject(effect.direction * field.now.strength + effect.inward, state.depth) * weight
        )
        resistance += Vec(effect.drag, effect.quadratic_drag, effect.stiffness) * weight
        if field.now.noise:
            angles = (
                forces.gusts[field.first_gust + index].rates * time
                + forces.gusts[field.first_gust + index].phases
            )
            flutter = (math.sin(angles.x) + math.sin(angles.y) + math.sin(angles.z)) / 3.0
            gusts += effect.direction * (field.now.noise * weight * flutter)
    _wake_on_change(state, forces, index, steady)
    push = steady + gusts
    if not is_zero(resistance):
        others = state.gravity * (body.mass * body.gravity_scale) + body.load.linear
        push = _mean_force(push + others, resistance, body, state.duration) - others
    body.load += Spatial(push, ZERO)


@kernel
def _off_mesh(forces: Forces, field: Field, index: int, point: Vec) -> Vec:
    """The way to the point from the mesh. The last nearest triangle rules out most of the tree."""
    if field.shape < Shape.SURFACE:
        return ZERO
    local, nodes, place = field.axes @ (point - field.origin), field.mesh.tree.nodes, 0
    best = _to_triangle(field.mesh, forces.nearest[field.first_nearest + index], local)
    while place < len(nodes):
        node = nodes[place]
        gap = highest(highest(node.box.low - local, local - node.box.high), ZERO)
        place = place + 1 if squared(gap) < squared(best) else node.end
        if node.item >= 0 and squared(gap) < squared(best):
            way = _to_triangle(field.mesh, node.item, local)
            if squared(way) < squared(best):
                best, forces.nearest[field.first_nearest + index] = way, node.item
    return -combine(field.axes, best)


@inline
def _to_triangle(mesh: Geometry, triangle: int, point: Vec) -> Vec:
    vertices, corners, first = mesh.vertices, mesh.triangles, 3 * triangle
    a, b = vertices[corners[first]] - point, vertices[corners[first + 1]] - point
    return nearest_in_triangle(a, b, vertices[corners[first + 2]] - point)[0]


@kernel
def _mean_force(push: Vec, resistance: Vec, body: Body, duration: float) -> Vec:
    """Over a tick, such that no body is too light for its drag. `push` includes the weight."""
    drag = resistance.x
    quadratic = resistance.y
    stiffness = resistance.z
    velocity = body.velocity.linear
    heavier = greater(body.mass, stiffness / (_QUICKEST_SWING * _QUICKEST_SWING))
    rate = duration / heavier
    # The speed at the tick's end, by an implicit step, stands in where drag is strong.
    free = length(velocity + push * rate)
    linear = 1.0 + drag * rate
    start = length(velocity)
    end = 2.0 * free / (linear + math.sqrt(linear * linear + 4.0 * quadratic * rate * free))
    strength = 1.0 + quadratic * rate * greater(start, end)
    drag += quadratic * (end + 0.5 / (strength * strength) * (start - end))
    decay = greater(drag * rate, 1e-12)
    kept = -math.expm1(-decay) / decay  # The exact solution of m dv/dt = push - drag v.
    # With the push taken halfway through the tick, this is the implicit midpoint rule.
    return (push - velocity * drag) * (
        kept * body.mass / (heavier + 0.25 * kept * stiffness * duration * duration)
    )


@kernel
def _wake_on_change(state: State, forces: Forces, index: int, push: Vec) -> None:
    """A body that sleeps under a push can bear it, so only a change in the push wakes it."""
    body = state.bodies[index]
    change = length(scale(push - forces.accustomed[index], body.free.linear)) / body.mass
    fall = length(state.gravity) * abs(body.gravity_scale)
    is_first = state.time < 0.5 * state.duration
    is_noticed = not (body.awake or is_first) and change > _NOTICED * fall + _NOTICED_ADRIFT
    if is_noticed and change > _FOOTING * _footing(state, body) * fall:
        wake(state, index)
    if body.awake or is_first:
        forces.accustomed[index] = push


@kernel
def _footing(state: State, body: Body) -> float:
    """The push, as a share of its weight, that would slide it or tip it."""
    footing, edge = body.thickness / body.reach, body.first_joint
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        proxy = state.colliders.proxies[number]
        footing = lesser(footing, 0.0 if proxy.shape.kind < Kind.BOX else proxy.friction)
    while edge >= 0 and not state.joints[edge >> 1].settings.enabled:
        edge = next_joint(state, edge)
    return footing if edge < 0 else 0.0
