"""How heavy each part is."""

import math

import numpy as np

from .....solver.shapes.hull import convex_hull
from .plan import Plan, Shape

_PERSON_HEIGHT, _PERSON_MASS = 1.8, 70.0
_PEOPLE = (1.2, 2.6)
"""Between these heights mass goes as the square, as it does among people. Beyond, as the cube."""
_DENSITY, _CLOTH_DENSITY = 1000.0, 100.0
_LIGHTEST = 0.08
"""Of the part above. A lighter part would be whipped about."""


def weigh(plan: Plan, shapes: dict[int, Shape], metres: float) -> dict[int, float]:
    """In kg: a humanoid's parts by its height, and any others by their volume."""
    body = [part for part in plan.parts if part.share is not None] or plan.parts
    ends = np.array([shapes[part.bone].support(np.array([plan.up, -plan.up])) for part in body])
    whole = _human_mass(float(ends.max(0).sum()) * metres)
    masses: dict[int, float] = {}
    for part in plan.parts:
        if part.share is not None:
            masses[part.bone] = part.share * whole
        else:
            least = 0.0 if part.parent is None else _LIGHTEST * masses[part.parent]
            density = _CLOTH_DENSITY if part.is_cloth else _DENSITY
            masses[part.bone] = max(density * _volume(shapes[part.bone]) * metres**3, least)
    return masses


def _human_mass(height: float) -> float:
    """In kg, from metres."""
    nearest = min(max(height, _PEOPLE[0]), _PEOPLE[1])
    return _PERSON_MASS * (nearest / _PERSON_HEIGHT) ** 2 * (height / nearest) ** 3


def _volume(shape: Shape) -> float:
    if shape.radius:
        return math.pi * shape.radius**2 * (shape.size[1] - 2 / 3 * shape.radius)
    points, triangles, *_ = convex_hull((shape.corners - shape.middle).T)
    return float(np.abs(np.linalg.det(points.T[triangles.T])).sum() / 6)
