"""Figures that follow an animation, let go of it, and pull towards it."""

from dataclasses import replace

import numpy as np
import pytest

from ragdoll_shots import errors, figure_shot, ramp, running, standing
from staging import G, X, Y, Z, rotate, turn, use_soft_step
from tumble.solver import (
    BallJoint3,
    Body3,
    Box3,
    Capsule,
    Collider3,
    Limb,
    Motion,
    PhysicsError,
    Ragdoll3,
    Rig,
    Shot,
    ShotBody,
    Track,
    World3,
    simulate,
)
from tumble.solver.algebra import rotations


def contorted(_time):
    """Beyond limits, off the hinges' axes, and with an arm inside the chest."""
    return np.zeros(3), {
        "shin_l": turn(X, -0.6),
        "shin_r": turn((1, 0.5, 0.6), 1.0),
        "thigh_l": turn(X, 1.2),
        "head": turn(Y, 1.6),
        "upper_arm_l": turn(Z, -0.5),
        "upper_arm_r": turn(Z, -0.2),  # Or its turned hand would be in the thigh.
        "forearm_r": turn(Y, 1.3),
    }


def contorting(time):
    share = min(time / 0.5, 1.0)
    bends = {
        name: rotations.from_rotation_vector(share * rotations.to_rotation_vector(np.array(bend)))
        for name, bend in contorted(time)[1].items()
        if name != "upper_arm_l"
    }
    return np.zeros(3), bends


def pelvis_only(value):
    return lambda _time, name: value * (name == "pelvis")


def kick(shot, body, time, impulse):
    values = np.zeros((shot.frame_count, 3))
    values[round(time * shot.frame_rate)] = impulse
    shot.tracks.append(Track("body", body, "impulse", values))


def centres(shot, recording):
    """(frame, limb, 3), and the masses."""
    bodies = [shot.bodies[limb.body].body for limb in shot.rigs[0].limbs]
    offsets = np.array([body.center_of_mass or (0, 0, 0) for body in bodies], float).T[..., None]
    turned = rotations.rotate(recording.rotations[:, : len(bodies)].T, offsets).T
    return recording.positions[:, : len(bodies)] + turned, np.array([each.mass for each in bodies])


def figure_velocity(shot, recording):
    places, masses = centres(shot, recording)
    return np.diff(masses @ places / masses.sum(), axis=0) * shot.frame_rate


def gaps(shot, recording):
    def end(side, anchor):
        arm = rotations.rotate(recording.rotations[:, side].T, np.array(anchor, float)[:, None])
        return recording.positions[:, side] + arm.T

    ends = [end(each.a, each.anchor_a) - end(each.b, each.anchor_b) for each in shot.joints]
    return np.linalg.norm(ends, axis=2)


def test_a_led_figure_is_its_animation_and_pushes_a_crate():
    shot, _ = figure_shot(running, 1.0, follow=1.0)
    crate = Collider3(Box3((0.3, 0.3, 0.3)))
    shot.bodies.append(ShotBody("crate", crate, Body3(5.0), position=(0, -1.2, 0.3)))
    recording = simulate(shot)
    metres, degrees = errors(shot, recording)
    assert metres.max() < 1e-9
    assert degrees.max() < 1e-5
    assert recording.positions[-1, -1, 1] < -2.5


def test_a_figure_keeps_closer_the_more_it_follows():
    shots = [figure_shot(running, 0.75, follow=follow)[0] for follow in (0.3, 0.6, 0.9, 0.99)]
    worst = [errors(shot, simulate(shot))[0].max() for shot in shots]
    assert worst == sorted(worst, reverse=True)
    assert worst[2] < 0.005
    assert worst[3] < 0.0005


@pytest.mark.parametrize("rate", [24, 25, 60])
def test_a_release_keeps_each_limbs_velocity(rate):
    release = round(0.4 * rate)
    follow = ramp((release / rate, 1), ((release + 1) / rate, 0))
    shot, _ = figure_shot(running, 0.6, follow=follow, rate=rate, floor=False)
    recording = simulate(shot)
    velocity = np.diff(centres(shot, recording)[0], axis=0) * rate
    change = np.linalg.norm(np.diff(velocity, axis=0), axis=2).max(1)
    assert change[release - 1] < change[: release - 1].max()  # No more than running does.
    whole = figure_velocity(shot, recording)
    np.testing.assert_allclose(whole[-1], whole[release - 1], atol=0.03)


def test_a_figure_let_go_on_its_first_frame_is_already_moving():
    shot, _ = figure_shot(running, 0.25, follow=lambda time, _: time == 0, floor=False)
    assert figure_velocity(shot, simulate(shot))[-1, 1] == pytest.approx(-3, abs=0.2)


