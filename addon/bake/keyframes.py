"""The keys of an object or bone as arrays, and how they are written into the bake's actions."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any

import numpy as np
from bpy.types import Object

from ...solver.algebra.arrays import Flags, Floats
from ..blender import actions, matrices
from ..blender.fcurves import (
    GENERATED,
    fill_corners,
    fill_curves,
    hold_before_cuts,
    set_key_types,
    unsmoothed,
)
from ..blender.key_signatures import checksum, deselect_keys, key_signature
from ..blender.rotation_modes import quaternion_values
from ..blender.time_slicing import Steps
from ..capture.nodes import Node
from ..capture.samples import Samples
from ..properties.access import tumble_of
from .artist_state import nla_layer, own_action, ownership, stash
from .artist_state.ownership import new_bake

ACTION_NAME = "Tumble Bake"
_MOST_SLOTS = 1024
"""In one action. Blender searches them all to add a slot, and again to play each on every frame."""
_WORLD = np.eye(4)[None]


@dataclass
class TransformKeys:
    """The keys of one object or bone."""

    node: Node
    values: dict[str, Floats] = field(default_factory=dict)
    """By property: (keys, k), or (1, k) for a value that is held."""
    rotations: Any = None
    """(frames, 3, 3) or (frames, 4) quaternions, until they are among the values."""
    space: Floats = field(default_factory=lambda: _WORLD)
    """(frames or 1, 4, 4): what an object's keys are relative to, or a bone's armature."""
    unparent: bool = False
    unscaled: bool = False
    """Of a bone that must not inherit scale."""
    is_control: bool = False
    """Of a bone whose values were found with its constraints on."""
    parent: Node | None = None
    """A generated object or its bone to hang from, in place of its own parent."""
    skew: tuple[Floats, Floats] | None = None
    """The (frames, 4, 4) poses and the scale of the parent that a skewed object needs."""
    times: Floats | None = None
    """(keys,), in the recording's frames. None is one key on each of them."""
    own_times: dict[str, Floats] = field(default_factory=dict)
    """The same, for a property whose few keys are all written."""
    slopes: dict[str, Floats] = field(default_factory=dict)
    """By property that curves between keys: (2, keys, k) per frame, arriving and leaving."""
    tolerance: tuple[float, float] = (0.0, 0.0)
    """The errors that key reduction may make: in the units of its location, and in radians."""
    kept: dict[str, Flags] = field(default_factory=dict)
    """By property: (keys,), which of them to write. Without, all are written."""
    source: dict[tuple[str, int], Floats] | None = None
    """Of a bone that is baked as a layer: by property and index, the (frames or 1,) values to
    blend from that the artist's keys do not give."""
    mode: str = field(init=False)
    """The rotation mode of the keys."""

    def __post_init__(self) -> None:
        self.mode = self.node.owner.rotation_mode

    @classmethod
    def of_poses(cls, node: Node, poses: Floats, space: Floats = _WORLD) -> "TransformKeys":
        """For a node in quaternion mode, from (frames, 4, 4) rigid matrices in `space`."""
        values = {"location": poses[:, :3, 3], "rotation_quaternion": quaternion_values(poses)}
        return cls(node, values, space=space)

    @property
    def unit(self) -> float:
        """The most scene units that one unit of its location stands for."""
        return 1.0 if self.space is _WORLD else float(matrices.scales(self.space).max()) or 1.0

    def fix_to(self, parent: Node) -> None:
        """Leave the motion to this parent."""
        self.parent = parent
        self.values = {name: values[:1] for name, values in self.values.items()}


KeysByNode = dict[Node, TransformKeys]


