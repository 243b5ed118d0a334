"""Join two objects, or pin one to the world."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Floats
from ..basics.errors import SceneError
from ..basics.views import on_first_frame
from ..properties.access import has_collider, parts_of, tumble_of
from ..properties.joint import JOINT_TYPES, TWO_ENDED
from .bodies import can_be_body
from .placing import link


def add_joint(scene: Scene, a: Object | None, b: Object | None, kind: str = "BALL") -> Object:
    """A joint's Empty, placed where the two objects meet on the first frame.

    A side of None is the world, and the Empty is then at the other's origin. An object that is no
    body becomes active.
    """
    labels = {identifier: label for identifier, label, *_ in JOINT_TYPES[1:]}
    sides = [obj for obj in (a, b) if obj is not None]
    if not sides:
        raise SceneError("Cannot join the world to itself. Choose an object")
    name = sides[0].name
    if kind not in labels:
        raise SceneError(f'Cannot join "{name}" by {kind!r}. Choose from {", ".join(labels)}')
    if a == b:
        raise SceneError(f'Cannot join "{name}" to itself. Choose two objects')
    for obj in sides:
        if not has_collider(obj) and not can_be_body(obj):
            raise SceneError(f'"{obj.name}" cannot be a body, so it cannot be joined. Use a mesh')
    with on_first_frame(scene):
        pivot, size = _site(sides, kind)

    empty = bpy.data.objects.new(labels[kind], None)
    joint = tumble_of(empty).joint
    joint.type, joint.a, joint.b = kind, a, b
    empty.location = pivot.tolist()
    empty.empty_display_type = "ARROWS"
    empty.empty_display_size = size / 3
    empty.show_in_front = True
    link(scene, empty)
    for obj in sides:
        if not has_collider(obj):
            tumble_of(obj).body.type = "ACTIVE"
    return empty


def _site(sides: list[Object], kind: str) -> tuple[Floats, float]:
    """Where the pivot goes, and the size of the smaller side."""
    low, high = np.array([_bounds(obj) for obj in sides]).swapaxes(0, 1)
    size = float((high - low).max(axis=1).min())
    # The middle of the bounds' overlap or, on an axis where they are apart, of their gap.
    middle = (low.max(axis=0) + high.min(axis=0)) / 2
    if kind == "WHEEL":  # Anywhere but at its middle, a wheel would wobble.
        return _corners(sides[-1]).mean(axis=0), size
    if len(sides) == 2:
        return middle, size
    if kind in TWO_ENDED:  # The other end is the body's centre, so it needs room to hang.
        return middle + np.array((0, 0, 2 * size)), size
    return np.array(sides[0].matrix_world.translation), size


def _bounds(obj: Object) -> tuple[Floats, Floats]:
    corners = np.concatenate([_corners(piece) for piece in (obj, *parts_of(obj))])
    return corners.min(axis=0), corners.max(axis=0)


def _corners(obj: Object) -> Floats:
    matrix = np.array(obj.matrix_world)
    return np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]
