"""The preview: what it shows, what it leaves alone, and what ends it."""

from itertools import count
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import tumble.addon
from scene_builder import add, empty, floor, key, keys_of, play, ragdoll, reload, world
from tumble.addon import api
from tumble.addon.bake import pipeline
from tumble.addon.blender import time_slicing
from tumble.addon.tools import background_bake
from tumble.addon.tools.live import mode, shared_run
from tumble.addon.tools.live.current_recording import current_recording
from vehicle_builder import bike


@pytest.fixture(autouse=True)
def short(scene):
    scene.frame_end = 10
    yield
    api.stop_live()


def live(scene):
    api.start_live(scene)
    api.wait_for_live(scene)


def hooks():
    lists = {name: getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)}
    return {
        "handlers": {name: len(each) for name, each in lists.items() if isinstance(each, list)},
        "timer": bpy.app.timers.is_registered(mode._tick),
    }


def stored(*objects):
    owners = [*objects, *(bone for obj in objects if obj.pose for bone in obj.pose.bones)]
    return (
        [np.array(each.matrix_basis).tolist() for each in owners],
        [np.array(obj.matrix_parent_inverse).tolist() for obj in objects],
        [each.mute for owner in owners for each in owner.constraints],
    )


def worker():
    return shared_run.simulator.worker.process


@pytest.mark.parametrize("subframes", [0, 2])
def test_the_preview_shows_what_the_bake_keys_and_stores_nothing(scene, subframes):
    scene.tumble.output.subframes = subframes
    floor()
    plain = add(location=(3, 0, 0.8), rotation_euler=(0.4, 0.2, 0), scale=(1, 0.5, 0.7))
    child = add(location=(2, 0, 2), parent=plain)
    skewed = add(location=(0, 5, 2), rotation_euler=(0, 0.5, 0), parent=empty(scale=(2, 1, 1)))
    held, driven, thrown = (add(location=(x, -5, 2)) for x in (0, 3, 6))
    held.constraints.new("COPY_LOCATION").target = empty(location=(0, -5, 3))
    driven.driver_add("location", 2).driver.expression = "3"
    key(thrown, "location", {1: (6, -5, 2), 10: (9, -5, 2)})
    key(thrown.tumble.body, "animated", {1: True, 4: False})
    doll = ragdoll()
    doll.location, doll.rotation_euler.x = (-4, 0, 0.2), 0.6
    objects = [plain, child, skewed, held, driven, thrown, doll]
    watched = [*objects, *doll.pose.bones]
    scene.frame_set(1)
    before, unmoved, actions = stored(*objects), play(*watched), len(bpy.data.actions)

    live(scene)
    previewed = play(*watched)
    assert (stored(*objects), len(bpy.data.actions)) == (before, actions)
    assert api.bake_status(scene) == "NOT_BAKED"
    api.stop_live()
    assert_allclose(play(*watched), unmoved, atol=1e-6)

    api.bake(scene)
    assert_allclose(previewed, play(*watched), atol=1e-3)
    assert np.abs(previewed - unmoved)[-1, :6].max(axis=(1, 2)).min() > 0.1


def test_a_vehicle_previews_as_it_bakes_also_over_an_old_bake(scene):
    floor()
    body, wheels = bike()
    api.bake(scene)
    old = play(body, *wheels)
    body.tumble.vehicle.throttle, body.tumble.vehicle.steering = 1, 0.5
    live(scene)
    previewed = play(body, *wheels)
    api.stop_live()
    api.bake(scene)
    assert_allclose(previewed, play(body, *wheels), atol=1e-3)
    assert np.abs(previewed - old).max() > 0.05


def test_machines_water_and_shaped_fields_preview_as_they_bake(scene):
    pool, wheels = api.add_water(scene), [add(location=(x, 9, 3)) for x in (0, 2)]
    for wheel in wheels:
        api.add_joint(scene, None, wheel, "HINGE").tumble.joint.use_motor = wheel == wheels[0]
    gear, boat, bead = api.add_joint(scene, *wheels, "GEAR"), add(), add(location=(21, 0, 0))
    bpy.ops.curve.primitive_bezier_circle_add(location=(20, 0, 0))
    rail = bpy.context.object
    api.add_joint(scene, rail, bead, "PATH").tumble.joint.use_motor = True
    bpy.ops.object.forcefield_toggle()
    rail.field.shape, rail.field.strength = "SURFACE", -2000
    live(scene)
    first = play(wheels[1], boat, bead)
    gear.tumble.joint.ratio, pool.tumble.collider.fluid_density, rail.scale.y = 3, 3000, 2
    api.wait_for_live(scene)
    previewed = play(wheels[1], boat, bead)
    api.stop_live()
    api.bake(scene)
    assert_allclose(previewed, play(wheels[1], boat, bead), atol=1e-3)
    assert np.abs(previewed - first).max(axis=(0, 2, 3)).min() > 0.02


