"""Export the baked scene."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Event

from ..blender.file_paths import absolute_path
from ..blender.scene_settings import baked_frames
from ..export.scene import FORMATS, can_export, export
from ..tools.live.bake_status import bake_status
from ..tools.live.status_cache import shown_status
from .base import RELATIVE_PATH, TumbleOperator

_CHOICES = (
    ("GLB", "glTF Binary (.glb)", "For game engines and the web", 0),
    ("GLTF", "glTF Text (.gltf)", "The same as one file of text, a third larger", 1),
    ("FBX", "FBX (.fbx)", "For game engines and other 3D programs", 2),
    ("USD", "USD (.usd)", "For film pipelines and other 3D programs", 3),
    ("USDA", "USD Text (.usda)", "USD that can be read and edited as text", 4),
    ("USDC", "USD Binary (.usdc)", "USD, named as binary", 5),
    ("USDZ", "USD Package (.usdz)", "USD with its textures in one file", 6),
    ("ABC", "Alembic (.abc)", "Moving meshes with no bones, for rendering elsewhere", 7),
)


class TUMBLE_OT_export(TumbleOperator):
    bl_idname = "tumble.export"
    bl_label = "Export"
    bl_description = "Save the baked scene with one animation clip, as glTF, FBX, USD or Alembic"
    bl_options = set()

    filepath: StringProperty(
        name="File Path",
        description="Its ending chooses the format",
        subtype="FILE_PATH",
        **RELATIVE_PATH,
    )
    file_format: EnumProperty(
        name="Format",
        description="The kind of file. An ending that you type chooses it too",
        items=_CHOICES,
    )
    filter_glob: StringProperty(
        default=";".join(f"*{ending}" for ending in FORMATS), options={"HIDDEN"}
    )
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    _shown = ""
    """The format that the browser last showed, to tell a new choice from a new ending."""

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if can_export(context.scene) else "Bake first"

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if not self.filepath:
            self.filepath = str(Path(bpy.data.filepath or "untitled").with_suffix(""))
        self._shown = self.file_format
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Keep the ending and the format alike, so that the browser can warn of overwriting."""
        before = self.filepath, self.file_format
        chosen = self.file_format != self._shown
        self.filepath, self.file_format = match_ending(*before, chosen=chosen)
        self._shown = self.file_format
        return (self.filepath, self.file_format) != before

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "file_format")
        frames = baked_frames(context.scene)
        layout.label(text=f"One clip: frames {max(frames[0], 0)} to {frames[-1]}", icon="ACTION")
        if FORMATS[f".{self.file_format.lower()}"].why_unavailable:
            layout.label(text="Its exporter is off or missing", icon="ERROR")
        if shown_status(context.scene) == "OUT_OF_DATE":
            layout.label(text="The bake is out of date", icon="ERROR")

    def run(self, context: Any) -> None:
        filepath = self.filepath
        if self.properties.is_property_set("file_format"):
            filepath, _ = match_ending(filepath, self.file_format, chosen=False)
        is_stale = bake_status(context.scene) == "OUT_OF_DATE"
        report = export(context.scene, filepath)
        self.report({"INFO"}, f'Exported "{report.path.name}"')
        self.warn(report.warnings)
        if is_stale:
            self.report({"WARNING"}, f'"{report.path.name}" holds an out-of-date bake. Bake again')


def match_ending(filepath: str, file_format: str, *, chosen: bool) -> tuple[str, str]:
    """A name and a format that match. A known ending wins, unless the format was just `chosen`."""
    path, ending = absolute_path(filepath), f".{file_format.lower()}"
    if not path.name or filepath.endswith(("/", "\\")):
        return filepath, file_format
    if path.suffix.lower() not in FORMATS:
        return filepath + ending, file_format
    if chosen:
        return filepath.removesuffix(path.suffix) + ending, file_format
    return filepath, path.suffix[1:].upper()


CLASSES = (TUMBLE_OT_export,)
