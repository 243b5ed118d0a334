"""Add a character to a world."""

from __future__ import annotations

from ...algebra.planes import Plane
from ...algebra.vec import AXES, Vec, Z, is_zero, reject, row, unit
from ...dynamics.state import State
from .state import Character
from .update import CharacterTable


def up_of(state: State, plane: Plane | None, *, is_ball: bool = False) -> Vec:
    """Against gravity, or without any the world's or the plane's own up.

    A ball in an XY plane without gravity is seen from above.
    """
    gravity = reject(state.gravity, state.depth)
    if not is_zero(gravity):
        return -unit(gravity)
    return Z if plane is None or (is_ball and plane.name == "XY") else row(AXES, plane.up)


def add_character(state: State, crowd: CharacterTable, index: int, up: Vec) -> Character:
    character, body = crowd.characters.append(), state.bodies[index]
    character.body, character.proxy = index, body.first_proxy
    crowd.context.up, body.walks = up, True
    return character


def capsule_center(state: State, character: Character) -> Vec:
    return state.colliders.proxies[character.proxy].shape.position
