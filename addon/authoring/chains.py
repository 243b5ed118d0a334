"""Join many objects, each to the next along their line."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix
from mathutils.bvhtree import BVHTree

from ...solver.algebra.arrays import Floats
from ..blender import matrices
from ..blender.errors import SceneError
from ..blender.evaluation import on_first_frame, scene_context
from ..blender.geometry import GeometryReader
from ..blender.meshes import box_corners
from ..blender.object_types import has_geometry
from ..blender.scene_settings import plane_of
from ..properties.access import compound_children
from .joints import add_joint, check_side
from .vector_math import frame_along

_MOST_CHAINED = 500


def chain_bodies(
    scene: Scene, objects: Iterable[Object | tuple[Object, str]], kind: str = "BALL"
) -> list[Object]:
    """A joint between each object, or (armature, bone), and the next. Returns their Empties.

    They may come in any order. The chain starts at the end that is nearer to the first.
    """
    sides = list(dict.fromkeys(each if isinstance(each, tuple) else (each, "") for each in objects))
    if not 2 <= len(sides) <= _MOST_CHAINED:
        raise SceneError(f"A chain takes from 2 to {_MOST_CHAINED:,} objects, not {len(sides):,}")
    parts = [part for obj, _ in sides for part in (obj, *compound_children(obj))]
    with scene_context(scene, parts), on_first_frame(scene):
        for side in sides:
            check_side(*side)
        reader = GeometryReader(bpy.context.evaluated_depsgraph_get())
        solids = [_Solid(*side, reader) for side in sides]
        pairs = list(pairwise(solids[place] for place in _order(solids)))
        pivots = [_pivot(a, b) for a, b in pairs]
        empties = [
            add_joint(scene, a.obj, b.obj, kind, bone_a=a.bone, bone_b=b.bone) for a, b in pairs
        ]
    for empty, (a, b), pivot in zip(empties, pairs, pivots, strict=True):
        if pivot is not None and kind != "WHEEL":
            empty.location = pivot.tolist()
        if plane_of(scene) is None and (b.middle != a.middle).any():
            empty.rotation_euler = Matrix(_axes(a, b, kind).tolist()).to_euler()
    return empties


class _Solid:
    """An object's surface in the world."""

    def __init__(self, obj: Any, bone: str, reader: GeometryReader) -> None:
        self.obj, self.bone, self.tree = obj, bone, None
        self.corners = np.concatenate(
            [box_corners(each) for each in (obj, *compound_children(obj))]
        )
        if bone:
            ends = obj.pose.bones[bone].head, obj.pose.bones[bone].tail
            self.corners = np.array([obj.matrix_world @ end for end in ends])
        self.middle = self.corners.mean(axis=0)
        self.axes = matrices.unit(np.array(obj.matrix_world)[:3, :3].T)
        if has_geometry(obj):
            mesh = reader.read_mesh(obj)
            points = matrices.transform(np.array(obj.matrix_world), mesh.points.astype(float))
            self.tree = BVHTree.FromPolygons(
                (points - self.middle).tolist(), mesh.triangles.tolist()
            )

    def reach(self, way: Floats) -> float | None:
        """From its middle to its first surface: a ring's inside, or a solid's outside."""
        tree: Any = self.tree
        # A little askew, or it might slip between two faces.
        return (
            tree
            and tree.ray_cast((0.0, 0.0, 0.0), (way + np.array([1e-5, 2e-5, 3e-5])).tolist())[3]
        )


def _order(solids: list[_Solid]) -> list[int]:
    """Link the nearest two that still can be, until they are one line."""
    middles, count = np.array([each.middle for each in solids]), len(solids)
    first, second = np.triu_indices(count, 1)
    nearest = np.argsort(np.linalg.norm(middles[first] - middles[second], axis=1), kind="stable")
    far_ends = {place: place for place in range(count)}  # For each end of a stretch, the other.
    links: list[list[int]] = [[] for _ in solids]
    for a, b in zip(first[nearest].tolist(), second[nearest].tolist(), strict=True):
        if a in far_ends and b in far_ends and far_ends[a] != b:
            start, end = far_ends.pop(a), far_ends.pop(b)
            far_ends[start], far_ends[end] = end, start
            links[a].append(b)
            links[b].append(a)
    order = [min(far_ends, key=lambda end: np.linalg.norm(middles[end] - middles[0]))]
    while len(order) < count:
        order += [each for each in links[order[-1]] if each not in order[-2:]]
    return order


def _pivot(a: _Solid, b: _Solid) -> Floats | None:
    """Halfway between their surfaces. Links that pass through each other bear on their insides."""
    way = matrices.unit(b.middle - a.middle)
    ahead, behind = a.reach(way), b.reach(-way)
    if ahead is None or behind is None:
        return None
    return (a.middle + way * ahead + b.middle - way * behind) / 2


def _axes(a: _Solid, b: _Solid, kind: str) -> Floats:
    """Z is along the chain, but a hinge's is across it, along the first's level or longer side."""
    way = matrices.unit(b.middle - a.middle)
    if kind not in ("HINGE", "WHEEL"):
        return np.roll(frame_along(way, a.axes[np.abs(a.axes @ way).argmin()]), 1, axis=1)
    across = np.delete(a.axes, np.abs(a.axes @ way).argmax(), axis=0)
    level, widths = np.abs(across[:, 2]) < 0.5, np.ptp(a.corners @ across.T, axis=0)
    axis = across[np.lexsort((widths, level))[-1]]
    return np.roll(frame_along(axis, way), 1, axis=1)
