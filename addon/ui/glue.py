"""Glue in the Physics tab."""

from typing import Any

from ..properties.access import is_active, is_body, tumble_of
from .base import PropertiesPanel, draw_optional


class TUMBLE_PT_glue(PropertiesPanel):
    bl_label = "Glue"
    bl_parent_id = "TUMBLE_PT_body"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_body(context.object)

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(tumble_of(context.object).glue, "enabled", text="")

    def draw(self, context: Any) -> None:
        layout, glue = self.split_layout(), tumble_of(context.object).glue
        layout.active = glue.enabled
        layout.prop(glue, "group")
        if is_active(context.object):
            layout.prop(glue, "strength")
            draw_optional(layout, glue, "gap", "Gap")
        layout.operator("tumble.select_glued", icon="RESTRICT_SELECT_OFF")


CLASSES = (TUMBLE_PT_glue,)
