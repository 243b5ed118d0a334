"""Change modes for a while, and leave the artist's mode and selection as they were."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene, ViewLayer

from .views import view_layer_of


@contextmanager
def in_object_mode(layer: ViewLayer) -> Iterator[None]:
    """The context must be that layer's. Every object that was in the mode returns to it."""
    active: Any = layer.objects.active
    mode, selected = active.mode, set(layer.objects.selected)
    sharing = {obj for obj in layer.objects if obj.mode == mode}
    odd = sharing ^ selected if mode == "EDIT" else set()
    sculpts_freely = active.use_dynamic_topology_sculpting
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        for obj in odd:
            obj.select_set(obj in sharing, view_layer=layer)
        bpy.ops.object.mode_set(mode=mode)
        for obj in odd:
            obj.select_set(obj in selected, view_layer=layer)
        if sculpts_freely and not active.use_dynamic_topology_sculpting:
            bpy.ops.sculpt.dynamic_topology_toggle()


@contextmanager
def editing_bones(scene: Scene, armature: Object) -> Iterator[None]:
    """Bones can be made only in Edit Mode, which takes in every selected armature."""
    layer = view_layer_of(scene)
    active, selected = layer.objects.active, list(layer.objects.selected)
    mode: Any = active.mode if active else "OBJECT"
    with bpy.context.temp_override(scene=scene, view_layer=layer):
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        scene.collection.objects.link(armature)  # The active collection may be hidden.
        for obj in selected:
            obj.select_set(False, view_layer=layer)
        layer.objects.active = armature
        bpy.ops.object.mode_set(mode="EDIT")
        try:
            yield
        finally:
            bpy.ops.object.mode_set(mode="OBJECT")
            scene.collection.objects.unlink(armature)
            for obj in selected:
                obj.select_set(True, view_layer=layer)
            layer.objects.active = active
            if mode != "OBJECT":
                bpy.ops.object.mode_set(mode=mode)
