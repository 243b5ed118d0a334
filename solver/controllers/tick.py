"""A tick, from its first stage to its last."""

from __future__ import annotations

from ..algebra.tolerances import TICK_RATE
from ..compiling import entry, inline, kernel, record
from ..dynamics.islands import load_island
from ..dynamics.solve_island import solve_island
from ..dynamics.state import State
from ..dynamics.step import (
    begin_tick,
    end_tick,
    integrate_island,
    must_retry,
    next_round,
    note_blown_up,
    step_small_islands,
)
from ..dynamics.threads import gather_steps
from .characters.update import CharacterTable, move_characters
from .fluids import float_bodies
from .glue.bonds import Glue
from .glue.breaking import break_bonds, give_way, hold_clusters
from .vehicles.state import VehicleTable
from .vehicles.update import count_turns, drive_vehicles


@record
class Core:
    """A world's state, with that of the controllers which a script can add to it."""

    state: State
    fleet: VehicleTable
    crowd: CharacterTable
    glue: Glue


@inline
def tick_length(state: State) -> float:
    return 1.0 / (TICK_RATE * state.substeps)


@kernel
def tick(core: Core, duration: float) -> None:
    state, island, firsts = core.state, core.state.worker.island, core.state.schedule.firsts
    state.duration, state.colliders.work.narrow.elapsed = duration, 0.0
    float_bodies(state)
    drive_vehicles(state, core.fleet)
    move_characters(state, core.crowd)
    hold_clusters(state, island, core.glue)
    begin_tick(state)
    give_way(state, core.glue)
    while next_round(state):
        if not len(core.glue.bonds):
            step_small_islands(state)
        for place in range(len(firsts)):
            if firsts[place] >= 0:
                load_island(state, island, firsts[place])
                solve_island(state, island)
                if island.is_wild:
                    note_blown_up(state, island)
                    return
                if not (must_retry(state, island) or break_bonds(state, island, core.glue)):
                    state.visit += 1
                    integrate_island(state, island)
        gather_steps(state)
    end_tick(state)
    count_turns(state, core.fleet)


@entry
def run_ticks(core: Core, duration: float, count: int) -> None:
    for _ in range(count):
        if core.state.blown_up < 0:
            tick(core, duration)
