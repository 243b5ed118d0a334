"""Choose and build an object's 2D shape."""

import cmath
from collections.abc import Iterator
from typing import Any

import numpy as np
from mathutils import geometry

from ....solver import Capsule2, Chain2, Compound3, Part2, Part3, Polygon2, Sphere
from ....solver.algebra import rotations
from ....solver.algebra.arrays import Floats
from ....solver.algebra.planes import Plane
from ....solver.shapes.outline import convex_corners, signed_area
from ....solver.shapes.shape_to_pieces import lifted
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.geometry import Geometry
from ...blender.image_outlines import image_of
from ...blender.meshes import corners_of, points_of, read_array
from ...blender.polygons import (
    RESOLUTION,
    any_self_intersects,
    as_pairs,
    douglas_peucker,
    extent_of,
)
from ...properties.access import tumble_of
from ..colliders.primitives import (
    FittedShape,
    bounds,
    fit_primitive,
    hull_points,
    recognise_primitive,
)
from .convex_pieces import convex_pieces
from .primitives import FACETS, PlanarShape, fit_planar_primitive, planar_hull, recognise_outline
from .silhouette import Silhouette

SHEET = 0.1
"""In metres: the depth by which something that has none is weighed."""
_THIN = 1e-4
"""Of its size: less depth than this counts as none."""
_WIRE = 0.01
"""Of its size: the radius that a line is given so that it can fall."""
_BALL_FACETS = 0.08
_TRACED_FACETS = 0.04
_FACING = 1e-3
"""Of its size. A twisted face of a 3D model may well be seen to cross itself."""


def view_axes(plane: Plane, turn: Floats) -> Floats:
    """(3, 3): right, up and towards the viewer, in the frame of a body that is turned so.

    It turns with the body in the plane, so that copies at any angle share one shape.
    """
    x, y = plane.seen(turn[:, :2]).tolist()
    right = x if abs(x) > 0.6 else y
    a, b = plane.laid(np.array([right, 1j * right]) / abs(right)).T
    return turn.T @ np.column_stack([a, b, np.cross(a, b)])


def view_to_body(fit: FittedShape, view: Floats) -> FittedShape:
    """From a fit in the frame of the `view`."""
    turn = rotations.multiply(matrices.to_quaternions(view), np.array(fit.rotation))
    return FittedShape(fit.shape, view @ np.array(fit.offset), turn)


def fit_planar(
    obj: Any, kind: str, seen: Geometry, into: Floats, *, dynamic: bool, solid: bool
) -> FittedShape:
    """`seen` is in the frame of the view, where `into` (3, 3) takes the object's coordinates.

    What is `solid` has an inside, and other scenery may be only its edges.
    """
    middle = bounds(seen.points)[0]
    points = (seen.points - middle) @ (1, 1j, 0)
    size = extent_of(points)
    if size <= RESOLUTION * np.ptp(seen.points, axis=0).max():
        raise _no_area(obj)
    # The area is right if it is convex. A sheet has no volume, however it is tilted.
    volume, area, share = _volume(seen), seen.area_facing(np.eye(3)[2]) / 2, 1.0
    if kind not in ("AUTO", "CONCAVE", "MESH") or not (len(seen.triangles) or len(seen.lines)):
        outlines = [_convex(obj, kind, seen.points - middle)]
    else:
        _check_uncrossed(obj, into)
        shown = Silhouette(seen, points, fill_wires=solid)
        area = sum(map(signed_area, shown.loops))
        if not shown.loops and not _is_line(obj, seen, shown, dynamic):
            raise _no_area(obj)
        # As in 3D, a closed mesh that faces inwards is a room.
        hollow = not solid and (kind == "MESH" or volume < -_THIN * size * area)
        outlines = _areas(obj, shown.loops, seen, solid=solid, hollow=hollow)
        if len(outlines) > 1 and solid:  # Pieces bridge hollows, and must not weigh more for it.
            share = area / sum(map(_area_of, outlines))
        outlines += [each for path in shown.paths for each in _line(path, size, dynamic)]
    depth = abs(volume) / area if area > RESOLUTION * size**2 else 0.0
    if not len(seen.triangles) and not len(seen.lines):  # Bare points stand for a solid.
        depth = float(np.ptp(seen.points[:, 2]))
    fill = share * (depth if depth > _THIN * size else SHEET)
    parts = [lifted(Part2(shape, (at.real, at.imag), angle)) for shape, at, angle in outlines]
    weighed = [Part3(part.shape, part.offset, part.rotation, fill=fill) for part in parts]
    return FittedShape(Compound3(weighed), middle)


def _area_of(piece: PlanarShape) -> float:
    assert isinstance(piece.shape, Polygon2)
    return signed_area(np.asarray(piece.shape.points) @ np.array([1, 1j]))


def _no_area(obj: Any) -> SceneError:
    return SceneError(
        f'The outline of "{obj.name}" has no area in the 2D plane. '
        "Turn it to face the plane, or give it some width",
        obj,
    )


def _volume(seen: Geometry) -> float:
    middle = seen.corners.mean(axis=(0, 1)) if len(seen.triangles) else np.zeros(3)
    return float(seen.volumes.sum() - seen.normals.sum(axis=0) @ middle / 6)


