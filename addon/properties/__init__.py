"""What a .blend stores, and its migrations."""

from collections.abc import Iterator
from inspect import get_annotations
from typing import Any

import bpy
from bpy.app import handlers

from . import bone_aliases, bone_renames, bone_resizing, library_overrides, migrations
from .declarations import pointer
from .roots import ROOTS


def _groups_in(group: Any) -> Iterator[Any]:
    """It and all groups inside it, innermost first, as Blender must register them."""
    for declared in get_annotations(group).values():
        inner = declared.keywords.get("type")
        if inner is not None and issubclass(inner, bpy.types.PropertyGroup):
            yield from _groups_in(inner)
    yield group


_CLASSES = list(dict.fromkeys(group for root in ROOTS.values() for group in _groups_in(root)))
_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.load_post, bone_renames.listen),
    (handlers.load_post, migrations.after_load),
    (handlers.load_post, bone_resizing.follow_resizing),
    (handlers.depsgraph_update_post, bone_resizing.after_update),
    (handlers.save_pre, migrations.before_save),
    (handlers.save_pre, library_overrides.before_save),
)


def register() -> None:
    for group in _CLASSES:
        bpy.utils.register_class(group)
    for owner, root in ROOTS.items():
        owner.tumble = pointer("Tumble", type=root)
    bone_aliases.register()
    bone_renames.listen()
    for listeners, handler in _HANDLERS:
        listeners.append(handler)


def unregister() -> None:
    for listeners, handler in _HANDLERS:
        listeners.remove(handler)
    bone_renames.stop_listening()
    bone_aliases.unregister()
    for owner in ROOTS:
        del owner.tumble
    for group in reversed(_CLASSES):
        bpy.utils.unregister_class(group)
