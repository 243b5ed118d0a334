"""`obj.tumble.glue`: breakable bonds to the pieces that it touches."""

from bpy.types import PropertyGroup


class TumbleGlue(PropertyGroup):
    pass


CLASSES = (TumbleGlue,)
