"""The overlay draws what the solver is given."""

import math

import bpy
import numpy as np
import pytest

import tumble.addon
import vehicle_builder
from overlay_reader import gap, lines, refreshed_cache, span
from scene_builder import add, configure, empty, floor, joint, key, ragdoll, shot, world
from tumble.addon import api
from tumble.addon.overlay import colliders, draw_cache
from tumble.addon.overlay.drawing import visible_lines
from tumble.addon.tools.live import mode
from tumble.solver import World3

DIRECTIONS = np.random.default_rng(0).normal(size=(3, 60))
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=0)


def solver_lines():
    solver = World3()
    for each in shot().bodies:
        if each.collider is not None:
            solver.add(each.collider, each.body, position=each.position, rotation=each.rotation)
    drawn = solver.debug_lines()
    return drawn.segments[drawn.index >= 0]


def assert_same_shape(ours, theirs, within=1e-4):
    reach = [(each.reshape(-1, 3) @ DIRECTIONS).max(0) for each in (ours, theirs)]
    assert reach[0] == pytest.approx(reach[1], abs=within)


@pytest.mark.parametrize("shape", ["BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE", "HULL"])
def test_a_collider_is_drawn_as_the_solver_has_it(scene, shape):
    scene.unit_settings.scale_length = 0.5
    parent = empty(rotation_euler=(0.2, 0.5, 0), scale=(1.5, 1.5, 1.5))
    obj = add("monkey", location=(1, 2, 3), rotation_euler=(1, 0, 2), scale=(-1, 2, 0.5))
    obj.parent = parent
    configure(obj.tumble.collider, shape=shape, offset=(0.1, 0.2, 0), rotation=(0.3, 0.1, 0.6))

    assert_same_shape(lines()["awake"] * 0.5, solver_lines())


def test_a_compound_has_one_centre_of_mass():
    body = add()
    add(body="PART", location=(3, 0, 0), scale=(2, 1, 1), parent=body)

    assert span(lines()["awake"]) == pytest.approx(np.array([[-0.5, -0.5, -0.5], [4, 0.5, 0.5]]))
    assert span(lines()["centers"]).mean(0) == pytest.approx((2, 0, 0), abs=1e-5)


def test_selecting_a_part_shows_its_whole_body(scene):
    scene.tumble.overlay.scope = "SELECTED"
    part = add(body="PART", location=(3, 0, 0), parent=add())
    other = add(location=(9, 0, 0))
    assert span(lines()["awake"])[:, 0] == pytest.approx((8.5, 9.5))

    other.select_set(False)
    part.select_set(True)
    assert span(lines()["awake"])[:, 0] == pytest.approx((-0.5, 3.5))


def test_colours_tell_static_awake_asleep_and_triggers_apart():
    add(body="PASSIVE")
    add(location=(2, 0, 0))
    add(location=(4, 0, 0)).tumble.body.start_asleep = True
    add(body="PASSIVE", location=(6, 0, 0)).tumble.collider.trigger = True

    found = [span(lines()[name]).mean(0)[0] for name in ("static", "awake", "asleep", "triggers")]
    assert found == pytest.approx([0, 2, 4, 6])


def test_the_default_colours_are_orange_grey_blue_and_red(scene):
    overlay = scene.tumble.overlay
    assert overlay.color_awake[0] > overlay.color_awake[1] > overlay.color_awake[2]
    assert len(set(overlay.color_asleep[:3])) == 1
    assert np.argmax(overlay.color_static[:3]) == 2
    assert overlay.color_contacts[0] > 5 * max(overlay.color_contacts[1:3])


def test_a_bake_shows_contacts_and_then_sleep(scene):
    scene.frame_end = 48
    floor()
    add(location=(0, 0, 1))
    api.bake(scene)
    assert set(lines()) == {"static", "awake", "centers"}

    scene.frame_set(12)
    contacts = lines()["contacts"]
    assert contacts[0].mean(0) == pytest.approx((0, 0, 0), abs=2e-3)
    assert np.ptp(contacts[0], axis=0) == pytest.approx((0, 0, 0.43), abs=0.01)

    scene.frame_set(48)
    assert set(lines()) == {"static", "asleep", "centers"}
    assert span(lines()["asleep"])[:, 2] == pytest.approx((0, 1), abs=2e-3)