@pytest.mark.parametrize("rate", [24, 25, 50])
def test_a_kick_on_the_frame_of_release_counts(rate):
    follow = ramp((7 / rate, 1), (8 / rate, 0))
    shot, part = figure_shot(seconds=0.5, follow=follow, rate=rate, floor=False)
    kick(shot, part["spine"], 7 / rate, (0, 70, 0))
    assert figure_velocity(shot, simulate(shot))[-1, 1] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("wall", [0.0, 0.05, 0.15])
@pytest.mark.parametrize("aside", [0, 60, 80, 115])
def test_a_fallen_figure_is_led_back_without_a_jump(wall, aside):
    shot, part = figure_shot(seconds=2.25, follow=ramp((1.25, 0), (2, 1)))
    kick(shot, part["pelvis"], 0, (aside, 220, 0))
    if wall:  # It comes down between the figure and its place.
        heights = np.interp(np.arange(shot.frame_count), (18, 26), (6, 2))
        way = np.outer(heights, Z) + 0.5 * Y
        motion = Motion(way, np.tile((1.0, 0, 0, 0), (len(way), 1)))
        slab = Collider3(Box3((3, wall, 2)))
        shot.bodies.append(ShotBody("wall", slab, position=way[0], motion=motion))
    recording = simulate(shot)
    metres, _ = errors(shot, recording)
    moves = np.diff(recording.positions[29:, : len(part)], axis=0)
    limp = [replace(limb, follow=0.0) for limb in shot.rigs[0].limbs]
    unled = simulate(replace(shot, rigs=[replace(shot.rigs[0], limbs=limp)])).positions
    moves[1] -= (unled[31] - unled[30])[: len(part)]  # It may still be rolling.
    steps = np.linalg.norm(moves[1:], axis=2).max(1)
    assert metres[30].max() > 1.5
    assert metres[48:].max() < 1e-9
    assert steps.max() < metres[30].max() / 5
    cubic = 3 * metres[30].max() / 18**2  # As one starts from rest, and it also brakes any roll.
    assert steps[0] < 1.1 * (cubic + 2 * np.linalg.norm(moves[0], axis=1).max() / 18)
    assert steps[17] < 1.1 * cubic


def test_easing_off_adds_no_jerk():
    shot, _ = figure_shot(running, 1.25, follow=ramp((0.5, 1), (1, 0)), floor=False)
    jerks = np.linalg.norm(np.diff(simulate(shot).positions, 2, axis=0), axis=2).max(1)
    assert jerks[11:].max() < 1.1 * jerks[:11].max()


@pytest.mark.parametrize(
    "efforts",
    [{}, {"strength": 1.0}, {"follow": 0.4}, {"follow": ramp((0.2, 1), (0.6, 0))}],
    ids=["limp", "muscled", "guided", "released"],
)
def test_without_gravity_any_pose_stays_as_it_is(efforts):
    shot, _ = figure_shot(contorted, 1.0, floor=False, **efforts)
    metres, degrees = errors(shot, simulate(shot))
    assert metres.max() < 1e-4
    assert degrees.max() < 0.02


def test_the_same_pose_springs_apart_when_it_is_no_rig():
    shot, _ = figure_shot(contorted, 0.25, floor=False)
    loose = replace(shot, bodies=[replace(body, motion=None) for body in shot.bodies], rigs=[])
    assert errors(shot, simulate(loose))[0].max() > 0.05


def test_a_pose_reached_while_led_stays_after_the_release():
    shot, _ = figure_shot(contorting, 1.25, follow=ramp((0.7, 1), (0.72, 0)), floor=False)
    assert errors(shot, simulate(shot))[0].max() < 1e-4


def test_muscles_reach_a_pose_beyond_the_limits():
    shot, _ = figure_shot(contorting, 1.5, follow=pelvis_only(1), strength=1.0, floor=False)
    assert errors(shot, simulate(shot))[1][-1].max() < 2


def test_a_posed_ragdoll_may_overlap_itself():
    world = World3(gravity=(0, 0, 0))
    ragdoll = Ragdoll3(world)
    arm, fold = ragdoll.parts["upper_arm_l"], np.array(turn(Y, 0.4))
    shoulder = arm.position + 0.15 * Z
    moved = {name: ragdoll.parts[name] for name in ("upper_arm_l", "forearm_l")}
    places = {
        name: shoulder + rotate(fold, part.position - shoulder) for name, part in moved.items()
    }
    ragdoll.pose(places, dict.fromkeys(moved, rotations.multiply(fold, arm.rotation)))
    world.step(0.5)
    assert np.linalg.norm(moved["forearm_l"].position - places["forearm_l"]) < 1e-4


def test_a_figure_sunk_in_the_floor_rises_gently():
    shot, part = figure_shot(lambda _: (-0.05 * Z, {}), 1.0, strength=1.0)
    height = simulate(shot).positions[:, part["foot_l"], 2]
    assert np.diff(height).max() < 0.007
    assert height[-1] - height[0] > 0.035


