"""Bake, Clear and Finalize, and go to a row of the bake's report."""

from collections.abc import Callable, Generator, Mapping
from typing import Any

from bpy.types import Event, Scene

from ..bake.artist_state.ownership import is_baked
from ..bake.clear import clear_bake
from ..bake.finalize import finalize
from ..bake.pipeline import bake
from ..bake.report import BakeReport, report_lines, show_report_row
from ..blender.scene_settings import metres_per_unit
from ..blender.wording import counted, names_text, pair_text
from ..capture.locks import locked_members
from ..properties.access import is_simulated, tumble_of
from ..properties.declarations import integer
from ..tools.background_bake import Progress, bake_in_background
from .base import TumbleOperator
from .modal import ModalOperator

NOT_BAKING = {"A bake is running": lambda context: BackgroundOperator.progress() is None}
CAN_SIMULATE = NOT_BAKING | {
    "Set up an active object, a ragdoll or a vehicle first": lambda context: any(
        map(is_simulated, context.scene.objects)
    )
}


class BackgroundOperator(ModalOperator):
    """From the interface it runs step by step, with a bar in the Bake panel, until Esc."""

    status_prefix, cancel_message = "Baking: ", "Bake cancelled"
    needs: Mapping[str, Callable[[Any], object]] = CAN_SIMULATE


class TUMBLE_OT_bake(BackgroundOperator):
    bl_label = "Bake"
    bl_description = "Simulate the scene's frame range and key the result, replacing any old bake"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        self.announce(context.scene, bake(context.scene))

    def steps(self, context: Any) -> Generator[Progress, None, BakeReport]:
        return bake_in_background(context.scene)

    def announce(self, scene: Scene, report: BakeReport) -> None:
        announce_bake(self, scene, report)


def announce_bake(operator: TumbleOperator, scene: Scene, report: BakeReport) -> None:
    # The status bar is left showing the last of these.
    for line in report_lines(report, metres_per_unit(scene)):
        operator.inform(line)
    if locked := [obj.name for obj in locked_members(scene)]:
        operator.inform(f"Kept the locked bake of {names_text(locked, 3)}")
    bodies = counted(report.bodies, "body", "bodies")
    operator.inform(f"Baked {bodies}, {report.frames} frames, in {report.seconds:.1f} s")
    operator.warn(report.warnings, listed_in="Problems")


class TUMBLE_OT_clear_bake(TumbleOperator):
    bl_label = "Clear Bake"
    bl_description = "Remove the baked keys, and bring back each object's own place and animation"
    bl_options = {"UNDO"}

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        # The panel greys this button itself, so that a script may clear without asking first.
        return cls.bl_description if is_baked(context.scene) else "Nothing is baked"

    def run(self, context: Any) -> None:
        self.warn(clear_bake(context.scene))


class TUMBLE_OT_finalize(TumbleOperator):
    bl_label = "Finalize"
    bl_description = (
        "Keep the baked keys as ordinary animation, and remove all of Tumble's settings from the "
        "scene. It can then be neither cleared nor baked again"
    )
    bl_options = {"UNDO"}
    needs = {"Bake first": lambda context: is_baked(context.scene)}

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
        note = f". Your own keys are kept in the action {names_text(kept, 1)}" if kept else ""
        self.inform(f"The bake is now ordinary animation{note}")


class TUMBLE_OT_show_report_row(TumbleOperator):
    bl_label = "Go There"
    bl_description = "Go to this frame, and select the objects"
    bl_options = {"UNDO", "INTERNAL"}

    index: integer("Row", min=0, options={"HIDDEN"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        for row in tumble_of(context.scene).output.report.rows[properties.index :][:1]:
            names = pair_text(row.a, row.bone, row.b, row.bone_b)
            return f"Go to frame {row.frame}, and select {names}"
        return cls.bl_description

    def run(self, context: Any) -> None:
        for name in show_report_row(context.scene, self.index):
            self.report({"WARNING"}, f'"{name}" is hidden, locked, renamed or deleted')
