"""Grabs, hits, recovery, pins, riders and tails."""

from dataclasses import replace

import numpy as np
import pytest

from ragdoll_shots import STILL, errors, figure_shot, ramp, running, standing
from staging import X, Z, rotate, turn
from tumble.solver import (
    BallJoint3,
    Blast,
    Body3,
    Box3,
    Capsule,
    Collider3,
    DistanceJoint3,
    FixedJoint3,
    HingeJoint3,
    Limb,
    Motion,
    PhysicsError,
    Pin,
    Rig,
    Settings3,
    Shot,
    ShotBody,
    Sphere,
    Track,
    load_shot,
    save_shot,
    simulate,
)
from tumble.solver.algebra import rotations

FRAMES = np.arange(49)


def distance(a, b):
    return np.linalg.norm(np.subtract(a, b), axis=-1)


def degrees(a, b):
    return np.degrees(np.linalg.norm(rotations.turn_between(a.T, b.T), axis=0))


def with_rig(shot, **settings):
    shot.rigs[0] = replace(shot.rigs[0], **settings)
    return shot


def with_pin(shot, index, pin):
    shot.rigs[0].limbs[index] = replace(shot.rigs[0].limbs[index], pin=pin)
    return shot


def add(shot, *arguments, **settings):
    shot.bodies.append(ShotBody(*arguments, **settings))
    return len(shot.bodies) - 1


def animated(positions, turns=STILL):
    return Motion(np.array(positions, float), np.broadcast_to(turns, (len(positions), 4)).copy())


def grab_shot(joint, off=range(24)):
    """A hand comes to a sword by frame 20, turning as it does, and lifts it from frame 28."""
    x, z = np.interp(FRAMES, (0, 20), (-1, 0)), np.interp(FRAMES, (28, 44), (0, 1))
    turns = np.array([turn(Z, angle) for angle in x])
    shot = Shot(frame_count=49, settings=Settings3((0, 0, 0)))
    hand = animated(np.c_[x, 0 * x, z], turns)
    start = {"position": hand.positions[0], "rotation": turns[0]}
    add(shot, "hand", Collider3(Sphere(0.05)), **start, motion=hand)
    add(shot, "sword", Collider3(Box3((0.4, 0.02, 0.02))), Body3(1.0), position=(0.46, 0, 0))
    shot.joints.append(replace(joint, a=0, b=1, enabled=0 not in off))
    shot.tracks.append(Track("joint", 0, "enabled", ~np.isin(FRAMES, off) * 1.0))
    return shot


def on_both(x):
    """The anchors of a joint that stands there on the first frame."""
    return {"anchor_a": rotate(turn(Z, 1), np.array([x + 1, 0, 0])), "anchor_b": (x - 0.46, 0, 0)}


@pytest.mark.parametrize("kind", [FixedJoint3, BallJoint3, HingeJoint3])
@pytest.mark.parametrize("stands_at", [-1.0, -0.5, 0.06], ids=["hand", "between", "hilt"])
def test_a_joint_that_is_keyed_on_takes_hold_where_the_bodies_are(kind, stands_at):
    recording = simulate(grab_shot(kind(**on_both(stands_at))))
    hand, sword = np.moveaxis(recording.positions, 1, 0)
    hilt = sword + rotations.rotate(recording.rotations[:, 1].T, np.array([[-0.4], [0], [0]])).T

    assert distance(sword[:29], sword[0]).max() < 1e-6
    assert distance(hilt, hand)[24:].max() < 0.075
    assert hilt[-1, 2] > 0.9


def test_without_grabs_it_pulls_them_back_into_place():
    recording = simulate(grab_shot(FixedJoint3(**on_both(-1.0), grabs=False)))

    assert distance(*recording.positions[-1]) == pytest.approx(1.46, abs=1e-3)


@pytest.mark.parametrize(("length", "expected"), [(None, 0.46), (0.8, 0.8)])
def test_a_rod_takes_the_length_that_it_finds_unless_it_has_one(length, expected):
    recording = simulate(grab_shot(DistanceJoint3(length=length)))

    assert distance(*recording.positions[-1]) == pytest.approx(expected, abs=1e-3)


