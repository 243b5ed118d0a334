"""A locked bake stays, key for key, while the rest is baked around it."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose, assert_array_equal

import instancers
from control_rigs import ik_person
from held_scenes import TAKES, batted, figure, pendulums, shown, skittle, walker
from scene_builder import add, configure, curves, floor, keys_of, play, ragdoll, reload, world
from tumble.addon import api
from tumble.addon.bake.pipeline import prepare
from tumble.addon.capture.locks import locked_objects
from tumble.addon.tools.background_bake import bake_in_background
from tumble.addon.tools.live.current_recording import current_recording
from tumble.solver import simulate
from vehicle_builder import car, road, select


def locked_keys(scene):
    return {obj.name: obj.animation_data and keys_of(obj) for obj in locked_objects(scene)}


def locked(scene, take):
    hero, other = take()
    api.bake(scene)
    assert api.lock_bake(scene, [hero]) == [hero]
    return hero, other


@pytest.mark.parametrize("take", TAKES)
def test_it_stays_through_bakes_edits_takes_and_clear(scene, take):
    hero, other = locked(scene, take)
    keys, before, names = locked_keys(scene), play(*shown()), {*scene.objects.keys()}
    assert api.bake_status(scene) == "BAKED"
    api.bake(scene)
    assert_array_equal(play(*shown()), before)
    assert (locked_keys(scene), {*scene.objects.keys()}) == (keys, names)

    path = play(other)
    scene.gravity.z = -3
    assert api.bake_status(scene) == "OUT_OF_DATE"
    api.bake(scene)
    assert locked_keys(scene) == keys
    assert api.bake_status(scene) == "BAKED"
    assert not np.array_equal(play(other), path)
    api.make_takes(scene, 2)
    api.keep_take(scene, 2)
    assert locked_keys(scene) == keys

    (warning,) = api.clear_bake(scene)
    assert hero.name in warning
    assert "locked" in warning
    assert locked_keys(scene) == keys
    assert not other.tumble.stash.is_set
    assert api.bake_status(scene) == "OUT_OF_DATE"
    api.unlock_bake(scene)
    assert api.clear_bake(scene) == []
    assert api.bake_status(scene) == "NOT_BAKED"


def test_the_rest_bounces_off_it_and_an_edit_of_it_changes_no_key(scene):
    ball, _ = locked(scene, skittle)
    keys, path = keys_of(ball), play(ball)
    ball.tumble.body.velocity = (0, 0, 0)
    ball.location.z += 5
    scene.frame_set(2)
    anvil = add(location=(-0.5, -0.6, 0.5))
    anvil.tumble.body.density = 50_000
    api.bake(scene)
    assert keys_of(ball) == keys
    assert_array_equal(play(ball), path)
    assert np.ptp(play(anvil)[:, 0, :3, 3], axis=0).max() > 0.3


def test_it_is_followed_between_frames(scene):
    scene.tumble.output.subframes, scene.use_gravity = 7, False
    add(body="PASSIVE", location=(3, 0, 0)).tumble.collider.restitution = 1
    ball = add("uv_sphere")
    ball.tumble.body.velocity, ball.tumble.collider.restitution = (32, 0, 0), 1
    api.bake(scene)
    api.lock_bake(scene, [ball])
    scene.tumble.output.subframes = 0
    led = next(body for body in prepare(scene).shot.bodies if body.name == ball.name)
    assert led.motion.positions[:, 0].max() < 1.5 < 1.9 < led.motion.between[:, 1].max()


def test_what_it_touched_is_the_same_after_an_edit_elsewhere(scene):
    _, other = locked(scene, skittle)
    path = play(other)
    far = add(location=(10, 10, 3))
    for _ in bake_in_background(scene):
        pass
    assert_array_equal(play(other), path)
    assert play(far)[-1, 0, 2, 3] < 1
    assert api.bake_status(scene) == "BAKED"


def fall_less_from(scene, frame):
    for at, scene.gravity.z in ((frame - 1, -9.81), (frame, -2)):
        scene.keyframe_insert("gravity", frame=at)


@pytest.mark.parametrize("take", [each for each in TAKES if each is not walker])
@pytest.mark.parametrize(
    "change",
    [
        lambda scene: setattr(scene, "frame_end", 30),
        lambda scene: setattr(scene, "frame_end", 20),
        lambda scene: fall_less_from(scene, 21),
    ],
    ids=["longer", "shorter", "later"],
)
def test_all_is_as_before_until_a_change_reaches_it(scene, take, change):
    locked(scene, take)
    members = [obj for obj in locked_objects(scene) if obj.tumble.stash.is_set]
    keys, before = locked_keys(scene), play(*shown())[:20]
    change(scene)
    api.bake(scene)
    after = play(*shown())
    assert_allclose(after[:20], before, atol=1e-5)
    assert (locked_keys(scene), api.bake_status(scene)) == (keys, "BAKED")
    assert min(obj.tumble.stash.led_after for obj in members) >= 20
    for _ in range(2):
        api.retime(scene)
        assert_allclose(play(*shown())[::4], after, atol=2e-5)
    api.bake(scene)
    assert_array_equal(play(*shown()), after)
    api.unlock_bake(scene)
    assert api.bake_status(scene) == "OUT_OF_DATE"


def test_particles_that_have_not_appeared_are_on_their_keys(scene):
    instancers.particles(frame_start=2.5, frame_end=20, count=4, lifetime=200)
    api.bake(scene)
    api.lock_bake(scene, shown())
    scene.frame_end = 30
    api.bake(scene)
    assert {obj.tumble.stash.led_after for obj in shown()} == {24}


def test_a_figure_that_a_blow_has_released_is_taken_over(scene):
    floor()
    configure((rig := ragdoll()).tumble.ragdoll, follow=1, release_on_hit=True)
    ball = add("uv_sphere", location=(0, -2, 1.4), scale=(0.5,) * 3)
    ball.tumble.body.velocity, ball.tumble.collider.restitution = (0.5, 8, 1), 0.8
    api.bake(scene)
    api.lock_bake(scene, [rig])
    before, scene.frame_end = play(ball), 40
    api.bake(scene)
    assert rig.tumble.stash.led_after == 24
    assert_allclose(play(ball)[:24], before, atol=1e-5)


def test_it_is_led_from_where_it_would_leave_its_keys(scene):
    """The box flies as before, and the anvil, which would stop the ball, is pushed away."""
    scene.use_gravity = False
    ball, box = add("uv_sphere"), add(location=(2, 0.9, 0), scale=(0.3, 1, 1))
    ball.tumble.body.velocity = (12, 0, 0)
    api.bake(scene)
    api.lock_bake(scene, [ball])
    before, events = play(ball, box), api.baked_events(scene)
    anvil = add(location=(start := before[20, 0, :3, 3]))
    anvil.tumble.body.density = 50_000
    api.start_live(scene)
    api.wait_for_live(scene)
    preview = current_recording(scene).recording
    api.stop_live()
    api.bake(scene)
    assert_array_equal(play(ball, box), before)
    path = play(anvil)[:, 0, :3, 3]
    assert np.linalg.norm(path[-1] - start) > 1
    assert_allclose(preview.positions[:, preview.names.index(anvil.name)], path, atol=1e-5)
    assert api.baked_events(scene)[: len(events)] == events


def test_a_child_is_keyed_against_the_keys_of_a_figure_that_is_led(scene):
    floor()
    api.fit_ragdoll(rig := ik_person())
    ball = add("uv_sphere", parent=rig, parent_type="BONE", parent_bone="head")
    ball.matrix_world, ball.tumble.body.gravity_scale = Matrix.Translation((5, 0, 2)), 0
    api.bake(scene)
    api.lock_bake(scene, [rig])
    fall_less_from(scene, 12)
    for make in (api.bake, api.retime):
        make(scene)
        assert 10 < rig.tumble.stash.led_after < 16
        assert np.abs(play(ball)[:, 0, :3, 3] - (5, 0, 2)).max() < 1e-4


def test_a_take_that_is_kept_is_the_one_that_was_shown(scene):
    _, other = locked(scene, batted)
    api.make_takes(scene, 2)
    api.keep_take(scene, 2)
    shot = prepare(scene).shot
    shown_take = simulate(shot).positions[:, [each.name for each in shot.bodies].index(other.name)]
    assert_allclose(play(other)[:, 0, :3, 3], shown_take, atol=1e-5)


def test_a_joint_to_it_holds_and_its_own_keeps_its_readings(scene):
    hero, other = locked(scene, pendulums)
    own = next(obj for obj in scene.objects if obj.tumble.joint.b == hero)
    reading = api.read_joint(scene, own, 12)
    other.tumble.body.density *= 5
    api.bake(scene)
    poses = play(hero, other)
    assert_allclose(poses[:, 0] @ (0.75, 0, 0, 1), poses[:, 1] @ (-0.75, 0, 0, 1), atol=5e-3)
    api.clear_bake(scene)
    assert api.read_joint(scene, own, 12) == reading


def test_a_vehicle_is_locked_whole_and_its_load_starts_with_it(scene):
    road()
    chassis, wheels = car(start_speed=10)
    api.bake(scene)
    assert api.lock_bake(scene, wheels[:1]) == [chassis]
    top = (world(chassis) @ (*np.max(chassis.bound_box, axis=0), 1))[2]
    load = add(location=(0, 0, top + 0.15), scale=(0.3,) * 3)
    api.bake(scene)
    poses = play(chassis, load)[:, :, :3, 3]
    assert np.ptp(poses[:, 1] - poses[:, 0], axis=0).max() < 0.1 < 5 < np.ptp(poses[:, 0, 1])


def test_a_child_locks_its_parent_and_a_parent_unlocks_its_child(scene):
    parent = add(location=(0, 0, 5))
    child = add(location=(3, 0, 0), parent=parent)
    api.bake(scene)
    assert api.lock_bake(scene, [parent]) == [parent]
    api.unlock_bake(scene)
    assert {*api.lock_bake(scene, [child])} == {parent, child}
    assert {*api.unlock_bake(scene, [parent])} == {parent, child}


def test_the_status_says_whether_unlocking_leaves_it_behind(scene):
    ball, _ = locked(scene, skittle)
    api.bake(scene)
    api.unlock_bake(scene)
    assert api.bake_status(scene) == "BAKED"
    api.lock_bake(scene, [ball])
    ball.tumble.body.velocity = (1, 0, 0)
    api.bake(scene)
    assert api.bake_status(scene) == "BAKED"
    api.unlock_bake(scene)
    assert api.bake_status(scene) == "OUT_OF_DATE"
    api.lock_bake(scene, [ball])
    assert api.bake_status(scene) == "BAKED"


def test_its_events_stay_once(scene):
    floor()
    hero, _ = add(location=(0, 0, 2)), add(location=(5, 0, 3))
    api.bake(scene)
    api.lock_bake(scene, [hero])

    def own():
        return [each for each in api.baked_events(scene) if hero.name in each.values()]

    events = own()
    assert events
    for change in (
        api.bake,
        lambda _: setattr(scene, "gravity", (0, 0, -4)),
        api.bake,
        api.clear_bake,
    ):
        change(scene)
        assert own() == events
    assert api.baked_events(scene) == events


def test_it_stays_when_it_is_no_longer_a_body_and_when_all_is_locked(scene):
    ball, other = locked(scene, skittle)
    api.lock_bake(scene, [other])
    keys = locked_keys(scene)
    api.bake(scene)
    ball.tumble.body.type = "NONE"
    api.bake(scene)
    api.clear_bake(scene)
    assert locked_keys(scene) == keys
    assert len(keys) == 2


def test_after_loading_unlock_and_clear_give_the_artists_keys_back(scene, tmp_path):
    rig, _ = figure()
    name, own, pose = rig.name, keys_of(rig), play(*rig.pose.bones)
    api.bake(scene)
    api.lock_bake(scene, [rig])
    keys, scene = keys_of(rig), reload(tmp_path)
    rig, scene.gravity.z = scene.objects[name], -2
    api.bake(scene)
    assert api.locked_bakes(scene) == [rig]
    assert keys_of(rig) == keys
    api.unlock_bake(scene, [rig])
    api.clear_bake(scene)
    assert keys_of(rig) == own
    assert_allclose(play(*rig.pose.bones), pose, atol=1e-6)


def test_live_shows_what_the_bake_will(scene):
    hero, other = locked(scene, batted)
    for gravity in (-9.81, -4):
        scene.gravity.z = gravity
        keys = keys_of(hero)
        api.start_live(scene)
        api.wait_for_live(scene)
        preview = current_recording(scene).recording
        api.stop_live()
        api.bake(scene)
        for obj in (hero, other):
            previewed = preview.positions[:, preview.names.index(obj.name)]
            assert_allclose(previewed, play(obj)[:, 0, :3, 3], atol=1e-5)
        assert keys_of(hero) == keys


def test_tools_that_would_take_its_bake_refuse(scene):
    ball, _ = locked(scene, skittle)
    for tool in (lambda: api.settle(scene, [ball]), lambda: api.fracture([ball])):
        with pytest.raises(api.SceneError, match="is locked"):
            tool()
    with pytest.raises(api.SceneError, match="Only a baked"):
        api.lock_bake(scene, [scene.objects["Plane"]])


def test_the_buttons_undo_and_finalize(scene):
    ball, other = skittle()
    api.bake(scene)
    name, before = ball.name, play(ball, other)
    select(ball)
    bpy.ops.ed.undo_push()
    bpy.ops.tumble.lock_bake()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert api.locked_bakes(bpy.context.scene) == []
    bpy.ops.ed.redo()
    scene = bpy.context.scene
    assert [obj.name for obj in api.locked_bakes(scene)] == [name]
    bpy.ops.tumble.bake()
    api.finalize(scene)
    assert_array_equal(play(scene.objects[name], scene.objects["Cube"]), before)
    assert api.locked_bakes(scene) == []


def test_keys_that_were_changed_by_hand_are_what_the_rest_meets(scene):
    ball, other = locked(scene, skittle)
    for point in next(
        c for c in curves(ball) if (c.data_path, c.array_index) == ("location", 1)
    ).keyframe_points:
        point.co_ui.y += 5
    keys = keys_of(ball)
    assert api.bake(scene).warnings == []
    assert np.ptp(play(other)[:, 0, :3, 3], axis=0).max() < 1e-3
    assert (keys_of(ball), api.bake_status(scene)) == (keys, "BAKED")
