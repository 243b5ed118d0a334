"""Ordinary objects that an exporter is given in place of those that it would write wrongly."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...solver.algebra.arrays import Flags
from ..blender.geometry import OWN_FACES, copy_own_materials, node_copy
from ..blender.scene_settings import scene_frames
from ..blender.temporary_changes import discard_new_data, restore_later, set_temporarily
from .mesh_tracks import keyed_object
from .replacements import Replacement, Replacements, added_material_slots


def replace_objects(
    stack: ExitStack,
    scene: Scene,
    collection: Collection,
    replacements: Replacements,
    unscalable: set[Object],
) -> dict[Object, Flags]:
    """Swap them in the collection. The originals still play, for all that depends on them.

    `unscalable` objects must not be hidden by their own scale. Where a format caches points,
    whatever is ever hidden gets a stand-in, which the writer may change. Returns what to hide.
    """
    objects, all_hidden = list(collection.objects), replacements.caches_points
    unscalable = unscalable | {obj.parent for obj in objects if obj.parent}
    # A linked object has another name in an FBX file, and could not be found there.
    replaced = {
        *replacements.by_object,
        *(obj for obj in replacements.hidden if all_hidden or obj in unscalable or obj.library),
    }
    while more := {obj for obj in objects if obj.parent in replaced and _rides(obj)} - replaced:
        replaced |= more
    names = {obj: obj.name for obj in objects if obj in replaced}
    give_up_names(stack, list(names))
    discard_new_data(stack)  # Before the names go back.

    shown = {obj: flags for obj, flags in replacements.hidden.items() if obj not in replaced}
    always = np.full(len(scene_frames(scene)), True)
    stand_ins = {}
    for obj, name in names.items():
        flags = replacements.hidden.get(obj, always)
        children = _children(scene, obj, name, replacements.by_object.get(obj), flags)
        stand_ins[obj] = _assemble(name, children, can_scale=obj not in unscalable)
        shown |= {child: each for child, each in children.items() if not each.all()}
        for made in dict.fromkeys([stand_ins[obj], *children]):
            collection.objects.link(made)
    for obj in objects:
        parent = stand_ins.get(obj.parent, obj.parent)  # type: ignore[arg-type]
        if obj in stand_ins:
            _follow(stand_ins[obj], obj, parent)
            collection.objects.unlink(obj)
        elif parent != obj.parent and not _rides(obj):
            _set_parent(stack, obj, parent)
    _fill_slots([obj for obj in set(collection.objects) - set(objects) if obj.type == "MESH"])
    return shown | replacements.hidden_rigs


def give_up_names(stack: ExitStack, blocks: list[Any]) -> None:
    """For stand-ins to take. A linked block's name is free as it is."""
    for block in blocks:
        if block.library is None:
            set_temporarily(stack, block, "name", f"Tumble {block.session_uid}")


def _rides(obj: Any) -> bool:
    """Whether its place comes from its parent's geometry. Skins need their own armature."""
    is_on_path = obj.parent.type == "CURVE" and obj.parent.data.use_path
    return obj.type != "ARMATURE" and (obj.parent_type != "OBJECT" or is_on_path)


def _children(
    scene: Scene, obj: Object, name: str, replacement: Replacement | None, shown: Flags
) -> dict[Object, Flags]:
    """Objects in its space that show what it shows, each with the frames on which it is seen."""
    label = f"{name} Mesh"
    if replacement is None:
        return {_copy_of(obj, label): shown}
    children = {node_copy(obj, label, replacement.through): shown} if replacement.through else {}
    tracks = [(track, label) for track in replacement.faces]
    tracks += [
        (each, label if each.name == name else f"{name} {each.name}")
        for each in replacement.instances
    ]
    for index, (track, title) in enumerate(tracks):
        if (flags := shown & track.shown(len(shown))).any():
            made = keyed_object(track, f"{title} {index + 1}", scene.frame_start)
            children[made] = flags
            if replacement.rig and index < len(replacement.faces):
                skin: Any = made.modifiers.new("Armature", "ARMATURE")
                skin.object = replacement.rig
    return children


def _assemble(name: str, children: dict[Object, Flags], *, can_scale: bool) -> Object:
    """The object that takes its name and its place: its one child, or an Empty that holds them."""
    if len(children) == 1:
        ((child, shown),) = children.items()
        is_in_place = np.allclose(np.array(child.matrix_basis), np.eye(4), atol=1e-5)
        if is_in_place and not child.animation_data and (can_scale or shown.all()):
            child.name = name
            return child
    holder = bpy.data.objects.new(name, None)
    for child in children:
        child.parent = holder
    return holder


def _copy_of(obj: Any, name: str) -> Object:
    if obj.type == "MESH" and obj.modifiers:
        return node_copy(obj, name, OWN_FACES)
    copy = bpy.data.objects.new(name, None if obj.type == "EMPTY" else obj.data)
    copy_own_materials(obj, copy)
    return copy


def _fill_slots(objects: list[Any]) -> None:
    """The USD exporter drops a material that nodes set, unless the object has a slot for it."""
    counts = [len(obj.material_slots) + added_material_slots(obj) for obj in objects]
    for obj, count in zip(objects, counts, strict=True):
        for _ in range(count - len(obj.material_slots)):
            obj.data.materials.append(None)


def _follow(stand_in: Object, obj: Object, parent: Object | None) -> None:
    stand_in.parent = parent
    if parent and obj.parent_type == "BONE":
        stand_in.parent_type, stand_in.parent_bone = "BONE", obj.parent_bone
    copying: Any = stand_in.constraints.new("COPY_TRANSFORMS")
    copying.target = obj


def _set_parent(stack: ExitStack, obj: Object, parent: Object | None) -> None:
    inverse = obj.matrix_parent_inverse.copy()
    restore_later(stack, obj, "matrix_parent_inverse")
    set_temporarily(stack, obj, "parent", parent)
    obj.matrix_parent_inverse = inverse
