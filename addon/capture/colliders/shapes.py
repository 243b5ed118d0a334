"""Choose and build an object's collision shape."""

from dataclasses import replace
from itertools import product
from typing import Any, TypeAlias, cast

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ....solver import Compound3, ConvexHull, MeshShape, Part3
from ....solver.algebra import rotations
from ....solver.algebra.arrays import Floats, Ints
from ....solver.compiling import provider
from ...authoring.vector_math import drawn_out, principal_axes, spread_directions
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.geometry import Geometry
from ...blender.object_types import has_geometry
from ...blender.planar_geometry import reader_for
from ...blender.scene_settings import metres_per_unit, plane_of
from ...blender.tri_mesh import TriMesh
from ...properties.access import is_water, tumble_of
from ..concave.decomposition import ConvexPiece
from ..concave.pieces import can_be_cut, pieces_for
from ..planar.shapes import fit_planar, view_axes, view_to_body
from .mesh_volume import with_mesh_volume
from .primitives import FittedShape, bounds, fit_primitive, recognise_primitive
from .water import under_surface

ShapeCache: TypeAlias = dict[tuple[object, ...], tuple[FittedShape, Floats]]
"""Shapes and their middles, by everything that they depend on."""

_FLAT = 1e-4
"""A side shorter than this share of the longest counts as having no thickness."""
_THICKNESS_SHARE = 0.01
_MOST_THICKNESS = 0.004
"""In metres. A sheet lying on the floor must not be seen to float."""
_COARSE_DIRECTIONS = spread_directions(48)
_UNIT_BOX = Geometry(np.array(list(product((-0.5, 0.5), repeat=3))), np.zeros((0, 3), int))
"""Stands in for the geometry of an Empty whose size is set by hand."""


def has_shape(obj: Object) -> bool:
    return has_geometry(obj) or tumble_of(obj).collider.use_size


