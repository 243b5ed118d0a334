"""A body's animation as one list of poses, on frames and between them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.errors import PhysicsError
from ..algebra.vectors import length
from ..controllers.pose_tracks import PoseTracks
from .shot import Motion

_LONGEST_STEP = 0.21
"""In seconds of playback. Cuts that are no farther apart are a stepped animation."""
_HELD = 1e-5
"""In metres and radians."""


class PoseTrack(NamedTuple):
    frames: Floats
    """They never fall. Where two are the same, it cuts from the first pose to the second."""
    poses: Floats
    """(n, 7)"""

    @property
    def is_own(self) -> Flags:
        """Which poses are those that whole frames show."""
        return (self.frames % 1 == 0) & np.append(np.diff(self.frames) > 0, True)

    @property
    def cuts(self) -> Ints:
        return self.frames[1:][np.diff(self.frames) == 0].astype(int)

    @property
    def are_held(self) -> Flags:
        """For each cut, whether it stood still since the frame before."""
        arrivals = self.poses[:-1][np.diff(self.frames) == 0]
        start, end = self.poses[self.is_own][self.cuts - 1].T, arrivals.T
        turns = rotations.turn_between(start[3:], end[3:])
        return length(end[:3] - start[:3]) + length(turns) < _HELD

    def only_between(self, wanted: Flags) -> PoseTrack:
        """With more poses only where the frames on both sides are wanted."""
        after = np.ceil(self.frames).astype(int)
        kept = self.is_own | (wanted[after] & wanted[after - 1])
        return PoseTrack(self.frames[kept], self.poses[kept])

    def with_cuts(self, frames: Ints) -> PoseTrack:
        """Where there is none yet, one to the pose that it arrives at."""
        is_new = np.isin(self.frames, np.setdiff1d(frames, self.cuts))
        return PoseTrack(self.frames.repeat(1 + is_new), self.poses.repeat(1 + is_new, 0))

    def write(self, pose_tracks: PoseTracks) -> int:
        first = pose_tracks.poses.extend(np.concatenate([self.poses, self.poses[-1:]]))
        pose_tracks.frames.extend(np.append(self.frames, self.frames[-1] + 1))
        return pose_tracks.places.extend(first + self.is_own.nonzero()[0])


def pose_track_of(motion: Motion, count: int) -> PoseTrack:
    """Checked, for a shot of that many frames."""
    positions = checks.coordinates(motion.positions, "its motion's positions", (count, 3))
    turns = checks.finite_array(motion.rotations, "its motion's rotations", (count, 4))
    rows = np.c_[np.arange(count), positions, turns]
    if motion.between is not None:
        between = checks.coordinates(motion.between, "its motion's between", (-1, 8))
        if (np.diff(between[:, 0], prepend=0.0) <= 0).any() or (between[:, 0] > count - 1).any():
            raise PhysicsError(
                f"the frames of its motion's between must rise, from above 0 to at most {count - 1}"
            )
        rows = np.concatenate([between, rows])
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
    sizes = length(rows[:, 4:].T)
    if sizes.min() < 1e-12:
        raise PhysicsError("its motion's rotations must not be zero")
    return PoseTrack(rows[:, 0], np.c_[rows[:, 1:4], rows[:, 4:] / sizes[:, None]])


def are_steps(cuts: Ints, frame_rate: float) -> Flags:
    """For the frames of one body's cuts."""
    close = np.diff(cuts, prepend=-np.inf, append=np.inf) <= _LONGEST_STEP * frame_rate
    return close[:-1] | close[1:]
