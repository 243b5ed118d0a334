"""Check the record of a field or a blast."""

from __future__ import annotations

import math
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np

from ..algebra import checks
from ..algebra.checks import PhysicsError
from .records import Blast, Falloff, ForceField

_Record = TypeVar("_Record", Falloff, ForceField)
_CHOICES = {
    "kind": ("force", "wind", "vortex", "turbulence", "drag", "harmonic"),
    "shape": ("point", "line", "plane"),
    "side": ("both", "positive", "negative"),
    "volume": ("sphere", "tube", "cone"),
}
_VECTORS = ("position", "axis", "body_weights")
_SIGNED = ("strength", "position", "axis")
_FIXED = ("name", "parent", "inverse_square", "world_space", "seed", "per_kilogram", "spared")


def checked(record: _Record, frames: int, bodies: int) -> _Record:
    """The same with arrays for all its numbers."""
    numbers: dict[str, Any] = {}
    for name in (each.name for each in fields(record) if each.name not in _FIXED):
        value = getattr(record, name)
        if name in _CHOICES:
            if value not in _CHOICES[name]:
                raise PhysicsError(f"{name} must be one of {_CHOICES[name]}, not {value!r}")
        elif name == "cuts":
            numbers[name] = None if value is None else checks.finite_array(value, name, (frames,))
        elif name.endswith("falloff"):
            numbers[name] = checked(checks.expect(value, Falloff, name), frames, bodies)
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
    shape = (bodies if name == "body_weights" else 3,) if name in _VECTORS else ()
    keyed = axes > len(shape)
    most = checks.FARTHEST if name in (*_VECTORS, "noise", "rest_length") else checks.LARGEST
    array = checks.finite_array(value, name, (frames, *shape) if keyed else shape, most)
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
