"""The Bake button and its sub-panels, which are in both the sidebar and the Scene tab."""

from typing import Any

from bpy.types import Scene

from ...solver.compiling import SWITCH, provider
from ..bake.artist_state.ownership import is_baked
from ..bake.artist_state.retimed import is_retimed
from ..blender.scene_settings import metres_per_unit
from ..blender.wording import counted, length_text, names_text, pair_text
from ..capture.locks import is_locked
from ..operators.aiming import TUMBLE_OT_aim
from ..operators.bake import BackgroundOperator
from ..properties.access import tumble_of
from ..properties.migrations import current_version
from ..tools.background_bake import count_progress
from ..tools.bake_status.status import shown_frames, shown_status, stale_count
from ..tools.live.mode import preview_of
from ..tools.live.preview import Preview
from .base import (
    BakeSection,
    ExportSection,
    ToolSection,
    draw_note,
    draw_props,
    draw_switched,
)
from .text_fitting import wrap_text

_STATUSES = {
    "NOT_BAKED": ("Not baked", "KEYFRAME"),
    "BAKED": ("Baked", "KEYFRAME_HLT"),
    "OUT_OF_DATE": ("Out of date", "ERROR"),
    None: ("Checking the bake", "TIME"),
}
_FAILURES = ("DRIFT", "MARK", "FALL")


def draw_status(layout: Any, scene: Scene) -> None:
    """In a panel's header, where it shows even when the panel is closed."""
    status, row = shown_status(scene), layout.row()
    text, icon = _STATUSES[status]
    row.alert = status == "OUT_OF_DATE"
    row.label(text=f"{text}  ", icon=icon)


def draw_bake(layout: Any, context: Any) -> None:
    scene, progress = context.scene, BackgroundOperator.progress()
    if tumble_of(scene).version > current_version():
        layout.label(text="Saved by a newer Tumble", icon="ERROR")
    _draw_compiling(layout)
    column = layout.column(align=True)
    row = column.row(align=True)
    row.scale_y = 1.5
    if progress is not None:
        # Not under the pointer, where Blender would go on drawing the bar after it has gone.
        row.label(text="Esc to stop" if TUMBLE_OT_aim.progress() else "Esc to cancel")
        column.progress(factor=progress.share, text=progress.text)
        return
    status, preview = shown_status(scene), preview_of(scene)
    text = "Bake" if status == "NOT_BAKED" else "Bake Again"
    text = "Bake Selected" if tumble_of(scene).output.use_selected else text
    row.operator("tumble.toggle_live", icon="PLAY", depress=preview is not None)
    row.operator("tumble.bake", text=text, icon="PHYSICS")
    row = column.row(align=True)
    row.operator("tumble.check", icon="VIEWZOOM")
    column, frames = layout.column(align=True), shown_frames(scene)
    clearing = row.row(align=True)
    clearing.enabled = status != "NOT_BAKED"
    clearing.operator("tumble.clear_bake", text="Clear", icon="X")
    if status == "OUT_OF_DATE" and (stale := stale_count(scene)):
        column.label(text=f"{stale:,} left out of the last bake", icon="ERROR")
    if status != "NOT_BAKED" and (locked := sum(map(is_locked, scene.objects))):
        column.label(text=f"{counted(locked, 'object')} locked", icon="LOCKED")
    # In one row, or the takes below would jump as a click on one starts Live.
    if preview is None:
        note = ", retimed" if is_retimed(scene) else ""
        column.label(text=f"Frames {frames[0]} to {frames[-1]}{note}", icon="PREVIEW_RANGE")
    else:
        _draw_preview(column, preview)


def draw_export(layout: Any) -> None:
    column = layout.column(align=True)
    column.operator("tumble.export", text="Export...", icon="EXPORT")
    row = column.row(align=True)
    row.operator("tumble.bake_clips", text="Bake Clips...", icon="ACTION")
    row.operator("tumble.finalize", text="Finalize...", icon="CHECKMARK")


def _draw_compiling(layout: Any) -> None:
    if provider.is_compiling():
        draw_note(layout, "Compiling the solver. This happens once, and takes a minute", "TIME")
    elif provider.code is None:
        reason = provider.failure or f"{SWITCH} is set"
        draw_note(layout, f"The solver runs very slowly. {reason}", "ERROR")


