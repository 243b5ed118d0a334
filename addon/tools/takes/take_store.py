"""The takes that have been made. They stay in memory, and hold no Blender data."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Scene

from ....solver import Recording, Shot, Take
from ....solver.shots.files.digests import shot_digest
from ...bake.artist_state.ownership import is_baked
from ...bake.problems import read_scene
from ...bake.takes import chosen_take
from ...blender.errors import SceneError
from ...blender.evaluation import without_preview
from ...capture.shot_builder import ShotBuilder
from ...properties.access import tumble_of
from ..live import shared_run, ui_state
from ..live.bake_status import body_names, fingerprint
from ..live.unkeyed_values import keeping_unkeyed

_PAUSE = 0.2
"""Seconds after an edit."""
_LIFETIME, _THRIFT = 2.0, 50
"""Blender does not report the settings that a script changes. They are looked for this seldom,
in seconds, and in only one part in this many of the time."""


@dataclass(eq=False)
class TakeStore:
    shot: str
    """Its digest."""
    seed: int
    variation: float
    nodes: list[tuple[str, str]]
    """Each body's object, by its `name_full`, and its bone if it has one."""
    metres: float
    fingerprint: str = ""
    bake: str | None = None
    """Tells the bake that the scene had when it was fingerprinted."""
    recordings: dict[int, Recording] = field(default_factory=dict)
    """By the take's number."""
    is_stale: bool = False
    """As last found: the scene has changed since."""
    expires: float = 0.0
    """When that is next worth finding out, by `time.monotonic`."""
    memory: dict[Any, Any] = field(default_factory=dict)
    """What was worked out from the recordings for drawing."""
    _shelved: list[str] = field(default_factory=list)

    def take(self, number: int) -> Take:
        return Take(number, self.seed, self.variation)

    def add(self, number: int, varied: Shot, recording: Recording) -> None:
        """Live and Bake will use it, and not simulate that shot again."""
        self.recordings = dict(sorted({**self.recordings, number: recording}.items()))
        self._shelved.append(shot_digest(varied))
        shared_run.recording_cache[self._shelved[-1]] = recording
        self.memory.clear()

    def moves(self, body: int) -> bool:
        paths = (each.positions[:, body] for each in self.recordings.values())
        return any((path != path[0]).any() for path in paths)

    def unshelve(self) -> None:
        for digest in self._shelved:
            shared_run.recording_cache.pop(digest, None)


_stores: dict[int, TakeStore] = {}


def take_store_of(scene: Scene) -> TakeStore | None:
    board = _stores.get(scene.session_uid)
    return board if board and board.recordings else None


def shown_take_store(scene: Scene) -> TakeStore | None:
    """For drawing. If it turns out to be stale, that is drawn shortly."""
    if (board := take_store_of(scene)) is not None and board.expires < time.monotonic():
        schedule_check()
    return board


def ensure_take_store(scene: Scene, builder: ShotBuilder, like: Take) -> TakeStore:
    """The scene's, if that is of the same shot, seed and variation, and else a new one."""
    board, digest = _stores.get(scene.session_uid), shot_digest(builder.shot)
    if board is None or (board.shot, board.take(like.number)) != (digest, like):
        discard_takes(scene)
        board = TakeStore(
            digest, like.seed, like.variation, body_names(builder), builder.samples.metres
        )
    board.fingerprint, board.is_stale = _fingerprint(scene, board), False
    board.bake = _bake_mark(scene)
    _stores[scene.session_uid] = board
    return board


def discard_takes(scene: Scene) -> None:
    """Free their memory. The scene goes on playing the take that is chosen."""
    if board := _stores.pop(scene.session_uid, None):
        board.unshelve()
        ui_state.redraw(views=True)


def forget_all() -> None:
    _stores.clear()
    shared_run.recording_cache.clear()
    if bpy.app.timers.is_registered(_check_stores):
        bpy.app.timers.unregister(_check_stores)


def is_stale(scene: Scene, board: TakeStore) -> bool:
    take, bake = chosen_take(scene), _bake_mark(scene)
    if bake != board.bake:  # Keys hide a body's start from the fingerprint.
        board.fingerprint = _fingerprint(scene, board) if _read_digest(scene) == board.shot else ""
        board.bake = bake
    changed = board.take(take.number) != take or board.fingerprint != _fingerprint(scene, board)
    board.is_stale = changed
    return changed


def schedule_check() -> None:
    """Something may have been edited. Finding out is too slow to do at every step of a drag."""
    if _stores and not bpy.app.timers.is_registered(_check_stores):
        bpy.app.timers.register(_check_stores, first_interval=_PAUSE)


def _bake_mark(scene: Scene) -> str:
    return tumble_of(scene).status.fingerprint if is_baked(scene) else ""


def _read_digest(scene: Scene) -> str | None:
    try:
        with without_preview(), keeping_unkeyed():
            return shot_digest(read_scene(scene).shot)
    except SceneError:
        return None


def _fingerprint(scene: Scene, board: TakeStore) -> str:
    names = {obj.name_full for obj in scene.objects}
    is_whole = all(name in names for name, _ in board.nodes)
    return fingerprint(scene, Take()) if is_whole else "renamed"


def _shown() -> Iterator[tuple[Any, TakeStore]]:
    for window in ui_state.all_windows():
        if board := take_store_of(window.scene):
            yield window, board


def _check_stores() -> float | None:
    if ui_state.is_busy() or ui_state.is_playing() or bpy.context.mode not in ("OBJECT", "POSE"):
        return _PAUSE
    for window, board in _shown():
        before, began = board.is_stale, time.monotonic()
        with bpy.context.temp_override(window=window):
            if is_stale(window.scene, board) != before:
                ui_state.redraw(views=True)
        board.expires = began + max(_LIFETIME, _THRIFT * (time.monotonic() - began))
    return None
