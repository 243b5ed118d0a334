"""Vehicles, from bodies that are in the shot already."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from bpy.types import Depsgraph, Object

from ....solver import Route, ShotVehicle, VehicleSpec, Wheel
from ....solver.algebra.arrays import Floats
from ....solver.world.entity_definition import EntityDefinition
from ...authoring.vehicles.discs import Disc, patches_of
from ...authoring.vehicles.marks import marks_of
from ...authoring.vehicles.model import axes_of
from ...authoring.vehicles.tracks import road_wheels
from ...authoring.vehicles.wheels import leans_in_turns
from ...blender.errors import SceneError
from ...properties.access import tumble_of
from ...properties.vehicles import TUNING
from ..nodes import Node
from ..paths import route_along
from ..shot_builder import ShotBuilder
from .chassis import WheelLayout, trim_collider
from .problems import check_side_on, warn_of_heading, warn_of_idle_controls, warn_of_wheels
from .steering_wheels import add_steering_wheels
from .wheels import add_followers, add_wheel, measure_wheel, with_belts

_WHEELS_SHARE = 0.06
"""All the wheels' mass, over the chassis's."""
_RANGES = {
    "throttle": (-1, 1),
    "brake": (0, 1),
    "handbrake": (0, 1),
    "steering": (-1, 1),
    "balance": (0, 1),
    "speed": (-1e6, 1e6),
    "drift_angle": (-1.2, 1.2),
    "air_control": (0, 1),
}


def add_vehicle(
    builder: ShotBuilder, chassis: Object, wheels: list[Object], depsgraph: Depsgraph
) -> None:
    builder.problems.require(*wheels)
    node, vehicle = Node(chassis), tumble_of(chassis).vehicle
    start, index, axes = builder.samples.start(node), builder.indices[node], axes_of(chassis)
    forward, left, up = axes @ start[:3, :3].T
    check_side_on(builder, chassis, left, depsgraph.scene)
    discs = [measure_wheel(obj, left, up, depsgraph) for obj in wheels]
    discs.sort(key=lambda disc: -disc.centre @ (forward + 0.01 * left))
    metres = builder.samples.metres
    controls, speed = _controls(builder, chassis), vehicle.start_speed * metres
    if (route := route_along(builder, vehicle.path, chassis)) is not None:
        route = replace(route, slow_for_bends=vehicle.slow_for_bends, cornering=vehicle.cornering)
        if vehicle.start_at == "PATH":
            speed, route = float(controls["speed"][0]), replace(route, limits_start=True)
    spec, mounted = mount_wheels(builder, chassis, discs, speed)
    starts = builder.starting_values("vehicle", len(builder.shot.vehicles), controls)
    marks = _marks(builder, chassis, route) if route is not None else None
    builder.shot.vehicles.append(
        ShotVehicle(index, mounted, spec, route=route, marks=marks, **starts)
    )
    add_followers(builder, chassis, discs, depsgraph)
    add_steering_wheels(builder, chassis, up - forward, depsgraph)
    warn_of_wheels(builder, chassis, road_wheels(discs, up) if spec.tracked else discs, forward, up)
    sets_off_forward = controls["follow_path"][0] and controls["speed"][0] >= 0
    if route is not None and sets_off_forward and builder.shot.plane is None:
        warn_of_heading(builder, chassis, route, patches_of(discs, up) * metres, forward)
    warn_of_idle_controls(builder, chassis, builder.shot.vehicles[-1], controls)


def mount_wheels(
    builder: ShotBuilder, chassis: Object, discs: list[Disc], start_speed: float = 0.0
) -> tuple[VehicleSpec, list[Wheel]]:
    """Give the chassis and the wheels the colliders and masses of a vehicle."""
    node, vehicle, axes = Node(chassis), tumble_of(chassis).vehicle, axes_of(chassis)
    start, metres = builder.samples.start(node), builder.samples.metres
    _, left, up = axes @ start[:3, :3].T
    standing = discs
    if is_tracked := vehicle.preset == "TRACKED":
        discs = with_belts(discs, up, vehicle.track_thickness)
        standing = road_wheels(discs, up)
    into_axes = start[:3, :3] @ axes.T
    patches = (patches_of(standing, up) * metres - start[:3, 3]) @ into_axes
    radii = np.array([disc.radius for disc in discs]) * metres
    smallest = min(disc.radius for disc in standing) * metres
    side_on = builder.shot.plane is not None
    layout = WheelLayout(axes, patches, smallest, leans_in_turns(discs, left), side_on)
    spec = VehicleSpec(
        forward=axes[0],
        up=axes[2],
        travel=vehicle.travel * metres if vehicle.use_travel else None,
        start_speed=start_speed,
        tracked=is_tracked,
        **{name: getattr(vehicle, name) for name in TUNING},
    )
    mass = _fit_chassis(builder, chassis, layout, spec)
    if is_tracked:
        hubs = (np.array([disc.centre for disc in discs]) * metres - start[:3, 3]) @ into_axes
        collider = builder.collider_and_body(index := builder.indices[node])[0]
        for ramp, within in layout.ramps(hubs, radii, vehicle.clearance):
            collider = trim_collider(collider, [ramp], within)
        builder.update_body(index, collider=collider)
    shares = _WHEELS_SHARE * radii**2 / (radii**2).sum()
    return spec, [
        add_wheel(builder, disc, builder.indices[node], mass * share)
        for disc, share in zip(discs, shares, strict=True)
    ]


def _controls(builder: ShotBuilder, chassis: Object) -> dict[str, Floats]:
    def series(name: str) -> Floats:
        return builder.samples.series(chassis, f"tumble.vehicle.{name}")

    controls = {name: np.clip(series(name), *limits) for name, limits in _RANGES.items()}
    if tumble_of(chassis).vehicle.preset == "TRACKED":  # It cannot, and has no such field.
        controls["drift_angle"] = np.zeros_like(controls["drift_angle"])
    controls["speed"] = controls["speed"] * builder.samples.metres
    return controls | {"follow_path": series("follow_path")}


def _marks(builder: ShotBuilder, chassis: Object, route: Route) -> Floats | None:
    """(n, 2) of the shot's frame and the share of the path. It starts where it stands."""
    marks = [mark for mark in marks_of(chassis) if mark[0] > builder.samples.frames.start]
    for (before, behind), (frame, share) in pairwise(marks):
        if share < behind:
            remedy = (
                "Add 1 to its Position for the next lap" if route.closed else "Move one of them"
            )
            raise SceneError(
                f'The mark of "{chassis.name}" on frame {frame:g} lies behind that on frame '
                f"{before:g}. {remedy}",
                chassis,
            )
    ends = (-np.inf, np.inf) if route.closed else (0.0, 1.0)
    rows = [(builder.samples.index_of(frame), np.clip(share, *ends)) for frame, share in marks]
    return np.array(rows, float) if rows else None


def _fit_chassis(
    builder: ShotBuilder, chassis: Object, layout: WheelLayout, spec: VehicleSpec
) -> float:
    """Lift its collider off the road and place its centre of mass. Returns its mass."""
    index, vehicle = builder.indices[Node(chassis)], tumble_of(chassis).vehicle
    collider, body = builder.collider_and_body(index)
    whole = EntityDefinition.of(collider, body).solid
    assert whole is not None
    centre = whole.centre
    if not tumble_of(chassis).body.use_center_of_mass:
        centre = layout.balance_point(centre, spec, towed=vehicle.preset == "TRAILER")
    offset = np.array(vehicle.center_of_mass_offset) * builder.samples.metres
    body = replace(body, mass=whole.mass, center_of_mass=centre + offset @ layout.axes)
    collider = trim_collider(collider, layout.planes(vehicle.clearance))
    builder.update_body(index, collider=collider, body=body)
    return whole.mass
