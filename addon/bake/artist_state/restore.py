"""Show the artist's state in place of a bake: what the stash holds, with their edits on top."""

from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...blender import actions, matrices
from ...blender.actions import active_curves
from ...blender.evaluation import view_layer_of
from ...blender.fcurves import CurveCopy
from ...blender.rotation_modes import rotation_property
from ...blender.scene_settings import baked_frames
from ...blender.temporary_changes import set_temporarily
from ...capture.nodes import Node
from ...properties.access import tumble_of
from ...properties.baked_values import reset_baked_values
from . import nla_layer, own_action, ownership, transforms
from .edits import ArtistKey, Edits
from .moves import Move, first_frame
from .ownership import is_reparented
from .stash import unmute_overrides
from .transforms import Parenting, Values, basis, is_same

_BACKUP_NAME = "Tumble Edits"


class _Start(NamedTuple):
    """Of an object whose parent the bake changed, and which was edited since."""

    frame: float
    world: Floats
    values: Values
    """In the bake's space, if the artist's keys are in that space too."""


class Restorer:
    """Each change is noted in `undo`. Unless it is `for_good`, the artist's actions stay as they
    are, and copies of them play. With `clearing` no bake follows, so every key can hold."""

    def __init__(self, scene: Scene, undo: ExitStack, *, for_good: bool, clearing: bool) -> None:
        self._scene, self._undo = scene, undo
        self._for_good, self._clearing = for_good, clearing
        self._frames = baked_frames(scene)
        self.backup = EditBackup()
        self.outside: list[ArtistKey] = []
        """Keys beyond the frames to bake, which belong in the new curves too."""
        self.weights: dict[Object, CurveCopy] = {}
        """The influence of each layer, which belongs on the new one too."""
        self.originals: dict[Any, Any] = {}
        """For each copy that plays with the artist's edits, their action."""

    def restore(self, found: list[Edits]) -> None:
        moved = {edits.obj for edits in found if edits.moves}
        keys = {edits.obj: self._keys_that_hold(edits) for edits in found}
        # Before anything is changed, since one may hang from another.
        starts = {each.obj: self._world_start(each, keys[each.obj], moved) for each in found}
        for edits in found:
            self.backup.add_bake(edits)
            self._restore_object(edits, keys[edits.obj], starts[edits.obj])
        placed = {obj: start for obj, start in starts.items() if start is not None}
        if placed:
            view_layer_of(self._scene).update()
        for obj in transforms.parents_first(placed):
            self._place(obj, placed[obj])

    def _keys_that_hold(self, edits: Edits) -> list[ArtistKey]:
        """The rest are backed up, or stay in the bake's curves if they lie beyond it."""
        if not edits.keys:
            return []
        obj, holding = edits.obj, []
        if ownership.is_generated(obj):  # It has no animation for a bake to read.
            edits.is_reworked = True
            return []
        can_hold = not _generated_parent(obj)
        # Keys in the bake's space or mode cannot go into one curve with keys in the artist's.
        if is_reparented(obj) or tumble_of(obj).stash.pose.swaps_mode:
            can_hold &= not any(path in transforms.POSE for path, _ in own_action.own_curves(obj))
        for key in edits.keys:
            is_beyond = not self._frames[0] <= key.frame <= self._frames[-1]
            if stays := is_beyond and not self._clearing:
                self.outside.append(key)
            if (key.is_input or self._clearing) and (can_hold or key.channel.node.bone):
                holding.append(key)
            elif not stays:
                edits.is_reworked = True
        return holding

    def _world_start(
        self, edits: Edits, keys: list[ArtistKey], moved: set[Object]
    ) -> _Start | None:
        obj: Any = edits.obj
        if not is_reparented(obj):
            return None
        node, parent, frame = Node(obj), _generated_parent(obj), first_frame(obj)
        frame = self._frames[0] if frame is None else frame
        is_keyed = any(each.node == node for each in (*edits.curves, *(k.channel for k in keys)))
        is_taken_along = parent and (parent in moved or _is_displaced(parent))
        is_moved = any(move.node == node and move.is_start for move in edits.moves)
        is_moved |= any(key.channel.node == node and key.frame == frame for key in edits.keys)
        if not (is_moved or is_keyed or is_taken_along or _has_new_parent(obj)):
            return None
        played = active_curves(obj)
        values = transforms.keyed_values(obj, transforms.values_of(obj), played, frame, plain=True)
        for move in (move for move in edits.shown if move.is_start and move.node == node):
            move.apply(values, obj.rotation_mode)
        is_now = self._scene.frame_current_final == frame
        state = transforms.present if is_now else transforms.playing(frame)
        world = transforms.space(Parenting.of(obj), state) @ basis(values, obj.rotation_mode)
        return _Start(frame, world, values if is_keyed else {})

    def _restore_object(self, edits: Edits, keys: list[ArtistKey], start: _Start | None) -> None:
        obj: Any = edits.obj
        if ownership.plays_other_clip(obj):  # What that does not key goes back to its own pose.
            edits = replace(edits, curves={at: each for at, each in edits.curves.items() if each})
        self._restore_animation(edits, keys)
        reset_baked_values(obj)
        if is_reparented(obj) and not _has_new_parent(obj):
            self._undo.callback(Parenting.of(obj).put_on, obj)
            Parenting.own(obj).put_on(obj)
        stashes = ownership.pose_stashes(obj)
        for owner, stash in stashes:
            unmute_overrides(owner, stash, self._undo)
        moves = []
        for move in edits.moves:
            if not move.is_start or _is_overridden(move):
                self.backup.add_move(move)
            elif start is None or move.node.bone:
                moves.append(move)
        for owner, stash in stashes:
            own = [move for move in moves if move.node.owner == owner]
            self._restore_pose(edits, owner, stash, own, keys)
            if stash.unscaled and owner.bone.inherit_scale == "NONE":
                set_temporarily(self._undo, owner.bone, "inherit_scale", "FULL")
        for name, value in start.values.items() if start else ():
            set_temporarily(self._undo, obj, name, tuple(value))

    def _restore_animation(self, edits: Edits, keys: list[ArtistKey]) -> None:
        obj: Any = edits.obj
        stash = tumble_of(obj).stash
        self._undo.callback(_set_playback, obj, _playback(obj.animation_data))
        if (layer := nla_layer.take_layer(obj)) is not None:
            self._undo.callback(nla_layer.put_layer, obj, layer)
            self.weights |= {obj: layer.weight} if layer.weight else {}
        own_action.follow_renamed_bones(obj)
        animation = obj.animation_data
        if ownership.plays_bake(obj):
            actions.assign(animation, *self._own_action(edits, keys))
            if actions.HAS_SLOTS and animation.action_slot is None:
                animation.last_slot_identifier = stash.last_slot_identifier
        elif ownership.plays_other_clip(obj) and not self._clearing:
            pass  # The next bake keeps that clip, and its result.
        elif stash.action not in (None, animation and animation.action):
            self.backup.add_action(obj, stash.action)  # What plays now, the artist has put there.
        for name, plain in actions.PLAIN_PLAYBACK.items() if animation else ():
            if getattr(animation, name) == plain != getattr(stash, name):
                setattr(animation, name, getattr(stash, name))

    def _own_action(self, edits: Edits, keys: list[ArtistKey]) -> tuple[Any, int]:
        obj, stash = edits.obj, tumble_of(edits.obj).stash
        action = stash.action
        changes = own_action.edited_copies(obj) if edits.has_other_curves else {}
        if not changes and not keys and not edits.curves:
            return action, stash.slot_handle
        own = own_action.own_curves(obj)
        for channel, curve in edits.curves.items():
            changes[channel.address] = CurveCopy.of(curve) if curve else None
        changes = {each: copy for each, copy in changes.items() if copy or each in own}
        if not changes and not keys:
            return action, stash.slot_handle
        # They could not see these curves, so they did not delete them.
        if drops_hidden := any(each.address in own for each in edits.curves):
            self.backup.add_action(obj, action)
        if action is None or drops_hidden or not self._for_good or own_action.is_shared(obj):
            action = action.copy() if action else bpy.data.actions.new(f"{obj.name}Action")
            action.use_fake_user = False
            self._undo.callback(bpy.data.actions.remove, action)
            self.originals[action] = stash.action or action
        return action, own_action.write_edits(obj, action, changes, keys)

    def _restore_pose(
        self, edits: Edits, owner: Any, stash: Any, moves: list[Move], keys: list[ArtistKey]
    ) -> None:
        values, shown_mode = transforms.stashed_values(owner, stash), owner.rotation_mode
        shown = {name: getattr(owner, name)[:] for name in values}
        self._undo.callback(transforms.set_pose, owner, shown_mode, shown)
        for move in moves:
            move.apply(values, stash.rotation_mode)
        transforms.set_pose(owner, stash.rotation_mode, values)
        own_channels = [each for each in edits.curves if each.node.owner == owner]
        keyed = [key.channel for key in keys if key.channel.node.owner == owner]
        turned = any(each.name.startswith("rotation") for each in (*own_channels, *keyed))
        is_new_mode = shown_mode != ownership.baked_mode(stash)
        if shown_mode != owner.rotation_mode and (turned or is_new_mode):
            owner.rotation_mode = shown_mode  # Blender converts the rotation.
        for each in own_channels:
            if each.name.startswith("rotation") and is_new_mode:
                name = rotation_property(shown_mode)
                setattr(owner, name, shown[name])
            getattr(owner, each.name)[each.place] = shown[each.name][each.place]

    def _place(self, obj: Any, start: _Start) -> None:
        """Its location and rotation take it there if they can, and else its parent inverse."""
        state, node = transforms.playing(start.frame), Node(obj)
        own = state(node)[1]
        wanted = own @ matrices.inverse(transforms.world(node, state)) @ start.world
        if is_same(wanted, own):
            return
        is_free = actions.animated_paths(obj).isdisjoint(transforms.POSE)
        values, mode = transforms.values_of(obj), obj.rotation_mode
        if obj.parent is None:
            scale = matrices.signed_scale(wanted, values["scale"] * values["delta_scale"])
            values["scale"] = scale / values["delta_scale"]
        values |= {k: v[0] for k, v in transforms.pose_values(wanted[None], values, mode).items()}
        if obj.parent is None or (is_free and is_same(basis(values, mode), wanted)):
            for name, value in values.items():
                if not is_same(value, getattr(obj, name)[:]):
                    set_temporarily(self._undo, obj, name, tuple(value))
        else:
            self._undo.callback(Parenting.of(obj).put_on, obj)
            obj.matrix_parent_inverse @= Matrix((wanted @ matrices.inverse(own)).tolist())


