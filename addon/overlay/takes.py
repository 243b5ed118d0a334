"""Draw each take's trajectories and number."""

import colorsys
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Floats
from ..blender.evaluation import view_layer_of
from ..properties.access import tumble_of
from ..tools.takes.choosing import take_body_index
from ..tools.takes.take_store import TakeStore, shown_take_store
from .drawing import draw_label, gpu_batch, line_shader, stroke

_MOST_SELECTED, _MOST_UNASKED = 20, 3
_MOST_POINTS = 500
"""Along one trajectory."""
_WIDTHS, _OPACITIES = (1.5, 4.0), (0.7, 1.0)
"""Of the others, and of the scene's own take."""


class Trajectories(NamedTuple):
    number: int
    colour: tuple[float, float, float]
    lines: Floats
    """(segments, 2, 3)"""
    end: Floats
    """Of the first body's."""


def _traced_bodies(scene: Scene, store: TakeStore) -> tuple[int, ...]:
    """The chosen body, or else the selected ones that move, or else those that differ most."""
    settings = tumble_of(scene).takes
    if (body := take_body_index(store, settings.body, settings.bone)) is not None:
        return (body,)
    if "spread" not in store.draw_cache:
        store.draw_cache["spread"] = _by_spread(store)
    moving: dict[str, int] = store.draw_cache["spread"]
    names = {obj.name_full for obj in view_layer_of(scene).objects.selected}
    selected = [index for name, index in moving.items() if name in names]
    return tuple(selected[:_MOST_SELECTED] or list(moving.values())[:_MOST_UNASKED])


def trajectories_of(scene: Scene, store: TakeStore) -> list[Trajectories]:
    """The same list, for as long as nothing changes."""
    bodies = _traced_bodies(scene, store)
    if store.draw_cache.get("bodies") != bodies:
        found = [_trajectories(store, number, bodies) for number in store.recordings if bodies]
        store.draw_cache |= {"bodies": bodies, "trajectories": found, "batches": {}}
    return store.draw_cache["trajectories"]


def _by_spread(store: TakeStore) -> dict[str, int]:
    """The first body of each object that moves, from the one whose ends lie farthest apart."""
    ends = np.array([each.positions[-1] for each in store.recordings.values()])
    moves = np.any([np.ptp(each.positions, axis=0).any(1) for each in store.recordings.values()], 0)
    spread, firsts = np.linalg.norm(np.ptp(ends, axis=0), axis=1), dict[str, int]()
    for index in moves.nonzero()[0].tolist():
        firsts.setdefault(store.nodes[index][0], index)
    return dict(sorted(firsts.items(), key=lambda item: -spread[item[1]]))


def _trajectories(store: TakeStore, number: int, bodies: tuple[int, ...]) -> Trajectories:
    positions = store.recordings[number].positions
    rows = np.linspace(0, len(positions) - 1, min(len(positions), _MOST_POINTS)).round().astype(int)
    points = positions[np.ix_(rows, bodies)] / store.metres
    lines = np.stack([points[:-1], points[1:]], 2).reshape(-1, 2, 3).astype(np.float32)
    colour = colorsys.hsv_to_rgb(number * 0.382 % 1, 0.65, 1.0)
    return Trajectories(number, colour, lines, points[-1, 0])


def _shown(context: Any) -> tuple[TakeStore | None, list[tuple[Trajectories, bool]]]:
    """With whether each is the scene's own take, which comes last."""
    store, settings = shown_take_store(context.scene), context.scene.tumble.takes
    if not (store and settings.show_paths and context.space_data.overlay.show_overlays):
        return None, []
    found = [] if store.is_stale else trajectories_of(context.scene, store)
    marked = [(each, each.number == settings.number) for each in found]
    return store, sorted(marked, key=lambda pair: pair[1])


def draw_trajectories() -> None:
    store, shown = _shown(bpy.context)
    if store is None or not shown:
        return
    with line_shader() as shader:
        for take, is_own in shown:
            batch = gpu_batch(shader, take.lines, store.draw_cache["batches"], take.number)
            stroke(shader, batch, (*take.colour, _OPACITIES[is_own]), _WIDTHS[is_own])


def draw_numbers() -> None:
    for take, is_own in _shown(bpy.context)[1]:
        draw_label(str(take.number), take.end, take.colour, 1.5 if is_own else 1.0)
