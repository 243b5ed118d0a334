"""The sample files bake into what they are meant to show."""

import math
from pathlib import Path

import bpy
import numpy as np
import pytest

from scene_builder import play, skin_points, world
from tumble.addon import api


def bake_sample(name, last_frame=None):
    path = Path(__file__).parents[2] / "sample_blends" / f"{name}.blend"
    bpy.ops.wm.open_mainfile(filepath=str(path))
    scene = bpy.context.scene
    assert not api.is_baked(scene)
    scene.frame_end = last_frame or scene.frame_end
    report = api.bake(scene)
    assert report.warnings == []
    return scene, report


def named(scene, start):
    return [obj for obj in scene.objects if obj.name.startswith(start)]


def test_the_wrecking_ball_keeps_its_chain_and_knocks_the_wall_down():
    scene, report = bake_sample("wrecking_ball")
    joints, bricks = named(scene, ("Shackle", "Hook")), named(scene, "Brick")
    frames = range(1, scene.frame_end + 1)
    assert (
        max(api.read_joint(scene, obj, frame).length for obj in joints for frame in frames) < 1e-3
    )
    blow = next(each for each in report.impacts if "Wrecking Ball" in (each.a, each.b))
    scene.frame_set(blow.frame - 1)
    assert max(abs(world(brick)[0, 3]) for brick in bricks) < 1e-3
    heights = {brick: world(brick)[2, 3] for brick in bricks}
    scene.frame_set(scene.frame_end)
    fallen = [brick for brick in bricks if world(brick)[2, 3] < heights[brick] - 0.3]
    assert len(fallen) > len(bricks) / 2


def test_the_glued_wall_stands_and_breaks_only_where_the_ball_hits():
    scene, report = bake_sample("glued_wall", last_frame=21)
    places = play(*named(scene, "Brick"))[..., :3, 3]
    astray, blow = np.linalg.norm(places - places[0], axis=2), report.cracks[0]
    assert astray.shape[1] == 300
    assert blow.frame > 15
    assert astray[: blow.frame - 1].max() < 1e-5
    loose = places[0, astray[-1] > 0.05]
    assert len(loose) > 5
    assert np.linalg.norm(loose - blow.point, axis=1).max() < 1.5


def test_the_statue_stands_whole_until_the_ball_shatters_it():
    scene, report = bake_sample("shattered_statue", last_frame=30)
    places = play(*named(scene, "Statue Piece"))[..., :3, 3]
    astray, blow = np.linalg.norm(places - places[0], axis=2), report.cracks[0]
    assert blow.frame > 15
    assert astray[: blow.frame - 1].max() < 1e-5
    assert (astray[-1] > 0.2).sum() > 40


def test_the_sweets_are_poured_into_their_glass():
    scene, report = bake_sample("sweets", last_frame=30)
    scene.frame_set(30)
    sweets = named(scene, "Sweets Piece")
    assert (report.bodies, len({each.data for each in sweets})) == (300, 5)
    places = np.array([each.location for each in sweets if each.scale.x > 0.5])
    assert len(places) == 4 * 30
    assert np.hypot(*places.T[:2]).max() < 0.043
    assert places[:, 2].min() > 0.008


def test_the_hoists_weight_sinks_and_lifts_its_crate():
    scene, _ = bake_sample("hoist")
    scene.frame_set(scene.frame_end)
    heights = [world(scene.objects[name])[2, 3] for name in ("Weight", "Crate")]
    assert heights == pytest.approx([0.15, 2.1], abs=0.05)


def test_every_domino_falls():
    scene, _ = bake_sample("domino_run")
    scene.frame_set(scene.frame_end)
    uprightness = [world(obj)[2, 2] for obj in named(scene, "Domino")]
    assert len(uprightness) == 48
    assert max(uprightness) < 0.5


def test_the_machine_runs_and_breaks_its_weld():
    scene, report = bake_sample("machine")
    scene.frame_set(scene.frame_end)
    assert [each.joint for each in report.breaks] == ["Weld"]
    assert report.breaks[0].frame > 36
    turned = api.read_joint(scene, scene.objects["Crank Motor"]).angle
    assert turned == pytest.approx(math.pi * 119 / 24, rel=0.01)
    assert api.read_joint(scene, scene.objects["Guide"], 25).travel == pytest.approx(1, abs=0.002)


def test_the_boxer_reels_and_comes_back_to_its_animation():
    scene, report = bake_sample("hit_and_recovery", last_frame=80)
    head = scene.objects["Boxer"].pose.bones["head"]
    simulated = play(head)[:, 0, :3, 3]
    api.clear_bake(scene)
    astray = np.linalg.norm(simulated - play(head)[:, 0, :3, 3], axis=1)
    blow = next(each for each in report.impacts if "spine" in (each.bone_a, each.bone_b))
    assert {blow.a, blow.b} == {"Boxer", "Medicine Ball"}
    assert astray[: blow.frame - 3].max() < 0.05
    assert astray.max() > 0.25
    assert astray[-10:].max() < 0.05


def test_the_ragdolls_land_on_each_other():
    scene, _ = bake_sample("ragdoll_heap", last_frame=28)
    scene.frame_set(scene.frame_end)
    figures = [obj for obj in scene.objects if obj.type == "ARMATURE"]
    hips = np.array([world(figure.pose.bones["pelvis"])[:3, 3] for figure in figures])
    assert len(figures) == 8
    assert np.abs(hips[:, :2]).max() < 1.5
    assert 0.4 < hips[:, 2].max() < 1.3
    assert min(world(bone)[2, 3] for figure in figures for bone in figure.pose.bones) > 0


