"""A script's handle on a character that the world moves as it steps."""

from __future__ import annotations

import math
from dataclasses import fields

from ...algebra import checks
from ...algebra.arrays import ZERO, Floats, Vector
from ...algebra.conversion import array_of, vec
from ...algebra.errors import PhysicsError, naming
from ...algebra.vec import AXES, Vec, Z, dot, is_zero, length, reject, row, tangent, unit
from ...controllers.characters.floating import DAMPER, LEAST_RISE
from ...controllers.characters.queries import gravity_on
from ...controllers.characters.state import Character, can_jump
from ...controllers.characters.update import Crowd, level_speed, velocity_of_character
from ...dynamics.state import WORLD, Mode
from ...shapes.piece import Kind
from ...world.entity import Entity
from ...world.registry import Registry
from ...world.world3 import World3
from ..members import entity_in, label_of
from .spec import FloatingWalk, KinematicWalk, walk_numbers

_CLEARANCE = 0.3
_LEAST_UPRIGHT = 0.999


def up_of(registry: Registry, *, is_ball: bool = False) -> Vec:
    """Against gravity, or without any the world's or the plane's own up.

    A ball in an XY plane without gravity is seen from above.
    """
    plane = registry.plane
    gravity = reject(registry.state.gravity, registry.state.depth)
    if not is_zero(gravity):
        return -unit(gravity)
    return Z if plane is None or (is_ball and plane.name == "XY") else row(AXES, plane.up)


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
        registry, body, pieces = world._registry, self.entity._row, self.entity._entry.pieces
        crowd = registry.core.crowd
        is_ball = all(piece.half[0] == piece.half[1] for piece in pieces)
        up = crowd.context.up if len(crowd.characters) else up_of(registry, is_ball=is_ball)
        with naming(self.label, self.entity.name):
            numbers, own_up = self._checked(walk, up)
            facing = reject(vec(checks.direction(forward, "forward")), up)
        self.index = len(crowd.characters)
        character = crowd.characters.append()
        crowd.context.up = up
        character.body = self.entity.index
        character.proxy = body.first_proxy
        character.floats = isinstance(walk, FloatingWalk)
        character.own_forward = body.axes @ (unit(facing) if length(facing) > 1e-6 else tangent(up))
        character.own_up, body.walks = own_up, True
        self._write(numbers)

    def _checked(self, walk: KinematicWalk | FloatingWalk, up: Vec) -> tuple[dict[str, float], Vec]:
        """The walk's numbers, and the capsule's upper end in the body's frame."""
        if not isinstance(walk, KinematicWalk | FloatingWalk):
            raise PhysicsError("its walk must be a KinematicWalk or a FloatingWalk")
        definition, body = self.entity._entry, self.entity._row
        if body.walks:
            raise PhysicsError("it is a character already")
        if [piece.kind for piece in definition.pieces] != [Kind.ROUND]:
            raise PhysicsError("its collider must be one capsule or ball")
        floats, (piece,) = isinstance(walk, FloatingWalk), definition.pieces
        if definition.mode != (Mode.DYNAMIC if floats else Mode.KINEMATIC):
            raise PhysicsError(
                f"its body must be {'dynamic' if floats else 'kinematic'} to walk so"
            )
        own_up, axis = body.axes @ up, vec(piece.matrix[:, 1])
        if piece.half[1] == piece.half[0]:
            return walk_numbers(walk), own_up
        if abs(dot(own_up, axis)) < _LEAST_UPRIGHT and not floats:
            raise PhysicsError("its capsule must stand upright; a capsule runs along its own Y")
        return walk_numbers(walk), axis * math.copysign(1.0, dot(own_up, axis))

    def _write(self, numbers: dict[str, float]) -> None:
        character, definition = self._row, self.entity._entry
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
    def _crowd(self) -> Crowd:
        return self.world._registry.core.crowd

    @property
    def _row(self) -> Character:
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
        character = self._row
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
        return array_of(self._row.desired_velocity)

    @desired_velocity.setter
    def desired_velocity(self, value: Vector) -> None:
        with naming(self.label, self.entity.name):
            self._row.desired_velocity = vec(checks.vector(value, "desired_velocity"))

    @property
    def desired_forward(self) -> Floats | None:
        """The way to turn to. With None it turns only with its ground."""
        forward = array_of(self._row.desired_forward)
        return forward if forward.any() else None

    @desired_forward.setter
    def desired_forward(self, value: Vector | None) -> None:
        with naming(self.label, self.entity.name):
            forward = checks.vector(ZERO if value is None else value, "desired_forward")
        self._row.desired_forward = vec(forward)

    def jump(self, height: float) -> None:
        """In the next tick, if it stands or lost its footing within its coyote time."""
        with naming(self.label, self.entity.name):
            self._row.jump_height = checks.length(height, "the jump's height")

    @property
    def grounded(self) -> bool:
        return self._row.grounded

    @property
    def ground(self) -> Entity | None:
        index = self._row.ground
        return None if index == WORLD else self.world._entities[index]

    @property
    def ground_normal(self) -> Floats:
        """Zero in the air."""
        return array_of(self._row.ground_normal)

    @property
    def speed(self) -> float:
        """Level, and over the ground that it last stood on."""
        return level_speed(self.world._registry.state, self._crowd, self._row)

    @property
    def effective_velocity(self) -> Floats:
        """Over the ground that it last stood on."""
        return array_of(self._over_ground)

    @property
    def _over_ground(self) -> Vec:
        return (
            velocity_of_character(self.world._registry.state, self._row) - self._row.ground_velocity
        )

    @property
    def vertical_velocity(self) -> float:
        """The upward speed that keeps its height over this slope. Zero in the air."""
        up, normal, velocity = self._crowd.context.up, self._row.ground_normal, self._over_ground
        return dot(up, velocity) - dot(normal, velocity) / dot(normal, up) if self.grounded else 0.0

    @property
    def displacement(self) -> Floats | None:
        """From the height at which it should be, as the last tick began. None in the air."""
        return array_of(self._crowd.context.up * -self._row.sag) if self.grounded else None

    @property
    def proximity_sensor_cast_range(self) -> float:
        """How far below its centre of mass a floating one feels for ground."""
        cling_distance = self._floating_walk.cling_distance
        return self._row.float_height + cling_distance

    def spring_force(self, spring_offset: float) -> Floats:
        """In N for each kg: a floating one's spring, were it this far under its height.

        That includes the damper, at the speed that it has now, and the bearing of its weight.
        """
        walk, up, character = self._floating_walk, self._crowd.context.up, self._row
        with naming(self.label, self.entity.name):
            sag = checks.number(spring_offset, "spring_offset")
        normal = up if is_zero(character.ground_normal) else character.ground_normal
        leaving = dot(normal, self._over_ground) / max(dot(normal, up), LEAST_RISE)
        lift = walk.spring_strength * sag - DAMPER * walk.spring_dampening * leaving
        return array_of(up * lift - gravity_on(self.world._registry.state, character.body))

    @property
    def is_airborne(self) -> bool:
        """It has jumped, or has been off the ground for longer than its coyote time."""
        return not can_jump(self._row)

    def violate_coyote_time(self) -> None:
        """If it is off the ground, it can no longer jump."""
        if not self.grounded:
            self._row.air_time = math.inf

    def neutralize(self) -> None:
        """Forget all that it has been told to do."""
        self.desired_velocity, self.desired_forward = ZERO, None
        self.jump(0.0)
