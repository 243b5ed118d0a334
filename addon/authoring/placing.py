"""Put new objects where Blender's own Add menu would."""

from typing import Any

import bpy
from bpy.types import Object, Scene

from ..basics.views import view_layer_of


def link(scene: Scene, obj: Object) -> None:
    layer_collection = view_layer_of(scene).active_layer_collection
    collection = layer_collection.collection if layer_collection else None
    if collection is None or collection.library or collection.override_library:
        collection = scene.collection
    collection.objects.link(obj)


def select_only(obj: Object) -> None:
    context: Any = bpy.context
    for other in context.selected_objects:
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
