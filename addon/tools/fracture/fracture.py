"""Replace objects by glued pieces, and the pieces by their originals.

An original stays in the scene, hidden and no longer a body.
"""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object, Scene
from mathutils import Matrix

from ...authoring.bodies import can_be_body
from ...authoring.glue import glue, is_glued, unglue
from ...authoring.linking import hide_in_viewport, link
from ...bake.artist_state import generated_objects
from ...bake.artist_state.authored import replace_bake
from ...bake.artist_state.hidden_sources import hiding, render_switches
from ...bake.artist_state.ownership import baked_objects, is_generated
from ...bake.keyframes import replacing_slots
from ...blender import matrices
from ...blender.attributes import realized_copy
from ...blender.errors import SceneError
from ...blender.evaluation import on_first_frame, scene_context, scene_of, view_layer_of
from ...blender.geometry import may_instance
from ...blender.object_types import GEOMETRY_TYPES
from ...blender.scene_settings import metres_per_unit, plane_of
from ...blender.texture_spaces import uses_object_coordinates
from ...blender.time_slicing import run_to_end
from ...capture.locks import check_unlocked
from ...properties.access import (
    is_character,
    is_hidden_source,
    is_joint,
    is_linked,
    is_simulated,
    is_vehicle,
    is_wheel,
    piece_objects_of,
    tumble_of,
)
from .pieces import collection_for, inherit_body, inside_material, mass_to_share, place
from .solids import Solid
from .surface import Surface
from .voronoi import shatter

DEFAULT_PIECES, MOST_PIECES = 50, 5000


def can_fracture(obj: Object) -> bool:
    is_taken = is_character(obj) or is_vehicle(obj) or is_wheel(obj) or is_generated(obj)
    return obj.type in GEOMETRY_TYPES and can_be_body(obj) and not (is_taken or _is_original(obj))


def _is_original(obj: Object) -> bool:
    return bool(tumble_of(obj).fracture.body_type)


def original_of(obj: Object) -> Object | None:
    """What it is a piece of, or itself if it has been fractured."""
    found = obj if _is_original(obj) else tumble_of(obj).fracture.source
    return found if found and _is_original(found) and not is_linked(found) else None


def fracture(
    objects: Iterable[Object],
    pieces: int = DEFAULT_PIECES,
    seed: int = 0,
    *,
    focus: Sequence[float] | None = None,
) -> list[Object]:
    """Cut each of those that can be cut into so many glued, active bodies, and return these.

    They are finer around `focus`, a point in the world. After an error nothing has changed.
    """
    originals = list(filter(can_fracture, dict.fromkeys(objects)))
    if not originals:
        raise SceneError("Fracture needs a mesh, a curve or a text that can be a body")
    if not 2 <= pieces <= MOST_PIECES / len(originals) or seed < 0:
        raise SceneError(
            f"Ask for 2 or more pieces of each object and at most {MOST_PIECES:,} in all, "
            "with a seed of 0 or more"
        )
    scene, made = scene_of(originals[0]), []
    with ExitStack() as stack:
        _take_bake_off(stack, scene, originals)
        stack.enter_context(on_first_frame(scene))
        shown = [_shown_mesh(stack, scene, obj) for obj in originals]
        surfaces = [Surface(obj, mesh) for obj, (mesh, _) in zip(originals, shown, strict=True)]
        solids = [surface.solid() for surface in surfaces]
        cuts = [
            _cut(obj, surface, solid, pieces, seed + number, focus)
            for number, (obj, surface, solid) in enumerate(
                zip(originals, surfaces, solids, strict=True)
            )
        ]
        masses = [
            mass_to_share(obj, surface.volume_of(cut) * metres_per_unit(scene) ** 3)
            for obj, surface, cut in zip(originals, surfaces, cuts, strict=True)
        ]
        for each in zip(originals, surfaces, cuts, (m for _, m in shown), masses, strict=True):
            made += _replace(scene, *each)
    view_layer_of(scene).update()
    return made


def _take_bake_off(stack: ExitStack, scene: Scene, objects: list[Object]) -> None:
    check_unlocked(scene, objects)
    baked, keep = baked_objects(scene), set(scene.objects).difference(objects)
    keep -= {piece for piece, source in piece_objects_of(scene).items() if source in objects}
    if any(map(is_hidden_source, objects)) or not set(baked).isdisjoint(objects):
        stack.enter_context(generated_objects.replacing(scene, keep))
        stack.enter_context(hiding(scene, (), keep))
        stack.enter_context(replacing_slots(baked, keep))
        run_to_end(replace_bake(stack, scene, keep))


def _shown_mesh(stack: ExitStack, scene: Scene, obj: Object) -> tuple[Any, list[Material | None]]:
    """With its modifiers and instances, until the stack closes, and its materials."""
    data: Any = bpy.data
    source = realized_copy(stack, scene, obj, first_points=False) if may_instance(obj) else obj
    with scene_context(scene, [source]):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        evaluated: Any = source.evaluated_get(depsgraph)
        try:
            mesh = data.meshes.new_from_object(
                evaluated, preserve_all_data_layers=True, depsgraph=depsgraph
            )
        except RuntimeError:  # A text with no letters has no mesh.
            mesh = data.meshes.new(obj.name)
        stack.callback(data.meshes.remove, mesh)
        slots = evaluated.material_slots
        return mesh, [slot.material and slot.material.original for slot in slots] or [None]


