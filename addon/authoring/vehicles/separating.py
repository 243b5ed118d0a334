"""Give each wheel an object of its own where one object holds several, and undo that.

The object keeps one wheel, and its whole mesh is set aside. Copies of it get the others.
"""

from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object

from ....solver.algebra.arrays import Flags, Floats, Ints
from ....solver.algebra.grouping import max_by, split_by
from ...blender.errors import SceneError
from ...blender.evaluation import scene_of
from ...blender.meshes import points_and_triangles
from ...blender.scene_settings import plane_of
from ...blender.tri_mesh import TriMesh
from ...properties.access import tumble_of
from ..linking import link_beside
from ..object_meshes import ObjectMesh
from .discs import Disc, own_axes
from .model import VehicleModel, find_vehicle, ground_of, read_model, tracks_of
from .wheels import merge_tyres

_REPEATERS = ("MIRROR", "ARRAY", "NODES")
_MOST_ISLANDS = 200


def find_or_separate(active: Object, selected: list[Object], preset: str) -> VehicleModel:
    """If it cannot be a vehicle even with its wheels separated, it is left as it was."""
    depsgraph = bpy.context.evaluated_depsgraph_get
    try:
        return find_vehicle(active, selected, depsgraph(), preset)
    except SceneError:
        _, meshes, _ = read_model(active, selected, depsgraph())
        copies = _separate_wheels(active, meshes, preset) if meshes else []
        if not copies:
            raise
    sources = list(dict.fromkeys(tumble_of(copy).separation.source for copy in copies))
    try:
        found = find_vehicle(active, [*selected, *copies], depsgraph(), preset)
    except SceneError:
        rejoin([*sources, *copies])
        raise
    found.warnings.extend(
        f'"{obj.name}" held several wheels, so each now has an object. Remove joins them again'
        for obj in sources
    )
    return found


def _separate_wheels(active: Object, meshes: list[ObjectMesh], preset: str) -> list[Object]:
    """Returns the new objects. The one with the longest island is the body, and is never cut."""
    islands = [island for each in meshes for island in _islands(each)]
    longest = max(  # A tank's belt may be a little longer than its hull.
        islands,
        key=lambda each: np.ptp(each.points, axis=0).max() * (1.3 if each.obj == active else 1),
    )
    body = next(each for each in meshes if each.obj == longest.obj)
    islands = [each for each in islands if each.obj != body.obj]
    islands = sorted(islands, key=lambda each: -each.areas.sum())[:_MOST_ISLANDS]
    plane = plane_of(bpy.context.scene)
    ground = ground_of([body, *islands], own_axes(active), plane)
    if ground is None:
        return []
    tracks = None if plane else tracks_of(active, ground, [body, *islands], preset)
    discs = tracks.wheels if tracks else merge_tyres(ground.tyres)
    whole = {body.obj, *(belt.obj for belt in tracks.belts)} if tracks else {body.obj}
    whole -= {disc.obj for disc in discs} - {body.obj}
    shared = [each.obj for each in meshes if each.obj not in whole and _can_cut(each.obj)]
    return [copy for obj in shared for copy in _separate(obj, discs)]


def rejoin(objects: list[Object]) -> None:
    """Those that were separated become whole, and their copies among `objects` are deleted."""
    wholes = [obj for obj in objects if tumble_of(obj).separation.mesh]
    copies = [obj for obj in objects if tumble_of(obj).separation.source in wholes]
    meshes = {obj.data for obj in (*wholes, *copies)}
    for obj in wholes:
        separation = tumble_of(obj).separation
        obj.data, separation.mesh = separation.mesh, None
        for note in separation.modifiers:
            if modifier := obj.modifiers.get(note.name):
                modifier.show_viewport, modifier.show_render = True, note.show_render
        tumble_of(obj).property_unset("separation")
    for copy in copies:
        for child in copy.children:
            place = child.matrix_world.copy()
            child.parent, child.matrix_world = None, place
    bpy.data.batch_remove(copies)
    bpy.data.batch_remove([mesh for mesh in meshes if mesh and not mesh.users])


def _can_cut(obj: Object) -> bool:
    own = tumble_of(obj)
    is_free = obj.mode == "OBJECT" and not (obj.library or obj.override_library)
    return obj.type == "MESH" and is_free and not (own.stash.is_set or own.separation.mesh)


def _islands(mesh: ObjectMesh) -> list[ObjectMesh]:
    islands = map(mesh.only, split_by(mesh.island_labels[mesh.triangles[:, 0]]))
    return [each for each in islands if each.areas.any()]


def _separate(obj: Object, discs: list[Disc]) -> list[Object]:
    shown = [modifier for modifier in obj.modifiers if modifier.show_viewport]
    # Those after the last that repeats the wheel, such as Subdivision Surface, go on working.
    count = max((i + 1 for i, each in enumerate(shown) if each.type in _REPEATERS), default=0)
    whole = _mesh_without(obj, shown[count:])
    indices = _wheel_indices(whole, np.array(obj.matrix_world), discs)
    found = np.unique(indices)
    meshes = (
        [_with_only(whole, indices == index) for index in found]
        if sum(found < len(discs)) > 1
        else []
    )
    bpy.data.meshes.remove(whole)
    if not meshes:
        return []
    copies = [_copy(obj, mesh, shown[:count]) for mesh in meshes[1:]]
    separation = tumble_of(obj).separation
    separation.mesh, obj.data = obj.data, meshes[0]
    for modifier in shown[:count]:
        note = separation.modifiers.add()
        note.name, note.show_render = modifier.name, modifier.show_render
        modifier.show_viewport = modifier.show_render = False
    return copies


def _mesh_without(obj: Object, modifiers: list[Any]) -> Mesh:
    for modifier in modifiers:
        modifier.show_viewport = False
    try:
        depsgraph = bpy.context.evaluated_depsgraph_get()
        return bpy.data.meshes.new_from_object(
            obj.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
        )
    finally:
        for modifier in modifiers:
            modifier.show_viewport = True


def _wheel_indices(mesh: Mesh, world: Floats, discs: list[Disc]) -> Ints:
    """For each vertex, the wheel that holds all of its island. A shaft gets one past the last."""
    placed = TriMesh(*points_and_triangles(mesh)).transformed(world)
    points, labels = placed.points, placed.island_labels
    indices, nearest = np.full(len(points), len(discs)), np.full(len(points), np.inf)
    for index, disc in enumerate(discs):
        outside = max_by(labels, 1.0 - disc.holds(points), len(points))[labels]
        reach = max_by(labels, np.linalg.norm(points - disc.centre, axis=1), len(points))[labels]
        better = (outside == 0) & (reach < nearest)
        indices[better], nearest[better] = index, reach[better]
    return indices


def _with_only(whole: Mesh, kept: Flags) -> Mesh:
    mesh: Any = whole.copy()
    editable: Any = bmesh.new()
    editable.from_mesh(mesh)
    gone = [vertex for vertex, keep in zip(editable.verts, kept, strict=True) if not keep]
    bmesh.ops.delete(editable, geom=gone, context="VERTS")
    editable.to_mesh(mesh)
    editable.free()
    return mesh


def _copy(obj: Object, mesh: Mesh, applied: list[Any]) -> Object:
    copy = obj.copy()
    copy.data, tumble_of(copy).separation.source = mesh, obj
    for modifier in applied:
        copy.modifiers.remove(copy.modifiers[modifier.name])
    link_beside(scene_of(obj), copy, obj)
    return copy
