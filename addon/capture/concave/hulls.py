"""Convex pieces and their shares of the mass, in a space where the mesh lies between -1 and 1."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ....solver.algebra.arrays import Floats
from ....solver.shapes import mass
from ....solver.shapes.hull import arrays_of, build_hull
from ...authoring.vector_math import drawn_out, principal_axes
from ...blender.matrices import unit
from ...blender.tri_mesh import sample_by_size
from .clean_mesh import CleanMesh

SHEET = 0.02
"""The thickness of what has none: a hundredth of the mesh's size."""
MOST_CORNERS = 32
_CLOSE_ENOUGH = 0.002
_BATCH = 4096
_DIRECTIONS = np.array(list(product((-1, 1), repeat=3)))
_SAMPLES = 8000
_FEWEST_SAMPLES = 40
_LEAST_FILL = 1e-3


class PieceHull(NamedTuple):
    points: Floats
    normals: Floats
    """(3, faces)"""
    levels: Floats
    tetrahedra: Floats
    """(faces, 4, 3): those that fill it."""
    volume: float
    centre: Floats

    def heights(self, points: Floats) -> Floats:
        """How far each point is outside, which is negative within."""
        batches = np.split(points, range(_BATCH, len(points), _BATCH))
        return np.concatenate([(each @ self.normals - self.levels).max(1) for each in batches])

    def scattered(self, count: int) -> Floats:
        """Points spread evenly through it, the same each time."""
        sizes = np.abs(np.linalg.det(self.tetrahedra[:, 1:] - self.tetrahedra[:, :1]))
        return _scatter(self.tetrahedra, sizes, count)


def _scatter(simplices: Floats, sizes: Floats, count: int) -> Floats:
    """Points in triangles or tetrahedra, as many in each as its size calls for."""
    shares = np.random.default_rng(0).dirichlet(np.ones(simplices.shape[1]), count)
    return np.einsum("nc,nck->nk", shares, simplices[sample_by_size(sizes, count)])


def piece_hull(points: Floats) -> PieceHull:
    with build_hull(points.T) as hull:
        (corners, triangles, *_), solid = arrays_of(hull), mass.of_hull(hull)
    a, b, c = corners.T[triangles]
    normals = unit(np.cross(b - a, c - a))
    tetrahedra = np.stack([np.broadcast_to(solid.centre, a.shape), a, b, c], axis=1)
    return PieceHull(
        corners.T, normals.T, (normals * a).sum(1), tetrahedra, solid.mass, solid.centre
    )


def thicken(points: Floats) -> Floats:
    """The points, doubled along any direction in which they are flat."""
    axes, widths = principal_axes(points)
    return drawn_out(points, axes[widths < SHEET / 20] * SHEET / 4)


def simple_hull(points: Floats) -> PieceHull:
    """Of the few points that matter most, since the solver pays for each corner."""
    points = thicken(points)
    axes, widths = principal_axes(points)
    # With the object's own axes among them, a base stays where it is seen.
    directions = np.concatenate([np.eye(3), -np.eye(3), _DIRECTIONS / widths @ axes, axes, -axes])
    hull = piece_hull(points[np.unique((points @ directions.T).argmax(axis=0))])
    for _ in range(MOST_CORNERS):
        room = min(MOST_CORNERS - len(hull.points), 4)
        heights: Floats = points @ hull.normals - hull.levels
        worst = np.argsort(-heights.max(axis=0), kind="stable")
        worst = worst[heights.max(axis=0)[worst] > _CLOSE_ENOUGH]
        if room <= 0 or not len(worst):
            break
        added = list(dict.fromkeys(heights.argmax(axis=0)[worst].tolist()))[:room]
        hull = piece_hull(np.concatenate([hull.points, points[added]]))
    return hull


def fill_shares(mesh: CleanMesh, hulls: list[PieceHull], unsquash: Floats) -> Floats:
    """The share of each hull that is solid. Times `unsquash`, the mesh has its true proportions."""
    volumes = np.array([hull.volume for hull in hulls])
    amounts, repeats = _enclosed_volumes(mesh, hulls)
    shell = CleanMesh(mesh.points * unsquash, mesh.triangles)
    sheet = shell.areas * SHEET / unsquash.prod()
    if mesh.is_closed and mesh.volume > 1e-9 and repeats < 1.01:
        total, centre = mesh.volume, mesh.centre
    elif not mesh.is_sheet and amounts.sum() > (0 if mesh.is_closed else sheet.sum()):
        return np.maximum(amounts / volumes, _LEAST_FILL)  # It overlaps itself, or has holes.
    else:
        total, centre = sheet.sum(), sheet @ mesh.middles / sheet.sum()
        amounts = _nearest_masses(mesh, hulls, sheet)
    amounts = np.maximum(amounts, _LEAST_FILL * volumes)
    for _ in range(3):
        amounts = _balance(amounts, hulls, centre)
    return amounts * total / amounts.sum() / volumes


def _enclosed_volumes(mesh: CleanMesh, hulls: list[PieceHull]) -> tuple[Floats, float]:
    """The mesh's volume within each hull, and how often it covers that volume on average."""
    volumes = np.array([hull.volume for hull in hulls])
    counts = np.maximum((_SAMPLES * volumes / volumes.sum()).astype(int), _FEWEST_SAMPLES)
    points = np.concatenate([*map(PieceHull.scattered, hulls, counts.tolist())])
    sharers = np.zeros(len(points))
    for hull in hulls:
        near = ((hull.points.min(axis=0) < points) & (points < hull.points.max(axis=0))).all(axis=1)
        sharers[near] += hull.heights(points[near]) < 0
    each, layers = (volumes / counts).repeat(counts) / np.maximum(sharers, 1), mesh.layers(points)
    amounts = np.add.reduceat(each * (layers > 0), counts.cumsum() - counts)
    return amounts, each @ layers / (amounts.sum() or 1.0)


def _nearest_masses(mesh: CleanMesh, hulls: list[PieceHull], masses: Floats) -> Floats:
    """The part of the triangles' masses that lies nearest to each hull."""
    points = _scatter(mesh.corners, masses, _SAMPLES)
    nearest = np.argmin([hull.heights(points) for hull in hulls], axis=0)
    return np.bincount(nearest, minlength=len(hulls)) * masses.sum() / _SAMPLES


def _balance(amounts: Floats, hulls: list[PieceHull], centre: Floats) -> Floats:
    """Tilted as little as brings their centre of mass to `centre`, where the hulls allow it."""
    centres = np.array([hull.centre for hull in hulls])
    shares = amounts / amounts.sum()
    arms = centres - shares @ centres
    spread = (arms.T * shares) @ arms + 1e-4 * np.eye(3)
    tilt = arms @ np.linalg.solve(spread, centre - shares @ centres)
    return amounts * (1 + tilt / max(1.0, 2 * np.abs(tilt).max()))
