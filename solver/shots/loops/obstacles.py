"""Why a group cannot loop, and whether anything keeps it moving."""

from __future__ import annotations

import math

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats, Ints
from ...algebra.vectors import length, total, unit
from ..recording import Looping, Recording, State
from ..shot import Shot
from .closing import animation_of, parent_poses
from .groups import ANIMATION, Group, ends_of, limbs_of, sides_of
from .poses import relative, size_of, way_between

_STILL = 0.02
"""In radians, as `size_of` measures."""
_NEARLY_A_CYCLE = math.radians(10)


def is_cycle(gaps: Floats, turns: Floats) -> bool:
    """Whether an animation with these angles between its ends, and these (4, ..., frames)
    rotations, repeats. Many cycles stop a frame short of their first pose, so that is allowed."""
    steps = length(rotations.turn_between(turns[..., :-1], turns[..., 1:]))
    beside = np.maximum(steps[..., :2].max(-1), steps[..., -2:].max(-1))
    return bool((gaps <= _NEARLY_A_CYCLE + 2 * beside).all())


class Travel:
    """How far a group moves in a lap, as seen from what it hangs on."""

    def __init__(self, shot: Shot, group: Group, poses: Floats, reaches: Floats) -> None:
        own = relative(parent_poses(shot, poses, group.roots), poses[:, group.bodies])
        reach = reaches[group.bodies, None]
        steps = way_between(own[..., :-1], own[..., 1:])
        speeds, away = size_of(steps, reach), size_of(way_between(own[..., :1], own), reach)
        self.path, self.gap, self._farthest = total(speeds).max(), away[:, -1].max(), away.max()
        self.is_still = self._farthest < _STILL
        self.is_one_way = self.gap > max(self.path / 2, _STILL)
        self.returns = self.gap < self._farthest / 4
        self.stops = speeds[:, -len(speeds.T) // 8 :].max() < speeds.max() / 20
        self.keeps_speed = size_of(steps[..., :1] - steps[..., -1:], reach).max() < speeds.max() / 2


class Obstacles:
    """Of one lap."""

    def __init__(self, shot: Shot, recording: Recording, poses: Floats) -> None:
        self._shot, self._poses, self._limbs = shot, poses, limbs_of(shot)
        self._broken = {side for at in recording.breaks["joint"] for side in _sides(shot, at)}
        self._broken.update(recording.cracks["a"].tolist(), recording.cracks["b"].tolist())
        self._switched = set(_switched_bodies(shot, recording))
        self._knocked = set(recording.releases["body"].tolist())
        self._vehicles = {vehicle.chassis for vehicle in shot.vehicles}
        self._pushed = {track.index for track in shot.tracks if track.target == "body"}
        for track in shot.tracks:
            self._pushed.update(_sides(shot, track.index) if track.target == "joint" else ())
        self._moves = np.append((recording.states == State.AWAKE).any(0), False)
        self._hits: Ints = np.array([recording.impacts["a"], recording.impacts["b"]])

    def of(self, group: Group) -> Looping | None:
        if not self._broken.isdisjoint(group.bodies):
            return Looping.BREAKS
        if not all(each.isdisjoint(group.bodies) for each in (self._switched, self._knocked)):
            return Looping.RELEASED
        return None if self._has_cyclic_animation(group) else Looping.NO_CYCLE

    def is_vehicle(self, group: Group) -> bool:
        return not self._vehicles.isdisjoint(group.bodies)

    def is_animated(self, group: Group) -> bool:
        """Whether it is of a rig, or hangs from something that moves."""
        return any(root.body in self._limbs for root in group.roots) or any(
            self._moves[side] and side not in group.bodies
            for joint in group.joints
            for side in sides_of(joint)
        )

    def is_pushed(self, group: Group) -> bool:
        """Whether a field, a key, a motor or a blow may keep it moving."""
        shot, is_own = self._shot, np.isin(self._hits, group.bodies)
        return bool(
            shot.fields
            or shot.blasts
            or any(track.target == "world" for track in shot.tracks)
            or not self._pushed.isdisjoint(group.bodies)
            or group.has_motor
            or (is_own[::-1] & ~is_own & self._moves[self._hits]).any()
        )

    def _has_cyclic_animation(self, group: Group) -> bool:
        """What it hangs from may travel and turn, but must end as upright as it began."""
        shot, poses = self._shot, self._poses
        turns = parent_poses(shot, poses, group.roots)[3:]
        down = unit(np.array(shot.settings.gravity, float))
        first, last = (rotations.rotate(rotations.inverse(turns[..., at]), down) for at in (0, -1))
        if not is_cycle(length(last - first), turns):
            return False
        for link in group.links:
            limb = self._limbs.get(link.body)
            if limb and link.parent != ANIMATION and (np.any(limb.follow) or np.any(limb.strength)):
                above, own = (animation_of(shot, poses, body)[3:] for body in link[1::-1])
                turns = rotations.relative(above, own)
                gap = length(rotations.turn_between(turns[:, 0], turns[:, -1]))
                if link.joint is not None and not is_cycle(gap, turns):
                    return False
        return True


def _sides(shot: Shot, joint: int) -> tuple[int, int]:
    return sides_of(shot.joints[joint])


def _switched_bodies(shot: Shot, recording: Recording) -> list[int]:
    """Those that are held, led or present at one end of the shot, and not at the other."""
    switches = [
        (index, body.motion.followed)
        for index, body in enumerate(shot.bodies)
        if body.motion is not None and body.motion.followed is not None
    ]
    for limb in limbs_of(shot).values():
        weights = limb.follow, limb.strength, limb.pin.weight if limb.pin else 0.0
        switches += [(limb.body, np.asarray(each) > 0) for each in weights]
    for track in shot.tracks:
        if track.setting in ("enabled", "frozen", "present"):
            bodies = _sides(shot, track.index) if track.target == "joint" else [track.index]
            switches += [(body, np.asarray(track.values) != 0) for body in bodies]
    found = [body for body, flags in switches if len(set(ends_of(flags).tolist())) > 1]
    for column, character in enumerate(shot.characters):
        if character.rig is not None and recording.characters["released"][-1, column]:
            found += [limb.body for limb in shot.rigs[character.rig].limbs]
    return found