def write_keys(keyed: KeysByNode, samples: Samples, shared: Any) -> Steps[int]:
    """The objects must hold no bake. They join the `shared` action of others that do, if there is
    one. Returns the number of keys.

    Between two steps Blender evaluates whatever has changed. So the keys go in while no curve is
    being added, and nothing plays them yet.
    """
    by_object: dict[Object, list[TransformKeys]] = defaultdict(list)
    for node, keys in keyed.items():
        by_object[node.obj].append(keys)
    free_actions, slots, unfilled = _actions_for_slots(shared), {}, []
    layers = {}
    for obj, items in by_object.items():
        animated = _stash(obj, items)
        action = next(free_actions) if actions.HAS_SLOTS else new_bake(f"{ACTION_NAME} {obj.name}")
        channelbag, handle = actions.ensure_slot(action, obj)
        if animated or obj.pose:
            own_action.add_settings_group(channelbag)
        slots[obj] = action, handle, channelbag, animated
        own = [keys for keys in items if keys.source is None]
        unfilled.append((action, channelbag, [(k, _new_fcurves(channelbag, k)) for k in own]))
        if layered := [keys for keys in items if keys.source is not None]:
            layers[obj], action, channelbag = _new_layer(obj, layered, samples)
            pairs = [(keys, _new_fcurves(channelbag, keys)) for keys in layered]
            unfilled.append((action, channelbag, pairs))
        yield
    # This is far quicker than curve by curve, where Blender has it and all the keys are new.
    fresh = {action for action, *_ in unfilled} - {shared}
    fresh = {action for action in fresh if hasattr(action, "deselect_keys")}
    count = 0
    for action, channelbag, pairs in unfilled:
        with unsmoothed(channelbag):
            for keys, fcurves in pairs:
                count += _fill_fcurves(fcurves, keys, samples)
                for curve in () if action in fresh else chain(*fcurves.values()):
                    deselect_keys(curve)
                yield
    for action in fresh:
        action.deselect_keys()
    for obj, slot in slots.items():
        own_action.assign_bake(obj, *slot, samples.frames.start)
    for obj, layer in layers.items():
        nla_layer.put_layer(obj, layer)
    return count


def _new_layer(
    obj: Object, items: list[TransformKeys], samples: Samples
) -> tuple[nla_layer.Layer, Any, actions.Channelbag]:
    """Also returns the action and the channelbag for the baked curves."""
    own, players = tumble_of(obj).stash, {}

    def add_player(track: str) -> tuple[Any, actions.Channelbag]:
        action = new_bake(ACTION_NAME)
        channelbag, handle = actions.ensure_slot(action, obj)
        action[nla_layer.LAYER_MARK], players[track] = track, (action, handle)
        return action, channelbag

    if own.action is not None:
        players[nla_layer.SOURCE] = own.action, own.slot_handle
    if any(keys.source for keys in items):
        _, channelbag = add_player(nla_layer.POSE)
        for keys in items:
            for (name, index), values in (keys.source or {}).items():
                path, times = keys.node.owner.path_from_id(name), np.arange(len(values))
                curve = actions.ensure_fcurve(channelbag, path, index, keys.node.bone)
                fill_corners(curve, samples.frames.start + times / samples.steps, values, 0.0)
    playback = own.action_blend_type, own.action_extrapolation, own.action_influence
    layer = nla_layer.Layer(players, (samples.frames[0], samples.frames[-1]), playback)
    return layer, *add_player(nla_layer.PHYSICS)


def _stash(obj: Object, items: list[TransformKeys]) -> set[str]:
    """Returns the paths that the artist has animated."""
    animated = stash.stash_animation(obj)
    for keys in items:
        stash.stash_pose(keys.node.owner, keys.values, keys.mode, keys.unscaled)
        # Whatever acts on a piece was added on top of its baked keys.
        if not keys.is_control and not ownership.is_generated(obj):
            stash.mute_overrides(keys.node.owner, animated)
        if keys.unparent or keys.parent:
            stash.stash_parent(obj, keys.parent)
    return animated


def _actions_for_slots(shared: Any) -> Iterator[Any]:
    """One for each new slot. Objects that share an action are one clip to every exporter."""
    if shared is not None:
        yield from repeat(shared, _MOST_SLOTS - len(shared.slots))
    while True:
        yield from repeat(new_bake(ACTION_NAME), _MOST_SLOTS)


