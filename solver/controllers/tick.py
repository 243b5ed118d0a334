"""A tick, from its first stage to its last."""

from __future__ import annotations

from ..algebra.tolerances import TICK_RATE
from ..compiling import entry, inline, kernel, record
from ..dynamics.islands import load_island
from ..dynamics.plan import plan
from ..dynamics.state import State
from ..dynamics.step import (
    begin_tick,
    carry_out,
    end_tick,
    must_retry,
    name_culprit,
    next_round,
    step_small_islands,
)
from ..dynamics.workers import gather_steps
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
    state, island, firsts = scene.state, scene.state.worker.island, scene.state.schedule.firsts
    state.duration, state.colliders.work.narrow.elapsed = duration, 0.0
    drive_vehicles(state, scene.fleet)
    move_characters(state, scene.crowd)
    hold_clusters(state, island, scene.glue)
    begin_tick(state)
    while next_round(state):
        if not len(scene.glue.bonds):
            step_small_islands(state)
        for place in range(len(firsts)):
            if firsts[place] >= 0:
                load_island(state, island, firsts[place])
                plan(state, island)
                if island.is_wild:
                    name_culprit(state, island)
                    return
                if not (must_retry(state, island) or break_bonds(state, island, scene.glue)):
                    state.visit += 1
                    carry_out(state, island)
        gather_steps(state)
    end_tick(state)
    count_turns(state, scene.fleet)


@entry
def run_ticks(scene: Scene, duration: float, count: int) -> None:
    for _ in range(count):
        if scene.state.blown_up < 0:
            tick(scene, duration)
