"""Cut concave bodies into convex pieces."""

import time
from typing import Any

import bpy
from bpy.types import Event, Object

from ..basics.errors import SceneError
from ..capture.concave.ahead import cut_concave, cut_steps, needs_pieces
from ..capture.concave.supply import guessed_share
from .base import TumbleOperator

_SLICE = 0.05
"""Seconds of waiting between redraws."""
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "MOUSEMOVE")


def _chosen(context: Any) -> list[Object]:
    objects = dict.fromkeys([context.object, *context.selected_objects])
    return [obj for obj in objects if obj and needs_pieces(obj)]


class TUMBLE_OT_cut_concave(TumbleOperator):
    bl_idname = "tumble.cut_concave"
    bl_label = "Cut into Pieces"
    bl_description = (
        "Cut the selected concave bodies into convex pieces now, and not at the next bake. "
        "The pieces are saved with the file, and the mesh is not changed"
    )
    bl_options = {"UNDO"}

    progress: tuple[float, str] | None = None
    """The share done and a line to show, while it runs from the interface."""

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if TUMBLE_OT_cut_concave.progress is not None:
            return "A cut is running"
        return None if _chosen(context) else "Select an active body whose shape is Concave"

    def run(self, context: Any) -> None:
        self._announce(cut_concave(context.scene, _chosen(context)))

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if bpy.app.background or context.window is None:
            return self.execute(context)
        self._steps = cut_steps(context.scene, _chosen(context))
        self._began: dict[str, float] = {}
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        _show(context, (0.0, "Cutting"))
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Event) -> set[Any]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, "Cut cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            # The view may move, but an undo now would take the objects away.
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
        name, done, total = next(self._steps)
        while (now := time.perf_counter()) < until:
            name, done, total = next(self._steps)
        share = guessed_share(now - self._began.setdefault(name, now))
        _show(context, ((done + share) / total, f'Cutting "{name}", {done + 1} of {total}'))

    def _announce(self, counts: dict[str, int]) -> None:
        pieces = sum(counts.values())
        whose = f'"{next(iter(counts))}" has' if len(counts) == 1 else f"{len(counts)} bodies have"
        self.report({"INFO"}, f"{whose} {pieces} convex {'piece' if pieces == 1 else 'pieces'}")


def _show(context: Any, progress: tuple[float, str] | None) -> None:
    TUMBLE_OT_cut_concave.progress = progress
    if context.workspace is not None:
        context.workspace.status_text_set(f"{progress[1]}. Esc to cancel" if progress else None)
    for area in context.screen.areas if context.screen else ():
        if area.type == "PROPERTIES":
            area.tag_redraw()


CLASSES = (TUMBLE_OT_cut_concave,)
