"""Pictures of a recording's colliders, through a camera without perspective."""

import colorsys

import numpy as np

from ..solver import State
from ..solver.algebra import rotations
from ..solver.algebra.arrays import Floats, Ints
from ..solver.algebra.grouping import max_by, spans
from ..solver.shots.files.preview_mesh import PreviewMesh
from ..solver.shots.files.recording_file import RecordingFile
from .errors import CommandError

ANGLES = {"corner": (35, 25), "front": (0, 0), "side": (90, 0), "top": (0, 90)}
"""In degrees: round from the front, and up."""
BACKGROUND, TEXT_COLOUR = (20, 20, 22), (235, 235, 235)
_SKY, _SCENERY = (44, 47, 54), (150, 152, 158)
_FACING = {"XZ": "front", "YZ": "side", "XY": "top"}
_LIGHT = np.array([-0.35, 0.8, 0.49])
_MOST_TRIANGLES = 5_000_000
_STRAYS = 2
"""Per cent of the poses on each side, such as those of a body that falls out of the world."""
_EMPTY = np.iinfo(np.int64).min
"""A pixel is one number, its depth above its colour, so the largest is nearest."""
_SHIFTS = np.array([16, 8, 0])
_DEPTH_STEPS, _DEEPEST = 256, 2**38
"""To a pixel, and in all."""
_BATCH = 1_000_000
"""Pixels or rows, which bounds the memory."""
_LINE_WIDTH = 1.6


