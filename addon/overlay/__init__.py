"""Colliders, joints and gizmos in the viewport."""

from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Scene, SpaceView3D

from ..tools.live.pose_override import is_overriding
from ..tools.live.ui_state import is_locked
from . import bodies, draw_cache, drawing, gizmos, panels, takes

_CLASSES: tuple[Any, ...] = (*panels.CLASSES, *gizmos.CLASSES)
_painters: list[Any] = []


@handlers.persistent
def _note_edits(scene: Scene, depsgraph: Depsgraph) -> None:
    # A render or an export reports from its own thread.
    if depsgraph.mode == "VIEWPORT" and not is_locked() and not is_overriding():
        draw_cache.note_edits(scene, depsgraph)


@handlers.persistent
def _note_undo(*_arguments: object) -> None:
    draw_cache.mark_all_stale()


@handlers.persistent
def _forget(*_arguments: object) -> None:
    draw_cache.forget_all()
    bodies.forget_characters()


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
    for draw in (takes.draw_trajectories, drawing.draw):
        _painters.append(SpaceView3D.draw_handler_add(draw, (), "WINDOW", "POST_VIEW"))
    _painters.append(SpaceView3D.draw_handler_add(takes.draw_numbers, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _painters:
        SpaceView3D.draw_handler_remove(_painters.pop(), "WINDOW")
    if bpy.app.timers.is_registered(drawing.redraw_viewports):
        bpy.app.timers.unregister(drawing.redraw_viewports)
    for listeners, handler in _HANDLERS:
        listeners.remove(handler)
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
    _forget()
    drawing.redraw_viewports()
