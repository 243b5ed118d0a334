"""Parent a vehicle's objects without moving them, and put them back."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender.hierarchy import lineage
from ...properties.access import tumble_of

_WHOLE_PARENTS = ("OBJECT", "ARMATURE", "LATTICE")
"""The kinds of parent that carry a child by their own matrix."""


def mount_on(obj: Object, chassis: Object, body_type: str) -> None:
    """Set its body type, and remember the one that it had."""
    own = tumble_of(obj)
    own.mount.body_type = own.mount.body_type or own.body.type
    # An object that points to itself would never be freed.
    own.mount.chassis, own.body.type = None if obj == chassis else chassis, body_type


def reparent(obj: Object, parent: Object, chassis: Object) -> None:
    """Make `parent` the object's own. If that hung under the object, it is taken out first."""
    if obj in lineage(parent.parent):
        _move(parent, obj.parent, chassis)
    if obj.parent != parent or obj.parent_type != "OBJECT":
        _move(obj, parent, chassis)


def _move(obj: Object, parent: Object | None, chassis: Object) -> None:
    mount = tumble_of(obj).mount
    mount_on(obj, chassis, tumble_of(obj).body.type)
    if not mount.moved:
        mount.moved, mount.parent = True, obj.parent
        mount.parent_type, mount.parent_bone = obj.parent_type, obj.parent_bone
    set_parent(obj, parent)


def set_parent(obj: Object, parent: Object | None) -> None:
    """It stays where it is, and its keys keep their meaning."""
    _set_parent(obj, parent, _parent_space(obj))


def unmount(objects: list[Object]) -> None:
    """Give each its former parent and body type."""
    moved = [obj for obj in objects if tumble_of(obj).mount.moved]
    spaces = {obj: _parent_space(obj) for obj in moved}
    for obj in moved:  # All at once, or two that changed places would make a loop.
        obj.parent = None
    for obj in moved:
        mount = tumble_of(obj).mount
        former = mount.parent
        if former and (not former.users_collection or obj in lineage(former.parent)):
            former = None
        _set_parent(obj, former, spaces[obj], mount.parent_type, mount.parent_bone)
    for obj in objects:
        own = tumble_of(obj)
        own.body.type = own.mount.body_type or "NONE"
        own.mount.chassis = own.mount.parent = own.mount.wheel = own.wheel.chassis = None
        own.property_unset("mount")
        own.property_unset("wheel")


def is_displaced(obj: Object) -> bool:
    """Whether its keys would mean another place without its parent."""
    return not _is_identity(_parent_space(obj))


def _is_identity(space: Matrix) -> bool:
    return np.allclose(np.array(space), np.eye(4), atol=1e-5)


def _parent_space(obj: Any) -> Matrix:
    """What its location, rotation and scale, and their keys, are relative to."""
    if obj.parent is None:
        return Matrix.Identity(4)
    if obj.parent_type in _WHOLE_PARENTS:
        return obj.parent.matrix_world @ obj.matrix_parent_inverse
    return obj.matrix_world @ obj.matrix_basis.inverted_safe()


def _set_parent(obj: Any, parent: Any, space: Matrix, kind: str = "OBJECT", bone: str = "") -> None:
    obj.parent = parent
    if parent is None:
        if not _is_identity(space):
            obj.matrix_basis = space @ obj.matrix_basis
        return
    held = parent.pose.bones.get(bone) if kind == "BONE" and parent.pose else None
    obj.parent_type = "OBJECT" if kind == "BONE" and held is None else kind
    above = parent.matrix_world
    if held is not None:
        obj.parent_bone = bone
        above = above @ held.matrix @ Matrix.Translation((0, held.length, 0))
    elif obj.parent_type not in _WHOLE_PARENTS:  # Only Blender knows where the vertices are.
        obj.matrix_parent_inverse = Matrix.Identity(4)
        bpy.context.evaluated_depsgraph_get()
        above = _parent_space(obj)
    obj.matrix_parent_inverse = above.inverted_safe() @ space
