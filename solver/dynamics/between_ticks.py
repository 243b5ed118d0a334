"""Poses at a moment within the last tick, for frames that fall between ticks."""

from __future__ import annotations

import numpy as np

from ..algebra import rotations
from ..algebra.arrays import Floats
from ..algebra.threads import one_thread
from .projection import project
from .stage import Stage
from .step import Tick


@one_thread()
def poses_before(stage: Stage, tick: Tick, seconds: float) -> tuple[Floats, Floats]:
    """Every body's origin and rotation that long before the tick's end. The stage is unchanged."""
    bodies, plan = stage.bodies, tick.plan
    every = np.arange(bodies.count)
    if seconds < 1e-9:
        return bodies.origins(every), bodies.rotation[:, every]
    kept = bodies.position.copy(), bodies.rotation.copy(), bodies.matrix.copy()
    driven = bodies.driven().nonzero()[0]
    bodies.displace(driven, -seconds * bodies.velocity[:, driven])
    if plan is not None:
        index, back = plan.mobility.index, seconds / tick.duration
        move = -back * plan.displacement[:, :-1]
        if bodies.axle.any():  # The way back is about each axle as it is now.
            tilt = rotations.from_rotation_vector(bodies.tilts(index, plan.displacement[3:, :-1]))
            move[3:] = rotations.rotate(tilt, move[3:])
        # What flies freely follows its parabola, not the chord.
        move[:3] -= (
            0.5 * seconds * (tick.duration - seconds) * plan.acceleration[:3, :-1] * ~plan.held
        )
        bodies.displace(index, move)
        if plan.joints is not None and plan.rows is not None:
            project(plan, plan.rows, bodies, None)
    poses = bodies.origins(every), bodies.rotation[:, every]
    bodies.position, bodies.rotation, bodies.matrix = kept
    return poses
