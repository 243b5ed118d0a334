"""Change modes for a while, and leave the artist's mode and selection as they were."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene, ViewLayer

from .errors import SceneError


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
def temporary_scene() -> Iterator[Scene]:
    """An empty scene as the context's, for operators that go by the selection or the mode."""
    scene = bpy.data.scenes.new("Tumble Workbench")
    try:
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            yield scene
    finally:
        bpy.data.scenes.remove(scene)


@contextmanager
def as_active_object(bare: Scene, obj: Object) -> Iterator[None]:
    """As the active object, and shown, since operators refuse a hidden one."""
    hidden = obj.hide_viewport
    if hidden:
        obj.hide_viewport = False
    bare.collection.objects.link(obj)
    try:
        bare.view_layers[0].objects.active = obj
        with bpy.context.temp_override(object=obj, active_object=obj):
            yield
    finally:
        bare.collection.objects.unlink(obj)
        if hidden:
            obj.hide_viewport = True


@contextmanager
def editing_bones(armature: Object) -> Iterator[None]:
    """Bones can be made only in Edit Mode, which would take in the artist's selection."""
    with temporary_scene() as bare, as_active_object(bare, armature):
        bpy.ops.object.mode_set(mode="EDIT")
        try:
            yield
        finally:
            bpy.ops.object.mode_set(mode="OBJECT")


def check_not_tweaking(block: Object | Scene) -> None:
    """In Tweak Mode, its action cannot be changed."""
    if block.animation_data and block.animation_data.use_tweak_mode:
        obj = block if isinstance(block, Object) else None
        raise SceneError(f'"{block.name}" has an NLA strip in Tweak Mode. Leave Tweak Mode', obj)
