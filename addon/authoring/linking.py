"""Put new objects where Blender's own Add menu would."""

from typing import Any

import bpy
from bpy.types import Object, Scene

from ..blender.evaluation import view_layer_of


def link(scene: Scene, obj: Object) -> None:
    layer_collection = view_layer_of(scene).active_layer_collection
    _link_into(scene, obj, [layer_collection.collection] if layer_collection else [])


def link_beside(scene: Scene, obj: Object, neighbour: Object) -> None:
    """Into those of the neighbour's collections that the scene shows."""
    shown = {scene.collection, *scene.collection.children_recursive}
    _link_into(scene, obj, [each for each in neighbour.users_collection if each in shown])


def _link_into(scene: Scene, obj: Object, wanted: list[Any]) -> None:
    """Another file's collections take nothing new."""
    local = [each for each in wanted if not each.library and not each.override_library]
    for collection in local or [scene.collection]:
        collection.objects.link(obj)


def select_only(obj: Object) -> None:
    context: Any = bpy.context
    for other in context.selected_objects:
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
