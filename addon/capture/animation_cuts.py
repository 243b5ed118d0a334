"""Find the frames on which an animation jumps, by looking at the scene just before them."""

from collections.abc import Container
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Flags, Floats
from ..blender import actions, matrices
from ..blender.dependencies import hide_unrelated
from ..blender.errors import ProblemLog
from ..blender.fcurves import BEZIER, CONSTANT, LINEAR
from ..blender.geometry import GeometryReader
from ..blender.key_signatures import read_key_array
from ..blender.time_slicing import Steps
from ..properties.access import is_active, pose_bones, tumble_of
from .nodes import MOVING_PATHS, MovingNodes, Node, has_plain_parent
from .samples import MeshRun, PoseReader, Samples

_MOST_TURN = 0.4
"""In radians a frame."""
_MOST_BEND = np.array([0.2, 0.2, 0.2, 0.06])
"""The change, from frame to frame, of the steps of three unit axes and of the origin in metres."""
_GOES_ON = 0.25
"""The share of a step that the one beside it must repeat."""


def is_lone(squares: Floats, products: Floats) -> Flags:
    """For steps from frame to frame, given their dot products with themselves and with the next.
    Steps that follow each other in one direction are seen as motion, however they are keyed."""
    beside = np.pad(products, 1)
    return np.maximum(beside[:-1], beside[1:]) < _GOES_ON * squares


def read_late_poses(
    scene: Scene, samples: Samples, alone: Container[Object], problems: ProblemLog
) -> Steps[None]:
    """Fills `late` and `cuts`."""
    movers = MovingNodes()
    nodes = [node for node in samples.world if node in movers]
    abrupt = _abrupt_objects(samples, nodes, alone)
    nodes = [node for node in nodes if node.obj in abrupt]
    if not (nodes and samples.count > 1 and samples.instant < 0.5):
        return
    reader = PoseReader(scene, nodes, problems)
    poses = np.empty((len(nodes), samples.count - 1, 4, 4))
    with hide_unrelated(scene, (node.obj for node in nodes)):
        for index in range(1, samples.count):
            samples.go_to(scene, index - samples.instant)
            poses[:, index - 1] = reader.read()
            yield
    scene.frame_set(samples.frames.start)
    for node, late in zip(nodes, poses, strict=True):
        if not samples.moves(node) and (late != samples.world[node]).any():  # By whole turns.
            samples.set_motion(node, samples.world[node].repeat(samples.count, 0))
        if samples.moves(node):
            samples.late[node] = late
            samples.cuts.update(np.flatnonzero(pose_cuts(samples, node)).tolist())


def pose_cuts(samples: Samples, node: Node) -> Flags:
    """(frames,): where it takes its place at once."""
    if node not in samples.late:
        return np.zeros(samples.count, bool)
    return _jumps(samples.world[node].reshape(-1, 16), samples.late[node].reshape(-1, 16))


def scale_cuts(samples: Samples, node: Node) -> Flags:
    """(frames,): where it takes its scale at once."""
    if node not in samples.late or not samples.changes_scale(node):
        return np.zeros(samples.count, bool)
    return _jumps(matrices.scales(samples.world[node]), matrices.scales(samples.late[node]))


def _jumps(values: Floats, late: Floats) -> Flags:
    """(frames,), from (frames, n) and the same just before each frame but the first."""
    steps = np.diff(values, axis=0)
    lone = is_lone(np.square(steps).sum(1), (steps[1:] * steps[:-1]).sum(1))
    lone &= np.abs(steps).max(1) > matrices.TOLERANCE * np.abs(values).max()
    return np.append(False, lone & _is_sudden(late, values[:-1], values[1:]))


def find_shape_cuts(scene: Scene, samples: Samples, problems: ProblemLog) -> None:
    """Fills each run's `cuts`. A dense mesh is slow to read, so only lone steps are looked into."""
    suspects: dict[int, list[tuple[Object, MeshRun]]] = {}
    for obj, runs in samples.shapes.items():
        for run in () if is_active(obj) else runs:
            for own in _lone_steps(run):
                suspects.setdefault(run.first + own, []).append((obj, run))
    for frame in sorted(suspects):
        samples.go_to(scene, frame - samples.instant)
        reader = GeometryReader(bpy.context.evaluated_depsgraph_get())
        for obj, run in suspects[frame]:
            before, after = run.meshes[frame - run.first - 1 : frame - run.first + 1]
            with problems.collecting(obj):
                late = reader.read_mesh(obj, before)
                points = (each.points.ravel() for each in (late, before, after))
                if late.has_faces_of(before) and _is_sudden(*points):
                    run.cuts.append(frame - run.first)
    if suspects:
        scene.frame_set(samples.frames.start)


