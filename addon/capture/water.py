"""What water needs of the other bodies, and a level that rises with its object's scale."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from ...solver import (
    Body3,
    Collider3,
    Compound3,
    ConvexHull,
    MeshShape,
    Motion,
    Part3,
    PhysicsError,
)
from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats
from ...solver.world.entity_definition import EntityDefinition
from ..blender import matrices
from ..blender.errors import SceneError
from ..blender.geometry import Geometry
from ..properties.access import is_rope, tumble_of
from .colliders.mesh_volume import solid_of
from .colliders.primitives import bounds, hull_points
from .nodes import Node
from .shot_builder import ShotBuilder

_NEARLY_FULL = 0.99
"""A mesh that fills more of its collider has much the same waterline."""
_CELLS = 48
"""Along a mesh, for its waterline. Finer detail would only cost time."""
_VOLUME_LOST = 0.1
Surface: TypeAlias = tuple[Geometry, Floats]
"""A mesh, and the stretch that takes it to its body's frame."""


def level_motion(builder: ShotBuilder, node: Node, stretch: Floats) -> Motion:
    """For water that was fitted at one `stretch`: it moves so that its top is its object's."""
    samples, up = builder.samples, builder.plane.up if builder.plane else 2
    corners, poses = np.array(node.obj.bound_box).T, samples.rigid[node].copy()
    shown = samples.world[node][:, up, :3] @ corners
    fitted = poses[:, up, :3] @ stretch @ corners / samples.metres
    poses[:, up, 3] += shown.max(axis=1) - fitted.max(axis=1)
    return builder.motion_of(poses)


def figure_buoyancy(part: Node, mass: float, shape: Any) -> float:
    """A figure's shapes overlap and fit it only roughly, so a part displaces by its mass."""
    if is_rope(part.obj):
        return 1.0
    try:
        return mass / tumble_of(part.obj).ragdoll.density / _displaced(shape)
    except PhysicsError as error:
        raise SceneError(f"{part.label}: its {error}", part.obj) from None


def with_displacement(
    builder: ShotBuilder, node: Node, body: Body3, collider: Collider3, surface: Surface | None
) -> Body3:
    """A boat displaces all that its hull holds, and any other thing only its `surface`."""
    if not builder.has_water or builder.plane:
        return body
    if tumble_of(node.obj).body.use_watertight:
        leaves = _leaves(Part3(collider.shape, collider.offset, collider.rotation))
        return replace(body, displaces=ConvexHull(np.concatenate([*map(hull_points, leaves)])))
    parts = collider.shape.parts if isinstance(collider.shape, Compound3) else ()
    if surface is None or len(parts) != 1 or parts[0].fill > _NEARLY_FULL:
        return body
    geometry, stretch = surface
    if (key := (geometry.digest, collider.shape)) not in builder.displacers:
        if (solid := solid_of(geometry)) is None or not solid.volume > 0:
            return body
        middle, half = bounds(geometry.points)
        mesh = solid.transformed(matrices.compose(stretch * half.max(), stretch @ middle))
        coarse = mesh.welded(_CELLS)
        if abs(coarse.volume / mesh.volume - 1) < _VOLUME_LOST:  # A thin wall would collapse.
            mesh = coarse
        shape = MeshShape(mesh.points, mesh.triangles)
        builder.displacers[key] = shape, _displaced(collider.shape) / mesh.volume
    shape, buoyancy = builder.displacers[key]
    return replace(body, displaces=shape, buoyancy=buoyancy)


def _displaced(shape: Any) -> float:
    return EntityDefinition.of(Collider3(shape), None).volume


def _leaves(whole: Part3) -> Iterator[Part3]:
    """The parts that are no compounds, in the frame that holds the whole."""
    if not isinstance(whole.shape, Compound3):
        yield whole
        return
    turn = np.array(whole.rotation, float)
    for part in (leaf for each in whole.shape.parts for leaf in _leaves(each)):
        yield replace(
            part,
            offset=whole.offset + rotations.rotate(turn, np.array(part.offset, float)),
            rotation=rotations.multiply(turn, np.array(part.rotation, float)),
        )
