"""The objects that a bake adds to a scene.

The scene lists them, so a duplicate is the artist's, unless something that is baked hangs from it.
"""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...properties.access import generated_objects_of, is_vehicle, tumble_of
from .ownership import BAKE_MARK, is_generated, is_reparented


def adopt(
    scene: Scene, obj: Object, source: Object, name: str, collection: Collection | None = None
) -> None:
    """Link a new object, made for `source`, into a collection or else beside that."""
    beside = (
        each for each in scene.collection.children_recursive if each in source.users_collection
    )
    home = collection or next((each for each in beside if _is_editable(each)), scene.collection)
    home.objects.link(obj)
    tumble_of(obj).stash.made_at = np.array(obj.matrix_basis).ravel()
    _list(scene, obj, source, name)


def _list(scene: Scene, obj: Object, source: Object, name: str) -> None:
    note = tumble_of(scene).extras.add()
    note.name, note.made, note.source = name, obj, source


def adopt_strays(scene: Scene, baked: list[Object]) -> None:
    """List the generated parents that were duplicated or appended together with baked objects."""
    listed = {obj for each in bpy.data.scenes for obj in generated_objects_of(each)}
    hung = sorted((obj for obj in baked if obj.parent and is_reparented(obj)), key=is_vehicle)
    sources: dict[Any, Object] = {obj.parent: obj for obj in hung}  # An armature's is its chassis.
    for parent, source in sources.items():
        if parent.library is None and is_generated(parent) and parent not in listed:
            _list(scene, parent, source, parent.name)


def shared_collection(scene: Scene, name: str) -> Collection:
    """The bake's own collection in this scene, made if need be."""
    found = next(iter(_own_collections(scene)), None)
    if found is None:
        found = bpy.data.collections.new(name)
        found[BAKE_MARK] = True
        scene.collection.children.link(found)
    return found


@contextmanager
def replacing(scene: Scene, keep: Container[Object] = ()) -> Iterator[None]:
    """Remove the present ones in the end, in favour of any that are adopted meanwhile.

    Those that were made for the objects in `keep` stay. After an error the new ones go instead.
    """
    notes = tumble_of(scene).extras
    count = len(notes)
    try:
        yield
    except BaseException:
        new = [note.made for note in notes[count:]]
        for place in reversed(range(count, len(notes))):
            notes.remove(place)
        _remove(new)
        raise
    else:
        old, adopted = [], len(notes) - count
        for place in reversed(range(count)):
            made, source = notes[place].made, notes[place].source
            if made is None or source not in keep:
                old += [(made, source)] if made else []
                notes.remove(place)
        armatures = {note.source: note.made for note in notes if note.made.type == "ARMATURE"}
        for obj, source in old:
            if obj.type == "ARMATURE" and source in armatures:
                _remap_users(obj, armatures[source])
        _remove([obj for obj, _ in old])
        for note in notes[len(notes) - adopted :]:  # Only now are the old names free.
            played = getattr(note.made.data, "animation_data", None)
            for block in filter(None, (note.made, note.made.data, played and played.action)):
                block.name = note.name
    finally:
        for collection in _own_collections(scene):
            if not collection.objects and not collection.children:
                bpy.data.collections.remove(collection)


def remove_all(scene: Scene) -> None:
    with replacing(scene):
        pass


def _is_editable(collection: Collection) -> bool:
    return collection.library is None and collection.override_library is None


def _own_collections(scene: Scene) -> list[Collection]:
    below = scene.collection.children_recursive
    return [each for each in below if BAKE_MARK in each and _is_editable(each)]


def _remap_users(old: Object, new: Object) -> None:
    """Whatever the artist has parented or constrained to the old one goes on with the new."""
    for collection in old.users_collection:
        collection.objects.unlink(old)
    old.user_remap(new)


def _remove(objects: list[Object]) -> None:
    if not objects:
        return
    removed = set(objects)
    for child in bpy.data.objects:
        if child.parent in removed and child.library is None:
            place = child.matrix_world.copy()
            child.parent, child.matrix_world = None, place
    data: set[Any] = {obj.data for obj in objects if obj.data}
    used = {each for block in data for each in getattr(block, "materials", ())}
    used |= {block.animation_data.action for block in (*objects, *data) if block.animation_data}
    bpy.data.batch_remove(objects)
    bpy.data.batch_remove([block for block in data if not block.users])
    bpy.data.batch_remove([each for each in used if each and not each.users and BAKE_MARK in each])
