"""The world in the Scene tab, and the sidebar."""

from typing import Any

from bpy.types import Panel, Scene

from ..bake.readings import broken_joints
from ..bake.stash import is_baked
from ..basics.units import frame_rate, metres_per_unit
from ..operators.authoring import selected_bodies
from ..operators.baking import TUMBLE_OT_bake
from ..properties.access import tumble_of
from ..properties.versions import current_version
from .base import PropertiesPanel
from .ragdoll_panels import draw_fit

_MOST_BREAKS = 5


def _draw_bake(layout: Any, scene: Scene) -> None:
    if tumble_of(scene).version > current_version():
        layout.label(text="Saved by a newer Tumble", icon="ERROR")
    column = layout.column(align=True)
    row = column.row(align=True)
    row.scale_y = 1.5
    baked = is_baked(scene)
    if TUMBLE_OT_bake.progress is None:
        row.operator("tumble.bake", text="Bake Again" if baked else "Bake", icon="PHYSICS")
    else:
        done, total = TUMBLE_OT_bake.progress
        row.progress(factor=done / total, text=f"{done} / {total}, Esc to cancel")
    row = column.row(align=True)
    row.enabled = baked
    row.operator("tumble.clear_bake", text="Clear", icon="X")
    row.operator("tumble.export", text="Export", icon="EXPORT")
    layout.label(
        text=f"Frames {scene.frame_start} to {scene.frame_end} at {frame_rate(scene):.4g} fps",
        icon="KEYFRAME_HLT" if baked else "KEYFRAME",
    )
    broken = broken_joints(scene) if baked else []
    column = layout.column(align=True)
    for frame, name in broken[:_MOST_BREAKS]:
        column.label(text=f"{name} breaks on {frame}", icon="UNLINKED", translate=False)
    if len(broken) > _MOST_BREAKS:
        column.label(text=f"and {len(broken) - _MOST_BREAKS} more", icon="BLANK1")


class TUMBLE_PT_world(PropertiesPanel):
    bl_label = "Tumble"
    bl_context = "scene"

    def draw(self, context: Any) -> None:
        layout, scene = self.split_layout(), context.scene
        _draw_bake(layout, scene)
        layout.prop(scene, "use_gravity", text="Use Gravity")
        column = layout.column()
        column.active = scene.use_gravity
        column.prop(scene, "gravity")
        world = tumble_of(scene)
        if metres_per_unit(scene) != 1:
            column.prop(world, "gravity_units")
        layout.prop(world, "time_scale")
        layout.prop(world, "use_frame_range")
        if world.use_frame_range:
            column = layout.column(align=True)
            column.prop(world, "frame_start")
            column.prop(world, "frame_end")


class TUMBLE_PT_solver(PropertiesPanel):
    bl_label = "Solver"
    bl_context = "scene"
    bl_parent_id = "TUMBLE_PT_world"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        for name in ("use_sleep", "substeps", "iterations"):
            layout.prop(tumble_of(context.scene), name)


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Tumble"


class TUMBLE_PT_bake(SidebarPanel):
    bl_label = "Bake"

    def draw(self, context: Any) -> None:
        _draw_bake(self.layout, context.scene)


class TUMBLE_PT_set_up(SidebarPanel):
    bl_label = "Set Up"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.label(text="Selected Objects")
        row = layout.row(align=True)
        kinds = {tumble_of(obj).body.type for obj in selected_bodies(context)}
        for kind in ("ACTIVE", "PASSIVE", "PART", "NONE"):
            button = row.operator("tumble.set_body_type", text=kind.title(), depress=kind in kinds)
            button.type = kind
        layout.operator_menu_enum("tumble.add_joint", "type", icon="RIGID_BODY_CONSTRAINT")
        layout.separator()
        layout.operator("tumble.add_ragdoll", text="Add Ragdoll", icon="ARMATURE_DATA")
        draw_fit(layout, context.object)
        layout.separator()
        layout.operator("tumble.make_vehicle", icon="AUTO")


CLASSES = (TUMBLE_PT_world, TUMBLE_PT_solver, TUMBLE_PT_bake, TUMBLE_PT_set_up)
