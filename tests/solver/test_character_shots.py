"""Characters in a shot: directed, recorded, and released into their ragdolls."""

import math
from dataclasses import replace

import numpy as np
import pytest

from staging import G, X, Y, Z, rotate
from tumble.solver import (
    Blast,
    Body3,
    Box3,
    Capsule,
    Collider3,
    Deformation,
    FloatingWalk,
    KinematicWalk,
    Limb,
    Motion,
    PhysicsError,
    RagdollSpec,
    Rig,
    Route,
    Shot,
    ShotBody,
    ShotCharacter,
    Sphere,
    add_limbs,
    kinematic3,
    load_shot,
    ragdoll_parts,
    save_shot,
    simulate,
)
from walkway import UPRIGHT, grid_mesh

BOTH = False, True
FRAMES = 37


def stage(frames=FRAMES, **settings):
    floor = ShotBody("Floor", Collider3(Box3((200, 200, 0.5))), position=-Z / 2)
    return Shot([floor], frame_count=frames, **settings)


def cast(shot, floats, feet=(0, 0, 0), aside=0.0, **directions):
    """Returns its body, whose origin is at its feet, or that far `aside` from them."""
    shape, waist = (Capsule(0.3, 0.45), 1.05) if floats else (Capsule(0.3, 0.6), 0.92)
    capsule = Collider3(shape, (-aside, 0, waist), rotation=UPRIGHT)
    body = Body3(70) if floats else kinematic3()
    shot.bodies.append(ShotBody("Ada", capsule, body, position=feet + aside * X))
    walk = FloatingWalk() if floats else KinematicWalk(step_height=0.3)
    shot.characters.append(ShotCharacter(len(shot.bodies) - 1, walk, **directions))
    return len(shot.bodies) - 1


def add_ragdoll(shot, feet):
    """Returns its rig."""
    shot.rigs.append(Rig(add_limbs(shot, ragdoll_parts(RagdollSpec(position=feet)))))
    return len(shot.rigs) - 1


def jumps(frame, height, frames=FRAMES):
    return height * (np.arange(frames) == frame)


CORNER = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0)])
RING = np.array([(math.sin(a), 1 - math.cos(a), 0) for a in np.arange(48) * math.tau / 48]) / 2
PARTS = {
    "keyed": lambda at: {"velocity": np.outer(np.linspace(0, 2, FRAMES), X)},
    "route": lambda at: {"route": Route(at + CORNER), "speed": 2},
    "aside": lambda at: {"route": Route(at + CORNER), "speed": 2, "aside": 3.0},
    "back": lambda at: {"route": Route(at + CORNER - (1, 1, 0)), "speed": -2},
    "ring": lambda at: {"route": Route(at + RING, closed=True), "speed": math.pi},
    "place": lambda at: {"target": at + 2 * X + 5 * Z, "speed": 2, "stop_distance": 0.5},
    "strafe": lambda at: {"velocity": X, "facing": Y},
    "fixed": lambda at: {"velocity": X, "face_travel": False},
    "twitch": lambda at: {"velocity": np.outer(np.arange(FRAMES) < 2, X)},
    "jump": lambda at: {"jumps": jumps(6, 0.5)},
    "leader": lambda at: {"velocity": X},
}


@pytest.fixture(scope="module")
def played():
    """For each part and kind: its path from where it began, its last facing, and its gaits."""
    shot, starts = stage(), {}
    for floats in BOTH:
        for row, (name, directions) in enumerate(PARTS.items()):
            at = np.array([20.0 * floats, 10.0 * row, 0])
            starts[name, floats] = cast(shot, floats, at, **directions(at)), at
        leader, at = starts["leader", floats]
        chase = {"target": leader, "speed": 4, "stop_distance": 1}
        starts["chaser", floats] = cast(shot, floats, at - 3 * X, **chase), at
    recording = simulate(shot)
    return {
        key: (
            recording.positions[:, body] - at,
            rotate(recording.rotations[-1, body], -Y),
            recording.characters[:, body - 1],
        )
        for key, (body, at) in starts.items()
    }


@pytest.mark.parametrize("floats", BOTH)
@pytest.mark.parametrize(
    ("part", "end", "facing"),
    [
        ("keyed", (1.5, 0, 0), X),
        ("route", (1, 1, 0), Y),
        ("aside", (1 - 3, 1, 0), Y),
        ("back", (-1, -1, 0), -X),
        ("place", (1.5, 0, 0), X),
        ("strafe", (1.5, 0, 0), Y),
        ("fixed", (1.5, 0, 0), -Y),
        ("twitch", (1.5 / 24, 0, 0), X),
    ],
)
def test_it_goes_and_faces_as_directed(played, part, end, facing, floats):
    path, faced, _ = played[part, floats]
    assert path[-1] == pytest.approx(end, abs=0.02)
    assert faced == pytest.approx(facing, abs=0.01)


