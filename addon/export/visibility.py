"""On which frames each object is seen, and how a file is made to hide it on the others."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, LayerCollection, Object, Scene, ViewLayer

from ...solver.algebra.arrays import Flags
from ..blender import actions
from ..blender.matrices import HIDDEN_SCALE
from ..blender.scene_settings import scene_frames
from ..blender.temporary_changes import restore_later, set_temporarily

_SWITCHES = ("hide_render", "hide_viewport")


def in_rendered_collections(layer: ViewLayer) -> set[Object]:
    def below(branch: LayerCollection) -> Iterator[Object]:
        if not branch.collection.hide_render:
            yield from () if branch.exclude else branch.collection.objects
            for child in branch.children:
                yield from below(child)

    return set(below(layer.layer_collection))


def animated_switches(obj: Object) -> list[FCurve]:
    curves = actions.fcurves_and_drivers(obj)
    return [each for each in curves if each.data_path in _SWITCHES and not each.mute]


def reveal(stack: ExitStack, scene: Scene, objects: list[Object]) -> dict[Object, Flags]:
    """Show them all, since Blender does not evaluate what is hidden. Returns on which frames
    their own switches showed them. The viewport's switch counts only if it is animated."""
    frames = scene_frames(scene)
    shown = {obj: np.full(len(frames), True) for obj in objects}
    animated = []
    for obj in objects:
        curves = animated_switches(obj)
        animated += [(obj, curve) for curve in curves]
        paths = {curve.data_path for curve in curves}
        if "hide_render" not in paths:
            shown[obj] &= not obj.hide_render
        if "hide_viewport" not in paths:
            set_temporarily(stack, obj, "hide_viewport", False)
        for name in paths:
            restore_later(stack, obj, name)
        if obj.hide_get():
            stack.callback(obj.hide_set, True)
            obj.hide_set(False)
    for index, frame in enumerate(frames if animated else ()):
        scene.frame_set(frame)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        for obj, curve in animated:
            shown[obj][index] &= not getattr(obj.evaluated_get(depsgraph), curve.data_path)
    for _, curve in animated:
        set_temporarily(stack, curve, "mute", True)
    for obj in objects:
        for name in _SWITCHES:
            set_temporarily(stack, obj, name, False)
    return shown


def shrink_while_hidden(scene: Scene, obj: Object, shown: Flags) -> None:
    """Scale a stand-in to a point while it is hidden."""
    limit: Any = obj.constraints.new("LIMIT_SCALE")
    limit.use_max_x = limit.use_max_y = limit.use_max_z = True
    limit.max_x = limit.max_y = limit.max_z = HIDDEN_SCALE
    curve = limit.driver_add("influence")
    curve.driver.expression = "frame"
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    curve.keyframe_points.clear()
    for index in (0, *change_indices(shown)):
        key = curve.keyframe_points.insert(scene.frame_start + index, float(not shown[index]))
        key.interpolation = "CONSTANT"


def change_indices(flags: Flags) -> list[int]:
    """The indices that differ from the one before."""
    return [int(index) + 1 for index in np.flatnonzero(flags[1:] != flags[:-1])]
