"""How the bodies of an island answer to forces, and where they would go with nothing in the way."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import (
    AXES,
    ONES,
    STILL,
    TINY,
    ZERO,
    Mat,
    Spatial,
    Vec,
    combine,
    cross,
    divide,
    dot,
    greater,
    highest,
    is_still,
    is_zero,
    largest,
    length,
    masked,
    product,
    scale,
    smallest,
    squared,
    transpose,
)
from ..compiling import Chunk, entry, inline, kernel, parallel
from .bodies import has_axle, wake
from .constraints import InverseMassFactor, scaled, unscaled
from .mass_scaling import scale_squeezed_masses
from .state import Body, Mode, State
from .step_context import Island, SolverBody


@inline
def at_least(moments: Vec, least: float) -> Vec:
    return highest(moments, Vec(least, least, least))


@kernel
def inverse_mass_factor(body: Body, least_mass: float, least_moment: float) -> InverseMassFactor:
    """With its mass and moments raised to those."""
    linear = body.free.linear * (1.0 / math.sqrt(greater(body.mass, least_mass)))
    axes = product(body.principal, body.axes)
    moments = at_least(body.moments, least_moment)
    free = body.free.angular
    if smallest(free) > 0.0:
        x = axes.x * (1.0 / math.sqrt(moments.x))
        y = axes.y * (1.0 / math.sqrt(moments.y))
        return InverseMassFactor(linear, Mat(x, y, axes.z * (1.0 / math.sqrt(moments.z))))
    # Over the free axes alone: they are made orthonormal under the inertia (Gram and Schmidt).
    inertia = product(
        transpose(axes), Mat(axes.x * moments.x, axes.y * moments.y, axes.z * moments.z)
    )
    x = _normalized(AXES.x, inertia) if free.x else ZERO
    y = _normalized(AXES.y - x * dot(x, inertia.y), inertia) if free.y else ZERO
    z = AXES.z - x * dot(x, inertia.z) - y * dot(y, inertia.z)
    z = _normalized(z, inertia) if free.z else ZERO
    return InverseMassFactor(linear, Mat(x, y, z))


@inline
def _normalized(axis: Vec, inertia: Mat) -> Vec:
    return axis * (1.0 / math.sqrt(greater(dot(axis, inertia @ axis), TINY * TINY)))


@entry
def add_impulse(state: State, index: int, impulse: Spatial) -> None:
    body = state.bodies[index]
    if body.mode == Mode.DYNAMIC and not body.waiting and not is_still(impulse):
        mobility = inverse_mass_factor(body, 0.0, 0.0)
        body.velocity += unscaled(mobility, scaled(mobility, impulse.linear, impulse.angular))
        wake(state, index)


@parallel
def prepare_bodies(chunk: Chunk, state: State, island: Island) -> None:
    """With the least masses that the island's solver bodies now ask for."""
    first = state.bodies[island.members[1]].position
    for slot in range(chunk.first, chunk.end):
        body, own = state.bodies[island.members[slot]], island.bodies[slot]
        scale_squeezed_masses(body, own)
        own.mobility = inverse_mass_factor(body, own.least_mass, own.least_moment)
        own.mass = greater(body.mass, own.least_mass)
        own.inertia = own.mass * (squared(body.position - first) + body.reach * body.reach)
        own.moments = at_least(body.moments, own.least_moment)
        own.axes = product(body.principal, body.axes)
        own.bounce, own.shift = STILL, STILL
        own.is_pushed = own.is_sunk = own.is_led = False
        integrate_velocity(state, island, body, own, body.velocity)


@kernel
def integrate_velocity(
    state: State, island: Island, body: Body, own: SolverBody, velocity: Spatial
) -> None:
    """The step as it would go from this velocity."""
    duration = island.duration
    own.wobble = ZERO
    if wobbles(body) and not is_zero(velocity.angular):
        spin = own.axes @ velocity.angular
        end = _torque_free(spin, own.moments, duration)
        end = _rolled(end, spin.x * duration) if has_axle(body) else end
        own.wobble = combine(own.axes, end - spin) * 0.5
    acceleration = _acceleration(state, body, own, velocity, duration)
    own.acceleration = acceleration = acceleration + Spatial(ZERO, own.wobble * (1.0 / duration))
    torque = combine(own.axes, scale(own.moments, own.axes @ acceleration.angular))
    own.fall = scaled(own.mobility, acceleration.linear * own.mass, torque)
    own.velocity = velocity + acceleration * duration
    own.displacement = velocity * duration + acceleration * (0.5 * duration * duration)


