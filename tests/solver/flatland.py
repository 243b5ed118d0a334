"""Small 2D scenes and measures that the solver's tests share."""

import numpy as np

from tumble.solver import Body2, Box2, Circle, Collider2, World2

G = 9.81


def floored(**surface):
    world = World2()
    world.add(Collider2(Box2((60, 0.5)), **surface), position=(0, -0.5), name="floor")
    return world


def put(world, shape, position=(0, 0), mass=1.0, rotation=0.0, surface=None, **body):
    collider = Collider2(shape, **(surface or {}))
    return world.add(collider, Body2(mass, **body), position=position, rotation=rotation)


def put_box(world, position=(0, 0), half=0.25, **more):
    return put(world, Box2(np.broadcast_to(half, 2)), position, **more)


def put_disc(world, position=(0, 0), radius=0.1, **more):
    return put(world, Circle(radius), position, **more)


def watch(world, seconds, measure, rate=24):
    seen = []
    for _ in range(round(seconds * rate)):
        world.step(1 / rate)
        seen.append(measure())
    return np.array(seen)


def pair(point):
    return point.real, point.imag
