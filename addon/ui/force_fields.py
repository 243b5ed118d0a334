"""Force fields and blasts."""

from typing import Any

from ..capture.force_fields import keyed_firings
from ..properties.access import has_collider, is_joint, is_simulated, is_wheel, tumble_of
from ..properties.force_fields import FIELD_KINDS, is_blast
from .base import PropertiesPanel, draw_note, draw_optional

_MOST_FIRINGS = 5


class TUMBLE_PT_blast(PropertiesPanel):
    bl_label = "Tumble Blast"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        if obj is None or obj.type != "EMPTY":
            return False
        return is_blast(obj) or not (is_joint(obj) or has_collider(obj))

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(tumble_of(context.object).blast, "enabled", text="")

    def draw(self, context: Any) -> None:
        layout, blast = self.split_layout(), tumble_of(context.object).blast
        if not blast.enabled:
            return
        layout.prop(blast, "fire")
        if frames := keyed_firings(context.object):
            listed = ", ".join(map(str, frames[:_MOST_FIRINGS]))
            more = " and more" if len(frames) > _MOST_FIRINGS else ""
            layout.label(text=f"Fires on {listed}{more}", icon="KEYFRAME_HLT")
        else:
            draw_note(layout, "Key Fire to choose the frame", "KEYFRAME")
        for name in ("speed", "radius", "falloff", "lift", "spin"):
            layout.prop(blast, name)


class TUMBLE_PT_field_response(PropertiesPanel):
    bl_label = "Tumble Fields"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and is_simulated(obj) and not is_wheel(obj)

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        for name in ("weight", "blast_weight"):
            layout.prop(tumble_of(context.object).fields, name)


class TUMBLE_PT_scene_fields(PropertiesPanel):
    bl_label = "Force Fields"
    bl_context = "scene"
    bl_parent_id = "TUMBLE_PT_world"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, settings = self.split_layout(), tumble_of(context.scene).fields
        layout.operator("tumble.add_blast", text="Add Blast", icon="FORCE_FORCE")
        for name in ("collection", "scale", "ignore_mass"):
            layout.prop(settings, name)
        draw_optional(layout, settings, "builtin_rate", "Match Built-in")
        column = layout.column(align=True)
        for name in ("all", *FIELD_KINDS):
            column.prop(settings, name)


CLASSES = (TUMBLE_PT_blast, TUMBLE_PT_field_response, TUMBLE_PT_scene_fields)
