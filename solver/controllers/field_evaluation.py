"""What a field does to a body at one moment. Directions and falloff are those of Blender's."""

from __future__ import annotations

import math
from enum import IntEnum

from ..algebra.vec import (
    TINY,
    ZERO,
    Mat,
    Quat,
    Vec,
    X,
    Y,
    Z,
    blend,
    cross,
    dot,
    greater,
    length,
    lerp,
    slerp,
    unit,
)
from ..compiling import Table, inline, kernel, record, value
from ..shapes.geometry import Geometry


class FieldKind(IntEnum):
    FORCE = 0
    WIND = 1
    VORTEX = 2
    TURBULENCE = 3
    DRAG = 4
    HARMONIC = 5


class Shape(IntEnum):
    POINT = 0
    LINE = 1
    PLANE = 2
    SURFACE = 3
    POINTS = 4


class Volume(IntEnum):
    SPHERE = 0
    TUBE = 1
    CONE = 2


@value
class Fade:
    """A `Falloff`."""

    power: float
    start: float
    end: float
    length: float


@value
class FieldKey:
    """A `ForceField`'s numbers on one frame."""

    position: Vec
    axis: Vec
    rotation: Quat
    falloff: Fade
    radial_falloff: Fade
    strength: float
    weight: float
    flow: float
    quadratic_drag: float
    damping: float
    pull: float
    rest_length: float
    size: float
    noise: float


@value
class Wave:
    """One of those that turbulence is made of."""

    wave_vector: Vec
    phase: float
    height: float


@record
class Field:
    kind: int
    shape: int
    volume: int
    side: float
    """1 or -1 for the one side of its plane on which it acts, or 0 for both."""
    parent: int
    inverse_square: bool
    world_space: bool
    per_kilogram: bool
    first_key: int
    is_keyed: bool
    first_weight: int
    has_keyed_weights: bool
    first_gust: int
    now: FieldKey
    origin: Vec
    """These two are in world space."""
    axis: Vec
    axes: Mat
    """Those of its mesh, whose points are triangles of no size."""
    mesh: Geometry
    first_nearest: int


@value
class Effect:
    """The force on a body is direction strength + inward - (drag + quadratic_drag |v|) v."""

    direction: Vec
    inward: Vec
    drag: float
    quadratic_drag: float
    stiffness: float
    """About how steeply the force changes with position, in N/m."""


@inline
def _fade_between(a: Fade, b: Fade, share: float) -> Fade:
    power, start = blend(a.power, b.power, share), blend(a.start, b.start, share)
    return Fade(power, start, blend(a.end, b.end, share), blend(a.length, b.length, share))


@kernel
def key_between(a: FieldKey, b: FieldKey, share: float) -> FieldKey:
    return FieldKey(
        lerp(a.position, b.position, share),
        lerp(a.axis, b.axis, share),
        slerp(a.rotation, b.rotation, share),
        _fade_between(a.falloff, b.falloff, share),
        _fade_between(a.radial_falloff, b.radial_falloff, share),
        blend(a.strength, b.strength, share),
        blend(a.weight, b.weight, share),
        blend(a.flow, b.flow, share),
        blend(a.quadratic_drag, b.quadratic_drag, share),
        blend(a.damping, b.damping, share),
        blend(a.pull, b.pull, share),
        blend(a.rest_length, b.rest_length, share),
        blend(a.size, b.size, share),
        blend(a.noise, b.noise, share),
    )


@kernel
def effect_of(field: Field, waves: Table[Wave], point: Vec, near: float, off_mesh: Vec) -> Effect:
    """`near` is the body's own size, within which an inverse square stops growing.

    `off_mesh` leads to the point from the nearest one of the field's mesh, if it has one.
    """
    key, axis, offset = field.now, field.axis, point - field.origin
    height = dot(offset, axis)
    across, away = offset - axis * height, offset
    if field.shape >= Shape.SURFACE:
        away = off_mesh
    elif field.shape != Shape.POINT:
        away = (
            across if field.shape == Shape.LINE or field.kind == FieldKind.VORTEX else axis * height
        )
    distance = length(away)
    share = _share(field, distance, height, length(across)) * key.weight
    direction, inward, stiffness = ZERO, ZERO, 0.0
    if field.kind == FieldKind.WIND:
        direction = axis
    elif field.kind == FieldKind.FORCE:
        nearest = greater(distance, near) if field.inverse_square else 1.0
        direction = unit(away) * (1.0 / (nearest * nearest))
        if field.shape >= Shape.SURFACE and key.strength < 0.0 and distance < near:
            # It fades as a body arrives, which would otherwise rattle on the shape for ever.
            stiffness = length(direction) * -key.strength * share / near
            direction = direction * (distance / near)
    elif field.kind == FieldKind.VORTEX:
        direction = (
            unit(cross(axis, offset)) * distance
            if field.shape == Shape.POINT
            else cross(axis, offset)
        )
        inward = across * (-key.pull * share * share)
        stiffness = (key.pull * share + abs(key.strength)) * share
    elif field.kind == FieldKind.HARMONIC:
        direction = away * (key.rest_length / (distance + TINY) - 1.0)
        stiffness = abs(key.strength) * share
    elif field.kind == FieldKind.TURBULENCE and share:
        direction = _eddies(
            waves, (point if field.world_space else offset + axis) * (1.0 / key.size)
        )
    drag = key.flow * share + (key.damping if share > 0.0 else 0.0)
    return Effect(direction * share, inward, drag, key.quadratic_drag * share, stiffness)


@inline
def _share(field: Field, distance: float, height: float, across: float) -> float:
    if height * field.side < 0.0:
        return 0.0
    if field.volume == Volume.SPHERE:
        return _faded(field.now.falloff, distance)
    radial = across if field.volume == Volume.TUBE else math.atan2(across, height)
    return _faded(field.now.falloff, abs(height)) * _faded(field.now.radial_falloff, radial)


@kernel
def _faded(fade: Fade, distance: float) -> float:
    if distance > fade.end:
        return 0.0
    return math.pow(1.0 + greater(distance - fade.start, 0.0) / fade.length, -fade.power)


@kernel
def _eddies(waves: Table[Wave], point: Vec) -> Vec:
    """A vector that changes over about a unit of distance. Each axis has a third of the waves."""
    total = ZERO
    for index in range(len(waves)):
        wave, third = waves[index], 3 * index // len(waves)
        axis = X if third == 0 else Y if third == 1 else Z
        total += axis * (wave.height * math.sin(dot(wave.wave_vector, point) + wave.phase))
    return total
