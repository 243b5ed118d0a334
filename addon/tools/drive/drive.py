"""One drive: the scene's own run, in which a vehicle's controls are decided as it goes."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object

from ....solver import PhysicsError, Recording, Track, wait_until_compiled
from ....solver.algebra.arrays import Floats
from ....solver.shots.run import Run
from ...authoring.vehicles.model import axes_of, check_vehicle
from ...bake.artist_state.retimed import check_not_retimed
from ...bake.pipeline import prepare, simulation_error
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.evaluation import keeping_unkeyed, refresh_frame, scene_of, without_preview
from ...blender.scene_settings import baked_frames
from ...blender.splicing import spliced
from ...blender.time_slicing import Steps, run_to_end
from ...capture.locks import check_unlocked
from ...capture.nodes import Node
from ...capture.samples import spread_setting
from ...capture.shot_builder import ShotBuilder
from ...properties.access import tumble_of
from ..setting_keys import check_keyable, write_curves
from .keyboard import KEYS, Handling, Keyboard


@dataclass(frozen=True)
class DriveReport:
    frames: range
    """Those that were driven, from the one on which it began."""
    keys: int
    """How many the controls that it changed now have."""
    recording: Recording
    """Up to the last of those frames. A bake will give the same."""


def drive(chassis: Object, keys: Iterable[str], *, frame: int | None = None) -> DriveReport:
    """Drive a vehicle from a frame, by default this one, and key its controls.

    `keys` names those that are held on each frame, as in `["UP"] * 48 + ["UP LEFT"] * 24`. They are
    UP, DOWN, LEFT, RIGHT and SPACE. The drive ends with them, or on the scene's last frame.
    """
    wait_until_compiled()
    run = run_to_end(begin_drive(chassis, frame))
    for held in keys:
        pressed = set(str(held).split())
        if isinstance(keys, str) or not pressed <= set(KEYS):
            raise SceneError(
                f'Cannot drive with "{held}". Give a list that names, for each frame, any of '
                + ", ".join(KEYS)
            )
        run.advance(pressed)
        if run.is_over:
            break
    with without_preview():
        return run.write_keys()


def begin_drive(chassis: Object, frame: int | None = None) -> "Steps[Drive]":
    """Read the scene as a bake would, and simulate up to the frame. Nothing is changed."""
    check_vehicle(chassis)
    scene = scene_of(chassis)
    frames, frame = baked_frames(scene), scene.frame_current if frame is None else frame
    if not (isinstance(frame, int | np.integer) and frame < frames[-1]):
        raise SceneError(
            f'"{chassis.name}" cannot be driven from frame {frame!r}, as the bake ends on frame '
            f"{frames[-1]}. Start on an earlier one",
            chassis,
        )
    if tumble_of(scene).use_loop:
        raise SceneError(f'The scene "{scene.name}" loops, which a drive cannot. Turn Loop off')
    check_unlocked(scene, [chassis])
    check_not_retimed(scene, "driven")
    with keeping_unkeyed():
        builder = yield from prepare.steps(scene)
    run = Drive(chassis, builder, max(int(frame), frames.start))
    yield from run.reach_start()
    return run


class Drive:
    """It refers to objects, so it must not outlive an undo or a file."""

    def __init__(self, chassis: Object, builder: ShotBuilder, frame: int) -> None:
        self.chassis, self.builder, self._samples = chassis, builder, builder.samples
        self.start = self.frame = frame
        index = self._index = _vehicle_index(builder, chassis)
        vehicle, steps = builder.shot.vehicles[index], self._samples.steps
        self._axes = axes_of(chassis)
        self.hubs = np.array([self._hub(wheel.body) for wheel in vehicle.wheels])
        """(wheels, 3): forward, left and up from the chassis's origin, in metres."""
        names = ["throttle", "brake", "handbrake", *["steering"] * (builder.plane is None)]
        switches = ["follow_path"] * (vehicle.route is not None)
        check_keyable(chassis, [_control_path(name) for name in names + switches])
        self._played = {
            name: self._samples.setting(chassis, _control_path(name))[::steps]
            for name in names + switches
        }
        self._decided = place = self._samples.frames.index(frame)
        """The place among the scene's frames of the last whose controls are known."""
        starts = {name: played[place] for name, played in self._played.items()}
        if not place or starts.get("follow_path"):  # These have not acted yet.
            starts |= {name: 0.0 for name in ("throttle", "steering") if name in starts}
        starts |= dict.fromkeys(switches, False)
        self._values = {name: self._spliced(name, [starts[name]])[1] for name in starts}
        for name, values in self._values.items():
            values[place:] = starts[name]
        grip = vehicle.spec.grip * float(np.linalg.norm(builder.shot.settings.gravity))
        max_steer = 0.0 if vehicle.spec.tracked else vehicle.spec.max_steer
        handling = Handling(float(np.ptp(self.hubs[:, 0])), grip, max_steer)
        self._keyboard = Keyboard(handling, {name: float(starts[name]) for name in names})
        self._tracks = {name: Track("vehicle", index, name, self._spread(name)) for name in starts}
        self._run = self._new_run()
        self._frames, self._done = self._run.frames(), 0

    @property
    def is_over(self) -> bool:
        return self.frame == self._samples.frames[-1]

    @property
    def velocity(self) -> Floats:
        """Forward, left and up in m/s, over what its wheels stand on, which may be a ferry."""
        vehicle, entities = self._run.vehicles[self._index], self._run.world.entities
        wheels = vehicle.wheel_states
        ground = int(wheels["ground"][wheels["load"].argmax()])
        passing = vehicle.chassis.velocity - (entities[ground].velocity if ground >= 0 else 0.0)
        own = self._axes @ (passing @ matrices.from_quaternions(vehicle.chassis.rotation))
        if not self._run.clock.times[self._done - 1]:  # The first tick gives it its Start Speed.
            own[0] += self.builder.shot.vehicles[self._index].spec.start_speed
        return own

    def recording(self) -> Recording:
        return self._run.recording(self._done)

    def pose_in(self, recording: Recording) -> Floats:
        """(4, 4): on its last frame, amid the hubs, with forward, left and up for its axes."""
        body = self.builder.indices[Node(self.chassis)]
        turn = matrices.from_quaternions(recording.rotations[-1, body]) @ self._axes.T
        middle = recording.positions[-1, body] + turn @ self.hubs.mean(axis=0)
        return matrices.compose(turn, middle / self._samples.metres)

    def reach_start(self) -> Steps[None]:
        last = self._samples.index_of(self.start)
        while self._done <= last:
            self._take_frame(())
            yield

    def advance(self, pressed: Container[str]) -> None:
        """By one of the scene's frames, with these keys held."""
        self.frame += 1
        while self._done <= self._samples.index_of(self.frame):
            self._take_frame(pressed)

    def write_keys(self) -> DriveReport:
        driven = slice(self._samples.frames.index(self.start), self._decided + 1)
        curves = [
            self._spliced(name, values[driven])[0]
            for name, values in self._values.items()
            if self.frame > self.start and (values[driven] != self._played[name][driven]).any()
        ]
        if curves:
            write_curves(self.chassis, curves)
            refresh_frame(scene_of(self.chassis))
        count = sum(len(curve.keys) for curve in curves)
        return DriveReport(range(self.start, self.frame + 1), count, self.recording())

    def _take_frame(self, pressed: Container[str]) -> None:
        """One of the shot's. The controls are first decided as far ahead as its ticks will read."""
        steps, times = self._samples.steps, self._run.clock.times
        while self._decided * steps < self._run.last_key_read(self._done):
            row, self._decided = self._decided * steps, self._decided + 1
            ahead, aside, _ = self.velocity.tolist()
            seconds = float(times[row + steps] - times[row])
            for name, value in self._keyboard.step(pressed, seconds, ahead, aside).items():
                self._values[name][self._decided] = value
                span = slice(self._decided - 1, self._decided + 1)
                self._run.rewrite(self._tracks[name], row, self._spread(name, span))
        try:
            self._done = next(self._frames)
        except PhysicsError as error:
            raise simulation_error(self.builder, error) from None

    def _spliced(self, name: str, values: Any) -> tuple[Any, Floats]:
        frames, played = self._samples.frames, self._played[name]
        return spliced(self.chassis, _control_path(name), frames, played, self.start, values)

    def _spread(self, name: str, span: slice = slice(None)) -> Floats:
        return spread_setting(_control_path(name), self._values[name][span], self._samples.steps)

    def _new_run(self) -> Run:
        shot, own = self.builder.shot, {("vehicle", self._index, name) for name in self._tracks}
        tracks = [
            each for each in shot.tracks if (each.target, each.index, each.setting) not in own
        ]
        vehicles = list(shot.vehicles)
        starts = {name: values[0].item() for name, values in self._values.items()}
        vehicles[self._index] = replace(vehicles[self._index], **starts)
        self.builder.run = None
        return Run(replace(shot, vehicles=vehicles, tracks=[*tracks, *self._tracks.values()]))

    def _hub(self, body: Any) -> Floats:
        wheel, chassis = map(self._samples.start, (self.builder.nodes[body], Node(self.chassis)))
        offset = np.array(self.builder.collider_and_body(body)[0].offset)
        return self._axes @ matrices.transform(matrices.inverse(chassis) @ wheel, offset)


def _vehicle_index(builder: ShotBuilder, chassis: Object) -> int:
    for index, vehicle in enumerate(builder.shot.vehicles):
        if builder.nodes[vehicle.chassis].obj == chassis:
            return index
    raise SceneError(
        f'A bake would leave "{chassis.name}" out. Make it an active body, and select it if '
        "Selected Only is on",
        chassis,
    )


def _control_path(name: str) -> str:
    return f"tumble.vehicle.{name}"
