"""Tumble inside Blender. Scripts use `api`, the operators and the `tumble` properties."""

from typing import Any

import bpy

from . import operators, overlay, properties, ui
from .authoring.ragdolls.mirroring import mirror_edit
from .properties.watchers import watchers
from .tools import live, takes
from .ui import menus

_CLASSES: tuple[Any, ...] = (*operators.CLASSES, *overlay.CLASSES, *ui.CLASSES)


def register() -> None:
    """Does nothing if this copy is registered already."""
    if _CLASSES[0].is_registered:
        return
    properties.register()
    for item in _CLASSES:
        bpy.utils.register_class(item)
    menus.register()
    live.register()
    takes.register()
    overlay.register()
    watchers.append(mirror_edit)


def unregister() -> None:
    if not _CLASSES[0].is_registered:
        return
    watchers.remove(mirror_edit)
    overlay.unregister()
    takes.unregister()
    live.unregister()
    menus.unregister()
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
    properties.unregister()
