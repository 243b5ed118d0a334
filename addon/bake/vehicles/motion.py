"""Each vehicle's motion in a recording: its chassis, its wheels, and what steers with them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ....solver import Recording
from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.rotation_modes import turns_about
from ...capture.nodes import Node
from ...capture.shot_builder import ShotBuilder, SteeringWheel, WheelFollower
from ..local_transforms import body_poses


@dataclass(frozen=True, eq=False)
class WheelMotion:
    node: Node
    poses: Floats
    """(frames, 4, 4): its body's frame."""
    centre: Floats
    """In that frame."""
    axle: Floats
    """In that frame, to the left, so that it rolls forward by a right-handed turn."""
    radius: float
    width: float
    states: Floats
    """(frames,) of `WHEEL`, in the solver's units."""
    steps: int
    """How many of these frames make one of the scene's."""

    @property
    def hubs(self) -> Floats:
        return self.poses[:, :3, :3] @ self.centre + self.poses[:, :3, 3]


@dataclass(frozen=True, eq=False)
class VehicleMotion:
    node: Node
    poses: Floats
    """(frames, 4, 4): the chassis's body's frame."""
    axes: Floats
    """Left, back and up as columns, in that frame."""
    wheels: list[WheelMotion]
    steering_wheels: list[WheelMotion] = field(default_factory=list)

    @property
    def spinning(self) -> list[WheelMotion]:
        return [*self.wheels, *self.steering_wheels]


def vehicle_motions(builder: ShotBuilder, recording: Recording) -> list[VehicleMotion]:
    """In scene units."""
    states, metres, vehicles = iter(recording.wheels.T), builder.samples.metres, []
    forks = {each.wheel: each.fork for each in wheel_followers(builder) if each.fork is not None}
    for entry in builder.shot.vehicles:
        poses = body_poses(builder, recording, entry.chassis)
        up = matrices.unit(np.array(entry.spec.up, float))
        left = matrices.unit(np.cross(up, np.array(entry.spec.forward, float)))
        axes = np.column_stack([left, np.cross(up, left), up])
        vehicles.append(vehicle := VehicleMotion(builder.nodes[entry.chassis], poses, axes, []))
        bodies: list[Any] = [wheel.body for wheel in entry.wheels]
        for body in bodies:
            cylinder: Any = builder.shot.bodies[body].collider
            own = body_poses(builder, recording, body)
            turn = matrices.unit(np.array(cylinder.rotation, float))
            axle = matrices.from_quaternions(turn)[:, 1]
            wheel = WheelMotion(
                builder.nodes[body],
                own,
                np.array(cylinder.offset) / metres,
                axle * np.sign((own[0, :3, :3] @ axle) @ (poses[0, :3, :3] @ left)),
                cylinder.shape.radius / metres,
                2 * cylinder.shape.half_height / metres,
                next(states),
                builder.samples.steps,
            )
            if wheel.node in forks:
                wheel = replace(wheel, poses=_Steering(vehicle, wheel, forks[wheel.node]).tilt())
            vehicle.wheels.append(wheel)
        for each in builder.followers:
            if isinstance(each, SteeringWheel) and each.chassis == vehicle.node:
                start = builder.samples.rigid[each.node][0]
                vehicle.steering_wheels.append(_steering_wheel_motion(vehicle, each, start))
    return vehicles


def wheel_followers(builder: ShotBuilder) -> list[WheelFollower]:
    return [each for each in builder.followers if isinstance(each, WheelFollower)]


def _steering_wheel_motion(
    vehicle: VehicleMotion, own: SteeringWheel, start: Floats
) -> WheelMotion:
    """It goes by the steered wheels, so it follows a path's driver too."""
    back = vehicle.poses[0, :3, :3] @ vehicle.axes[:, 1]
    ahead = -np.array([wheel.hubs[0] for wheel in vehicle.wheels]) @ back
    steers = np.array([wheel.states["steer"] for wheel in vehicle.wheels])
    ways = np.where(ahead < ahead.mean() - vehicle.wheels[0].radius, -1, 1)  # As on a forklift.
    states = np.zeros_like(vehicle.wheels[0].states)
    states["spin"] = own.ratio * ways @ steers / max(steers.any(axis=1).sum(), 1)
    turns = turns_about(own.column, states["spin"])
    turned = matrices.compose(turns, own.centre - turns @ own.centre)
    poses = vehicle.poses @ matrices.inverse(vehicle.poses[0]) @ turned @ start
    centre, axle = (own.centre - start[:3, 3]) @ start[:3, :3], own.column @ start[:3, :3]
    steps = vehicle.wheels[0].steps
    return WheelMotion(own.node, poses, centre, axle, own.radius, 0.0, states, steps)


def steered_poses(builder: ShotBuilder, vehicles: list[VehicleMotion]) -> dict[Node, Floats]:
    """(frames, 4, 4) for each wheel and follower, without its scale."""
    mounts = {wheel.node: (vehicle, wheel) for vehicle in vehicles for wheel in vehicle.spinning}
    poses = {node: wheel.poses for node, (_, wheel) in mounts.items()}
    for each in wheel_followers(builder):
        motion = _Steering(*mounts[each.wheel], each.fork).motion(each)
        poses[each.node] = motion @ builder.samples.rigid[each.node][0]
    return poses


class _Steering:
    """A wheel's turn about a line through its hub, as if the chassis had stayed where it starts."""

    def __init__(self, vehicle: VehicleMotion, wheel: WheelMotion, fork: Floats | None) -> None:
        self._chassis = vehicle.poses @ matrices.inverse(vehicle.poses[0])
        self._wheel = replace(wheel, poses=matrices.inverse(self._chassis) @ wheel.poses)
        self._axles = self._wheel.poses[:, :3, :3] @ wheel.axle
        up = vehicle.poses[0, :3, :3] @ vehicle.axes[:, 2]
        line = self._line = up if fork is None else fork
        across = self._axles - np.outer(self._axles @ line, line)
        angles = np.arctan2(np.cross(across[0], across) @ line, across @ across[0])
        self._turns = turns_about(line, angles)

    def motion(self, follower: WheelFollower) -> Floats:
        hubs = self._wheel.hubs
        rise = hubs - hubs[0]
        if follower.springs != "FREELY":
            rise = np.outer(rise @ self._line, self._line) * (follower.springs == "ALONG_FORK")
        return self._chassis @ matrices.compose(self._turns, hubs[0] + rise - self._turns @ hubs[0])

    def tilt(self) -> Floats:
        """The poses that keep the wheel in its fork. The solver steers about the vertical."""
        wanted, hubs = self._turns @ self._axles[0], self._wheel.hubs
        halfway = matrices.unit(self._axles + wanted)
        scalar = (self._axles * halfway).sum(axis=1, keepdims=True)
        tilts = matrices.from_quaternions(np.hstack([scalar, np.cross(self._axles, halfway)]))
        about_hub = matrices.compose(tilts, hubs - np.einsum("fij,fj->fi", tilts, hubs))
        return self._chassis @ about_hub @ self._wheel.poses
