"""Samples of 2D scenes, seen from the front."""

import colorsys
import math
import random
from typing import Any

import bpy
from scenery import Nodes, block, dress, finish, join, light_and_film, material

from tumble.addon import api

UPRIGHT = (math.pi / 2, 0, 0)
DEPTH = 0.3
TURNING_POINT = 3.2
"""How far from the middle of the pit the car turns back, short of what it has pushed along."""


def colour(hue: float) -> Any:
    return material("Paint", colorsys.hsv_to_rgb(hue, 0.8, 0.85))


def prism(name: str, x: float, z: float, radius: float, sides: int, surface: Any) -> Any:
    bpy.ops.mesh.primitive_cylinder_add(
        vertices=sides, radius=radius, depth=DEPTH, location=(x, 0, z), rotation=UPRIGHT
    )
    return dress(name, surface, "ACTIVE")


def film_from_the_front(height: float, width: float) -> None:
    scene = bpy.context.scene
    scene.tumble.dimensions = "2D"
    light_and_film(eye=(0, -20, height), target=(0, 0, height))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", width
    scene.objects["Sun"].rotation_euler = (1.2, 0, 0.4)
    scene.view_settings.view_transform = "Standard"
    scene.objects["Sun"].data.energy = 2.5


def planar_pit() -> None:
    """Shapes fall through a trigger, on to a ramp and a paddle, and a car patrols the floor."""
    stone = material("Stone", (0.05, 0.06, 0.09))
    block("Floor", (0, 0, -0.2), (12.8, DEPTH, 0.4), stone)
    for side in (-1, 1):
        block("Wall", (side * 6.2, 0, 3.5), (0.4, DEPTH, 7), stone)
    block("Ramp", (-2.8, 0, 3), (3.8, DEPTH, 0.25), stone).rotation_euler.y = 0.35
    paddle = block("Paddle", (2.2, 0, 2), (2.4, DEPTH, 0.22), colour(0.12))
    for frame in range(1, 272, 90):
        paddle.location.x = 1.6 if frame % 180 == 1 else 4.2
        paddle.keyframe_insert("location", index=0, frame=frame)
    zone = prism("Trigger", 0, 4.6, 0.75, 48, material("Zone", (0.3, 0.45, 0.65)))
    zone.tumble.body.type, zone.tumble.collider.trigger = "PASSIVE", True
    zone.location.y = 1
    shapes()
    chassis, axles = car()
    ray([obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj != zone])
    film_from_the_front(3.4, 14.5)
    finish(240, chassis)
    turn_back_at_the_walls(chassis, axles)


def shapes() -> None:
    dice = random.Random(6)
    for number in range(24):
        x, z = number % 8 * 0.75 - 2.6, 5.6 + number // 8 * 0.7
        size, paint = dice.uniform(0.16, 0.28), colour(dice.random())
        if number % 3:
            obj = prism("Shape", x, z, size, 32 if number % 3 == 1 else 3, paint)
        else:
            obj = block("Shape", (x, 0, z), (1.8 * size, DEPTH, 1.4 * size), paint, "ACTIVE")
        obj.rotation_euler.y = dice.uniform(0, math.tau)
        obj.tumble.body.use_density, obj.tumble.body.mass = False, 0.3
        obj.tumble.collider.friction = 0.4
        obj.tumble.collider.restitution = dice.uniform(0, 0.4)


def car() -> tuple[Any, list[Any]]:
    chassis = block("Car", (-4, 0, 0.52), (1.3, DEPTH, 0.3), colour(0.0), "ACTIVE")
    chassis.tumble.body.use_density, chassis.tumble.body.mass = False, 8
    rubber, axles = material("Rubber", (0.01, 0.01, 0.01)), []
    for x in (-4.6, -3.4):
        wheel = prism("Wheel", x, 0.36, 0.36, 32, rubber)
        wheel.location.y = -DEPTH
        wheel.tumble.body.use_density, wheel.tumble.body.mass = False, 2
        wheel.tumble.collider.friction = 1.5
        spoke = block("Spoke", (0, 0, DEPTH / 2), (0.6, 0.06, 0.02), colour(0.12), "NONE")
        spoke.parent = wheel
        axle = join("Axle", "WHEEL", chassis, wheel, (x, 0, 0.36))
        axle.frequency, axle.damping_ratio = 5, 0.8
        axle.use_motor, axle.use_motor_strength, axle.motor_strength = True, True, 20
        axles.append(axle)
    return chassis, axles


