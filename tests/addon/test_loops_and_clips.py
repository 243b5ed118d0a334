"""Loop, Bake Clips, and what becomes of a bake when its rig is given another clip."""

import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rig_builder import activate, build, chain_bones, human_bones, rigify_human
from rigger import assert_same_poses, constrain, degrees_apart, make_parts, rig_state
from scene_builder import add, empty, floor, joint, key, keys_of, play, reload, world
from tumble.addon import api
from tumble.addon.blender import actions
from tumble.addon.blender.fcurves import CurveCopy, fill_curve

TAIL = ["tail0", "tail1", "tail2"]


def new_clip(rig, name, start, end, *, sway=0.4, lean=0.0):
    """The hips sway once. With `lean` they end bent over."""
    action, frames = bpy.data.actions.new(name), np.linspace(start, end, 25)
    curves, _ = actions.ensure_slot(action, rig)
    share, path = np.linspace(0, 1, 25), rig.pose.bones["pelvis"].path_from_id("rotation_euler")
    for index, values in ((0, lean * share), (1, sway * np.sin(2 * np.pi * share))):
        fill_curve(actions.ensure_fcurve(curves, path, index), frames, values)
    action.use_fake_user = True
    return action


def show(rig, action):
    actions.assign(rig.animation_data_create(), action, actions.ANY_SLOT)
    bpy.context.view_layer.update()


def contents(action):
    curves = actions.slot_fcurves(action, actions.ANY_SLOT)
    return {(each.data_path, each.array_index): CurveCopy.of(each).digest for each in curves}


def tail(rig):
    return play(*(rig.pose.bones[name] for name in TAIL))


def tail_at(rig, frame):
    bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1)
    return np.array([world(rig.pose.bones[name]) for name in TAIL])


def names():
    return sorted(bpy.data.actions.keys())


@pytest.fixture
def rig(scene):
    """At the scale of an imported figure, with a tail that no clip keys."""
    bones = human_bones() + chain_bones(3, (0, 0.2, 1), (0, 0.2, 0), "pelvis", "tail")
    rig = build(bones, skin=False, scale=0.01, turn=(math.pi / 2, 0, 0))
    make_parts(rig, TAIL, free=False)
    rig.tumble.ragdoll.strength = 0.1
    rig.pose.bones["pelvis"].rotation_mode = "XYZ"
    rig.pose.bones["tail1"].rotation_mode = "ZXY"
    rig.pose.bones["tail1"].rotation_euler.x = 0.3
    show(rig, new_clip(rig, "Walk", 1, 25))
    new_clip(rig, "Run", 0.8, 10.4)
    new_clip(rig, "Bow", 1, 20, lean=1.2)
    scene.frame_end = 25
    return rig


def test_a_tail_loops(scene, rig):
    api.bake(scene)
    assert degrees_apart(*tail(rig)[[0, -1]]).max() > 2
    scene.tumble.use_loop = True
    assert api.bake_status(scene) == "OUT_OF_DATE"
    assert api.bake(scene).unlooped == []
    assert_same_poses(*tail(rig)[[0, -1]])


def test_a_sign_loops_and_the_report_names_a_crate_that_falls(scene):
    floor()
    sign, crate = add(location=(0.3, 0, 3)), add(location=(5, 0, 3), name="Crate")
    joint("HINGE", None, sign, (0, 0, 4), (math.pi / 2, 0, 0))
    scene.frame_end = 48
    api.bake(scene)
    fall = play(crate)
    scene.tumble.use_loop = True
    report = api.bake(scene)
    assert [each.object for each in report.unlooped] == ["Crate"]
    assert any('"Crate"' in each for each in report.warnings)
    assert "ONCE" in [row.kind for row in scene.tumble.output.report.rows]
    assert_allclose(play(crate), fall)
    assert_same_poses(*play(sign)[[0, -1]])
    assert np.ptp(play(sign)[:, 0, 0, 3]) > 0.4


