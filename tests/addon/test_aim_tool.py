"""Aim stores a throw in the ordinary settings, and a plain bake repeats it."""

import math
from unittest import mock

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

from panel_recorder import draw_panels
from scene_builder import add, configure, empty, floor, key, keys_of, ragdoll, shot, world
from tumble.addon import api
from tumble.addon.blender import actions
from tumble.addon.tools.aiming import aim as aiming
from tumble.addon.tools.aiming.attempts import offered_miss, shown_attempt
from tumble.addon.tools.live.current_recording import current_recording
from tumble.addon.workers import searchers
from tumble.cli.main import main
from tumble.solver.shots.files.digests import shot_digest
from vehicle_builder import box, car, curve, road, select


@pytest.fixture
def here(monkeypatch):
    """With no workers the search is Blender's own, and ends on its first hit."""

    def until_it_hits(self):
        advance(self)
        self.has_ended |= self.best is not None and self.best.hit

    advance = searchers.Searchers.advance
    monkeypatch.setattr(searchers, "Worker", mock.Mock(side_effect=OSError))
    monkeypatch.setattr(searchers.Searchers, "advance", until_it_hits)


def aimed(obj, place, tolerance=None, **properties):
    obj.tumble.aim.target = empty(location=place, **properties)
    if tolerance:
        configure(obj.tumble.aim, use_tolerance=True, tolerance=tolerance)
    return obj


def brick(place=(1.5, 0.6, 0)):
    floor()
    bpy.context.scene.frame_end = 60
    return aimed(add(location=(0, 0, 0.3), scale=(0.6, 0.4, 0.2)), place)


def figure():
    floor()
    bpy.context.scene.frame_end = 80
    return aimed(ragdoll(), (0.8, -1.2, 0), 0.3)


def baked_end(name):
    recording = current_recording(bpy.context.scene).recording
    return recording.positions[-1, recording.names.index(name)]


def check_bake_repeats(obj, searches=1, within=0.02):
    scene, begin = bpy.context.scene, searchers.Searchers.begin
    with mock.patch.object(searchers.Searchers, "begin", autospec=True, side_effect=begin) as spy:
        report = api.aim(scene, [obj])
    assert (report.hit, spy.call_count) == (True, searches)
    assert report.change > 0
    api.bake(scene)
    metres = scene.unit_settings.scale_length
    last = baked_end(f"{obj.name}/pelvis" if obj.pose else obj.name) / metres
    end, mark = report.endings[0].position, obj.tumble.aim.target.location
    if obj.tumble.vehicle.enabled:
        assert api.aim(scene, [obj]).endings == report.endings
    else:
        assert tuple(last) == end
        scene.frame_set(scene.frame_end)
        assert_allclose(world(obj.pose.bones["pelvis"] if obj.pose else obj)[:3, 3], end, 0, 2e-3)
    assert math.dist(end[:2], mark[:2]) < within / metres
    return report


def in_small_units(body, scene):
    scene.unit_settings.scale_length = 0.3


def under_a_parent(body, scene):
    body.parent = empty(location=(0.2, 0, 0.2), rotation_euler=(0, 0, 1), scale=(1.2,) * 3)


def off_its_origin(body, scene):
    body.data.transform(Matrix.Translation((0.5, 0.5, 0.5)))


def after_a_pre_roll(body, scene):
    scene.tumble.output.pre_roll = 1


def in_a_take(body, scene):
    body.tumble.body.velocity = (1, 0, 0)
    configure(scene.tumble.takes, number=4, variation=5)


def in_a_plane(body, scene):
    scene.tumble.dimensions, body.tumble.aim.target.location.y = "2D", 0
    box((20, 2, 1), (0, 0, -0.5)).tumble.body.type = "PASSIVE"
    bpy.data.objects.remove(bpy.data.objects["Plane"])


def kicked(body, scene):
    key(body.tumble.body, "impulse", {10: (40, 0, 0), 30: (0, 30, 0)})


