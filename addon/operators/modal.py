"""Long work that runs step by step from the interface, until it is done or Esc is pressed."""

from collections.abc import Generator
from contextlib import ExitStack
from inspect import GEN_CLOSED, getgeneratorstate
from typing import Any

import bpy
from bpy.types import Event, Operator

from ..blender.errors import SceneError
from ..blender.temporary_changes import add_hooks
from ..tools import ui_state
from ..tools.background_bake import READING, Progress
from ..tools.live import mode
from .base import TumbleOperator

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "MOUSEMOVE")
_IDLE = ("TIMER", "MOUSEMOVE", "INBETWEEN_MOUSEMOVE", "NONE")

_ending = ExitStack()
"""What must be done to end the one operator that may be running."""
_running: dict[type, Progress] = {}
"""That operator's class, with its latest progress."""


class ModalOperator(TumbleOperator):
    step_interval = 0.05
    status_prefix, cancel_message = "", "Cancelled"
    error_level: Any = "ERROR"
    escape_hint = "Esc to cancel"

    def steps(self, context: Any) -> Generator[Progress, None, Any]:
        raise NotImplementedError

    def announce(self, scene: Any, report: Any, /) -> None:
        """Say what the last step returned."""

    def finish(self, context: Any, report: Any) -> set[Any]:
        self.announce(context.scene, report)
        return {"FINISHED"}

    @classmethod
    def progress(cls) -> Progress | None:
        """While an operator of this class runs from the interface."""
        return next((each for kind, each in _running.items() if issubclass(kind, cls)), None)

    @classmethod
    def unregister(cls) -> None:
        _stop()  # Blender drops a running operator without cancelling it.

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if bpy.app.background or context.window is None:
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        _stop()
        self._steps, manager = self.steps(context), context.window_manager
        timer = manager.event_timer_add(self.step_interval, window=context.window)
        _ending.callback(_set_progress, type(self), context.workspace, None)
        _ending.callback(manager.event_timer_remove, timer)
        _ending.callback(self._steps.close)
        # Another window can still undo, which frees the data that the steps hold.
        on = bpy.app.handlers
        add_hooks(_ending, (on.undo_pre, _stop), (on.redo_pre, _stop))
        add_hooks(_ending, (on.save_pre, _stop_before_save))
        manager.modal_handler_add(self)
        _set_progress(type(self), context.workspace, READING)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Event) -> set[Any]:
        is_over = getgeneratorstate(self._steps) == GEN_CLOSED
        if is_over or (event.type == "ESC" and _running[type(self)].can_stop):
            if not is_over:
                _stop()
            self.inform(self.cancel_message)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return _only_navigation(event)
        running = False
        try:
            _set_progress(type(self), context.workspace, next(self._steps))
            running = True
            if _holds_scene():
                ui_state.hold_windows()
        except StopIteration as end:
            return self.finish(context, end.value)
        except SceneError as error:
            self.report({self.error_level}, str(error))
            return {"CANCELLED"}
        finally:
            if not running:
                _stop()
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        _stop()


class TUMBLE_OT_hold_window(Operator):
    bl_idname = "tumble.hold_window"
    bl_label = "Hold Window"
    bl_description = "Keep this window from editing a scene that is being read or keyed"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, event: Event) -> set[Any]:
        self._timer = context.window_manager.event_timer_add(0.05, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Event) -> set[Any]:
        if mode.holds_scene() and event.type.startswith(_IDLE):
            # A mouse move may be dragging a slider, and a timer playing the animation.
            running = (each.bl_idname for each in context.window.modal_operators if each)
            turns_view = "MOVE" in event.type and any("VIEW3D_OT" in name for name in running)
            return {"PASS_THROUGH" if turns_view else "RUNNING_MODAL"}
        mode.stop_reading()  # Live gives way to the artist.
        if _holds_scene():
            return _only_navigation(event)
        self.cancel(context)
        return {"CANCELLED", "PASS_THROUGH"}

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)


def _only_navigation(event: Event) -> set[Any]:
    """The view may move, but an edit now would not match what was captured."""
    return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}


def _holds_scene() -> bool:
    return any(progress.holds_scene for progress in _running.values())


def _stop_before_save(*_: object) -> None:
    if _holds_scene():
        _stop()


def _stop(*_: object) -> None:
    _ending.close()


def _set_progress(kind: type[ModalOperator], workspace: Any, progress: Progress | None) -> None:
    if progress is not None and _running.get(kind) == progress:
        return
    _running.clear()
    line = None
    if progress is not None:
        _running[kind] = progress
        line = kind.status_prefix + progress.text + f". {kind.escape_hint}" * progress.can_stop
    if workspace is not None:
        workspace.status_text_set(line)
    ui_state.redraw()
