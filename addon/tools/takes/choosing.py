"""Rank the takes, step through them, and keep one."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ....solver import Take
from ...bake import pipeline
from ...bake.report import BakeReport
from ...blender.errors import SceneError, scene_errors
from ...blender.evaluation import without_preview
from ...properties.access import tumble_of
from ..live import mode
from .take_store import TakeStore, take_store_of


class RankedTake(NamedTuple):
    number: int
    distance: float | None
    """In scene units, if there is a body and a target."""


def take_body_index(store: TakeStore, obj: Object | None, bone: str = "") -> int | None:
    """A ragdoll with no bone named stands for its first part."""
    name = obj.name_full if obj is not None else None
    wanted = bone if obj is not None and obj.type == "ARMATURE" else ""
    matches = (
        index
        for index, node in enumerate(store.nodes)
        if node[0] == name and wanted in ("", node[1])
    )
    return next(matches, None)


def ranked_takes(scene: Scene) -> list[RankedTake]:
    """The nearest first, or without a body and a target, by their numbers.

    A target that is simulated is taken where it ends in each take, and any other where it is now.
    """
    store, settings = take_store_of(scene), tumble_of(scene).takes
    if store is None:
        return []
    body = take_body_index(store, settings.body, settings.bone)
    if body is None or settings.target is None:
        return [RankedTake(number, None) for number in store.recordings]
    positions = [each.positions for each in store.recordings.values()]
    ends = np.array([each[-1, body] for each in positions]) / store.metres
    goal = np.array(settings.target.matrix_world.translation)
    target = take_body_index(store, settings.target)
    if target is not None and store.moves(target):
        goal = np.array([each[-1, target] for each in positions]) / store.metres
    distances = np.linalg.norm(ends - goal, axis=1).tolist()
    return sorted(map(RankedTake, store.recordings, distances), key=lambda each: each[::-1])


def show_take(scene: Scene, number: int) -> None:
    """Make it the scene's take, and turn on Live to play it. Nothing is keyed."""
    _choose(scene, number)
    mode.start_live(scene)
    if preview := mode.preview_of(scene):
        preview.note_edit()


def step_take(scene: Scene, step: int = 1) -> int:
    """Show the take that many places further on in the ranking, and return its number."""
    if not (order := [each.number for each in ranked_takes(scene)]):
        raise SceneError(f'The scene "{scene.name}" has no takes. Make Takes first')
    now = tumble_of(scene).takes.number
    place = order.index(now) + step if now in order else min(step, 0)
    show_take(scene, number := order[place % len(order)])
    return number


def keep_take(scene: Scene, number: int | None = None) -> BakeReport:
    """Bake that take, or the one that is shown. Every later bake is of the same take."""
    settings = tumble_of(scene).takes
    before = settings.number
    _choose(scene, before if number is None else number)
    try:
        with without_preview():
            report = pipeline.bake(scene)
    except SceneError:
        settings.number = before
        raise
    if mode.is_live(scene):
        mode.stop_live()
    return report


def _choose(scene: Scene, number: int) -> None:
    with scene_errors():
        tumble_of(scene).takes.number = Take(number).number
