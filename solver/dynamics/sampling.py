"""The world as it stands now, or stood at a moment within the last tick."""

from __future__ import annotations

import math

from ..algebra.vec import ZERO, clamp, greater, lesser
from ..collision.manifolds import Approach, Manifold, add_manifolds
from ..collision.parts import in_order, update_tree
from ..compiling import Table, entry, kernel, record
from ..shapes.piece import Kind
from ..shapes.tree import grown, overlap, search
from .bodies import carry_riders, retrace, turn_to
from .contact_rows import contact_point, parts_of
from .problem import is_one_sided
from .projection import project_linkage
from .state import State, Step, Touch
from .step_context import Island


@kernel
def first_impact(island: Island) -> float:
    """Seconds into the planned step, or 0 if nothing hits.

    A row closes its gap over the whole step, which ends right but acts at a distance on the way.
    """
    problem, first = island.problem, island.duration
    for number in range(len(problem.blocks)):
        block = problem.blocks[number]
        for index in range(block.first, block.normals_end):
            row = problem.rows[index]
            if is_one_sided(row) and row.impulse > 0.0 and -row.rate * island.duration > block.slop:
                first = lesser(first, greater(row.gap, 0.0) / -row.rate)
    return first if first < island.duration else 0.0


@kernel
def keep_pose(state: State, index: int, kept: Table[Step]) -> None:
    """For `come_back`."""
    body, step = state.bodies[index], kept.append()
    step.body, step.position, step.rotation = index, body.position, body.rotation
    step.displacement = body.step.displacement


@kernel
def go_back(state: State, time: float, kept: Table[Step]) -> None:
    """Pose the bodies as they were that far into the last tick, which must have been traced."""
    trace = state.trace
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
    """Bodies that `go_back` moves along chords leave them open."""
    trace = state.trace
    state.visit += 1
    state.worker.island.duration = state.duration
    for index in range(len(trace)):
        if state.bodies[trace[index].body].awake:
            project_linkage(state, state.worker.island, trace[index].body, False)


@kernel
def come_back(state: State, kept: Table[Step]) -> None:
    for index in range(len(kept)):
        body = state.bodies[kept[index].body]
        body.position, body.step.displacement = kept[index].position, kept[index].displacement
        turn_to(body, kept[index].rotation)
        carry_riders(state, kept[index].body)
    kept.clear()


@kernel
def add_present_touches(state: State, touches: Table[Touch]) -> None:
    """Each manifold of an awake body. `began` says whether it touches; `depth` is at the end."""
    colliders = state.colliders
    for number in range(len(colliders.pairs)):
        pair = colliders.pairs[number]
        index = -1 if colliders.clearances[number].until else pair.first_manifold
        while index >= 0:
            manifold, (a, b) = colliders.manifolds[index], parts_of(state, pair)
            index = manifold.following
            if state.bodies[a.body].awake or state.bodies[b.body].awake:
                touch = touches.append()
                touch.a, touch.b, touch.normal = a.body, b.body, manifold.normal
                touch.depth, touch.began = -manifold.end_gap, manifold.touching
                if manifold.touching:
                    touch.point = contact_point(state, pair, manifold)


@record
class Nearness:
    part_a: int
    part_b: int
    slop: float
    gap: float
    manifold: Manifold


@record
class Survey:
    chosen: Table[bool]
    """By body."""
    found: Table[Nearness]
    touches: Table[Touch]
    still: Approach


@entry
def list_touches(state: State, survey: Survey) -> None:
    add_present_touches(state, survey.touches)


@entry
def find_near_pairs(state: State, survey: Survey, gap: float) -> None:
    """Wherever two of the chosen bodies are within `gap`, unless neither could ever move."""
    colliders, work, parts = state.colliders, state.colliders.work, state.colliders.parts
    update_tree(colliders)
    for number in range(len(parts)):
        if not _is_chosen(state, survey, number):
            continue
        box = grown(parts[number].box, gap + parts[number].slop)
        search(colliders.tree, box, ZERO, colliders.found)
        for hit in range(len(colliders.found)):
            index = colliders.found[hit].item
            if index <= number or not (
                _is_chosen(state, survey, index) and overlap(box, parts[index].box)
            ):
                continue
            a, b = in_order(parts, number, index)
            lighter = lesser(state.bodies[parts[a].body].mass, state.bodies[parts[b].body].mass)
            if (
                parts[a].body == parts[b].body
                or parts[a].shape.kind == Kind.MESH
                or lighter == math.inf
            ):
                continue
            # With no resting margin, all points in the gap count alike, and the patch is widest.
            work.approach = survey.still
            work.approach.slop = slop = lesser(parts[a].slop, parts[b].slop)
            work.approach.margin = gap + slop
            work.manifolds.clear()
            add_manifolds(work, parts[a].shape, parts[b].shape)
            for each in range(len(work.manifolds)):
                found = survey.found.append()
                found.part_a = a
                found.part_b = b
                found.slop = slop
                found.manifold = work.manifolds[each]
                found.gap = found.manifold.points[0].gap  # The first is the deepest.


@kernel
def _is_chosen(state: State, survey: Survey, index: int) -> bool:
    part = state.colliders.parts[index]
    return part.present and not part.trigger and survey.chosen[part.body]
