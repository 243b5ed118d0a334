"""A shot, played tick by tick into a world."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterator, Sequence

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import Floats
from ..algebra.errors import BlownUp, naming
from ..controllers.playback import Playback, hold_first_frame, play_until, settle_first_frame
from ..controllers.pre_roll import pre_rolling
from ..controllers.starting_velocities import StartingVelocities
from ..controllers.timeline import SAME_TIME, frame_at, frames_until
from ..rigs.vehicles.vehicle import CONTROLS, Vehicle3
from ..world.world3 import World3
from .characters import Characters
from .deformations import Deformations
from .force_fields.tables import add_forces
from .motions import Motions
from .ragdolls.limbs import Limbs
from .ragdolls.tables import add_ragdolls
from .recorder import Recorder
from .recording import Recording, State
from .shot import Shot, ShotVehicle, Track
from .timeline import FrameTimes
from .tracks import add_glue, add_tracks


def world_of(shot: Shot) -> World3:
    """The shot's first frame, without its motions, tracks, rigs and vehicles."""
    *_, world = build_world_stepwise(shot)
    return world


def build_world_stepwise(shot: Shot) -> Iterator[World3]:
    """The same, given again after each body and joint, for a caller that must not wait long."""
    world = World3(settings=shot.settings, plane=shot.plane)
    for each in shot.bodies:
        world.add(
            each.collider, each.body, position=each.position, rotation=each.rotation, name=each.name
        )
        yield world
    for joint in shot.joints:
        world.add_joint(joint)
        yield world
    for a, b in shot.ignored_pairs:
        world.ignore_collisions(a, b)
    yield world


def _mounted(record: ShotVehicle, world: World3, times: Floats) -> Vehicle3:
    vehicle = Vehicle3(world, record.chassis, record.wheels, record.spec)
    with naming(vehicle.label, vehicle.chassis.name):
        given = np.zeros((0, 2)) if record.marks is None else record.marks
        frames, shares = checks.finite_array(given, "marks", (-1, 2)).T
    # Beyond the shot's ends, time runs on as it does there.
    after = np.maximum(frames - len(times) + 1, 0) * np.diff(times[-2:]).sum()
    seconds = np.interp(frames, np.arange(len(times)), times) + after
    vehicle.follow(record.route, marks=np.column_stack([seconds, shares]))
    for name in CONTROLS:
        setattr(vehicle, name, getattr(record, name))
    return vehicle


