"""Look at the scene just before its frames, where a cut has not yet been made."""

from collections.abc import Container
from itertools import pairwise

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Flags, Floats
from ..basics import matrices
from ..basics.steps import Steps
from ..properties.access import is_active
from ..reading.geometry import GeometryReader
from .gentle import rough_objects
from .nodes import Movers, Node
from .reshaping import Run
from .samples import PoseReader, Samples, check_poses
from .sparing import sparing

_GOES_ON = 0.25
"""The share of a step that the one beside it must repeat."""


def is_lone(squares: Floats, products: Floats) -> Flags:
    """For steps from frame to frame, given their dot products with themselves and with the next.
    Steps that follow each other in one direction are seen as motion, however they are keyed."""
    beside = np.pad(products, 1)
    return np.maximum(beside[:-1], beside[1:]) < _GOES_ON * squares


def read_late_poses(scene: Scene, samples: Samples, alone: Container[Object]) -> Steps[None]:
    """Fills `late` and `cuts`. The scene must be staged, and is left on its first frame."""
    movers = Movers()
    nodes = [node for node in samples.world if node in movers]
    rough = rough_objects(samples, nodes, alone)
    nodes = [node for node in nodes if node.obj in rough]
    if not (nodes and samples.count > 1 and samples.instant < 0.5):
        return
    reader, poses = PoseReader(scene, nodes), np.empty((len(nodes), samples.count - 1, 4, 4))
    with sparing(scene, (node.obj for node in nodes)):
        for index in range(1, samples.count):
            samples.go_to(scene, index - samples.instant)
            poses[:, index - 1] = reader.read()
            yield
    scene.frame_set(samples.frames.start)
    for node, late in zip(nodes, poses, strict=True):
        if not samples.moves(node) and (late != samples.world[node]).any():  # By whole turns.
            for table in (samples.world, samples.rigid):
                table[node] = table[node].repeat(samples.count, 0)
        if samples.moves(node):
            samples.late[node] = late
    check_poses(samples.late)
    for node in samples.late:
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
    lone &= np.abs(steps).max(1) > matrices.EVEN * np.abs(values).max()
    return np.append(False, lone & _is_sudden(late, values[:-1], values[1:]))


def find_shape_cuts(scene: Scene, samples: Samples) -> None:
    """Fills each run's `cuts`. A dense mesh is slow to read, so only lone steps are looked into."""
    suspects: dict[int, list[tuple[Object, Run]]] = {}
    for obj, runs in samples.shapes.items():
        for run in () if is_active(obj) else runs:
            for own in _lone_steps(run):
                suspects.setdefault(run.first + own, []).append((obj, run))
    for frame in sorted(suspects):
        samples.go_to(scene, frame - samples.instant)
        reader = GeometryReader(bpy.context.evaluated_depsgraph_get())
        for obj, run in suspects[frame]:
            before, after = run.surfaces[frame - run.first - 1 : frame - run.first + 1]
            late = reader.surface(obj, before)
            points = (each.points.ravel() for each in (late, before, after))
            if late.has_faces_of(before) and _is_sudden(*points):
                run.cuts.append(frame - run.first)
    if suspects:
        scene.frame_set(samples.frames.start)


def _is_sudden(late: Floats, before: Floats, after: Floats) -> Flags:
    """Whether most of a step is still to come, or it was over ahead of its frame."""
    left = np.square(late - after).sum(-1)
    return (left > np.square(late - before).sum(-1)) | (left == 0)


def _lone_steps(run: Run) -> list[int]:
    """By the frame that each arrives on."""
    squares, products, last = [], [], np.zeros(())
    for one, other in pairwise(run.surfaces):
        step = np.zeros(()) if one is other else other.points - one.points
        squares.append(np.sum(step * step))
        products.append(np.sum(step * last))
        last = step
    return (1 + np.flatnonzero(is_lone(np.array(squares), np.array(products[1:])))).tolist()
