"""While an object's pieces are baked, the object itself is hidden. Nothing else of it changes."""

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from bpy.types import Object, Scene

from ...blender import actions
from ...blender.errors import SceneError
from ...blender.evaluation import view_layer_of
from ...properties.access import is_hidden_source, piece_objects_of, tumble_of
from .ownership import is_generated


@contextmanager
def hiding(scene: Scene, sources: Iterable[Object], keep: Container[Object] = ()) -> Iterator[None]:
    """Meanwhile only those in `keep` are hidden, and in the end these too, or after an error those
    that were."""
    hidden: Iterable[Object] = [o for o in scene.objects if is_hidden_source(o) and o not in keep]
    for obj in hidden:
        _show(scene, obj)
    try:
        yield
        hidden = sources
    finally:
        for obj in hidden:
            _hide(scene, obj)


def show_all(scene: Scene, keep: Container[Object] = ()) -> None:
    with hiding(scene, (), keep):
        pass


def source_of_piece(scene: Scene, obj: Object) -> Object | None:
    return piece_objects_of(scene).get(obj) if is_generated(obj) else None


def select_source(scene: Scene, piece: Object) -> Object:
    """Show in the viewport the object that a baked piece was made from, and select only that."""
    layer: Any = view_layer_of(scene)
    source = source_of_piece(scene, piece)
    if source is None or source.name not in layer.objects:
        raise SceneError(f'"{piece.name}" is no piece of an object in this view layer', piece)
    for obj in list(layer.objects.selected):
        obj.select_set(False, view_layer=layer)
    source.hide_set(False, view_layer=layer)
    source.select_set(True, view_layer=layer)
    layer.objects.active = source
    return source


def render_switches(obj: Object) -> list[Any]:
    return [each for each in actions.fcurves_and_drivers(obj) if each.data_path == "hide_render"]


def _hide(scene: Scene, obj: Object) -> None:
    note = tumble_of(obj).known_visibility
    note.is_set, note.was_rendered, note.was_selected = (
        True,
        not obj.hide_render,
        obj.select_get(view_layer=view_layer_of(scene)),
    )
    for place, curve in enumerate(render_switches(obj)):
        if not curve.mute:
            note.curves.add().index, curve.mute = place, True
    obj.hide_render = True
    for layer in scene.view_layers:
        if obj.name in layer.objects and obj.mode == "OBJECT":  # Not while it is being edited.
            if obj.hide_get(view_layer=layer):
                note.hidden_in.add().name = layer.name
            obj.hide_set(True, view_layer=layer)


def _show(scene: Scene, obj: Object) -> None:
    note = tumble_of(obj).known_visibility
    obj.hide_render &= not note.was_rendered
    muted = {each.index for each in note.curves}
    for place, curve in enumerate(render_switches(obj)):
        curve.mute &= place not in muted
    for layer in scene.view_layers:
        if obj.name in layer.objects and layer.name not in note.hidden_in:
            obj.hide_set(False, view_layer=layer)
    if note.was_selected and obj.name in view_layer_of(scene).objects:
        obj.select_set(True, view_layer=view_layer_of(scene))
    tumble_of(obj).property_unset("known_visibility")
