"""Pose with Physics, by way of `api.drag`."""

import bpy
import numpy as np
import pytest

import flat_builder
from control_rigs import ik_person
from posing_scenes import block, books, chair, figure_by_chair
from rig_builder import rigify_human
from rope_builder import knots, rope_along
from scene_builder import add, configure, empty, floor, joint, key, keys_of, ragdoll, world
from tumble.addon import api
from tumble.addon.api import SceneError
from tumble.addon.blender.time_slicing import run_to_end
from tumble.addon.capture.nodes import Node
from tumble.addon.properties.ragdolls import part_roles
from tumble.addon.tools.drag.drag import begin_drag
from tumble.addon.tools.drag.interactive import Mouse, drag_in_real_time
from tumble.addon.tools.drag.picking import Ray, pick
from tumble.addon.tools.real_time import showing_run
from vehicle_builder import car, road

FIGURES = [ik_person, pytest.param(rigify_human, marks=pytest.mark.generates_rigify)]


def place(item):
    return world(item)[:3, 3]


def pose_of(rig):
    return {bone.name: world(bone) for bone in rig.pose.bones}


def changed(rig, before):
    """Rigify stretches a guide bone fiftyfold, and its rounding with it."""
    now = pose_of(rig)
    scales = {n: [*np.linalg.norm(each[:3, :3], axis=0).clip(1), 1] for n, each in before.items()}
    return {n for n in before if np.abs((now[n] - before[n]) / scales[n]).max() > 1e-4}


def from_front(x, z):
    return Ray(np.array([x, -10.0, z]), *np.array([[0.0, 1, 0]] * 2))


def test_a_box_is_carried_and_comes_to_rest_and_nothing_else_moves():
    floor()
    box, ball = add(location=(0, 0, 0.5)), add("uv_sphere", location=(1.5, 1.3, 2))
    ball.tumble.body.velocity = 5, 0, 0
    before = world(ball)
    report = api.drag(box, [(0, 0, 2), (3, 0, 2)])

    assert place(box) == pytest.approx((3, 0, 0.5), abs=5e-3)
    assert (report.moved, report.warnings) == ([box.name], [])
    assert np.array_equal(world(ball), before)
    assert not bpy.data.actions


def test_without_settling_it_stays_where_it_is_let_go():
    floor()
    api.drag(box := add(location=(0, 0, 0.5)), [(1, 2, 3)], settle=False)

    assert place(box) == pytest.approx((1, 2, 3), abs=1e-3)


def test_what_loses_its_support_falls():
    floor()
    lower, upper = add(location=(0, 0, 0.5)), add(location=(0, 0, 1.5))
    lower.tumble.collider.friction = upper.tumble.collider.friction = 0
    api.drag(lower, [(3, 0, 0.5)])

    assert place(upper)[2] == pytest.approx(0.5, abs=5e-3)


def test_a_book_pushes_its_neighbours_and_the_other_shelf_stays():
    shelf = books(8, rows=2)
    report = api.drag(shelf[0], [(0.05, 0, 0.05)], point=(0, 0, 0.05))

    assert report.moved == [book.name for book in shelf[:8]]
    assert place(shelf[7])[0] == pytest.approx(place(shelf[0])[0] + 7 * 0.03, abs=2e-3)
    assert place(shelf[0])[0] > 0.02
    assert [place(book)[2] for book in shelf[:8]] == pytest.approx([0.12] * 8, abs=2e-3)


@pytest.mark.parametrize("kind", ["PASSIVE", "NONE"])
def test_a_wall_stops_it_even_if_that_is_no_body(kind):
    add("plane", kind, make={"size": 40})
    add("plane", kind, make={"size": 40}, location=(8, 0, 0), rotation_euler=(0, np.pi / 2, 0))
    box = add(location=(0, 0, 0.05), scale=(0.1,) * 3)
    run = run_to_end(begin_drag(bpy.context.scene))
    run.grab(run.free[0], None, 0.0)
    run.pull_until_there(np.array([5000, 0, 0.05]))
    run.keep()

    assert place(box)[0] == pytest.approx(7.95, abs=0.03)


