"""Walk or Run, Knock Down, Add Lap and Shatter, and the ground that they make solid."""

import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import imported_scenes as imported
import rig_builder
import vehicle_builder
from scene_builder import add, empty, play
from tumble.addon import api
from tumble.addon.blender import actions
from tumble.addon.blender.centre_lines import centre_lines, is_lap
from vehicle_builder import box, select

tumble = bpy.ops.tumble


def passive():
    return sorted(obj.name for obj in bpy.data.objects if obj.tumble.body.type == "PASSIVE")


def key_frames(obj, ending):
    curves = actions.played_fcurves(obj.animation_data)
    return sorted(
        {key.co.x for c in curves if c.data_path.endswith(ending) for key in c.keyframe_points}
    )


def line_of(curve):
    bpy.context.view_layer.update()
    return centre_lines(curve)[0] + curve.location


@pytest.mark.parametrize("travel", [0.0, 2.4], ids=["on the spot", "root motion"])
def test_a_figure_runs_is_hit_and_falls(scene, travel):
    scene.frame_end, rig = 100, imported.runner(travel)
    rig.rotation_euler.z = math.pi / 2
    select(rig_builder.skin_of(rig))
    tumble.walk_with_clip(clip="Run", use_ground=True)
    scene.frame_set(40)
    tumble.knock_down(use_ground=True)
    assert (passive(), api.bake(scene).warnings) == (["Floor"], [])
    imported.assert_runs_and_falls(rig, 40, way=(1, 0))


def test_planted_feet_keep_pace_with_the_ground(scene):
    rig = imported.runner()
    api.make_ground([rig])
    speed = api.walk_with_clip(rig, bpy.data.actions["Run"])
    api.bake(scene)
    ankles = play(rig.pose.bones["mixamorig:LeftFoot"])[:, 0, :3, 3]
    assert speed > 2
    assert np.abs(np.diff(ankles[14:17, 1])).max() * 24 < 0.15 * speed


def test_another_clip_keeps_the_fall_and_leaves_the_artists_actions_whole(scene):
    rig = imported.runner(2.4)
    run, keys = rig.animation_data.action, key_frames(rig, "location")
    api.walk_with_clip(rig, run)
    api.knock_down(rig, 10)
    api.walk_with_clip(rig, run)
    assert (key_frames(rig, "follow"), key_frames(rig, "impulse")) == ([10, 11], [11])
    assert (len(bpy.data.actions), run.use_fake_user) == (2, True)
    curves = actions.slot_fcurves(run, actions.ANY_SLOT)
    assert not any(curve.modifiers or "tumble" in curve.data_path for curve in curves)
    assert [key.co.x for key in curves[0].keyframe_points] == keys
    api.bake(scene)
    assert not tumble.walk_with_clip.poll()


@pytest.mark.parametrize("travel", [0.0, 2.4], ids=["on the spot", "root motion"])
def test_the_clip_may_be_chosen_after_the_fall(scene, travel):
    scene.frame_end, rig = 100, imported.runner(travel)
    api.make_ground([rig])
    api.knock_down(rig, 40)
    api.walk_with_clip(rig, bpy.data.actions["Run"])
    api.bake(scene)
    imported.assert_runs_and_falls(rig, 40)


@pytest.mark.parametrize("goal", ["path", "target"])
def test_a_runner_that_is_given_a_goal_goes_there_at_its_pace(scene, goal):
    scene.frame_end, rig = 25, imported.runner()
    api.make_ground([rig])
    speed = api.walk_with_clip(rig, bpy.data.actions["Run"])
    way = vehicle_builder.curve([(0, 0), (30, 0)]) if goal == "path" else empty(location=(30, 0, 0))
    setattr(rig.tumble.character, goal, way)
    api.bake(scene)
    assert_allclose(play(rig)[-1, 0, :2, 3], (speed, 0), atol=0.1)


def test_a_fall_does_not_lengthen_the_exported_cycle(scene, tmp_path):
    rig = imported.runner()
    api.knock_down(rig, 40)
    select(rig)
    api.export(scene, tmp_path / "run.glb", content="SELECTED")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "run.glb"))
    assert_allclose(bpy.data.actions[0].frame_range, (0, imported.CYCLE), atol=1e-3)


def test_the_repeating_copy_is_exported_only_once_it_is_edited(scene, tmp_path):
    def exported():
        select(rig)
        return set(api.export(scene, tmp_path / "run.glb", content="SELECTED").clips)

    scene.frame_end, rig = 12, imported.runner()
    run = rig.animation_data.action
    scene.collection.objects.link(rig.copy())  # Another figure still plays the clip itself.
    api.walk_with_clip(rig, run)
    api.knock_down(rig, 8)
    api.bake(scene)
    run.name = "Sprint"
    assert exported() == {"Sprint", "Tumble Bake"}
    api.clear_bake(scene)
    assert api.clips_of(rig) == [run]
    curves = actions.played_fcurves(rig.animation_data)
    next(each for each in curves if each.modifiers).keyframe_points[1].co.y += 0.1
    assert "Run Repeated" in exported()


def test_a_car_is_exported_while_its_lap_is_selected(scene, tmp_path):
    vehicle_builder.road()
    select(api.add_lap(vehicle_builder.car()[0]))
    scene.frame_end = 5
    api.bake(scene)
    assert api.export(scene, tmp_path / "car.glb", content="SELECTED").clips == ("Tumble Bake",)


