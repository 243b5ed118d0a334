"""Join two objects."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Floats
from ..basics.errors import SceneError
from ..basics.views import view_layer_of
from ..properties.access import has_collider, parts_of, tumble_of
from ..properties.joint import JOINT_TYPES
from .bodies import can_be_body
from .placing import link


def add_joint(scene: Scene, a: Object, b: Object, kind: str = "BALL") -> Object:
    """A joint's Empty, placed where the two objects meet. One that is no body becomes active."""
    labels = {identifier: label for identifier, label, *_ in JOINT_TYPES[1:]}
    if kind not in labels:
        raise SceneError(f'Cannot join "{a.name}" by {kind!r}. Choose from {", ".join(labels)}')
    if a == b:
        raise SceneError(f'Cannot join "{a.name}" to itself. Choose two objects')
    for obj in (a, b):
        if not has_collider(obj) and not can_be_body(obj):
            raise SceneError(f'"{obj.name}" cannot be a body, so it cannot be joined. Use a mesh')
    view_layer_of(scene).update()
    low, high = np.array([_bounds(a), _bounds(b)]).swapaxes(0, 1)

    empty = bpy.data.objects.new(labels[kind], None)
    joint = tumble_of(empty).joint
    joint.type, joint.a, joint.b = kind, a, b
    # The middle of the bounds' overlap or, on an axis where they are apart, of their gap.
    empty.location = (low.max(axis=0) + high.min(axis=0)) / 2
    if kind == "WHEEL":  # Anywhere but at its middle, a wheel would wobble.
        empty.location = _corners(b).mean(axis=0)
    empty.empty_display_type = "ARROWS"
    empty.empty_display_size = (high - low).max(axis=1).min() / 3
    empty.show_in_front = True
    link(scene, empty)
    for obj in (a, b):
        if not has_collider(obj):
            tumble_of(obj).body.type = "ACTIVE"
    return empty


def _bounds(obj: Object) -> tuple[Floats, Floats]:
    corners = np.concatenate([_corners(piece) for piece in (obj, *parts_of(obj))])
    return corners.min(axis=0), corners.max(axis=0)


def _corners(obj: Object) -> Floats:
    matrix = np.array(obj.matrix_world)
    return np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]
