"""Make water."""

from collections.abc import Iterable

import bmesh
import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver import Collider3, ConvexHull
from ...solver.world.entity_definition import EntityDefinition
from ..blender.errors import SceneError, scene_errors
from ..blender.evaluation import scene_context, scene_of
from ..blender.geometry import GeometryReader
from ..blender.object_types import has_geometry
from ..blender.scene_settings import metres_per_unit
from ..properties.access import is_character, is_linked, tumble_of
from .bodies import can_collide
from .linking import link

_POOL = (10.0, 10.0, 3.0)
"""In metres."""
_HOLLOW = 0.9
"""Of its hull. A mesh that encloses less has dry land within that, as a moat has."""


def can_be_water(obj: Object) -> bool:
    return can_collide(obj) and not (is_linked(obj) or is_character(obj))


def make_water(objects: Iterable[Object]) -> list[Object]:
    """Turn those objects that can be into water, and return them."""
    if not (chosen := list(filter(can_be_water, objects))):
        raise SceneError("Water needs an object with a surface. Choose a mesh")
    for obj in chosen:
        own = tumble_of(obj)
        own.body.type, own.collider.use_fluid = "PASSIVE", True
        if own.collider.shape in ("AUTO", "MESH") and has_geometry(obj) and _is_hollow(obj):
            own.collider.shape = "CONCAVE"
    return chosen


def add_water(scene: Scene) -> Object:
    """A box of water whose surface is at the 3D cursor."""
    mesh, box = bpy.data.meshes.new("Water"), bmesh.new()
    bmesh.ops.create_cube(box, size=1.0)
    for vertex in box.verts:
        vertex.co = (np.array(vertex.co) - (0, 0, 0.5)) * _POOL / metres_per_unit(scene)
    box.to_mesh(mesh)
    box.free()
    obj = bpy.data.objects.new("Water", mesh)
    obj.location, obj.display_type = scene.cursor.location, "WIRE"
    link(scene, obj)
    return make_water([obj])[0]


def _is_hollow(obj: Object) -> bool:
    with scene_context(scene_of(obj), [obj]):
        mesh = GeometryReader(bpy.context.evaluated_depsgraph_get()).read(obj)
    if not len(mesh.triangles) or not mesh.is_closed or not mesh.volume:
        return False
    with scene_errors():
        hull = EntityDefinition.of(Collider3(ConvexHull(mesh.points)), None)
    return abs(mesh.volume) < _HOLLOW * hull.volume
