"""Reach Tumble's settings, and ask what part an object plays."""

from typing import Any

from bpy.types import Object, PoseBone, Scene

GEOMETRY_TYPES = frozenset({"MESH", "CURVE", "SURFACE", "FONT", "META"})


def tumble_of(owner: Object | PoseBone | Scene) -> Any:
    """`owner.tumble`, which type checkers cannot know of."""
    return owner.tumble  # type: ignore[union-attr]


def is_active(obj: Object) -> bool:
    return tumble_of(obj).body.type == "ACTIVE"


def is_body(obj: Object) -> bool:
    return tumble_of(obj).body.type in ("ACTIVE", "PASSIVE")


def is_part(obj: Object) -> bool:
    return tumble_of(obj).body.type == "PART"


def has_collider(obj: Object) -> bool:
    return is_body(obj) or is_part(obj)


def parts_of(obj: Object) -> list[Object]:
    """The parts below an object, at any depth, up to the next body."""
    below = [child for child in obj.children if not is_body(child)]
    return [*filter(is_part, below), *(part for child in below for part in parts_of(child))]


def is_joint(obj: Object) -> bool:
    # A type from a newer Tumble reads as an empty string.
    return obj.type == "EMPTY" and tumble_of(obj).joint.type not in ("NONE", "")


def is_ragdoll(obj: Object) -> bool:
    return obj.type == "ARMATURE" and tumble_of(obj).ragdoll.enabled


def is_simulated(obj: Object) -> bool:
    return is_active(obj) or is_ragdoll(obj)


def extras_of(scene: Scene) -> set[Object]:
    """The objects that the scene's bake has added."""
    return {note.made for note in tumble_of(scene).extras if note.made}


def pose_bones(obj: Object) -> list[PoseBone]:
    return list(obj.pose.bones) if obj.pose else []


def ragdoll_bones(obj: Object) -> list[PoseBone]:
    """The bones that are parts of a ragdoll, parents first."""
    parts = [bone for bone in pose_bones(obj) if tumble_of(bone).body.enabled]
    return sorted(parts, key=lambda bone: len(bone.parent_recursive))