class ShapeFitter:
    """Objects of equal geometry and scale get one shape, which the solver prepares once.

    `known` is for a caller that asks again and again, as a panel does. It cannot wait for a concave
    mesh to be cut, so until then it gets a stand-in of the right mass. Nor can it wait for the
    compile, without which a hull is slow to build, so until then its hulls have few corners.
    """

    def __init__(self, depsgraph: Depsgraph, known: ShapeCache | None = None) -> None:
        self.reader, self.plane = reader_for(depsgraph), plane_of(depsgraph.scene)
        self._known = {} if known is None else known
        self._may_cut, self._metres = known is None, metres_per_unit(cast(Scene, depsgraph.scene))
        self.automatic = "AUTO"
        """The kind of shape for objects that have not been given one."""
        self.weighs = True

    @property
    def is_coarse(self) -> bool:
        return not self._may_cut and provider.code is None

    def fit(
        self,
        obj: Object,
        stretch: Floats,
        *,
        dynamic: bool,
        kind: str = "",
        turn: Floats | None = None,
        geometry: Geometry | None = None,
    ) -> FittedShape:
        """`stretch` (3, 3) takes the object's coordinates to its body's.

        A `kind` of shape, or a `geometry`, takes the place of the object's own. In 2D the outline
        depends on the body's `turn` (3, 3) in the world, which is otherwise taken as it now stands.
        """
        settings = tumble_of(obj).collider
        # A shape from a newer Tumble reads as an empty string.
        kind = kind or (self.automatic if settings.shape in ("AUTO", "") else settings.shape)
        size = tuple(settings.size) if settings.use_size else None
        bare = size is not None and not has_geometry(obj)
        geometry = geometry or (_UNIT_BOX if bare else self.reader.read(obj))
        if turn is None and (self.plane is not None or is_water(obj)):
            turn = matrices.rotation_of(np.array(obj.matrix_world))
        weighs = self.weighs and dynamic
        if is_water(obj):  # It needs an inside, as what moves does.
            to_world, up = turn @ stretch / self._metres, self.plane.up if self.plane else 2
            if size is None and (below := under_surface(geometry, settings, to_world, up)):
                geometry, kind = below, "HULL" if self.plane else "AUTO"
            dynamic = True
        if self.plane is not None:
            assert turn is not None
            view = view_axes(
                self.plane, turn @ matrices.from_quaternions(_offset_rotation(settings, stretch))
            )
            fit, middle = self._fit_planar(obj, geometry, view.T @ stretch, kind, size, dynamic)
            return _apply_offset(view_to_body(fit, view), view @ middle, settings, stretch)
        kind = "HULL" if kind == "MESH" and dynamic else kind
        pieces = []
        if kind == "CONCAVE":
            # Scenery keeps its hollows as a mesh, and what is convex needs no pieces.
            kind = "AUTO"
            if dynamic and can_be_cut(geometry):
                pieces = pieces_for(obj, geometry, may_cut=self._may_cut)
        cut = tuple(piece.fill for piece in pieces)
        is_coarse = self.is_coarse
        body = tumble_of(obj).body
        weighs = weighs and body.use_density and body.use_mesh_volume
        weighs = weighs and kind in ("AUTO", "HULL") and size is None
        key = (geometry.digest, _stretch_key(stretch), kind, dynamic, size, cut, is_coarse, weighs)
        if pieces and key not in self._known:
            self._known[key] = _fit_pieces(pieces, size, stretch)
        if key not in self._known:
            points, triangles = geometry.points, geometry.triangles
            if size is not None:
                points, triangles = _resize(geometry, np.array(size), solid=kind != "MESH")
            points = points @ stretch.T
            if (points == points[0]).all():
                raise SceneError(f'"{obj.name}" is a single point. Give it a size', obj)
            if kind == "MESH" and not len(triangles):
                raise SceneError(
                    f'"{obj.name}" has no faces. Add some, or choose another shape', obj
                )
            if matrices.is_mirrored(stretch):
                triangles = triangles[:, ::-1]
            fit = _fit(kind, points, triangles, dynamic)
            fit = _coarse_hull(fit) if is_coarse else fit
            fit = with_mesh_volume(fit, geometry, stretch) if weighs else fit
            self._known[key] = fit, bounds(points)[0]
        return _apply_offset(*self._known[key], settings, stretch)

    def _fit_planar(
        self, obj: Object, geometry: Geometry, into: Floats, kind: str, size: Any, dynamic: bool
    ) -> tuple[FittedShape, Floats]:
        """`into` (3, 3) takes the object's coordinates to right, up and depth."""
        solid = dynamic or tumble_of(obj).collider.trigger
        key = (geometry.digest, _stretch_key(into), kind, dynamic, size, solid, obj.type)
        if key in self._known:
            return self._known[key]
        points, triangles, lines = geometry.points, geometry.triangles, geometry.lines
        if size is not None:
            # A floor seen edge on gains its thickness, but a cut-out needs none.
            sides = np.ptp(points, axis=0)
            unseen = (np.abs(matrices.unit(into.T)[:, 2]) > 0.99) & (sides <= _FLAT * sides.max())
            points, triangles = _resize(geometry, np.array(size) * ~unseen, solid=kind != "MESH")
            lines = lines if len(points) == len(geometry.points) else lines[:0]
        points = points @ into.T
        middle, radii = bounds(points)[0], geometry.radii
        triangles = triangles[:, :: -1 if matrices.is_mirrored(into) else 1]
        is_line = np.ptp(points[:, :2], axis=0).min() <= _FLAT * np.ptp(points, axis=0).max()
        if is_line and kind not in ("AUTO", "CONCAVE", "MESH"):
            points, triangles = thicken(points, None if dynamic else triangles), triangles[:0]
        radii = None if radii is None else radii * matrices.scales(into).mean()
        shown = replace(geometry, points=points, triangles=triangles, lines=lines, radii=radii)
        self._known[key] = fit_planar(obj, kind, shown, into, dynamic=dynamic, solid=solid), middle
        return self._known[key]


def _stretch_key(stretch: Floats) -> tuple[object, ...]:
    """Equal scales differ in their last digits once they have been through a rotation."""
    numbers = stretch.ravel().tolist()
    most = max(map(abs, numbers))
    return f"{most:.5e}", *[round(each / (most or 1.0) * 1e5) for each in numbers]


