"""Make, turn round and remove a vehicle."""

from collections.abc import Iterable
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Floats
from ....solver.algebra.checks import LARGEST
from ...basics.errors import SceneError
from ...basics.planes import plane_of
from ...basics.units import metres_per_unit
from ...basics.views import looking_at, on_first_frame, scene_of
from ...properties import access
from ...properties.access import tumble_of
from ...properties.vehicle_presets import PRESETS, is_driven
from . import mounting
from .bodywork import solid_parts, suitable_mass
from .discs import Disc
from .editability import check_unbaked, check_vehicle
from .followers import find_followers
from .members import members_of
from .separating import rejoin, survey_or_separate
from .side_view import check_side_view
from .survey import Survey, own_axes
from .wheels import axles_of, is_in_line, leans_in_turns

_USUAL_RADII = (0.2, 0.6)
"""In metres. Presets are scaled for wheels outside this range."""
_STEERED_SHARE = 0.36
"""Axles this far along the wheelbase still steer."""
_PATH_SPEED = 8.0
"""In m/s, at a road vehicle's size."""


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
        raise SceneError(f'The mass of "{chassis.name}" cannot be {mass}. Give one in kg')
    scene, parts = scene_of(chassis), list(parts)
    check_unbaked([chassis, *parts])
    check_side_view(scene, chassis)
    model = members_of(access.chassis_of(chassis) or chassis, parts)
    with looking_at(scene, model), on_first_frame(scene):
        return _build(survey_or_separate(chassis, parts), preset, mass, scene)


def _build(found: Survey, preset: str, mass: float, scene: Scene) -> VehicleReport:
    metres, side_on = metres_per_unit(scene), plane_of(scene) is not None
    chassis, (forward, left, up) = found.chassis, found.axes
    vehicle, body = tumble_of(chassis).vehicle, tumble_of(chassis).body
    discs = [wheel.disc for wheel in found.wheels]
    axles, is_new, known = axles_of(discs, forward), not vehicle.enabled, access.wheels_of(chassis)
    _assemble(found, is_new=is_new, side_on=side_on)
    into_own = own_axes(chassis)
    vehicle.forward, vehicle.up = ((into_own @ axis).round(7) + 0.0 for axis in (forward, up))
    vehicle.enabled, vehicle.wheel_count = True, len(discs)
    radius = float(np.mean([disc.radius for disc in discs])) * metres
    vehicle.size = radius / np.clip(radius, *_USUAL_RADII)
    if preset == "AUTO" and is_new:
        leans = not side_on and leans_in_turns(discs, left)
        preset = "MOTORCYCLE" if leans else "TRAILER" if len(axles) == 1 else "CAR"
        if is_in_line(discs, left) and not (leans or side_on):
            vehicle.balance = 0
    for disc, leading in zip(discs, leading_wheels(discs, forward), strict=True):
        wheel = tumble_of(disc.surface.obj).wheel
        if disc.surface.obj not in known:
            wheel.chassis, wheel.radius, wheel.width = chassis, disc.radius, disc.width
            give_role(disc.surface.obj, leading=leading)
    if preset != "AUTO":
        vehicle.preset = preset
    if is_new:
        vehicle.travel = 0.45 * radius / metres
    if mass or (is_new and body.use_density and not body.is_property_set("density")):
        mass = mass or suitable_mass(found, vehicle.preset, metres, side_on=side_on)
        body.use_density, body.mass = False, mass
    if found.path is not None and vehicle.path is None:
        set_path(chassis, found.path)
    wheels = [found.wheels[index].obj for axle in axles for index in axle]
    return VehicleReport(chassis, wheels, found.riders, vehicle.preset, body.mass, found.warnings)


def _assemble(found: Survey, *, is_new: bool, side_on: bool) -> None:
    chassis, tyres = found.chassis, [wheel.obj for wheel in found.wheels]
    mounting.release([obj for obj in access.wheels_of(chassis) if obj not in tyres])
    mounting.enlist(chassis, chassis, "ACTIVE")
    solid = solid_parts(found)
    for obj, wheel_obj in find_followers(found, side_on=side_on):
        if is_new or tumble_of(obj).mount.chassis != chassis:
            tumble_of(obj).mount.wheel = wheel_obj
    for obj in [*found.riders, *tyres]:
        if obj in tyres:
            mounting.enlist(obj, chassis, "ACTIVE")
        elif is_new or tumble_of(obj).mount.chassis != chassis:
            mounting.enlist(
                obj, chassis, "PART" if obj in solid or access.has_collider(obj) else "NONE"
            )
    # From the top down, so that a part whose own parent has joined can stay under it.
    for obj in sorted([*found.riders, *tyres], key=lambda obj: len(mounting.ancestors(obj))):
        above = mounting.ancestors(obj)
        between = above[: above.index(chassis)] if chassis in above else None
        on_wheel = between is not None and any(each not in found.riders for each in between)
        if between is None or (on_wheel and access.has_geometry(obj)):
            mounting.hang(obj, chassis, chassis)
    for wheel in found.wheels:
        for piece in wheel.pieces:
            mounting.enlist(piece, chassis, "NONE")
            if wheel.obj not in mounting.ancestors(piece):
                mounting.hang(piece, wheel.obj, chassis)


def leading_wheels(discs: list[Disc], forward: Floats) -> list[bool]:
    along = np.array([disc.centre @ forward for disc in discs])
    axles, reach = axles_of(discs, forward), _STEERED_SHARE * np.ptp(along)
    front = axles[: len(axles) // 2]
    steered = front[:1] + [axle for axle in front[1:] if along.max() - along[axle[0]] < reach]
    return [any(index in axle for axle in steered) for index in range(len(discs))]


def give_role(obj: Object, *, leading: bool) -> None:
    wheel = tumble_of(obj).wheel
    preset = tumble_of(wheel.chassis).vehicle.preset
    wheel.leading, wheel.handbrake = leading, not leading
    wheel.steered = leading and preset != "TRAILER"
    wheel.driven = is_driven(preset, leading=leading)


def set_path(chassis: Object, curve: Object) -> None:
    """With a speed, if it has none."""
    vehicle = tumble_of(chassis).vehicle
    vehicle.path = curve
    if not vehicle.is_property_set("speed"):
        vehicle.speed = _PATH_SPEED * np.sqrt(vehicle.size) / metres_per_unit(scene_of(chassis))


def remove_vehicle(chassis: Object) -> None:
    """Its parts get their former parents and body types back."""
    check_vehicle(chassis)
    members = [obj for obj in bpy.data.objects if tumble_of(obj).mount.chassis == chassis]
    members = list(dict.fromkeys([chassis, *members, *access.wheels_of(chassis)]))
    check_unbaked(members)
    scene, formers = scene_of(chassis), (tumble_of(obj).mount.parent for obj in members)
    with looking_at(scene, [*members, *filter(None, formers)]), on_first_frame(scene):
        mounting.release(members)
        rejoin(members)
    tumble_of(chassis).vehicle.path = None
    tumble_of(chassis).property_unset("vehicle")
