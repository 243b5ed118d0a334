"""Cut a solid along the Voronoi cells of points within it.

Each piece lies within its own convex cell, so the hulls of neighbours meet and do not overlap.
"""

from collections.abc import Callable
from typing import Any

import bmesh
import numpy as np
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...blender.matrices import unit
from ...blender.tri_mesh import TriMesh, join_meshes, sample_by_size
from .solids import Solid, boolean, lumps

_KERF = 4e-6
"""What a cut takes off each side, in halves of the solid's size. It is too little to see, and
keeps the cells apart in single precision, so that one Boolean cuts them all."""
_FIRST_CUT = 0.9
"""The share of the pieces that is aimed for at first, as a cell may hold several lumps."""
_FOCUS = 0.25
"""Pieces twice this far from the focus are three times as wide as those at it."""
_CANDIDATES = 10


def shatter(
    solid: Solid, count: int, seed: int, focus: Floats | None, across: Floats
) -> list[Solid]:
    """Cuts run along any direction that `across` (3, 3) projects out."""
    random = np.random.default_rng(seed)
    if focus is not None and not solid.layers(focus[None])[0]:
        focus = solid.nearest(focus[None])[0]

    def fineness(points: Floats) -> Floats:
        if focus is None:
            return np.ones(len(points))
        return (_FOCUS + np.linalg.norm((points - focus) @ across, axis=1)) ** -3

    def cut(whole: Solid, cells: int) -> list[Solid]:
        if cells < 2:
            return lumps(whole)
        return _cut(whole, _scatter(whole, cells, fineness, random) @ across)

    def coarseness(piece: Solid) -> float:
        return float(piece.volume * fineness(piece.centre[None])[0])

    cells = int(_FIRST_CUT * count)
    while len(pieces := cut(solid, cells)) > count and cells > 1:
        cells = int(cells * _FIRST_CUT * count / len(pieces))
    for _ in range(count):
        if not 0 < len(pieces) < count:
            break
        pieces.sort(key=coarseness)
        halves = cut(pieces[-1], 2)
        if 1 < len(halves) <= count - len(pieces) + 1:
            pieces[-1:] = halves
    return pieces


def _cut(solid: Solid, sites: Floats) -> list[Solid]:
    """No pieces, if they would not add up to the solid."""
    cells = _cells(sites, solid.points)
    for use_self in (False, True):  # Rounding alone can make slivers cross.
        pieces = lumps(boolean(solid, cells, use_self=use_self))
        lost = solid.volume - sum(each.volume for each in pieces)
        slack = 2 * _KERF * sum(each.areas.sum() for each in pieces)
        if abs(lost) < slack and all(each.is_closed for each in pieces):
            return pieces
    return []


def _scatter(
    solid: Solid, count: int, fineness: Callable[[Floats], Floats], random: np.random.Generator
) -> Floats:
    """Points within it, however thin it is. Chords that leave its surface by Lambert's cosine law
    cover its volume evenly."""
    tries = _CANDIDATES * (count + _CANDIDATES)
    faces = sample_by_size(solid.areas, tries)
    starts = np.einsum("nc,nck->nk", random.dirichlet(np.ones(3), tries), solid.corners[faces])
    ways = unit(unit(random.normal(size=(tries, 3))) - unit(solid.normals[faces]))
    lengths = solid.reaches(starts, ways)
    points = starts + ways * (lengths * random.random(tries))[:, None]
    weights = (lengths + _KERF) * fineness(points)
    return points[random.choice(tries, count, replace=False, p=weights / weights.sum())]


def _cells(sites: Floats, within: Floats) -> Solid:
    low, high = within.min(axis=0) - 0.01, within.max(axis=0) + 0.01
    box = Matrix.LocRotScale(((low + high) / 2).tolist(), None, (high - low).tolist())
    return Solid.of(join_meshes([_cell(site, sites, box) for site in sites]), is_cut=True)


def _cell(site: Floats, sites: Floats, box: Matrix) -> TriMesh:
    normals = unit(sites - site)
    levels = (normals * (sites + site)).sum(axis=1) / 2 - _KERF
    waiting = np.argsort(np.linalg.norm(sites - site, axis=1))[1:]
    mesh: Any = bmesh.new()
    try:
        bmesh.ops.create_cube(mesh, size=1.0, matrix=box)
        while True:
            points = np.array([vertex.co[:] for vertex in mesh.verts])
            waiting = waiting[(points @ normals[waiting].T).max(axis=0) > levels[waiting]]
            if not len(waiting):
                break
            normal, level, waiting = normals[waiting[0]], levels[waiting[0]], waiting[1:]
            bmesh.ops.bisect_plane(
                mesh,
                geom=[*mesh.verts, *mesh.edges, *mesh.faces],
                dist=_KERF / 4,
                plane_co=(normal * level).tolist(),
                plane_no=normal.tolist(),
                clear_outer=True,
            )
            bmesh.ops.holes_fill(mesh, edges=mesh.edges, sides=0)
            mesh.normal_update()
        mesh.verts.index_update()
        faces = [[loop.vert.index for loop in face] for face in mesh.calc_loop_triangles()]
        return TriMesh(points, np.array(faces))
    finally:
        mesh.free()
