"""The weight of a vehicle's body, and the parts that give it its shape."""

import numpy as np
from bpy.types import Object

from .survey import Survey

_DENSITIES = {
    "CAR": 130.0,
    "SPORTS_CAR": 130.0,
    "TRUCK": 150.0,
    "BUGGY": 80.0,
    "MOTORCYCLE": 150.0,
    "TRAILER": 70.0,
}
"""In kg for each m³ of the box round the whole vehicle."""
_BREADTH = 0.4
"""A usual vehicle's width, over its length."""
_MOST_PARTS = 12
_STICKS_OUT = 0.02
"""As a share of the vehicle's length."""
_STEPS = np.array(list(np.ndindex(3, 3, 3)), float) - 1
_DIRECTIONS = np.array([step / np.linalg.norm(step) for step in _STEPS if step.any()])


def suitable_mass(found: Survey, preset: str, metres: float, *, side_on: bool) -> float:
    surfaces = [*found.bodywork, *(wheel.disc.surface for wheel in found.wheels)]
    spans = np.array([[each.span(axis) for each in surfaces] for axis in found.axes])
    sizes = np.ptp(spans, axis=(1, 2)) * metres
    if side_on:  # The depth between its layers says nothing.
        sizes[1] = _BREADTH * sizes[0]
    sizes[1] = max(sizes[1], 0.3 * sizes[0]) if preset == "MOTORCYCLE" else sizes[1]
    return float(f"{_DENSITIES[preset] * sizes.prod():.2g}")


def solid_parts(found: Survey) -> set[Object]:
    """The riders that stick out of the rest. Seats and badges would only slow the bake."""
    directions = _DIRECTIONS @ found.axes
    reach = {each.obj: (each.points @ directions.T).max(axis=0) for each in found.bodywork}
    length = np.ptp([each.span(found.axes[0]) for each in found.bodywork])
    bulk = {each.obj: each.areas.sum() for each in found.bodywork}
    chosen = [found.chassis] if found.chassis in reach else []
    for obj in sorted(reach, key=lambda obj: -bulk[obj]):
        covered = any((reach[obj] < reach[other] + _STICKS_OUT * length).all() for other in chosen)
        if not covered and len(chosen) < _MOST_PARTS:
            chosen.append(obj)
    return set(chosen)
