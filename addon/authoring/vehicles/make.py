"""Make, turn round and remove a vehicle."""

from collections.abc import Iterable
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Floats
from ....solver.algebra.checks import LARGEST
from ...blender.errors import SceneError
from ...blender.evaluation import on_first_frame, scene_context, scene_of
from ...blender.hierarchy import lineage
from ...blender.object_types import has_geometry
from ...blender.scene_settings import metres_per_unit, plane_of
from ...properties.access import chassis_of, has_collider, tumble_of, wheels_of
from ...properties.baked_values import TRACK_TRAVEL, add_baked_values
from ...properties.vehicles import PRESETS, is_driven, is_steered
from ..object_meshes import object_mesh
from .beds import bed_components
from .belt_drivers import drive_belts, driven_belts, undrive_belt
from .discs import Disc, disc_about, own_axes
from .model import VehicleModel, axes_of, check_unbaked, check_vehicle, members_of
from .mounting import mount_on, reparent, unmount
from .planar import check_side_view
from .separating import find_or_separate, rejoin
from .steered_components import find_followers
from .steering_wheel import mount_steering_wheel
from .tracks import Tracks, road_wheels
from .wheels import axles_of, is_in_line, leans_in_turns

_DENSITIES = {
    "CAR": 130.0,
    "SPORTS_CAR": 130.0,
    "TRUCK": 150.0,
    "BUGGY": 80.0,
    "MOTORCYCLE": 150.0,
    "TRAILER": 70.0,
    "TRACKED": 600.0,
}
"""In kg for each m³ of the box round the whole vehicle."""
_BREADTH = 0.4
"""A usual vehicle's width, over its length."""
_MOST_SOLID = 12
_STICKS_OUT = 0.02
"""As a share of the vehicle's length."""
_STEPS = np.array(list(np.ndindex(3, 3, 3)), float) - 1
_DIRECTIONS = np.array([step / np.linalg.norm(step) for step in _STEPS if step.any()])
_USUAL_RADII = (0.2, 0.6)
"""In metres. Presets are scaled for wheels outside this range."""
_STEERED_SHARE = 0.36
"""Axles this far along the wheelbase still steer."""


@dataclass(frozen=True)
class VehicleReport:
    chassis: Object
    wheels: list[Object]
    """From the front."""
    riders: list[Object]
    preset: str
    mass: float
    warnings: list[str]


def make_vehicle(
    chassis: Object, parts: Iterable[Object] = (), *, preset: str = "AUTO", mass: float = 0.0
) -> VehicleReport:
    """Find the wheels among `parts` and all their children, and let the rest ride on the chassis.

    A `mass` of zero suits the size. A vehicle that is made again keeps its settings.
    """
    names = ["AUTO", *(item[0] for item in PRESETS)]
    if preset not in names:
        raise SceneError(f'There is no preset "{preset}". Choose one of {", ".join(names)}')
    if not 0 <= mass <= LARGEST:
        raise SceneError(f'The mass of "{chassis.name}" cannot be {mass}. Give one in kg', chassis)
    scene, parts = scene_of(chassis), list(parts)
    check_unbaked([chassis, *parts])
    check_side_view(scene, chassis)
    members = members_of(chassis_of(chassis) or chassis, parts)
    with scene_context(scene, members), on_first_frame(scene):
        return _build(find_or_separate(chassis, parts, preset), preset, mass, scene)


