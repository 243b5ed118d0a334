"""An entity that equals an earlier one is copied from it, which must not show."""

from dataclasses import replace

import numpy as np
import pytest

from tumble.solver import Body3, Box3, Collider3, ConvexHull, PhysicsError, Sphere, World3
from tumble.solver.world import registry

SHAPES = Box3((0.2, 0.3, 0.1)), Sphere(0.2), ConvexHull(np.vstack([np.eye(3), np.zeros(3)]) / 2)


def heap(plane):
    world = World3(plane=plane)
    world.add(Collider3(Box3((9, 9, 0.5))), position=(0, 0, -0.5))
    for number in range(18):
        collider = Collider3(SHAPES[number % 3], friction=0.3 + number % 2)
        body = Body3(2.0, angular_velocity=np.array([0.0, 1, 0]))
        turn = 1, 0.1 * number, 0.2, 0
        world.add(collider, body, position=(0.02 * number, 0, 1 + number), rotation=turn)
    world.step(2.5)
    return world.body_states().position.tobytes()


@pytest.mark.parametrize("plane", [None, "XZ"])
def test_copies_move_as_entities_that_were_written_one_by_one(monkeypatch, plane):
    copied = heap(plane)
    monkeypatch.setattr(registry, "copy_key", lambda *_: None)
    assert heap(plane) == copied


def test_a_copy_is_of_the_records_and_not_of_what_became_of_the_first():
    world, velocity = World3(gravity=(0, 0, 0)), np.array([1.0, 0, 0])
    collider, body = Collider3(Sphere(0.5)), Body3(2.0, velocity=velocity)
    first = world.add(collider, body)
    first.mass, first.velocity = 7.0, (0, 3, 0)
    world.step(0.1)
    second = world.add(collider, body, position=(5, 0, 0))
    velocity[0] = 4
    third = world.add(collider, body, position=(9, 0, 0))
    assert (second.mass, second.velocity[0], third.velocity[0]) == (2, 1, 4)
    with pytest.raises(PhysicsError, match="friction"):
        world.add(replace(collider, friction=-1), body)
