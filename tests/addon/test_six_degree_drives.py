"""A six-degree joint's motor, and its springs axis by axis."""

import math

import pytest

from scene_builder import joint, play, weight
from tumble.addon import api


def test_the_motor_drives_its_axis_and_each_spring_has_its_own_scale(scene):
    scene.gravity = (6, 0, -9)
    turned, pushed, sprung = (weight(2, location=(0, 3 * place, 0)) for place in range(3))
    aim = {"use_motor": True, "motor_mode": "TARGET", "motor_target": 0.7, "motor_speed": 0}
    joint("SIX_DOF", None, turned, angular_y="FREE", motor_axis="ANGULAR_Y", **aim)
    push = {"use_motor": True, "motor_axis": "LINEAR_Z", "motor_speed": 0.5}
    joint("SIX_DOF", None, pushed, pushed.location, linear_z="FREE", **push)
    spring = {"use_spring": True, "use_stiffness": True, "stiffness": 200, "damping": 40}
    spring |= {"linear_stiffness_scale": (1, 1, 4), "linear_damping_scale": (1, 1, 2)}
    joint("SIX_DOF", None, sprung, sprung.location, linear_x="FREE", linear_z="FREE", **spring)
    api.bake(scene)
    turn, slide, sag = play(turned, pushed, sprung)[-1]
    assert math.asin(turn[0, 2]) == pytest.approx(0.7, abs=0.01)
    assert slide[2, 3] == pytest.approx(0.5 * 23 / 24, abs=0.01)
    assert (sag[0, 3], sag[2, 3]) == pytest.approx((12 / 200, -18 / 800), abs=1e-3)
