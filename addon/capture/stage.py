"""Have Blender evaluate a scene for us, and leave no trace."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Depsgraph, Object, Scene

from ..basics.actions import animated_paths
from ..basics.views import view_layer_of


@contextmanager
def staged(scene: Scene, needed: Iterable[Object]) -> Iterator[Depsgraph]:
    """The scene on its first frame, with `needed` evaluated even where they are hidden."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    layer = view_layer_of(scene)
    with bpy.context.temp_override(scene=scene, view_layer=layer):
        bpy.context.evaluated_depsgraph_get()
        hidden = [
            obj
            for obj in needed
            if not obj.visible_get(view_layer=layer) or "hide_viewport" in animated_paths(obj)
        ]
        watcher = _watch(scene, hidden) if hidden else None
        try:
            scene.frame_set(scene.frame_start)
            yield bpy.context.evaluated_depsgraph_get()
        finally:
            if watcher is not None:
                bpy.data.objects.remove(watcher)
            scene.frame_set(frame, subframe=subframe)


def _watch(scene: Scene, objects: list[Object]) -> Object:
    """Blender evaluates a hidden object only if a visible one depends on it, so make one that
    does. Unhiding would not reach keyed visibility or excluded collections."""
    watcher = bpy.data.objects.new("Tumble Watcher", None)
    scene.collection.objects.link(watcher)
    curve: Any = watcher.driver_add("empty_display_size")
    curve.driver.type = "SUM"
    for obj in objects:
        bones = [bone.path_from_id("matrix") for bone in obj.pose.bones] if obj.pose else []
        for path in ("dimensions", "matrix_world", *bones):
            target = curve.driver.variables.new().targets[0]
            target.id = obj
            target.data_path = f"{path}[0]" if path == "dimensions" else f"{path}[0][0]"
    return watcher
