"""Simulate a body for as long as it moves as its keys have it, and lead it along them from there.

`led` is always a capture of the same scene in which those bodies play their bake.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...solver import Motion, Recording, Rig, ShotBody
from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats
from ...solver.algebra.vectors import length
from ...solver.shots.recording import State
from ..capture.nodes import Node
from ..capture.shot_builder import ShotBuilder

_ROUNDING = 5e-6
"""What keys may be off by: in radians, and in metres for each metre from the world's origin."""
_CONTROLS = 0.01
"""The same for a limb, in radians and reaches, since its keys may be on a rig's controls."""
_DIP = 1e-6


def frames_on_keys(
    builder: ShotBuilder,
    led: ShotBuilder,
    recording: Recording,
    reaches: Floats,
    key_error: tuple[float, float],
) -> list[int]:
    """By body: for how many of the scene's frames the recording has it where its keys do.

    Those may be off by `key_error`, in metres and radians.
    """
    played, steps = {each.name: each for each in led.shot.bodies}, builder.samples.steps
    distance, angle = key_error
    # A bone is keyed to where its parent ends, and one that shares a bend is turned with that.
    joined = {
        limb.body for rig in builder.shot.rigs for limb in rig.limbs if limb.joint is not None
    }
    bent = {
        builder.indices.get(Node(armature, bones[0]))
        for armature, ragdoll in builder.ragdolls.items()
        for bones in ragdoll.hierarchy.bending.values()
    }

    def count(body: int, name: str) -> int:
        if name not in played:
            return 0
        keyed = _motion_of(played[name], recording.frame_count)
        turns = rotations.turn_between(recording.rotations[:, body].T, keyed.rotations.T)
        off = length((recording.positions[:, body] - keyed.positions).T)
        slack = angle + (_CONTROLS if builder.nodes[body].bone else _ROUNDING)
        off = (
            off * (body not in joined)
            + (length(turns) * (body not in bent) - slack) * reaches[body]
        )
        is_near = off <= distance + _ROUNDING * (1 + length(keyed.positions.T))
        is_near |= recording.states[:, body] == State.ABSENT
        return int(np.append(is_near[::steps], False).argmin())

    return [count(body, each.name) for body, each in enumerate(builder.shot.bodies)]


def hand_over(builder: ShotBuilder, led: ShotBuilder, counts: Mapping[int, int]) -> None:
    """Each of these bodies is simulated for only so many of the scene's frames."""
    shot, played = builder.shot, {each.name: each for each in led.shot.bodies}
    lasts = {body: (count - 1) * builder.samples.steps for body, count in counts.items()}
    limbs = {limb.body for rig in shot.rigs for limb in rig.limbs}
    rows, bodies = np.arange(shot.frame_count), list(shot.bodies)
    for body, last in lasts.items():
        own, keyed = (
            _motion_of(each, len(rows)) for each in (bodies[body], played[bodies[body].name])
        )
        followed = bodies[body].motion is not None and (own.followed is None or own.followed)
        # A limb is taken over by a cut on a frame, and a body on its way to one.
        is_led = rows > last - (body in limbs)
        between = [
            *(row for row in (() if own.between is None else own.between) if row[0] < last),
            *(row for row in (() if keyed.between is None else keyed.between) if row[0] > last),
        ]
        motion = Motion(
            np.where(is_led[:, None], keyed.positions, own.positions),
            np.where(is_led[:, None], keyed.rotations, own.rotations),
            is_led | followed,
            own.return_time if np.any(np.diff((is_led | followed)[~is_led] * 1) > 0) else 0.0,
            np.array(between) if between else None,
        )
        bodies[body] = replace(bodies[body], motion=motion)
    rigs = [_following(rig, lasts, rows) for rig in shot.rigs]
    builder.shot = replace(shot, bodies=bodies, rigs=rigs)


def _following(rig: Rig, lasts: Mapping[int, int], rows: Floats) -> Rig:
    if (last := lasts.get(rig.limbs[0].body)) is None:
        return rig
    # Only a rise of its follow takes back a figure that a blow has released.
    most = 1.0 - _DIP * (rows == last - 1) * (rig.hit_speed is not None)
    limbs = [
        replace(limb, follow=np.where(rows < last, np.minimum(limb.follow, most), 1.0))
        for limb in rig.limbs
    ]
    recovers = any((np.diff(np.ravel(limb.follow)[:last]) > 0).any() for limb in limbs)
    return replace(rig, limbs=limbs, aligns_recovery=rig.aligns_recovery and recovers)


def _motion_of(body: ShotBody, frames: int) -> Motion:
    still = np.ones((frames, 1))
    return body.motion or Motion(still * body.position, still * body.rotation)