def test_a_long_pendulum_comes_to_rest_and_a_welded_body_says_so():
    bob, welded = add(location=(0, 0, 1)), add(location=(9, 0, 1))
    joint("BALL", None, bob, (0, 0, 9))
    joint("FIXED", None, welded, (9, 0, 1))

    assert api.drag(bob, [(5, 0, 3)]).warnings == []
    assert place(bob) == pytest.approx((0, 0, 1), abs=0.02)
    assert "from moving" in api.drag(welded, [(9, 0, 3)]).warnings[0]


def test_a_door_turns_as_far_as_its_limit():
    door = block((1, 0.05, 2), (0.5, 0, 1), "ACTIVE")
    joint("HINGE", None, door, use_limit=True, lower=-0.5, upper=0.5)
    api.drag(door, [(0, 1, 1)], point=(1, 0, 1))

    assert door.rotation_euler.z == pytest.approx(0.5, abs=0.01)
    assert place(door)[2] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("metres", [0.01, 1, 10])
def test_parents_scale_and_units(scene, metres):
    scene.unit_settings.scale_length = metres
    floor()
    parent = empty(location=(1, 2, 0), rotation_euler=(0, 0, 0.7), scale=(2, 1, -0.5))
    box = add(parent=parent, location=(0, 0, -1), scale=(1, 1, 2))
    child = add(parent=box, location=(0, 6, -3))
    before, waiting = world(box), world(child)
    api.drag(box, [(5, 2, 1)])

    assert place(box) == pytest.approx((5, 2, 0.5), abs=0.02)
    assert world(box)[:3, :3] == pytest.approx(before[:3, :3], abs=0.02)
    assert world(child) == pytest.approx(waiting, abs=1e-4)


@pytest.mark.parametrize("plane", ["XZ", "XY"])
def test_in_2d_it_keeps_its_depth(plane):
    flat_builder.flatten(plane)
    flat_builder.ground()
    box, order = (
        flat_builder.box(1, 1, at=(0, 0.5), depth=2),
        [0, 2, 1][::1] if plane == "XZ" else [0, 1, 2],
    )
    depth = place(box)[order[2]]
    report = api.drag(box, [np.array([3, 2, 9])[order]])

    assert place(box)[order] == pytest.approx((3, 0.5, depth), abs=5e-3)
    assert report.gap < 1e-3


def test_with_nothing_to_land_on_it_stays_where_it_was_let_go():
    report = api.drag(box := add(), [(2, 0, 0)])

    assert place(box) == pytest.approx((2, 0, 0), abs=1e-3)
    assert "nothing to land on" in report.warnings[0]


def test_glued_things_go_as_one(scene):
    floor()
    pair = [add(location=(x, 0, 0.5)) for x in (0, 1)]
    api.glue(pair)
    api.glue([add(location=(x, 5, 3)) for x in (0, 1)])
    assert api.drag(pair[0], [(-3, 0, 0.5)]).moved == [each.name for each in pair]

    assert np.linalg.norm(place(pair[1]) - place(pair[0])) == pytest.approx(1, abs=1e-3)
    assert place(pair[0])[0] == pytest.approx(-3, abs=0.02)


def test_a_car_goes_with_its_wheels_and_otherwise_stays_parked():
    road()
    car(throttle=1, start_speed=10)
    body, box = bpy.data.objects["Body"], add(location=(9, 0, 0.5))
    assert api.drag(box, [(12, 0, 0.5)]).moved == [box.name]

    wheels = [obj for obj in bpy.data.objects if obj.tumble.wheel.chassis]
    before = [place(obj) for obj in (body, *wheels)]
    api.drag(body, [before[0] + (2, 0, 0.5)], point=before[0])
    moves = [place(obj) - start for obj, start in zip((body, *wheels), before, strict=True)]
    assert np.array(moves) == pytest.approx(np.tile((2, 0, 0), (5, 1)), abs=0.15)


def test_a_rope_is_limp():
    floor()
    rope = rope_along([(0, 0, 2), (0, 0, 1)])
    api.drag(rope, [(0.5, 0, 1.5)], point=(0, 0, 1))

    assert knots(rope)[-1] == pytest.approx((0, 0, 1), abs=0.05)


