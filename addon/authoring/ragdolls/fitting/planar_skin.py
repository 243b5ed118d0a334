"""The skin of a cut-out: meshes, pictures, curves and drawings that lie in the scene's plane."""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from mathutils.kdtree import KDTree

from .....solver.algebra.arrays import Floats, Ints
from .....solver.algebra.planes import Plane
from ....blender.matrices import transform, unit
from ....blender.object_types import PENCIL_TYPES
from ....properties.access import is_body
from ...object_meshes import is_cut_by_alpha, planar_triangles
from ...vector_math import distance_to_segment
from ..skinning import SkinMesh, is_moved_by, parent_bone_of, read_skin_mesh, surface_from
from .skin import Skin, at_rest, in_use, joined, sample_all

FACINGS = ("AUTO", "RIGHT", "LEFT", "FRONT")
_LEVEL = 0.2
"""The sine within which a bone lies in the plane."""


@dataclass(frozen=True)
class View:
    """The scene's plane, in an armature's space."""

    right: Floats
    up: Floats
    normal: Floats
    facing: str

    @classmethod
    def of(cls, armature: Any, plane: Plane, facing: str) -> "View":
        inward = np.linalg.inv(np.array(armature.matrix_world)[:3, :3])
        right, up, normal = unit(inward.T[[plane.right, plane.up, plane.depth]])
        return cls(right, up, normal, facing)

    def pressed(self, points: Floats) -> Floats:
        return points - (points @ self.normal)[..., None] * self.normal

    def holds_bones(self, armature: Any) -> bool:
        spans = np.array([bone.tail_local - bone.head_local for bone in armature.data.bones])
        return bool(np.abs(unit(spans) @ self.normal).max() < _LEVEL)


_FACING, _SLAB = 0.9, 0.6
"""The share of their area that sheets, and pieces with some thickness, show to the plane."""
_THICKEST = 0.1
"""Of a piece's size."""
_INFLUENCES = 12
"""As many as a mesh's sample has."""
_TIED = 0.004
"""Of a drawing's size. Bones that are as near as this to the nearest share a point."""


def read_artwork(armature: Any, plane: Plane, view: View) -> Skin | None:
    """None if there is none, or if most of it is solid."""
    objects = in_use(obj for obj in bpy.data.objects if _is_art(obj, armature))
    objects = [obj for obj in objects if not obj.hide_render] or objects
    if not objects:
        return None
    with at_rest(armature, objects) as graph:
        found = (_surface(obj, armature, graph, plane) for obj in objects)
        surfaces = [each for each in found if each and each.areas.sum() > 0]
        area = sum(each.areas.sum() for each in surfaces)
        if 2 * sum(each.areas.sum() for each in surfaces if _is_flat(each, view)) <= area:
            return None
        skins = []
        for surface, skin in zip(surfaces, sample_all(surfaces, armature), strict=True):
            bones, weights = skin.bones, skin.weights
            if surface.mesh is None and not weights.any():
                bones, weights = _borrowed(surface.obj, skin.points, armature, graph, view)
            skins.append(replace(skin, bones=bones, weights=weights))
    return joined(skins)


def _is_art(obj: Any, armature: Any) -> bool:
    if obj.type == "MESH":
        return is_moved_by(obj, armature)
    modifiers = (*obj.modifiers, *getattr(obj, "grease_pencil_modifiers", ()))
    if any("ARMATURE" in each.type and each.object == armature for each in modifiers):
        return True
    is_carried = parent_bone_of(obj, armature) is not None and not is_body(obj)
    return is_carried or bool(_layer_bones(obj, armature))


def _layer_bones(obj: Any, armature: Any) -> set[str]:
    layers = obj.data.layers if obj.type in PENCIL_TYPES else ()
    return {layer.parent_bone for layer in layers if layer.parent == armature}


def _surface(obj: Any, armature: Any, graph: Any, plane: Plane) -> SkinMesh | None:
    if obj.type == "MESH" and not is_cut_by_alpha(obj):
        return read_skin_mesh(obj, armature, graph)
    if (sheet := planar_triangles(obj, graph, plane)) is None:
        return None
    inward = np.linalg.inv(np.array(armature.matrix_world))
    return surface_from(obj, None, transform(inward, sheet[0]), sheet[1])


def _is_flat(surface: SkinMesh, view: View) -> bool:
    a, b, c = surface.points[surface.triangles].swapaxes(0, 1)
    shown = np.abs(np.cross(b - a, c - a) @ view.normal).sum() / surface.areas.sum()
    is_thin = np.ptp(surface.points @ view.normal) < _THICKEST * np.ptp(surface.points, 0).max()
    return bool(shown > (_SLAB if is_thin else _FACING))


def _borrowed(
    obj: Any, points: Floats, armature: Any, graph: Any, view: View
) -> tuple[Ints, Floats]:
    """Weights for points that are on no mesh. A picture's are those of the sheet that it is on."""
    if obj.type != "MESH":
        return _nearest_bones(obj, view.pressed(points), armature, view)
    (sheet,) = sample_all([read_skin_mesh(obj, armature, graph)], armature)
    tree = KDTree(len(sheet.points))
    for index, spot in enumerate(sheet.points.tolist()):
        tree.insert(spot, index)
    tree.balance()
    nearest = [tree.find(point)[1] for point in points.tolist()]
    return sheet.bones[nearest], sheet.weights[nearest]


def _nearest_bones(obj: Any, points: Floats, armature: Any, view: View) -> tuple[Ints, Floats]:
    """Among those that a drawing names. Not every Blender lets its weights be read."""
    named, bones = {*obj.vertex_groups.keys(), *_layer_bones(obj, armature)}, armature.data.bones
    movers = [index for index, bone in enumerate(bones) if bone.name in named]
    movers = movers or list(range(len(bones)))
    ends = view.pressed(np.array([(bone.head_local, bone.tail_local) for bone in bones]))[movers]
    gaps = distance_to_segment(points[:, None], ends[:, 0], ends[:, 1])
    near = gaps < gaps.min(1, keepdims=True) + _TIED * np.ptp(points, axis=0).max()
    order = gaps.argsort(1)[:, :_INFLUENCES]
    weights, padding = np.take_along_axis(near, order, 1), _INFLUENCES - order.shape[1]
    found = np.array(movers)[order], weights / weights.sum(1, keepdims=True)
    return np.pad(found[0], ((0, 0), (0, padding))), np.pad(found[1], ((0, 0), (0, padding)))
