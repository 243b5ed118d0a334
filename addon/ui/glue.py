"""Glue in the Physics tab."""

from typing import Any

from ..properties.access import is_active, is_body
from .base import ObjectPanel, draw_optional


class TUMBLE_PT_glue(ObjectPanel):
    bl_label = "Glue"
    bl_parent_id = "TUMBLE_PT_body"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 2
    group = "glue"
    is_shown = staticmethod(is_body)

    def draw_header(self, context: Any) -> None:
        self.layout.prop(self.settings(context), "enabled", text="")

    def draw_settings(self, layout: Any, glue: Any, context: Any) -> None:
        layout.active = glue.enabled
        layout.prop(glue, "group")
        if is_active(context.object):
            layout.prop(glue, "strength")
            draw_optional(layout, glue, "gap")
        layout.operator("tumble.select_glued", icon="RESTRICT_SELECT_OFF")
