"""Fill triangles. A pixel is one number, its depth above its colour, so the largest is nearest."""

from __future__ import annotations

import numpy as np

from ..solver.algebra.arrays import Floats, Ints
from ..solver.algebra.grouping import spans

EMPTY = np.iinfo(np.int64).min
_SHIFTS = np.array([16, 8, 0])
_DEPTH_STEPS, _DEEPEST = 256, 2**38
"""To a pixel, and in all."""
_BATCH = 1_000_000
"""Pixels or rows, which bounds the memory."""
_LINE_WIDTH = 1.6


def colours_of(pixels: Ints) -> Ints:
    return pixels[..., None] >> _SHIFTS & 255


def widened(corners: Floats) -> tuple[Floats, Ints]:
    """Two triangles along each edge of these (n, 3, 3), and which of them each came from."""
    starts, ends = corners.reshape(-1, 3), np.roll(corners, 1, 1).reshape(-1, 3)
    way = (ends - starts)[:, [1, 0, 2]] * (1, -1, 0)
    side = way * _LINE_WIDTH / 2 / np.maximum(np.linalg.norm(way, axis=1), 1e-9)[:, None]
    halves = [starts - side, starts + side, ends + side], [starts - side, ends + side, ends - side]
    source = np.tile(np.arange(len(corners)).repeat(3), 2)
    return np.concatenate([np.stack(each, 1) for each in halves]), source


def rastered(corners: Floats, colours: Floats, size: tuple[int, int]) -> Ints:
    """From corners (n, 3, 3) as column, row and nearness, and colours (n, 3) up to 255."""
    height, width = size
    pixels = np.full(height * width, EMPTY)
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
