"""Lock and unlock bakes, and retime a take."""

from collections.abc import Generator
from typing import Any

from bpy.types import Scene

from ..bake.artist_state.ownership import is_baked
from ..bake.artist_state.retimed import is_retimed
from ..bake.report import BakeReport
from ..blender.wording import names_text
from ..capture.locks import is_locked
from ..properties.declarations import switch
from ..tools.background_bake import Progress
from ..tools.locking import lock_bake, unlock_bake
from ..tools.retiming import retime, retime_steps
from .bake import NOT_BAKING, BackgroundOperator
from .base import TumbleOperator

_BAKED = NOT_BAKING | {"Bake first": lambda context: is_baked(context.scene)}
_MOST_NAMED = 3


class TUMBLE_OT_lock_bake(TumbleOperator):
    bl_label = "Lock Bake"
    bl_description = (
        "Keep the bake of the selected bodies, figures and vehicles, key for key, while the rest "
        "is baked again around them"
    )
    bl_options = {"UNDO"}
    needs = _BAKED | {
        "The bake is retimed. Bake Again first": lambda context: not is_retimed(context.scene),
        "Select what to lock": lambda context: context.selected_objects,
    }

    def run(self, context: Any) -> None:
        names = [obj.name for obj in lock_bake(context.scene, context.selected_objects)]
        self.inform(f"Locked {names_text(names, _MOST_NAMED)}" if names else "It is locked already")


class TUMBLE_OT_unlock_bake(TumbleOperator):
    bl_label = "Unlock Bake"
    bl_description = "Let the next bake or Clear replace the keys of what was locked"
    bl_options = {"UNDO"}
    needs = NOT_BAKING | {
        "No bake is locked": lambda context: any(map(is_locked, context.scene.objects))
    }

    all: switch("All", "Unlock every bake, selected or not", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        found = unlock_bake(context.scene, None if self.all else context.selected_objects)
        names = names_text([obj.name for obj in found], _MOST_NAMED) if found else ""
        self.inform(f"Unlocked {names}" if found else "Nothing that is selected is locked")


class TUMBLE_OT_retime(BackgroundOperator):
    bl_label = "Retime"
    bl_description = (
        "Play the same bake at another Speed, with the scene's other animation. Bake Again "
        "restores normal speed"
    )
    bl_options = {"UNDO"}
    status_prefix, cancel_message = "Retiming: ", "Retime cancelled"
    needs = _BAKED

    def run(self, context: Any) -> None:
        self.announce(context.scene, retime(context.scene))

    def steps(self, context: Any) -> Generator[Progress, None, BakeReport]:
        return retime_steps(context.scene)

    def announce(self, scene: Scene, report: BakeReport) -> None:
        self.inform(f"Retimed to {report.frames} frames, in {report.seconds:.1f} s")
        self.warn(report.warnings)
