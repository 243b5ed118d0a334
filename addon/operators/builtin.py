"""Take over Blender's own rigid bodies."""

from typing import Any

from ..authoring.builtin.convert import convert_builtin, has_builtin
from ..authoring.builtin.notes import TEXT_NAME
from .base import OBJECT_OR_POSE_MODE, TumbleOperator


class TUMBLE_OT_convert_builtin(TumbleOperator):
    bl_label = "Convert Built-in Physics"
    bl_description = (
        "Make the scene's built-in rigid bodies and constraints into Tumble bodies and joints, "
        "and remove the built-in simulation"
    )
    modes = OBJECT_OR_POSE_MODE

    def run(self, context: Any) -> None:
        if not has_builtin(context.scene):
            self.inform("The scene has no built-in rigid bodies")
            return
        report = convert_builtin(context.scene)
        self.warn(report.warnings)
        summary = f"Bodies converted: {len(report.bodies)}. Joints: {len(report.joints)}"
        if report.warnings:
            self.report({"WARNING"}, f'{summary}. The text "{TEXT_NAME}" lists what had no equal')
        else:
            self.inform(summary)
