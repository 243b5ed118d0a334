"""`scene.tumble.output`: what a bake writes, and its last report."""

from bpy.types import PropertyGroup


class TumbleOutput(PropertyGroup):
    pass


CLASSES = (TumbleOutput,)
