"""Points on everything that an armature moves, in its rest pose, and their bone weights.

In a 2D scene that may be a cut-out: meshes, pictures, curves and drawings that lie in the plane.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils.kdtree import KDTree

from .....solver.algebra.arrays import Flags, Floats, Ints
from .....solver.algebra.planes import Plane
from ....blender.errors import SceneError
from ....blender.evaluation import evaluate_hidden, scene_of
from ....blender.matrices import unit
from ....blender.object_types import PENCIL_TYPES
from ....blender.scene_settings import plane_of
from ....blender.tri_mesh import sample_by_size
from ...object_meshes import ObjectMesh
from ...vector_math import distance_to_segment
from ..skinning import (
    armature_modifier,
    bone_weights,
    is_moved_by,
    is_on_bone,
    read_skin_mesh,
)
from .name_parsing import read_name

_SAMPLES = 16000
"""Spread by area, so that a coarse limb is seen between its corners and a fine face is no more."""
_CORNERS = 8000
_LEVEL = 0.2
"""The sine within which a bone lies in the plane."""
_FACING, _SLAB = 0.9, 0.6
"""The share of their area that sheets, and pieces with some thickness, show to the plane."""
_THICKEST = 0.1
"""Of a piece's size."""
_INFLUENCES = 12
"""As many as a mesh's sample has."""
_TIED = 0.004
"""Of a drawing's size. Bones that are as near as this to the nearest share a point."""


class Skin(NamedTuple):
    points: Floats
    """(n, 3)"""
    area: Floats
    """Each point's share of the whole. Vertices, which only mark the extremes, have none."""
    piece: Ints
    """The connected piece of a mesh that it is on."""
    is_prop: Flags
    """Whether its mesh is named like a weapon, a cape or hair."""
    bones: Ints
    """(n, k), with `weights` that add up to 1, or to 0 where no bone moves the point."""
    weights: Floats


@dataclass(frozen=True)
class PlanarView:
    """The scene's plane, in an armature's space."""

    right: Floats
    up: Floats
    normal: Floats

    def project(self, points: Floats) -> Floats:
        return points - (points @ self.normal)[..., None] * self.normal


def read_skin(armature: Any) -> tuple[Skin | None, PlanarView | None]:
    """With the view, if it is a cut-out. A solid model is fitted as in any scene."""
    if (plane := plane_of(scene_of(armature))) is None:
        return _read_solid(armature), None
    inward = np.linalg.inv(np.array(armature.matrix_world)[:3, :3])
    view = PlanarView(*unit(inward.T[[plane.right, plane.up, plane.depth]]))
    if (skin := _read_cutout(armature, plane, view)) is not None:
        return skin, view
    if (skin := _read_solid(armature)) is not None:
        return skin, None
    spans = np.array([bone.tail_local - bone.head_local for bone in armature.data.bones])
    return None, view if np.abs(unit(spans) @ view.normal).max() < _LEVEL else None


def unread_skin_warnings(armature: Any) -> list[str]:
    """For a rig on which `read_skin` found nothing."""
    meshes = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    return [
        f'"{obj.name}" has weights for hardly any bone of "{armature.name}", so the shapes were '
        "guessed from the bones. If it is the figure's skin, give it weights and fit again"
        for obj in _in_use(obj for obj in meshes if armature_modifier(obj, armature))[:1]
    ]


