"""Measure a wheel, to propose the ratio of a gear or a rack."""

import math
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Floats
from ..blender import matrices
from ..blender.geometry import GeometryReader
from ..blender.object_types import has_geometry
from ..blender.scene_settings import plane_of
from ..blender.tri_mesh import join_meshes
from ..properties.access import compound_children, is_joint, tumble_of

_BINS, _MOST_SAMPLES = 1024, 1_000_000
_FEWEST_TEETH = 5
_SHALLOWEST = 0.5
"""Half a tooth's height, times their number, in radii. A standard gear's is 2, a pentagon's 0.4."""


class Wheel(NamedTuple):
    radius: float
    """At which it meshes, in scene units."""
    teeth: int
    """0 if it is smooth."""


def proposed_ratio(scene: Scene, kind: str, a: Object, b: Object) -> float:
    """The scene must be on its first frame."""
    first = _wheel(scene, a)
    if kind == "RACK":
        return first.radius if first else 1.0
    if first is None or (second := _wheel(scene, b)) is None:
        return 1.0
    has_teeth = first.teeth and second.teeth
    return first.teeth / second.teeth if has_teeth else first.radius / second.radius


def _wheel(scene: Scene, obj: Object) -> Wheel | None:
    reader = GeometryReader(bpy.context.evaluated_depsgraph_get())
    shown = [obj] if has_geometry(obj) else filter(has_geometry, compound_children(obj))
    meshes = [reader.read_mesh(each).transformed(np.array(each.matrix_world)) for each in shown]
    if not any(len(each.triangles) for each in meshes):
        return None
    mesh = join_meshes(meshes)
    centre, across = _hub(scene, obj, mesh.points)
    corners = ((mesh.points - centre) @ across @ (1, 1j))[mesh.triangles.ravel()].reshape(-1, 3, 1)
    shares = np.linspace(0, 1, np.clip(_MOST_SAMPLES // corners.size, 2, 128))
    edges = (corners + shares * (np.roll(corners, 1, axis=1) - corners)).ravel()
    outline = np.zeros(_BINS)
    np.maximum.at(outline, np.rint(np.angle(edges) / math.tau * _BINS).astype(int), np.abs(edges))
    if not (tip := float(outline.max())):
        return None
    ripples = 2 * np.abs(np.fft.rfft(outline / tip)) / _BINS
    teeth = _FEWEST_TEETH + int(ripples[_FEWEST_TEETH:].argmax())
    if ripples[teeth] * teeth < _SHALLOWEST:
        return Wheel(tip, 0)
    return Wheel(tip * teeth / (teeth + 2), teeth)  # A standard tooth's tip is one module out.


def _hub(scene: Scene, obj: Object, points: Floats) -> tuple[Floats, Floats]:
    """A point of its axle, and (3, 2) directions across: its hinge's, or else its shape's."""
    middle, hinges = points.mean(axis=0), []
    for empty in filter(is_joint, scene.objects):
        joint = tumble_of(empty).joint
        if joint.type == "HINGE" and obj in (joint.a, joint.b) and not plane_of(scene):
            world = np.array(empty.matrix_world)
            hinges.append((world[:3, 3], matrices.unit(world[:3, :2].T).T))
    if hinges:
        return min(hinges, key=lambda each: np.linalg.norm((middle - each[0]) @ each[1]))
    if plane := plane_of(scene):
        return middle, np.eye(3)[:, [plane.right, plane.up]]
    (least, second, most), axes = np.linalg.eigh(np.cov(points.T))
    return middle, axes[:, :2] if most - second > second - least else axes[:, 1:]
