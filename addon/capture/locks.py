"""Which bakes are locked, and what goes with them.

An owner is what is baked as a whole: a body, a figure, a vehicle or an object that is in pieces.
"""

from collections import defaultdict
from collections.abc import Container, Iterable

from bpy.types import Object, Scene

from ..blender.errors import SceneError
from ..properties.access import character_of, is_joint, tumble_of
from .selected_only import generated_sources, owner_of


def is_locked(obj: Object) -> bool:
    return bool(tumble_of(obj).stash.is_locked)


def find_owners(scene: Scene) -> dict[Object, Object]:
    """By object, of all that have one. What is locked keeps one, even if it is no longer a body."""
    sources, found = generated_sources(scene), {}
    for obj in scene.objects:
        if (owner := owner_of(obj, sources)) is not None:
            found[obj] = character_of(owner) or owner
        elif is_locked(obj):
            source = sources.get(obj, obj)
            found[obj] = found[source] = source
    return found


def baked_members(scene: Scene) -> dict[Object, list[Object]]:
    """By owner: the objects that hold its keys."""
    found = defaultdict(list)
    for obj, owner in find_owners(scene).items():
        if tumble_of(obj).stash.is_set:
            found[owner].append(obj)
    return dict(found)


def locked_members(scene: Scene) -> dict[Object, list[Object]]:
    """The same, of the owners that are locked."""
    baked = baked_members(scene) if any(map(is_locked, scene.objects)) else {}
    return {owner: members for owner, members in baked.items() if any(map(is_locked, members))}


def with_members(scene: Scene, owners: Container[Object]) -> frozenset[Object]:
    """All that goes with these, and the joints that hold nothing else that is simulated."""
    found = find_owners(scene) if owners else {}

    def goes_along(obj: Object) -> bool:
        joint = tumble_of(obj).joint
        own = [
            found[each]
            for each in ((joint.a, joint.b) if is_joint(obj) else [obj])
            if each in found
        ]
        return bool(own) and all(owner in owners for owner in own)

    return frozenset(filter(goes_along, scene.objects if found else ()))


def locked_objects(scene: Scene) -> frozenset[Object]:
    return with_members(scene, locked_members(scene))


def check_unlocked(scene: Scene, objects: Iterable[Object]) -> None:
    """For a tool that would take their bake off."""
    if obj := next(filter(locked_objects(scene).__contains__, objects), None):
        raise SceneError(f'The bake of "{obj.name}" is locked. Unlock it first', obj)
