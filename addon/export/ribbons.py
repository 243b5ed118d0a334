"""A flat curve that only grows, as a skid mark does, is written as the stretches that it gains.

A whole mesh for each frame would make the file grow with the square of its length.
"""

from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object

from ..blender import actions
from ..blender.meshes import points_of
from .mesh_tracks import MeshTrack

_GROWTH = "bevel_factor_end"


def ribbon_tracks(obj: Object, frames: range) -> list[MeshTrack]:
    """One for each frame on which it gains faces, shown from then on. Empty for other objects."""
    data: Any = obj.data
    if obj.type != "CURVE" or obj.modifiers or data.shape_keys or not data.animation_data:
        return []
    curves = actions.fcurves_and_drivers(data)
    if [(each.data_path, each.mute, each.driver) for each in curves] != [(_GROWTH, False, None)]:
        return []
    shares = np.array([*map(curves[0].evaluate, frames)]).clip(0, 1)
    is_even = data.bevel_factor_mapping_end == "RESOLUTION" and not data.bevel_factor_start
    if not is_even or (np.diff(shares) < 0).any() or data.animation_data.nla_tracks:
        return []
    whole: Any = _at_full_length(obj)
    if [len(each.points) - 1 for each in data.splines] != [len(whole.polygons)]:
        return []
    ends = np.rint(np.append(0, shares) * len(whole.polygons)).astype(int)
    tracks = []
    for index in np.flatnonzero(np.diff(ends)):
        mesh = _with_faces(whole, range(ends[index], ends[index + 1]))
        shown = list(range(index, len(frames)))
        poses, shapes = [np.eye(4)] * len(shown), [points_of(mesh)] * len(shown)
        tracks.append(MeshTrack(obj.name, mesh, shown, poses, shapes))
    return tracks


def _at_full_length(obj: Any) -> Mesh:
    copy = obj.copy()
    copy.data = obj.data.copy()
    copy.data.animation_data_clear()
    setattr(copy.data, _GROWTH, 1.0)
    mesh: Any = bpy.data.meshes.new_from_object(copy)
    for place, slot in enumerate(obj.material_slots):
        mesh.materials[place] = slot.material
    bpy.data.batch_remove([copy, copy.data])
    return mesh


def _with_faces(mesh: Mesh, kept: range) -> Mesh:
    editable: Any = bmesh.new()
    editable.from_mesh(mesh)
    others = [face for face in editable.faces if face.index not in kept]
    bmesh.ops.delete(editable, geom=others, context="FACES")
    editable.to_mesh(part := mesh.copy())
    editable.free()
    return part
