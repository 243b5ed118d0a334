"""Tell a shot's characters, tick by tick, where to go."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats
from ..algebra.checks import PhysicsError, naming
from ..algebra.vectors import TINY, dot, length
from ..dynamics.bodies import WORLD
from ..rigs.characters.character import Character3
from ..rigs.characters.crowd import GAIT
from ..rigs.characters.trails import Trails
from ..world.world3 import World3
from .shot import Shot, ShotCharacter

_BRAKING_SHARE = 0.5
"""Of a floating character's acceleration: what it counts on to stop where it should."""
_STANDING_SPEED = 1e-3


class Directing:
    """Keyed values are (..., frame, character)."""

    def __init__(self, shot: Shot, world: World3) -> None:
        self._stage, frames, records = world._registry.stage, shot.frame_count, shot.characters
        self._velocity, self._facing, self._goal = np.zeros((3, 3, frames, len(records)))
        self._speed, self._jumps = np.zeros((2, frames, len(records)))
        self._quarry, self._stop = np.full(len(records), WORLD), np.zeros(len(records))
        self._seeks = np.array([each.target is not None for each in records])
        self._turns = np.array([bool(each.face_travel) for each in records])
        self.handles = [
            Character3(world, each.body, each.walk, forward=each.forward) for each in records
        ]
        self._crowd = self.handles[0]._crowd
        self._trails, self._frame = Trails(self._level), -1
        for column, (record, handle) in enumerate(zip(records, self.handles, strict=True)):
            with naming(handle.label):
                if shot.bodies[record.body].motion is not None:
                    raise PhysicsError("it cannot also follow a motion")
                self._read(column, record, world, frames)

    def _read(self, column: int, record: ShotCharacter, world: World3, frames: int) -> None:
        def keyed(value: Any, what: str, *shape: int) -> Floats:
            each_frame = np.ndim(value) > len(shape)
            values = checks.finite_array(value, what, (frames, *shape) if each_frame else shape)
            return np.broadcast_to(values, (frames, *shape)).T

        self._velocity[..., column] = keyed(record.velocity, "velocity", 3)
        self._facing[..., column] = keyed(record.facing, "facing", 3)
        self._speed[:, column] = keyed(record.speed, "speed")
        if record.jumps is not None:
            self._jumps[:, column] = checks.finite_array(record.jumps, "jumps", (frames,))
            checks.number(self._jumps[:, column].min(), "a jump's height", 0)
        self._stop[column] = checks.number(record.stop_distance, "stop_distance", 0)
        if record.route is not None and record.target is not None:
            raise PhysicsError("it cannot have both a route and a target")
        if record.route is not None:
            self._trails.give(column, record.route, self.handles[column].entity.position)
        elif isinstance(record.target, int | np.integer):
            self._quarry[column] = world._index_of(int(record.target))
        elif record.target is not None:
            self._goal[..., column] = keyed(record.target, "target", 3)

    def _level(self, vectors: Floats) -> Floats:
        up = self._crowd.up
        return self._stage.bodies.space.flat(vectors - up[:, None] * (up @ vectors))

    def aim(self, position: float, duration: float) -> None:
        """For the tick whose middle is on that frame."""
        table, last = self._crowd.characters, len(self._speed) - 1
        frame, used = min(int(position), last), slice(table.count)

        def now(values: Floats) -> Floats:
            before, after = values[..., frame, :], values[..., min(frame + 1, last), :]
            return before + (position - frame) * (after - before)

        bodies, speed = self._stage.bodies, now(self._speed)
        place = bodies.origins(table.body[used])
        way = (now(self._goal) + bodies.origins(self._quarry) - place) * self._seeks
        way = self._level(way)
        left = np.maximum(length(way) - self._stop, 0.0)
        if len(index := self._trails.index):
            way[:, index], left[index] = self._trails.lead(place[:, index], speed[index], duration)
        braking = np.where(table.floats, 2 * _BRAKING_SHARE * table.acceleration, 1e30)[used]
        most = np.minimum(left / (duration * (1 + table.floats[used])), np.sqrt(braking * left))
        speed = np.where(self._seeks, np.minimum(speed, most), np.minimum(np.abs(speed), most))
        velocity = self._level(now(self._velocity)) + way * (speed / (length(way) + TINY))
        facing, moves = now(self._facing), length(velocity) > _STANDING_SPEED
        table.desired_velocity[:, used] = velocity
        table.desired_forward[:, used] = np.where(
            dot(facing, facing) > 0, facing, velocity * (self._turns & moves)
        )
        table.jump_height[used] = self._jumps[self._frame + 1 : frame + 1].max(0, initial=0.0)
        self._frame = max(frame, self._frame)

    def gaits(self) -> Floats:
        table = self._crowd.characters
        result = np.zeros(table.count, GAIT)
        result["speed"], result["grounded"] = (
            self._crowd.speeds(self._stage),
            table.grounded[: table.count],
        )
        return result
