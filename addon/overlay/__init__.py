"""Colliders, joints and gizmos in the viewport."""

from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Scene, SpaceView3D

from ..live.flash import is_flashing
from ..live.interface import is_locked
from . import album, characters, drawing, gizmos, panels

_CLASSES: tuple[Any, ...] = (*panels.CLASSES, *gizmos.CLASSES)
_painters: list[Any] = []


@handlers.persistent
def _note_edits(scene: Scene, depsgraph: Depsgraph) -> None:
    # A render or an export reports from its own thread.
    if depsgraph.mode == "VIEWPORT" and not is_locked() and not is_flashing():
        album.note_edits(scene, depsgraph)


@handlers.persistent
def _note_undo(*_arguments: object) -> None:
    album.doubt_all()


@handlers.persistent
def _forget(*_arguments: object) -> None:
    album.forget_all()
    characters.forget_all()


_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.depsgraph_update_post, _note_edits),
    (handlers.undo_post, _note_undo),
    (handlers.redo_post, _note_undo),
    (handlers.load_pre, _forget),
)


def register() -> None:
    for item in _CLASSES:
        bpy.utils.register_class(item)
    for listeners, handler in _HANDLERS:
        listeners.append(handler)
    _painters.append(SpaceView3D.draw_handler_add(drawing.draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_painters.pop(), "WINDOW")
    if bpy.app.timers.is_registered(drawing.redraw):
        bpy.app.timers.unregister(drawing.redraw)
    for listeners, handler in _HANDLERS:
        listeners.remove(handler)
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
    _forget()
    drawing.redraw()
