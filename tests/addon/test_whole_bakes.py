"""Scenes baked by the real solver, judged by what Blender plays back."""

import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import (
    add,
    configure,
    empty,
    floor,
    joint,
    key,
    keys_of,
    play,
    ragdoll,
    skin_points,
)
from tumble.addon import api


def bends(rig):
    """(frames, 4): knees and elbows, in radians, positive the way that a person's bend."""
    names = [name + side for name in ("shin", "forearm") for side in (".L", ".R")]
    bones = [rig.pose.bones[name] for name in names]
    lower, upper = play(*bones), play(*(bone.parent for bone in bones))
    along, straight, backward = lower[..., :3, 1], upper[..., :3, 1], upper[..., :3, 2]
    return np.arctan2((along * backward).sum(-1), (along * straight).sum(-1)) * (1, 1, -1, -1)


def test_the_sample_ragdoll_tumbles_down_the_stairs_and_rests(stairs):
    rig = stairs.objects["Ragdoll"]
    bones = list(rig.pose.bones)
    # What `bends` takes for granted: a standing figure faces -Y, so a limb's Z is its back.
    assert_allclose(rig.data.bones["thigh.L"].matrix_local.col[2], (0, 1, 0, 0), atol=1e-5)
    authored = play(*bones)[0]
    report = api.bake(stairs)
    assert (report.bodies, report.frames, report.warnings) == (11, 144, [])
    played = play(*bones)
    assert_allclose(played[0], authored, atol=1e-5)
    assert played[-1, 0, 2, 3] < 0.5
    assert np.abs(played[-12:] - played[-1]).max() < 1e-3
    for limb in ("upper_arm.L", "upper_arm.R", "thigh.L", "thigh.R"):
        bone = rig.pose.bones[limb]
        upper, lower = played[:, bones.index(bone)], played[:, bones.index(bone.children[0])]
        tail = upper[:, :3, 3] + upper[:, :3, 1] * bone.bone.length
        assert np.linalg.norm(tail - lower[:, :3, 3], axis=1).max() < 1e-3
    angles = bends(rig)
    assert angles.min() > -math.radians(3)
    assert min(angles[:, :2].max(), angles[:, 2:].max()) > 1
    stairs.frame_set(stairs.frame_end)
    assert abs(skin_points(rig.children[0])[:, 2].min()) < 0.05


def test_a_mirrored_scaled_ragdoll_still_bends_the_human_way(scene):
    scene.frame_end = 48
    floor()
    rig = configure(ragdoll(location=(0, 0, 0.1), rotation=(0.1, 0.1, 1)), scale=(-2, 2, 2))
    api.bake(scene)
    angles = bends(rig)
    assert angles.min() > -math.radians(3)
    assert angles.max() > 0.5


@pytest.mark.parametrize(
    ("unit", "fps", "base", "start"), [(1, 24, 1, 1), (0.01, 30, 1.001, 1001), (1, 120, 1, 0)]
)
def test_a_fall_is_the_same_in_any_unit_and_frame_rate(scene, unit, fps, base, start):
    scene.unit_settings.scale_length = unit
    configure(scene.render, fps=fps, fps_base=base)
    configure(scene, frame_end=start + fps, frame_start=start)
    obj = add(scale=[1 / unit] * 3)
    obj.tumble.body.velocity = (2 / unit, 0, 0)
    assert bpy.ops.tumble.bake() == {"FINISHED"}
    end = play(obj)[-1, 0, :3, 3] * unit
    assert_allclose(end, (2 * base, 0, -9.81 / 2 * base**2), rtol=0.01, atol=1e-4)


def test_odd_origins_scales_and_parents_rest_on_the_floor(scene):
    scene.frame_end = 72
    floor()
    box = add(location=(0, 0, 1.2), scale=(1, -2, 0.5), rotation_euler=(0.2, 0.1, 0))
    for vertex in box.data.vertices:
        vertex.co = [value + 0.5 for value in vertex.co]
    monkey = add("monkey", parent=empty(scale=(0.5, 0.5, 0.5)), location=(8, 0, 2))
    child = add("cylinder", parent=monkey, location=(5, 0, 0.5))
    cone, sheet = add("cone", location=(-4, 0, 1.2)), add("plane", location=(0, 4, 0.5))
    api.bake(scene)
    scene.frame_set(72)
    for obj in (box, monkey, child, cone, sheet):
        assert abs(skin_points(obj)[:, 2].min()) < 0.003, obj.name


