"""The samples that show ragdolls."""

import math
import random
from typing import Any

import bpy
from mathutils import Matrix, Vector
from scenery import Triple, ball, block, finish, floor, key, light_and_film, material

from tumble.addon import api

GUARD = {
    "pelvis": (5, 0, 0),
    "spine": (6, 0, 0),
    "head": (-4, 0, 0),
    "upper_arm.L": (-35, 0, -22),
    "forearm.L": (-100, 0, 0),
    "upper_arm.R": (-20, 0, 22),
    "forearm.R": (-115, 0, 0),
}
LEG = 0.45
"""The length of the mannequin's thigh, and of its shin."""


def strike(figure: Any, pose: dict[str, Triple], frame: int | None = None) -> None:
    """Turn bones by degrees about their X, Y and Z, and key them if a frame is given."""
    for name, degrees in pose.items():
        bone = figure.pose.bones[name]
        turn = Matrix.Identity(3)
        for axis, angle in zip("XYZ", degrees, strict=True):
            turn @= Matrix.Rotation(math.radians(angle), 3, axis)
        bone.rotation_quaternion = turn.to_quaternion()
        if frame is not None:
            bone.keyframe_insert("rotation_quaternion", frame=frame, group=name)


def share_skin(figure: Any, mesh: Any, paint: Any) -> Any:
    """Paint it and give it this mesh, if any, which keeps the file small. Returns its mesh."""
    skin = figure.children[0]
    skin.data = mesh or skin.data
    skin.material_slots[0].link = "OBJECT"
    skin.material_slots[0].material = paint
    return skin.data


def ragdoll_stairs() -> None:
    steps, rise, tread, width = 10, 0.22, 0.26, 2.6
    floor()
    stone = material("Stone", (0.55, 0.56, 0.58))
    for step in range(1, steps + 1):
        depth = 1.4 if step == steps else tread
        centre = (0, (step - 1) * tread + depth / 2, step * rise / 2)
        block(f"Step {step:02}", centre, (width, depth, step * rise), stone)

    # Caught in mid-stride at the edge, already leaning too far to recover.
    edge = (0, (steps - 1) * tread + 0.08, steps * rise + 0.03)
    bpy.ops.tumble.add_ragdoll(location=edge, rotation=(math.radians(24), 0, math.radians(12)))
    pose = {
        "thigh.L": (-35, 0, 0),
        "shin.L": (40, 0, 0),
        "upper_arm.L": (-30, 0, -50),
        "forearm.L": (-50, 0, 0),
        "upper_arm.R": (-60, 0, 30),
        "forearm.R": (-35, 0, 0),
    }
    figure = bpy.context.object
    strike(figure, pose)

    light_and_film(eye=(9.4, -7.2, 6.0), target=(0, 0.5, 1.7))
    finish(144, figure)


def stance(figure: Any, drop: float, frame: int) -> None:
    """Key the hips lowered by `drop`, with the knees bent so that the feet stay where they are."""
    pose = {}
    for side, ahead in (("L", 0.2), ("R", -0.25)):
        height = 2 * LEG - drop
        lean = math.degrees(math.atan2(ahead, height))
        bend = math.degrees(math.acos(math.hypot(ahead, height) / (2 * LEG)))
        pose[f"thigh.{side}"] = (-lean - bend - GUARD["pelvis"][0], 0, 0)
        pose[f"shin.{side}"] = (2 * bend, 0, 0)
    strike(figure, pose, frame)
    key(figure.pose.bones["pelvis"], "location", {frame: (0, -drop, 0)})


