"""The Tumble tab of the viewport's sidebar."""

from typing import Any

from ..authoring.builtin.convert import has_builtin
from ..blender.scene_settings import plane_of
from ..operators.bodies import selected_bodies
from ..properties.access import tumble_of
from .bake import draw_bake
from .base import SidebarPanel
from .materials import draw_material_menu
from .ragdolls import draw_fit
from .toolbar import draw_drag_options


class TUMBLE_PT_bake(SidebarPanel):
    bl_label = "Bake"

    def draw(self, context: Any) -> None:
        draw_bake(self.layout, context)


class TUMBLE_PT_set_up(SidebarPanel):
    bl_label = "Set Up"

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.row().prop(tumble_of(context.scene), "dimensions", expand=True)
        layout.label(text="Selected Objects")
        row = layout.row(align=True)
        kinds = {tumble_of(obj).body.type for obj in selected_bodies(context)}
        for kind in ("ACTIVE", "PASSIVE", "PART", "NONE"):
            button = row.operator("tumble.set_body_type", text=kind.title(), depress=kind in kinds)
            button.type = kind
        layout.operator_menu_enum("tumble.add_joint", "type", icon="RIGID_BODY_CONSTRAINT")
        layout.operator("tumble.make_rope", icon="CURVE_DATA")
        layout.operator("tumble.make_water", icon="MOD_OCEAN")
        layout.separator()
        button = layout.operator("tumble.add_ragdoll", text="Add Ragdoll", icon="ARMATURE_DATA")
        button.extremities = True
        draw_fit(layout, context.object)
        layout.operator("tumble.go_limp", icon="KEY_HLT")
        layout.separator()
        layout.operator("tumble.make_vehicle", icon="AUTO")
        layout.operator("tumble.seat_rider", icon="USER")
        layout.operator("tumble.make_character", icon="OUTLINER_OB_ARMATURE")
        if plane_of(context.scene):
            layout.operator("tumble.add_tile_map", icon="MESH_GRID")


class TUMBLE_PT_tools(SidebarPanel):
    bl_label = "Tools"

    def draw(self, context: Any) -> None:
        layout = self.layout
        if has_builtin(context.scene):
            layout.operator("tumble.convert_builtin", text="Convert Built-in", icon="RIGID_BODY")
            layout.separator()
        draw_material_menu(layout, context.object)
        layout.operator("tumble.copy_to_selected", icon="COPYDOWN")
        layout.separator()
        layout.operator("tumble.settle", icon="TRIA_DOWN_BAR")
        layout.operator("tumble.drag", icon="VIEW_PAN")
        draw_drag_options(context, layout.column(align=True))
        layout.separator()
        row = layout.row(align=True)
        row.operator("tumble.fracture", icon="MOD_EXPLODE")
        row.operator("tumble.unfracture", icon="LOOP_BACK")
        row = layout.row(align=True)
        row.operator("tumble.glue", text="Glue", icon="LINKED")
        row.operator("tumble.unglue", text="Unglue", icon="UNLINKED")
        layout.operator("tumble.add_blast", text="Add Blast", icon="FORCE_FORCE")
