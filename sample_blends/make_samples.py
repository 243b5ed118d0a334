"""Make the sample files beside this script.

Run it with a Python that has Tumble and bpy 4.2, so that every supported Blender can open them:

    python sample_blends/make_samples.py [NAME ...]
"""

import math
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix, Vector

import tumble.addon
from tumble.addon import api

FOLDER = Path(__file__).resolve().parent
Triple = tuple[float, float, float]


def material(name: str, colour: Triple) -> Any:
    result = bpy.data.materials.new(name)
    result.diffuse_color = (*colour, 1)
    result.use_nodes = True
    shader = result.node_tree.nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value = (*colour, 1)
    shader.inputs["Roughness"].default_value = 0.7
    return result


def dress(name: str, surface: Any, kind: str) -> Any:
    """Finish the object that was just added."""
    obj = bpy.context.object
    obj.name = name
    obj.data.materials.append(surface)
    obj.tumble.body.type = kind
    return obj


def block(name: str, centre: Triple, size: Triple, surface: Any, kind: str = "PASSIVE") -> Any:
    bpy.ops.mesh.primitive_cube_add(size=1, location=centre)
    bpy.context.object.data.transform(Matrix.Diagonal((*size, 1)))
    return dress(name, surface, kind)


def ball(name: str, centre: Triple, radius: float, surface: Any) -> Any:
    bpy.ops.mesh.primitive_uv_sphere_add(radius=radius, location=centre)
    bpy.ops.object.shade_smooth()
    return dress(name, surface, "ACTIVE")


def repeat(original: Any, centre: Any) -> Any:
    """A copy that shares the original's mesh."""
    obj = original.copy()
    obj.location = centre
    bpy.context.scene.collection.objects.link(obj)
    return obj


def attach(child: Any, parent: Any) -> None:
    bpy.context.view_layer.update()
    child.parent, child.matrix_parent_inverse = parent, parent.matrix_world.inverted()


def join(name: str, kind: str, a: Any, b: Any, at: Any, axis: Triple = (0, 0, 1)) -> Any:
    empty = api.add_joint(bpy.context.scene, a, b, kind)
    empty.name, empty.location = name, at
    empty.rotation_euler = Vector(axis).to_track_quat("Z", "Y").to_euler()
    return empty.tumble.joint


def floor() -> None:
    block("Floor", (0, 0, -0.25), (100, 100, 0.5), material("Floor", (0.1, 0.13, 0.17)))


def finish(frames: int, star: Any) -> None:
    bpy.context.scene.frame_end = frames
    bpy.ops.object.select_all(action="DESELECT")
    star.select_set(True)
    bpy.context.view_layer.objects.active = star


def light_and_film(eye: Triple, target: Triple) -> None:
    scene = bpy.context.scene
    aim = (Vector(target) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
    bpy.ops.object.camera_add(location=eye, rotation=aim)
    scene.camera = bpy.context.object
    bpy.ops.object.light_add(type="SUN", location=(3, -3, 7), rotation=(0.3, -0.5, 0))
    bpy.context.object.data.energy = 4
    bpy.context.object.data.angle = 0.15
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.25, 0.3, 0.4, 1)
    scene.render.resolution_x, scene.render.resolution_y = 1280, 720
    scene.cycles.samples = 32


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
    bpy.ops.tumble.add_ragdoll(location=edge, rotation=(math.radians(22), 0, math.radians(12)))
    pose = {
        "thigh.L": (-35, 0, 0),
        "shin.L": (40, 0, 0),
        "upper_arm.L": (-30, 0, -50),
        "forearm.L": (-50, 0, 0),
        "upper_arm.R": (-60, 0, 30),
        "forearm.R": (-35, 0, 0),
    }
    for name, degrees in pose.items():
        bone = bpy.context.object.pose.bones[name]
        turn = Matrix.Identity(3)
        for axis, angle in zip("XYZ", degrees, strict=True):
            turn @= Matrix.Rotation(math.radians(angle), 3, axis)
        bone.rotation_quaternion = turn.to_quaternion()
    figure = bpy.context.object

    light_and_film(eye=(9.4, -7.2, 6.0), target=(0, 0.5, 1.7))
    finish(144, figure)


def wall() -> None:
    clay = material("Brick", (0.55, 0.17, 0.1))
    brick = block("Brick", (0, 0, 0), (0.35, 0.79, 0.4), clay, "ACTIVE")
    brick.modifiers.new("Bevel", "BEVEL").width = 0.025
    brick.tumble.collider.shape, brick.tumble.body.density = "BOX", 1900
    for row in range(10):
        count, height = 4 - row % 2, 0.2 + row * 0.4
        for column in range(count):
            repeat(brick, (0, (column - (count - 1) / 2) * 0.8, height))
        for end in (-1.4, 1.4) if row % 2 else ():
            repeat(brick, (0, end, height)).scale.y = 0.5
    bpy.data.objects.remove(brick)


