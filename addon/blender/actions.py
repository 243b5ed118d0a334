"""One face for actions before and after Blender 4.4 gave them slots."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import bpy
from bpy.types import FCurve

HAS_SLOTS = bpy.app.version >= (4, 4, 0)
ANY_SLOT = -1
"""The slot handle that stands for an action assigned by a Blender without slots."""

SETTINGS_GROUP = "Tumble"
"""The channel group for keys on Tumble's settings."""

PLAIN_PLAYBACK = {
    "action_blend_type": "REPLACE",
    "action_extrapolation": "HOLD",
    "action_influence": 1,
}
"""How the active action must play for its keys to be seen as they are."""

Channelbag: TypeAlias = Any
"""Whatever has the `fcurves` and `groups` of one user: an action, or later a channelbag."""
Address = tuple[str, int]
"""A curve's data path and index."""
CurvesByAddress = dict[Address, FCurve]


def slot_handle(user: Any) -> int:
    """Of animation data or of an NLA strip."""
    return user.action_slot_handle if HAS_SLOTS else ANY_SLOT


def plays_plainly(animation: Any) -> bool:
    return all(getattr(animation, name) == value for name, value in PLAIN_PLAYBACK.items())


def _find_slot(action: Any, handle: int) -> Any:
    return next((slot for slot in action.slots if handle in (slot.handle, ANY_SLOT)), None)


def assign(animation: Any, action: Any, handle: int) -> None:
    animation.action = action
    if HAS_SLOTS and action is not None:
        if handle == ANY_SLOT:
            animation.action_slot = _find_slot(action, handle)
        else:
            animation.action_slot_handle = handle


def _ensure_channelbag(action: Any, slot: Any) -> Channelbag:
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(slot, ensure=True)


def ensure_slot(action: Any, block: Any, handle: int = 0) -> tuple[Channelbag, int]:
    """The channelbag and handle of that slot, or else of a new one for the data-block."""
    if not HAS_SLOTS:
        return action, ANY_SLOT
    slot = (handle and _find_slot(action, handle)) or action.slots.new(block.id_type, block.name)
    return _ensure_channelbag(action, slot), slot.handle


def played_channelbag(user: Any) -> Channelbag:
    """Of animation data or an NLA strip that has an action and a slot."""
    return _ensure_channelbag(user.action, user.action_slot) if HAS_SLOTS else user.action


def played_fcurves(user: Any) -> list[FCurve]:
    """The curves that animation data or an NLA strip takes from its action."""
    action = user.action
    if action is None:
        return []
    if not HAS_SLOTS:
        return action.fcurves[:]
    found: list[FCurve] = []
    if (slot := user.action_slot) is not None:
        for layer in action.layers[:]:
            for strip in layer.strips[:]:
                if (bag := strip.channelbag(slot)) is not None:
                    found += bag.fcurves[:]
    return found


def channelbags_by_slot(action: Any) -> list[tuple[int, Channelbag]]:
    """All that an action holds, with each slot's handle."""
    if not HAS_SLOTS:
        return [(ANY_SLOT, action)]
    strips = (strip for layer in action.layers for strip in layer.strips)
    return [(bag.slot_handle, bag) for strip in strips for bag in strip.channelbags]


def slot_fcurves(action: Any, handle: int) -> list[FCurve]:
    """Of the slot with that handle, or with `ANY_SLOT` of the first."""
    bags = (
        bag
        for own, bag in channelbags_by_slot(action)
        if ANY_SLOT in (own, handle) or own == handle
    )
    return list(getattr(next(bags, None), "fcurves", ()))


def ensure_fcurve(curves: Channelbag, path: str, index: int = 0, group: str = "") -> Any:
    return curves.fcurves.find(path, index=index) or new_fcurves(curves, path, [index], group)[0]


def new_fcurves(curves: Channelbag, path: str, indices: Iterable[int], group: str) -> list[FCurve]:
    new, made = curves.fcurves.new, []
    home = group and (curves.groups.get(group) or curves.groups.new(group))
    for index in indices:
        made.append(curve := new(path, index=index))
        if home:
            curve.group = home
    return made


