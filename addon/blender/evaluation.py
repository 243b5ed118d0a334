"""Have Blender evaluate a scene on any frame, with its hidden objects, and lose no unkeyed edit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import count
from typing import Any

import bpy
from bpy.types import Object, Scene, ViewLayer

from . import actions
from .actions import animated_paths
from .scene_settings import baked_frames
from .temporary_changes import add_hooks, restore_frame_later

_SHAPELESS = ("EMPTY", "ARMATURE", "CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER")

preview_hiders: list[Callable[[], AbstractContextManager[None]]] = []
"""There is one while Live is on."""


@contextmanager
def without_preview() -> Iterator[None]:
    """For tools that read a scene: Live's poses are taken off it meanwhile."""
    with ExitStack() as stack:
        for hidden in preview_hiders[:]:
            stack.enter_context(hidden())
        yield


def scene_of(obj: Object) -> Scene:
    """The current one, unless the object is only in others."""
    scene: Any = bpy.context.scene
    homes = obj.users_scene
    return scene if scene in homes or not homes else homes[0]


def view_layer_of(scene: Scene) -> ViewLayer:
    current = bpy.context.view_layer
    return current if current and bpy.context.scene == scene else scene.view_layers[0]


def refresh_frame(scene: Scene) -> None:
    """Play the current frame again, so that everything shows its present animation."""
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


@contextmanager
def scene_context(scene: Scene, objects: Iterable[Object]) -> Iterator[None]:
    """The scene is the context's, and these are evaluated with it even where they are hidden.

    Otherwise they would be wherever they were last shown, or at the origin in a fresh file.
    """
    layer = view_layer_of(scene)
    with bpy.context.temp_override(scene=scene, view_layer=layer):
        bpy.context.evaluated_depsgraph_get()
        with evaluate_hidden(scene, objects):
            bpy.context.evaluated_depsgraph_get()
            yield


@contextmanager
def evaluate_hidden(scene: Scene, objects: Iterable[Object]) -> Iterator[None]:
    """Blender evaluates a hidden object only if a visible one depends on it, so make one that
    does. Unhiding would not reach keyed visibility or excluded collections."""
    layer = view_layer_of(scene)
    hidden = [
        obj
        for obj in objects
        if not obj.visible_get(view_layer=layer) or "hide_viewport" in animated_paths(obj)
    ]
    if not hidden:
        yield
        return
    watcher = bpy.data.objects.new("Tumble Watcher", None)
    try:
        scene.collection.objects.link(watcher)
        _depend_on(watcher, hidden)
        yield
    finally:
        bpy.data.objects.remove(watcher)


def _depend_on(watcher: Object, objects: list[Object]) -> None:
    curve: Any = watcher.driver_add("empty_display_size")
    curve.driver.type, numbers = "SUM", count()
    for obj in objects:
        bones = obj.pose.bones if obj.pose else ()
        paths = [f"{bone.path_from_id('matrix')}[0][0]" for bone in bones]
        # Blender complains on the console of a size that no geometry gives.
        if obj.modifiers or obj.type not in _SHAPELESS:
            paths.append("dimensions[0]")
        for path in ("matrix_world[0][0]", *paths):
            variable = curve.driver.variables.new()
            # Blender's own search for a free name takes minutes among thousands.
            variable.name = f"v{next(numbers)}"
            variable.targets[0].id, variable.targets[0].data_path = obj, path


@contextmanager
def on_first_frame(scene: Scene) -> Iterator[None]:
    """Changing the frame drops whatever is not keyed yet, so it is changed only if need be."""
    with ExitStack() as stack:
        if scene.frame_current_final == (first := baked_frames(scene).start):
            view_layer_of(scene).update()
        else:
            restore_frame_later(stack, scene)
            scene.frame_set(first)
        yield


def play_frame(scene: Scene, frame: int) -> dict[Any, bool]:
    """Go to it. Returns what Blender evaluated again, and whether that took in its geometry."""
    updated: dict[Any, bool] = defaultdict(bool)

    def note(_scene: Scene, depsgraph: Any) -> None:
        for each in depsgraph.updates:
            updated[each.id.original] |= each.is_updated_geometry

    with ExitStack() as stack:
        add_hooks(stack, (bpy.app.handlers.frame_change_post, note))
        scene.frame_set(frame)
    return updated


_ANIMATED = """objects scenes meshes curves lattices metaballs armatures shape_keys cameras lights
materials worlds textures node_groups particles speakers"""


def keeping_unkeyed() -> AbstractContextManager[None]:
    """So that the artist can pose something, wait, and still key it."""
    return keeping_values(_keyed_settings())


@contextmanager
def keeping_values(settings: Iterable[tuple[Any, str]]) -> Iterator[None]:
    held = [(owner, name, _value(owner, name)) for owner, name in settings]
    try:
        yield
    finally:
        for owner, name, value in held:
            if _value(owner, name) != value:
                if name.startswith("["):
                    owner[bpy.utils.unescape_identifier(name[2:-2])] = value
                    owner.id_data.update_tag()
                else:
                    setattr(owner, name, value)


def _keyed_settings() -> Iterator[tuple[Any, str]]:
    blocks = [block for kind in _ANIMATED.split() for block in getattr(bpy.data, kind)]
    trees = [getattr(block, "node_tree", None) for block in blocks]
    for block in (each for each in (*blocks, *trees) if each and each.animation_data):
        yield from settings_at(
            block, {each.data_path for each in actions.all_played_fcurves(block)}
        )


def settings_at(block: Any, paths: Iterable[str]) -> Iterator[tuple[Any, str]]:
    """The owner and the name of the property at each data path."""
    for path in paths:
        is_custom = path.endswith('"]')
        above, _, name = path.rpartition('["' if is_custom else ".")
        with suppress(ValueError):  # A curve may lead nowhere.
            block.path_resolve(path)
            yield block.path_resolve(above) if above else block, '["' * is_custom + name


def _value(owner: Any, name: str) -> Any:
    value = owner.path_resolve(name)
    return value if isinstance(value, str | int | float | set) else tuple(value)