def _is_sudden(late: Floats, before: Floats, after: Floats) -> Flags:
    """Whether most of a step is still to come, or it was over ahead of its frame."""
    left = np.square(late - after).sum(-1)
    return (left > np.square(late - before).sum(-1)) | (left == 0)


def _lone_steps(run: MeshRun) -> list[int]:
    """By the frame that each arrives on."""
    squares, products, last = [], [], np.zeros(())
    for one, other in pairwise(run.meshes):
        step = np.zeros(()) if one is other else other.points - one.points
        squares.append(np.sum(step * step))
        products.append(np.sum(step * last))
        last = step
    return (1 + np.flatnonzero(is_lone(np.array(squares), np.array(products[1:])))).tolist()


def _abrupt_objects(samples: Samples, nodes: list[Node], alone: Container[Object]) -> set[Object]:
    """Of these nodes, those that may jump, turn fast or swerve between frames. A bake that is left
    `alone` may have cuts, but says nothing else between keys that are all on samples."""
    lineages = {
        obj: {each.obj for each in Node(obj).lineage()} for obj in {node.obj for node in nodes}
    }
    ancestors: set[Object] = set().union(*lineages.values())
    replayed = {obj for obj in ancestors if obj in alone and _plays_uncut_bake(obj, samples)}
    doubtful = {obj for obj in ancestors - replayed if not _has_plain_keys(obj)}
    abrupt = {obj for obj, lineage in lineages.items() if lineage & doubtful}
    for node in nodes:
        if node.obj not in abrupt and node.obj not in replayed:
            steps = np.diff(samples.rigid[node][:, :3] * (1, 1, 1, samples.metres), axis=0)
            is_fast = (np.abs(steps[..., :3]) > _MOST_TURN).any()
            if is_fast or (np.abs(np.diff(steps, axis=0)) > _MOST_BEND).any():
                abrupt.add(node.obj)
    return abrupt


def _plays_uncut_bake(obj: Any, samples: Samples) -> bool:
    if not tumble_of(obj).stash.is_set or tumble_of(obj).body.animated or not obj.animation_data:
        return False
    curves = filter(_moves, actions.played_fcurves(obj.animation_data))
    is_uncut = all(CONSTANT not in read_key_array(each, "interpolation", "i") for each in curves)
    return is_uncut and not has_keys_between(obj, samples)


def has_keys_between(obj: Object, samples: Samples) -> bool:
    """Whether any of those that move it lie between two samples."""
    curves = filter(_moves, actions.all_played_fcurves(obj))
    rows = (read_key_array(curve, "co", size=2)[::2] * samples.steps for curve in curves)
    return any((np.abs(each - each.round()) > samples.instant).any() for each in rows)


def _has_plain_keys(obj: Any) -> bool:
    """Whether it moves within its parent by its action's smooth keys alone."""
    if obj.rigid_body or not has_plain_parent(obj):
        return False
    if any(each.constraints for each in (obj, *pose_bones(obj))):
        return False
    if (animation := obj.animation_data) is None:
        return True
    if animation.nla_tracks or any(map(_moves, animation.drivers)):
        return False
    return all(map(_is_smooth, filter(_moves, actions.played_fcurves(animation))))


def _moves(curve: Any) -> bool:
    return bool(curve.data_path.rpartition(".")[2].startswith(MOVING_PATHS))


def _is_smooth(curve: Any) -> bool:
    places = read_key_array(curve, "co", size=2).reshape(-1, 2)
    kinds = read_key_array(curve, "interpolation", "i")
    spans, steps = np.abs(places[1:] - places[:-1]).T
    return not (
        curve.modifiers
        or curve.sampled_points
        or (places[:, 0] % 1).any()
        or ((kinds != LINEAR) & (kinds != BEZIER)).any()
        or ("rotation_" in curve.data_path and (steps > _MOST_TURN * spans).any())
    )