def _draw_preview(layout: Any, preview: Preview) -> None:
    if preview.notice is None:
        left = preview.run.seconds_left if preview.run and preview.done else None
        share, text, _ = count_progress(preview.done, len(preview.frames), left)
        layout.progress(factor=share, text="Preview ready" if share == 1 else text)
        if preview.has_pieces:
            draw_note(layout, "Until a bake, only the overlay's outlines of pieces move", "INFO")
        return
    for line in wrap_text(preview.notice.partition("\n")[0]):
        layout.label(text=line, translate=False)


class TUMBLE_PT_report(BakeSection):
    bl_label = "Report"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(tumble_of(context.scene).output.report.frames) and is_baked(context.scene)

    def draw_header_preset(self, context: Any) -> None:
        """Even when closed, it says that something went wrong."""
        if any(row.kind in _FAILURES for row in tumble_of(context.scene).output.report.rows):
            self.layout.label(text="  ", icon="ERROR")

    def draw(self, context: Any) -> None:
        _draw_report(self.split_layout(decorate=False).column(align=True), context.scene)


class TUMBLE_PT_keys(BakeSection):
    bl_label = "Keys"

    def draw(self, context: Any) -> None:
        layout, world = self.split_layout(decorate=False), tumble_of(context.scene)
        layout.prop(world.output, "use_selected")
        draw_switched(layout, world, "frame_range", "frame_start", "frame_end")
        layout.prop(world, "use_loop")
        draw_props(layout, world.output, "pre_roll", "subframes")
        draw_switched(layout, world.output, "reduction", "max_distance", "max_angle")


class TUMBLE_PT_locks(ToolSection):
    bl_label = "Lock"

    def draw(self, context: Any) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.operator("tumble.lock_bake", text="Lock", icon="LOCKED")
        row.operator("tumble.unlock_bake", text="Unlock", icon="UNLOCKED")
        if locked := [obj.name for obj in context.scene.objects if is_locked(obj)]:
            draw_note(layout, names_text(locked, 5), "LOCKED")
            layout.operator("tumble.unlock_bake", text="Unlock All").all = True


class TUMBLE_PT_retime(ToolSection):
    bl_label = "Retime"

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        draw_props(layout, tumble_of(context.scene).retime, "speed", "use_cameras")
        layout.operator("tumble.retime", icon="TIME")
        if is_retimed(context.scene):
            draw_note(layout, "Bake Again or Clear restores normal speed", "INFO")


class TUMBLE_PT_events(ExportSection):
    bl_label = "Events"

    def draw(self, context: Any) -> None:
        layout, output = self.split_layout(decorate=False), tumble_of(context.scene).output
        layout.prop(output, "use_markers")
        if output.use_markers:
            column = layout.column(align=True, heading="Mark")
            draw_props(column, output, "mark_impacts", "mark_entries", "mark_breaks")
            row = layout.row()
            row.active = output.mark_impacts
            row.prop(output, "marker_speed", text="Over (m/s)")
            layout.prop(output, "marker_limit")
        layout.operator("tumble.export_events", text="Export Events...", icon="SPEAKER")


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
        "RELEASE": ("Knocked down", "ARMATURE_DATA"),
        "ONCE": (f"Not looped: {report.unlooped:,}", "FILE_REFRESH"),
        "BONES": ("Baked to bones, not controls", "BONE_DATA"),
        "STRAY": ("Worst stray from a path: {length}", "CURVE_PATH"),
        "SLOW": ("Slowed down", "AUTO"),
        "DRIFT": ("Drift not reached", "ERROR"),
        "MARK": ("Mark missed", "ERROR"),
        "FALL": (f"Fell out of the world: {report.falls:,}", "ERROR"),
    }
    for index, row in enumerate(report.rows):
        if row.kind in titles:
            title, icon = titles.pop(row.kind)
            length = length_text(row.length * metres_per_unit(scene))
            layout.separator()
            draw_note(layout, title.format(length=length), icon)
        layout.operator("tumble.show_report_row", text=f"Frame {row.frame}").index = index
        for text in (pair_text(row.a, row.bone, row.b, row.bone_b), row.reason):
            for line in wrap_text(text[:1].upper() + text[1:]):
                layout.label(text=line, translate=False)
