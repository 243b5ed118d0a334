"""What touches what on a shot's first frame."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.grouping import best_by, marked
from ..collision.broad_phase import layers_meet
from ..compiling import clone
from ..dynamics.contact_detection import are_kept_apart
from ..dynamics.state import Mode
from ..world.proximity import near_pairs
from .run import Run, world_of
from .shot import Glue, Shot

OVERLAP = np.dtype([("a", "i4"), ("b", "i4"), ("depth", "f8"), ("share", "f8")])
"""Two bodies overlap by `depth` metres, which is this `share` of the thinner one's least width."""


def starting_bonds(shot: Shot, glue: Glue) -> Ints:
    """(bonds, 2): the bodies that this glue would join."""
    members = np.array(glue.bodies, int)
    world = world_of(Shot([shot.bodies[index] for index in members], plane=shot.plane))
    return members[world.glue(range(len(members)), gap=glue.gap).pairs]


def starting_overlaps(shot: Shot) -> Floats:
    """An OVERLAP for each pair that the simulation will push apart, the greatest share first.

    Ragdolls and glued pieces are left out, since they are eased out of what they start in.
    """
    return overlaps_in(Run(shot))


def overlaps_in(run: Run) -> Floats:
    """The same for a run that has not begun. It looks at a copy, so the run may then be played."""
    state, bonds = clone(run.first_frame()), run.core.glue.bonds
    near = near_pairs(state, ~state.bodies.column("newly_posed"), 0.0)
    proxies = state.colliders.proxies
    is_dynamic = state.bodies.column("mode") == Mode.DYNAMIC
    glued = marked(np.append(bonds.column("a"), bonds.column("b")), len(state.bodies))
    deep = is_dynamic[near.bodies].any(0) & ~glued[near.bodies].all(0) & (near.gap < -near.slop)
    for index in deep.nonzero()[0]:
        a, b = near.proxies[:, index]
        deep[index] = layers_meet(proxies[a], proxies[b]) and not are_kept_apart(
            state, *near.bodies[:, index]
        )
    if not deep.any():
        return np.zeros(0, OVERLAP)
    pairs, depth = np.sort(near.bodies[:, deep], 0), -near.gap[deep]
    deepest = best_by(pairs[0] * len(state.bodies) + pairs[1], depth)
    pairs, result = pairs[:, deepest], np.zeros(len(deepest), OVERLAP)
    widths = np.where(is_dynamic, 2 * state.bodies.column("thickness"), np.inf)[pairs]
    result["a"], result["b"], result["depth"] = *pairs, depth[deepest]
    result["share"] = result["depth"] / widths.min(0)
    return result[np.argsort(-result["share"], kind="stable")]