def kicked_at_once(body, scene):
    body.tumble.body.impulse = (40, 0, 0)


def kicked_from_the_nla(body, scene):
    kicked(body, scene)
    animation = body.animation_data
    animation.nla_tracks.new().strips.new("Kick", 14, animation.action)
    animation.action = None


def let_go(body, scene):
    key(body, "location", {1: (0, 0, 0.3), 10: (0.4, 0, 0.6)})
    key(body.tumble.body, "animated", {10: True, 11: False})


def let_go_with_subframes(body, scene):
    let_go(body, scene)
    scene.frame_start, scene.tumble.output.subframes = 3, 2


def thawed(body, scene):
    key(body.tumble.body, "frozen", {14: True, 15: False})


def baked(body, scene):
    api.bake(scene)
    scene.frame_set(40)


def kicked_and_baked(body, scene):
    kicked(body, scene)
    baked(body, scene)


def let_go_and_baked(body, scene):
    let_go(body, scene)
    baked(body, scene)


@pytest.mark.parametrize(
    "change",
    [
        *(in_small_units, under_a_parent, off_its_origin, after_a_pre_roll, in_a_take, in_a_plane),
        *(kicked, kicked_at_once, kicked_from_the_nla, let_go, let_go_with_subframes, thawed),
        *(baked, kicked_and_baked, let_go_and_baked),
    ],
)
def test_a_bake_repeats_a_bodys_throw(scene, here, change):
    change(body := brick(), scene)
    check_bake_repeats(body)


def limp(rig, scene):
    scene.unit_settings.scale_length = 1.1


def going_limp(rig, scene):
    api.go_limp(rig, 8)
    scene.tumble.output.subframes = 1
    baked(rig, scene)


def struck_with_a_sword_in_hand(rig, scene):
    sword = box((0.05, 0.05, 0.9), (0, 0, 0), "Sword")
    configure(sword, parent=rig, parent_type="BONE", parent_bone="forearm.R")
    key(rig.pose.bones["head"].tumble.body, "impulse", {3: (1.3, -20.7, 0)})
    key(rig.tumble.ragdoll, "impulse", {3: (11.1, -31.3, 0)})
    assert any(each.name.endswith("props") for each in shot().bodies)


@pytest.mark.parametrize("change", [limp, going_limp, struck_with_a_sword_in_hand])
def test_a_bake_repeats_a_ragdolls_throw(scene, here, change):
    change(rig := figure(), scene)
    check_bake_repeats(rig, within=0.3)


def jumper(**settings):
    """It drives off a ledge."""
    road().location.z -= 2
    box((12, 16, 2), (0, -2, -1)).tumble.body.type = "PASSIVE"
    bpy.context.scene.frame_end = 70
    return aimed(car(**settings)[0], (0, -21, -2))


def with_cargo(chassis):
    add(location=(0, 0.5, 1.23), scale=(0.4,) * 3)
    return chassis


@pytest.mark.parametrize(
    "make",
    [
        lambda: with_cargo(jumper(start_speed=11)),
        lambda: jumper(path=curve([(0, 0), (0, -60)]), speed=11, start_at="PATH"),
        lambda: api.seat_rider(ragdoll(), chassis := jumper(start_speed=11)) and chassis,
    ],
    ids=["cargo", "path", "rider"],
)
def test_a_bake_repeats_a_vehicles_jump(here, make):
    check_bake_repeats(make(), within=0.5)


def test_the_search_goes_on_if_a_first_start_speed_sets_cargo_moving(here):
    chassis = with_cargo(jumper(throttle=1))
    chassis.tumble.aim.target.location.y = -17
    assert check_bake_repeats(chassis, searches=2, within=0.5).settings[0].before == (0,)


