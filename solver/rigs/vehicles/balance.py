"""The rider of a motorcycle: a spring about its length, towards the lean that its turn needs.

Jolt's motorcycle is held up the same way.
"""

from __future__ import annotations

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats
from ...algebra.vectors import TINY, clamp, dot
from ...dynamics.stage import Stage
from .tables import DAMPING, STIFFNESS, Cars, Course, upward

_RATE = 14.0
"""In rad/s."""
_TOPPLING = 8.0
"""The spring's least stiffness, over that at which it would just fall."""
_FALLEN = 1.15
"""In radians of lean or pitch. Beyond it the rider has lost it."""
_CORNERING = 0.8
"""Of the tyres' grip."""


def safe_steer(cars: Cars, course: Course, angle: Floats, gravity: Floats) -> Floats:
    """No tighter than a rider could lean for."""
    used = slice(cars.count)
    sideways = _CORNERING * np.minimum(cars.grip[used], 1.25) * upward(gravity)[1]
    most = np.arctan2(sideways * cars.wheelbase[used], course.velocity[0] ** 2)
    # A leaning wheel turns more sharply than its handlebar does.
    upright = np.abs(upward(gravity)[0] @ course.axes[:, 2])
    held = np.arctan(np.tan(clamp(angle, -most, most)) * upright)
    return np.where(cars.lean_joint[used] >= 0, held, angle)


def lean(cars: Cars, course: Course, angle: Floats, stage: Stage) -> None:
    bikes = (cars.lean_joint >= 0).nonzero()[0]
    (up, gravity), joint, chassis = (
        upward(stage.gravity),
        cars.lean_joint[bikes],
        cars.chassis[bikes],
    )
    forward, left, own_up = course.axes[..., bikes].swapaxes(0, 1)
    upright = dot(own_up, up[:, None])
    now = np.arctan2(dot(left, up[:, None]), upright)
    curvature = np.tan(angle[bikes]) / (cars.wheelbase[bikes] * np.maximum(upright, 0.3))
    wanted = -np.arctan2(course.velocity[0, bikes] ** 2 * curvature, gravity + TINY)
    frame = rotations.multiply(stage.bodies.rotation[:, chassis], stage.joints.frames[:, 1, joint])
    stage.joints.frames[:, 0, joint] = rotations.turned(frame, forward * (wanted - now))

    effort = cars.balance[bikes] * (upright > np.cos(_FALLEN))
    inertia, numbers = cars.lean_inertia[bikes], stage.joint_blocks.numbers
    toppling = _TOPPLING * cars.mass[bikes] * gravity * np.abs(cars.height[bikes])
    stiffness = effort * (_RATE**2 * inertia + toppling)
    stage.joints.enabled[joint] = effort > 0
    numbers[STIFFNESS, 0, cars.lean_block[bikes]] = stiffness
    numbers[DAMPING, 0, cars.lean_block[bikes]] = 2 * np.sqrt(stiffness * inertia)
