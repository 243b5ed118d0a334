"""From a mesh to its convex pieces.

The work is done in the mesh's own space. A stretched convex piece is still convex, so one result
serves every scale and mirror.
"""

import importlib.util
import time
from contextlib import closing, suppress
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ....solver.algebra.arrays import Floats, Ints
from ...authoring.vector_math import principal_axes
from ...blender.time_slicing import Steps
from ...blender.tri_mesh import TriMesh
from ...properties.concave import USUAL_PIECES
from ...workers import coacd_job
from ...workers.launcher import Worker
from ..colliders.primitives import bounds
from .clean_mesh import CleanMesh, mend_mesh
from .extrusions import MOST_PIECES, cut_extrusion
from .hulls import SHEET, PieceHull, fill_shares, piece_hull, simple_hull, thicken

_MOST_SQUASH = 2.0
"""Short sides are drawn out this much at most, so that a plate's shallow hollow counts."""
_DENT = 0.1
"""Of the tolerance. A surface with no deeper dent is convex."""
_FULL = 0.97
"""Of its hull's volume, which it must have too."""
_MOST_TRIANGLES = 20_000
"""CoACD is quicker on a voxel copy of a denser mesh."""
_VOXELS = (20, 100)
_SWELLING = 2.0
"""How far the voxel copy stands off the mesh at most, in voxels."""
_POLL_INTERVAL = 0.02


class CutError(Exception):
    """CoACD gave no pieces. The message says why."""


class ConvexPiece(NamedTuple):
    points: Floats
    """(n, 3), in the mesh's own space."""
    fill: float
    """Its mass, as a share of what its whole volume would weigh."""


