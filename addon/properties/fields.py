"""Blasts, and how bodies feel Blender's force fields."""

from bpy.types import PropertyGroup


class TumbleBlast(PropertyGroup):
    pass


class TumbleFieldResponse(PropertyGroup):
    pass


class TumbleSceneFields(PropertyGroup):
    pass


CLASSES = (
    TumbleBlast,
    TumbleFieldResponse,
    TumbleSceneFields,
)
