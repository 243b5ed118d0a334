"""Each take's paths as lines, in scene units."""

import colorsys
from typing import NamedTuple

import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Floats
from ..basics.views import view_layer_of
from ..properties.access import tumble_of
from .board import Board
from .choosing import body_of

_MOST_SELECTED, _MOST_UNASKED = 20, 3
_MOST_POINTS = 500
"""Along one path."""


class Paths(NamedTuple):
    number: int
    colour: tuple[float, float, float]
    lines: Floats
    """(segments, 2, 3)"""
    end: Floats
    """Of the first body's."""


def followed(scene: Scene, board: Board) -> tuple[int, ...]:
    """The chosen body, or else the selected ones that move, or else those that differ most."""
    settings = tumble_of(scene).takes
    if (body := body_of(board, settings.body, settings.bone)) is not None:
        return (body,)
    if "spread" not in board.memory:
        board.memory["spread"] = _by_spread(board)
    moving: dict[str, int] = board.memory["spread"]
    names = {obj.name_full for obj in view_layer_of(scene).objects.selected}
    selected = [index for name, index in moving.items() if name in names]
    return tuple(selected[:_MOST_SELECTED] or list(moving.values())[:_MOST_UNASKED])


def paths_of(scene: Scene, board: Board) -> list[Paths]:
    """The same list, for as long as nothing changes."""
    bodies = followed(scene, board)
    if board.memory.get("bodies") != bodies:
        found = [_paths(board, number, bodies) for number in board.recordings if bodies]
        board.memory |= {"bodies": bodies, "paths": found, "batches": {}}
    return board.memory["paths"]


def _by_spread(board: Board) -> dict[str, int]:
    """The first body of each object that moves, from the one whose ends lie farthest apart."""
    ends = np.array([each.positions[-1] for each in board.recordings.values()])
    moves = np.any([np.ptp(each.positions, axis=0).any(1) for each in board.recordings.values()], 0)
    spread, firsts = np.linalg.norm(np.ptp(ends, axis=0), axis=1), dict[str, int]()
    for index in moves.nonzero()[0].tolist():
        firsts.setdefault(board.nodes[index][0], index)
    return dict(sorted(firsts.items(), key=lambda item: -spread[item[1]]))


def _paths(board: Board, number: int, bodies: tuple[int, ...]) -> Paths:
    positions = board.recordings[number].positions
    rows = np.linspace(0, len(positions) - 1, min(len(positions), _MOST_POINTS)).round().astype(int)
    points = positions[np.ix_(rows, bodies)] / board.metres
    lines = np.stack([points[:-1], points[1:]], 2).reshape(-1, 2, 3).astype(np.float32)
    return Paths(number, colorsys.hsv_to_rgb(number * 0.382 % 1, 0.65, 1.0), lines, points[-1, 0])
