"""Let the soft step bear a very heavy body on light ones, or hundreds of bodies in a light tray.

Its contacts are springs as stiff as their bodies are heavy. So a body that is squeezed from two
sides is given the inertia that keeps it from sinking in. Its weight stays its own, and so does
every balance of forces.
"""

from __future__ import annotations

from ..algebra import tolerances as tol
from ..algebra.vec import ZERO, greater, length, lesser
from ..compiling import inline, kernel
from .constraints import Block, Row
from .state import Body, State
from .step_context import Island, SolverBody


@inline
def scale_squeezed_masses(body: Body, own: SolverBody) -> None:
    if own.braced_mass > body.mass:
        own.least_mass = greater(own.least_mass, own.braced_mass)
        own.least_moment = greater(own.least_moment, body.moments.z * own.braced_mass / body.mass)


@kernel
def measure_squeeze(state: State, island: Island) -> bool:
    """Find the masses that the planned step calls for. Returns whether it had far too little."""
    constraints, is_short = island.constraints, False
    for slot in range(len(island.bodies)):
        own = island.bodies[slot]
        own.contacts, own.borne, own.net = 0, 0.0, ZERO
    for number in range(island.contact_blocks):
        block, force = constraints.blocks[number], 0.0
        for index in range(block.first, block.normals_end):
            force += constraints.rows[index].force
        a, b = island.bodies[block.a], island.bodies[block.b]
        push = state.colliders.manifolds[block.source].normal * force
        a.contacts, a.borne, a.net = a.contacts + 1, a.borne + force, a.net - push
        b.contacts, b.borne, b.net = b.contacts + 1, b.borne + force, b.net + push
    for slot in range(1, len(island.bodies)):
        own = island.bodies[slot]
        need = 0.5 * (own.borne - length(own.net)) / (tol.SQUEEZE * state.metre)
        held = lesser(own.braced_mass, tol.BRACE_HOLD * need)
        load = island.true_mass if own.contacts > tol.HUB_CONTACTS else island.heaviest
        own.braced_mass = lesser(greater(need, held), tol.MOST_BRACED * load)
        is_short |= own.braced_mass > 3.0 * own.mass
    return is_short


@kernel
def limit_driven_forces(state: State, island: Island) -> None:
    """Driven contacts that have failed to push their bodies away must not force them through the
    scenery. Between them, they can still move and bear the whole island."""
    constraints, count = island.constraints, 0
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        for index in range(block.first, block.normals_end if block.is_driven else 0):
            count += int(_is_wedged(block, constraints.rows[index]))
    for number in range(len(constraints.blocks) if count else 0):
        block = constraints.blocks[number]
        for index in range(block.first, block.normals_end if block.is_driven else 0):
            row = constraints.rows[index]
            if _is_wedged(block, row):
                need = abs(row.rate) / island.duration + 2.0 * state.gravity_size
                row.upper = island.mass * need / count


@inline
def _is_wedged(block: Block, row: Row) -> bool:
    return row.gap < -tol.WEDGED * block.slop
