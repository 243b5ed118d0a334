"""Shots and recordings as files, and takes to compare and choose from."""

from typing import Any

from bpy.app import handlers
from bpy.types import SpaceView3D

from ...bake import pipeline
from ..live.ui_state import is_edit
from . import drawing, take_store

_painters: list[Any] = []


@handlers.persistent
def _doubt(*_: object) -> None:
    if is_edit():
        take_store.schedule_check()


@handlers.persistent
def _forget(*_: object) -> None:
    take_store.forget_all()


def _hooks() -> list[tuple[Any, Any]]:
    return [
        (handlers.depsgraph_update_post, _doubt),
        (handlers.undo_post, _doubt),
        (handlers.redo_post, _doubt),
        (handlers.load_pre, _forget),
        (pipeline.after_finalize, take_store.discard_takes),
    ]


def register() -> None:
    for hooks, hook in _hooks():
        hooks.append(hook)
    for painter, stage in ((drawing.draw_paths, "POST_VIEW"), (drawing.draw_numbers, "POST_PIXEL")):
        _painters.append(SpaceView3D.draw_handler_add(painter, (), "WINDOW", stage))


def unregister() -> None:
    while _painters:
        SpaceView3D.draw_handler_remove(_painters.pop(), "WINDOW")
    for hooks, hook in _hooks():
        hooks.remove(hook)
    take_store.forget_all()