@pytest.mark.parametrize("take", [1, 3])
def test_a_bake_repeats_a_throw_among_what_a_locked_body_has_moved(scene, here, take):
    body = brick((1.2, 0.6, 0))
    configure(body, location=(0.9, -2, 0.3)).tumble.body.velocity = 0, 3, 0
    striker, _ = (add(location=(x, 0, 0.15), scale=(0.3,) * 3) for x in (-1, 0))
    striker.tumble.body.velocity, scene.tumble.takes.number = (5, 0, 0), take
    api.bake(scene)
    api.lock_bake(scene, [striker])
    check_bake_repeats(body)


def test_a_bake_repeats_a_throw_off_a_locked_body_that_it_did_not_touch_before(scene, here):
    body, wall = brick((1.19, 0, 0)), add(location=(1.6, 0, 0.5), scale=(0.2, 6, 1))
    configure(wall.tumble.body, use_density=False, mass=1)
    body.tumble.aim.target.location.y = 2
    api.bake(scene)
    api.lock_bake(scene, [wall])
    body.tumble.body.velocity = 5, 3, 0
    report = api.aim(scene, [body])
    api.bake(scene)
    assert report.hit
    assert tuple(baked_end(body.name)) == report.endings[0].position
    assert report.settings[0].before == (5, 3, 0)


def test_a_retimed_bake_is_refused(scene):
    baked(brick(), scene)
    api.retime(scene)
    with pytest.raises(api.SceneError, match="retimed bake cannot be aimed"):
        api.aim(scene)


def test_a_ball_that_rolls_on_is_warned_of(scene, here):
    floor()
    scene.frame_end = 40
    aimed(add("uv_sphere", location=(0, 0, 0.5)), (2, 1, 0))
    report = api.aim(scene)
    assert report.endings[0].distance < 0.02
    assert "Roll Friction" in report.warnings[-1]


def test_the_artists_other_keys_stay_and_a_twin_keeps_its_own(scene, here):
    kicked(body := brick(), scene)
    scene.collection.objects.link(twin := configure(body.copy(), location=(0, 9, 0.3)))
    before = keys_of(body)
    (push, _) = check_bake_repeats(body).settings
    api.clear_bake(scene)
    assert (push.path, push.frame, push.before) == ("tumble.body.impulse", 10, (40, 0, 0))
    for axis in range(3):
        keys = [each[0] for each in keys_of(body)[push.path, axis]]
        assert keys == [(10, push.value[axis]), before[push.path, axis][1][0]]
    assert keys_of(twin) == before


def test_the_button_aims_the_selected_dice_together_on_every_core(scene):
    floor()
    scene.frame_end, dice = 72, []
    for side in (-1, 1):
        dice.append(die := add(location=(0, side, 1), scale=(0.3,) * 3))
        configure(die.tumble.body, velocity=(2, 0, 0), angular_velocity=(3, 8, 1))
        aimed(die, (2, 1.3 * side, 0), 0.15, rotation_euler=(side * math.pi / 2, 0, 1))
        die.tumble.aim.use_rotation = True
    unselected = aimed(add(location=(0, 9, 1)), (3, 9, 0))
    select(*dice)
    assert bpy.ops.tumble.aim() == {"FINISHED"}
    bpy.ops.tumble.bake()
    scene.frame_set(72)
    for die, side in zip(dice, (-1, 1), strict=True):
        assert math.dist(world(die)[:2, 3], (2, 1.3 * side)) < 0.15
        assert world(die)[2, 1] * side > 0.29
    assert not any(unselected.tumble.body.velocity)
    assert shown_attempt(scene) is None


