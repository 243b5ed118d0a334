"""A drag draws a point of a body to a target, as far as walls and joints let it."""

import numpy as np
import pytest

from tumble.solver import Body3, Box3, Collider3, FixedJoint3, PhysicsError, World3


def crate(world, size=1.0, mass=1.0, at=(0, 0, 0)):
    return world.add(Collider3(Box3((size / 2,) * 3)), Body3(mass), position=at)


@pytest.mark.parametrize("size", [0.005, 1, 100])
@pytest.mark.parametrize("mass", [1e-4, 1e6])
def test_any_size_and_mass_comes_to_the_target_and_does_not_sag(size, mass):
    world = World3()
    drag = world.drag(box := crate(world, size, mass), np.full(3, size / 2))
    drag.target = target = np.array([3, -2, 4]) * size
    world.step(3 * max(size, 1) ** 0.5)

    assert drag.point == pytest.approx(target, abs=1e-3 * size)
    assert box.position[2] < target[2] - 0.8 * size  # It hangs by its corner.


def test_it_holds_the_rotation_if_asked_and_lets_go():
    world = World3()
    drag = world.drag(box := crate(world), (0.5, 0, 0), holds_rotation=True)
    drag.target = 2.5, 0, 1
    world.step(2)
    assert box.position == pytest.approx((2, 0, 1), abs=1e-3)

    drag.release()
    world.step(1)
    assert box.velocity[2] == pytest.approx(world.gravity[2], rel=1e-3)


def test_a_light_handle_lifts_the_load_that_is_joined_to_it():
    world = World3()
    handle, load = crate(world, 0.1, 0.1), crate(world, 1, 500, (0, 0, -1))
    world.add_joint(FixedJoint3(handle, load, anchor_b=(0, 0, 1)))
    world.drag(handle).target = 0, 0, 2
    world.step(2)

    assert load.position == pytest.approx((0, 0, 1), abs=1e-3)


@pytest.mark.parametrize("plane", [None, "XZ"])
@pytest.mark.parametrize("far", [3, 1e4])
def test_a_thin_wall_stops_it_however_far_the_target(plane, far):
    world = World3(plane=plane)
    world.add(Collider3(Box3((0.001, 50, 50))), position=(2, 0, 0))
    drag = world.drag(box := crate(world, 0.05))
    for _ in range(120):
        drag.target = far, 0, 0
        world.step(1 / 60)

    assert box.position[0] == pytest.approx(1.974, abs=2e-3)


def test_mistakes_are_named():
    world = World3()
    with pytest.raises(PhysicsError, match="only a dynamic body"):
        world.drag(world.add(Collider3(Box3((1, 1, 1)))))
    box = crate(world)
    before, drag = world.save_state(), world.drag(box)
    with pytest.raises(PhysicsError, match="target"):
        drag.target = 0, np.nan, 0
    world.restore_state(before)
    with pytest.raises(PhysicsError, match="gone back"):
        drag.release()
