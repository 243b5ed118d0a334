"""What a round of steps works in: its schedule, its contacts, and an island being solved."""

from __future__ import annotations

import math

from ..algebra.sorting import Keyed, Sorter
from ..algebra.vec import Mat, Spatial, Vec
from ..compiling import Table, record
from .constraints import Constraints, InverseMassFactor, System
from .newton_solver import Newton
from .soft_step import SoftStep


@record
class SolverBody:
    """A body of the island that is being solved."""

    mass: float = math.inf
    inertia: float
    """Roughly, about the island's first body."""
    is_pushed: bool
    is_sunk: bool
    """It lies deep in something static."""
    is_led: bool
    mobility: InverseMassFactor
    fall: Spatial
    """Its acceleration, scaled."""
    moments: Vec
    axes: Mat
    """Those of the moments, in world space."""
    least_mass: float
    least_moment: float
    acceleration: Spatial
    wobble: Vec
    """How far its mean spin over the step differs from the first, with no torque."""
    velocity: Spatial
    """At the step's end, as planned."""
    displacement: Spatial
    bounce: Spatial
    """What bounces add to its velocity and to its displacement, scaled."""
    shift: Spatial
    kinetic: float
    """Its energy of motion once it has moved, and how much of that no load accounts for."""
    excess: float
    braced_mass: float
    contacts: int
    borne: float
    net: Vec
    """The sum of the sizes of its contacts' forces, and of the forces themselves."""
    impact_time: float
    taken: float
    given: float
    """These three are for a round of bounces, on the first of each group."""


@record
class Impact:
    """A row in a round of bounces."""

    rate: float
    gap: float
    drift: float
    least_speed: float
    time: float
    hits: bool
    is_live: bool
    before: float
    impulse: float


@record
class Contact:
    """A pair whose manifolds, or whose loss of them, is news to the schedule."""

    pair: int
    own: int
    other: int
    """The two bodies. The first is due or driven."""
    blocks: int
    rows: int
    """How many of each its manifolds make."""
    is_near: bool
    joins: bool
    """The other body is asleep, or ahead in the tick."""
    first_new: int
    new_count: int
    """Of the thread's manifolds that have yet to replace the pair's, or -1."""
    host_a: int
    """This and the rest are what its rows need of the pair and its proxies."""
    host_b: int
    first_manifold: int
    slop: float
    radius: float
    slide_grip: float
    roll_grip: float
    restitution: float
    rolls: bool
    flows: bool
    has_tyre: bool
    was_touching: bool
    has_allowance: bool


@record
class ContactRows:
    """Where a contact's blocks and rows begin."""

    contact: int
    block: int
    row: int


@record
class Island:
    """One that is being solved, and the room for that."""

    first: int
    """Its first body's place among the due."""
    thread: int

    members: Table[int]
    """Its hosts. The first is `WORLD`, so that a slot indexes this and `bodies`."""
    contacts: Table[ContactRows]
    joints: Table[int]
    joint_rows: Table[int]
    """Where each joint's begin, and then the number of all rows."""
    contact_blocks: int
    is_apart: bool
    """Stepping it changes nothing that another island sees."""
    bodies: Table[SolverBody]
    step_length: int
    duration: float
    true_mass: float
    mass: float
    """With what was added to still taut joints."""
    lightest: float
    heaviest: float
    is_driven: bool
    """Something kinematic touches it."""
    has_flow: bool
    """A belt or a deforming mesh does."""
    excess: float
    """For its bodies to carry on."""
    is_crushed: bool
    is_bouncy: bool
    is_wild: bool
    """A body leaves the range of numbers."""
    is_violent: bool
    is_lost: bool
    is_sleepy: bool
    uses_newton: bool
    is_held: bool
    """Something outside it holds it."""
    constraints: Constraints
    side_constraints: Constraints
    """Of a bounce or a projection."""
    impacts: Table[Impact]
    groups: Table[int]
    system: System
    newton: Newton
    soft: SoftStep
    linkage: Table[int]
    """The joints that are being projected, and the bodies that this moves."""
    movers: Table[int]
    mobilities: Table[InverseMassFactor]
    leverage: Table[Vec]
    moved_mass: float
    moved_inertia: float


@record
class Schedule:
    """Which bodies have yet to reach the end of the tick."""

    unfinished: Table[int]
    driven: Table[int]
    due: Table[Keyed]
    """The hosts that step in this round."""
    reached: Table[int]
    """Sleepers, and those that are ahead, which the due ones touch."""
    touching: Table[Keyed]
    """The contacts with manifolds."""
    contacts: Table[Contact]
    listed: Table[int]
    """Edges of the pairs to examine."""
    merged: Table[Keyed]
    """What the threads found: a thread times 2³², plus a place in its list."""
    sorter: Sorter
    firsts: Table[int]
    """The place of each island's first body among the due, or -1 once it has had its turn."""
    sizes: Table[int]
    """By such a place: how much work that island is."""
    islands: Table[int]
    """By place among the due: a union-find, and for each island a list of its bodies and pairs."""
    next_body: Table[int]
    first_pair: Table[int]
    next_pair: Table[int]
