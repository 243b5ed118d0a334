"""`scene.tumble.problems`: how the last check's findings are shown."""

from bpy.props import IntProperty
from bpy.types import PropertyGroup

from .declarations import UNKEYABLE


class TumbleProblems(PropertyGroup):
    page: IntProperty(
        name="Page", description="Which of the problems to show", default=1, min=1, **UNKEYABLE
    )


CLASSES = (TumbleProblems,)
