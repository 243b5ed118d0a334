"""Suspension, tyres, engine and brakes against closed forms."""

import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from garage import RADIUS, add_bike, add_car, airfield, car_shot, mesh_road
from staging import G, X, Y, Z, add_box, period, rotate, trace, turn, use_soft_step, with_slope
from tumble.solver import (
    VEHICLE_PRESETS,
    BallJoint3,
    Body3,
    Box3,
    Collider3,
    PhysicsError,
    Sphere,
    Track,
    Vehicle3,
    VehicleSpec,
    Wheel,
    World3,
    kinematic3,
    simulate,
    wheel_collider,
)
from tumble.solver.algebra import rotations

TEN_WHEELS = {
    "places": [(side * 0.9, y) for y in (-3, -1.9, 1, 2, 3) for side in (1, -1)],
    "mass": 12000.0,
    "half": (1, 4, 0.35),
}
TRAILER = {"places": [(0.75, 0.4), (-0.75, 0.4)], "mass": 800.0, "half": (0.8, 1.2, 0.35)}


def lean(vehicle):
    """To the left, in radians."""
    return -math.asin(rotate(vehicle.chassis.rotation, X)[2])


def hitch_trailer(world, car):
    trailer = add_car(world, at=car.chassis.position * (1, 1, 0) + 4.5 * Y, build=TRAILER)
    world.add_joint(BallJoint3(car.chassis, trailer.chassis, 2.2 * Y, -2.3 * Y))
    return trailer


def test_every_vehicle_rests_as_it_was_built_and_sleeps():
    world = airfield()
    uneven = {"places": [(0.7, -0.6), (-0.7, -0.6), (0.9, 1.7), (-0.6, 1.7)]}
    builds = [{}, uneven, TEN_WHEELS, {"places": [(0, -1), (0.7, 1), (-0.7, 1)]}]
    cars = [add_car(world, at=20 * X * place, build=build) for place, build in enumerate(builds)]
    cars += [hitch_trailer(world, cars[0]), add_bike(world, at=-20 * X)]
    cars += [
        add_car(world, at=20 * Y * (k + 1), preset=name) for k, name in enumerate(VEHICLE_PRESETS)
    ]
    places = trace(world, 0.75, lambda: [each.position for each in world.entities], rate=12)
    assert np.abs(places - places[0]).max() < 1e-4
    assert all(car.chassis.asleep for car in cars)
    assert cars[0].wheel_states["load"].sum() + cars[4].wheel_states["load"].sum() == pytest.approx(
        2000 * G, rel=1e-3
    )


def test_the_bounce_is_as_set_at_any_mass():
    world = airfield()
    cases = [(500, 1.5), (5000, 1.5), (1200, 2.5)]
    cars = [
        add_car(world, at=9 * X * k, build={"mass": mass}, frequency=hertz, damping_ratio=0.1)
        for k, (mass, hertz) in enumerate(cases)
    ]
    for car in cars:
        car.chassis.velocity = -0.4 * Z
    heights = trace(world, 1.75, lambda: [car.chassis.position[2] - 0.5 for car in cars], rate=120)
    assert_allclose([1 / period(each, 120) for each in heights.T], [1.5, 1.5, 2.5], rtol=0.02)
    first, second = -heights[:60, 0].min(), heights[:80, 0].max()
    assert second / first == pytest.approx(math.exp(-0.1 * math.pi), rel=0.06)


def test_an_anti_roll_bar_stiffens_roll_by_its_share():
    world = airfield()
    cars = [add_car(world, at=9 * X * k, anti_roll=bar) for k, bar in enumerate((0.0, 1.0))]
    for _ in range(90):
        for car in cars:
            car.chassis.add_torque(-600 * Y)
        world.step(1 / 60)
    stiffness = 1128 * (math.tau * 1.5) ** 2 * 0.75**2
    crown = 0.1**2 / (2 * 0.015 * RADIUS)
    toppling = (1128 * 0.5 + 72 * RADIUS - 1200 * crown) * G
    # A bar of 1 adds a spring's stiffness for each wheel's travel and for its mate's.
    wanted = [600 / (stiffness * share - toppling) for share in (1, 3)]
    assert_allclose([abs(lean(car)) for car in cars], wanted, rtol=0.1)


