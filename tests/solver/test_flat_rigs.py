"""Ragdolls and vehicles in a world with a plane."""

import math

import pytest

from tumble.solver import (
    Body3,
    Box3,
    Collider3,
    PhysicsError,
    Ragdoll3,
    RagdollSpec,
    Route,
    Vehicle3,
    Wheel,
    World3,
    wheel_collider,
)


def world_with_floor(plane):
    world = World3(plane=plane)
    world.add(Collider3(Box3((99, 99, 0.5))), position=(0, 0, -0.5))
    return world


def vehicle(world):
    chassis = world.add(Collider3(Box3((0.8, 2, 0.2))), Body3(900), position=(0, 0, 0.6))
    places = [(3, -1.2, 0.3), (-1, 1.2, 0.3)]  # At any depth.
    wheels = [world.add(wheel_collider(0.3, 0.2), Body3(25), position=at) for at in places]
    return Vehicle3(world, chassis, [Wheel(wheel, steered=True) for wheel in wheels])


def test_a_ragdoll_seen_askew_falls_and_sleeps_at_its_depths():
    world = world_with_floor("XZ")
    ragdoll = Ragdoll3(world, RagdollSpec(rotation=(math.cos(0.6), 0, 0, math.sin(0.6))))
    depths = [part.position[1] for part in ragdoll.entities]
    world.step(4)
    assert [part.position[1] for part in ragdoll.entities] == pytest.approx(depths)
    assert ragdoll.parts["head"].position[2] < 0.3
    assert all(part.asleep for part in ragdoll.entities)


def test_a_negative_speed_drives_back_to_the_start_of_a_route():
    world = world_with_floor("YZ")
    car = vehicle(world)
    car.steering = 1
    car.follow(Route([(7, 4, 0), (7, -9, 0)]), speed=-3)
    world.step(3.5)
    assert car.chassis.position == pytest.approx((0, 4, 0.6), abs=0.1)


def test_a_vehicle_seen_head_on_is_refused():
    with pytest.raises(PhysicsError, match="must be seen from the side"):
        vehicle(world_with_floor("XZ"))
