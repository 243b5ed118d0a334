"""The format version of saved data, and the steps from older ones.

Objects carry their own version because they can be appended into any file. A value that was never
set is not saved, so a changed default needs a migration as much as a changed name does.
"""

import logging
from collections.abc import Callable, Iterable
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Object, PropertyGroup, Scene

from .access import tumble_of
from .migrations import sign_bake

MIGRATIONS: list[Callable[[Object | Scene], None]] = [sign_bake]
"""Entry n takes a data-block, with its bones, from version n + 1 to version n + 2."""

NEWER_WARNING = "This file was saved by a newer Tumble, so some settings may be ignored. Update it"


def current_version() -> int:
    return len(MIGRATIONS) + 1


def upgrade(block: Object | Scene) -> None:
    """Bring a data-block to the current version, and say so in it. Newer data is left alone."""
    settings = tumble_of(block)
    # Data with no version was made since the last save, by this very code.
    version = settings.version or current_version()
    if version > current_version() or settings.version == current_version():
        return
    settings.version = current_version()  # First, as a migration may set off `stamp`.
    for migration in MIGRATIONS[version - 1 :]:
        migration(block)


def stamp(group: Any, _context: object) -> None:
    """An update callback, so that data written out without a save has its version too.

    Having a callback also makes Blender report a script's change as an edit.
    """
    upgrade(group.id_data)


def upgrade_saved(blocks: Iterable[Object | Scene]) -> bool:
    """Migrate the blocks that have a version. Returns whether any is newer than this code."""
    newest = 0
    for block in blocks:
        if version := tumble_of(block).version:
            upgrade(block)
            newest = max(newest, version)
    return newest > current_version()


def _has_values(group: Any) -> bool:
    values = (getattr(group, name, None) for name in group.keys())  # noqa: SIM118
    return any(not isinstance(value, PropertyGroup) or _has_values(value) for value in values)


@persistent
def after_load(*_: object) -> None:
    if upgrade_saved([*bpy.data.scenes, *bpy.data.objects]):
        logging.getLogger(__name__).warning(NEWER_WARNING)


@persistent
def before_save(*_: object) -> None:
    for scene in bpy.data.scenes:
        if any(_has_values(tumble_of(block)) for block in (scene, *scene.objects)):
            upgrade(scene)
    for obj in bpy.data.objects:
        if _has_values(tumble_of(obj)):
            upgrade(obj)
