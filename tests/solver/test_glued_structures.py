"""Glue holds its own weight, and may yield before it breaks."""

import numpy as np
import pytest

from staging import X, Z, rotate
from tumble.solver import (
    Body3,
    Box3,
    Collider3,
    Glue,
    Shot,
    ShotBody,
    Sphere,
    World3,
    simulate,
)


def frame(world, storeys=6, lift=0.0):
    """Concrete columns, each in two, under slabs that are in three by three."""
    pieces = []
    for storey in range(storeys):
        base = 3.25 * storey + lift
        for x, y, z in np.ndindex(2, 2, 2):
            place = (5.6 * x - 2.8, 5.6 * y - 2.8, base + 0.75 + 1.5 * z)
            pieces.append(
                world.add(Collider3(Box3((0.2, 0.2, 0.75))), Body3(density=2400), position=place)
            )
        for x, y in np.ndindex(3, 3):
            place = (2 * x - 2, 2 * y - 2, base + 3.125)
            pieces.append(
                world.add(Collider3(Box3((1, 1, 0.125))), Body3(density=2400), position=place)
            )
    return pieces


def site():
    world = World3()
    return world, world.add(Collider3(Box3((50, 50, 1))), position=-Z)


@pytest.mark.parametrize(("is_anchored", "lift"), [(True, 0), (False, 0), (False, 0.002)])
def test_a_six_storey_frame_stands_unless_it_is_told_not_to(is_anchored, lift):
    for holds in True, False:
        world, ground = site()
        pieces = frame(world, lift=lift)
        bonds = world.glue(pieces + [ground] * is_anchored, holds_weight=holds)
        world.step(3)
        assert bonds.broken.any() != holds


@pytest.mark.parametrize("is_anchored", [True, False])
def test_it_shrugs_off_a_pebble_and_falls_when_two_columns_go(is_anchored):
    world, ground = site()
    pieces = frame(world)
    bonds = world.glue(pieces + [ground] * is_anchored)
    world.step(2)
    world.add(Collider3(Sphere(0.05)), Body3(1), position=20 * Z)
    world.step(2)
    assert not bonds.broken.any()
    for piece in pieces[:4]:
        world.remove(piece)
    world.step(6)
    assert bonds.broken.mean() > 0.3
    assert pieces[-1].position[2] < 5


def test_a_blow_on_the_first_frame_still_breaks_it_and_so_does_weakening():
    world, ground = site()
    bonds = world.glue([*frame(world, 2), ground])
    world.add(Collider3(Sphere(0.5)), Body3(3000, velocity=15 * X), position=(-3.51, -2.8, 2))
    world.step(0.2)
    assert bonds.broken.any()
    world, ground = site()
    bonds = world.glue([*frame(world, 2), ground])
    world.step(0.2)
    bonds.set_strength(1e4)
    world.step(0.7)
    assert bonds.broken.any()


def cantilever(**glue):
    """Eight 0.5 m lengths of 10 kg, 0.1 m square, from a wall."""
    world = World3()
    wall = world.add(Collider3(Box3((0.5, 0.5, 0.5))), position=-0.5 * X)
    bar = Collider3(Box3((0.25, 0.05, 0.05)))
    pieces = [world.add(bar, Body3(10), position=(0.25 + 0.5 * k) * X) for k in range(8)]
    return world, pieces, world.glue([wall, *pieces], holds_weight=False, **glue)


def test_a_ductile_beam_sags_until_its_root_can_bear_it_and_a_brittle_one_snaps():
    strength = 0.8 * (80 * 9.81 * 2) / (0.5 * 0.01 * 0.1)  # For 0.8 of the moment at its root.
    world, pieces, bonds = cantilever(strength=strength, ductility=2)
    world.step(6)
    assert bonds.yielded.any()
    assert not bonds.broken.any()
    # It swings on past where it would balance, until the hinge has taken up all of its fall.
    angle = np.arcsin(-rotate(pieces[0].rotation, X)[2])
    assert np.sin(angle) / angle == pytest.approx(0.8, abs=0.03)
    assert pieces[-1].asleep
    for ductility in 0, 0.5:
        world, pieces, bonds = cantilever(strength=strength, ductility=ductility)
        world.step(4)
        assert bonds.broken.any()
        assert pieces[-1].position[2] < -10


def test_a_steel_frame_folds_in_one_piece_where_a_concrete_one_falls_apart():
    world, ground = site()
    pieces = frame(world, 3)
    bonds = world.glue([*pieces, ground], ductility=2.5)
    world.step(1.5)
    for piece in pieces[:4]:
        world.remove(piece)
    world.step(6)
    assert pieces[-7].position[2] < 8
    assert bonds.yielded.sum() > bonds.broken.sum()


@pytest.mark.parametrize(("given", "stands"), [({}, True), ({"strength": 1e5}, False)])
def test_a_strength_that_is_given_is_taken_at_its_word(given, stands):
    bar = Collider3(Box3((1, 0.05, 0.05)))
    bodies = [ShotBody("wall", bar), ShotBody("arm", bar, Body3(50), position=2 * X)]
    recording = simulate(Shot(bodies, frame_count=48, glues=[Glue([0, 1], **given)]))
    assert (len(recording.cracks) == 0) == stands


@pytest.mark.parametrize("is_anchored", [True, False])
def test_it_is_not_made_to_stand_on_what_is_left_when_a_support_goes_at_once(is_anchored):
    world = World3()
    pads = [world.add(Collider3(Box3((1, 5, 1))), position=x * X - Z) for x in (-2.8, 2.8)]
    pieces = frame(world)
    bonds = world.glue(pieces + pads * is_anchored)
    world.step(0.2)
    world.remove(pads[0])
    world.step(3)
    assert bonds.broken.sum() > 10
    assert pieces[-1].position[2] < 15


