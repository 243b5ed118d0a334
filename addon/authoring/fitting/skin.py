"""Points on everything that an armature moves, in its rest pose, and the bones that move them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Floats, Ints
from ....solver.algebra.graphs import components
from ...properties.access import is_body
from .lines import distance_to_segment
from .words import read_name

_SAMPLES = 16000
"""Spread by area, so that a coarse limb is seen between its corners and a fine face is no more."""
_CORNERS = 8000
_INFLUENCES = 4


@dataclass(frozen=True)
class Skin:
    points: Floats
    """(n, 3)"""
    area: Floats
    """Each point's share of the whole. Vertices, which only mark the extremes, have none."""
    piece: Ints
    """The connected piece of a mesh that it is on."""
    prop: Ints
    """1 where its mesh is named like a weapon, a cape or hair."""
    bones: Ints
    """(n, k), with `weights` that add up to 1, or to 0 where no bone moves the point."""
    weights: Floats


@dataclass(frozen=True)
class _Surface:
    obj: Any
    mesh: Any
    points: Floats
    triangles: Ints
    areas: Floats


def read_skin(armature: Any) -> Skin | None:
    meshes = [obj for obj in bpy.context.view_layer.objects if _is_moved(obj, armature)]  # type: ignore[union-attr]
    shown = [obj for obj in meshes if not obj.hide_render]
    if any(_modifier(obj, armature) for obj in shown):
        meshes = shown
    if not meshes:
        return None
    with _at_rest(armature) as graph:
        surfaces = [_surface(obj, armature, graph) for obj in meshes]
        surfaces = [surface for surface in surfaces if surface.areas.sum() > 0]
        area = sum(surface.areas.sum() for surface in surfaces)
        corners = sum(len(surface.points) for surface in surfaces)
        columns, pieces = [], 0
        for surface in surfaces:
            columns.append(_sample(surface, armature, area, corners, pieces))
            pieces += len(surface.points)
    if not columns:
        return None
    skin = Skin(*map(np.concatenate, zip(*columns, strict=True)))
    moved = len(np.unique(skin.bones[(skin.weights > 0) & (skin.area > 0)[:, None]]))
    # A hat or a sword on an otherwise bare rig says nothing of the body.
    return skin if moved > min(2, len(armature.data.bones) // 8) else None


def _modifier(obj: Any, armature: Object) -> Any:
    found = (each for each in obj.modifiers if each.type == "ARMATURE" and each.object == armature)
    return next(found, None)


def _carrying_bone(obj: Any, armature: Any) -> str | None:
    while obj.parent is not None and obj.parent != armature:
        obj = obj.parent
    on_bone = obj.parent is not None and obj.parent_type == "BONE"
    return obj.parent_bone if on_bone and obj.parent_bone in armature.data.bones else None


def _is_moved(obj: Any, armature: Object) -> bool:
    if obj is None or obj.type != "MESH":
        return False
    if _modifier(obj, armature) or (obj.parent == armature and obj.parent_type == "ARMATURE"):
        return True
    return _carrying_bone(obj, armature) is not None and not is_body(obj)


@contextmanager
def _at_rest(armature: Any) -> Iterator[Any]:
    """Meshes are read evaluated, as a Mirror modifier may make half of the figure."""
    position, armature.data.pose_position = armature.data.pose_position, "REST"
    try:
        yield bpy.context.evaluated_depsgraph_get()
    finally:
        armature.data.pose_position = position
        bpy.context.evaluated_depsgraph_get()


def _read(items: Any, name: str, dtype: Any) -> Any:
    values = np.empty(len(items) * 3, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, 3)


def _surface(obj: Any, armature: Any, graph: Any) -> _Surface:
    evaluated = obj.evaluated_get(graph)
    mesh = evaluated.data
    inward = np.linalg.inv(np.array(armature.matrix_world)) @ np.array(evaluated.matrix_world)
    points = _read(mesh.vertices, "co", np.float32) @ inward[:3, :3].T + inward[:3, 3]
    triangles = _read(mesh.loop_triangles, "vertices", np.int32)
    triangles = triangles[np.isfinite(points).all(1)[triangles].all(1)]
    a, b, c = points[triangles].swapaxes(0, 1)
    return _Surface(obj, mesh, points, triangles, np.linalg.norm(np.cross(b - a, c - a), axis=1))


def _sample(
    surface: _Surface, armature: Any, all_area: float, all_corners: int, first_piece: int
) -> tuple[Any, ...]:
    """The fields of a Skin, for one mesh."""
    share = surface.areas.sum() / all_area
    count = max(round(_SAMPLES * share), 16)
    steps = (np.arange(count) + 0.5) / count
    faces = np.searchsorted(np.cumsum(surface.areas), steps * surface.areas.sum())
    vertices = np.unique(surface.triangles)[:: all_corners // _CORNERS + 1]
    corners = np.concatenate([surface.triangles[faces], np.repeat(vertices[:, None], 3, 1)])
    blend = np.random.default_rng(0).dirichlet((1, 1, 1), len(corners))[..., None]

    used, place = np.unique(corners.ravel(), return_inverse=True)
    bones, weights = (each[place.reshape(-1, 3)] for each in _weights(surface, armature, used))
    return (
        (surface.points[corners] * blend).sum(1),
        np.concatenate([np.full(count, share / count), np.zeros(len(vertices))]),
        first_piece + _pieces(surface)[corners[:, 0]],
        np.full(len(corners), int(read_name(surface.obj.name).is_prop)),
        bones.reshape(len(corners), -1),
        (weights * blend).reshape(len(corners), -1),
    )


def _weights(surface: _Surface, armature: Any, vertices: Ints) -> tuple[Any, Any]:
    """Each vertex's strongest bones and their weights, both (vertices, influences)."""
    all_bones, obj = armature.data.bones, surface.obj
    bones = np.zeros((len(vertices), _INFLUENCES), int)
    weights = np.zeros(bones.shape)
    deforming = {bone.name: index for index, bone in enumerate(all_bones) if bone.use_deform}
    modifier, carrier = _modifier(obj, armature), _carrying_bone(obj, armature)
    groups = {
        group.index: deforming[group.name] for group in obj.vertex_groups if group.name in deforming
    }
    if groups and (modifier or carrier is None):
        source = surface.mesh.vertices
        for row, vertex in enumerate(vertices.tolist()):
            found = [
                (g.weight, groups[g.group]) for g in source[vertex].groups if g.group in groups
            ]
            for column, (weight, bone) in enumerate(sorted(found, reverse=True)[:_INFLUENCES]):
                bones[row, column], weights[row, column] = bone, weight
    elif carrier is not None:
        bones[:, 0], weights[:, 0] = all_bones.find(carrier), 1
    elif deforming and modifier and modifier.use_bone_envelopes:
        ends = [np.array([all_bones[n].head_local, all_bones[n].tail_local]) for n in deforming]
        gaps = np.array([distance_to_segment(surface.points[vertices], *each) for each in ends])
        bones[:, 0], weights[:, 0] = np.array(list(deforming.values()))[gaps.argmin(0)], 1
    return bones, weights / (weights.sum(1, keepdims=True) + 1e-300)


def _pieces(surface: _Surface) -> Ints:
    """A label for each vertex. Imported meshes are split along their seams, so weld them first."""
    points = np.nan_to_num(surface.points, posinf=0, neginf=0)
    cells = np.rint((points - points.min(0)) * (2**20 / np.ptp(points, axis=0).max()))
    keys = cells.astype(np.int64) @ np.array([1, 2**21, 2**42], np.int64)
    welded = np.unique(keys, return_inverse=True)[1]
    a, b, c = welded[surface.triangles].T
    edges = np.array([np.concatenate([a, b]), np.concatenate([b, c])])
    return components(edges, len(points))[welded]
