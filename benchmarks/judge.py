"""How well an engine did, from its poses alone, and without Tumble's collision code.

Poses are (frames, bodies, 7): a position, then a quaternion. Lengths are in metres.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tumble.solver import Shot
from tumble.solver.algebra import rotations
from tumble.solver.algebra.arrays import Floats

from .geometry import Solid, shapes_of, solid_of

_RESTING_SPEED = 0.01
"""In m/s, of any point of any body."""
_RESTING_SECONDS = 0.5


@dataclass(frozen=True)
class Verdict:
    joint_gap: float | None
    """The widest on any frame. None with no joints."""
    overlap: float
    """The deepest on the last frame."""
    drift: float
    """The farthest that a body ends from its start."""
    rests_after: float | None
    """In seconds. None if it never does."""


def judge(shot: Shot, poses: Floats) -> Verdict:
    drift = float(np.linalg.norm(poses[-1, :, :3] - poses[0, :, :3], axis=1).max())
    gap = max((_joint_gap(joint, poses) for joint in shot.joints), default=None)
    return Verdict(gap, _deepest_overlap(shot, poses[-1]), drift, _rests_after(shot, poses))


def _joint_gap(joint: Any, poses: Floats) -> float:
    a, b = (
        poses[:, body, :3].T + rotations.rotate(poses[:, body, 3:].T, np.reshape(anchor, (3, 1)))
        for body, anchor in ((joint.a, joint.anchor_a), (joint.b, joint.anchor_b))
    )
    return float(np.linalg.norm(a - b, axis=0).max())


def _rests_after(shot: Shot, poses: Floats) -> float | None:
    reach = np.array([solid_of(shape).reach for shape in shapes_of(shot)])
    turns = rotations.turn_between(poses[:-1, :, 3:].T, poses[1:, :, 3:].T).T
    moves = np.linalg.norm(np.diff(poses[..., :3], axis=0), axis=2)
    moves += reach * np.linalg.norm(turns, axis=2)
    moving = (moves.max(1) * shot.frame_rate > _RESTING_SPEED).nonzero()[0]
    frames = int(moving.max(initial=-1)) + 1
    still_for = (len(moves) - frames) / shot.frame_rate
    return frames / shot.frame_rate if still_for >= _RESTING_SECONDS else None


def _deepest_overlap(shot: Shot, poses: Floats) -> float:
    solids = [
        solid_of(shape).placed(pose) for shape, pose in zip(shapes_of(shot), poses, strict=True)
    ]
    low = np.array([solid.corners.min(0) - solid.radius for solid in solids])
    high = np.array([solid.corners.max(0) + solid.radius for solid in solids])
    moves = np.array([body.body is not None for body in shot.bodies])
    joined = {frozenset((joint.a, joint.b)) for joint in shot.joints}
    deepest = 0.0
    for a, solid in enumerate(solids):
        near = ((low[:a] < high[a]) & (high[:a] > low[a])).all(1) & (moves[:a] | moves[a])
        for b in near.nonzero()[0].tolist():
            if frozenset((a, b)) not in joined:
                deepest = max(deepest, depth(solid, solids[b]))
    return deepest


def depth(a: Solid, b: Solid) -> float:
    """The shortest move that parts two solids, by trying every direction that it could take."""
    candidates = [a.normals, b.normals, np.cross(a.edges[:, None], b.edges), np.eye(3)]
    if a.radius or b.radius:  # A round surface can also face a corner, or an edge from its end.
        between = (a.corners[:, None] - b.corners).reshape(-1, 1, 3)
        edges = np.vstack([a.edges, b.edges])
        candidates += [between, np.cross(np.cross(between, edges), edges)]
    axes = np.vstack([each.reshape(-1, 3) for each in candidates])
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    axes = (axes / np.maximum(lengths, 1e-12))[lengths[:, 0] > 1e-12].T
    along_a, along_b = a.corners @ axes, b.corners @ axes
    shared = np.minimum(along_a.max(0) - along_b.min(0), along_b.max(0) - along_a.min(0))
    return float(shared.min()) + a.radius + b.radius
