"""Whether a scene's bake is up to date, and a cache of that for panels, which are drawn often."""

import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

import bpy
from bpy.types import Scene

from ...bake.artist_state import ownership
from ...blender.evaluation import view_layer_of
from ...blender.scene_settings import baked_frames
from ...blender.temporary_changes import start_timer, stop_timer
from ...blender.time_slicing import Steps, in_time_slices, run_to_end
from ...properties.access import tumble_of
from .. import ui_state
from .fingerprints import fingerprint

BakeStatus = Literal["NOT_BAKED", "BAKED", "OUT_OF_DATE"]
_DELAY = 0.15
"""Seconds from a panel's asking to the check."""


def bake_status(scene: Scene) -> BakeStatus:
    return run_to_end(_find_status(scene))


def _find_status(scene: Scene) -> Steps[BakeStatus]:
    if not ownership.is_baked(scene):
        return "NOT_BAKED"
    noted = tumble_of(scene).status
    # Another scene may have baked or cleared an object that is in both. Older bakes do not say.
    marks = [tumble_of(obj).stash.baked_for for obj in ownership.baked_objects(scene)]
    is_whole = {*marks} <= {"", noted.fingerprint} and len(marks) >= noted.baked_count
    if stale_count(scene) or not is_whole:
        return "OUT_OF_DATE"
    is_same = not noted.fingerprint or noted.fingerprint == (yield from fingerprint.steps(scene))
    return "BAKED" if is_same else "OUT_OF_DATE"


def stale_count(scene: Scene) -> int:
    """How many objects were out of date when a bake of the selected left them alone."""
    return tumble_of(scene).status.left_stale


def shown_frames(scene: Scene) -> range:
    """Those of the bake, or if there is none, those that it would have."""
    noted = tumble_of(scene).status
    if noted.fingerprint and ownership.is_baked(scene):
        return range(noted.frame_start, noted.frame_end + 1)
    return baked_frames(scene)


class _Entry(NamedTuple):
    status: BakeStatus
    expires: float
    frame: int


_entries: dict[int, _Entry] = {}
_checks: dict[int, Iterator[bool]] = {}
"""Those that are under way. They hold Blender's data, so any edit ends them."""


def shown_status(scene: Scene) -> BakeStatus | None:
    """The last that was found, or None. If that may be stale, the panels are told shortly."""
    if not ownership.is_baked(scene):
        return "NOT_BAKED"
    entry = _entries.get(scene.session_uid)
    if _is_stale(scene, entry):
        start_timer(_check_scenes, _DELAY)
    return entry and entry.status


def note_bake(scene: Scene, *_: object) -> None:
    status: BakeStatus = "OUT_OF_DATE" if stale_count(scene) else "BAKED"
    _entries[scene.session_uid] = _Entry(status, 0.0, scene.frame_current)


def invalidate() -> None:
    _checks.clear()
    for key, entry in _entries.items():
        _entries[key] = entry._replace(expires=0.0)
    if _entries:
        ui_state.redraw()


def forget() -> None:
    _entries.clear()
    _checks.clear()
    stop_timer(_check_scenes)


def _is_stale(scene: Scene, entry: _Entry | None) -> bool:
    if entry is None or not entry.expires:
        return True
    # A change of frame drops a move that has no key.
    may_be_back = entry.status == "OUT_OF_DATE" and entry.frame != scene.frame_current
    return (may_be_back or entry.expires < time.monotonic()) and not ui_state.is_playing()


def _check_scenes() -> float | None:
    if ui_state.is_busy():
        _checks.clear()
        return _DELAY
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
        status = yield from in_time_slices(_find_status(scene), True)
        _entries[scene.session_uid] = _Entry(status, ui_state.next_check(began), frame)
        if before is None or before.status != status:
            ui_state.redraw()