def _is_line(obj: Any, seen: Geometry, shown: Silhouette, dynamic: bool) -> bool:
    """Whether something without an area is meant so: an open curve, or a floor seen edge on."""
    if shown.is_ribbon:
        return True
    if len(seen.lines) and not len(seen.triangles):
        return (
            bool(shown.paths) and not shown.has_flat_loop and not (dynamic and obj.type == "MESH")
        )
    has_faces = np.abs(seen.normals).max() > RESOLUTION * np.ptp(seen.points, axis=0).max() ** 2
    if obj.type == "CURVE":
        is_open = not all(spline.use_cyclic_u for spline in obj.data.splines)
        is_meant = is_open or (obj.data.extrude and not dynamic)
    else:
        is_cut_out = obj.type in ("FONT", "EMPTY") or tumble_of(obj).tiles.enabled
        is_meant = not dynamic and not is_cut_out
    return bool(has_faces and shown.paths and is_meant)


def _convex(obj: Any, kind: str, points: Floats) -> PlanarShape:
    flat, sizes = points @ (1, 1j, 0), np.ptp(points, axis=0)
    corners = convex_corners(flat)
    if len(corners) < 3 or signed_area(corners) <= RESOLUTION * extent_of(flat) ** 2:
        raise _no_area(obj)
    if kind in ("CYLINDER", "CONE") and sizes[2] > 0.05 * sizes.max():
        # Which way it points decides whether it is seen as round.
        solid = hull_points(fit_primitive(kind, points))
        return planar_hull(solid @ (1, 1j, 0))
    if kind in ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE"):
        return fit_planar_primitive(kind, corners)
    return planar_hull(corners)


def _areas(
    obj: Any, loops: list[Floats], seen: Geometry, *, solid: bool, hollow: bool
) -> list[PlanarShape]:
    if len(loops) == 1 and not hollow:
        loop, facets = loops[0], _TRACED_FACETS if image_of(obj) else FACETS
        if found := recognise_outline(loop, facets) or _coarse_ball(loop, seen):
            return [found]
        if not solid and signed_area(loop) > (1 - RESOLUTION) * signed_area(convex_corners(loop)):
            return [PlanarShape(Polygon2(as_pairs(convex_corners(loop))))]
    if solid and loops:
        return [
            PlanarShape(Polygon2(as_pairs(convex_corners(each)))) for each in convex_pieces(loops)
        ]
    return [PlanarShape(Chain2(as_pairs(loop), loop=True)) for loop in loops]


def _coarse_ball(loop: Floats, seen: Geometry) -> PlanarShape | None:
    """What is a sphere in 3D is a circle, though few of its corners are on its outline."""
    found = recognise_outline(loop, _BALL_FACETS)
    if found is None or not np.ptp(seen.points, axis=0).min() > extent_of(loop) / 2:
        return None
    whole = recognise_primitive(seen.points)
    return found if whole and isinstance(whole.shape, Sphere) else None


def _line(path: Floats, size: float, dynamic: bool) -> list[PlanarShape]:
    path = path[douglas_peucker(path, size * (_WIRE / 2 if dynamic else RESOLUTION))]
    if extent_of(path) <= RESOLUTION * size:
        return []
    if not dynamic:
        loops = path[0] == path[-1] and len(path) > 3
        return [PlanarShape(Chain2(as_pairs(path[:-1] if loops else path), loop=bool(loops)))]
    return [
        PlanarShape(Capsule2(_WIRE * size, abs(b - a) / 2), (a + b) / 2, cmath.phase((b - a) / 1j))
        for a, b in zip(path.tolist(), path[1:].tolist(), strict=False)
    ]


def _check_uncrossed(obj: Any, into: Floats) -> None:
    """`into` (3, 3) takes its coordinates to right, up and depth."""
    reader = {"MESH": _faces, "CURVE": _splines}.get(obj.type)
    for loops in reader(obj.data) if reader else ():
        seen = loops @ into.T
        sizes = np.ptp(seen, axis=1)
        seen = seen[sizes[:, 2] <= _FACING * sizes.max(1)]
        if len(seen) and any_self_intersects(seen @ (1, 1j, 0)):
            raise SceneError(
                f'The outline of "{obj.name}" crosses itself. '
                "Untangle it, or set its shape to Convex Hull",
                obj,
            )


def _faces(mesh: Any) -> Iterator[Floats]:
    """(faces, corners, 3) for each number of corners."""
    points, corners = points_of(mesh).astype(float), corners_of(mesh)
    starts = read_array(mesh.polygons, "loop_start", 1, np.int32)
    counts = read_array(mesh.polygons, "loop_total", 1, np.int32)[:, 0]
    for count in np.unique(counts[counts > 3]):
        yield points[corners[starts[counts == count] + np.arange(count)]]


def _splines(curve: Any) -> Iterator[Floats]:
    if curve.bevel_depth or curve.bevel_object:  # A tube may cross itself, as a pretzel does.
        return
    between: Any = geometry.interpolate_bezier
    for spline in (each for each in curve.splines if each.use_cyclic_u):
        knots = list(spline.bezier_points)
        points = np.array([point.co[:3] for point in spline.points])
        if knots:
            arcs = (
                between(a.co, a.handle_right, b.handle_left, b.co, 9)[:-1]
                for a, b in zip(knots, [*knots[1:], knots[0]], strict=True)
            )
            points = np.array([point[:] for arc in arcs for point in arc])
        for _ in range(2 if spline.type == "NURBS" else 0):  # Cut corners tend to the curve.
            step = (np.roll(points, -1, 0) - points) / 4
            points = np.stack([points + step, points + 3 * step], 1).reshape(-1, 3)
        if len(points) > 3:
            yield points[None]
