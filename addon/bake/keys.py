"""Write channels as linear keys, in bulk."""

from collections import defaultdict
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..basics import actions
from ..properties import versions
from . import edits, stash
from .channels import Channels

_LINEAR = 1


def write_keys(channels: list[Channels], frames: range) -> None:
    """The objects must hold no bake."""
    by_object: dict[Object, list[Channels]] = defaultdict(list)
    for item in channels:
        by_object[item.node.obj].append(item)
    # One action with a slot for each object is one clip to every exporter.
    shared = _new_action("Tumble Bake") if actions.HAS_SLOTS else None
    writer = _Writer(frames)
    for obj, items in by_object.items():
        versions.upgrade(obj)
        stash.stash_animation(obj)
        animated = actions.animated_paths(obj)
        for item in items:
            stash.stash_pose(item.node.owner, item.values, animated)
            if item.unparent:
                stash.stash_parent(obj)
            if item.unscaled:
                stash.stash_inherited_scale(item.node.owner)
        others = edits.other_curves(obj)

        action = shared or _new_action(f"Tumble Bake {obj.name}")
        slot = action.slots.new("OBJECT", obj.name) if actions.HAS_SLOTS else None
        curves = actions.curves_in(action, slot)
        for item in items:
            writer.write(curves, item)
        for path in filter(animated.__contains__, edits.stashed_switches(obj)):
            # The artist's keys in the NLA would turn the constraint on again.
            curve = actions.new_curve(curves, path, 0, "")
            curve.keyframe_points.insert(frames.start, path.endswith("mute"))
        for copy in others:
            copy.write(curves)
        actions.assign(obj.animation_data, action, slot.handle if slot else actions.ANY_SLOT)
        if others:
            edits.remember(obj, edits.other_curves(obj))


def _new_action(name: str) -> Any:
    action = bpy.data.actions.new(name)
    action[edits.BAKE_MARK] = True
    return action


class _Writer:
    def __init__(self, frames: range) -> None:
        self._points = np.empty((len(frames), 2), dtype=np.float32)
        self._points[:, 0] = frames
        self._linear = np.full(len(frames), _LINEAR, dtype=np.int32)

    def write(self, curves: actions.Curves, channels: Channels) -> None:
        node = channels.node
        for name, values in channels.values.items():
            path, count = node.owner.path_from_id(name), len(values)
            for index, column in enumerate(values.T):
                curve: Any = actions.new_curve(
                    curves, path, index, node.bone or "Object Transforms"
                )
                self._points[:count, 1] = column
                curve.keyframe_points.add(count)
                curve.keyframe_points.foreach_set("co", self._points[:count].ravel())
                curve.keyframe_points.foreach_set("interpolation", self._linear[:count])
                curve.update()
