"""What a .blend stores, and its migrations."""

from typing import Any

import bpy
from bpy.props import PointerProperty

from . import (
    body,
    bone_aliases,
    character,
    collider,
    concave,
    fields,
    glue,
    joint,
    mapping,
    output,
    overlay,
    overrides,
    problems,
    ragdoll,
    readings,
    renames,
    resizing,
    roots,
    stash,
    status,
    takes,
    tiles,
    vehicle,
    vehicle_parts,
    versions,
)
from .flags import KEYABLE

_CLASSES = (
    body.TumbleBody,
    character.TumbleCharacter,
    collider.TumbleCollider,
    joint.TumbleJoint,
    mapping.TumbleMapping,
    ragdoll.TumbleRagdoll,
    ragdoll.TumbleBonePoint,
    ragdoll.TumbleBoneBody,
    ragdoll.TumbleBoneCollider,
    ragdoll.TumbleBoneJoint,
    readings.TumbleReadings,
    stash.TumbleStashedValue,
    stash.TumbleStashedItem,
    stash.TumblePoseStash,
    stash.TumbleParentStash,
    stash.TumbleKnownTransform,
    stash.TumbleExtra,
    stash.TumbleStashedBlur,
    stash.TumbleObjectStash,
    tiles.TumbleTiles,
    vehicle.TumbleVehicle,
    vehicle_parts.TumbleWheel,
    vehicle_parts.TumbleMount,
    vehicle_parts.TumbleIdleModifier,
    vehicle_parts.TumbleSeparation,
    *concave.CLASSES,
    *fields.CLASSES,
    *glue.CLASSES,
    *problems.CLASSES,
    *output.CLASSES,
    *overlay.CLASSES,
    *status.CLASSES,
    *takes.CLASSES,
    roots.TumbleObject,
    roots.TumbleBone,
    roots.TumbleScene,
)
_ROOTS: dict[Any, Any] = {
    bpy.types.Object: roots.TumbleObject,
    bpy.types.PoseBone: roots.TumbleBone,
    bpy.types.Scene: roots.TumbleScene,
}


def register() -> None:
    for item in _CLASSES:
        bpy.utils.register_class(item)
    for owner, group in _ROOTS.items():
        owner.tumble = PointerProperty(  # type: ignore[func-returns-value]
            name="Tumble", type=group, **KEYABLE
        )
    bone_aliases.register()
    renames.listen()
    bpy.app.handlers.load_post.append(renames.listen)
    bpy.app.handlers.depsgraph_update_post.append(resizing.after_update)
    bpy.app.handlers.load_post.append(versions.after_load)
    bpy.app.handlers.load_post.append(resizing.follow_resizing)
    bpy.app.handlers.save_pre.append(versions.before_save)
    bpy.app.handlers.save_pre.append(overrides.before_save)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(overrides.before_save)
    bpy.app.handlers.save_pre.remove(versions.before_save)
    bpy.app.handlers.load_post.remove(resizing.follow_resizing)
    bpy.app.handlers.load_post.remove(versions.after_load)
    bpy.app.handlers.depsgraph_update_post.remove(resizing.after_update)
    bpy.app.handlers.load_post.remove(renames.listen)
    renames.stop_listening()
    bone_aliases.unregister()
    for owner in _ROOTS:
        del owner.tumble
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
