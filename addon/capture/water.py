"""What water needs of the other bodies, and a level that rises with its object's scale."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...solver import (
    Body3,
    Collider3,
    Compound3,
    ConvexHull,
    Motion,
    Part3,
    PhysicsError,
    PlacedShape3,
)
from ...solver.algebra import rotations
from ...solver.algebra.arrays import IDENTITY, ZERO, Floats
from ...solver.world.entity_definition import EntityDefinition
from ..blender.errors import SceneError
from ..properties.access import is_rope, tumble_of
from .colliders.primitives import hull_points
from .nodes import Node
from .shot_builder import ShotBuilder

_CELLS = 20
"""Along each side of a boat."""
_INHERITED = ("friction", "restitution", "density")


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


def watertight(collider: Collider3, body: Body3, turn: Floats) -> Collider3:
    """As heavy as before, but displacing all that its hull holds. The body starts with that `turn`.

    Each bit of the hold counts for the part beside it, and not for the floor under it, so the boat
    displaces the right amount at each depth.
    """
    parts = list(_leaves(Part3(collider.shape, collider.offset, collider.rotation)))
    clouds = [hull_points(part) @ turn.T for part in parts]
    hull, shares = ConvexHull(corners := np.concatenate(clouds)), np.ones(1)
    if len(parts) > 1:
        grid = (np.indices((_CELLS,) * 3).reshape(3, -1).T + 0.5) / _CELLS
        grid = corners.min(axis=0) + grid * np.ptp(corners, axis=0)
        inside = grid[PlacedShape3(hull).signed_distances(grid)[0] < 0]
        gaps = [inside - inside.clip(each.min(axis=0), each.max(axis=0)) for each in clouds]
        nearest = np.linalg.norm(np.multiply(gaps, (1, 1, _CELLS**2)), axis=2).argmin(axis=0)
        shares = np.bincount(nearest, minlength=len(parts)) + 1.0
    filled = []
    for part, volume in zip(parts, _displaced(hull) * shares / shares.sum(), strict=True):
        growth = volume / _displaced(Compound3([part]))
        density = body.density if part.density is None else part.density
        filled.append(replace(part, fill=part.fill * growth, density=density / growth))
    return replace(collider, shape=Compound3(filled), offset=ZERO, rotation=IDENTITY)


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
            fill=part.fill * whole.fill,
            **{name: getattr(whole, name) for name in _INHERITED if getattr(part, name) is None},
        )
