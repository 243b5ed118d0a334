"""F-curves from plain values and back, to write, compare or copy them."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...solver.algebra.arrays import Flags, Floats, Ints
from .actions import Channelbag, ensure_fcurve
from .key_signatures import read_key_array
from .meshes import read_array

MOST_KEYS_A_FRAME = 90
"""Blender merges keys that are within a hundredth of a frame."""
CONSTANT, LINEAR, BEZIER = range(3)
_FREE = 0
KEYFRAME, GENERATED = 0, 5
"""Types of key. Blender draws the second small and grey, and the first over it."""
_SUDDEN = 4.0
"""A jump is this many times as steep as the curve on both sides of it."""
_CURVE = ("extrapolation", "auto_smoothing", "mute")
# Types come before handles, since setting a type moves the handle.
_KEY = (
    *("co", "interpolation", "easing", "type", "amplitude", "back", "period"),
    *("handle_left_type", "handle_right_type", "handle_left", "handle_right"),
)
_PLACES = ("co", "handle_left", "handle_right")
_MODIFIER_INTERFACE = ("active", "show_expanded")

Values = dict[str, Any]


def interpolate_rows(values: Floats, places: Floats) -> Floats:
    """Rows of `values`, blended in a line at fractional places."""
    low = np.floor(places).astype(int)
    share = (places - low).reshape(-1, *[1] * (values.ndim - 1))
    return values[low] + share * (values[np.minimum(low + 1, len(values) - 1)] - values[low])


def subdivide_times(times: Floats, counts: Floats) -> Floats:
    """The times, with each gap cut evenly: its count, rounded up."""
    counts = np.maximum(np.ceil(counts), 1)
    ends = np.concatenate([[0], np.cumsum(counts)])
    return np.interp(np.arange(ends[-1] + 1), ends, times)


def fill_curve(curve: Any, frames: Floats, values: Floats) -> None:
    fill_curves([curve], frames, values[None])


def fill_corners(curve: Any, frames: Floats, values: Floats, slack: Floats | float) -> int:
    """With only the keys at which the values bend by more than `slack`, or at which a switch
    flips. Returns how many."""
    is_switch, kept = values.dtype == bool, np.ones(len(values), bool)
    if is_switch:
        kept[1:] = values[1:] != values[:-1]
    else:
        kept[1:-1] = np.abs(np.diff(values, 2)) > slack
    fill_curve(curve, frames[kept], values[kept])
    if is_switch:
        curve.keyframe_points.foreach_set("interpolation", [CONSTANT] * int(kept.sum()))
    return int(kept.sum())


def fill_curves(
    curves: list[Any], frames: Floats, values: Floats, slopes: Floats | None = None
) -> Ints:
    """From (curves, keys) values: linear keys, or with (curves, 2, keys) slopes on their two
    sides, cubic ones. Returns which."""
    count = len(frames)
    places = np.empty((len(curves), 2 * count), np.float32)
    places[:, ::2], places[:, 1::2] = frames, values
    kinds = np.full(count, LINEAR if slopes is None else BEZIER, np.int32)
    for index, curve in enumerate(curves):
        points = curve.keyframe_points
        points.add(count)
        points.foreach_set("co", places[index])
        points.foreach_set("interpolation", kinds)
        if slopes is not None:
            _set_handles(points, frames, places[index].reshape(-1, 2), slopes[index])
        curve.update()
    return kinds


def set_key_types(curve: Any, kind: int) -> None:
    curve.keyframe_points.foreach_set("type", np.full(len(curve.keyframe_points), kind, np.int8))


def _set_handles(points: Any, frames: Floats, places: Floats, slopes: Floats) -> None:
    thirds = np.pad(np.diff(frames), 1, "edge") / 3
    reaches = (-thirds[:-1], thirds[1:])
    for side, reach, slope in zip(("left", "right"), reaches, slopes, strict=True):
        handles = places + np.column_stack([reach, reach * slope])
        points.foreach_set(f"handle_{side}_type", np.full(len(frames), _FREE, "i"))
        points.foreach_set(f"handle_{side}", handles.astype(np.float32).ravel())


@contextmanager
def unsmoothed(curves: Channelbag) -> Iterator[None]:
    """Blender otherwise takes longer to smooth the handles of linear keys, which have no effect,
    than to take the keys. Setting it in bulk has no curve updated."""
    own = read_array(curves.fcurves, "auto_smoothing", 1, np.int32).ravel()
    curves.fcurves.foreach_set("auto_smoothing", 0 * own)
    yield
    curves.fcurves.foreach_set("auto_smoothing", own)


def key_value(curve: Any, frame: float) -> float:
    """Without its modifiers. One that a script adds plays only once the curve is updated."""
    if not curve.modifiers or not curve.keyframe_points:
        return float(curve.evaluate(frame))
    return float(np.interp(frame, *read_key_array(curve, "co", size=2).reshape(-1, 2).T))


def keyed_frames(curves: Iterable[Any]) -> range:
    """The whole frames that the first of these curves spans. Some may be None."""
    first, last = next(filter(None, curves)).range()[:]
    return range(math.floor(first), math.ceil(last) + 1)


def hold_before_cuts(curve: Any, frames: Floats, values: Floats, cuts: Flags) -> Ints:
    """`cuts` says which spans between keys end on one. A jump in a line would smear in a render."""
    slopes = np.pad(np.abs(np.diff(values)) / np.diff(frames), 1)
    jumps = cuts & (slopes[1:-1] > _SUDDEN * np.maximum(slopes[:-2], slopes[2:]))
    for index in np.flatnonzero(jumps).tolist():
        curve.keyframe_points[index].interpolation = "CONSTANT"
    return read_key_array(curve, "interpolation", np.int32)


def copy_keys(source: Any, curves: Channelbag, offset: float = 0.0, scale: float = 1.0) -> Any:
    """Put a copy of a curve among others, with its frames scaled and then offset."""
    if source.modifiers or source.sampled_points:
        curve = CurveCopy.of(source).write(curves)
    else:  # In bulk, which is far quicker.
        group = source.group.name if source.group else ""
        curve = CurveCopy(
            source.data_path, source.array_index, group, _read(source, _CURVE), [], []
        ).write(curves)
        curve.keyframe_points.add(len(source.keyframe_points))
        for name, values in key_arrays(source):
            curve.keyframe_points.foreach_set(name, values)
    for name in _PLACES:
        places = read_key_array(curve, name, size=2)
        places[::2] = offset + scale * places[::2].astype(float)
        curve.keyframe_points.foreach_set(name, places)
    curve.update()
    return curve


def key_arrays(curve: Any) -> Iterator[tuple[str, Any]]:
    """All that shapes its keys, by property."""
    for name in _KEY:
        kind = np.float32 if name in (*_PLACES, "amplitude", "back", "period") else np.int32
        yield name, read_key_array(curve, name, kind, 2 if name in _PLACES else 1)


def curves_digest(curves: Iterable[Any]) -> str:
    """Changes when any would play differently, but not with the names of their bones."""
    digest = hashlib.sha256()
    for curve in curves:
        modifiers = [_read_modifier(modifier) for modifier in curve.modifiers]
        digest.update(repr((curve.array_index, _read(curve, _CURVE), modifiers)).encode())
        for _, values in key_arrays(curve):
            digest.update(values.tobytes())
    return digest.hexdigest()[:16]


def _read(item: Any, names: tuple[str, ...]) -> Values:
    values = {name: getattr(item, name) for name in names}
    return {
        name: value if isinstance(value, str | int | float) else tuple(value)
        for name, value in values.items()
    }


def _write(item: Any, values: Values) -> None:
    for name, value in values.items():
        setattr(item, name, value)


def _read_modifier(modifier: Any) -> tuple[str, Values, list[Values]]:
    names = tuple(
        item.identifier
        for item in modifier.bl_rna.properties
        if not item.is_readonly and item.identifier not in _MODIFIER_INTERFACE
    )
    points = getattr(modifier, "control_points", ())
    envelope = [_read(point, ("frame", "min", "max")) for point in points]
    return modifier.type, _read(modifier, names), envelope


@dataclass(frozen=True)
class CurveCopy:
    path: str
    index: int
    group: str
    settings: Values
    keys: list[Values]
    modifiers: list[tuple[str, Values, list[Values]]]

    @classmethod
    def of(cls, curve: Any) -> "CurveCopy":
        keys = [_read(key, _KEY) for key in curve.keyframe_points]
        keys += [{"co": tuple(at.co), "interpolation": "LINEAR"} for at in curve.sampled_points]
        settings = _read(curve, _CURVE)
        group = curve.group
        settings["mute"] |= bool(group and group.mute)
        modifiers = [_read_modifier(modifier) for modifier in curve.modifiers]
        name = group.name if group else ""
        return cls(curve.data_path, curve.array_index, name, settings, keys, modifiers)

    @property
    def digest(self) -> str:
        """Changes when the curve would play differently."""
        text = repr((self.settings, self.keys, self.modifiers))
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def write(self, curves: Channelbag) -> Any:
        """Add the curve, or make the one that is there equal to this."""
        return self.write_to(ensure_fcurve(curves, self.path, self.index, self.group))

    def write_to(self, curve: Any) -> Any:
        _write(curve, self.settings)
        curve.keyframe_points.clear()
        curve.keyframe_points.add(len(self.keys))
        for key, values in zip(curve.keyframe_points, self.keys, strict=True):
            _write(key, values)
        while curve.modifiers:
            curve.modifiers.remove(curve.modifiers[0])
        for kind, values, envelope in self.modifiers:
            modifier = curve.modifiers.new(kind)
            # Twice, as a range's start and end each clamp the other.
            _write(modifier, values)
            _write(modifier, values)
            for point in envelope:
                _write(modifier.control_points.add(point["frame"]), point)
        curve.update()
        return curve
