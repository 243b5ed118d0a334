"""Where a vehicle's wheels meet the road, and what follows from that for its chassis."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...solver import VehicleSpec
from ...solver.algebra.arrays import Floats
from .trimming import Plane

_GRAVITY = 9.81
_TIPPING_MARGIN = 1.5
"""It would take this many times the tyres' grip to tip it. Roll and swerving use the rest up."""
_WHEELIE_MARGIN = 1.25
_MOST_LEAN = np.radians(55)
_NOSE_WEIGHT = 0.25
"""In wheel radii: the least that a trailer balances ahead of its only axle."""


@dataclass(frozen=True, eq=False)
class Undercarriage:
    axes: Floats
    """(3, 3): forward, left and up in rows, in the chassis's frame."""
    patches: Floats
    """(wheels, 3): where each touches the road, along those axes, in metres."""
    radius: float
    """The smallest wheel's."""
    in_line: bool
    side_on: bool = False
    """In a 2D scene, where it can only pitch."""

    def planes(self, clearance: float) -> list[Plane]:
        """Under these the chassis would drag: standing, or on two wheels, leaning."""
        _, left, up = self.axes
        middle = self.patches.mean(axis=0) @ self.axes
        planes = [(up, float(middle @ up) + clearance * self.radius)]
        for side in (1, -1) if self.in_line and clearance and not self.side_on else ():
            normal = up * np.cos(_MOST_LEAN) + side * left * np.sin(_MOST_LEAN)
            planes.append((normal, float(middle @ normal)))
        return planes

    def balance_point(self, centroid: Floats, spec: VehicleSpec, *, towed: bool) -> Floats:
        """Among the wheels, and low enough to slide before it tips. In the chassis's frame."""
        ahead, _, height = self.axes @ centroid
        low, high, mean = self.patches.min(0), self.patches.max(0), self.patches.mean(0)
        length, road = high[0] - low[0], mean[2]
        one_axle = length < self.radius
        if one_axle or towed:
            ahead = max(ahead, mean[0] + _NOSE_WEIGHT * self.radius)
        else:
            ahead = np.clip(ahead, mean[0] - 0.08 * length, mean[0] + 0.08 * length)
        place = np.array([ahead, (low[1] + high[1]) / 2])
        if self.in_line or self.side_on:
            pull = min(max(spec.acceleration, spec.braking) / _GRAVITY, spec.grip)
            most = min(ahead - low[0], high[0] - ahead) / (_WHEELIE_MARGIN * pull)
        else:
            room = (high[1] - low[1]) / 2 if one_axle or towed else self._room(place)
            most = room / (_TIPPING_MARGIN * spec.grip)
        most = max(most, 0.3 * self.radius)
        return np.array([*place, min(height, road + most)]) @ self.axes

    def _room(self, place: Floats) -> float:
        """From a place to the nearest line over which the vehicle could tip."""
        spots, room = self.patches[:, :2] - place, np.inf
        for a, b in combinations(spots, 2):
            normal = np.array([b[1] - a[1], a[0] - b[0]]) / (np.linalg.norm(b - a) + 1e-300)
            if normal.any():
                room = min(room, (spots @ normal).max(), -(spots @ normal).min())
        return float(room)
