"""The pose in which a humanoid takes a seat. All is in its armature's space."""

import math
from typing import Any

import numpy as np

from ....solver.algebra.arrays import Floats
from ...authoring.ragdolls.parts import rest_rotation
from ...authoring.vector_math import frame_along, length, perpendicular_to
from ...authoring.vehicles.seats import Build, Seat
from ...blender import matrices
from ...blender.matrices import unit
from ...blender.rotation_modes import turns_about
from ...capture.ragdolls.hierarchy import PartHierarchy
from ...properties.access import pose_bones, tumble_of
from ...properties.ragdolls import part_roles

_LEG, _ARM = ("thigh", "shin", "foot"), ("upper_arm", "forearm", "hand")
_MOST_LEAN, _LEAN_STEP = math.radians(55), math.radians(2)
_EASY_REACH, _FULL_REACH = 0.9, 0.98
"""Of a limb's length. An arm needs some bend in hand to sway with."""
_PALM, _PALM_DEPTH = 0.3, 0.08
"""From the wrist to what the hand holds, in forearms: along the hand, and out of its palm."""
_MOST_TWIST, _MOST_ANKLE = math.radians(65), math.radians(25)
_CURL, _KNUCKLES = math.radians(50), 0.35
"""How far each joint of a finger bends, and the least share of a hand that is before one."""
_PELVIS_SHARE, _HEAD_SHARE = 0.7, 0.2
"""Of the trunk's lean."""


def _turn(axis: Floats, angle: float) -> Floats:
    return turns_about(axis, np.array(angle))


