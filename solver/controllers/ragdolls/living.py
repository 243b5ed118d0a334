"""Lay balance and reflexes over the muscles that Strength has set."""

from __future__ import annotations

from ...algebra.vec import blend, lesser, one_if
from ...compiling import kernel
from ...dynamics.bodies import wake
from ...dynamics.state import Mode, State
from ..timeline import Timeline, within
from .balance import feel_footing, keep_balance
from .humanoid import body_of, sense
from .reflexes import feel_fall, protect
from .state import Humanoid, PoweredRagdolls

_TONE = 0.6
"""The least strength of a figure that is standing."""
_TRACTION = 3.0
"""How much better a planted sole grips than the rest of it."""


@kernel
def control_humanoids(
    state: State, ragdolls: PoweredRagdolls, timeline: Timeline, position: float, wanted: int
) -> None:
    """For the tick that ends on that frame, on the way to the frame `wanted`."""
    for number in range(len(ragdolls.humanoids)):
        figure = ragdolls.humanoids[number]
        place = figure.first_level + 2 * within(timeline, wanted)
        reflexes, balance = ragdolls.levels[place], ragdolls.levels[place + 1]
        if body_of(state, ragdolls, figure.pelvis).mode != Mode.ABSENT:
            _control(state, ragdolls, figure, timeline, position, reflexes, balance)


@kernel
def _control(
    state: State,
    ragdolls: PoweredRagdolls,
    figure: Humanoid,
    timeline: Timeline,
    position: float,
    reflexes: float,
    balance: float,
) -> None:
    ragdoll, follow = ragdolls.ragdolls[figure.ragdoll], ragdolls.limbs[figure.pelvis].follow
    sense(state, ragdolls, figure)
    feel_footing(state, ragdolls, figure, follow >= 1.0)
    figure.hold = lesser(4.0 * balance, 1.0) * figure.footing
    ragdoll.tone = _TONE * figure.hold
    if figure.hold > 0.0 and follow < 1.0:
        keep_balance(state, ragdolls, figure, timeline, position, balance)
    steady = figure.hold * figure.hope
    feel_fall(state, ragdolls, figure, steady >= 1.0 or follow >= 1.0 or reflexes == 0.0)
    urge = reflexes * figure.alert * figure.alert * (1.0 - steady)
    if urge > 0.0:
        protect(state, ragdolls, figure, urge)
    for number in range(figure.first_chain, figure.first_chain + 2):
        leg = ragdolls.chains[number]
        sole = body_of(state, ragdolls, leg.end if leg.end >= 0 else leg.lower)
        sole.traction = blend(1.0, _TRACTION, steady * one_if(number != figure.swing))
    for index in range(ragdoll.first, ragdoll.end):
        # Damping acts against the world, and muscles now do its work from within.
        body_of(state, ragdolls, index).slackness = 1.0 - lesser(
            10.0 * reflexes * figure.alert, 1.0
        )
    if urge > 0.0 or figure.swing >= 0 or (figure.hold > 0.0 and balance < 1.0):
        wake(state, ragdolls.limbs[figure.pelvis].body)
