"""What a .blend stores, and its migrations."""

from typing import Any

import bpy
from bpy.props import PointerProperty

from . import (
    bake,
    bodies,
    bone_aliases,
    bone_renames,
    bone_resizing,
    characters,
    colliders,
    concave,
    force_fields,
    glue,
    joints,
    library_overrides,
    migrations,
    overlay,
    problems,
    ragdolls,
    roots,
    stash,
    takes,
    tiles,
    vehicles,
)
from .declarations import KEYABLE

_CLASSES = (
    bodies.TumbleBody,
    characters.TumbleCharacter,
    colliders.TumbleCollider,
    joints.TumbleJoint,
    ragdolls.TumbleMapping,
    ragdolls.TumbleRagdoll,
    ragdolls.TumbleBonePoint,
    ragdolls.TumbleBoneBody,
    ragdolls.TumbleBoneCollider,
    ragdolls.TumbleBoneJoint,
    joints.TumbleReadings,
    stash.TumbleStashedValue,
    stash.TumbleStashedItem,
    stash.TumblePoseStash,
    stash.TumbleParentStash,
    stash.TumbleKnownTransform,
    stash.TumbleExtra,
    stash.TumbleStashedBlur,
    stash.TumbleObjectStash,
    tiles.TumbleTiles,
    vehicles.TumbleVehicle,
    vehicles.TumbleWheel,
    vehicles.TumbleMount,
    vehicles.TumbleIdleModifier,
    vehicles.TumbleSeparation,
    *concave.CLASSES,
    *force_fields.CLASSES,
    *glue.CLASSES,
    *problems.CLASSES,
    *bake.CLASSES,
    *overlay.CLASSES,
    *bake.STATUS_CLASSES,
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
    bone_renames.listen()
    bpy.app.handlers.load_post.append(bone_renames.listen)
    bpy.app.handlers.depsgraph_update_post.append(bone_resizing.after_update)
    bpy.app.handlers.load_post.append(migrations.after_load)
    bpy.app.handlers.load_post.append(bone_resizing.follow_resizing)
    bpy.app.handlers.save_pre.append(migrations.before_save)
    bpy.app.handlers.save_pre.append(library_overrides.before_save)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(library_overrides.before_save)
    bpy.app.handlers.save_pre.remove(migrations.before_save)
    bpy.app.handlers.load_post.remove(bone_resizing.follow_resizing)
    bpy.app.handlers.load_post.remove(migrations.after_load)
    bpy.app.handlers.depsgraph_update_post.remove(bone_resizing.after_update)
    bpy.app.handlers.load_post.remove(bone_renames.listen)
    bone_renames.stop_listening()
    bone_aliases.unregister()
    for owner in _ROOTS:
        del owner.tumble
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
