"""Poses between frames, for the animations that do not go straight from one frame to the next.

Each pose is read once more, just before every frame. Where that is off the straight way, the frame
is halved until each span is straight. A span that stays a jump, however short, is a cut.

Here a pose is (7, ...), in metres, and the way from one to another (6, ...).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...solver import Motion
from ...solver.algebra import rotations
from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.algebra.vectors import length
from ..blender import matrices
from ..blender.dependencies import hide_unrelated
from ..properties.access import is_simulated, tumble_of
from .animation_cuts import has_keys_between, is_lone
from .nodes import Node
from .samples import PoseReader
from .shot_builder import ShotBuilder

_OFF_PLACE, _OFF_ANGLE = 0.01, 0.035
"""In metres and radians: how far the straight way may be from the animation."""
_ROUNDING = 1e-5
"""Of the distance from the world's origin, which is added to that."""
_LEAST_JUMP = 1 / 16
"""Of those."""
_SUDDEN = 8.0
"""A jump is this many times as fast as the motion on both sides of it."""
_MOST_TURN = 0.8
"""In radians, from one pose to the next."""

Read = Callable[[Ints, Floats], Floats]
"""The poses of some nodes, each at its own time."""


class _Poses(NamedTuple):
    nodes: Ints
    times: Floats
    poses: Floats


def add_poses_between_frames(
    builder: ShotBuilder, scene: Scene, animated: dict[Node, Floats]
) -> None:
    """`animated` has the rigid matrices as they were sampled."""
    samples, bodies = builder.samples, builder.shot.bodies
    motions = {
        index: body.motion
        for index, body in enumerate(bodies)
        if body.motion is not None
        and (index not in builder.pieces or builder.pieces[index].has_node_frame)
        and builder.pivots.get(index, builder.nodes[index]) in samples.late
    }
    if not motions:
        return
    nodes = [builder.nodes[index] for index in motions]
    pivots = [builder.pivots.get(index, builder.nodes[index]) for index in motions]
    rigid = _pivot_matrices(animated, nodes, pivots, samples.count)
    seen = _pivot_matrices(samples.world | samples.late, nodes, pivots, samples.count - 1)
    whole = _poses_of(rigid, rigid, samples.metres)
    late = _poses_of(seen, rigid[:, 1:], samples.metres)
    wanted = _is_off_line(whole[..., :-1], late, whole[..., 1:], 1 - samples.instant)
    wanted |= length(_displacement(late, whole[..., 1:])[3:]) > _MOST_TURN * samples.instant
    for row, motion in enumerate(motions.values()):
        if motion.followed is not None:
            wanted[row] &= motion.followed[:-1] & motion.followed[1:]
    if not wanted.any():
        return
    rows, frames = wanted.nonzero()
    replayed = {obj: _is_replayed(builder, obj) for obj in {node.obj for node in nodes}}
    is_baked = np.array([replayed[node.obj] for node in nodes])
    with hide_unrelated(scene, (pivots[row].obj for row in set(rows.tolist()))):
        found = _subdivide(
            _reader(builder, scene, nodes, pivots, rigid),
            _Poses(rows, frames + 1 - samples.instant, late[:, rows, frames]),
            whole,
            ~is_baked[rows],
            samples.instant,
        )
    scene.frame_set(samples.frames.start)
    for row, (index, motion) in enumerate(motions.items()):
        if (own := found.nodes == row).any():
            path = found.times[own], found.poses[:, own], whole[:, row]
            times, poses = _defer_jumps(*path, samples.instant, only_cuts=is_baked[row])
            samples.cuts.update(times[times % 1 == 0].astype(int).tolist())
            if len(times):
                between = _for_body(motion, times, poses, whole[:, row])
                bodies[index] = replace(bodies[index], motion=replace(motion, between=between))


def _is_replayed(builder: ShotBuilder, obj: Object) -> bool:
    """A bake that is left playing may have cuts, but with keys only on samples it says no more."""
    is_bake = obj in builder.alone and is_simulated(obj) and not tumble_of(obj).body.animated
    return is_bake and not has_keys_between(obj, builder.samples)


