"""An island sleeps once all its bodies have stayed in place, and none is falling or driven.

Staying in place, as in Jolt, forgives a tremble and still notices a slow creep.
"""

from __future__ import annotations

from ..algebra import tolerances as tol
from ..algebra.vec import STILL, Spatial, inner, is_zero, length, lesser
from ..compiling import inline, kernel
from .bodies import set_awake, share_velocity
from .contact_cache import rotation_difference
from .contact_rows import proxies_of
from .joint_rows import is_driving
from .state import Body, State
from .step_context import Island


@inline
def _is_falling(state: State, body: Body) -> bool:
    """Slow is not at rest at the top of a swing, or just past balance. There a force goes on
    acting the same way, unlike in a tremble, and does not fade, unlike in a drag."""
    change = (body.velocity - body.step.velocity) * (1.0 / body.step.duration)
    now, before = Spatial(change.linear, change.angular * body.reach), body.acceleration
    kept = 1.0 - body.step.duration / tol.FADING_TIME
    least = tol.FALLING * lesser(body.reach, state.metre)
    is_steady = inner(now, before) >= kept * inner(before, before) > least * least
    body.acceleration = now
    body.steady_time = body.steady_time + body.step.duration if is_steady else 0.0
    return body.steady_time > tol.FALLING_TIME


@kernel
def is_resting(state: State, island: Island, body: Body) -> bool:
    """Call once after each step."""
    speed, window = state.sleep_threshold, state.sleep_time
    if speed < 0.0:
        speed = tol.RESTING_SPEED * lesser(body.reach, state.metre)
    strayed = length(body.position - body.rest_position)
    strayed += 2.0 * body.reach * rotation_difference(body.rotation, body.rest_rotation)
    body.rest_time += island.duration
    if strayed >= speed * window * (1.0 if island.is_held else tol.ADRIFT):
        body.rest_position, body.rest_rotation, body.rest_time = body.position, body.rotation, 0.0
    return not _is_falling(state, body) and body.rest_time >= window


@kernel
def update_sleep(state: State, island: Island) -> None:
    """For one whose bodies are all resting."""
    for number in range(len(island.joints)):
        if is_driving(state, state.joints[island.joints[number]]):
            return
    for number in range(island.contact_blocks):  # However slowly a belt runs, it carries.
        block = island.constraints.blocks[number]
        a, b = proxies_of(state, state.colliders.pairs[block.pair])
        if block.is_touching and not (is_zero(a.surface_velocity) and is_zero(b.surface_velocity)):
            return
    for slot in range(1, len(island.members)):
        index = island.members[slot]
        state.bodies[index].velocity = state.bodies[index].coasting = STILL
        share_velocity(state, index)
        set_awake(state, index, False)
