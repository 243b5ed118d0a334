"""Drifts, jumps, loops and walls, the air, and tracks."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from garage import (
    add_car,
    add_tank,
    add_vehicle,
    airfield,
    circle,
    drive_log,
    off_route,
    ramp,
    surface,
    wheel_collider,
)
from staging import G, X, Y, Z, rotate, trace, turn
from tumble.solver import (
    VEHICLE_PRESETS,
    Body3,
    Box3,
    Collider3,
    Route,
    Vehicle3,
    Wheel,
    World3,
)


@pytest.mark.parametrize("preset", ["car", "sports_car", "truck", "buggy", "motorcycle"])
@pytest.mark.parametrize(("speed", "side"), [(6, 1), (14, -1)])
def test_it_holds_a_drift_round_a_circle_and_comes_out_of_it(preset, speed, side):
    vehicle, line = add_vehicle(airfield(), preset, start_speed=6), circle(15) * (side, 1, 1)
    vehicle.follow(Route(line, closed=True), speed)
    vehicle.drift_angle = math.radians(30) * side
    _, places, _, wheels = drive_log(vehicle, 8)
    nose, outward = rotate(vehicle.chassis.rotation, -Y), places[-1] - 15 * side * X
    inward = -nose[:2] @ outward[:2] / np.linalg.norm(outward[:2])
    assert math.degrees(math.asin(inward)) == pytest.approx(30, abs=3)
    assert off_route(places, line, closed=True).max() < 0.6
    assert wheels["steer"][-1, 0] * side < -0.25
    assert wheels["skid"][-1, -1] > 0.5 > wheels["skid"][-1, 0]
    vehicle.drift_angle = 0
    drives, _, _, wheels = drive_log(vehicle, 3)
    assert drives["stray"].max() < 0.6
    assert wheels["skid"][-1].max() == 0


def test_a_drift_against_the_bend_gives_way_to_the_route():
    car = add_car(airfield(), start_speed=9)
    car.follow(Route(circle(15), closed=True), 9)
    car.drift_angle = -0.5
    drives, _, _, _ = drive_log(car, 5)
    assert drives["stray"].max() < 0.3


@pytest.mark.parametrize("preset", ["car", "motorcycle"])
def test_levelled_in_the_air_it_lands_square_on_a_slope(preset):
    slope = turn(X, 0.3)
    for control in 0, 1:
        (world := World3()).add(Collider3(Box3((100, 100, 1))), position=-16 * Z, rotation=slope)
        vehicle = add_vehicle(world, preset, start_speed=12)
        for body in vehicle.chassis, *vehicle.wheels:
            body.angular_velocity = (-1.5, 0.5, 0.3)
        vehicle.air_control = control
        while not (vehicle.wheel_states["load"].any() or world.time > 2.3):
            world.step(1 / 60)
        square = rotate(vehicle.chassis.rotation, Z) @ rotate(slope, Z)
        assert square > 0.995 if control else square < 0.9


def test_air_drag_slows_it_as_the_square_of_its_speed():
    car = add_car(airfield(), start_speed=40, air_drag=0.1, rolling_drag=0)
    car.world.step(4)
    drag = 0.1 * G / (100 / 3.6) ** 2 / 1.03  # Its wheels' spin must be slowed too.
    assert car.forward_speed == pytest.approx(40 / (1 + drag * 40 * 4), rel=0.005)


def test_downforce_loads_the_tyres_and_lets_the_driver_corner_faster():
    car = add_car(airfield(), start_speed=100 / 3.6, downforce=0.5, rolling_drag=0)
    car.world.step(3)
    assert car.wheel_states["load"].sum() == pytest.approx(1.5 * 1200 * G, rel=0.02)
    car.follow(Route(circle(60, 400), closed=True))
    lift = 0.66 * 0.5 * G / (100 / 3.6) ** 2
    assert car.plan["speed"].mean() == pytest.approx(
        math.sqrt(0.66 * G / (1 / 60 - lift)), rel=0.02
    )


@pytest.mark.parametrize("preset", ["car", "motorcycle"])
def test_it_follows_a_route_round_a_loop(preset):
    angle = np.linspace(0, math.tau, 120)
    aside = 7 * (angle - np.sin(angle)) / math.tau
    middle = np.column_stack([aside, -50 - 10 * np.sin(angle), 10 - 10 * np.cos(angle)])
    (world := airfield()).add(surface(np.stack([middle - 3 * X, middle + 3 * X], 1)))
    vehicle = add_vehicle(world, preset, start_speed=26)
    vehicle.follow(Route([(0, 0, 0), *middle, (7, -200, 0)]), 26)
    drives, places, upright, wheels = drive_log(vehicle, 7)
    assert places[:, 2].max() > 19
    assert upright.min() < -0.99 < 0.99 < upright[-1]
    assert drives["stray"].max() < 0.3
    assert wheels["load"].sum(1).min() > 0


def test_it_climbs_the_wall_of_a_bowl():
    tilt = np.linspace(0, 1.4, 20)
    radii = np.array([1, *(14 + 6 * np.sin(tilt)), 20.6])
    heights = np.array([0, *(6 - 6 * np.cos(tilt)), 9])

    def around(angle, radius, height):
        ring = 13 - radius * np.cos(angle), -radius * np.sin(angle), height + 0 * angle
        return np.stack(ring, -1)

    (world := World3()).add(surface(around(np.linspace(0, math.tau, 160)[:, None], radii, heights)))
    angles = np.linspace(0, 4 * math.tau, 900)
    across = np.append(0, np.hypot(np.diff(radii), np.diff(heights)).cumsum())
    out = 12 + 10.5 * np.clip(angles / (2 * math.tau), 0, 1)
    car = add_car(world, start_speed=9)
    line = around(angles, np.interp(out, across, radii), np.interp(out, across, heights))
    car.follow(Route(line), 20)
    drives, _, upright, _ = drive_log(car, 18)
    assert upright[-1] < 0.2
    assert drives["stray"].max() < 0.3


def test_a_tank_rests_as_built_turns_on_the_spot_and_counts_its_tracks():
    tank = add_tank(airfield())
    tank.world.step(1)
    assert_allclose(tank.chassis.position, Z, atol=0.005)
    tank.steering = 1
    tank.world.step(4)
    assert_allclose(tank.chassis.position, Z, atol=0.05)
    assert tank.chassis.angular_velocity[2] > 0.5
    assert not tank.wheel_states["steer"].any()
    before, start = tank.drive_state, tank.chassis.position
    assert before["right_track"] == pytest.approx(-before["left_track"], rel=0.01)
    tank.steering, tank.brake = 0, 1
    tank.world.step(2)
    assert tank.chassis.asleep
    before, tank.brake, tank.throttle = tank.drive_state, 0, 1
    tank.world.step(4)
    gone = np.linalg.norm(tank.chassis.position - start)
    assert gone > 20
    for side in "left_track", "right_track":
        assert tank.drive_state[side] - before[side] == pytest.approx(gone, rel=0.02)


def test_a_tank_climbs_a_step_over_twice_as_high_as_its_wheels_radius():
    (world := airfield()).add(Collider3(Box3((5, 20, 0.45))), position=(0, -25, 0.45))
    tank = add_tank(world)
    tank.throttle = 0.4
    world.step(5)
    assert tank.chassis.position[1] < -9
    assert tank.chassis.position[2] == pytest.approx(1.9, abs=0.03)


def test_a_tank_in_2d_has_one_track_which_steering_leaves_alone():
    def path(steering):
        world, side_on, wheels = World3(plane="XZ"), turn(Z, math.pi / 2), []
        world.add(Collider3(Box3((50, 50, 1))), position=-Z)
        hull = world.add(Collider3(Box3((1, 2, 0.3))), Body3(3000), position=Z, rotation=side_on)
        for x in -2, -0.7, 0.7, 2:
            pose = {"position": (x, 0, 0.4), "rotation": side_on}
            wheels.append(Wheel(world.add(wheel_collider(0.4, 0.3), Body3(50), **pose)))
        tank = Vehicle3(world, hull, wheels, VEHICLE_PRESETS["tracked"])
        tank.throttle, tank.steering = 1, steering
        return trace(world, 2, lambda: hull.position)

    assert path(0)[-1, 0] > 2
    assert_allclose(path(1), path(0), atol=1e-6)


def test_a_tank_turns_round_on_the_spot_to_join_its_route():
    tank = add_tank(airfield())
    tank.follow(Route([(0, -5, 0), (0, 30, 0)]), 5)
    _, places, _, _ = drive_log(tank, 14)
    assert abs(places[:, 0]).max() < 1
    assert_allclose(places[-1, :2], (0, 30), atol=0.2)


def test_a_ramp_under_one_side_rolls_it_over_unless_it_is_levelled():
    for control in 0, 1:
        (world := airfield()).add(ramp(30, 6, 0.9, sides=(0.1, 3)))
        car = add_car(world, start_speed=20)
        car.air_control = control
        _, _, upright, _ = drive_log(car, 5)
        assert (upright.min() > 0.4) == bool(control)


def test_a_nose_that_scrapes_a_tight_loop_does_not_wedge_in_it():
    angle = np.linspace(0, math.tau, 64)
    aside = 7 * (angle - np.sin(angle)) / math.tau
    middle = np.column_stack([aside, -50 - 6.5 * np.sin(angle), 6.5 - 6.5 * np.cos(angle)])
    (world := airfield()).add(surface(np.stack([middle - 3 * X, middle + 3 * X], 1)))
    car = add_car(world, start_speed=23)
    car.follow(Route([(0, 0, 0), *middle, (7, -200, 0)]), 23)
    drives, _, upright, _ = drive_log(car, 6)
    assert drives["stray"].max() < 0.3
    assert upright.min() < -0.99 < 0.99 < upright[-1]


def test_it_keeps_its_speed_up_for_a_coarse_wall_that_twists_up_quickly():
    angle = np.linspace(0, 4.5, 58)
    bank = np.radians(75) * np.clip(np.minimum(angle, 4.5 - angle) / 1.4, 0, 1)
    bank = (np.radians(75) * (1 - np.cos(bank * 180 / 75)) / 2)[:, None]
    outward = -np.cos(angle)[:, None] * X - np.sin(angle)[:, None] * Y
    across = np.cos(bank) * outward + np.sin(bank) * Z
    middle = 22 * (X + outward) + 4 * np.sin(bank) * Z - 30 * Y
    (world := airfield()).add(surface(np.stack([middle - 4 * across, middle + 4 * across], 1)))
    car = add_car(world, start_speed=15)
    car.follow(Route([(0, 0, 0), *middle]), 20)
    drives, _, upright, _ = drive_log(car, 6)
    assert upright.min() == pytest.approx(math.cos(math.radians(75)), abs=0.1)
    assert drives["speed"][upright < 0.5].min() > 14
    assert drives["stray"].max() < 0.6
