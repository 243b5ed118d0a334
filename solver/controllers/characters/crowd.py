"""All the characters of a world, before a tick."""

from __future__ import annotations

from ...algebra.vec import Vec, length, reject
from ...compiling import Table, inline, kernel, record
from ...dynamics.state import Mode, State
from .character import Character
from .floating import hover
from .kinematic import lead
from .queries import Senses


@record
class Crowd:
    characters: Table[Character]
    senses: Senses


@inline
def find_capsule(state: State, me: Character) -> None:
    shape = state.colliders.parts[me.part].shape
    me.centre, me.radius, me.stem = shape.position, shape.half.x, shape.half.y - shape.half.x


@kernel
def move_characters(state: State, crowd: Crowd) -> None:
    for index in range(len(crowd.characters)):
        me = crowd.characters[index]
        if state.bodies[me.body].mode == (Mode.DYNAMIC if me.floats else Mode.KINEMATIC):
            find_capsule(state, me)
            if me.floats:
                hover(state, crowd.senses, me)
            else:
                lead(state, crowd.senses, me)
            me.fresh = False


@inline
def velocity_of_character(state: State, me: Character) -> Vec:
    return state.bodies[me.body].velocity.linear if me.floats else me.travel


@inline
def level_speed(state: State, crowd: Crowd, me: Character) -> float:
    """Over the ground."""
    return length(reject(velocity_of_character(state, me) - me.ground_velocity, crowd.senses.up))
