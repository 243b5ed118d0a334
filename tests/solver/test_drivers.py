"""Vehicles that follow a route. Those of one test share a world, which costs no more than one."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from garage import add_bike, add_car, airfield, car_shot, circle, corner, off_route
from staging import G, X, Y, Z, rotate, trace, turn
from tumble.solver import PhysicsError, Route, Track, simulate


def drive(world, seconds, cars, rate=8):
    """(time, car, 4): each place and forward speed."""
    return trace(
        world, seconds, lambda: [[*car.chassis.position, car.forward_speed] for car in cars], rate
    )


def test_it_keeps_to_bends_at_any_speed():
    world, cars, lines = airfield(), [], []
    for place, (radius, speed) in enumerate([(5, 6), (20, 10), (50, 20), (300, 45)]):
        at = (300 * place - 700) * X
        cars.append(add_car(world, at=at, start_speed=speed))
        lines.append(corner(radius, 0.6 * speed) + at)
        cars[-1].follow(Route(lines[-1], slow_for_bends=False), speed)
    seen = drive(world, 3.5, cars)
    assert max(off_route(seen[:, k], line).max() for k, line in enumerate(lines)) < 0.2
    assert_allclose(seen[-1, :, 3], (6, 10, 20, 45), rtol=0.01)


def test_it_laps_a_closed_route_with_the_lock_that_geometry_says():
    world = airfield()
    slow, quick = add_car(world, start_speed=3), add_car(world, at=50 * X, start_speed=5.5)
    bike = add_bike(world, at=-50 * X, start_speed=7)
    slow.follow(Route(circle(10), closed=True), 3)
    quick.follow(Route(np.roll(circle(5), -40, 0) + 50 * X, closed=True), 5.5)
    bike.follow(Route(circle(12) - 50 * X, closed=True), 7)
    seen = drive(world, 4.5, [quick, bike])
    assert math.degrees(slow.wheel_states["steer"][:2].mean()) == pytest.approx(14.1, abs=0.4)
    assert off_route(seen[:, 0][:, :3] - 50 * X, circle(5), closed=True).max() < 0.25
    assert seen[-1, 0, 3] == pytest.approx(5.5, rel=0.01)
    assert off_route([bike.wheel_states["point"].mean(0) + 50 * X], circle(12), closed=True) < 0.1


def test_it_joins_a_route_turning_round_if_need_be_and_stops_at_its_end():
    world, line = airfield(), np.array([(0, 30, 0), (0, -22, 0)])
    starts = [((0, 0, 0), 0), ((3, -3, 0), math.pi), ((-8, 0, 0), 0.5)]
    cars = []
    for place, (at, heading) in enumerate(starts):
        shift = 100 * place * X
        cars.append(add_car(world, at=shift + at, rotation=turn(Z, heading)))
        cars[-1].follow(Route(line + shift), 9)
    seen = drive(world, 9.5, cars, rate=2)
    assert seen[..., 1].max() < 1  # None goes back to the route's start.
    assert_allclose(seen[-1, :, :2], [(0, -22), (100, -22), (200, -22)], atol=0.15)
    assert all(car.chassis.asleep for car in cars)


def test_a_negative_speed_goes_tail_first_whichever_way_the_route_was_drawn():
    world = airfield()
    lines = [[(0, 30, 0), (0, -30, 0)], [(0, 0, 0), (0, 30, 0)], [(0, -30, 0), (0, 30, 0)]]
    cars = [add_car(world, at=(20 * place + 0.5) * X) for place in range(3)]
    for place, (car, line) in enumerate(zip(cars, lines, strict=True)):
        car.follow(Route(line + 20 * place * X), -4)
    seen = drive(world, 3.5, cars, rate=2)[-1]
    assert_allclose(seen[:, 0], (0, 20, 40), atol=0.05)
    assert_allclose(seen[:, 3], -4, rtol=0.01)
    assert all(rotate(car.chassis.rotation, Y) @ Y > 0.99 for car in cars)
    cars[0].speed = 4
    world.step(1.5)
    assert cars[0].forward_speed > 3


def test_it_slows_for_a_bend_unless_told_not_to():
    world, line = airfield(), corner(8, 25)
    careful, reckless = (add_car(world, at=200 * k * Y, start_speed=16) for k in (0, 1))
    careful.follow(Route(line), 16)
    reckless.follow(Route(line + 200 * Y, slow_for_bends=False), 16)
    seen = drive(world, 4, [careful, reckless])
    assert seen[1:, 0, 3].min() == pytest.approx(math.sqrt(0.6 * 1.1 * G * 8), rel=0.08)
    assert off_route(seen[:, 0], line).max() < 0.2
    assert off_route(seen[:, 1], line + 200 * Y).max() > 2


def test_control_passes_from_the_route_to_the_keys():
    shot = car_shot(1.5, 24, start_speed=8, route=Route(circle(12), closed=True), speed=8)
    shot.tracks.append(Track("vehicle", 0, "follow_path", np.arange(37) < 18))
    steer = simulate(shot).wheels["steer"][:, 0]
    assert steer[18] > 0.15
    assert (steer[21:] == 0).all()


def test_a_route_of_no_length_is_refused():
    car = add_car(airfield())
    with pytest.raises(PhysicsError, match="Vehicle 1: the path has no length"):
        car.follow(Route([(0, 0, 0), (0, 0, 5)]))
