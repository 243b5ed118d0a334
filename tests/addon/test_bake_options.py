"""Range, pre-roll, selected objects, subframes and fewer keys."""

import math

import bpy
import numpy as np
import pytest

from scene_builder import (
    add,
    configure,
    curves,
    empty,
    floor,
    joint,
    key,
    keys_of,
    play,
    ragdoll,
    shot,
    tracks,
    world,
)
from tumble.addon import api
from tumble.addon.bake import keyframes, selected_only
from tumble.addon.blender import actions, matrices
from tumble.addon.tools.background_bake import bake_in_background
from tumble.addon.tools.live.current_recording import current_recording
from vehicle_builder import car


def key_frames(obj, path="location"):
    return [co[0] for co, _, _ in keys_of(obj)[path, 2]]


def key_count(obj):
    return sum(len(curve.keyframe_points) for curve in curves(obj))


def select(*objects):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    bpy.context.scene.tumble.output.use_selected = True


def worst(one, other):
    """The greatest distance and angle between two sets of matrices."""
    turns = [matrices.rotation_of(each.reshape(-1, 4, 4)) for each in (one, other)]
    chords = np.linalg.norm(turns[0] - turns[1], axis=(1, 2)) / math.sqrt(8)
    return np.linalg.norm((one - other)[..., :3, 3], axis=-1).max(), 2 * np.arcsin(chords.max())


def test_an_own_range_is_all_that_is_keyed(scene):
    cube = add()
    configure(scene.tumble, use_frame_range=True, frame_start=-3, frame_end=5)
    assert api.bake(scene).frames == 9
    assert key_frames(cube) == list(range(-3, 6))


def test_pre_roll_starts_from_rest_and_clear_gives_the_place_back(scene):
    floor()
    cube = add(location=(0, 0, 1.5))
    scene.tumble.output.pre_roll = 3
    for _ in range(2):
        report = api.bake(scene)
        assert play(cube)[:, 0, 2, 3] == pytest.approx(0.5, abs=1e-3)
        assert (key_frames(cube), report.impacts, report.warnings) == ([1, 24], [], [])
    api.clear_bake(scene)
    assert tuple(cube.location) == (0, 0, 1.5)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "AXIS_ANGLE"])
def test_a_resting_body_takes_two_keys(scene, mode):
    floor()
    cube = add(location=(0, 0, 0.5), rotation_mode=mode)
    api.bake(scene)
    assert {len(curve.keyframe_points) for curve in curves(cube)} == {2}


def test_a_body_has_no_keys_while_it_waits_or_once_it_has_landed(scene):
    scene.frame_end = 60
    floor()
    cube = add(location=(0, 0, 1.5))
    key(cube.tumble.body, "animated", {1: True, 11: False})
    api.bake(scene)
    frames = key_frames(cube)
    assert (frames[:3], frames[-1]) == ([1, 10, 11], 60)
    assert frames[-2] < 30
    assert (play(cube)[:10, 0, 2, 3] == 1.5).all()


def test_subframes_follow_the_arc_and_leave_the_frames_alone(scene):
    floor()
    cube = add(location=(0, 0, 3))
    hit = api.bake(scene).impacts[0]
    coarse, ticks = play(cube), []
    scene.tumble.output.subframes = 3
    report = api.bake(scene, progress=lambda *done: ticks.append(done))
    assert ticks == [(done, 24) for done in range(1, 25)]
    assert report.frames == 24
    assert report.impacts[0][:2] == pytest.approx(hit[:2])
    assert key_frames(cube)[:6] == [1, 1.25, 1.5, 1.75, 2, 2.25]
    np.testing.assert_allclose(play(cube), coarse, atol=2e-5)
    scene.frame_set(7, subframe=0.5)
    assert world(cube)[2, 3] == pytest.approx(3 - 9.81 / 2 * (6.5 / 24) ** 2, abs=3e-4)


def test_subframes_keep_kicks_releases_blasts_and_slow_motion_on_their_frames(scene):
    kicked, let_go, blown = (add(location=(x, 0, 0)) for x in (0, 30, 60))
    key(kicked.tumble.body, "impulse", {5: (2000, 0, 0)})
    key(let_go, "location", {1: (30, 0, 0), 12: (30, 3, 0)})
    key(let_go.tumble.body, "animated", {1: True, 8: False})
    key(scene.tumble, "time_scale", {12: 1.0, 20: 0.5})
    scene.cursor.location = (59, 0, -1)
    scene.frame_set(10)
    bpy.ops.tumble.add_blast()
    api.bake(scene)
    coarse = play(kicked, let_go, blown)
    assert coarse[-1, 2, 0, 3] > 60.1
    scene.tumble.output.subframes = 1
    api.bake(scene)
    assert worst(play(kicked, let_go, blown), coarse)[0] < 0.02


