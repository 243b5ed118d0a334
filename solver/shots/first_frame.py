"""What touches what on a shot's first frame."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats, Ints
from .run import Run, world_of
from .shot import Glue, Shot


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
    """The same for a run that has not begun, which may then be played."""
    return run.first_frame().overlaps()
