"""A vehicle as its riders meet it: its body, its axles and its controls."""

import re
from dataclasses import dataclass

import numpy as np
from bpy.types import Depsgraph, Object

from ....solver.algebra.arrays import Floats
from ....solver.algebra.grouping import split_by
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.hierarchy import lineage
from ...blender.tri_mesh import TriMesh, join_meshes
from ...properties.access import components_of, tumble_of, wheels_of
from ..object_meshes import object_mesh
from ..vector_math import principal_axes
from .bodywork import Bodywork
from .discs import disc_about, own_axes, patches_of
from .model import axes_of
from .wheels import leans_in_turns

_HANDLEBAR = re.compile(r"handle.?bar", re.IGNORECASE)
_RIM = (0.2, 0.6)
"""A steering wheel's diameter. Lengths here are in metres, for a rider of a person's size."""
_TIP = 0.12
"""The end of a grip or a peg is thinner than this."""


@dataclass(frozen=True, eq=False)
class Cabin:
    """In its own frame: X is forward, Y left and Z up, from the road amid the wheels."""

    frame: Floats
    """(4, 4): from that to the world."""
    body: Bodywork
    meshes: dict[Object, TriMesh]
    """Of the body."""
    rim: Floats | None
    """(2, 3): the left and the right of the steering wheel that turns."""
    front: float
    """These two are the places of the outer axles."""
    rear: float
    radius: float
    """Of its wheels."""
    is_astride: bool

    def steering_wheel(self, metre: float) -> Floats | None:
        """That, or else of one that is a loose part of a larger mesh."""
        if self.rim is not None:
            return self.rim
        rims = [points for points in self._islands(metre) if self._is_rim(points, metre)]
        return _sides(max(rims, key=lambda points: np.ptp(points[:, 1]))) if rims else None

    def handlebar(self, metre: float) -> Floats | None:
        """(2, 3): the left and the right grip."""
        named = [mesh.points for obj, mesh in self.meshes.items() if _HANDLEBAR.search(obj.name)]
        points = np.concatenate(named or [self.body.mesh.points])
        points = points[(points[:, 0] > 0.3 * self.rear) & (points[:, 2] > 2 * self.radius)]
        if not len(points) or points[:, 1].max() < 0.15 * metre:
            return None
        end = _outermost(points, 1, 0.15 * points[:, 1].max())
        end = end[end[:, 0] < end[:, 0].min() + 0.06 * metre]  # Mirrors are further ahead.
        if not _is_bar(self.body, end, metre):
            return None
        return both_sides(end.mean(axis=0) - (0, 0.05 * metre, 0))

    def peg(self, hips: Floats, metre: float) -> Floats | None:
        """The top of the left one, if something thin sticks out below a rider."""
        points = self.body.mesh.points
        is_below = (np.abs(points[:, 0] - hips[0] - 0.15 * metre) < 0.4 * metre) & (
            points[:, 2] < hips[2] - 0.35 * metre
        )
        if not is_below.any():
            return None
        end = _outermost(points[is_below], 1, 0.02 * metre)
        if np.ptp(end, axis=0).max() > _TIP * metre or not _is_bar(self.body, end, metre):
            return None
        return np.array([end[:, 0].mean(), end[:, 1].max() - 0.05 * metre, end[:, 2].max()])

    def _islands(self, metre: float) -> list[Floats]:
        mesh = self.body.mesh
        islands = (mesh.points[each] for each in split_by(mesh.island_labels))
        return [each for each in islands if _RIM[0] < np.ptp(each[:, 1]) / metre < _RIM[1]]

    def _is_rim(self, points: Floats, metre: float) -> bool:
        """Round and flat, facing a driver, and not at either end as a lamp or a spare wheel is."""
        (normal, *across), (depth, *widths) = principal_axes(points)
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        reach = np.linalg.norm((points - centre) @ np.transpose(across), axis=1).max()
        is_round = depth < 0.45 * min(widths) and reach < 0.6 * min(widths)
        is_within = self.rear < centre[0] < self.body.high[0] - 0.4 * metre
        faces_back = abs(normal[0]) > 0.3 > abs(normal[1])
        return bool(is_round and is_within and faces_back and centre[2] > 1.3 * self.radius)


def both_sides(left: Floats) -> Floats:
    return left * np.array([(1, 1, 1), (1, -1, 1)])


def _outermost(points: Floats, side: int, band: float) -> Floats:
    out = points[:, 1] * side
    return points[out >= out.max() - band]


def _sides(rim: Floats) -> Floats:
    band = 0.08 * np.ptp(rim[:, 1])
    return np.array([_outermost(rim, side, band).mean(axis=0) for side in (1, -1)])


def _is_bar(body: Bodywork, end: Floats, metre: float) -> bool:
    """Whether the body is narrower nearly all round it, as it is not at a box's corner."""
    x, _, z = end.mean(axis=0)
    around = (x + 1j * z) + _TIP * metre * np.exp(1j * np.radians(np.arange(15, 360, 30)))
    widths = np.array([body.half_width(each.real, each.imag) for each in around])
    return bool((widths > end[:, 1].max() - 0.04 * metre).sum() < 3)


def read_cabin(chassis: Object, depsgraph: Depsgraph) -> Cabin:
    axes = axes_of(chassis) @ own_axes(chassis)
    axes[1] = np.cross(axes[2], axes[0])  # A mirrored chassis has its left on its right.
    wheels = (object_mesh(obj, depsgraph) for obj in wheels_of(chassis))
    discs = [disc_about(mesh, axes[1]) for mesh in wheels if mesh]
    shown = [chassis, *(obj for obj in components_of(chassis) if not obj.hide_render)]
    found = [mesh for obj in shown if (mesh := object_mesh(obj, depsgraph))]
    if not (discs and found):
        raise SceneError(f'"{chassis.name}" has no wheels or no body. Make Vehicle again', chassis)
    patches = patches_of(discs, axes[2]) @ axes.T
    frame = matrices.compose(axes.T, (patches.min(axis=0) + patches.max(axis=0)) / 2 @ axes)
    meshes = {}
    for mesh in found:
        step = -1 if matrices.is_mirrored(np.array(mesh.obj.matrix_world)) else 1
        facing_out = TriMesh(mesh.points, mesh.triangles[:, ::step])
        meshes[mesh.obj] = facing_out.transformed(matrices.inverse(frame))
    turning = [
        mesh.points
        for obj, mesh in meshes.items()
        if any(tumble_of(each).mount.steering_wheel for each in lineage(obj))
    ]
    half = float(np.ptp(patches[:, 0])) / 2
    return Cabin(
        frame,
        Bodywork(join_meshes(list(meshes.values()))),
        meshes,
        _sides(np.concatenate(turning)) if turning else None,
        half,
        -half,
        float(np.mean([disc.radius for disc in discs])),
        leans_in_turns(discs, axes[1]) or any(_HANDLEBAR.search(obj.name) for obj in meshes),
    )
