"""Export the baked scene, or its events."""

from collections.abc import Container
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Event

from ..blender.file_paths import absolute_path
from ..blender.scene_settings import baked_frames
from ..blender.wording import counted
from ..export.events import ENDINGS, export_events
from ..export.games.figures import has_selected_figure
from ..export.scene import FORMATS, can_export, export
from ..properties.access import tumble_of
from ..properties.declarations import amount, choice, switch
from ..tools.bake_status.status import bake_status, shown_status
from .base import CHECK_EXISTING, TumbleOperator, file_filter, file_path

_FORMAT_ITEMS = (
    ("GLB", "glTF Binary (.glb)", "For game engines and the web", 0),
    ("GLTF", "glTF Text (.gltf)", "The same as one file of text, a third larger", 1),
    ("FBX", "FBX (.fbx)", "For game engines and other 3D programs", 2),
    ("USD", "USD (.usd)", "For film pipelines and other 3D programs", 3),
    ("USDA", "USD Text (.usda)", "USD that can be read and edited as text", 4),
    ("USDC", "USD Binary (.usdc)", "USD, named as binary", 5),
    ("USDZ", "USD Package (.usdz)", "USD with its textures in one file", 6),
    ("ABC", "Alembic (.abc)", "Moving meshes with no bones, for rendering elsewhere", 7),
)
_CONTENT_ITEMS = (
    ("SCENE", "Scene", "Everything, as one clip", 0),
    ("SELECTED", "Selected", "The selected figures and vehicles alone, for a game", 1),
)


def match_ending(
    filepath: str, file_format: str, endings: Container[str], *, chosen: bool
) -> tuple[str, str]:
    """A name and a format that match. A known ending wins, unless the format was just `chosen`."""
    path, ending = absolute_path(filepath), f".{file_format.lower()}"
    if not path.name or filepath.endswith(("/", "\\")):
        return filepath, file_format
    if path.suffix.lower() not in endings:
        return filepath + ending, file_format
    if chosen:
        return filepath.removesuffix(path.suffix) + ending, file_format
    return filepath, path.suffix[1:].upper()


class ExportOperator(TumbleOperator):
    """It asks for a file in the browser, with a choice of formats."""

    bl_options = set()
    format_property = ""
    endings: Container[str] = ()
    name_suffix = ""

    filepath: str
    check_existing: CHECK_EXISTING

    _shown = ""
    """The format that the browser last showed, to tell a new choice from a new ending."""

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if not self.filepath:
            blend = Path(bpy.data.filepath or "untitled")
            self.filepath = str(blend.with_name(blend.stem + self.name_suffix))
        self._shown = getattr(self, self.format_property)
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Keep the ending and the format alike, so that the browser can warn of overwriting."""
        before = self.filepath, getattr(self, self.format_property)
        after = match_ending(*before, self.endings, chosen=before[1] != self._shown)
        self.filepath, self._shown = after
        setattr(self, self.format_property, self._shown)
        return after != before


class TUMBLE_OT_export(ExportOperator):
    bl_label = "Export"
    bl_description = (
        "Save the baked scene, or the selected figures and vehicles for a game, as glTF, FBX, USD "
        "or Alembic"
    )
    format_property, endings = "file_format", FORMATS
    needs = {
        "Bake first, or select a figure": lambda context: (
            can_export(context.scene) or has_selected_figure(context.scene)
        )
    }

    filepath: file_path("Its ending chooses the format")
    file_format: choice(
        "Format", "The kind of file. An ending that you type chooses it too", items=_FORMAT_ITEMS
    )
    content: choice("Content", "What goes in the file", items=_CONTENT_ITEMS)
    use_root_motion: switch(
        "Root Motion",
        "Put each figure's travel over the ground on its root bone, which is added if there is "
        "none, so that a game can move the character by it",
    )
    filter_glob: file_filter(";".join(f"*{ending}" for ending in FORMATS))

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if not can_export(context.scene):
            self.content = "SELECTED"
        return super().invoke(context, event)

    def check(self, context: Any) -> bool:
        """Root Motion goes off when the browser no longer shows it."""
        changed = super().check(context)
        self.use_root_motion &= self._is_for_game()
        return changed

    def _is_for_game(self) -> bool:
        kind = FORMATS[f".{self.file_format.lower()}"]
        return self.content == "SELECTED" and kind.write_game is not None

    def draw(self, context: Any) -> None:
        layout, kind = self.split_layout(), FORMATS[f".{self.file_format.lower()}"]
        layout.prop(self, "file_format")
        layout.prop(self, "content")
        if self._is_for_game():
            layout.prop(self, "use_root_motion")
            layout.label(text="Every clip, on deform bones", icon="ACTION")
        else:
            frames = baked_frames(context.scene)
            text = f"One clip: frames {max(frames[0], 0)} to {frames[-1]}"
            layout.label(text=text, icon="ACTION")
        if self.content == "SELECTED" and not has_selected_figure(context.scene):
            layout.label(text="No figure or vehicle is selected", icon="ERROR")
        if kind.why_unavailable:
            layout.label(text="Its exporter is off or missing", icon="ERROR")
        if shown_status(context.scene) == "OUT_OF_DATE":
            layout.label(text="The bake is out of date", icon="ERROR")

    def run(self, context: Any) -> None:
        filepath = self.filepath
        if self.properties.is_property_set("file_format"):
            filepath, _ = match_ending(filepath, self.file_format, FORMATS, chosen=False)
        is_stale = bake_status(context.scene) == "OUT_OF_DATE"
        report = export(
            context.scene, filepath, content=self.content, use_root_motion=self.use_root_motion
        )
        clips = f" with {counted(len(report.clips), 'clip')}" if self.content == "SELECTED" else ""
        self.inform(f'Exported "{report.path.name}"{clips}', report.warnings)
        if is_stale:
            self.report({"WARNING"}, f'"{report.path.name}" holds an out-of-date bake. Bake again')


class TUMBLE_OT_export_events(ExportOperator):
    bl_label = "Export Events"
    bl_description = "Save the bake's impacts, trigger entries and breaks, for sound and effects"
    format_property, endings, name_suffix = "format", ENDINGS, "_events"
    needs = {
        "Bake first": lambda context: tumble_of(context.scene).output.is_property_set("events")
    }

    filepath: file_path("Ends in .json or .csv")
    format: choice(
        "Format",
        "The kind of file. A script's file goes by its ending",
        items=(
            ("JSON", "JSON", "For programs", 0),
            ("CSV", "CSV", "For spreadsheets, with a row for each event", 1),
        ),
    )
    min_speed: amount(
        "Faster Than (m/s)",
        "Leave out the impacts that are slower than this",
        soft_max=20.0,
        step=10,
    )
    filter_glob: file_filter("*.json;*.csv")

    def run(self, context: Any) -> None:
        count = export_events(context.scene, self.filepath, min_speed=self.min_speed)
        events = counted(count, "event")
        self.inform(f'Wrote {events} to "{absolute_path(self.filepath).name}"')
