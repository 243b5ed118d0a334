"""Bond the entities that touch, and give a script its handle on those bonds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..algebra import checks
from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.errors import PhysicsError, naming
from ..algebra.graphs import components
from ..controllers.glue.breaking import set_strengths
from ..dynamics.state import State
from ..joints.rows import OFFSETS, SPINS, Role, Row, locks
from .bond_areas import find_bonds
from .contents import WorldContents
from .entity import Entity
from .rig_interface import RigInterface

MORTAR = 1e5
"""In Pa."""
_HINGE = [*locks(*OFFSETS), *(Row(each, Role.MOTOR, strength=0.0) for each in SPINS)]
_MOST_BENDING = 3.0
_FULL_SIZE = 1.0
"""In metres: from this size on, a thing has all of its material's strength."""


def checked_strengths(
    strength: ArrayLike, shape: tuple[int, ...], what: str = "strength"
) -> Floats:
    try:
        values = np.broadcast_to(np.asarray(strength, float), shape)
    except (TypeError, ValueError, OverflowError):
        raise PhysicsError(f"Glue: its {what} must be a number, or fit {shape}") from None
    if not (values >= 0).all():
        raise PhysicsError(f"Glue: its {what} must be zero or more")
    return values


def add_bonds(
    world: RigInterface,
    entities: Sequence[Entity | int],
    strength: ArrayLike | None,
    gap: float | None,
    *,
    ductility: ArrayLike,
    holds_weight: bool | None,
) -> Bonding:
    holds_weight = strength is None if holds_weight is None else bool(holds_weight)
    strength = MORTAR if strength is None else strength
    registry = world._registry
    with naming("Glue"):
        members = np.array([world.entity(entity).index for entity in entities], int)
        gap = gap if gap is None else checks.number(gap, "gap", 0)
    strengths = checked_strengths(strength, members.shape)
    ductilities = checked_strengths(ductility, members.shape, "ductility")
    state = registry.state
    glue = registry.core.glue
    first = len(registry.core.glue.bonds)
    bonds, bearings = find_bonds(state, members, gap)
    for bond in bonds:
        glue.bonds.push(bond)
    own = slice(first, len(glue.bonds))
    pairs = np.array([glue.bonds.column(side)[own] for side in "ab"])
    for index in np.unique(pairs).tolist():
        _add_piece(world, index)
    for number, (a, b) in enumerate(pairs.T.tolist(), first):
        bond, one, other = glue.bonds[number], glue.pieces[a], glue.pieces[b]
        bond.following_a, one.first_bond = one.first_bond, 2 * number
        bond.following_b, other.first_bond = other.first_bond, 2 * number + 1
    state.stale = True
    bonding = Bonding(world, members, own)
    bonding.set_strength(strength)
    glue.bonds.column("built_strength")[own] = glue.bonds.column("strength")[own] * holds_weight
    sizes = _size_factors(state, pairs) if holds_weight else np.ones(len(state.bodies))
    for name in "size_factor", "force_factor", "torque_factor":
        glue.bonds.column(name)[own] = sizes[pairs].min(0)
    given, bonded = dict(zip(members.tolist(), strengths.tolist(), strict=True)), set(pairs.flat)
    for bearing in (each for each in bearings if each.a in bonded):
        piece, bearing.strength = glue.pieces[bearing.a], given[bearing.a]
        bearing.built_strength = bearing.strength * holds_weight
        bearing.following_a, piece.first_bearing = piece.first_bearing, len(glue.bearings)
        glue.bearings.push(bearing)
    glue.pieces.column("stood_at")[pairs] = np.inf if holds_weight else -np.inf
    glue.bonds.column("ductility")[own] = np.minimum(bonding.by_bond(ductilities), _MOST_BENDING)
    for number in glue.bonds.column("ductility")[own].nonzero()[0].tolist():
        bond = glue.bonds[first + number]
        bond.hinge = world.add_controlled_joint(bond.a, bond.b, _HINGE)
    return bonding


def _size_factors(state: State, pairs: Ints) -> Floats:
    """By body, from the size of all that is glued to it.

    A load is judged over a fixed time, while a real blow lasts as long as sound takes to cross the
    thing. So with the same strength, the smaller it is, the higher the fall that it would survive.
    """
    bodies = state.bodies
    is_loose = np.isfinite(bodies.column("mass"))
    labels = components(pairs[:, is_loose[pairs].all(0)], len(bodies))
    places, reaches = bodies.column("position").T, bodies.column("reach")[:, None]
    low, high = np.full((2, len(bodies), 3), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, labels, places - reaches)
    np.maximum.at(high, labels, places + reaches)
    sizes = (high - low)[labels].max(1) / (_FULL_SIZE * state.metre)
    return np.where(is_loose, np.minimum(sizes, 1.0), 1.0)


def _add_piece(world: WorldContents, index: int) -> None:
    """It gets a cluster body, which to a script is as good as removed."""
    registry, pieces = world._registry, world._registry.core.glue.pieces
    if index >= len(pieces) or pieces[index].cluster_body < 0:
        cluster_body = registry.add_body()
        world._entities.append(Entity(world, cluster_body, ""))
        while len(pieces) < len(registry.entities):
            pieces.append()
        pieces[index].cluster_body = cluster_body
    pieces[index].revision = -1


class Bonding:
    """The bonds that one call of `World3.glue` made."""

    def __init__(self, world: WorldContents, members: Ints, bonds: slice) -> None:
        self.world, self._members, self.bond_range = world, members, bonds
        self._made = self._pairs()

    def _pairs(self) -> Ints:
        bonds = self.world._registry.core.glue.bonds
        return np.array([bonds.column(side)[self.bond_range] for side in "ab"])

    def _column(self, name: str) -> Floats:
        if not np.array_equal(self._pairs(), self._made):
            raise PhysicsError("Glue: it was made after the state that its world has gone back to")
        return self.world._registry.core.glue.bonds.column(name)[self.bond_range].copy()

    def __len__(self) -> int:
        return len(self.areas)

    @property
    def pairs(self) -> Ints:
        """(bonds, 2): the indices of the entities that each joins."""
        return np.stack([self._column("a"), self._column("b")], 1)

    @property
    def areas(self) -> Floats:
        return self._column("area")

    @property
    def broken(self) -> Flags:
        return self._column("broken") & ~self.yielded

    @property
    def yielded(self) -> Flags:
        """Those that have given way, and still hold."""
        return self._column("is_yielding")

    def set_strength(self, strength: ArrayLike) -> None:
        """In Pa: one number, or one for each entity, of which a bond takes the lesser."""
        registry, glue = self.world._registry, self.world._registry.core.glue
        strengths = self.by_bond(checked_strengths(strength, self._members.shape))
        glue.strengths.clear()
        glue.strengths.extend(strengths)
        set_strengths(
            registry.state, glue, self.bond_range.start, self.bond_range.stop, glue.strengths, 0
        )

    def by_bond(self, strengths: Floats) -> Floats:
        """From (..., entities)."""
        place = np.zeros(self._members.max(initial=0) + 1, int)
        place[self._members] = np.arange(len(self._members))
        return strengths[..., place[self.pairs]].min(-1)
