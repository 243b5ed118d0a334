"""Export the baked scene."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Event

from ..bake.export import export
from ..bake.stash import is_baked
from .base import TumbleOperator


class TUMBLE_OT_export(TumbleOperator):
    bl_idname = "tumble.export"
    bl_label = "Export GLB"
    bl_description = "Save the baked scene as a glTF file with one animation clip"
    bl_options = set()

    filepath: StringProperty(name="File Path", description="Ends in .glb", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.glb", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if is_baked(context.scene) else "Bake first"

    def invoke(self, context: Any, event: Event) -> set[Any]:
        if not self.filepath:
            self.filepath = str(Path(bpy.data.filepath or "untitled").with_suffix(".glb"))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Add the ending in the file browser, so that it can warn of overwriting."""
        path, typed = Path(self.filepath), self.filepath
        if path.name and not path.suffix and not path.is_dir():
            self.filepath += ".glb"
        return self.filepath != typed

    def run(self, context: Any) -> None:
        export(context.scene, self.filepath)
        self.report({"INFO"}, f'Exported "{Path(self.filepath).name}"')


CLASSES = (TUMBLE_OT_export,)
