"""Make, compare and keep takes, and move shots and recordings in and out."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ..blender.file_paths import absolute_path
from ..blender.wording import counted
from ..properties.declarations import integer, switch
from ..tools.background_bake import Progress
from ..tools.takes.choosing import keep_take, show_take, step_take
from ..tools.takes.making import TakesReport, load_takes, make_takes, take_steps
from ..tools.takes.shot_files import SHOT_ENDING, bake_recording, save_shot
from ..tools.takes.take_store import discard_takes, take_store_of
from .bake import CAN_SIMULATE, BackgroundOperator, announce_bake
from .base import CHECK_EXISTING, SolverOperator, TumbleOperator, file_filter, file_path

_HAS_TAKES = {"Make Takes first": lambda context: take_store_of(context.scene)} | CAN_SIMULATE


class FileOperator(SolverOperator):
    needs = CAN_SIMULATE

    def start(self, context: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


def _announce_takes(operator: TumbleOperator, verb: str, report: TakesReport) -> None:
    made = counted(report.made, "take")
    kept = f", and kept {more}" if (more := len(report.takes) - report.made) > 0 else ""
    operator.inform(f"{verb} {made} in {report.seconds:.1f} s{kept}", report.warnings)


class TUMBLE_OT_make_takes(BackgroundOperator):
    bl_label = "Make Takes"
    bl_description = (
        "Simulate the scene several times on all cores, each time from a slightly different "
        "start, and draw the paths. Nothing is keyed"
    )
    bl_options = {"UNDO"}  # It keeps cut pieces, and the starts of bodies that were moved.
    status_prefix, cancel_message = "Making takes: ", "Stopped. The finished takes are kept"

    def run(self, context: Any) -> None:
        self.announce(context.scene, make_takes(context.scene))

    def steps(self, context: Any) -> Generator[Progress, None, TakesReport]:
        return take_steps(context.scene)

    def announce(self, scene: Scene, report: TakesReport) -> None:
        _announce_takes(self, "Made", report)


class TUMBLE_OT_show_take(SolverOperator):
    bl_label = "Show Take"
    bl_description = "Play this take with Live. Nothing is keyed until you keep it"
    bl_options = {"UNDO", "INTERNAL"}
    needs = CAN_SIMULATE

    number: integer("Take", "Its number", default=1, min=1)

    def run(self, context: Any) -> None:
        show_take(context.scene, self.number)


class TUMBLE_OT_step_take(SolverOperator):
    bl_label = "Step Take"
    bl_description = "Play the next or the previous take with Live"
    bl_options = {"UNDO"}
    needs = _HAS_TAKES

    step: integer("Step", "How many places to go on", default=1)

    def run(self, context: Any) -> None:
        step_take(context.scene, self.step)


class TUMBLE_OT_keep_take(SolverOperator):
    bl_label = "Keep Take"
    bl_description = "Bake this take. Baking again will give the same one"
    bl_options = {"UNDO"}
    needs = _HAS_TAKES

    def run(self, context: Any) -> None:
        announce_bake(self, context.scene, keep_take(context.scene))


class TUMBLE_OT_discard_takes(TumbleOperator):
    bl_label = "Discard Takes"
    bl_description = "Remove the takes' paths and free their memory. The bake stays"
    bl_options = set()
    needs = {"There are no takes": lambda context: take_store_of(context.scene)}

    def run(self, context: Any) -> None:
        discard_takes(context.scene)


class TUMBLE_OT_save_shot(FileOperator):
    bl_label = "Save Shot"
    bl_description = "Save all that the simulation needs as one file, to run without Blender"
    bl_options = set()

    filepath: file_path("Ends in .tumble")
    filter_glob: file_filter(f"*{SHOT_ENDING}")
    check_existing: CHECK_EXISTING

    def start(self, context: Any) -> set[Any]:
        if not self.filepath:
            self.filepath = str(Path(bpy.data.filepath or "untitled").with_suffix(SHOT_ENDING))
        return super().start(context)

    def check(self, context: Any) -> bool:
        """So that the browser can warn of overwriting."""
        before = self.filepath
        if before and not absolute_path(before).is_dir():
            self.filepath = bpy.path.ensure_ext(before, SHOT_ENDING)
        return self.filepath != before

    def run(self, context: Any) -> None:
        report = save_shot(context.scene, self.filepath)
        self.inform(f'Saved "{report.path.name}"', report.warnings)


class TUMBLE_OT_bake_recording(FileOperator):
    bl_label = "Bake Recording"
    bl_description = "Key a recording that was made from this scene's shot, replacing any old bake"
    bl_options = {"UNDO"}

    filepath: file_path("Ends in .npz")
    force: switch(
        "Ignore Changes",
        "Key it even if the scene has changed, as long as it has the same bodies and "
        "frames. They may then pass through what has moved",
        options={"SKIP_SAVE"},
    )
    filter_glob: file_filter("*.npz")

    def run(self, context: Any) -> None:
        report = bake_recording(context.scene, self.filepath, force=self.force)
        announce_bake(self, context.scene, report)


class TUMBLE_OT_load_takes(FileOperator):
    bl_label = "Load Takes"
    bl_description = "Compare the takes in a folder that were made from this scene's shot"
    bl_options = {"UNDO"}

    directory: file_path("Of the takes", "Folder", "DIR_PATH")
    filter_glob: file_filter("take_*.npz")

    def run(self, context: Any) -> None:
        _announce_takes(self, "Loaded", load_takes(context.scene, self.directory))
