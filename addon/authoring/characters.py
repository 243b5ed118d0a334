"""Make objects walk."""

from collections.abc import Iterable

from bpy.types import Object

from ..blender.errors import SceneError
from ..properties.access import (
    armatures_of,
    character_of,
    is_character,
    is_joint,
    is_linked,
    is_vehicle,
    is_wheel,
    tumble_of,
)
from ..properties.characters import CHARACTER_TYPES


def character_root(obj: Object) -> Object:
    """A click on a character selects its skin or its hat, which stand for its armature."""
    if (character := character_of(obj)) is not None:
        return character
    on_bone = [obj.parent] if obj.parent and obj.parent_type == "BONE" else []
    return next(iter(armatures_of(obj) + on_bone), obj)


def can_be_character(obj: Object) -> bool:
    rolls = (is_vehicle(obj) or is_wheel(obj)) and not is_character(obj)
    return not (is_linked(obj) or is_joint(obj) or rolls)


def character_roots(objects: Iterable[Object]) -> list[Object]:
    """One for each character: what hangs under another of them only goes along."""
    found = dict.fromkeys(filter(can_be_character, map(character_root, objects)))
    below = {each for obj in found for each in obj.children_recursive}
    return [obj for obj in found if obj not in below]


def set_character_type(objects: Iterable[Object], kind: str = "KINEMATIC") -> list[Object]:
    """Set KINEMATIC, FLOATING or NONE on what the objects belong to. Returns those."""
    if kind not in (item[0] for item in CHARACTER_TYPES):
        raise SceneError(f'"{kind}" is no type of character. Choose KINEMATIC, FLOATING or NONE')
    chosen = character_roots(objects)
    for obj in chosen:
        tumble_of(obj).character.type = kind
    return chosen
