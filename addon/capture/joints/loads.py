"""What a joint has to move, so that motors and springs can suit any mass."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ....solver import World3
from ....solver.algebra.arrays import Floats
from ....solver.shapes.mass import MassProperties
from ..shot_builder import ShotBuilder

Sides = tuple[int | None, int | None]
_MOTOR_ACCELERATION = 500.0
"""In m/s². A motor could lift fifty times the weight of the bodies joined to it."""


class JointLoads:
    """`pairs` holds the two sides of every joint, and a joint is named by its place there."""

    def __init__(self, builder: ShotBuilder, pairs: list[Sides]) -> None:
        self._bodies, self._pairs = builder.shot.bodies, pairs
        self._world = World3(plane=builder.shot.plane)
        self._masses: dict[int, MassProperties] = {}
        self._neighbours: dict[int | None, list[tuple[int, int | None]]] = defaultdict(list)
        for joint, (a, b) in enumerate(pairs):
            self._neighbours[a].append((joint, b))
            self._neighbours[b].append((joint, a))

    def is_dynamic(self, side: int | None) -> bool:
        return side is not None and self._bodies[side].body is not None

    def mass_properties(self, index: int) -> MassProperties:
        """Of a dynamic body at its start, in world space."""
        if index not in self._masses:
            each = self._bodies[index]
            body = self._world.add(
                each.collider,
                each.body,
                name=each.name,
                position=each.position,
                rotation=each.rotation,
            )
            self._masses[index] = MassProperties(body.mass, body.center_of_mass, body.inertia)
        return self._masses[index]

    def sprung_mass(self, joint: int, frame: Floats) -> Floats:
        """(6,): the mass along, then the inertia about, each axis of a world `frame` (4, 4).

        It is of the heavier side that nothing else holds up, since that is the one to carry.
        """
        sides = [self._assembly(side, joint) for side in self._pairs[joint]]
        loose = [bodies for bodies, held in sides if not held] or [bodies for bodies, _ in sides]
        return max((self._inertias(bodies, frame) for bodies in loose), key=lambda each: each[0])

    def motor_strength(self, joint: int, frame: Floats, *, turning: bool) -> float:
        a, b = (self._assembly(side, joint)[0] for side in self._pairs[joint])
        inertias = self._inertias(a | b, frame)
        # Mass times the radius of gyration is the most torque that gravity can have.
        return _MOTOR_ACCELERATION * float(
            np.sqrt(inertias[0] * inertias[5]) if turning else inertias[0]
        )

    def _assembly(self, side: int | None, without: int) -> tuple[set[int], bool]:
        """The dynamic bodies joined to a side, and whether they are joined to anything else."""
        found: set[int] = set()
        held, waiting = False, [side]
        while waiting:
            body = waiting.pop()
            if body is None or not self.is_dynamic(body):
                held = True
            elif body not in found:
                found.add(body)
                waiting += [other for joint, other in self._neighbours[body] if joint != without]
        return found, held

    def _inertias(self, bodies: Iterable[int], frame: Floats) -> Floats:
        solids = [self.mass_properties(body) for body in sorted(bodies)]
        axes, masses = frame[:3, :3], np.array([solid.mass for solid in solids])
        centres = np.reshape([solid.centre for solid in solids], (-1, 3))
        own = np.reshape([solid.inertia for solid in solids], (-1, 3, 3)).sum(axis=0)
        spread = masses @ ((centres - frame[:3, 3]) @ axes) ** 2
        return np.append([masses.sum()] * 3, np.diag(axes.T @ own @ axes) + spread.sum() - spread)
