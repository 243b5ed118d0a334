"""A ragdoll whose joints have the friction to hold a pose, as a wooden mannequin's do."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

import numpy as np

from ...algebra.arrays import Floats
from ...algebra.tolerances import EARTH
from ...controllers.ragdolls.setup import LimbTree
from ...joints.hinge import HingeJoint3
from ...world.world3 import World3
from ..shot import Limb, Rig, Shot
from .still import world_point

_HOLDING = 1.5
"""The friction of a joint with full tone, over what would hold its limb out level."""
_FIRM = 20.0
"""The tone of a trunk that is carried, which a jerk of the mouse would otherwise fold."""
_SLACK = 0.1
"""Of the figure's size: how far beyond a limb's reach the target goes before more gives way."""
_STRAIGHT, _BENDING_SPEED = 0.95, 4.0
"""A limb that spans this share of its length is bent at so many rad/s, if its target is nearer."""


class Figure:
    """Dragged by an arm, only that arm moves. Once the arm cannot reach, the trunk bends too, and
    then the whole figure follows. From there on it has only some of its tone, and slumps."""

    def __init__(self, shot: Shot, world: World3, rig: Rig) -> None:
        self._shot, self._world, self._rig = shot, world, rig
        self.limbs = {limb.body: limb for limb in rig.limbs}
        handles = {joint.index: joint for joint in world.joints}
        self._joints = {limb: handles[limb.joint] for limb in rig.limbs if limb.joint is not None}
        self._above = {limb: self.limbs.get(own.bodies[0]) for limb, own in self._joints.items()}
        self._children = Counter(self._above.values())
        bodies = np.array(list(self.limbs))
        joints = np.array([-1 if limb.joint is None else limb.joint for limb in rig.limbs])
        tree = LimbTree(world.core.state, bodies, joints, np.zeros_like(bodies))
        weight = _HOLDING * max(float(np.linalg.norm(world.gravity)), EARTH)
        self._holding = dict(zip(rig.limbs, weight * tree.below[0], strict=True))
        self._standing = dict(zip(rig.limbs, weight * tree.beyond[0], strict=True))
        self._size = float(np.ptp(world.body_states().position[bodies], axis=0).max())
        self._path: list[Limb] = []
        """From the dragged limb up to the root."""
        self._moving, self._tone = 0, 1.0
        """How many of those may move."""
        self._knee: Limb | None = None
        """The one that is being bent."""
        for limb in self._joints:  # Undragged, it stands like a statue.
            self._set_friction(limb, self._holding[limb] + self._standing[limb] * limb.bears_weight)

    def grab(self, body: int, tone: float) -> None:
        self._path, self._tone = self._lineage(self.limbs[body]), tone
        self._free(self._next_fork(0) if tone else len(self._path))

    @property
    def is_carried(self) -> bool:
        """Whether it is held by its root, which is then kept from turning."""
        return self._path[0].joint is None and self._tone > 0

    @property
    def is_held(self) -> bool:
        """Whether some of it is still kept in place."""
        return self._moving < len(self._path)

    def follow(self, point: Floats, target: Floats) -> bool:
        """Returns whether more of it can move now."""
        if not self.is_held:
            return False
        places = [point, *map(self._pivot, self._path[: self._moving])]
        length = sum(self._distance(*pair) for pair in pairwise(places))
        span, wanted = self._distance(point, places[-1]), self._distance(target, places[-1])
        is_far = wanted > length + _SLACK * self._size
        self._bend_knee(wanted < _STRAIGHT * length < span)
        if is_far:
            self._free(self._next_fork(self._moving))
        return is_far

    def release(self) -> None:
        self._bend_knee(False)
        for limb in self._joints if self._is_loose else ():
            self._set_friction(limb, self._tone * self._holding[limb])

    @property
    def _is_loose(self) -> bool:
        is_seated = self._rig.parent is not None or self._path[-1].joint is not None
        return not (self.is_held or (is_seated and self._tone))

    def _lineage(self, limb: Limb) -> list[Limb]:
        found = [limb]
        while (above := self._above.get(found[-1])) is not None and above not in found:
            found.append(above)
        return found

    def _next_fork(self, place: int) -> int:
        """The next place on the path at which other limbs branch off, or its end."""
        forks = (
            index
            for index, limb in enumerate(self._path)
            if index > place and (self._children[limb] > 1 or limb.joint is None)
        )
        return next(forks, len(self._path))

    def _free(self, count: int) -> None:
        """So many limbs of the path, with all that hangs from them. The rest stay in place."""
        self._moving, moving = count, self._path[:count]
        for limb in self._rig.limbs:
            stays = self.is_held and moving[-1] not in self._lineage(limb)
            if (entity := self._world.entity(limb.body)).frozen != stays:
                entity.frozen = stays
        forks = (limb for limb in self._joints if self._children[limb] > 1)
        trunk = {above for limb in forks for above in self._lineage(limb)}
        # With one friction all along it, an arm turns at its shoulder before its wrist gives way.
        arm = self._path[: self._next_fork(0)]
        for limb in self._joints:
            tone = self._tone if self._is_loose else 1.0
            if self.is_carried and limb in trunk:
                tone = _FIRM
            self._set_friction(limb, tone * self._holding[arm[-1] if limb in arm else limb])

    def _bend_knee(self, is_wanted: bool) -> None:
        """A straight leg that is pushed along its length would lock. Its widest hinge gives way."""
        ranges = {
            limb: (record.min_angle, record.max_angle)
            for limb in self._path[: self._moving * is_wanted]
            if isinstance(record := self._joints[limb].record, HingeJoint3)
            if record.min_angle is not None and record.max_angle is not None
        }
        knee = max(ranges, key=lambda limb: ranges[limb][1] - ranges[limb][0], default=None)
        if self._knee is not None and knee is not self._knee:
            self._joints[self._knee].max_motor_torque = 0.0
        if knee is not None and knee is not self._knee:
            self._joints[knee].set(
                motor_target=sum(ranges[knee]) / 2,
                motor_speed=_BENDING_SPEED,
                max_motor_torque=_FIRM * self._joints[knee].friction,
            )
        self._knee = knee

    def _set_friction(self, limb: Limb, friction: float) -> None:
        joint = self._joints[limb]
        joint.friction = max(self._shot.joints[joint.index].friction, friction)

    def _pivot(self, limb: Limb) -> Floats:
        return world_point(self._world.entity(limb.body), self._joints[limb].anchor_b)

    def _distance(self, a: Floats, b: Floats) -> float:
        way, plane = a - b, self._world.plane
        return float(np.linalg.norm(way if plane is None else np.delete(way, plane.depth)))
