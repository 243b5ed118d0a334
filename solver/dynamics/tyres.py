"""A tyre's friction, which builds with slip, peaks, and falls away in a skid.

Slip is the tread's speed over the ground as a share of the wheel's own. Below the peak the contact
is a damper along that curve, which turns rigid as the wheel stops, so that nothing creeps.
"""

from __future__ import annotations

import math

from ..algebra.vec import TINY, clamp, dot, greater, length, lesser
from ..collision.broad_phase import Proxy
from ..collision.manifolds import Manifold
from ..compiling import inline, kernel
from .constraints import Block, Friction
from .state import Mode, State
from .step_context import Island

_PEAK, _FULL_SKID = 0.12, 0.6
"""Slips."""
_WALKING = 3.0
"""In m/s. Below it, a slip is judged as if at this speed."""
ROAD = 0.5
"""The friction of the surface on which a tyre has just its own grip."""
_SIDEWALL = 0.9
"""The cosine to the axle from which a contact is not on the tread."""
_CROWN = 0.015
"""In radii: how far a tread's edges fall short of its middle."""


@inline
def skidding(sliding: float, passing: float) -> float:
    """From 0 at the peak of grip to 1 in a full skid."""
    return clamp((sliding / greater(passing, _WALKING) - _PEAK) / (_FULL_SKID - _PEAK), 0.0, 1.0)


@kernel
def crown(state: State, manifold: Manifold, a: Proxy, b: Proxy) -> None:
    """Let a tyre meet the ground at one point of a slightly rounded tread.

    A flat one would stand on both its edges, and hold its vehicle level until it tipped at once.
    """
    is_a = a.tyre.x > 0.0
    tyre, other = (a.shape, b) if is_a else (b.shape, a)
    axle, radius, half = tyre.axes.y, tyre.half.x, tyre.half.y
    slope = dot(manifold.normal, axle) * (-1.0 if is_a else 1.0)
    if abs(slope) >= _SIDEWALL or half >= radius or state.bodies[other.body].mode == Mode.DYNAMIC:
        return
    point, manifold.count = manifold.points[0], 1  # The first is the deepest.
    across = dot((point.on_a if is_a else point.on_b) - tyre.position, axle)
    curve = half * half / (2.0 * _CROWN * radius)
    nearest = clamp(-slope * curve, -half, half)
    point.gap += greater(slope * (nearest - across) + nearest * nearest / (2.0 * curve), 0.0)
    point.on_a += axle * (nearest - across)
    point.on_b += axle * (nearest - across)


@kernel
def fit_tyre(
    state: State, island: Island, block: Block, manifold: Manifold, a: Proxy, b: Proxy
) -> None:
    """Change the friction of a contact on a tread."""
    tyre, other = (a, b) if a.tyre.x > 0.0 else (b, a)
    if abs(dot(manifold.normal, tyre.shape.axes.y)) >= _SIDEWALL:
        return
    rows, pressure, sliding = island.constraints.rows, 0.0, 0.0
    for index in range(block.first, block.end):
        row = rows[index]
        row.twist_grip = 0.0
        if row.friction == Friction.SLIDE:
            sliding += row.rate * row.rate
        elif row.friction < 0:
            pressure += row.force
        else:
            row.force = 0.0
    passing = length(
        state.bodies[tyre.body].velocity.linear - state.bodies[other.body].velocity.linear
    )
    grip = tyre.tyre.x * math.sqrt(other.friction / ROAD)
    left = tyre.tyre.y
    half = tyre.tyre.z
    skid = skidding(math.sqrt(sliding), passing)
    block.slide_grip, block.roll_grip = grip * (1.0 - (1.0 - left) * skid * (2.0 - skid)), 0.0
    # force = most * slip / (slip + half), scaled to reach all of the grip at the peak.
    most = grip * pressure * (1.0 + half / _PEAK)
    lag = lesser(math.sqrt(sliding), _PEAK * passing) + half * passing
    for index in range(block.normals_end, block.end):
        if rows[index].friction == Friction.SLIDE and most > 0.0:
            rows[index].compliance = lag / (most * island.duration + TINY)
