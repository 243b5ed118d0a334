"""Make Vehicle finds the wheels and the front of any model, and moves nothing."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix
from numpy.testing import assert_allclose

from scene_builder import configure, empty, shot, world
from tumble.addon import api
from tumble.addon.blender import matrices
from tumble.addon.properties.access import components_of, wheels_of
from tumble.solver import VEHICLE_PRESETS
from vehicle_builder import BIKE, CAR, RADIUS, box, car, curve, cylinder, lathe, make, model, road

ARC = np.linspace(0.05, math.pi - 0.05, 12)
RING = np.linspace(0, math.tau, 13)
TYRES = {
    "eight sides": lambda at: cylinder(RADIUS, 0.2, at, sides=8),
    "on a flat": lambda at: cylinder(RADIUS / math.cos(math.pi / 8), 0.2, at, sides=8, phase=0.5),
    "knobbly": lambda at: cylinder(RADIUS, 0.3, at, sides=24, knobs=0.15),
    "as wide as high": lambda at: cylinder(RADIUS, 2 * RADIUS, at),
    "torus": lambda at: lathe(np.array([np.sin(RING), 3 + np.cos(RING)]).T * RADIUS / 4, at),
    "balloon": lambda at: lathe(np.array([-np.cos(ARC), np.sin(ARC)]).T * RADIUS, at),
}
POSES = {
    "plain": Matrix(),
    "turned": Matrix.LocRotScale((5, -3, 2), Euler((0, 0, 2.4)), None),
    "on a slope": Matrix.LocRotScale((5, -3, 2), Euler((0.3, -0.15, 0.6)), None),
    "upside down": Matrix.LocRotScale((0, 0, 5), Euler((0, 3.0, 1)), None),
    "a toy": Matrix.Scale(0.03, 4),
}


def heading():
    """Forward and up in the world."""
    taken = shot()
    vehicle = taken.vehicles[0]
    turn = matrices.from_quaternions(taken.bodies[vehicle.chassis].rotation)
    return np.array([turn @ vehicle.spec.forward, turn @ vehicle.spec.up])


def cylinders():
    taken = shot()
    return [taken.bodies[wheel.body].collider.shape for wheel in taken.vehicles[0].wheels]


def having(role, wheels):
    return [index for index, obj in enumerate(wheels) if getattr(obj.tumble.wheel, role)]


def place(objects, pose, apply=False):
    for obj in objects:
        matrix = pose @ Matrix(world(obj))
        if apply:
            obj.data.transform(matrix)
        obj.matrix_world = Matrix() if apply else matrix


def state():
    return {obj.name: (obj.parent, obj.tumble.body.type) for obj in bpy.data.objects}


@pytest.mark.parametrize("tyre", TYRES)
@pytest.mark.parametrize("apply", [False, True])
def test_any_tyre_is_found_and_rolls_where_it_stands(tyre, apply):
    body, wheels = model([])[0], [TYRES[tyre]((x, y, RADIUS)) for x, y in CAR]
    place([body, *wheels], Matrix.Rotation(0.5, 4, "Z"), apply)
    make(body, *wheels)
    assert set(wheels_of(body)) == set(wheels)
    assert_allclose([each.radius for each in cylinders()], RADIUS, rtol=0.01)
    assert_allclose(heading(), [(math.sin(0.5), -math.cos(0.5), 0), (0, 0, 1)], atol=1e-4)


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize("places", [CAR, BIKE, CAR[2:]], ids=["car", "motorcycle", "trailer"])
def test_any_pose_has_the_same_front(pose, places):
    body, wheels = model(places)
    place([body, *wheels], POSES[pose])
    make(body, *wheels)
    turn = np.array(POSES[pose].to_quaternion().to_matrix())
    assert_allclose(heading(), [-turn[:, 1], turn[:, 2]], atol=1e-4)
    assert having("steered", wheels) == {4: [0, 1], 2: [0] * (places is BIKE)}[len(places)]


def test_other_round_things_ride():
    body, wheels = model()
    others = [
        configure(cylinder(0.18, 0.03, (0.4, -0.4, 1.1)), rotation_euler=(0, 0.5, math.pi / 2)),
        configure(cylinder(RADIUS, 0.2, (0, 2.1, 0.7)), rotation_euler=(0, 0, math.pi / 2)),
        configure(cylinder(RADIUS, 0.2, (0, 1.6, 0.25)), rotation_euler=(0, math.pi / 2, 0)),
        *(cylinder(RADIUS, 0.2, (x, 0, 0.8), name="wheel") for x in (-0.9, 0.9)),
        cylinder(0.04, 1.3, (0, 1.25, RADIUS)),
        cylinder(0.6, 1.5, (0, 0.5, 1.5)),
    ]
    for x in (-0.6, 0.6):
        for radius, length, y, z in ((0.1, 0.05, -2, 0.6), (0.3, 1.2, 0, 0.45), (0.04, 1, 2, 0.2)):
            others.append(cylinder(radius, length, (x, y, z)))
            others[-1].rotation_euler.z = math.pi / 2
    make(body, *wheels, *others)
    assert set(wheels_of(body)) == set(wheels)
    assert set(components_of(body)) == set(others)


def test_a_round_body_and_the_cutters_of_its_arches_are_no_wheels():
    drum, (_, wheels) = cylinder(0.9, 1.2, (0, 0, 1.05)), model()
    cutters = [configure(cylinder(0.4, 0.5, (x, y, RADIUS)), display_type="WIRE") for x, y in CAR]
    assert make(drum, *wheels, *cutters) == drum
    assert set(wheels_of(drum)) == set(wheels)


def test_the_pieces_of_a_wheel_turn_together_but_not_its_calliper():
    body, wheels = model()
    x, y = CAR[2]
    pieces = [
        cylinder(0.27, 0.21, (x, y, RADIUS)),
        cylinder(0.1, 0.02, (x + 0.11, y, RADIUS)),
        box((0.02, 0.02, 0.02), (x + 0.1, y + 0.1, RADIUS)),
        cylinder(RADIUS, 0.2, (x - 0.24, y, RADIUS)),
    ]
    calliper = box((0.05, 0.08, 0.15), (x, y + 0.17, RADIUS))
    make(body, *wheels, *pieces, calliper)
    (tyre,) = set(wheels_of(body)) - {*wheels[:2], wheels[3]}
    assert {tyre, *tyre.children} == {wheels[2], *pieces}
    assert calliper.parent == body
    assert_allclose([each.half_height for each in cylinders()], [0.1, 0.1, 0.22, 0.1], atol=0.01)


def test_nothing_moves_and_removal_gives_the_parents_back():
    root = empty(rotation_euler=(0, 0, 1), scale=(2, 2, 2), location=(1, 2, 3))
    body, wheels = model()
    frame, rim = box((1, 3, 0.1), (0, 0, 0.3)), cylinder(0.2, 0.22, (*CAR[0], RADIUS))
    body.scale = (1, 1.2, 0.7)
    wheels[1].data, wheels[1].scale.x = wheels[0].data, -1
    for obj in (frame, rim, *wheels[1:]):
        obj.parent = root
    for obj, parent in ((body, frame), (wheels[0], rim)):
        obj.parent, obj.matrix_parent_inverse = parent, Matrix.Translation(-parent.location)
    objects = list(bpy.data.objects)
    before, places = state(), [world(obj) for obj in objects]
    make(body, frame, rim, *wheels)
    assert (frame.parent, rim.parent, body.parent) == (body, wheels[0], root)
    assert_allclose([world(obj) for obj in objects], places, atol=1e-5)
    bpy.ops.tumble.remove_vehicle()
    assert state() == before
    assert_allclose([world(obj) for obj in objects], places, atol=1e-5)
    assert not body.tumble.vehicle.enabled
    assert not wheels_of(body)


def test_an_empty_at_the_root_is_the_chassis_of_all_under_it():
    root, (body, wheels) = empty(), model()
    for obj in (body, *wheels):
        obj.parent = root
    assert make(root) == root
    assert (len(shot().vehicles[0].wheels), body.tumble.body.type) == (4, "PART")


@pytest.mark.parametrize("parented", [False, True])
def test_an_active_wheel_is_not_the_chassis(parented):
    body, wheels = model()
    for obj in wheels * parented:
        obj.parent, obj.matrix_parent_inverse = body, Matrix.Translation(-body.location)
    assert make(*wheels, body) == body
    assert set(wheels_of(body)) == set(wheels)


def test_a_selected_road_is_left_out_and_a_curve_is_the_path():
    (body, wheels), ground, path = model(), road(), curve([(0, 0), (0, -9)])
    ground.tumble.body.type = "NONE"
    report = api.make_vehicle(body, [*wheels, ground, path])
    assert (ground.parent, path.parent, body.tumble.vehicle.path) == (None, None, path)
    assert body.tumble.vehicle.speed > 0
    assert '"Road"' in report.warnings[0]


@pytest.mark.parametrize("clue", ["names", "steer"])
def test_the_model_can_say_that_it_faces_the_other_way(clue):
    body, wheels = model()
    for obj in wheels[2:]:
        configure(
            obj, **({"name": "WheelFL"} if clue == "names" else {"rotation_euler": (0, 0, 0.4)})
        )
    make(body, *wheels)
    assert_allclose(heading()[0], (0, 1, 0), atol=1e-5)
    assert having("steered", wheels) == [2, 3]
    bpy.ops.tumble.flip_forward()
    make(body)
    assert_allclose(heading()[0], (0, -1, 0), atol=1e-5)
    assert (having("steered", wheels), having("handbrake", wheels)) == ([0, 1], [2, 3])


def test_cambered_wheels_stand_where_they_were_modelled():
    body, wheels = model()
    for obj in wheels:
        obj.rotation_euler.y = -0.2 * np.sign(obj.location.x)
    make(body, *wheels)
    assert_allclose(heading(), [(0, -1, 0), (0, 0, 1)], atol=1e-5)
    assert_allclose([each.radius for each in cylinders()], RADIUS, rtol=1e-4)


@pytest.mark.parametrize(
    ("places", "steered"),
    [
        ([(0, -1.2), *CAR[2:]], [0]),
        ([*CAR[:2], (0, 1.2)], [0, 1]),
        ([(x, y) for y in (-1.6, 0.8, 1.6) for x in (0.75, -0.75)], [0, 1]),
        ([(x, y) for y in (-2, -1.2, 0.4, 1.2, 2) for x in (0.75, -0.75)], [0, 1, 2, 3]),
    ],
)
def test_the_leading_axles_steer(places, steered):
    body, wheels = car(places)
    assert len(wheels_of(body)) == len(places)
    assert (body.tumble.vehicle.preset, having("steered", wheels)) == ("CAR", steered)


def test_a_tractors_axles_may_differ():
    body, wheels = model(CAR[:2])
    wheels += [cylinder(0.8, 0.4, (x * 1.3, y, 0.8)) for x, y in CAR[2:]]
    make(body, *wheels)
    assert_allclose([each.radius for each in cylinders()], [RADIUS] * 2 + [0.8] * 2, rtol=1e-4)
    assert_allclose(heading()[1], (0, 0, 1), atol=1e-5)


@pytest.mark.parametrize("scale", [0.1, 0.3, 0.6, 0.8, 1.3, 2.0, 3.0, 4.0, 10.0])
@pytest.mark.parametrize("grounded", [False, True])
def test_a_wheel_of_odd_size_is_named(scale, grounded):
    body, wheels = model()
    configure(wheels[2], name="Odd", scale=(scale,) * 3).location.z *= scale if grounded else 1
    before = state()
    with pytest.raises(RuntimeError, match='wheel "Odd" is'):
        make(body, *wheels)
    assert state() == before


def test_a_wheel_of_odd_width_is_named():
    body, wheels = model()
    configure(wheels[1], name="Fat", scale=(2, 1, 1))
    (warning,) = api.make_vehicle(body, wheels).warnings
    assert '"Fat" differs in width' in warning


def test_a_misshapen_or_forgotten_wheel_is_named():
    body, wheels = model()
    configure(wheels[3], name="Oval", scale=(1, 1.5, 1))
    with pytest.raises(api.SceneError, match=r'"Oval" is opposite .* not round'):
        api.make_vehicle(body, wheels)
    (warning,) = api.make_vehicle(body, wheels[:3]).warnings
    assert f'"{wheels[2].name}" has no wheel opposite' in warning


def test_lamps_and_square_wheels_are_no_wheels():
    body, squares = model(sides=4)
    lamps = [cylinder(0.12, 0.05, (x, -2, 0.45)) for x in (-0.5, 0.5)]
    for lamp in lamps:
        lamp.rotation_euler.z = math.pi / 2
    for others in ([], squares, lamps):
        with pytest.raises(api.SceneError, match='No wheels were found for "Body"'):
            api.make_vehicle(body, others)
    assert body.tumble.body.type == "NONE"


def test_small_wheels_under_a_long_body_are_found():
    body, wheels = model(radius=0.1, size=(2.5, 14, 3))
    make(body, *wheels)
    assert set(wheels_of(body)) == set(wheels)


def test_making_it_again_keeps_its_settings():
    body, wheels = car(grip=0.7)
    body.tumble.body.mass, wheels[0].tumble.wheel.driven = 99, False
    before = state()
    make(wheels[1])
    assert (state(), body.tumble.body.mass, having("driven", wheels)) == (before, 99, [1, 2, 3])
    assert body.tumble.vehicle.grip == pytest.approx(0.7)


def test_a_preset_writes_the_values_and_the_driven_wheels():
    body, wheels = car()
    assert 500 < body.tumble.body.mass < 2000
    for name, spec in VEHICLE_PRESETS.items():
        body.tumble.vehicle.preset = name.upper()
        taken = shot().vehicles[0].spec
        assert_allclose([taken.power, taken.frequency], [spec.power, spec.frequency], rtol=1e-6)
        assert taken.tracked == spec.tracked
    body.tumble.vehicle.preset = "MOTORCYCLE"
    assert having("driven", wheels) == [2, 3]
    body.tumble.vehicle.preset = "TRAILER"
    assert having("driven", wheels) == having("steered", wheels) == []
    body.tumble.vehicle.preset = "CAR"
    assert (having("driven", wheels), having("steered", wheels)) == ([0, 1, 2, 3], [0, 1])