def bridge(rests_on):
    """Ten metres of deck, glued to a wall at one end and lying on a pier at the other."""
    world = World3()
    wall = world.add(Collider3(Box3((0.5, 1, 1))), position=-0.5 * X)
    pier = world.add(Collider3(Box3((0.4, 1, 1))), rests_on, position=9.5 * X - 1.1 * Z)
    world.add(Collider3(Box3((0.4, 1, 1))), position=9.5 * X - 3.1 * Z)
    slab = Collider3(Box3((0.5, 0.5, 0.1)))
    deck = [world.add(slab, Body3(density=2400), position=(0.5 + k) * X) for k in range(10)]
    return world, pier, deck, world.glue([wall, *deck])


@pytest.mark.parametrize("rests_on", [None, Body3(kinematic=True), Body3(500)])
def test_it_needs_what_it_rests_on_as_well_as_what_it_is_glued_to(rests_on):
    world, pier, deck, bonds = bridge(rests_on)
    world.step(3)
    assert not bonds.broken.any()
    if rests_on is None:
        world.remove(pier)
    else:
        pier.velocity = (0, 8, 0)
    world.step(2)
    assert deck[-1].position[2] < -0.9


def wall_on_floor(**glue):
    world, ground = site()
    brick = Collider3(Box3((0.1, 0.25, 0.125)))
    places = [(0, 0.5 * y - 2.75, 0.125 + 0.25 * z) for y, z in np.ndindex(12, 10)]
    bricks = [world.add(brick, Body3(density=1900), position=place) for place in places]
    return world, bricks, world.glue([ground, *bricks], **glue)


@pytest.mark.parametrize("speed", [0.3, 3, 30])
@pytest.mark.parametrize("glue", [{}, {"strength": 1e8}, {"ductility": 2}])
def test_an_animation_that_runs_into_what_is_glued_down_breaks_through(speed, glue):
    world, bricks, bonds = wall_on_floor(**glue)
    ram = world.add(
        Collider3(Sphere(0.4)), Body3(kinematic=True, velocity=speed * X), position=(-0.6, 0, 1.2)
    )
    for _ in range(20):
        world.step(0.06 / speed)
        gaps = [np.linalg.norm(each.position - ram.position) for each in bricks]
        assert min(gaps) > 0.4
    assert (bonds.broken | bonds.yielded).any()
    assert max(np.linalg.norm(each.velocity) for each in bricks) < 3 * speed + 8


def test_an_animation_that_slides_along_it_or_moves_with_it_breaks_nothing():
    world, _, bonds = wall_on_floor()
    along = Body3(kinematic=True, velocity=(0, 2, 0))
    world.add(Collider3(Box3((0.5, 0.5, 0.5))), along, position=(-0.6, -4, 1))
    world.step(4)
    assert not bonds.broken.any()


def test_what_rides_an_animation_is_swept_off_by_a_low_bridge():
    world = World3()
    truck = world.add(Collider3(Box3((2, 1, 0.5))), Body3(kinematic=True, velocity=2 * X))
    crate = Collider3(Box3((0.5, 0.5, 0.5)))
    load = [world.add(crate, Body3(50), position=height * Z) for height in (1, 2)]
    world.add(Collider3(Box3((0.5, 3, 0.5))), position=(2, 0, 2.3))
    world.glue([truck, *load], 1e7)
    world.step(1.2)
    assert load[1].position[0] < 1.3
    assert load[0].position[0] == pytest.approx(2.4)


def test_holding_its_weight_does_not_harden_a_long_overhang_against_blows():
    def speed_that_breaks(length):
        for speed in 2.0 ** np.arange(0, 6, 0.5):
            world = World3()
            wall = world.add(Collider3(Box3((0.5, 1, 1))), position=-0.5 * X)
            bar, concrete = Collider3(Box3((0.25, 0.15, 0.15))), Body3(density=2400)
            bars = [
                world.add(bar, concrete, position=(0.25 + k / 2) * X) for k in range(2 * length)
            ]
            bonds = world.glue([wall, *bars], 1e6, holds_weight=True)
            world.step(0.5)
            ball = Body3(300, velocity=(0, speed, 0))
            world.add(Collider3(Sphere(0.2)), ball, position=(1.25, -0.4, 0))
            world.step(0.3)
            if bonds.broken.any():
                return speed
        return np.inf

    assert speed_that_breaks(12) <= 1.5 * speed_that_breaks(2) < np.inf


@pytest.mark.parametrize("size", [0.03, 0.1, 0.3])
@pytest.mark.parametrize(("height", "breaks"), [(0.01, False), (1, True)])
def test_the_fall_that_breaks_a_thing_does_not_depend_on_its_size(size, height, breaks):
    world, _ = site()
    tilt, cube = np.array([0.9, 0.3, 0.3, 0.1]), Collider3(Box3((size / 6,) * 3))
    height -= min(rotate(tilt, np.subtract(at, 0.5) * size)[2] for at in np.ndindex(2, 2, 2))
    places = [
        rotate(tilt, np.subtract(at, 1) * size / 3) + height * Z for at in np.ndindex(3, 3, 3)
    ]
    bonds = world.glue([world.add(cube, Body3(), position=at, rotation=tilt) for at in places])
    world.step(1.2)
    assert bonds.broken.mean() > 0.3 if breaks else not bonds.broken.any()
