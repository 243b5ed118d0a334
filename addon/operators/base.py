"""What the operators share."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Event, Operator

from ...solver.compiling import provider
from ..blender.errors import SceneError
from ..blender.evaluation import without_preview
from ..tools.live import ui_state
from .wording import counted

MOST_WARNINGS = 20
# From 4.5, Blender warns of a path that starts with // unless its property says that it may.
RELATIVE_PATH: dict[str, Any] = {
    "options": {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
}


class TumbleOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        """Why the button is greyed, if it is."""
        return None

    def run(self, context: Any) -> None:
        """Do the work, or raise a SceneError."""

    def warn(self, warnings: Sequence[str], *, listed_in: str = "") -> None:
        for warning in warnings[:MOST_WARNINGS]:
            self.report({"WARNING"}, warning)
        if (rest := len(warnings) - MOST_WARNINGS) > 0:
            advice = f". See {listed_in}" if listed_in else ""
            self.report({"WARNING"}, f"And {counted(rest, 'more warning')}{advice}")

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = cls.obstacle(context)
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


def mode_obstacle(context: Any, *, posing: bool = False) -> str | None:
    """Other modes keep an undo history of their own, which would not hold the change."""
    if context.mode == "OBJECT" or (posing and context.mode == "POSE"):
        return None
    return "Switch to Object Mode or Pose Mode" if posing else "Switch to Object Mode"