def test_each_clip_gets_a_result_of_its_own_length(scene, rig, tmp_path):
    scene.tumble.use_loop = True
    sources = {action.name: contents(action) for action in bpy.data.actions}
    before = rig_state(rig)
    report = api.bake_clips(rig)
    assert report.clips == [(name, f"{name} Baked", name != "Bow") for name in sorted(sources)]
    assert rig_state(rig) == before
    assert not api.is_baked(scene)
    assert not scene.tumble.use_frame_range
    reload(tmp_path)
    rig = bpy.data.objects["Rig"]
    assert len(bpy.data.actions) == 6
    assert [each.name for each in api.clips_of(rig)] == sorted(sources)
    for source, result in api.baked_clips(rig).items():
        assert contents(source) == sources[source.name]
        assert contents(source).items() < contents(result).items()
        assert_allclose(result.frame_range, source.frame_range, atol=1e-5)
        show(rig, result)
        if source.name != "Bow":
            assert_same_poses(*(tail_at(rig, frame) for frame in source.frame_range))


def test_a_fractional_clip_keeps_its_pace(scene, rig):
    """At 25 frames a second, Run's 9.6 frames are 10 whole ones."""
    scene.tumble.use_loop = True
    api.bake_clips(rig, ["Run"])
    show(rig, bpy.data.actions["Run Baked"])
    halfway = tail_at(rig, 5.6)
    show(rig, new_clip(rig, "Whole", 1, 11))
    scene.render.fps, scene.frame_end = 25, 11
    api.bake(scene)
    assert_same_poses(tail_at(rig, 6), halfway)


def test_a_result_plays_as_the_bake_does_and_leaves_nothing_behind(scene, rig):
    aim = constrain(rig.pose.bones["tail2"], "DAMPED_TRACK", empty(location=(1, 2, 2)))
    authored = tail(rig)
    api.bake(scene)
    baked = tail(rig)
    api.clear_bake(scene)
    api.bake_clips(rig, ["Walk"])
    first = contents(bpy.data.actions["Walk Baked"])
    show(rig, bpy.data.actions["Walk Baked"])
    assert_same_poses(tail(rig), baked)
    scene.frame_set(9)
    api.bake_clips(rig, ["Walk"])
    assert rig.animation_data.action.name == "Walk Baked"
    assert contents(rig.animation_data.action) == first
    show(rig, bpy.data.actions["Walk"])
    assert aim.enabled
    assert_same_poses(tail(rig), authored)


def test_the_scene_keeps_its_bake_and_its_strips(scene, rig):
    crate = add(location=(3, 0, 3))
    track = rig.animation_data.nla_tracks.new()
    track.strips.new("Bow", 30, bpy.data.actions["Bow"])
    api.bake_clips(rig)
    unbaked = contents(bpy.data.actions["Run Baked"])
    api.bake(scene)
    before = keys_of(rig), keys_of(crate), names(), rig_state(rig), tail(rig).tolist()
    api.bake_clips(rig)
    assert (keys_of(rig), keys_of(crate), names(), rig_state(rig), tail(rig).tolist()) == before
    assert contents(bpy.data.actions["Run Baked"]) == unbaked
    assert api.bake_status(scene) == "BAKED"
    assert [each.mute for each in rig.animation_data.nla_tracks] == [False]
    assert api.clear_bake(scene) == []
    assert rig.animation_data.action.name == "Walk"


