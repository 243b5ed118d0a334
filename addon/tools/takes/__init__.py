"""Shots and recordings as files, and takes to compare and choose from."""

from contextlib import ExitStack
from typing import Any

from bpy.app import handlers

from ...bake import finalize
from ...blender.temporary_changes import add_hooks
from . import take_store


def register(stack: ExitStack) -> None:
    stack.callback(take_store.forget_all)
    add_hooks(
        stack,
        (handlers.depsgraph_update_post, take_store.note_edit),
        (handlers.undo_post, take_store.note_edit),
        (handlers.redo_post, take_store.note_edit),
        (handlers.load_pre, take_store.forget_all),
        (finalize.after_finalize, take_store.discard_takes),
    )
