"""Move the parts that steer and spring with a wheel, but do not spin."""

from dataclasses import replace

import numpy as np

from ....solver.algebra.arrays import Floats
from ...basics import matrices
from ...capture.draft import Draft, Follower
from ...capture.nodes import Node
from ..angles import turns_about
from .runs import VehicleRun, WheelRun


def raked(draft: Draft, vehicle: VehicleRun) -> VehicleRun:
    """The solver steers about the vertical. Tilt each wheel that is in a fork, to stay in it."""
    forks = {each.wheel: each.fork for each in draft.followers if each.fork is not None}
    wheels = [
        replace(wheel, poses=_Steering(vehicle, wheel, forks[wheel.node]).tilted_wheel())
        if wheel.node in forks
        else wheel
        for wheel in vehicle.wheels
    ]
    return replace(vehicle, wheels=wheels)


def shown_poses(draft: Draft, vehicles: list[VehicleRun]) -> dict[Node, Floats]:
    """(frames, 4, 4) for each wheel and follower, without its scale."""
    mounts = {wheel.node: (vehicle, wheel) for vehicle in vehicles for wheel in vehicle.wheels}
    poses = {node: wheel.poses for node, (_, wheel) in mounts.items()}
    for each in draft.followers:
        motion = _Steering(*mounts[each.wheel], each.fork).motion(each)
        poses[each.node] = motion @ draft.samples.rigid[each.node][0]
    return poses


class _Steering:
    """A wheel's turn about a line through its hub, as if the chassis had stayed where it starts."""

    def __init__(self, vehicle: VehicleRun, wheel: WheelRun, fork: Floats | None) -> None:
        self._chassis = vehicle.poses @ matrices.inverse(vehicle.poses[0])
        self._wheel = replace(wheel, poses=matrices.inverse(self._chassis) @ wheel.poses)
        self._axles = self._wheel.poses[:, :3, :3] @ wheel.axle
        up = vehicle.poses[0, :3, :3] @ vehicle.axes[:, 2]
        line = self._line = up if fork is None else fork
        flat = self._axles - np.outer(self._axles @ line, line)
        angles = np.arctan2(np.cross(flat[0], flat) @ line, flat @ flat[0])
        self._turns = turns_about(line, angles)

    def motion(self, follower: Follower) -> Floats:
        hubs = self._wheel.hubs
        rise = hubs - hubs[0]
        if follower.springs != "FREELY":
            rise = np.outer(rise @ self._line, self._line) * (follower.springs == "ALONG_FORK")
        return self._chassis @ matrices.compose(self._turns, hubs[0] + rise - self._turns @ hubs[0])

    def tilted_wheel(self) -> Floats:
        wanted, hubs = self._turns @ self._axles[0], self._wheel.hubs
        halfway = matrices.unit(self._axles + wanted)
        scalar = (self._axles * halfway).sum(axis=1, keepdims=True)
        tilts = matrices.from_quaternions(np.hstack([scalar, np.cross(self._axles, halfway)]))
        about_hub = matrices.compose(tilts, hubs - np.einsum("fij,fj->fi", tilts, hubs))
        return self._chassis @ about_hub @ self._wheel.poses