def turn_back_at_the_walls(chassis: Any, axles: list[Any]) -> None:
    """Bake, key the motors where the car next reaches a wall, and bake again."""
    scene, frame, way = bpy.context.scene, 1, 1
    while frame < scene.frame_end:
        for axle in axles:
            for offset, speed in ((0, axle.motor_speed), (8, -7 * way)):
                axle.motor_speed = speed
                axle.keyframe_insert("motor_speed", frame=frame + offset)
        api.bake(scene)
        while frame < scene.frame_end:
            scene.frame_set(frame := frame + 1)
            if chassis.matrix_world.translation.x * way > TURNING_POINT:
                break
        way = -way
    api.clear_bake(scene)
    scene.frame_set(1)


def ray(targets: list[Any]) -> None:
    """A beam from the corner towards an Empty, which Geometry Nodes end at what it hits."""
    scene, solid = bpy.context.scene, bpy.data.collections.new("Hit by the Ray")
    for obj in targets:
        solid.objects.link(obj)
    pointer = bpy.data.objects.new("Pointer", None)
    pointer.location = (5.5, 0, 0.5)
    beam = bpy.data.objects.new("Ray", bpy.data.meshes.new("Ray"))
    beam.location = (-5.8, 0, 6.8)
    beam.data.from_pydata([(0, 0, 0)] * 2, [(0, 1)], [])
    for obj in (pointer, beam):
        scene.collection.objects.link(obj)

    node = Nodes(beam, "Ray")
    bodies = node("RealizeInstances", Geometry=node("CollectionInfo", Collection=solid)[0])[0]
    aim = node("ObjectInfo", Object=pointer)["Location"]
    hit = node("Raycast", Target_Geometry=bodies, Ray_Direction=aim)["Hit Position"]
    edge = node("NodeGroupInput")[0]
    line = node("SetPosition", Geometry=edge, Selection=node("InputIndex")[0], Position=hit)[0]
    profile = node("CurvePrimitiveCircle", Radius=0.015)[0]
    tube = node("CurveToMesh", Curve=node("MeshToCurve", Mesh=line)[0], Profile_Curve=profile)[0]
    node("NodeGroupOutput", Geometry=node("SetMaterial", Geometry=tube, Material=colour(0.16))[0])


def falling_letters() -> None:
    """Text objects fall between pegs into a tile map."""
    scene, dice = bpy.context.scene, random.Random(2)
    level = bpy.data.texts.new("Level")
    level.write("#..............#\n" * 2 + "#\\............/#\n##\\........../##\n" + "#" * 16)
    tiles = api.add_tile_map(scene, level, size=0.6)
    tiles.location = (-4.8, 0, -0.6)
    tiles.data.materials.append(stone := material("Stone", (0.05, 0.06, 0.09)))
    for x in (-2.4, 2.4):
        prism("Peg", x, 3, 0.15, 24, stone).tumble.body.type = "PASSIVE"
    for row, word in enumerate(("LETTERS", "FALLING", "TUMBLE")):
        for column, letter in enumerate(word):
            place = (column - (len(word) - 1) / 2, 0, 3.5 + 1.2 * row)
            bpy.ops.object.text_add(location=place, rotation=UPRIGHT)
            obj = dress(f"Letter {letter}", colour(dice.random()), "ACTIVE")
            obj.data.body, obj.data.size, obj.data.align_x = letter, 1.3, "CENTER"
            obj.tumble.body.angular_velocity = (0, dice.uniform(-1.5, 1.5), 0)
            obj.tumble.collider.restitution = 0.2
    film_from_the_front(3.1, 14)
    finish(96, obj)
