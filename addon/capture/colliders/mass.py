"""Weigh objects, as the solver does."""

import bpy
import numpy as np
from bpy.types import Object

from ....solver.world.entity_definition import EntityDefinition
from ...blender import matrices
from ...blender.errors import ProblemLog, SceneError, scene_errors
from ...blender.evaluation import keeping_unkeyed, scene_of
from ...blender.scene_settings import metres_per_unit
from ...blender.time_slicing import run_to_end
from ...properties.access import compound_children, is_active, is_compound_child, tumble_of
from ..evaluation import evaluate_scene
from ..pieces.build import standing_bodies
from ..pieces.modes import may_split
from ..pieces.reading import read_pieces
from .mesh_volume import volume_of
from .shapes import ShapeCache, ShapeFitter, has_shape

_MOST_REMEMBERED = 256
_fits: ShapeCache = {}
"""A panel asks on every redraw, and a hull is too slow to build that often."""


def mass_of(obj: Object) -> float:
    """In kg, as it now stands: of an active body with its parts or pieces, or of one part.
    Otherwise 0."""
    if not is_active(obj) and not is_compound_child(obj):
        return 0.0
    if may_split(obj) and (total := _mass_of_pieces(obj)) is not None:
        return total
    if len(_fits) > _MOST_REMEMBERED:
        _fits.clear()
    shapes = ShapeFitter(bpy.context.evaluated_depsgraph_get(), _fits)
    with_parts = is_active(obj) and tumble_of(obj).body.use_density
    with scene_errors():
        return sum(
            _own_mass(each, shapes)
            for each in [obj, *(compound_children(obj) if with_parts else ())]
        )


def _mass_of_pieces(obj: Object) -> float | None:
    scene, problems = scene_of(obj), ProblemLog()
    with scene_errors(), keeping_unkeyed(), evaluate_scene(scene, [obj]) as depsgraph:
        if not (pieces := run_to_end(read_pieces(scene, [obj], problems)).get(obj)):
            return None
        builder = standing_bodies(scene, obj, pieces, ShapeFitter(depsgraph, _fits))
        solids = (
            EntityDefinition.of(each.collider, each.body).solid for each in builder.shot.bodies
        )
        return sum(each.mass for each in solids if each)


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