def _generated_parent(obj: Any) -> Any:
    """The Empty or armature that its bake hung it from."""
    is_generated = is_reparented(obj) and obj.parent and ownership.is_generated(obj.parent)
    return obj.parent if is_generated else None


def _has_new_parent(obj: Object) -> bool:
    is_replaced = tumble_of(obj).stash.parenting.is_replaced
    return is_replaced or (obj.parent is not None and not _generated_parent(obj))


def _is_displaced(parent: Any) -> bool:
    made_at, now = tumble_of(parent).stash.made_at[:], np.ravel(parent.matrix_basis)
    return parent.type == "ARMATURE" and not is_same(made_at, now)


def _is_overridden(move: Move) -> bool:
    """By the artist's keys or drivers, as it would be with no bake."""
    path, moved = move.path, move.after != move.before
    curves = actions.fcurves_and_drivers(move.node.obj)
    return any(each.data_path == path and moved[each.array_index] for each in curves)


def _playback(animation: Any) -> Any:
    if animation is None:
        return None
    settings = {name: getattr(animation, name) for name in actions.PLAIN_PLAYBACK}
    return animation.action, actions.slot_handle(animation), settings


def _set_playback(obj: Object, playback: Any) -> None:
    if playback is None:
        obj.animation_data_clear()
        return
    animation, (action, handle, settings) = obj.animation_data_create(), playback
    actions.assign(animation, action, handle)
    for name, value in settings.items():
        if getattr(animation, name) != value:
            setattr(animation, name, value)


