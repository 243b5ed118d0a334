"""What simulates without baking: Live, takes, Aim, Settle, Learn Limits, Drive It and posing."""

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Scene

from ...solver.compiling import provider
from ..bake import clear, clips, finalize, pipeline, selected_only
from ..blender.temporary_changes import add_hooks, stop_timer
from . import background_bake, ui_state
from .aiming.attempts import discard_miss
from .bake_status import datablock_inputs, edit_tracking, fingerprints, status
from .live import current_recording, mode, shared_run
from .takes import take_store

_POLL_INTERVAL = 0.5


@persistent
def _after_update(scene: Scene, depsgraph: Depsgraph) -> None:
    """Blender does not call this during playback."""
    if ui_state.is_edit():
        edit_tracking.note_update(scene, depsgraph)
        clips.note_update(depsgraph)
        datablock_inputs.note_edits(depsgraph)
        status.invalidate()
        mode.note_update(scene, depsgraph)
        take_store.schedule_check()


@persistent
def _after_undo(scene: Scene, *_: object) -> None:
    edit_tracking.after_undo(scene)
    current_recording.forget_all()
    datablock_inputs.forget_digests()
    status.invalidate()
    take_store.schedule_check()


@persistent
def _reset(*_: object) -> None:
    edit_tracking.forget()
    mode.stop_live()
    shared_run.shut_down()
    current_recording.forget_all()
    datablock_inputs.forget_digests()
    status.forget()
    take_store.forget_all()
    discard_miss()


def _after_finalizing(scene: Scene) -> None:
    if mode.is_live(scene):
        mode.stop_live()
    current_recording.set_current_recording(scene)
    take_store.discard_takes(scene)


def _watch_compile() -> float | None:
    if provider.is_compiling():
        return _POLL_INTERVAL
    ui_state.redraw(views=True)
    return None


def register(stack: ExitStack) -> None:
    handlers = bpy.app.handlers
    add_hooks(
        stack,
        (handlers.depsgraph_update_post, _after_update),
        (handlers.undo_post, _after_undo),
        (handlers.redo_post, _after_undo),
        (handlers.load_pre, _reset),
        (handlers.load_post, edit_tracking.after_load),
        (handlers.save_pre, edit_tracking.key_pending_moves),
        (pipeline.recording_sources, background_bake.preview_recording),
        (selected_only.unchanged_checks, background_bake.unchanged_objects),
        (pipeline.after_bake, fingerprints.record_fingerprints),
        (pipeline.after_bake, status.note_bake),
        (clear.after_clear, current_recording.set_current_recording),
        (finalize.after_finalize, _after_finalizing),
    )
    stack.callback(datablock_inputs.forget_types)
    stack.callback(_reset)
    stack.callback(stop_timer, _watch_compile)  # The compile goes on, for the next start.
    stack.callback(setattr, provider, "calls_wait", True)
    provider.calls_wait = bpy.app.background  # A window never waits for the compile.
    if provider.is_compiling():
        bpy.app.timers.register(_watch_compile, first_interval=_POLL_INTERVAL, persistent=True)
