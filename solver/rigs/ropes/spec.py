"""A rope as plain records: capsules along a line, whose round ends share the joints' centres.

So its surface has no step for an edge to catch on, however it bends.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...algebra import checks, rotations, vectors
from ...algebra.arrays import IDENTITY, Floats, Y
from ...algebra.errors import PhysicsError
from ...algebra.tolerances import EARTH
from ...dynamics.body_settings import Body3
from ...joints.six_dof import DofMode, SixDofJoint3
from ...shapes.collider import Collider3, Layers
from ...shapes.shapes3 import Capsule

MOST_LINKS = 500
ROLLING_RESISTANCE = 0.05
"""A real rope is never quite round."""
_SPIN_DAMPING = 0.5
_DENSITY = 1000.0
_USUAL_THICKNESS = 0.02
_STOUTEST, _SLENDEREST = 50, 1000
"""A usual rope's length in thicknesses."""
_SHORTEST_LINK = 2.0
"""In thicknesses. Shorter ones would not show."""
_USUAL_LINKS = (100, 150, 200, 300)
_FEWEST_LINKS = 8
_SMOOTH_BEND = math.cos(0.5)
_DAMPING_TIME = 0.05
"""In seconds: a joint's drag over its stiffness."""
_LEAST_DAMPED = 2.5
"""A limper rope has the drag of one with this stiffness, or it would never lie still."""


@dataclass(frozen=True, eq=False)
class RopeSpec:
    points: ArrayLike
    """(n, 3): the line along which it starts."""
    links: int | None = None
    """None suits their number to its length, its thickness and its bends."""
    _: KW_ONLY
    thickness: float | None = None
    """None is 2 cm, unless it is very short or very long."""
    mass: float | None = None
    """Of the whole, in kg. None is as dense as water."""
    stiffness: float = 10.0
    """How many thicknesses of it can stick out over an edge before they droop by 40 degrees."""
    drag: float = 0.2
    """Of the air: its speed decays as exp(-drag t)."""
    friction: float = 0.6
    layers: Layers = field(default_factory=Layers)


class RopeLink(NamedTuple):
    """Its origin is where it begins, and it runs along its own Y."""

    collider: Collider3
    body: Body3
    position: Floats
    rotation: Floats
    length: float
    thickness: float
    joint: SixDofJoint3
    """From this link (a) to the next (b), with both sides left empty."""


def rope_links(spec: RopeSpec, *, planar: bool = False) -> list[RopeLink]:
    checks.expect(spec, RopeSpec, "a rope's spec")
    points = checks.coordinates(spec.points, "a rope's points", (-1, 3))
    along = np.append(0.0, vectors.length(np.diff(points, axis=0).T).cumsum())
    whole = checks.size(along[-1], "a rope's length")
    usual = min(max(_USUAL_THICKNESS, whole / _SLENDEREST), whole / _STOUTEST)
    thickness = checks.size(usual if spec.thickness is None else spec.thickness, "its thickness")
    mass = _DENSITY * math.pi / 4 * thickness**2 * whole if spec.mass is None else spec.mass
    count = _suitable_count(points, along, thickness) if spec.links is None else spec.links
    if not isinstance(count, int | np.integer) or not 1 <= count <= MOST_LINKS:
        raise PhysicsError(f"a rope must have from 1 to {MOST_LINKS} links, not {count!r}")
    share = checks.positive(mass, "a rope's mass") / count
    body = Body3(share, linear_damping=spec.drag, angular_damping=_SPIN_DAMPING)

    knots, links, rotation = _divided(points, along, count), [], np.array(IDENTITY)
    for start, step in zip(knots, np.diff(knots, axis=0), strict=False):
        if (length := float(vectors.length(step))) < 1e-3 * whole / count:
            raise PhysicsError("a link of the rope ends where it begins; give it more links")
        # The least turn from the link before, which leaves no twist between them.
        turn = rotations.aligning(rotations.rotate(rotation, np.array(Y)), step / length)
        rotation = vectors.unit(rotations.multiply(turn, rotation))
        collider = Collider3(
            Capsule(thickness / 2, length / 2),
            (0.0, length / 2, 0.0),
            friction=spec.friction,
            rolling_resistance=ROLLING_RESISTANCE,
            layers=spec.layers,
        )
        joint = link_joint(length, thickness, share, spec.stiffness, planar=planar)
        links.append(RopeLink(collider, body, start, rotation, length, thickness, joint))
    return links


def link_joint(
    length: float, thickness: float, mass: float, stiffness: float, *, planar: bool
) -> SixDofJoint3:
    """It bends against a spring that would make it straight, and does not twist.

    A beam of weight w a metre droops by 40 degrees over a length l if EI = w (l / 2)³ (Peirce).
    """
    stiffness = checks.number(stiffness, "a rope's stiffness", 0, 1e4)
    unit = mass * EARTH / length**2 * (thickness / 2) ** 3
    spring, drag = unit * stiffness**3, unit * max(stiffness, _LEAST_DAMPED) ** 3 * _DAMPING_TIME
    twist = DofMode.FREE if planar else DofMode.LOCKED  # A plane holds it already.
    return SixDofJoint3(
        anchor_a=(0.0, length, 0.0),
        rest_rotation=IDENTITY,
        dof=(*[DofMode.LOCKED] * 3, DofMode.FREE, twist, DofMode.FREE),
        stiffness=(0.0, 0.0, 0.0, spring, 0.0, spring),
        damping=(0.0, 0.0, 0.0, drag, 0.0, drag),
    )


def close_pairs(
    bodies: Sequence[int], length: float, thickness: float
) -> Iterator[tuple[int, int]]:
    """The links, but for the two of a joint, that are so short that they touch in any bend."""
    for apart in range(2, min(int(1.5 * thickness / length) + 2, len(bodies))):
        yield from zip(bodies, bodies[apart:], strict=False)


def _divided(points: Floats, along: Floats, count: int) -> Floats:
    """(count + 1, 3), evenly along a line."""
    places = np.linspace(0.0, along[-1], count + 1)
    return np.column_stack([np.interp(places, along, column) for column in points.T])


def _suitable_count(points: Floats, along: Floats, thickness: float) -> int:
    """More than usual only where a long rope has a tight bend, as over a pulley."""
    finest = max(round(along[-1] / thickness / _SHORTEST_LINK), _FEWEST_LINKS)
    for count in _USUAL_LINKS:
        ways = vectors.unit(np.diff(_divided(points, along, count), axis=0).T)
        if vectors.dot(ways[:, 1:], ways[:, :-1]).min() > _SMOOTH_BEND:
            break
    return min(count, finest)
