"""What a pre-roll leaves, and the speed that joined bodies start with."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import flat_builder as flat
from rig_builder import chain
from rigger import make_parts
from scene_builder import add, baked_path, configure, empty, joint, key, play, ragdoll, weight
from tumble.addon import api
from vehicle_builder import car, road


@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize("settings", [{"strength": 1}, {"strength": 0.3}, {"follow": 0.5}])
def test_a_pre_roll_ends_where_a_tail_comes_to_rest(scene, settings, is_flat):
    if is_flat:
        flat.flatten()
    scene.frame_end = 96
    rig = make_parts(chain(6, skin=False), [f"link{each}" for each in range(1, 6)], free=False)
    configure(rig.tumble.ragdoll, **settings)
    api.bake(scene)
    at_rest = play(*rig.pose.bones)[-1, ..., 3]
    scene.frame_end, scene.tumble.output.pre_roll = 6, 4
    api.bake(scene)
    assert np.abs(play(*rig.pose.bones)[..., 3] - at_rest).max() < 0.005


def thrown(obj):
    obj.tumble.body.velocity = (14, 0, 0)


def keyed(obj):
    obj.tumble.body.type = "PASSIVE"
    key(obj, "location", {1: (0, 0, 0), 25: (14, 0, 0)})


def animated(obj):
    keyed(obj)
    configure(obj.tumble.body, type="ACTIVE", animated=True)


def by_parent(obj):
    obj.tumble.body.type, obj.parent = "PASSIVE", empty()
    key(obj.parent, "location", {1: (0, 0, 0), 25: (14, 0, 0)})


@pytest.mark.parametrize(("is_flat", "pre_roll"), [(False, 0), (True, 0), (False, 0.5)])
@pytest.mark.parametrize("move", [thrown, keyed, animated, by_parent])
def test_a_chain_on_a_moving_body_starts_with_its_speed(scene, move, is_flat, pre_roll):
    if is_flat:
        flat.flatten()
    scene.use_gravity, scene.tumble.output.pre_roll = False, pre_roll
    links = [weight(10, location=(0, 0, -1.5 * index)) for index in range(3)]
    for index in (0, 1):
        pin = joint("BALL", *links[index : index + 2], (0, 0, -0.75 - 1.5 * index))
        configure(pin.tumble.joint, use_break_force=True, break_force=100)
    move(links[0])
    wanted = np.outer(np.arange(24) / 24, (14, 0, 0)) + np.array((0, 0, -3))
    assert_allclose(baked_path(links[2]), wanted, atol=1e-3)


@pytest.mark.parametrize("pre_roll", [0, 1])
@pytest.mark.parametrize("is_figure", [False, True])
def test_a_rider_starts_with_his_truck(scene, is_figure, pre_roll):
    scene.tumble.output.pre_roll = pre_roll
    road()
    truck, _ = car(start_speed=14)
    if is_figure:
        rider = ragdoll()
        rider.location, rider.tumble.ragdoll.strength = (0, 0, 1.1), 1
    else:
        rider = weight(70, location=(0, 0, 2))
    bpy.context.view_layer.update()
    seat = joint("FIXED", truck, rider, (0, 0, 2))
    configure(seat.tumble.joint, use_break_force=True, break_force=5000)
    assert api.bake(scene).breaks == []
    places = play(truck, *(rider.pose.bones if is_figure else [rider]))[..., 1, 3]
    assert_allclose((places[2] - places[0]) * 12, -14, rtol=0.02)


@pytest.mark.parametrize("by_bone", [False, True])
def test_a_tail_starts_with_the_rig_that_it_hangs_from(scene, by_bone):
    rig = make_parts(chain(6, skin=False), [f"link{each}" for each in range(1, 6)], free=False)
    scene.use_gravity = False
    key(rig.pose.bones[1] if by_bone else rig, "location", {1: (0, 0, 0), 25: (8, 0, 0)})
    animation = play(*rig.pose.bones)
    api.bake(scene)
    assert_allclose(play(*rig.pose.bones), animation, atol=0.002)


def test_a_body_on_a_turning_one_starts_on_its_circle(scene):
    scene.use_gravity = False
    hub, seat = add(body="PASSIVE"), weight(1, location=(2, 0, 0))
    key(hub, "rotation_euler", {1: (0, 0, 0), 25: (0, 0, 3)})
    # The pull to the middle is 18 N. Starting from rest would take 720.
    joint("FIXED", hub, seat, (2, 0, 0), use_break_force=True, break_force=25)
    assert_allclose(baked_path(seat)[16], (2 * np.cos(2), 2 * np.sin(2), 0), atol=0.002)


def test_a_body_with_a_velocity_of_its_own_keeps_it(scene):
    scene.use_gravity, scene.frame_end = False, 3
    cart, slider = weight(10), weight(1, location=(0, 0, 2))
    thrown(cart)
    slider.tumble.body.velocity = (14, 0, 3)
    joint("SLIDER", cart, slider, (0, 0, 2))
    assert_allclose(baked_path(slider)[2], (14 / 12, 0, 2.25), atol=0.002)