def wrecking_ball() -> None:
    floor()
    steel, paint = material("Steel", (0.25, 0.26, 0.28)), material("Paint", (0.9, 0.55, 0.05))
    pivot, links, pitch, radius = Vector((-0.9, 0, 6.0)), 12, 0.36, 0.7
    block("Mast", (pivot.x, 3.5, 3.2), (0.4, 0.4, 6.4), paint)
    above = block("Jib", (pivot.x, 1.6, 6.2), (0.3, 3.8, 0.4), paint)

    down = Vector((-math.sin(1.05), 0, -math.cos(1.05)))
    bpy.ops.mesh.primitive_torus_add(
        major_radius=0.075, minor_radius=0.025, major_segments=16, minor_segments=8
    )
    link = dress("Link", steel, "ACTIVE")
    link.data.transform(Matrix.Diagonal((2.4, 1, 1, 1)))
    link.tumble.collider.shape = "CAPSULE"
    for number in range(links):
        link = repeat(link, link.location) if number else link
        link.location = pivot + down * pitch * (number + 0.5)
        quarter = Matrix.Rotation(number * math.pi / 2, 3, "X")
        link.rotation_euler = (down.to_track_quat("X", "Z").to_matrix() @ quarter).to_euler()
        join("Shackle", "BALL", above, link, pivot + down * pitch * number)
        above = link
    wrecker = ball("Wrecking Ball", (pivot + down * (pitch * links + radius))[:], radius, steel)
    wrecker.tumble.body.density = 7800
    join("Hook", "BALL", above, wrecker, pivot + down * pitch * links)

    wall()
    light_and_film(eye=(-12.5, -16.5, 7), target=(-0.3, 0, 2.6))
    finish(120, wrecker)


def domino_run() -> None:
    floor()
    height, gap = 0.48, 0.28
    domino = block(
        "Domino", (0, 0, 0), (0.07, 0.24, height), material("Ivory", (0.85, 0.8, 0.7)), "ACTIVE"
    )
    turn, pieces = 0.0, []
    for _ in range(48):  # A spiral, inwards.
        radius = 2.0 - 0.11 * turn
        place = (radius * math.cos(turn), radius * math.sin(turn), height / 2)
        pieces.append(repeat(domino, place))
        pieces[-1].rotation_euler.z = turn + math.pi / 2 + math.atan(0.11 / radius)
        turn += gap / radius
    bpy.data.objects.remove(domino)
    # One key is one flick, here about the axis that tips the first domino forwards.
    pieces[0].tumble.body.angular_impulse = (-1.5, 0, 0)
    pieces[0].tumble.body.keyframe_insert("angular_impulse", frame=6)

    light_and_film(eye=(4.2, -6.6, 5.4), target=(0, 0, -0.1))
    finish(192, pieces[0])


def machine() -> None:
    """A crank drives a ram, which pushes a ball into a mill. The mill breaks a sign off."""
    floor()
    iron, brass = material("Iron", (0.3, 0.32, 0.36)), material("Brass", (0.8, 0.55, 0.15))
    red, wood = material("Red", (0.7, 0.08, 0.06)), material("Wood", (0.5, 0.3, 0.14))
    level, across = 0.7, (0, 1, 0)

    stand = block("Stand", (-3, 0.4, 0.45), (0.4, 0.2, 0.9), iron)
    bpy.ops.mesh.primitive_cylinder_add(
        radius=0.6, depth=0.12, location=(-3, 0.2, level), rotation=(math.pi / 2, 0, 0)
    )
    crank = dress("Crank", brass, "ACTIVE")
    rod = block("Rod", (-2.7, 0.05, level), (1.7, 0.08, 0.1), red, "ACTIVE")
    ram = block("Ram", (-1.6, 0.05, level), (0.7, 0.3, 0.3), brass, "ACTIVE")
    rail = block("Rail", (-1.1, 0.26, level), (2, 0.1, 0.12), iron)
    block("Bed", (-0.45, 0.05, 0.25), (1.5, 0.7, 0.5), iron)
    drive = join("Crank Motor", "HINGE", stand, crank, crank.location, across)
    drive.use_motor, drive.motor_speed = True, math.pi
    join("Crank Pin", "HINGE", crank, rod, (-3.5, 0.05, level), across)
    join("Wrist Pin", "BALL", rod, ram, (-1.9, 0.05, level))
    join("Guide", "SLIDER", rail, ram, ram.location, (1, 0, 0))
    shot = ball("Ball", (-0.95, 0.05, 0.7), 0.2, red)
    shot.tumble.body.density = 500

    hub = (1.5, 0.05, 1.25)
    tower = block("Tower", (hub[0], 0.5, 0.7), (0.25, 0.2, 1.4), iron)
    mill = block("Mill", hub, (2.2, 0.5, 0.08), wood, "ACTIVE")
    attach(block("Mill Blade", hub, (0.08, 0.5, 2.2), wood, "PART"), mill)
    spin = join("Mill Motor", "HINGE", tower, mill, hub, across)
    spin.motor_speed = -3
    for frame, on in ((1, False), (36, True)):
        spin.use_motor = on
        spin.keyframe_insert("use_motor", frame=frame)

    post = block("Post", (3.5, 0.05, 1), (0.15, 0.15, 2), iron)
    sign = block("Sign", (2.8, 0.05, 1.9), (1.25, 0.4, 0.08), red, "ACTIVE")
    weld = join("Weld", "FIXED", post, sign, (3.425, 0.05, 1.9))
    weld.use_break_torque, weld.break_torque = True, 600

    light_and_film(eye=(2.5, -12, 4), target=(0.3, 0, 1))
    finish(120, weld.id_data)


def save(name: str) -> None:
    for screen in bpy.data.screens:
        for area in screen.areas:
            if area.type == "VIEW_3D":
                area.spaces[0].region_3d.view_perspective = "CAMERA"
    # A .blend records where it was saved, which should not be someone's own folder.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.blend")
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)
        shutil.copyfile(path, FOLDER / path.name)


def main() -> None:
    if bpy.app.version[:2] != (4, 2):
        sys.exit(f"The samples must be saved by Blender 4.2, not {bpy.app.version_string}")
    tumble.addon.register()
    builders = {
        each.__name__: each for each in (ragdoll_stairs, wrecking_ball, domino_run, machine)
    }
    for name in sys.argv[1:] or builders:
        bpy.ops.wm.read_homefile(use_empty=True)
        builders[name]()
        save(name)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy 4.2 crashes at exit while operators are registered.
