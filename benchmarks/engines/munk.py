"""Pymunk on one thread, for a shot in the XY plane. Only its steps are timed."""

import math
from typing import Any

import numpy as np
import pymunk

from tumble.solver import Box2, Circle, Shot, ShotBody

from ..meter import Meter
from . import STEPS_A_FRAME, Poses

_SLOP = 0.001
"""The overlap that it allows. Its default of 0.1 is meant for pixels."""


def play(shot: Shot, meter: Meter) -> Poses:
    space = pymunk.Space()
    space.gravity, space.collision_slop = tuple(shot.settings.gravity[:2]), _SLOP
    space.sleep_time_threshold = shot.settings.sleep_time or math.inf
    bodies = [_add(space, source) for source in shot.bodies]
    poses = [np.array([_pose(body) for body in bodies])]
    for _ in range(shot.frame_count - 1):
        with meter.running():
            for _ in range(STEPS_A_FRAME):
                space.step(1 / (shot.frame_rate * STEPS_A_FRAME))
        poses.append(np.array([_pose(body) for body in bodies]))
    return lambda: np.array(poses)


def _pose(body: Any) -> list[float]:
    return [*body.position, 0, math.cos(body.angle / 2), 0, 0, math.sin(body.angle / 2)]


def _add(space: Any, source: ShotBody) -> Any:
    assert source.collider
    body = pymunk.Body(body_type=pymunk.Body.DYNAMIC if source.body else pymunk.Body.STATIC)
    body.position = tuple(source.position[:2])
    body.angle = 2 * math.atan2(source.rotation[3], source.rotation[0])
    own: Any = source.collider.shape
    if isinstance(own, Circle):
        shape = pymunk.Circle(body, own.radius)
    elif isinstance(own, Box2):
        shape = pymunk.Poly.create_box(body, (2 * own.half[0], 2 * own.half[1]))
    else:
        shape = pymunk.Poly(body, np.asarray(own.points).tolist())
    shape.friction = math.sqrt(source.collider.friction)  # It multiplies those of a pair.
    if source.body:
        shape.mass = source.body.mass
    space.add(body, shape)
    return body
