"""A few points of an object's data. Set Origin and Apply leave them in place in the world."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....solver.algebra.arrays import Floats
from ...basics import matrices
from ...basics.actions import animated_paths
from ...properties.access import PENCIL_TYPES

COUNT = 8
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
# Even steps would follow a diagonal of a grid.
_SHARES = (np.linspace(0, 1, COUNT) ** 1.3).tolist()


def landmarks(obj: Any) -> Floats | None:
    """(COUNT, 3) in its own space. An object without points borrows those of a child."""
    if (found := _own_landmarks(obj)) is not None:
        return found
    still = (each for each in obj.children if not animated_paths(each))
    for child in (each for each in still if each.parent_type == "OBJECT"):
        if (found := landmarks(child)) is not None:
            local = child.matrix_parent_inverse @ child.matrix_basis
            return matrices.transform(np.array(local), found)
    return None


def _own_landmarks(obj: Any) -> Floats | None:
    data = obj.data
    if obj.type == "MESH":
        return _picked(data.vertices, "co")
    if obj.type in ("CURVE", "SURFACE"):
        splines = data.splines
        handles = [at.handle_left for each in splines for at in each.bezier_points]
        points = [at.co for each in splines for at in each.bezier_points or each.points]
        return _picked(points + handles)
    if obj.type == "FONT":
        found = _picked(getattr(obj.to_mesh(), "vertices", ()), "co")
        obj.to_mesh_clear()
        return found
    if obj.type == "ARMATURE":
        return _picked([end for each in data.bones for end in (each.head_local, each.tail_local)])
    if obj.type == "META":
        return _picked(data.elements, "co")
    if obj.type == "LATTICE":
        return _picked(data.points, "co_deform")
    if obj.type in PENCIL_TYPES:
        frame: Any = next((frame for layer in data.layers for frame in layer.frames), None)
        if hasattr(frame, "strokes"):
            return _picked([at for each in frame.strokes for at in each.points], "co")
        data = frame and frame.drawing
    position = getattr(data, "attributes", {}).get("position")
    return _picked(position.data, "vector") if position else None


def _picked(items: Sequence[Any], name: str = "") -> Floats | None:
    last = len(items) - 1
    if last < 0:
        return None
    picked = (items[round(share * last)] for share in _SHARES)
    return np.array([(getattr(item, name) if name else item)[:3] for item in picked])
