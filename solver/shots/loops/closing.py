"""Make the two ends of a group's motion meet, in joint space, so that nothing comes apart.

Poses are (7, bodies + 1, frames), and the last body is the world.
"""

from __future__ import annotations

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import IDENTITY, ZERO, Floats
from ...algebra.grouping import sum_by
from ...algebra.vectors import cross, dot, length, unit
from ...joints.ball import BallJoint3
from ...joints.distance import DistanceJoint3
from ...joints.fixed import FixedJoint3
from ...joints.hinge import HingeJoint3
from ..recording import Recording
from ..shot import Shot
from .groups import ANIMATION, Group, Link, sides_of
from .poses import compose, moved, point_of, relative, way_between

_EASING = 0.25
"""The seconds on each side of the seam over which a jump in speed is spread."""
_ROUNDS, _MOMENTUM = 200, 0.9
_TIGHT = 1e-5
"""In metres."""


def poses_of(recording: Recording) -> Floats:
    own = np.concatenate([recording.positions, recording.rotations], 2)
    world = np.broadcast_to((*ZERO, *IDENTITY), (len(own), 1, 7))
    return np.concatenate([own, world], 1).T.copy()


def animation_of(shot: Shot, poses: Floats, body: int) -> Floats:
    """(7, frames). With no motion, it is held as it starts."""
    if body < 0 or (motion := shot.bodies[body].motion) is None:
        return poses[:, body, :1].repeat(poses.shape[2], 1)
    turns = unit(np.asarray(motion.rotations, float).T)
    return np.concatenate([np.asarray(motion.positions, float).T, turns])


def parent_poses(shot: Shot, poses: Floats, links: list[Link]) -> Floats:
    """(7, links, frames)"""
    found = [
        animation_of(shot, poses, link.body) if link.parent == ANIMATION else poses[:, link.parent]
        for link in links
    ]
    return np.stack(found, 1)


def close_group(shot: Shot, group: Group, poses: Floats) -> Floats:
    """In place. Returns (6, bodies): the gap that each joint had between its two ends."""
    pivots = np.array([link.pivot for link in group.links], float).T[..., None]
    parents = parent_poses(shot, poses, group.links)
    local = relative(parents, poses[:, group.bodies])
    local[:3] = point_of(local, pivots)
    gaps = way_between(local[..., -1], local[..., 0])
    # A straight ramp changes the speed alike at both ends. Centred, it moves each by only half.
    local = moved(local, gaps[..., None] * _ramp(poses.shape[2]))
    local = _with_even_speed(local, _EASING * shot.frame_rate)
    local[:3] = point_of(local, -pivots)
    before = {body: poses[:, body].copy() for body in group.bodies}
    for place, link in enumerate(group.links):
        above = poses[:, link.parent] if link.parent in before else parents[:, place]
        poses[:, link.body] = compose(above, local[:, place])
    _close_rings(group, poses, before)
    return gaps


def _ramp(frames: int) -> Floats:
    return np.arange(frames) / (frames - 1) - 0.5


def _with_even_speed(local: Floats, window: float) -> Floats:
    """Makes the acceleration at the seam the mean of those on the frames beside it."""
    count = local.shape[2] - 1
    if count < 6:
        return local
    first, second, before, last = (
        way_between(local[..., at], local[..., at + 1]) for at in (0, 1, count - 2, count - 1)
    )
    jump = (first - last) - ((second - first) + (last - before)) / 2
    apart = np.minimum(np.arange(count + 1), count - np.arange(count + 1))
    fade = np.maximum(1 - apart / min(max(window, 3.0), count / 2), 0.0)
    bump = apart * fade * fade
    return moved(local, jump[..., None] * (bump / (bump[2] - 4 * bump[1])))


def _close_rings(group: Group, poses: Floats, before: dict[int, Floats]) -> None:
    """A tree holds neither a rod's length nor a joint that closes a ring, as the far end of a
    hammock does. What those are out by is projected out of all the group's joints."""
    kinds = BallJoint3, HingeJoint3, FixedJoint3, DistanceJoint3
    joints = [joint for joint in group.joints if isinstance(joint, kinds)]
    linked = {id(link.joint) for link in group.links}
    is_rod = np.array([isinstance(joint, DistanceJoint3) for joint in joints], bool)
    if not is_rod.any() and all(id(joint) in linked for joint in joints):
        return
    bodies, places = np.unique([sides_of(joint) for joint in joints], return_inverse=True)
    places, frames = places.reshape(-1, 2).T, poses.shape[2]
    anchors = np.array([(joint.anchor_a, joint.anchor_b) for joint in joints], float).T[..., None]
    simulated = np.stack([before.get(body, poses[:, body]) for body in bodies.tolist()], 1)
    spans = length(np.diff(point_of(simulated[:, places], anchors), axis=1)[:, 0])
    spans = (spans + (spans[:, :1] - spans[:, -1:]) * _ramp(frames)) * is_rod[:, None]

    def by_body(values: Floats) -> Floats:
        cells = places[..., None] * frames + np.arange(frames)
        return sum_by(cells, values, len(bodies) * frames).reshape(len(values), -1, frames)

    # Each body turns about the middle of its anchors, as if its mass were at those.
    counts = by_body(np.ones((1, *places.shape, frames)))[0]
    middles = by_body(anchors.repeat(frames, -1)) / counts
    arms = anchors - middles[:, places]
    inertia = by_body(dot(arms, arms)[None])[0] + _TIGHT * _TIGHT
    is_free = np.isin(bodies, group.bodies)[:, None]
    shares = is_free[places] / np.maximum(is_free[places].sum(0), 1) * [[[1]], [[-1]]]
    state, step = poses[:, bodies], np.zeros((6, len(bodies), frames))
    state[:3] = point_of(state, middles)
    for _ in range(_ROUNDS):
        levers = rotations.rotate(state[3:, places], arms)
        gaps = np.diff(state[:3, places] + levers, axis=1)[:, 0]
        gaps -= unit(gaps) * spans
        if length(gaps).max() < _TIGHT:
            break
        pulls = gaps[:, None] * shares
        shift, turn = by_body(pulls) / counts, by_body(cross(levers, pulls)) / inertia
        step = _MOMENTUM * step + np.concatenate([shift, turn])
        state = np.concatenate([state[:3] + step[:3], rotations.turned(state[3:], step[3:])])
    state[:3] = point_of(state, -middles)
    poses[:, bodies[is_free[:, 0]]] = state[:, is_free[:, 0]]