class Run:
    """Setting one up checks the whole shot."""

    def __init__(
        self, shot: Shot, world: World3 | None = None, between: Sequence[float] = ()
    ) -> None:
        """`world` is the shot's own, if that has been made. The moments `between` frames are
        played and recorded as frames too, which changes no motion."""
        self.clock, self.shot, self._play = FrameTimes(shot), shot, Playback()
        self.world = world = world or world_of(shot)
        self.core, play, limbs = world.core, self._play, Limbs(shot, world)
        self.clock.write(play.timeline)
        self.vehicles = [_mounted(vehicle, world, self.clock.times) for vehicle in shot.vehicles]
        self.motions = Motions(shot, world, limbs, self.clock, play)
        self._deformations = Deformations(shot, world, play.meshes)
        if shot.fields or shot.blasts:
            add_forces(shot, world, play.forces)
        self._track_firsts = add_tracks(shot, world, self.vehicles, play.keys)
        if len(limbs):
            add_ragdolls(shot, world, limbs, self.motions, play.ragdolls)
        self._characters = Characters(shot, world, limbs, self.motions, play.character_tracks)
        add_glue(shot, world, play.keys)
        play.cuts.marks.fill(world.body_count)
        self._limbs, self._has_begun = limbs, False
        frames = np.arange(shot.frame_count, dtype=float)
        self.moments = np.union1d(frames, between)
        self._times = np.interp(self.moments, frames, self.clock.times)
        self._recorder = Recorder(shot, self.core, play, self.moments, self._times)

    def first_frame(self) -> World3:
        """The world with the first frame's keys applied."""
        if not self._has_begun:
            self._deformations.load(0.0, 0.0)
            hold_first_frame(self.core, self._play)
            self.world.prepare()
            self._has_begun = True
        return self.world

    def starting_velocities(self) -> StartingVelocities:
        """Call after `first_frame`."""
        follow = dict(zip(self._limbs.body.tolist(), self._limbs.follow[0].tolist(), strict=True))
        bodies = [each.body for each in self.shot.bodies]
        return StartingVelocities(
            self.core, bodies, follow, self._limbs.parents, self.motions.led_velocities
        )

    def frames(self, before_start: Callable[[], None] = lambda: None) -> Generator[int]:
        """Yields how many are finished, which is none during the pre-roll."""
        self.first_frame()
        starting = self.starting_velocities()
        if self.shot.pre_roll:
            yield from self._pre_roll()
        starting.share()
        before_start()
        play, tick = self._play, self.world.tick_length
        for frame, time in enumerate(self._times.tolist()):
            if self._deformations:
                start = frame_at(play.timeline, play.ticks * tick)
                self._deformations.load(start - 1e-6, frame_at(play.timeline, time + tick))
            play_until(self.core, play, float(self.moments[frame]))
            self._check_range(frame)
            self._recorder.take(frame)
            yield frame + 1

    @property
    def states(self) -> Floats:
        """Each body's `State` on the last finished frame."""
        return self._play.frame.activities.array

    def last_key_read(self, frame: int) -> int:
        """The last frame whose keys have acted once this one is finished. A tick may end after
        the frame, and in slow motion several frames after it."""
        tick = self.world.tick_length
        middle = (math.ceil((self.clock.times[frame] - SAME_TIME) / tick) - 0.5) * tick
        following = frames_until(self._play.timeline, middle + SAME_TIME)
        return min(max(following, frame), self.shot.frame_count - 1)

    def rewrite(self, track: Track, frame: int, numbers: Floats) -> None:
        """Change one of the shot's tracks of a body or a vehicle from a frame on, as the run goes.
        If no changed key has been read yet, it is the run that the changed shot would give."""
        track.values[frame : frame + len(numbers)] = numbers
        played = self._play.keys.values.array[self._track_firsts[track] :, 0]
        played[frame : frame + len(numbers)] = numbers

    def _check_range(self, frame: int) -> None:
        try:
            self.world.check_range()
        except BlownUp as error:
            whole = math.ceil(self.moments[frame])
            raise BlownUp(error.label, error.body, whole, self.recording(frame)) from None

    def _pre_roll(self) -> Generator[int]:
        world, is_moving = self.world, True
        with pre_rolling(self.core):
            while is_moving and world.time < self.shot.pre_roll - SAME_TIME:
                until = min(world.time + 1 / self.clock.rate, self.shot.pre_roll)
                is_moving = self.settle_until(max(until, world.time + 2 * SAME_TIME))
                yield 0

    def settle_until(self, time: float) -> bool:
        """Go on with all animation held on the first frame. Returns whether anything moves."""
        is_moving = settle_first_frame(self.core, self._play, time)
        self._check_range(0)
        return is_moving

    def recording(self, frames: int) -> Recording:
        poses = self._recorder.positions[:frames], self._recorder.rotations[:frames]
        if len(self.moments) > self.shot.frame_count:
            self._overwrite_between(*poses)
        else:
            self.motions.overwrite(*poses)
        if self.shot.characters:
            absent = self._recorder.states[:frames] == State.ABSENT
            self._characters.overwrite(*poses, self.moments[:frames], absent)
        return self._recorder.recording(frames)

    def _overwrite_between(self, positions: Floats, turns: Floats) -> None:
        """What the motions change on whole frames is blended between them."""
        before, shares = np.divmod(self.moments[: len(positions)], 1)
        rows = np.flatnonzero(shares == 0)
        places, facings = positions[rows], turns[rows]
        self.motions.overwrite(places, facings)
        changes = np.r_[
            (places - positions[rows]).T, rotations.turn_between(turns[rows].T, facings.T)
        ]
        start, end = (
            changes[..., np.minimum(before.astype(int) + n, len(rows) - 1)] for n in (0, 1)
        )
        change = start + shares * (end - start)
        positions += change[:3].T
        turns[:] = rotations.turned(turns.T, change[3:]).T
        positions[rows], turns[rows] = places, facings
