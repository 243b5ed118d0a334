"""Note what seating a rider changes, and give it back. The first note of each thing holds."""

import json
from collections.abc import Iterable
from typing import Any

from bpy.types import Object
from mathutils import Matrix

from ...blender import actions
from ...blender.hierarchy import lineage
from ...properties.access import pose_bones, tumble_of

_POSE = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
_PLACE = (*_POSE, "delta_location", "delta_rotation_euler", "delta_rotation_quaternion")


def _notes(obj: Object) -> dict[str, Any]:
    return json.loads(tumble_of(obj).unseated.notes or "{}")


def _note(obj: Object, name: str, value: Any) -> bool:
    """Returns whether it is new."""
    if is_new := name not in (notes := _notes(obj)):
        tumble_of(obj).unseated.notes = json.dumps(notes | {name: value}, default=tuple)
    return is_new


def _values(owner: Any, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names}


def _set_values(owner: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if value is None:
            owner.property_unset(name)
        else:
            setattr(owner, name, value)


def note_place(obj: Object) -> None:
    if _note(obj, "place", _values(obj, ("parent_type", "parent_bone", *_PLACE))):
        _note(obj, "parent_inverse", obj.matrix_parent_inverse)
        tumble_of(obj).unseated.parent = obj.parent


def note_settings(armature: Object, names: Iterable[str]) -> None:
    ragdoll = tumble_of(armature).ragdoll
    values = _values(ragdoll, names).items()
    _note(armature, "settings", {n: v if ragdoll.is_property_set(n) else None for n, v in values})


def note_pose(armature: Object) -> None:
    _note(armature, "pose", {bone.name: _values(bone, _POSE) for bone in pose_bones(armature)})


def set_animation_aside(armature: Any) -> bool:
    """Returns whether there was any that would overrule a new pose and place."""
    animation = armature.animation_data
    if all("tumble" in curve.data_path for curve in actions.all_played_fcurves(armature)):
        return False
    tracks = [track for track in animation.nla_tracks if not track.mute]
    slot = actions.slot_handle(animation)
    if _note(armature, "animation", {"slot": slot, "tracks": [track.name for track in tracks]}):
        tumble_of(armature).unseated.action, animation.action = animation.action, None
    else:
        _keep_action(animation)
    for track in tracks:
        track.mute = True
    return True


def _keep_action(animation: Any) -> None:
    """One that was made while it sat stays in the file."""
    if (action := animation.action) is not None:
        animation.action = None
        action.use_fake_user |= not action.users


def restore(obj: Any) -> None:
    notes, unseated = _notes(obj), tumble_of(obj).unseated
    if played := notes.get("animation"):
        animation = obj.animation_data or obj.animation_data_create()
        _keep_action(animation)
        actions.assign(animation, unseated.action, played["slot"])
        for track in animation.nla_tracks:
            track.mute &= track.name not in played["tracks"]
    for bone in pose_bones(obj):
        _set_values(bone, notes.get("pose", {}).get(bone.name, {}))
    _set_values(tumble_of(obj).ragdoll, notes.get("settings", {}))
    former = unseated.parent
    is_usable = former is not None and former.users_collection and obj not in lineage(former)
    obj.parent = former if is_usable else None
    _set_values(obj, notes["place"])
    obj.matrix_parent_inverse = Matrix(notes["parent_inverse"])
    unseated.parent = unseated.action = None
    tumble_of(obj).property_unset("unseated")
    obj.update_tag()
