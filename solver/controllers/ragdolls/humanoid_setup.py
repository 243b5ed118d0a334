"""Measure a humanoid in its rest pose, for its reflexes and its balance."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random

from ...algebra import checks
from ...algebra.arrays import Floats, Quaternion
from ...algebra.conversion import quat
from ...algebra.errors import PhysicsError
from ...algebra.tolerances import EARTH
from ...algebra.vec import (
    IDENTITY,
    ZERO,
    Pose,
    Vec,
    X,
    Y,
    Z,
    aligning,
    cross,
    dot,
    inverse,
    length,
    lerp,
    point_of,
    reject,
    rotate,
    sign,
    turned,
    unit,
)
from ...dynamics.state import State
from ...joints.rows import Role
from .humanoid import bend_of, extent_along
from .setup import is_hinge, rows_of
from .state import Chain, Humanoid, PoweredRagdolls

_LEGS = [("thigh_l", "shin_l", "foot_l"), ("thigh_r", "shin_r", "foot_r")]
_ARMS = [("upper_arm_l", "forearm_l", "hand_l"), ("upper_arm_r", "forearm_r", "hand_r")]
NEEDED_ROLES = ("head", "thigh_l", "shin_l", "thigh_r", "shin_r")
_SOLE_SLOPE = 0.3


def add_humanoid(
    state: State,
    ragdolls: PoweredRagdolls,
    roles: Sequence[str],
    bends: Sequence[Quaternion | None],
    levels: Floats,
    random: Random,
) -> None:
    """Make one of the last ragdoll. Each limb has a role, and its joint's `rest_rotation`."""
    number = len(ragdolls.ragdolls) - 1
    ragdolls.ragdolls[number].is_living = True
    rest = _RestPose(state, ragdolls, roles, bends)
    figure = ragdolls.humanoids.append()
    figure.ragdoll, figure.first_level = number, ragdolls.levels.extend(levels.ravel())
    figure.pelvis, figure.head = rest.pelvis, rest.roles["head"]
    figure.first_chain = len(ragdolls.chains)
    for names in _LEGS + [arm for arm in _ARMS if rest.has_chain(arm)]:
        chain = ragdolls.chains.append()
        rest.measure_chain(chain, names)
        chain.habit = Vec(*(0.16 * (random.random() - 0.5) for _ in range(3)))
    figure.end_chain = len(ragdolls.chains)
    leg = ragdolls.chains[figure.first_chain]
    figure.leg = 0.8 * max(rest.centre_height() + leg.sole, leg.length)
    figure.time = math.sqrt(figure.leg / EARTH)
    figure.torque = ragdolls.ragdolls[number].mass * EARTH * figure.leg
    figure.stance = max(rest.hip_width, 0.2 * leg.length)
    figure.slowness = 0.85 + 0.3 * random.random()
    figure.phase, figure.sway = math.tau * random.random(), 100 * random.random()
    figure.leading = sign(random.random() - 0.5)
    rest.measure_trunk(figure)


