"""The artist's own action, while a bake is the active one.

The bake holds a copy of every curve that it does not replace, so that those play and can be edited.
Whatever was changed in the copies goes back to the artist's action.
"""

from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Object

from ...blender import actions
from ...blender.actions import Address, Channelbag, CurvesByAddress
from ...blender.clips import is_setting
from ...blender.fcurves import CurveCopy
from ...properties.access import is_ragdoll, pose_bones, tumble_of
from . import ownership


def add_settings_group(channelbag: Channelbag) -> None:
    """Before the baked curves, so that it is listed first. It shows whatever is selected."""
    group = channelbag.groups.new(actions.SETTINGS_GROUP)
    group.show_expanded = group.show_expanded_graph = group.use_pin = True
    group.color_set = "THEME09"


def assign_bake(
    obj: Object, action: Any, handle: int, channelbag: Channelbag, animated: set[str], start: int
) -> None:
    """With copies of the artist's other curves. `animated` are the paths that they animate."""
    others = _other_curves(obj) if animated else []
    for path in filter(animated.__contains__, ownership.muted_switches(obj)) if animated else ():
        # The artist's keys in the NLA would turn the constraint on again.
        switch = actions.ensure_fcurve(channelbag, path)
        switch.keyframe_points.insert(start, path.endswith("mute"))
    for copy in others:
        grouped = replace(copy, group=actions.SETTINGS_GROUP) if is_setting(copy.path) else copy
        grouped.write(channelbag)
    actions.assign(obj.animation_data_create(), action, handle)
    if is_ragdoll(obj) and (stash := tumble_of(obj).stash).action is not None:
        stash.bake, stash.bake_handle = action, handle
    for copy in _other_curves(obj) if others else ():  # To tell later which were edited.
        note = tumble_of(obj).stash.copies.add()
        note.name, note.index, note.digest = copy.path, copy.index, copy.digest


def _other_curves(obj: Object) -> list[CurveCopy]:
    """The curves of the active action that a bake leaves to the artist."""
    baked = ownership.baked_paths(obj)
    played = actions.played_fcurves(obj.animation_data)
    return [CurveCopy.of(curve) for curve in played if curve.data_path not in baked]


def own_curves(obj: Object) -> CurvesByAddress:
    """Those that the stashed action has for it."""
    stash = tumble_of(obj).stash
    return actions.by_address(
        actions.slot_fcurves(stash.action, stash.slot_handle) if stash.action else ()
    )


def edited_copies(obj: Object) -> dict[Address, CurveCopy | None]:
    """With None for one that was deleted."""
    if ownership.is_unreadable(obj):
        return {}
    known = {(note.name, note.index): note.digest for note in tumble_of(obj).stash.copies}
    edited: dict[Address, CurveCopy | None] = {}
    for copy in _other_curves(obj):
        address = copy.path, copy.index
        if known.pop(address, "") != copy.digest and not _is_of_deleted_bone(obj, copy.path):
            edited[address] = copy
    return edited | dict.fromkeys(known)


def _is_of_deleted_bone(obj: Object, path: str) -> bool:
    """Its stash went with it, so its baked keys would pass for the artist's."""
    bones = tuple(bone.path_from_id() for bone in pose_bones(obj))
    return path.startswith("pose.bones[") and not path.startswith(bones)


def is_shared(obj: Object) -> bool:
    """Whether the stashed curves are not its own to change: those of another file, or also of a
    duplicate that was made while baked."""
    stash = tumble_of(obj).stash
    others = (tumble_of(each).stash for each in bpy.data.objects if each != obj)
    twins = (
        each.action == stash.action and each.slot_handle == stash.slot_handle for each in others
    )
    return stash.action.library is not None or (stash.action.users > 1 and any(twins))


def write_edits(
    obj: Object, action: Any, changes: dict[Address, CurveCopy | None], keys: list[Any]
) -> int:
    """Put changed curves, and `ArtistKey`s, in the stashed action, a copy of it or a new one.
    Returns the slot's handle."""
    curves, handle = actions.ensure_slot(action, obj, tumble_of(obj).stash.slot_handle)
    for (path, index), copy in changes.items():
        if copy is not None:
            copy.write(curves)
        elif (deleted := curves.fcurves.find(path, index=index)) is not None:
            curves.fcurves.remove(deleted)
    old = actions.by_address(curves.fcurves)
    for key in keys:
        (path, index), interpolation = key.channel.address, key.interpolation
        group = key.channel.node.bone or "Object Transforms"
        curve = actions.ensure_fcurve(curves, path, index, group)
        # Being linear came from the bake, so a curve that has keys decides that.
        if interpolation == "LINEAR" and (path, index) in old and curve.keyframe_points:
            before = [each for each in curve.keyframe_points if each.co.x <= key.frame]
            interpolation = (before or curve.keyframe_points[:1])[-1].interpolation
        curve.keyframe_points.insert(key.frame, key.value).interpolation = interpolation
        curve.update()
    return handle


def follow_renamed_bones(obj: Object) -> None:
    """Blender mends the paths of assigned actions only, and the stashed one is not assigned."""
    renamed, whole = {}, tumble_of(obj).stash
    for owner, stash in ownership.pose_stashes(obj) if obj.pose else ():
        if owner != obj and stash.path != owner.path_from_id():
            for channel in stash.channels:
                renamed[f"{stash.path}.{channel.name}"] = owner.path_from_id(channel.name)
            stash.path = owner.path_from_id()
    if renamed and any(path in renamed for path, _ in own_curves(obj)):
        whole.action = whole.action.copy() if is_shared(obj) else whole.action
        for curve in own_curves(obj).values():
            curve.data_path = renamed.get(curve.data_path, curve.data_path)
