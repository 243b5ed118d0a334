"""Bake and Clear."""

from collections.abc import Generator
from typing import Any

from bpy.types import Scene

from ..bake.artist_state.ownership import is_baked
from ..bake.clear import clear_bake
from ..bake.pipeline import bake
from ..bake.report import BakeReport, report_lines
from ..blender.scene_settings import metres_per_unit
from ..properties.access import is_simulated
from ..tools.live.background_bake import Progress, bake_in_background
from .base import TumbleOperator
from .modal import ModalOperator
from .wording import counted


class BackgroundOperator(ModalOperator):
    """From the interface it runs step by step, with a bar in the Bake panel, until Esc."""

    doing, stopped = "Baking", "Bake cancelled"

    def steps(self, scene: Scene) -> Generator[Progress, None, Any]:
        raise NotImplementedError

    def begin(self, context: Any) -> Generator[Progress, None, Any]:
        return self.steps(context.scene)

    @classmethod
    def show(cls, progress: Progress | None) -> str | None:
        TUMBLE_OT_bake.progress = progress
        return f"{cls.doing}: {progress.text}" if progress else None

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if TUMBLE_OT_bake.progress is not None:
            return "A bake is running"
        if not any(map(is_simulated, context.scene.objects)):
            return "Make an object active, or add a ragdoll"
        return None


class TUMBLE_OT_bake(BackgroundOperator):
    bl_idname = "tumble.bake"
    bl_label = "Bake"
    bl_description = "Simulate the scene's frame range and key the result, replacing any old bake"
    bl_options = {"UNDO"}

    progress: Progress | None = None
    """While a bake runs from the interface."""

    def run(self, context: Any) -> None:
        self.announce(context.scene, bake(context.scene))

    def steps(self, scene: Scene) -> Generator[Progress, None, BakeReport]:
        return bake_in_background(scene)

    def announce(self, scene: Scene, report: BakeReport) -> None:
        announce_bake(self, scene, report)


def announce_bake(operator: TumbleOperator, scene: Scene, report: BakeReport) -> None:
    # The status bar is left showing the last of these.
    for line in report_lines(report, metres_per_unit(scene)):
        operator.report({"INFO"}, line)
    bodies = counted(report.bodies, "body", "bodies")
    operator.report({"INFO"}, f"Baked {bodies}, {report.frames} frames, in {report.seconds:.1f} s")
    operator.warn(report.warnings, listed_in="Problems")


class TUMBLE_OT_clear_bake(TumbleOperator):
    bl_idname = "tumble.clear_bake"
    bl_label = "Clear Bake"
    bl_description = "Remove the baked keys, and bring back each object's own place and animation"
    bl_options = {"UNDO"}

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        # The panel greys this button itself, so that a script may clear without asking first.
        return cls.bl_description if is_baked(context.scene) else "Nothing is baked"

    def run(self, context: Any) -> None:
        self.warn(clear_bake(context.scene))
