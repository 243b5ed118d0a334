"""Share a mesh's mass among its pieces, which overlap and bulge past it."""

import numpy as np

from ....solver.algebra.arrays import Floats
from .hulls import SHEET, Hull
from .surface import Surface

_SAMPLES = 8000
_FEWEST_SAMPLES = 40
_LEAST_FILL = 1e-3


def weigh(surface: Surface, hulls: list[Hull], unsquash: Floats) -> Floats:
    """The share of each hull that is solid. Times `unsquash`, the mesh has its true proportions."""
    volumes = np.array([hull.volume for hull in hulls])
    amounts, repeats = _enclosed(surface, hulls)
    shell = Surface(surface.points * unsquash, surface.triangles)
    sheet = shell.areas * SHEET / unsquash.prod()
    signed = surface.volumes.sum()
    if surface.is_closed and signed > 1e-9 and repeats < 1.01:
        total, centre = signed, 0.75 * surface.volumes @ surface.middles / signed
    elif not surface.is_sheet and amounts.sum() > (0 if surface.is_closed else sheet.sum()):
        return np.maximum(amounts / volumes, _LEAST_FILL)  # It overlaps itself, or has holes.
    else:
        total, centre = sheet.sum(), sheet @ surface.middles / sheet.sum()
        amounts = _covered(surface, hulls, sheet)
    amounts = np.maximum(amounts, _LEAST_FILL * volumes)
    for _ in range(3):
        amounts = _balanced(amounts, hulls, centre)
    return amounts * total / amounts.sum() / volumes


def _enclosed(surface: Surface, hulls: list[Hull]) -> tuple[Floats, float]:
    """The mesh's volume within each hull, and how often it covers that volume on average."""
    whole, amounts, repeated = sum(hull.volume for hull in hulls), [], 0.0
    for hull in hulls:
        points = hull.scattered(max(int(_SAMPLES * hull.volume / whole), _FEWEST_SAMPLES))
        sharers = np.sum([other.heights(points) < 0 for other in hulls], axis=0)
        each, layers = hull.volume / len(points) / np.maximum(sharers, 1), surface.layers(points)
        amounts.append(each @ (layers > 0))
        repeated += each @ layers
    return np.array(amounts), repeated / (sum(amounts) or 1.0)


def _covered(surface: Surface, hulls: list[Hull], masses: Floats) -> Floats:
    """The part of the triangles' masses that lies nearest to each hull."""
    chosen = np.searchsorted(masses.cumsum(), (np.arange(_SAMPLES) + 0.5) / _SAMPLES * masses.sum())
    shares = np.random.default_rng(0).dirichlet(np.ones(3), _SAMPLES)
    points = np.einsum("nc,nck->nk", shares, surface.points[surface.triangles[chosen]])
    nearest = np.argmin([hull.heights(points) for hull in hulls], axis=0)
    return np.bincount(nearest, minlength=len(hulls)) * masses.sum() / _SAMPLES


def _balanced(amounts: Floats, hulls: list[Hull], centre: Floats) -> Floats:
    """Tilted as little as brings their centre of mass to `centre`, where the hulls allow it."""
    centres = np.array([hull.centre for hull in hulls])
    shares = amounts / amounts.sum()
    arms = centres - shares @ centres
    spread = (arms.T * shares) @ arms + 1e-4 * np.eye(3)
    tilt = arms @ np.linalg.solve(spread, centre - shares @ centres)
    return amounts * (1 + tilt / max(1.0, 2 * np.abs(tilt).max()))
