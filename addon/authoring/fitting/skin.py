"""Points on everything that an armature moves, in its rest pose, and the bones that move them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ....solver.algebra.arrays import Floats, Ints
from ...basics.meshes import island_labels
from .surfaces import Surface, armature_modifier, bone_weights, is_moved, read_surface
from .words import read_name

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
    meshes = [obj for obj in bpy.context.view_layer.objects if is_moved(obj, armature)]  # type: ignore[union-attr]
    shown = [obj for obj in meshes if not obj.hide_render]
    if any(armature_modifier(obj, armature) for obj in shown):
        meshes = shown
    if not meshes:
        return None
    with at_rest(armature) as graph:
        surfaces = [read_surface(obj, armature, graph) for obj in meshes]
        surfaces = [surface for surface in surfaces if surface.areas.sum() > 0]
        area = sum(surface.areas.sum() for surface in surfaces)
        corners = sum(len(surface.points) for surface in surfaces)
        columns, pieces = [], 0
        for surface in surfaces:
            columns.append(sample(surface, armature, area, corners, pieces))
            pieces += len(surface.points)
    if not columns:
        return None
    skin = Skin(*map(np.concatenate, zip(*columns, strict=True)))
    moved = len(np.unique(skin.bones[(skin.weights > 0) & (skin.area > 0)[:, None]]))
    # A hat or a sword on an otherwise bare rig says nothing of the body.
    return skin if moved > min(2, len(armature.data.bones) // 8) else None


@contextmanager
def at_rest(armature: Any) -> Iterator[Any]:
    """Meshes are read evaluated, as a Mirror modifier may make half of the figure."""
    position, armature.data.pose_position = armature.data.pose_position, "REST"
    try:
        yield bpy.context.evaluated_depsgraph_get()
    finally:
        armature.data.pose_position = position
        bpy.context.evaluated_depsgraph_get()


def sample(
    surface: Surface, armature: Any, all_area: float, all_corners: int, first_piece: int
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
    bones, weights = (each[place.reshape(-1, 3)] for each in bone_weights(surface, armature, used))
    return (
        (surface.points[corners] * blend).sum(1),
        np.concatenate([np.full(count, share / count), np.zeros(len(vertices))]),
        first_piece + island_labels(surface.points, surface.triangles)[corners[:, 0]],
        np.full(len(corners), int(read_name(surface.obj.name).is_prop)),
        bones.reshape(len(corners), -1),
        (weights * blend).reshape(len(corners), -1),
    )
