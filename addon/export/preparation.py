"""Set a scene up for an exporter, and put everything back afterwards."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import bpy
from bpy.types import Collection, Object, Scene, ViewLayer

from ...solver.algebra.arrays import Flags
from ..blender.evaluation import keeping_unkeyed, view_layer_of, without_preview
from ..blender.modes import in_object_mode
from ..blender.temporary_changes import discard_new_data, restore_frame_later, restore_later
from ..properties.access import armatures_of
from .replacements import Replacements, shows_geometry
from .stand_ins import replace_objects
from .subframe_keys import SubframeKeys, find_subframe_keys
from .visibility import in_rendered_collections, reveal, shrink_while_hidden

_SIMULATIONS = ("CLOTH", "DYNAMIC_PAINT", "PARTICLE_SYSTEM", "SOFT_BODY")


class ExportContent(NamedTuple):
    """What a format's writer is given."""

    scene: Scene
    """Its range is the clip's."""
    collection: Collection
    """The objects to write."""
    subframe_keys: list[SubframeKeys]
    shown: dict[Object, Flags]
    """On which frames, for the objects that are hidden on some. Their children are hidden too."""
    too_large: list[str]
    """The objects whose instances or deformation are left out."""


@contextmanager
def prepare_scene(
    scene: Scene, frames: range, only: list[Object] | None, *, has_skins: bool, caches_points: bool
) -> Iterator[ExportContent]:
    """In Object Mode, on the first of `frames`, which are the scene's range for the while.

    Whatever holds the objects in `only` is written as an Empty.
    """
    layer, start = view_layer_of(scene), scene.frame_start
    with ExitStack() as stack:
        enter_scene(stack, scene)
        stack.callback(_set_range, scene, scene.frame_start, scene.frame_end)
        _set_range(scene, frames[0], frames[-1])
        rendered = in_rendered_collections(layer)
        rendered &= rendered if only is None else set(only)
        objects = _with_parents_and_rigs(list(only or layer.objects))
        subframe_keys = list(find_subframe_keys(objects, frames))
        discard_new_data(stack)
        collection = bpy.data.collections.new(scene.name)
        scene.collection.children.link(collection)
        for obj in objects:
            collection.objects.link(obj)
            _keep_pose(stack, obj)
        layer.update()

        solid = [obj for obj in objects if shows_geometry(obj)]
        switches = reveal(stack, scene, [*solid, *filter(_only_holds, objects)])
        shown = {obj: switches[obj] & (obj in rendered and not _is_template(obj)) for obj in solid}
        for obj in set(objects) - rendered - switches.keys():
            if obj.type != "CAMERA":
                collection.objects.unlink(obj)
        _replay(scene, start, frames[0])
        replacements = Replacements(scene, shown, switches, has_skins, caches_points)
        unscalable = {keys.node.obj for keys in subframe_keys}
        shown = replace_objects(stack, scene, collection, replacements, unscalable)
        _replay(scene, start, frames[0])
        scene.frame_set(frames[0])
        for obj, flags in shown.items() if caches_points else ():
            shrink_while_hidden(scene, obj, flags)
        yield ExportContent(scene, collection, subframe_keys, shown, replacements.too_large)


def enter_scene(stack: ExitStack, scene: Scene) -> None:
    """Closing the stack gives back the artist's scene, mode, selection, frame and unkeyed pose."""
    layer = view_layer_of(scene)
    stack.enter_context(without_preview())
    if bpy.context.window:
        restore_later(stack, bpy.context.window, "scene")  # The glTF exporter switches it.
    stack.enter_context(bpy.context.temp_override(scene=scene, view_layer=layer))
    if layer.objects.active and layer.objects.active.mode != "OBJECT":
        stack.enter_context(in_object_mode(layer))
    stack.callback(_select, layer, list(layer.objects.selected), layer.objects.active)
    stack.enter_context(keeping_unkeyed())
    restore_frame_later(stack, scene)
    stack.callback(_replay, scene, scene.frame_start, scene.frame_current)


def _replay(scene: Scene, start: int, stop: int) -> None:
    """Any change to an object drops what Blender has simulated of it, unless that is baked."""
    if any(each.type in _SIMULATIONS for obj in scene.objects for each in obj.modifiers):
        for frame in range(start, stop):
            scene.frame_set(frame)


def _with_parents_and_rigs(objects: list[Object]) -> list[Object]:
    found = set(objects)
    for obj in objects:
        needed: set[Any] = {obj.parent, *armatures_of(obj)} - found - {None}
        objects += sorted(needed, key=lambda each: each.name)
        found |= needed
    return objects


def _only_holds(obj: Object) -> bool:
    return obj.type in ("EMPTY", "ARMATURE", "LATTICE") and not shows_geometry(obj)


def _is_template(obj: Object) -> bool:
    """It is seen only on its parent's vertices or faces."""
    return obj.parent is not None and obj.parent.instance_type in ("VERTS", "FACES")


def _keep_pose(stack: ExitStack, obj: Object) -> None:
    """Exporters switch these off, and leave them so if they fail."""
    if obj.type == "ARMATURE":
        restore_later(stack, obj.data, "pose_position")
    for modifier in obj.modifiers:
        restore_later(stack, modifier, "show_viewport")
        restore_later(stack, modifier, "show_render")


def _select(layer: ViewLayer, selected: list[Object], active: Object | None) -> None:
    """Blender deselects an object on a frame that hides it."""
    for obj in set(selected) - set(layer.objects.selected):
        obj.select_set(True, view_layer=layer)
    if layer.objects.active != active:
        layer.objects.active = active


def _set_range(scene: Scene, first: int, last: int) -> None:
    if (scene.frame_start, scene.frame_end) != (first, last):
        scene.frame_start, scene.frame_end = first, last
