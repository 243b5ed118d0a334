"""Count the whole turns of wheels, which a pose on each frame cannot show.

One that turns over half a turn in a frame would play backwards. Its starting speed, its motor and
its gears tell how far it has really gone.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...solver import GearJoint3, HingeJoint3, Recording, ShotBody, WheelJoint3
from ...solver.algebra import rotations
from ...solver.algebra.arrays import Flags, Floats
from ...solver.rigs.vehicles.vehicle import WHEEL
from ...solver.world.entity_definition import EntityDefinition
from ..authoring.vector_math import frame_along
from ..blender import matrices
from ..capture.shot_builder import ShotBuilder
from .keyframes import KeysByNode
from .local_transforms import body_poses
from .vehicles.motion import WheelMotion
from .vehicles.motion_blur import needed_motion_steps
from .vehicles.wheel_keys import MOST_TURN, key_wheel

_SAME = 0.02
"""The radians in a frame within which two speeds agree."""
_STILL = 1e-6
_JOLT = 1.0
"""A greater change in a frame's turn is a blow, after which a free wheel's speed is unknown."""


class Spin(NamedTuple):
    frame: Floats
    """(4, 4), in its body's, in metres. Z is the axle."""
    steps: Floats
    """(frames - 1,): its turn about that from each frame to the next."""


def find_spins(builder: ShotBuilder, recording: Recording) -> dict[int, Spin]:
    """By body, of those that a motor or a gear turns, and of free ones that are too fast."""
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
    hinges = {
        at: each for at in placements if isinstance(each := joints[at], HingeJoint3 | WheelJoint3)
    }
    driven = set()
    for index, joint in hinges.items():
        if (is_on := setting(index, "max_motor_torque") > 0).any():
            own = _driven_side(builder, placements[index].sides, spins)
            steps, sense = spin_of(index, own)
            wanted = setting(index, "motor_speed") * np.diff(times)
            if joint.motor_target is not None:
                wanted = _towards(series(index, "motor_target"), np.abs(wanted))
            body: Any = placements[index].sides[own]
            driven.add(body)
            first = _first_step(builder, times, body, spins[body].frame)
            steps[:] = _unwrapped(steps, first, wanted * is_on * sense * (2 * own - 1))
    free = _thrown(builder, times)
    for index in reversed(hinges):
        own = _driven_side(builder, placements[index].sides, spins)
        free[placements[index].sides[own]] = placements[index].frames[own]
    free |= {body: each.frame for body, each in spins.items()}
    for body, frame in free.items():
        if body not in driven:
            shortest = _shortest_steps(recording.rotations[:, body], frame[:3, 2])
            steps = _unwrapped(shortest, _first_step(builder, times, body, frame), 0 * shortest)
            if np.abs(steps).max(initial=0) > math.pi:
                spins.setdefault(body, Spin(frame, steps)).steps[:] = steps
    for _ in meshes:
        changes = [
            _adopt(b, -ratio * sense_a * sense_b * a)
            | _adopt(a, -sense_a * sense_b * b / np.where(ratio, ratio, np.inf))
            for a, sense_a, b, sense_b, ratio in meshes
        ]
        if not any(changes):
            break
    return spins


def _starting_spin(entry: ShotBody) -> Floats:
    """In the body's own axes."""
    spin = np.array(entry.body.angular_velocity if entry.body else (0.0, 0.0, 0.0))
    return spin @ matrices.from_quaternions(np.array(entry.rotation))


def _first_step(builder: ShotBuilder, times: Floats, body: Any, frame: Floats) -> float:
    return float(_starting_spin(builder.shot.bodies[body]) @ frame[:3, 2] * np.ptp(times[:2]))


def _thrown(builder: ShotBuilder, times: Floats) -> dict[Any, Floats]:
    """The axle's frame in each body that starts too fast, as a top does."""
    found = {}
    for body, entry in enumerate(builder.shot.bodies):
        if entry.body and math.hypot(*entry.body.angular_velocity) * np.ptp(times[:2]) > MOST_TURN:
            spin, solid = (
                _starting_spin(entry),
                EntityDefinition.of(entry.collider, entry.body).solid,
            )
            axes = frame_along(spin, np.eye(3)[np.abs(spin).argmin()])
            found[body] = matrices.compose(
                np.roll(axes, 1, axis=1), solid.centre if solid else 0 * spin
            )
    return found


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


def _unwrapped(steps: Floats, first: float, wanted: Floats) -> Floats:
    """Its speed is known at the start, where it keeps to its motor's and where it stands still.
    From there it runs on, and back, as far as a blow."""
    if len(steps) < 2:
        return steps
    smooth, is_racing = np.unwrap(steps), np.abs(wanted) > math.pi - _SAME

    def is_zero(values: Floats, within: Any) -> Flags:
        # One that is still gaining speed only passes through the look of it.
        return (np.abs(values) < within) & (
            np.abs(np.diff(values, append=values[-1])) < within / 10
        )

    known = np.where(is_zero(steps, np.where(is_racing, _SAME, _STILL)), 0.0, np.nan)
    known = np.where(is_racing & is_zero(_wrapped(steps - wanted), _SAME), wanted, known)
    if np.isnan(known[0]) and (is_racing[0] or abs(_wrapped(steps[:1] - first)[0]) < _JOLT):
        known[0] = first
    whole, found = np.rint((known - smooth) / math.tau), steps.copy()
    blows = np.flatnonzero((np.abs(np.diff(smooth)) > _JOLT) & ~is_racing[1:]) + 1
    for rows in np.split(np.arange(len(steps)), blows):
        if len(marks := rows[~np.isnan(whole[rows])]):
            last = marks[(np.searchsorted(marks, rows, "right") - 1).clip(0)]
            found[rows] = smooth[rows] + math.tau * whole[last]
    return found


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
