"""Wheels that share an object are given one each, and Remove joins them again."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import configure, play
from tumble.addon import api
from tumble.addon.authoring.object_meshes import object_mesh
from tumble.addon.properties.access import wheels_of
from vehicle_builder import CAR, RADIUS, cylinder, lathe, make, model, road, select


def mirrored(places=CAR[::2], axes=(True, False, False)):
    body, wheels = model(places)
    caps = [cylinder(0.15, 0.05, (x + 0.1, y, RADIUS)) for x, y in places]
    for obj in (*wheels, *caps):
        configure(obj.modifiers.new("Mirror", "MIRROR"), mirror_object=body, use_axis=axes)
    wheels[0].modifiers.new("Bevel", "BEVEL").width = 0.01
    return body, [*wheels, *caps]


def joined_with_shafts():
    body, wheels = model()
    for y, pair in ((-1.25, wheels[:2]), (1.25, wheels[2:])):
        select(cylinder(0.04, 1.5, (0, y, RADIUS)), *pair)
        bpy.ops.object.join()
    return body, [obj for obj in bpy.data.objects if obj != body]


def all_four_mirrored():
    return mirrored(CAR[:1], (True, True, False))


def looks():
    """How many corners show, and their spread about the origin."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    points = np.concatenate([object_mesh(obj, depsgraph).points for obj in bpy.data.objects])
    return [len(points), *np.abs(points).mean(axis=0)]


def state():
    shown = {
        obj.name: (obj.data, obj.parent, [(m.show_viewport, m.show_render) for m in obj.modifiers])
        for obj in bpy.data.objects
    }
    return shown, set(bpy.data.meshes)


@pytest.mark.parametrize("build", [mirrored, all_four_mirrored, joined_with_shafts])
def test_it_looks_the_same_and_remove_gives_all_back(build):
    body, parts = build()
    before, look = state(), looks()
    make(body, *parts)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    hubs = sorted(object_mesh(obj, depsgraph).middle.round(3).tolist() for obj in wheels_of(body))
    assert_allclose(hubs, sorted([x, y, RADIUS] for x, y in CAR), atol=1e-3)
    assert_allclose(looks(), look, rtol=1e-5)
    make(body)
    api.remove_vehicle(body)
    assert state() == before


def test_each_front_wheel_steers_about_its_own_hub(scene):
    scene.frame_end = 12
    body, parts = mirrored()
    road()
    make(body, *parts).tumble.vehicle.steering = 1
    assert "Bevel" in parts[0].modifiers
    api.bake(scene)
    front = [obj for obj in wheels_of(body) if obj.tumble.wheel.steered]
    assert [len(obj.children) for obj in front] == [1, 1]
    poses = play(*front)
    assert (poses[-1, :, 1, 0] > 0.4).all()
    hubs = [np.mean([vertex.co.to_4d() for vertex in obj.data.vertices], axis=0) for obj in front]
    assert_allclose(*np.einsum("fwij,wj->fwi", poses[[0, -1]], hubs), atol=0.02)


def test_a_refusal_leaves_them_joined():
    body, parts = mirrored(CAR[:1])
    parts += [cylinder(RADIUS * size, 0.2, (x, 1.25, RADIUS)) for x, size in ((1, 1), (-1, 0.6))]
    before = state()
    with pytest.raises(api.SceneError, match="times the size"):
        api.make_vehicle(body, parts)
    assert state() == before


def test_two_wheels_in_one_skin_are_named():
    body, _ = model([])
    half = [(0.9, RADIUS), (0.7, RADIUS), (0.7, 0.03)]
    profile = [(-x, radius) for x, radius in half] + half[::-1]
    axles = [lathe(profile, (0, y, RADIUS), name="Axle") for y in (-1, 1)]
    with pytest.raises(api.SceneError, match=r'"Axle.*" holds both wheels'):
        api.make_vehicle(body, axles)
