"""The bake owns only what it wrote: every other edit holds, or is kept where a warning says."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import (
    add,
    configure,
    curves,
    empty,
    floor,
    key,
    keys_of,
    play,
    ragdoll,
    reload,
    world,
)
from tumble.addon import api
from tumble.addon.blender import actions
from vehicle_builder import select


@pytest.fixture
def cube(scene):
    floor()
    obj = add(location=(0, 0, 3))
    api.bake(scene)
    return obj


def places(obj):
    return play(obj)[:, 0, :3, 3]


def kept_curve(warning, path, index=0):
    """From the action that the warning names last."""
    action = bpy.data.actions[warning.split('"')[-2]]
    assert action.use_fake_user
    ((_, bag),) = actions.channelbags_by_slot(action)
    return bag.fcurves.find(path, index=index)


def clear_keyframes(obj):
    select(obj)
    with bpy.context.temp_override(area=area("VIEW_3D")):
        bpy.ops.anim.keyframe_clear_v3d()


def area(kind):
    return next(each for each in bpy.context.window.screen.areas if each.type == kind)


def remove_curves(obj):
    animation = obj.animation_data
    bag = actions.played_channelbag(animation)
    for curve in list(bag.fcurves):
        bag.fcurves.remove(curve)


REMOVALS = {
    "operator": clear_keyframes,
    "curves": remove_curves,
    "action": lambda obj: setattr(obj.animation_data, "action", None),
    "all": lambda obj: obj.animation_data_clear(),
    "none": lambda obj: None,
}


@pytest.mark.parametrize("removal", REMOVALS)
@pytest.mark.parametrize("step", [api.bake, api.clear_bake])
def test_keys_on_a_body_that_was_made_passive_stay(scene, cube, removal, step):
    REMOVALS[removal](cube)
    cube.tumble.body.type = "PASSIVE"
    for frame, x in ((1, 0), (5, 2), (10, 4)):
        cube.location = (x, 0, 3)
        cube.keyframe_insert("location", frame=frame)
    add(location=(0, 9, 3))
    assert api.bake_status(scene) == "OUT_OF_DATE"

    step(scene)

    assert [each.co[:] for each in curves(cube)[0].keyframe_points] == [(1, 0), (5, 2), (10, 4)]
    assert_allclose(places(cube)[[0, 4, 9, 20]], [(x, 0, 3) for x in (0, 2, 4, 4)])
    assert "Tumble Edits" not in bpy.data.actions


@pytest.mark.parametrize("frame", [-5, 40])
def test_a_key_beyond_the_baked_frames_stays_and_moves_no_start(scene, cube, frame):
    before = places(cube)
    key(cube, "location", {frame: (7, 8, 9)})
    for _ in range(2):
        assert api.bake(scene).warnings == []
        assert_allclose(places(cube), before, atol=1e-6)
        scene.frame_set(frame)
        assert cube.location[:] == (7, 8, 9)
    assert api.clear_bake(scene) == []
    assert [[each.co[:] for each in curve.keyframe_points] for curve in curves(cube)] == [
        [(frame, value)] for value in (7, 8, 9)
    ]


def test_a_key_on_a_simulated_frame_is_kept_where_the_bake_says(scene, cube):
    before, names = places(cube), set(bpy.data.actions.keys())
    key(cube, "location", {10: (7, 8, 9)})
    (problem,) = api.check(scene)
    assert set(bpy.data.actions.keys()) == names
    (warning,) = api.bake(scene).warnings
    assert (problem.object, problem.message) == (cube, warning)
    assert kept_curve(warning, "location").evaluate(10) == 7
    assert_allclose(places(cube), before, atol=1e-6)
    assert api.bake(scene).warnings == []


@pytest.mark.parametrize("has_keys", [False, True])
def test_a_key_on_an_arm_that_follows_is_followed(scene, has_keys):
    scene.frame_end, rig = 12, ragdoll()
    rig.tumble.ragdoll.follow, arm = 1, rig.pose.bones["upper_arm.L"]
    if has_keys:
        key(arm, "rotation_quaternion", {1: (1, 0, 0, 0), 12: (1, 0, 0, 0)})
    api.bake(scene)
    scene.frame_set(6)
    key(arm, "rotation_quaternion", {6: (0.96, 0.28, 0, 0)})
    posed = world(arm)
    assert api.bake_status(scene) == "OUT_OF_DATE"

    assert api.bake(scene).warnings == []

    assert_allclose(play(arm)[5, 0], posed, atol=1e-3)
    api.clear_bake(scene)
    assert [len(each.keyframe_points) for each in curves(rig)] == [3 if has_keys else 1] * 4


@pytest.mark.parametrize("removal", ["operator", "curves", "action", "all"])
@pytest.mark.parametrize("step", [api.bake, api.clear_bake])
def test_a_duplicate_without_keys_stays_where_it_is_put(scene, cube, removal, step):
    scene.frame_set(24)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    REMOVALS[removal](copy)
    copy.tumble.body.type = "NONE"
    copy.location.x += 5
    put = world(copy)

    step(scene)

    assert_allclose(play(copy, cube)[0, 0], put)
    assert cube.location[:] == (0, 0, 3)


def test_own_keys_that_went_unseen_with_the_baked_ones_are_kept(scene):
    obj = add()
    key(obj, "location", {1: (0, 0, 1), 9: (5, 0, 1)})
    api.bake(scene)
    remove_curves(obj)
    (warning,) = api.clear_bake(scene)
    assert kept_curve(warning, "location").evaluate(9) == 5
    assert curves(obj) == []


@pytest.mark.parametrize("is_keyed", [False, True])
@pytest.mark.parametrize("then", ["nothing", "scrub", "hide", "reload", "bake"])
def test_a_move_on_the_first_frame_outlasts_clear(scene, cube, tmp_path, is_keyed, then):
    bpy.ops.transform.translate(value=(6, 0, 0))
    bpy.ops.transform.rotate(value=0.4, orient_axis="Z")
    for name in ("location", "rotation_euler") * is_keyed:
        cube.keyframe_insert(name)
    moved = world(cube)
    if then == "hide":
        cube.hide_viewport = True
        world(cube)
    if then in ("scrub", "hide"):
        scene.frame_set(20)
    elif then == "reload":
        scene = reload(tmp_path)
    elif then == "bake":
        assert api.bake(scene).warnings == []
    assert api.bake_status(scene) == ("BAKED" if then == "bake" else "OUT_OF_DATE")

    assert api.clear_bake(scene) == []

    cube = configure(scene.objects["Cube"], hide_viewport=False)
    assert_allclose(world(cube), moved, atol=1e-6)
    assert (cube.animation_data is not None) == is_keyed


def test_a_linked_duplicate_is_moved_alone(scene, cube):
    bpy.ops.object.duplicate(linked=True)
    bpy.ops.transform.translate(value=(6, 0, 0))
    copy = bpy.context.object
    scene.frame_set(9)
    assert api.bake(scene).warnings == []
    assert (copy.location.x, cube.location.x) == (6, 0)


@pytest.mark.parametrize("kind", ["NONE", "ACTIVE"])
@pytest.mark.parametrize("frame", [1, 20])
@pytest.mark.parametrize("change", ["clear", "choose another"])
def test_a_change_of_parent_that_keeps_the_transform_keeps_bake_and_start(
    scene, kind, frame, change
):
    parent = add(body=kind, location=(6, 0, 1), rotation_euler=(0.2, 0.1, 1), scale=(2, 2, 2))
    other = add(body=kind, location=(-6, 0, 9), rotation_euler=(1, 0, 0))
    child = add(location=(0, 2, 1), parent=parent)
    start = world(child)
    other.tumble.body.velocity = parent.tumble.body.angular_velocity = (1, 2, 3)
    api.bake(scene)
    before = play(child)
    scene.frame_set(frame)

    if change == "clear":
        bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")
    else:
        select(other, child)
        bpy.ops.object.parent_set(keep_transform=True)

    assert_allclose(play(child), before, atol=1e-4)
    assert api.clear_bake(scene) == []
    assert child.parent == (None if change == "clear" else other)
    assert_allclose(world(child), start, atol=1e-4)


def test_a_new_parent_stays_in_place_of_one_that_the_bake_took_off(scene):
    child = add(location=(1, 2, 1), parent=empty(location=(3, 0, 0), scale=(1, 2, 3)))
    other, start = empty(location=(0, 5, 0)), world(child)
    api.bake(scene)
    scene.frame_set(12)
    select(other, child)
    bpy.ops.object.parent_set()
    api.clear_bake(scene)
    assert child.parent == other
    assert_allclose(world(child), start, atol=1e-5)


@pytest.mark.parametrize("is_keyed", [False, True])
@pytest.mark.parametrize("turn", [0, 0.5])
def test_a_body_that_the_bake_unparented_starts_where_it_is_put(scene, is_keyed, turn):
    parent = empty(location=(3, 0, 0), scale=(1, 2, 3))
    child = add(location=(1, 2, 1), parent=parent)
    api.bake(scene)
    child.location.y, child.rotation_euler.z = 9, turn
    for name in ("location", "rotation_euler") * is_keyed:
        child.keyframe_insert(name)
    put = world(child)
    assert api.bake(scene).warnings == []
    api.clear_bake(scene)
    assert child.parent == parent
    assert_allclose(world(child), put, atol=1e-5)


def shift(curve, axis, by):
    for each in curve.keyframe_points:
        each.co_ui[axis] += by


REWORKS = {
    "noise": lambda curve: setattr(curve.modifiers.new("NOISE"), "strength", 3),
    "offset": lambda curve: shift(curve, 1, 2),
    "retime": lambda curve: shift(curve, 0, 30),
    "delete": lambda curve: curve.keyframe_points.remove(curve.keyframe_points[0]),
    "step": lambda curve: setattr(curve.keyframe_points[3], "interpolation", "CONSTANT"),
}


@pytest.mark.parametrize("rework", REWORKS)
@pytest.mark.parametrize("is_updated", [False, True])
@pytest.mark.parametrize("step", [lambda scene: api.bake(scene).warnings, api.clear_bake])
def test_reworked_curves_move_no_start_and_are_kept(scene, cube, rework, is_updated, step):
    curve = curves(cube)[2]
    REWORKS[rework](curve)
    if is_updated:
        curve.update()
    reworked = [curve.evaluate(frame + 0.5) for frame in range(60)]
    scene.frame_set(1)
    assert api.bake_status(scene) == "BAKED"

    (warning,) = step(scene)

    kept = kept_curve(warning, "location", 2)
    assert [kept.evaluate(frame + 0.5) for frame in range(60)] == reworked
    api.clear_bake(scene)
    assert (cube.location[:], cube.animation_data) == ((0, 0, 3), None)


def test_selecting_and_muting_baked_keys_is_no_edit(scene, cube):
    for curve in curves(cube):
        curve.keyframe_points.foreach_set(
            "select_control_point", [True] * len(curve.keyframe_points)
        )
    scene.frame_set(9)
    curves(cube)[2].mute = True
    scene.frame_set(1)
    assert api.clear_bake(scene) == []
    assert (cube.location[:], list(bpy.data.actions)) == ((0, 0, 3), [])


@pytest.mark.parametrize("edit", ["delete", "rename", "reorder", "replace"])
def test_only_the_constraints_that_the_bake_switched_off_come_on_again(scene, edit):
    stack = add().constraints
    on, off = stack.new("LIMIT_LOCATION"), configure(stack.new("LIMIT_LOCATION"), enabled=False)
    api.bake(scene)
    if edit == "rename":
        name, on.name = on.name, "Other"
        off.name = name
    elif edit == "reorder":
        stack.move(0, 1)
    else:
        stack.remove(on)
    if edit == "replace":
        stack.new("LIMIT_LOCATION").enabled = False
    api.bake(scene)
    api.clear_bake(scene)
    expected = {"delete": [0], "rename": [1, 0], "reorder": [0, 1], "replace": [0, 0]}[edit]
    assert [each.enabled for each in stack] == expected
    assert not any(each.space_subtarget for each in stack)


@pytest.mark.parametrize("step", [lambda scene: api.bake(scene).warnings, api.clear_bake])
def test_a_bake_that_another_scene_replaces_is_kept_and_out_of_date(scene, cube, step):
    other = configure(bpy.data.scenes.new("Other"), frame_end=24)
    other.collection.objects.link(cube)
    bpy.context.window.scene = other
    assert api.bake_status(other) == "OUT_OF_DATE"

    (warning,) = step(other)

    assert '"Cube"' in warning
    assert f'scene "{scene.name}"' in warning
    assert kept_curve(warning, "location", 2).evaluate(24) == pytest.approx(0.5, abs=1e-3)
    bpy.context.window.scene = scene
    assert api.bake_status(scene) != "BAKED"
    api.bake(scene)
    assert api.bake_status(scene) == "BAKED"
    assert_allclose(places(cube)[[0, -1], 2], (3, 0.5), atol=1e-3)


def test_an_edit_to_a_duplicates_own_keys_leaves_the_originals(scene):
    obj = add()
    key(obj, "scale", {1: (1, 1, 1), 24: (2, 2, 2)})
    own = keys_of(obj)
    api.bake(scene)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    key(copy, "scale", {24: (5, 5, 5)})
    api.clear_bake(scene)
    assert keys_of(obj) == own
    assert np.linalg.norm(play(copy)[-1, 0, 0, :3]) == 5


@pytest.mark.parametrize("turn", [0, 0.5])
@pytest.mark.parametrize("then", ["key", "start later"])
def test_a_move_under_an_uneven_parent_is_the_start(scene, turn, then):
    child = add(location=(1, 2, 1), rotation_euler=(turn, 0, 0), parent=empty(scale=(1, 2, 3)))
    api.bake(scene)
    select(child)
    bpy.ops.transform.translate(value=(2, 1, 0))
    put = world(child)
    if then == "key":
        child.keyframe_insert("location")
    else:
        scene.frame_start = 6
    scene.frame_set(9)
    api.clear_bake(scene)
    assert_allclose(world(child), put, atol=1e-5)


def test_a_move_on_the_first_frame_outlasts_finalize(scene, cube):
    bpy.ops.transform.translate(value=(6, 0, 0))
    bpy.ops.tumble.finalize()
    assert_allclose(places(cube)[0], (6, 0, 3))


@pytest.mark.parametrize("frame", [1, 9])
@pytest.mark.parametrize("is_keyed", [False, True])
@pytest.mark.parametrize("scale", [(1, 1, 1), (1, 2, 3)])
def test_a_child_that_leaves_a_moved_parent_keeps_that_move(scene, frame, is_keyed, scale):
    parent = add(location=(6, 0, 1), parent=empty(scale=scale))
    parent.scale = np.reciprocal(scale, dtype=float)
    child = add(location=(0, 2, 1), parent=parent)
    api.bake(scene)
    select(parent)
    bpy.ops.transform.translate(value=(2, 1, 0))
    if is_keyed:
        parent.keyframe_insert("location")
    start = world(child)
    if frame != 1:
        scene.frame_set(frame)
    select(child)

    bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")

    assert api.clear_bake(scene) == []
    assert_allclose(world(child), start, atol=1e-4)
