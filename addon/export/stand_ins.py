"""Ordinary objects that an exporter is given in place of those that it would write wrongly."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...solver.algebra.arrays import Flags
from .mesh_tracks import IDENTITY, MeshTrack, keyed_object
from .replacements import Replacement, Replacements
from .temporary_changes import discard_new_data, restore_later, set_temporarily


def replace_objects(
    stack: ExitStack,
    scene: Scene,
    collection: Collection,
    survey: Replacements,
    unscalable: set[Object],
    *,
    all_hidden: bool,
) -> dict[Object, Flags]:
    """Swap them in the collection. The originals still play, for all that depends on them.

    `unscalable` objects must not be hidden by their own scale. With `all_hidden`, whatever is
    ever hidden gets a stand-in, which a writer may change. Returns what is to be hidden.
    """
    objects = list(collection.objects)
    unscalable = unscalable | {obj.parent for obj in objects if obj.parent}
    # A linked object has another name in an FBX file, and could not be found there.
    replaced = {
        *survey.looks,
        *(obj for obj in survey.hidden if all_hidden or obj in unscalable or obj.library),
    }
    while more := {obj for obj in objects if obj.parent in replaced and _rides(obj)} - replaced:
        replaced |= more
    names = {obj: obj.name for obj in objects if obj in replaced}
    for obj in names:
        if obj.library is None:
            set_temporarily(stack, obj, "name", f"Tumble {obj.session_uid}")
    discard_new_data(stack)  # Before the names go back.

    shown = {obj: flags for obj, flags in survey.hidden.items() if obj not in replaced}
    always = np.full(scene.frame_end - scene.frame_start + 1, True)
    stand_ins = {}
    for obj, name in names.items():
        flags = survey.hidden.get(obj, always)
        parts = _children(scene, obj, name, survey.looks.get(obj), flags)
        stand_ins[obj] = _assemble(name, parts, can_scale=obj not in unscalable)
        shown |= {part: each for part, each in parts.items() if not each.all()}
        for made in dict.fromkeys([stand_ins[obj], *parts]):
            collection.objects.link(made)
    for obj in objects:
        parent = stand_ins.get(obj.parent, obj.parent)  # type: ignore[arg-type]
        if obj in stand_ins:
            _follow(stand_ins[obj], obj, parent)
            collection.objects.unlink(obj)
        elif parent != obj.parent and not _rides(obj):
            _set_parent(stack, obj, parent)
    _fill_slots([obj for obj in set(collection.objects) - set(objects) if obj.type == "MESH"])
    return shown | survey.hidden_rigs


def _rides(obj: Any) -> bool:
    """Whether its place comes from its parent's geometry. Skins need their own armature."""
    is_on_path = obj.parent.type == "CURVE" and obj.parent.data.use_path
    return obj.type != "ARMATURE" and (obj.parent_type != "OBJECT" or is_on_path)


def _children(
    scene: Scene, obj: Object, name: str, look: Replacement | None, shown: Flags
) -> dict[Object, Flags]:
    """Objects in its space that show what it shows, each with the frames on which it is seen."""
    label = f"{name} Mesh"
    if look is None:
        return {_copy_of(obj, label): shown}
    parts = {_node_copy(obj, label, look.live): shown} if look.live else {}
    pieces: list[tuple[MeshTrack, str]] = [(piece, label) for piece in look.faces]
    pieces += [
        (each, label if each.name == name else f"{name} {each.name}") for each in look.instances
    ]
    for index, (piece, title) in enumerate(pieces):
        if (flags := shown & piece.shown(len(shown))).any():
            made = keyed_object(piece, f"{title} {index + 1}", scene.frame_start)
            parts[made] = flags
            if look.rig and index < len(look.faces):
                skin: Any = made.modifiers.new("Armature", "ARMATURE")
                skin.object = look.rig
    return parts


def _assemble(name: str, parts: dict[Object, Flags], *, can_scale: bool) -> Object:
    """The object that takes its name and its place: its one part, or an Empty that holds them."""
    if len(parts) == 1:
        ((part, shown),) = parts.items()
        is_in_place = np.allclose(np.array(part.matrix_basis), IDENTITY, atol=1e-5)
        if is_in_place and not part.animation_data and (can_scale or shown.all()):
            part.name = name
            return part
    holder = bpy.data.objects.new(name, None)
    for part in parts:
        part.parent = holder
    return holder


def _copy_of(obj: Any, name: str) -> Object:
    if obj.type == "MESH" and obj.modifiers:
        return _node_copy(obj, name, "FACES")
    twin = bpy.data.objects.new(name, None if obj.type == "EMPTY" else obj.data)
    _copy_own_materials(obj, twin)
    return twin


def _node_copy(obj: Object, name: str, content: str) -> Object:
    data: Any = bpy.data
    tree = data.node_groups.new(name, "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    last = "RealizeInstances" if content == "ALL" else "SeparateComponents"
    info, step = (tree.nodes.new(f"GeometryNode{kind}") for kind in ("ObjectInfo", last))
    info.inputs["Object"].default_value = obj
    tree.links.new(info.outputs["Geometry"], step.inputs[0])
    tree.links.new(step.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    made = data.objects.new(name, data.meshes.new(name))
    for slot in obj.material_slots:
        made.data.materials.append(slot.material)
    _copy_own_materials(obj, made)
    made.modifiers.new(name, "NODES").node_group = tree
    return made


def _fill_slots(objects: list[Any]) -> None:
    """The USD exporter drops a material that nodes set, unless the object has a slot for it."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    counts = [len(obj.evaluated_get(depsgraph).material_slots) for obj in objects]
    for obj, count in zip(objects, counts, strict=True):
        for _ in range(count - len(obj.material_slots)):
            obj.data.materials.append(None)


def _copy_own_materials(source: Object, target: Object) -> None:
    for theirs, ours in zip(source.material_slots, target.material_slots, strict=False):
        if theirs.link == "OBJECT":
            ours.link, ours.material = "OBJECT", theirs.material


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