def test_the_engine_gives_its_acceleration_then_its_power_up_to_the_top_speed():
    world = airfield()
    specs = [{}, {"start_speed": 30}, {"top_speed": 4}, {}]
    cars = [add_car(world, at=9 * X * k, rolling_drag=0, **spec) for k, spec in enumerate(specs)]
    for car, throttle in zip(cars, (1, 1, 1, -0.5), strict=True):
        car.throttle = throttle
    world.step(2)
    share = 1200 / (1200 + 72 / 2)  # The wheels must be spun up too.
    wanted = [9 * share, math.sqrt(30**2 + 2 * 90 * 2 * share), 4, -4.5 * share]
    assert_allclose([car.forward_speed for car in cars], wanted, rtol=0.015)
    assert_allclose([car.chassis.position[0] for car in cars], (0, 9, 18, 27), atol=1e-3)


@pytest.mark.parametrize("rate", [24, 25])
def test_at_speed_the_axles_are_steady_and_the_wheels_roll(rate):
    recording = simulate(car_shot(1.0, rate, start_speed=50))
    axles = rotations.rotate(recording.rotations[:, 1:5].T, X[:, None, None])
    assert np.degrees(np.abs(axles[1:]).max()) < 0.01
    distance = -recording.positions[:, 0, 1]
    assert_allclose(recording.wheels["spin"].T * RADIUS, [distance] * 4, rtol=1e-3, atol=1e-9)
    turned = rotations.from_rotation_vector(np.outer(X, recording.wheels["spin"][:, 0]))
    assert np.abs(rotations.turn_between(turned, recording.rotations[:, 1].T)).max() < 1e-3


def test_whole_turns_are_counted_when_a_tick_holds_more_than_half_of_one():
    world = airfield()
    car = add_car(world, start_speed=150)
    world.step(0.2)
    assert_allclose(car.wheel_states["spin"] * RADIUS, -car.chassis.position[1], rtol=1e-3)


def test_the_seams_of_a_mesh_are_not_felt():
    world = mesh_road(25)
    car = add_car(world, start_speed=30)
    seen = trace(world, 0.6, lambda: [wheel.position[2] for wheel in car.wheels], rate=120)
    assert np.abs(seen - RADIUS).max() < 2e-5
    assert car.forward_speed == pytest.approx(30 - 0.6 * 0.015 * G, abs=0.01)


def test_brakes_stop_sooner_at_the_peak_of_grip_than_in_a_skid():
    world = airfield()
    cars = [
        add_car(world, at=9 * X * k, start_speed=15, braking=braking, anti_lock=anti_lock)
        for k, (braking, anti_lock) in enumerate([(5, True), (40, True), (40, False)])
    ]
    for car in cars:
        car.brake = 1
    world.step(0.4)
    before = np.array([car.forward_speed for car in cars])
    world.step(0.4)
    slowing = (before - [car.forward_speed for car in cars]) / 0.4

    def limit(front, rear):
        """From the axles' frictions, as the weight shifts forward."""
        return G * (front + rear) / 2 / (1 - (front - rear) * 0.49 / 2.5)

    front, rear = 0.93 * 1.1, 1.1
    held_back = 0.012 / (0.012 + 0.006) * (1 + 0.006 / 0.12)  # The rear's anti-lock, on its curve.
    wanted = [5, limit(front, held_back * rear), limit(0.8 * front, 0.8 * rear)]
    assert_allclose(slowing, wanted, rtol=0.03)
    assert slowing[1] > 1.1 * slowing[2]
    assert_allclose([car.wheel_states["skid"].min() for car in cars], (0, 0, 1), atol=0.05)
    world.step(2.5)
    assert_allclose([car.forward_speed for car in cars], 0, atol=1e-3)


def test_hard_braking_in_a_fast_bend_does_not_spin_it():
    world = airfield()
    car = add_car(world, start_speed=50)
    car.steering = 0.03
    world.step(0.5)
    car.brake = 1
    world.step(1.5)
    assert abs(car.chassis.velocity @ rotate(car.chassis.rotation, X)) < 0.5


def test_a_frozen_vehicle_starts_at_speed_when_it_thaws():
    world = airfield()
    car = add_car(world, start_speed=10)
    for frozen in (True, False):
        for part in (car.chassis, *car.wheels):
            part.frozen = frozen
        world.step(0.1)
    assert car.chassis.position[1] == pytest.approx(-1, abs=0.01)


def test_tyres_grip_less_on_ice():
    world = airfield()
    world.entities[0].friction = 0.02
    car = add_car(world, start_speed=10, anti_lock=False)
    car.brake = 1
    world.step(0.5)
    assert (10 - car.forward_speed) / 0.5 == pytest.approx(0.2 * 0.8 * 1.06 * G, rel=0.04)


