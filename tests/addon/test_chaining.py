"""Join Bodies on three or more objects."""

import math
import random

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rope_builder import ring, select
from scene_builder import add, play, world
from tumble.addon import api


def joined(objects, active, **options):
    select(objects[active], *objects)
    assert bpy.ops.tumble.add_joint(**options) == {"FINISHED"}
    empties = sorted(bpy.context.selected_objects, key=lambda obj: obj.name)
    return empties, [
        (objects.index(e.tumble.joint.a), objects.index(e.tumble.joint.b)) for e in empties
    ]


@pytest.mark.parametrize("turns", [0.1, 0.9, 2.5])
def test_beads_are_joined_along_their_line_in_whatever_order_they_were_made(turns):
    count = int(20 * turns) + 2
    beads = {}
    for place in random.Random(1).sample(range(count), count):
        turn = place * math.tau / 20
        at = (math.cos(turn), math.sin(turn), turn / 12)
        beads[place] = add("uv_sphere", "NONE", location=at, scale=(0.3, 0.3, 0.3))
    beads = [beads[place] for place in range(count)]
    empties, pairs = joined(beads, -1)
    assert pairs == [(place, place - 1) for place in range(count - 1, 0, -1)]
    assert {bead.tumble.body.type for bead in beads} == {"ACTIVE"}
    for empty, (a, b) in zip(empties, pairs, strict=True):
        assert_allclose(empty.location, (beads[a].location + beads[b].location) / 2, atol=2e-3)


def test_interlocked_links_turn_where_they_touch_and_hang_whole(scene):
    way = np.array([0.6, 0.8, 0])
    links = [
        ring(location=way * 0.088 * n, rotation_euler=(n % 2 * math.pi / 2, 0, math.atan2(4, 3)))
        for n in range(8)
    ]
    links[0].tumble.body.type = "PASSIVE"
    empties, _ = joined(links, 0)
    assert_allclose(
        [each.location for each in empties], np.outer(np.arange(7) + 0.5, way) * 0.088, atol=1e-3
    )
    assert api.bake(scene).warnings == []
    places = play(*links)[..., :3, 3]
    assert np.linalg.norm(np.diff(places, axis=1), axis=2).max() < 0.089
    assert places[:, -1, 2].min() < -0.5


def test_planks_are_hinged_across_their_bridge(scene):
    way, across = np.array([0.8, 0.6, 0]), np.array([-0.6, 0.8, 0])
    planks = [
        add(
            location=way * 0.3 * n - (0, 0, 0.02 * n * (8 - n)),
            scale=(0.25, 1.5, 0.04),
            rotation_euler=(0, 0, math.atan2(3, 4)),
        )
        for n in range(9)
    ]
    planks[0].tumble.body.type = planks[-1].tumble.body.type = "PASSIVE"
    empties, pairs = joined(planks, 3, type="HINGE")
    assert pairs == [(n, n + 1) for n in range(8)]
    assert_allclose([abs(world(each)[:3, 2] @ across) for each in empties], 1, atol=1e-5)
    api.bake(scene)
    places = play(*planks)[..., :3, 3]
    assert np.abs(places - places[0]).max() < 0.15


def test_one_that_cannot_be_a_body_changes_nothing(scene):
    bpy.ops.object.camera_add()
    objects = [bpy.context.object, add(body="NONE"), add(body="NONE", location=(2, 0, 0))]
    with pytest.raises(api.SceneError, match="cannot be a body"):
        api.chain_bodies(scene, objects[::-1])
    assert len(scene.objects) == 3
    assert objects[1].tumble.body.type == "NONE"
