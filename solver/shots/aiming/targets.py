"""Judge how a run ends against an aim."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...algebra import checks, rotations
from ...algebra.arrays import Floats
from ...algebra.errors import PhysicsError
from ...algebra.vectors import TINY, dot, length
from ...shapes.shapes2 import Circle
from ...shapes.shapes3 import Sphere
from ...world.body_arrays import BodyProperties
from ..recording import Recording, State
from ..shot import Shot
from .records import Aim, Ending
from .throws import knobs_of, members_of, rig_of, vehicle_of

# The default tolerance in metres, and the angle that still counts as the right way up.
_BODY, _RAGDOLL, _VEHICLE = (0.02, math.radians(8)), (0.18, math.radians(40)), (0.5, 0.5)
_MARGIN = 0.9
"""Of the tolerance, so that a hit is still one once its keys have been thinned out."""
_EXCESS = 2.0
"""In m/s: the change that it is worth to bring a ball from its tolerance to its mark."""
_COASTING = 0.3
"""In seconds: what still moves is taken to be as much farther off as it goes in this time."""


class Score(NamedTuple):
    ending: Ending
    error: Floats
    """From the mark to where it ends."""
    guide: float
    """Falls as its path or its end comes nearer, however it is turned."""
    miss: float
    """The same, with the wrong way up counted as a wide miss."""
    excess: float
    """What a hit that could be nearer costs, in m/s of change."""


class Target:
    """A checked aim."""

    def __init__(self, shot: Shot, aim: Aim, bodies: BodyProperties, up: Floats) -> None:
        self.body, self.members, self._up = aim.body, members_of(shot, aim.body), up
        self.knobs = knobs_of(shot, aim.body, bodies)
        self.position = checks.vector(aim.position, "its target")
        self._own_up = None if aim.up is None else checks.direction(aim.up, "up")
        vehicle, rig = vehicle_of(shot, aim.body), rig_of(shot, aim.body)
        usual, self._angle = _VEHICLE if vehicle else _RAGDOLL if rig else _BODY
        tolerance = usual if aim.tolerance is None else aim.tolerance
        self.tolerance = self._wanted = checks.positive(tolerance, "tolerance")
        collider = shot.bodies[aim.body].collider
        if aim.tolerance is None and collider and isinstance(collider.shape, Sphere | Circle):
            # A ball rolls on to the side of whatever catches it.
            self.tolerance = max(usual, 2 * collider.shape.radius)
        if aim.moment not in ("auto", "rest", "landing"):
            raise PhysicsError(f'moment must be "auto", "rest" or "landing", not {aim.moment!r}')
        self.lands = aim.moment == "landing" or (aim.moment == "auto" and vehicle is not None)
        start = np.array(shot.bodies[aim.body].position, float)
        offset = float(length(bodies.center_of_mass[:, aim.body] - start))
        self.reach = float(bodies.reach[aim.body]) * (2 if rig else 1) + offset
        self.span = float(length(self.position - start)) + 2 * self.reach
        """The size of the whole throw."""
        self.first_frame = self.knobs[0].throw.frame
        self._last_key = max([self.first_frame, *_changes(shot, self.members)])
        self._is_vehicle = vehicle is not None
        self._depth = np.array(
            [shot.plane is not None and axis not in shot.plane for axis in "XYZ"]
        )

    def is_over(self, states: Floats, frame: int) -> bool:
        """Whether it has come to rest, going by a frame's states."""
        return frame > self._last_key + 1 and (states[self.members] != State.AWAKE).all()

    def score(self, recording: Recording) -> Score:
        path = recording.positions[:, self.body]
        frame, speed = len(path) - 1.0, 0.0
        if self.lands:
            frame = self._landing(recording)
        elif len(path) > 1 and recording.states[-1, self.body] == State.AWAKE:
            moves = np.diff(recording.positions[-2:, self.members], axis=0)[0]
            speed = float(length(moves.T).mean() / (np.diff(recording.times[-2:])[0] + TINY))
        last = int(frame)
        end = path[last] + (frame - last) * (path[min(last + 1, len(path) - 1)] - path[last])
        path = np.vstack([path[: last + 1], end])
        error, angle = self._errors(end[None])[:, 0], 0.0
        if self._own_up is not None:
            turned = rotations.rotate(recording.rotations[last, self.body], self._own_up)
            angle = math.acos(np.clip(dot(turned, self._up), -1.0, 1.0))
        distance = float(length(error))
        off, is_turned = distance + _COASTING * speed, angle > self._angle
        hit = off <= _MARGIN * self.tolerance and not is_turned
        nearest = float(length(self._errors(path[min(self.first_frame, last) :])).min())
        guide = nearest + off * self.span / (off + self.span)
        wrong = is_turned * (0.2 * self.span + 0.02 * self.span * angle)
        excess = _EXCESS * max(off - _MARGIN * self._wanted, 0.0) / self.tolerance
        ending = Ending(distance, angle, speed, bool(hit), path)
        return Score(ending, error, guide, guide + wrong, excess)

    def _errors(self, places: Floats) -> Floats:
        ways = ((places - self.position) * ~self._depth).T
        heights = dot(ways, self._up[:, None])
        return ways - np.outer(self._up, heights.clip(-self.reach, self.reach))

    def _landing(self, recording: Recording) -> float:
        """The frame, with its fraction, of the first impact after its longest flight begins."""
        impacts, times, since = recording.impacts, recording.times, self.first_frame
        if self._is_vehicle:
            own = np.isin(recording.wheels["body"][0], self.members)
            grounded = np.append(0, (recording.wheels["load"][:, own] > 0).any(1).nonzero()[0])
            since = int(grounded[np.diff(grounded, append=len(times)).argmax()])
        is_own = np.isin(impacts["a"], self.members) != np.isin(impacts["b"], self.members)
        later = impacts["time"][is_own & (impacts["time"] > times[min(since + 1, len(times) - 1)])]
        return float(np.interp(later.min(initial=math.inf), times, np.arange(len(times))))


def _changes(shot: Shot, members: list[int]) -> Iterator[int]:
    """The last frame on which each of their keyed settings changes, which may set them moving."""
    for track in shot.tracks:
        if track.target == "body" and track.index in members:
            values = np.reshape(track.values, (shot.frame_count, -1))
            yield from ((values[1:] != values[:-1]).any(1).nonzero()[0][-1:] + 1).tolist()
