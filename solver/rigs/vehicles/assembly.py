"""Check a vehicle's bodies, and mount its wheels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ...algebra import checks, rotations
from ...algebra.arrays import Floats, X, Z
from ...algebra.conversion import axes_from, matrix_of, quat, vec
from ...algebra.errors import PhysicsError
from ...algebra.tolerances import EARTH
from ...algebra.trigonometry import sin_cos
from ...algebra.vectors import apply, apply_transposed, cross, dot, length, product
from ...controllers.vehicles.setup import attach_attitude, attach_wheel
from ...controllers.vehicles.state import WheelState
from ...dynamics.tyres import ROAD
from ...joints.rows import LEANS, SPINS, Coordinate, Role, Row, locks
from ...shapes.shapes3 import Compound3, ConvexHull, Cylinder, Part3
from ...world.entity import Entity
from ...world.world3 import World3
from .spec import VehicleSpec, Wheel

TRAVEL = 0.45
"""In radii."""
_STEERED_TYRE, _FIXED_TYRE = (0.93, 0.012), (1.0, 0.006)
"""The share of the grip, and the slip at half of it. So it runs wide sooner than it spins."""
_RAISED = 0.25
"""In radii: a tracked vehicle's wheel that is farther off the ground only guides the belt."""
_USUAL_WHEELBASES = 1.3, 4.5
_BELT_INSET = 0.98
_PER_SPEED = EARTH / (100 / 3.6) ** 2
"""From shares of the weight at 100 km/h."""
_MOST_ASKEW = math.radians(60)
_SIDE_ON = math.cos(math.radians(2))
_TUNING = (
    *("anti_roll", "max_steer", "ackermann", "power", "acceleration", "top_speed"),
    *("braking", "anti_lock", "grip", "rolling_drag", "frequency", "damping_ratio", "tracked"),
)


@dataclass(frozen=True)
class Mount:
    """A checked wheel, in the chassis's frame and from its centre of mass."""

    wheel: Wheel
    entity: Entity
    radius: float
    width: float
    centre: Floats
    axle: Floats
    """To the left."""


def checked_axes(spec: VehicleSpec) -> Floats:
    up = checks.direction(spec.up, "up")
    left = cross(up, checks.direction(spec.forward, "forward"))
    if length(left) < 1e-6:
        raise PhysicsError("forward must not lie along up")
    left /= length(left)
    return np.array([cross(left, up), left, up]).T


def checked_mount(world: World3, chassis: Entity, wheel: Wheel, axes: Floats) -> Mount:
    if checks.expect(wheel, Wheel, "each wheel").body is None:
        raise PhysicsError("a wheel needs a body")
    entity = world.entity(wheel.body)
    collider, solid = entity.collider, entity.definition.solid
    if entity is chassis or entity.index in world.core.fleet.hubs.column("body"):
        raise PhysicsError(f"{entity.label} is already a part of a vehicle")
    if collider is None or not isinstance(collider.shape, Cylinder):
        raise PhysicsError(f"{entity.label} must have a Cylinder as its collider to be a wheel")
    if solid is None or entity.kinematic:
        raise PhysicsError(f"{entity.label} must be dynamic to be a wheel")
    piece = entity.definition.pieces[0]
    if length(solid.centre - piece.offset) > 1e-6 * collider.shape.radius:
        raise PhysicsError(f"the centre of mass of {entity.label} must be its cylinder's")
    checks.positive(wheel.grip, f"the grip of {entity.label}")
    into_chassis = matrix_of(chassis.axes).T
    axle = apply(product(into_chassis, matrix_of(entity.axes)), piece.matrix[:, 1])
    centre = apply(into_chassis, entity.center_of_mass - chassis.center_of_mass)
    if (plane := world.plane) is not None:
        depth = into_chassis[:, plane.depth]
        if min(abs(dot(depth, axes[:, 1])), abs(dot(depth, axle))) < _SIDE_ON:
            raise PhysicsError(
                f"in a 2D world it must be seen from the side, with the axle of {entity.label} "
                "along the depth"
            )
        centre, axle = centre - depth * dot(depth, centre), depth
    if abs(dot(axle, axes[:, 1])) < math.cos(_MOST_ASKEW):
        raise PhysicsError(f"the axle of {entity.label} does not lie across the vehicle")
    radius, width = collider.shape.radius, 2 * collider.shape.half_height
    return Mount(wheel, entity, radius, width, centre, axle * np.sign(dot(axle, axes[:, 1])))


