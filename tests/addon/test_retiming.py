"""A retime shows the very take at other times, and gives everything back."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import instancers
from held_scenes import TAKES, batted, figure, shown, skittle, walker
from scene_builder import (
    add,
    configure,
    curves,
    floor,
    key,
    keys_of,
    play,
    ragdoll,
    reload,
    skin_points,
)
from tumble.addon import api
from tumble.addon.bake import pipeline
from vehicle_builder import select


def all_keys(scene):
    return {obj.name: obj.animation_data and keys_of(obj) for obj in scene.objects}


def bounce():
    floor().tumble.collider.restitution = 0.8
    ball = add("uv_sphere", location=(0, 0, 2.1))
    ball.tumble.collider.restitution = 0.8
    return ball


@pytest.mark.parametrize("lock", [False, True])
@pytest.mark.parametrize("take", TAKES)
def test_poses_at_matching_times_are_the_takes(scene, take, lock):
    hero, _ = take()
    own, names = all_keys(scene), {*bpy.data.actions.keys()}
    baked = api.bake(scene)
    before, keys = play(*shown()), all_keys(scene)
    if lock:
        api.lock_bake(scene, [hero])
    report = api.retime(scene)
    assert (scene.frame_end, report.warnings) == (93, baked.warnings)
    assert api.is_retimed(scene)
    assert api.bake_status(scene) == "BAKED"
    bones = 2e-3 if take.__name__ == "rig_with_controls" else 2e-5
    assert_allclose(play(*shown())[::4], before, atol=bones)
    scene.tumble.retime.speed = 0.5
    api.retime(scene)
    assert_allclose(play(*shown())[::2], before, atol=bones)
    api.bake(scene)
    assert scene.frame_end == 24
    assert not api.is_retimed(scene)
    assert all_keys(scene) == keys
    api.retime(scene)
    api.unlock_bake(scene)
    assert api.clear_bake(scene) == []
    assert (scene.frame_end, all_keys(scene), {*bpy.data.actions.keys()}) == (24, own, names)


@pytest.mark.parametrize("lock", [False, True])
def test_a_bounce_stays_sharp(scene, lock):
    ball = bounce()
    api.bake(scene)
    assert play(ball)[:, 0, 2, 3].min() > 0.54
    if lock:
        api.lock_bake(scene, [ball])
    scene.tumble.retime.speed = 0.05
    api.retime(scene)
    heights = play(ball)[:, 0, 2, 3]
    assert heights.min() == pytest.approx(0.5, abs=0.012)
    fall = np.arange(heights.argmin() - 1) * 0.05 / 24
    assert_allclose(heights[: len(fall)], 2.1 - 9.81 / 2 * fall**2, atol=2e-3)


def test_a_ramp_with_a_hold_takes_animation_events_and_markers_along(scene):
    hero, other = batted()
    paddle, scene.tumble.output.use_markers = scene.objects["Cube"], True
    scene.timeline_markers.new("Mine", frame=20)
    api.bake(scene)
    before, events = play(hero, other, paddle), api.baked_events(scene)
    key(scene.tumble.retime, "speed", {4: 1, 5: 0.25, 20: 0.25, 21: 0, 25: 0, 26: 0.5})
    assert api.bake_status(scene) == "BAKED"
    api.retime(scene)
    moments = 1 + np.cumsum([0, *[1] * 4, *[0.25] * 16, *[0] * 5, *[0.5] * 30])
    whole = moments % 1 == 0
    assert_allclose(
        play(hero, other, paddle)[whole], before[moments[whole].astype(int) - 1], atol=1e-5
    )
    assert scene.timeline_markers["Mine"].frame == 48
    marks = {each.frame for each in scene.timeline_markers} - {48}
    for old, new in zip(events, api.baked_events(scene), strict=True):
        assert (
            moments[new["frame"] - 2] - 1e-4
            <= 1 + old["time"] * 24
            <= moments[new["frame"] - 1] + 1e-4
            or new["frame"] == 1
        )
    assert marks
    assert marks <= {each["frame"] for each in api.baked_events(scene)}
    api.clear_bake(scene)
    assert [(each.name, each.frame) for each in scene.timeline_markers] == [("Mine", 20)]


def test_strips_drivers_shape_keys_and_cameras_come_along(scene):
    bounce()
    driven, stripped, swelling = (add(body="PASSIVE", location=(x, 5, 0)) for x in (0, 3, 6))
    driven.driver_add("rotation_euler", 2).driver.expression = "frame / 10"
    key(stripped, "location", {1: (3, 5, 0), 11: (3, 5, 2)})
    animation = stripped.animation_data
    animation.nla_tracks.new().strips.new("Strip", 5, animation.action)
    animation.action = None
    swelling.shape_key_add()
    shape = swelling.shape_key_add()
    shape.data[0].co.z -= 1
    key(shape, "value", {1: 0, 24: 1})
    bpy.ops.object.camera_add()
    key(camera := bpy.context.object, "location", {1: (0, 0, 0), 24: (9, 0, 0)})
    api.bake(scene)
    before = play(driven, stripped, camera)
    scene.frame_set(11)
    points = skin_points(swelling)
    assert api.retime(scene).warnings == []
    assert_allclose(play(driven, stripped, camera)[::4], before, atol=1e-5)
    scene.frame_set(41)
    assert_allclose(skin_points(swelling), points, atol=1e-5)
    scene.tumble.retime.use_cameras = False
    api.retime(scene)
    assert_array_equal(play(camera)[:24, 0], before[:, 2])
    api.clear_bake(scene)
    assert_array_equal(play(driven, stripped, camera), before)
    assert animation.action is None
    assert not driven.animation_data.drivers[0].mute


def test_a_followed_rig_keeps_to_the_curve_of_its_animation(scene):
    rig, _ = figure()
    for curve in curves(rig):
        for point in curve.keyframe_points if curve.data_path == "location" else ():
            point.interpolation = "BEZIER"
    wanted = []
    for frame in np.arange(1, 6, 0.25):
        scene.frame_set(int(frame), subframe=frame % 1)
        wanted.append(np.array(rig.matrix_world @ rig.pose.bones["pelvis"].matrix))
    api.bake(scene)
    api.retime(scene)
    assert_allclose(play(rig.pose.bones["pelvis"])[:20, 0], wanted, atol=1e-5)


@pytest.mark.parametrize("is_hit", [False, True])
def test_a_character_does_not_jump_as_it_is_released(scene, is_hit):
    hero, other = walker()
    if is_hit:
        configure(hero.tumble.character, use_release_frame=False, use_release_speed=True)
        other.location, other.tumble.body.velocity = (2, -0.4, 1.3), (-8, 0, 0)
    api.bake(scene)
    pelvis = hero.pose.bones["pelvis"]
    take = play(pelvis)[:, 0, :3, 3]
    assert take[-1, 2] < take[0, 2] - 0.1
    scene.tumble.retime.speed = 0.1
    api.retime(scene)
    slow = play(pelvis)[:, 0, :3, 3]
    assert_allclose(slow[::10], take, atol=2e-5)
    assert np.abs(np.diff(slow, axis=0)).max() < 0.2 * np.abs(np.diff(take, axis=0)).max()


def test_a_limp_hand_stops_and_opens_at_the_pace_of_the_take(scene):
    floor()
    rig = ragdoll(extremities=True)
    bpy.ops.object.mode_set(mode="EDIT")
    bone, hand = rig.data.edit_bones.new("finger.L"), rig.data.edit_bones["hand.L"]
    bone.head, bone.tail, bone.parent = hand.tail, hand.tail + hand.vector / 2, hand
    bpy.ops.object.mode_set(mode="OBJECT")
    finger = configure(rig.pose.bones["finger.L"], rotation_mode="XYZ")
    key(finger, "rotation_euler", {1: (0, 0, 0), 10: (1.5, 0, 0)})
    key(rig.tumble.ragdoll, "follow", {6: 1, 7: 0})
    api.bake(scene)
    before = play(finger)
    api.retime(scene)
    assert_allclose(play(finger)[::4], before, atol=2e-5)


def test_a_collider_that_no_keys_move_is_named(scene):
    bounce()
    sea = add("grid", "PASSIVE", make={"size": 6}, location=(9, 0, 0))
    sea.modifiers.new("Wave", "WAVE")
    api.bake(scene)
    (warning,) = api.retime(scene).warnings
    assert sea.name in warning
    assert "does not follow" in warning


def test_particles_appear_at_their_moments(scene):
    instancers.particles(frame_start=2, frame_end=60, count=12, lifetime=200)
    api.bake(scene)
    before = play(*shown())
    api.retime(scene)
    assert_allclose(play(*shown())[::4], before, atol=1e-5)


@pytest.mark.parametrize("by_selection", [False, True])
def test_a_take_that_was_baked_around_another_is_the_same(scene, by_selection):
    ball, other = skittle()
    api.bake(scene)
    if by_selection:
        scene.tumble.output.use_selected = True
        select(other)
    else:
        api.lock_bake(scene, [ball])
    other.tumble.body.density = 50
    api.bake(scene)
    before, keys, events = play(ball, other), keys_of(ball), api.baked_events(scene)
    status = api.bake_status(scene)
    for _ in range(2):
        api.retime(scene)
        assert_allclose(play(ball, other)[::4], before, atol=1e-5)
        times = [each["time"] / 4 for each in api.baked_events(scene)]
        assert_allclose(times, [each["time"] for each in events], atol=1e-6)
        assert api.bake_status(scene) == status
    if not by_selection:
        api.bake(scene)
        assert keys_of(ball) == keys
        assert api.baked_events(scene) == events


def test_with_subframes_a_take_a_time_scale_and_an_own_range(scene):
    hero, other = batted()
    world = scene.tumble
    world.output.subframes, world.output.pre_roll, world.takes.number = 2, 0.5, 3
    world.use_frame_range, world.frame_start, world.frame_end = True, 1, 24
    key(world, "time_scale", {1: 1, 20: 0.5})
    api.bake(scene)
    before = play(hero, other)
    api.retime(scene)
    assert_allclose(play(hero, other)[::4], before, atol=1e-5)
    api.clear_bake(scene)
    assert (world.frame_end, scene.frame_end) == (24, 24)


def test_what_cannot_be_retimed_says_so_and_changes_nothing(scene, monkeypatch):
    hero, _ = batted()
    with pytest.raises(api.SceneError, match="Bake first"):
        api.retime(scene)
    api.bake(scene)
    for _ in range(2):
        state = all_keys(scene), scene.frame_end, {*bpy.data.actions.keys()}
        for owner, name, value, text in (
            (hero.tumble.collider, "friction", 0.01, "otherwise than in its bake"),
            (scene, "frame_start", 3, f"frame range was 1 to {scene.frame_end} "),
            (scene.tumble.retime, "speed", 0, "never leave"),
            (scene.tumble.retime, "speed", 1e-5, "over 100,000"),
            (scene.tumble, "use_loop", True, "Loop"),
        ):
            old = getattr(owner, name)
            setattr(owner, name, value)
            with pytest.raises(api.SceneError, match=text):
                api.retime(scene)
            setattr(owner, name, old)
        with monkeypatch.context() as patch:
            patch.setattr(pipeline, "write_readings", lambda *_: 1 / 0)
            with pytest.raises(ZeroDivisionError):
                api.retime(scene)
        assert (all_keys(scene), scene.frame_end, {*bpy.data.actions.keys()}) == state
        api.retime(scene)
    with pytest.raises(api.SceneError, match="Bake Again first"):
        api.lock_bake(scene, [hero])


def test_a_shortened_range_is_named(scene):
    batted()
    api.bake(scene)
    scene.frame_end -= 5
    with pytest.raises(api.SceneError, match=f"frame range was 1 to {scene.frame_end + 5} "):
        api.retime(scene)


def test_an_edit_while_retimed_is_kept_after_loading(scene, tmp_path):
    batted()
    own = keys_of(scene.objects["Cube"])
    api.bake(scene)
    bpy.ops.tumble.retime()
    scene = reload(tmp_path)
    assert api.bake_status(scene) == "BAKED"
    scene.objects["Cube"].keyframe_insert("scale", frame=50)
    (warning,) = api.clear_bake(scene)
    assert '"Cube Retimed"' in warning
    assert bpy.data.actions["Cube Retimed"].use_fake_user
    assert keys_of(scene.objects["Cube"]) == own


def test_finalize_and_export_keep_the_slow_motion(scene, tmp_path):
    hero, other = batted()
    own = {obj.animation_data.action.name for obj in scene.objects if obj.animation_data}
    api.bake(scene)
    api.lock_bake(scene, [hero])
    api.retime(scene)
    names = [obj.name for obj in (hero, other, scene.objects["Cube"])]
    before = play(*(scene.objects[name] for name in names))
    api.export(scene, str(tmp_path / "slow.glb"))
    assert {*api.finalize(scene)} == own
    scene = reload(tmp_path)
    assert_array_equal(play(*(scene.objects[name] for name in names)), before)
    assert own <= {*bpy.data.actions.keys()}
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "slow.glb"))
    scene = bpy.context.scene
    scene.frame_start = round(min(each.frame_range[0] for each in bpy.data.actions))
    scene.frame_end = scene.frame_start + 92
    assert_allclose(
        play(*(scene.objects[name] for name in names))[..., 3], before[..., 3], atol=1e-3
    )


def test_a_spin_of_over_half_a_turn_a_frame_shows_as_it_is(scene):
    top = add("uv_sphere")
    top.tumble.body.angular_velocity, top.tumble.body.angular_damping = (0, 0, 96), 0
    api.bake(scene)
    api.retime(scene)
    poses = play(top)[:, 0]
    assert_allclose(np.diff(np.unwrap(np.arctan2(poses[:, 1, 0], poses[:, 0, 0]))), 1, atol=0.02)
