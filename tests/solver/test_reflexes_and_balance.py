"""A mannequin that protects itself and keeps its feet."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from staging import X, Y, momentum, rotate, turn
from tumble.solver import (
    Body3,
    Box3,
    Capsule,
    Collider3,
    Motion,
    PhysicsError,
    RagdollSpec,
    Rig,
    Shot,
    ShotBody,
    State,
    Track,
    add_limbs,
    ragdoll_parts,
    simulate,
)
from tumble.solver.algebra import rotations
from tumble.solver.shots.run import Run

RATE = 120
AROUND = [np.array([np.sin(angle), -np.cos(angle), 0]) for angle in np.arange(8) * np.pi / 4]


def block(half, position, rotation=(1, 0, 0, 0)):
    return ShotBody(
        "ground", Collider3(Box3(half), friction=0.6), position=position, rotation=rotation
    )


FLOOR = (block((50, 50, 1), (0, 0, -1)),)


class Figure:
    """Pushed after half a second, on the parts named or else on all of them by their mass."""

    def __init__(self, seconds, push=(0, 0, 0), on=None, ground=FLOOR, spec=None, **rig):
        self.parts = {
            each.name: each for each in ragdoll_parts(spec or RagdollSpec(extremities=True))
        }
        self.index = {name: place for place, name in enumerate(self.parts)}
        self.shot = shot = Shot(frame_count=round(seconds * RATE) + 1, frame_rate=RATE)
        pushed = on or list(self.parts)
        strength = (np.arange(shot.frame_count) < RATE // 2) * float(not rig.get("balance"))
        limbs = [replace(limb, strength=strength) for limb in add_limbs(shot, self.parts.values())]
        for name in pushed:
            values = np.zeros((shot.frame_count, 3))
            share = self.parts[name].body.mass / sum(self.parts[each].body.mass for each in pushed)
            values[RATE // 2] = np.multiply(push, share)
            shot.tracks.append(Track("body", self.index[name], "impulse", values))
        shot.rigs.append(Rig(limbs, **rig))
        shot.bodies += ground

    def play(self):
        self.recording = simulate(self.shot)
        return self

    def place(self, name):
        return self.recording.positions[:, self.index[name]]

    def lowest_points(self, name):
        """(frame, point, 3): a box's corners, or the undersides of a capsule's ends."""
        shape, turns = (
            self.parts[name].collider.shape,
            self.recording.rotations[:, self.index[name]],
        )
        if isinstance(shape, Capsule):
            corners, drop = [Y * shape.half_height, Y * -shape.half_height], (0, 0, shape.radius)
        else:
            corners, drop = (np.array(list(np.ndindex(2, 2, 2))) * 2 - 1) * shape.half, 0
        ways = [rotations.rotate(turns.T, each[:, None]).T for each in corners]
        return np.stack(ways, 1) + self.place(name)[:, None] - drop

    def touches(self, name):
        return self.lowest_points(name)[..., 2].min(1) < 0.005

    def is_up(self):
        return (
            self.place("head")[-1, 2] - self.place("shin_l")[-1, 2] > 0.6 * self.place("head")[0, 2]
        )

    def slide(self):
        """The most that a foot slips between landing and lifting. Rolling on an edge is no slip."""
        slips = []
        for points in map(self.lowest_points, ("foot_l", "foot_r")):
            is_down = (points[1:, :, 2] < 1e-3) & (points[:-1, :, 2] < 1e-3)
            moves = np.where(is_down, np.linalg.norm(np.diff(points, axis=0), axis=2), np.inf).min(
                1
            )
            slips += [run[1:].sum() for run in np.split(moves, np.isinf(moves).nonzero()[0])]
        return max(slips)

    def head_impact(self):
        falling = -np.diff(self.place("head")[:, 2]) * RATE
        return max(
            (falling[at - 3 : at].max() for at in self.touches("head").nonzero()[0]), default=0
        )


@pytest.mark.parametrize("extremities", [True, False])
@pytest.mark.parametrize("impulse", [70, 200])
def test_its_hands_land_first_and_its_head_lands_softly(extremities, impulse):
    spec, hand = RagdollSpec(extremities=extremities), "hand" if extremities else "forearm"
    limp, living = (
        [Figure(3, way * impulse, ["spine"], spec=spec, reflexes=level).play() for way in AROUND]
        for level in (0, 1)
    )
    saved = 0
    for each in living:
        hands = each.touches(f"{hand}_l") | each.touches(f"{hand}_r")
        saved += hands.any() and not each.touches("head")[: hands.argmax() + 1].any()
    assert saved >= 7
    assert sum(map(Figure.head_impact, living)) < 0.4 * sum(map(Figure.head_impact, limp))


def test_it_relaxes_and_comes_to_rest():
    for way in AROUND:
        fallen = Figure(9, way * 150, ["spine"], reflexes=1).play()
        assert fallen.recording.states[-1, 0] == State.ASLEEP
        assert fallen.place("head")[-1, 2] < 0.3


def test_flailing_keeps_its_momentum():
    figure = Figure(3, (40, -60, 0), ["head"], ground=(), reflexes=1, balance=1)
    run = Run(figure.shot)
    seen, hand = [], []
    for _ in run.frames():
        entities = run.world.entities
        centre = sum(each.mass * each.center_of_mass for each in entities) / 70
        linear, angular = np.split(momentum(run.world), 2)
        seen.append([*linear[:2], *(angular - np.cross(centre, linear))])
        chest, limb = entities[1], entities[figure.index["hand_l"]]
        hand.append(rotate(rotations.inverse(chest.rotation), limb.position - chest.position))
    assert_allclose(seen[-1], seen[RATE // 2 + 5], atol=0.005 * np.linalg.norm(seen[-1][2:]))
    assert np.ptp(hand[2 * RATE :], axis=0).max() > 0.5


def test_it_rolls_to_the_foot_of_stairs_on_which_a_corpse_stops():
    stairs = [block((2, 0.14, 2), (0, -0.06 - 0.28 * k, -2 - 0.19 * k)) for k in range(1, 16)]
    stairs += [block((2, 1, 2), (0, 0.8, -2)), block((50, 50, 1), (0, 0, -4.04))]
    for seed in range(3):
        limp, living = (
            Figure(7, (10 * seed, -110, 0), ["spine"], stairs, reflexes=level, seed=seed).play()
            for level in (0, 1)
        )
        assert living.place("pelvis")[-1, 2] < -2.6 < limp.place("pelvis")[-1, 2]


@pytest.mark.parametrize("axis", [None, X, -X, Y])
def test_it_stands_for_ten_seconds_on_the_level_and_on_a_slope(axis):
    tilt = turn(X, 0) if axis is None else turn(axis, np.radians(10))
    below = rotate(tilt, np.array([0, 0, -1.0])) - (0, 0, 0 if axis is None else 0.036)
    figure = Figure(10, ground=[block((50, 50, 1), below, tilt)], balance=1).play()
    assert figure.is_up()
    for foot in ("foot_l", "foot_r"):
        assert np.ptp(figure.place(foot)[RATE:], axis=0).max() < 0.005


@pytest.mark.parametrize("on", [None, ["pelvis"], ["spine"]])
def test_it_sways_from_a_nudge_steps_from_a_push_and_falls_from_a_blow(on):
    for way in AROUND:
        nudged, pushed, struck = (
            Figure(4, way * each, on, balance=1).play() for each in (10, 50, 300)
        )
        assert (nudged.is_up(), pushed.is_up(), struck.is_up()) == (True, True, False)
        assert np.ptp(nudged.place("foot_l"), axis=0).max() < 0.01
        assert max(np.ptp(pushed.place(f"foot_{side}"), axis=0).max() for side in "lr") > 0.03
        assert pushed.slide() < 0.02


@pytest.mark.parametrize(
    "spec",
    [
        RagdollSpec(),
        RagdollSpec(height=1.1, mass=20, extremities=True, rotation=turn((0, 0, 1), 2)),
        RagdollSpec(height=6, mass=2500, extremities=True),
    ],
)
def test_any_size_of_figure_keeps_its_feet(spec):
    for way in AROUND:
        push = way * spec.mass * 0.6 * np.sqrt(spec.height / 1.8)
        assert Figure(4, push, spec=spec, balance=1).play().is_up()


def test_it_stands_on_a_moving_deck():
    figure = Figure(4, ground=(), balance=1)
    time = np.arange(figure.shot.frame_count) / RATE
    places = np.c_[0.25 * time**2, 0 * time, 0 * time - 1]
    motion = Motion(places, np.tile([1.0, 0, 0, 0], (len(time), 1)))
    figure.shot.bodies.append(replace(FLOOR[0], body=Body3(kinematic=True), motion=motion))
    assert figure.play().is_up()
    assert figure.place("pelvis")[-1, 0] == pytest.approx(4, abs=0.15)


def test_less_balance_reels_and_seeds_differ():
    one, other = (Figure(6, balance=0.6, seed=seed).play() for seed in (1, 2))
    assert one.is_up()
    assert other.is_up()
    assert np.ptp(one.place("pelvis")[:, :2], axis=0).max() > 0.1
    assert np.linalg.norm(one.place("pelvis") - other.place("pelvis"), axis=1).max() > 0.1


@pytest.mark.parametrize(
    ("rig", "role", "message"),
    [({"reflexes": 1}, "", "the role 'head'"), ({"balance": 2}, "head", "balance")],
)
def test_what_cannot_work_is_refused(rig, role, message):
    shot = Figure(1, **rig).shot
    shot.rigs[0].limbs[2] = replace(shot.rigs[0].limbs[2], role=role)
    with pytest.raises(PhysicsError, match=message):
        simulate(shot)


def test_too_fast_to_stop_it_stumbles_on_before_it_falls():
    bracing, staggering = (
        Figure(3, (0, -210, 0), reflexes=1, balance=balance).play() for balance in (0, 0.6)
    )
    falls = [(each.place("pelvis")[:, 2] < 0.5).argmax() for each in (bracing, staggering)]
    assert falls[1] > 1.1 * falls[0] > 0
    assert staggering.place("foot_l")[falls[1], 1] < bracing.place("foot_l")[falls[0], 1] - 0.5
