"""Write channels as keys, in bulk."""

from collections import defaultdict
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...solver.algebra.arrays import Floats
from ..basics import actions
from ..properties import versions
from . import edits, stash
from .channels import Channels

_LINEAR, _BEZIER = 1, 2
_FREE = 0


def write_keys(channels: list[Channels], frames: range) -> None:
    """The objects must hold no bake."""
    by_object: dict[Object, list[Channels]] = defaultdict(list)
    for item in channels:
        by_object[item.node.obj].append(item)
    # One action with a slot for each object is one clip to every exporter.
    shared = new_action("Tumble Bake") if actions.HAS_SLOTS else None
    each_frame = np.array(frames, float)
    for obj, items in by_object.items():
        versions.upgrade(obj)
        stash.stash_animation(obj)
        animated = actions.animated_paths(obj)
        for item in items:
            stash.stash_pose(item.node.owner, item.values, animated)
            if item.mode != item.node.owner.rotation_mode:
                stash.stash_rotation_mode(obj, item.mode)
            if item.unparent or item.parent:
                stash.stash_parent(obj, item.parent)
            if item.unscaled:
                stash.stash_inherited_scale(item.node.owner)
        others = edits.other_curves(obj)

        action = shared or new_action(f"Tumble Bake {obj.name}")
        slot = action.slots.new("OBJECT", obj.name) if actions.HAS_SLOTS else None
        curves = actions.curves_in(action, slot)
        for item in items:
            _write(curves, item, each_frame)
        for path in filter(animated.__contains__, edits.stashed_switches(obj)):
            # The artist's keys in the NLA would turn the constraint on again.
            curve = actions.new_curve(curves, path, 0, "")
            curve.keyframe_points.insert(frames.start, path.endswith("mute"))
        for copy in others:
            copy.write(curves)
        actions.assign(obj.animation_data, action, slot.handle if slot else actions.ANY_SLOT)
        if others:
            edits.remember(obj, edits.other_curves(obj))


def new_action(name: str) -> Any:
    action = bpy.data.actions.new(name)
    action[edits.BAKE_MARK] = True
    return action


def fill_curve(curve: Any, frames: Floats, values: Floats, slopes: Floats | None = None) -> None:
    """Linear keys, or with (2, keys) slopes on their two sides, cubic ones."""
    points, count = curve.keyframe_points, len(values)
    places = np.empty((count, 2), np.float32)
    places[:, 0], places[:, 1] = frames, values
    points.add(count)
    points.foreach_set("co", places.ravel())
    points.foreach_set("interpolation", np.full(count, _LINEAR if slopes is None else _BEZIER, "i"))
    if slopes is not None:
        thirds = np.pad(np.diff(frames), 1, "edge") / 3
        reaches = (-thirds[:-1], thirds[1:])
        for side, reach, slope in zip(("left", "right"), reaches, slopes, strict=True):
            handles = places + np.column_stack([reach, reach * slope])
            points.foreach_set(f"handle_{side}_type", np.full(count, _FREE, "i"))
            points.foreach_set(f"handle_{side}", handles.astype(np.float32).ravel())
    curve.update()


def _write(curves: actions.Curves, channels: Channels, frames: Floats) -> None:
    node = channels.node
    if channels.times is not None:
        frames = frames[0] + channels.times
    for name, values in channels.values.items():
        path, slopes = node.owner.path_from_id(name), channels.slopes.get(name)
        for index, column in enumerate(values.T):
            curve = actions.new_curve(curves, path, index, node.bone or "Object Transforms")
            own = None if slopes is None else slopes[..., index]
            fill_curve(curve, frames[: len(values)], column, own)
