"""Glue the selection together."""

from typing import Any

from ..authoring.glue import can_be_glued, glue, glued_with, is_glued, unglue
from ..properties.access import is_active
from ..properties.glue import STRENGTH
from .base import TumbleOperator


class TUMBLE_OT_glue(TumbleOperator):
    bl_idname = "tumble.glue"
    bl_label = "Glue"
    bl_description = (
        "Join the selected objects with breakable bonds wherever they touch. "
        "Select a passive object too, to fix them to it"
    )

    strength: STRENGTH

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        pieces = (obj for obj in context.selected_objects if can_be_glued(obj))
        return None if next(pieces, None) and next(pieces, None) else "Select two or more pieces"

    def run(self, context: Any) -> None:
        pieces = glue(context.selected_objects, self.strength)
        fixed = next((obj for obj in pieces if not is_active(obj)), None)
        anchor = f', fixed to the passive "{fixed.name}"' if fixed else ""
        self.report({"INFO"}, f"Glued {len(pieces)} objects{anchor}")


class TUMBLE_OT_unglue(TumbleOperator):
    bl_idname = "tumble.unglue"
    bl_label = "Unglue"
    bl_description = "Take the glue off the selected objects. They stay bodies"

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        return None if any(map(is_glued, context.selected_objects)) else "Select a glued object"

    def run(self, context: Any) -> None:
        unglue(context.selected_objects)


class TUMBLE_OT_select_glued(TumbleOperator):
    bl_idname = "tumble.select_glued"
    bl_label = "Select Group"
    bl_description = "Select all of this glue group. Then hold Alt to change a setting on them all"

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        return None if context.object and is_glued(context.object) else "Select a glued object"

    def run(self, context: Any) -> None:
        for obj in glued_with(context.object, context.selectable_objects):
            obj.select_set(True)
