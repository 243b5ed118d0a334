"""A bake that fails says why, and leaves the last one and the artist's work as they were."""

from itertools import count, islice
from types import SimpleNamespace

import bpy
import pytest

from scene_builder import add, configure, empty, floor, joint, key, keys_of, play, ragdoll
from tumble.addon import api
from tumble.addon.bake import keyframes, pipeline
from tumble.addon.blender import actions, time_slicing
from tumble.addon.capture import scene as capturing
from tumble.addon.properties.migrations import NEWER_WARNING
from tumble.addon.tools.background_bake import bake_in_background
from vehicle_builder import car, select


def everything(scene):
    kinds = ("actions", "objects", "armatures", "curves", "materials", "collections")
    found = [sorted(getattr(bpy.data, kind).keys()) for kind in kinds]
    for obj in sorted(scene.objects, key=lambda obj: obj.name):
        found += [obj.parent, obj.rotation_mode, obj.matrix_basis.copy(), obj.cycles.motion_steps]
        found += [each.enabled for each in obj.constraints]
        if played := obj.animation_data:
            found += [played.action and played.action.name, played.action_influence, keys_of(obj)]
            found += [[each.mute for each in played.drivers], len(played.nla_tracks)]
    if actions.HAS_SLOTS:
        found += [sorted(action.slots.keys()) for action in bpy.data.actions]
    return [*found, api.bake_status(scene), scene.tumble.output.events]


def fail_on_call(monkeypatch, module, name, number):
    real, calls = getattr(module, name), []

    def failing(*arguments):
        calls.append(None)
        if len(calls) == number:
            raise MemoryError
        return real(*arguments)

    monkeypatch.setattr(module, name, failing)


@pytest.mark.parametrize("before", ["nothing", "a bake", "a bake, and now the selected"])
def test_a_fault_while_writing_changes_nothing(scene, monkeypatch, before):
    scene.frame_end = 3
    floor()
    chassis, _ = car(start_speed=40, use_armature=True, use_skid_marks=True, handbrake=1)
    box, plain = add(location=(9, 0, 5)), add(location=(-9, 0, 5))
    key(box, "rotation_euler", {1: (0.1, 0, 0), 9: (1, 0, 0)})
    box.animation_data.nla_tracks.new().strips.new("Turn", 1, box.animation_data.action)
    box.animation_data.action = None
    key(box, "scale", {1: (1, 1, 1), 9: (1, 1, 1)})
    box.animation_data.action_influence = 0.5
    box.driver_add("location", 1).driver.expression = "2"
    box.constraints.new("LIMIT_LOCATION")
    box.parent = empty(scale=(1, 2, 1))
    joint("BALL", None, plain, (-9, 1, 5))
    scene.frame_set(1)
    unbaked = everything(scene)
    if before != "nothing":
        api.bake(scene)
        assert "Skid Marks" in bpy.data.collections
        plain.location.z = 6
    scene.tumble.output.use_selected = "selected" in before
    for obj in scene.objects:
        obj.select_set(obj in (chassis, plain))
    scene.gravity.z = -5
    bpy.context.view_layer.update()
    state = everything(scene)
    for fault in (
        (pipeline, "reduce_keys", 1),
        (keyframes, "fill_curves", 3),
        (pipeline, "write_readings", 1),
    ):
        with monkeypatch.context() as patch:
            fail_on_call(patch, *fault)
            with pytest.raises(MemoryError):
                api.bake(scene)
        assert everything(scene) == state, fault
    plain.location.z = 5
    if before == "a bake":
        api.bake(scene)
        assert everything(scene)[:6] == state[:6]
    api.clear_bake(scene)
    assert everything(scene) == unbaked


@pytest.mark.parametrize("is_baked", [False, True])
def test_a_bake_that_is_stopped_after_any_step_is_whole_or_not_there(scene, monkeypatch, is_baked):
    """With the window's turn after every step, in which Blender evaluates what has changed."""
    ticks = count(0, 0.04)
    monkeypatch.setattr(time_slicing, "time", SimpleNamespace(process_time=lambda: next(ticks)))
    scene.frame_end = 4
    box, bat = add(location=(0, 0, 5)), add(body="PASSIVE", location=(5, 0, 0))
    key(bat, "location", {1: (5, 0, 0), 4: (6, 0, 0)})
    key(box.tumble.body, "gravity_scale", {1: 1.0, 4: 2.0})
    add(location=(0, 4, 5)).parent = empty(scale=(1, 2, 1))
    scene.frame_set(3)
    api.bake(scene)
    wanted, outcomes = keys_of(box), set()
    for stop in count(1):
        if is_baked:
            scene.gravity.z = -1
            api.bake(scene)
        else:
            api.clear_bake(scene)
        scene.gravity.z = -9.81
        before, work, taken = everything(scene), bake_in_background(scene), []
        for progress in islice((each for each in work if each.holds_scene), stop):
            bpy.context.view_layer.update()
            taken.append(progress)
        work.close()
        outcomes.add(taken[-1].can_stop)
        if taken[-1].can_stop:
            assert everything(scene) == before, stop
        else:
            assert (keys_of(box), api.bake_status(scene)) == (wanted, "BAKED"), stop
        assert scene.frame_current == 3
        if len(taken) < stop:
            break
    assert (stop > 30, outcomes) == (True, {False, True})


