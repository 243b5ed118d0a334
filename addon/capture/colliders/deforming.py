"""Passive objects whose shape or scale changes, as meshes whose vertices move."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ....solver import Deformation, MeshShape
from ....solver.algebra.arrays import Flags, Floats
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.geometry import GeometryReader
from ...blender.meshes import MeshArrays, convex_hull_mesh
from ...blender.object_types import has_geometry
from ...properties.access import tumble_of
from ..animation_cuts import scale_cuts
from ..nodes import Node
from ..samples import MeshRun
from ..shot_builder import ShotBuilder
from .primitives import FittedShape, bounds, hull_points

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
    runs = runs or [MeshRun(0, [reader.read_mesh(node.obj)] * builder.shot.frame_count)]
    runs = [run for run in runs if len(run.meshes[0].triangles)]
    settings = tumble_of(node.obj).collider
    if runs and (settings.use_size or any(settings.offset) or any(settings.rotation)):
        place = _offset_matrix(settings, runs[0].meshes[0])
        runs = [
            replace(run, meshes=[each.transformed(place) for each in run.meshes]) for run in runs
        ]
    return runs


def fitted_run(builder: ShotBuilder, fit: FittedShape, stretch: Floats) -> MeshRun:
    """Faces for a convex shape that was fitted at `stretch`, so that it can be scaled."""
    points = hull_points(fit) @ np.linalg.inv(stretch).T
    return MeshRun(0, [convex_hull_mesh(points)] * builder.shot.frame_count)


def deforming_meshes(
    builder: ShotBuilder, node: Node, runs: list[MeshRun]
) -> list[tuple[MeshShape, Deformation | None, Flags]]:
    """One for each run, with the frames on which it is there."""
    samples, count = builder.samples, builder.shot.frame_count
    # Without a change of scale, leave out the noise of a rotation.
    stretches = samples.stretches(node)[: None if samples.changes_scale(node) else 1]
    stretches = np.broadcast_to(stretches, (count, 3, 3))
    has_area, resized = np.sort(matrices.scales(stretches))[:, 1] > 0, scale_cuts(samples, node)
    found = []
    for run in (run for run in runs if has_area[run.frames].any()):
        present = np.zeros(count, bool)
        present[run.frames] = has_area[run.frames]
        cuts = resized[run.frames] | np.isin(np.arange(len(run.meshes)), run.cuts)
        found.append((*_moving_mesh(run, stretches[run.frames], cuts), present))
    if not found:
        raise SceneError(
            f"{node.label} has no faces on any frame. Give it some, and a scale", node.obj
        )
    return found


def _moving_mesh(
    run: MeshRun, stretches: Floats, cuts: Flags
) -> tuple[MeshShape, Deformation | None]:
    meshes = run.meshes
    same = [a is b for a, b in pairwise(meshes)]
    steps = np.flatnonzero(~np.array(same, bool) | np.diff(stretches, axis=0).any(axis=(1, 2)))
    # The solver leaves out faces that have no area, so the mesh is given at its largest.
    model = int(np.argmax(np.sort(matrices.scales(stretches), axis=1)[:, 1]))
    triangles = meshes[0].triangles
    if matrices.is_mirrored(stretches[model]):
        triangles = triangles[:, ::-1]
    mesh = MeshShape(meshes[model].points @ stretches[model].T, triangles)
    if not len(steps):
        return mesh, None
    frames = range(steps[0], steps[-1] + 2)
    vertices = np.empty((len(frames), *meshes[0].points.shape), np.float32)
    for row, frame in zip(vertices, frames, strict=True):
        row[:] = meshes[frame].points @ stretches[frame].T
    return mesh, Deformation(vertices, run.first + frames[0], cuts[frames] if cuts.any() else None)


def _offset_matrix(settings: Any, first: MeshArrays) -> Floats:
    """(4, 4): the collider's own size, rotation and offset, about the middle of its bounds."""
    middle, half = bounds(first.points.astype(float))
    size = np.array(settings.size) / 2 if settings.use_size else half
    scale = np.divide(size, half, out=np.ones(3), where=half > 1e-4 * half.max())
    linear = np.array(settings.rotation.to_matrix()) * scale
    return matrices.compose(linear, middle - linear @ middle + np.array(settings.offset))
