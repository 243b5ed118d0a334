"""Glued objects to bonds."""

from bpy.types import Object

from .draft import Draft


def add_glue(draft: Draft, objects: list[Object]) -> None:
    """All bodies must be in the draft."""
