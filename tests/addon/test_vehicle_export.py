"""A selected vehicle is exported alone and whole, and plays as it does in Blender."""

import math

import bpy
import pytest

import cockpits
from export_reader import farthest, load
from gltf_player import Player
from scene_builder import configure, empty, joint, key
from test_game_export import BAKE, as_played, check_files, export, meshes_at
from tumble.addon import api
from vehicle_builder import BIKE, CAR, RADIUS, box, curve, cylinder, make, model, road, select
from wheel_watcher import hang, reframe

WITHIN = 4e-3
"""Between frames, where each format blends turns in its own way."""
FRAMES = [1, 3.5, 8, 11.25, 14]


def detailed():
    """A body, its wheels, hub caps, a calliper, a steering wheel in pieces and a seat."""
    body, wheels = model()
    caps = [cylinder(0.12, 0.04, (x * 1.14, y, RADIUS), sides=7) for x, y in CAR]
    calliper = box((0.06, 0.08, 0.14), (CAR[0][0] - 0.08, CAR[0][1] + 0.16, RADIUS))
    seat = box((0.5, 0.1, 0.6), (0.35, 0.3, 1.1))
    return [body, *wheels, *caps, calliper, *cockpits.aim(cockpits.pieces()), seat]


def stretched():
    parts = detailed()
    reframe(parts[0], (0, 0, 0.0), scale=(0.8, 2, 0.35))
    reframe(parts[2], scale=(-1, 1, 1))
    reframe(parts[1], (0, 0, 0.0))
    reframe(parts[10], (0, 0, 0.0))
    return parts


def imported():
    """Under an Empty, with an Empty above each wheel."""
    parts, root = detailed(), empty(rotation_euler=(math.pi / 2, 0, 0), scale=(0.01,) * 3)
    for obj in parts:
        hang(obj, root)
    for wheel in parts[1:5]:
        hang(pivot := empty(location=wheel.matrix_world.translation), root)
        hang(wheel, pivot)
    return [root, *parts]


def rigged():
    """With an armature of its own, which only holds the parts."""
    parts = detailed()
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    for obj in parts:
        hang(obj, rig)
    return [rig, *parts]


def motorcycle():
    body, wheels = model(BIKE, width=0.12, size=(0.3, 0.8, 0.4))
    fork = configure(box((0.2, 0.04, 0.8), (0, -0.53, 0.68)), rotation_euler=(-0.45, 0, 0))
    return [body, *wheels, fork, box((0.7, 0.04, 0.04), (0, -0.35, 1.04))]


def stunt(scene, build, **settings):
    """The names of the vehicle's meshes. All else in the scene is not its own."""
    scene.frame_end = 14
    road()
    parts = build()
    chassis = make(*parts)
    vehicle = configure(chassis.tumble.vehicle, start_speed=9, use_skid_marks=True, **settings)
    configure(vehicle, path=curve([(0, 0), (0, -50)]), follow_path=False)
    vehicle.handbrake = build is not motorcycle  # For skid marks.
    key(vehicle, "steering", {1: 0, 6: 0.6, 14: -0.3})
    box((0.3, 0.3, 0.3), (0, 0.2, 1.6), "Cargo").tumble.body.type = "ACTIVE"
    bpy.ops.object.light_add()
    hang(bpy.context.object, chassis)
    other, wheels = model([(x + 9, y) for x, y in CAR])
    other.location.x = 9
    make(other, *wheels).tumble.vehicle.use_armature = True
    api.bake(scene)
    return [obj.name for obj in parts if obj.type == "MESH"]


@pytest.mark.parametrize("use_armature", [False, True])
@pytest.mark.parametrize("build", [detailed, stretched, imported, rigged, motorcycle])
def test_any_part_gives_all_of_it_and_nothing_else(scene, tmp_path, build, use_armature):
    names = stunt(scene, build, use_armature=use_armature)
    played, sizes = as_played(names, FRAMES), set()
    for name in (names[0], names[2], names[-2]):
        select(bpy.data.objects[name])
        sizes.add(export(tmp_path).path.stat().st_size)
    assert len(sizes) == 1
    file = check_files(tmp_path, {BAKE: played}, within=WITHIN)
    if use_armature and build is not rigged:
        assert len(file.joints) == (5 if build is motorcycle else 7)


@pytest.mark.parametrize("use_armature", [False, True])
def test_a_stretched_one_goes_whole_after_finalizing(scene, tmp_path, use_armature):
    names = stunt(scene, stretched, use_armature=use_armature)
    played = as_played(names, FRAMES)
    api.finalize(scene)
    select(*(bpy.data.objects[name] for name in (names[:1] if use_armature else names)))
    check_files(tmp_path, {export(tmp_path).clips[0]: played}, within=WITHIN)


@pytest.mark.parametrize("content", ["SCENE", "SELECTED"])
@pytest.mark.parametrize("ending", [".glb", ".fbx", ".usdc", ".abc"])
def test_every_format_turns_the_steering_wheel(scene, tmp_path, ending, content):
    names = stunt(scene, stretched)
    select(bpy.data.objects[names[0]])
    wanted = meshes_at(names, 6)
    path = api.export(scene, tmp_path / f"car{ending}", content=content).path
    found = [obj.name for obj in load(path).objects if obj.type == "MESH"]
    assert (len(found) == len(names)) == (content == "SELECTED")
    shown = meshes_at(found, 6).values()
    for name, points in wanted.items():
        gaps = (max(farthest(points, each), farthest(each, points)) for each in shown)
        assert min(gaps) < 1e-3, name


def test_a_trailer_stays_behind_unless_it_is_selected_too(scene, tmp_path):
    scene.frame_end = 14
    road()
    tractor, wheels = model()
    trailer, own = model([(0.75, 5), (-0.75, 5)], size=(1.4, 2, 0.4))
    trailer.location.y = 4.8
    make(tractor, *wheels).tumble.vehicle.throttle = 1
    joint("BALL", tractor, make(trailer, *own), (0, 2.3, 0.5))
    api.bake(scene)
    played = as_played([obj.name for obj in (tractor, *wheels, trailer, *own)], FRAMES)
    select(wheels[0])
    assert len(Player(export(tmp_path).path).meshes) == 5
    select(wheels[0], own[0])
    check_files(tmp_path, {BAKE: played}, within=WITHIN)