def test_a_hinge_that_still_fits_keeps_its_limits():
    shot = Shot(frame_count=49, settings=Settings3((0, 0, 0)))
    add(shot, "wheel", Collider3(Sphere(0.5)), Body3(1.0, angular_velocity=(0, 0, 1)))
    shot.joints.append(HingeJoint3(None, 0, axis_a=Z, min_angle=-1, max_angle=1))
    shot.tracks.append(Track("joint", 0, "enabled", (FRAMES // 6 != 1) * 1.0))
    turns = simulate(shot).rotations[:, 0]

    assert 2 * np.arcsin(turns[:, 3].max()) == pytest.approx(1.0, abs=0.01)


def thrown_at(part, mass, speed, *, follow=1.0, floor=False, animation=standing, seconds=2.0):
    """A ball comes from the front, and arrives after half a second."""
    shot, index = figure_shot(animation, seconds, follow=follow, floor=floor)
    start = shot.bodies[index[part]].motion.positions[12] - (0, 0.2 + speed / 2, 0)
    body = Body3(mass, velocity=(0, speed, 0), gravity_scale=0)
    add(shot, "ball", Collider3(Sphere(0.06)), body, position=start)
    return with_rig(shot, hit_speed=0.5), index


def momentum(shot, recording):
    masses = np.array([each.body.mass for each in shot.bodies])
    return masses @ (recording.positions[-1] - recording.positions[-13]) * 2


def test_a_hard_blow_releases_a_ragdoll_with_its_momentum():
    shot, _ = thrown_at("spine", 20, 8)
    recording = simulate(shot)
    away, _ = errors(shot, recording)

    assert away[:12].max() == 0
    assert away[-1].min() > 1
    assert momentum(shot, recording) == pytest.approx((0, 160, 0), abs=3)


def test_without_a_hit_speed_it_stands_firm():
    shot, _ = thrown_at("spine", 20, 8)

    assert errors(shot, simulate(with_rig(shot, hit_speed=None)))[0].max() == 0


def test_a_light_blow_moves_only_the_struck_limb_which_recovers():
    shot, index = thrown_at("forearm_l", 0.5, 8, floor=True)
    away, _ = errors(shot, simulate(shot))
    arm = [index["upper_arm_l"], index["forearm_l"], index["hand_l"]]

    assert away[:, arm[1]].max() > 0.05
    assert np.delete(away, arm, 1).max() == 0
    assert away[36:].max() == 0
    assert np.abs(np.diff(away[15:, arm[1]], 2)).max() * 24**2 < 9.81, "it comes back gently"


def test_running_into_things_is_no_blow():
    shot, _ = figure_shot(running, follow=1.0, floor=False)
    ball = add(shot, "ball", Collider3(Sphere(0.2)), Body3(30.0), position=(0, -2, 1.3))
    recording = simulate(with_rig(shot, hit_speed=0.5))

    assert errors(shot, recording)[0].max() == 0
    assert recording.positions[-1, ball, 1] < -4


@pytest.mark.parametrize("blow", ["impulse", "blast"])
def test_a_keyed_impulse_and_a_blast_are_blows(blow):
    shot, index = figure_shot(follow=1.0, floor=False)
    if blow == "impulse":
        kick = np.outer(FRAMES == 10, (0, 140, 0))
        shot.tracks.append(Track("body", index["spine"], "impulse", kick))
    else:
        shot.blasts.append(Blast(10, (0, -1000, 1), speed=2, radius=1e6, spin=0))
    recording = simulate(with_rig(shot, hit_speed=0.5))

    assert momentum(shot, recording) == pytest.approx((0, 142, 0), abs=5)


def test_a_released_ragdoll_is_not_taken_along_by_its_animation_s_cuts():
    shot, _ = thrown_at("spine", 20, 8)
    plain = simulate(shot).positions
    for number, each in enumerate(shot.bodies[:-1]):
        moved = each.motion.positions + np.outer(FRAMES >= 30, (5, 0, 0))
        cut = [[30, *each.motion.positions[30], *each.motion.rotations[30]]]
        shot.bodies[number] = replace(
            each, motion=Motion(moved, each.motion.rotations, between=cut)
        )

    assert np.abs(simulate(shot).positions - plain).max() < 1e-6


def test_it_gets_up_from_a_blow_when_its_follow_next_rises():
    follow = ramp((0, 1), (2, 1), (2.5, 0), (3, 0), (4, 1))
    shot, _ = thrown_at("spine", 20, 8, follow=follow, floor=True, seconds=4.5)
    recording = simulate(with_rig(shot, aligns_recovery=True))
    pelvis = recording.positions[:, 0]

    assert pelvis[60, 2] < 0.3
    assert pelvis[-1, 2] == pytest.approx(pelvis[0, 2])
    assert distance(pelvis[72:, :2], pelvis[72, :2]).max() < 0.1


def knocked_over(heading=0.0, drop=0.0, **settings):
    def facing(_time):
        return np.zeros(3), {"pelvis": turn((0, 1, 0), heading)}

    follow = ramp((0, 1), (0.2, 1), (0.25, 0), (3, 0), (4, 1))
    shot, index = figure_shot(facing, 4.5, follow=follow)
    shot.bodies[-1] = replace(shot.bodies[-1], position=(0, 0, -1 - drop))
    add(shot, "ledge", Collider3(Box3((0.3, 0.3, 1))), position=(0, 0, -1))
    kick = np.outer(np.arange(shot.frame_count) == 7, (150, 150, 0))
    shot.tracks.append(Track("body", index["spine"], "impulse", kick))
    return with_rig(shot, **settings)


@pytest.mark.parametrize(("heading", "drop"), [(0, 0), (2, 0), (-1, 1.5)])
def test_it_rises_where_it_lies_and_on_the_ground_that_is_there(heading, drop):
    recording = simulate(knocked_over(heading, drop, aligns_recovery=True))
    pelvis, turns = recording.positions[:, 0], recording.rotations[:, 0]
    lying = rotations.multiply(turns[72], rotations.inverse(turns[-1]))

    assert distance(pelvis[72, :2], pelvis[0, :2]) > 0.8
    assert distance(pelvis[72:, :2], pelvis[72, :2]).max() < 0.1
    assert pelvis[-1, 2] == pytest.approx(pelvis[0, 2] - drop, abs=1e-4)
    assert abs(lying[3]) < 0.3, "it only tips up, with little turn about the vertical"


def test_without_alignment_it_goes_back_to_its_animation():
    shot = knocked_over()

    assert errors(shot, simulate(shot))[0][-1].max() == 0


def test_a_pin_holds_a_ragdoll_up_by_one_limb_until_it_lets_go():
    shot, index = figure_shot()
    shot.bodies.pop()
    arm = index["forearm_l"]
    recording = simulate(with_pin(shot, arm, Pin((FRAMES < 36) * 1.0)))
    places, turns = recording.positions[:, arm], recording.rotations[:, arm]

    assert distance(places[:36], places[0]).max() < 0.003
    assert degrees(turns[:36], turns[:1]).max() < 1
    assert places[-1, 2] < places[0, 2] - 1


def test_a_pin_can_hold_only_the_place_of_a_point_or_only_the_turn():
    shot, index = figure_shot()
    shot.bodies.pop()
    arm, wrist = index["forearm_l"], np.array([0, -0.14, 0])
    hung = simulate(with_pin(shot, arm, Pin(holds_rotation=False, point=wrist)))
    wrists = hung.positions[:, arm] + rotations.rotate(hung.rotations[:, arm].T, wrist[:, None]).T
    level = simulate(with_pin(shot, arm, Pin(holds_position=False)))

    assert distance(wrists, wrists[0]).max() < 0.005
    assert degrees(hung.rotations[:, arm], hung.rotations[:1, arm]).max() > 120
    assert degrees(level.rotations[:, arm], level.rotations[:1, arm]).max() < 0.1
    assert level.positions[0, arm, 2] - level.positions[-1, arm, 2] == pytest.approx(19.62, abs=0.1)


def test_half_a_pin_is_a_spring_of_ten_radians_a_second():
    shot, index = figure_shot(seconds=4)
    shot.bodies.pop()
    head = simulate(with_pin(shot, index["head"], Pin(0.5))).positions[:, index["head"], 2]

    assert head[0] - head[-1] == pytest.approx(9.81 / 100, rel=0.06)


def test_a_pin_draws_a_limb_to_its_target_without_a_jerk():
    shot, index = figure_shot()
    path = np.c_[1 + FRAMES / 48, 0 * FRAMES, 2 + 0 * FRAMES]
    target = add(shot, "target", None, position=path[0], motion=animated(path))
    pin = Pin(holds_rotation=False, target=target)
    hand = simulate(with_pin(shot, index["forearm_l"], pin)).positions[:, index["forearm_l"]]

    assert distance(hand[1:], hand[:-1]).max() * 24 < 5
    assert distance(hand, path)[18:].max() < 0.002


def riding(follow, **settings):
    """It stands to its knees in a raft that drifts and turns."""
    shot, _ = figure_shot(follow=follow, floor=False, **settings)
    raft = Body3(500.0, velocity=(3, 0, 0), angular_velocity=(0, 0, 1))
    parent = add(shot, "raft", Collider3(Box3((1, 1, 0.4))), raft, position=(0.5, 0, 0))
    return with_rig(shot, parent=parent)


@pytest.mark.parametrize(("follow", "within"), [(1.0, 1e-9), (0.8, 0.01)])
def test_a_rider_follows_its_animation_on_a_simulated_parent(follow, within):
    recording = simulate(riding(follow))
    back = rotations.inverse(recording.rotations[:, -1].T)
    seen = rotations.rotate(back, (recording.positions[:, 2] - recording.positions[:, -1]).T).T

    assert distance(seen, seen[0]).max() < within
    assert recording.positions[-1, -1] == pytest.approx((6.5, 0, 0), abs=1e-6)


def test_a_rider_that_is_let_go_keeps_its_parent_s_speed():
    shot = riding(ramp((0, 1), (1, 1), (1.01, 0)))
    shot.ignored_pairs += [(limb.body, shot.rigs[0].parent) for limb in shot.rigs[0].limbs]
    pelvis = simulate(shot).positions[:, 0]

    assert (pelvis[27] - pelvis[25]) * 12 == pytest.approx((pelvis[25] - pelvis[23]) * 12, abs=0.06)


def tail(strength, sway=0.0):
    """Five links held out level from an animated body."""
    shot, limbs = Shot(frame_count=49), []
    way = np.outer(sway * np.sin(FRAMES / 4) ** 3, (0, 1, 0))
    add(shot, "rump", None, motion=animated(way))
    for number in range(5):
        place, collider = (
            (0.2 * number + 0.1, 0, 0),
            Collider3(Capsule(0.03, 0.07), rotation=turn(Z, np.pi / 2)),
        )
        add(shot, "link", collider, Body3(0.3), position=place, motion=animated(way + place))
        ends = (0.1 * (number > 0), 0, 0), (-0.1, 0, 0)
        shot.joints.append(BallJoint3(number, number + 1, *ends, axis_a=X, cone_angle=1.0))
        limbs.append(Limb(number + 1, number, strength=strength))
    shot.rigs.append(Rig(limbs, cancels_sag=True))
    return simulate(shot).positions[:, -1] - way - (0.9, 0, 0)


def test_a_tail_with_strength_lags_but_does_not_sag():
    assert np.abs(tail(0.3)).max() < 1e-6
    assert np.abs(tail(0.3, sway=0.3)[:, 1]).max() > 0.05
    assert tail(0.0)[:, 2].min() < -0.5


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda shot: with_rig(shot, parent=99), "parent, body 99, does not exist"),
        (lambda shot: with_rig(shot, parent=3), "rides on itself"),
        (lambda shot: with_rig(shot, hit_speed=0), "hit_speed must be above zero"),
        (lambda shot: with_pin(shot, 0, Pin(2.0)), "pin's weight must be at most 1"),
        (lambda shot: with_pin(shot, 0, Pin(target=0)), "itself"),
        (lambda shot: with_pin(shot, 0, Pin(target=99)), "no body 99"),
    ],
)
def test_bad_settings_are_refused_by_name(change, words):
    with pytest.raises(PhysicsError, match=f'Body "pelvis": .*{words}'):
        simulate(change(figure_shot()[0]))


def test_a_shot_file_keeps_these_settings(tmp_path):
    shot = with_pin(with_rig(riding(0.5), hit_speed=1.0), 2, Pin(FRAMES / 48, point=(0, 0.1, 0)))
    save_shot(shot, tmp_path / "shot.tumble")

    assert (
        simulate(load_shot(tmp_path / "shot.tumble")).positions == simulate(shot).positions
    ).all()
