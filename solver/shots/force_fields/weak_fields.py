"""Find the fields that could not move any of a shot's bodies, even at their closest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...algebra.vectors import TINY, length
from ..run import world_of
from ..shot import Shot
from .noise import EDDY_RMS
from .records import ForceField
from .tables import field_shares

_FAINT = 0.005
"""Of a body's weight."""
_BRISK = 10.0
"""In m/s², and for quadratic drag in m/s."""


class WeakField(NamedTuple):
    field: ForceField
    body: int
    """The one that it moves most."""
    mass: float
    """Of that body, or of its whole ragdoll or vehicle."""
    remedy: float
    """The factor on its strength that would move that body briskly. For drag, the flow that
    would stop it in about a second."""


def weak_fields(shot: Shot) -> Iterator[WeakField]:
    if not shot.fields or not shot.bodies:
        return
    bodies, count = world_of(shot).body_properties(), len(shot.bodies)
    masses, reach, position = bodies.mass, bodies.reach, bodies.center_of_mass
    mass = masses / field_shares(shot, masses)
    seconds = shot.frame_count / shot.frame_rate * np.mean(shot.time_scale) + TINY
    # Without gravity nothing holds a body, so what counts is how far it gets.
    faint = _FAINT * length(np.array(shot.settings.gravity, float)) * np.abs(bodies.gravity_scale)
    faint = np.where(faint > 0, faint, 0.1 * reach / seconds**2)
    for field in shot.fields:
        felt = np.broadcast_to(field.body_weights, (shot.frame_count, count)).max(0)
        felt = felt * np.isfinite(mass) * np.max(field.weight)
        felt[list(field.spared)] = 0.0
        felt /= 1.0 if field.per_kilogram else mass
        if not felt.any():
            continue
        if field.kind == "drag":
            rate = np.max(field.flow + _BRISK * field.quadratic_drag) * felt.max()
            if 0 < rate * seconds < 0.02 and rate < 0.02:
                body = int(felt.argmax())
                yield WeakField(field, body, mass[body], 1 / felt[body])
            continue
        push, pull = np.abs(field.strength).max() * felt, np.max(field.pull) * felt
        if field.kind in ("vortex", "harmonic"):
            parent = np.zeros(3) if field.parent is None else shot.bodies[field.parent].position
            origin = np.reshape(field.position, (-1, 3))[0] + parent
            arm = length(position - origin[:, None]) + reach
            push, pull = push * arm, pull * arm
        elif field.kind == "turbulence":
            push = push * 2 * EDDY_RMS
        if push.any() and (push + pull < faint)[felt > 0].all():
            body = int(push.argmax())
            # A vortex's pull grows as the square of its strength.
            remedy = 2 * _BRISK / (push + np.sqrt(push**2 + 4 * pull * _BRISK) + TINY)
            yield WeakField(field, body, mass[body], remedy[body])