def test_subframes_do_not_repeat_a_bones_driven_kick(scene):
    scene.frame_end, scene.tumble.output.subframes = 4, 3
    head = ragdoll().pose.bones["head"]
    head.driver_add("tumble_impulse", 0).driver.expression = "5 * (frame == 2)"
    assert tracks()["impulse"][:, 0].tolist() == [0] * 4 + [5] + [0] * 8


def test_subframes_hold_a_body_still_under_a_spinning_parent(scene):
    scene.frame_end, scene.use_gravity, scene.tumble.output.subframes = 6, False, 1
    parent = add(body="NONE")
    key(parent, "rotation_euler", {1: (0, 0, 0), 6: (0, 0, 4)})
    cube = add(location=(3, 0, 0), parent=parent)
    api.bake(scene)
    scene.frame_set(3, subframe=0.5)
    assert world(cube)[:3, 3] == pytest.approx((3, 0, 0), abs=1e-4)


def test_subframes_follow_a_deforming_floor(scene):
    scene.frame_end, scene.tumble.output.subframes = 3, 1
    ground = floor()
    add(location=(0, 0, 3))
    ground.shape_key_add()
    raised = ground.shape_key_add()
    for point in raised.data:
        point.co.z = 1
    key(raised, "value", {1: 0.0, 3: 1.0})
    assert shot().bodies[0].deformation.vertices[:, 0, 2] == pytest.approx([0, 0.25, 0.5, 0.75, 1])


def test_a_car_drives_the_same_way_with_subframes(scene):
    scene.frame_end = 8
    floor()
    chassis, wheels = car(start_speed=20)
    api.bake(scene)
    coarse = play(chassis, *wheels)
    scene.tumble.output.subframes = 1
    api.bake(scene)
    distance, angle = worst(play(chassis, *wheels), coarse)
    assert distance < 1e-3
    assert angle < 0.01
    assert max(key_frames(wheels[0])) == 8


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "AXIS_ANGLE"])
def test_reduced_keys_stay_within_the_distance_and_angle(scene, mode):
    scene.frame_end = 48
    parent = add(location=(0, 0, 2), rotation_mode=mode, scale=(3, 3, 3))
    child = add(location=(2, 0, 0), rotation_mode=mode, parent=parent)
    for obj in (parent, child):
        configure(obj.tumble.body, angular_velocity=(0.3, 0.5, 0.2), gravity_scale=0.05)
    full = api.bake(scene).keys
    exact = play(parent, child)
    configure(scene.tumble.output, use_reduction=True, max_distance=0.02, max_angle=0.02)
    assert api.bake(scene).keys == key_count(parent) + key_count(child) < full / 2
    assert max(worst(play(parent, child), exact)) <= 0.02


def test_a_reduced_ragdoll_stays_within_them_along_its_limbs(scene):
    floor()
    rig = ragdoll()
    configure(rig, location=(0, 0, 1), rotation_euler=(1, 0.3, 0))
    scene.tumble.output.subframes = 1
    full = api.bake(scene).keys
    exact = play(*rig.pose.bones)
    configure(scene.tumble.output, use_reduction=True, max_distance=0.05, max_angle=0.1)
    assert api.bake(scene).keys < 0.7 * full
    distance, angle = worst(play(*rig.pose.bones), exact)
    assert distance <= 0.05
    assert angle <= 0.1


def test_the_unselected_keep_their_bake_and_are_obstacles(scene):
    floor()
    slider = add(location=(-2, 0, 0.5))
    slider.tumble.body.velocity, slider.tumble.collider.friction = (4, 0, 0), 0
    api.bake(scene)
    before = keys_of(slider)
    heavy, unbaked = add(location=(0, 0, 0.5)), add(location=(0, 5, 3))
    heavy.tumble.body.density = 20000
    dropped = add(location=(0, 5, 4.5))
    select(heavy, dropped)
    for _ in range(2):
        assert api.bake(scene).bodies == 2
        assert keys_of(slider) == before
        assert unbaked.animation_data is None
        last = play(slider, heavy, dropped)[-1, :, :3, 3]
        assert last[1, 0] > last[0, 0] + 0.99
        assert last[2, 2] == pytest.approx(4, abs=2e-3)
    if actions.HAS_SLOTS:
        assert [len(action.slots) for action in bpy.data.actions] == [3]
    api.clear_bake(scene)
    assert (slider.location.x, heavy.location.x, len(bpy.data.actions)) == (-2, 0, 0)


