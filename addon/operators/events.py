"""Finalize a bake, visit its report, and write its events out."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Event

from ..bake.artist_state.ownership import is_baked
from ..bake.finalize import finalize
from ..bake.report import show_report_row
from ..blender.file_paths import absolute_path
from ..export.events import ENDINGS, export_events
from ..properties.access import tumble_of
from .base import RELATIVE_PATH, TumbleOperator
from .wording import counted


class TUMBLE_OT_finalize(TumbleOperator):
    bl_idname = "tumble.finalize"
    bl_label = "Finalize"
    bl_description = (
        "Keep the baked keys as ordinary animation, and remove all of Tumble's settings from the "
        "scene. It can then be neither cleared nor baked again"
    )
    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if is_baked(context.scene) else "Bake first"

    def invoke(self, context: Any, event: Event) -> set[Any]:
        return context.window_manager.invoke_confirm(
            self,
            event,
            title="Finalize the bake?",
            message="The keys stay. All of Tumble's settings leave this scene.",
            confirm_text="Finalize",
            icon="WARNING",
        )

    def run(self, context: Any) -> None:
        kept = finalize(context.scene)
        others = f" and {len(kept) - 1} more" if len(kept) > 1 else ""
        note = f'. Your own keys are kept in the action "{kept[0]}"{others}' if kept else ""
        self.report({"INFO"}, f"The bake is now ordinary animation{note}")


class TUMBLE_OT_show_report_row(TumbleOperator):
    bl_idname = "tumble.show_report_row"
    bl_label = "Go There"
    bl_description = "Go to this frame, and select the objects"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Row", min=0, options={"HIDDEN"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        """A narrow panel cuts names short."""
        for row in tumble_of(context.scene).output.report.rows[properties.index :][:1]:
            names = " and ".join(f'"{name}"' for name in (row.a, row.b) if name)
            return f"Go to frame {row.frame}, and select {names}"
        return cls.bl_description

    def run(self, context: Any) -> None:
        for name in show_report_row(context.scene, self.index):
            self.report({"WARNING"}, f'"{name}" is hidden, locked, renamed or deleted')


class TUMBLE_OT_export_events(TumbleOperator):
    bl_idname = "tumble.export_events"
    bl_label = "Export Events"
    bl_description = "Save the bake's impacts, trigger entries and breaks, for sound and effects"
    bl_options = set()

    filepath: StringProperty(
        name="File Path", description="Ends in .json or .csv", subtype="FILE_PATH", **RELATIVE_PATH
    )
    format: EnumProperty(
        name="Format",
        description="The kind of file. A script's file goes by its ending",
        items=(
            ("JSON", "JSON", "For programs", 0),
            ("CSV", "CSV", "For spreadsheets, with a row for each event", 1),
        ),
    )
    min_speed: FloatProperty(
        name="Faster Than (m/s)",
        description="Leave out the impacts that are slower than this",
        min=0.0,
        soft_max=20.0,
        step=10,
    )
    filter_glob: StringProperty(default="*.json;*.csv", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if tumble_of(context.scene).output.is_property_set("events") else "Bake first"

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if not self.filepath:
            blend = Path(bpy.data.filepath or "untitled")
            self.filepath = str(blend.with_name(f"{blend.stem}_events.{self.format.lower()}"))
        self._shown = self.format
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Keep the ending and the format in step, whichever of them was changed."""
        path, before = absolute_path(self.filepath), (self.filepath, self.format)
        ending = path.suffix.lower()
        if ending in ENDINGS and self.format == getattr(self, "_shown", self.format):
            self.format = ending[1:].upper()
        elif path.name and not path.is_dir():
            stem = self.filepath[: -len(ending)] if ending in ENDINGS else self.filepath
            self.filepath = f"{stem}.{self.format.lower()}"
        self._shown = self.format
        return (self.filepath, self.format) != before

    def run(self, context: Any) -> None:
        count = export_events(context.scene, self.filepath, min_speed=self.min_speed)
        events = counted(count, "event")
        self.report({"INFO"}, f'Wrote {events} to "{absolute_path(self.filepath).name}"')


CLASSES = (TUMBLE_OT_finalize, TUMBLE_OT_show_report_row, TUMBLE_OT_export_events)
