"""Long work that runs step by step from the interface, until it is done or Esc is pressed."""

from collections.abc import Generator
from contextlib import ExitStack
from inspect import GEN_CLOSED, getgeneratorstate
from typing import Any

import bpy
from bpy.types import Event

from ..basics.errors import SceneError
from ..live import interface
from ..live.background import Progress
from .base import TumbleOperator

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "MOUSEMOVE")

_ending = ExitStack()
"""What must be done to end the one operator that may be running."""


class SteppingOperator(TumbleOperator):
    gap = 0.05
    """Seconds between two steps."""
    stopped = "Cancelled"

    def begin(self, context: Any) -> Generator[Progress, None, Any]:
        raise NotImplementedError

    def announce(self, scene: Any, report: Any, /) -> None:
        """Say what the last step returned."""

    @classmethod
    def show(cls, progress: Progress | None) -> str | None:
        """Hand it to the panels, and return the status bar's line."""
        raise NotImplementedError

    @classmethod
    def unregister(cls) -> None:
        _stop()  # Blender drops a running operator without cancelling it.

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if bpy.app.background or context.window is None:
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        _stop()
        self._steps, manager = self.begin(context), context.window_manager
        timer = manager.event_timer_add(self.gap, window=context.window)
        _ending.callback(_show, type(self), context.workspace, None)
        _ending.callback(manager.event_timer_remove, timer)
        _ending.callback(self._steps.close)
        # Another window can still undo, which frees the data that the steps hold.
        for handlers in (bpy.app.handlers.undo_pre, bpy.app.handlers.redo_pre):
            handlers.append(_stop)
            _ending.callback(handlers.remove, _stop)
        manager.modal_handler_add(self)
        _show(type(self), context.workspace, Progress(0.0, "Reading the scene"))
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Event) -> set[Any]:
        is_over = getgeneratorstate(self._steps) == GEN_CLOSED
        if is_over or event.type == "ESC":
            if not is_over:
                _stop()
            self.report({"INFO"}, self.stopped)
            return {"CANCELLED"}
        if event.type != "TIMER":
            # The view may move, but an edit now would not match what was captured.
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
        running = False
        try:
            _show(type(self), context.workspace, next(self._steps))
            running = True
        except StopIteration as end:
            self.announce(context.scene, end.value)
            return {"FINISHED"}
        except SceneError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        finally:
            if not running:
                _stop()
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        _stop()


def _stop(*_: object) -> None:
    _ending.close()


def _show(kind: type[SteppingOperator], workspace: Any, progress: Progress | None) -> None:
    line = kind.show(progress)
    if workspace is not None:
        workspace.status_text_set(line and f"{line}. Esc to cancel")
    interface.redraw()
