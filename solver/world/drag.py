"""A script's hold on one point of a body, which it pulls about as a mouse would."""

from __future__ import annotations

import math

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats, Vector
from ..algebra.conversion import array_of, vec
from ..algebra.errors import PhysicsError, naming
from ..algebra.tolerances import EARTH
from ..algebra.vec import inverse, length, reject, rotate
from ..dynamics.bodies import wake
from ..dynamics.state import WORLD, Joint, State, anchors_of
from ..joints.rows import OFFSETS, SPINS, Role, Row
from .entity import Entity
from .rig_interface import RigInterface

_GENTLEST, _HARDEST = 2.0, 50.0
"""In weights: the pull at its target, and from one size away. A slight miss must not tip it."""
_BRAKING = 2.0
"""In g: it goes no faster than it could stop from at half of this."""
_RATE = 40.0
"""Per second: how quickly it closes a small gap, so that targets set 60 times a second join up."""
_SLOWEST = 0.1
"""Of the speed from one size away. It comes back at this when it is knocked off its target."""


class Drag:
    """A servo along each axis draws the point to `target`, no faster and no harder than suits the
    size and mass of all that is joined to the body. So walls and limits stop it."""

    def __init__(
        self, world: RigInterface, entity: Entity, point: Vector | None, holds_rotation: bool
    ) -> None:
        self._world, self.entity, state = world, entity, world.core.state
        bodies = world.body_properties()
        with naming(entity.label, entity.name):
            start = entity.center_of_mass if point is None else checks.vector(point, "point")
            if not bodies.is_dynamic[entity.index]:
                raise PhysicsError("only a dynamic body can be dragged")
        group = world.joined_to(entity.index)
        centres = bodies.center_of_mass[:, group]
        self.size = float(np.ptp(centres, axis=1).max() + 2 * bodies.reach[group].max())
        """About how wide all that is, in metres."""
        self.strength = 1.0
        """Multiplies its pull, from the next target on."""
        self._mass = math.fsum(bodies.mass[group])
        # Something vast would crawl at the pace of its own weight.
        self._gravity = max(state.gravity_size, EARTH * max(self.size, 1.0))
        if holds_rotation:
            torque = _HARDEST * self._mass * self._gravity * self.size
            turning = Row(SPINS[0], Role.MOTOR, strength=torque)
        else:  # Enough to still its swing about the point.
            reach = float(bodies.reach[entity.index])
            damping = entity.mass * reach * math.sqrt(EARTH * reach)
            turning = Row(SPINS[0], Role.DRIVE, damping=damping)
        rows = [Row(each, Role.SERVO) for each in OFFSETS]
        rows += [turning._replace(coordinate=each) for each in SPINS]
        self._index = world.add_controlled_joint(WORLD, entity.index, rows)
        self._handle = world._joints[self._index]
        body, settings = state.bodies[entity.index], self._joint.settings
        lever = reject(vec(start) - body.position, state.depth)
        settings.anchor_b = rotate(inverse(body.rotation), lever)
        settings.frame_b, settings.enabled = inverse(body.rotation), True
        self.target = start

    @property
    def _state(self) -> State:
        return self._world.core.state

    @property
    def _joint(self) -> Joint:
        if self._handle not in self._world._joints[self._index : self._index + 1]:
            raise PhysicsError("the world has gone back to a state from before this drag")
        return self._state.joints[self._index]

    @property
    def point(self) -> Floats:
        """Where the point that it holds now is. In a plane, it has the depth of the target."""
        on_a, on_b = anchors_of(self._state, self._joint)
        return self.target + array_of(on_b - on_a)

    @property
    def target(self) -> Floats:
        return array_of(self._joint.settings.anchor_a)

    @target.setter
    def target(self, place: Vector) -> None:
        state, joint = self._state, self._joint
        with naming(self.entity.label):
            joint.settings.anchor_a = vec(checks.vector(place, "the drag's target"))
        on_a, on_b = anchors_of(state, joint)
        gap, braking = length(on_a - on_b), _BRAKING * self._gravity
        speed = min(_RATE * gap, math.sqrt(braking * gap))
        speeds = np.abs(array_of(on_a - on_b)) * (speed / gap if gap else 0.0)
        weights = _GENTLEST + (_HARDEST - _GENTLEST) * min(gap / self.size, 1.0)
        for axis, along in enumerate(speeds.tolist()):
            row = state.joint_rows[joint.first_row + axis]
            row.speed = max(along, _SLOWEST * math.sqrt(braking * self.size))
            row.strength = self.strength * weights * self._mass * self._gravity
        wake(state, self.entity.index)

    def release(self) -> None:
        """Let go for good. The body keeps its velocity."""
        self._joint.settings.enabled = False
        wake(self._state, self.entity.index)
