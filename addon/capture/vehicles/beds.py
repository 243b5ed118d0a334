"""Keep a vehicle's bed open, by splitting each hull that would fill it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from bpy.types import Object

from ....solver import Compound3, ConvexHull, Part3
from ....solver.algebra.arrays import Floats
from ...authoring.vehicles.beds import Bed, find_bed
from ...authoring.vehicles.model import axes_of
from ...blender import matrices
from ...blender.geometry import Geometry
from ...blender.object_types import has_geometry
from ...blender.tri_mesh import TriMesh, join_meshes
from ...properties.access import is_vehicle, tumble_of
from ..colliders.primitives import FittedShape
from ..colliders.shapes import ShapeFitter, thicken
from ..concave.hulls import piece_hull
from ..nodes import Node
from ..shot_builder import ShotBuilder

_HAIR, _FILLED = 1e-4, 0.02
"""Of the bed's length: what tells its floor from what stands on that, and how deep a hull may
lie on the floor and still be left whole."""


@dataclass(frozen=True)
class _PlacedMesh:
    geometry: Geometry = field(compare=False)
    digest: bytes
    matrix: tuple[float, ...]
    """Into the vehicle's axes, in metres."""


@lru_cache(maxsize=8)
def _bed_of(meshes: tuple[_PlacedMesh, ...]) -> Bed | None:
    """The overlay asks on every edit."""
    whole = join_meshes(
        [
            TriMesh(each.geometry.points, each.geometry.triangles).transformed(
                np.reshape(each.matrix, (4, 4))
            )
            for each in meshes
        ]
    )
    return find_bed(whole) if len(whole.triangles) and np.ptp(whole.points, axis=0).all() else None


def _into_vehicle(builder: ShotBuilder, chassis: Node, node: Node) -> Floats:
    """(4, 4): from the frame of a node's body."""
    axes, start = matrices.compose(axes_of(chassis.obj), np.zeros(3)), builder.samples.start
    return axes @ matrices.inverse(start(chassis)) @ start(node)


def note_bed(builder: ShotBuilder, host: Node, children: list[Node], shapes: ShapeFitter) -> None:
    """If it is a chassis that has one. Call this before its shapes are fitted."""
    is_wanted = is_vehicle(host.obj) and tumble_of(host.obj).vehicle.use_cargo
    if not is_wanted or shapes.plane or shapes.is_coarse:
        return
    meshes = []
    for node in (host, *children):
        if has_geometry(node.obj) and not builder.problems.is_left_out(node.obj):
            with builder.problems.collecting(node.obj):
                stretch = matrices.compose(builder.samples.stretch(node), np.zeros(3))
                matrix = (_into_vehicle(builder, host, node) @ stretch).round(5).ravel().tolist()
                geometry = shapes.reader.read(node.obj)
                meshes.append(_PlacedMesh(geometry, geometry.digest, tuple(matrix)))
    if (bed := _bed_of(tuple(meshes))) is not None:
        builder.beds[host] = bed


def around_bed(
    builder: ShotBuilder, node: Node, shapes: ShapeFitter, stretch: Floats, fit: FittedShape
) -> FittedShape:
    """The same shape, unless it is an automatic hull that fills the bed of its vehicle."""
    host = builder.host(node) if builder.beds else None
    # One that weighs as its mesh does is the only part of a compound.
    shape = fit.shape.parts[0].shape if isinstance(fit.shape, Compound3) else fit.shape
    if host not in builder.beds or not (isinstance(shape, ConvexHull) and _is_auto(node.obj)):
        return fit
    bed, inward = builder.beds[host], _into_vehicle(builder, host, node)
    hull = piece_hull(matrices.transform(inward, np.asarray(shape.points)))
    if hull.heights(bed.places() + np.array([0, 0, _FILLED * (bed.front - bed.back)])).min() > 0:
        return fit
    geometry, outward = shapes.reader.read(node.obj), matrices.inverse(inward)
    corners = matrices.transform(inward, geometry.points @ stretch.T)[geometry.triangles]
    clouds = (np.unique(each.reshape(-1, 3), axis=0) for each in _split(corners, bed) if len(each))
    hulls = [
        Part3(ConvexHull(thicken(matrices.transform(outward, cloud), None)))
        for cloud in clouds
        if np.median(np.ptp(cloud, axis=0)) > _FILLED * (bed.front - bed.back)
    ]
    return FittedShape(Compound3(hulls)) if hulls else fit


def _is_auto(obj: Object) -> bool:
    collider = tumble_of(obj).collider
    is_placed = collider.use_size or any(collider.offset[:] + collider.rotation[:])
    return collider.shape == "AUTO" and not is_placed


def _split(corners: Floats, bed: Bed) -> Iterator[Floats]:
    """Triangles (n, 3, 3) under the bed, ahead of it, behind it, and in its walls and arches."""
    for axis, side, level in (
        (2, -1, bed.floor + _HAIR * (bed.front - bed.back)),
        (0, 1, bed.front),
        (0, -1, bed.back),
        (1, 1, bed.widest[1]),
        (1, -1, bed.widest[0]),
        (1, 1, bed.left),
        (1, -1, bed.right),
    ):
        beyond = side * (corners[..., axis] - level)
        yield _where_positive(corners, beyond)
        corners = _where_positive(corners, -beyond)


def _where_positive(corners: Floats, heights: Floats) -> Floats:
    """The parts of triangles (n, 3, 3) on which the heights of their corners (n, 3) are so."""
    counts = (heights > 0).sum(axis=1)
    kept = [corners[counts == 3]]
    for count in (1, 2):
        points, levels = corners[counts == count], heights[counts == count]
        # The corner that is alone on its side goes first.
        order = (((levels > 0) == (count == 1)).argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(points, order[..., None], 1).swapaxes(0, 1)
        at_a, at_b, at_c = np.take_along_axis(levels, order, 1).T[..., None]
        ab, ac = a + (b - a) * at_a / (at_a - at_b), a + (c - a) * at_a / (at_a - at_c)
        pieces = [(a, ab, ac)] if count == 1 else [(ab, b, c), (ab, c, ac)]
        kept += [np.stack(each, axis=1) for each in pieces]
    return np.concatenate(kept)