def _cut(
    obj: Object, surface: Surface, solid: Solid, count: int, seed: int, focus: Any
) -> list[Solid]:
    across = np.eye(3)
    if plane := plane_of(scene_of(obj)):
        across[plane.depth] = 0
    if focus is not None:
        into = surface.to_standard @ np.linalg.inv(np.array(obj.matrix_world))
        focus = matrices.transform(into, np.array(focus, float))
    cut = shatter(solid, count, seed, focus, across) if len(solid.triangles) else []
    if len(cut) < 2:
        raise SceneError(
            f'"{obj.name}" could not be cut cleanly. Try another seed, or a Remesh modifier', obj
        )
    return cut


def _replace(
    scene: Scene,
    original: Object,
    surface: Surface,
    cut: list[Solid],
    materials: list[Any],
    mass: float | None,
) -> list[Object]:
    centres = np.array([surface.centre_of(each) for each in cut])
    origins = centres * (not uses_object_coordinates(materials))
    inside = inside_material(materials[0])
    materials = materials if inside in materials else [*materials, inside]
    collection, pieces = collection_for(scene, original), []
    for number, (solid, origin) in enumerate(zip(cut, origins, strict=True), 1):
        mesh = surface.mesh_of(solid, origin, materials, inside)
        mesh.name = f"{original.name} Piece {number:03}"
        piece = bpy.data.objects.new(mesh.name, mesh)
        collection.objects.link(piece)
        place(piece, original, origin)
        tumble_of(piece).body.type = "ACTIVE"
        note = tumble_of(piece).fracture
        note.source, note.origin = original, origin
        pieces.append(piece)
    glue(pieces)

    settings, volumes = tumble_of(original), np.array([each.volume for each in cut])
    settings.fracture.body_type, settings.fracture.collection = settings.body.type, collection
    settings.body.type = "ACTIVE"
    inherit_body(original, pieces, centres, volumes / volumes.sum(), mass)
    if not is_glued(original):  # A loose part that no cut went through has nothing to hold on to.
        unglue(piece for piece, solid in zip(pieces, cut, strict=True) if not solid.is_cut.any())

    def nearest(obj: Object) -> Object:
        at = np.array(original.matrix_world.inverted() @ obj.matrix_world.translation)
        return pieces[np.linalg.norm(centres - at, axis=1).argmin()]

    _hand_over([original], nearest)
    settings.body.type = "NONE"
    settings.fracture.hide_render = original.hide_render
    for curve in render_switches(original):
        settings.fracture.has_muted_keys |= not curve.mute
        curve.mute = True
    original.hide_render = True
    hide_in_viewport(original, True)
    return pieces


def _origin(obj: Object) -> Matrix:
    return Matrix.Translation(tumble_of(obj).fracture.origin)


def _hand_over(holders: list[Object], heir_for: Any) -> bool:
    """Their joints, and the children that they carry, go to an original's piece or back.

    Returns whether a joint held any of them.
    """
    given, is_held = set(holders), False
    for obj in bpy.data.objects:
        if is_linked(obj):
            continue
        for side in "ab" if is_joint(obj) else ():
            if getattr(tumble_of(obj).joint, side) in given:
                setattr(tumble_of(obj).joint, side, heir_for(obj))
                is_held = True
        if obj.parent in given and obj.parent_type == "OBJECT" and not is_simulated(obj):
            parent, heir = obj.parent, heir_for(obj)
            is_return = tumble_of(parent).fracture.source == heir
            shift = _origin(parent) if is_return else _origin(heir).inverted()
            obj.parent, obj.matrix_parent_inverse = heir, shift @ obj.matrix_parent_inverse
    return is_held


def unfracture(objects: Iterable[Object]) -> list[Object]:
    """Bring back what these are pieces of, delete all its pieces, and return the originals."""
    originals = list(dict.fromkeys(filter(None, map(original_of, objects))))
    # One that is a piece of another goes with that one.
    originals = [obj for obj in originals if not set(_sources(obj)).intersection(originals)]
    for obj in originals:
        _restore(obj)
    return originals


def _sources(obj: Object) -> list[Object]:
    source = tumble_of(obj).fracture.source
    return [source, *_sources(source)] if source else []


def _restore(original: Object) -> None:
    data: Any = bpy.data
    pieces = [obj for obj in data.objects if tumble_of(obj).fracture.source == original]
    for piece in filter(_is_original, pieces):
        _restore(piece)
    with ExitStack() as stack:
        _take_bake_off(stack, scene_of(pieces[0] if pieces else original), pieces)
    is_held = _hand_over(pieces, lambda _: original)
    held = {obj.data for obj in pieces}
    held |= {obj.animation_data.action for obj in pieces if obj.animation_data}
    collections = list(filter(None, [tumble_of(original).fracture.collection]))
    data.batch_remove(pieces)
    data.batch_remove(
        [each for each in held if each and not each.users]
        + [each for each in collections if not (each.objects or each.children)]
    )
    settings = tumble_of(original)
    original.hide_render = settings.fracture.hide_render
    for curve in render_switches(original):
        curve.mute &= not settings.fracture.has_muted_keys
    settings.fracture.has_muted_keys = False
    settings.body.type, settings.fracture.body_type = settings.fracture.body_type, ""
    if is_held and settings.body.type == "NONE":  # A joint needs a body.
        settings.body.type = "ACTIVE"
    settings.fracture.collection = None
    if not original.users_collection:  # It was deleted, and only its pieces kept it.
        link(scene_of(original), original)
    hide_in_viewport(original, False)
