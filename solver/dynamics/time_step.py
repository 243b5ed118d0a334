"""Choose the length of a body's next step from its own size and speed.

The tick is fixed in simulated time. A step is the tick or a half, a quarter or less of it, and
starts on a multiple of itself. An island takes the shortest that any of its bodies asks for.
"""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import Vec, cross, greater, is_still, length, lesser, reject, scale
from ..compiling import inline, kernel
from ..shapes.aabb_tree import grown, swept
from .contact_cache import margins
from .solver_bodies import wobbles
from .state import Body, State, ThreadScratch, elapsed
from .threads import note_escape


@inline
def _nutation(body: Body) -> float:
    """In rad/s. Rows take a push to turn a body the way it pushes, but a gyroscope turns aside."""
    if not (wobbles(body) and body.is_pushed):
        return 0.0
    spin = body.principal @ (body.axes @ body.velocity.angular)
    return length(scale(spin, body.moments)) / body.moments.y


@inline
def bowing(body: Body, turn: Vec) -> float:
    """A turn, as a share of the one whose straight rows could leave a thin body's end through a
    surface."""
    across = length(scale(body.principal @ (body.axes @ turn), body.moments)) / body.moments.z
    return (
        across * math.sqrt(body.turn_radius / (2.0 * tol.BOWED * body.thickness))
        if body.ccd
        else 0.0
    )


@inline
def fall_rate(state: State, reach: float) -> float:
    """The steps in a second that a body of this size needs under gravity."""
    rate = math.sqrt(state.gravity_size / (tol.STEP_FALL * reach))
    return lesser(rate, 1.0 / tol.SHORTEST_FALL_STEP)


@kernel
def choose_step_length(state: State, index: int) -> None:
    """For a host, with its riders."""
    host, rate = state.bodies[index], 0.0
    while index >= 0:
        body = state.bodies[index]
        spin = body.velocity.angular
        if body.awake:
            rate = greater(rate, fall_rate(state, body.reach))
            rate = greater(rate, _nutation(body) / tol.STEP_WOBBLE)
            rate = greater(rate, bowing(body, spin) if body.is_pushed else 0.0)
        for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
            proxy = state.colliders.proxies[number]
            proxy.spin_speed = length(scale(proxy.shape.axes @ spin, proxy.turn_radius))
            proxy.spin_speed += length(
                cross(spin, reject(proxy.shape.position - body.position, state.depth))
            )
            if body.ccd:
                rate = greater(rate, proxy.spin_speed / (tol.STEP_SPIN * body.reach))
            if body.ccd and body.first_joint >= 0 and body.proxy_count >= tol.TOOTHED:
                rate = greater(rate, proxy.spin_speed / (tol.STEP_TOOTH * proxy.shape.reach))
        index = body.next_rider
    swings = host.awake and not is_still(host.velocity)
    rate = greater(rate, host.pace / tol.STEP_SWING if swings else 0.0) * state.substeps
    step_length, steps = tol.FINEST, rate * state.duration - 1e-9
    while step_length > 1 and (steps * step_length > tol.FINEST or state.clock % step_length):
        step_length //= 2
    host.step_length, host.slack, host.searches, host.breakings = step_length, 0.0, 1, 0


@kernel
def predict_motion(state: State, worker: ThreadScratch, index: int) -> None:
    """Find where the proxies of a host and its riders may be until the end of the tick."""
    time = state.duration - elapsed(state)
    while index >= 0:
        body = state.bodies[index]
        speed = length(body.velocity.linear)
        motion = reject(body.velocity.linear, state.depth) * (time if body.ccd else 0.0)
        for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
            proxy = state.colliders.proxies[number]
            proxy.speed = speed
            resting, stir = margins(state, proxy, body, time)
            proxy.swept_box = grown(swept(proxy.box, motion), resting + stir)
            horizon = proxy.travelled + length(motion) + resting + stir
            state.colliders.horizons[number] = horizon if body.awake else math.inf
            note_escape(state, worker, number, proxy.swept_box)
        index = body.next_rider
