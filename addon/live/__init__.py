"""Simulate in the background, show the result without keys, and tell when a bake is stale."""

from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Scene

from ..bake import current, distant, job
from . import background, badge, compiling, contents, editing, inputs, interface, mode, runs, status


@persistent
def _after_update(scene: Scene, depsgraph: Depsgraph) -> None:
    """Blender does not call this during playback."""
    if interface.is_edit():
        editing.note_update(scene, depsgraph)
        contents.note_edits(depsgraph)
        badge.doubt()
        mode.note_update(scene, depsgraph)


@persistent
def _after_undo(scene: Scene, *_: object) -> None:
    editing.after_undo(scene)
    current.forget_all()
    contents.forget()
    badge.doubt()


@persistent
def _leave(*_: object) -> None:
    editing.forget()
    mode.stop_live()
    runs.shut_down()
    current.forget_all()
    contents.forget()
    badge.forget()


def _after_finalizing(scene: Scene) -> None:
    if mode.is_live(scene):
        mode.stop_live()
    current.set_current(scene, None)


def _hooks() -> list[tuple[Any, Any]]:
    handlers = bpy.app.handlers
    return [
        (handlers.depsgraph_update_post, _after_update),
        (handlers.undo_post, _after_undo),
        (handlers.redo_post, _after_undo),
        (handlers.load_pre, _leave),
        (handlers.load_post, editing.after_load),
        (handlers.save_pre, editing.hold_moves),
        (job.suppliers, background.previewed),
        (distant.judges, background.unchanged),
        (job.listeners, status.note_bake),
        (job.listeners, badge.note_fresh),
        (job.finalizers, _after_finalizing),
    ]


def register() -> None:
    for hooks, hook in _hooks():
        hooks.append(hook)
    compiling.register()


def unregister() -> None:
    compiling.unregister()
    _leave()
    inputs.forget_types()
    for hooks, hook in _hooks():
        hooks.remove(hook)