def _new_fcurves(channelbag: actions.Channelbag, keys: TransformKeys) -> dict[str, list[Any]]:
    """By property."""
    path_of, group = keys.node.owner.path_from_id, keys.node.bone or "Object Transforms"
    return {
        name: actions.new_fcurves(channelbag, path_of(name), range(values.shape[1]), group)
        for name, values in keys.values.items()
    }


def _fill_fcurves(fcurves: dict[str, list[Any]], keys: TransformKeys, samples: Samples) -> int:
    """With signed keys. Returns how many."""
    count, stashed = 0, ownership.pose_stash(keys.node.owner).channels
    for name, values in keys.values.items():
        slopes, kept = keys.slopes.get(name), keys.kept.get(name)
        rows = np.arange(len(values)) if kept is None else kept.nonzero()[0]
        times = keys.own_times.get(name, rows if keys.times is None else keys.times[rows])
        frames, columns = samples.frames.start + times / samples.steps, values[rows].T
        if slopes is not None:
            slopes = slopes[:, rows].transpose(2, 0, 1) * samples.steps
        kinds = fill_curves(fcurves[name], frames, columns, slopes)
        checksums = [checksum(frames, kinds)] * len(columns)
        periods = np.ascontiguousarray(key_signature(columns))
        for index, curve in enumerate(fcurves[name]):
            if samples.cuts:
                kinds = hold_before_cuts(curve, frames, columns[index], _on_cuts(frames, samples))
                checksums[index] = checksum(frames, kinds)
            curve.keyframe_points.foreach_set("period", periods[index])
            set_key_types(curve, GENERATED)
        stashed[name].checksums = (*checksums, 0, 0, 0)[:4]
        count += columns.size
    return count


def _on_cuts(frames: Floats, samples: Samples) -> Flags:
    """For each span between keys: whether it is the one sample long that leads to a cut."""
    times = ((frames - samples.frames.start) * samples.steps).round(3)
    return np.isin(times[1:], list(samples.cuts)) & (np.diff(times) == 1)


@contextmanager
def replacing_slots(baked: list[Object], keep: Container[Object]) -> Iterator[Any]:
    """Gives a bake's action that objects in `keep` share, if there is one. Afterwards the keys
    that the other baked objects have left are gone, or after an error, those written meanwhile."""
    left = _slots(obj for obj in baked if obj not in keep)
    used = {action: set(action.slots) for action in _slots(obj for obj in baked if obj in keep)}
    try:
        yield min(used, key=lambda action: len(action.slots), default=None)
    except BaseException:
        left = {action: set(action.slots) - before for action, before in used.items()}
        raise
    finally:
        for action in used:
            for slot in left.get(action, ()):
                if not slot.users():
                    action.slots.remove(slot)
        ownership.remove_unused_bakes()


def name_actions(keyed: KeysByNode, shared: Any) -> None:
    """Only once the old bake is gone are its names free."""
    objects, named = dict.fromkeys(node.obj for node in keyed), {shared}
    for action in _slots(objects):
        action[ownership.BAKE_MARK] = len(action.slots)
    for obj in objects:
        animation: Any = obj.animation_data
        for user in actions.action_users(obj):
            if track := user.action.get(nla_layer.LAYER_MARK):
                user.action.name = f"{ACTION_NAME} {obj.name} {track}"
        if actions.HAS_SLOTS and animation.action_slot.name_display != obj.name:
            animation.action_slot.name_display = obj.name
        if (action := animation.action) not in named:
            named.add(action)
            action.name = ACTION_NAME if actions.HAS_SLOTS else f"{ACTION_NAME} {obj.name}"


def _slots(objects: Iterable[Any]) -> dict[Any, set[Any]]:
    """Those that they play, by bake action."""
    found = defaultdict(set)
    for obj in objects if actions.HAS_SLOTS else ():
        if ownership.plays_bake(obj) and (animation := obj.animation_data).action_slot:
            found[animation.action].add(animation.action_slot)
    return found
