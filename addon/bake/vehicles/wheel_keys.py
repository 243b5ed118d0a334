"""Keys that hold a wheel on its hub, and turning steadily, between frames as well.

A time counts the recording's frames from its first, and may lie between two.
"""

import math
from collections.abc import Callable

import numpy as np

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.fcurves import MOST_KEYS_A_FRAME, interpolate_rows, subdivide_times
from ...blender.rotation_modes import (
    delta_rotation,
    quaternion_values,
    rotation_matrices,
    rotation_property,
    rotation_values,
    turns_about,
)
from ..keyframes import TransformKeys
from .motion import VehicleMotion, WheelMotion

Trajectory = Callable[[Floats], Floats]
"""From times to (times, 4, 4)."""

MOST_TURN = math.radians(60)
"""The most turn between keys. Blender blends quaternions in a line, which then errs by 0.3°."""
_STRAY = 0.003
"""How far a wheel may leave its hub, in radii."""
_WHEEL_WOBBLE = math.radians(0.1)
_CHASSIS_WOBBLE = math.radians(0.5)
_NUDGE = 1e-4
"""The share of the time between two keys over which a slope is measured."""


def steady_rotation(keys: TransformKeys) -> None:
    """Keep an object from lurching between frames where its rotation mode is near gimbal lock."""
    rotations = _rotations(keys)
    halfway = _halfway("QUATERNION", quaternion_values(rotations))
    _key_rotations(keys, rotations, halfway, _CHASSIS_WOBBLE)


def key_wheel(keys: TransformKeys, wheel: WheelMotion, chassis: Trajectory | None = None) -> None:
    """Rework keys that have one a frame. `chassis` is None if the keys are in its space."""
    rolling = _Rolling(keys, wheel, chassis or _identities)
    times = keys.times = rolling.key_times()
    halfway = rolling.rotations(times[:-1] + np.diff(times) / 2)
    _key_rotations(keys, rolling.rotations(times), halfway, _WHEEL_WOBBLE)

    def locations(at: Floats) -> Floats:
        # By the rotation that Blender will play, so that the two cannot disagree.
        turned = _rotations(keys, np.interp(at, times, np.arange(len(times))))
        return rolling.origins(at, turned) - _delta_location(keys)

    values = keys.values["location"] = locations(times)
    if rolling.orbit > rolling.tolerance and len(times) > 1:
        nudges = _NUDGE * np.diff(times)
        leaving = (locations(times[:-1] + nudges) - values[:-1]) / nudges[:, None]
        arriving = (values[1:] - locations(times[1:] - nudges)) / nudges[:, None]
        keys.slopes["location"] = np.array([[leaving[0], *arriving], [*leaving, arriving[-1]]])


def chassis_motion(
    vehicle: VehicleMotion, chassis: TransformKeys, wheel: TransformKeys
) -> Trajectory:
    """The chassis as Blender plays it, in the space of a wheel's keys."""
    link = (matrices.inverse(wheel.space) @ chassis.space) * np.ones((len(vehicle.poses), 1, 1))
    locations = chassis.values["location"] + _delta_location(chassis)
    return lambda times: (
        interpolate_rows(link, times)
        @ matrices.compose(_rotations(chassis, times), interpolate_rows(locations, times))
    )


class _Rolling:
    """A wheel's motion taken apart into its chassis's, its hub's, its steering and its spin."""

    def __init__(self, keys: TransformKeys, wheel: WheelMotion, chassis: Trajectory) -> None:
        self._chassis, self._spin = chassis, wheel.states["spin"]
        self._frames = np.arange(len(self._spin), dtype=float)
        self._most_keys = MOST_KEYS_A_FRAME // wheel.steps
        into_keys, rotations = matrices.inverse(keys.space), _rotations(keys)
        body = into_keys @ wheel.poses
        hubs = body[:, :3, :3] @ wheel.centre + body[:, :3, 3]
        handedness = -1 if matrices.is_mirrored(body[0]) else 1  # A mirror reverses a turn.
        self._axle = handedness * matrices.unit(rotations[0].T @ body[0, :3, :3] @ wheel.axle)
        arms = hubs - keys.values["location"] - _delta_location(keys)
        self._arms = np.einsum("fji,fj->fi", rotations, arms)
        unspun = rotations @ turns_about(self._axle, -self._spin)
        self._mounts = matrices.inverse(chassis(self._frames)) @ matrices.compose(unspun, hubs)
        self.tolerance = _STRAY * wheel.radius * float(matrices.scales(body[0]).mean())
        self.orbit = float(np.linalg.norm(np.cross(self._arms[0], self._axle)))
        """The radius of the circle in which its origin goes round the axle."""

    def rotations(self, times: Floats) -> Floats:
        spun = turns_about(self._axle, interpolate_rows(self._spin, times))
        return matrices.rotation_of(self._mounted(times)) @ spun

    def origins(self, times: Floats, rotations: Floats) -> Floats:
        arms = np.einsum("tij,tj->ti", rotations, interpolate_rows(self._arms, times))
        return self._mounted(times)[:, :3, 3] - arms

    def key_times(self) -> Floats:
        # A cubic through the ends of an arc of angle a misses it by about a⁴/100 of its radius.
        step = min(MOST_TURN, (100 * self.tolerance / max(self.orbit, self.tolerance)) ** 0.25)
        counts = np.abs(np.diff(self._spin)) / step
        if self.orbit <= self.tolerance:
            # Straight lines must follow the hub round the chassis's turn.
            times = np.arange(2 * len(self._frames) - 1) / 2
            line = self.origins(times, self.rotations(times))
            bulge = np.linalg.norm(line[1::2] - (line[:-1:2] + line[2::2]) / 2, axis=1)
            counts = np.maximum(counts, np.sqrt(bulge / self.tolerance))
        return subdivide_times(self._frames, np.minimum(counts, self._most_keys))

    def _mounted(self, times: Floats) -> Floats:
        return self._chassis(times) @ interpolate_rows(self._mounts, times)


def _identities(times: Floats) -> Floats:
    return np.broadcast_to(np.eye(4), (len(times), 4, 4))


def _delta_location(keys: TransformKeys) -> Floats:
    return np.array(getattr(keys.node.owner, "delta_location", (0, 0, 0)))


def _rotations(keys: TransformKeys, places: Floats | None = None) -> Floats:
    """What the keys play, with any delta: on each of them, or at fractional places among them."""
    values = keys.values[rotation_property(keys.mode)]
    values = values if places is None else interpolate_rows(values, places)
    return delta_rotation(keys.node.owner, keys.mode) @ rotation_matrices(keys.mode, values)


def _halfway(mode: str, values: Floats) -> Floats:
    return rotation_matrices(mode, (values[:-1] + values[1:]) / 2)


def _key_rotations(keys: TransformKeys, rotations: Floats, halfway: Floats, wobble: float) -> None:
    """In the owner's own mode, unless that strays from `halfway` where quaternions would not."""
    owner, values, misses = keys.node.owner, {}, {}
    for mode in {keys.mode, "QUATERNION"}:
        undo = delta_rotation(owner, mode).T
        start = np.array(getattr(owner, rotation_property(mode)))
        values[mode] = rotation_values(mode, undo @ rotations, start)
        gaps: Floats = _halfway(mode, values[mode]) - undo @ halfway
        misses[mode] = np.linalg.norm(gaps, axis=(1, 2)) / math.sqrt(2)
    del keys.values[rotation_property(keys.mode)]
    if (misses[keys.mode] > misses["QUATERNION"] + wobble).any():
        keys.mode = "QUATERNION"
    keys.values[rotation_property(keys.mode)] = values[keys.mode]