def _build(model: VehicleModel, preset: str, mass: float, scene: Scene) -> VehicleReport:
    metres, is_planar = metres_per_unit(scene), plane_of(scene) is not None
    chassis, discs, (forward, left, up) = model.chassis, model.wheels, model.axes
    vehicle, body = tumble_of(chassis).vehicle, tumble_of(chassis).body
    axles, is_new, known = axles_of(discs, forward), not vehicle.enabled, wheels_of(chassis)
    _assemble(model, is_new=is_new, is_planar=is_planar)
    if not is_planar:
        mount_steering_wheel(model)
    into_own = own_axes(chassis)
    vehicle.forward, vehicle.up = ((into_own @ axis).round(7) + 0.0 for axis in (forward, up))
    vehicle.enabled, vehicle.wheel_count = True, len(discs)
    standing = road_wheels(discs, up) if model.tracks else discs
    radius = float(np.mean([disc.radius for disc in standing])) * metres
    vehicle.size = radius / np.clip(radius, *_USUAL_RADII)
    if preset == "AUTO" and is_new and model.tracks:
        preset = "TRACKED"
    elif preset == "AUTO" and is_new:
        leans = not is_planar and leans_in_turns(discs, left)
        preset = "MOTORCYCLE" if leans else "TRAILER" if len(axles) == 1 else "CAR"
        if is_in_line(discs, left) and not (leans or is_planar):
            vehicle.balance = 0
    for disc, leading in zip(discs, _leading_wheels(discs, forward), strict=True):
        wheel = tumble_of(disc.obj).wheel
        if disc.obj not in known:
            wheel.chassis, wheel.radius, wheel.width = chassis, disc.radius, disc.width
            _set_role(disc.obj, leading=leading)
    if preset != "AUTO":
        vehicle.preset = preset
    if is_new:
        vehicle.use_cargo = True
        vehicle.travel = 0.45 * radius / metres
    if mass or (is_new and body.use_density and not body.is_property_set("density")):
        mass = mass or _suitable_mass(model, vehicle.preset, metres, is_planar=is_planar)
        body.use_density, body.mass = False, mass
    if model.path is not None and vehicle.path is None:
        vehicle.path = model.path
    if model.tracks:
        _fit_tracks(model, model.tracks)
    wheels = [discs[index].obj for axle in axles for index in axle]
    return VehicleReport(
        chassis, wheels, model.components, vehicle.preset, body.mass, model.warnings
    )


def _fit_tracks(model: VehicleModel, tracks: Tracks) -> None:
    chassis, radius = model.chassis, np.median([disc.radius for disc in model.wheels])
    if tracks.thickness:
        tumble_of(chassis).vehicle.track_thickness = tracks.thickness / radius
    belts = [belt.obj for belt in tracks.belts]
    for obj in belts:
        mount_on(obj, chassis, "NONE")
    add_baked_values(chassis, TRACK_TRAVEL)
    model.warnings.extend(drive_belts(chassis, belts, model.axes))


def _assemble(model: VehicleModel, *, is_new: bool, is_planar: bool) -> None:
    chassis, tyres = model.chassis, [wheel.obj for wheel in model.wheels]
    unmount([obj for obj in wheels_of(chassis) if obj not in tyres])
    mount_on(chassis, chassis, "ACTIVE")
    solid = _solid_components(model) | (set() if is_planar else bed_components(model))
    added = [obj for obj in model.components if is_new or tumble_of(obj).mount.chassis != chassis]
    for obj, wheel_obj in find_followers(model, is_planar=is_planar):
        if obj in added:
            tumble_of(obj).mount.wheel = wheel_obj
    for obj in added:
        mount_on(obj, chassis, "PART" if obj in solid or has_collider(obj) else "NONE")
    for obj in tyres:
        mount_on(obj, chassis, "ACTIVE")
    # From the top down, so that one whose own parent has joined can stay under it.
    for obj in sorted([*model.components, *tyres], key=lambda obj: len([*lineage(obj)])):
        above = list(lineage(obj.parent))
        between = above[: above.index(chassis)] if chassis in above else None
        on_wheel = between is not None and any(each not in model.components for each in between)
        if between is None or (on_wheel and has_geometry(obj)):
            reparent(obj, chassis, chassis)
    for wheel in model.wheels:
        for obj in wheel.attached:
            mount_on(obj, chassis, "NONE")
            if wheel.obj not in lineage(obj.parent):
                reparent(obj, wheel.obj, chassis)


