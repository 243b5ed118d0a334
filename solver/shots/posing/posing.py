"""A shot's first frame, in which nothing moves but what is dragged and what that disturbs."""

from __future__ import annotations

import math
from collections.abc import Container
from contextlib import ExitStack

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import ZERO, Flags, Floats, Ints, Vector
from ...controllers.pre_roll import pre_rolling
from ...world.drag import Drag
from ...world.entity import Entity
from ...world.joint import Joint
from ..recording import Recording
from ..run import Run
from ..shot import Pin, Shot
from .figure import Figure
from .still import LINEAR_DAMPING, free_rigs, hold, hold_limbs, stilled

UPDATE = 1 / 60
"""In seconds."""
_AGAINST_TONE = 10.0
"""The strength of a pull on a limb, which works on short levers against the joints' friction."""
_FREE_TIME = 2.0
"""Seconds after letting go, in which things fall and swing as they would."""
_CREEPING = 0.02
"""In reaches a second. What is slower is left to fall asleep, which stopping it would put off."""
_UNMOVED = 0.01
"""Of a body's thickness. What is only woken beds in by less."""


class Posing:
    """Call `grab` once, then `pull` before each `advance`, and at last `release`."""

    def __init__(self, shot: Shot, fixed: Container[int] = (), ropes: Container[int] = ()) -> None:
        """The `fixed` bodies are only in the way. `ropes` are the rigs that are always limp."""
        self._shot, self._rigs, self._ropes = shot, free_rigs(shot, fixed), ropes
        self._run = Run(stilled(shot, fixed, list(self._rigs.values())))
        self.world = self._run.first_frame()
        for rig in (each.rig for each in shot.characters if each.rig is not None):
            for limb in shot.rigs[rig].limbs:
                self.world.entity(limb.body).present = False
        self._parked = ExitStack()
        self._parked.enter_context(pre_rolling(self.world.core))
        self.start = self.recording()
        self.drag: Drag
        self._figure: Figure | None = None
        self._steadying: Joint | None = None
        self._calm_from, self._energy = math.inf, 0.0

    def grab(self, body: int, point: Vector, tone: float) -> None:
        """`tone`, from 0 to 1, is what a figure keeps once it moves as a whole."""
        for number, rig in self._rigs.items():
            hold_limbs(self.world, rig, body)
            if (
                number not in self._ropes
                and body in (figure := Figure(self._shot, self.world, rig)).limbs
            ):
                self._figure = figure
                figure.grab(body, tone)
        is_carried = self._figure is not None and self._figure.is_carried
        self.drag = self.world.drag(body, point, holds_rotation=is_carried)

    def pull(self, target: Floats) -> None:
        if self._figure is not None and self._figure.follow(point := self.drag.point, target):
            self.drag.release()  # For one that suits what it now has to move.
            self.drag = self.world.drag(self.drag.entity, point)
        self.drag.strength = _AGAINST_TONE if self._figure and self._figure.is_held else 1.0
        self.drag.target = target

    def release(self) -> None:
        """Nothing is thrown."""
        self.drag.release()
        if self._figure is not None:
            self._figure.release()
            if self._figure.is_carried:  # Its legs would pull it over as they drop.
                self._steadying = hold(self.world, self.drag.entity, Pin(holds_position=False))
        self._stop(self.world.joined_to(self.drag.entity.index))
        self._calm_from = self.world.time + _FREE_TIME

    def advance(self) -> bool:
        """By one update. Returns whether anything still moves."""
        self.world.prepare()
        is_moving, tick = True, self.world.tick_length
        for _ in range(round(UPDATE / tick)):
            self.world.mark_sleepers_posed()
            is_moving = self._run.settle_until(self.world.time + tick)
        if self.world.time > self._calm_from:
            self._damp_swings()
        if not is_moving and self._steadying is not None:
            self.world.remove(self._steadying)
            self._steadying, is_moving = None, True
        return is_moving

    def recording(self) -> Recording:
        """Of one frame: the present."""
        states, shot = self.world.body_states(), self._shot
        poses = (each[None, : len(shot.bodies)] for each in (states.position, states.rotation))
        return Recording([each.name for each in shot.bodies], shot.frame_rate, *poses)

    def moved(self, now: Recording) -> Flags:
        """Which of the shot's bodies are not where they started."""
        bodies, start, count = self.world.body_properties(), self.start, len(self._shot.bodies)
        turns = rotations.multiply(now.rotations[0].T, rotations.inverse(start.rotations[0].T))
        way = np.linalg.norm(now.positions[0] - start.positions[0], axis=1)
        way += 2 * np.linalg.norm(turns[1:], axis=0) * bodies.reach[:count]
        return way > _UNMOVED * bodies.thickness[:count]

    def falling(self) -> list[Entity]:
        """Those that have been falling for a while, with nothing beneath them."""
        world, gravity, states = self.world, self.world.gravity, self.world.body_states()
        is_fast = states.velocity @ gravity > 0.5 * (gravity @ gravity) / LINEAR_DAMPING
        fast = [world.entity(index) for index in np.flatnonzero(is_fast[: len(self._shot.bodies)])]
        return [
            each for each in fast if not world.raycast(each.position, gravity * 1e3, ignore=fast)
        ]

    def _damp_swings(self) -> None:
        """Kinetic damping: what is stopped when it is fastest is near to where it would rest."""
        bodies, count = self.world.body_properties(), len(self._shot.bodies)
        awake = np.flatnonzero(bodies.is_awake[:count])
        velocities = self.world.body_states().velocity[awake]
        before, self._energy = self._energy, float(bodies.mass[awake] @ (velocities**2).sum(1))
        if self._energy < before:
            self._stop(awake[np.abs(velocities).max(1) > _CREEPING * bodies.reach[awake]])
            self._energy = 0.0

    def _stop(self, bodies: Ints) -> None:
        for entity in map(self.world.entity, bodies.tolist()):
            entity.velocity = entity.angular_velocity = ZERO
