"""What the operators share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import bpy
from bpy.types import Event, Object, Operator

from ...solver.compiling import provider
from ..authoring.linking import select_only
from ..blender.errors import SceneError
from ..blender.evaluation import without_preview
from ..blender.wording import counted
from ..properties.declarations import string, switch
from ..tools import ui_state

MOST_WARNINGS = 20
OBJECT_MODE, OBJECT_OR_POSE_MODE = ("OBJECT",), ("OBJECT", "POSE")
CHECK_EXISTING = switch(default=True, options={"HIDDEN"})


def file_path(description: str, name: str = "File Path", subtype: str = "FILE_PATH") -> Any:
    # From 4.5, Blender warns of a path that starts with // unless its property says that it may.
    options = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
    return string(name, description, subtype=subtype, options=options)


def file_filter(patterns: str) -> Any:
    return string(default=patterns, options={"HIDDEN"})


class TumbleOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}
    modes: tuple[str, ...] = ()
    """If it cannot run in all. The others keep an undo history that would not hold the change."""
    needs: Mapping[str, Callable[[Any], object]] = {}
    """What must hold of the context, in order, each under what the greyed button says if not."""

    def __init_subclass__(cls) -> None:
        """`TUMBLE_OT_bake` is `bpy.ops.tumble.bake`."""
        if cls.__name__.startswith("TUMBLE_OT_"):
            cls.bl_idname = cls.__name__.replace("TUMBLE_OT_", "tumble.")

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        return next((reason for reason, holds in cls.needs.items() if not holds(context)), None)

    def run(self, context: Any) -> None:
        """Do the work, or raise a SceneError."""

    def split_layout(self) -> Any:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        return layout

    def inform(self, summary: str, warnings: Sequence[str] = ()) -> None:
        self.report({"INFO"}, summary)
        self.warn(warnings)

    def warn(self, warnings: Sequence[str], *, listed_in: str = "") -> None:
        for warning in warnings[:MOST_WARNINGS]:
            self.report({"WARNING"}, warning)
        if (rest := len(warnings) - MOST_WARNINGS) > 0:
            advice = f". See {listed_in}" if listed_in else ""
            self.report({"WARNING"}, f"And {counted(rest, 'more warning')}{advice}")

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason: str | None
        if cls.modes and context.mode not in cls.modes:
            reason = "Switch to " + " or ".join(f"{mode.title()} Mode" for mode in cls.modes)
        else:
            reason = cls.why_disabled(context)
        if reason is not None:
            cls.poll_message_set(reason)
        return reason is None

    def execute(self, context: Any) -> set[Any]:
        try:
            with without_preview():
                self.run(context)
        except SceneError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        # Blender redraws nothing when a script changes a setting.
        ui_state.redraw(views=True)
        return {"FINISHED"}


class SolverOperator(TumbleOperator):
    """It needs the solver at once. A script waits for the compile, but a click must not."""

    def start(self, context: Any) -> set[Any]:
        return self.execute(context)

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if not provider.calls_wait and provider.is_compiling():
            self.report({"WARNING"}, "The solver is still compiling. Try again in a minute")
            return {"CANCELLED"}
        return self.start(context)


def select_if_visible(context: Any, obj: Object) -> None:
    """Of an object that was just added."""
    context.view_layer.update()
    if obj.visible_get():
        select_only(obj)
