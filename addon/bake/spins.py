"""Count the whole turns of driven wheels, which a pose on each frame cannot show.

One that turns over half a turn in a frame would play backwards. Its motor and its gears tell how
far it has really gone.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...solver import GearJoint3, HingeJoint3, Recording, WheelJoint3
from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats
from ...solver.rigs.vehicles.vehicle import WHEEL
from ..blender import matrices
from ..capture.shot_builder import ShotBuilder
from .keyframes import KeysByNode
from .local_transforms import body_poses
from .vehicles.motion import WheelMotion
from .vehicles.motion_blur import needed_motion_steps
from .vehicles.wheel_keys import MOST_TURN, key_wheel

_SAME = 0.02
"""The radians in a frame within which two speeds agree."""


class Spin(NamedTuple):
    frame: Floats
    """(4, 4), in its body's, in metres. Z is the axle."""
    steps: Floats
    """(frames - 1,): its turn about that from each frame to the next."""


def find_spins(builder: ShotBuilder, recording: Recording) -> dict[int, Spin]:
    """By body, of those that a motor or a gear turns."""
    spins: dict[int, Spin] = {}
    joints, placements = builder.shot.joints, builder.joint_placements
    gears = [index for index in placements if isinstance(joints[index], GearJoint3)]
    keyed = {(t.index, t.setting): t.values for t in builder.shot.tracks if t.target == "joint"}

    def series(index: int, name: str) -> Floats:
        return keyed.get((index, name), getattr(joints[index], name)) * np.ones(len(times))

    def setting(index: int, name: str) -> Floats:
        values = series(index, name)
        return (values[:-1] + values[1:]) / 2

    def spin_of(index: int, own: int) -> tuple[Floats, float]:
        """A side's steps, and their sense about this joint's axis: 0 if they are about another."""
        body: Any = placements[index].sides[own]
        frame = placements[index].frames[own]
        if body not in spins:
            spins[body] = Spin(frame, _shortest_steps(recording.rotations[:, body], frame[:3, 2]))
        return spins[body].steps, round(frame[:3, 2] @ spins[body].frame[:3, 2])

    times = recording.times
    meshes = [(*spin_of(index, 0), *spin_of(index, 1), setting(index, "ratio")) for index in gears]
    for index, placement in placements.items():
        if isinstance(joint := joints[index], HingeJoint3 | WheelJoint3):
            is_on = setting(index, "max_motor_torque") > 0
            if is_on.any():
                own = _driven_side(builder, placement.sides, spins)
                steps, sense = spin_of(index, own)
                wanted = setting(index, "motor_speed") * np.diff(times)
                if joint.motor_target is not None:
                    wanted = _towards(series(index, "motor_target"), np.abs(wanted))
                steps[:] = _as_driven(steps, wanted * is_on * sense * (2 * own - 1))
    for _ in meshes:
        changes = [
            _adopt(b, -ratio * sense_a * sense_b * a)
            | _adopt(a, -sense_a * sense_b * b / np.where(ratio, ratio, np.inf))
            for a, sense_a, b, sense_b, ratio in meshes
        ]
        if not any(changes):
            break
    return spins


def _shortest_steps(turns: Floats, axle: Floats) -> Floats:
    steps = rotations.relative(turns[:-1].T, turns[1:].T)
    return _wrapped(2 * np.arctan2(axle @ steps[1:], steps[0]))


def _wrapped(angles: Floats) -> Floats:
    return angles - math.tau * np.rint(angles / math.tau)


def _driven_side(builder: ShotBuilder, sides: Any, geared: dict[int, Spin]) -> int:
    """Of two that could turn, it is the gear, or else the smaller."""
    free = [
        own for own in (1, 0) if sides[own] is not None and builder.shot.bodies[sides[own]].body
    ]
    sizes = {own: max(builder.nodes[sides[own]].obj.dimensions[:]) for own in free}
    return min(free, key=lambda own: (sides[own] not in geared, sizes[own]))


def _towards(targets: Floats, fastest: Floats) -> Floats:
    """The steps of a motor that is strong enough. A top speed of 0 is none."""
    angles = [0.0]
    for target, most in zip(targets[1:].tolist(), np.where(fastest, fastest, np.inf), strict=True):
        angles.append(min(max(target, angles[-1] - most), angles[-1] + most))
    return np.diff(angles)


def _as_driven(steps: Floats, wanted: Floats) -> Floats:
    """Its speed is known where it keeps to its motor's or stands still, and runs on from there."""
    if not (np.abs(wanted) > math.pi - _SAME).any():
        return steps
    slip = _wrapped(steps - wanted)
    # One that is still gaining speed only passes through the look of keeping up.
    is_steady = np.abs(np.diff(slip, append=slip[-1])) < _SAME / 10
    keeps_up = (np.abs(slip) < _SAME) & is_steady
    is_still = (np.abs(steps) < _SAME) & (np.abs(np.diff(steps, append=steps[-1])) < _SAME / 10)
    smooth = np.unwrap(steps)
    whole = np.rint((wanted * keeps_up - smooth) / math.tau) * (keeps_up | is_still)
    return smooth + math.tau * whole[matrices.last_true_indices(keeps_up | is_still)]


def _adopt(steps: Floats, geared: Floats) -> bool:
    """Where the other gear's turn explains the same poses by a faster one. Returns if anywhere."""
    slip = _wrapped(steps - geared)
    is_faster = (np.abs(slip) < 10 * _SAME) & (np.abs(geared + slip) > np.abs(steps) + _SAME)
    steps[is_faster] = (geared + slip)[is_faster]
    return bool(is_faster.any())


def key_spins(
    scene: Scene, builder: ShotBuilder, recording: Recording, keyed: KeysByNode
) -> list[tuple[Object, int]]:
    """Key the fast ones between frames, as a vehicle's wheels are. Returns the motion steps that
    Cycles needs. The scene must be on its first frame as the artist made it."""
    needed: list[tuple[Object, int]] = []
    spins, metres = find_spins(builder, recording), builder.samples.metres
    parents = {above for node in keyed if spins for above in list(node.lineage())[1:]}
    for body, (frame, steps) in spins.items():
        node = builder.nodes[body]
        keys = keyed.get(node)
        if keys is None or node.bone or np.abs(steps).max(initial=0) <= MOST_TURN:
            continue
        # What is keyed under it would be whirled round, and other curves have a key a frame.
        is_plain = sum(len(each) > 1 for each in keys.values.values()) == 2
        if node in parents or not is_plain or keys.times is not None or keys.skew is not None:
            continue
        states = np.zeros(recording.frame_count, WHEEL)
        states["spin"][1:] = steps.cumsum()
        poses, radius = body_poses(builder, recording, body), max(node.obj.dimensions[:]) / 2
        hub, axle = frame[:3, 3] / metres, frame[:3, 2]
        wheel = WheelMotion(node, poses, hub, axle, radius or 1.0, 0, states, builder.samples.steps)
        key_wheel(keys, wheel)
        needed += needed_motion_steps(scene, wheel)
    return needed
