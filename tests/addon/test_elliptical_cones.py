"""Cones that are wider one way than the other: set by hand, fitted, and drawn."""

import math
from dataclasses import replace

import numpy as np
import pytest

import rig_builder as rigs
from joint_angles import frames_after, share_of_cone, swing_and_twist
from overlay_reader import lines
from scene_builder import add, joint, key, play, shot
from tumble.addon import api
from tumble.solver.algebra import rotations

LEFT, FORWARD, UP = np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, 1]])
ELLIPSE = {"use_cone": True, "use_ellipse": True, "cone_angle": 0.9, "side_angle": 0.3}
POSES = [
    {},
    {"arm_drop": 0.8, "rolled": True, "astray": True},
    {"arm_drop": 1.5, "rolled": True, "scale": 0.01, "turn": (math.pi / 2, 0, 0)},
]


@pytest.mark.parametrize(("gravity", "most"), [((0, 9, 0), 0.3), ((9, 0, 0), 0.9)])
def test_a_bob_swings_less_along_the_emptys_x(scene, gravity, most):
    scene.gravity, scene.frame_end = gravity, 40
    bob = add(location=(0, 0, -3))
    joint("BALL", None, bob, (0, 0, 0), (math.pi, 0, math.pi / 2), **ELLIPSE)
    api.bake(scene)
    assert math.acos(-play(bob)[-1].reshape(4, 4)[2, 3] / 3) == pytest.approx(most, abs=0.01)


def test_a_cone_that_is_keyed_off_opens_both_ways():
    pin = joint("BALL", None, add(), **ELLIPSE)
    key(pin.tumble.joint, "use_cone", {1: True, 3: False})
    ends = {track.setting: track.values[-1] for track in shot().tracks}
    assert ends == {"cone_angle": math.pi, "side_angle": math.pi}


def test_the_drawn_rim_is_the_ellipse():
    joint("BALL", None, add(), (0, 0, 0), **ELLIPSE)
    x, y, z = lines()["limits"].reshape(-1, 3).T
    swing, compass = np.arctan2(np.hypot(x, y), z)[z > 0.1], np.arctan2(y, x)[z > 0.1]
    assert swing * np.hypot(np.cos(compass) / 0.3, np.sin(compass) / 0.9) == pytest.approx(1, 1e-4)


def reach(bone, along, neutral, towards):
    """The degrees that a limb, which rests `along` a direction, can swing from `neutral`."""
    degrees = np.arange(200)
    swings = rotations.from_rotation_vector(
        np.outer(np.cross(neutral, towards), np.radians(degrees))
    )
    turns = rotations.multiply(swings, rotations.aligning(along, neutral)[:, None])
    return degrees[(share_of_cone(*frames_after(shot(), bone, turns)) > 1.002).argmax()] - 1


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize(("side", "sign"), [("L", 1), ("R", -1)])
def test_a_fitted_person_has_a_persons_ranges(pose, side, sign):
    rig, out, drop = rigs.humanoid(**pose), sign * LEFT, pose.get("arm_drop", 0)
    api.fit_ragdoll(rig)
    arm = out * math.cos(drop) - UP * math.sin(drop)
    palm = -UP * math.cos(drop) - out * math.sin(drop)
    ways = [FORWARD, -FORWARD, out, -out]
    for name, along, neutral, directions, wanted in (
        (f"thigh.{side}", -UP, -UP, ways, (120, 30, 45, 25)),
        (f"foot.{side}", -UP, -UP, ways, (30, 50, 20, 30)),
        (f"upper_arm.{side}", arm, -UP, ways, (180, 60, 180, 10)),
        (f"hand.{side}", arm, arm, (FORWARD, palm), (25, 75)),
        ("head", UP, UP, ways, (50, 60, 40, 40)),
        ("spine", UP, UP, ways, (40, 17, 20, 20)),
    ):
        found = [reach(rig.pose.bones[name], along, neutral, way) for way in directions]
        assert found == pytest.approx(wanted, abs=1.5), name

    # A hanging arm, with its elbow folding forward, twists far enough to go overhead by the front.
    hanging = rotations.aligning(arm, -UP)[:, None]
    shoulder, frames = frames_after(shot(), rig.pose.bones[f"upper_arm.{side}"], hanging)
    room = np.array([shoulder.min_twist, shoulder.max_twist]) - swing_and_twist(frames)[1]
    assert np.degrees(np.sort(sign * room)) == pytest.approx([-110, 90], abs=0.06)
    raised = rotations.turned(hanging, np.cross(-UP, FORWARD)[:, None] * math.radians(175))
    _, frames = frames_after(shot(), rig.pose.bones[f"upper_arm.{side}"], raised)
    assert shoulder.min_twist < swing_and_twist(frames)[1] < shoulder.max_twist


def test_a_rest_pose_beyond_the_usual_range_is_allowed():
    splits = [
        replace(b, head=(b.head[0] * (1 + 14 * max(0.92 - b.head[2], 0)), *b.head[1:]))
        for b in rigs.human_bones()
    ]
    wide = rigs.build(splits, skin=False)
    api.fit_ragdoll(wide, kind="HUMANOID")
    still = np.eye(4)[:, :1]
    assert 0.9 < share_of_cone(*frames_after(shot(), wide.pose.bones["thigh.L"], still)) < 1


def test_a_wrist_goes_by_the_spread_of_the_fingers():
    fingers = [
        rigs.Bone(f"finger{n}.L", "hand.L", (0.85, 0, 1.42 + n / 50), (0.93, 0, 1.42 + n / 50))
        for n in range(4)
    ]
    rig = rigs.build([*rigs.human_bones(), *fingers], skin=False)
    api.fit_ragdoll(rig)
    found = [reach(rig.pose.bones["hand.L"], LEFT, LEFT, way) for way in (FORWARD, UP)]
    assert found == pytest.approx((75, 25), abs=1.5)


def test_a_dogs_leg_swings_fore_and_aft():
    rig = rigs.quadruped(rolled=True)
    api.fit_ragdoll(rig)
    bone = rig.pose.bones["LeftUpLeg"]
    along = np.array(bone.bone.matrix_local)[:3, 1].astype(float)
    found = [reach(bone, along, along, way) for way in (np.cross(along, LEFT), LEFT)]
    assert found == pytest.approx((80, 45), abs=1.5)
