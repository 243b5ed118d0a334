"""Go Limp, hits, getting up, grabs, pins and riders, baked and played in Blender."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Vector
from numpy.testing import assert_allclose

import overlay_reader
from rig_builder import activate, humanoid, quadruped, rigify_human
from rigger import animate, degrees_apart
from scene_builder import add, configure, curves, floor, joint, key, play, ragdoll, shot
from tumble.addon import api
from tumble.addon.blender import actions
from tumble.addon.properties.access import ragdoll_bones
from tumble.addon.properties.migrations import current_version

RIGS = {
    "mixamo": lambda: humanoid("mixamo", scale=0.01, turn=(np.pi / 2, 0, 0), rolled=True),
    "quadruped": quadruped,
    "rigify": rigify_human,
}
every_rig = pytest.mark.parametrize(
    "kind", ["mixamo", "quadruped", pytest.param("rigify", marks=pytest.mark.generates_rigify)]
)


def fitted(kind, frames=48):
    bpy.context.scene.frame_end = frames
    rig = RIGS[kind]()
    api.fit_ragdoll(rig)
    floor()
    return rig, rig.tumble.ragdoll


def pelvis_of(rig):
    return next(bone for bone in ragdoll_bones(rig) if bone.tumble.joint.type == "NONE")


def places(*items):
    return play(*items)[..., :3, 3]


def distance(a, b):
    return np.linalg.norm(a - b, axis=-1)


def follow_keys(rig):
    (curve,) = (each for each in curves(rig) if each.data_path == "tumble.ragdoll.follow")
    return dict(tuple(point.co) for point in curve.keyframe_points)


@every_rig
def test_one_click_makes_a_rig_follow_until_this_frame_and_fall(scene, kind):
    scene.frame_end, rig = 48, RIGS[kind]()
    floor()
    key(rig, "location", {1: (0, 0, 0), 48: (0, -3, 0)})
    scene.frame_set(12)
    activate(rig)
    assert bpy.ops.tumble.go_limp() == {"FINISHED"}
    animation = places(*ragdoll_bones(rig))
    api.bake(scene)
    played = places(*ragdoll_bones(rig))

    assert_allclose(played[:12], animation[:12], atol=2e-3)
    assert played[-1, :, 2].mean() < 0.6 * animation[-1, :, 2].mean()
    assert played[16, :, 1].mean() < played[11, :, 1].mean() - 0.2


@pytest.mark.parametrize("is_baked", [False, True])
@pytest.mark.parametrize("frame", [10, 20, 30])
def test_going_limp_again_moves_the_fall_and_keeps_the_getting_up(scene, frame, is_baked):
    scene.frame_end, rig = 3, ragdoll()
    key(rig.tumble.ragdoll, "follow", {20: 1, 21: 0, 60: 0, 80: 1})
    if is_baked:
        api.bake(scene)
    api.go_limp(rig, frame)
    api.clear_bake(scene)
    keys = follow_keys(rig)

    assert {time: value for time, value in keys.items() if value} == {frame: 1, 80: 1}
    assert (min(keys), keys[frame + 1], keys[60]) == (frame, 0, 0)


def test_going_limp_names_what_is_in_its_way(scene):
    rig = ragdoll()
    rig.driver_add("tumble.ragdoll.follow")
    with pytest.raises(api.SceneError, match="has a driver"):
        api.go_limp(rig)
    with pytest.raises(api.SceneError, match="not an armature"):
        api.go_limp(add())


def follow_on(rig, *frames):
    scene = bpy.context.scene
    return [scene.frame_set(frame) or rig.tumble.ragdoll.follow for frame in frames]


@pytest.mark.parametrize(
    ("frame", "wanted"),
    [(70, {10: 1, 11: 0, 30: 0, 50: 1, 70: 1, 71: 0}), (29, {29: 1, 30: 0, 50: 1})],
)
def test_going_limp_loses_no_getting_up(scene, frame, wanted):
    rig = ragdoll()
    key(rig.tumble.ragdoll, "follow", {10: 1, 11: 0, 30: 0, 50: 1})
    api.go_limp(rig, frame)
    assert follow_keys(rig) == wanted


@pytest.mark.parametrize("is_keyed", [False, True])
def test_going_limp_lets_go_of_a_bones_own_follow(scene, is_keyed):
    rig, _ = fitted("mixamo", 36)
    own = configure(pelvis_of(rig).tumble, use_follow=True, follow=1)
    if is_keyed:
        key(own, "follow", {1: 1, 30: 1})
    for frame in (4, 8):
        api.go_limp(rig, frame)
    api.bake(scene)
    heights = places(pelvis_of(rig))[:, 0, 2]

    assert_allclose(heights[:8], heights[0], atol=1e-4)
    assert heights[-1] < 0.4


def test_one_of_a_crowd_goes_limp_alone(scene):
    one, other = ragdoll(), ragdoll()
    animate(one)
    played = one.animation_data
    actions.assign(other.animation_data_create(), played.action, actions.slot_handle(played))
    other.tumble.ragdoll.follow = 1
    api.go_limp(one, 5)

    assert (follow_on(one, 5, 6), follow_on(other, 5, 6)) == ([1, 0], [1, 1])
    assert len(curves(one)) == len(curves(other)) + 1


@pytest.mark.parametrize("has_other_keys", [False, True])
def test_going_limp_over_the_nla_follows_from_the_start_or_says_why_not(scene, has_other_keys):
    animate(rig := ragdoll())
    animation = rig.animation_data
    animation.nla_tracks.new().strips.new("Clip", 1, animation.action)
    configure(animation, action=None, action_extrapolation="HOLD_FORWARD")
    if has_other_keys:
        key(rig, "location", {9: (0, 0, 1)})
    warnings = api.go_limp(rig, 12)

    assert len(warnings) == has_other_keys
    assert follow_on(rig, 1, 12, 13) == [not has_other_keys, 1, 0]


def test_going_limp_refuses_what_it_cannot_key(scene):
    api.go_limp(rig := ragdoll(), 5)
    for frame in (float("nan"), "3", 1e12):
        with pytest.raises(api.SceneError, match="number of a frame"):
            api.go_limp(rig, frame)
    curves(rig)[0].lock = True
    with pytest.raises(api.SceneError, match="locked"):
        api.go_limp(rig, 9)
    assert follow_keys(rig) == {5: 1, 6: 0}


def test_the_default_hit_speed_is_the_same_in_any_unit(scene):
    scene.unit_settings.scale_length = 0.01
    configure(ragdoll().tumble.ragdoll, follow=1, release_on_hit=True)
    assert shot().rigs[0].hit_speed == pytest.approx(0.5)


def throw_at(bone, mass, velocity):
    """To arrive after a quarter of a second."""
    middle = bone.id_data.matrix_world @ bone.head.lerp(bone.tail, 0.5)
    way = Vector(velocity)
    ball = add("uv_sphere", make={"radius": 0.08}, location=middle - way / 4)
    configure(ball.tumble.body, use_density=False, mass=mass, velocity=way, gravity_scale=0)
    return way.normalized()


@every_rig
def test_a_hard_blow_knocks_it_down_and_the_report_says_when(scene, kind):
    rig, settings = fitted(kind)
    configure(settings, follow=1, release_on_hit=True)
    if kind == "quadruped":  # In the middle, since a blow on its hips would mostly spin it.
        way = throw_at(rig.pose.bones["Spine"], settings.mass / 3, (8, 0, 0))
    else:
        way = throw_at(pelvis_of(rig), settings.mass / 3, (0, -8, 0))
    report = api.bake(scene)
    played = places(pelvis_of(rig))[:, 0]

    assert [(each.object, 4 <= each.frame <= 8) for each in report.releases] == [(rig.name, True)]
    assert (played[-1] - played[0]) @ way > 0.7
    assert played[-1, 2] < 0.6 * played[0, 2]


def test_a_light_blow_moves_one_arm_and_leaves_the_figure_on_its_animation(scene):
    rig, settings = fitted("mixamo")
    configure(settings, follow=1, release_on_hit=True)
    forearm = rig.pose.bones["mixamorig:LeftForeArm"]
    parts = ragdoll_bones(rig)
    throw_at(forearm, 0.4, (0, -8, 0))
    report = api.bake(scene)
    turned = degrees_apart((played := play(*parts)), played[:1])
    moved = {bone.name for bone, most in zip(parts, turned.max(0), strict=True) if most > 0.1}

    assert not report.releases
    assert moved == {f"mixamorig:Left{name}" for name in ("Arm", "ForeArm", "Hand")}
    assert turned[:, parts.index(forearm)].max() > 8
    assert turned[-1].max() < 0.1


@every_rig
def test_it_rises_where_it_lies_with_no_pop_and_goes_on_from_there(scene, kind):
    rig, settings = fitted(kind, 108)
    key(rig, "location", {96: (0, 0, 0), 108: (0, -1, 0)})
    key(settings, "follow", {4: 1, 5: 0, 72: 0, 96: 1})
    key(settings, "impulse", {6: (4 * settings.mass, 0, 0)})
    api.bake(scene)
    played = play(pelvis_of(rig), *ragdoll_bones(rig))
    pelvis = played[:, 0, :3, 3]

    assert distance(pelvis[71, :2], pelvis[0, :2]) > 1
    assert distance(pelvis[71:96, :2], pelvis[71, :2]).max() < 0.1
    assert pelvis[95, 2] == pytest.approx(pelvis[0, 2], abs=2e-3)
    assert distance(pelvis[107], pelvis[95]) == pytest.approx(1, abs=2e-3)
    turns = degrees_apart(played[72:97], played[71:96]).max(1)
    assert turns.max() < 30
    assert turns[-3:].max() < 8


def test_two_figures_join_hands_where_they_stand(scene):
    scene.frame_end = 36
    one, other = ragdoll(location=(-0.25, 0, 0)), ragdoll(location=(2.35, 0, 0))
    key(other, "location", {1: (2.35, 0, 0), 16: (0.35, 0, 0)})
    for rig in (one, other):
        key(rig.tumble.ragdoll, "follow", {20: 1, 21: 0})
        rig.tumble.ragdoll.gravity_scale = 0
    sides = {"bone_a": "forearm.L", "bone_b": "forearm.R"}
    hold = joint("BALL", one, other, (1, 0, 0.9), **sides)
    key(hold.tumble.joint, "enabled", {1: False, 24: True})
    key(other.tumble.ragdoll, "impulse", {28: (140, 0, 0)})
    api.bake(scene)
    hands = play(one.pose.bones["forearm.L"], other.pose.bones["forearm.R"])[..., :3, 3]

    assert distance(hands[16:27], hands[16]).max() < 1e-3
    assert distance(hands[:, 0], hands[:, 1])[24:].max() < 0.4
    assert hands[-1, 0, 0] > hands[27, 0, 0] + 0.2


def test_a_sword_is_picked_up_where_the_fist_meets_it(scene):
    scene.frame_end, rig = 36, ragdoll()
    rig.tumble.ragdoll.follow = 1
    key(rig, "location", {1: (0, 0.8, 0), 12: (0, 0, 0), 20: (0, 0, 0), 36: (0, 0, 1)})
    sword = add(location=(0.22, -0.47, 0.95), scale=(0.03, 0.8, 0.03))
    sword.tumble.body.gravity_scale = 0
    grip = joint("FIXED", rig, sword, (0.22, 0.8, 0.95), bone_a="forearm.L")
    key(grip.tumble.joint, "enabled", {1: False, 16: True})
    api.bake(scene)

    assert_allclose(places(sword)[-1, 0], (0.22, -0.47, 1.95), atol=2e-3)


@every_rig
def test_a_pin_carries_the_figure_to_its_empty_and_lets_go(scene, kind):
    rig, _ = fitted(kind, 60)
    bone = max(ragdoll_bones(rig), key=lambda each: (rig.matrix_world @ each.head).z)
    bone.tumble.pin_head_tail = 1
    target = api.add_pin(rig, bone.name)
    key(target, "location", {1: target.location[:], 24: target.location + Vector((1, 0, 1))})
    key(bone.tumble, "pin", {40: 1, 41: 0})
    api.bake(scene)
    held, wanted = np.moveaxis(play(bone, target), 1, 0)
    tails = held[:, :3, 3] + held[:, :3, 1] * bone.bone.length

    assert distance(tails, wanted[:, :3, 3])[:40].max() < 0.01
    assert degrees_apart(held, wanted)[:40].max() < 2
    assert tails[-1, 2] < tails[39, 2] - 0.8


def test_a_pin_names_a_target_that_it_cannot_follow(scene):
    rig = ragdoll()
    target = api.add_pin(rig, "head")
    target.constraints.new("CHILD_OF").target = add(location=(5, 0, 0))
    (problem,) = api.check(scene)
    assert (problem.object, "which is simulated" in problem.message) == (target, True)

    target.constraints.clear()
    target.users_collection[0].objects.unlink(target)
    (problem,) = api.check(scene)
    assert (problem.object, "has been deleted" in problem.message) == (rig, True)


def test_the_overlay_leads_from_a_pin_to_its_target_while_it_is_on(scene):
    rig = ragdoll()
    target = configure(api.add_pin(rig, "head"), location=(3, 0, 2))
    assert overlay_reader.gap(overlay_reader.lines()["joints"], target.location) < 1e-5
    rig.pose.bones["head"].tumble.pin = 0
    assert "joints" not in overlay_reader.lines()


def test_a_pin_that_its_own_part_carries_is_refused(scene):
    rig = ragdoll()
    target = api.add_pin(rig, "head")
    configure(target, parent=rig, parent_type="BONE", parent_bone="head")

    (problem,) = api.check(scene)
    assert (problem.object, "carries itself" in problem.message) == (rig, True)


@every_rig
@pytest.mark.parametrize("starts_animated", [False, True])
def test_a_rider_follows_his_animation_on_a_simulated_parent(scene, kind, starts_animated):
    rig, settings = fitted(kind, 30)
    raft = add(location=(0, 0, 1), scale=(2, 2, 2))
    configure(raft.tumble.body, velocity=(4, 0, 2), angular_velocity=(0, 1, 1))
    if starts_animated:
        key(raft, "location", {1: (0, 0, 1), 30: (5, 0, 3)})
        key(raft.tumble.body, "animated", {1: True, 10: False})
    configure(rig, parent=raft, location=(0, 0, 0.25), scale=rig.scale / 2)
    animate(rig, ["chest"] if kind == "rigify" else [bone.name for bone in ragdoll_bones(rig)])
    settings.follow = 1

    def seen_from_raft():
        played = play(raft, *ragdoll_bones(rig))
        return np.linalg.inv(played[:, :1]) @ played[:, 1:]

    animation = seen_from_raft()
    report = api.bake(scene)

    assert not report.warnings
    assert places(raft)[-1, 0, 0] > 2
    assert_allclose(seen_from_raft()[..., 3], animation[..., 3], atol=2e-3)


def test_gravity_scale_is_keyable_and_scales_the_fall(scene):
    scene.frame_end, rig = 25, ragdoll()
    key(rig.tumble.ragdoll, "gravity_scale", {1: 0.5, 25: 0.5})
    api.bake(scene)
    pelvis = places(rig.pose.bones["pelvis"])[:, 0, 2]

    assert pelvis[0] - pelvis[-1] == pytest.approx(9.81 / 4, abs=0.01)


def test_an_older_file_keeps_drawing_its_ragdolls_and_joints_back(scene):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parent / "old_files" / "features_1.blend"))
    rigs = [obj for obj in bpy.data.objects if ragdoll_bones(obj)]
    assert rigs
    assert not any(rig.tumble.ragdoll.align_recovery for rig in rigs)

    pin = joint("BALL", None, add())
    key(pin.tumble.joint, "enabled", {1: False, 5: True})
    pin.tumble.version = 2
    pin.tumble.joint.type = "HINGE"
    assert (pin.tumble.version, pin.tumble.joint.use_grab) == (current_version(), False)
