"""Every bond of a world, and what glue keeps for each body."""

from __future__ import annotations

import math

from ...algebra.vec import TINY, Spatial, Vec, combine
from ...compiling import Table, inline, record
from ...dynamics.state import State


@record
class Bond:
    a: int
    b: int
    following_a: int = -1
    following_b: int = -1
    anchor_a: Vec
    """From each centre of mass, in its body's frame."""
    anchor_b: Vec
    normal: Vec
    """From a, in its frame."""
    area: float
    strength: float
    """In Pa."""
    built_strength: float
    """Its first, if it is to hold its cluster's weight."""
    size_factor: float = 1.0
    """Multiplies that. What is small is weaker, since a blow crosses it sooner."""
    force_factor: float = 1.0
    """What multiplies its strength in the end, against force and against bending."""
    torque_factor: float = 1.0
    ductility: float
    """The radians through which it bends before it breaks, and the joint that it then is."""
    hinge: int = -1
    is_yielding: bool
    """It counts as broken too, since it no longer makes one body of its pieces."""
    broken: bool
    has_parted: bool
    """It is broken, and no other bonds hold its two pieces together."""
    force: float
    """Smoothed, as a joint's strain is."""
    torque: float
    fatigue: float
    """Grows while it is bent too hard. At 1 it is looked at closely."""
    spared: float
    """The quick estimate of its torque up to which a close look has found it safe."""


@record
class GluedBody:
    first_bond: int = -1
    """Of the list of its bonds: twice a bond, plus 1 for its side b."""
    first_bearing: int = -1
    """Of the list of those that it rests on."""
    cluster_body: int = -1
    """A spare body without a shape, which stands for the cluster if this piece leads it."""
    leader: int = -1
    """The first of the bodies that move with it, or -1. On a cluster body, that of its riders."""
    next_member: int = -1
    revision: int = -1
    """Its body's, when it was last grouped."""
    kick: Vec
    """What it was given beyond its cluster's motion, and its bonds must now share out."""
    kick_spin: Vec
    need: Spatial
    """What its bonds must give it, for it to keep up with its host."""
    support: Spatial
    """The part of the pushes on it that is scenery's."""
    rests_on_scenery: bool
    """In this step, and when its cluster was last reinforced."""
    rested_on_scenery: bool
    stood_at: float = math.inf
    """When its cluster first stood on something, or minus infinity once that has changed."""
    potentials: Spatial
    """The last solution for the forces and the torques, to start from."""
    node: int
    tries: int
    """For how many plans in a row its cluster has broken."""
    visit: int = -1
    is_straining: bool
    """On a leader: a bond may yet give way with nothing else happening."""
    was_touched: bool
    """On a leader: an island bore on its cluster in the last tick."""


@record
class Node:
    """A piece of the cluster whose loads are being found. Node 0 is all that it is anchored to."""

    body: int = -1
    share: float
    """Of a free cluster's mass."""
    force_overload: float
    torque_overload: float
    force_tolerance: float
    torque_tolerance: float
    need: Spatial
    wanted: Spatial
    scale: Spatial
    solution: Spatial
    residual: Spatial
    direction: Spatial
    product: Spatial


@record
class LoadedBond:
    """A bond of that cluster."""

    bond: int
    """See `bond_of`."""
    a: int
    b: int
    lever_a: Vec
    lever_b: Vec
    normal: Vec
    area: float
    most_force: float
    most_torque: float
    flow: Vec
    force: float
    """These two are what counts towards breaking."""
    torque: float
    quick_force: float
    """Their first estimates, while they are looked at closely."""
    quick_torque: float
    fatigue: float
    breaks: bool


@record
class Crack:
    time: float
    a: int
    b: int
    point: Vec
    force: float
    torque: float


@record
class Glue:
    bonds: Table[Bond]
    bearings: Table[Bond]
    """Where a piece, side a, rests on a body that it is not glued to. They only bear loads."""
    pieces: Table[GluedBody]
    """By body, up to the last that has to do with glue."""
    cracks: Table[Crack]
    has_yielded: bool
    strengths: Table[float]
    """As a script last gave them."""
    loose: Table[int]
    """The pieces that are being grouped anew."""
    parted: Table[int]
    pressed: Table[int]
    leaders: Table[int]
    """The clusters that are being looked at."""
    nodes: Table[Node]
    struts: Table[LoadedBond]


@inline
def bond_of(glue: Glue, index: int) -> Bond:
    """Bearings count down from -1."""
    return glue.bonds[index] if index >= 0 else glue.bearings[-1 - index]


@inline
def next_bond(glue: Glue, edge: int) -> int:
    bond = glue.bonds[edge >> 1]
    return bond.following_b if edge & 1 else bond.following_a


@inline
def bonded_to(glue: Glue, edge: int) -> int:
    bond = glue.bonds[edge >> 1]
    return bond.a if edge & 1 else bond.b


@inline
def levers_of(state: State, bond: Bond) -> tuple[Vec, Vec]:
    """In world space, from each centre of mass."""
    a, b = state.bodies[bond.a], state.bodies[bond.b]
    return combine(a.axes, bond.anchor_a), combine(b.axes, bond.anchor_b)


@inline
def most_force_of(bond: Bond) -> float:
    return bond.strength * bond.force_factor * bond.area + TINY


@inline
def most_torque_of(bond: Bond) -> float:
    return 0.5 * (bond.strength * bond.torque_factor * bond.area + TINY) * math.sqrt(bond.area)