@inline
def _acceleration(
    state: State, body: Body, own: SolverBody, velocity: Spatial, duration: float
) -> Spatial:
    """The mean over the step."""
    force = body.load.linear + state.gravity * (body.mass * body.gravity_scale)
    linear = scale(force, body.free.linear) * (1.0 / own.mass)
    angular = combine(own.mobility.angular, own.mobility.angular @ body.load.angular)
    linear = _damped(linear, velocity.linear, body.linear_damping, duration)
    damping = body.angular_damping * body.slackness
    result = Spatial(linear, _damped(angular, velocity.angular, damping, duration))
    if own.least_mass > body.mass or own.least_moment > smallest(body.moments):
        result -= masked(_surplus(body, own, velocity), body.free) * (1.0 / duration)
    return result


@inline
def _damped(acceleration: Vec, velocity: Vec, damping: float, duration: float) -> Vec:
    """The exact solution of dv/dt = a - damping v."""
    if damping == 0.0:
        return acceleration
    lost = -math.expm1(-damping * duration)
    return acceleration * ((lost + TINY) / (damping * duration + TINY)) - velocity * (
        lost / duration
    )


@inline
def _shed(before: float, now: float) -> float:
    return greater(1.0 - math.sqrt(before / now), 0.0)


@kernel
def _surplus(body: Body, own: SolverBody, velocity: Spatial) -> Spatial:
    """The velocity that a body must shed, so that raising its mass gives it no energy."""
    before, now = at_least(body.moments, body.least_moment), own.moments
    shed = Vec(_shed(before.x, now.x), _shed(before.y, now.y), _shed(before.z, now.z))
    linear = velocity.linear * _shed(greater(body.mass, body.least_mass), own.mass)
    return Spatial(linear, combine(own.axes, scale(own.axes @ velocity.angular, shed)))


@inline
def wobbles(body: Body) -> bool:
    return body.wobbles and smallest(body.free.angular) > 0.0


@kernel
def spin_after(body: Body, own: SolverBody, duration: float) -> Vec:
    """Once it has turned. Impulses act as the step begins, and it then turns freely, which keeps
    its energy and its angular momentum.

    Its turn is never quite the free one. Made up for about a rod's length, the least lack of
    momentum would be a furious spin, so there it is left.
    """
    start, axes = own.axes @ (own.velocity.angular - own.wobble), product(body.principal, body.axes)
    spin = _torque_free(start, own.moments, duration)
    if not own.is_pushed:
        return combine(axes, spin)
    lack = axes @ combine(own.axes, scale(own.moments, start)) - scale(own.moments, spin)
    spin += divide(lack, at_least(own.moments, tol.SLENDER * largest(own.moments)))
    energy = dot(scale(own.moments, start), start)
    return combine(axes, spin) * math.sqrt(energy / (dot(scale(own.moments, spin), spin) + TINY))


@inline
def _rolled(vector: Vec, angle: float) -> Vec:
    """About X."""
    cosine, sine = math.cos(angle), math.sin(angle)
    return Vec(vector.x, vector.y * cosine - vector.z * sine, vector.y * sine + vector.z * cosine)


@kernel
def _torque_free(spin: Vec, moments: Vec, duration: float) -> Vec:
    """Euler's equations by the implicit midpoint rule, which keeps both energy and momentum.

    A rod may spin about its length by many radians in a step, so that proxy is taken exactly, half
    before and half after (McLachlan 1993).
    """
    momentum, is_rod = scale(moments, spin), moments.x < tol.SLENDER * moments.y
    response = divide(ONES, Vec(moments.y, moments.y, moments.z) if is_rod else moments)
    roll = 0.5 * duration * (response.x - 1.0 / moments.x)
    momentum = _rolled(momentum, roll * momentum.x) if is_rod else momentum
    # The iteration needs under a radian of wobble a step; a faster one is slowed to that.
    half = 0.5 * duration / greater(duration * length(scale(response, momentum)), 1.0)
    middle = momentum
    for _ in range(3):
        middle = momentum + cross(middle, scale(response, middle)) * half
    end = middle * 2.0 - momentum
    end = divide(_rolled(end, roll * end.x) if is_rod else end, moments)
    return end * math.sqrt(dot(scale(moments, spin), spin) / (dot(scale(moments, end), end) + TINY))
