"""A driver reads the road ahead, gives up speed where it must, and keeps to its marks."""

import math

import numpy as np
import pytest

from garage import (
    add_car,
    add_vehicle,
    airfield,
    car_shot,
    circle,
    corner,
    drive_log,
    off_route,
    ramp,
    surface,
)
from staging import G, X
from tumble.solver import (
    VEHICLE_PRESETS,
    Body3,
    Box3,
    Collider3,
    PhysicsError,
    Route,
    SpeedLimit,
    World3,
    simulate,
)

STRAIGHT = np.array([(0, 0, 0), (0, -300, 0)], float)


def slalom(width, wavelength):
    along = np.linspace(0, 6 * wavelength, 600)
    aside = (
        width * np.sin(along / wavelength * math.tau) * np.clip(2 * along / wavelength, 0, 1) ** 2
    )
    return np.column_stack([aside, -along, 0 * along])


def landscape(height):
    x, y = np.meshgrid(np.arange(-10, 120.0), np.arange(10, -200.0, -1))
    world = World3()
    world.add(surface(np.stack([x, y, height(x, y)], -1)))
    return world


def hump(_x, y):
    """Its top has a radius of 16 m."""
    return 2 * np.exp(-(((y + 60) / 8) ** 2))


@pytest.mark.parametrize("preset", VEHICLE_PRESETS)
def test_every_preset_keeps_to_lines_that_are_too_tight_for_its_speed(preset):
    for line, speed in (slalom(2, 30), 14), (slalom(3, 24), 10), (corner(8, 40), 14):
        vehicle = add_vehicle(airfield(), preset, start_speed=4)
        vehicle.follow(Route(line), speed)
        drives, places, _, _ = drive_log(vehicle, 10)
        assert off_route(places, line).max() < 0.3
        assert drives["along"][-1] > 35
        assert SpeedLimit.BEND in drives["limit"]


@pytest.mark.parametrize("seed", range(6))
def test_it_keeps_to_random_roads_over_hills(seed):
    random = np.random.default_rng(seed)
    bends = np.interp(np.arange(400), np.arange(0, 400, 25), random.uniform(-0.9, 0.9, 16))
    heading = bends * np.clip(np.arange(400) / 40, 0, 1) + np.clip(np.arange(400) / 80, 0, 0.6)
    line = 0.4 * np.column_stack([np.sin(heading), -np.cos(heading), 0 * heading]).cumsum(0)
    waves = random.uniform(6, 12, 2)
    world = landscape(
        lambda x, y: np.clip(-y / 30 - 0.3, 0, 1) * np.sin(y / waves[0]) * np.cos(x / waves[1])
    )
    vehicle = add_vehicle(world, list(VEHICLE_PRESETS)[seed])
    vehicle.follow(Route(line + random.uniform(-4, 4) * np.array([0, 0, 1])), 30)
    drives, _, _, _ = drive_log(vehicle, 12)
    assert drives["stray"].max() < 0.3
    assert drives["along"][-1] > 60


def test_it_stays_down_over_a_crest_that_would_throw_it():
    for slows, flies in (True, False), (False, True):
        car = add_car(landscape(hump), start_speed=22)
        car.follow(Route(STRAIGHT, slow_for_bends=slows), 22)
        drives, _, _, wheels = drive_log(car, 6)
        assert (wheels["load"].sum(1) == 0).any() == flies
        assert (SpeedLimit.CREST in drives["limit"]) == slows
        assert flies or 0.7 < drives["speed"].min() / math.sqrt(16 * G) < 1


def test_it_takes_a_ramp_at_full_speed_unless_it_would_fly_past_a_bend():
    fastest = []
    for line in STRAIGHT, corner(15, 75):
        (world := airfield()).add(ramp(40, 8, 2))
        car = add_car(world, start_speed=20)
        car.follow(Route(line), 20)
        drives, _, _, wheels = drive_log(car, 8)
        assert (wheels["load"].sum(1) == 0).sum() > 20
        assert drives["stray"].max() < 0.3
        fastest.append(drives["allowed"][drives["along"] < 48][-1])
    assert fastest[0] == 20
    assert fastest[1] < 19


def test_it_plans_for_ice_by_the_square_root_of_the_grip():
    speeds = []
    for friction in 0.5, 0.5 / 16:
        world = airfield()
        world.add(Collider3(Box3((30, 20, 0.5)), friction=friction), position=(10, -60, -0.499))
        car = add_car(world, start_speed=14)
        car.follow(Route(corner(15, 50)), 14)
        speeds.append(np.interp(62, car.plan["along"], car.plan["speed"]))
        drives, _, _, _ = drive_log(car, 10)
        assert drives["stray"].max() < 0.3
    assert speeds == pytest.approx(math.sqrt(0.6 * 1.1 * G * 15) * np.array([1, 0.5]), rel=0.03)
    assert SpeedLimit.GRIP in drives["limit"]


