"""Buoyancy and drag in colliders that hold a fluid. Its surface is level with their top.

A piece displaces the part of its volume that is below the surface, and is pushed up at the middle
of that part (Archimedes). Drag only ever takes speed away, so a body floats at the exact depth.
"""

from __future__ import annotations

import math

from ..algebra.vec import (
    TINY,
    ZERO,
    Mat,
    Spatial,
    Vec,
    combine,
    cross,
    dot,
    greater,
    is_still,
    is_zero,
    length,
    lerp,
    lesser,
    reject,
    row,
    tangent,
    unit,
)
from ..collision.broad_phase import Proxy, layers_meet, place_proxy
from ..collision.convex_support import Convex, extents_of, is_ball, radius_of, support
from ..collision.narrow_phase import find_axis
from ..compiling import inline, kernel, value
from ..dynamics.bodies import momentum_of_spin, velocity_at, wake
from ..dynamics.state import Body, Mode, State
from ..shapes.aabb_tree import around, overlap
from ..shapes.piece import Kind
from .gravity import upward

_AROUND, _BANDS = 24, 8
"""The facets of a round shape."""
_LOOK_AHEAD = 0.6
"""Of a tick. With under a half, bobbing would gain energy."""
_WAVE_DRAG, _FORM_DRAG = 0.6, 0.6
"""On the mass displaced: times the square root of g over its size, and its speed over its size."""


@value
class Volume:
    """Of a shape, and of its part below the surface, which also has its first moment."""

    whole: float
    sunk: float
    moment: Vec


@kernel
def float_bodies(state: State) -> None:
    for index in range(len(state.displacers) if state.has_fluids else 0):
        owner = state.bodies[state.displacers[index].body]
        place_proxy(state.displacers[index], owner.position, owner.axes, ZERO)
    for index in range(len(state.bodies) if state.has_fluids else 0):
        fluid, up, level = state.bodies[index], upward(state.gravity), -math.inf
        if fluid.fluid_density > 0.0 and fluid.present:
            for number in range(fluid.first_proxy, fluid.first_proxy + fluid.proxy_count):
                level = greater(level, _top(state.colliders.proxies[number].shape, up))
            for other in range(len(state.bodies)):
                body = state.bodies[other]
                if body.mode == Mode.DYNAMIC and not body.waiting and body.fluid_density == 0.0:
                    _float_body(state, fluid, level, other)
            fluid.stirred = fluid.revision


@kernel
def _float_body(state: State, fluid: Body, level: float, index: int) -> None:
    body, up, ahead = state.bodies[index], upward(state.gravity), _LOOK_AHEAD * state.duration
    # The surface as it will be seen from the body during the tick.
    height = dot(body.position + body.velocity.linear * ahead, up) - level
    up = unit(up + cross(up, body.velocity.angular) * ahead)
    level = dot(body.position, up) - height
    whole, sunk, moment, depth = TINY, 0.0, ZERO, 0.0
    has_displacer = body.displacer >= 0 and state.displacers[body.displacer].present
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        solid = state.colliders.proxies[number]
        proxy = state.displacers[body.displacer] if has_displacer else solid
        bottom = -_top(solid.shape, -up)
        whole = proxy.volume if has_displacer else whole + proxy.volume
        if bottom < level and _is_within(state, fluid, solid) and not (has_displacer and sunk):
            share, centre = _sunk_part(state, proxy, up, level)
            share *= not _is_kept_dry(state, index, centre)
            sunk, depth = sunk + share * proxy.volume, greater(depth, level - bottom)
            moment += reject(centre - body.position, state.depth) * (share * proxy.volume)
    if sunk <= 0.0:
        return
    current = combine(fluid.axes, state.colliders.proxies[fluid.first_proxy].surface_velocity)
    flow = reject(velocity_at(fluid, body.position) + current, state.depth)
    if not (is_zero(flow) and is_still(fluid.velocity)) or fluid.revision != fluid.stirred:
        wake(state, index)
    displaced = fluid.fluid_density * body.volume * sunk / whole
    # However light it is, one tick's push does not lift it right out.
    most = 1.0 + 0.5 * depth / (state.gravity_size * state.duration * state.duration + TINY)
    lift = state.gravity * (-body.gravity_scale * lesser(displaced, most * body.mass))
    body.load += Spatial(lift, cross(moment * (1.0 / sunk), lift))
    body.load += _drag(state, body, flow, fluid.fluid_drag * displaced / body.mass)


