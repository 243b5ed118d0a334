"""Give one object's settings to others."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Object

from ..blender.errors import SceneError
from ..properties.access import has_collider, is_character, is_joint, is_linked, tumble_of
from .bodies import can_collide
from .characters import can_be_character, character_root

_BODY_GROUPS = ("body", "collider", "concave", "glue", "fields")
_OWN = frozenset({"name", "bone_a", "bone_b"})
"""Besides pointers and hidden caches, these belong to one object alone."""


def can_copy_from(obj: Object | None) -> bool:
    return obj is not None and (has_collider(obj) or is_joint(obj) or is_character(obj))


def copy_targets(source: Object, objects: Iterable[Object]) -> list[Object]:
    """Those of the objects that could take any of the source's settings."""
    return [obj for obj in objects if obj != source and _groups(source, obj)]


def copy_settings(source: Object, objects: Iterable[Object]) -> list[Object]:
    """Copy the settings of a body, a character or a joint. Returns the objects that took them.

    Sides, paths, targets, keys and drivers are not copied.
    """
    if not can_copy_from(source):
        raise SceneError(
            f'"{source.name}" is neither a body nor a joint nor a character. Copy from one that is',
            source,
        )
    targets = copy_targets(source, objects)
    for obj in targets:
        for name in _groups(source, obj):
            _copy_group(getattr(tumble_of(source), name), getattr(tumble_of(obj), name))
    return targets


def _groups(source: Object, target: Object) -> tuple[str, ...]:
    if is_linked(target):
        return ()
    if is_character(source):
        is_root = can_be_character(target) and character_root(target) == target
        return ("character", "fields") if is_root else ()
    as_body = has_collider(source) and can_collide(target)
    free = is_joint(target) or not has_collider(target)
    as_joint = is_joint(source) and target.type == "EMPTY" and free
    return (*(_BODY_GROUPS if as_body else ()), *(("joint",) if as_joint else ()))


def _copy_group(source: Any, target: Any) -> None:
    for item in source.bl_rna.properties:
        name = item.identifier
        if not item.is_runtime or item.is_hidden or name in _OWN or item.type == "POINTER":
            continue
        if item.type == "ENUM" and not getattr(source, name):
            continue  # An item from a newer Tumble reads as an empty string.
        if source.is_property_set(name):
            setattr(target, name, getattr(source, name))
        else:
            target.property_unset(name)
    target.id_data.update_tag()