def test_a_clip_of_another_rig_is_refused():
    rig, other = rig_builder.quadruped(), imported.runner()
    with pytest.raises(api.SceneError, match="does not move the bones"):
        api.walk_with_clip(rig, other.animation_data.action)


@pytest.mark.parametrize("travel", [0.0, 2.4], ids=["on the spot", "root motion"])
def test_knocking_down_again_moves_the_blow(scene, travel):
    rig = imported.runner(travel)
    api.walk_with_clip(rig, rig.animation_data.action)
    api.knock_down(rig, 8)
    api.bake(scene)
    api.knock_down(rig, 15)
    api.clear_bake(scene)
    assert key_frames(rig, "impulse") == [16]


@pytest.mark.parametrize(
    "track",
    [{}, {"tiles": 9}, {"tiles": 9, "kerbs": 0.5, "grass": False}],
    ids=["one road", "tiles", "kerbs"],
)
def test_a_car_laps_the_circuit_that_was_selected_with_it(scene, track):
    imported.circuit(**track)
    scenery = sorted(scene.objects.keys())
    body = imported.car()[0]
    select(*scene.objects)
    tumble.make_vehicle(use_ground=True)
    tumble.add_lap()
    assert (passive(), api.bake(scene).warnings) == (scenery, [])
    imported.assert_laps(body)


def test_a_lap_passes_what_stands_beside_the_car_and_painted_lines(scene):
    imported.circuit()
    box((1, 1, 1), (2.5, 0, 0.5), "Cone")
    box((12, 0.5, 0.004), (0, -8, 0), "Line")
    assert imported.laps_driven(line_of(api.add_lap(vehicle_builder.car()[0])))[0] > 0.99


def test_a_lap_is_the_closed_curve_that_the_car_stands_on(scene):
    vehicle_builder.curve([(0, 0), (0, -90)], name="Open")
    vehicle_builder.curve(imported.middle_line() + 50, cyclic=True, name="Far")
    ring = vehicle_builder.curve(imported.middle_line(), cyclic=True)
    assert api.add_lap(vehicle_builder.car()[0]) == ring
    assert scene.frame_end > 24 * 150 / 8


@pytest.mark.parametrize("width", [50, 1000])
def test_on_open_ground_a_lap_is_an_oval_that_stays_on_it(width):
    vehicle_builder.road(width)
    line = line_of(api.add_lap(vehicle_builder.car()[0]))
    assert is_lap(line)
    assert 10 < np.abs(line).max() < width / 2 - 2


@pytest.mark.parametrize(("height", "material"), [(4.0, None), (0.4, "STEEL")])
def test_a_pillar_of_any_size_and_strength_shatters(scene, height, material):
    scene.frame_end, pillar = 72, imported.pillar(height)
    if material:
        api.set_material([pillar], material)
    select(pillar)
    scene.frame_set(12)
    tumble.shatter(pieces=20, use_ground=True)
    pieces = bpy.context.selected_objects
    assert api.bake(scene).warnings == []
    imported.assert_shatters(pieces, 12, height)


def test_shattering_again_moves_the_burst_and_unfracture_takes_it_away(scene):
    pillar = imported.pillar()
    pieces = api.shatter([pillar], 4, frame=5)
    assert set(api.shatter(pieces[:1], frame=9)) == set(pieces)
    (blast,) = (obj for obj in scene.objects if obj.type == "EMPTY")
    assert (key_frames(blast, "fire"), key_frames(pieces[1], "factor")) == ([9], [8, 9])
    assert pieces[1].tumble.glue.factor == 1
    api.unfracture(pieces)
    assert scene.objects[:] == [pillar]


def test_the_ground_is_what_lies_under_it_and_the_flat_things_that_adjoin(scene):
    thing = add(location=(0, 0, 0.5))
    for size, place, name in (
        ((10, 10, 1), (0, 0, -0.5), "Under"),
        ((10, 10, 1), (10, 0, -0.5), "Next"),
        ((3, 3, 1), (12, 0, 0.5), "Ramp"),
        ((10, 10, 1), (-10, 0, -0.5), "Refused"),
        ((10, 10, 1), (50, 0, -0.5), "Apart"),
        ((1, 1, 3), (3, 0, 1.5), "Post"),
        ((9, 9, 4), (0, 0, 2.1), "Fog"),
    ):
        box(size, place, name)
    scene.objects["Refused"].tumble.body.type = "NONE"
    assert {obj.name for obj in api.make_ground([thing])} == {"Under", "Next", "Ramp"}
    assert api.make_ground([thing]) == []


@pytest.mark.parametrize(("height", "level"), [(3.0, 0.0), (-2.0, -2.5)])
def test_with_no_ground_one_floor_is_added(height, level):
    thing = add(location=(7, 0, height))
    (floor,) = api.make_ground([thing])
    assert_allclose(floor.location, (7, 0, level))
    assert api.make_ground([thing]) == []


def test_a_script_and_a_world_with_no_down_get_no_floor(scene):
    select(imported.runner())
    tumble.go_limp()
    scene.use_gravity = False
    tumble.go_limp(use_ground=True)
    assert passive() == []