def test_a_figure_is_posed_limb_by_limb():
    rig = figure_by_chair()
    for limb, target, moving in (
        ("hand.L", (0.3, -0.4, 1.5), {"upper_arm.L", "forearm.L", "hand.L"}),
        ("foot.R", (-0.15, -0.5, 0.4), {"thigh.R", "shin.R", "foot.R"}),
    ):
        before = pose_of(rig)
        api.drag(rig, [target], bone=limb, point=before[limb][:3, 3])

        assert changed(rig, before) == moving
        assert place(rig.pose.bones[limb]) == pytest.approx(target, abs=0.02)


def test_pulled_beyond_its_reach_the_whole_figure_follows():
    rig = figure_by_chair()
    report = api.drag(rig, [(0, -4, 1)], bone="hand.L")

    assert report.gap < 0.01
    assert place(rig.pose.bones["pelvis"])[1] < -2.5
    assert place(rig.pose.bones["head"])[2] < 0.9


@pytest.mark.parametrize(("bone", "target"), [("pelvis", (0, 0.6, 0.6)), ("spine", (0, 0.7, 0.8))])
def test_a_figure_slumps_into_a_chair(bone, target):
    rig = figure_by_chair()
    api.drag(rig, [target], bone=bone)
    hip, knee, head = (place(rig.pose.bones[name]) for name in ("thigh.L", "shin.L", "head"))

    assert 0.25 < hip[1] < 0.75
    assert 0.5 < hip[2] < 0.62
    assert abs(knee[2] - hip[2]) < 0.2
    assert head[2] > 0.9


def test_a_figure_that_is_brushed_stays_standing():
    floor()
    rig, box = ragdoll(extremities=True), add(location=(1, 0, 0.05), scale=(0.1,) * 3)
    head = place(rig.pose.bones["head"])
    api.drag(box, [(0.18, 0, 0.05)])

    assert place(rig.pose.bones["head"]) == pytest.approx(head, abs=0.03)


def test_a_pinned_limb_stays():
    floor()
    rig = ragdoll(extremities=True)
    hand = configure(rig.pose.bones["hand.L"].tumble, pin=1).id_data.pose.bones["hand.L"]
    before = world(hand)
    api.drag(rig, [(0, 0.2, 0.7)])

    assert place(rig.pose.bones["pelvis"])[2] < 0.85
    assert world(hand) == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize("make", FIGURES)
def test_the_pose_goes_to_the_controls(make):
    floor()
    chair()
    api.fit_ragdoll(rig := make())
    bones = {role: rig.pose.bones[name] for name, role in part_roles(rig).items()}
    led = [bone for bone in rig.pose.bones if bone.constraints and bone.bone.use_deform]
    knee = place(bones["shin_l"])
    report = api.drag(
        rig, [target := knee + np.array([0, -0.3, 0.12])], bone=bones["thigh_l"].name, point=knee
    )

    assert report.warnings == []
    assert np.linalg.norm(place(bones["shin_l"]) - target) == pytest.approx(report.gap, abs=0.01)
    assert report.gap < 0.05
    assert all(each.enabled for bone in led for each in bone.constraints if each.type == "IK")
    assert api.drag(rig, [(0, 0.6, 0.6)]).warnings == []
    assert place(bones["thigh_l"])[2] == pytest.approx(0.56, abs=0.07)


def test_a_scaled_and_turned_figure_under_a_parent(scene):
    scene.unit_settings.scale_length = 0.5
    rig = ragdoll(extremities=True)
    configure(rig, parent=empty(location=(3, 0, 0), rotation_euler=(0, 0, 1), scale=(2, 2, 2)))
    start = place(hand := rig.pose.bones["hand.L"])
    api.drag(rig, [target := start + np.array([0.3, -0.2, 0.4])], bone="hand.L", point=start)

    assert place(hand) == pytest.approx(target, abs=0.02)


def test_an_animated_figure_is_keyed_only_with_auto_keying(scene):
    rig = figure_by_chair()
    key(rig.pose.bones["upper_arm.L"], "rotation_quaternion", {1: (1, 0, 0, 0), 20: (1, 0.2, 0, 0)})
    scene.frame_set(10)
    start, target = place(hand := rig.pose.bones["hand.L"]), (0.3, -0.4, 1.4)
    with pytest.raises(SceneError, match="Turn on Auto Keying"):
        api.drag(rig, [target], bone="hand.L")

    scene.tool_settings.use_keyframe_insert_auto = True
    api.drag(rig, [target], bone="hand.L", point=start)
    scene.frame_set(1)
    scene.frame_set(10)
    assert place(hand) == pytest.approx(target, abs=0.02)
    assert not any("thigh" in path for path, _ in keys_of(rig))


