"""The takes that have been made. They stay in memory, and hold no Blender data."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Scene

from ...solver import Recording, Shot, Take
from ...solver.files.digests import shot_digest
from ..bake.checking import read_scene
from ..bake.chosen_take import chosen_take
from ..bake.stash import is_baked
from ..basics.errors import SceneError
from ..basics.previews import without_preview
from ..capture.draft import Draft
from ..live import interface, runs
from ..live.status import body_names, fingerprint
from ..live.unkeyed import keeping_unkeyed
from ..properties.access import tumble_of

_PAUSE = 0.2
"""Seconds after an edit."""
_LIFETIME, _THRIFT = 2.0, 50
"""Blender does not report the settings that a script changes. They are looked for this seldom,
in seconds, and in only one part in this many of the time."""


@dataclass(eq=False)
class Board:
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
        runs.shelf[self._shelved[-1]] = recording
        self.memory.clear()

    def moves(self, body: int) -> bool:
        paths = (each.positions[:, body] for each in self.recordings.values())
        return any((path != path[0]).any() for path in paths)

    def unshelve(self) -> None:
        for digest in self._shelved:
            runs.shelf.pop(digest, None)


_boards: dict[int, Board] = {}


def board_of(scene: Scene) -> Board | None:
    board = _boards.get(scene.session_uid)
    return board if board and board.recordings else None


def shown_board(scene: Scene) -> Board | None:
    """For drawing. If it turns out to be stale, that is drawn shortly."""
    if (board := board_of(scene)) is not None and board.expires < time.monotonic():
        doubt()
    return board


def board_for(scene: Scene, draft: Draft, like: Take) -> Board:
    """The scene's, if that is of the same shot, seed and variation, and else a new one."""
    board, digest = _boards.get(scene.session_uid), shot_digest(draft.shot)
    if board is None or (board.shot, board.take(like.number)) != (digest, like):
        discard_takes(scene)
        board = Board(digest, like.seed, like.variation, body_names(draft), draft.samples.metres)
    board.fingerprint, board.is_stale = _fingerprint(scene, board), False
    board.bake = _bake_mark(scene)
    _boards[scene.session_uid] = board
    return board


def discard_takes(scene: Scene) -> None:
    """Free their memory. The scene goes on playing the take that is chosen."""
    if board := _boards.pop(scene.session_uid, None):
        board.unshelve()
        interface.redraw(views=True)


def forget_all() -> None:
    _boards.clear()
    runs.shelf.clear()
    if bpy.app.timers.is_registered(_look):
        bpy.app.timers.unregister(_look)


def is_stale(scene: Scene, board: Board) -> bool:
    take, bake = chosen_take(scene), _bake_mark(scene)
    if bake != board.bake:  # Keys hide a body's start from the fingerprint.
        board.fingerprint = _fingerprint(scene, board) if _read_digest(scene) == board.shot else ""
        board.bake = bake
    changed = board.take(take.number) != take or board.fingerprint != _fingerprint(scene, board)
    board.is_stale = changed
    return changed


def doubt() -> None:
    """Something may have been edited. Finding out is too slow to do at every step of a drag."""
    if _boards and not bpy.app.timers.is_registered(_look):
        bpy.app.timers.register(_look, first_interval=_PAUSE)


def _bake_mark(scene: Scene) -> str:
    return tumble_of(scene).status.fingerprint if is_baked(scene) else ""


def _read_digest(scene: Scene) -> str | None:
    try:
        with without_preview(), keeping_unkeyed():
            return shot_digest(read_scene(scene).shot)
    except SceneError:
        return None


def _fingerprint(scene: Scene, board: Board) -> str:
    names = {obj.name_full for obj in scene.objects}
    is_whole = all(name in names for name, _ in board.nodes)
    return fingerprint(scene, Take()) if is_whole else "renamed"


def _shown() -> Iterator[tuple[Any, Board]]:
    for window in interface.windows():
        if board := board_of(window.scene):
            yield window, board


def _look() -> float | None:
    if interface.is_busy() or interface.is_playing() or bpy.context.mode not in ("OBJECT", "POSE"):
        return _PAUSE
    for window, board in _shown():
        before, began = board.is_stale, time.monotonic()
        with bpy.context.temp_override(window=window):
            if is_stale(window.scene, board) != before:
                interface.redraw(views=True)
        board.expires = began + max(_LIFETIME, _THRIFT * (time.monotonic() - began))
    return None
