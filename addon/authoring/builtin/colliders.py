"""A built-in collision shape, and the point on which it balances."""

from typing import Any

import numpy as np

from ....solver.algebra.arrays import Floats
from ...blender.actions import animated_paths
from ...blender.meshes import box_corners, points_and_triangles
from ...properties.access import tumble_of
from .notes import Notes

_PRIMITIVES = ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE")
_NEAR = 0.01
"""As a share of the object's size."""
_MOST_FACES = 300
"""Of those tried for a hollow."""
_ADDING_MODIFIERS = frozenset(
    {"ARRAY", "BOOLEAN", "MASK", "MIRROR", "NODES", "SCREW", "SKIN", "SOLIDIFY", "SUBSURF"}
)


def compound_root(obj: Any) -> Any:
    """The body whose compound shape this one is in, or else itself."""
    above = obj.parent.rigid_body if obj.parent else None
    return compound_root(obj.parent) if above and above.collision_shape == "COMPOUND" else obj


def is_scenery(obj: Any) -> bool:
    """Whether nothing can push it. A mass of 0 is endless to the built-in. A mesh that is never let
    go counts too, since only scenery can keep its own faces."""
    old = obj.rigid_body
    if old.type == "PASSIVE" or old.mass == 0:
        return True
    keyed = animated_paths(obj)
    is_led = old.kinematic and "rigid_body.kinematic" not in keyed
    is_frozen = not old.enabled and "rigid_body.enabled" not in keyed
    return old.collision_shape == "MESH" and (is_led or is_frozen)


def convert_shape(obj: Any, notes: Notes) -> None:
    old, collider = obj.rigid_body, tumble_of(obj).collider
    kind, corners = old.collision_shape, np.array(obj.bound_box)
    moves = not is_scenery(compound_root(obj))
    if kind in _PRIMITIVES:
        collider.shape = kind
        _note_misfit(obj, corners, notes)
    elif kind == "COMPOUND" and (children := _compound_children(obj)):
        corners = _hide_own_collider(obj, children)
    elif kind == "MESH" and not moves:
        collider.shape = "MESH"
    else:
        collider.shape = "CONCAVE" if kind == "MESH" and not _is_convex(obj) else "HULL"
    if collider.shape == "CONCAVE":
        notes.add(obj, "a moving Mesh shape became Concave, which is cut into convex pieces")
    if kind == "COMPOUND" and collider.shape == "HULL":
        notes.add(obj, "a Compound Parent with no children became a Convex Hull")
    if old.use_margin and old.collision_margin > 0:
        notes.add(obj, "the Collision Margin is dropped, so surfaces touch with no gap")
    if kind in ("CONVEX_HULL", "MESH") and _ignores_modifiers(obj):
        notes.add(obj, "the collider now includes the modifiers that its Source left out")
    if moves and compound_root(obj) == obj:
        _set_center_of_mass(obj, corners, notes)


def _note_misfit(obj: Any, corners: Floats, notes: Notes) -> None:
    size, kind = np.ptp(corners, axis=0), obj.rigid_body.collision_shape
    if np.abs(corners.mean(axis=0)).max() > _NEAR * size.max():
        notes.add(obj, "the collider was centred on the origin, and now fits the mesh")
    x, y, z = size * np.abs(obj.matrix_world.to_scale())
    lying = abs(x - y) > 0.05 * max(x, y) or (kind == "CAPSULE" and z < 0.95 * x)
    if kind in ("CAPSULE", "CYLINDER", "CONE") and lying:
        notes.add(obj, "the collider stood along Z, and now takes the axis that fits the mesh")


def _compound_children(obj: Any) -> list[Any]:
    """The objects that give a compound its shapes."""
    found = []
    for child in obj.children:
        if old := child.rigid_body:
            found += _compound_children(child) if old.collision_shape == "COMPOUND" else [child]
    return found


def _hide_own_collider(obj: Any, children: list[Any]) -> Floats:
    """A compound parent's own mesh touches nothing, so hide its collider inside a child.

    Returns the corners of the children's bounds, in the parent's coordinates.
    """
    into = obj.matrix_world.inverted_safe()
    boxes = [box_corners(child, into @ child.matrix_world) for child in children]
    thickest = max(boxes, key=lambda box: np.ptp(box, axis=0).min())
    width = np.ptp(thickest, axis=0)
    collider = tumble_of(obj).collider
    collider.shape, collider.use_size = "BOX", True
    collider.size = np.maximum(width, _NEAR * width.max()) / 10
    collider.offset = thickest.mean(axis=0) - np.mean(obj.bound_box, axis=0)
    return np.concatenate(boxes)


def _set_center_of_mass(obj: Any, corners: Floats, notes: Notes) -> None:
    """The built-in balances a body on its origin, and centres a primitive there."""
    body, kind = tumble_of(obj).body, obj.rigid_body.collision_shape
    low, high = corners.min(axis=0), corners.max(axis=0)
    near = _NEAR * (high - low)
    if kind in _PRIMITIVES:
        body.use_center_of_mass = kind == "CONE"
        body.center_of_mass = (low + high) / 2
    elif ((low < -near) & (high > near) | (near == 0)).all():
        body.use_center_of_mass = kind == "COMPOUND" or not _is_centred(obj, near)
        body.center_of_mass = (0, 0, 0)
    else:
        notes.add(
            obj,
            "balanced on an origin at or beyond its edge, and now on its true centre. "
            "Tick Set Center of Mass to go back",
        )


def _is_centred(obj: Any, near: Floats) -> bool:
    points = points_and_triangles(obj.data)[0]
    middles = (points.mean(axis=0), np.mean(obj.bound_box, axis=0)) if len(points) else ()
    return all((np.abs(middle) <= near / 10).all() for middle in middles)


def _is_convex(obj: Any) -> bool:
    if any(item.show_viewport for item in obj.modifiers) or obj.data.shape_keys:
        return False
    points, triangles = points_and_triangles(obj.data)
    if not len(triangles):
        return True
    a, b, c = points[triangles[:: 1 + len(triangles) // _MOST_FACES]].swapaxes(0, 1)
    slack = _NEAR * np.ptp(points, axis=0).max()
    for corner, normal in zip(a, np.cross(b - a, c - a), strict=True):
        heights = points @ normal - corner @ normal
        if min(heights.max(), -heights.min()) > slack * np.linalg.norm(normal):
            return False
    return _is_closed(triangles)


def _is_closed(triangles: Any) -> bool:
    """An open bowl has all its points behind every face, too."""
    edges = np.sort(np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=-1).reshape(-1, 2))
    return bool(np.unique(edges, axis=0, return_counts=True)[1].min() > 1)


def _ignores_modifiers(obj: Any) -> bool:
    kinds = {item.type for item in obj.modifiers if item.show_viewport}
    source = obj.rigid_body.mesh_source
    return bool(kinds if source == "BASE" else source == "DEFORM" and kinds & _ADDING_MODIFIERS)
