"""`scene.tumble.overlay`: what the viewport shows."""

from bpy.types import PropertyGroup


class TumbleOverlay(PropertyGroup):
    pass


CLASSES = (TumbleOverlay,)
