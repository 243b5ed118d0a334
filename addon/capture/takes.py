"""The take that a scene plays. Its number is all that is saved, since that makes it again."""

from bpy.types import Scene

from ...solver import Take, take_of
from ..blender.errors import scene_errors
from ..properties.access import tumble_of
from .shot_builder import ShotBuilder


def chosen_take(scene: Scene) -> Take:
    takes = tumble_of(scene).takes
    return Take(takes.number, takes.seed, takes.variation)


def choose_take(scene: Scene, take: Take) -> None:
    takes = tumble_of(scene).takes
    takes.number, takes.seed, takes.variation = take.number, take.seed, take.variation


def with_take(builder: ShotBuilder, take: Take) -> ShotBuilder:
    """The same builder, whose shot now has the take's changes."""
    with scene_errors():
        builder.shot = take_of(builder.shot, take)
    return builder
