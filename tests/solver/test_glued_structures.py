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
