"""All the characters of a world, before a tick."""

from __future__ import annotations

from ...algebra.vec import Vec, length, reject
from ...compiling import Table, inline, kernel, record
from ...dynamics.state import Mode, State
from .floating import move_floating
from .kinematic import move_kinematic
from .queries import QueryContext
from .state import Character, Footing


@record
class CharacterTable:
    characters: Table[Character]
    context: QueryContext
    footings: Table[Footing]
    """By body, for the characters that a script moves itself."""


@inline
def find_capsule(state: State, character: Character) -> None:
    shape = state.colliders.proxies[character.proxy].shape
    character.centre, character.radius, character.stem = (
        shape.position,
        shape.half.x,
        shape.half.y - shape.half.x,
    )


@kernel
def move_characters(state: State, crowd: CharacterTable) -> None:
    for index in range(len(crowd.characters)):
        character = crowd.characters[index]
        if state.bodies[character.body].mode == (
            Mode.DYNAMIC if character.floats else Mode.KINEMATIC
        ):
            find_capsule(state, character)
            if character.floats:
                move_floating(state, crowd.context, character)
            else:
                move_kinematic(state, crowd.context, character)
            character.fresh = False


@inline
def velocity_of_character(state: State, character: Character) -> Vec:
    return state.bodies[character.body].velocity.linear if character.floats else character.travel


@inline
def level_speed(state: State, crowd: CharacterTable, character: Character) -> float:
    """Over the ground."""
    return length(
        reject(
            velocity_of_character(state, character) - character.ground_velocity, crowd.context.up
        )
    )
