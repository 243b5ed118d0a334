"""Make a convex shape weigh what the mesh within it does."""

from weakref import finalize

import numpy as np

from ....solver import Body3, Collider3, Compound3, ConvexHull, Part3, Shape3
from ....solver.algebra.arrays import Floats
from ....solver.shapes.shapes2 import Shape2
from ....solver.world.entity_definition import EntityDefinition
from ...blender.geometry import Geometry
from ..concave.clean_mesh import CleanMesh, mend_mesh
from .primitives import FittedShape, bounds

_SLACK = 0.002
_FLAT = 1e-5
"""A mesh between -1 and 1 that encloses less is a sheet with two sides."""
_MOST_REMEMBERED = 20_000
_known: dict[tuple[bytes, bool], float] = {}
"""Live captures the same meshes after every edit."""
_solids: dict[bytes, CleanMesh | None] = {}
"""Each is kept for as long as the geometry that it was made from."""


def volume_of(shape: Shape3 | Shape2) -> float:
    solid = EntityDefinition.of(Collider3(shape), Body3(density=1.0)).solid
    assert solid is not None
    return solid.mass


def with_mesh_volume(fit: FittedShape, geometry: Geometry, stretch: Floats) -> FittedShape:
    if not len(geometry.triangles) or not (growth := abs(np.linalg.det(stretch))):
        return fit
    whole = volume_of(fit.shape) / growth
    if abs(geometry.volume / whole - 1) < _SLACK:
        return fit
    if len(_known) > _MOST_REMEMBERED:
        _known.clear()
    key = geometry.digest, isinstance(fit.shape, ConvexHull)
    if key not in _known:
        _known[key] = _enclosed_volume(geometry, is_primitive=not key[1])
    fill = float(_known[key] / whole)
    if not fill or abs(fill - 1) < _SLACK:
        return fit
    return fit._replace(shape=Compound3([Part3(fit.shape, fill=fill)]))


def solid_of(geometry: Geometry) -> CleanMesh | None:
    """Mended, about the middle of its bounds and in units of half their longest side. None if it
    is open."""
    if geometry.digest not in _solids:
        middle, half = bounds(geometry.points)
        mesh = mend_mesh((geometry.points - middle) / half.max(), geometry.triangles)
        _solids[geometry.digest] = mesh if len(mesh.triangles) and mesh.is_closed else None
        finalize(geometry, _solids.pop, geometry.digest)
    return _solids[geometry.digest]


def _enclosed_volume(geometry: Geometry, *, is_primitive: bool) -> float:
    """In its own space. 0 for a sheet, and for what is its primitive but for the facets."""
    if (mesh := solid_of(geometry)) is None or (volume := mesh.solid_volume) < _FLAT:
        return 0.0
    if is_primitive and volume > (1 - _SLACK) * volume_of(ConvexHull(mesh.points)):
        return 0.0
    return float(volume * bounds(geometry.points)[1].max() ** 3)
