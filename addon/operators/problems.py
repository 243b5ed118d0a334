"""Check the scene, and go to a problem's object."""

from typing import Any

from ..authoring.linking import select_only
from ..bake.scene_check import check, last_problems
from ..blender.errors import Problem, SceneError
from ..blender.wording import counted
from ..properties.declarations import integer
from .bake import NOT_BAKING
from .base import OBJECT_OR_POSE_MODE, SolverOperator, TumbleOperator


def problem_counts(problems: list[Problem]) -> str:
    errors = sum(each.severity == "ERROR" for each in problems)
    counts = {"error": errors, "warning": len(problems) - errors}
    parts = [counted(count, kind) for kind, count in counts.items() if count]
    return ", ".join(parts) or "No problems"


class TUMBLE_OT_check(SolverOperator):
    bl_label = "Check"
    bl_description = "List what would stop or spoil a bake, without changing anything"
    bl_options = set()
    needs = NOT_BAKING

    def run(self, context: Any) -> None:
        problems = check(context.scene)
        self.report({"WARNING" if problems else "INFO"}, problem_counts(problems))


class TUMBLE_OT_select_problem(TumbleOperator):
    bl_label = "Select"
    bl_description = "Select the object that has this problem"
    bl_options = {"UNDO", "INTERNAL"}
    modes = OBJECT_OR_POSE_MODE

    index: integer("Problem", "Its place in the last check's list", min=0)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        problems = (last_problems(context.scene) or [])[properties.index :]
        return problems[0].message if problems else cls.bl_description

    def run(self, context: Any) -> None:
        problems = (last_problems(context.scene) or [])[self.index :]
        if not problems:
            raise SceneError("That problem is no longer listed. Check again")
        obj, layer = problems[0].object, context.view_layer
        if obj is None or not obj.users_scene:
            self.report({"WARNING"}, "This problem has no object, or it has been deleted")
        elif obj not in set(layer.objects):
            self.report({"WARNING"}, f'"{obj.name}" is in an excluded collection or another scene')
        else:
            select_only(obj)
            if not obj.select_get():
                self.inform(f'"{obj.name}" is hidden or locked: made active only')
