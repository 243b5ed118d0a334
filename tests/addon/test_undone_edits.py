"""Undo and redo of edits to a baked scene. As in the window, each undo step is taken before the
update that tells of its edit."""

import bpy
import pytest
from numpy.testing import assert_allclose

from scene_builder import add, empty, play, ragdoll, skin_points, world
from tumble.addon import api
from vehicle_builder import select

UNDOABLE = ("EXEC_DEFAULT", True)


def cube():
    return bpy.data.objects["Cube"]


def bake(selected):
    bpy.context.scene.frame_end = 6
    api.bake(bpy.context.scene)
    select(selected)
    for _ in range(2):  # The first only starts the history.
        bpy.ops.ed.undo_push()


def skins():
    for frame in (6, 3, 1):
        bpy.context.scene.frame_set(frame)
        yield skin_points(cube())


@pytest.mark.parametrize("edited", ["body", "baked parent", "uneven parent"])
@pytest.mark.parametrize("steps", ["undo", "undo redo", "undo redo undo"])
def test_the_bake_and_the_start_stay_through_an_undone_apply(edited, steps):
    is_uneven = edited == "uneven parent"
    parent = add(name="Parent", body="NONE" if is_uneven else "ACTIVE", location=(4, 0, 0))
    parent.scale = (1, 2, 3) if is_uneven else (2, 2, 2)
    obj = add(location=(1, 2, 3), parent=None if edited == "body" else parent)
    bake(obj if edited == "body" else parent)
    before = list(skins())

    bpy.ops.object.transform_apply(*UNDOABLE)
    for step in steps.split():
        getattr(bpy.ops.ed, step)()

    assert_allclose(list(skins()), before, atol=1e-4)
    assert api.clear_bake(bpy.context.scene) == []
    assert_allclose(skin_points(cube()), before[-1], atol=1e-4)


@pytest.mark.parametrize(
    ("steps", "is_moved"),
    [
        ("play undo", False),
        ("scrub undo", True),
        ("scrub undo undo", False),
        ("scrub undo undo redo", True),
        ("scale play undo", True),
        ("scale play undo undo", False),
    ],
)
def test_a_move_goes_and_comes_with_its_own_undo_step(steps, is_moved):
    bake(add(location=(1, 2, 3), scale=(2, 2, 2), parent=empty()))
    bpy.ops.object.location_clear(*UNDOABLE)

    for step in steps.split():
        if step in ("play", "scrub"):
            bpy.context.scene.frame_set(4)
        if step == "scrub":
            bpy.ops.ed.undo_push()
        elif step == "scale":
            bpy.ops.object.scale_clear(*UNDOABLE)
        elif step != "play":
            getattr(bpy.ops.ed, step)()

    start = (0, 0, 0) if is_moved else (1, 2, 3)
    assert_allclose(play(cube())[0, 0, :3, 3], start, atol=1e-6)
    assert api.clear_bake(bpy.context.scene) == []
    assert_allclose(world(cube())[:3, 3], start, atol=1e-6)


@pytest.mark.parametrize("is_scrubbed", [False, True])
def test_a_pose_goes_with_its_own_undo_step(is_scrubbed):
    rig = ragdoll()
    name, turn = rig.name, (0.96, 0.28, 0, 0)
    bake(rig)
    rig.pose.bones["head"].rotation_quaternion = turn
    bpy.ops.ed.undo_push()
    bpy.context.scene.frame_set(4)
    if is_scrubbed:
        bpy.ops.ed.undo_push()

    bpy.ops.ed.undo()

    assert api.clear_bake(bpy.context.scene) == []
    head = bpy.data.objects[name].pose.bones["head"]
    assert_allclose(head.rotation_quaternion, turn if is_scrubbed else (1, 0, 0, 0), atol=1e-5)
