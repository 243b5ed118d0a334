"""Characters on a mesh terrain."""

import math

import numpy as np

from tumble.solver import (
    Body3,
    Capsule,
    Collider3,
    FloatingWalk,
    KinematicWalk,
    MeshShape,
    Route,
    Shot,
    ShotBody,
    ShotCharacter,
    kinematic3,
)
from tumble.solver.algebra.arrays import Floats

_UPRIGHT = math.sqrt(0.5), math.sqrt(0.5), 0.0, 0.0


def _on_hills(x: Floats, y: Floats) -> Floats:
    return np.stack([x, y, np.sin(x / 3) * np.cos(y / 4)], -1).reshape(-1, 3)


def crowd(count: int, *, floating: bool) -> Shot:
    """Each laps a ring of its own at 1.5 m/s, on 51,200 triangles of hills."""
    x, y = np.meshgrid(*[np.linspace(-40, 40, 161)] * 2)
    cells = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    ground = MeshShape(_on_hills(x, y), (cells + np.array([0, 1, 162, 0, 162, 161])).ravel())
    shot, angles = Shot([ShotBody("Ground", Collider3(ground))]), np.arange(36) * math.tau / 36
    capsule = Collider3(Capsule(0.3, 0.45 if floating else 0.6), (0, 0, 1.05), rotation=_UPRIGHT)
    body = Body3(70.0) if floating else kinematic3()
    walk = FloatingWalk(max_slope=math.pi / 4) if floating else KinematicWalk(step_height=0.3)
    for number in range(count):
        east, north = 8 * np.array(divmod(number, 8)) - 28
        ring = _on_hills(east + 3 * np.cos(angles), north + 3 * np.sin(angles))
        route = Route(ring, closed=True)
        shot.characters.append(ShotCharacter(len(shot.bodies), walk, route=route, speed=1.5))
        shot.bodies.append(ShotBody("Walker", capsule, body, position=ring[number % 36]))
    return shot
