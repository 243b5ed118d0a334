"""Check a shot's motions, and lay them out for playing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import IDENTITY, ZERO, Floats
from ..algebra.errors import naming
from ..algebra.vec import STILL, Spatial
from ..controllers.motions import animated_way, give_parent
from ..controllers.playback import Playback
from ..controllers.timeline import SAME_TIME
from ..world.entity import Entity
from ..world.world3 import World3
from .pose_tracks import PoseTrack, are_steps, pose_track_of
from .ragdolls.limbs import Limbs
from .shot import Motion, Shot
from .timeline import FrameTimes

_FAR_FROM_LED = 0.5
"""A follow that is 1 on the frame after one below this has not risen but jumped, which is a cut."""


class Motions:
    """`followed` and `places` are (body, frame), over the bodies with a motion."""

    def __init__(
        self, shot: Shot, world: World3, limbs: Limbs, clock: FrameTimes, play: Playback
    ) -> None:
        self._world, self.clock, self._play, frames = world, clock, play, shot.frame_count
        moved = [
            pair
            for pair in zip(_motions(shot, world, limbs), world.entities, strict=True)
            if pair[0]
        ]
        self.entities = [entity for _, entity in moved]
        self.columns = {entity.index: column for column, entity in enumerate(self.entities)}
        self._tracks: dict[int, PoseTrack] = {}
        tables, cuts = play.motions, list[tuple[int, int, int, int, bool]]()
        tables.followed.fill(len(moved) * frames)
        self.followed = tables.followed.array.reshape(-1, frames)
        follows = dict(zip(limbs.body.tolist(), limbs.follow.T, strict=True))
        for column, (motion, entity) in enumerate(moved):
            assert motion is not None
            with naming(entity.label, entity.name):
                self._read(column, motion, entity)
            follow = follows.get(entity.index, self.followed[column] * 1.0)
            track, led = self._tracks[entity.index].only_between(follow > 0), tables.bodies.append()
            if motion.return_time == 0:
                returns = (follow[1:] >= 1) & (follow[:-1] < _FAR_FROM_LED)
                track = track.with_cuts(1 + returns.nonzero()[0])
            led.body, led.first = entity.index, track.write(tables.pose_tracks)
            led.return_time = -1.0 if motion.return_time is None else motion.return_time
            if entity.index in limbs.parents:
                give_parent(world.core.state, led, limbs.parents[entity.index])
            if len(jumps := track.cuts):
                # A belt that moves and jumps back must not take its load back with it.
                stepped = are_steps(jumps, clock.rate) & track.are_held
                steps = zip(jumps.tolist(), stepped.tolist(), strict=True)
                cuts += [(frame, led.body, led.first, column, is_step) for frame, is_step in steps]
        for each in sorted(cuts):
            cut = play.cuts.cuts.append()
            cut.frame, cut.body, cut.track, cut.motion, cut.is_step = each
        depths = {body: len(limbs.ancestors(body, len(shot.bodies))) for body in limbs.parents}
        self._parents = {
            body: limbs.parents[body] for body in sorted(depths, key=depths.__getitem__)
        }
        self._starts = {body: self._start_of(body) for body in self._parents.values()}
        self.places = tables.pose_tracks.places.array.reshape(-1, frames)
        self.poses, self.frames = tables.pose_tracks.poses.array, tables.pose_tracks.frames.array

    def _read(self, column: int, motion: Motion, entity: Entity) -> None:
        frames = len(self.clock.times)
        self._tracks[entity.index] = pose_track_of(motion, frames)
        if motion.return_time is not None:
            checks.number(motion.return_time, "its motion's return_time", 0)
        self.followed[column] = True
        if motion.followed is not None:
            flags = checks.finite_array(motion.followed, "its motion's followed", (frames,))
            self.followed[column] = (flags != 0) | (entity.mass == 0) | entity.kinematic

    def pose_track(self, index: int) -> PoseTrack:
        """Of a body's origin, animated or not."""
        if index in self._tracks:
            return self._tracks[index]
        count = len(self.clock.times)
        return PoseTrack(np.arange(count, dtype=float), np.tile(self._start_of(index), (count, 1)))

    def _start_of(self, index: int) -> Floats:
        if index < 0:
            return np.append(ZERO, IDENTITY)
        return np.append(self._world.entity(index).position, self._world.entity(index).rotation)

    def starting_velocity(self, index: int) -> Spatial:
        """That of a body's animation, as time starts."""
        running = self.clock.scales[:-1].nonzero()[0]
        if index not in self.columns or not len(running):
            return STILL
        frame, tables = int(running[0]), self._play.motions
        track = tables.bodies[self.columns[index]]
        way = animated_way(self._world.core.state, tables, track, self._play.timeline, frame)
        return way * float(self.clock.rate / self.clock.scales[frame])

    def led_velocities(self) -> dict[int, Spatial]:
        """Of the bodies that their animation leads away from the first frame."""
        led = self.followed[:, :2].all(1)
        return {i: self.starting_velocity(i) for i, column in self.columns.items() if led[column]}

    def overwrite(self, positions: Floats, turns: Floats) -> None:
        """Followed frames of a recording (frame, body, ...) are the animation's, exactly."""
        frames, times = np.arange(len(positions)), self.clock.times
        last = np.maximum.accumulate(np.where(self.followed[:, frames], frames, -1), 1)
        # While time stands still, what was let go stays where it was last led.
        column, frame = ((last >= 0) & (times[frames] - times[last] <= SAME_TIME)).nonzero()
        poses = self.poses[self.places[column, last[column, frame]]]
        body = np.array(list(self.columns), int)[column]
        positions[frame, body], turns[frame, body] = poses[:, :3], poses[:, 3:]
        for rider, parent in self._parents.items():
            own, start = frame[body == rider], self._starts[parent][:, None]
            turn = rotations.multiply(turns[own, parent].T, rotations.inverse(start[3:]))
            arm = rotations.rotate(turn, positions[own, rider].T - start[:3])
            positions[own, rider] = positions[own, parent] + arm.T
            turns[own, rider] = rotations.multiply(turn, turns[own, rider].T).T


def _motions(shot: Shot, world: World3, limbs: Limbs) -> list[Motion | None]:
    """Each body's. A limb is led where its follow is 1."""
    motions = [body.motion for body in shot.bodies]
    for index, followed in zip(limbs.body, limbs.follow.T >= 1, strict=True):
        motion, entity = motions[index], world.entity(index)
        if motion is not None:
            motions[index] = replace(motion, followed=followed, return_time=0.0)
        elif followed.any() or index in limbs.parents:
            held = np.ones((len(followed), 1))
            motions[index] = Motion(held * entity.position, held * entity.rotation, followed)
    return motions
