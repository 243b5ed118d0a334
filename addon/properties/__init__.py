"""What a .blend stores, and its migrations."""

from collections.abc import Iterator
from contextlib import ExitStack
from inspect import get_annotations
from typing import Any

import bpy
from bpy.app import handlers

from ..blender.temporary_changes import add_hooks, add_property, register_classes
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


def register(stack: ExitStack) -> None:
    groups = (group for root in ROOTS.values() for group in _groups_in(root))
    register_classes(stack, dict.fromkeys(groups))
    for owner, root in ROOTS.items():
        add_property(stack, owner, "tumble", pointer("Tumble", type=root))
    bone_aliases.register(stack)
    bone_renames.listen()
    stack.callback(bone_renames.stop_listening)
    add_hooks(
        stack,
        (handlers.load_post, bone_renames.listen),
        (handlers.load_post, migrations.after_load),
        (handlers.load_post, bone_resizing.follow_resizing),
        (handlers.depsgraph_update_post, bone_resizing.after_update),
        (handlers.save_pre, migrations.before_save),
        (handlers.save_pre, library_overrides.before_save),
    )
