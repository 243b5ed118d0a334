"""Draw each take's trajectories and number."""

import colorsys
from typing import Any, NamedTuple

import blf
import bpy
import gpu as _gpu
import numpy as np
from bpy.types import Scene
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ....solver.algebra.arrays import Floats
from ...blender.evaluation import view_layer_of
from ...properties.access import tumble_of
from .choosing import take_body_index
from .take_store import TakeStore, shown_take_store

_MOST_SELECTED, _MOST_UNASKED = 20, 3
_MOST_POINTS = 500
"""Along one path."""


class Trajectories(NamedTuple):
    number: int
    colour: tuple[float, float, float]
    lines: Floats
    """(segments, 2, 3)"""
    end: Floats
    """Of the first body's."""


def traced_bodies(scene: Scene, board: TakeStore) -> tuple[int, ...]:
    """The chosen body, or else the selected ones that move, or else those that differ most."""
    settings = tumble_of(scene).takes
    if (body := take_body_index(board, settings.body, settings.bone)) is not None:
        return (body,)
    if "spread" not in board.memory:
        board.memory["spread"] = _by_spread(board)
    moving: dict[str, int] = board.memory["spread"]
    names = {obj.name_full for obj in view_layer_of(scene).objects.selected}
    selected = [index for name, index in moving.items() if name in names]
    return tuple(selected[:_MOST_SELECTED] or list(moving.values())[:_MOST_UNASKED])


def trajectories_of(scene: Scene, board: TakeStore) -> list[Trajectories]:
    """The same list, for as long as nothing changes."""
    bodies = traced_bodies(scene, board)
    if board.memory.get("bodies") != bodies:
        found = [_trajectories(board, number, bodies) for number in board.recordings if bodies]
        board.memory |= {"bodies": bodies, "paths": found, "batches": {}}
    return board.memory["paths"]


def _by_spread(board: TakeStore) -> dict[str, int]:
    """The first body of each object that moves, from the one whose ends lie farthest apart."""
    ends = np.array([each.positions[-1] for each in board.recordings.values()])
    moves = np.any([np.ptp(each.positions, axis=0).any(1) for each in board.recordings.values()], 0)
    spread, firsts = np.linalg.norm(np.ptp(ends, axis=0), axis=1), dict[str, int]()
    for index in moves.nonzero()[0].tolist():
        firsts.setdefault(board.nodes[index][0], index)
    return dict(sorted(firsts.items(), key=lambda item: -spread[item[1]]))


def _trajectories(board: TakeStore, number: int, bodies: tuple[int, ...]) -> Trajectories:
    positions = board.recordings[number].positions
    rows = np.linspace(0, len(positions) - 1, min(len(positions), _MOST_POINTS)).round().astype(int)
    points = positions[np.ix_(rows, bodies)] / board.metres
    lines = np.stack([points[:-1], points[1:]], 2).reshape(-1, 2, 3).astype(np.float32)
    return Trajectories(
        number, colorsys.hsv_to_rgb(number * 0.382 % 1, 0.65, 1.0), lines, points[-1, 0]
    )


gpu: Any = _gpu  # Its stubs say that every function returns nothing.

_WIDTHS, _OPACITIES = (1.5, 4.0), (0.7, 1.0)
"""Of the others, and of the scene's own take."""
_TEXT = 13
"""Pixels."""


def _shown(context: Any) -> tuple[TakeStore | None, list[tuple[Trajectories, bool]]]:
    """With whether each is the scene's own take, which comes last."""
    board, settings = shown_take_store(context.scene), context.scene.tumble.takes
    if not (board and settings.show_paths and context.space_data.overlay.show_overlays):
        return None, []
    found = [] if board.is_stale else trajectories_of(context.scene, board)
    marked = [(each, each.number == settings.number) for each in found]
    return board, sorted(marked, key=lambda pair: pair[1])


def draw_paths() -> None:
    context: Any = bpy.context
    board, shown = _shown(context)
    if board is None or not shown:
        return
    shader, batches = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR"), board.memory["batches"]
    blend, test = gpu.state.blend_get(), gpu.state.depth_test_get()
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("NONE")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    for paths, is_own in shown:
        if paths.number not in batches:
            points = {"pos": paths.lines.reshape(-1, 3)}
            batches[paths.number] = batch_for_shader(shader, "LINES", points)
        shader.uniform_float("lineWidth", _WIDTHS[is_own] * context.preferences.system.pixel_size)
        shader.uniform_float("color", (*paths.colour, _OPACITIES[is_own]))
        batches[paths.number].draw(shader)
    gpu.state.blend_set(blend)
    gpu.state.depth_test_set(test)


def draw_numbers() -> None:
    context: Any = bpy.context
    for paths, is_own in _shown(context)[1]:
        place = location_3d_to_region_2d(context.region, context.region_data, paths.end.tolist())
        if place is not None:
            size = _TEXT * context.preferences.system.ui_scale
            blf.size(0, size * (1.5 if is_own else 1))
            for (red, green, blue), shift in (((0, 0, 0), 1), (paths.colour, 0)):
                blf.color(0, red, green, blue, 1)
                blf.position(0, place.x + size / 3 + shift, place.y + size / 3 - shift, 0)
                blf.draw(0, str(paths.number))
