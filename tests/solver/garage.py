"""Vehicles and roads, for the tests that drive."""

import math
from dataclasses import replace

import numpy as np

from staging import X, Y, Z, rotate
from tumble.solver import (
    VEHICLE_PRESETS,
    Body3,
    Box3,
    Collider3,
    ConvexHull,
    MeshShape,
    Shot,
    ShotBody,
    ShotVehicle,
    Vehicle3,
    VehicleSpec,
    Wheel,
    World3,
    wheel_collider,
)

RADIUS = 0.32
CAR = [(side * 0.75, along) for along in (-1.25, 1.25) for side in (1, -1)]
BIKE = [(0, -0.7), (0, 0.7)]


def car_parts(places=CAR, mass=1200.0, half=(0.8, 2.0, 0.35), steered=True):
    """Each (collider, body, position), the chassis first; and the wheels' roles. It faces -Y."""
    chassis = Collider3(Box3(half), (0, 0, 0.15))
    parts = [(chassis, Body3(mass * 0.94, center_of_mass=(0, 0, 0)), np.array([0, 0, 0.5]))]
    tyre, each = wheel_collider(RADIUS, min(0.2, half[0])), Body3(mass * 0.06 / len(places))
    parts += [(tyre, each, np.array([x, y, RADIUS])) for x, y in places]
    roles = [{"steered": steered and y < 0, "handbrake": y > 0} for _, y in places]
    return parts, roles


def add_car(world, at=(0, 0, 0), rotation=(1, 0, 0, 0), preset="car", build=None, **spec):
    parts, roles = car_parts(**(build or {}))
    chassis, *wheels = (
        world.add(collider, body, position=at + rotate(rotation, place), rotation=rotation)
        for collider, body, place in parts
    )
    mounted = [Wheel(wheel, **role) for wheel, role in zip(wheels, roles, strict=True)]
    return Vehicle3(world, chassis, mounted, replace(VEHICLE_PRESETS[preset], **spec))


def add_bike(world, **spec):
    build = {"places": BIKE, "mass": 220.0, "half": (0.12, 0.5, 0.25)}
    return add_car(world, preset="motorcycle", build=build, **spec)


def car_shot(seconds, rate, start_speed=0.0, **controls):
    parts, roles = car_parts()
    bodies = [ShotBody("part", collider, body, position=place) for collider, body, place in parts]
    bodies.append(ShotBody("ground", Collider3(Box3((1000, 1000, 1))), position=-Z))
    wheels = [Wheel(1 + place, **role) for place, role in enumerate(roles)]
    car = ShotVehicle(0, wheels, VehicleSpec(start_speed=start_speed), **controls)
    return Shot(bodies, frame_count=round(seconds * rate) + 1, frame_rate=rate, vehicles=[car])


def airfield():
    world = World3()
    world.add(Collider3(Box3((1000, 1000, 1))), position=-Z)
    return world


def mesh_road(length=120.0, cell=0.7):
    """Level, and cut into uneven triangles."""
    across, along = np.arange(-4, 4, cell), np.arange(5, -length, -cell)
    x, y = np.meshgrid(across, along) + np.random.default_rng(0).uniform(
        -0.2, 0.2, (2, len(along), len(across))
    )
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].ravel()
    steps = np.array([(0, 1, len(across)), (1, len(across) + 1, len(across))])
    world = World3()
    vertices = np.stack([x.ravel(), y.ravel(), 0 * x.ravel()], 1)
    world.add(Collider3(MeshShape(vertices, (corner[:, None, None] + steps).reshape(-1, 3))))
    return world


def circle(radius, count=96):
    """To the left, from the origin along -Y."""
    angles = np.linspace(0, math.tau, count, endpoint=False)[:, None]
    return radius * ((1 - np.cos(angles)) * X - np.sin(angles) * Y)


def off_route(places, points, closed=False):
    """Each place's level distance from the line through the points."""
    points = np.asarray(points, float)[:, :2]
    points = np.append(points, points[:1], 0) if closed else points
    spans, offsets = np.diff(points, axis=0), np.asarray(places)[:, None, :2] - points[:-1]
    share = np.clip((offsets * spans).sum(2) / (spans * spans).sum(1), 0, 1)
    return np.linalg.norm(offsets - share[..., None] * spans, axis=2).min(1)


def add_tank(world, at=(0, 0, 0), **spec):
    """Six road wheels a side, between two raised ones."""
    at, wheels = np.array(at, float), []
    hull = world.add(Collider3(Box3((1.1, 2.8, 0.45))), Body3(30_000), position=at + Z)
    places = [
        *((y, 0.38, 0.38) for y in np.linspace(-2, 2, 6)),
        (-2.95, 0.85, 0.3),
        (2.95, 0.85, 0.3),
    ]
    for x in (1.4, -1.4):
        for y, z, radius in places:
            place = at + np.array([x, y, z])
            wheels.append(Wheel(world.add(wheel_collider(radius, 0.5), Body3(120), position=place)))
    return Vehicle3(world, hull, wheels, replace(VEHICLE_PRESETS["tracked"], **spec))


def add_vehicle(world, preset, **spec):
    if preset in ("motorcycle", "tracked"):
        return (add_bike if preset == "motorcycle" else add_tank)(world, **spec)
    return add_car(world, preset=preset, **spec)


def surface(points):
    """A mesh through a grid of points, (rows, columns, 3)."""
    rows, columns = points.shape[:2]
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].ravel()
    steps = np.array([(0, 1, columns), (1, columns + 1, columns)])
    triangles = (corner[:, None, None] + steps).reshape(-1, 3)
    return Collider3(MeshShape(points.reshape(-1, 3), triangles))


def corner(radius, lead):
    """Along -Y, then a quarter turn to the left."""
    bend = circle(radius, 400)[:101] - lead * Y
    return np.array([np.zeros(3), *bend, bend[-1] + 150 * X])


def ramp(start, length, height, sides=(-4, 4), back=0.0):
    """It rises along -Y from that far ahead."""
    profile = [(-start, 0), (-start - length, height), (-start - length - back, 0)]
    return Collider3(ConvexHull([(x, y, z) for x in sides for y, z in profile]))


def drive_log(vehicle, seconds, rate=30):
    """Its `drive_state`, its chassis's place, how upright it is, and its wheels, at each moment."""
    seen = []
    for _ in range(round(seconds * rate)):
        vehicle.world.step(1 / rate)
        chassis = vehicle.chassis
        upright = rotate(chassis.rotation, Z)[2]
        seen.append((vehicle.drive_state, chassis.position, upright, vehicle.wheel_states))
    return map(np.array, zip(*seen, strict=True))
