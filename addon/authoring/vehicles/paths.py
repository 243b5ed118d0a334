"""Give a vehicle a path."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...blender.evaluation import on_first_frame, scene_of
from ...blender.scene_settings import plane_of
from ...properties.access import chassis_of, is_vehicle, tumble_of
from ..linking import link
from .discs import patches_of
from .make import wheel_layout
from .model import check_vehicle
from .tracks import road_wheels

_BEND = np.array([(0, 0), (5, 0), (10, 2), (15, 2)])
"""Ahead and to the left, in lengths of the vehicle."""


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
        axes, discs = wheel_layout(chassis)
    discs = road_wheels(discs, axes[2])
    patches = patches_of(discs, axes[2])
    length = np.ptp(patches @ axes[0]) + 4 * discs[0].radius
    places = _BEND * (1, plane_of(scene) is None) * length @ axes[:2]
    data: Any = bpy.data.curves.new(f"{chassis.name} Path", "CURVE")
    data.dimensions = "3D"
    points = data.splines.new("BEZIER").bezier_points
    points.add(len(_BEND) - 1)
    for point, place in zip(points, places, strict=True):
        point.handle_left_type = point.handle_right_type = "FREE"
        reach = axes[0] * 2 * length
        point.co, point.handle_left, point.handle_right = place, place - reach, place + reach
        point.handle_left_type = point.handle_right_type = "ALIGNED"
    curve = bpy.data.objects.new(data.name, data)
    curve.location = patches.mean(axis=0)
    link(scene, curve)
    tumble_of(chassis).vehicle.path = curve
    return curve
