"""Write transform keys into the bake's actions, in bulk."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...solver.algebra.arrays import Flags, Floats
from ..blender import actions
from ..blender.fcurves import fill_curves, hold_before_cuts, unsmoothed
from ..blender.key_signatures import checksum, deselect_keys, key_signature
from ..blender.steps import Steps
from ..capture.samples import Samples
from ..properties import migrations
from .artist_state import authored, own_action, ownership
from .local_transforms import TransformKeys

_NAME = "Tumble Bake"
_MOST_SLOTS = 1024
"""In one action. Blender searches them all to add a slot, and again to play each on every frame."""


def write_keys(channels: list[TransformKeys], samples: Samples, shared: Any = None) -> Steps[int]:
    """The objects must hold no bake. They join the `shared` action of others that do, if there is
    one. Returns the number of keys.

    Between two steps Blender evaluates whatever has changed. So the keys go in while no curve is
    being added, and nothing plays them yet.
    """
    by_object: dict[Object, list[TransformKeys]] = defaultdict(list)
    for item in channels:
        by_object[item.node.obj].append(item)
    homes, animated, slots, places, empty = _homes(shared), {}, {}, {}, {}
    for obj, items in by_object.items():
        animated[obj] = _stash(obj, items)
        action = next(homes) if actions.HAS_SLOTS else new_action(f"{_NAME} {obj.name}")
        slots[obj] = action, action.slots.new("OBJECT", obj.name) if actions.HAS_SLOTS else None
        yield
    for obj, (action, slot) in slots.items():
        curves = actions.ensure_channelbag(action, slot)
        empty[obj] = [(item, _new_curves(curves, item)) for item in by_object[obj]]
        places[obj] = action, slot.handle if slot else actions.ANY_SLOT, curves
        yield
    # This is far quicker than curve by curve, where Blender has it and all the keys are new.
    fresh = {action for action, _ in slots.values() if action != shared}
    fresh = {action for action in fresh if hasattr(action, "deselect_keys")}
    count = 0
    for obj, (action, _, curves) in places.items():
        with unsmoothed(curves):
            for item, own in empty.pop(obj):
                count += _fill(own, item, samples)
                for curve in () if action in fresh else chain(*own.values()):
                    deselect_keys(curve)
                yield
    for action in fresh:
        action.deselect_keys()
    for obj, place in places.items():
        _play(obj, *place, animated[obj], samples.frames.start)
    return count


def _stash(obj: Object, items: list[TransformKeys]) -> set[str]:
    """Returns the paths that the artist has animated."""
    migrations.upgrade(obj)
    animated = actions.animated_paths(obj)
    authored.stash_animation(obj)
    for item in items:
        authored.stash_pose(item.node.owner, item.values, animated)
        if item.mode != item.node.owner.rotation_mode:
            authored.stash_rotation_mode(obj, item.mode)
        if item.unparent or item.parent:
            authored.stash_parent(obj, item.parent)
        if item.unscaled:
            authored.stash_inherited_scale(item.node.owner)
    return animated


def _play(
    obj: Object,
    action: Any,
    handle: int,
    curves: actions.Channelbag,
    animated: set[str],
    start: int,
) -> None:
    """With the artist's other curves beside the baked ones."""
    others = own_action.other_curves(obj) if animated else []
    for path in filter(animated.__contains__, ownership.stashed_switches(obj)) if animated else ():
        # The artist's keys in the NLA would turn the constraint on again.
        actions.new_fcurve(curves, path, 0, "").keyframe_points.insert(start, path.endswith("mute"))
    for copy in others:
        copy.write(curves)
    actions.assign(obj.animation_data_create(), action, handle)
    if others:
        own_action.remember(obj, own_action.other_curves(obj))


def _homes(shared: Any) -> Iterator[Any]:
    """The action for each new slot. Objects that share one are one clip to every exporter."""
    if shared is not None:
        yield from repeat(shared, _MOST_SLOTS - len(shared.slots))
    while True:
        yield from repeat(new_action(_NAME), _MOST_SLOTS)


