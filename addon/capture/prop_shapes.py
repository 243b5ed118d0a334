"""Find the meshes that ride on a ragdoll's parts, and wrap those that stand out of them."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import numpy as np
from bpy.types import Object

from ...solver import Compound3, ConvexHull, Part3
from ...solver.algebra.arrays import Floats
from ..authoring.fitting.lines import spread_directions
from ..authoring.fitting.surfaces import (
    armature_modifier,
    bone_weights,
    carrying_bone,
    is_moved,
    read_surface,
)
from ..authoring.sheets import is_cut_by_alpha, sheet_of
from ..basics.meshes import island_labels
from ..basics.planes import plane_of
from ..properties.access import has_collider
from .anatomy import Anatomy
from .colliders import outer_points
from .nodes import Node
from .rest_pose import reaches

_DIRECTIONS = np.concatenate([np.eye(3), -np.eye(3), spread_directions(42)])
_SLIGHT, _CLEAR, _SMALL, _FAR = 0.015, 0.04, 0.1, 0.15
"""Of the figure's size."""
_MOST_HULLS = 6
_PROBES = 16
"""How many of a piece's vertices are asked which bones move them."""
_RIGID = 0.95
"""The least share of their weights that one part must have."""


def rigid_pieces(anatomy: Anatomy, depsgraph: Any) -> Iterator[tuple[str, Floats]]:
    """Each piece that one part carries: its main bone, and its points in the armature's space."""
    armature, plane = anatomy.armature, plane_of(depsgraph.scene)
    for obj in depsgraph.scene.objects:
        is_outline = plane is not None and (obj.type != "MESH" or is_cut_by_alpha(obj))
        bone = carrying_bone(obj, armature) if is_outline else None
        is_worn = bone is not None if is_outline else is_moved(obj, armature)
        if not is_worn or not _is_bare_and_shown(obj, depsgraph.view_layer):
            continue
        if plane is None or bone is None:
            yield from _pieces_of(obj, anatomy, depsgraph)
        elif anatomy.owner(bone) and (sheet := sheet_of(obj, depsgraph, plane)) and len(sheet[1]):
            inward = np.linalg.inv(np.array(armature.matrix_world))
            yield bone, sheet[0] @ inward[:3, :3].T + inward[:3, 3]


def _is_bare_and_shown(obj: Object, layer: Any) -> bool:
    """A mesh with a collider, or under one, is in the shot already."""
    own = takewhile(lambda node: node.obj.type != "ARMATURE", Node(obj).lineage())
    is_shown = not obj.hide_render and obj.visible_get(view_layer=layer)
    return is_shown and not any(has_collider(node.obj) for node in own)


def _pieces_of(obj: Any, anatomy: Anatomy, depsgraph: Any) -> Iterator[tuple[str, Floats]]:
    armature: Any = anatomy.armature
    surface = read_surface(obj, armature, depsgraph)
    if not surface.areas.sum() > 0:
        return
    vertices = np.unique(surface.triangles)
    pieces = [vertices]
    if armature_modifier(obj, armature) or obj.parent_type == "ARMATURE":
        labels = island_labels(surface.points, surface.triangles)[vertices]
        order = labels.argsort(kind="stable")
        pieces = np.split(vertices[order], np.diff(labels[order]).nonzero()[0] + 1)
    probes = np.array([piece[np.arange(_PROBES) * len(piece) // _PROBES] for piece in pieces])
    asked, places = np.unique(probes.ravel(), return_inverse=True)
    bones, weights = (
        each[places].reshape(len(pieces), -1) for each in bone_weights(surface, armature, asked)
    )
    names, parts = armature.data.bones.keys(), [None, *anatomy.parts]
    owners = np.array([parts.index(anatomy.owner(name)) for name in names])
    for piece, movers, shares in zip(pieces, bones, weights, strict=True):
        main = int(np.bincount(movers, shares).argmax())
        if owners[main] and shares[owners[movers] == owners[main]].sum() >= _RIGID * _PROBES:
            yield names[main], surface.points[piece]


def standing_out(pieces: list[Floats], shape: Compound3, size: float) -> list[int]:
    """The places of the fewest pieces that reach as far beyond a part's shape as all of them do."""
    reach = np.array([(_DIRECTIONS @ points.T).max(1) for points in pieces])
    covered = reaches(shape, _DIRECTIONS)
    # What wraps the part closely is its own skin, so a collider that was slimmed stays slim.
    wraps = (reach > covered - _SLIGHT * size).mean(1) > 0.9
    # So is something small, such as the ball of a joint or a buckle.
    is_skin = wraps | (_width(reach) < max(_SMALL * size, 0.6 * _width(covered)))
    reach[(reach - covered).max(1) < np.where(is_skin, _FAR, _CLEAR) * size] = -np.inf
    chosen: list[int] = []
    while len(chosen) < _MOST_HULLS and (reach - covered).max() > _SLIGHT * size:
        chosen.append(int((reach - covered).max(1).argmax()))
        covered = np.maximum(covered, reach[chosen[-1]])
    return chosen


def _width(reach: Floats) -> Floats:
    return (reach[..., :3] + reach[..., 3:6]).max(-1)


def hull_of(points: Floats) -> Part3:
    return Part3(ConvexHull(outer_points(points, _DIRECTIONS)))