def in_background(scene):
    list(bake_in_background(scene))


def live(scene):
    api.start_live(scene)
    api.wait_for_live(scene)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("way", [api.bake, in_background, live])
def test_a_blow_up_names_the_object_and_the_scenes_frame(scene, way):
    scene.frame_start, scene.frame_end, scene.tumble.output.subframes = 101, 110, 1
    add(location=(5, 0, 0))
    wild = add(name="Wild")
    scene.frame_set(101)
    api.bake(scene)
    wild.tumble.body.use_density, wild.tumble.body.mass = False, 1e-3
    key(wild.tumble.body, "force", {105: (0, 0, 0), 106: (9e29, 0, 0)})
    before = keys_of(wild)
    with pytest.raises(api.SceneError, match=r'^"Wild" blew up on frame 106\. ') as raised:
        way(scene)
    assert way is live or raised.value.session_uid == wild.session_uid
    api.stop_live()
    assert keys_of(wild) == before
    assert play(wild)[-1, 0, 2, 3] == pytest.approx(-9.81 / 2 * (9 / 24) ** 2, abs=1e-3)


def test_an_oversized_scene_is_refused_before_it_is_sampled(scene, monkeypatch):
    add()
    monkeypatch.delattr(capturing, "sample_scene")
    scene.frame_end, scene.tumble.output.subframes = 500_001, 3
    reason = '"Scene" is too large: it has 2,000,001 frames, and the limit is 1,000,000'
    with pytest.raises(api.SceneError, match=reason):
        api.bake(scene)
    assert reason in api.check(scene)[0].message


def test_too_many_triangles_are_refused_before_any_is_read_or_the_scene_is_sampled(
    scene, monkeypatch
):
    add()
    kit = bpy.data.collections.new("Wood")
    tree = add("uv_sphere", "NONE", make={"segments": 250, "ring_count": 202})
    scene.collection.objects.unlink(tree)
    for _ in range(500):
        kit.objects.link(tree.copy())
    wood = empty(name="Wood", instance_type="COLLECTION", instance_collection=kit)
    wood.tumble.body.type = "PASSIVE"
    monkeypatch.delattr(capturing, "sample_scene")
    with pytest.raises(RuntimeError, match='"Wood" has more than the limit of 50,000,000 tri'):
        bpy.ops.tumble.bake()
    assert [each.object for each in api.check(scene)] == [wood]


def test_a_parent_type_that_could_not_be_given_back_is_refused(scene):
    child = add(name="Child", parent=add(body="NONE"), parent_type="VERTEX")
    child.parent = empty()
    with pytest.raises(api.SceneError, match='Parent Type of "Child"'):
        api.bake(scene)


def test_a_bake_clears_though_its_vertex_parent_has_become_a_curve(scene):
    parent = add("circle", "NONE")
    child = add(parent=parent, parent_type="VERTEX", location=(0, 0, 2))
    api.bake(scene)
    select(parent)
    bpy.ops.object.convert(target="CURVE")
    api.clear_bake(scene)
    assert (child.parent, child.location.z, child.animation_data) == (parent, 2, None)


def test_a_ragdoll_that_is_turned_under_a_flat_parent_is_refused(scene):
    rig = configure(ragdoll(), parent=empty(scale=(1, 0, 1)), rotation_euler=(0.3, 0.4, 0.5))
    with pytest.raises(api.SceneError, match=f'of "{rig.name}" is zero on frame 1'):
        api.bake(scene)


def test_a_newer_files_errors_come_with_its_warning_and_its_new_choices_are_passed_over(scene):
    scene.frame_end, settings = 2, add().tumble
    site = joint("SIX_DOF", None, settings.id_data).tumble.joint
    settings.version, site["linear_x"] = 999, 99
    assert api.bake(scene).warnings == [NEWER_WARNING]
    settings.body["type"] = 99
    problems = api.check(scene)
    assert problems[0].severity == "ERROR"
    assert [each.message for each in problems if each.severity == "WARNING"] == [NEWER_WARNING]
    assert (site["linear_x"], settings.body["type"]) == (99, 99)
