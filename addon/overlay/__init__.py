"""Colliders, joints and gizmos in the viewport."""

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Scene, SpaceView3D

from ..blender.pose_override import is_overriding
from ..blender.registration import classes_in
from ..blender.temporary_changes import add_hooks, stop_timer
from ..tools.ui_state import is_locked
from . import aiming, drawing, paths, takes
from .draw_cache import draw_caches

CLASSES = classes_in(__name__, ["gizmos"])
_DRAWERS: dict[Any, Any] = {
    takes.draw_trajectories: "POST_VIEW",
    aiming.draw_throws: "POST_VIEW",
    drawing.draw: "POST_VIEW",
    paths.draw_paths: "POST_VIEW",
    paths.draw_path_labels: "POST_PIXEL",
    takes.draw_numbers: "POST_PIXEL",
    aiming.draw_misses: "POST_PIXEL",
}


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


def register(stack: ExitStack) -> None:
    stack.callback(drawing.redraw_viewports)
    stack.callback(_forget)
    stack.callback(stop_timer, drawing.redraw_viewports)
    add_hooks(
        stack,
        (handlers.depsgraph_update_post, _note_edits),
        (handlers.undo_post, _note_undo),
        (handlers.redo_post, _note_undo),
        (handlers.load_pre, _forget),
    )
    for draw, when in _DRAWERS.items():
        drawer = SpaceView3D.draw_handler_add(draw, (), "WINDOW", when)
        stack.callback(SpaceView3D.draw_handler_remove, drawer, "WINDOW")
