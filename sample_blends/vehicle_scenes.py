"""The samples that show vehicles."""

import math
from typing import Any

import bpy
from cars import coupe, kart, slab
from ragdoll_scenes import strike
from scenery import Triple, block, dress, finish, key, light_and_film, material, repeat

SEATED = {
    "thigh.L": (-92, 0, -6),
    "thigh.R": (-92, 0, 6),
    "shin.L": (14, 0, 0),
    "shin.R": (20, 0, 0),
    "upper_arm.L": (-45, 0, -8),
    "upper_arm.R": (-45, 0, 8),
    "forearm.L": (-45, 0, 0),
    "forearm.R": (-45, 0, 0),
}


def tarmac() -> None:
    """Pale, so that skid marks show."""
    block("Ground", (0, 0, -0.25), (300, 300, 0.5), material("Tarmac", (0.22, 0.23, 0.25)))


def film(subject: Any, eye: Triple, lens: float) -> Any:
    """From one place, panning with the subject."""
    light_and_film(eye=eye, target=(0, 0, 0))
    camera = bpy.context.scene.camera
    camera.data.lens, camera.data.clip_end = lens, 500
    aim = camera.constraints.new("TRACK_TO")
    aim.target = subject
    return aim


def crate_jump() -> None:
    tarmac()
    slab(
        "Ramp",
        [(-6, 0), (-14, 1.7), (-14, 0)],
        3.6,
        material("Steel", (0.3, 0.35, 0.42)),
        "PASSIVE",
    )
    crate = block(
        "Crate", (0, 0, 0), (0.9, 0.9, 0.9), material("Wood", (0.55, 0.33, 0.14)), "ACTIVE"
    )
    crate.modifiers.new("Bevel", "BEVEL").width = 0.04
    crate.tumble.collider.shape = "BOX"
    crate.tumble.body.use_density, crate.tumble.body.mass = False, 12
    for row in range(5):
        count = 7 - row
        for column in range(count):
            repeat(crate, ((column - (count - 1) / 2) * 0.93, -21, 0.45 + row * 0.9))
    bpy.data.objects.remove(crate)

    car = coupe((0.75, 0.1, 0.05), "BUGGY")
    vehicle = car.tumble.vehicle
    vehicle.start_speed, vehicle.use_skid_marks, vehicle.anti_lock = 19, True, False
    key(vehicle, "throttle", {20: 0.4, 22: 0.0})
    key(vehicle, "brake", {50: 0.0, 54: 1.0})
    film(car, eye=(17, -35, 4), lens=40)
    finish(96, car)


def hairpin(radius: float, straight: float) -> Any:
    """From the origin along -Y, then round to the left and back."""
    curve = bpy.data.curves.new("Path", "CURVE")
    curve.dimensions = "3D"
    reach = 0.5523 * radius  # The handle of a quarter circle.
    knots = [
        ((0, 0), (0, -1)),
        ((0, -straight), (0, -1)),
        ((radius, -straight - radius), (1, 0)),
        ((2 * radius, -straight), (0, 1)),
        ((2 * radius, 3 * straight), (0, 1)),
    ]
    points = curve.splines.new("BEZIER").bezier_points
    points.add(len(knots) - 1)
    for point, ((x, y), (east, north)) in zip(points, knots, strict=True):
        point.co = (x, y, 0)
        point.handle_left = (x - reach * east, y - reach * north, 0)
        point.handle_right = (x + reach * east, y + reach * north, 0)
    path = bpy.data.objects.new("Path", curve)
    bpy.context.scene.collection.objects.link(path)
    return path


def drift() -> None:
    """The driver holds the keyed Drift Angle round a hairpin."""
    tarmac()
    radius, straight = 15.0, 10.0
    bpy.ops.mesh.primitive_cylinder_add(
        vertices=48, radius=radius - 4, depth=0.12, location=(radius, -straight, 0.06)
    )
    dress("Island", material("Grass", (0.1, 0.25, 0.07)), "PASSIVE")
    car = coupe((0.95, 0.6, 0.03), "SPORTS_CAR")
    vehicle = car.tumble.vehicle
    vehicle.path, vehicle.speed, vehicle.start_at = hairpin(radius, straight), 11, "PATH"
    slide = math.radians(30)
    key(vehicle, "drift_angle", {14: 0.0, 30: slide, 116: slide, 134: 0.0})
    vehicle.use_skid_marks = True
    film(car, eye=(radius + 6, -straight - radius - 14, 10), lens=45)
    finish(168, car)


def crash() -> None:
    """A kart hits a low wall, and throws its driver over it."""
    tarmac()
    speed = 10.0
    block("Wall", (0, -11, 0.25), (7, 0.5, 0.5), material("Concrete", (0.6, 0.6, 0.58)))
    car = kart((0.05, 0.3, 0.7))
    car.tumble.vehicle.start_speed = speed

    bpy.ops.tumble.add_ragdoll(location=(0, 0.32, -0.17))
    driver = bpy.context.object
    driver.name = "Driver"
    strike(driver, SEATED)
    driver.tumble.ragdoll.velocity = (0, -speed, 0)
    key(driver.tumble.ragdoll, "strength", {21: 1.0, 24: 0.0})
    film(driver, eye=(6.5, -24, 2.6), lens=45).subtarget = "pelvis"
    finish(72, car)