def test_an_unselected_ragdoll_vehicle_and_joint_stay_as_they_are(scene):
    scene.frame_end = 8
    floor()
    chassis, wheels = car(start_speed=20, use_armature=True)
    rig, bob, cube = ragdoll(), add(location=(9, 0, 3)), add(location=(-9, 0, 3))
    rig.location = (5, 0, 0.2)
    hinge = joint("BALL", None, bob, (8, 0, 3))
    api.bake(scene)

    def state():
        played = play(chassis, *wheels, bob, *rig.pose.bones).tolist()
        return played, sorted(bpy.data.objects.keys()), api.read_joint(scene, hinge, 8)

    before = state()
    cube.tumble.body.velocity = (0, 3, 0)
    select(cube)
    report = api.bake(scene)
    assert (report.bodies, report.warnings) == (1, [])
    assert state() == before
    assert play(cube)[-1, 0, 1, 3] == pytest.approx(3 * 7 / 24, abs=1e-3)
    select(wheels[0])
    assert api.bake(scene).bodies == 5
    assert state()[1:] == before[1:]


def test_a_crowd_is_spread_over_several_actions(scene, monkeypatch):
    monkeypatch.setattr(keyframes, "_MOST_SLOTS", 2)
    cubes = [add(location=(2 * place, 0, 0)) for place in range(5)]
    for _ in range(2):
        api.bake(scene)
        assert len(bpy.data.actions) == (3 if actions.HAS_SLOTS else 5)
        assert play(*cubes)[12, :, 2, 3] == pytest.approx(-9.81 / 8, abs=1e-3)
    api.clear_bake(scene)
    assert len(bpy.data.actions) == 0


def test_selected_only_needs_a_selection(scene):
    ground, cube = floor(), add(location=(0, 0, 2))
    select(ground)
    with pytest.raises(api.SceneError, match="Nothing that can move is selected"):
        api.bake(scene)
    assert cube.animation_data is None


def two_apart():
    """A ball that rests on the floor, and 8 m off, a cube on which another has fallen."""
    floor().scale = (40, 40, 1)
    ball = add("uv_sphere", location=(0, 0, 1))
    far = [add(location=(8, 0, height)) for height in (0.5, 2)]
    api.bake(bpy.context.scene)
    select(ball)
    return ball, far


def bodies_simulated(scene):
    return {name for name, _ in current_recording(scene).nodes}


def in_background(scene):
    list(bake_in_background(scene))


@pytest.mark.parametrize("bake", [api.bake, in_background])
@pytest.mark.parametrize("speed", [1, 14])
def test_what_the_selected_never_comes_near_is_left_out_and_changes_nothing(
    scene, monkeypatch, bake, speed
):
    ball, far = two_apart()
    ball.tumble.body.velocity, before = (speed, 0, 0), list(map(keys_of, far))
    with monkeypatch.context() as patch:
        patch.setattr(selected_only, "unchanged_checks", [])
        api.bake(scene)
    wanted, events = keys_of(ball), api.baked_events(scene)
    ball.tumble.body.velocity = (0, 0, 0)
    api.bake(scene)
    ball.tumble.body.velocity = (speed, 0, 0)

    bake(scene)

    assert (far[0].name in bodies_simulated(scene)) == (speed == 14)
    assert (keys_of(ball), list(map(keys_of, far))) == (wanted, before)
    assert (api.baked_events(scene), api.bake_status(scene)) == (events, "BAKED")
    assert (play(ball)[:, 0, 0, 3].max() == pytest.approx(7, abs=0.01)) == (speed == 14)


@pytest.mark.parametrize("edit", ["keys", "size", "parent", "constraint"])
def test_what_has_been_edited_since_its_bake_is_not_left_out(scene, edit):
    _, (edited, other) = two_apart()
    if edit == "keys":
        for point in curves(edited)[0].keyframe_points:
            point.co.y -= 7
    elif edit == "size":
        configure(edited.tumble.collider, use_size=True, size=(15, 1, 1))
    elif edit == "parent":
        edited.parent = empty(location=(-7, 0, 0))
    else:
        edited.constraints.new("COPY_LOCATION").target = empty()

    api.bake(scene)

    assert {edited.name, other.name} & bodies_simulated(scene) == {edited.name}