def _pivot_matrices(
    table: dict[Node, Floats], nodes: list[Node], pivots: list[Node], count: int
) -> Floats:
    """(nodes, count, 4, 4): each node's axes at its pivot's origin."""
    result = np.empty((len(nodes), count, 4, 4))
    for row, node, pivot in zip(result, nodes, pivots, strict=True):
        row[..., :3], row[..., 3] = table[node][..., :3], table[pivot][..., 3]
    return result


def _poses_of(world: Floats, nearby: Floats, metres: float) -> Floats:
    """What is scaled to nothing takes the rotation of a rigid matrix nearby."""
    turns = matrices.rotation_of(world)
    is_sound = matrices.scales(turns)[..., 0, None, None] > 0.5
    quaternions = matrices.to_quaternions(np.where(is_sound, turns, nearby[..., :3, :3]))
    return np.moveaxis(np.concatenate([world[..., :3, 3] * metres, quaternions], -1), -1, 0)


def _reader(
    builder: ShotBuilder, scene: Scene, nodes: list[Node], pivots: list[Node], rigid: Floats
) -> Read:
    samples, reader = builder.samples, PoseReader(scene, nodes + pivots, builder.problems)

    def read(rows: Ints, times: Floats) -> Floats:
        world, order = np.empty((len(rows), 4, 4)), np.argsort(times)
        moments, firsts = np.unique(times[order], return_index=True)
        for time, group in zip(moments.tolist(), np.split(order, firsts[1:]), strict=False):
            samples.go_to(scene, time)
            now = reader.read()
            world[group] = now[rows[group]]
            world[group, :, 3] = now[len(nodes) + rows[group], :, 3]
        return _poses_of(world, rigid[rows, times.astype(int)], samples.metres)

    return read


def _displacement(start: Floats, end: Floats) -> Floats:
    return np.concatenate([end[:3] - start[:3], rotations.turn_between(start[3:], end[3:])])


def _displace(poses: Floats, way: Floats) -> Floats:
    return np.concatenate([poses[:3] + way[:3], rotations.turned(poses[3:], way[3:])])


def _in_tolerances(way: Floats, near: Floats) -> Floats:
    """In multiples of what the straight way may be off by."""
    slack = _OFF_PLACE + _ROUNDING * length(near[:3])
    return np.concatenate([way[:3] / slack, way[3:] / _OFF_ANGLE])


def _size(way: Floats, near: Floats) -> Floats:
    return np.linalg.norm(_in_tolerances(way, near), axis=0)


def _is_off_line(start: Floats, seen: Floats, end: Floats, share: float) -> Flags:
    """Whether a pose, from that share of the time, shows that the straight way will not do."""
    way, rest = _displacement(start, end), _displacement(seen, end)
    # A parabola is this many times as far off in the middle.
    is_bent = _size(rest - (1 - share) * way, end) / (4 * share * (1 - share)) > 1
    is_held = (seen == start).all(0) | (seen == end).all(0)
    return is_bent | is_held & (_size(way, end) > _LEAST_JUMP)


def _subdivide(read: Read, late: _Poses, whole: Floats, wanted: Flags, instant: float) -> _Poses:
    """The late poses, and before those that are wanted as many more as it takes."""
    found, rows, high, end = [late], late.nodes[wanted], late.times[wanted], late.poses[:, wanted]
    low = np.floor(high)
    start, after = (whole[:, rows, low.astype(int) + each] for each in (0, 1))
    # Whole turns hide between any two poses, but not from the speed. A cut is no speed.
    spin = length(_displacement(end, after)[3:]) / instant
    if (fast := spin > _MOST_TURN).any():
        earlier = read(rows[fast], high[fast] - instant)
        spin[fast] = length(_displacement(earlier, end[:, fast])[3:]) / instant
    going = (start != end).any(0) | (spin > _MOST_TURN)
    while going.any():
        rows, low, high, spin, start, end = (
            each[..., going] for each in (rows, low, high, spin, start, end)
        )
        time = (low + high) / 2
        middle = read(rows, time)
        found.append(_Poses(rows, time, middle))
        is_curved = np.tile(_is_off_line(start, middle, end, 0.5), 2)
        rows, spin = np.tile(rows, 2), np.tile(spin, 2)
        low, high = np.r_[low, time], np.r_[time, high]
        start, end = np.c_[start, middle], np.c_[middle, end]
        turns = np.maximum(spin * (high - low), length(_displacement(start, end)[3:]))
        going = (is_curved & (start != end).any(0) | (turns > _MOST_TURN)) & (high - low > instant)
    return _Poses(*(np.concatenate(each, -1) for each in zip(*found, strict=True)))


