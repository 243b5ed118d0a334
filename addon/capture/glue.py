"""Glued objects to bonds."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...solver import Glue, starting_bonds
from ...solver.algebra.arrays import Floats, Ints
from ...solver.algebra.graphs import components
from ..authoring.glue import has_set_strength, is_glued
from ..authoring.materials import bond_of
from ..properties.access import is_active, tumble_of
from .nodes import Node
from .shot_builder import ShotBuilder

_PASCALS = 1000.0
_SEAM = 0.1
"""The widest gap that is taken for a seam, as a share of a typical piece's length."""


def add_glue(builder: ShotBuilder, objects: list[Object]) -> None:
    """All bodies must be in the shot already."""
    groups: dict[str, list[Object]] = defaultdict(list)
    for obj in filter(is_glued, objects):
        groups[tumble_of(obj).glue.group].append(obj)
    for members in groups.values():
        pieces = {
            index: obj
            for obj in members
            if not builder.problems.is_left_out(obj)
            and (index := builder.indices.get(Node(obj))) is not None
            and builder.nodes[index] == Node(obj)
        }
        own = {index: builder.nodes[index].obj for index in builder.pieces}
        kept = {obj for obj in members if not builder.problems.is_left_out(obj)}
        pieces |= {index: obj for index, obj in own.items() if obj in kept}
        pieces = {at: obj for at, obj in pieces.items() if builder.shot.bodies[at].collider}
        active = [obj for obj in pieces.values() if is_active(obj)]
        loose = builder.attempt(active[0], _add_group, pieces, active) if active else None
        if loose and not any(map(builder.problems.is_left_out, members)):
            others = f", nor do {len(loose) - 1} more" if len(loose) > 1 else ""
            builder.warn(
                pieces[loose[0]],
                f"{builder.label_of(loose[0])} is glued, but touches nothing else of its "
                f"group{others}. Move the pieces together, or set a wider Gap under Glue",
            )


def _add_group(builder: ShotBuilder, pieces: dict[int, Object], active: list[Object]) -> list[int]:
    """`pieces` are by their bodies. Returns the active ones that have no bond."""
    samples = builder.samples
    own = {obj: _strength_and_ductility(builder, obj) for obj in set(pieces.values())}
    columns, ductility = zip(*(own[obj] for obj in pieces.values()), strict=True)
    settings = [tumble_of(obj).glue for obj in active]
    gap = max((each.gap * samples.metres for each in settings if each.use_gap), default=None)
    strength = _PASCALS * np.array(np.broadcast_arrays(*columns)).T
    glue = Glue(list(pieces), strength, gap, np.array(ductility), holds_weight=True)
    bonds = starting_bonds(builder.shot, glue)
    if gap is None and (clusters := _clusters(glue, bonds)) > 1:
        wider = replace(glue, gap=_seam(builder, [at for at in pieces if is_active(pieces[at])]))
        if _clusters(wider, more := starting_bonds(builder.shot, wider)) < clusters:
            glue, bonds = wider, more
    literal = set(filter(has_set_strength, set(active)))
    if literal == set(active):
        builder.shot.glues.append(replace(glue, ductility=0.0, holds_weight=None))
    else:
        builder.shot.glues += _split(glue, bonds, {at for at in pieces if pieces[at] in literal})
    bonded = set(bonds.ravel().tolist())
    return [index for index, obj in pieces.items() if index not in bonded and is_active(obj)]


def _strength_and_ductility(builder: ShotBuilder, obj: Object) -> tuple[Floats, float]:
    if not is_active(obj):  # A bond to it is as its active side says.
        return np.array([np.inf]), math.pi
    if has_set_strength(obj):
        return builder.samples.series(obj, "tumble.glue.strength"), 0.0
    strength, ductility = bond_of(obj)
    return strength * builder.samples.series(obj, "tumble.glue.factor"), ductility


def _split(glue: Glue, bonds: Ints, literal: set[int]) -> list[Glue]:
    """A glue holds its weight or not as a whole. So each bond of a piece whose strength is set
    becomes a glue of its own, which is not reinforced."""
    places = {body: place for place, body in enumerate(glue.bodies)}

    def only(bodies: list[int], *, holds: bool) -> Glue:
        kept = [places[body] for body in bodies]
        strength, ductility = (
            np.asarray(each)[..., kept] for each in (glue.strength, glue.ductility)
        )
        return Glue(bodies, strength, glue.gap, ductility, holds)

    apart = [only(pair, holds=False) for pair in bonds.tolist() if literal.intersection(pair)]
    return [only([body for body in glue.bodies if body not in literal], holds=True), *apart]


def _clusters(glue: Glue, bonds: Ints) -> int:
    members = np.array(glue.bodies)
    return len(np.unique(components(bonds.T, members.max() + 1)[members]))


def _seam(builder: ShotBuilder, bodies: list[int]) -> float:
    """Mortar joints and a fracture's margin are wide beside the thickness of a brick or a shard."""
    sizes = [
        builder.pieces[index].size
        if index in builder.pieces
        else np.multiply(builder.nodes[index].obj.dimensions[:], builder.samples.metres)
        for index in bodies
    ]
    thickness, _, length = np.median(np.sort(sizes), axis=0)
    return float(min(_SEAM * length, thickness))