def test_a_moving_platform_carries_its_load(scene):
    scene.frame_end = 49
    mover = empty()
    key(mover, "location", {1: (0, 0, 0), 49: (1, 0, 1)})
    add(body="PASSIVE", parent=mover, scale=(4, 4, 1))
    load = add(location=(0, 0, 1))
    api.bake(scene)
    assert_allclose(play(load)[-1, 0, :3, 3], (1, 0, 2), atol=0.05)


def test_a_released_body_keeps_its_speed(scene):
    scene.use_gravity = False
    obj = add()
    key(obj, "location", {1: (0, 0, 0), 11: (1, 0, 0)})
    key(obj.tumble.body, "animated", {1: True, 8: False})
    for _ in range(2):
        api.bake(scene)
        assert_allclose(play(obj)[:, 0, 0, 3], np.arange(24) / 10, atol=1e-3)


def test_a_hinge_stops_at_its_right_handed_limit(scene):
    scene.frame_end = 48
    flap = add(location=(1, 0, 0), scale=(2, 1, 0.1))
    # The axis is +Y, about which gravity turns the flap forwards.
    joint("HINGE", None, flap, rotation=(-math.pi / 2, 0, 0), use_limit=True, lower=-0.1, upper=0.5)
    api.bake(scene)
    assert_allclose(play(flap)[-1, 0, :3, 3], (math.cos(0.5), 0, -math.sin(0.5)), atol=0.005)


def test_a_pin_in_the_world_follows_its_empty(scene):
    ball = add("uv_sphere", location=(0, 0, -2))
    pin = joint("BALL", None, ball)
    key(pin, "location", {1: (0, 0, 0), 24: (3, 0, 0)})
    api.bake(scene)
    places = play(ball, pin)[..., :3, 3]
    assert_allclose(np.linalg.norm(places[:, 0] - places[:, 1], axis=1), 2, atol=1e-3)


def test_a_passive_child_props_up_its_parent(scene):
    scene.frame_end = 48
    floor()
    host = add(location=(0, 0, 2))
    add(body="PASSIVE", parent=host, location=(0, 0, -1))
    api.bake(scene)
    assert play(host)[-1, 0, 2, 3] == pytest.approx(1.5, abs=0.002)


def test_a_passive_prop_on_a_bone_bats_a_ball(scene):
    scene.frame_end = 12
    rig = ragdoll()
    bat = add(body="PASSIVE", parent=rig, parent_type="BONE", parent_bone="spine")
    configure(bat, location=(1, 0, 0), scale=(1, 0.1, 1))
    ball = add("uv_sphere", location=(1, 0, 1.2), scale=(0.1, 0.1, 0.1))
    ball.tumble.body.velocity = (0, 0, 6)
    scene.use_gravity = False
    assert api.bake(scene).warnings == []
    assert play(ball)[-1, 0, 2, 3] < 2


def test_an_open_moving_mesh_holds_a_ball_until_gravity_is_keyed_on(scene):
    scene.frame_end = 48
    key(scene, "use_gravity", {1: False, 12: True})
    tray = add("plane", "PASSIVE", scale=(4, 4, 4))
    key(tray, "location", {1: (0, 0, 0), 48: (0, 0, 1)})
    ball = add("uv_sphere", location=(0, 0, 1.5))
    api.bake(scene)
    assert_allclose(play(ball)[[10, -1], 0, 2, 3], 1.5, atol=0.002)
    assert play(ball)[:, 0, 2, 3].min() < 1.1


def test_progress_counts_frames_and_stopping_changes_nothing(scene):
    obj, seen = add(), []
    api.bake(scene, progress=lambda done, total: seen.append((done, total)))
    assert seen == sorted(set(seen))
    assert seen[-1] == (24, 24)
    before = keys_of(obj)
    obj.tumble.body.velocity = (1, 0, 0)

    def stop(done, _total):
        if done > 5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        api.bake(scene, progress=stop)
    assert keys_of(obj) == before


@pytest.mark.parametrize("scrubbed", [False, True])
def test_a_scene_that_is_not_showing_bakes_too(scene, scrubbed):
    other = bpy.data.scenes.new("Other")
    other.frame_end = 25
    obj = add(location=(0, 0, 10))
    other.collection.objects.link(obj)
    scene.collection.objects.unlink(obj)
    obj.location.x = 3
    if scrubbed:
        other.frame_set(1)
    api.bake(other)
    assert bpy.context.scene == scene
    other.frame_set(25)
    assert_allclose(obj.location, (3, 0, 10 - 9.81 / 2), atol=0.05)
