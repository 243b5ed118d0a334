"""Pictures of a recording's sketch, through a camera without perspective."""

from __future__ import annotations

import colorsys

import numpy as np

from ..solver import State
from ..solver.algebra import rotations
from ..solver.algebra.arrays import Floats, Ints
from ..solver.algebra.grouping import max_by, spans
from ..solver.files.recording_file import RecordingFile
from ..solver.files.sketch import Sketch
from .errors import CommandError
from .raster import EMPTY, colours_of, rastered, widened

ANGLES = {"corner": (35, 25), "front": (0, 0), "side": (90, 0), "top": (0, 90)}
"""In degrees: round from the front, and up."""
PAPER, INK = (20, 20, 22), (235, 235, 235)
_SKY, _SCENERY = (44, 47, 54), (150, 152, 158)
_FACING = {"XZ": "front", "YZ": "side", "XY": "top"}
_LIGHT = np.array([-0.35, 0.8, 0.49])
_MOST_TRIANGLES = 5_000_000
_STRAYS = 2
"""Per cent of the poses on each side, such as those of a body that falls out of the world."""


class Painter:
    def __init__(self, saved: RecordingFile, frames: Ints, width: int, side: str | None) -> None:
        self.width, self.height = width, width * 3 // 4
        self._recording = recording = saved.recording
        plane = saved.origin.plane if saved.origin else None
        self._axes = _axes(*ANGLES[side or _FACING.get(plane or "", "corner")])
        sketch = saved.sketch or _markers(recording.positions)
        if sketch.spans[:, 1].sum() > _MOST_TRIANGLES:
            raise CommandError(f"the recording has over {_MOST_TRIANGLES:,} triangles to draw")
        index, self._owner = spans(*sketch.spans.T)
        self._corners = sketch.triangles[index].astype(float)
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

    def paint(self, frame: int) -> Floats:
        """(height, width, 3) bytes. What moves shows through whatever scenery hides it."""
        moving = self._layer(frame, self._moves)
        back = np.where((self._scenery == EMPTY)[..., None], _SKY, colours_of(self._scenery))
        share = np.select([moving == EMPTY, moving < self._scenery], [0.0, 0.4], 1.0)[..., None]
        return (back + share * (colours_of(moving) - back)).astype(np.uint8)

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
        strips, source = widened(pixels[is_thin])
        return rastered(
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


def _markers(positions: Floats) -> Sketch:
    """A cross on each body of a recording that was saved without its shot."""
    size = np.ptp(positions, axis=(0, 1)).max() / 40 if positions.size else 0.0
    lines = np.stack([-np.eye(3), np.eye(3), np.eye(3)], 1) * (size or 0.1)
    return Sketch(lines, np.tile([0, 3], (positions.shape[1], 1)))
