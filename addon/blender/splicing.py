"""Replace a stretch of an artist's curve with a few keys, and leave the rest playing as it did."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...solver.algebra.arrays import Floats
from . import actions
from .fcurves import CurveCopy

_SAME = 1e-5
_SIDES = ("left", "right")


def spliced(
    obj: Object, path: str, frames: range, played: Floats, first: int, values: Floats
) -> tuple[CurveCopy, Floats]:
    """The curve of a setting that has `values` from the frame `first` on, and on its other
    `frames` what has `played` so far. The object is not changed.

    Also returns what Blender plays of it on the `frames`, which cutting a Bézier curve changes by
    rounding. That does not depend on any later values.
    """
    wanted, place = played.copy(), frames.index(first)
    wanted[place : place + len(values)] = values
    old = actions.active_curves(obj).get((path, 0))
    scratch = bpy.data.actions.new("Splice")
    try:
        curves, _ = actions.ensure_slot(scratch, obj)
        curve = CurveCopy.of(old).write(curves) if old else actions.ensure_fcurve(curves, path)
        with _keeping_handles(curve):
            ends = place, place + len(values) - 1
            low, high = (int(wanted[end] != played[end]) for end in ends)
            _replace(curve, frames, wanted, ends[0] - low, ends[1] + high)
            # No key can cut a bounce in two, and what the NLA played is now hidden.
            is_off = np.abs(_evaluate(curve, obj, frames) - wanted) > _SAME
            for start, stop in np.flatnonzero(np.diff(is_off, prepend=0, append=0)).reshape(-1, 2):
                _replace(curve, frames, wanted, start - 1, stop)
        return CurveCopy.of(curve), _evaluate(curve, obj, frames).astype(played.dtype)
    finally:
        bpy.data.actions.remove(scratch)


def _evaluate(curve: Any, obj: Any, frames: range) -> Floats:
    above, _, name = curve.data_path.rpartition(".")
    setting = obj.path_resolve(above).bl_rna.properties[name]
    values = np.array([curve.evaluate(frame) for frame in frames])
    if setting.type == "BOOLEAN":
        return np.trunc(values).clip(0, 1)
    return values.clip(setting.hard_min, setting.hard_max)


def _replace(curve: Any, frames: range, wanted: Floats, low: int, high: int) -> None:
    """From one place among the frames to another, with a key wherever the values turn a corner."""
    span = slice(max(low, 0), high + 1)
    times, values, points = np.array(frames[span]), wanted[span], curve.keyframe_points
    kind = "CONSTANT" if values.dtype == bool else "LINEAR"
    _cut(curve, times[0], kind)
    onward = _cut(curve, times[-1], kind).interpolation
    for place in reversed(range(len(points))):
        if times[0] < points[place].co.x < times[-1]:
            points.remove(points[place], fast=True)
    kept = np.ones(len(values), bool)
    kept[1:-1] = np.diff(values[:-1]) if values.dtype == bool else np.diff(values, 2) != 0
    for time, value in zip(times[kept].tolist(), values[kept].tolist(), strict=True):
        key = _key_on(curve, time) or points.insert(time, value, options={"FAST"})
        key.co.y, key.interpolation = value, onward if time == times[-1] else kind


def _key_on(curve: Any, frame: float) -> Any:
    return next((key for key in curve.keyframe_points if abs(key.co.x - frame) < 0.01), None)


def _cut(curve: Any, frame: float, kind: str) -> Any:
    """The key on a frame. A new one keeps the curve's shape, as Blender shortens free handles."""
    if (key := _key_on(curve, frame)) is not None:
        return key
    spans = pairwise(curve.keyframe_points)
    kind = next((a.interpolation for a, b in spans if a.co.x < frame < b.co.x), kind)
    key = curve.keyframe_points.insert(frame, curve.evaluate(frame), options={"FAST"})
    key.interpolation = kind
    _set_types(key, ("FREE", "FREE"))
    return key


def _set_types(key: Any, types: tuple[str, ...]) -> None:
    key.handle_left_type, key.handle_right_type = types


@contextmanager
def _keeping_handles(curve: Any) -> Iterator[None]:
    """An automatic handle would turn towards its new neighbours. Such a one is made free."""
    points = curve.keyframe_points
    own = {key.co.x: (key.handle_left_type, key.handle_right_type) for key in points}
    for key in points:
        _set_types(key, ("FREE", "FREE"))
    yield
    handles = [(key.handle_left[:], key.handle_right[:]) for key in points]
    shaping = _shaping_handles(curve)
    for key in points:
        _set_types(key, own.get(key.co.x, ("AUTO_CLAMPED", "AUTO_CLAMPED")))
    curve.update()
    while moved := {
        place
        for place, side in shaping
        if getattr(points[place], f"handle_{_SIDES[side]}")[:] != handles[place][side]
    }:
        for place in moved:
            _set_types(points[place], ("FREE", "FREE"))
            points[place].handle_left, points[place].handle_right = handles[place]
        shaping = [each for each in shaping if each[0] not in moved]
        curve.update()


def _shaping_handles(curve: Any) -> list[tuple[int, int]]:
    """Each that has a say in what plays, as its key's place and its side."""
    keys = enumerate(curve.keyframe_points[:-1])
    curved = [place for place, key in keys if key.interpolation == "BEZIER"]
    return [each for place in curved for each in ((place, 1), (place + 1, 0))]
