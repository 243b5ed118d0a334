"""The check lists everything, names each object, and stops a bake before it changes anything."""

import math

import bpy
import pytest

from scene_builder import add, configure, empty, floor, joint, key, keys_of, ragdoll
from tumble.addon import api
from tumble.addon.bake.scene_check import check, last_problems
from tumble.addon.ui.text_fitting import wrap_text
from vehicle_builder import car
from walkers import mannequin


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


def test_a_bone_does_not_blame_an_object_of_its_name(scene):
    rig, box = ragdoll(), add(location=(3, 0, 0))
    namesake = add(name="Head", location=(6, 0, 0))
    rig.pose.bones["head"].name = "Head"
    rig.pose.bones["Head"].tumble.collider.radius = 1e20
    assert set(found(scene, "ERROR")) == {rig}
    rig.pose.bones["Head"].tumble.collider.radius = 0.1
    hinge = joint("HINGE", box, rig, bone_b=namesake.name)
    assert set(found(scene, "ERROR")) == set()
    hinge.tumble.joint.bone_b = box.name
    assert set(found(scene, "ERROR")) == {hinge}


def test_a_problem_of_the_scene_does_not_blame_an_object_of_its_name(scene):
    add(name=scene.name)
    scene.gravity.z = -1000
    assert set(found(scene, "WARNING")) == {None}


def test_the_scene_is_played_once_however_many_errors_it_has(scene):
    scene.frame_end = 6
    box = add()
    key(box, "location", {1: (0, 0, 0), 6: (0, 0, 0.1)})
    faulty = {joint("HINGE", None, box, use_limit=True, lower=1, upper=-1) for _ in range(20)}
    # Only the solver refuses these.
    faulty |= {add(location=(3 * x, 5, 0), scale=(1e15,) * 3) for x in range(20)}
    faulty |= {joint("BALL", None, box, friction=1e35) for _ in range(3)}
    frames = []

    def count(played, _depsgraph):
        frames.append(played.frame_current)

    bpy.app.handlers.frame_change_post.append(count)
    try:
        assert set(found(scene, "ERROR")) == faulty
    finally:
        bpy.app.handlers.frame_change_post.remove(count)
    assert [frame for frame in frames if frame > 1] == [2, 3, 4, 5, 6]


FAULTS = {
    "setting": lambda obj: setattr(obj.tumble.body, "linear_damping", math.nan),
    "location": lambda obj: setattr(obj.location, "x", math.inf),
    "driver": lambda obj: setattr(obj.driver_add("location", 0).driver, "expression", "3e38*frame"),
    "scale": lambda obj: setattr(obj, "scale", (1, 0, 1)),
    "distance": lambda obj: setattr(obj.location, "x", 1e20),
}


def compound():
    body = add()
    return body, add(body="PART", parent=body, location=(0, 0, 1))


def vehicle():
    chassis, wheels = car()
    return chassis, wheels[0]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    "build",
    [
        compound,
        lambda: compound()[::-1],
        vehicle,
        lambda: vehicle()[::-1],
        lambda: (ragdoll(),) * 2,
        lambda: (mannequin("KINEMATIC", use_release_frame=True),) * 2,
    ],
    ids=["body", "child", "chassis", "wheel", "ragdoll", "character"],
)
def test_what_depends_on_a_faulty_object_has_no_problem_of_its_own(scene, build, fault):
    faulty, related = build()
    first, second = add(location=(20, 0, 0)), add(location=(20.3, 0, 0))
    for held in (faulty, related):
        joint("SPRING", held, add(location=(30, len(scene.objects) * 3, 0)))
    bpy.ops.object.effector_add(type="WIND")
    configure(bpy.context.object, parent=related).field.strength = 1e5
    FAULTS[fault](faulty)
    problems = check(scene)
    assert [each.object for each in problems if each.severity == "ERROR"] == [faulty]
    assert {each.object for each in problems[1:]} <= {first, second}


def test_a_faulty_child_does_not_hide_the_next(scene):
    body = add()
    children = {add(body="PART", parent=body, location=(0, 0, z)) for z in (1, 2)}
    for child in children:
        child.data.clear_geometry()
    assert set(found(scene, "ERROR")) == children


def test_a_character_that_cannot_be_measured_is_an_error(scene):
    character = mannequin("KINEMATIC")
    add(body="NONE", parent=character).location.x = math.nan
    assert "not a number" in found(scene, "ERROR")[character]


def test_a_fault_that_children_inherit_is_their_parents(scene):
    parent = empty(scale=(1, 0, 1))
    for x in (0, 3):
        add(parent=parent, location=(x, 0, 0))
    assert set(found(scene, "ERROR")) == {parent}
    parent.scale, parent.location.x = (1, 1, 1), math.nan
    assert set(found(scene, "ERROR")) == {parent}


def test_a_message_is_wrapped_whole():
    lines = list(wrap_text('"Averylongnameindeed" has no faces', lambda line: len(line) <= 8))
    assert lines == ['"Averylo', "ngnamein", 'deed"', "has no", "faces"]
