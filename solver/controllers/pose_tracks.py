"""Animations as poses on every frame, and between frames wherever that is needed.

Two poses at the same frame are a cut. It is made at the start of the tick that reaches it, and what
follows the cut then stands for all of that tick.
"""

from __future__ import annotations

from ..algebra.vec import Pose, Spatial, clamp, point_of, pose_between, way_between
from ..compiling import Table, inline, kernel, record
from ..dynamics.state import Body
from .timeline import Timeline, within


@record
class PoseTracks:
    """A track is known by the first of its places. Its last pose is there again, a frame later."""

    poses: Table[Pose]
    frames: Table[float]
    """Of each pose."""
    places: Table[int]
    """Among the poses, for each whole frame of each track."""
    reached: int
    """The last frame whose cuts have been made."""


@inline
def centred(pose: Pose, body: Body) -> Pose:
    """That of its centre of mass."""
    return Pose(point_of(pose, body.centre), pose.rotation)


@kernel
def last_cut(pose_tracks: PoseTracks, track: int, start: int, end: int) -> int:
    """The frame of the last one after frame `start` and up to `end`; or 0."""
    for frame in range(end, start, -1):
        if pose_tracks.frames[pose_tracks.places[track + frame] - 1] == frame:
            return frame
    return 0


@kernel
def segment_at(pose_tracks: PoseTracks, timeline: Timeline, track: int, frame: float) -> int:
    """The first of the two poses that give the track then."""
    whole = within(timeline, frame)
    cut = last_cut(pose_tracks, track, whole, pose_tracks.reached)
    place = pose_tracks.places[track + (cut if cut else whole)]
    while whole + 1 < len(timeline.times) and pose_tracks.frames[place + 1] <= frame:
        place += 1
    return place


@kernel
def pose_at(pose_tracks: PoseTracks, timeline: Timeline, track: int, frame: float) -> Pose:
    place = segment_at(pose_tracks, timeline, track, frame)
    since = clamp(frame, 0.0, len(timeline.times) - 1) - pose_tracks.frames[place]
    if since == 0.0:
        return pose_tracks.poses[place]
    share = since / (pose_tracks.frames[place + 1] - pose_tracks.frames[place])
    return pose_between(pose_tracks.poses[place], pose_tracks.poses[place + 1], share)


@kernel
def velocity_per_frame(
    pose_tracks: PoseTracks, timeline: Timeline, track: int, frame: float, body: Body
) -> Spatial:
    """How far the body's centre goes and turns in a frame, at the speed that it has then."""
    place = segment_at(pose_tracks, timeline, track, frame)
    way = way_between(
        centred(pose_tracks.poses[place], body), centred(pose_tracks.poses[place + 1], body)
    )
    return way * (1.0 / (pose_tracks.frames[place + 1] - pose_tracks.frames[place]))
