"""Have Blender evaluate a scene on its first frame, and leave no trace."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Depsgraph, Object, Scene, ViewLayer

from ..blender.dependencies import Dependencies, hide_unrelated
from ..blender.evaluation import evaluate_hidden, view_layer_of, without_preview
from ..blender.geometry import instancers_at_origin
from ..blender.modes import in_object_mode
from ..blender.scene_settings import baked_frames
from ..blender.temporary_changes import restore_frame_later
from ..properties.access import has_collider
from .force_fields import shaped_fields
from .inputs import scene_inputs


@contextmanager
def evaluate_scene(
    scene: Scene, needed: Iterable[Object], frame: int | None = None, *, reads_meshes: bool = True
) -> Iterator[Depsgraph]:
    """The scene on a frame, by default its first. `needed`, and all that has a part in the
    simulation, are evaluated even where they are hidden. Other objects may not be. Only with
    `reads_meshes` can the geometry of instancers be read."""
    layer, needed = view_layer_of(scene), list(dict.fromkeys([*needed, *scene_inputs(scene)]))
    with ExitStack() as stack:
        stack.enter_context(without_preview())
        if bpy.context.scene != scene or bpy.context.view_layer != layer:
            stack.enter_context(bpy.context.temp_override(scene=scene, view_layer=layer))
        stack.enter_context(hide_unrelated(scene, needed))
        if _mode_affects_reading(layer, needed):
            stack.enter_context(in_object_mode(layer))
        # Adding or removing an object has Blender work out all relations again, which is slow in a
        # large scene. So they all come before it is first evaluated.
        stack.enter_context(evaluate_hidden(scene, needed))
        stand_ins = stack.enter_context(ExitStack())
        if reads_meshes:
            shown = [*filter(has_collider, needed), *shaped_fields(scene)]
            stand_ins.enter_context(instancers_at_origin(scene, shown))
        _catch_up(bpy.context.evaluated_depsgraph_get())
        restore_frame_later(stack, scene)
        stack.callback(stand_ins.close)
        scene.frame_set(baked_frames(scene).start if frame is None else frame)
        yield bpy.context.evaluated_depsgraph_get()


def _catch_up(depsgraph: Depsgraph) -> None:
    """A scene that a script's `frame_set` was the first to evaluate keeps the results from its
    objects, until they change."""
    evaluated: list[Any] = list(depsgraph.objects)
    if any(obj.matrix_world != obj.original.matrix_world for obj in evaluated):
        for obj in evaluated:
            obj.original.update_tag()
        depsgraph.update()


def _mode_affects_reading(layer: ViewLayer, needed: list[Object]) -> bool:
    """Whether the artist's mode could change what is read. Edit Mode skips some modifiers, shape
    keys and poses, and Sculpt Mode keeps its strokes to itself."""
    active = layer.objects.active
    switch: Any = bpy.ops.object.mode_set
    if active is None or active.mode in ("OBJECT", "POSE") or not switch.poll():
        return False
    related = Dependencies().sources(needed)
    worked_on: list[Any] = [obj for obj in layer.objects if obj.mode == active.mode]
    return any(
        obj.type != "MESH"
        or obj.mode == "SCULPT"
        or obj.data.users > 1
        or obj.data.shape_keys
        or obj.modifiers
        or obj.children
        or obj not in needed
        for obj in worked_on
        if obj.data in related
    )
