"""Give an object a new place in the world without keying it."""

from typing import Any

import numpy as np
from bpy.types import Object, ViewLayer
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.actions import animated_paths
from ...blender.hierarchy import lineage
from ...blender.rotation_modes import (
    delta_rotation,
    rotation_matrices,
    rotation_property,
    rotation_values,
)
from ...blender.wording import names_text
from ...properties.access import is_linked

MOST_NAMED = 5
_HARMLESS_CONSTRAINTS = ("CHILD_OF", "ARMATURE")
"""They act as a parent does."""


def why_immovable(obj: Any) -> str | None:
    """Why a new place would not last, and how to mend that."""
    if is_linked(obj):
        return "it is linked from another file. Make it local, or make a library override"
    for constraint in obj.constraints:
        acts = constraint.enabled and constraint.influence > 0 and constraint.is_valid
        if acts and (constraint.type not in _HARMLESS_CONSTRAINTS or constraint.influence < 1):
            return f'its constraint "{constraint.name}" places it. Apply or disable that'
    keyed = animated_paths(obj)
    for name in ("location", rotation_property(obj.rotation_mode)):
        if name in keyed and (f"delta_{name}" in keyed or not hasattr(obj, f"delta_{name}")):
            return "it is animated and has no free delta transform. Parent it, and move the parent"
    return None


def place_all(layer: ViewLayer, wanted: dict[Object, Floats]) -> list[str]:
    """Parents first. Returns the names of those that a delta transform had to move."""
    shifted, depths = [], {obj: len(list(lineage(obj))) for obj in wanted}
    for depth in sorted(set(depths.values())):
        layer.update()
        shifted += [obj.name for obj in wanted if depths[obj] == depth and _place(obj, wanted[obj])]
    layer.update()
    return shifted


def delta_warnings(shifted: list[str]) -> list[str]:
    if not shifted:
        return []
    names = names_text(shifted, MOST_NAMED)
    return [f"The keys of {names} are unchanged, and Delta Transform holds the move"]


def _place(obj: Any, world: Any) -> bool:
    """`obj.matrix_world` must be up to date. Returns whether a delta transform took the move."""
    basis, mode = np.array(obj.matrix_basis), obj.rotation_mode
    space = np.array(obj.matrix_world) @ np.linalg.inv(basis)
    local = np.linalg.inv(space) @ world
    keyed = animated_paths(obj)
    moved = "delta_location" if "location" in keyed else "location"
    setattr(obj, moved, np.array(getattr(obj, moved)) + local[:3, 3] - basis[:3, 3])

    change = local @ np.linalg.inv(basis)
    if not matrices.has_uniform_scale(change) and obj.parent is not None:
        # Turning under an unevenly scaled parent takes a skew, which only the parent inverse holds.
        rest = local @ np.linalg.inv(np.array(obj.matrix_basis))
        obj.matrix_parent_inverse = Matrix((np.array(obj.matrix_parent_inverse) @ rest).tolist())
        return moved != "location"
    name = rotation_property(mode)
    turn, delta = matrices.rotation_of(change), delta_rotation(obj, mode)
    if name in keyed:
        name, rotation = f"delta_{name}", turn @ delta
    else:
        rotation = delta.T @ turn @ delta @ rotation_matrices(mode, np.array(getattr(obj, name)))
    setattr(obj, name, rotation_values(mode, rotation[None], np.array(getattr(obj, name)))[0])
    return moved != "location" or name.startswith("delta")
