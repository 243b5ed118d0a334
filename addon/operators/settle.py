"""Drop the selection into place."""

from typing import Any

from ..blender.wording import counted
from ..capture.colliders.shapes import has_shape
from ..properties.declarations import duration, switch
from ..tools.settle.settle import TIME_LIMIT, settle
from .base import MOST_WARNINGS, OBJECT_MODE, SolverOperator


class TUMBLE_OT_settle(SolverOperator):
    bl_label = "Settle"
    bl_description = (
        "Drop the selected objects onto whatever else is visible, and leave them where they come "
        "to rest. They need no set-up, and get no keys"
    )
    modes = OBJECT_MODE
    needs = {
        "Select the objects to drop": lambda context: any(
            has_shape(obj) or obj.children for obj in context.selected_objects
        )
    }

    time_limit: duration(
        "Time Limit",
        "Stop after this much simulated time, even if something still moves",
        default=TIME_LIMIT,
        min=0.01,
        soft_max=60.0,
        max=3600.0,
    )
    keep_hollows: switch(
        "Keep Hollows",
        "Treat dropped objects whose shape is Automatic as Concave, so that a bowl "
        "holds what falls with it. Slower",
    )

    def run(self, context: Any) -> None:
        report = settle(
            context.scene,
            context.selected_objects,
            time_limit=self.time_limit,
            keep_hollows=self.keep_hollows,
        )
        self.inform(f"Settled {counted(len(report.settled), 'object')}")
        self.warn(report.warnings[-MOST_WARNINGS:])  # The last ones sum up.
