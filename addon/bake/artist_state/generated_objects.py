"""The objects that a bake adds to a scene.

The scene lists them, so a duplicate is the artist's, unless something that is baked hangs from it.
"""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...properties.access import generated_objects_of, is_vehicle, piece_objects_of, tumble_of
from . import piece_edits
from .ownership import BAKE_MARK, is_generated, is_reparented

_PIECES = "pieces"
"""The mark of a collection that holds one object's pieces."""


def adopt(
    scene: Scene,
    obj: Object,
    source: Object,
    name: str,
    collection: Collection | None = None,
) -> None:
    """Link a new object, made for `source`, into a collection or else beside that."""
    home = collection or _homes(scene, source)[0]
    if obj.name not in home.objects:
        home.objects.link(obj)
    _mark(scene, obj, source, name)


def is_reused(note: Any) -> bool:
    """Whether later bakes use its object again, as they do a piece and an emitter's stand-in."""
    return note.made is not None and note.made.type == "MESH"


def adopt_reused(
    scene: Scene, obj: Object, source: Object, name: str, given: piece_edits.Given
) -> Any:
    """It is in the scene already, and may be one of the last bake's. Returns its note."""
    given.write(note := _mark(scene, obj, source, name))
    return note


def _mark(scene: Scene, obj: Object, source: Object, name: str) -> Any:
    tumble_of(obj).stash.made_at = np.array(obj.matrix_basis).ravel()
    return _list(scene, obj, source, name)


def _homes(scene: Scene, source: Object) -> list[Collection]:
    own = source.users_collection
    below = scene.collection.children_recursive
    return [each for each in below if each in own and _is_editable(each)] or [scene.collection]


def _list(scene: Scene, obj: Object, source: Object, name: str) -> Any:
    note = tumble_of(scene).extras.add()
    note.name, note.made, note.source = name, obj, source
    return note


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
    found = next((each for each in _own_collections(scene) if each[BAKE_MARK] != _PIECES), None)
    if found is None:
        found = bpy.data.collections.new(name)
        found[BAKE_MARK] = True
        scene.collection.children.link(found)
    return found


def pieces_collection(scene: Scene, source: Object) -> Collection:
    """That of its last bake, or a new one. It is in the source's own, and so is shown with them."""
    earlier = next((made for made, each in piece_objects_of(scene).items() if each == source), None)
    kept = (each for each in _own_collections(scene) if earlier and earlier.name in each.objects)
    if (found := next(kept, None)) is None:
        found = bpy.data.collections.new(f"{source.name} Pieces")
        found[BAKE_MARK] = _PIECES
        for home in _homes(scene, source):
            home.children.link(found)
    return found


@contextmanager
def replacing(
    scene: Scene, keep: Container[Object], warn: Callable[[str], object] = lambda _: None
) -> Iterator[None]:
    """Remove the present ones in the end, in favour of any that are adopted meanwhile.

    Those that were made for the objects in `keep` stay, and edited pieces are set aside. After an
    error the new ones go instead.
    """
    notes = tumble_of(scene).extras
    count, before = len(notes), generated_objects_of(scene)
    shapes: dict[Any, Any] = {
        obj: (obj.data, obj.matrix_basis.copy(), piece_edits.looks_of(obj))
        for obj in (note.made for note in notes if is_reused(note))
    }
    try:
        yield
    except BaseException:
        new = [note.made for note in notes[count:]]
        for place in reversed(range(count, len(notes))):
            notes.remove(place)
        meshes = {obj.data for obj in shapes}
        for obj in shapes.keys() & new:
            mesh, obj.matrix_basis, looks = shapes[obj]
            piece_edits.set_looks(obj, looks)
            if obj.data != mesh:
                obj.data = mesh
        _remove([obj for obj in new if obj not in before], meshes)
        raise
    else:
        old, adopted, pieces = [], len(notes) - count, dict[Object, piece_edits.Given]()
        again, renamed = {None, *(note.made for note in notes[count:])}, set()
        for place in reversed(range(count)):
            note = notes[place]
            made, source = note.made, note.source
            if made is None or source not in keep:
                if made not in again:
                    old.append((made, source))
                    pieces |= {made: piece_edits.Given.read(note)} if is_reused(note) else {}
                elif made is not None and made.name != note.name:
                    renamed.add(made)
                notes.remove(place)
        armatures = {note.source: note.made for note in notes if note.made.type == "ARMATURE"}
        for obj, source in old:
            if obj.type == "ARMATURE" and source in armatures:
                _remap_users(obj, armatures[source])
        if edited := [*piece_edits.edited_pieces(scene, dict(reversed(pieces.items())))]:
            warn(piece_edits.set_aside(scene, edited))
        _remove([*{obj for obj, _ in old}.difference(edited)], {m for m, *_ in shapes.values()})
        for note in notes[len(notes) - adopted :]:  # Only now are the old names free.
            if note.made in renamed:
                continue
            data = None if is_reused(note) else note.made.data  # Pieces share theirs.
            played = getattr(data, "animation_data", None)
            for block in filter(None, (note.made, data, played and played.action)):
                if block.name != note.name:
                    block.name = note.name
    finally:
        for collection in _own_collections(scene):
            if not collection.objects and not collection.children:
                bpy.data.collections.remove(collection)


def remove_all(scene: Scene, keep: Container[Object]) -> list[str]:
    """Returns the warnings."""
    warnings: list[str] = []
    with replacing(scene, keep, warnings.append):
        pass
    return warnings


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


def _remove(objects: list[Object], meshes: set[Any]) -> None:
    """And their data and these `meshes`, unless something else uses those."""
    if not objects and not meshes:
        return
    removed = set(objects)
    for child in bpy.data.objects:
        if child.parent in removed and child.library is None:
            place = child.matrix_world.copy()
            child.parent, child.matrix_world = None, place
    data: set[Any] = {obj.data for obj in objects if obj.data} | meshes
    used = {each for block in data for each in getattr(block, "materials", ())}
    used |= {block.animation_data.action for block in (*objects, *data) if block.animation_data}
    used |= {getattr(each, "node_group", None) for obj in objects for each in obj.modifiers}
    bpy.data.batch_remove(objects)
    bpy.data.batch_remove([block for block in data if not block.users])
    bpy.data.batch_remove([each for each in used if each and not each.users and BAKE_MARK in each])