class Figure:
    def __init__(self, hierarchy: PartHierarchy) -> None:
        self._hierarchy, armature = hierarchy, hierarchy.armature
        self._bones: dict[str, Any] = {bone.name: bone for bone in pose_bones(armature)}
        self._names = {role: name for name, role in part_roles(armature).items()}
        self._rests = {name: rest_rotation(self._bones[name]) for name in hierarchy.parts}
        poses = {name: np.array(self._bones[name].matrix) for name in hierarchy.parts}
        self._bends = {
            name: matrices.rotation_of(pose) @ self._rests[name].T for name, pose in poses.items()
        }
        self._posed = {name: pose[:3, 3] for name, pose in poses.items()}
        self._offsets = {
            name: (self._posed[name] - self._posed[above]) @ self._bends[above]
            for name, above in hierarchy.joined.items()
        }
        """From the head of the part above, were that turned as at rest."""
        self._standing = self._heads({})
        self.hips = self._middle(self._standing, "thigh")
        left = unit(self._standing[self._names["thigh_l"]] - self.hips)
        tall = self._standing[self._names["head"]] - self._middle(self._standing, "shin")
        up = perpendicular_to(tall, left)
        self.axes = np.array([np.cross(left, up), left, up])
        """Forward, left and up at rest, in rows."""

    @property
    def posed_hips(self) -> Floats:
        return self._middle(self._posed, "thigh")

    @property
    def posed_ankles(self) -> Floats:
        return np.array([self._tip(_LEG, side, self._posed, self._bends) for side in "lr"])

    def bend(self, *roles: str) -> float:
        """The least angle by which these parts are posed against the pelvis."""
        pelvis = self._bends[self._hierarchy.path(self._names["head"])[-1]]
        traces = (np.trace(pelvis.T @ self._bends[self._names[role]]) for role in roles)
        return math.acos(np.clip((max(traces) - 1) / 2, -1, 1))

    def build(self, scale: float) -> Build:
        """`scale` takes lengths to the world's."""
        heads, up = self._standing, self.axes[2]
        hip, knee, head = (heads[self._names[role]] for role in ("thigh_l", "shin_l", "head"))
        leg = length(knee - hip) + length(self._tip(_LEG, "l", heads, {}) - knee)
        neck = self._middle(heads, "upper_arm") if self._has(_ARM) else head
        sizes = (
            leg,
            (neck - self.hips) @ up,
            (head - self.hips) @ up + self._extent("head", up),
            max(self._extent("thigh_l", -self.axes[0]), 0.08 * leg),
            self._extent("foot_l", -up) if "foot_l" in self._names else 0.04 * leg,
            2 * length(hip - self.hips),
        )
        return Build(*(float(each * scale) for each in sizes))

    def sitting(self, seat: Seat) -> dict[str, Floats]:
        """Each part's (4, 4) frame, with the hips where they are at rest."""
        lean = seat.lean
        while lean < _MOST_LEAN and self._stretch(seat, self._leaning(lean)) > _EASY_REACH:
            lean += _LEAN_STEP
        turns = self._leaning(lean)
        for place, side in enumerate("lr"):
            self._pose_leg(turns, side, seat.ankles[place], seat.knees[place])
            if self._has(_ARM):
                self._pose_arm(turns, side, seat, None if seat.grips is None else seat.grips[place])
        heads, turns = self._heads(turns), self._inherited(turns)
        return {
            name: matrices.compose(turns[name] @ rest, heads[name])
            for name, rest in self._rests.items()
        }

    def gripping(self) -> dict[str, Floats]:
        """The bones of its fingers, curled, as (4, 4) in the frames of their hands."""
        found = dict[str, Floats]()
        for side in "lr" if self._has(_ARM) else ():
            if hand := self._names.get(f"hand_{side}"):
                found |= self._curled(hand, side)
        return found

    def _curled(self, hand: str, side: str) -> dict[str, Floats]:
        hierarchy, along = self._hierarchy, unit(self._bones_of(_ARM, side)[1])
        elbow = self._flexion(self._names[f"forearm_{side}"], np.cross(along, self.axes[0]))
        curl = _turn(unit(np.cross(along, elbow)), _CURL if side == "l" else -_CURL)
        own = [name for name in hierarchy.above if hierarchy.owner(name) == hand != name]
        rests = {
            name: np.array(bone.matrix_local)
            for name in (hand, *sorted(own, key=lambda name: len(hierarchy.lineage(name))))
            if (bone := self._bones[name].bone).use_deform or name == hand
        }
        inward = matrices.inverse(rests[hand])
        reaches = {name: (rest[:3, 3] - rests[hand][:3, 3]) @ along for name, rest in rests.items()}
        moves = {hand: np.eye(4)}
        for name in list(rests)[1:]:
            above = next(each for each in hierarchy.lineage(name)[1:] if each in rests)
            is_finger = reaches[name] > _KNUCKLES * max(reaches.values())
            if above in moves and above != hand:
                moves[name] = moves[above]
            elif is_finger and any(name in hierarchy.lineage(each)[1:] for each in rests):
                moves[name] = np.eye(4)
            if name in moves and "thumb" not in name.lower():
                head = rests[name][:3, 3]
                moves[name] = moves[name] @ matrices.compose(curl, head - curl @ head)
        scale = matrices.compose(np.eye(3) * self._bones[hand].matrix.median_scale, np.zeros(3))
        return {n: scale @ inward @ move @ rests[n] for n, move in moves.items() if n != hand}

    def _has(self, limb: tuple[str, ...]) -> bool:
        return all(f"{role}_{side}" in self._names for role in limb[:2] for side in "lr")

    def _middle(self, heads: dict[str, Floats], role: str) -> Floats:
        return (heads[self._names[f"{role}_l"]] + heads[self._names[f"{role}_r"]]) / 2

    def _extent(self, role: str, direction: Floats) -> float:
        """About how far a part's shape reaches from its head, at rest."""
        bone = self._bones[self._names[role]]
        shape, way = tumble_of(bone).collider, direction @ self._rests[bone.name]
        own = np.abs(way @ np.array(shape.rotation.to_matrix()))
        reach = own @ shape.size[:] / 2
        if shape.shape in ("CAPSULE", "SPHERE"):
            rod = max(shape.length / 2 - shape.radius, 0.0) * (shape.shape == "CAPSULE")
            reach = shape.radius + own[1] * rod
        return float((reach + way @ shape.offset[:]) * bone.matrix.median_scale)

    def _inherited(self, turns: dict[str, Floats]) -> dict[str, Floats]:
        """A part that has no turn from rest of its own has that of the one above."""
        found = dict[str, Floats]()
        for name in self._hierarchy.parts:
            above = found.get(self._hierarchy.joined.get(name, ""), np.eye(3))
            found[name] = turns.get(name, above)
        return found

    def _heads(self, turns: dict[str, Floats]) -> dict[str, Floats]:
        turns, heads = self._inherited(turns), dict[str, Floats]()
        for name in self._hierarchy.parts:
            above = self._hierarchy.joined.get(name)
            heads[name] = (
                heads[above] + turns[above] @ self._offsets[name] if above else np.zeros(3)
            )
        rests = {name: np.array(self._bones[name].bone.head_local) for name in heads}
        shift = self._middle(rests, "thigh") - self._middle(heads, "thigh")
        return {name: head + shift for name, head in heads.items()}

    def _tip(
        self, limb: tuple[str, ...], side: str, heads: dict[str, Floats], turns: dict[str, Floats]
    ) -> Floats:
        """The wrist or the ankle, or with no such part the tail of the one above."""
        if end := self._names.get(f"{limb[2]}_{side}"):
            return heads[end]
        lower = self._names[f"{limb[1]}_{side}"]
        along = turns.get(lower, np.eye(3)) @ self._rests[lower][:, 1]
        return heads[lower] + along * self._bones[lower].length

    def _leaning(self, lean: float) -> dict[str, Floats]:
        """The back curves a little, and the head stays nearly level."""
        head, *trunk = self._hierarchy.path(self._names["head"])
        curve = np.linspace(_PELVIS_SHARE, 1.15, len(trunk))
        shares = {**dict(zip(trunk[::-1], curve, strict=True)), head: _HEAD_SHARE}
        return {name: _turn(self.axes[1], lean * share) for name, share in shares.items()}

    def _bones_of(self, limb: tuple[str, ...], side: str) -> tuple[Floats, Floats]:
        """At rest: from its base to its middle joint, and on to what stands or holds."""
        base, middle = (self._standing[self._names[f"{role}_{side}"]] for role in limb[:2])
        holds = limb == _ARM and f"hand_{side}" in self._names
        lower = self._tip(limb, side, self._standing, {}) - middle
        return middle - base, lower * (1 + _PALM * holds)

    def _stretch(self, seat: Seat, turns: dict[str, Floats]) -> float:
        """The share of its length that an arm needs to reach its grip."""
        if seat.grips is None or not self._has(_ARM):
            return 0.0
        shoulder = self._heads(turns)[self._names["upper_arm_l"]]
        return length(seat.grips[0] - shoulder) / sum(map(length, self._bones_of(_ARM, "l")))

    def _flexion(self, name: str, usual: Floats) -> Floats:
        """The axis about which a knee or an elbow bends, at rest."""
        joint = tumble_of(self._bones[name]).joint
        if joint.type != "HINGE":
            return usual
        axis = self._rests[name] @ joint.axis[:]
        return axis * np.sign((joint.lower + joint.upper) * joint.use_limit or axis @ usual or 1)

    def _reach(
        self, turns: dict[str, Floats], limb: tuple[str, ...], side: str, goal: Floats, pole: Floats
    ) -> tuple[Floats, Floats]:
        """Two-bone IK, with the middle joint towards `pole`. Returns the lower bone's direction,
        and the axis that it bends about."""
        names = [self._names[f"{role}_{side}"] for role in limb[:2]]
        bones, base = self._bones_of(limb, side), self._heads(turns)[names[0]]
        (first, second), way = map(length, bones), unit(goal - base)
        longest = _FULL_REACH * (first + second)
        span = np.clip(length(goal - base), min(abs(first - second) + second / 2, longest), longest)
        along, out = (
            (span**2 + first**2 - second**2) / (2 * span),
            perpendicular_to(pole - base, way),
        )
        upper = way * along + out * math.sqrt(max(first**2 - along**2, 0.0))
        lower, axis = way * span - upper, np.cross(out, way)
        usual = self.axes[1] if limb == _LEG else np.cross(bones[1], self.axes[0])
        flexion = self._flexion(names[1], usual)
        for name, rest, direction in zip(names, bones, (upper, lower), strict=True):
            turns[name] = frame_along(direction, axis) @ frame_along(rest, flexion).T
        return unit(lower), axis

    def _pose_leg(self, turns: dict[str, Floats], side: str, ankle: Floats, knee: Floats) -> None:
        forward, left, up = self.axes
        shin, _ = self._reach(turns, _LEG, side, ankle, knee)
        if foot := self._names.get(f"foot_{side}"):  # It is as level as the ankle allows.
            tilt = math.atan2(shin @ forward, -shin @ up)
            turns[foot] = _turn(left, np.clip(tilt, -_MOST_ANKLE, _MOST_ANKLE) - tilt)

    def _pose_arm(
        self, turns: dict[str, Floats], side: str, seat: Seat, grip: Floats | None
    ) -> None:
        """With no grip, the hand lies on the thigh."""
        (forward, left, up), heads = self.axes, self._heads(turns)
        sign, is_palm_down = (1 if side == "l" else -1), grip is None or seat.is_astride
        if grip is None:
            hip, knee = (heads[self._names[f"{role}_{side}"]] for role in _LEG[:2])
            grip = hip + 0.6 * (knee - hip) + up * self._extent("thigh_l", forward)
        out = left * sign * (0.8 if seat.is_astride else 0.4) - up - 0.3 * forward
        pole = heads[self._names[f"upper_arm_{side}"]] + out
        facing = -up if is_palm_down else -left * sign
        grip = grip - facing * _PALM_DEPTH * length(self._bones_of(_ARM, side)[1])
        forearm, axis = self._reach(turns, _ARM, side, grip, pole)
        if hand := self._names.get(f"hand_{side}"):
            palm = axis * sign  # At rest it faces the body, as the elbow's axis does.
            wanted = perpendicular_to(facing, forearm)
            twist = math.atan2(np.cross(palm, wanted) @ forearm, palm @ wanted)
            roll = _turn(forearm, np.clip(twist, -_MOST_TWIST, _MOST_TWIST))
            turns[hand] = roll @ turns[self._names[f"forearm_{side}"]]