def test_an_edit_runs_it_again_and_anything_else_does_not(scene):
    box, lamp = add(location=(0, 0, 5)), empty()
    live(scene)
    first = current_recording(scene).recording
    scene.frame_set(10)
    lamp.location.x = 3
    box.select_set(False)
    api.wait_for_live(scene)
    assert current_recording(scene).recording is first
    box.tumble.body.velocity = (8, 0, 0)
    api.wait_for_live(scene)
    assert (scene.frame_current, world(box)[0, 3]) == (10, pytest.approx(3, abs=1e-3))


def test_its_own_posing_is_no_edit_and_outlasts_drivers(scene, capfd):
    rig, box = ragdoll(), add(location=(5, 0, 0))
    for owner in (box, pelvis := rig.pose.bones["pelvis"]):
        owner.constraints.new("LIMIT_SCALE").driver_add("influence").driver.expression = "0.5"
        owner.constraints.new("LIMIT_SCALE").mute = True
    before, heights = stored(rig, box), play(pelvis, box)[0, :, 2, 3]
    live(scene)
    fallen = heights - play(pelvis, box)[-1, :, 2, 3]
    assert_allclose(fallen, 9.81 / 2 * (9 / 24) ** 2, atol=0.02)
    bpy.context.view_layer.update()
    assert mode.preview_of(scene).is_settled
    assert stored(rig, box) == before
    assert "Error" not in capfd.readouterr().err


def test_baking_a_current_preview_does_not_simulate_again(scene, monkeypatch):
    box = add(location=(0, 0, 5))
    live(scene)
    recording = current_recording(scene).recording
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "Simulation", None)
        bpy.ops.tumble.bake()
        list(background_bake.bake_in_background(scene))
    assert current_recording(scene).recording is recording
    from_preview = keys_of(box)
    api.stop_live()
    api.bake(scene)
    assert keys_of(box) == from_preview


def test_a_pose_that_is_not_keyed_yet_outlasts_the_new_run(scene):
    add(location=(0, 0, 5))
    bat, camera = add(body="PASSIVE"), empty()
    camera["zoom"] = 1.0
    camera.keyframe_insert('["zoom"]', frame=1)
    key(bat, "location", {1: (0, 0, 0), 10: (1, 0, 0)})
    scene.frame_set(5)
    bat.location.y, camera["zoom"] = 2, 3.0
    live(scene)
    assert (bat.location.y, camera["zoom"]) == (2, 3)


def test_a_baked_object_moved_on_the_first_frame_previews_from_there(scene):
    box = add(location=(0, 0, 5))
    api.bake(scene)
    live(scene)
    for x in (2, 3):
        box.location.x = x
        api.wait_for_live(scene)
        assert_allclose(play(box)[:, 0, 0, 3], x, atol=1e-6)
    api.stop_live()
    assert api.bake_status(scene) == "OUT_OF_DATE"
    api.bake(scene)
    assert_allclose(play(box)[:, 0, 0, 3], 3, atol=1e-6)


def test_a_renamed_bone_goes_on_falling(scene):
    doll = ragdoll()
    live(scene)
    before = play(doll.pose.bones["pelvis"])
    doll.data.bones["pelvis"].name = "hips"
    api.wait_for_live(scene)
    assert_allclose(play(doll.pose.bones["hips"]), before, atol=1e-5)


def test_a_prop_that_is_hidden_leaves_the_preview_as_it_would_a_bake(scene):
    scene.frame_end = 2
    on_arm = {"parent": ragdoll(), "parent_type": "BONE", "parent_bone": "forearm.L"}
    sword = add(body="NONE", scale=(0.1, 2, 0.1), **on_arm)
    live(scene)
    armed = len(current_recording(scene).recording.names)
    sword.hide_set(True)
    api.wait_for_live(scene)
    assert len(current_recording(scene).recording.names) == armed - 1


