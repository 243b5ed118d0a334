"""Shots and recordings as files, and takes to compare and choose from."""

from typing import Any

from bpy.app import handlers

from ...bake import finalize
from . import take_store

_HOOKS: tuple[tuple[Any, Any], ...] = (
    (handlers.depsgraph_update_post, take_store.note_edit),
    (handlers.undo_post, take_store.note_edit),
    (handlers.redo_post, take_store.note_edit),
    (handlers.load_pre, take_store.forget_all),
    (finalize.after_finalize, take_store.discard_takes),
)


def register() -> None:
    for hooks, hook in _HOOKS:
        hooks.append(hook)


def unregister() -> None:
    for hooks, hook in _HOOKS:
        hooks.remove(hook)
    take_store.forget_all()