def drivers_of(block: Any) -> list[Any]:
    animation = block.animation_data
    return animation.drivers[:] if animation else []


def fcurves_and_drivers(block: Any) -> list[FCurve]:
    """All that animates a data-block: its action, its NLA strips and its drivers."""
    return all_played_fcurves(block) + drivers_of(block) if block.animation_data else []


def animated_paths(block: Any) -> set[str]:
    return {curve.data_path for curve in fcurves_and_drivers(block)}


def animated_settings(block: Any, pattern: str) -> list[str]:
    """Its animated paths that start so. A curve left by another version may lead nowhere."""
    found = []
    for path in sorted(filter(re.compile(pattern).match, animated_paths(block))):
        with suppress(ValueError):
            block.path_resolve(path)
            found.append(path)
    return found


def by_address(curves: Iterable[FCurve]) -> CurvesByAddress:
    return {(curve.data_path, curve.array_index): curve for curve in curves}


def active_curves(block: Any) -> CurvesByAddress:
    """Those that its active action has for it."""
    return by_address(played_fcurves(block.animation_data)) if block.animation_data else {}


def unmuted_fcurves(animation: Any) -> CurvesByAddress:
    return by_address(curve for curve in played_fcurves(animation) if not curve.mute)


def has_transform_keys(obj: Any) -> bool:
    return any(path.startswith(("location", "rotation_")) for path in animated_paths(obj))


def all_played_fcurves(block: Any) -> list[FCurve]:
    """Those that a data-block's action and NLA strips play."""
    return [curve for user in action_users(block) for curve in played_fcurves(user)]


def action_users(block: Any) -> list[Any]:
    """A data-block's animation data and NLA strips, as far as they have an action."""
    if (animation := block.animation_data) is None:
        return []
    strips = (strip for track in animation.nla_tracks for strip in _strips(track))
    return [user for user in (animation, *strips) if user.action is not None]


def other_action_users(blocks: Iterable[Any]) -> list[Any]:
    """Those of every object and scene but these."""
    others = {*bpy.data.objects, *bpy.data.scenes}.difference(blocks)
    return [user for block in others for user in action_users(block)]


def make_single_user(block: Any) -> None:
    """Before it is keyed, or all that play its action would change, and a linked one take none."""
    animation = block.animation_data
    if animation is None or (action := animation.action) is None:
        return
    handle, others = slot_handle(animation), other_action_users([block])
    is_shared = any((each.action, slot_handle(each)) == (action, handle) for each in others)
    if is_shared or action.library is not None:
        assign(animation, action.copy(), handle)


def key_values(block: Any, path: str) -> Iterator[tuple[float, int, float]]:
    """The scene frame, array index and value of each key that plays on a data path."""
    animation = block.animation_data
    if animation is None:
        return
    yield from _keys(animation, path)
    tracks = [track for track in animation.nla_tracks if animation.use_nla and not track.mute]
    for strip in (strip for track in tracks for strip in _strips(track) if not strip.mute):
        first, last = strip.action_frame_start, strip.action_frame_end
        for frame, index, value in _keys(strip, path):
            into = last - frame if strip.use_reverse else frame - first
            for lap in range(math.ceil(strip.repeat) if first <= frame <= last else 0):
                played = strip.frame_start + (into + lap * (last - first)) * strip.scale
                if played <= strip.frame_end + 1e-3:
                    yield played, index, value


def _keys(user: Any, path: str) -> Iterator[tuple[float, int, float]]:
    for curve in played_fcurves(user):
        if curve.data_path == path and not curve.mute:
            yield from ((key.co[0], curve.array_index, key.co[1]) for key in curve.keyframe_points)


def _strips(holder: Any) -> Iterator[Any]:
    for strip in holder.strips:
        yield strip
        yield from _strips(strip)
