"""What the last check found."""

import math
from typing import Any

from ..bake.scene_check import last_problems
from ..blender.errors import Problem
from ..operators.problems import problem_counts
from ..properties.access import tumble_of
from .base import BakeSection
from .text_fitting import wrap_text

_PAGE = 6


def _draw_problem(layout: Any, problem: Problem, index: int) -> None:
    box, obj = layout.box().column(align=True), problem.object
    row = box.row()
    row.alert = problem.severity == "ERROR"
    icon = "CANCEL" if problem.severity == "ERROR" else "ERROR"
    if obj is None:
        row.label(text="Deleted Object" if problem.session_uid else "Scene", icon=icon)
    else:
        button = row.operator("tumble.select_problem", text=obj.name, icon=icon, translate=False)
        button.index = index
    box.separator(factor=0.5)
    lines = box.column(align=True)
    lines.scale_y = 0.8
    for line in wrap_text(problem.message):
        lines.label(text=line, translate=False)


class TUMBLE_PT_problems(BakeSection):
    bl_label = "Problems"
    bl_options = set()

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(last_problems(context.scene))

    def draw_header_preset(self, context: Any) -> None:
        if problems := last_problems(context.scene):
            icon = "CANCEL" if problems[0].severity == "ERROR" else "ERROR"
            self.layout.label(text=f"{len(problems)}  ", icon=icon)

    def draw(self, context: Any) -> None:
        layout, problems = self.layout, last_problems(context.scene) or []
        layout.label(text=problem_counts(problems))
        settings, pages = tumble_of(context.scene).problems, math.ceil(len(problems) / _PAGE)
        if pages > 1:
            layout.prop(settings, "page", text=f"Page (of {pages})")
        first = max(min(settings.page, pages) - 1, 0) * _PAGE
        for index, problem in enumerate(problems[first : first + _PAGE], first):
            _draw_problem(layout, problem, index)
