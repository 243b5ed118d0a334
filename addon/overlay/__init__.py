"""Colliders, joints and gizmos in the viewport."""

from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Scene, SpaceView3D

from ..blender.registration import classes_in
from ..tools.live.pose_override import is_overriding
from ..tools.live.ui_state import is_locked
from . import drawing, takes
from .draw_cache import draw_caches

CLASSES = classes_in(__name__, ["gizmos"])
_drawers: list[Any] = []


@handlers.persistent
def _note_edits(scene: Scene, depsgraph: Depsgraph) -> None:
    cache = draw_caches.get(scene.session_uid)
    # A render or an export reports from its own thread.
    if cache and depsgraph.mode == "VIEWPORT" and not is_locked() and not is_overriding():
        cache.note_edits(depsgraph)


@handlers.persistent
def _note_undo(*_arguments: object) -> None:
    for cache in draw_caches.values():
        cache.stale = True


@handlers.persistent
def _forget(*_arguments: object) -> None:
    draw_caches.clear()


_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.depsgraph_update_post, _note_edits),
    (handlers.undo_post, _note_undo),
    (handlers.redo_post, _note_undo),
    (handlers.load_pre, _forget),
)


def register() -> None:
    for listeners, handler in _HANDLERS:
        listeners.append(handler)
    for draw in (takes.draw_trajectories, drawing.draw):
        _drawers.append(SpaceView3D.draw_handler_add(draw, (), "WINDOW", "POST_VIEW"))
    _drawers.append(SpaceView3D.draw_handler_add(takes.draw_numbers, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _drawers:
        SpaceView3D.draw_handler_remove(_drawers.pop(), "WINDOW")
    if bpy.app.timers.is_registered(drawing.redraw_viewports):
        bpy.app.timers.unregister(drawing.redraw_viewports)
    for listeners, handler in _HANDLERS:
        listeners.remove(handler)
    _forget()
    drawing.redraw_viewports()