def test_the_car_jumps_through_the_wall_of_crates():
    scene, report = bake_sample("crate_jump", last_frame=40)
    crates, wheels = named(scene, "Crate"), named(scene, "Wheel")
    wheels = [obj for obj in wheels if obj.type == "MESH"]
    blow = next(each for each in report.impacts if "Car" in (each.a, each.b) and each.frame > 20)
    assert {blow.a, blow.b} & {crate.name for crate in crates}
    places = play(*crates)[..., :3, 3]
    astray = np.linalg.norm(places - places[0], axis=2)
    assert astray[blow.frame - 3].max() < 0.01
    assert (astray[-1] > 1).sum() >= 6
    scene.frame_set(blow.frame)
    assert min(world(wheel)[2, 3] for wheel in wheels) > 1.5


def test_the_car_drifts_round_the_island_and_marks_the_road():
    scene, _ = bake_sample("drift", last_frame=96)
    poses = play(scene.objects["Car"])[48:, 0]
    places, noses = poses[:, :2, 3] @ (1, 1j), -poses[:, :2, 1] @ (1, 1j)
    slides = np.degrees(np.angle(noses[1:] / np.diff(places)))
    assert 25 < slides.min() < slides.max() < 35
    assert np.abs(np.abs(places - (15 - 10j)) - 15).max() < 0.3
    for side in "LR":
        marks = named(scene, f"Wheel Rear.{side} Skid")
        assert sum(mark.data.splines[0].calc_length() for mark in marks) > 20


def test_the_crash_throws_the_driver_over_the_wall():
    scene, _ = bake_sample("crash", last_frame=40)
    pelvis, wall = scene.objects["Driver"].pose.bones["pelvis"], scene.objects["Wall"].location.y
    kart, driver = play(scene.objects["Kart"], pelvis)[..., :3, 3].swapaxes(0, 1)
    assert np.ptp((driver - kart)[:20], axis=0).max() < 0.15
    assert driver[-1, 1] < wall - 1.5
    assert kart[-1, 1] > wall


def test_the_stunt_has_a_drifted_lap_a_jump_and_a_crash_that_throws_the_driver():
    scene, report = bake_sample("stunt")
    kart, pelvis = play(
        scene.objects["Kart"], scene.objects["Driver"].pose.bones["pelvis"]
    ).swapaxes(0, 1)
    places, noses = kart[:, :2, 3] @ (1, 1j), -kart[:, :2, 1] @ (1, 1j)
    (thrown,), wall = report.releases, scene.objects["Wall"].location.y
    assert report.frames == 240
    assert report.driving.strays[0].distance < 0.3
    assert np.unwrap(np.angle(noses))[-1] - np.angle(noses[0]) == pytest.approx(math.tau, abs=0.3)
    assert np.degrees(np.angle(noses[40:120] / np.diff(places)[40:120])) == pytest.approx(30, abs=5)
    assert kart[:, 2, 3].max() > 1.2
    assert kart[:, 2, 2].min() > 0.9
    assert np.linalg.norm((pelvis - kart)[: thrown.frame - 1, :3, 3], axis=1).max() < 1
    assert pelvis[-1, 1, 3] < wall - 4 < wall < kart[-1, 1, 3]


def test_the_2d_car_turns_back_and_the_paddle_carries_shapes():
    scene, report = bake_sample("planar_pit", last_frame=96)
    shapes = named(scene, "Shape")
    places = play(scene.objects["Car"], scene.objects["Paddle"], *shapes)[..., :3, 3]
    car, offsets = places[:, 0, 0], places[:, 2:] - places[:, 1:2]
    assert car.max() > 3
    assert car[-1] < car.max() - 0.3
    riding = (np.abs(offsets[-1, :, 0]) < 1.2) & (offsets[-1, :, 2] > 0)
    assert np.ptp(offsets[60:, riding, 0], axis=0).min() < 0.02
    assert len(report.entries) >= 3
    scene.frame_set(1)
    assert skin_points(scene.objects["Ray"])[:, 2].min() == pytest.approx(2.11, abs=0.03)


def test_the_letters_land_in_the_tile_map():
    scene, _ = bake_sample("falling_letters", last_frame=30)
    scene.frame_set(scene.frame_end)
    lows = [
        min((obj.matrix_world @ vertex.co).z for vertex in obj.to_mesh().vertices)
        for obj in named(scene, "Letter")
    ]
    assert len(lows) == 20
    assert min(lows) == pytest.approx(0, abs=0.01)


def test_the_mannequin_crosses_the_course_and_the_hammer_fells_it():
    _, report = bake_sample("obstacle_course", last_frame=156)
    figure = bpy.context.object
    root, chest = play(figure, figure.pose.bones["spine"])[..., :3, 3].swapaxes(0, 1)
    assert root[[32, 60, 100], 2] == pytest.approx((0.54, 0.54, 0), abs=0.01)
    assert root[45, 2] > 1
    assert chest[:135, 2].min() > 1
    assert any({each.a, each.b} == {"Hammer", figure.name} for each in report.impacts)
    assert chest[-1, 1] > 1
    assert chest[-1, 2] < 0.4


def test_the_dice_land_on_six():
    """Another processor may round otherwise, so they are aimed first, as the manual says."""
    scene, _ = bake_sample("dice")
    assert api.aim(scene).hit
    api.bake(scene)
    scene.frame_set(scene.frame_end)
    dice = [obj for obj in scene.objects if obj.tumble.aim.target]
    for die in dice:
        pips = [face for face in die.data.polygons if face.material_index == 1]
        assert sum((die.matrix_world.to_3x3() @ face.normal).z > 0.99 for face in pips) == 6
        assert (die.matrix_world.translation - die.tumble.aim.target.location).length < 0.05
    assert len(dice) == 5
