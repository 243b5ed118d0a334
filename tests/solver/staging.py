"""Small scenes and measures that the solver's tests share."""

import math
from itertools import pairwise

import numpy as np

from tumble.solver import BallJoint3, Body3, Box3, Capsule, Collider3, Sphere, World3
from tumble.solver.world.registry import Registry

G = 9.81
X, Y, Z = np.eye(3)


def turn(axis, angle):
    axis = np.asarray(axis, float)
    return (math.cos(angle / 2), *(math.sin(angle / 2) * axis / np.linalg.norm(axis)))


def rotate(rotation, vector):
    w, *v = rotation
    twice = 2 * np.cross(v, vector)
    return vector + w * twice + np.cross(v, twice)


def weightless():
    return World3(gravity=(0, 0, 0))


def with_floor(half=50.0, at=(0, 0, 0), **surface):
    world = World3()
    floor = Collider3(Box3((half, half, half / 50)), **surface)
    world.add(floor, position=np.add(at, (0, 0, -half / 50)), name="floor")
    return world


def with_slope(angle, **surface):
    """Falling towards +X through the origin. Also returns its rotation, downhill and normal."""
    world, tilt = World3(), turn(Y, angle)
    downhill, normal = rotate(tilt, X), rotate(tilt, Z)
    world.add(Collider3(Box3((50, 50, 1)), **surface), position=-normal, rotation=tilt)
    return world, tilt, downhill, normal


def add_box(world, position, half=0.5, mass=1.0, rotation=(1, 0, 0, 0), surface=None, **body):
    collider = Collider3(Box3(np.broadcast_to(half, 3)), **(surface or {}))
    return world.add(collider, Body3(mass, **body), position=position, rotation=rotation)


def add_ball(world, position, radius=0.1, mass=1.0, surface=None, **body):
    collider = Collider3(Sphere(radius), **(surface or {}))
    return world.add(collider, Body3(mass, **body), position=position)


def add_chain(world, links, length=0.25, load=None, height=0.0):
    """Level along +X from the world at (0, 0, height). Returns the bodies and the joints."""
    link = Collider3(Capsule(length / 6, length / 3), rotation=turn(Z, math.pi / 2))
    bodies = [
        world.add(link, Body3(1.0), position=((i + 0.5) * length, 0, height)) for i in range(links)
    ]
    if load:
        bodies.append(add_ball(world, ((links + 0.5) * length, 0, height), length / 2, load))
    joints = [world.add_joint(BallJoint3(None, bodies[0], (0, 0, height), -X * length / 2))]
    joints += [
        world.add_joint(BallJoint3(a, b, X * length / 2, -X * length / 2))
        for a, b in pairwise(bodies)
    ]
    return bodies, joints


def trace(world, seconds, measure, rate=60):
    """`measure()` at the start and after each step."""
    values = [measure()]
    for _ in range(round(seconds * rate)):
        world.step(1 / rate)
        values.append(measure())
    return np.array(values)


def energy(world):
    return sum(
        each.mass * (each.velocity @ each.velocity / 2 - world.gravity @ each.center_of_mass)
        + each.angular_velocity @ each.inertia @ each.angular_velocity / 2
        for each in world.entities
    )


def momentum(world):
    """Linear, then angular about the origin."""
    return sum(
        np.append(
            each.mass * each.velocity,
            each.mass * np.cross(each.center_of_mass, each.velocity)
            + each.inertia @ each.angular_velocity,
        )
        for each in world.entities
    )


def period(values, rate=60):
    """From the upward zero crossings."""
    index = ((values[:-1] < 0) & (values[1:] >= 0)).nonzero()[0]
    times = (index + values[index] / (values[index] - values[index + 1])) / rate
    return np.diff(times).mean()


def use_soft_step(monkeypatch):
    """For every island of the worlds that are made from now on."""
    set_up = Registry.__post_init__

    def without_newton(registry):
        set_up(registry)
        registry.state.newton_loops = -1.0

    monkeypatch.setattr(Registry, "__post_init__", without_newton)