def hit_and_recovery() -> None:
    """A boxer bobs on guard, takes a medicine ball in the chest, reels, and jabs back."""
    floor()
    bpy.ops.tumble.add_ragdoll()
    boxer = bpy.context.object
    boxer.name = "Boxer"
    for beat, frame in enumerate(range(1, 122, 10)):
        stance(boxer, 0.09 if beat % 2 else 0.05, frame)
    jab = {"spine": (10, -18, 0), "upper_arm.L": (-95, 0, -12), "forearm.L": (-10, 0, 0)}
    for frame in (1, 84, 98, 121):
        strike(boxer, GUARD, frame)
    strike(boxer, GUARD | jab, 90)
    boxer.animation_data.action.name = "Guard and Jab"

    boxer.pose.bones["spine"].tumble.joint.cone_angle = math.radians(35)
    # Muscles hold the pose, but do not balance it: the hips and the feet follow for that.
    key(boxer.tumble.ragdoll, "strength", {28: 1.0, 30: 0.03, 40: 0.05, 72: 1.0})
    for name, follow in (("pelvis", 0.4), ("shin.L", 0.3), ("shin.R", 0.4)):
        part = boxer.pose.bones[name].tumble
        part.use_follow, part.follow = True, follow

    block("Plinth", (0.1, -2.6, 0.5), (0.4, 0.4, 1), material("Stone", (0.55, 0.56, 0.58)))
    shot = ball("Medicine Ball", (0.1, -2.6, 1.17), 0.17, material("Leather", (0.7, 0.08, 0.06)))
    shot.tumble.body.use_density, shot.tumble.body.mass = False, 25
    shot.tumble.collider.rolling_resistance, shot.tumble.collider.restitution = 0.05, 0.4
    key(shot.tumble.body, "impulse", {24: (0, 25 * 8.5, 25 * 1.6)})

    light_and_film(eye=(6.0, -2.6, 1.8), target=(0, -0.9, 0.9))
    finish(120, boxer)


def ragdoll_heap() -> None:
    """Eight figures drop in a narrowing spiral, each across the one before."""
    floor()
    chance = random.Random(4)
    colours = [(0.8, 0.3, 0.12), (0.15, 0.4, 0.7), (0.85, 0.65, 0.15), (0.2, 0.55, 0.3), (0.8,) * 3]
    paints = [material("Paint", colour) for colour in colours]
    mesh = None
    for number in range(8):
        height = chance.uniform(1.6, 1.85)
        heading = number * 1.2 + chance.uniform(-0.2, 0.2)
        tilt = (1 if number % 2 else -1) * math.pi / 2 + chance.uniform(-0.08, 0.08)
        bpy.ops.tumble.add_ragdoll(rotation=(tilt, 0, heading))
        figure = bpy.context.object
        figure.scale = (height / 1.8,) * 3
        out, around = 0.5 - 0.06 * number, number * 2.4
        middle = (out * math.cos(around), out * math.sin(around), 0.35 + 0.48 * number)
        figure.tumble.ragdoll.friction = 0.9
        figure.location = figure.rotation_euler.to_matrix().col[2] * -0.55 * height
        figure.location += Vector(middle)
        pose: dict[str, Triple] = {}
        for side, outward in (("L", -1), ("R", 1)):
            pose[f"upper_arm.{side}"] = (0, 0, outward * chance.uniform(25, 100))
            pose[f"forearm.{side}"] = (-chance.uniform(5, 30), 0, 0)
            pose[f"thigh.{side}"] = (-chance.uniform(0, 15), 0, outward * chance.uniform(3, 22))
            pose[f"shin.{side}"] = (chance.uniform(5, 30), 0, 0)
        strike(figure, pose)
        mesh = share_skin(figure, mesh, paints[number % len(paints)])

    light_and_film(eye=(4.6, -5.2, 2.6), target=(0, 0, 0.8))
    finish(60, figure)


def limp_and_living() -> None:
    """Three falls, each by a grey figure that is limp and an orange one that has reflexes."""
    floor()
    stone = material("Stone", (0.3, 0.33, 0.38))
    block("Ledge", (-12, 1, 0.9), (4, 2, 1.8), stone)
    for step in range(1, 9):
        depth = 1.4 if step == 8 else 0.28
        centre = (0, (step - 8) * 0.28 + depth / 2, step * 0.09)
        block(f"Step {step}", centre, (4, depth, step * 0.18), stone)
    falls = {"Ledge": (-12, 1.8), "Stairs": (0, 1.44), "Shove": (12, 0)}
    kinds = ("Limp", "DEAD", -0.9, (0.7, 0.7, 0.72)), ("Living", "BRACING", 0.9, (0.9, 0.3, 0.04))
    mesh = None
    for kind, preset, aside, colour in kinds:
        paint = material(kind, colour)
        for fall, (x, height) in falls.items():
            bpy.ops.tumble.add_ragdoll(location=(x + aside, 0.2, height), extremities=True)
            figure = bpy.context.object
            figure.name = f"{fall} {kind}"
            api.set_ragdoll_preset([figure], preset)
            key(figure.tumble.ragdoll, "follow", {5: 1.0, 6: 0.0})
            key(figure.tumble.ragdoll, "impulse", {6: (0, -150, 0)})
            mesh = share_skin(figure, mesh, paint)

    light_and_film(eye=(9, -32, 9), target=(0, 0, 0.8))
    bpy.context.scene.camera.data.lens = 38
    finish(120, figure)
