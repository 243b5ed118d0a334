"""Give a vehicle a path."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.centre_lines import (
    centre_lines,
    is_lap,
    line_length,
    longest_first,
    nearest_shares,
    point_at,
)
from ...blender.errors import SceneError
from ...blender.evaluation import on_first_frame, scene_context, scene_of, view_layer_of
from ...blender.ray_casts import DOWN, cast_ray
from ...blender.scene_settings import frame_rate, metres_per_unit, plane_of, range_of
from ...properties.access import chassis_of, is_vehicle, tumble_of
from ..ground import non_scenery
from ..linking import link
from .circuits import find_circuit
from .discs import patches_of
from .make import wheel_layout
from .model import check_vehicle
from .tracks import road_wheels

_BEND = np.array([(0, 0), (5, 0), (10, 2), (15, 2)])
"""Ahead and to the left, in lengths of the vehicle."""
_OVAL = np.array([(0, 0), (1, 0), (2, 1), (1, 2), (0, 2), (-1, 2), (-2, 1), (-1, 0)])
_OVAL_SIZES, _SHORTEST_LAP = (3.0, 2.2, 1.5), 6.0
"""In lengths of the vehicle: the radii of an oval's ends, and the length of a curve."""
_GRAVITY, _LEGS, _SPARE = 9.81, 200, 1.2


def vehicle_of(obj: Object) -> Object | None:
    """The chassis that it belongs to, or the first one whose path it is."""
    if (chassis := chassis_of(obj)) is not None or obj.type != "CURVE":
        return chassis
    vehicles = filter(is_vehicle, scene_of(obj).objects)
    return next((each for each in vehicles if tumble_of(each).vehicle.path == obj), None)


def add_path(chassis: Object) -> Object:
    """A curve on the road, from under the vehicle and out past its nose, for it to follow."""
    check_vehicle(chassis)
    scene = scene_of(chassis)
    with on_first_frame(scene):
        start, axes, length = _stance(chassis)
    places = _BEND * (1, plane_of(scene) is None) * length @ axes[:2]
    curve: Any = _new_path(chassis, start, places)
    for point, place in zip(curve.data.splines[0].bezier_points, places, strict=True):
        point.handle_left_type = point.handle_right_type = "FREE"
        reach = axes[0] * 2 * length
        point.handle_left, point.handle_right = place - reach, place + reach
        point.handle_left_type = point.handle_right_type = "ALIGNED"
    tumble_of(chassis).vehicle.path = curve
    return curve


def add_lap(chassis: Object) -> Object:
    """A closed path for it to follow: a curve that it stands on, else the middle of the circuit
    that it stands on, else an oval. The frame range is lengthened to hold a lap."""
    check_vehicle(chassis)
    scene = scene_of(chassis)
    if plane_of(scene):
        raise SceneError(f'"{chassis.name}" cannot turn round in 2D. Use Add Path', chassis)
    with scene_context(scene, [chassis]), on_first_frame(scene):
        start, axes, length = _stance(chassis)
        curve = _closed_curve_at(scene, start, length)
        if curve is None:
            ground = bpy.context.evaluated_depsgraph_get(), non_scenery(scene)
            points = find_circuit(*ground, start, axes, length)
            points = _oval(*ground, start, axes[:2] * length) if points is None else points
            curve = _new_path(chassis, start, points - start, is_closed=True)
        tumble_of(chassis).vehicle.path = curve
        view_layer_of(scene).update()
        frames = math.ceil(_lap_time(chassis, _line_of(curve)) * frame_rate(scene))
    span = range_of(scene)
    span.frame_end = max(span.frame_end, span.frame_start + frames)
    return curve


def _stance(chassis: Object) -> tuple[Floats, Floats, float]:
    """The ground under its middle, its forward, left and up in rows, and its length."""
    axes, discs = wheel_layout(chassis)
    discs = road_wheels(discs, axes[2])
    patches = patches_of(discs, axes[2])
    return patches.mean(axis=0), axes, np.ptp(patches @ axes[0]) + 4 * discs[0].radius


def _new_path(chassis: Object, start: Floats, places: Floats, *, is_closed: bool = False) -> Object:
    data: Any = bpy.data.curves.new(f"{chassis.name} Path", "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new("BEZIER")
    spline.use_cyclic_u = is_closed
    spline.bezier_points.add(len(places) - 1)
    for point, place in zip(spline.bezier_points, places, strict=True):
        point.co, point.handle_left_type, point.handle_right_type = place, "AUTO", "AUTO"
    curve = bpy.data.objects.new(data.name, data)
    curve.location = start.tolist()
    link(scene_of(chassis), curve)
    return curve


def _line_of(curve: Object) -> Floats:
    lines = longest_first(centre_lines(curve), np.array(curve.matrix_world))
    return lines[0] if lines else np.zeros((1, 3))


def _closed_curve_at(scene: Scene, start: Floats, length: float) -> Object | None:
    """The nearest that is long enough for a lap, such as the one that a road was built along."""
    gaps = {}
    for curve in [obj for obj in scene.objects if obj.type == "CURVE" and not chassis_of(obj)]:
        if line_length(line := _line_of(curve)) > _SHORTEST_LAP * length and is_lap(line):
            nearest = point_at(line, nearest_shares(line, start, 0.0)[0])
            gaps[curve] = float(np.linalg.norm(nearest - start))
    return min(
        (each for each in gaps if gaps[each] < 2 * length), key=gaps.__getitem__, default=None
    )


def _oval(depsgraph: Depsgraph, ignored: set[Object], start: Floats, axes: Floats) -> Floats:
    """The largest that stays on the ground. The `axes` are as long as the vehicle."""
    ovals = [start + _OVAL * (size, size * side) @ axes for size in _OVAL_SIZES for side in (1, -1)]
    lift = -np.array(DOWN) * np.linalg.norm(axes[0])
    for oval in ovals:
        wider = oval + matrices.unit(oval - oval.mean(axis=0)) * lift[2]
        if all(cast_ray(depsgraph, point + lift, DOWN, ignored) for point in wider):
            return oval
    return ovals[0]


def _lap_time(chassis: Object, line: Floats) -> float:
    """In seconds, at the most. The driver slows for bends, and takes time to get going."""
    vehicle, scene = tumble_of(chassis).vehicle, scene_of(chassis)
    shares = np.linspace(0, 1, _LEGS + 1)
    legs = matrices.unit(np.diff([point_at(line, share) for share in shares], axis=0))
    turns, leg = np.linalg.norm(legs - np.roll(legs, 1, axis=0), axis=1), line_length(line) / _LEGS
    grip = vehicle.cornering * vehicle.grip * _GRAVITY / metres_per_unit(scene)
    if not vehicle.speed or not grip:
        return 0.0
    seconds = np.maximum(leg / abs(vehicle.speed), np.sqrt(leg * turns / grip)).sum()
    return float(_SPARE * (seconds + abs(vehicle.speed) / grip))
