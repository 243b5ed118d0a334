"""Keys are read as they were meant: a jump is a cut, and fast motion is followed between frames."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from numpy.testing import assert_allclose

import flat_builder as flat
from rig_builder import chain
from rigger import make_parts
from scene_builder import (
    add,
    baked_path,
    configure,
    curves,
    empty,
    floor,
    joint,
    key,
    play,
    shot_body,
)
from tumble.addon import api

FRICTION, GRAVITY = 0.5, 9.81


def hold(owner, name, values):
    """Constant keys."""
    key(owner, name, values)
    for curve in curves(owner.id_data):
        for point in curve.keyframe_points if curve.data_path.endswith(name) else ():
            point.interpolation = "CONSTANT"


def drive(owner, name, index, expression):
    owner.driver_add(name, index).driver.expression = expression


def on_bone(obj):
    rig = chain(1, skin=False)
    bone = configure(rig.pose.bones[0], rotation_mode="XYZ")
    configure(obj, parent=rig, parent_type="BONE", parent_bone=bone.name)
    bpy.context.view_layer.update()
    tail = bone.matrix.copy()
    tail.translation = bone.tail
    obj.matrix_parent_inverse = tail.inverted()
    return bone


def jump_by_keys(wall, frame=10):
    hold(wall, "location", {1: (-5, 0, 1), frame: (5, 0, 1)})


def jump_by_parent(wall):
    wall.parent = empty()
    hold(wall.parent, "location", {1: (0, 0, 0), 10: (10, 0, 0)})


def jump_by_constraint(wall):
    copy = configure(wall.constraints.new("COPY_LOCATION"), target=empty(location=(5, 0, 1)))
    hold(copy, "influence", {1: 0, 10: 1})


def jump_in_a_strip(wall):
    jump_by_keys(wall, 7)
    played = wall.animation_data
    played.nla_tracks.new().strips.new("Jump", 1, played.action).scale = 1.4
    played.action = None


def jump_by_shape_key(wall):
    wall.shape_key_add()
    shape = wall.shape_key_add()
    for point in shape.data:
        point.co.x += 10
    hold(shape, "value", {1: 0, 10: 1})


def jump_while_animated(wall):
    configure(wall.tumble.body, type="ACTIVE", animated=True)
    jump_by_keys(wall)


def jump_by_turning(wall):
    wall.parent = empty(location=(-2, 3, 0))
    wall.location = (-2.5, -2.5, 1)
    hold(wall.parent, "rotation_euler", {1: (0, 0, 0), 10: (0, 0, 2.5)})


JUMPS = {
    "keys": jump_by_keys,
    "between frames": lambda wall: jump_by_keys(wall, 9.4),
    "parent": jump_by_parent,
    "turning": jump_by_turning,
    "bone": lambda wall: hold(on_bone(wall), "location", {1: (0, 0, 0), 10: (0, 10, 0)}),
    "constraint": jump_by_constraint,
    "driver": lambda wall: drive(wall, "location", 0, "-5 if frame < 10 else 5"),
    "strip": jump_in_a_strip,
    "shape key": jump_by_shape_key,
    "animated": jump_while_animated,
    "scale": lambda wall: hold(wall, "scale", {1: (1, 2, 2), 10: (20, 2, 2)}),
}


@pytest.mark.parametrize("subframes", [0, 2])
@pytest.mark.parametrize("jump", JUMPS)
def test_a_wall_that_jumps_past_a_crate_leaves_it_alone(scene, jump, subframes):
    scene.tumble.output.subframes = subframes
    floor()
    crate = add(location=(0, 0, 0.5))
    JUMPS[jump](add(body="PASSIVE", location=(-5, 0, 1), scale=(1, 2, 2)))
    assert np.abs(baked_path(crate) - (0, 0, 0.5)).max() < 0.002


def test_the_same_wall_on_linear_keys_hits_it(scene):
    floor()
    crate = add(location=(0, 0, 0.5))
    key(add(body="PASSIVE", scale=(1, 2, 2)), "location", {9: (-5, 0, 1), 10: (5, 0, 1)})
    assert baked_path(crate)[-1, 0] > 100


@pytest.mark.parametrize(("start", "rate", "scale"), [(1, 24, 1), (-30, 50, 0.1), (90000, 30, 2)])
def test_a_cut_in_2d_at_any_time(scene, start, rate, scale):
    flat.flatten()
    configure(scene.tumble, use_frame_range=True, frame_end=start + 20, time_scale=scale)
    scene.tumble.frame_start, scene.render.fps = start, rate
    flat.box(40, 1, "PASSIVE", (0, -0.5))
    crate, wall = flat.box(1, 1, at=(0, 0.5)), flat.box(1, 2, "PASSIVE")
    hold(wall, "location", {start: (-5, 0, 1), start + 10: (5, 0, 1)})
    api.bake(scene)
    scene.frame_set(start + 20)
    assert_allclose(crate.matrix_world.translation, (0, 0, 0.5), atol=0.002)


def test_a_wall_that_lands_in_a_crate_does_not_throw_it(scene):
    floor()
    crate = add(location=(0, 0, 0.5))
    hold(add(body="PASSIVE", scale=(1, 2, 2)), "location", {1: (-5, 0, 1), 5: (-0.8, 0, 1)})
    assert baked_path(crate)[-1, 0] == pytest.approx(0.2, abs=0.02)


def test_what_lies_on_a_platform_falls_from_the_frame_on_which_that_is_cut_away(scene):
    crate = add(location=(0, 0, 1))
    hold(add(body="PASSIVE"), "location", {1: (0, 0, 0), 20: (10, 0, 0)})
    path = baked_path(crate)
    assert_allclose(path[:19], [(0, 0, 1)] * 19, atol=0.002)
    assert_allclose(path[-1], (0, 0, 1 - GRAVITY / 2 * (4 / 24) ** 2), atol=0.02)


def test_a_body_let_go_on_a_cut_has_no_speed_from_it(scene):
    scene.use_gravity = False
    crate = add()
    hold(crate, "location", {1: (0, 0, 0), 10: (10, 0, 0)})
    key(crate.tumble.body, "animated", {10: True, 11: False})
    assert_allclose(baked_path(crate)[9:], [(10, 0, 0)] * 15, atol=1e-4)


def test_a_platform_keyed_on_twos_carries_its_load(scene):
    crate, platform = add(location=(0, 0, 1)), add(body="PASSIVE")
    hold(platform, "location", {1 + 2 * step: (0.3 * step, 0, 0.1 * step) for step in range(8)})
    assert_allclose(baked_path(crate) - play(platform)[:, 0, :3, 3], [(0, 0, 1)] * 24, atol=0.005)


def test_a_belt_that_jumps_back_carries_its_load_on(scene):
    belt = add(body="PASSIVE", scale=(30, 1, 1))
    key(belt, "location", {1: (0, 0, 0), 5: (1 / 6, 0, 0)})
    curves(belt)[0].modifiers.new("CYCLES")
    slip = 1 / (2 * FRICTION * GRAVITY)
    assert baked_path(add(location=(0, 0, 1)))[-1, 0] == pytest.approx(23 / 24 - slip, abs=0.02)


@pytest.mark.parametrize("frame", [10, 9.5])
def test_a_field_that_jumps_past_a_crate_leaves_it_alone(scene, frame):
    scene.use_gravity, crate = False, add(scale=(0.1,) * 3)
    bpy.ops.object.effector_add(type="FORCE")
    configure(bpy.context.object.field, strength=100, use_max_distance=True, distance_max=3)
    hold(bpy.context.object, "location", {1: (-5, 1, 0), frame: (5, 1, 0), 20: (1, 0, 0)})
    path = baked_path(crate)
    assert not path[:20].any()
    assert path[20, 0] < 0


def test_constant_keys_on_every_frame_are_seen_as_motion(scene):
    scene.use_gravity = False
    ball = add("uv_sphere")
    hold(ball, "location", {frame: (0.1 * frame, 0, 0) for frame in range(1, 25)})
    key(ball.tumble.body, "animated", {10: True, 11: False})
    assert baked_path(ball)[-1, 0] == pytest.approx(2.4, abs=1e-3)


def tail(**settings):
    rig = make_parts(chain(6, skin=False), [f"link{each}" for each in range(1, 6)], free=False)
    configure(rig.tumble.ragdoll, **settings)
    return rig


@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize("settings", [{}, {"strength": 0.3}, {"follow": 0.3}, {"follow": 1}])
@pytest.mark.parametrize("moved", ["object", "bone", "part"])
def test_a_tail_and_its_load_go_along_on_a_cut_and_swing_on(scene, settings, moved, is_flat):
    if is_flat:
        flat.flatten()
    rig = tail(**settings)
    bell = add(location=(1.35, 0, 2), scale=(0.1,) * 3)
    joint("BALL", rig, bell, (1.2, 0, 2), bone_a="link5")
    api.bake(scene)
    wanted = play(bell, *rig.pose.bones[1:])
    api.clear_bake(scene)
    if moved == "object":
        hold(rig, "location", {1: (0, 0, 0), 6: (10, 0, 0)})
    else:
        hold(rig.pose.bones[int(moved == "part")], "location", {1: (0, 0, 0), 6: (0, 10, 0)})
    api.bake(scene)
    wanted[5:, :, 0, 3] += 10
    assert_allclose(play(bell, *rig.pose.bones[1:])[:12, ..., 3], wanted[:12, ..., 3], atol=0.003)


@pytest.mark.parametrize("pinned", [False, True])
def test_a_pendulum_turns_with_a_hook_that_is_cut_while_it_moves(scene, pinned):
    hook, bob = add(body="PASSIVE", scale=(0.1,) * 3), add(location=(1, 0, 0), scale=(0.2,) * 3)
    pivot = joint("BALL", None if pinned else hook, bob)
    hook.parent = pivot.parent = cart = empty(parent=empty())
    key(cart, "location", {1: (0, 0, 0), 25: (2, 0, 0)})
    wanted = baked_path(bob)
    api.clear_bake(scene)
    hold(cart.parent, "location", {1: (0, 0, 0), 9: (0, 7, 1)})
    hold(cart.parent, "rotation_euler", {1: (0, 0, 0), 9: (0, 0, math.pi / 2)})
    wanted[8:] = wanted[8:, [1, 0, 2]] * (-1, 1, 1) + (0, 7, 1)
    assert_allclose(baked_path(bob), wanted, atol=0.005)


@pytest.mark.parametrize("time_scale", [1, 0.13])
@pytest.mark.parametrize("is_rig", [False, True])
def test_going_back_to_the_animation_at_once_is_a_cut(scene, is_rig, time_scale):
    scene.gravity.z, scene.tumble.time_scale = -GRAVITY / time_scale**2, time_scale
    if is_rig:
        rig = make_parts(chain(1, skin=False), ["link0"])
        hold(rig.tumble.ragdoll, "follow", {1: 0, 20: 1})
        faller = rig.pose.bones[0]
    else:
        faller = add(location=(0, 0, 2), scale=(0.2,) * 3)
        configure(faller.tumble.body, use_return_time=True, return_time=0)
        key(faller.tumble.body, "animated", {1: False, 20: True})
    # It comes to hang in the way after the faller has passed.
    ball = add("uv_sphere", location=(0.1, 0, 0.5), scale=(0.3,) * 3)
    ball.tumble.body.gravity_scale = 0
    key(ball.tumble.collider, "enabled", {1: False, 19: True})
    api.bake(scene)
    heights = play(faller, ball)[..., 2, 3]
    assert_allclose(heights[:19, 0], 2 - GRAVITY / 2 * (np.arange(19) / 24) ** 2, atol=0.02)
    assert_allclose(heights[19:], [(2, 0.5)] * 5, atol=1e-4)


@pytest.mark.parametrize("use_reduction", [False, True])
def test_the_bake_shows_nothing_on_its_way_through_a_cut(scene, use_reduction):
    scene.tumble.output.use_reduction = use_reduction
    hook, bob = add(body="PASSIVE", scale=(0.1,) * 3), add(location=(1, 0, 0), scale=(0.2,) * 3)
    joint("BALL", hook, bob)
    loose = add(location=(0, 5, 0), parent=empty())
    for each in (hook, loose.parent):
        hold(each, "location", {1: (0, 0, 0), 9: (10, 0, 0)})
    api.bake(scene)
    scene.frame_set(8, subframe=0.5)
    assert bob.matrix_world.translation.length == pytest.approx(1, abs=0.1)
    assert loose.matrix_world.translation.x == pytest.approx(0, abs=1e-5)


def test_a_bake_that_is_left_playing_keeps_its_cuts(scene):
    floor()
    crate, wall = add(location=(0, 0, 0.5)), add(location=(-5, 0, 1), scale=(1, 2, 2))
    jump_while_animated(wall)
    api.bake(scene)
    scene.tumble.output.use_selected = True
    wall.select_set(False)
    crate.select_set(True)
    assert np.abs(baked_path(crate) - (0, 0, 0.5)).max() < 0.002


def spin_by_keys(disc, turn):
    key(disc, "rotation_euler", {1: (0, 0, 0), 25: (0, 0, 24 * turn)})


def spin_by_parent(disc, turn):
    disc.parent = empty()
    spin_by_keys(disc.parent, turn)


def spin_by_cycles(disc, turn):
    key(disc, "rotation_euler", {1: (0, 0, 0), 2: (0, 0, turn)})
    cycles = curves(disc)[2].modifiers.new("CYCLES")
    cycles.mode_after = "REPEAT_OFFSET" if turn % math.tau else "REPEAT"


def spin_by_bone(disc, turn):
    bone = on_bone(disc)
    disc.parent.location = (0, 0, 0)
    spin_by_keys(bone, turn)


SPINS = {
    "keys": spin_by_keys,
    "parent": spin_by_parent,
    "cycles": spin_by_cycles,
    "bone": spin_by_bone,
    "driver": lambda disc, turn: drive(disc, "rotation_euler", 2, f"(frame - 1) * {turn}"),
}


@pytest.mark.parametrize("degrees", [200, 360, -720, 1300])
@pytest.mark.parametrize("spin", SPINS)
def test_a_fast_disc_drags_a_puck_its_own_way(scene, spin, degrees):
    scene.frame_end = 7
    disc = add("cylinder", "PASSIVE", make={"radius": 3, "depth": 0.2})
    puck = add(location=(1, 0, 0.125), scale=(0.2, 0.2, 0.05))
    disc.tumble.collider.friction = puck.tumble.collider.friction = FRICTION
    SPINS[spin](disc, math.radians(degrees))
    slid = math.copysign(FRICTION * GRAVITY / 2 * (6 / 24) ** 2, degrees)
    assert baked_path(puck)[-1, 1] == pytest.approx(slid, rel=0.1)


@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize("degrees", [200, 360])
def test_a_body_let_go_keeps_a_fast_spin(scene, degrees, is_flat):
    if is_flat:
        flat.flatten()
    scene.use_gravity, scene.frame_end = False, 8
    top = add()
    key(top, "rotation_euler", {1: (0, 0, 0), 9: (0, math.radians(8 * degrees), 0)})
    key(top.tumble.body, "animated", {4: True, 5: False})
    key(scene.tumble, "time_scale", {4: 1, 5: 0.1})
    api.bake(scene)
    before, after = play(top)[-2:, 0, :3, :3]
    assert math.degrees(math.asin((after @ before.T)[0, 2])) == pytest.approx(degrees / 10, 0.01)


def test_a_blade_hits_what_it_passes_only_between_frames(scene):
    scene.use_gravity, scene.frame_end = False, 3
    blade = add(body="PASSIVE", location=(1, 0, 0), scale=(1, 0.1, 0.5))
    spin_by_parent(blade, math.tau)
    ball = add("uv_sphere", location=(0, 1, 0), scale=(0.2,) * 3)
    assert baked_path(ball)[1, 0] < -1


def test_a_punch_that_is_back_by_the_next_frame_lands(scene):
    scene.use_gravity, scene.frame_end = False, 4
    fist, ball = add(body="PASSIVE"), add("uv_sphere", location=(1.2, 0, 0))
    key(fist, "location", {2: (0, 0, 0), 2.5: (0.5, 0, 0), 3: (0, 0, 0)})
    path = baked_path(ball)
    assert (path[3, 0] - path[2, 0]) * 24 == pytest.approx(24, rel=0.25)


@pytest.mark.parametrize("degrees", [3, 40, 100])
@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_keys_that_wrap_round_are_no_spin(scene, mode, degrees):
    add(location=(9, 0, 0))
    door = add(body="PASSIVE", rotation_mode=mode)
    angles = {f: math.remainder(3 + math.radians(degrees) * f, math.tau) for f in range(1, 25)}
    if mode == "XYZ":
        key(door, "rotation_euler", {frame: (0, 0, angle) for frame, angle in angles.items()})
    else:
        turns = {frame: Quaternion((0, 0, 1), angle) for frame, angle in angles.items()}
        key(door, "rotation_quaternion", turns)
    motion = shot_body(door).motion
    rows = np.c_[np.arange(24), motion.positions, motion.rotations]
    rows = rows if motion.between is None else np.r_[rows, motion.between]
    rows = rows[np.argsort(rows[:, 0])]
    turned = np.unwrap(2 * np.arctan2(rows[:, 7], rows[:, 4]))
    assert_allclose(np.degrees(turned - turned[0]), degrees * rows[:, 0], atol=3)


def test_gentle_animation_is_read_on_its_frames_alone(scene):
    add(location=(-9, 0, 0))
    lift = add(body="PASSIVE")
    for frame, height in {1: 0, 12: 1, 20: 0.5}.items():
        configure(lift, location=(0, 0, height), rotation_euler=(height, 0, 0))
        lift.keyframe_insert("location", frame=frame)
        lift.keyframe_insert("rotation_euler", frame=frame)
    subframes, handlers = set(), bpy.app.handlers.frame_change_post
    handlers.append(lambda scene, _: subframes.add(scene.frame_subframe))
    shot_body(lift)
    handlers.pop()
    assert subframes == {0}
    spin_by_keys(add(body="PASSIVE", location=(9, 0, 0)), 5)
    assert shot_body(lift).motion.between is None
