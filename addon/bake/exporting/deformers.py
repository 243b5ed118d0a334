"""Which ways of deforming a mesh Blender's exporters write as they are."""

from typing import Any

from bpy.types import Object

from ...basics import actions
from ...properties.access import character_of, is_ragdoll, pose_bones

_FINISHING = frozenset(
    {
        *("BEVEL", "COLLISION", "CORRECTIVE_SMOOTH", "DATA_TRANSFER", "DECIMATE", "EDGE_SPLIT"),
        *("MASK", "MIRROR", "MULTIRES", "PARTICLE_SYSTEM", "SMOOTH", "SOLIDIFY", "SUBSURF"),
        *("TRIANGULATE", "WEIGHTED_NORMAL", "WELD"),
    }
)
"""Modifiers that add no motion, and give nearly the same before an armature as after it."""


def skin_modifier(obj: Object) -> Any:
    """Its Armature modifier, if the mesh is to be written as the skin of those bones."""
    found = [each for each in _enabled(obj) if each.type == "ARMATURE" and each.object]
    if obj.type != "MESH" or len(found) != 1 or not found[0].use_vertex_groups:
        return None
    modifier, rig = found[0], found[0].object
    is_linear = not (
        modifier.use_deform_preserve_volume
        or modifier.use_bone_envelopes
        or modifier.vertex_group
        or any(each.bone.use_deform and each.bone.bbone_segments > 1 for each in pose_bones(rig))
    )
    # A figure is of more use with its bones, even where a file bends it a little differently.
    return modifier if is_linear or is_ragdoll(rig) or character_of(rig) else None


def is_plain(obj: Object) -> bool:
    """Whether only its skin and shape keys deform it, in ways that files have too."""
    keys = getattr(obj.data, "shape_keys", None)
    skin = skin_modifier(obj)
    if keys is None:
        is_keyed = any(path.startswith("modifiers") for path in actions.animated_paths(obj))
        is_finished = all(each == skin or _is_finishing(each) for each in _enabled(obj))
        return is_finished and bool(skin) and not is_keyed if obj.modifiers else _is_rigid(obj)
    return (
        all(each == skin for each in obj.modifiers)
        and _is_rigid(obj)
        and keys.use_relative
        and not obj.show_only_shape_key
        and all(
            not block.vertex_group and block.relative_key == keys.reference_key
            for block in keys.key_blocks[1:]
        )
    )


def skins_last(obj: Object) -> bool:
    """Whether all else that moves its points does so before its bones."""
    modifiers = _enabled(obj)
    return all(map(_is_finishing, modifiers[modifiers.index(skin_modifier(obj)) + 1 :]))


def _is_rigid(obj: Object) -> bool:
    """A parent can deform its child without a modifier."""
    return obj.parent is None or obj.parent_type not in ("ARMATURE", "LATTICE")


def _is_finishing(modifier: Any) -> bool:
    tree = getattr(modifier, "node_group", None)
    return modifier.type in _FINISHING or bool(tree and tree.name.startswith("Smooth by Angle"))


def _enabled(obj: Object) -> list[Any]:
    return [each for each in obj.modifiers if each.show_viewport]