def _solid_components(model: VehicleModel) -> set[Object]:
    """Those that stick out of the rest. Seats and badges would only slow the bake."""
    directions = _DIRECTIONS @ model.axes
    reach = {each.obj: (each.points @ directions.T).max(axis=0) for each in model.bodywork}
    length = np.ptp([each.span(model.axes[0]) for each in model.bodywork])
    bulk = {each.obj: each.areas.sum() for each in model.bodywork}
    chosen = [model.chassis] if model.chassis in reach else []
    for obj in sorted(reach, key=lambda obj: -bulk[obj]):
        covered = any((reach[obj] < reach[other] + _STICKS_OUT * length).all() for other in chosen)
        if not covered and len(chosen) < _MOST_SOLID:
            chosen.append(obj)
    return set(chosen)


def _suitable_mass(model: VehicleModel, preset: str, metres: float, *, is_planar: bool) -> float:
    meshes = [*model.bodywork, *(wheel.mesh for wheel in model.wheels)]
    spans = np.array([[each.span(axis) for each in meshes] for axis in model.axes])
    sizes = np.ptp(spans, axis=(1, 2)) * metres
    if is_planar:  # The depth between its layers says nothing.
        sizes[1] = _BREADTH * sizes[0]
    sizes[1] = max(sizes[1], 0.3 * sizes[0]) if preset == "MOTORCYCLE" else sizes[1]
    return float(f"{_DENSITIES[preset] * sizes.prod():.2g}")


def _leading_wheels(discs: list[Disc], forward: Floats) -> list[bool]:
    along = np.array([disc.centre @ forward for disc in discs])
    axles, reach = axles_of(discs, forward), _STEERED_SHARE * np.ptp(along)
    front = axles[: len(axles) // 2]
    steered = front[:1] + [axle for axle in front[1:] if along.max() - along[axle[0]] < reach]
    return [any(index in axle for axle in steered) for index in range(len(discs))]


def _set_role(obj: Object, *, leading: bool) -> None:
    wheel = tumble_of(obj).wheel
    preset = tumble_of(wheel.chassis).vehicle.preset
    wheel.leading, wheel.handbrake = leading, not leading
    wheel.steered = is_steered(preset, leading=leading)
    wheel.driven = is_driven(preset, leading=leading)


def flip_forward(chassis: Object) -> None:
    """The other end becomes the front, and its wheels steer."""
    check_vehicle(chassis)
    vehicle = tumble_of(chassis).vehicle
    (forward, left, up), discs = wheel_layout(chassis)
    vehicle.forward = -vehicle.forward
    for disc, leading in zip(discs, _leading_wheels(discs, -forward), strict=True):
        _set_role(disc.obj, leading=leading)
    if belts := driven_belts(chassis):
        with scene_context(scene_of(chassis), [*belts, *wheels_of(chassis)]):
            list(drive_belts(chassis, belts, np.array([-forward, -left, up])))


def wheel_layout(chassis: Object) -> tuple[Floats, list[Disc]]:
    """Forward, left and up in rows, and the wheels, in world space."""
    wheels = wheels_of(chassis)
    with scene_context(scene_of(chassis), [chassis, *wheels]):
        axes, depsgraph = (
            axes_of(chassis) @ own_axes(chassis),
            bpy.context.evaluated_depsgraph_get(),
        )
        meshes = [mesh for obj in wheels if (mesh := object_mesh(obj, depsgraph))]
    if not (discs := [disc_about(mesh, axes[1]) for mesh in meshes]):
        raise SceneError(
            f'"{chassis.name}" has no wheels. Select some with it and Make Vehicle', chassis
        )
    return axes, discs


def remove_vehicle(chassis: Object) -> None:
    """Its objects get their former parents and body types back."""
    check_vehicle(chassis)
    members = [obj for obj in bpy.data.objects if tumble_of(obj).mount.chassis == chassis]
    members = list(dict.fromkeys([chassis, *members, *wheels_of(chassis)]))
    check_unbaked(members)
    scene, formers = scene_of(chassis), (tumble_of(obj).mount.parent for obj in members)
    with scene_context(scene, [*members, *filter(None, formers)]), on_first_frame(scene):
        for obj in members:
            undrive_belt(obj)
        unmount(members)
        rejoin(members)
    tumble_of(chassis).vehicle.path = None
    tumble_of(chassis).property_unset("vehicle")
    for name in TRACK_TRAVEL:
        chassis.pop(name, None)