def test_an_arrow_shows_the_starting_velocity_until_the_body_has_left(scene):
    obj = add(location=(1, 0, 0), rotation_euler=(1, 2, 3))
    obj.tumble.body.velocity = (0, 8, 4)
    assert lines()["velocities"][0] == pytest.approx(np.array([[1, 0, 0], [1, 2, 1]]), abs=1e-5)

    api.bake(scene)
    scene.frame_set(5)
    assert "velocities" not in lines()


def test_a_hinges_arc_ends_where_the_door_stops(scene):
    door = add(location=(0, 1, 0), scale=(0.1, 2, 1))
    joint("HINGE", None, door, use_limit=True, lower=-0.3, upper=1.0)
    configure(door.tumble.body, velocity=(-2, 0, 0), angular_velocity=(0, 0, 2))
    arc = lines()["limits"]
    rim = arc.reshape(-1, 3)[np.linalg.norm(arc, axis=-1).ravel() > 0.1]
    angles = np.arctan2(-rim[:, 0], rim[:, 1])
    assert (angles.min(), angles.max()) == pytest.approx((-0.3, 1.0), abs=1e-5)

    api.bake(scene)
    scene.frame_set(24)
    x, y, _ = world(door)[:3, 3]
    assert math.atan2(-x, y) == pytest.approx(1.0, abs=0.01)
    assert lines()["limits"] == pytest.approx(arc, abs=1e-4)
    assert gap(lines()["joints"], rim[angles.argmax()]) < 0.02


@pytest.mark.parametrize("pre_roll", [0, 0.125])
def test_in_a_preview_the_collider_swings_and_the_joint_stays(scene, pre_roll):
    scene.tumble.output.pre_roll = pre_roll
    arm = add(location=(1, 0, 0), scale=(2, 0.1, 0.1), parent=empty(location=(0, 0, 1)))
    joint("HINGE", None, arm, (0, 0, 1), (math.pi / 2, 0, 0), use_limit=True)
    before = lines()
    mode.start_live(scene)
    try:
        mode.wait_for_live(scene)
        scene.frame_set(8)
        during = lines()
    finally:
        mode.stop_live()

    assert span(during["awake"])[0, 2] < 0.5
    assert during["limits"] == pytest.approx(before["limits"], abs=1e-4)
    assert during["joints"][0] == pytest.approx(np.array([[0, 0, 1]] * 2), abs=1e-3)


def test_a_cone_opens_about_the_joints_axis():
    joint("BALL", None, add(), (0, 0, 0), (0, math.pi / 2, 0), use_cone=True, cone_angle=0.6)
    points = lines()["limits"].reshape(-1, 3)
    rim = points[np.linalg.norm(points, axis=1) > 0.1]

    assert np.arccos(rim[:, 0] / np.linalg.norm(rim, axis=1)) == pytest.approx(0.6, abs=1e-4)


def test_a_sliders_travel_is_true_to_length(scene):
    scene.unit_settings.scale_length = 0.1
    joint("SLIDER", None, add(), use_limit=True, lower=-1, upper=3)

    assert span(lines()["limits"])[:, 2] == pytest.approx((-1, 3), abs=1e-5)


def test_a_ragdolls_parts_follow_its_pose():
    rig = ragdoll()
    lines()
    for bone in rig.pose.bones:
        configure(bone, rotation_mode="XYZ", rotation_euler=(0.2, 0.1, -0.2))

    assert_same_shape(lines()["awake"], solver_lines())
    assert len(refreshed_cache().wireframes_of(rig)[0].pivots) == len(shot().joints)


def test_a_vehicle_shows_its_tyres_and_their_travel():
    _, wheels = vehicle_builder.car(use_travel=True, travel=0.12)

    assert_same_shape(lines()["awake"], solver_lines(), within=2e-3)
    for wheel in wheels:
        for rise in (-0.12, 0.12):
            assert gap(lines()["limits"], world(wheel)[:3, 3] + (0, 0, rise)) < 1e-4


def test_a_vehicle_made_passive_is_drawn_as_plain_bodies():
    chassis, _ = vehicle_builder.car()
    lines()
    chassis.tumble.body.type = "PASSIVE"

    assert set(lines()) == {"static", "awake", "centers"}