@pytest.mark.parametrize(("heading", "pedal"), [(90, "brake"), (0, "brake"), (90, "handbrake")])
def test_it_holds_on_a_slope_and_rolls_away_when_released(heading, pedal):
    slope = math.radians(15)
    world, tilt, downhill, _ = with_slope(slope)
    world.settings = replace(world.settings, sleep_time=0)
    facing = rotations.multiply(np.array(tilt), np.array(turn(Z, math.radians(heading))))
    car = add_car(world, rotation=facing)
    setattr(car, pedal, 1)
    start = car.chassis.position
    rolled = trace(world, 2, lambda: (car.chassis.position - start) @ downhill, rate=2)
    assert np.linalg.norm(car.chassis.position - start) < 0.001
    assert abs(rolled[-1] - rolled[-2]) < 5e-5
    setattr(car, pedal, 0)
    world.step(0.5)
    free = G * (math.sin(slope) - 0.015) * 1200 / 1236 * (heading == 90)
    assert car.forward_speed == pytest.approx(0.5 * free, abs=0.02)


def test_a_braked_vehicle_rides_on_a_moving_deck():
    world = World3()
    deck = world.add(Collider3(Box3((5, 20, 1))), kinematic3(), position=-Z)
    car = add_car(world)
    car.brake = 1
    for step in range(1, 61):
        deck.velocity = -Y * min(step / 10, 4)
        world.step(1 / 30)
    assert car.wheels[0].position[1] - deck.position[1] == pytest.approx(-1.25, abs=0.02)


@pytest.mark.parametrize("speed", [2, 20])
def test_a_tyre_rides_over_a_kerb_on_its_real_shape(speed):
    world = airfield()
    world.add(Collider3(Box3((5, 50, 0.05))), position=(0, -51.8, 0.05))
    car = add_car(world, start_speed=speed)
    car.throttle = 0.6
    _, y, z = trace(world, 0.5, lambda: car.wheels[0].position, rate=240).T
    assert (np.hypot(np.maximum(y + 1.8, 0), z - 0.1) - RADIUS).min() > -1e-3
    assert z[-1] == pytest.approx(RADIUS + 0.1, abs=0.01)


def test_steered_wheels_roll_about_one_centre():
    world = airfield()
    car, parallel = add_car(world, start_speed=1), add_car(world, at=20 * X, ackermann=0)
    car.steering = parallel.steering = 0.6
    world.step(0.75)
    radius = 2.5 / math.tan(0.6 * math.radians(35))
    wanted = [math.atan(2.5 / (radius - 0.75)), math.atan(2.5 / (radius + 0.75)), 0, 0]
    assert_allclose(car.wheel_states["steer"], wanted, atol=1e-9)
    assert car.chassis.angular_velocity[2] == pytest.approx(car.forward_speed / radius, rel=0.01)
    assert_allclose(parallel.wheel_states["steer"][:2], 0.6 * math.radians(35))
    axle = rotate(car.wheels[0].rotation, X) @ rotate(car.chassis.rotation, X)
    assert math.acos(axle) == pytest.approx(wanted[0], abs=2e-3)


def test_too_much_lock_runs_wide_and_a_handbrake_spins_it():
    world = airfield()
    wide, spun = (add_car(world, at=200 * X * k, start_speed=18) for k in (0, 1))
    wide.steering = spun.steering = 0.4
    spun.handbrake = 1
    world.step(1.25)
    slides = [
        math.acos(car.forward_speed / np.linalg.norm(car.chassis.velocity)) for car in (wide, spun)
    ]
    assert slides[0] < 0.2 < 1 < slides[1]
    assert 0 < wide.chassis.angular_velocity[2] * wide.forward_speed < 1.2 * 1.1 * G


def test_a_tall_vehicle_rolls_over():
    world = airfield()
    narrow = {"places": [(side * 0.3, y) for y in (-1.25, 1.25) for side in (1, -1)]}
    car = add_car(world, build=narrow | {"half": (0.3, 2, 0.35)}, start_speed=15)
    car.steering = 0.5
    assert trace(world, 1.5, lambda: rotate(car.chassis.rotation, Z)[2], rate=12).min() < 0.2