class _RestPose:
    """Poses are of centres of mass, in the frame of the limb that hangs from nothing."""

    def __init__(
        self,
        state: State,
        ragdolls: PoweredRagdolls,
        roles: Sequence[str],
        bends: Sequence[Quaternion | None],
    ) -> None:
        self._state, self._limbs = state, ragdolls.limbs
        first = ragdolls.ragdolls[len(ragdolls.ragdolls) - 1].first
        self.roles = {role: first + place for place, role in enumerate(roles)}
        for role in NEEDED_ROLES:
            if role not in self.roles:
                raise PhysicsError(f"reflexes and balance need a limb with the role {role!r}")
        self._trunk = self._path(self.roles["head"])
        self.pelvis = self._trunk.pop()
        if not all(self.has_chain(leg) for leg in _LEGS) or not self._trunk:
            raise PhysicsError("reflexes and balance need a head and two legs on one trunk")
        self._poses = {self.pelvis: Pose(ZERO, IDENTITY)}
        for index in sorted(range(first, first + len(roles)), key=lambda i: len(self._path(i))):
            if self._limbs[index].above in self._poses:
                self._place(index, bends[index - first])
        left, right = (self._pivot(self.roles[thigh]) for thigh, _, _ in _LEGS)
        knees = [self._pivot(self.roles[shin]) for _, shin, _ in _LEGS]
        self.hip_width, across = length(left - right), unit(left - right)
        up = unit(
            reject(self._poses[self.roles["head"]].position - lerp(knees[0], knees[1], 0.5), across)
        )
        # A mirrored figure has its left on its right, which only the bend of a knee shows.
        self._handed = sign(dot(self._flexion(self.roles["shin_l"], across), across))
        across *= self._handed
        tilt = aligning(Y, up)
        left = rotate(tilt, X)
        turn = math.atan2(dot(cross(left, across), up), dot(left, across))
        self._axes = turned(tilt, up * turn)
        for index, pose in self._poses.items():
            self._limbs[index].upright = inverse(pose.rotation) * self._axes

    def _path(self, index: int) -> list[int]:
        path = [index]
        while (above := self._limbs[path[-1]].above) >= 0:
            path.append(above)
        return path

    def has_chain(self, roles: tuple[str, str, str]) -> bool:
        path = self._path(self.roles[roles[1]]) if roles[1] in self.roles else []
        return len(path) > 2 and path[1] == self.roles.get(roles[0]) and path[-1] == self.pelvis

    def _place(self, index: int, rest: Quaternion | None) -> None:
        limb = self._limbs[index]
        joint, above = self._state.joints[limb.joint], self._poses[limb.above]
        bend = bend_of(self._state, joint)
        limb.rest = bend if rest is None else quat(checks.quaternion(rest, "rest_rotation"))
        rotation = above.rotation * limb.rest
        pivot = point_of(above, joint.settings.anchor_a)
        self._poses[index] = Pose(pivot - rotate(rotation, joint.settings.anchor_b), rotation)

    def _pivot(self, index: int) -> Vec:
        joint = self._state.joints[self._limbs[index].joint]
        return point_of(self._poses[index], joint.settings.anchor_b)

    def _flexion(self, index: int, usual: Vec) -> Vec:
        """The axis about which a knee or an elbow bends: a hinge's, the way that it goes far."""
        limb, state = self._limbs[index], self._state
        joint = state.joints[limb.joint]
        rows = rows_of(state, joint)
        if not is_hinge(rows):
            return usual
        axis = rotate(self._poses[limb.above].rotation * joint.settings.frame_a, Z)
        ends = sum(row.target for row in rows if row.role in (Role.LOWER, Role.UPPER))
        return axis * sign(ends or dot(axis, usual))

    def _extent(self, index: int, direction: Vec) -> float:
        """How far its colliders reach that way from its joint."""
        pose = self._poses[index]
        local = rotate(inverse(pose.rotation), direction)
        reach = extent_along(self._state, self._limbs[index].body, unit(local)) * length(local)
        return reach + dot(pose.position - self._pivot(index), direction)

    def centre_height(self) -> float:
        """Of its centre of mass, over the end of its left shin."""
        up, shin = rotate(self._axes, Y), self.roles["shin_l"]
        masses = {index: self._limbs[index].mass for index in self._poses}
        moment = sum(masses[index] * dot(pose.position, up) for index, pose in self._poses.items())
        return moment / sum(masses.values()) - dot(self._tip(shin, "foot_l"), up)

    def _end(self, lower: int, role: str) -> int:
        end = self.roles.get(role, -1)
        return end if self._limbs[end].above == lower else -1

    def _tip(self, lower: int, role: str) -> Vec:
        """The wrist or the ankle, or with no such limb the far end of the one above."""
        if (end := self._end(lower, role)) >= 0:
            return self._pivot(end)
        along = unit(self._poses[lower].position - self._pivot(lower))
        return self._pivot(lower) + along * self._extent(lower, along)

    def measure_chain(self, chain: Chain, roles: tuple[str, str, str]) -> None:
        upper, lower = self.roles[roles[0]], self.roles[roles[1]]
        end, tip = self._end(lower, roles[2]), self._tip(lower, roles[2])
        chain.upper, chain.lower, chain.end = upper, lower, end
        chain.side = self._handed * (1.0 if roles[0].endswith("_l") else -1.0)
        left, up, forward = (rotate(self._axes, axis) for axis in (X, Y, Z))
        base, middle = self._pivot(upper), self._pivot(lower)
        along = unit(tip - middle)
        back, is_leg = inverse(self._poses[upper].rotation), roles in _LEGS
        chain.first, chain.second = rotate(back, middle - base), rotate(back, tip - middle)
        chain.axis = rotate(
            back, self._flexion(lower, left if is_leg else unit(cross(along, forward)))
        )
        chain.tip = rotate(inverse(self._poses[lower].rotation), tip - self._poses[lower].position)
        chain.length = length(chain.first) + length(chain.second)
        settings = self._state.joints[self._limbs[upper].joint].settings
        centred = settings.frame_a * inverse(settings.frame_b)
        chain.neutral = self._limbs[upper].rest if is_leg else centred
        if is_leg and end >= 0:
            chain.sole = self._extent(end, -up)
            # Only what is near the ground can press on it, so a slight slope finds the sole's ends.
            toe, heel = (
                (self._extent(end, forward * way - up) - chain.sole) / way
                for way in (_SOLE_SLOPE, -_SOLE_SLOPE)
            )
            chain.arch, chain.leverage = heel + 0.38 * (toe - heel), 0.3 * (toe - heel)

    def measure_trunk(self, figure: Humanoid) -> None:
        """The neck is what lies above the arms. It and the spine each share one bend."""
        arms = [self._path(self.roles[arm[0]]) for arm in _ARMS if self.has_chain(arm)]
        below = [*self._trunk[1:], self.pelvis]
        figure.chest = next((each for each in below if any(each in arm for arm in arms)), below[0])
        neck = self._trunk[: below.index(figure.chest) + 1]
        for index in self._trunk:
            limb = self._limbs[index]
            limb.is_neck = index in neck
            limb.trunk_share = 1 / (len(neck) if limb.is_neck else len(self._trunk) - len(neck))
