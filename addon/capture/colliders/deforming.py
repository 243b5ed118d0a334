"""Passive objects whose shape or scale changes, as meshes whose vertices move."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ....solver import Collider3, Deformation, MeshShape
from ....solver.algebra.arrays import Flags, Floats
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.geometry import GeometryReader
from ...blender.meshes import MeshArrays, convex_hull_mesh
from ...blender.object_types import has_geometry
from ...properties.access import tumble_of
from ..cuts import scale_cuts
from ..mesh_samples import MeshRun
from ..nodes import Node
from ..shot_builder import ShotBuilder
from .primitives import FittedShape, bounds, placed_hull_points

_AS_MESH = ("AUTO", "MESH", "CONCAVE", "")


def is_mesh(node: Node) -> bool:
    """Whether its collider can be its own faces."""
    return has_geometry(node.obj) and tumble_of(node.obj).collider.shape in _AS_MESH


def deforms(builder: ShotBuilder, node: Node) -> bool:
    """Whether a passive object's collider has to change."""
    reshapes = node.obj in builder.samples.shapes and is_mesh(node)
    return reshapes or builder.samples.changes_scale(node)


def mesh_runs(builder: ShotBuilder, node: Node, reader: GeometryReader) -> list[MeshRun]:
    """Its own faces. Empty if it has none."""
    runs = builder.samples.shapes.get(node.obj)
    runs = runs or [MeshRun(0, [reader.surface(node.obj)] * builder.shot.frame_count)]
    runs = [run for run in runs if len(run.surfaces[0].triangles)]
    settings = tumble_of(node.obj).collider
    if runs and (settings.use_size or any(settings.offset) or any(settings.rotation)):
        place = _by_hand(settings, runs[0].surfaces[0])
        runs = [
            replace(run, surfaces=[each.placed(place) for each in run.surfaces]) for run in runs
        ]
    return runs


def fitted_run(builder: ShotBuilder, fit: FittedShape, stretch: Floats) -> MeshRun:
    """Faces for a convex shape that was fitted at `stretch`, so that it can be scaled."""
    points = placed_hull_points(fit) @ np.linalg.inv(stretch).T
    return MeshRun(0, [convex_hull_mesh(points)] * builder.shot.frame_count)


def add_runs(builder: ShotBuilder, node: Node, runs: list[MeshRun]) -> Iterator[tuple[int, Flags]]:
    """Add a body for each run, and yield it with the frames on which it is there."""
    samples, count = builder.samples, builder.shot.frame_count
    stretches = np.broadcast_to(samples.stretches(node), (count, 3, 3))
    if not samples.changes_scale(node):  # Without the noise of a rotation.
        stretches = np.broadcast_to(stretches[0], (count, 3, 3))
    sizes = np.sort(matrices.scales(stretches), axis=1)
    motion = builder.motion(node) if samples.moves(node) else None
    runs = [run for run in runs if sizes[run.frames, 1].any()]
    if not runs:
        raise SceneError(
            f"{node.label} has no faces on any frame. Give it some, and a scale", node.obj
        )
    resized = scale_cuts(samples, node)
    for run in runs:
        present = np.zeros(count, bool)
        present[run.frames] = sizes[run.frames, 1] > 0
        cuts = resized[run.frames] | np.isin(np.arange(len(run.surfaces)), run.cuts)
        mesh, deformation = _moving_mesh(run, stretches[run.frames], present[run.frames], cuts)
        index = builder.add_body(node, Collider3(mesh), motion=motion)
        builder.shot.bodies[index] = replace(builder.shot.bodies[index], deformation=deformation)
        yield index, present
    if len(runs) > 1:  # A joint needs something that is always there.
        builder.indices[node] = builder.add_body(node, None, motion=motion)


def _moving_mesh(
    run: MeshRun, stretches: Floats, seen: Flags, cuts: Flags
) -> tuple[MeshShape, Deformation | None]:
    surfaces = run.surfaces
    same = [a is b for a, b in pairwise(surfaces)]
    steps = np.flatnonzero(~np.array(same, bool) | np.diff(stretches, axis=0).any(axis=(1, 2)))
    # The solver leaves out faces that have no area, so the mesh is given at its largest.
    model = int(np.argmax(np.sort(matrices.scales(stretches), axis=1)[:, 1] * seen))
    triangles = surfaces[0].triangles
    if matrices.is_mirrored(stretches[model]):
        triangles = triangles[:, ::-1]
    mesh = MeshShape(surfaces[model].points @ stretches[model].T, triangles)
    if not len(steps):
        return mesh, None
    frames = range(steps[0], steps[-1] + 2)
    vertices = np.empty((len(frames), *surfaces[0].points.shape), np.float32)
    for row, frame in zip(vertices, frames, strict=True):
        row[:] = surfaces[frame].points @ stretches[frame].T
    return mesh, Deformation(vertices, run.first + frames[0], cuts[frames] if cuts.any() else None)


def _by_hand(settings: Any, first: MeshArrays) -> Floats:
    """(4, 4): the collider's own size, rotation and offset, about the middle of its bounds."""
    middle, half = bounds(first.points.astype(float))
    size = np.array(settings.size) / 2 if settings.use_size else half
    scale = np.divide(size, half, out=np.ones(3), where=half > 1e-4 * half.max())
    linear = np.array(settings.rotation.to_matrix()) * scale
    return matrices.compose(linear, middle - linear @ middle + np.array(settings.offset))
