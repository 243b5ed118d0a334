"""Make objects into bodies."""

from collections.abc import Iterable

from bpy.types import Object

from ..blender.errors import SceneError
from ..blender.instances import has_instances
from ..blender.object_types import has_geometry, instanced_collection
from ..properties.access import (
    armatures_of,
    character_of,
    has_collider,
    is_linked,
    is_ragdoll,
    tumble_of,
)
from ..properties.bodies import BODY_TYPES


def is_ragdoll_skin(obj: Object) -> bool:
    """Or a character's."""
    return any(is_ragdoll(rig) or character_of(rig) for rig in armatures_of(obj))


def can_be_body(obj: Object) -> bool:
    """It has a surface, can be edited, and is not a ragdoll's skin."""
    return has_geometry(obj) and not is_linked(obj) and not is_ragdoll_skin(obj)


def can_collide(obj: Object) -> bool:
    """It has a collider, or could be given one."""
    return has_collider(obj) or can_be_body(obj)


def piece_mode(obj: Object) -> str:
    """WHOLE, INSTANCES or LOOSE_PARTS, as a body. Auto may yet find only one piece."""
    mode = tumble_of(obj).body.pieces
    if mode == "WHOLE":
        return "WHOLE"
    if mode in ("INSTANCES", "LOOSE_PARTS"):
        return mode if has_geometry(obj) else "WHOLE"
    return "INSTANCES" if has_instances(obj) and not instanced_collection(obj) else "WHOLE"


def set_body_type(objects: Iterable[Object], kind: str) -> list[Object]:
    """Set ACTIVE, PASSIVE, PART or NONE on those objects that can have it, and return them."""
    if kind not in (item[0] for item in BODY_TYPES):
        raise SceneError(f'"{kind}" is no type of body. Choose ACTIVE, PASSIVE, PART or NONE')
    chosen = [obj for obj in objects if not is_linked(obj) and (kind == "NONE" or can_collide(obj))]
    for obj in chosen:
        tumble_of(obj).body.type = kind
    return chosen
