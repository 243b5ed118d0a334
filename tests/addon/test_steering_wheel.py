"""A steering wheel is found, and turns about its column with the steering."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix
from numpy.testing import assert_allclose

import cockpits
from cockpits import HUB, aim, cabin, column
from panel_recorder import draw_panels
from scene_builder import configure, empty, key, play, world
from tumble.addon import api
from tumble.addon.blender import matrices
from tumble.addon.tools.live.current_recording import current_recording
from vehicle_builder import BIKE, box, curve, make, model, road, select
from wheel_watcher import hang, reframe


def marked():
    return [obj for obj in bpy.context.scene.objects if obj.tumble.mount.steering_wheel]


def steered_car(scene, build=cockpits.spoked, tilt=25, change=lambda *parts: None, **settings):
    scene.frame_end = 10
    road()
    body, wheels, own, rest = cabin(build, tilt)
    change(body, own[0])
    vehicle = configure(make(body, *wheels, *own, *rest).tumble.vehicle, start_speed=3, **settings)
    key(vehicle, "steering", {1: 0, 4: 0.7, 6: 0.7, 10: -0.4})
    scene.frame_set(1)
    return body, own, rest


def turning(body, part, tilt=25, samples=6):
    """Its angle about the column on frames and between, and how far it leaves that, in metres."""
    scene, poses = bpy.context.scene, []
    for step in range((scene.frame_end - 1) * samples + 1):
        scene.frame_set(1 + step // samples, subframe=step % samples / samples)
        poses.append([world(body), world(part)])
    scene.frame_set(1)
    moved = np.array(poses) @ np.linalg.inv(poses[0])
    moved, axis = np.linalg.inv(moved[:, 0]) @ moved[:, 1], column(tilt)
    ends = np.array([[*HUB, 1], [*(HUB + 0.2 * axis), 1]]).T
    across = moved[:, :3, 0]
    angles = np.unwrap(np.arctan2(np.cross((1, 0, 0), across) @ axis, across[:, 0]))
    return angles, np.linalg.norm(moved @ ends - ends, axis=1).max()


def check_turning(scene, body, part, tilt=25, ratio=12, within=1e-3):
    angles, stray = turning(body, part, tilt)
    steer = current_recording(scene).recording.wheels["steer"][:, :2].mean(axis=1)
    assert steer.max() > 0.3
    assert_allclose(angles[::6], ratio * steer, atol=2e-3)
    assert_allclose(angles, np.interp(np.arange(55) / 6, range(10), angles[::6]), atol=0.02)
    assert stray < within


@pytest.mark.parametrize(
    ("build", "tilt"),
    [
        *((cockpits.spoked, tilt) for tilt in (0, 25, 80)),
        (cockpits.pieces, 25),
        (cockpits.with_its_column, 40),
        (cockpits.flat_bottomed, 15),
        (cockpits.disc, 30),
        (cockpits.yoke, 5),
    ],
)
def test_it_is_found_among_other_round_things_and_turns_about_its_column(scene, build, tilt):
    body, own, rest = steered_car(scene, build, tilt)
    assert marked() == own[:1]
    before = [world(obj) for obj in own]
    api.bake(scene)
    for part in own:
        check_turning(scene, body, part, tilt)
    assert all(np.ptp(turning(body, obj, samples=1)[0]) < 1e-4 for obj in rest)
    api.clear_bake(scene)
    assert_allclose([world(obj) for obj in own], before, atol=1e-6)
    api.remove_vehicle(body)
    assert not marked()
    assert not any(obj.parent or obj.animation_data for obj in own)


def applied(body, wheel):
    reframe(wheel, (0, 0, 0.0))


def mirrored_and_stretched(body, wheel):
    reframe(wheel, (2, 1, 0), (0.3, 1, 2), (-0.01, 0.03, 0.02), "AXIS_ANGLE")


def under_a_stretched_body(body, wheel):
    reframe(body, scale=(1, 3, 0.5))
    hang(wheel, body)


def under_its_column(body, wheel):
    hang(wheel, post := aim([box((0.5, 0.04, 0.04), (-0.3, 0, 0))])[0])
    hang(post, body)


def under_an_imported_root(body, wheel):
    root = empty(rotation_euler=(math.pi / 2, 0, 0), scale=(0.01,) * 3)
    hang(wheel, root)
    hang(box((0.3, 0.3, 0.3), (0, 0.5, 1)), root)
    hang(root, body)


@pytest.mark.parametrize("use_armature", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        applied,
        mirrored_and_stretched,
        under_a_stretched_body,
        under_its_column,
        under_an_imported_root,
    ],
)
def test_any_origin_scale_or_parent_will_do(scene, change, use_armature):
    body, (wheel,), _ = steered_car(scene, change=change, use_armature=use_armature)
    assert marked() == [wheel]
    before, parent = world(wheel), wheel.parent
    api.bake(scene)
    api.bake(scene)
    assert_allclose(world(wheel), before, atol=1e-5)
    assert wheel.parent_bone == "steering_wheel" * use_armature
    check_turning(scene, body, wheel, within=2e-3)
    assert api.bake_status(scene) == "BAKED"
    select(wheel)
    assert "steering_ratio" in draw_panels("TUMBLE_PT_vehicle").shown
    wheel.tumble.mount.steering_ratio = 2
    assert api.bake_status(scene) == "OUT_OF_DATE"
    scene.tumble.output.use_selected = True
    select(body)
    api.bake(scene)
    check_turning(scene, body, wheel, ratio=2, within=2e-3)
    wheel.tumble.mount.steering_wheel = False
    api.bake(scene)
    assert (wheel.parent, wheel.animation_data) == (parent, None)


def test_a_yoke_with_its_rotation_applied_turns_about_its_origin(scene):
    body, (yoke,), _ = steered_car(scene, cockpits.yoke, 5, lambda body, yoke: reframe(yoke))
    api.bake(scene)
    check_turning(scene, body, yoke, 5)


@pytest.mark.parametrize("size", [0.05, 1, 40])
def test_it_is_found_at_any_size_and_heading_with_the_empty_that_holds_its_pieces(size):
    body, wheels, own, rest = cabin(cockpits.pieces)
    holder, root = empty(), empty()
    for obj in own:
        hang(obj, holder)
    for obj in (body, holder, *wheels, *rest):
        hang(obj, root)
    root.matrix_world = Matrix.LocRotScale((3, 4, 5), Euler((0, 0, 2)), (size,) * 3)
    make(root)
    assert marked() == [holder]


def test_nothing_else_is_taken_for_one():
    body, wheels, _, rest = cabin(None)
    make(body, *wheels, *rest)
    frame, wheels = model(BIKE, width=0.12, size=(0.3, 1.0, 0.6))
    make(frame, *wheels, *aim(cockpits.spoked(), (0, 0, 1)))
    assert not marked()


def test_the_artist_has_the_last_word(scene):
    body, (wheel,), _ = steered_car(scene)
    wheel.tumble.mount.steering_wheel = False
    make(body)
    assert not marked()
    hang(tiller := aim([box((0.02, 0.3, 0.1), (0, 0, 0))])[0], body)
    select(tiller)
    assert "steering_wheel" in draw_panels("TUMBLE_PT_vehicle").shown
    tiller.tumble.mount.steering_wheel = True
    api.bake(scene)
    check_turning(scene, body, tiller)
    api.clear_bake(scene)
    bpy.ops.object.delete()
    assert not api.bake(scene).warnings
    configure(empty(), parent=body).tumble.mount.steering_wheel = True
    assert "has no faces" in api.bake(scene).warnings[0]


def test_one_that_the_artist_has_animated_is_left_alone(scene):
    steered_car(scene, change=lambda body, wheel: wheel.driver_add("rotation_euler", 0))
    assert not marked()


@pytest.mark.parametrize("rear", [False, True])
def test_it_turns_left_for_a_left_bend_on_a_path_whichever_wheels_steer(scene, rear):
    body, (wheel,), _ = steered_car(scene)
    scene.frame_end = 30
    bend = [(12 - 12 * math.cos(turn), -12 * math.sin(turn)) for turn in np.linspace(0, 2, 30)]
    configure(body.tumble.vehicle, path=curve(bend), speed=3)
    for obj in scene.objects if rear else ():
        obj.tumble.wheel.steered = not obj.tumble.wheel.leading
    api.bake(scene)
    assert matrices.rotation_of(play(body)[-1, 0])[1, 0] > 0.1
    assert np.median(turning(body, wheel, samples=1)[0]) > 1.5


@pytest.mark.parametrize("change", [applied, under_a_stretched_body])
def test_live_shows_it_as_the_bake_does(scene, change):
    _, (wheel,), _ = steered_car(scene, change=change)
    api.start_live(scene)
    api.wait_for_live(scene)
    scene.frame_set(5)
    shown = np.array(wheel.evaluated_get(bpy.context.view_layer.depsgraph).matrix_world)
    api.stop_live()
    api.bake(scene)
    assert_allclose(world(wheel), shown, atol=1e-4)