def test_animated_scenery_is_where_this_frame_has_it(scene):
    floor()
    key(table := add("cube", "PASSIVE"), "location", {1: (9, 0, 0.5), 10: (3, 0, 0.5)})
    box = add(location=(0, 0, 0.5))
    scene.frame_set(10)
    api.drag(box, [(0, 0, 2), (3, 0, 2)])

    assert place(box) == pytest.approx(place(table) + np.array([0, 0, 1]), abs=5e-3)
    assert scene.frame_current == 10


def test_what_is_baked_says_so_and_is_in_the_way_of_the_rest(scene):
    floor()
    baked = add(location=(3, 0, 2))
    api.bake(scene)
    scene.frame_set(24)
    with pytest.raises(SceneError, match="Clear the bake"):
        api.drag(baked, [(0, 0, 0)])

    keys, box = keys_of(baked), add(location=(0, 0, 0.5))
    assert api.drag(box, [(0, 0, 2), (3, 0, 2)]).moved == [box.name]
    assert place(box)[2] == pytest.approx(1.5, abs=5e-3)
    assert keys_of(baked) == keys


@pytest.mark.parametrize(
    ("change", "options", "text"),
    [
        (lambda obj: configure(obj.tumble.body, type="PASSIVE"), {}, "Make it an active body"),
        (lambda obj: configure(obj.tumble.body, animated=True), {}, "follows its animation"),
        (lambda obj: obj.constraints.new("LIMIT_LOCATION"), {}, "constraint"),
        (id, {"bone": "hand"}, "no bone"),
        (id, {"tone": 2}, "tone"),
        (id, {"point": (0, np.nan, 0)}, "point"),
        (id, {"places": [(1, 2)]}, "places"),
    ],
)
def test_it_says_why_not(change, options, text):
    add(location=(0, 5, 0))
    change(box := add())
    with pytest.raises(SceneError, match=text):
        api.drag(box, **{"places": [(1, 0, 0)]} | options)
    assert not place(box).any()


@pytest.mark.parametrize("dimensions", ["3D", "2D"])
@pytest.mark.parametrize("has_skin", [True, False])
def test_the_limb_under_the_mouse_is_picked(scene, dimensions, has_skin):
    scene.tumble.dimensions = dimensions
    rig = ragdoll(extremities=True)
    if not has_skin:
        bpy.data.batch_remove(rig.children)
    run, head = run_to_end(begin_drag(scene)), rig.pose.bones["head"]
    x, _, z = rig.matrix_world @ head.center
    body, point = pick(run, from_front(x, z))

    assert run.builder.nodes[body].bone == "head"
    assert point[[0, 2]] == pytest.approx((x, z), abs=1e-5)
    with pytest.raises(SceneError, match="Drag an active body"):
        pick(run, from_front(5, 5))


@pytest.mark.parametrize("make", FIGURES)
def test_a_run_shows_the_same_pose_whatever_it_has_shown_before(scene, make):
    api.fit_ragdoll(rig := make())
    run = run_to_end(begin_drag(scene))
    run.grab(run.body_of(Node(rig), None), None, 0.0)
    with showing_run(scene, run.builder) as show:
        for update in range(20):
            run.pull(np.array([update / 10, 0.5, 1.5]))
            show(run.recording(), 1)
        last = pose_of(rig)
    assert changed(rig, last)
    with showing_run(scene, run.builder) as show:
        show(run.recording(), 1)
        assert changed(rig, last) == set()


def test_a_drag_shows_its_pose_and_leaves_no_trace_if_it_is_dropped(scene):
    rig = figure_by_chair()
    before, mouse = pose_of(rig), Mouse(from_front(0, 1), from_front(2, 1.5))
    steps = drag_in_real_time(scene, mouse, 0.2, settle=True)
    while place(rig.pose.bones["pelvis"])[0] < 0.2:
        next(steps)
    steps.close()

    assert changed(rig, before) == set()
