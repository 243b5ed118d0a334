"""Read what the artist has done to a bake's transform curves. Nothing is changed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import FCurve, Object, Scene

from ....solver.algebra.arrays import Flags
from ...blender import actions
from ...blender.actions import Address, CurvesByAddress, active_curves
from ...blender.key_signatures import SignedKeys, read_key_array
from ...blender.time_slicing import Steps, stepwise
from ...capture.nodes import Node
from ...properties import migrations
from ...properties.access import is_active, is_character, is_ragdoll, tumble_of
from ...properties.bone_aliases import alias_path
from . import ownership
from .moves import Move, find_moves, holds_move
from .nla_layer import layer_curves

_RUN = 5
"""So many changed keys in a row are the baked motion reshaped, and no keys of the artist's."""


class Channel(NamedTuple):
    """One number of a transform property."""

    node: Node
    name: str
    place: int

    @property
    def address(self) -> Address:
        return self.node.owner.path_from_id(self.name), self.place


class ArtistKey(NamedTuple):
    """One that the artist has put into a baked curve."""

    channel: Channel
    frame: float
    value: float
    interpolation: str
    is_input: bool
    """Whether a bake reads the artist's animation on that frame."""


class BakedCurve(NamedTuple):
    """A curve that the bake wrote."""

    channel: Channel
    curve: Any
    keys: SignedKeys


@dataclass
class Edits:
    obj: Object
    curves: dict[Channel, FCurve | None] = field(default_factory=dict)
    """The artist's curves in the bake's place, and None where they have only deleted its own."""
    keys: list[ArtistKey] = field(default_factory=list)
    held: list[Move] = field(default_factory=list)
    """Moves that the first keys hold."""
    shown: list[Move] = field(default_factory=list)
    """Those that last until the frame changes."""
    is_reworked: bool = False
    """Whether the baked motion itself was changed: retimed, smoothed or given modifiers."""
    has_other_curves: bool = True
    """Whether its action may have curves that are not the bake's own, or has had."""
    other_scene: str = ""
    """The name of another scene whose bake this is."""

    @property
    def are_none(self) -> bool:
        return not (self.curves or self.keys or self.moves or self.is_reworked or self.other_scene)

    @property
    def moves(self) -> list[Move]:
        return [*self.held, *self.shown]

    @property
    def inputs(self) -> list[Any]:
        """What would change the next bake, as plain values."""
        curves = filter(None, self.curves.values())
        shifts: dict[Any, Any] = defaultdict(float)
        for move in (each for each in self.moves if each.is_start):
            shifts[move.node.bone, move.name] += move.after - move.before
        return [
            *(channel.address for channel in self.curves),
            *(read_key_array(each, "co", size=2).tobytes() for each in curves),
            *((key.channel.address, *key[1:]) for key in self.keys if key.is_input),
            *((name, (shift.round(4) + 0).tolist()) for name, shift in sorted(shifts.items())),
        ]


@stepwise
def read_edits(scene: Scene, baked: list[Object]) -> Steps[list[Edits]]:
    """One for each object."""
    migrations.upgrade_saved(baked)
    found = {obj: Edits(obj) for obj in baked}
    for move in find_moves(scene, baked):
        found[move.node.obj].shown.append(move)
    others = [
        each for each in bpy.data.scenes if each != scene and tumble_of(each).status.fingerprint
    ]
    for obj, edits in found.items():
        yield
        if ownership.is_unreadable(obj):
            continue
        played, own = layer_curves(obj) | active_curves(obj), 0
        for owner, _ in ownership.pose_stashes(obj):
            own += len(read_pose(edits, Node(obj, "" if owner == obj else owner.name), played))
        edits.has_other_curves = own < len(played) or bool(tumble_of(obj).stash.copies)
        for other in others if others and ownership.plays_bake(obj) else ():
            is_theirs = tumble_of(other).status.fingerprint == tumble_of(obj).stash.baked_for
            if is_theirs and obj.name in other.objects:
                edits.other_scene = other.name
    return list(found.values())


def read_pose(edits: Edits, node: Node, played: CurvesByAddress) -> list[BakedCurve]:
    """Add the edits to one object's or bone's curves. Returns those that are still the bake's."""
    owner, is_bake = node.owner, ownership.plays_bake(node.obj)
    stash = ownership.pose_stash(owner)
    baked, is_touched = [], False
    for stashed in stash.channels:
        name, path = stashed.name, owner.path_from_id(stashed.name)
        for index, stored in enumerate(stashed.checksums[:]):
            if (curve := played.get((path, index))) is None and not stored:
                continue
            channel, keys = Channel(node, name, index), curve and is_bake and SignedKeys.of(curve)
            is_untouched = keys and keys.is_untouched(stored)
            if curve is None or not keys or not (is_untouched or keys.is_baked(stored)):
                edits.curves[channel] = curve
                continue
            baked.append(BakedCurve(channel, curve, keys))
            is_touched |= not is_untouched
            edits.is_reworked |= not is_untouched and keys.checksum != stored
            edits.is_reworked |= bool(curve.modifiers) or curve.extrapolation != "CONSTANT"
    if is_touched:
        edits.held += _held_moves(baked, ownership.baked_mode(stash))
        edits.keys += _own_keys(edits, baked, played)
    return baked


