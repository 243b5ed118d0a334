"""Aim a throw at a target."""

from collections.abc import Generator
from typing import Any

from bpy.types import Event, Object, Scene
from mathutils import Vector

from ..authoring.aim_targets import (
    add_aim_target,
    has_face,
    lay_aim_target,
    target_of,
    thrown_object,
    upward,
)
from ..blender.wording import counted, names_text, speed_text
from ..properties.access import is_simulated
from ..properties.declarations import integer, switch
from ..tools.aiming.aim import AimReport, accept_miss, aim, aim_steps, miss_text
from ..tools.aiming.aimed_shots import load_aim
from ..tools.aiming.attempts import discard_miss, offered_miss, shown_attempt
from ..tools.background_bake import Progress
from ..tools.takes.shot_files import SHOT_ENDING
from .bake import NOT_BAKING, BackgroundOperator
from .base import (
    OBJECT_MODE,
    OBJECT_OR_POSE_MODE,
    TumbleOperator,
    file_filter,
    file_path,
    select_if_visible,
)
from .selection import chosen_objects
from .takes import FileOperator

_MOST_NAMED = 3
_HAS_MISS = {"There is no miss": lambda context: offered_miss(context.scene)}


def _thrown(context: Any) -> list[Object]:
    return list(dict.fromkeys(filter(None, map(thrown_object, chosen_objects(context)))))


def aimed_objects(context: Any) -> list[Object]:
    """The chosen ones that have a target, the active one first. A target that is not simulated
    stands for what is aimed at it."""
    marks = {obj for obj in chosen_objects(context) if not is_simulated(obj)}
    found = list(filter(target_of, _thrown(context)))
    if marks and not found:
        aiming = (obj for obj in context.scene.objects if target_of(obj) in marks)
        found = [obj for obj in aiming if thrown_object(obj) == obj]
    return found


class TUMBLE_OT_aim(BackgroundOperator):
    bl_label = "Aim"
    bl_description = (
        "Search on all cores for the smallest change to the selected objects' throws that brings "
        "each to its target, and store it in their settings"
    )
    bl_options = {"UNDO"}
    modes = OBJECT_OR_POSE_MODE
    needs = NOT_BAKING | {"Select a body, a ragdoll or a vehicle with a target": aimed_objects}
    status_prefix, cancel_message, escape_hint = "Aiming: ", "Aim cancelled", "Esc to stop"
    _is_stopped = _has_changed = False

    seed: integer("Seed", "Another number tries other throws", min=0, options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        self.announce(context.scene, aim(context.scene, aimed_objects(context), seed=self.seed))

    def execute(self, context: Any) -> set[Any]:
        super().execute(context)
        return {"FINISHED" if self._has_changed else "CANCELLED"}

    def steps(self, context: Any) -> Generator[Progress, None, AimReport]:
        objects = aimed_objects(context)
        return aim_steps(context.scene, objects, None, self.seed, lambda: self._is_stopped)

    def modal(self, context: Any, event: Event) -> set[Any]:
        is_searching = shown_attempt(context.scene) and not offered_miss(context.scene)
        if event.type == "ESC" and is_searching:
            self._is_stopped = True
            return {"RUNNING_MODAL"}
        return super().modal(context, event)

    def finish(self, context: Any, report: AimReport) -> set[Any]:
        self.announce(context.scene, report)
        return {"FINISHED" if report.hit else "CANCELLED"}

    def announce(self, scene: Scene, report: AimReport) -> None:
        self._has_changed = report.hit
        self.warn(report.warnings, listed_in="Problems")
        names = names_text([each.name for each in report.endings], _MOST_NAMED)
        if miss := offered_miss(scene):
            self.warn(
                [
                    f'At best "{name}" ends {miss_text(ending)}. Nothing has changed'
                    for name, ending in zip(miss.names, miss.endings, strict=True)
                    if not ending.hit
                ]
            )
        elif report.change:
            change = speed_text(report.change)
            self.inform(f"Aimed {names} in {report.seconds:.1f} s, with a change of {change}")
        else:
            self.inform(f"The throw of {names} already hits")


class TUMBLE_OT_accept_miss(TumbleOperator):
    bl_label = "Accept Miss"
    bl_description = "Store the throw that came nearest, although it does not hit"
    bl_options = {"UNDO"}
    modes = OBJECT_OR_POSE_MODE
    needs = _HAS_MISS

    def run(self, context: Any) -> None:
        accept_miss(context.scene)


class TUMBLE_OT_discard_miss(TumbleOperator):
    bl_label = "Discard Miss"
    bl_description = "Remove the path of the nearest miss, and leave the throw as it is"
    bl_options = set()
    needs = _HAS_MISS

    def run(self, context: Any) -> None:
        discard_miss()


class TUMBLE_OT_add_aim_target(TumbleOperator):
    bl_label = "Add Target"
    bl_description = (
        "Give each selected body, ragdoll or vehicle a target of its own shape, at the 3D cursor"
    )
    modes = OBJECT_MODE
    needs = {"Select an active body, a ragdoll or a vehicle": _thrown}

    def run(self, context: Any) -> None:
        objects, scene = _thrown(context), context.scene
        places = [obj.matrix_world.translation.copy() for obj in objects]
        middle, up = sum(places, Vector()) / len(places), upward(scene)
        targets = [
            add_aim_target(obj, scene.cursor.location + way - way.project(up))
            for obj, way in zip(objects, (place - middle for place in places), strict=True)
        ]
        select_if_visible(context, targets[0])
        for target in targets:
            target.select_set(target.visible_get())


class TUMBLE_OT_lay_aim_target(TumbleOperator):
    bl_label = "Lay Target"
    bl_description = "Turn the figure's target onto its back or its face, and ask for that way up"
    bl_options = {"UNDO"}
    modes = OBJECT_OR_POSE_MODE
    needs = {
        "Select a humanoid ragdoll with a target": lambda context: any(
            map(has_face, aimed_objects(context))
        )
    }

    face_up: switch("Face Up", "On its back, and not on its face", default=True)

    def run(self, context: Any) -> None:
        for obj in filter(has_face, aimed_objects(context)):
            lay_aim_target(obj, face_up=self.face_up)


class TUMBLE_OT_load_aim(FileOperator):
    bl_label = "Load Aim"
    bl_description = "Store the throws of a shot that the command has aimed from this scene's"
    bl_options = {"UNDO"}

    filepath: file_path("What tumble aim wrote")
    filter_glob: file_filter(f"*{SHOT_ENDING}")

    def run(self, context: Any) -> None:
        report = load_aim(context.scene, self.filepath)
        self.inform(f"Changed {counted(len(report.settings), 'setting')}", report.warnings)
