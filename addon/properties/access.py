"""Reach Tumble's settings, and ask what an object is in the simulation."""

from typing import Any

import bpy
from bpy.types import Object, PoseBone, Scene


def tumble_of(owner: Object | PoseBone | Scene) -> Any:
    """`owner.tumble`, which type checkers cannot know of."""
    return owner.tumble  # type: ignore[union-attr]


def is_character(obj: Object) -> bool:
    """A character collides as its capsule, whatever its body type."""
    return tumble_of(obj).character.type not in ("NONE", "")


def is_active(obj: Object) -> bool:
    return tumble_of(obj).body.type == "ACTIVE" and not is_character(obj)


def is_body(obj: Object) -> bool:
    return tumble_of(obj).body.type in ("ACTIVE", "PASSIVE") and not is_character(obj)


def is_compound_child(obj: Object) -> bool:
    return tumble_of(obj).body.type == "PART" and not is_character(obj)


def has_collider(obj: Object) -> bool:
    return tumble_of(obj).body.type in ("ACTIVE", "PASSIVE", "PART") and not is_character(obj)


def is_water(obj: Object) -> bool:
    own = tumble_of(obj)
    return own.collider.use_fluid and own.body.type == "PASSIVE" and not is_character(obj)


def is_trigger(obj: Object) -> bool:
    """Whether bodies pass into it. Water is one."""
    return tumble_of(obj).collider.trigger or is_water(obj)


def compound_children(obj: Object) -> list[Object]:
    """The objects of type Part below it, at any depth, up to the next body."""
    below = [child for child in obj.children if not is_body(child)]
    return [
        *filter(is_compound_child, below),
        *(each for child in below for each in compound_children(child)),
    ]


def is_joint(obj: Object) -> bool:
    # A type from a newer Tumble reads as an empty string.
    return obj.type == "EMPTY" and tumble_of(obj).joint.type not in ("NONE", "")


def is_ragdoll(obj: Object) -> bool:
    return obj.type == "ARMATURE" and tumble_of(obj).ragdoll.enabled


def is_rope(obj: Object) -> bool:
    """A rope is a ragdoll whose parts are its links."""
    return is_ragdoll(obj) and tumble_of(obj).rope.stash.is_set


def is_vehicle(obj: Object) -> bool:
    """Whether it is a vehicle's chassis."""
    return tumble_of(obj).vehicle.enabled


def is_wheel(obj: Object) -> bool:
    chassis = tumble_of(obj).wheel.chassis
    return chassis is not None and is_vehicle(chassis)


def wheels_of(chassis: Object) -> list[Object]:
    found = (obj for obj in bpy.data.objects if tumble_of(obj).wheel.chassis == chassis)
    return [obj for obj in found if obj.users_collection]  # A deleted one may linger.


def components_of(obj: Object) -> list[Object]:
    """What goes along with a chassis or a wheel: all below it, up to the next simulated thing."""
    below = [child for child in obj.children if not is_simulated(child)]
    return [*below, *(each for child in below for each in components_of(child))]


def steered_components(chassis: Object) -> list[Object]:
    """Steering wheels, and what steers with a wheel. What hangs under one goes along with it."""

    def steers(obj: Object) -> bool:
        return bool(tumble_of(obj).mount.wheel or tumble_of(obj).mount.steering_wheel)

    def rides(obj: Object) -> bool:
        if (above := own_parent(obj)) is None or is_simulated(obj):
            return False
        return above == chassis or (not steers(above) and rides(above))

    return [obj for obj in bpy.data.objects if steers(obj) and obj.users_collection and rides(obj)]


def own_parent(obj: Object) -> Object | None:
    """The one that the artist gave it, even if a bake has taken it off."""
    parenting = tumble_of(obj).stash.parenting
    return parenting.parent if parenting.is_set else obj.parent


def chassis_of(obj: Object) -> Object | None:
    """The vehicle that it is, is a wheel of, or is a component of."""
    if is_vehicle(obj):
        return obj if obj.users_collection else None
    if is_wheel(obj):
        chassis = tumble_of(obj).wheel.chassis
        return chassis if chassis.users_collection else None
    above = own_parent(obj)
    return chassis_of(above) if above and not is_simulated(obj) else None


def is_simulated(obj: Object) -> bool:
    return is_active(obj) or is_ragdoll(obj) or is_character(obj)


def armatures_of(obj: Any) -> list[Object]:
    """Those that deform it."""
    return [each.object for each in obj.modifiers if each.type == "ARMATURE" and each.object]


def character_objects(character: Object) -> list[Object]:
    """Itself, all below it up to the next body or character, and what its armatures deform."""
    found = [character]
    for obj in found:
        found += [each for each in obj.children if not is_active(each) and not is_character(each)]
    if rigs := {obj for obj in found if obj.type == "ARMATURE"}:
        scenes = character.users_scene
        skins = (obj for each in scenes for obj in each.objects if rigs & {*armatures_of(obj)})
        found += [obj for obj in skins if not is_active(obj) and not is_character(obj)]
    return list(dict.fromkeys(found))


def ragdoll_of(character: Object) -> Object | None:
    """Its own, or that of an armature below it."""
    if is_ragdoll(character):
        return character
    below = (each for each in character.children if not is_active(each) and not is_character(each))
    return next(filter(None, map(ragdoll_of, below)), None)


def character_of(obj: Object) -> Object | None:
    """The character among whose `character_objects` it is."""
    found = [obj]
    for each in found:  # An armature may hang under the very mesh that it deforms.
        if is_character(each):
            return each
        above = () if is_active(each) else (each.parent, *armatures_of(each))
        found += [other for other in above if other and other not in found]
    return None


def is_linked(obj: Object) -> bool:
    """Whether it is another file's, and cannot be edited in this one."""
    override = obj.override_library
    return obj.library is not None or (override is not None and override.is_system_override)


def generated_objects_of(scene: Scene) -> set[Object]:
    """The objects that the scene's bake has added."""
    return {note.made for note in tumble_of(scene).extras if note.made}


def piece_objects_of(scene: Scene) -> dict[Object, Object]:
    """Those of them that are pieces, each with the object that it is a piece of."""
    return {
        note.made: note.source for note in tumble_of(scene).extras if note.is_piece and note.made
    }


def held_piece(obj: Object, bone: str) -> str:
    """A joint names one of an object's pieces as it names a bone: "Piece 007". Empty if none."""
    return bone if obj.pose is None and bone.startswith("Piece ") else ""


def is_plain_empty(obj: Object) -> bool:
    """It only marks a place."""
    is_bare = obj.type == "EMPTY" and obj.instance_collection is None
    return is_bare and not (has_collider(obj) or is_joint(obj) or is_character(obj))


def is_hidden_source(obj: Object) -> bool:
    """Whether a bake has hidden it, in favour of its pieces."""
    return tumble_of(obj).known_visibility.is_set


def pose_bones(obj: Object) -> list[PoseBone]:
    return pose.bones[:] if (pose := obj.pose) else []


def ragdoll_bones(obj: Object) -> list[PoseBone]:
    """The bones that are parts of a ragdoll, parents first."""
    parts = [bone for bone in pose_bones(obj) if tumble_of(bone).body.enabled]
    return sorted(parts, key=lambda bone: len(bone.parent_recursive))


def collider_bones(obj: Object) -> list[PoseBone]:
    """The bones that are not parts, but have a shape for the parts to land on."""
    bones = pose_bones(obj) if tumble_of(obj).ragdoll.use_animated_colliders else []
    return [b for b in bones if tumble_of(b).use_collider and not tumble_of(b).body.enabled]