def insert_keys(keys: list[ArtistKey]) -> None:
    """Put the artist's keys back into baked curves that were written anew."""
    for key in keys:
        obj = key.channel.node.obj
        played = layer_curves(obj) | active_curves(obj)
        if ownership.plays_bake(obj) and (curve := played.get(key.channel.address)):
            point: Any = curve.keyframe_points.insert(key.frame, key.value)
            point.interpolation, point.select_control_point = key.interpolation, True


def _held_moves(baked: list[BakedCurve], mode: str) -> Iterator[Move]:
    for name in dict.fromkeys(each.channel.name for each in baked):
        curves = [each for each in baked if each.channel.name == name]
        node, frame = curves[0].channel.node, float(curves[0].keys.frames[curves[0].keys.first])
        before, after = np.array([getattr(node.owner, name)[:]] * 2)
        for each in curves:
            index, place = each.channel.place, each.keys.first
            before[index] = after[index] = each.keys.baked[place]
            if holds_move(each.curve.keyframe_points[place]):
                after[index] = each.keys.values[place]
        if (before != after).any():
            yield Move(node, "" if name == "location" else mode, before, after, frame, True)


def _changed_keys(curve: Any, keys: SignedKeys) -> tuple[Flags, bool]:
    """Which keys the artist has added or keyed over, and whether they have reshaped the rest."""
    changed, first = ~keys.intact, keys.first
    changed[first] &= not holds_move(curve.keyframe_points[first])
    replaced, window = (changed & keys.signed).astype(int), np.ones(_RUN, int)
    runs = np.convolve(np.convolve(replaced, window) == _RUN, window)[_RUN - 1 :][: len(changed)]
    return changed & (runs == 0), bool(runs.any())


def _own_keys(
    edits: Edits, baked: list[BakedCurve], played: CurvesByAddress
) -> Iterator[ArtistKey]:
    """Keying a property may leave some of its numbers as they were, and the first frame's pose
    too. Such keys are known by their selection."""
    selected = [read_key_array(each.curve, "select_control_point", bool) for each in baked]
    seen: dict[float, set[tuple[str, bool]]] = defaultdict(set)
    changes = []
    for each, chosen in zip(baked, selected, strict=True):
        changed, is_reshaped = _changed_keys(each.curve, each.keys)
        changes.append(changed)
        edits.is_reworked |= is_reshaped
        for place in np.flatnonzero(changed):
            seen[float(each.keys.frames[place])].add((each.channel.name, bool(chosen[place])))
    for each, changed, chosen in zip(baked, changes, selected, strict=True) if seen else ():
        first, node = each.keys.first, each.channel.node
        for place, frame in enumerate(each.keys.frames.tolist()):
            if frame not in seen and place != first:
                continue
            if changed[place] or chosen[place] or (each.channel.name, False) in seen.get(frame, ()):
                key = each.curve.keyframe_points[place]
                is_input = place == first or _follows_animation(node, played, frame)
                is_input &= not ownership.is_generated(node.obj)
                yield ArtistKey(each.channel, frame, key.co.y, key.interpolation, is_input)


def _follows_animation(node: Node, played: CurvesByAddress, frame: float) -> bool:
    """Whether its animation has a say in its motion on a frame."""
    obj, settings = node.obj, tumble_of(node.owner)
    if not node.bone:
        is_free = is_active(obj) and not is_character(obj)
        return not is_free or _is_on(obj, "tumble.body.animated", played, frame)
    if not is_ragdoll(obj) or not settings.body.enabled:
        return True
    paths = (
        f"{node.owner.path_from_id()}.tumble.{name}"
        if getattr(settings, f"use_{name}")
        else f"tumble.ragdoll.{name}"
        for name in ("follow", "strength")
    )
    return any(_is_on(obj, path, played, frame) for path in (*paths, "tumble.ragdoll.balance"))


def _is_on(obj: Any, path: str, played: CurvesByAddress, frame: float) -> bool:
    paths = {path, alias_path(path)} if path.startswith("pose.") else {path}
    if curves := [played[each, 0] for each in paths if (each, 0) in played]:
        return curves[0].evaluate(frame) > 0
    return bool(obj.path_resolve(path) or paths & actions.animated_paths(obj))
