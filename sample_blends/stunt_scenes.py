"""The sample of a whole stunt."""

import math
from typing import Any

import bpy
from cars import kart, slab
from scenery import block, dress, finish, key, material, repeat
from vehicle_scenes import film, tarmac

from tumble.addon import api

RADIUS, APPROACH = 8.0, 5.0
"""The lap begins and ends this far along -Y from the start."""
RAMP, WALL = -14.0, -31.0


def _course() -> Any:
    """Along -Y, once round the island, and on through the wall, so that the driver never brakes."""
    turns = [step * math.tau / 96 for step in range(97)]
    lap = [(RADIUS * (1 - math.cos(turn)), -APPROACH - RADIUS * math.sin(turn)) for turn in turns]
    places = [(0, 0), *lap, (0, WALL - 40)]
    curve = bpy.data.curves.new("Path", "CURVE")
    curve.dimensions = "3D"
    points = curve.splines.new("POLY").points
    points.add(len(places) - 1)
    for point, place in zip(points, places, strict=True):
        point.co = (*place, 0, 1)
    path = bpy.data.objects.new("Path", curve)
    bpy.context.scene.collection.objects.link(path)
    return path


def _set() -> None:
    tarmac()
    bpy.ops.mesh.primitive_cylinder_add(
        vertices=48, radius=RADIUS - 3, depth=0.12, location=(RADIUS, -APPROACH, 0.06)
    )
    dress("Island", material("Grass", (0.1, 0.25, 0.07)), "PASSIVE")
    outline = [(RAMP, 0), (RAMP - 4, 0.9), (RAMP - 4, 0)]
    slab("Ramp", outline, 3, material("Steel", (0.3, 0.35, 0.42)), "PASSIVE")
    block("Wall", (0, WALL, 0.25), (7, 0.5, 0.5), material("Concrete", (0.6, 0.6, 0.58)))
    box = block("Box", (0, 0, 0), (0.9, 0.9, 0.9), material("Card", (0.6, 0.42, 0.22)), "ACTIVE")
    box.tumble.body.use_density, box.tumble.body.mass = False, 5
    box.tumble.body.start_asleep = True
    for row in range(3):
        for column in range(4 - row):
            repeat(box, ((column - (3 - row) / 2) * 0.95, WALL - 5, 0.45 + row * 0.9))
    bpy.data.objects.remove(box)


def _steering_wheel() -> list[Any]:
    dark, tilt = material("Trim", (0.03, 0.03, 0.03)), (math.radians(-55), 0, 0)
    bpy.ops.mesh.primitive_torus_add(
        major_radius=0.17, minor_radius=0.02, location=(0, -0.22, 1.0), rotation=tilt
    )
    rim = dress("Steering Wheel", dark, "NONE")
    spoke = block("Spoke", (0, -0.22, 1.0), (0.34, 0.04, 0.02), dark, "NONE")
    column = block("Column", (0, -0.61, 0.73), (0.03, 0.03, 0.95), dark, "NONE")
    spoke.rotation_euler = column.rotation_euler = tilt
    return [rim, spoke, column]


def stunt() -> None:
    """A kart drifts once round an island, jumps, and hits a wall that throws its driver."""
    _set()
    car = kart((0.8, 0.12, 0.04))
    api.make_vehicle(car, _steering_wheel())
    vehicle = car.tumble.vehicle
    vehicle.path, vehicle.speed, vehicle.start_at = _course(), 10, "PATH"
    vehicle.grip, vehicle.cornering = 1.4, 0.85
    slide = math.radians(30)
    key(vehicle, "drift_angle", {7: 0.0, 23: slide, 125: slide, 141: 0.0})
    key(vehicle, "speed", {135: 10.0, 149: 12.0})
    key(vehicle, "follow_path", {1: True, 186: False})
    vehicle.air_control, vehicle.use_skid_marks = 1, True

    bpy.ops.tumble.add_ragdoll(extremities=True)
    driver = bpy.context.object
    driver.name = "Driver"
    api.seat_rider(driver, car)
    film(driver, eye=(16, -34, 5), lens=60).subtarget = "pelvis"
    finish(240, car)