@pytest.mark.parametrize("height", [0.1, 0.35])
def test_it_keeps_its_line_over_a_bump_under_one_side(height):
    (world := airfield()).add(ramp(30, 1.5, height, sides=(0.3, 2), back=1.5))
    car = add_car(world, preset="truck", start_speed=14)
    car.follow(Route(STRAIGHT), 14)
    _, places, upright, _ = drive_log(car, 5)
    assert upright.min() < 1 - height**2 / 20
    assert off_route(places, STRAIGHT).max() < 0.3


def test_loose_things_on_the_road_change_no_plan():
    plans = []
    for body in Body3(50), None:
        (world := airfield()).add(ramp(30, 1.5, 0.5, sides=(0.3, 2), back=1.5), body)
        car = add_car(world)
        car.follow(Route(STRAIGHT))
        plans.append(car.plan["speed"][:200].min())
    assert plans[0] > 40 > 20 > plans[1]


def test_it_meets_its_marks_over_two_laps():
    marks = [(4, 0.1), (7, 0.27), (9, 0.4), (20, 1.1)]
    for preset in "car", "truck", "motorcycle":
        vehicle = add_vehicle(airfield(), preset)
        vehicle.follow(Route(circle(25), closed=True), 5, marks=marks)
        drives, places, _, _ = drive_log(vehicle, 24)
        for time, share in marks:
            spot = circle(25, 100)[round(100 * share) % 100]
            assert np.linalg.norm((places[30 * time - 1] - spot)[:2]) < 0.5
        assert drives["speed"][-1] == pytest.approx(5, rel=0.02)


def test_it_waits_between_two_marks_at_one_place_and_takes_a_run_at_a_hard_one():
    car = add_car(airfield())
    car.follow(Route(STRAIGHT), marks=[(5, 0.1), (7, 0.1), (15, 0.2), (18, 0.35), (24, 0.5)])
    drives, places, _, _ = drive_log(car, 26)
    along = -places[np.array([5, 7, 15, 18, 24, 26]) * 30 - 1, 1]
    assert along == pytest.approx([30, 30, 60, 105, 150, 150], abs=0.5)
    assert abs(drives["speed"][6 * 30]) < 0.05


def test_a_mark_that_is_out_of_reach_does_not_cost_the_next():
    car = add_car(airfield())
    car.follow(Route(STRAIGHT), 10, marks=[(2, 0.3), (12, 0.5)])
    _, places, _, _ = drive_log(car, 12)
    assert -places[59, 1] == pytest.approx(0.5 * 4.5 * 2**2, rel=0.1)
    assert -places[-1, 1] == pytest.approx(150, abs=0.5)


def test_a_shot_has_its_marks_on_frames_whatever_the_slow_motion():
    shot = car_shot(
        6, 24, route=Route(STRAIGHT), marks=np.array([(96, 0.03), (144, 0.08)]), speed=5
    )
    shot.time_scale = np.where(np.arange(145) < 48, 0.25, 1.0)
    recording = simulate(shot)
    assert -recording.positions[[96, 144], 0, 1] == pytest.approx([9, 24], abs=0.5)
    assert recording.drives["along"][1:, 0] == pytest.approx(
        -recording.positions[1:, 0, 1], abs=0.05
    )


@pytest.mark.parametrize("marks", [[(2, 0.5), (3, 0.4)], [(2, 1.5)], [(2, math.nan)], [1, 2, 3]])
def test_marks_that_make_no_sense_are_refused(marks):
    with pytest.raises(PhysicsError, match=r"Vehicle 1: .*mark"):
        add_car(airfield()).follow(Route(STRAIGHT + X), marks=marks)


def test_it_can_start_no_faster_than_its_plan():
    bike = add_vehicle(airfield(), "motorcycle", start_speed=20)
    bike.follow(Route(circle(15), closed=True, limits_start=True), 20)
    drives, _, _, _ = drive_log(bike, 3)
    assert drives["speed"][0] == pytest.approx(math.sqrt(0.6 * 1.1 * G * 15), rel=0.05)
    assert drives["stray"].max() < 0.3


@pytest.mark.parametrize("speed", [4, 30])
def test_started_on_its_path_it_sets_off_at_the_speed_that_its_first_mark_takes(speed):
    car = add_car(airfield(), start_speed=speed)
    car.follow(Route(STRAIGHT, limits_start=True), speed, marks=[(2, 0.1)])
    drives, places, _, _ = drive_log(car, 2)
    assert drives["speed"][0] == pytest.approx(15, rel=0.02)
    assert -places[-1, 1] == pytest.approx(30, abs=0.5)
