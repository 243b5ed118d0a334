"""`scene.tumble.problems`: what the last check found."""

from bpy.types import PropertyGroup


class TumbleProblems(PropertyGroup):
    pass


CLASSES = (TumbleProblems,)
