"""Force fields and blasts, and their checks. A `Keyable` is one number or (frames,)."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ...algebra import checks
from ...algebra.arrays import IDENTITY, ZERO, Flags, Floats, Quaternion, Vector, Z
from ...algebra.errors import PhysicsError
from ...algebra.vectors import length

Keyable: TypeAlias = float | Floats


@dataclass(frozen=True, eq=False)
class Falloff:
    """Full strength up to `start`, none beyond `end`, and between them
    (1 + (distance - start) / length) ** -power."""

    power: Keyable = 0.0
    start: Keyable = 0.0
    end: Keyable = math.inf
    length: Keyable = 1.0


@dataclass(frozen=True, eq=False)
class ForceField:
    """Pushes on the centre of mass of every dynamic body that it reaches."""

    kind: Literal["force", "wind", "vortex", "turbulence", "drag", "harmonic"]
    strength: Keyable = 0.0
    """Newtons; for a vortex or a harmonic field, newtons for each metre of distance."""
    _: KW_ONLY
    name: str = "Field"
    position: Vector = ZERO
    """(3,) or (frames, 3), as is `axis`."""
    axis: Vector = Z
    parent: int | None = None
    """The body that carries it, in whose frame `position` and `axis` then are."""
    shape: Literal["point", "line", "plane", "surface", "points"] = "point"
    """What distance is measured from. The line is the axis, and the plane lies across it. With the
    last two it is the nearest point of the `triangles`, or the nearest of the `vertices`."""
    vertices: ArrayLike | None = None
    """(n, 3), from `position` and turned by `rotation`."""
    triangles: ArrayLike | None = None
    rotation: Quaternion = IDENTITY
    """(4,) or (frames, 4)."""
    side: Literal["both", "positive", "negative"] = "both"
    """Of the plane, on which it acts."""
    volume: Literal["sphere", "tube", "cone"] = "sphere"
    """In a tube or a cone, `falloff` runs along the axis and `radial_falloff` away from it."""
    falloff: Falloff = Falloff()
    radial_falloff: Falloff = Falloff()
    """Of a cone, in radians."""
    weight: Keyable = 1.0
    """Multiplies the falloff."""
    flow: Keyable = 0.0
    """Drag, in newtons for each m/s."""
    quadratic_drag: Keyable = 0.0
    """In newtons for each (m/s)²."""
    damping: Keyable = 0.0
    """Drag like `flow`, but whole wherever the field reaches at all."""
    pull: Keyable = 0.0
    """A vortex's, towards its axis, in newtons a metre. It fades as the falloff's square."""
    rest_length: Keyable = 0.0
    """The distance to which a harmonic field draws bodies."""
    inverse_square: bool = False
    """Divide a force's strength by the square of the distance."""
    size: Keyable = 1.0
    """Of turbulence's eddies."""
    world_space: bool = False
    """Turbulence stays put when the field moves."""
    noise: Keyable = 0.0
    """About the most by which the strength flutters, for each body in its own way."""
    seed: int = 0
    per_kilogram: bool = False
    """Multiply every force by the body's mass."""
    body_weights: Keyable = 1.0
    """One number, (bodies,) or (frames, bodies): multiplies the force on each."""
    spared: tuple[int, ...] = ()
    """Bodies that do not feel it."""
    cuts: Flags | None = None
    """(frames,): where it jumps to its place, having stayed as it was on the frame before."""


@dataclass(frozen=True, eq=False)
class Blast:
    """Throws the bodies around it, whatever their mass."""

    frame: int
    position: Vector = ZERO
    _: KW_ONLY
    name: str = "Blast"
    parent: int | None = None
    """The body that carries it, in whose frame `position` then is."""
    speed: float = 10.0
    """A body at distance d gains speed * (1 - d / radius) ** falloff."""
    radius: float = 6.0
    falloff: float = 1.0
    lift: float = 0.4
    """From 0, straight away from the centre, to 1, straight against gravity."""
    spin: float = 1.0
    body_weights: Keyable = 1.0
    """One number or (bodies,): multiplies the speed of each."""


_Record = TypeVar("_Record", Falloff, ForceField)
_CHOICES = {
    "kind": ("force", "wind", "vortex", "turbulence", "drag", "harmonic"),
    "shape": ("point", "line", "plane", "surface", "points"),
    "side": ("both", "positive", "negative"),
    "volume": ("sphere", "tube", "cone"),
}
_VECTORS = ("position", "axis", "rotation", "body_weights")
_SIGNED = ("strength", "position", "axis", "rotation")
_FIXED = ("name", "parent", "inverse_square", "world_space", "seed", "per_kilogram", "spared")
_MESH = ("vertices", "triangles")


def checked_field(record: _Record, frames: int, bodies: int) -> _Record:
    """The same with arrays for all its numbers."""
    numbers: dict[str, Any] = {}
    for name in (each.name for each in fields(record) if each.name not in _FIXED + _MESH):
        value = getattr(record, name)
        if name in _CHOICES:
            if value not in _CHOICES[name]:
                raise PhysicsError(f"{name} must be one of {_CHOICES[name]}, not {value!r}")
        elif name == "cuts":
            numbers[name] = None if value is None else checks.finite_array(value, name, (frames,))
        elif name.endswith("falloff"):
            numbers[name] = checked_field(checks.expect(value, Falloff, name), frames, bodies)
        elif name != "end" or not np.array_equal(value, math.inf):
            numbers[name] = checked_numbers(value, name, frames, bodies)
    return replace(record, **numbers)


def checked_numbers(value: Any, name: str, frames: int, bodies: int) -> Any:
    try:
        axes = np.ndim(value)
    except ValueError:
        raise PhysicsError(f"the rows of {name} must be of one length") from None
    if name == "body_weights" and not axes:
        value = np.full(bodies, value)
    shape = ({"body_weights": bodies, "rotation": 4}.get(name, 3),) if name in _VECTORS else ()
    keyed = axes > len(shape)
    most = checks.FARTHEST if name in (*_VECTORS, "noise", "rest_length") else checks.LARGEST
    array = checks.finite_array(value, name, (frames, *shape) if keyed else shape, most)
    if name == "rotation":
        checks.positive(length(array.T).min(), "the length of rotation")
        return (array.T / length(array.T)).T
    if name in ("size", "length"):
        checks.positive(array.min(), name)
    elif name not in _SIGNED:
        checks.number(array.min(initial=0.0), name, 0.0)
    return array


def checked_blast(blast: Blast, bodies: int) -> Blast:
    checks.signed(blast.speed, "speed")
    checks.number(blast.lift, "lift", 0.0, 1.0)
    checks.number(blast.spin, "spin", 0.0, checks.FARTHEST)
    for name in ("frame", "radius", "falloff"):
        checks.number(getattr(blast, name), name, 0.0)
    return replace(
        blast,
        position=checks.vector(blast.position, "position"),
        body_weights=checked_numbers(blast.body_weights, "body_weights", 1, bodies).ravel(),
    )
