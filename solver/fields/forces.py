"""What a field does to bodies at one moment. Directions and falloff are those of Blender's."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.vectors import TINY, clamp, cross, dot, length, unit
from .noise import eddies
from .records import Falloff, ForceField

_QUICKEST_SWING = 40.0
"""In rad/s. A body that a field would swing faster than ticks can follow acts as a heavier one."""


class Effect(NamedTuple):
    """The force on a body is pushed(strength) - (drag + quadratic_drag |v|) v."""

    direction: Floats
    """(3, n): the force for each unit of strength."""
    inward: Floats | float
    """(3, n): the force that does not depend on the strength."""
    drag: Floats
    quadratic_drag: Floats
    stiffness: Floats | float
    """About how steeply the force changes with position, in N/m."""

    def pushed(self, strength: Floats | float) -> Floats:
        return self.direction * strength + self.inward


def effect(field: ForceField, origin: Floats, axis: Floats, points: Floats, near: Floats) -> Effect:
    """`origin` and the unit `axis` are (3, 1), and `points` (3, n), all in world space.

    `near` (n,) is each body's own size, within which an inverse square stops growing.
    """
    offset = points - origin
    height = dot(offset, axis)
    across = offset - axis * height
    away = offset
    if field.shape != "point":
        away = across if field.shape == "line" or field.kind == "vortex" else axis * height
    distance = length(away)
    share = _share(field, distance, height, across) * field.weight
    inward: Floats | float = 0.0
    stiffness: Floats | float = 0.0
    if field.kind == "wind":
        direction = axis
    elif field.kind == "force":
        direction = away / (distance + TINY)
        if field.inverse_square:
            direction /= np.maximum(distance, near) ** 2
    elif field.kind == "vortex":
        direction = cross(axis, offset)
        if field.shape == "point":
            direction = unit(direction) * distance
        inward = -field.pull * share**2 * across
        stiffness = field.pull * share**2 + np.abs(field.strength) * share
    elif field.kind == "harmonic":
        direction = away * (field.rest_length / (distance + TINY) - 1)
        stiffness = np.abs(field.strength) * share
    elif field.kind == "turbulence":
        direction = eddies((points if field.world_space else offset + axis) / field.size)
    else:
        direction = np.zeros((3, 1))
    drag = field.flow * share + field.damping * (share > 0)
    return Effect(direction * share, inward, drag, field.quadratic_drag * share, stiffness)


def _share(field: ForceField, distance: Floats, height: Floats, across: Floats) -> Floats:
    if field.volume == "sphere":
        share = _faded(field.falloff, distance)
    else:
        radial = length(across) if field.volume == "tube" else np.arctan2(length(across), height)
        share = _faded(field.falloff, np.abs(height)) * _faded(field.radial_falloff, radial)
    if field.side != "both":
        share = share * (height >= 0 if field.side == "positive" else height <= 0)
    return share


def _faded(falloff: Falloff, distance: Floats) -> Floats:
    within = distance <= falloff.end
    if falloff.power == 0:
        return within * 1.0
    beyond = np.maximum(distance - falloff.start, 0.0) / falloff.length
    return within * (1 + beyond) ** -falloff.power


def mean_force(
    push: Floats, resistance: Floats, mass: Floats, velocity: Floats, duration: float
) -> Floats:
    """(3, n) over a tick, such that no body is too light for its drag.

    `push` includes the weight. `resistance` (3, n) is an effect's drag, quadratic drag and
    stiffness.
    """
    drag, quadratic, stiffness = resistance
    heavier = np.maximum(mass, stiffness / _QUICKEST_SWING**2)
    rate = duration / heavier
    if quadratic.any():
        # The speed at the tick's end, by an implicit step, stands in where drag is strong.
        free, linear = length(velocity + push * rate), 1 + drag * rate
        end = 2 * free / (linear + np.sqrt(linear**2 + 4 * quadratic * rate * free))
        start = length(velocity)
        blend = 0.5 / (1 + quadratic * rate * np.maximum(start, end)) ** 2
        drag = drag + quadratic * (end + blend * (start - end))
    decay = clamp(drag * rate, 1e-12, np.inf)
    kept = -np.expm1(-decay) / decay  # The exact solution of m dv/dt = push - drag v.
    # With the push taken halfway through the tick, this is the implicit midpoint rule.
    return (push - drag * velocity) * (kept * mass / (heavier + kept * stiffness * duration**2 / 4))