@pytest.mark.parametrize("edit", ["delete", "move"])
def test_an_edit_from_another_window_stops_a_bake(scene, edit):
    add(location=(0, 0, 5))
    other = add(location=(3, 0, 5))
    steps = background_bake.bake_in_background(scene)
    next(each for each in steps if not each.holds_scene)
    if edit == "delete":
        bpy.data.objects.remove(other)
    else:
        other.location.x = 4
    with pytest.raises(api.SceneError, match="was edited during the bake"):
        list(steps)
    assert (api.is_baked(scene), len(bpy.data.actions)) == (False, 0)


def test_an_error_names_the_object_and_mending_it_goes_on(scene):
    box = add(location=(0, 0, 5), scale=(0, 1, 1))
    with pytest.raises(api.SceneError, match='"Cube"'):
        live(scene)
    box.scale.x = 1
    api.wait_for_live(scene)
    assert play(box)[-1, 0, 2, 3] < 4.5


def test_fifty_rounds_of_edit_undo_and_redo(scene):
    scene.frame_end = 2
    add(location=(0, 0, 5))
    live(scene)
    process, before = worker(), hooks()
    bpy.ops.ed.undo_push()

    def shown():
        api.wait_for_live(bpy.context.scene, 1)
        return current_recording(bpy.context.scene).recording.positions[0, 0, 0]

    for turn in range(1, 51):
        bpy.data.objects["Cube"].location.x = turn
        assert shown() == turn
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
        assert shown() == turn - 1
        bpy.ops.ed.redo()
    assert (shown(), hooks(), worker()) == (50, before, process)
    assert tuple(bpy.data.objects["Cube"].location) == (50, 0, 5)


def test_a_body_may_be_deleted_and_the_worker_lost(scene):
    box, table = add(location=(0, 0, 1)), add()
    table.tumble.body.gravity_scale = 0
    live(scene)
    bpy.ops.object.delete()
    scene.frame_set(10)
    mode.preview_of(scene).check_now(scene)
    worker().kill()
    api.wait_for_live(scene)
    assert world(box)[2, 3] == pytest.approx(1 - 9.81 / 2 * (9 / 24) ** 2, abs=0.02)


@pytest.mark.parametrize("end", ["button", "file", "add-on"])
def test_nothing_is_left_behind(scene, tmp_path, end):
    add(location=(0, 0, 5))
    before = hooks()
    bpy.ops.tumble.toggle_live()
    api.wait_for_live(scene)
    process = worker()
    scene.frame_set(10)
    if end == "button":
        bpy.ops.tumble.toggle_live()
    elif end == "file":
        reload(tmp_path)
    else:
        tumble.addon.unregister()
        tumble.addon.register()
    assert (hooks(), api.is_live()) == (before, False)
    assert process.poll() is not None
    assert world(bpy.data.objects["Cube"])[2, 3] == 5


def test_nothing_listens_to_playback_while_live_is_off():
    handlers = bpy.app.handlers
    listeners = [*handlers.frame_change_pre, *handlers.frame_change_post]
    assert [each for each in listeners if ".live" in each.__module__] == []


@pytest.mark.parametrize("is_baked", [False, True])
def test_reading_can_be_stopped_after_any_slice(scene, monkeypatch, tmp_path, is_baked):
    box, bat = add(location=(0, 0, 5)), add(body="PASSIVE", location=(5, 0, 0))
    key(bat, "location", {1: (5, 0, 0), 4: (6, 0, 0)})
    if is_baked:
        api.bake(scene)
    scene.frame_set(3)
    api.start_live(scene)
    preview, ticks = mode.preview_of(scene), count(0, 0.04)
    monkeypatch.setattr(time_slicing, "time", SimpleNamespace(process_time=lambda: next(ticks)))
    monkeypatch.setattr("tumble.addon.tools.live.preview._PAUSE", 0)
    stops = (
        mode.stop_reading,
        lambda: bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"), copy=True),
        lambda: api.check(scene),
    )
    before = stored(box, bat), is_baked and keys_of(box)
    for slices in count(1):
        for _ in range(slices):
            preview.update_slice(scene)
            bpy.context.view_layer.update()
        if not preview.holds_scene:
            break
        stops[slices % 3]()
        assert not preview.holds_scene
        assert (stored(box, bat), is_baked and keys_of(box)) == before, slices
        assert scene.frame_current == 3
    api.wait_for_live(scene)
    assert slices > 20
    assert play(box)[-1, 0, 2, 3] == pytest.approx(5 - 9.81 / 2 * (9 / 24) ** 2, abs=0.05)
