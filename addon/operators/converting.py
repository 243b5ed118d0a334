"""Take over Blender's own rigid bodies."""

from typing import Any

from ..authoring.converting.convert import convert_builtin, has_builtin
from ..authoring.converting.notes import TEXT_NAME
from .base import TumbleOperator


class TUMBLE_OT_convert_builtin(TumbleOperator):
    bl_idname = "tumble.convert_builtin"
    bl_label = "Convert Built-in Physics"
    bl_description = (
        "Make the scene's built-in rigid bodies and constraints into Tumble bodies and joints, "
        "and remove the built-in simulation"
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        # Other modes keep an undo history that would not hold the change.
        return None if context.mode in ("OBJECT", "POSE") else "Switch to Object Mode"

    def run(self, context: Any) -> None:
        if not has_builtin(context.scene):
            self.report({"INFO"}, "The scene has no built-in rigid bodies")
            return
        report = convert_builtin(context.scene)
        for warning in report.warnings:
            self.report({"WARNING"}, warning)
        summary = f"Bodies converted: {len(report.bodies)}. Joints: {len(report.joints)}"
        if report.warnings:
            self.report({"WARNING"}, f'{summary}. The text "{TEXT_NAME}" lists what had no equal')
        else:
            self.report({"INFO"}, summary)


CLASSES = (TUMBLE_OT_convert_builtin,)
