"""Tell the animations that their frames show in full, so that they need not be read between."""

from collections.abc import Container
from typing import Any

import numpy as np
from bpy.types import Object

from ..basics import actions
from ..basics.signatures import key_numbers
from ..properties.access import pose_bones, tumble_of
from .nodes import MOVING_PATHS, Node, has_plain_parent
from .samples import Samples

_LINEAR, _BEZIER = 1, 2
_MOST_TURN = 0.4
"""In radians a frame."""
_MOST_BEND = np.array([0.2, 0.2, 0.2, 0.06])
"""The change, from frame to frame, of the steps of three unit axes and of the origin in metres."""


def rough_objects(samples: Samples, nodes: list[Node], alone: Container[Object]) -> set[Object]:
    """Of these nodes, those that may jump, turn fast or swerve between frames. A bake that is left
    `alone` may have cuts, but says nothing else between its keys."""
    lineages = {
        obj: {each.obj for each in Node(obj).lineage()} for obj in {node.obj for node in nodes}
    }
    everyone: set[Object] = set().union(*lineages.values())
    replayed = {obj for obj in everyone if obj in alone and _plays_uncut_bake(obj)}
    doubtful = {obj for obj in everyone - replayed if not _has_plain_keys(obj)}
    rough = {obj for obj, lineage in lineages.items() if lineage & doubtful}
    for node in nodes:
        if node.obj not in rough and node.obj not in replayed:
            steps = np.diff(samples.rigid[node][:, :3] * (1, 1, 1, samples.metres), axis=0)
            is_fast = (np.abs(steps[..., :3]) > _MOST_TURN).any()
            if is_fast or (np.abs(np.diff(steps, axis=0)) > _MOST_BEND).any():
                rough.add(node.obj)
    return rough


def _plays_uncut_bake(obj: Any) -> bool:
    if not tumble_of(obj).stash.is_set or tumble_of(obj).body.animated or not obj.animation_data:
        return False
    curves = filter(_moves, actions.played_curves(obj.animation_data))
    return all(key_numbers(curve, "interpolation", "i").all() for curve in curves)  # None Constant.


def _has_plain_keys(obj: Any) -> bool:
    """Whether it moves within its parent by its action's smooth keys alone."""
    if obj.rigid_body or not has_plain_parent(obj):
        return False
    if any(each.constraints for each in (obj, *pose_bones(obj))):
        return False
    if (animation := obj.animation_data) is None:
        return True
    if animation.nla_tracks or any(map(_moves, animation.drivers)):
        return False
    return all(map(_is_smooth, filter(_moves, actions.played_curves(animation))))


def _moves(curve: Any) -> bool:
    return bool(curve.data_path.rpartition(".")[2].startswith(MOVING_PATHS))


def _is_smooth(curve: Any) -> bool:
    keys = curve.keyframe_points
    places, kinds = np.empty((len(keys), 2), np.float32), np.empty(len(keys), "i")
    keys.foreach_get("co", places.ravel())
    keys.foreach_get("interpolation", kinds)
    spans, steps = np.abs(places[1:] - places[:-1]).T
    return not (
        curve.modifiers
        or curve.sampled_points
        or (places[:, 0] % 1).any()
        or ((kinds != _LINEAR) & (kinds != _BEZIER)).any()
        or ("rotation_" in curve.data_path and (steps > _MOST_TURN * spans).any())
    )
