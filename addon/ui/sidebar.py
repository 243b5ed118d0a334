"""The Tumble tab of the viewport's sidebar, in the order of the work.

Down to the Export button, it must fit a window that is 1000 pixels high.
"""

from typing import Any

from ..authoring.builtin.convert import has_builtin
from ..blender.scene_settings import plane_of
from ..operators.bodies import selected_bodies
from ..operators.selection import active_rig
from ..properties.access import tumble_of
from .bake import draw_bake, draw_export, draw_status
from .base import SidebarPanel
from .buttons import draw_button, draw_buttons
from .ragdolls import draw_fit
from .selection import draw_selected
from .toolbar import draw_drag_options


class TUMBLE_PT_set_up(SidebarPanel):
    bl_label = "Set Up"

    def draw_header_preset(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.emboss, row.ui_units_x = "NORMAL", 4
        row.prop(tumble_of(context.scene), "dimensions", expand=True)
        self.layout.separator()

    def draw(self, context: Any) -> None:
        layout = self.layout
        if has_builtin(context.scene):
            draw_buttons(layout, "convert_builtin")
        column = layout.column(align=True)
        row = column.row(align=True)
        kinds = {tumble_of(obj).body.type for obj in selected_bodies(context)}
        for kind in ("ACTIVE", "PASSIVE", "PART", "NONE"):
            button = row.operator("tumble.set_body_type", text=kind.title(), depress=kind in kinds)
            button.type = kind
        column.operator_menu_enum("tumble.add_joint", "type", icon="RIGID_BODY_CONSTRAINT")
        draw_buttons(column, "fracture", "glue")
        draw_buttons(column, "make_rope", "make_water")
        if plane_of(context.scene):
            draw_buttons(column, "add_tile_map")

        column = layout.column(align=True)
        draw_button(draw_fit(column, active_rig(context)), "add_ragdoll")
        column.menu("TUMBLE_MT_walks", icon="MOD_DYNAMICPAINT")

        column = layout.column(align=True)
        draw_buttons(column, "make_vehicle", "seat_rider")
        draw_buttons(column, "add_path", "add_lap")

        column = layout.column(align=True)
        column.label(text=f"On Frame {context.scene.frame_current}")
        draw_buttons(column, "go_limp", "knock_down")
        draw_buttons(column, "shatter", "add_blast")


class TUMBLE_PT_adjust(SidebarPanel):
    bl_label = "Adjust"

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        draw_selected(layout.column(align=True), context)
        row, world = layout.row(align=True), tumble_of(context.scene)
        row.use_property_split = row.use_property_decorate = False
        row.prop(world, "time_scale", text="Time Scale (Slow Motion)")
        row.prop_decorator(world, "time_scale")


class TUMBLE_PT_bake(SidebarPanel):
    bl_label = "Bake"

    def draw_header_preset(self, context: Any) -> None:
        draw_status(self.layout, context.scene)

    def draw(self, context: Any) -> None:
        draw_bake(self.layout, context)


class TUMBLE_PT_export(SidebarPanel):
    bl_label = "Export"

    def draw(self, context: Any) -> None:
        draw_export(self.layout)


class TUMBLE_PT_tools(SidebarPanel):
    bl_label = "Tools"

    def draw(self, context: Any) -> None:
        draw_buttons(self.layout, "settle")
        draw_buttons(self.layout, "drag")
        draw_drag_options(context, self.layout.column(align=True))