def test_muscles_hold_a_figure_up_and_a_weak_one_falls():
    strong, weak = (figure_shot(seconds=2.0, strength=each)[0] for each in (1.0, 0.01))
    assert errors(strong, simulate(strong))[0].max() < 0.005
    assert errors(weak, simulate(weak))[0].max() > 1


def punched(mass=70.0, rate=24.0):
    shot, part = figure_shot(seconds=2.0, strength=0.5, mass=mass, rate=rate)
    kick(shot, part["head"], 0.25, (0, 0.11 * mass, 0))
    return shot, simulate(shot)


def test_a_figure_takes_a_hit_and_recovers_at_any_mass_and_frame_rate():
    shot, recording = punched()
    metres = errors(shot, recording)[0].max(1)
    assert metres.max() > 0.05
    assert metres[-1] < 0.01
    np.testing.assert_allclose(punched(mass=7000.0)[1].positions, recording.positions, atol=5e-4)
    np.testing.assert_allclose(
        punched(rate=60.0)[1].positions[::5], recording.positions[::2], atol=5e-4
    )


def test_muscles_cannot_move_the_centre_of_mass():
    shot, _ = figure_shot(running, 0.75, strength=1.0, floor=False)
    recording = simulate(shot)
    assert np.abs(figure_velocity(shot, recording)).max() < 1e-6
    assert np.ptp(recording.positions[:, -1], axis=0).max() > 0.2


def test_a_guided_pelvis_carries_the_whole_figure():
    lifted = lambda _: (Z, {})  # noqa: E731
    shot, part = figure_shot(lifted, 1.5, follow=pelvis_only(0.5), strength=1.0)
    sag = errors(shot, simulate(shot))[0][-1, part["pelvis"]]
    assert sag == pytest.approx(0.5 * G / 10**2, rel=0.05)


def test_a_swept_island_has_the_same_muscles(monkeypatch):
    shot, part = figure_shot(seconds=1.0, follow=pelvis_only(0.5), strength=0.3)
    kick(shot, part["head"], 0.25, (0, 40, 0))
    exact = simulate(shot).positions
    use_soft_step(monkeypatch)
    swept = simulate(shot).positions
    assert 0 < np.abs(swept - exact).max() < 0.01


def test_a_blast_on_a_light_limb_moves_the_figure_and_tears_nothing():
    shot, part = figure_shot(seconds=0.5, floor=False)
    kick(shot, part["foot_l"], 0, (150, 100, 0))
    recording = simulate(shot)
    np.testing.assert_allclose(
        figure_velocity(shot, recording)[-1], (150 / 70, 100 / 70, 0), atol=0.02
    )
    assert gaps(shot, recording).max() < 1e-3


def tail(**limb):
    """A level rod, 1 m long, jointed to the world at the origin."""
    rod = ShotBody("tail", Collider3(Capsule(0.02, 0.48)), Body3(3.0), position=0.5 * Y)
    joint = BallJoint3(None, 0, anchor_b=-0.5 * Y)
    return Shot([rod], [joint], frame_count=37, rigs=[Rig([Limb(0, 0, **limb)])])


@pytest.mark.parametrize("strength", [0.5, 2.0])
def test_a_limb_droops_by_its_weight_over_its_stiffness(strength):
    weight, inertia = 3.0 * G * 0.5, 3.0 / 3
    droop = -simulate(tail(strength=strength)).positions[-1, 0, 2] / 0.5
    assert droop == pytest.approx(weight / (strength * (400 * inertia + 10 * weight)), rel=0.03)


def test_a_joint_goes_where_its_anchors_say():
    anchors = np.outer(np.linspace(0, 0.3, 37), X)
    recording = simulate(tail(anchors=anchors))
    ends = rotations.rotate(recording.rotations[:, 0].T, -0.5 * Y[:, None]).T
    np.testing.assert_allclose(recording.positions[:, 0] + ends, anchors, atol=5e-4)


def test_a_still_figure_with_muscles_sleeps_until_it_goes_limp():
    shot, _ = figure_shot(standing, 3.0, strength=ramp((2, 1), (2.1, 0)))
    positions = simulate(shot).positions
    assert (positions[40] == positions[47]).all()
    assert np.abs(positions[-1] - positions[47]).max() > 0.1


@pytest.mark.parametrize(
    ("limb", "message"),
    [
        (Limb(0, follow=1.5), '"tail": follow must be at most 1'),
        (Limb(0, strength=-1), '"tail": strength must be at least 0'),
        (Limb(0, follow=np.zeros(3)), '"tail": follow must have shape'),
        (Limb(0, 0, anchors=np.zeros((2, 3))), '"tail": its anchors must have shape'),
        (Limb(0, 4), '"tail": a limb must be side b'),
        (Limb(9), "body 9 as a limb, which does not exist"),
    ],
)
def test_a_bad_limb_is_named(limb, message):
    with pytest.raises(PhysicsError, match=message):
        simulate(replace(tail(), rigs=[Rig([limb])]))