class Cutter:
    def __init__(self, points: Floats, triangles: Ints, tolerance: float, most: int) -> None:
        self._middle, half = bounds(points)
        self._scale = np.maximum(half, half.max() / _MOST_SQUASH)
        self._unsquash = self._scale / half.max()
        self._mesh = mend_mesh((points - self._middle) / self._scale, triangles)
        self._tolerance, self._most = 2 * tolerance, most  # The mesh is now 2 across.

    @cached_property
    def is_convex(self) -> bool:
        return not self._mesh.areas.any() or self._is_convex(self._mesh)

    @property
    def needs_coacd(self) -> bool:
        return not self.is_convex and self._exact_and_rest[1] is not None

    @cached_property
    def stand_in(self) -> list[ConvexPiece]:
        """One piece that weighs what the mesh does, for when there is no time to cut it."""
        return [] if self.is_convex else self._pieces([simple_hull(self._mesh.points)])

    def cut(self) -> Steps[list[ConvexPiece]]:
        """Yield while CoACD works. A convex mesh has no pieces."""
        if self.is_convex:
            return []
        hulls, rest = self._exact_and_rest
        if rest is not None:
            left = max(self._most - len(hulls), self._most // 2)
            hulls = hulls + (yield from self._decompose(rest, left))
        return self._pieces(hulls)

    def _pieces(self, hulls: list[PieceHull]) -> list[ConvexPiece]:
        fills = fill_shares(self._mesh, hulls, self._unsquash)
        return [
            ConvexPiece(hull.points * self._scale + self._middle, float(fill))
            for hull, fill in zip(hulls, fills, strict=True)
        ]

    def _is_convex(self, mesh: CleanMesh) -> bool:
        hull = piece_hull(thicken(mesh.points))
        if principal_axes(mesh.points)[1][0] < SHEET / 20:  # Flat: does it fill its outline?
            return bool(mesh.areas.sum() * SHEET / 2 > 0.99 * hull.volume)
        depth = -hull.heights(mesh.middles).min()
        # No dent in a thin plate is deep, not even between a gear's teeth.
        is_full = abs(mesh.volume) > _FULL * hull.volume
        return mesh.is_closed and is_full and bool(depth < _DENT * self._tolerance)

    @cached_property
    def _exact_and_rest(self) -> tuple[list[PieceHull], CleanMesh | None]:
        """What needs no search, such as a table's legs, a tray's sides or a gear, and the rest."""
        mesh = self._mesh
        if mesh.is_sheet and len(mesh.facets) <= self._most:
            facets = list(map(mesh.only, mesh.facets))
            if all(map(self._is_convex, facets)):
                return [simple_hull(facet.points) for facet in facets], None
        # Teeth may be as many as they are, unless the artist has asked for few pieces.
        most = self._most if self._most < USUAL_PIECES else MOST_PIECES
        if len(mesh.islands) > most:
            return [], mesh
        islands = list(map(mesh.only, mesh.islands))
        if mesh.is_closed and min(island.volume for island in islands) < -1e-9:  # A cavity.
            return [], mesh
        cut = list(map(self._exact_hulls, islands))
        hulls = [hull for own in cut for hull in own]
        rest = [triangles for triangles, own in zip(mesh.islands, cut, strict=True) if not own]
        if not hulls or len(hulls) > (most / 2 if rest else most):
            return [], mesh
        return hulls, mesh.only(np.sort(np.concatenate(rest))) if rest else None

    def _exact_hulls(self, island: CleanMesh) -> list[PieceHull]:
        if self._is_convex(island):
            return [simple_hull(island.points)]
        true = TriMesh(island.points * self._unsquash, island.triangles)
        clouds = cut_extrusion(true, self._tolerance, self._most) or []
        return [piece_hull(thicken(cloud / self._unsquash)) for cloud in clouds]

    def _decompose(self, mesh: CleanMesh, most: int) -> Steps[list[PieceHull]]:
        size = float(np.ptp(mesh.points, axis=0).max())
        voxels = int(np.clip(size / 2 / self._tolerance, *_VOXELS))
        # CoACD measures in halves of the longest side.
        threshold = float(np.clip(self._tolerance * 2 / size, 0.01, 1.0))
        run = partial(decompose, threshold=threshold, most=most, voxels=voxels)
        solid = mesh.solidified(SHEET / 2) if mesh.is_sheet else mesh
        clouds: list[Floats] = []
        swelling = 0.0 if solid is mesh else SHEET / 2
        if len(solid.triangles) <= _MOST_TRIANGLES and solid.is_sound:
            with suppress(CutError):  # It is fussier than `is_sound`.
                clouds = yield from run(solid.points, solid.triangles, remesh=False)
        if not clouds:
            clouds = yield from run(mesh.points, mesh.triangles, remesh=True)
            swelling = _SWELLING * size / 2 / voxels
        clouds = [each for each in clouds if len(each) and np.isfinite(each).all()]
        if not clouds:
            raise CutError("CoACD found no pieces")
        hulls = []
        for cloud in sorted(clouds, key=lambda each: each.mean(axis=0).tolist()):
            hulls.append(simple_hull(_shrink_onto(cloud, mesh, swelling) if swelling else cloud))
            yield
        return hulls


def has_coacd() -> bool:
    try:
        return importlib.util.find_spec("coacd") is not None
    except (ImportError, ValueError):
        return False


def decompose(points: Floats, triangles: Ints, **settings: float) -> Steps[list[Floats]]:
    """Yield while CoACD works, and return each piece's points. Closing it stops the work."""
    try:
        with closing(Worker(coacd_job)) as worker:
            worker.submit({"points": points, "triangles": triangles, **settings})
            while not (results := worker.poll()):
                yield
                time.sleep(_POLL_INTERVAL)
            return results[0]
    except OSError as error:
        raise CutError(error.strerror or str(error)) from None


def _shrink_onto(points: Floats, mesh: CleanMesh, reach: float) -> Floats:
    """A piece of a swollen copy, drawn back onto the mesh so that the body does not hover."""
    nearest = mesh.nearest(points)
    close = np.linalg.norm(nearest - points, axis=1) < reach
    # The copy has rounded the mesh's corners off.
    corners = mesh.points[piece_hull(thicken(points)).heights(mesh.points) < 0]
    return np.concatenate([np.where(close[:, None], nearest, points), corners])
