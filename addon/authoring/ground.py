"""Make the ground under something solid, or add a floor."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...solver.algebra.arrays import Floats
from ..blender.evaluation import on_first_frame, scene_context, scene_of
from ..blender.meshes import box_corners, new_mesh
from ..blender.ray_casts import DOWN, cast_ray
from ..blender.scene_settings import plane_of
from ..blender.tri_mesh import TriMesh
from ..properties.access import (
    armatures_of,
    character_objects,
    chassis_of,
    has_collider,
    is_simulated,
    is_vehicle,
    pose_bones,
    tumble_of,
    wheels_of,
)
from .bodies import can_be_body, set_body_type
from .linking import link
from .object_meshes import object_mesh

# These are in sizes of what stands on the ground.
_NEAR = 0.05
_LEAST_TILE, _LEAST_GROUND, _FLOOR = 0.5, 2.0, 100.0
_FOOTPRINT = np.array([(0.5, 0.5), (0.1, 0.1), (0.1, 0.9), (0.9, 0.1), (0.9, 0.9), (-0.1, 0.4)])


def make_ground(objects: Iterable[Object]) -> list[Object]:
    """Make the scenery under the objects passive, with all the flat scenery that adjoins it.

    With too little under them, a floor is added. Returns what has become passive, which in 2D, or
    if things do not fall straight down, is nothing.
    """
    if not (standing := whole_of(objects)):
        return []
    scene = scene_of(next(iter(standing)))
    if plane_of(scene) or not scene.use_gravity or any(scene.gravity[:2]) or scene.gravity.z >= 0:
        return []
    with scene_context(scene, standing), on_first_frame(scene):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        box = _box(np.concatenate([_points(obj, depsgraph) for obj in standing]))
        if not 0 < (size := np.ptp(box, axis=0).max()) < np.inf:
            return []
        ignored = standing | non_scenery(scene)
        scenery = (obj for obj in scene.objects if obj not in ignored and obj.visible_get())
        boxes = {obj: _box(box_corners(obj)) for obj in scenery if can_be_body(obj)}
        # A ray that passes through their soles also passes what those rest on.
        bases = [obj for obj, own in boxes.items() if _rests_on(box, own, size)]
        ground = _with_adjoining([*_under(depsgraph, box, ignored), *bases], boxes, box)
        # A type that the artist has set is kept, even if it is None.
        made = [obj for obj in ground if not tumble_of(obj).body.is_property_set("type")]
        whole = _box(np.concatenate([boxes.get(obj, box) for obj in ground] or [box]))
        if np.ptp(whole, axis=0).max() < _LEAST_GROUND * size and set(ground) <= set(boxes):
            made.append(_add_floor(scene, whole, size))
    return set_body_type(made, "PASSIVE")


def whole_of(objects: Iterable[Object]) -> set[Object]:
    """With their children, skins and wheels."""
    tops = list(objects)
    tops += [wheel for obj in tops if is_vehicle(obj) for wheel in wheels_of(obj)]
    return {each for top in tops for each in character_objects(top)}


def non_scenery(scene: Scene) -> set[Object]:
    """What moves, and what only the viewport shows."""
    return {
        obj
        for obj in scene.objects
        if is_simulated(obj)
        or chassis_of(obj)
        or armatures_of(obj)
        or obj.parent_type == "BONE"
        or (obj.hide_render and not has_collider(obj))
    }


def _points(obj: Object, depsgraph: Depsgraph) -> Floats:
    if mesh := object_mesh(obj, depsgraph):
        return mesh.points
    heads = [obj.matrix_world @ bone.head for bone in pose_bones(obj) if bone.bone.use_deform]
    return np.array(heads).reshape(-1, 3)


def _box(points: Floats) -> Floats:
    """(2, 3)"""
    return np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else np.zeros((2, 3))


def _under(depsgraph: Depsgraph, box: Floats, ignored: set[Object]) -> Iterator[Object]:
    listed: Any = depsgraph.object_instances
    instancers = {each.object.original: each.parent.original for each in listed if each.parent}
    for x, y in box[0, :2] + _FOOTPRINT * np.ptp(box, axis=0)[:2]:
        start, passed = (x, y, box[:, 2].mean()), set(ignored)
        while hit := cast_ray(depsgraph, start, DOWN, passed):
            passed.add(hit.obj)
            above = cast_ray(depsgraph, start, -DOWN, ignored)
            if hit.normal.z > 0 or not above or above.obj != hit.obj:  # Not a box of fog.
                yield hit.obj if hit.obj.visible_get() else instancers.get(hit.obj, hit.obj)
                break


def _rests_on(box: Floats, base: Floats, size: float) -> bool:
    is_over = (np.maximum(box[0], base[0]) < np.minimum(box[1], base[1]))[:2].all()
    return bool(is_over and abs(base[1, 2] - box[0, 2]) < _NEAR * size)


def _with_adjoining(seeds: list[Object], boxes: dict[Object, Floats], box: Floats) -> list[Object]:
    """The tiles of a road, and the ramps on a floor. What is upright or small is left out."""
    size, middle, found = np.ptp(box, axis=0).max(), box.mean(axis=0), list(dict.fromkeys(seeds))
    objects, (lows, highs) = list(boxes), np.reshape([*boxes.values()], (-1, 2, 3)).swapaxes(0, 1)
    spans = highs - lows
    is_left = spans[:, :2].min(axis=1) > np.maximum(spans[:, 2], _LEAST_TILE * size)
    is_left &= ~((lows < middle) & (middle < highs)).all(axis=1)
    for obj in found:  # It grows.
        low, high = boxes.get(obj, box)
        touches = is_left & (np.maximum(lows - high, low - highs) < _NEAR * size).all(axis=1)
        is_left &= ~touches
        found += [objects[index] for index in np.flatnonzero(touches)]
    return list(dict.fromkeys(found))


def _add_floor(scene: Scene, box: Floats, size: float) -> Object:
    """On Blender's grid, unless they reach below that."""
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * _FLOOR * size / 2
    mesh = new_mesh("Floor", TriMesh(corners, np.array([(0, 1, 2), (0, 2, 3)])))
    floor = bpy.data.objects.new("Floor", mesh)
    floor.location = *box.mean(axis=0)[:2], box[0, 2] if box[0, 2] < -_NEAR * size else 0.0
    link(scene, floor)
    return floor