@contextmanager
def replacing_slots(replaced: list[Object], staying: list[Object]) -> Iterator[Any]:
    """Gives a bake's action that `staying` objects share, if there is one. Afterwards the keys
    that the `replaced` ones have left are gone, or after an error, those written meanwhile."""
    left, used = (_slots(objects) for objects in (replaced, staying))
    before = {action: set(action.slots) for action in used}
    try:
        yield min(used, key=lambda action: len(action.slots), default=None)
    except BaseException:
        left = {action: set(action.slots) - slots for action, slots in before.items()}
        raise
    finally:
        for action in used:
            for slot in left.get(action, ()):
                if not slot.users():
                    action.slots.remove(slot)
        authored.remove_unused_bakes()


def name_actions(channels: list[TransformKeys], shared: Any) -> None:
    """Only once the old bake is gone are its names free."""
    named = {shared}
    for action in _slots([item.node.obj for item in channels]):
        action[ownership.BAKE_MARK] = len(action.slots)
    for obj in dict.fromkeys(item.node.obj for item in channels):
        animation: Any = obj.animation_data
        if actions.HAS_SLOTS and animation.action_slot.name_display != obj.name:
            animation.action_slot.name_display = obj.name
        if animation.action not in named:
            named.add(animation.action)
            animation.action.name = _NAME if actions.HAS_SLOTS else f"{_NAME} {obj.name}"


def _slots(objects: list[Object]) -> dict[Any, set[Any]]:
    found = defaultdict(set)
    for obj in objects if actions.HAS_SLOTS else ():
        played: Any = obj.animation_data
        if played and ownership.is_bake(played.action) and played.action_slot:
            found[played.action].add(played.action_slot)
    return found


def new_action(name: str) -> Any:
    action = bpy.data.actions.new(name)
    action[ownership.BAKE_MARK] = True
    return action


def _new_curves(curves: actions.Channelbag, channels: TransformKeys) -> dict[str, list[Any]]:
    """By property."""
    owner, group = channels.node.owner, channels.node.bone or "Object Transforms"
    return {
        name: actions.new_fcurves(curves, owner.path_from_id(name), range(values.shape[1]), group)
        for name, values in channels.values.items()
    }


def _fill(curves: dict[str, list[Any]], channels: TransformKeys, samples: Samples) -> int:
    """With signed keys. Returns how many."""
    count, stashed = 0, ownership.pose_stash(channels.node.owner).channels
    for name, values in channels.values.items():
        slopes, kept = channels.slopes.get(name), channels.kept.get(name)
        rows = np.arange(len(values)) if kept is None else kept.nonzero()[0]
        times = rows if channels.times is None else channels.times[rows]
        frames, columns = samples.frames.start + times / samples.steps, values[rows].T
        if slopes is not None:
            slopes = slopes[:, rows].transpose(2, 0, 1) * samples.steps
        checksums = [checksum(frames, fill_curves(curves[name], frames, columns, slopes))] * len(
            columns
        )
        periods = np.ascontiguousarray(key_signature(columns))
        for index, curve in enumerate(curves[name]):
            if samples.cuts:
                kinds = hold_before_cuts(curve, frames, columns[index], _on_cuts(frames, samples))
                checksums[index] = checksum(frames, kinds)
            curve.keyframe_points.foreach_set("period", periods[index])
        stashed[name].checksums = (*checksums, 0, 0, 0)[:4]
        count += columns.size
    return count


def _on_cuts(frames: Floats, samples: Samples) -> Flags:
    """For each span between keys: whether it is the one sample long that leads to a cut."""
    times = ((frames - samples.frames.start) * samples.steps).round(3)
    return np.isin(times[1:], list(samples.cuts)) & (np.diff(times) == 1)