def test_a_ragdoll_is_redrawn_during_an_edit_and_finished_after_it(scene, monkeypatch):
    monkeypatch.setattr(draw_cache, "_PAUSE", math.inf)
    rig = ragdoll()
    shown = refreshed_cache()
    rig.tumble.ragdoll.velocity = (4, 0, 0)
    rig.update_tag(refresh={"OBJECT"})

    assert not shown.refresh(scene, bpy.context.evaluated_depsgraph_get(), 0.1)
    during = lines(shown)
    assert np.ptp(during["velocities"][0], axis=0) == pytest.approx((1, 0, 0), abs=1e-5)
    for color, after in lines().items():
        assert during[color] == pytest.approx(after)


def test_glue_joins_the_pieces_that_touch(scene):
    scene.tumble.overlay.show_glue = True
    for x in (0, 1, 5):
        add(location=(x, 0, 0)).tumble.glue.enabled = True

    assert span(lines()["glue"]) == pytest.approx(np.array([[0, 0, 0], [1, 0, 0]]), abs=1e-5)


def test_edits_show_and_what_is_hidden_or_deleted_does_not(scene):
    first, second = add(), add(location=(5, 0, 0))
    lines()
    first.scale.z = 3
    for vertex in second.data.vertices:
        vertex.co.y *= 4
    second.data.update()
    assert span(lines()["awake"]) == pytest.approx(np.array([[-0.5, -2, -1.5], [5.5, 2, 1.5]]))

    assert span(visible_lines(scene, refreshed_cache().buffers).halos)[:, 0] == pytest.approx(
        (4.5, 5.5)
    )
    scene.tumble.overlay.scope = "SELECTED"
    assert span(lines()["awake"])[:, 0] == pytest.approx((4.5, 5.5))
    scene.tumble.overlay.scope = "ALL"
    second.hide_set(True)
    assert span(lines()["awake"])[:, 0] == pytest.approx((-0.5, 0.5))
    bpy.data.objects.remove(first)
    assert lines() == {}


def test_a_faulty_body_leaves_the_others_drawn():
    add(scale=(0, 0, 0))
    joint("HINGE", None, None)
    add(body="PART")
    add(location=(5, 0, 0))

    assert span(lines()["awake"])[:, 0] == pytest.approx((4.5, 5.5))


def test_a_dense_mesh_is_drawn_as_contours_on_its_surface(scene, monkeypatch):
    monkeypatch.setattr(colliders, "MOST_TRIANGLES", 100)
    add("uv_sphere", "PASSIVE", location=(0, 0, 2)).tumble.collider.shape = "MESH"
    ((color, batch, pose),) = visible_lines(scene, refreshed_cache().buffers).large

    assert (color, pose[2, 3]) == ("static", 2)
    assert np.linalg.norm(batch.lines, axis=-1) == pytest.approx(0.5, abs=0.006)


def test_playback_moves_one_batch_and_builds_nothing_again(scene):
    cube = add()
    key(cube, "location", {1: (0, 0, 0), 11: (0, 0, 10)})
    for x in range(1, 50):
        scene.collection.objects.link(configure(cube.copy(), delta_location=(2 * x, 0, 0)))
    buffers = refreshed_cache().buffers
    scene.frame_set(6)

    assert refreshed_cache().buffers is buffers
    assert sorted(batch.layer for batch in buffers.batches) == ["centers", "colliders"]
    assert span(lines()["awake"]) == pytest.approx(np.array([[-0.5, -0.5, 4.5], [98.5, 0.5, 5.5]]))


def test_playing_a_scene_without_physics_reads_no_object(scene, monkeypatch):
    key(add(body="NONE"), "location", {1: (0, 0, 0), 11: (0, 0, 10)})
    idle, reads = refreshed_cache(), []
    monkeypatch.setattr(draw_cache, "read_ids", reads.append)
    for frame in range(2, 6):
        scene.frame_set(frame)
        assert idle.refresh(scene, bpy.context.view_layer.depsgraph, 0.1, playing=True)

    assert reads == []


def test_disabling_leaves_nothing_behind():
    def ours():
        lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
        every = (handler for each in lists if isinstance(each, list) for handler in each)
        return [each for each in every if each.__module__.startswith("tumble.addon.overlay")]

    add()
    before, kept = ours(), refreshed_cache()
    tumble.addon.unregister()
    assert before
    assert ours() == []
    assert not hasattr(bpy.types, "TUMBLE_PT_overlay")

    tumble.addon.register()
    assert ours() == before
    assert refreshed_cache() is not kept