class Renderer:
    def __init__(self, saved: RecordingFile, frames: Ints, width: int, side: str | None) -> None:
        self.width, self.height = width, width * 3 // 4
        self._recording = recording = saved.recording
        plane = saved.origin.plane if saved.origin else None
        self._axes = _axes(*ANGLES[side or _FACING.get(plane or "", "corner")])
        mesh = saved.sketch or _markers(recording.positions)
        if mesh.spans[:, 1].sum() > _MOST_TRIANGLES:
            raise CommandError(f"the recording has over {_MOST_TRIANGLES:,} triangles to draw")
        index, self._owner = spans(*mesh.spans.T)
        self._corners = mesh.triangles[index].astype(float)
        positions, turns = recording.positions[frames], recording.rotations[frames]
        self._moves = (np.ptp(positions, axis=0).any(1)) | np.ptp(turns, axis=0).any(1)
        if len(recording.states):
            self._moves |= (recording.states[frames] != State.STATIC).any(0)
        self._tints = np.where(self._moves[:, None], _tints(recording.names), _SCENERY)
        sizes = np.linalg.norm(self._corners, axis=2).max(1, initial=0)
        reach = max_by(self._owner, sizes, len(recording.names))
        self._frame_on(positions[:: -(-len(frames) // 200)], reach)
        # The ground is darker, or whatever is level would be lost against it.
        self._tints[~self._moves & (reach * self._scale > self.width / 2)] *= 0.55
        self._scenery = self._layer(int(frames[0]), ~self._moves)

    def render(self, frame: int) -> Floats:
        """(height, width, 3) bytes. What moves shows through whatever scenery hides it."""
        moving = self._layer(frame, self._moves)
        back = np.where((self._scenery == _EMPTY)[..., None], _SKY, _colours_of(self._scenery))
        share = np.select([moving == _EMPTY, moving < self._scenery], [0.0, 0.4], 1.0)[..., None]
        return (back + share * (_colours_of(moving) - back)).astype(np.uint8)

    def _frame_on(self, positions: Floats, reach: Floats) -> None:
        count = len(self._moves)
        chosen = self._moves if self._moves.any() else np.ones(count, bool)
        low, high = -np.ones(3), np.ones(3)
        if count:
            seen, reach = positions[:, chosen] @ self._axes.T, reach[chosen, None]
            lows, highs = seen - reach, seen + reach
            low = np.minimum(np.percentile(lows, _STRAYS, (0, 1)), lows[0].min(0))
            high = np.maximum(np.percentile(highs, 100 - _STRAYS, (0, 1)), highs[0].max(0))
        self._middle, size = (low + high) / 2, np.maximum(high - low, 1e-6)
        self._scale = 0.85 * min(self.width / size[0], self.height / size[1])

    def _layer(self, frame: int, shown: Floats) -> Ints:
        recording = self._recording
        if len(recording.states):
            shown = shown & (recording.states[frame] != State.ABSENT)
        owner = self._owner[chosen := shown[self._owner]]
        turns = self._axes @ rotations.to_matrix(recording.rotations[frame].T).transpose(2, 0, 1)
        places = recording.positions[frame] @ self._axes.T - self._middle
        corners = self._corners[chosen] @ turns[owner].swapaxes(1, 2) + places[owner, None]
        corners *= self._scale
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.linalg.norm(normals, axis=1)
        lit = (normals @ _LIGHT) * np.sign(normals[:, 2]) / np.maximum(areas, 1e-30)
        # A line, or a floor seen edge on, would cover no pixel.
        is_line = (corners[:, 1] == corners[:, 2]).all(1)
        is_thin = is_line | (np.abs(normals[:, 2]) < 1e-6 * areas) & ~self._moves[owner]
        colours = self._tints[owner] * np.where(is_thin, 1.0, 0.62 + 0.38 * lit)[:, None]
        pixels = corners * (1, -1, 1) + (self.width / 2, self.height / 2, 0)
        strips, source = _edge_strips(pixels[is_thin])
        return _rasterize(
            np.concatenate([pixels[~is_thin], strips]),
            np.concatenate([colours[~is_thin], colours[is_thin][source]]),
            (self.height, self.width),
        )


def _axes(around: float, above: float) -> Floats:
    """Rows: to the right, up, and towards the eye."""
    (cos, level), (sin, rise) = (each(np.radians([around, above])) for each in (np.cos, np.sin))
    right, eye = np.array([cos, sin, 0]), np.array([sin * level, -cos * level, rise])
    return np.array([right, np.cross(eye, right), eye])


def _tints(names: list[str]) -> Floats:
    """A ragdoll's parts share one."""
    places: dict[str, int] = {}
    hues = [places.setdefault(name.partition("/")[0], len(places)) * 0.382 % 1 for name in names]
    return 255 * np.array([colorsys.hsv_to_rgb(hue, 0.6, 1.0) for hue in hues]).reshape(-1, 3)


def _markers(positions: Floats) -> PreviewMesh:
    """A cross on each body of a recording that was saved without its shot."""
    size = np.ptp(positions, axis=(0, 1)).max() / 40 if positions.size else 0.0
    lines = np.stack([-np.eye(3), np.eye(3), np.eye(3)], 1) * (size or 0.1)
    return PreviewMesh(lines, np.tile([0, 3], (positions.shape[1], 1)))


def _colours_of(pixels: Ints) -> Ints:
    return pixels[..., None] >> _SHIFTS & 255


def _edge_strips(corners: Floats) -> tuple[Floats, Ints]:
    """Two triangles along each edge of these (n, 3, 3), and which of them each came from."""
    starts, ends = corners.reshape(-1, 3), np.roll(corners, 1, 1).reshape(-1, 3)
    way = (ends - starts)[:, [1, 0, 2]] * (1, -1, 0)
    side = way * _LINE_WIDTH / 2 / np.maximum(np.linalg.norm(way, axis=1), 1e-9)[:, None]
    halves = [starts - side, starts + side, ends + side], [starts - side, ends + side, ends - side]
    source = np.tile(np.arange(len(corners)).repeat(3), 2)
    return np.concatenate([np.stack(each, 1) for each in halves]), source


def _rasterize(corners: Floats, colours: Floats, size: tuple[int, int]) -> Ints:
    """From corners (n, 3, 3) as column, row and nearness, and colours (n, 3) up to 255."""
    height, width = size
    pixels = np.full(height * width, _EMPTY)
    corners = np.take_along_axis(corners, corners[..., 1].argsort(1)[..., None], 1)
    packed = (colours.clip(0, 255).astype(np.int64) << _SHIFTS).sum(1)
    top, rows = _covered(corners[:, 0, 1], corners[:, 2, 1], height)
    _, columns = _covered(corners[..., 0].min(1), corners[..., 0].max(1), width)
    costs = (rows * columns).cumsum() // _BATCH
    for batch in np.split(np.arange(len(corners)), np.diff(costs).nonzero()[0] + 1):
        row, own = spans(top[batch], rows[batch] * (columns[batch] > 0))
        own = batch[own]
        a, b, c = corners[own].swapaxes(0, 1)
        is_upper = (row + 0.5 < b[:, 1])[:, None]
        one = _at_row(a, c, row)
        other = _at_row(np.where(is_upper, a, b), np.where(is_upper, b, c), row)
        left, right = np.minimum(one[:, 0], other[:, 0]), np.maximum(one[:, 0], other[:, 0])
        column, line = spans(*_covered(left, right, width))
        way = other - one
        slope = way[:, 2] / np.where(way[:, 0] == 0, 1, way[:, 0])
        depth = one[line, 2] + (column + 0.5 - one[line, 0]) * slope[line]
        steps = (depth * _DEPTH_STEPS).clip(1 - _DEEPEST, _DEEPEST).astype(np.int64)
        np.maximum.at(pixels, row[line] * width + column, steps << 24 | packed[own[line]])
    return pixels.reshape(size)


def _covered(low: Floats, high: Floats, size: int) -> tuple[Ints, Ints]:
    """The first pixel whose middle lies between them, and how many do."""
    first, end = (np.ceil(each - 0.5).clip(0, size).astype(int) for each in (low, high))
    return first, end - first


def _at_row(start: Floats, end: Floats, row: Ints) -> Floats:
    way = end - start
    return start + way * ((row + 0.5 - start[:, 1]) / np.maximum(way[:, 1], 1e-12))[:, None]
