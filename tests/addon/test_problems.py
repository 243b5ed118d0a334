"""The check lists everything, names each object, and stops a bake before it changes anything."""

import math

import bpy
import pytest

from stagehand import add, configure, empty, floor, joint, keys_of, ragdoll
from tumble.addon import api
from tumble.addon.bake.problems import check
from tumble.addon.capture.findings import Culprits, last_problems
from tumble.addon.ui.base import wrap_text


@pytest.fixture(autouse=True)
def brief(scene):
    scene.frame_end = 3


def found(scene, severity):
    return {each.object: each.message for each in check(scene) if each.severity == severity}


def test_a_sound_scene_has_no_problems(scene):
    floor()
    add(location=(0, 0, 0.5))
    assert check(scene) == []


def test_every_error_and_warning_is_listed_with_its_object(scene):
    good, other = add(name='Say "hi"'), add(name="Say", location=(0.3, 0, 0))
    flat = [add(location=(3 * x, 5, 0), scale=(1, 0, 1)) for x in range(15)]
    hollow, broken = add(location=(0, 9, 0)), add(location=(0, 12, 0))
    hollow.data.clear_geometry()
    broken.tumble.body.velocity = (math.inf, 0, 0)
    stray = joint("BALL", good, add(body="NONE"))
    swapped = [joint("HINGE", None, good, use_limit=True, lower=1, upper=-1) for _ in range(2)]
    idle = joint("BALL", None, None)
    joint("BALL", good, hollow)
    errors = found(scene, "ERROR")
    assert set(errors) == {*flat, hollow, broken, stray, *swapped}
    assert "is zero" in errors[flat[-1]]
    assert "no vertices" in errors[hollow]
    assert "infinite" in errors[broken]
    assert "not a body" in errors[stray]
    warnings = found(scene, "WARNING")
    assert set(warnings) in ({idle, other}, {idle, good})
    assert any("by 700 mm" in text for text in warnings.values())


def test_errors_stop_a_bake_and_leave_the_last_one(scene):
    box, first, second = add(), add(location=(3, 0, 0)), add(location=(6, 0, 0))
    api.bake(scene)
    keys = keys_of(box)
    first.tumble.body.density = second.tumble.collider.friction = math.nan
    with pytest.raises(RuntimeError, match=f'(?s)"{first.name}".*"{second.name}"') as caught:
        bpy.ops.tumble.bake()
    assert "Traceback" not in str(caught.value)
    assert keys_of(box) == keys
    assert [each.object for each in last_problems(scene)] == [first, second]


@pytest.mark.parametrize("number", [math.nan, math.inf])
def test_no_number_may_be_endless(scene, number):
    box, lost = add(), add(body="PASSIVE", location=(3, 0, 0))
    bpy.ops.object.effector_add(type="WIND")
    wind, blast = bpy.context.object, empty()
    wind.field.strength = lost.location.x = scene.gravity.z = number
    configure(blast.tumble.blast, enabled=True, speed=number)
    assert set(found(scene, "ERROR")) == {None, wind, blast, lost}
    bpy.data.batch_remove([wind, blast, lost])
    scene.gravity.z = -1
    curve = box.driver_add("tumble.body.force", 0)
    curve.driver.expression = "3e38 * (frame - 1)"
    assert set(found(scene, "ERROR")) == {box}


def test_a_linked_body_is_refused(scene, tmp_path):
    path, original = str(tmp_path / "library.blend"), add(name="Crate")
    bpy.data.libraries.write(path, {original})
    bpy.data.objects.remove(original)
    with bpy.data.libraries.load(path, link=True) as (_, taken):
        taken.objects = ["Crate"]
    scene.collection.objects.link(taken.objects[0])
    assert "cannot take keys" in found(scene, "ERROR")[taken.objects[0]]


def test_whatever_is_still_in_the_builtin_simulation_is_named(scene):
    objects = []
    for x, kind in enumerate(("ACTIVE", "PASSIVE", "NONE")):
        objects.append(add(body=kind, location=(3 * x, 0, 0)))
        bpy.ops.rigidbody.object_add(type="PASSIVE")
    assert set(found(scene, "WARNING")) == set(objects)
    assert len(api.bake(scene).warnings) == 3


def test_builtin_settings_outside_a_world_are_no_problem(scene):
    add()
    bpy.ops.rigidbody.object_add()
    scene.rigidbody_world.collection = bpy.data.collections.new("Others")
    assert bpy.context.object.rigid_body is not None
    assert check(scene) == []


def test_many_overlaps_are_summed_up(scene):
    for x in range(8):
        add(location=(0.01 * x, 0, 0))
    problems = check(scene)
    assert len(problems) == 11
    assert problems[-1].message.startswith("18 more pairs")


def test_a_row_selects_its_object_whatever_has_become_of_it(scene):
    box, other = add(scale=(0, 0, 0)), add(location=(3, 0, 0))
    assert bpy.ops.tumble.check() == {"FINISHED"}
    box.name, other.name = "Renamed", box.name
    bpy.ops.tumble.select_problem(index=0)
    assert bpy.context.selected_objects == [box]
    bpy.context.view_layer.objects.active = other
    box.hide_set(True)
    bpy.ops.tumble.select_problem(index=0)
    assert bpy.context.view_layer.objects.active == box
    bpy.data.objects.remove(box)
    assert bpy.ops.tumble.select_problem(index=0) == {"FINISHED"}


def test_a_bones_problem_is_its_armatures(scene):
    rig = ragdoll()
    add(name="head")
    for text in (f'The hull of bone "head" of "{rig.name}" is flat', f'Body "{rig.name}/head": no'):
        assert Culprits(scene).of(text) == rig


def test_a_message_is_wrapped_whole():
    lines = list(wrap_text('"Averylongnameindeed" has no faces', lambda line: len(line) <= 8))
    assert lines == ['"Averylo', "ngnamein", 'deed"', "has no", "faces"]
