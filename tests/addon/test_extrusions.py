"""Extruded outlines are cut along their own sides, so modelled gears turn."""

import json
import math
import sys

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from gear_builder import MODULE, circle, extruded, gear_outline, gear_pair
from scene_builder import add, configure, joint, play, shot, shot_body
from tumble.addon import api
from tumble.addon.blender.polygons import sides_of, winding_numbers
from tumble.solver import PlacedShape3, World3
from tumble.solver.shots.run import Run

SNAIL = (1 + np.linspace(0, 0.7, 100)) * np.exp(1j * np.linspace(0, math.tau, 100))
RATCHET = np.outer(circle(1, count=30), (1, 0.9)).ravel()


@pytest.fixture(autouse=True)
def without_the_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "coacd", None)


def angles(scene, hinges):
    frames = range(1, scene.frame_end + 1)
    return np.array([[api.read_joint(scene, each, at).angle for at in frames] for each in hinges])


@pytest.mark.parametrize(
    ("kind", "teeth", "options"),
    [
        *((kind, (12, 24), {}) for kind in ("involute", "trapezoid", "square", "pointed", "round")),
        ("involute", (20, 70), {}),
        ("involute", (12, 24), {"holes": True, "hub": 0.1}),
        ("trapezoid", (12, 24), {"bevel": 0.006, "holes": True, "tilt": (0.3, 0.5, 0.2)}),
        ("involute", (12, 24), {"twist": 3}),
    ],
    ids=str,
)
def test_gears_keep_their_ratio_over_ten_turns(scene, kind, teeth, options):
    scene.frame_end = 385
    hinges = gear_pair(kind, teeth, speed=4, **options)
    assert api.bake(scene).warnings == []
    first, second = angles(scene, hinges)
    assert first[-1] == pytest.approx(64, rel=0.01)
    assert_allclose(second, -first * teeth[0] / teeth[1], atol=0.25 * math.tau / teeth[1])


@pytest.mark.parametrize("speed", [20, 30, 60, 90])
def test_fast_gears_do_not_drag_on_each_other(scene, speed):
    scene.frame_end = 97
    gear_pair("involute", (12, 24), speed=speed)
    run = Run(shot())
    turns = np.array([[each.total_angle for each in run.world.joints] for _ in run.frames()])
    assert_allclose(turns[-1] - turns[-25], (speed, -speed / 2), rtol=0.02)


def test_gears_turn_in_2d(scene):
    configure(scene.tumble, dimensions="2D", plane="XY")
    scene.frame_end = 97
    hinges = gear_pair("involute", (20, 70), speed=4)
    api.bake(scene)
    assert_allclose(angles(scene, hinges)[:, -1], (16, -16 * 2 / 7), rtol=0.02)


def test_a_pinion_drives_a_rack(scene):
    scene.frame_end, pitch, slope = 49, math.pi * MODULE, math.tan(math.radians(20))
    heights = MODULE * np.array([-1.25, 1, 1, -1.25])
    tooth = (0.24 * pitch - slope * heights) * (-1, -1, 1, 1) + 1j * heights
    teeth = (pitch * np.arange(-15, 15)[:, None] + tooth).ravel()
    rack = extruded([[*teeth, teeth[-1] - 0.1j, teeth[0] - 0.1j]])
    joint("SLIDER", None, rack, rotation=(0, math.pi / 2, 0))
    pinion = extruded([gear_outline("involute", 16) * np.exp(1j * math.pi / 16)])
    pinion.location.y = 8 * MODULE
    joint("HINGE", None, pinion, pinion.location, use_motor=True, motor_speed=2)
    api.bake(scene)
    assert play(rack)[-1, 0, 0, 3] == pytest.approx(4 * 8 * MODULE, rel=0.03)


@pytest.mark.parametrize(
    "loops",
    [[SNAIL], [RATCHET, circle(0.2)[::-1]], [circle(1), gear_outline("involute", 30)[::-1]]],
    ids=["cam", "ratchet", "ring gear"],
)
@pytest.mark.parametrize("depth", [0.006, 0.3, 5])
def test_pieces_fill_an_outline_and_never_stick_out(loops, depth):
    body = shot_body(extruded(loops, depth))
    shape, size = PlacedShape3(body.collider.shape), np.ptp(np.concatenate(loops).real)
    grid = np.random.default_rng(1).uniform(-size / 2, size / 2, (4000, 2))
    is_solid = winding_numbers(sides_of(loops), grid @ (1, 1j)) != 0
    distances = shape.signed_distances(np.pad(grid, ((0, 0), (0, 1))))[0]
    assert distances[~is_solid].min() > -1e-4
    assert distances[is_solid].max() < 0.01 * size
    area = sum((loop.conj() * np.roll(loop, -1)).imag.sum() / 2 for loop in loops)
    assert World3().add(body.collider, body.body).mass == pytest.approx(
        1000 * area * depth, rel=1e-3
    )


def test_bevelled_letters_keep_their_holes_and_their_size(scene):
    bpy.ops.object.text_add()
    text = bpy.context.object
    configure(text.data, body="OB8", extrude=0.1, bevel_depth=0.02)
    text.tumble.body.type, text.tumble.collider.shape = "ACTIVE", "CONCAVE"
    body, world = shot_body(text), World3()
    world.add(body.collider)
    low, high = PlacedShape3(body.collider.shape).bounds()
    assert_allclose(high - low, text.dimensions, atol=5e-3)
    assert world.raycast((0.38, 0.34, 1), (0, 0, -2)) is None


def test_teeth_that_are_loose_boxes_are_a_piece_each(scene):
    teeth = [add(scale=(0.06,) * 3, location=(at.real, at.imag, 0)) for at in circle(1)]
    wheel = add("cylinder", name="Wheel")
    with bpy.context.temp_override(selected_editable_objects=[wheel, *teeth]):
        bpy.ops.object.join()
    wheel.tumble.collider.shape = "CONCAVE"
    assert api.cut_concave(scene) == {"Wheel": 49}


def test_a_low_max_pieces_still_counts(scene):
    extruded([RATCHET]).tumble.concave.max_pieces = 8
    with pytest.raises(api.SceneError, match="coacd"):
        api.cut_concave(scene)


def test_a_gear_that_the_library_once_cut_is_cut_again(scene):
    concave = extruded([RATCHET]).tumble.concave
    assert api.cut_concave(scene) == {"Gear": 31}
    signature, *pieces = json.loads(concave.pieces)
    concave.pieces = json.dumps([[1, *signature[1:]], *pieces[:3]])
    assert api.cut_concave(scene) == {"Gear": 31}
