"""Throws that miss, each with its aims."""

import math

import numpy as np

from garage import car_shot, ramp
from staging import X, Y, Z, turn
from tumble.solver import (
    Aim,
    Body3,
    Box3,
    Collider3,
    Compound3,
    Cylinder,
    Part3,
    RagdollSpec,
    Rig,
    Shot,
    ShotBody,
    Sphere,
    Throw,
    add_limbs,
    ragdoll_parts,
    with_throws,
)

UPRIGHT = turn(X, math.pi / 2)
FACES = [X, -X, Y, -Y, Z, -Z]


def table():
    return ShotBody("table", Collider3(Box3((30, 30, 1))), position=-Z)


def sliding_brick():
    brick = Collider3(Box3((0.1, 0.1, 0.02)))
    return Shot([ShotBody("brick", brick, Body3(1), position=0.02 * Z), table()], frame_count=24)


def dice(count=1, size=0.016, seed=0):
    random, scale = np.random.default_rng(seed), size / 0.016
    shot, aims = Shot([table()], frame_count=round(72 * scale**0.3)), []
    die = Collider3(Box3((size / 2,) * 3), restitution=0.3)
    for number in range(count):
        spin = random.normal(size=3) * 15 / scale**0.5
        body = Body3(velocity=np.array([0.9, 0.1, 0]) * scale**0.5, angular_velocity=spin)
        start = np.array([0, 0.03 * (number - count // 2), 0.2]) * scale
        rotation = turn(random.normal(size=3), 2)
        shot.bodies.append(ShotBody(f"die {number}", die, body, position=start, rotation=rotation))
        mark = np.array([0.4 + 0.05 * random.normal(), 0.07 * (number - count // 2) - 0.05, 0])
        aims.append(Aim(1 + number, mark * scale, up=FACES[(seed + number) % 6]))
    return shot, aims


def bank_shot(seed=0, rolling_resistance=0.02):
    """A ball that is thrown at a wall, and a cup on the table before that."""
    random = np.random.default_rng(seed)
    sides = [
        Part3(
            Box3((0.003, 0.017, 0.06)),
            0.055 * (np.cos(a) * X + np.sin(a) * Y) + 0.06 * Z,
            turn(Z, a),
        )
        for a in np.arange(12) * math.tau / 12
    ]
    mark = np.array([1.3, 0.3, 0]) + random.uniform(-0.15, 0.15, 3) * (1, 1, 0)
    ball = Collider3(Sphere(0.02), restitution=0.6, rolling_resistance=rolling_resistance)
    bodies = [
        ShotBody("ball", ball, Body3(0.03, velocity=(4.5, 0, 2)), position=Z),
        ShotBody("wall", Collider3(Box3((0.1, 3, 3))), position=2.1 * X),
        ShotBody("cup", Collider3(Compound3(sides)), position=mark),
        table(),
    ]
    return Shot(bodies, frame_count=120), [Aim(0, mark)]


def bottle(seed=0):
    random = np.random.default_rng(seed)
    shape = Compound3([Part3(Cylinder(0.035, 0.08)), Part3(Cylinder(0.013, 0.03), 0.11 * Y)])
    body = Body3(0.3, velocity=(0.8, 0, 2.5), angular_velocity=(0, random.uniform(6, 12), 0))
    bodies = [
        ShotBody("bottle", Collider3(shape), body, position=0.5 * Z, rotation=UPRIGHT),
        table(),
    ]
    return Shot(bodies, frame_count=96), [Aim(0, (0.65, 0.05 * random.normal(), 0), up=Y)]


def stair_fall(seed=0):
    """Its mark is a little beyond the last of eight steps. An even seed wants it face up."""
    shot = Shot(frame_count=120)
    limbs = add_limbs(shot, ragdoll_parts(RagdollSpec(extremities=True)))
    shot.rigs.append(Rig(limbs))
    for step in range(9):
        place = (0, 0.8 - 0.28 * step, -2 - 0.19 * step)
        shot.bodies.append(ShotBody(f"step {step}", Collider3(Box3((2, 1, 2))), position=place))
    shot.bodies.append(ShotBody("floor", Collider3(Box3((30, 30, 1))), position=(0, 0, -2.71)))
    mark = (0.4 * np.random.default_rng(seed).normal(), -3.6, -1.71)
    shot = with_throws(shot, [Throw(0, "velocity", 0, (0, -3, 0))])
    return shot, [Aim(0, mark, up=-Z if seed % 2 else Z)]


def jump(seed=0):
    shot = car_shot(5, 24, start_speed=14)
    shot.bodies.append(ShotBody("ramp", ramp(15, 8, 2)))
    shot.bodies.append(ShotBody("landing", ramp(41, 0.1, 2, back=12)))
    return shot, [Aim(0, (0.5 * np.random.default_rng(seed).normal(), -45, 1.4))]
