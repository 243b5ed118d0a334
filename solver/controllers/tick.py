"""A tick, from its first stage to its last."""

from __future__ import annotations

from ..algebra.tolerances import TICK_RATE
from ..compiling import entry, inline, kernel, record
from ..dynamics.islands import load_island
from ..dynamics.plan import plan
from ..dynamics.state import State
from ..dynamics.step import begin_tick, blows_up, carry_out, end_tick, must_retry, next_round
from .characters.crowd import Crowd, move_characters
from .glue.bonds import Glue
from .glue.fracture import break_bonds, hold_clusters
from .vehicles.fleet import count_turns, drive_vehicles
from .vehicles.tables import Fleet


@record
class Scene:
    """A world's state, with that of the controllers which a script can add to it."""

    state: State
    fleet: Fleet
    crowd: Crowd
    glue: Glue


@inline
def tick_length(state: State) -> float:
    return 1.0 / (TICK_RATE * state.substeps)


@kernel
def tick(scene: Scene, duration: float) -> None:
    state = scene.state
    state.duration, state.colliders.work.narrow.elapsed = duration, 0.0
    drive_vehicles(state, scene.fleet)
    move_characters(state, scene.crowd)
    hold_clusters(state, scene.glue)
    begin_tick(state)
    while next_round(state):
        for first in range(len(state.schedule.due)):
            if load_island(state, first):
                plan(state)
                if blows_up(state):
                    return
                if not (must_retry(state) or break_bonds(state, scene.glue)):
                    carry_out(state)
    end_tick(state)
    count_turns(state, scene.fleet)


@entry
def run_ticks(scene: Scene, duration: float, count: int) -> None:
    for _ in range(count):
        if scene.state.blown_up < 0:
            tick(scene, duration)
