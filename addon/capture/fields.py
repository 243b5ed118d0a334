"""Blender's force fields, and blasts."""

from bpy.types import Object, Scene

from .draft import Draft


def field_objects(scene: Scene) -> list[Object]:
    """The objects whose poses and settings must be sampled."""
    return []


def add_fields(draft: Draft, scene: Scene) -> None:
    """All bodies must be in the draft."""
