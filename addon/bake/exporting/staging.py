"""Set a scene up for an exporter, and put everything back afterwards."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Scene

from ...basics import actions
from ...basics.editing import in_object_mode
from ...basics.previews import without_preview
from ...basics.views import view_layer_of


@contextmanager
def staged(scene: Scene, frames: range) -> Iterator[None]:
    """In Object Mode, on the first of `frames`, which are the scene's range for the while."""
    layer = view_layer_of(scene)
    with ExitStack() as stack:
        stack.enter_context(without_preview())
        stack.enter_context(bpy.context.temp_override(scene=scene, view_layer=layer))
        if layer.objects.active and layer.objects.active.mode != "OBJECT":
            stack.enter_context(in_object_mode(layer))
        stack.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        stack.callback(_set_range, scene, scene.frame_start, scene.frame_end)
        _set_range(scene, frames[0], frames[-1])
        # What is disabled in viewports is not evaluated, and would be written standing still.
        for block in (*scene.objects, *scene.collection.children_recursive):
            if block.hide_viewport and block.library is None:
                _set_for_now(stack, block, "hide_viewport", False)
        _lay_skid_marks(stack, scene)
        scene.frame_set(frames[0])
        yield


def _set_range(scene: Scene, first: int, last: int) -> None:
    if (scene.frame_start, scene.frame_end) != (first, last):
        scene.frame_start, scene.frame_end = first, last


def _set_for_now(stack: ExitStack, owner: Any, name: str, value: Any) -> None:
    stack.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def _lay_skid_marks(stack: ExitStack, scene: Scene) -> None:
    """A file cannot make a curve grow, and would hold it as it is before it is laid."""
    marks: list[Any] = [obj.data for obj in scene.objects if obj.type == "CURVE"]
    for mark in marks:
        if mark.animation_data and mark.library is None:
            for curve in actions.played_curves(mark.animation_data):
                if curve.data_path == "bevel_factor_end" and not curve.mute:
                    _set_for_now(stack, curve, "mute", True)
                    _set_for_now(stack, mark, "bevel_factor_end", 1)
