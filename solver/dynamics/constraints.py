"""The one form in which contacts and joints reach the solvers.

Velocities are scaled by the root of the mass, so that every body's mass matrix is the identity and
a row's Jacobian is also its response. Slot 0 stands for all that cannot be pushed.
"""

from __future__ import annotations

import math
from enum import IntEnum

from ..algebra import cholesky
from ..algebra.cholesky import Cholesky, add_outer
from ..algebra.vec import STILL, Mat, Spatial, Vec, combine, masked, scale, total
from ..compiling import Table, inline, kernel, record, value


class Friction(IntEnum):
    """Which of its contact's limits holds a row. Friction acts once per manifold, as in Box3D."""

    SLIDE = 0
    TWIST = 1
    ROLL = 2


@value
class InverseMassFactor:
    """The factor Sᵀ of a body's inverse mass S Sᵀ. It is zero on a locked axis."""

    linear: Vec
    angular: Mat


@inline
def scaled(mobility: InverseMassFactor, linear: Vec, angular: Vec) -> Spatial:
    """An impulse, or a row's Jacobian."""
    return Spatial(scale(linear, mobility.linear), mobility.angular @ angular)


@inline
def unscaled(mobility: InverseMassFactor, velocity: Spatial) -> Spatial:
    return Spatial(
        scale(velocity.linear, mobility.linear), combine(mobility.angular, velocity.angular)
    )


@record
class Row:
    """Over a step h, with the impulse p and the change of velocity dv that all impulses cause, it
    asks for  rate + h drift + J dv + gap / h + compliance p = 0  as far as its bounds allow.

    `pack_rows` reads its floats by their order."""

    a: Spatial
    b: Spatial
    rate: float
    """How much faster than wanted it moves at the start."""
    drift: float
    """Its acceleration, were it free."""
    gap: float
    """The room left on a row that only pushes."""
    compliance: float
    lower: float
    """Bounds on the force. Both are zero on an idle row, and on a contact's friction."""
    upper: float
    force: float
    """At first the last step's, to start from; and then that at this step's end."""
    impulse: float
    """Over the whole step."""
    twist_grip: float
    """On a normal: the twist that each unit of its force can resist."""
    is_angular: bool
    friction: int = -1
    partner: int
    """In 3D, slide and roll are each two rows within one circle: +1 or -1 leads to the other."""


@inline
def is_one_sided(row: Row) -> bool:
    return row.lower == 0.0 and row.upper > 0.0


@inline
def is_unbounded(row: Row) -> bool:
    return row.lower == -math.inf


@record
class Block:
    """The rows between two slots that one manifold or joint makes. Normals come first."""

    a: int
    b: int
    first: int
    end: int
    normals_end: int
    """The rest are friction. For a joint this is `end`."""
    pair: int = -1
    """-1 for a joint."""
    source: int
    """The manifold or the joint."""
    is_anchored: bool
    """A joint that passes a force to the world, though it is between two bodies."""
    is_driven: bool
    is_touching: bool
    is_eased: bool
    """An old overlap, which the projection takes out little by little."""
    pressure: float
    """The force that its normals start from."""
    slop: float
    slide_grip: float
    roll_grip: float
    restitution: float
    stiffness: float
    """Of its rows' dampers, in kg."""
    limits: Vec
    """On the impulses of slide, twist and roll."""
    lag: Vec
    """How far those are from what the normals now allow."""
    place_a: int
    """In the sparse system, or -1."""
    place_b: int
    square: int


@record
class Constraints:
    blocks: Table[Block]
    rows: Table[Row]
    spread: float
    """In m²: turns a block's stiffness into that of its angular rows."""
    substep: float
    change: Table[Spatial]
    """By slot: the scaled velocity that the impulses give."""
    travel: Table[Spatial]
    """How far that carries each."""


@kernel
def begin_constraints(constraints: Constraints, slots: int, spread: float) -> None:
    constraints.blocks.clear()
    constraints.rows.clear()
    constraints.spread = spread
    constraints.change.resize(slots)
    constraints.travel.resize(slots)
    for slot in range(slots):
        constraints.change[slot] = constraints.travel[slot] = STILL


@inline
def speed_of(row: Row, a: Spatial, b: Spatial) -> float:
    return total(masked(row.a, a) + masked(row.b, b))


@inline
def stiffness_of(constraints: Constraints, block: Block, row: Row) -> float:
    return block.stiffness * (constraints.spread if row.is_angular else 1.0)


@record
class System:
    """I + Jᵀ D J over the slots that some blocks touch."""

    matrix: Cholesky
    node_of: Table[int]
    """By slot."""
    slot_at: Table[int]
    """By place."""


@kernel
def arrange(system: System, constraints: Constraints, first: int) -> None:
    """For the blocks from `first` on."""
    matrix, node_of, blocks, count = system.matrix, system.node_of, constraints.blocks, 0
    node_of.resize(len(constraints.change))
    for slot in range(len(node_of)):
        node_of[slot] = -1
    for index in range(first, len(blocks)):
        node_of[blocks[index].a] = node_of[blocks[index].b] = 0
    node_of[0] = -1
    for slot in range(len(node_of)):
        if node_of[slot] == 0:
            node_of[slot], count = count, count + 1
    cholesky.begin(matrix, count)
    for index in range(first, len(blocks)):
        if blocks[index].a and blocks[index].b:
            cholesky.connect(matrix, node_of[blocks[index].a], node_of[blocks[index].b])
    cholesky.arrange(matrix)
    system.slot_at.resize(count)
    for slot in range(len(node_of)):
        if node_of[slot] >= 0:
            system.slot_at[matrix.nodes[node_of[slot]].place] = slot
    for index in range(first, len(blocks)):
        block = blocks[index]
        block.place_a = a = matrix.nodes[node_of[block.a]].place
        block.place_b = b = matrix.nodes[node_of[block.b]].place
        if a >= 0 and b >= 0:
            block.square = cholesky.entry_at(matrix, a if a < b else b, b if a < b else a)


@inline
def add_to_matrix(matrix: Cholesky, block: Block, row: Row, a: Spatial, b: Spatial) -> None:
    """The row, times its weighted self."""
    if block.place_a >= 0:
        add_outer(matrix.squares[matrix.starts[block.place_a]], row.a, a)
    if block.place_b >= 0:
        add_outer(matrix.squares[matrix.starts[block.place_b]], row.b, b)
    if 0 <= block.place_a < block.place_b:
        add_outer(matrix.squares[block.square], row.a, b)
    elif 0 <= block.place_b < block.place_a:
        add_outer(matrix.squares[block.square], row.b, a)


@inline
def add_to_vector(matrix: Cholesky, block: Block, a: Spatial, b: Spatial) -> None:
    if block.place_a >= 0:
        matrix.vector[block.place_a] += a
    if block.place_b >= 0:
        matrix.vector[block.place_b] += b
