"""What a bake writes, its events and its report: under Bake in the sidebar and the Scene tab."""

from typing import Any

from bpy.types import Panel, Scene

from ..bake.artist_state.ownership import is_baked
from ..blender.scene_settings import metres_per_unit
from ..capture.wording import length_text
from ..operators.wording import counted
from ..properties.access import tumble_of
from .base import PropertiesPanel
from .scene import SidebarPanel


def split(panel: Any) -> Any:
    panel.layout.use_property_split, panel.layout.use_property_decorate = True, False
    return panel.layout


def _switched(layout: Any, group: Any, switch: str, *names: str) -> None:
    layout.prop(group, switch)
    if getattr(group, switch):
        column = layout.column(align=True)
        for name in names:
            column.prop(group, name)


class _Keys(Panel):
    bl_label = "Keys"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, world = split(self), tumble_of(context.scene)
        layout.prop(world.output, "use_selected")
        _switched(layout, world, "use_frame_range", "frame_start", "frame_end")
        layout.prop(world.output, "pre_roll")
        layout.prop(world.output, "subframes")
        _switched(layout, world.output, "use_reduction", "max_distance", "max_angle")
        layout.separator()
        layout.operator("tumble.finalize", text="Finalize...", icon="CHECKMARK")


class _Events(Panel):
    bl_label = "Events"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, output = split(self), tumble_of(context.scene).output
        layout.prop(output, "use_markers")
        if output.use_markers:
            column = layout.column(align=True, heading="Mark")
            for name in ("mark_impacts", "mark_entries", "mark_breaks"):
                column.prop(output, name)
            row = layout.row()
            row.active = output.mark_impacts
            row.prop(output, "marker_speed", text="Over (m/s)")
            layout.prop(output, "marker_limit")
        layout.operator("tumble.export_events", text="Export Events...", icon="EXPORT")


class _Report(Panel):
    bl_label = "Report"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(tumble_of(context.scene).output.report.frames) and is_baked(context.scene)

    def draw(self, context: Any) -> None:
        _draw_report(split(self).column(align=True), context.scene)


def _draw_report(layout: Any, scene: Scene) -> None:
    report = tumble_of(scene).output.report
    bodies = counted(report.bodies, "body", "bodies")
    layout.label(text=f"{bodies} in {report.seconds:.1f} s", icon="TIME")
    layout.label(text=f"{report.keys_written:,} keys", icon="KEYFRAME")
    titles = {
        "OVERLAP": ("Worst overlap: {length}", "SELECT_INTERSECT"),
        "GAP": ("Worst joint gap: {length}", "RIGID_BODY_CONSTRAINT"),
        "BREAK": (f"Joints broken: {report.breaks:,}", "UNLINKED"),
        "CRACK": (f"Glue broken: {report.cracks:,}", "MOD_EXPLODE"),
        "FALL": (f"Fell out of the world: {report.falls:,}", "ERROR"),
    }
    for index, row in enumerate(report.rows):
        if row.kind in titles:
            title, icon = titles.pop(row.kind)
            length = length_text(row.length * metres_per_unit(scene))
            layout.separator()
            layout.label(text=title.format(length=length), icon=icon)
        text = f"Frame {row.frame}: {', '.join(filter(None, (row.a, row.bone, row.b)))}"
        layout.operator("tumble.show_report_row", text=text, translate=False).index = index


class TUMBLE_PT_keys(_Keys, SidebarPanel):
    bl_parent_id = "TUMBLE_PT_bake"


class TUMBLE_PT_events(_Events, SidebarPanel):
    bl_parent_id = "TUMBLE_PT_bake"


class TUMBLE_PT_report(_Report, SidebarPanel):
    bl_parent_id = "TUMBLE_PT_bake"


class InSceneTab(PropertiesPanel):
    bl_context = "scene"
    bl_parent_id = "TUMBLE_PT_world"


class TUMBLE_PT_world_keys(_Keys, InSceneTab):
    pass


class TUMBLE_PT_world_events(_Events, InSceneTab):
    pass


class TUMBLE_PT_world_report(_Report, InSceneTab):
    pass


CLASSES = (
    *(TUMBLE_PT_keys, TUMBLE_PT_events, TUMBLE_PT_report),
    *(TUMBLE_PT_world_keys, TUMBLE_PT_world_events, TUMBLE_PT_world_report),
)
