"""Parts, and colliders placed by hand."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import (
    add,
    baked_path,
    configure,
    empty,
    floor,
    joint,
    key,
    play,
    shot,
    shot_body,
)
from tumble.addon import api
from tumble.addon.bake.scene_check import read_scene
from tumble.solver import Box3, Cylinder, World3


def test_nested_parts_add_their_own_shape_mass_and_surface():
    host = add(location=(0, 0, 5), rotation_euler=(0, 0, math.pi / 2))
    arm = add(body="PART", parent=empty(parent=host), location=(2, 0, 0))
    hand = add("uv_sphere", "PART", parent=arm, location=(2, 0, 0))
    arm.tumble.body.density = 3000
    configure(hand.tumble.body, use_density=False, mass=1000)
    configure(hand.tumble.collider, friction=0.25, restitution=0.75)
    add(body="PART", parent=add(body="PASSIVE", parent=host), location=(0, 0, 2))
    (entry,) = shot().bodies
    body = World3().add(entry.collider, entry.body)
    assert body.mass == pytest.approx(5000) == api.mass_of(host)
    assert_allclose(body.center_of_mass, (2, 0, 0), atol=1e-5)
    surfaces = [(part.friction, part.restitution) for part in entry.collider.shape.parts]
    assert surfaces.count((0.25, 0.75)) == 1


def test_a_table_under_an_empty_stands_on_its_legs_over_a_ball():
    floor()
    table = empty(location=(0, 0, 1.3))
    table.tumble.body.type = "ACTIVE"
    add(body="PART", parent=table, scale=(3, 3, 0.2))
    for x in (-1, 1):
        add(body="PART", parent=table, location=(x, 0, -0.7), scale=(0.2, 3, 1))
    ball = add("uv_sphere", location=(0, 0, 0.5))
    assert_allclose(baked_path(table)[-1], (0, 0, 1.2), atol=0.002)
    assert_allclose(play(ball)[-1, 0, :3, 3], (0, 0, 0.5), atol=0.002)


def test_a_part_of_a_passive_body_goes_with_it():
    lift = add(body="PASSIVE")
    key(lift, "location", {1: (0, 0, 0), 24: (0, 0, 0.5)})
    add("plane", "PART", parent=lift, location=(3, 0, 0), scale=(2, 2, 2))
    assert_allclose(baked_path(add(location=(3, 0, 0.5)))[-1], (3, 0, 1), atol=0.005)


def test_a_joint_on_a_part_holds_its_body():
    host = add()
    joint("FIXED", None, add(body="PART", parent=host, location=(2, 0, 0)), (2, 0, 0))
    assert_allclose(baked_path(host)[-1], 0, atol=1e-3)


def test_a_part_with_no_body_is_refused(scene):
    add()
    add(body="PART", name="Orphan", parent=empty())
    with pytest.raises(api.SceneError, match='"Orphan" is a part'):
        api.bake(scene)


def test_a_carried_trigger_is_left_out_with_a_warning(scene):
    host = add()
    add(body="PASSIVE", name="Sensor", parent=host).tumble.collider.trigger = True
    builder = read_scene(scene)
    assert isinstance(builder.shot.bodies[0].collider.shape, Box3)
    assert ['"Sensor"' in warning for warning in builder.warnings] == [True]


def test_a_collider_placed_by_hand_is_what_rests_on_the_floor():
    floor()
    obj = add("monkey", location=(0, 0, 1.6), scale=(2, 2, 2))
    configure(obj.tumble.collider, shape="BOX", use_size=True, size=(2, 0.5, 3))
    configure(obj.tumble.collider, offset=(0, 0, -0.5), rotation=(math.pi / 2, 0, 0))
    assert baked_path(obj)[-1, 2] == pytest.approx(1.5, abs=0.002)
    assert api.mass_of(obj) == pytest.approx(24000)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_turned_collider_is_mirrored_with_its_object(mirror):
    floor()
    ramp = add(body="PASSIVE", location=(0, 0, 2), scale=(mirror, 1, 1))
    configure(ramp.tumble.collider, use_size=True, size=(8, 2, 0.1), rotation=(0, 0.3, 0))
    assert baked_path(add("uv_sphere", location=(0, 0, 2.6)))[-1, 0] * mirror > 0.5


def test_a_size_starts_from_the_bounds_and_gives_an_empty_a_shape():
    obj, bare = add("cylinder"), empty()
    obj.tumble.collider.use_size = True
    assert_allclose(obj.tumble.collider.size, 2, atol=1e-6)
    for each in (obj, bare):
        each.tumble.body.type = "ACTIVE"
        configure(each.tumble.collider, shape="CYLINDER", use_size=True, size=(1, 1, 3))
        shape = shot_body(each).collider.shape
        assert isinstance(shape, Cylinder)
        assert np.allclose((shape.radius, shape.half_height), (0.5, 1.5))