@pytest.mark.parametrize("face_up", [True, False])
def test_a_figure_ends_on_its_back_or_its_face_however_its_rig_is_turned(scene, here, face_up):
    rig = figure()
    rig.data.transform(turn := Matrix.Rotation(-math.pi / 2, 4, "X"))
    rig.data.update_tag()
    rig.children[0].data.transform(turn)
    rig.rotation_euler.x = math.pi / 2
    front = world(pelvis := rig.pose.bones["pelvis"])[:3, :3].T @ (0, -1, 0)
    scene.cursor.location = 0.3, 1 if face_up else -1, 0
    bpy.ops.tumble.add_aim_target()
    target = rig.tumble.aim.target
    assert bpy.context.object == target
    bpy.ops.tumble.lay_aim_target(face_up=face_up)
    corners = np.array(target.bound_box) @ world(target)[:3, :3].T
    assert np.ptp(corners[:, 2]) < 0.5 < 1.5 < np.ptp(corners[:, 1])
    rig.tumble.aim.tolerance = 0.4
    check_bake_repeats(rig, within=0.4)
    assert (world(pelvis)[:3, :3] @ front)[2] * (1 if face_up else -1) > 0.7


def test_a_mannequin_with_no_mapping_can_be_asked_to_lie_on_its_face(stairs):
    target = api.add_aim_target(rig := stairs.objects["Ragdoll"])
    api.lay_aim_target(rig, face_up=False)
    assert world(target)[2, 1] > 0.99


def test_a_target_has_the_bodys_shape_and_is_no_part_of_the_scene(scene):
    floor()
    body = add("cone", location=(0, 0, 3), rotation_euler=(0.2, 0.1, 0), scale=(1, 1, 2))
    api.bake(scene)
    before = shot_digest(shot())
    target = api.add_aim_target(body, (4, 0, 0))
    assert_allclose(world(target)[2], (0, 0, 2, 2), atol=1e-5)
    assert_allclose(target.dimensions, (2, 2, 4), atol=1e-5)
    assert (body.tumble.aim.target, target.hide_render) == (target, True)
    target.location.y += 1
    assert (shot_digest(shot()), api.bake_status(scene)) == (before, "BAKED")


def test_a_target_is_taken_where_its_animation_ends_even_if_it_is_hidden(scene, here):
    body = brick()
    key(target := body.tumble.aim.target, "location", {1: (5, 5, 0), 30: (1, 0, 0)})
    target.hide_viewport = True
    assert math.dist(api.aim(scene).endings[0].position[:2], (1, 0)) < 0.02


def walled_in():
    body = brick((3, 0, 0))
    box((2, 2, 100), (3, 0, 0)).tumble.body.type = "PASSIVE"
    body.tumble.aim.time_limit = 1
    select(body)
    return body


def test_a_miss_changes_nothing_until_it_is_accepted(scene, here):
    body, before = walled_in(), shot_digest(shot())
    assert bpy.ops.tumble.aim() == {"CANCELLED"}
    assert shot_digest(shot()) == before
    (ending,) = offered_miss(scene).endings
    assert 1 < ending.distance < 2.5
    assert f"{ending.distance:.2f} m off" in " ".join(draw_panels("TUMBLE_PT_aim").texts)
    bpy.ops.tumble.accept_miss()
    api.bake(scene)
    assert np.array_equal(baked_end(body.name), ending.path[-1])
    assert not bpy.ops.tumble.accept_miss.poll()


def test_a_miss_that_is_still_moving_suggests_more_frames(scene, here):
    # With no floor, no throw can stop it at the mark, however long the search lasts.
    select(aimed(add(location=(0, 0, 20)), (0, 0, 0)))
    scene.frame_end = 36
    assert not api.aim(scene, seconds=0.2).hit
    assert "try more frames" in " ".join(draw_panels("TUMBLE_PT_aim").texts)


@pytest.mark.parametrize("deleted", ["body", "target"])
def test_a_miss_is_shown_until_its_object_or_target_is_deleted(scene, here, deleted):
    body = walled_in()
    api.aim(scene, seconds=0.2)
    body.name = "Renamed"
    assert shown_attempt(scene) is not None
    bpy.data.objects.remove(body if deleted == "body" else body.tumble.aim.target)
    assert shown_attempt(scene) is None
    assert not bpy.ops.tumble.accept_miss.poll()


