"""Bake, Clear and Export."""

import time
from typing import Any

import bpy
from bpy.types import Event

from ..bake.job import BakeReport, bake, bake_frames
from ..bake.stash import clear_bake, is_baked
from ..basics.errors import SceneError
from ..basics.units import baked_frames
from ..properties.access import is_simulated
from .base import TumbleOperator

_SLICE = 0.1
"""Seconds of simulating between redraws."""
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "MOUSEMOVE")
_MOST_WARNINGS = 20
_MOST_BREAKS = 3


class TUMBLE_OT_bake(TumbleOperator):
    bl_idname = "tumble.bake"
    bl_label = "Bake"
    bl_description = "Simulate the scene's frame range and key the result, replacing any old bake"
    bl_options = {"UNDO"}

    progress: tuple[int, int] | None = None
    """Frames done and in all, while a bake runs from the interface."""

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if TUMBLE_OT_bake.progress is not None:
            return "A bake is running"
        if not any(map(is_simulated, context.scene.objects)):
            return "Make an object active, or add a ragdoll"
        return None

    def run(self, context: Any) -> None:
        self._announce(bake(context.scene))

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if bpy.app.background or context.window is None:
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._steps = bake_frames(context.scene)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        _show(context, (0, len(baked_frames(context.scene))))
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Event) -> set[Any]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, "Bake cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            # The view may move, but an edit now would not match what was captured.
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
        running = False
        try:
            self._advance(context)
            running = True
        except StopIteration as end:
            self._announce(end.value)
            return {"FINISHED"}
        except SceneError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        finally:
            if not running:
                self.cancel(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        _show(context, None)

    def _advance(self, context: Any) -> None:
        until = time.perf_counter() + _SLICE
        progress = next(self._steps)
        while time.perf_counter() < until:
            progress = next(self._steps)
        _show(context, progress)

    def _announce(self, report: BakeReport) -> None:
        bodies = f"{report.bodies} {'body' if report.bodies == 1 else 'bodies'}"
        self.report({"INFO"}, f"Baked {bodies}, {report.frames} frames, in {report.seconds:.1f} s")
        if report.breaks:
            named = [
                f'"{each.joint}" on frame {each.frame}' for each in report.breaks[:_MOST_BREAKS]
            ]
            others = len(report.breaks) - len(named)
            self.report(
                {"INFO"}, f"Broke {', '.join(named)}{f' and {others} more' if others else ''}"
            )
        # Last, so that the status bar is left showing one.
        for warning in report.warnings[:_MOST_WARNINGS]:
            self.report({"WARNING"}, warning)
        if len(report.warnings) > _MOST_WARNINGS:
            self.report({"WARNING"}, f"{len(report.warnings)} warnings. See Problems")


def _show(context: Any, progress: tuple[int, int] | None) -> None:
    TUMBLE_OT_bake.progress = progress
    if context.workspace is not None:
        text = "Baking frame {} of {}. Esc to cancel".format(*progress) if progress else None
        context.workspace.status_text_set(text)
    redraw_panels(context)


def redraw_panels(context: Any) -> None:
    for area in context.screen.areas if context.screen else ():
        for region in area.regions:
            if region.type == "UI" or area.type == "PROPERTIES":
                region.tag_redraw()


class TUMBLE_OT_clear_bake(TumbleOperator):
    bl_idname = "tumble.clear_bake"
    bl_label = "Clear Bake"
    bl_description = "Remove the baked keys, and bring back each object's own place and animation"
    bl_options = {"UNDO"}

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        # The panel greys this button itself, so that a script may clear without asking first.
        return cls.bl_description if is_baked(context.scene) else "Nothing is baked"

    def run(self, context: Any) -> None:
        clear_bake(context.scene)
