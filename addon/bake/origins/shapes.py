"""Keep a hand-set collider and centre of mass in place when the object's own space changes."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...basics import matrices
from ...basics.meshes import numbers_of
from ...properties.access import GEOMETRY_TYPES, tumble_of
from .landmarks import CORNERS

_FITTED_TO_BOUNDS = ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE")


def move_shape(obj: Any, origin: Floats) -> None:
    """`origin` takes the object's new coordinates to its old ones."""
    collider, body = tumble_of(obj).collider, tumble_of(obj).body
    into_new, world = matrices.inverse(origin), np.array(obj.matrix_world)
    old_world = world @ into_new
    # From the body's old axes to its new ones.
    turn = matrices.rotation_part(world).T @ matrices.rotation_part(old_world)
    if body.use_center_of_mass:
        body.center_of_mass = matrices.transform(into_new, np.array(body.center_of_mass))
    if body.use_inertia:
        body.inertia = turn**2 @ np.array(body.inertia)

    own = np.array(collider.rotation.to_matrix())
    mirrors = [
        np.diag([-1 if matrices.is_mirrored(each) else 1, 1, 1]) for each in (old_world, world)
    ]
    own, offset = mirrors[0] @ own @ mirrors[0], into_new[:3, :3] @ np.array(collider.offset)
    points, size = _points(obj), np.array(collider.size)
    old_points = matrices.transform(origin, points) if points is not None else CORNERS
    points = CORNERS if points is None else points
    is_square = bool(np.abs(turn).max(axis=0).min() > 1 - matrices.EVEN)
    if collider.use_size and not is_square and _keeps_its_axes(collider.shape, old_points):
        collider.shape = collider.shape if collider.shape in _FITTED_TO_BOUNDS else "BOX"
        size, own = size * matrices.scales(old_world) / matrices.scales(world), turn @ own
    else:
        sides = np.ptp(old_points, axis=0)
        growth = turn**2 @ np.divide(size, sides, out=np.ones(3), where=sides > 0)
        size = np.abs(into_new[:3, :3]) @ size if is_square else np.ptp(points, axis=0) * growth
        own = turn @ own @ turn.T
    if collider.use_size:
        collider.size = size
        offset += matrices.transform(into_new, _middle(old_points)) - _middle(points)
    collider.offset = offset.round(7)
    own = (mirrors[1] @ own @ mirrors[1]).round(7)
    collider.rotation = Matrix(own.tolist()).to_euler("XYZ", collider.rotation)


def _keeps_its_axes(shape: str, points: Floats) -> bool:
    """Whether it is made from the bounds alone, as that of a plain box is too."""
    reach = np.abs(points - _middle(points))
    is_box = len(points) >= len(CORNERS) and np.allclose(reach, reach.max(axis=0), rtol=1e-3)
    return shape in _FITTED_TO_BOUNDS or (is_box and shape != "MESH")


def _middle(points: Floats) -> Floats:
    return (points.min(axis=0) + points.max(axis=0)) / 2


def _points(obj: Any) -> Floats | None:
    mesh = obj.to_mesh() if obj.type in GEOMETRY_TYPES else None
    points = numbers_of(mesh.vertices, "co", 3, np.float32) if mesh else ()
    obj.to_mesh_clear()
    return np.array(points, float) if len(points) else None