@pytest.mark.parametrize("floats", BOTH)
def test_it_laps_a_closed_route(played, floats):
    path = played["ring", floats][0]
    assert np.linalg.norm(path - Y / 2, axis=1) == pytest.approx(0.5, abs=0.07)
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() == pytest.approx(1.5 * math.pi, 0.03)


@pytest.mark.parametrize("floats", BOTH)
def test_it_catches_up_with_another_and_keeps_its_distance(played, floats):
    apart = played["leader", floats][0] - played["chaser", floats][0]
    assert apart[-12:, 0] == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("floats", BOTH)
def test_a_keyed_jump_and_a_speed_are_recorded(played, floats):
    path, _, gaits = played["jump", floats]
    flight = 2 * math.sqrt(2 * 0.5 / G) * 24
    assert path[:, 2].max() == pytest.approx(0.5, abs=0.003)
    assert (~gaits["grounded"]).nonzero()[0].tolist() == list(range(7, 7 + int(flight)))
    assert played["keyed", floats][2]["speed"][1:] == pytest.approx(np.arange(1, 37) / 18, abs=0.02)


@pytest.mark.parametrize("floats", BOTH)
def test_turning_adds_nothing_to_the_speed_of_one_whose_origin_is_aside(played, floats):
    usual, aside = (played[part, floats][2]["speed"] for part in ("route", "aside"))
    assert aside == pytest.approx(usual, abs=1e-6)


def crossing(frames, **settings):
    shot = stage(frames, **settings)
    shot.bodies.append(ShotBody("Step", Collider3(Box3((4, 9, 0.2))), position=(4.5, 0, 0)))
    for floats in BOTH:
        cast(shot, floats, 2 * Y * floats, velocity=3 * X)
    return shot


def test_frame_rate_and_slow_or_stopped_time_only_choose_the_moments_shown():
    usual = simulate(crossing(13)).positions
    assert simulate(crossing(61, frame_rate=120)).positions[::5] == pytest.approx(usual)
    stopped = simulate(crossing(17, time_scale=np.array([1] * 4 + [0] * 4 + [1] * 9))).positions
    assert stopped[4:9] == pytest.approx(usual[[4] * 5])
    assert stopped[8:] == pytest.approx(usual[4:])
    assert simulate(crossing(49, time_scale=0.25)).positions[-1] == pytest.approx(
        usual[-1], abs=0.01
    )


def test_a_saved_shot_walks_the_same(tmp_path):
    save_shot(shot := crossing(5), path := tmp_path / "walk.tumble")
    assert simulate(load_shot(path)).positions.tolist() == simulate(shot).positions.tolist()


@pytest.mark.parametrize("floats", BOTH)
def test_a_pre_roll_lands_it_and_takes_it_nowhere(floats):
    shot = stage(2, pre_roll=1.2)
    cast(shot, floats, np.array([0, 2.0, 0.6]), velocity=X)
    recording = simulate(shot)
    assert recording.positions[0, 1] == pytest.approx(2 * Y, abs=2e-3)
    assert recording.characters["grounded"].all()


@pytest.mark.parametrize("velocity", [(1, 0, 3), (0, 0, -1)])
def test_deforming_ground_carries_them(velocity):
    sheet, times = grid_mesh([-5, 0.3, 5], [-5, 5], lambda x, y: 0 * x), np.arange(9) / 24
    bent = Deformation(sheet.vertices + np.outer(times, velocity)[:, None])
    shot = Shot([ShotBody("Sea", Collider3(sheet), deformation=bent)], frame_count=9)
    for floats in BOTH:
        cast(shot, floats, 2 * Y * floats)
    shot.bodies[2] = replace(shot.bodies[2], body=Body3(70, velocity=velocity))
    recording = simulate(shot)
    speed = (recording.positions[-1, 1:] - recording.positions[-3, 1:]) * 12
    assert speed == pytest.approx(np.array([velocity] * 2), abs=0.01)
    assert recording.characters["grounded"].all()


def test_two_released_on_one_frame_keep_their_velocity():
    shot = stage(11)
    for floats in BOTH:
        rig = add_ragdoll(shot, feet := 3.0 * X * floats)
        cast(shot, floats, feet, velocity=-3 * Y, rig=rig, release_frame=6)
    recording = simulate(shot)
    assert recording.characters["released"].argmax(0).tolist() == [7, 7]
    for character, rig in zip(shot.characters, shot.rigs, strict=True):
        pelvis, root = (
            recording.positions[:, each] for each in (rig.limbs[0].body, character.body)
        )
        assert np.ptp((pelvis - root)[:7], axis=0).max() < 1e-6
        assert (pelvis[8, 1] - pelvis[6, 1]) * 12 == pytest.approx(-3, abs=0.1)


