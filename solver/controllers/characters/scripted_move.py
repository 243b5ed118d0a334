"""Move a kinematic character at once, between steps, as a script asks."""

from __future__ import annotations

from ...algebra.vec import Pose, Quat, Vec, dot, inverse, reject, rotate, turn_between, turned
from ...dynamics.bodies import origin_of, teleport
from ...dynamics.state import Mode, State
from .move_and_slide import move_and_slide
from .queries import QueryContext
from .state import Character, Footing
from .update import CharacterTable


def move_now(
    state: State,
    crowd: CharacterTable,
    character: Character,
    up: Vec,
    velocity: Vec,
    duration: float,
) -> None:
    while len(crowd.footings) <= character.body:
        crowd.footings.append()
    body, footing = state.bodies[character.body], crowd.footings[character.body]
    context, start = QueryContext(), Pose(origin_of(body), body.rotation)
    context.up, context.duration = up, max(duration, 1e-9)
    character.centre = character.ground_point = start.position
    rotation = _carry(state, up, footing, character, start.rotation)
    move_and_slide(state, context, character, reject(velocity * duration, state.depth))
    ground = state.bodies[character.ground]
    footing.body = character.ground if character.grounded else -1
    footing.point, footing.normal = character.ground_point, character.ground_normal
    footing.pose = Pose(ground.position, ground.rotation)
    if Pose(character.centre, rotation) != start or not body.was_moved:
        body.was_moved = True
        teleport(state, character.body, character.centre, rotation)


def _carry(state: State, up: Vec, footing: Footing, character: Character, rotation: Quat) -> Quat:
    """Take it where its ground has gone since the last move. Returns its rotation there."""
    if footing.body < 0 or (ground := state.bodies[footing.body]).mode == Mode.ABSENT:
        return rotation
    character.grounded = True
    character.ground = footing.body
    character.ground_point = footing.point
    character.ground_normal = footing.normal
    if Pose(ground.position, ground.rotation) == footing.pose:
        return rotation
    sole = character.centre + up * dot(up, footing.point - character.centre)
    arm = rotate(ground.rotation * inverse(footing.pose.rotation), sole - footing.pose.position)
    carry = reject(ground.position + arm - sole, state.depth)
    character.centre, character.ground_point = character.centre + carry, footing.point + carry
    return turned(rotation, up * dot(up, turn_between(footing.pose.rotation, ground.rotation)))
