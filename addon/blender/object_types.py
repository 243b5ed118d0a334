"""Which kinds of object have something to collide with."""

import bpy
from bpy.types import Collection, Object

from .scene_settings import plane_of

GEOMETRY_TYPES = frozenset({"MESH", "CURVE", "SURFACE", "FONT", "META"})
PENCIL_TYPES = frozenset({"GPENCIL", "GREASEPENCIL"})


def instanced_collection(obj: Object) -> Collection | None:
    """The collection that it is an instance of."""
    return obj.instance_collection if obj.instance_type == "COLLECTION" else None


def is_image_empty(obj: Object) -> bool:
    return obj.type == "EMPTY" and obj.empty_display_type == "IMAGE" and obj.data is not None


def has_geometry(obj: Object) -> bool:
    """Whether it can show a surface: its own, one made by nodes, or a collection's."""
    if obj.type in GEOMETRY_TYPES or instanced_collection(obj) is not None:
        return True
    if obj.type in PENCIL_TYPES or is_image_empty(obj):  # These have only an outline.
        planar = (scene for scene in bpy.data.scenes if plane_of(scene))
        if any(obj.name in scene.objects for scene in planar):
            return True
    return any(modifier.type == "NODES" for modifier in obj.modifiers)