def test_one_released_as_it_steps_up_is_not_thrown_upwards():
    shot = stage(6, frame_rate=60)
    shot.bodies.append(ShotBody("Step", Collider3(Box3((4, 9, 0.28))), position=(4.32, 0, 0)))
    shot.bodies.append(ShotBody("Limb", Collider3(Sphere(0.1)), Body3(1), position=Z))
    shot.rigs.append(Rig([Limb(2)]))
    body = cast(shot, False, velocity=2 * X, rig=0, release_frame=1)
    positions = simulate(shot).positions
    assert positions[1, body, 2] > 0.1
    flight = positions[-1, 2] - positions[1, 2]
    assert flight == pytest.approx((2 / 15, 0, -G / 2 / 15**2), abs=1e-3)


def test_a_hard_blow_releases_it_and_a_light_one_or_a_wall_does_not():
    shot = stage(10)
    for floats in BOTH:
        for row, mass in enumerate((200, 2, None)):
            rig = add_ragdoll(shot, feet := np.array([5.0 * row, 9.0 * floats, 0]))
            cast(shot, floats, feet, velocity=-6 * Y * (not mass), rig=rig, release_speed=2)
            ball = mass and Body3(mass, velocity=6 * Y, gravity_scale=0)
            at = feet + 1.2 * Z - 1.6 * Y
            shot.bodies.append(ShotBody("Ball", Collider3(Sphere(0.3)), ball, position=at))
    recording = simulate(shot)
    assert recording.characters["released"][-1].tolist() == [True, False, False] * 2
    for rig in shot.rigs[::3]:
        chest = recording.positions[:, rig.limbs[1].body, 1]
        assert (chest[-1] - chest[-2]) * 24 == pytest.approx(6 * 200 / 270, rel=0.3)


def test_a_blast_releases_those_that_it_would_give_their_speed_and_throws_their_limbs():
    shot = stage(5, blasts=[Blast(2, speed=8, radius=10, lift=1, spin=0)])
    for floats in BOTH:
        for distance in (5.0, 8.0):
            rig = add_ragdoll(shot, feet := distance * (X if floats else Y))
            cast(shot, floats, feet, rig=rig, release_speed=2)
    recording = simulate(shot)
    assert recording.characters["released"].argmax(0).tolist() == [3, 0] * 2
    for rig in shot.rigs[::2]:
        pelvis = recording.positions[:, rig.limbs[0].body, 2]
        thrown = 8 * (1 - math.hypot(5, 1) / 10)
        assert (pelvis[4] - pelvis[2]) * 12 == pytest.approx(thrown - G / 24, rel=0.05)


@pytest.mark.parametrize("floats", BOTH)
def test_one_released_while_it_turns_round_in_2d_lies_in_the_plane(floats):
    shot = stage(6, plane="XZ")
    rig = Rig([Limb(1)])
    shot.bodies.append(ShotBody("Limb", Collider3(Sphere(0.1)), Body3(1), position=Z + X / 4))
    shot.rigs.append(rig)
    cast(shot, floats, forward=X, facing=-X, rig=0, release_frame=3)
    recording = simulate(shot)
    assert recording.positions[-1, 1, :2] == pytest.approx((-0.25, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("directions", "words"),
    [
        ({"velocity": np.zeros((5, 3))}, "velocity"),
        ({"speed": math.nan}, "speed"),
        ({"jumps": jumps(1, -1)}, "height"),
        ({"target": 9}, "no body 9"),
        ({"target": 1}, "its own target"),
        ({"target": X, "route": Route(CORNER)}, "both"),
        ({"route": Route([(0, 0, 0), (0, 0, 1)])}, "no length"),
        ({"rig": 0}, "rig 0"),
    ],
)
def test_bad_directions_name_the_character(directions, words):
    cast(shot := stage(), False, **directions)
    with pytest.raises(PhysicsError, match=f'"Ada": .*{words}'):
        simulate(shot)


def test_a_character_cannot_also_follow_a_motion():
    cast(shot := stage(2), False)
    motion = Motion(np.zeros((2, 3)), np.tile((1.0, 0, 0, 0), (2, 1)))
    shot.bodies[1] = replace(shot.bodies[1], motion=motion)
    with pytest.raises(PhysicsError, match='"Ada": it cannot also follow a motion'):
        simulate(shot)
