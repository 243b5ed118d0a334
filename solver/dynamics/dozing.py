"""Let most of a large pile sleep while a few of its bodies still stir.

Those few and a ring of resting ones around them stay awake and keep watch. The ring leans on the
sleepers as on scenery. It widens wherever it is moved, and anything fast or foreign wakes all.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Ints
from ..algebra.graphs import components
from ..algebra.grouping import marked
from ..algebra.vectors import length
from .bodies import Bodies
from .plan import Plan
from .sleep import driving_bodies, put_to_sleep
from .stage import Stage

_FEWEST_SLEEPERS = 100
_WAITS = 2.0
"""Of the sleep time: how long most must have rested. A pile that can sleep whole does so first."""
_RING = 2
"""In contacts. Among figures it is one figure wide."""
_STIRRING_SHARE = 0.05
"""Of the pile's mass: the most that may still be moving."""
_SWAYING = 0.3
"""In reaches a second. What keeps watch and is slower than this is damped."""
_CALMING_RATE = 6.0
_GENTLE_REACHES, _GENTLE_SPEED = 6.0, 1.5
"""The fastest that it may move: in its own reaches a second, and in m/s."""


def doze(stage: Stage, plan: Plan) -> None:
    """Call once the islands that are wholly at rest have been put to sleep."""
    bodies, index, islands, rows = stage.bodies, plan.mobility.index, plan.islands, plan.rows
    watching = bodies.watching[index]
    if watching.any():
        _calm(bodies, index[watching & plan.held], plan.duration)
        bodies.wake(index[watching & _is_fast(bodies, index)])
        return
    patience = stage.settings.sleep_time
    if rows is None or len(index) < _FEWEST_SLEEPERS or not patience or len(bodies.riders):
        return
    stirring, island = bodies.rest_time[index] < patience, islands.of_slot
    quiet = (
        np.bincount(island, stirring * islands.masses, len(index)) < _STIRRING_SHARE * islands.mass
    )
    settled = bodies.awake[index] & (bodies.rest_time[index] > _WAITS * patience)
    quiet &= np.bincount(island, settled, len(index)) > np.maximum(
        0.8 * np.bincount(island, None, len(index)), _FEWEST_SLEEPERS
    )
    if not quiet.any():
        return
    led = marked(
        stage.contacts.bodies[:, bodies.driven()[stage.contacts.bodies].any(0)], bodies.capacity
    )
    quiet[island[_is_fast(bodies, index) | (led | driving_bodies(stage))[index]]] = False
    # A figure sleeps or watches as a whole.
    figure = components(rows.slots[:, islands.inner & ~rows.is_contact], len(index))
    links, near = figure[rows.slots[:, islands.inner]], marked(figure[stirring], len(index))
    for _ in range(_RING if plan.joints is None else 1):
        near[links[:, near[links].any(0)]] = True
    near = near[figure]
    quiet &= np.bincount(island, ~near, len(index)) >= _FEWEST_SLEEPERS
    members = quiet[island]
    stage.dozing_rate = 1 / plan.substep[:-1][members].min(initial=np.inf)
    put_to_sleep(bodies, index[members & ~near])
    bodies.island[index[members]] = index[island[members]]
    bodies.watching[index[members & near]] = True


def _calm(bodies: Bodies, index: Ints, duration: float) -> None:
    """A box that is wedged on its edge sways by millimetres with no loss, and so for ever."""
    velocity = bodies.velocity.take(index, -1)
    speed = np.maximum(length(velocity[:3]), length(velocity[3:]) * bodies.sweep[index])
    slow = speed < _SWAYING * bodies.reach[index]
    bodies.velocity[:, index[slow]] *= np.exp(-_CALMING_RATE * duration)


def _is_fast(bodies: Bodies, index: Ints) -> Flags:
    speed = length(bodies.velocity[:3].take(index, -1))
    return speed > np.minimum(_GENTLE_REACHES * bodies.reach[index], _GENTLE_SPEED)
