"""Drop the selection into place."""

from typing import Any

from bpy.props import BoolProperty, FloatProperty

from ..capture.colliders.shapes import has_shape
from ..tools.settle.settle import TIME_LIMIT, settle
from .base import MOST_WARNINGS, SolverOperator, mode_obstacle
from .wording import counted


class TUMBLE_OT_settle(SolverOperator):
    bl_idname = "tumble.settle"
    bl_label = "Settle"
    bl_description = (
        "Drop the selected objects onto whatever else is visible, and leave them where they come "
        "to rest. They need no set-up, and get no keys"
    )

    time_limit: FloatProperty(
        name="Time Limit",
        description="Stop after this much simulated time, even if something still moves",
        subtype="TIME_ABSOLUTE",
        default=TIME_LIMIT,
        min=0.01,
        soft_max=60.0,
        max=3600.0,
    )
    keep_hollows: BoolProperty(
        name="Keep Hollows",
        description="Treat dropped objects whose shape is Automatic as Concave, so that a bowl "
        "holds what falls with it. Slower",
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := mode_obstacle(context):
            return reason
        if not any(has_shape(obj) or obj.children for obj in context.selected_objects):
            return "Select the objects to drop"
        return None

    def run(self, context: Any) -> None:
        report = settle(
            context.scene,
            context.selected_objects,
            time_limit=self.time_limit,
            keep_hollows=self.keep_hollows,
        )
        self.report({"INFO"}, f"Settled {counted(len(report.settled), 'object')}")
        self.warn(report.warnings[-MOST_WARNINGS:])  # The last ones sum up.


CLASSES = (TUMBLE_OT_settle,)
