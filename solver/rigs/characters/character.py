"""A script's handle on a character that the world moves as it steps."""

from __future__ import annotations

import math
from dataclasses import fields

from ...algebra import checks
from ...algebra.arrays import ZERO, Floats, Vector
from ...algebra.conversion import array_of, vec
from ...algebra.errors import PhysicsError, naming
from ...algebra.vec import Vec, dot, is_zero, length, reject, tangent, unit
from ...controllers.characters.floating import DAMPER, LEAST_RISE
from ...controllers.characters.queries import gravity_on
from ...controllers.characters.setup import add_character, up_of
from ...controllers.characters.state import Character, can_jump
from ...controllers.characters.update import CharacterTable, level_speed, velocity_of_character
from ...shapes.piece import Kind
from ...world.entity import Entity
from ...world.world3 import World3
from ..members import entity_in, label_of
from .spec import FloatingWalk, KinematicWalk, walk_numbers

_CLEARANCE = 0.3
_LEAST_UPRIGHT = 0.999


class Character3:
    """Makes an entity walk. Its collider must be one capsule or ball, and up is against gravity.

    `forward` is the way that it faces now, in world space.
    """

    __slots__ = ("entity", "index", "world")

    def __init__(
        self,
        world: World3,
        entity: Entity | int,
        walk: KinematicWalk | FloatingWalk,
        *,
        forward: Vector = (0.0, -1.0, 0.0),
    ) -> None:
        self.world, self.entity = world, entity_in(world, entity)
        crowd, pieces = world.core.crowd, self.entity.definition.pieces
        is_ball = all(piece.half[0] == piece.half[1] for piece in pieces)
        up = up_of(world.core.state, world.plane, is_ball=is_ball)
        up = self.up if len(crowd.characters) else up
        with naming(self.label, self.entity.name):
            numbers, own_up = self._checked(walk, up)
            facing = reject(vec(checks.direction(forward, "forward")), up)
        self.index = len(crowd.characters)
        character = add_character(world.core.state, crowd, self.entity.index, up)
        character.floats = isinstance(walk, FloatingWalk)
        character.own_forward = self.entity.axes @ (
            unit(facing) if length(facing) > 1e-6 else tangent(up)
        )
        character.own_up = own_up
        self._write(numbers)

    def _checked(self, walk: KinematicWalk | FloatingWalk, up: Vec) -> tuple[dict[str, float], Vec]:
        """The walk's numbers, and the capsule's upper end in the body's frame."""
        if not isinstance(walk, KinematicWalk | FloatingWalk):
            raise PhysicsError("its walk must be a KinematicWalk or a FloatingWalk")
        definition = self.entity.definition
        if self.entity.index in self._crowd.characters.column("body"):
            raise PhysicsError("it is a character already")
        if [piece.kind for piece in definition.pieces] != [Kind.ROUND]:
            raise PhysicsError("its collider must be one capsule or ball")
        floats, (piece,) = isinstance(walk, FloatingWalk), definition.pieces
        if definition.mode.name.lower() != (mode := "dynamic" if floats else "kinematic"):
            raise PhysicsError(f"its body must be {mode} to walk so")
        own_up, axis = self.entity.axes @ up, vec(piece.matrix[:, 1])
        if piece.half[1] == piece.half[0]:
            return walk_numbers(walk), own_up
        if abs(dot(own_up, axis)) < _LEAST_UPRIGHT and not floats:
            raise PhysicsError("its capsule must stand upright; a capsule runs along its own Y")
        return walk_numbers(walk), axis * math.copysign(1.0, dot(own_up, axis))

    def _write(self, numbers: dict[str, float]) -> None:
        character, definition = self.row, self.entity.definition
        if character.floats:
            (piece,) = definition.pieces
            bottom = piece.half[1] + dot(character.own_up, vec(definition.centre - piece.offset))
            height = numbers.setdefault("float_height", bottom + _CLEARANCE)
            numbers["step_height"] = max(height - bottom, 0.0)
        for name, value in numbers.items():
            setattr(character, name, value)

    def __repr__(self) -> str:
        return f"<{self.label}>"

    @property
    def label(self) -> str:
        """How errors name it."""
        return label_of("Character", self.entity)

    @property
    def _crowd(self) -> CharacterTable:
        return self.world.core.crowd

    @property
    def up(self) -> Vec:
        """The same for all of a world's characters."""
        return self._crowd.context.up

    @property
    def row(self) -> Character:
        table = self._crowd.characters
        if (
            self.index >= len(table)
            or table[self.index].body != self.entity.index
            or self.entity.removed
        ):
            raise PhysicsError(f"{self.label} has been removed from its world")
        return table[self.index]

    @property
    def walk(self) -> KinematicWalk | FloatingWalk:
        """Its present settings, with the float height that it was given if it asked for none."""
        character = self.row
        kind = FloatingWalk if character.floats else KinematicWalk
        return kind(**{each.name: getattr(character, each.name) for each in fields(kind)})

    @property
    def _floating_walk(self) -> FloatingWalk:
        walk = self.walk
        with naming(self.label, self.entity.name):
            return checks.expect(walk, FloatingWalk, "to have a spring, its walk")

    def change_walk(self, walk: KinematicWalk | FloatingWalk) -> None:
        """To another of the same kind, as for a crouch or a sprint."""
        kind = type(self.walk)
        with naming(self.label, self.entity.name):
            if not isinstance(walk, kind):
                raise PhysicsError(f"its walk must stay a {kind.__name__}")
            self._write(walk_numbers(walk))

    @property
    def desired_velocity(self) -> Floats:
        """Over the ground that it stands on. Only its level part counts."""
        return array_of(self.row.desired_velocity)

    @desired_velocity.setter
    def desired_velocity(self, value: Vector) -> None:
        with naming(self.label, self.entity.name):
            self.row.desired_velocity = vec(checks.vector(value, "desired_velocity"))

    @property
    def desired_forward(self) -> Floats | None:
        """The way to turn to. With None it turns only with its ground."""
        forward = array_of(self.row.desired_forward)
        return forward if forward.any() else None

    @desired_forward.setter
    def desired_forward(self, value: Vector | None) -> None:
        with naming(self.label, self.entity.name):
            forward = checks.vector(ZERO if value is None else value, "desired_forward")
        self.row.desired_forward = vec(forward)

    def jump(self, height: float) -> None:
        """In the next tick, if it stands or lost its footing within its coyote time."""
        with naming(self.label, self.entity.name):
            self.row.jump_height = checks.length(height, "the jump's height")

    @property
    def grounded(self) -> bool:
        return self.row.grounded

    @property
    def ground(self) -> Entity | None:
        index = self.row.ground
        return None if index < 0 else self.world.entity(index, or_removed=True)

    @property
    def ground_normal(self) -> Floats:
        """Zero in the air."""
        return array_of(self.row.ground_normal)

    @property
    def speed(self) -> float:
        """Level, and over the ground that it last stood on."""
        return level_speed(self.world.core.state, self._crowd, self.row)

    @property
    def effective_velocity(self) -> Floats:
        """Over the ground that it last stood on."""
        return array_of(self._over_ground)

    @property
    def _over_ground(self) -> Vec:
        return velocity_of_character(self.world.core.state, self.row) - self.row.ground_velocity

    @property
    def vertical_velocity(self) -> float:
        """The upward speed that keeps its height over this slope. Zero in the air."""
        up, normal, velocity = self.up, self.row.ground_normal, self._over_ground
        return dot(up, velocity) - dot(normal, velocity) / dot(normal, up) if self.grounded else 0.0

    @property
    def displacement(self) -> Floats | None:
        """From the height at which it should be, as the last tick began. None in the air."""
        return array_of(self.up * -self.row.sag) if self.grounded else None

    @property
    def proximity_sensor_cast_range(self) -> float:
        """How far below its centre of mass a floating one feels for ground."""
        cling_distance = self._floating_walk.cling_distance
        return self.row.float_height + cling_distance

    def spring_force(self, spring_offset: float) -> Floats:
        """In N for each kg: a floating one's spring, were it this far under its height.

        That includes the damper, at the speed that it has now, and the bearing of its weight.
        """
        walk, up, character = self._floating_walk, self.up, self.row
        with naming(self.label, self.entity.name):
            sag = checks.number(spring_offset, "spring_offset")
        normal = up if is_zero(character.ground_normal) else character.ground_normal
        leaving = dot(normal, self._over_ground) / max(dot(normal, up), LEAST_RISE)
        lift = walk.spring_strength * sag - DAMPER * walk.spring_dampening * leaving
        return array_of(up * lift - gravity_on(self.world.core.state, character.body))

    @property
    def is_airborne(self) -> bool:
        """It has jumped, or has been off the ground for longer than its coyote time."""
        return not can_jump(self.row)

    def violate_coyote_time(self) -> None:
        """If it is off the ground, it can no longer jump."""
        if not self.grounded:
            self.row.air_time = math.inf

    def neutralize(self) -> None:
        """Forget all that it has been told to do."""
        self.desired_velocity, self.desired_forward = ZERO, None
        self.jump(0.0)
