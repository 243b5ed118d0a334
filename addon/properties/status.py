"""`scene.tumble.status`: what the bake was made from."""

from bpy.types import PropertyGroup


class TumbleStatus(PropertyGroup):
    pass


CLASSES = (TumbleStatus,)
