"""Vehicles that are broken, or would not do what they are told."""

from typing import Any

import numpy as np
from bpy.types import Object

from ....solver import Route, ShotVehicle
from ....solver.algebra.arrays import Floats
from ...authoring.vector_math import distance_to_segment
from ...authoring.vehicles.discs import Disc, patches_of
from ...authoring.vehicles.model import jointed_objects
from ...authoring.vehicles.planar import check_side_view
from ...authoring.vehicles.tracks import RAISED
from ...authoring.vehicles.wheels import axles_of, check_sizes, nose_of
from ...blender import matrices
from ...blender.errors import ProblemLog, SceneError
from ...properties.access import is_active, is_vehicle, tumble_of
from ..shot_builder import ShotBuilder

_SIDE_ON = np.cos(np.radians(1))
_CRABBING = np.sin(np.radians(3))


def whole_vehicles(objects: list[Object], problems: ProblemLog) -> dict[Object, list[Object]]:
    """Each chassis among a scene's objects, with its wheels."""
    vehicles: dict[Object, list[Object]] = {obj: [] for obj in objects if is_vehicle(obj)}
    for obj in objects:
        chassis = tumble_of(obj).wheel.chassis
        if chassis in vehicles:
            vehicles[chassis].append(obj)
        elif chassis is not None and is_active(obj) and is_vehicle(chassis):
            message = (
                f'"{obj.name}" is a wheel of "{chassis.name}", which is not in this scene. '
                "Delete it, set its body type to None, or use Make Vehicle with another chassis"
            )
            problems.add_error(SceneError(message, obj))
    for chassis, wheels in vehicles.items():
        if any(map(is_active, [chassis, *wheels])):
            with problems.collecting(chassis, *wheels):
                _check(chassis, wheels)
    return {chassis: wheels for chassis, wheels in vehicles.items() if is_active(chassis)}


def _check(chassis: Object, wheels: list[Object]) -> None:
    count = max(tumble_of(chassis).vehicle.wheel_count, 2)
    if len(wheels) < count:
        raise SceneError(
            f'The vehicle "{chassis.name}" has {len(wheels)} of its {count} wheels. '
            "Select it with the wheels that it is to have, and use Make Vehicle again",
            chassis,
        )
    if chassis in wheels:
        raise SceneError(
            f'"{chassis.name}" is its own wheel. Use Remove Vehicle and make it again', chassis
        )
    for obj in (chassis, *wheels):
        if not is_active(obj):
            raise SceneError(
                f'"{obj.name}" must be an active body, as a part of the vehicle "{chassis.name}". '
                "Make it active, or use Remove Vehicle",
                obj,
            )


def check_side_on(builder: ShotBuilder, chassis: Object, left: Floats, scene: Any) -> None:
    check_side_view(scene, chassis)
    if builder.plane is not None and abs(left[builder.plane.depth]) < _SIDE_ON:
        raise SceneError(
            f'The vehicle "{chassis.name}" must be seen from the side in a 2D scene. Turn it to '
            f"drive along the {builder.shot.plane} plane, or choose another plane. If you have "
            "applied its rotation, use Make Vehicle again",
            chassis,
        )


def warn_of_wheels(
    builder: ShotBuilder, chassis: Object, discs: list[Disc], forward: Floats, up: Floats
) -> None:
    is_tracked = tumble_of(chassis).vehicle.preset == "TRACKED"
    if not is_tracked and not any(tumble_of(disc.obj).wheel.use_radius for disc in discs):
        check_sizes(discs, forward)
    if nose_of(discs) @ forward < 0 or all(abs(disc.axis @ forward) > _CRABBING for disc in discs):
        builder.warn(
            chassis,
            f'"{chassis.name}" does not face the way that its wheels do, as after applying its '
            "rotation. Use Make Vehicle again",
        )
    bottoms = patches_of(discs, up) @ up
    for disc, gap in zip(discs, bottoms - np.median(bottoms), strict=True):
        if gap > RAISED * disc.radius:
            builder.warn(
                disc.obj,
                f'The wheel "{disc.obj.name}" is higher than the others, so '
                f'"{chassis.name}" will not rest as it was modelled. Lower it',
            )
    family = [chassis, *chassis.children_recursive]
    if len(axles_of(discs, forward)) == 1 and jointed_objects(chassis).isdisjoint(family):
        builder.warn(
            chassis,
            f'"{chassis.name}" has one axle and no joint, so it tips. Hitch it with a Ball joint',
        )


def warn_of_heading(
    builder: ShotBuilder, chassis: Object, route: Route, patches: Floats, forward: Floats
) -> None:
    """A curve does not show its direction, so one that stands on it backwards is likely a slip."""
    points = np.array(route.points)
    gaps = distance_to_segment(patches.mean(axis=0), points[:-1], points[1:])
    near = gaps < min(gaps.min() + 1e-3, np.ptp(patches, axis=0).max() / 2)
    if near.any() and (matrices.unit(np.diff(points, axis=0)[near]) @ forward < -0.7).all():
        builder.warn(
            chassis,
            f'"{chassis.name}" faces against its path, so it turns round first. If it should not, '
            "use Flip Forward, or Switch Direction on the curve in Edit Mode",
        )


def warn_of_idle_controls(
    builder: ShotBuilder, chassis: Object, entry: ShotVehicle, controls: dict[str, Floats]
) -> None:
    def warn(fault: str) -> None:
        builder.warn(chassis, f'"{chassis.name}" {fault}')

    has_path, can_steer = tumble_of(chassis).vehicle.path is not None, builder.plane is None
    follows, has_speed = has_path and controls["follow_path"].any(), controls["speed"].any()
    pulls, steers = controls["throttle"].any(), can_steer and controls["steering"].any()
    if follows and not has_speed and entry.marks is None:
        warn("has a path, but its Speed is zero, so it stays put. Give it a Speed")
    if has_speed and not has_path and not pulls:
        warn("has a Speed but no path. Choose one, or use Throttle")
    if not has_path and controls["drift_angle"].any():
        warn("has a Drift Angle but no path to hold it along. Choose one")
    if has_path and controls["follow_path"].all() and (pulls or steers):
        warn("follows its path, and not Throttle or Steering. Key Follow Path off for those")
    if (follows or pulls) and not any(wheel.driven for wheel in entry.wheels):
        warn("has no driven wheel. Turn Driven on for some")
    has_steering = entry.spec.tracked or any(wheel.steered for wheel in entry.wheels)
    if can_steer and (follows or steers) and not has_steering:
        warn("has no steered wheel. Turn Steered on for some")