def _defer_jumps(
    times: Floats, poses: Floats, whole: Floats, instant: float, *, only_cuts: bool
) -> tuple[Floats, Floats]:
    """One node's poses, with each jump put off until the next frame, where the artist sees it."""
    count = whole.shape[1]
    order = np.argsort(times := np.r_[times, np.arange(count)])
    times, poses = times[order], np.c_[poses, whole][:, order]
    firsts, frames = np.searchsorted(times, np.arange(count)), times[:-1].astype(int)
    ways, spans = _displacement(poses[:, :-1], poses[:, 1:]), np.diff(times)
    kept = ~_are_flips(ways[3:], firsts, _displacement(whole[:, :-1], whole[:, 1:])[3:])
    speeds = np.pad(_size(ways, poses[:, 1:]) / spans, 1)
    usual = _SUDDEN * np.maximum(speeds[:-2], speeds[2:]) + _LEAST_JUMP / spans
    # From here on, each pose is the one that the way before it arrives at.
    times, poses, leaps = times[1:], poses[:, 1:], np.zeros((6, count - 1))
    for place in np.flatnonzero((spans <= instant) & (speeds[1:-1] > usual))[::-1]:
        frame = frames[place]
        beside = place - 1 if place > firsts[frame] else place + 1
        leap = ways[:, place] - ways[:, beside] * (spans[place] / spans[beside])
        later = slice(place, firsts[frame + 1])
        poses[:, later] = _displace(poses[:, later], -leap[:, None])
        leaps[:, frame] += leap
    leaps = _in_tolerances(leaps, whole[:, 1:])
    jumps = leaps.any(0)
    cuts = is_lone(np.square(leaps).sum(0), (leaps[:, 1:] * leaps[:, :-1]).sum(0))
    kept &= cuts | ~(jumps | only_cuts)
    kept = kept[frames] & ((times % 1 > 0) | cuts[frames])
    return times[kept], poses[:, kept]


def _are_flips(turns: Floats, firsts: Ints, shortest: Floats) -> Flags:
    """By frame: whether it goes a long way round that the frames beside it do not. Keys from other
    programs do that where an angle wraps, or a quaternion changes its sign."""
    travel, taken = (np.add.reduceat(each, firsts[:-1], -1) for each in (length(turns), turns))
    flips = travel > length(shortest) + np.pi / 2
    fits = np.zeros_like(flips)
    for own, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
        beside = taken[:, other]
        flips[own] &= length(shortest[:, own] - beside) < length(taken[:, own] - beside)
        fits[own] |= length(shortest[:, own] - shortest[:, other]) < _MOST_TURN
    return flips & fits


def _for_body(motion: Motion, times: Floats, poses: Floats, whole: Floats) -> Floats:
    """(n, 8). A body may be off its node, as a prop is, or a limb that is kept in a plane."""
    own = np.c_[motion.positions, motion.rotations].T
    back = rotations.inverse(whole[3:])
    offsets = np.r_[rotations.rotate(back, own[:3] - whole[:3]), rotations.multiply(back, own[3:])]
    before = np.ceil(times).astype(int) - 1
    shares = np.where(np.isin(before + 1, times), 0.0, times - before)
    offset = _displace(
        offsets[:, before], _displacement(offsets[:, before], offsets[:, before + 1]) * shares
    )
    positions = poses[:3] + rotations.rotate(poses[3:], offset[:3])
    return np.c_[times, positions.T, rotations.multiply(poses[3:], offset[3:]).T]
