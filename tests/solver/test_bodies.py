"""Single bodies against closed forms."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from staging import (
    G,
    X,
    Z,
    add_ball,
    add_box,
    energy,
    momentum,
    rotate,
    trace,
    turn,
    weightless,
    with_floor,
)
from tumble.solver import Body3, Box3, Collider3, Compound3, Part3, Settings3, Sphere, World3


@pytest.mark.parametrize("rate", [1, 24, 29.97, 1000])
def test_free_fall_is_a_parabola_at_any_step(rate):
    world = World3()
    ball = add_ball(world, (0, 0, 0), velocity=(1, 0, 3))
    for _ in range(round(rate)):
        world.step(1 / rate)
    time = round(rate) / rate
    assert_allclose(ball.position, (time, 0, 3 * time - G * time**2 / 2), atol=1e-9)
    assert_allclose(ball.velocity, (1, 0, 3 - G * time), atol=1e-9)


def test_gravity_scale():
    world = World3()
    floating, rising = (add_ball(world, (x, 0, 0), gravity_scale=s) for x, s in ((0, 0), (1, -2)))
    world.step(1)
    assert floating.position[2] == 0
    assert rising.position[2] == pytest.approx(G)


def test_damping_decays_exponentially_towards_terminal_speed():
    world = World3()
    ball = add_ball(
        world, (0, 0, 0), velocity=X, angular_velocity=Z, linear_damping=2, angular_damping=0.5
    )
    world.step(1)
    assert_allclose(ball.velocity, (math.exp(-2), 0, -G / 2 * (1 - math.exp(-2))), rtol=1e-9)
    assert ball.angular_velocity[2] == pytest.approx(math.exp(-0.5))


def test_force_and_torque_last_one_step():
    world = weightless()
    ball = add_ball(world, (0, 0, 0), radius=1, mass=5)
    ball.add_force(10 * X)
    ball.add_torque(4 * Z)
    world.step(0.5)
    world.step(0.5)
    assert_allclose(ball.velocity, X)
    assert_allclose(ball.position, 0.75 * X)
    assert_allclose(ball.angular_velocity, Z)


def test_impulse_at_a_point_moves_and_turns():
    world = weightless()
    ball = add_ball(world, (0, 0, 0), radius=1, mass=5)
    ball.add_impulse(10 * X, point=(0, 1, 0))
    assert_allclose(ball.velocity, 2 * X)
    assert_allclose(ball.angular_velocity, -5 * Z)


def test_locked_axes_do_not_move():
    world = with_floor()
    box = add_box(
        world,
        (0, 0, 2),
        (0.5, 0.3, 0.2),
        rotation=turn((1, 2, 3), 1.0),
        velocity=(1, 1, 0),
        angular_velocity=(1, 1, 1),
        lock_linear=(False, True, False),
        lock_angular=(True, False, True),
    )
    start = rotate(box.rotation * (1, -1, -1, -1), (0, 1, 0))
    world.step(2)
    assert box.position[1] == 0
    assert 0.2 < box.position[2] < 0.62
    assert_allclose(rotate(box.rotation, start), (0, 1, 0), atol=1e-9)


def test_a_body_with_locked_rotation_stands_on_its_corner():
    world, tilt = with_floor(), turn((1, 2, 0), 0.5)
    box = add_box(world, (0, 0, 2), rotation=tilt, lock_rotation=True)
    world.step(2)
    assert_allclose(box.rotation, tilt, atol=1e-12)
    assert box.asleep


def test_a_body_turns_about_its_true_centre_of_mass():
    world = weightless()
    parts = [Part3(Sphere(0.1), density=3000), Part3(Sphere(0.1), (1, 0, 0), density=1000)]
    dumbbell = world.add(Collider3(Compound3(parts)), Body3(angular_velocity=math.pi * Z))
    world.step(1)
    assert_allclose(dumbbell.center_of_mass, (0.25, 0, 0), atol=1e-9)
    assert_allclose(dumbbell.position, (0.5, 0, 0), atol=1e-9)


def test_a_centre_of_mass_beyond_the_base_topples_the_box():
    world = with_floor()
    steady = add_box(world, (0, 0, 0.5), center_of_mass=(0.45, 0, 0))
    toppling = add_box(world, (5, 0, 0.5), center_of_mass=(0.6, 0, 0.3))
    world.step(1)
    assert rotate(steady.rotation, Z)[2] > 0.9999
    assert rotate(toppling.rotation, Z)[2] < 0.9


def test_inertia_override():
    world = weightless()
    box = add_box(world, (0, 0, 0), inertia=(1, 2, 4), rotation=turn(Z, math.pi / 2))
    box.add_angular_impulse((2, 2, 2))
    assert_allclose(box.angular_velocity, (1, 2, 0.5))


def test_a_handle_spun_about_its_middle_axis_flips_on_time():
    def euler(spin):
        return np.cross(moments * spin, spin) / moments

    world, start = weightless(), np.array([0.05, 8.0, 0.05])
    handle = add_box(world, (0, 0, 0), (0.3, 0.15, 0.03), angular_velocity=start)
    moments, before, spin, flip_time = np.diag(handle.inertia), momentum(world), start, 0.0
    while spin[1] > 0:
        spin, flip_time = spin + 5e-4 * euler(spin + 2.5e-4 * euler(spin)), flip_time + 5e-4
    kinetic = energy(world)
    along = trace(world, 2, lambda: rotate(handle.rotation, (0, 1, 0))[1])
    assert (along < 0).argmax() / 60 == pytest.approx(flip_time, abs=0.03)
    assert along.min() < -0.99
    assert energy(world) == pytest.approx(kinetic, rel=1e-6)
    assert_allclose(momentum(world), before, atol=0.005 * np.linalg.norm(before))


def test_without_gyroscopic_torque_the_spin_keeps_its_axis():
    world = weightless()
    box = add_box(world, (0, 0, 0), (0.3, 0.15, 0.03), angular_velocity=(1, 8, 1), gyroscopic=False)
    world.step(1)
    assert_allclose(box.angular_velocity, (1, 8, 1))


def test_a_resting_stack_sleeps_as_one_and_wakes_as_one():
    world = with_floor()
    stack = [add_box(world, (0, 0, 0.5 + i)) for i in range(3)]
    bystander = add_box(world, (5, 0, 0.5))
    world.step(1)
    assert all(box.asleep for box in (*stack, bystander))
    stack[2].add_impulse(0.1 * X)
    world.step(1 / 60)
    assert not any(box.asleep for box in stack)
    assert bystander.asleep


def test_a_slow_drift_in_space_never_sleeps():
    world = weightless()
    ball = add_ball(world, (0, 0, 0), radius=1, velocity=1e-3 * X)
    world.step(3)
    assert ball.position[0] == pytest.approx(3e-3)


def test_sleep_can_be_turned_off():
    world = with_floor()
    world.settings = Settings3(sleep_time=0)
    box = add_box(world, (0, 0, 0.5))
    world.step(1)
    assert not box.asleep


def test_a_body_that_starts_asleep_waits_to_be_hit():
    world = World3()
    target = add_ball(world, (0, 0, 0), start_asleep=True)
    add_ball(world, (0, 0, G / 2 + 0.2))
    world.step(0.9)
    assert target.asleep
    assert target.position[2] == 0
    world.step(0.2)
    assert target.velocity[2] == pytest.approx(-G / 2 - 0.1 * G, rel=0.02)


def test_a_frozen_body_holds_others_up_and_goes_on_when_thawed():
    world = World3()
    shelf = add_box(world, (0, 0, 0), velocity=X)
    shelf.frozen = True
    box = add_box(world, (0, 0, 1))
    world.step(1)
    assert_allclose([shelf.position, box.position], [(0, 0, 0), (0, 0, 1)], atol=1e-4)
    shelf.frozen = False
    assert_allclose(shelf.velocity, X)
    world.step(1)
    assert box.position[2] == pytest.approx(1 - G / 2, abs=0.01)


def test_a_kinematic_platform_carries_what_slept_on_it():
    world = World3()
    platform = world.add(Collider3(Box3((5, 5, 0.5))), Body3(kinematic=True))
    box = add_box(world, (0, 0, 1))
    world.step(1)
    assert box.asleep
    platform.velocity = (1, 0, 0.5)
    world.step(2)
    assert_allclose(platform.position, (2, 0, 1))
    assert_allclose(box.velocity, (1, 0, 0.5), atol=1e-3)
    assert box.position[2] == pytest.approx(2, abs=1e-3)