def test_a_motorcycle_stands_leans_as_its_turn_needs_and_falls_without_its_rider():
    world = airfield()
    bike, parked = add_bike(world, start_speed=10), add_bike(world, at=-9 * X)
    bike.steering = 0.1
    parked.chassis.add_impulse(30 * X)
    world.step(1.25)
    sideways = bike.chassis.angular_velocity[2] * bike.forward_speed
    assert lean(bike) == pytest.approx(math.atan(sideways / G), abs=0.03)
    assert lean(bike) > 0.3
    assert abs(lean(parked)) < 0.01
    parked.balance = 0
    parked.chassis.add_impulse(100 * X)
    world.step(1)
    assert lean(parked) > 1


def test_a_motorcycle_brakes_out_of_a_fast_bend_and_falls_when_thrown_sideways():
    world = airfield()
    bike, struck = add_bike(world, start_speed=40), add_bike(world, at=-9 * X)
    bike.steering = 1
    struck.chassis.add_impulse(-2000 * X)
    world.step(0.75)
    bike.steering, bike.brake = 0, 1
    world.step(1.5)
    assert abs(lean(bike)) < 0.02
    assert bike.forward_speed == pytest.approx(np.linalg.norm(bike.chassis.velocity), rel=0.01)
    assert abs(lean(struck)) > 1


def test_a_trailer_starts_at_speed_and_brakes_with_its_car():
    world = airfield()
    car = add_car(world, start_speed=10, braking=5)
    trailer = hitch_trailer(world, car)
    world.step(0.1)
    assert trailer.forward_speed == pytest.approx(10, abs=0.05)
    car.brake = 0.5
    world.step(0.5)
    assert trailer.wheel_states["travel"].max() < 0.03
    assert 10 - car.forward_speed > 0.5 * 2.5


def test_a_crash_passes_momentum_to_a_crate():
    world = airfield()
    car = add_car(world, start_speed=10)
    crate = add_box(world, (0, -3, 0.5), 0.5, 412.0, surface={"friction": 0.0})
    world.step(0.5)
    assert -crate.velocity[1] == pytest.approx(10 * 1236 / (1236 + 412), rel=0.04)
    assert car.forward_speed < -crate.velocity[1] + 1e-3


def test_swept_tyres_corner_as_the_direct_ones_do(monkeypatch):
    def end():
        world = airfield()
        car = add_car(world, start_speed=15)
        car.steering = 0.1
        world.step(1)
        return car.chassis.position

    exact = end()
    use_soft_step(monkeypatch)
    assert 0 < np.linalg.norm(end() - exact) < 0.1


def test_a_saved_world_drives_on_the_same():
    world = airfield()
    car = add_car(world, start_speed=5)
    car.throttle, car.steering = 1, 0.5
    world.step(0.1)
    state = world.save_state()
    world.step(0.2)
    first, car.throttle = car.chassis.position, 0
    world.restore_state(state)
    world.step(0.2)
    assert (car.chassis.position == first).all()
    car.despawn()
    world.step(0.1)
    with pytest.raises(PhysicsError, match="removed"):
        car.throttle = 0


def test_a_shots_controls_are_keyed():
    shot = car_shot(1.0, 24)
    shot.tracks.append(Track("vehicle", 0, "throttle", (np.arange(25) > 12) * 1.0))
    way = -simulate(shot).positions[:, 0, 1]
    assert way[12] == pytest.approx(0, abs=1e-6)
    assert way[-1] == pytest.approx(0.5 * 4.22 * (11.5 / 24) ** 2, rel=0.05)


@pytest.mark.parametrize(
    ("collider", "body", "spec", "message"),
    [
        (Collider3(Sphere(0.3)), Body3(9), {}, '"Tyre" must have a Cylinder'),
        (wheel_collider(0.3, 0.2), None, {}, '"Tyre" must be dynamic'),
        (wheel_collider(0.3, 0.2), Body3(9), {"forward": X}, 'axle of Body "Tyre" does not lie'),
        (wheel_collider(0.3, 0.2), Body3(9), {"forward": Z}, "forward must not lie along up"),
        (wheel_collider(0.3, 0.2), Body3(9), {"frequency": 0}, "frequency must be above zero"),
    ],
)
def test_a_bad_vehicle_is_named_and_changes_nothing(collider, body, spec, message):
    world = airfield()
    chassis = world.add(Collider3(Box3((1, 2, 0.2))), Body3(900), position=Z, name="Van")
    tyre = world.add(collider, body, position=(2, 0, 1), name="Tyre")
    with pytest.raises(PhysicsError, match=f'Vehicle "Van": .*{message}'):
        Vehicle3(world, chassis, [Wheel(tyre)], VehicleSpec(**spec))
    world.step(0.1)
    assert chassis.velocity[2] == pytest.approx(-0.1 * G)
