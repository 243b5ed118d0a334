"""Changes that last for a while, as for an export. Closing the stack undoes them."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import bpy
from bpy.types import Scene


def restore_later(stack: ExitStack, owner: Any, name: str) -> None:
    """Whatever happens to a property, it gets its present value back."""
    stack.callback(_set, owner, name, _copy_of(owner, name))


def set_temporarily(stack: ExitStack, owner: Any, name: str, value: Any) -> None:
    restore_later(stack, owner, name)
    _set(owner, name, value)


def restore_frame_later(stack: ExitStack, scene: Scene) -> None:
    stack.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)


def add_hooks(stack: ExitStack, *pairs: tuple[Any, Any]) -> None:
    """Each pair is a list of handlers, or a menu, and the function to append to it."""
    for hooks, hook in pairs:
        hooks.append(hook)
        stack.callback(hooks.remove, hook)


def register_classes(stack: ExitStack, classes: Iterable[Any]) -> None:
    for each in classes:
        bpy.utils.register_class(each)
        stack.callback(bpy.utils.unregister_class, each)


def add_property(stack: ExitStack, kind: type, name: str, declared: Any) -> None:
    setattr(kind, name, declared)
    stack.callback(delattr, kind, name)


def start_timer(timer: Any, delay: float = 0.0) -> None:
    """Unless it is running."""
    if not bpy.app.timers.is_registered(timer):
        bpy.app.timers.register(timer, first_interval=delay)


def stop_timer(timer: Any) -> None:
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)


def discard_new_data(stack: ExitStack) -> None:
    """What is made from now on is deleted, even if an exporter made it and then failed."""
    before = _blocks()
    stack.callback(lambda: bpy.data.batch_remove(list(_blocks() - before)))


def _copy_of(owner: Any, name: str) -> Any:
    value = getattr(owner, name)
    if name.startswith("matrix"):
        return value.copy()
    return value[:] if hasattr(value, "__len__") else value


def _set(owner: Any, name: str, value: Any) -> None:
    if _copy_of(owner, name) != value:  # Any assignment makes Blender drop its caches.
        setattr(owner, name, value)


def _blocks() -> set[Any]:
    kinds = ("objects", "meshes", "armatures", "actions", "node_groups", "collections")
    return {block for kind in kinds for block in getattr(bpy.data, kind)}