@kernel
def _drag(state: State, body: Body, flow: Vec, heaviness: float) -> Spatial:
    """`heaviness` is the mass displaced over its own."""
    passing, spin = body.velocity.linear - flow, body.velocity.angular
    size = 2.0 * math.sqrt(body.thickness * body.reach)
    waves = _WAVE_DRAG * math.sqrt(state.gravity_size / size)
    sliding = (waves + _FORM_DRAG * length(passing) / size) * heaviness * state.duration
    turning = (waves + _FORM_DRAG * 0.5 * length(spin)) * heaviness * state.duration
    force = passing * (body.mass * math.expm1(-sliding))
    return Spatial(force, momentum_of_spin(body, spin) * math.expm1(-turning)) * (
        1.0 / state.duration
    )


@kernel
def _is_within(state: State, fluid: Body, proxy: Proxy) -> bool:
    box = around(proxy.shape.position, extents_of(proxy.shape, proxy.shape.axes))
    for number in range(fluid.first_proxy, fluid.first_proxy + fluid.proxy_count):
        own = state.colliders.proxies[number]
        bounds = around(own.shape.position, extents_of(own.shape, own.shape.axes))
        if overlap(box, bounds) and layers_meet(own, proxy):
            is_first = own.shape.kind <= proxy.shape.kind
            a, b = (own.shape, proxy.shape) if is_first else (proxy.shape, own.shape)
            if find_axis(state.colliders.work.narrow, a, b, 0.0, ZERO).separation < 0.0:
                return True
    return False


@kernel
def _is_kept_dry(state: State, index: int, point: Vec) -> bool:
    """Whether that point of a body is in the hull of another."""
    for number in range(len(state.displacers)):
        boat = state.displacers[number]
        if boat.shape.kind == Kind.HULL and boat.body != index and boat.present:
            local, face = boat.shape.axes @ (point - boat.shape.position), 0
            faces = boat.shape.geometry.faces
            while face < len(faces) and dot(faces[face].normal, local) < faces[face].level:
                face += 1
            # A boat's own middle may well lie in the hull of a smaller one that it carries.
            is_larger = state.bodies[boat.body].volume > state.bodies[index].volume
            if face == len(faces) and is_larger and state.bodies[boat.body].present:
                return True
    return False


@kernel
def _outermost(shape: Convex, toward: Vec) -> Vec:
    """From its position."""
    if shape.kind < Kind.MESH:
        return support(shape, toward) + toward * radius_of(shape)
    local, vertices = shape.axes @ toward, shape.geometry.vertices
    best = vertices[0]
    for index in range(1, len(vertices)):
        best = vertices[index] if dot(vertices[index] - best, local) > 0.0 else best
    return combine(shape.axes, best)


@inline
def _top(shape: Convex, up: Vec) -> float:
    return dot(shape.position + _outermost(shape, up), up)


@kernel
def _sunk_part(state: State, proxy: Proxy, up: Vec, level: float) -> tuple[float, Vec]:
    """The share of it that is below the level, and the middle of that."""
    shape = proxy.shape
    if _top(shape, up) <= level:
        return 1.0, shape.position + combine(shape.axes, proxy.centroid)
    # It is cut into simplices from a point of the surface, which leaves none to close the cut.
    middle = up * (dot(shape.position, up) - level)
    if is_zero(state.depth) and is_ball(shape):
        draft = 1.0 - dot(middle, up) / shape.half.x  # In radii.
        below = 0.75 * (2.0 - draft) * (2.0 - draft) / (3.0 - draft) * shape.half.x
        return 0.25 * draft * draft * (3.0 - draft), shape.position - up * below
    if not is_zero(state.depth):
        volume = _outline_volume(shape, middle, up, cross(state.depth, up))
    elif shape.kind < Kind.BOX:
        volume = _revolved_volume(shape, middle, up)
    else:
        volume = _faceted_volume(shape, middle, up)
    centre = volume.moment * (1.0 / (volume.sunk + TINY))
    return volume.sunk / (volume.whole + TINY), shape.position - middle + centre


@inline
def _crossing(below: Vec, above: Vec, up: Vec) -> Vec:
    return lerp(below, above, dot(below, up) / (dot(below - above, up) - TINY))


@kernel
def _with_triangle(volume: Volume, a: Vec, b: Vec, c: Vec, up: Vec) -> Volume:
    """Its corners go anticlockwise from outside."""
    whole, sunk = dot(a, cross(b, c)), 0.0
    count = int(dot(a, up) < 0.0) + int(dot(b, up) < 0.0) + int(dot(c, up) < 0.0)
    moment = (a + b + c) * (0.25 * whole if count >= 2 else 0.0)
    sunk = whole if count >= 2 else 0.0
    if count == 1 or count == 2:  # The corner that is alone on its side is added, or taken off.
        while (dot(a, up) < 0.0) != (count == 1):
            a, b, c = b, c, a
        b = _crossing(a, b, up) if count == 1 else _crossing(b, a, up)
        c = _crossing(a, c, up) if count == 1 else _crossing(c, a, up)
        corner = dot(a, cross(b, c)) * (1.0 if count == 1 else -1.0)
        sunk, moment = sunk + corner, moment + (a + b + c) * (0.25 * corner)
    return Volume(volume.whole + whole, volume.sunk + sunk, volume.moment + moment)