class EditBackup:
    """Keeps the edits that cannot hold in actions that the artist can find. It only plans, until
    `save`."""

    def __init__(self) -> None:
        self.messages: dict[tuple[Object, bool], str] = {}
        """By object, and by whether it is about the artist's own action."""
        self._playing: dict[Object, tuple[Any, int]] = {}
        self._copies: dict[Any, tuple[str, set[int]]] = {}
        """By bake action: the name of its copy, and the slots to keep in that."""
        self._moves: list[Move] = []
        self._own: list[Any] = []
        names = (f"{_BACKUP_NAME}.{number:03}" if number else _BACKUP_NAME for number in count())
        self._free_names = (name for name in names if name not in bpy.data.actions)

    def add_bake(self, edits: Edits) -> None:
        """For each object, while it still plays its bake."""
        obj: Any = edits.obj
        if not ownership.plays_bake(obj):
            return
        player = nla_layer.layer_strip(obj) or obj.animation_data
        self._playing[obj] = player.action, actions.slot_handle(player)
        if scene := edits.other_scene:
            self._add(obj, f'"{obj.name}" can hold one bake, and had that of the scene "{scene}"')
        elif edits.is_reworked:
            self._add(obj, f'The baked keys of "{obj.name}" were edited')

    def add_move(self, move: Move) -> None:
        self._moves.append(move)
        obj = move.node.obj
        where = "where it has keys or drivers" if move.is_start else f"on frame {move.frame:g}"
        self._add(obj, f'"{obj.name}" was moved while baked, {where}, which is no new start')

    def add_action(self, obj: Object, action: Any) -> None:
        """One that the bake had set aside, and that does not come back whole."""
        self._own.append(action)
        self.messages[obj, True] = (
            f'The keys that "{obj.name}" had before its bake were deleted or replaced with the '
            f'baked ones. They are kept in the action "{action.name}"'
        )

    def add_retimed(self, obj: Any, action: Any, name: str) -> None:
        """A retimed copy that was edited. `obj` is None if it is no object's."""
        self._own.append(action)
        self.messages[obj, True] = (
            f'The keys of "{name}" were edited while retimed. '
            f'That is kept in the action "{action.name}"'
        )

    def _add(self, obj: Object, reason: str) -> None:
        action, handle = self._playing[obj]
        if action not in self._copies:
            self._copies[action] = next(self._free_names), set()
        name, handles = self._copies[action]
        handles.add(handle)
        self.messages[obj, False] = f'{reason}. That is kept in the action "{name}"'

    def save(self) -> None:
        for action in self._own:
            action.use_fake_user |= action.library is None
        for action, (name, handles) in self._copies.items():
            copy = action.copy()
            copy.name, copy.use_fake_user = name, True
            del copy[ownership.BAKE_MARK]
            copy.pop(nla_layer.LAYER_MARK, None)
            for slot in list(copy.slots) if actions.HAS_SLOTS else ():
                if slot.handle not in handles:
                    copy.slots.remove(slot)
            bags = dict(actions.channelbags_by_slot(copy))
            for move in self._moves:
                played, handle = self._playing[move.node.obj]
                for index, value in enumerate(move.after.tolist()) if played == action else ():
                    curve = actions.ensure_fcurve(bags[handle], move.path, index, "")
                    curve.keyframe_points.insert(move.frame, value)
