"""Glue in the Physics tab."""

from typing import Any

from ..authoring.glue import has_keyed_strength, has_set_strength
from ..authoring.materials import MATERIALS, bond_of, glue_material_of
from ..properties.access import is_active, is_body, tumble_of
from .base import ObjectPanel, draw_note, draw_optional, draw_prop
from .buttons import draw_button


def draw_glue_strength(layout: Any, obj: Any) -> None:
    glue = tumble_of(obj).glue
    if has_set_strength(obj):
        draw_prop(layout, glue, "strength")
        return
    draw_prop(layout, glue, "factor", text="Glue Factor")
    name, bond = glue_material_of(obj), bond_of(obj)
    label, way = MATERIALS[name].label if name else "Mortar", "bends" if bond.ductility else "snaps"
    holds = f"{label}: {way} at {bond.strength * glue.factor:,.0f} kPa"
    draw_note(layout, holds if glue.factor else "The glue has let go", "INFO")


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
            if not has_keyed_strength(context.object):
                layout.prop(glue, "use_strength")
            draw_glue_strength(layout, context.object)
            draw_optional(layout, glue, "gap")
        draw_button(layout, "select_glued")