def test_baking_again_replaces_one_result_and_keeps_edits(rig):
    api.bake_clips(rig)
    walk, run = (contents(bpy.data.actions[name]) for name in ("Walk Baked", "Run Baked"))
    before, rig.tumble.ragdoll.strength = names(), 0.5
    assert api.bake_clips(rig, ["Run"]).warnings == []
    assert names() == before
    assert contents(bpy.data.actions["Walk Baked"]) == walk
    result = bpy.data.actions["Run Baked"]
    assert contents(result) != run
    actions.slot_fcurves(result, actions.ANY_SLOT)[-1].keyframe_points[0].co.y += 0.1
    edited = contents(result)
    assert '"Run Baked Edits"' in api.bake_clips(rig, ["Run"]).warnings[0]
    assert contents(bpy.data.actions["Run Baked Edits"]) == edited
    assert bpy.data.actions["Run Baked Edits"].use_fake_user


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_bake_is_kept_when_the_rig_is_baked_with_another_clip(scene, rig, tmp_path, is_edited):
    constrain(rig.pose.bones["tail2"], "DAMPED_TRACK", empty(location=(1, 2, 2)))
    add(location=(3, 0, 3))
    show(rig, bpy.data.actions["Run"])
    api.bake(scene)
    run = tail(rig)
    api.clear_bake(scene)
    show(rig, bpy.data.actions["Walk"])
    api.bake(scene)
    if is_edited:
        key(rig.pose.bones["tail0"], "rotation_quaternion", {12: (0.8, 0.6, 0, 0)})
    walk = tail(rig)
    scene.frame_set(9)
    show(rig, bpy.data.actions["Run"])
    reload(tmp_path)
    scene, rig = bpy.context.scene, bpy.data.objects["Rig"]
    assert api.bake(scene).warnings == []
    assert_same_poses(tail(rig), run)
    api.clear_bake(scene)
    assert names() == ["Bow", "Run", "Walk", "Walk Baked"]
    show(rig, bpy.data.actions["Walk Baked"])
    assert_same_poses(tail(rig), walk)
    api.bake_clips(rig, ["Walk"])
    assert ("Walk Baked Edits" in names()) == is_edited


def test_a_clip_that_repeats_by_a_modifier_has_a_result_that_does(scene, rig):
    scene.tumble.use_loop = True
    for curve in actions.played_fcurves(rig.animation_data):
        curve.modifiers.new("CYCLES")
    api.bake_clips(rig, ["Walk"])
    show(rig, bpy.data.actions["Walk Baked"])
    assert_same_poses(tail_at(rig, 7), tail_at(rig, 55))


def test_a_stopped_or_refused_bake_changes_nothing(scene, rig):
    api.bake(scene)
    before = names(), rig_state(rig), keys_of(rig)
    with pytest.raises(ZeroDivisionError):
        api.bake_clips(rig, progress=lambda done, total: 1 / (2 - done))
    for clips, words in ((["Swim"], "is no clip"), ([], "no clip to bake")):
        with pytest.raises(api.SceneError, match=words):
            api.bake_clips(rig, clips)
    assert (names(), rig_state(rig), keys_of(rig)) == before
    with pytest.raises(api.SceneError, match="no ragdoll"):
        api.bake_clips(add())


def test_the_button_bakes_the_chosen_clips_even_of_one_frame(rig):
    activate(rig)
    pose = new_clip(rig, "Pose", 3, 3, sway=0.0)
    choices = [{"name": "Pose", "use": True}, {"name": "Walk", "use": False}]
    assert bpy.ops.tumble.bake_clips(clips=choices) == {"FINISHED"}
    assert list(api.baked_clips(rig)) == [pose]
    bpy.ops.tumble.bake_clips()
    assert len(api.baked_clips(rig)) == 4


def test_live_shows_the_loop_that_is_baked(scene, rig):
    scene.tumble.use_loop = True
    api.bake(scene)
    baked = tail(rig)
    api.clear_bake(scene)
    api.start_live(scene)
    try:
        api.wait_for_live(scene)
        assert_same_poses(tail(rig), baked)
    finally:
        api.stop_live()


@pytest.mark.generates_rigify
def test_a_rigify_result_plays_as_the_bake_does(scene):
    rig = rigify_human()
    api.fit_ragdoll(rig)
    bones, scene.frame_end, scene.tumble.use_loop = rig.pose.bones, 13, True
    key(bones["root"], "location", {1: (0, 0, 0), 13: (0, -1, 0)})
    key(bones["torso"], "location", {1: (0, 0, -0.05), 7: (0.1, 0, -0.1), 13: (0, 0, -0.05)})
    rig.tumble.ragdoll.follow, rig.tumble.ragdoll.strength = 0.6, 0.3
    deforming = [bone for bone in bones if bone.bone.use_deform]
    api.bake(scene)
    baked = play(*deforming)
    api.clear_bake(scene)
    assert api.bake_clips(rig).warnings == []
    show(rig, *api.baked_clips(rig).values())
    played = play(*deforming)
    assert degrees_apart(played, baked).max() < 0.1
    assert_allclose(played[..., 3], baked[..., 3], atol=2e-4)
    assert degrees_apart(played[0], played[-1]).max() < 0.1
