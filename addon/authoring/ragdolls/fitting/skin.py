"""The meshes that an armature moves, and points on them with their bone weights, at rest."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import bpy
import numpy as np

from .....solver.algebra.arrays import Floats, Ints
from ....blender.errors import SceneError
from ....blender.evaluation import evaluate_hidden, scene_of
from ....blender.meshes import island_labels
from ..skinning import SkinMesh, armature_modifier, bone_weights, is_moved_by, read_skin_mesh
from .names import read_name

_SAMPLES = 16000
"""Spread by area, so that a coarse limb is seen between its corners and a fine face is no more."""
_CORNERS = 8000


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


def read_skin(armature: Any) -> Skin | None:
    meshes = in_use(obj for obj in bpy.data.objects if is_moved_by(obj, armature))
    shown = [obj for obj in meshes if not obj.hide_render]
    if any(armature_modifier(obj, armature) for obj in shown):
        meshes = shown
    if not meshes:
        return None
    with at_rest(armature, meshes) as graph:
        surfaces = [read_skin_mesh(obj, armature, graph) for obj in meshes]
        surfaces = [surface for surface in surfaces if surface.areas.sum() > 0]
        if not surfaces:
            return None
        skin = joined(sample_all(surfaces, armature))
    moved = len(np.unique(skin.bones[(skin.weights > 0) & (skin.area > 0)[:, None]]))
    # A hat or a sword on an otherwise bare rig says nothing of the body.
    return skin if moved > min(2, len(armature.data.bones) // 8) else None


def unread_skin_warnings(armature: Any) -> list[str]:
    """For a rig on which `read_skin` found nothing."""
    worn = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    return [
        f'"{obj.name}" has weights for hardly any bone of "{armature.name}", so the shapes were '
        "guessed from the bones. If it is the figure's skin, give it weights and fit again"
        for obj in in_use(obj for obj in worn if armature_modifier(obj, armature))[:1]
    ]


def in_use(objects: Iterable[Any]) -> list[Any]:
    """What the view layer leaves out is a spare outfit, unless there is nothing else."""
    layer: Any = bpy.context.view_layer
    housed = dict.fromkeys(obj for obj in objects if obj.users_scene)
    return [obj for obj in layer.objects if obj in housed] or list(housed)


@contextmanager
def at_rest(armature: Any, worn: list[Any]) -> Iterator[Any]:
    """Meshes are read evaluated, as a Mirror modifier may make half of the figure."""
    for obj in worn:
        if obj.type == "MESH" and obj.data.is_editmode:
            raise SceneError(f'"{obj.name}" is in Edit Mode. Switch to Object Mode', obj)
    position, armature.data.pose_position = armature.data.pose_position, "REST"
    try:
        with evaluate_hidden(scene_of(armature), worn):
            yield bpy.context.evaluated_depsgraph_get()
    finally:
        armature.data.pose_position = position
        bpy.context.evaluated_depsgraph_get()


def joined(skins: list[Skin]) -> Skin:
    return Skin(
        *(np.concatenate([getattr(each, name) for each in skins]) for name in vars(skins[0]))
    )


def sample_all(surfaces: list[SkinMesh], armature: Any) -> list[Skin]:
    """One for each, with its share of the points."""
    area = sum(surface.areas.sum() for surface in surfaces)
    *firsts, corners = accumulate((len(surface.points) for surface in surfaces), initial=0)
    return [
        _sample(surface, armature, area, corners, first)
        for surface, first in zip(surfaces, firsts, strict=True)
    ]


def _sample(
    surface: SkinMesh, armature: Any, all_area: float, all_corners: int, first_piece: int
) -> Skin:
    share = surface.areas.sum() / all_area
    count = max(round(_SAMPLES * share), 16)
    steps = (np.arange(count) + 0.5) / count
    faces = np.searchsorted(np.cumsum(surface.areas), steps * surface.areas.sum())
    vertices = np.unique(surface.triangles)[:: all_corners // _CORNERS + 1]
    corners = np.concatenate([surface.triangles[faces], np.repeat(vertices[:, None], 3, 1)])
    blend = np.random.default_rng(0).dirichlet((1, 1, 1), len(corners))[..., None]

    used, place = np.unique(corners.ravel(), return_inverse=True)
    bones, weights = (each[place.reshape(-1, 3)] for each in bone_weights(surface, armature, used))
    return Skin(
        (surface.points[corners] * blend).sum(1),
        np.concatenate([np.full(count, share / count), np.zeros(len(vertices))]),
        first_piece + island_labels(surface.points, surface.triangles)[corners[:, 0]],
        np.full(len(corners), int(read_name(surface.obj.name).is_prop)),
        bones.reshape(len(corners), -1),
        (weights * blend).reshape(len(corners), -1),
    )
