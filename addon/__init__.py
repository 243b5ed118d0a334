"""Tumble inside Blender. Scripts use `api`, the operators and the `tumble` properties."""

from contextlib import ExitStack
from typing import Any

import bpy

from . import operators, overlay, properties, tools, ui
from .authoring.ragdolls.mirroring import mirror_edit
from .blender.temporary_changes import add_hooks, register_classes
from .properties.watchers import watchers
from .ui import menus, toolbar

_CLASSES: tuple[Any, ...] = (*operators.CLASSES, *overlay.CLASSES, *ui.CLASSES)
_registered = ExitStack()
"""Each part notes here how to undo what it has registered."""


def register() -> None:
    """Does nothing if this copy is registered already."""
    if _CLASSES[0].is_registered:
        return
    properties.register(_registered)
    register_classes(_registered, _CLASSES)
    add_hooks(_registered, *menus.ENTRIES, (watchers, mirror_edit))
    toolbar.register(_registered)
    tools.register(_registered)
    overlay.register(_registered)


def unregister() -> None:
    _registered.close()