def _offset_rotation(settings: Any, stretch: Floats) -> Floats:
    turn = np.array(settings.rotation.to_quaternion(), float)
    if matrices.is_mirrored(stretch):
        turn[2:] *= -1  # The mirror is in X.
    return turn


def _resize(geometry: Geometry, size: Floats, *, solid: bool) -> tuple[Floats, Ints]:
    """Stretched about the middle of its bounds. With `solid`, a flat side is drawn out too."""
    middle, half = bounds(geometry.points)
    flat = half <= _FLAT * half.max()
    offsets = (geometry.points - middle) * np.where(flat, 0.0, size / 2 / (half + flat))
    steps = np.diag(size / 2)[flat & (size > 0) & solid]
    return middle + drawn_out(offsets, steps), geometry.triangles[: 0 if len(steps) else None]


def _apply_offset(fit: FittedShape, middle: Floats, settings: Any, stretch: Floats) -> FittedShape:
    """Turned about `middle` and moved, as the artist has set by hand."""
    if not any(settings.offset[:] + settings.rotation[:]):
        return fit
    turn = _offset_rotation(settings, stretch)
    swung = rotations.rotate(turn, np.array(fit.offset) - middle)
    offset = middle + swung + stretch @ np.array(settings.offset)
    return FittedShape(fit.shape, offset, rotations.multiply(turn, np.array(fit.rotation)))


def _fit(kind: str, points: Floats, triangles: Ints, dynamic: bool) -> FittedShape:
    if kind == "MESH":
        return FittedShape(MeshShape(points, triangles))
    solid = thicken(points, None if dynamic else triangles)
    if kind == "HULL":
        return FittedShape(ConvexHull(solid))
    if kind != "AUTO":
        return fit_primitive(kind, solid)
    if dynamic or not len(triangles):
        return recognise_primitive(solid) or FittedShape(ConvexHull(solid))
    primitive = recognise_primitive(points, triangles) if solid is points else None
    return primitive or FittedShape(MeshShape(points, triangles))


def _coarse_hull(fit: FittedShape) -> FittedShape:
    points = np.asarray(fit.shape.points if isinstance(fit.shape, ConvexHull) else ())
    if len(points) <= len(_COARSE_DIRECTIONS):
        return fit
    # The furthest point each way, with a blade taken to be as thick as it is long.
    axes, sizes = principal_axes(points)
    evened = points @ axes.T / np.maximum(sizes, 0.01 * sizes.max())
    outer = points[np.unique((evened @ _COARSE_DIRECTIONS.T).argmax(0))]
    return FittedShape(ConvexHull(thicken(outer, None)))


def _fit_pieces(
    pieces: list[ConvexPiece], size: Any, stretch: Floats
) -> tuple[FittedShape, Floats]:
    points = np.concatenate([piece.points for piece in pieces])
    if size is not None:
        middle, half = bounds(points)
        points = middle + (points - middle) * np.maximum(size, _FLAT * max(size)) / 2 / half
    points = points @ stretch.T
    clouds = np.split(points, np.cumsum([len(piece.points) for piece in pieces])[:-1])
    parts = [
        Part3(ConvexHull(cloud), fill=piece.fill)
        for cloud, piece in zip(clouds, pieces, strict=True)
    ]
    return FittedShape(Compound3(parts)), bounds(points)[0]


def thicken(points: Floats, triangles: Ints | None) -> Floats:
    """The points, doubled along any direction in which they are flat.

    With `triangles` all the thickness goes behind them, so that a floor stays where it is seen.
    """
    offsets = points - points.sum(axis=0) / len(points)
    least, _, most = np.linalg.eigvalsh(offsets.T @ offsets)
    if least > 4 * _FLAT**2 * len(points) * most:  # No side can then be flat.
        return points
    axes, sizes = principal_axes(points)
    thickness = min(_THICKNESS_SHARE * sizes.max(), _MOST_THICKNESS)
    steps = axes[sizes < min(_FLAT * sizes.max(), thickness)] * thickness / 2
    if len(steps) and triangles is not None:
        points = points - np.sign(steps @ TriMesh(points, triangles).normals.sum(axis=0)) @ steps
    return drawn_out(points, steps)
