"""Force fields and blasts."""

from typing import Any

from bpy.types import Object

from ..capture.force_fields import keyed_firings
from ..properties.access import has_collider, is_joint, is_simulated, is_wheel, tumble_of
from ..properties.force_fields import FIELD_KINDS, is_blast
from .base import InSceneTab, ObjectPanel, draw_note, draw_optional, draw_props
from .buttons import draw_button

_MOST_FIRINGS = 5


def draw_blast(layout: Any, blast: Any) -> None:
    layout.prop(blast, "fire")
    if frames := keyed_firings(blast.id_data):
        listed = ", ".join(map(str, frames[:_MOST_FIRINGS]))
        more = " and more" if len(frames) > _MOST_FIRINGS else ""
        draw_note(layout, f"Fires on {listed}{more}", "KEYFRAME_HLT")
    else:
        draw_note(layout, "Key Fire to choose the frame", "KEYFRAME")
    draw_props(layout, blast, "speed", "radius")


class TUMBLE_PT_blast(ObjectPanel):
    bl_label = "Tumble Blast"
    group = "blast"

    @staticmethod
    def is_shown(obj: Object) -> bool:
        return is_blast(obj) or (obj.type == "EMPTY" and not (is_joint(obj) or has_collider(obj)))

    def draw_header(self, context: Any) -> None:
        self.layout.prop(self.settings(context), "enabled", text="")

    def draw_settings(self, layout: Any, blast: Any, context: Any) -> None:
        if not blast.enabled:
            return
        draw_blast(layout, blast)
        draw_props(layout, blast, "falloff", "lift", "spin")


class TUMBLE_PT_field_response(ObjectPanel):
    bl_label = "Tumble Fields"
    bl_options = {"DEFAULT_CLOSED"}
    group = "fields"
    is_shown = staticmethod(lambda obj: is_simulated(obj) and not is_wheel(obj))
    rows = ("weight", "blast_weight")


class TUMBLE_PT_scene_fields(InSceneTab):
    bl_label = "Force Fields"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, settings = self.split_layout(), tumble_of(context.scene).fields
        draw_button(layout, "add_blast")
        draw_props(layout, settings, "collection", "scale", "ignore_mass")
        draw_optional(layout, settings, "builtin_rate", "Match Built-in")
        draw_props(layout.column(align=True), settings, "all", *FIELD_KINDS)
