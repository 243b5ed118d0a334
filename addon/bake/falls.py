"""Find what has fallen out of the world."""

from typing import Any, NamedTuple

import numpy as np

from ...solver import Recording
from ...solver.algebra.arrays import Flags, Floats
from ...solver.algebra.graphs import components
from ..basics import matrices
from ..capture.draft import Draft
from ..capture.nodes import Node


class Fall(NamedTuple):
    """In the end it is below all scenery by more than its size, held by nothing, and sinking."""

    frame: int
    """The first on which it is below the scenery for good."""
    object: str


def falls(draft: Draft, recording: Recording) -> list[Fall]:
    """The earliest first. A ragdoll counts once."""
    up = -matrices.unit(_last_gravity(draft))
    if not up.any() or recording.frame_count < 2:
        return []
    heights = recording.positions @ up
    bottom = _bottom(draft, up, heights[0].min())
    lost = (heights[-1] < bottom) & (heights[-1] < heights[-2]) & ~_held(draft, recording)
    simulated, found = set(draft.simulated), {}
    for index in np.flatnonzero(lost).tolist():
        node = draft.nodes[index]
        size = np.linalg.norm(np.ptp(_corners(draft, node)[0], axis=0))
        if node in simulated and heights[-1, index] < bottom - size:
            since = len(heights) - int(np.append(heights[::-1, index] >= bottom, True).argmax())
            found[index] = Fall(draft.samples.frame_of(since), node.obj.name)
    earliest = {fall.object: fall for fall in sorted(found.values(), reverse=True)}
    return sorted(earliest.values())


def _last_gravity(draft: Draft) -> Floats:
    keyed = (track.values[-1] for track in draft.shot.tracks if track.target == "world")
    return np.array(next(keyed, draft.shot.settings.gravity), float)


def _bottom(draft: Draft, up: Floats, otherwise: float) -> float:
    """The height of the lowest scenery, on any frame."""
    simulated = set(draft.simulated)
    scenery = (node for node, index in draft.indices.items() if draft.nodes[index] not in simulated)
    lows = (float((_corners(draft, node) @ up).min()) for node in scenery)
    return min(lows, default=otherwise)


def _corners(draft: Draft, node: Node) -> Floats:
    """(frames or 1, corners, 3), in metres."""
    box: Any = [(0, 0, 0), (0, node.owner.bone.length, 0)] if node.bone else node.obj.bound_box
    world = draft.samples.world[node] * draft.samples.metres
    return np.array(box) @ world[:, :3, :3].swapaxes(1, 2) + world[:, None, :3, 3]


def _held(draft: Draft, recording: Recording) -> Flags:
    """Whether each body ends up led by its animation, or jointed to what is, or to the world."""
    shot, world = draft.shot, len(draft.shot.bodies)
    fixed = [
        each.body is None
        or bool(each.motion and each.motion.followed is not None and each.motion.followed[-1])
        for each in shot.bodies
    ]
    for limb in (limb for rig in shot.rigs for limb in rig.limbs):
        fixed[limb.body] = bool(np.ravel(limb.follow)[-1] > 0)
    broken = set(recording.breaks["joint"].tolist())
    enabled = {
        track.index: track.values[-1]
        for track in shot.tracks
        if (track.target, track.setting) == ("joint", "enabled")
    }
    edges: list[Any] = [(index, world) for index in (*np.flatnonzero(fixed), world)]
    edges += [
        [world if side is None else side for side in (joint.a, joint.b)]
        for index, joint in enumerate(shot.joints)
        if index not in broken and enabled.get(index, joint.enabled)
    ]
    labels = components(np.array(edges).T, world + 1)
    return labels[:-1] == labels[-1]
