"""Make the sample files beside this script.

Run it with a Python that has Tumble and bpy 4.2, so that every supported Blender can open them:

    python sample_blends/make_samples.py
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


def block(name: str, centre: Triple, size: Triple, surface: Any) -> Any:
    bpy.ops.mesh.primitive_cube_add(size=1, location=centre)
    obj = bpy.context.object
    obj.name = name
    obj.data.transform(Matrix.Diagonal((*size, 1)))
    obj.data.materials.append(surface)
    obj.tumble.body.type = "PASSIVE"
    return obj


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
    block("Floor", (0, 0, -0.25), (100, 100, 0.5), material("Floor", (0.1, 0.13, 0.17)))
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
    bpy.context.scene.frame_end = 144
    bpy.ops.object.select_all(action="DESELECT")
    figure.select_set(True)
    bpy.context.view_layer.objects.active = figure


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
    for build in (ragdoll_stairs,):
        bpy.ops.wm.read_homefile(use_empty=True)
        build()
        save(build.__name__)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy 4.2 crashes at exit while operators are registered.