def test_a_miss_is_not_accepted_for_a_scene_that_has_changed(scene, here):
    body = walled_in()
    assert not api.aim(scene, seconds=0.2).hit
    body.location.x = -1
    with pytest.raises(api.SceneError, match="has changed since"):
        api.accept_miss(scene)


@pytest.mark.parametrize("change", [after_a_pre_roll, kicked, kicked_from_the_nla])
def test_work_that_is_closed_after_storing_takes_the_throw_back(scene, here, change):
    change(brick(), scene)
    before = shot_digest(shot())
    with mock.patch.object(aiming, "_digest", side_effect=EOFError), pytest.raises(EOFError):
        api.aim(scene)
    assert shot_digest(shot()) == before


def driven(body, scene):
    body.driver_add("tumble.body.impulse", 0).driver.expression = "frame == 5"


def locked(body, scene):
    kicked(body, scene)
    actions.active_curves(body)["tumble.body.impulse", 2].lock = True


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda body, _: setattr(body.tumble.body, "type", "PASSIVE"), "cannot be thrown"),
        (lambda body, _: setattr(body.tumble.body, "animated", True), "follows its animation"),
        (
            lambda body, _: setattr(body.tumble.body, "pieces", "LOOSE_PARTS") or twice(body),
            "pieces",
        ),
        (lambda body, _: setattr(body.tumble.aim.target, "parent", body), "moves with it"),
        (lambda body, scene: scene.collection.objects.unlink(body.tumble.aim.target), "no target"),
        (lambda _, scene: setattr(scene.tumble, "use_loop", True), "loops"),
        (driven, "has a driver"),
        (locked, "locked or muted"),
    ],
)
def test_what_cannot_be_aimed_is_refused(scene, here, change, message):
    change(body := brick(), scene)
    with pytest.raises(api.SceneError, match=message):
        api.aim(scene, [body])


def twice(body):
    body.modifiers.new("Array", "ARRAY").relative_offset_displace[0] = 2


def aim_outside(scene, folder, body, *options):
    if bpy.app.binary_path:
        pytest.skip("the command needs a plain Python to start its workers")
    api.save_shot(scene, path := folder / "shot.tumble")
    place = np.array(body.tumble.aim.target.location[:]) * scene.unit_settings.scale_length
    words = ["aim", str(path), "--body", body.name, "--target", ",".join(map(str, place))]
    assert main([*words, "--jobs", "1", *options]) == 0
    return str(folder / "shot_aimed.tumble")


@pytest.mark.parametrize("change", [in_a_take, let_go_and_baked])
def test_the_commands_answer_is_loaded(scene, tmp_path, here, change):
    change(body := brick(), scene)
    assert bpy.ops.tumble.load_aim(filepath=aim_outside(scene, tmp_path, body)) == {"FINISHED"}
    report = api.aim(scene)
    assert (report.hit, report.change, scene.tumble.takes.number) == (True, 0, 1)


def test_blender_and_the_command_find_the_same_throw_on_one_core(scene, tmp_path, monkeypatch):
    path = aim_outside(scene, tmp_path, body := brick())
    monkeypatch.setattr(searchers, "cores", lambda: 1)
    assert api.aim(scene, [body], seconds=6000).hit
    assert api.load_aim(scene, path).settings == []


def test_an_answer_that_the_scene_would_not_repeat_is_refused(scene, tmp_path):
    in_small_units(body := brick(), scene)
    with pytest.raises(api.SceneError, match=r"again with --unit-scale 0\.3$"):
        api.load_aim(scene, aim_outside(scene, tmp_path, body))
    assert not any(body.tumble.body.velocity)
    path = aim_outside(scene, tmp_path, body, "--unit-scale", "0.3")
    body.tumble.collider.friction = 0.9
    with pytest.raises(api.SceneError, match='"Cube" has changed'):
        api.load_aim(scene, path)
    body.tumble.collider.friction = 0.5
    assert api.load_aim(scene, path).settings[0].value == pytest.approx(body.tumble.body.velocity)
