"""Check a shot's motions, and lay them out for playing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats
from ..algebra.conversion import array_of
from ..algebra.errors import naming
from ..algebra.vec import STILL, Spatial
from ..controllers.playback import Playback
from ..controllers.pose_tracks import way_at
from ..controllers.timeline import SAME_TIME
from ..dynamics.bodies import origin_of
from ..world.entity import Entity
from ..world.world3 import World3
from .pose_tracks import PoseTrack, are_steps, pose_track_of
from .ragdolls import Limbs
from .shot import Motion, Shot
from .timeline import Clock

_FAR_FROM_LED = 0.5
"""A follow that is 1 on the frame after one below this has not risen but jumped, which is a cut."""


class Motions:
    """`followed` and `places` are (body, frame), over the bodies with a motion."""

    def __init__(
        self, shot: Shot, world: World3, limbs: Limbs, clock: Clock, play: Playback
    ) -> None:
        self._world, self.clock, self._play, frames = world, clock, play, shot.frame_count
        moved = [
            pair
            for pair in zip(_motions(shot, world, limbs), world.entities, strict=True)
            if pair[0]
        ]
        self.entities = [entity for _, entity in moved]
        self._columns = {entity.index: column for column, entity in enumerate(self.entities)}
        self._paths: dict[int, PoseTrack] = {}
        leads, cuts = play.motions, list[tuple[int, int, int, bool]]()
        leads.followed.fill(len(moved) * frames)
        self.followed = leads.followed.array.reshape(-1, frames)
        follows = dict(zip(limbs.body.tolist(), limbs.follow.T, strict=True))
        for column, (motion, entity) in enumerate(moved):
            assert motion is not None
            with naming(entity.label, entity.name):
                self._read(column, motion, entity)
            follow = follows.get(entity.index, self.followed[column] * 1.0)
            path, led = self._paths[entity.index].only_between(follow > 0), leads.bodies.append()
            if motion.return_time == 0:
                returns = (follow[1:] >= 1) & (follow[:-1] < _FAR_FROM_LED)
                path = path.with_cuts(1 + returns.nonzero()[0])
            led.body, led.first = entity.index, path.write(leads.pose_tracks)
            led.return_time = -1.0 if motion.return_time is None else motion.return_time
            if len(jumps := path.cuts):
                # A belt that moves and jumps back must not take its load back with it.
                stepped = are_steps(jumps, clock.rate) & path.are_held
                steps = zip(jumps.tolist(), stepped.tolist(), strict=True)
                cuts += [(frame, led.body, led.first, is_step) for frame, is_step in steps]
        for each in sorted(cuts):
            cut = play.cuts.cuts.append()
            cut.frame, cut.body, cut.track, cut.is_step = each
        self.places = leads.pose_tracks.places.array.reshape(-1, frames)
        self.poses, self.frames = leads.pose_tracks.poses.array, leads.pose_tracks.frames.array

    def _read(self, column: int, motion: Motion, entity: Entity) -> None:
        frames = len(self.clock.times)
        self._paths[entity.index] = pose_track_of(motion, frames)
        if motion.return_time is not None:
            checks.number(motion.return_time, "its motion's return_time", 0)
        self.followed[column] = True
        if motion.followed is not None:
            flags = checks.finite_array(motion.followed, "its motion's followed", (frames,))
            self.followed[column] = (flags != 0) | (entity.mass == 0) | entity.kinematic

    def path_of(self, index: int) -> PoseTrack:
        """Of a body's origin, animated or not."""
        if index in self._paths:
            return self._paths[index]
        body, count = self._world._registry.state.bodies[index], len(self.clock.times)
        pose = np.append(array_of(origin_of(body)), array_of(body.rotation))
        return PoseTrack(np.arange(count, dtype=float), np.tile(pose, (count, 1)))

    def starting_velocity(self, index: int) -> Spatial:
        """That of a body's animation, as time starts."""
        running = self.clock.scales[:-1].nonzero()[0]
        if index not in self._columns or not len(running):
            return STILL
        frame, leads = int(running[0]), self._play.motions
        path, body = leads.bodies[self._columns[index]].first, self._world._entities[index]._row
        way = way_at(leads.pose_tracks, self._play.timeline, path, float(frame), body)
        return way * float(self.clock.rate / self.clock.scales[frame])

    def led_velocities(self) -> dict[int, Spatial]:
        """Of the bodies that their animation leads away from the first frame."""
        led = self.followed[:, :2].all(1)
        return {i: self.starting_velocity(i) for i, column in self._columns.items() if led[column]}

    def overwrite(self, positions: Floats, turns: Floats) -> None:
        """Followed frames of a recording (frame, body, ...) are the animation's, exactly."""
        frames, times = np.arange(len(positions)), self.clock.times
        last = np.maximum.accumulate(np.where(self.followed[:, frames], frames, -1), 1)
        # While time stands still, what was let go stays where it was last led.
        column, frame = ((last >= 0) & (times[frames] - times[last] <= SAME_TIME)).nonzero()
        poses = self.poses[self.places[column, last[column, frame]]]
        body = np.array(list(self._columns), int)[column]
        positions[frame, body], turns[frame, body] = poses[:, :3], poses[:, 3:]


def _motions(shot: Shot, world: World3, limbs: Limbs) -> list[Motion | None]:
    """Each body's. A limb is led where its follow is 1."""
    motions = [body.motion for body in shot.bodies]
    for index, followed in zip(limbs.body, limbs.follow.T >= 1, strict=True):
        motion, entity = motions[index], world._entities[index]
        if motion is not None:
            motions[index] = replace(motion, followed=followed, return_time=0.0)
        elif followed.any():
            held = np.ones((len(followed), 1))
            motions[index] = Motion(held * entity.position, held * entity.rotation, followed)
    return motions