@kernel
def _faceted_volume(shape: Convex, middle: Vec, up: Vec) -> Volume:
    volume, axes, half = Volume(0.0, 0.0, ZERO), shape.axes, shape.half
    if shape.kind == Kind.BOX:
        edges = Mat(axes.x * half.x, axes.y * half.y, axes.z * half.z)
        for face in range(6):
            side = 1.0 if face < 3 else -1.0
            centre = middle + row(edges, face % 3) * side
            u, v = row(edges, (face + 1) % 3) * side, row(edges, (face + 2) % 3)
            volume = _with_triangle(volume, centre - u - v, centre + u - v, centre + u + v, up)
            volume = _with_triangle(volume, centre - u - v, centre + u + v, centre - u + v, up)
        return volume
    vertices, triangles = shape.geometry.vertices, shape.geometry.triangles
    for first in range(0, len(triangles) if shape.kind == Kind.MESH else 0, 3):
        a = middle + combine(axes, vertices[triangles[first]])
        b = middle + combine(axes, vertices[triangles[first + 1]])
        c = middle + combine(axes, vertices[triangles[first + 2]])
        volume = _with_triangle(volume, a, b, c, up)
    corners, starts = shape.geometry.corners, shape.geometry.face_starts
    for face in range(len(shape.geometry.faces)):
        a = middle + combine(axes, corners[starts[face]])
        for corner in range(starts[face] + 2, starts[face + 1]):
            b, c = combine(axes, corners[corner - 1]), combine(axes, corners[corner])
            volume = _with_triangle(volume, a, middle + b, middle + c, up)
    return volume


@inline
def _ring(shape: Convex, number: int) -> tuple[float, float]:
    """The height and the radius of each in turn, from the bottom of its outline."""
    half = shape.half
    if shape.kind == Kind.ROUND:
        angle = math.pi * ((number - int(2 * number > _BANDS)) / _BANDS - 0.5)
        end = math.copysign(half.y - half.x, 2 * number - _BANDS - 0.5)
        return end + half.x * math.sin(angle), half.x * math.cos(angle)
    is_rim = number == 1 or (number == 2 and shape.kind == Kind.CYLINDER)
    return -half.y if number < 2 else half.y, half.x if is_rim else 0.0


@kernel
def _revolved_volume(shape: Convex, middle: Vec, up: Vec) -> Volume:
    """Its facets are laid out from `up`, so that they give it no side to float on."""
    volume, axis = Volume(0.0, 0.0, ZERO), shape.axes.y
    first = unit(reject(up + tangent(axis) * 1e-6, axis))
    second = cross(axis, first)
    start = first
    for step in range(1, _AROUND + 1):
        angle = math.tau * step / _AROUND
        end = first * math.cos(angle) + second * math.sin(angle)
        a, b = middle - axis * shape.half.y, middle - axis * shape.half.y
        for number in range(1, _BANDS + 2 if shape.kind == Kind.ROUND else 4):
            height, radius = _ring(shape, number)
            c, d = middle + axis * height + end * radius, middle + axis * height + start * radius
            volume = _with_triangle(_with_triangle(volume, a, b, c, up), a, c, d, up)
            a, b = d, c
        start = end
    return volume


@kernel
def _outline_volume(shape: Convex, middle: Vec, up: Vec, left: Vec) -> Volume:
    """In 2D. An area stands for a volume."""
    whole, sunk, moment, depth = 0.0, 0.0, ZERO, cross(up, left)
    last = reject(middle + _outermost(shape, up), depth)
    for step in range(1, 2 * _AROUND + 1):
        angle = math.tau * step / (2 * _AROUND)
        toward = up * math.cos(angle) + left * math.sin(angle)
        point = reject(middle + _outermost(shape, toward if step < 2 * _AROUND else up), depth)
        whole += dot(cross(last, point), depth)
        if dot(last, up) < 0.0 or dot(point, up) < 0.0:
            a = last if dot(last, up) < 0.0 else _crossing(point, last, up)
            b = point if dot(point, up) < 0.0 else _crossing(last, point, up)
            area = dot(cross(a, b), depth)
            sunk, moment = sunk + area, moment + (a + b) * (area / 3.0)
        last = point
    return Volume(whole, sunk, moment)
