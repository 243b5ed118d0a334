"""Bake and Clear."""

from collections.abc import Generator
from typing import Any

import bpy
from bpy.types import Event, Scene

from ..bake.job import BakeReport, bake
from ..bake.report import report_lines
from ..bake.stash import clear_bake, is_baked
from ..basics.errors import SceneError
from ..basics.units import metres_per_unit
from ..live import interface
from ..live.background import Progress, bake_in_background
from ..properties.access import is_simulated
from .base import TumbleOperator

_GAP = 0.05
"""Seconds between two looks at the simulation."""
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "MOUSEMOVE")
_MOST_WARNINGS = 20


class BackgroundOperator(TumbleOperator):
    """From the interface it runs step by step, with a bar in the Bake panel, until Esc."""

    doing, stopped = "Baking", "Bake cancelled"

    def steps(self, scene: Scene) -> Generator[Progress, None, Any]:
        raise NotImplementedError

    def announce(self, scene: Scene, report: Any) -> None:
        """Say what the last step returned."""

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if TUMBLE_OT_bake.progress is not None:
            return "A bake is running"
        if not any(map(is_simulated, context.scene.objects)):
            return "Make an object active, or add a ragdoll"
        return None

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if bpy.app.background or context.window is None:
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._steps = self.steps(context.scene)
        self._timer = context.window_manager.event_timer_add(_GAP, window=context.window)
        context.window_manager.modal_handler_add(self)
        _show(context, self.doing, Progress(0.0, "Reading the scene"))
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Event) -> set[Any]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, self.stopped)
            return {"CANCELLED"}
        if event.type != "TIMER":
            # The view may move, but an edit now would not match what was captured.
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
        running = False
        try:
            _show(context, self.doing, next(self._steps))
            running = True
        except StopIteration as end:
            self.announce(context.scene, end.value)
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
        _show(context, self.doing, None)


class TUMBLE_OT_bake(BackgroundOperator):
    bl_idname = "tumble.bake"
    bl_label = "Bake"
    bl_description = "Simulate the scene's frame range and key the result, replacing any old bake"
    bl_options = {"UNDO"}

    progress: Progress | None = None
    """While a bake runs from the interface."""

    @classmethod
    def unregister(cls) -> None:
        cls.progress = None

    def run(self, context: Any) -> None:
        self.announce(context.scene, bake(context.scene))

    def steps(self, scene: Scene) -> Generator[Progress, None, BakeReport]:
        return bake_in_background(scene)

    def announce(self, scene: Scene, report: BakeReport) -> None:
        announce_bake(self, scene, report)


def announce_bake(operator: Any, scene: Scene, report: BakeReport) -> None:
    # The status bar is left showing the last of these.
    for line in report_lines(report, metres_per_unit(scene)):
        operator.report({"INFO"}, line)
    bodies = f"{report.bodies} {'body' if report.bodies == 1 else 'bodies'}"
    operator.report({"INFO"}, f"Baked {bodies}, {report.frames} frames, in {report.seconds:.1f} s")
    announce_warnings(operator, report.warnings)


def announce_warnings(operator: Any, warnings: list[str]) -> None:
    for warning in warnings[:_MOST_WARNINGS]:
        operator.report({"WARNING"}, warning)
    if len(warnings) > _MOST_WARNINGS:
        operator.report({"WARNING"}, f"{len(warnings)} warnings. See Problems")


def _show(context: Any, doing: str, progress: Progress | None) -> None:
    TUMBLE_OT_bake.progress = progress
    if context.workspace is not None:
        text = f"{doing}: {progress.text}. Esc to cancel" if progress else None
        context.workspace.status_text_set(text)
    redraw_panels(context)


def redraw_panels(context: Any) -> None:
    interface.redraw()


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
