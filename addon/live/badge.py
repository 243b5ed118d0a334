"""The bake's status for panels, which are drawn too often to work it out each time."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import bpy
from bpy.types import Scene

from ..bake.stash import is_baked
from ..basics.steps import sliced
from ..basics.views import view_layer_of
from . import interface
from .status import Status, find_status, stale_count

_PAUSE = 0.15
_LIFETIME = 2.0
"""Seconds. Blender does not report the settings that a script changes."""
_THRIFT = 50
"""An unreported change is looked for in only one part in this many of the time."""


class _Verdict(NamedTuple):
    status: Status
    expires: float
    frame: int


_verdicts: dict[int, _Verdict] = {}
_looks: dict[int, Iterator[bool]] = {}
"""Those that are under way. They hold Blender's data, so any edit ends them."""


def shown_status(scene: Scene) -> Status | None:
    """The last that was found, or None. If that may be stale, the panels are told shortly."""
    if not is_baked(scene):
        return "NOT_BAKED"
    verdict = _verdicts.get(scene.session_uid)
    if _is_stale(scene, verdict) and not bpy.app.timers.is_registered(_look):
        bpy.app.timers.register(_look, first_interval=_PAUSE)
    return verdict and verdict.status


def note_fresh(scene: Scene, *_: object) -> None:
    status: Status = "OUT_OF_DATE" if stale_count(scene) else "BAKED"
    _verdicts[scene.session_uid] = _Verdict(status, 0.0, scene.frame_current)


def doubt() -> None:
    _looks.clear()
    for key, verdict in _verdicts.items():
        _verdicts[key] = verdict._replace(expires=0.0)
    if _verdicts:
        interface.redraw()


def forget() -> None:
    _verdicts.clear()
    _looks.clear()
    if bpy.app.timers.is_registered(_look):
        bpy.app.timers.unregister(_look)


def _is_stale(scene: Scene, verdict: _Verdict | None) -> bool:
    if verdict is None or not verdict.expires:
        return True
    # A change of frame drops a move that has no key.
    may_be_back = verdict.status == "OUT_OF_DATE" and verdict.frame != scene.frame_current
    return (may_be_back or verdict.expires < time.monotonic()) and not interface.is_playing()


def _look() -> float | None:
    if interface.is_busy():
        _looks.clear()
        return _PAUSE
    for window in interface.windows():
        scene = window.scene
        with bpy.context.temp_override(window=window):
            view_layer_of(scene).update()  # Blender may not have told of the last edit yet.
            steps = _looks.pop(scene.session_uid, None) or _judge(scene)
            if next(steps, False):
                _looks[scene.session_uid] = steps
                return 0.0
    _looks.clear()
    return None


def _judge(scene: Scene) -> Iterator[bool]:
    before, began, frame = _verdicts.get(scene.session_uid), time.monotonic(), scene.frame_current
    if _is_stale(scene, before):
        status = yield from sliced(find_status(scene), True)
        lifetime = max(_LIFETIME, _THRIFT * (time.monotonic() - began))
        _verdicts[scene.session_uid] = _Verdict(status, began + lifetime, frame)
        if before is None or before.status != status:
            interface.redraw()
