"""Have the solver compiled from the moment that the add-on is enabled, and never wait for it."""

import bpy

from ....solver.compiling import provider
from . import ui_state

_GAP = 0.5
"""Seconds between two looks at the compile."""


def _watch() -> float | None:
    if provider.is_compiling():
        return _GAP
    ui_state.redraw(views=True)
    return None


def register() -> None:
    provider.calls_wait = bpy.app.background
    if provider.is_compiling():
        bpy.app.timers.register(_watch, first_interval=_GAP, persistent=True)


def unregister() -> None:
    """A compile goes on by itself, since the next start needs it."""
    provider.calls_wait = True
    if bpy.app.timers.is_registered(_watch):
        bpy.app.timers.unregister(_watch)
