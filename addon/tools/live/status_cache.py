"""The bake's status for panels, which are drawn too often to work it out each time."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import bpy
from bpy.types import Scene

from ...bake.artist_state.ownership import is_baked
from ...blender.evaluation import view_layer_of
from ...blender.steps import in_time_slices
from . import ui_state
from .bake_status import BakeStatus, find_status, stale_count

_PAUSE = 0.15
_LIFETIME = 2.0
"""Seconds. Blender does not report the settings that a script changes."""
_THRIFT = 50
"""An unreported change is looked for in only one part in this many of the time."""


class _Entry(NamedTuple):
    status: BakeStatus
    expires: float
    frame: int


_entries: dict[int, _Entry] = {}
_checks: dict[int, Iterator[bool]] = {}
"""Those that are under way. They hold Blender's data, so any edit ends them."""


def shown_status(scene: Scene) -> BakeStatus | None:
    """The last that was found, or None. If that may be stale, the panels are told shortly."""
    if not is_baked(scene):
        return "NOT_BAKED"
    verdict = _entries.get(scene.session_uid)
    if _is_stale(scene, verdict) and not bpy.app.timers.is_registered(_check_scenes):
        bpy.app.timers.register(_check_scenes, first_interval=_PAUSE)
    return verdict and verdict.status


def note_bake(scene: Scene, *_: object) -> None:
    status: BakeStatus = "OUT_OF_DATE" if stale_count(scene) else "BAKED"
    _entries[scene.session_uid] = _Entry(status, 0.0, scene.frame_current)


def invalidate() -> None:
    _checks.clear()
    for key, verdict in _entries.items():
        _entries[key] = verdict._replace(expires=0.0)
    if _entries:
        ui_state.redraw()


def forget() -> None:
    _entries.clear()
    _checks.clear()
    if bpy.app.timers.is_registered(_check_scenes):
        bpy.app.timers.unregister(_check_scenes)


def _is_stale(scene: Scene, verdict: _Entry | None) -> bool:
    if verdict is None or not verdict.expires:
        return True
    # A change of frame drops a move that has no key.
    may_be_back = verdict.status == "OUT_OF_DATE" and verdict.frame != scene.frame_current
    return (may_be_back or verdict.expires < time.monotonic()) and not ui_state.is_playing()


def _check_scenes() -> float | None:
    if ui_state.is_busy():
        _checks.clear()
        return _PAUSE
    for window in ui_state.all_windows():
        scene = window.scene
        with bpy.context.temp_override(window=window):
            view_layer_of(scene).update()  # Blender may not have told of the last edit yet.
            steps = _checks.pop(scene.session_uid, None) or _check_scene(scene)
            if next(steps, False):
                _checks[scene.session_uid] = steps
                return 0.0
    _checks.clear()
    return None


def _check_scene(scene: Scene) -> Iterator[bool]:
    before, began, frame = _entries.get(scene.session_uid), time.monotonic(), scene.frame_current
    if _is_stale(scene, before):
        status = yield from in_time_slices(find_status(scene), True)
        lifetime = max(_LIFETIME, _THRIFT * (time.monotonic() - began))
        _entries[scene.session_uid] = _Entry(status, began + lifetime, frame)
        if before is None or before.status != status:
            ui_state.redraw()