def _read_solid(armature: Any) -> Skin | None:
    objects = _in_use(obj for obj in bpy.data.objects if is_moved_by(obj, armature))
    shown = [obj for obj in objects if not obj.hide_render]
    if any(armature_modifier(obj, armature) for obj in shown):
        objects = shown
    if not objects:
        return None
    with _meshes_at_rest(armature, objects, None) as meshes:
        if not meshes:
            return None
        skin = _sample_all(meshes, armature)
    moved = len(np.unique(skin.bones[(skin.weights > 0) & (skin.area > 0)[:, None]]))
    # A hat or a sword on an otherwise bare rig says nothing of the body.
    return skin if moved > min(2, len(armature.data.bones) // 8) else None


def _read_cutout(armature: Any, plane: Plane, view: PlanarView) -> Skin | None:
    """None if there is no artwork, or if most of it is solid."""
    objects = _in_use(obj for obj in bpy.data.objects if _is_art(obj, armature))
    objects = [obj for obj in objects if not obj.hide_render] or objects
    if not objects:
        return None
    with _meshes_at_rest(armature, objects, plane) as meshes:
        area = sum(each.areas.sum() for each in meshes)
        if 2 * sum(each.areas.sum() for each in meshes if _is_flat(each, view)) <= area:
            return None
        return _sample_all(meshes, armature, view)


def _is_art(obj: Any, armature: Any) -> bool:
    if obj.type == "MESH":
        return is_moved_by(obj, armature)
    modifiers = (*obj.modifiers, *getattr(obj, "grease_pencil_modifiers", ()))
    if any("ARMATURE" in each.type and each.object == armature for each in modifiers):
        return True
    return is_on_bone(obj, armature) or bool(_layer_bones(obj, armature))


def _layer_bones(obj: Any, armature: Any) -> set[str]:
    layers = obj.data.layers if obj.type in PENCIL_TYPES else ()
    return {layer.parent_bone for layer in layers if layer.parent == armature}


def _is_flat(mesh: ObjectMesh, view: PlanarView) -> bool:
    least = _SLAB if mesh.thickness(view.normal) < _THICKEST else _FACING
    return bool(mesh.area_facing(view.normal) > least * mesh.areas.sum())


def _in_use(objects: Iterable[Any]) -> list[Any]:
    """What the view layer leaves out is a spare outfit, unless there is nothing else."""
    layer: Any = bpy.context.view_layer
    linked = dict.fromkeys(obj for obj in objects if obj.users_scene)
    return [obj for obj in layer.objects if obj in linked] or list(linked)


@contextmanager
def _meshes_at_rest(
    armature: Any, objects: list[Any], plane: Plane | None
) -> Iterator[list[ObjectMesh]]:
    """They are read evaluated, as a Mirror modifier may make half of the model."""
    for obj in objects:
        if obj.type == "MESH" and obj.data.is_editmode:
            raise SceneError(f'"{obj.name}" is in Edit Mode. Switch to Object Mode', obj)
    position, armature.data.pose_position = armature.data.pose_position, "REST"
    try:
        with evaluate_hidden(scene_of(armature), objects):
            depsgraph = bpy.context.evaluated_depsgraph_get()
            meshes = (read_skin_mesh(obj, armature, depsgraph, plane) for obj in objects)
            yield [mesh for mesh in meshes if mesh.areas.sum() > 0]
    finally:
        armature.data.pose_position = position
        bpy.context.evaluated_depsgraph_get()


def _sample_all(meshes: list[ObjectMesh], armature: Any, view: PlanarView | None = None) -> Skin:
    """Each gets its share of the points."""
    area = sum(mesh.areas.sum() for mesh in meshes)
    *firsts, corners = accumulate((len(mesh.points) for mesh in meshes), initial=0)
    skins = []
    for mesh, first in zip(meshes, firsts, strict=True):
        skin = _sample(mesh, armature, mesh.areas.sum() / area, corners // _CORNERS + 1)
        skin = skin._replace(piece=first + skin.piece)
        if view is not None and mesh.data is None and not skin.weights.any():
            if mesh.obj.type == "MESH":
                bones, weights = _weights_of_sheet(mesh.obj, skin.points, armature)
            else:
                bones, weights = _nearest_bones(mesh.obj, view.project(skin.points), armature, view)
            skin = skin._replace(bones=bones, weights=weights)
        skins.append(skin)
    return Skin(*map(np.concatenate, zip(*skins, strict=True)))


def _sample(mesh: ObjectMesh, armature: Any, share: float, vertex_step: int) -> Skin:
    count = max(round(_SAMPLES * share), 16)
    faces = mesh.triangles[sample_by_size(mesh.areas, count)]
    vertices = np.unique(mesh.triangles)[::vertex_step]
    corners = np.concatenate([faces, np.repeat(vertices[:, None], 3, 1)])
    blend = np.random.default_rng(0).dirichlet((1, 1, 1), len(corners))[..., None]

    used, place = np.unique(corners.ravel(), return_inverse=True)
    bones, weights = (each[place.reshape(-1, 3)] for each in bone_weights(mesh, armature, used))
    return Skin(
        (mesh.points[corners] * blend).sum(1),
        np.concatenate([np.full(count, share / count), np.zeros(len(vertices))]),
        mesh.island_labels[corners[:, 0]],
        np.full(len(corners), read_name(mesh.obj.name).is_prop),
        bones.reshape(len(corners), -1),
        (weights * blend).reshape(len(corners), -1),
    )


def _weights_of_sheet(obj: Any, points: Floats, armature: Any) -> tuple[Ints, Floats]:
    """A picture's outline takes the weights of the mesh that it is drawn on."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    sheet = _sample_all([read_skin_mesh(obj, armature, depsgraph)], armature)
    tree = KDTree(len(sheet.points))
    for index, point in enumerate(sheet.points.tolist()):
        tree.insert(point, index)
    tree.balance()
    nearest = [tree.find(point)[1] for point in points.tolist()]
    return sheet.bones[nearest], sheet.weights[nearest]


def _nearest_bones(
    obj: Any, points: Floats, armature: Any, view: PlanarView
) -> tuple[Ints, Floats]:
    """Among those that a drawing names. Not every Blender lets its weights be read."""
    named, bones = {*obj.vertex_groups.keys(), *_layer_bones(obj, armature)}, armature.data.bones
    movers = [index for index, bone in enumerate(bones) if bone.name in named]
    movers = movers or list(range(len(bones)))
    ends = view.project(np.array([(bone.head_local, bone.tail_local) for bone in bones]))[movers]
    gaps = distance_to_segment(points[:, None], ends[:, 0], ends[:, 1])
    near = gaps < gaps.min(1, keepdims=True) + _TIED * np.ptp(points, axis=0).max()
    order = gaps.argsort(1)[:, :_INFLUENCES]
    weights, padding = np.take_along_axis(near, order, 1), _INFLUENCES - order.shape[1]
    found = np.array(movers)[order], weights / weights.sum(1, keepdims=True)
    return np.pad(found[0], ((0, 0), (0, padding))), np.pad(found[1], ((0, 0), (0, padding)))
