"""Skid marks lie on the road where the tyres slid, and appear as they are laid."""

import bpy
import numpy as np
import pytest

from export_reader import farthest, load, rendered
from scene_builder import add, configure, key, reload, shot, world
from tumble.addon import api
from vehicle_builder import car, road
from wheel_watcher import census


def marks():
    return [obj for obj in bpy.context.scene.objects if obj.type == "CURVE"]


def ribbon(mark):
    """The corners that it shows now, in world space."""
    shown = mark.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = shown.to_mesh()
    points = np.array([(*vertex.co, 1) for vertex in mesh.vertices] if mesh else []).reshape(-1, 4)
    shown.to_mesh_clear()
    return (points @ world(mark).T)[:, :3]


def skidder(handbrake=None, **settings):
    bpy.context.scene.frame_end = 18
    ground = road()
    body, wheels = car(start_speed=15, use_skid_marks=True, **settings)
    key(body.tumble.vehicle, "handbrake", handbrake or {4: 0.0, 5: 1.0})
    return ground, body, wheels


def test_rolling_tyres_leave_none(scene):
    skidder({1: 0.0}, throttle=0.5, steering=0.05)
    api.bake(scene)
    assert not marks()
    assert not bpy.data.collections


def test_a_handbrake_lays_two_that_grow_behind_the_tyres(scene):
    *_, wheels = skidder()
    api.bake(scene)
    left, right = sorted(marks(), key=lambda mark: -mark.location.x)
    assert not len(ribbon(left))
    for frame, subframe in ((10, 0.0), (13, 0.5), (18, 0.0)):
        scene.frame_set(frame, subframe=subframe)
        for mark, wheel in ((left, wheels[2]), (right, wheels[3])):
            points = ribbon(mark)
            assert points[:, 1].min() == pytest.approx(world(wheel)[1, 3], abs=0.03)
            assert np.ptp(points[:, 0]) == pytest.approx(0.2, abs=0.01)
            assert 0 < points[:, 2].min() < points[:, 2].max() + 1e-9 < 0.01
    assert max(left.data.materials[0].diffuse_color[:3]) < 0.05


def test_a_skid_that_is_broken_is_two(scene):
    skidder({1: 1.0, 5: 1.0, 6: 0.0, 18: 0.0, 19: 1.0})
    scene.frame_end = 26
    api.bake(scene)
    assert [len(mark.data.splines) for mark in marks()] == [1] * 4


@pytest.mark.parametrize("tilt", [(0.2, 0, 0), (0, 0.25, 0), (-0.15, -0.2, 1)])
def test_they_lie_flat_on_a_slope_through_a_turn(scene, tilt):
    ground, body, _ = skidder(steering=0.5)
    slope = add(body="NONE", rotation_euler=tilt)
    ground.parent = body.parent = slope
    api.bake(scene)
    scene.frame_set(scene.frame_end)
    heights = np.vstack([ribbon(mark) for mark in marks()]) @ world(slope)[:3, 2]
    assert 0 < heights.min() < heights.max() < 0.01


def test_none_are_left_in_the_air_over_a_moving_floor(scene):
    ground, *_ = skidder()
    key(ground, "location", {1: (0, 0, -0.5), 18: (0, 0, -0.8)})
    api.bake(scene)
    assert not marks()


def test_they_are_replaced_and_removed_and_never_collide(scene, tmp_path):
    skidder()
    blocks, bodies = census(), len(shot().bodies)
    api.bake(scene)
    baked, names = census(), {mark.name for mark in marks()}
    marks()[0].data.materials[0].diffuse_color = (1, 0, 0, 1)
    for mark in marks():
        mark.tumble.body.type = "PASSIVE"
    assert len(shot().bodies) == bodies
    api.bake(scene)
    assert (census(), {mark.name for mark in marks()}) == (baked, names)
    assert marks()[0].data.materials[0].diffuse_color[0] == 1
    api.clear_bake(reload(tmp_path))
    assert census() == blocks


def test_clear_removes_those_of_a_deleted_vehicle(scene):
    _, body, wheels = skidder()
    api.bake(scene)
    bpy.data.batch_remove([body, *wheels])
    assert bpy.ops.tumble.clear_bake() == {"FINISHED"}
    assert not marks()


def test_a_duplicate_is_the_artists_to_keep(scene):
    skidder()
    api.bake(scene)
    copy = configure(marks()[0].copy(), name="Kept")
    marks()[0].users_collection[0].objects.link(copy)
    api.clear_bake(scene)
    scene.frame_set(scene.frame_end)
    assert marks() == [copy]
    assert np.ptp(ribbon(copy)[:, 1]) > 5


@pytest.mark.parametrize("ending", [".glb", ".fbx", ".usdc", ".abc"])
def test_they_grow_in_an_export_as_they_do_in_the_scene(scene, tmp_path, ending):
    skidder(steering=0.3)
    api.bake(scene)
    marks()[0].active_material.name = "Red"  # Which the reader tells from the rest.
    shown = {frame: rendered(frame) for frame in (1, 7, 8, 13, 18)}
    assert ["Red" in each for each in shown.values()] == [False] + [True] * 4
    blocks, path = census(), api.export(scene, tmp_path / f"skid{ending}").path
    assert census() == blocks
    laid = [obj.data for obj in load(path).objects if "Skid" in obj.name and obj.data]
    assert sum(len(mesh.loop_triangles) for mesh in laid) <= len(shown[18]["Red"])  # Each once.
    for frame, ours in shown.items():
        theirs = rendered(frame)
        assert ending == ".abc" or ours.keys() == theirs.keys()
        # Not face by face, as a growing curve ends in a sliver of up to 5 mm.
        points = [np.concatenate([*each.values()]).reshape(-1, 3) for each in (ours, theirs)]
        assert max(farthest(*points), farthest(*points[::-1])) < 6e-3