def assemble(world: World3, chassis: Entity, mounts: Sequence[Mount], spec: VehicleSpec) -> int:
    """Returns the new vehicle's index. Its springs are not yet set."""
    fleet = world.core.fleet
    index = len(fleet.cars)
    car = fleet.cars.append()
    axes = checked_axes(spec)
    places = np.array([apply_transposed(axes, each.centre) for each in mounts]).T
    steered = np.array([each.wheel.steered and not spec.tracked for each in mounts])
    radii = np.array([each.radius for each in mounts])
    depths = radii - places[2]
    raised = (depths < depths.max() - _RAISED * radii[depths.argmax()]) & spec.tracked
    car.height = fmean(depths[~raised])
    rear = fmean(places[0, (~steered | steered.all()) & ~raised])
    middle = (places[1].min() + places[1].max()) / 2
    ahead, aside = places[0] - rear, places[1] - middle
    is_in_line = np.ptp(aside) < max(each.width for each in mounts) and len(mounts) > 1
    if spec.tracked and (is_in_line or world.plane):  # It has one track, and cannot steer.
        aside = np.zeros(len(mounts))
    car.chassis, car.train, car.axes = chassis.index, index, axes_from(axes)
    car.pivot = vec(apply(axes, np.array([rear, middle, -car.height])))
    car.middle = 0.0 if spec.tracked else (ahead.min() + ahead.max()) / 2
    reach = np.ptp(ahead[~raised]) if spec.tracked else np.abs(ahead * steered).max()
    car.wheelbase, car.half_track = max(reach, mounts[0].radius), np.ptp(aside) / 2
    car.tempo = math.sqrt(max(car.wheelbase / np.clip(car.wheelbase, *_USUAL_WHEELBASES), 0.04))
    car.air_drag, car.downforce = spec.air_drag * _PER_SPEED, spec.downforce * _PER_SPEED
    belts = _add_belts(world, chassis, mounts, aside, spec) if spec.tracked else [-1] * len(mounts)
    car.first_wheel, car.wheel_count = len(fleet.hubs), len(mounts)
    car.own_start_speed = car.start_speed = spec.start_speed
    for name in _TUNING:
        setattr(car, name, getattr(spec, name))
    mates = ((ahead - ahead[:, None]) ** 2 + (aside + aside[:, None]) ** 2).argmin(1)
    for number, mount in enumerate(mounts):
        hub = fleet.hubs.append()
        has_mate = mates[mates[number]] == number and not world.plane
        hub.car, hub.ahead, hub.aside = index, ahead[number], aside[number]
        hub.mate = car.first_wheel + (mates[number] if has_mate else number)
        hub.steered, hub.is_raised, hub.belt = steered[number], raised[number], belts[number]
        _mount(world, hub, chassis, mount, spec)
        for other in mounts[:number]:
            world.ignore_collisions(mount.entity, other.entity)
    car.leans = is_in_line and world.plane is None and not spec.tracked
    if car.half_track:
        car.scrub = 1 + fmean(ahead[~raised] ** 2) / car.half_track**2
    rows = [Row(coordinate, Role.DRIVE) for coordinate in SPINS]
    car.attitude = world.add_controlled_joint(-1, chassis.index, rows)
    attach_attitude(world.core.state, fleet, car, quat(_frame(axes[:, 2], axes[:, 0])))
    return index


def _travel_of(mount: Mount, spec: VehicleSpec) -> float:
    return TRAVEL * mount.radius if spec.travel is None else spec.travel


def _add_belts(
    world: World3, chassis: Entity, mounts: Sequence[Mount], aside: Floats, spec: VehicleSpec
) -> list[int]:
    """The proxy of each wheel's belt, whose lower run is where road wheels nearly bottom out."""
    forward, left, up = checked_axes(spec).T
    sine, cosine = sin_cos(np.arange(12) * math.tau / 12)
    rim, parts = np.outer(sine, forward) + np.outer(cosine, up), []
    sides = (aside < 0).astype(int)
    for side in np.unique(sides):
        own = [each for each, its in zip(mounts, sides, strict=True) if its == side]
        points = np.concatenate(
            [
                each.centre + _BELT_INSET * each.radius * rim + edge * each.width * left
                for each in own
                for edge in (-0.5, 0.5)
            ]
        )
        floor = min(
            dot(each.centre, up) - each.radius + 0.8 * _travel_of(each, spec) for each in own
        )
        points += np.outer(np.maximum(floor - dot(points.T, up[:, None]), 0.0), up)
        hull = ConvexHull(points + chassis.definition.centre)
        parts.append(Part3(hull, friction=spec.grip**2 / ROAD))
    first = world.add_pieces(chassis.index, Part3(Compound3(parts)))
    return (first + sides).tolist()


def _mount(
    world: World3, hub: WheelState, chassis: Entity, mount: Mount, spec: VehicleSpec
) -> None:
    entity, wheel = mount.entity, mount.wheel
    travel = 0.0 if hub.is_raised else _travel_of(mount, spec)
    rows = [
        *locks(Coordinate.OFFSET_Y, Coordinate.OFFSET_Z, *LEANS),
        Row(Coordinate.OFFSET_X, Role.LOWER, -travel),
        Row(Coordinate.OFFSET_X, Role.UPPER, travel),
        Row(Coordinate.OFFSET_X, Role.SPRING),
        *[Row(Coordinate.TURN_Z, Role.MOTOR, strength=0.0)] * 2,
    ]
    hub.joint = world.add_controlled_joint(chassis.index, entity.index, rows)
    hub.body = entity.index
    hub.radius = mount.radius
    hub.driven = wheel.driven
    hub.braked, hub.handbraked = wheel.braked, wheel.handbrake
    # A wheel that was modelled turned starts so, and then steers like the others.
    forward, left, up = checked_axes(spec).T
    hub.steer = math.atan2(-dot(mount.axle, forward), dot(mount.axle, left))
    frame = _frame(mount.axle, up)
    hub.frame = quat(rotations.turned(frame, -hub.steer * up))
    in_wheel = rotations.relative(entity.rotation, rotations.multiply(chassis.rotation, frame))
    share, slip = _STEERED_TYRE if hub.steered else _FIXED_TYRE
    tyre = vec((share * spec.grip * wheel.grip, spec.sliding_grip, slip))
    entity.gyroscopic = False
    attach_wheel(world.core.state, hub, vec(mount.centre), frame, in_wheel, tyre)


def _frame(axle: Floats, up: Floats) -> Floats:
    """With Z along the axle, and X as near to up as it can be."""
    frame = rotations.aligning(np.array(Z), axle)
    now = rotations.rotate(frame, np.array(X))
    return rotations.turned(frame, axle * math.atan2(dot(cross(now, up), axle), dot(now, up)))
