"""Join two objects."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Floats
from ..basics.errors import SceneError
from ..basics.views import view_layer_of
from ..properties.access import is_body, tumble_of
from .bodies import can_be_body
from .placing import link


def add_joint(scene: Scene, a: Object, b: Object, kind: str = "BALL") -> Object:
    """A joint's Empty, placed where the two objects meet. One that is no body becomes active."""
    if a == b:
        raise SceneError(f'Cannot join "{a.name}" to itself. Choose two objects')
    for obj in (a, b):
        if not is_body(obj) and not can_be_body(obj):
            raise SceneError(f'"{obj.name}" cannot be a body, so it cannot be joined. Use a mesh')
    view_layer_of(scene).update()
    corners = np.array([_corners(a), _corners(b)])
    low, high = corners.min(axis=1), corners.max(axis=1)

    empty = bpy.data.objects.new(kind.title(), None)
    joint = tumble_of(empty).joint
    joint.type, joint.a, joint.b = kind, a, b
    # The middle of the bounds' overlap or, on an axis where they are apart, of their gap.
    empty.location = (low.max(axis=0) + high.min(axis=0)) / 2
    empty.empty_display_type = "ARROWS"
    empty.empty_display_size = (high - low).max(axis=1).min() / 3
    empty.show_in_front = True
    link(scene, empty)
    for obj in (a, b):
        if not is_body(obj):
            tumble_of(obj).body.type = "ACTIVE"
    return empty


def _corners(obj: Object) -> Floats:
    matrix = np.array(obj.matrix_world)
    return np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]
