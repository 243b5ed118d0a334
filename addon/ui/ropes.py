"""A rope in the Physics tab."""

from typing import Any

from ..authoring.ropes.ends import ENDS, rope_of, tie_of
from ..properties.access import is_character, tumble_of
from .base import ObjectPanel, draw_layers, draw_props, named_row
from .buttons import draw_button
from .joints import draw_held


def draw_rope(layout: Any, rope: Any) -> None:
    layout.prop(rope, "thickness")
    layout.prop(tumble_of(rope.id_data).ragdoll, "mass", text="Mass (kg)")
    layout.prop(rope, "stiffness")


class TUMBLE_PT_rope(ObjectPanel):
    bl_label = "Tumble Rope"
    group = "rope"
    owner_of = staticmethod(rope_of)

    def draw_settings(self, layout: Any, rope: Any, context: Any) -> None:
        layout.use_property_decorate = False
        draw_rope(layout, rope)
        layout.prop(rope, "drag")
        layout.prop(tumble_of(rope.id_data).ragdoll, "friction")
        layout.separator()
        for end in ENDS:
            _draw_end(layout, rope.id_data, end)
        layout.separator()
        draw_props(layout, rope, "curve", "links", "link")
        row = layout.row()
        row.operator("tumble.rebuild_rope", icon="FILE_REFRESH")
        row.operator("tumble.remove_rope", icon="X")


def _draw_end(layout: Any, rope: Any, end: str) -> None:
    row = named_row(layout, f"{end.title()} End")
    if (tie := tie_of(rope, end)) is None:
        row.operator("tumble.tie_rope", text="Free: Tie It", icon="UNPINNED").end = end
        return
    joint = tumble_of(tie).joint
    row.use_property_split = False
    row.prop(joint, "a", text="", placeholder="World")
    row.operator("tumble.untie_rope", text="", icon="PINNED", depress=True).end = end
    draw_held(layout, joint, "a")


class TUMBLE_PT_rope_layers(ObjectPanel):
    bl_label = "Layers"
    bl_parent_id = "TUMBLE_PT_rope"
    bl_options = {"DEFAULT_CLOSED"}
    group = "ragdoll"
    owner_of = staticmethod(rope_of)

    def draw_settings(self, layout: Any, ragdoll: Any, context: Any) -> None:
        draw_layers(layout, ragdoll)


class TUMBLE_PT_make_rope(ObjectPanel):
    bl_label = "Tumble Rope"
    group = "rope"
    is_shown = staticmethod(lambda obj: obj.type == "CURVE" and not is_character(obj))

    def draw_settings(self, layout: Any, rope: Any, context: Any) -> None:
        draw_button(layout, "make_rope")
