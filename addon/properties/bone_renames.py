"""Keep settings that name a bone pointing at it when it is renamed.

Blender mends only its own references, so a bone that a setting names remembers that name.
"""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.app.handlers import persistent

from .access import pose_bones, tumble_of
from .watchers import unwatched

_SUBSCRIBER = object()


def remember_bones(group: Any, _context: object = None) -> None:
    """The update of any group of settings that names bones."""
    for armature, name in _names(group):
        bone = armature.pose.bones.get(getattr(group, name))
        if bone is not None and tumble_of(bone).known_as != bone.name:
            if tumble_of(bone).known_as:  # Other settings may still use its old name.
                follow_renames(keep=(group, name))
            tumble_of(bone).known_as = bone.name


@unwatched()
def follow_renames(keep: tuple[Any, str] | None = None) -> None:
    """Give every setting, but one to `keep`, its bone's present name."""
    objects = [obj for obj in bpy.data.objects if obj.library is None]
    renames = {obj: found for obj in objects if (found := _take_renames(obj))}
    groups = [tumble_of(obj).joint for obj in objects if renames and obj.type == "EMPTY"]
    for armature in renames:
        groups.append(tumble_of(armature).ragdoll.mapping)
        groups += [tumble_of(bone).joint for bone in pose_bones(armature)]
    for group in groups:
        for armature, name in _names(group):
            new = renames.get(armature, {}).get(getattr(group, name))
            if new is not None and (group, name) != keep:
                setattr(group, name, new)


def _names(group: Any) -> Iterator[tuple[Any, str]]:
    """Each of a group's settings that names a bone, with the armature that the bone is in."""
    for item in group.bl_rna.properties:
        if item.type == "STRING" and item.is_runtime and item.identifier != "name":
            side = item.identifier.removeprefix("bone_")
            armature = getattr(group, side) if side in ("a", "b") else group.id_data
            if armature is not None and armature.pose is not None:
                yield armature, item.identifier


def _take_renames(armature: Any) -> dict[str, str]:
    """New names by old ones. Each is given once."""
    known = {bone: name for bone in pose_bones(armature) if (name := tumble_of(bone).known_as)}
    # A duplicated bone has its original's memory, and is no renaming of it.
    kept = {name for bone, name in known.items() if bone.name == name}
    renames: dict[str, str] = {}
    for bone, name in known.items():
        if bone.name != name:
            tumble_of(bone).known_as = bone.name
            if name not in kept:
                renames.setdefault(name, bone.name)
    return renames


@persistent
def listen(*_: object) -> None:
    """Renames made by hand are followed at once. Loading a file ends every subscription."""
    stop_listening()
    kinds: tuple[Any, ...] = (bpy.types.Bone, bpy.types.PoseBone, bpy.types.EditBone)
    for kind in kinds:
        key: Any = (kind, "name")
        bpy.msgbus.subscribe_rna(key=key, owner=_SUBSCRIBER, args=(), notify=follow_renames)


def stop_listening() -> None:
    bpy.msgbus.clear_by_owner(_SUBSCRIBER)
