"""The takes that have been made. They stay in memory, and hold no Blender data."""

import time
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Scene

from ....solver import Recording, Shot, Take
from ....solver.shots.files.digests import shot_digest
from ...bake.artist_state.ownership import is_baked
from ...bake.scene_check import read_scene
from ...blender.errors import SceneError
from ...blender.evaluation import keeping_unkeyed, without_preview
from ...blender.temporary_changes import start_timer, stop_timer
from ...capture.shot_builder import ShotBuilder
from ...capture.takes import chosen_take
from ...properties.access import tumble_of
from .. import ui_state
from ..bake_status.fingerprints import body_names, fingerprint
from ..live import shared_run

_DELAY = 0.2
"""Seconds from an edit to the check, which is too slow to do at every step of a drag."""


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
    draw_cache: dict[Any, Any] = field(default_factory=dict)
    """What was worked out from the recordings for drawing."""
    digests: list[str] = field(default_factory=list)
    """Of the takes' shots, under which their recordings are cached."""

    def take(self, number: int) -> Take:
        return Take(number, self.seed, self.variation)

    def add(self, number: int, varied: Shot, recording: Recording) -> None:
        """Live and Bake will use it, and not simulate that shot again."""
        self.recordings = dict(sorted({**self.recordings, number: recording}.items()))
        self.digests.append(shot_digest(varied))
        shared_run.recording_cache[self.digests[-1]] = recording
        self.draw_cache.clear()

    def moves(self, body: int) -> bool:
        positions = (each.positions[:, body] for each in self.recordings.values())
        return any((each != each[0]).any() for each in positions)


_stores: dict[int, TakeStore] = {}


def take_store_of(scene: Scene) -> TakeStore | None:
    store = _stores.get(scene.session_uid)
    return store if store and store.recordings else None


def shown_take_store(scene: Scene) -> TakeStore | None:
    """For drawing. If it turns out to be stale, that is drawn shortly."""
    if (store := take_store_of(scene)) is not None and store.expires < time.monotonic():
        schedule_check()
    return store


def ensure_take_store(scene: Scene, builder: ShotBuilder, like: Take) -> TakeStore:
    """The scene's, if that is of the same shot, seed and variation, and else a new one."""
    store, digest = _stores.get(scene.session_uid), shot_digest(builder.shot)
    if store is None or (store.shot, store.take(like.number)) != (digest, like):
        discard_takes(scene)
        store = TakeStore(
            digest, like.seed, like.variation, body_names(builder), builder.samples.metres
        )
    store.fingerprint, store.is_stale = _fingerprint(scene, store), False
    store.bake = _bake_mark(scene)
    _stores[scene.session_uid] = store
    return store


def discard_takes(scene: Scene) -> None:
    """Free their memory. The scene goes on playing the take that is chosen."""
    if store := _stores.pop(scene.session_uid, None):
        for digest in store.digests:
            shared_run.recording_cache.pop(digest, None)
        ui_state.redraw(views=True)


def forget_all() -> None:
    _stores.clear()
    shared_run.recording_cache.clear()
    stop_timer(_check_stores)


def is_stale(scene: Scene, store: TakeStore) -> bool:
    take, bake = chosen_take(scene), _bake_mark(scene)
    if bake != store.bake:  # Keys hide a body's start from the fingerprint.
        store.fingerprint = _fingerprint(scene, store) if _read_digest(scene) == store.shot else ""
        store.bake = bake
    is_same = store.take(take.number) == take and store.fingerprint == _fingerprint(scene, store)
    store.is_stale = not is_same
    return store.is_stale


def schedule_check() -> None:
    if _stores:
        start_timer(_check_stores, _DELAY)


def _bake_mark(scene: Scene) -> str:
    return tumble_of(scene).status.fingerprint if is_baked(scene) else ""


def _read_digest(scene: Scene) -> str | None:
    try:
        with without_preview(), keeping_unkeyed():
            return shot_digest(read_scene(scene).shot)
    except SceneError:
        return None


def _fingerprint(scene: Scene, store: TakeStore) -> str:
    names = {obj.name_full for obj in scene.objects}
    is_whole = all(name in names for name, _ in store.nodes)
    return fingerprint(scene, Take()) if is_whole else "renamed"


def _check_stores() -> float | None:
    if ui_state.is_busy() or ui_state.is_playing() or bpy.context.mode not in ("OBJECT", "POSE"):
        return _DELAY
    for window in ui_state.all_windows():
        if (store := take_store_of(window.scene)) is None:
            continue
        before, began = store.is_stale, time.monotonic()
        with bpy.context.temp_override(window=window):
            if is_stale(window.scene, store) != before:
                ui_state.redraw(views=True)
        store.expires = ui_state.next_check(began)
    return None
