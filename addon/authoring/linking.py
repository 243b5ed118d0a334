"""Put new objects where Blender's own Add menu would."""

from typing import Any

import bpy
from bpy.types import Object, Scene

from ..blender.evaluation import view_layer_of


def link(scene: Scene, obj: Object) -> None:
    layer_collection = view_layer_of(scene).active_layer_collection
    _link_into(scene, obj, [layer_collection.collection] if layer_collection else [])


def link_beside(scene: Scene, obj: Object, neighbour: Object) -> None:
    _link_into(scene, obj, homes_of(scene, neighbour))


def homes_of(scene: Scene, obj: Object) -> list[Any]:
    """Those of its collections that the scene shows, for something new to go beside it."""
    shown = {scene.collection, *scene.collection.children_recursive}
    return _editable(scene, [each for each in obj.users_collection if each in shown])


def _editable(scene: Scene, wanted: list[Any]) -> list[Any]:
    """Another file's collections take nothing new."""
    local = [each for each in wanted if not each.library and not each.override_library]
    return local or [scene.collection]


def _link_into(scene: Scene, obj: Object, wanted: list[Any]) -> None:
    for collection in _editable(scene, wanted):
        collection.objects.link(obj)


def select_only(obj: Object) -> None:
    context: Any = bpy.context
    for other in context.selected_objects:
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj


def hide_in_viewport(obj: Object, state: bool) -> None:
    """In every view layer, as its eye in the Outliner does."""
    for layer in (layer for scene in obj.users_scene for layer in scene.view_layers):
        layer.update()
        if obj.name in layer.objects:
            obj.hide_set(state, view_layer=layer)
