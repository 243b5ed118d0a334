"""Ropes, against what statics and Atwood's machine predict."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tumble.solver import (
    Body3,
    Box3,
    Collider3,
    Cylinder,
    FixedJoint3,
    HingeJoint3,
    PhysicsError,
    Rope3,
    RopeSpec,
    Shot,
    ShotBody,
    Sphere,
    World3,
    add_rope,
    load_shot,
    save_shot,
    simulate,
)
from tumble.solver.algebra import rotations


def length(rope):
    return np.linalg.norm(np.diff(rope.knots, axis=0), axis=1).sum()


def over(radius, drop=1.5):
    """A line over a wheel at the origin, for a rope of the usual thickness."""
    turn, reach = np.linspace(math.pi, 0, 40), radius + 0.01
    arc = reach * np.column_stack([np.cos(turn), 0 * turn, np.sin(turn)])
    return np.array([(-reach, 0, -drop), *arc, (reach, 0, -drop)])


@pytest.mark.parametrize("links", [None, 10])
@pytest.mark.parametrize("end", [(2, 0, 0), (0.5, 0.2, 0)], ids=["swung", "dropped"])
def test_it_does_not_stretch_under_a_thousand_times_its_mass(links, end):
    world = World3()
    sag = math.sqrt(1 - (np.linalg.norm(end) / 2) ** 2)
    rope = Rope3(world, RopeSpec([(0, 0, 0), np.divide(end, 2) - (0, 0, sag), end], links, mass=1))
    load = world.add(Collider3(Sphere(0.1)), Body3(1000), position=end)
    rope.tie(0), rope.tie(-1, load)
    whole, reach = length(rope), []
    for _ in range(72):
        world.step(1 / 24)
        reach.append(np.linalg.norm(load.position))
        assert length(rope) < 1.001 * whole
    assert 0.99 * whole < max(reach) < 1.001 * whole


@pytest.mark.parametrize(
    ("radius", "light", "links"),
    [(0.2, 10, None), (0.2, 1000, None), (0.08, 30, None), (0.3, 30, 30)],
)
def test_it_runs_over_a_pulley_as_atwoods_machine_does(radius, light, links):
    world, line = World3(), over(radius)
    wheel = world.add(Collider3(Cylinder(radius, 0.1)), Body3(1))
    world.add_joint(HingeJoint3(None, wheel, axis_a=(0, 1, 0)))
    rope = Rope3(world, RopeSpec(line, links, mass=0.5))
    weights = []
    for knot, mass in ((0, light), (-1, 1.5 * light)):
        weights.append(world.add(Collider3(Sphere(0.05)), Body3(mass), position=line[knot]))
        rope.tie(knot, weights[-1])
    world.step(1)
    fall = 9.81 * 0.5 * light / (2.5 * light + 0.5 + 0.5) / 2
    assert_allclose([each.position[2] + 1.5 for each in weights], (fall, -fall), rtol=0.05)
    assert np.linalg.norm(rope.knots, axis=1).min() > radius


@pytest.mark.parametrize("stiffness", [0, 10, 30])
def test_it_coils_on_the_floor_and_comes_to_rest_untwisted(stiffness):
    world = World3()
    world.add(Collider3(Box3((9, 9, 0.5))), position=(0, 0, -0.5))
    line = [(0, 0, 0.05), (0.05, 0.03, 1.5), (0, 0.1, 3)]
    rope = Rope3(world, RopeSpec(line, stiffness=stiffness))
    world.step(6)
    assert all(link.asleep for link in rope.links)
    assert rope.knots[:, 2].min() > 0.0095
    assert np.ptp(rope.knots, axis=0).max() < 2
    turns = np.array([link.rotation for link in rope.links]).T
    assert np.abs(rotations.relative(turns[:, :-1], turns[:, 1:])[2]).max() < 0.01


@pytest.mark.parametrize(("links", "mass", "thickness"), [(20, 1, 0.02), (40, 50, 0.05)])
def test_as_many_thicknesses_as_its_stiffness_droop_by_40_degrees(links, mass, thickness):
    world, reach = World3(), 30 * thickness
    line = [(-reach / links / 2, 0, 0), (reach, 0, 0)]
    rope = Rope3(world, RopeSpec(line, links, thickness=thickness, mass=mass, stiffness=30, drag=3))
    world.add_joint(FixedJoint3(None, rope.links[0], line[0]))
    world.step(5)
    out, _, down = rope.knots[-1]
    assert math.degrees(math.atan2(-down, out)) == pytest.approx(40, abs=3)


@pytest.mark.parametrize("plane", [None, "XZ"])
def test_a_shot_hangs_a_crate_by_its_centre_and_is_saved(plane, tmp_path):
    crate = ShotBody("Crate", Collider3(Box3((0.3, 0.3, 0.3))), Body3(50), position=(0, 0, 1))
    shot = Shot([crate], frame_count=24, plane=plane)
    links = add_rope(shot, RopeSpec([(0, 0, 3), (0, 0, 1)]), {0: None, -1: 0})
    save_shot(shot, tmp_path / "rope.shot")
    played = simulate(load_shot(tmp_path / "rope.shot"))
    assert len(links) == 50
    assert np.abs(played.positions - played.positions[0]).max() < 1e-3


@pytest.mark.parametrize(
    "spec",
    [
        RopeSpec([(0, 0, 0)]),
        RopeSpec([(0, 0, 0), (0, 0, 0)]),
        RopeSpec([(0, 0, 0), (1, 0, math.nan)]),
        RopeSpec([(0, 0, 0), (1, 0, 0), (0, 0, 0)], 1),
        *(RopeSpec([(0, 0, 0), (1, 0, 0)], links) for links in (0, 2.5, 10**6)),
        *(
            RopeSpec([(0, 0, 0), (1, 0, 0)], **{name: -1})
            for name in ("thickness", "mass", "stiffness", "drag", "friction")
        ),
    ],
)
def test_a_bad_rope_changes_nothing(spec):
    world = World3()
    with pytest.raises(PhysicsError):
        Rope3(world, spec)
    assert not world.entities


def test_wound_on_a_drum_it_holds_three_hundred_times_its_mass_without_sinking_in():
    world, turn = World3(), np.linspace(5 * math.pi, 0, 200)
    coil = np.column_stack([0.31 * np.cos(turn), 0.01 * turn, 0.31 * np.sin(turn)])
    drum = world.add(Collider3(Cylinder(0.3, 0.3)), Body3(30))
    world.add_joint(HingeJoint3(None, drum, motor_speed=-1, max_motor_torque=1e4))
    rope = Rope3(world, RopeSpec([*coil, (0.31, 0, -1.5)], 130, mass=1))
    load = world.add(Collider3(Sphere(0.1)), Body3(300), position=(0.31, 0, -1.5))
    rope.tie(0, drum), rope.tie(-1, load)
    world.step(1)
    assert np.linalg.norm(rope.knots[:, ::2], axis=1).min() > 0.305
    assert load.velocity[2] == pytest.approx(0.31, rel=0.1)
