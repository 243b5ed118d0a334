"""The world as it stood at a moment within the last tick."""

from __future__ import annotations

from ..algebra.vec import clamp, greater, lesser
from ..compiling import Table, kernel
from .bodies import carry_riders, retrace, turn_to
from .constraints import is_one_sided
from .projection import project_linkage
from .state import BodyStep, State
from .step_context import Island


@kernel
def first_impact(island: Island) -> float:
    """Seconds into the planned step, or 0 if nothing hits.

    A row closes its gap over the whole step, which ends right but acts at a distance on the way.
    """
    constraints, first = island.constraints, island.duration
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        for index in range(block.first, block.normals_end):
            row = constraints.rows[index]
            if is_one_sided(row) and row.impulse > 0.0 and -row.rate * island.duration > block.slop:
                first = lesser(first, greater(row.gap, 0.0) / -row.rate)
    return first if first < island.duration else 0.0


@kernel
def keep_pose(state: State, index: int, kept: Table[BodyStep]) -> None:
    """For `restore_poses`."""
    body, step = state.bodies[index], kept.append()
    step.body, step.position, step.rotation = index, body.position, body.rotation
    step.displacement = body.step.displacement


@kernel
def rewind(state: State, time: float, kept: Table[BodyStep]) -> None:
    """Pose the bodies as they were that far into the last tick, which must have been traced."""
    trace, state.rewound = state.trace, state.duration - time
    for index in range(len(trace)):
        keep_pose(state, trace[index].body, kept)
    for index in range(len(trace) - 1, -1, -1):  # For those that woke later in the tick.
        retrace(state, trace[index], 0.0)
    for index in range(len(trace)):
        if trace[index].start <= time:
            retrace(
                state, trace[index], clamp(time - trace[index].start, 0.0, trace[index].duration)
            )


@kernel
def close_joints(state: State) -> None:
    """Bodies that `rewind` moves along chords leave them open."""
    trace = state.trace
    state.visit += 1
    state.worker.island.duration = state.duration
    for index in range(len(trace)):
        if state.bodies[trace[index].body].awake:
            project_linkage(state, state.worker.island, trace[index].body, False)


@kernel
def restore_poses(state: State, kept: Table[BodyStep]) -> None:
    for index in range(len(kept)):
        body = state.bodies[kept[index].body]
        body.position, body.step.displacement = kept[index].position, kept[index].displacement
        turn_to(body, kept[index].rotation)
        carry_riders(state, kept[index].body)
    kept.clear()
    state.rewound = 0.0
