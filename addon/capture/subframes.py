"""The scene between its frames.

Poses are read there. Settings and shapes are filled in as the solver would have done, since a
cloth, a cache or a driver may have nothing to say between two frames.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Floats
from ..basics import matrices
from .reshaping import Run
from .samples import PoseReader, Samples, check_poses

_KICKS = (".impulse", ".angular_impulse", ".tumble_impulse", ".jump")


def with_subframes(scene: Scene, samples: Samples, steps: int) -> Samples:
    """`steps` samples to each frame. The scene must be staged, and is left on its first frame."""
    if steps == 1:
        return samples
    fine = replace(samples, steps=steps, world=dict(samples.world), rigid=dict(samples.rigid))
    fine.settings = {
        key: _spread(key[1], values, steps) for key, values in samples.settings.items()
    }
    fine.shapes = {
        obj: [_spread_run(run, fine) for run in runs] for obj, runs in samples.shapes.items()
    }
    if moving := list(filter(samples.moves, samples.world)):
        reader, poses = PoseReader(scene, moving), np.empty((len(moving), fine.count, 4, 4))
        poses[:, ::steps] = [samples.world[node] for node in moving]
        for index in range(fine.count):
            if index % steps:
                fine.go_to(scene, index)
                poses[:, index] = reader.read()
        scene.frame_set(samples.frames.start)
        fine.world.update(zip(moving, poses, strict=True))
        check_poses(fine.world)
        fine.rigid.update(zip(moving, map(matrices.rigid_part, poses), strict=True))
    return fine


def _spread(path: str, values: Floats, steps: int) -> Floats:
    frames, parts = np.divmod(np.arange((len(values) - 1) * steps + 1), steps)
    before, after = values[frames], values[frames + (parts > 0)]
    shares = (parts / steps).reshape(-1, *[1] * (values.ndim - 1))
    if path.endswith(".animated"):  # It is let go on the last frame that it follows.
        return before & after
    if path.endswith(_KICKS):
        return before * (shares == 0)
    if values.dtype.kind != "f" or path.endswith(".time_scale"):
        return before
    return before + shares * (after - before)


def _spread_run(run: Run, fine: Samples) -> Run:
    steps = fine.steps
    surfaces = [
        replace(one, points=one.points + step / steps * (other.points - one.points))
        if step and one is not other and frame not in run.cuts
        else one
        for frame, (one, other) in enumerate(pairwise([*run.surfaces, run.surfaces[-1]]), 1)
        for step in range(steps)
    ]
    cuts = [frame * steps for frame in run.cuts]
    return Run(run.first * steps, surfaces[: fine.count - run.first * steps], cuts)
