"""The world in the Scene tab, and the sidebar."""

from typing import Any

from bpy.types import Panel

from ...solver.compiling import SWITCH, provider
from ..blender.scene_settings import metres_per_unit, plane_of
from ..operators.bake import TUMBLE_OT_bake
from ..operators.bodies import selected_bodies
from ..properties.access import tumble_of
from ..properties.migrations import current_version
from ..tools.live.background_bake import count_progress
from ..tools.live.bake_status import shown_frames, stale_count
from ..tools.live.mode import preview_of
from ..tools.live.preview import Preview
from ..tools.live.status_cache import shown_status
from .base import PropertiesPanel, draw_note, fitter, wrap_text
from .planar import draw_dimensions
from .ragdolls import draw_fit

_STATUSES = {
    "NOT_BAKED": ("Not baked", "KEYFRAME"),
    "BAKED": ("Baked", "KEYFRAME_HLT"),
    "OUT_OF_DATE": ("Out of date", "ERROR"),
    None: ("Checking the bake", "TIME"),
}


def _draw_bake(layout: Any, context: Any) -> None:
    scene, progress = context.scene, TUMBLE_OT_bake.progress
    if tumble_of(scene).version > current_version():
        layout.label(text="Saved by a newer Tumble", icon="ERROR")
    _draw_compiling(layout)
    column = layout.column(align=True)
    row = column.row(align=True)
    row.scale_y = 1.5
    if progress is not None:
        row.progress(factor=progress.share, text=progress.text)
        column.label(text="Esc to cancel")
        return
    status, preview = shown_status(scene), preview_of(scene)
    text = "Bake" if status == "NOT_BAKED" else "Bake Again"
    text = "Bake Selected" if tumble_of(scene).output.use_selected else text
    row.operator("tumble.toggle_live", icon="PLAY", depress=preview is not None)
    row.operator("tumble.bake", text=text, icon="PHYSICS")
    row = column.row(align=True)
    clearing = row.row(align=True)
    clearing.enabled = status != "NOT_BAKED"
    clearing.operator("tumble.clear_bake", text="Clear", icon="X")
    row.operator("tumble.export", text="Export", icon="EXPORT")
    column, frames = layout.column(align=True), shown_frames(scene)
    row = column.row()
    row.alert = status == "OUT_OF_DATE"
    row.label(text=_STATUSES[status][0], icon=_STATUSES[status][1])
    if status == "OUT_OF_DATE" and (stale := stale_count(scene)):
        column.label(text=f"{stale:,} left out of the last bake", icon="BLANK1")
    # In one row, or the takes below would jump as a click on one starts Live.
    if preview is None:
        column.label(text=f"Frames {frames[0]} to {frames[-1]}", icon="BLANK1")
    else:
        _draw_preview(column, context, preview)


def _draw_compiling(layout: Any) -> None:
    if provider.is_compiling():
        draw_note(layout, "Compiling the solver. This happens once, and takes a minute", "TIME")
    elif provider.code is None:
        reason = provider.failure or f"{SWITCH} is set"
        draw_note(layout, f"The solver runs very slowly. {reason}", "ERROR")


def _draw_preview(layout: Any, context: Any, preview: Preview) -> None:
    if preview.notice is None:
        left = preview.run.seconds_left if preview.run and preview.done else None
        share, text = count_progress(preview.done, len(preview.frames), left)
        layout.progress(factor=share, text="Preview ready" if share == 1 else text)
        return
    for line in wrap_text(preview.notice.partition("\n")[0], fitter(context)):
        layout.label(text=line, translate=False)


class TUMBLE_PT_world(PropertiesPanel):
    bl_label = "Tumble"
    bl_context = "scene"

    def draw(self, context: Any) -> None:
        layout, scene = self.split_layout(), context.scene
        _draw_bake(layout, context)
        draw_dimensions(layout, scene)
        layout.prop(scene, "use_gravity", text="Use Gravity")
        column = layout.column()
        column.active = scene.use_gravity
        column.prop(scene, "gravity")
        world = tumble_of(scene)
        if metres_per_unit(scene) != 1:
            column.prop(world, "gravity_units")
        layout.prop(world, "time_scale")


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
        _draw_bake(self.layout, context)


class TUMBLE_PT_set_up(SidebarPanel):
    bl_label = "Set Up"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.row().prop(tumble_of(context.scene), "dimensions", expand=True)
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
        layout.operator("tumble.make_character", icon="OUTLINER_OB_ARMATURE")
        if plane_of(context.scene):
            layout.operator("tumble.add_tile_map", icon="MESH_GRID")


CLASSES = (TUMBLE_PT_world, TUMBLE_PT_solver, TUMBLE_PT_bake, TUMBLE_PT_set_up)
