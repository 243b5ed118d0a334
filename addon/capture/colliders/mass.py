"""Weigh shapes and objects, as the solver does."""

import bpy
import numpy as np
from bpy.types import Object

from ....solver import Body3, Collider3, Shape3
from ....solver.shapes.shapes2 import Shape2
from ....solver.world.entity_definition import EntityDefinition
from ...blender import matrices
from ...blender.errors import SceneError, scene_errors
from ...blender.scene_settings import metres_per_unit
from ...properties.access import compound_children, is_active, is_compound_child, tumble_of
from .shapes import ShapeCache, ShapeFitter, has_shape

_MOST_REMEMBERED = 256
_fits: ShapeCache = {}
"""A panel asks on every redraw, and a hull is too slow to build that often."""


def volume_of(shape: Shape3 | Shape2) -> float:
    solid = EntityDefinition.of(Collider3(shape), Body3(density=1.0)).solid
    assert solid is not None
    return solid.mass


def mass_of(obj: Object) -> float:
    """In kg, as it now stands: of an active body with its parts, or of one part. Otherwise 0."""
    if not is_active(obj) and not is_compound_child(obj):
        return 0.0
    if len(_fits) > _MOST_REMEMBERED:
        _fits.clear()
    shapes = ShapeFitter(bpy.context.evaluated_depsgraph_get(), _fits)
    with_parts = is_active(obj) and tumble_of(obj).body.use_density
    with scene_errors():
        return sum(
            _own_mass(each, shapes)
            for each in [obj, *(compound_children(obj) if with_parts else ())]
        )


def _own_mass(obj: Object, shapes: ShapeFitter) -> float:
    body, scene = tumble_of(obj).body, bpy.context.scene
    if not body.use_density:
        return body.mass
    if not has_shape(obj):
        return 0.0
    assert scene is not None
    world = np.array(obj.matrix_world)[:3, :3]
    if not abs(np.linalg.det(world)) > 0:
        raise SceneError(f'The scale of "{obj.name}" is zero. Give it a scale on every axis', obj)
    stretch = matrices.rotation_of(world).T @ world * metres_per_unit(scene)
    return body.density * volume_of(shapes.fit(obj, stretch, dynamic=True).shape)
