"""Judge how a run ends against an aim."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...algebra import checks, rotations
from ...algebra.arrays import Floats
from ...algebra.errors import PhysicsError
from ...algebra.tolerances import EARTH
from ...algebra.vectors import TINY, dot, length
from ...shapes.shapes2 import Circle
from ...shapes.shapes3 import Sphere
from ...world.body_arrays import BodyProperties
from ...world.world3 import World3
from ..recording import Recording, State
from ..run import Run
from ..shot import Shot
from .containers import Container, container_at
from .landings import impact_frame, place_on, take_offs
from .records import Aim, Ending
from .throws import knobs_of, members_of, rig_of, vehicle_of

# The default tolerance in metres, and the angle that still counts as the right way up.
_BODY, _RAGDOLL, _VEHICLE = (0.02, math.radians(8)), (0.18, math.radians(40)), (0.5, 0.5)
_MARGIN = 0.9
"""Of the tolerance, so that a hit is still one once its keys have been thinned out."""
_EXCESS = 2.0
"""In m/s: the change that it is worth to bring a ball from the side of a cup to its mark."""
_COASTING = 0.3
"""In seconds: what still moves is taken to be as much farther off as it goes in this time."""


class Score(NamedTuple):
    ending: Ending
    error: Floats
    """What should be zero, in metres: its way from the mark, and the way that it would coast."""
    guide: float
    """Falls as its path or its end comes nearer, however it is turned."""
    miss: float
    """The same, with the wrong way up counted as a wide miss."""
    excess: float
    """What a hit that could be nearer costs, in m/s of change."""
    gap: float
    """How far its ending has yet to move. The wrong way up, that is at least another tumble."""
    tumbling: float
    """In radians: how far it turns over once it has struck something."""
    is_lost: bool
    """Its run was stopped as it strayed, so its ending is not known."""

    @property
    def is_turned(self) -> bool:
        return self.miss > self.guide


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
        self.tolerance = checks.positive(tolerance, "tolerance")
        self._coasting = 0.0 if _rolls_for_ever(shot, aim.body) else _COASTING
        self._is_caught = aim.tolerance is None and _is_ball(shot, aim.body)
        """Whether anywhere in a container will do: a ball rolls on to its side."""
        if aim.moment not in ("auto", "rest", "landing"):
            raise PhysicsError(f'moment must be "auto", "rest" or "landing", not {aim.moment!r}')
        self.lands = aim.moment == "landing" or (aim.moment == "auto" and vehicle is not None)
        start = np.array(shot.bodies[aim.body].position, float)
        offset, self._radius = bodies.center_of_mass[:, aim.body] - start, bodies.reach[aim.body]
        turn = np.array(shot.bodies[aim.body].rotation, float)
        self._centre = rotations.rotate(rotations.inverse(turn), offset)
        self.reach = float(self._radius * (2 if rig else 1) + length(offset))
        self.span = float(length(self.position - start)) + 2 * self.reach
        """The size of the whole throw."""
        self.first_frame = self.knobs[0].throw.frame
        self._last_key = max([self.first_frame, *_changes(shot, self.members)])
        self._is_vehicle = vehicle is not None
        self._frame_count, self._range = shot.frame_count, math.inf
        self._free = np.array([shot.plane is None or axis in shot.plane for axis in "XYZ"], float)
        self._container: Container | None = None

    def survey(self, world: World3, recording: Recording, aimed: list[int]) -> None:
        """Learn from the shot's own throw, and the world as that leaves it."""
        if not self.lands and len(self.members) == 1:
            found = container_at(world, self.position, self._up, self._free, self._radius, aimed)
            if found and not found.holds(self._centres(recording)[self.first_frame]):
                self._container, self._coasting = found, _COASTING
                rise = dot(self.position - found.floor, self._up)
                self.position = self.position - rise * self._up
        is_awake = (recording.states[:, self.members] == State.AWAKE).any(1)
        woken = (is_awake[1:] & ~is_awake[:-1]).nonzero()[0]
        self._last_key = max(self._last_key, int(woken.max(initial=0)))
        away = self._away(recording.positions[:, self.body])
        returning = (np.diff(away) < 0).nonzero()[0].max(initial=0)
        self._range = float(away[: returning + 1].max()) + self.span
        if self.lands:
            self._last_key = max(self._last_key, int(self._landing(recording)))

    def watch(self, run: Run) -> Callable[[int], bool]:
        """Tells from the frames done whether the rest can be spared: it is at rest, beyond all
        that might turn it back, or past the place where it was to land."""
        entity, farthest = run.world.entities[self.body], self._range

        def is_over(frame: int) -> bool:
            nonlocal farthest
            away = self._away(entity.position[None])[0]
            if self.lands and away < self.span / 3:
                farthest = self.span / 3
            is_still = (run.states[self.members] != State.AWAKE).all()
            return frame > self._last_key + 1 and bool(is_still or away > farthest)

        return is_over

    def score(self, recording: Recording) -> Score:
        path, velocity, speed = recording.positions[:, self.body], np.zeros(3), 0.0
        frame, is_lost = len(path) - 1.0, False
        if self.lands:
            frame = self._landing(recording)
        elif len(path) > 1 and recording.states[-1, self.body] == State.AWAKE:
            moves = np.diff(recording.positions[-2:, self.members], axis=0)[0]
            moves /= np.diff(recording.times[-2:])[0] + TINY
            velocity, speed = moves.mean(0), float(length(moves.T).mean())
            is_lost = len(path) < self._frame_count
        last, nearest = int(frame), _nearest(self._errors(path[self.first_frame :]))
        path = np.vstack([path[: last + 1], place_on(path, frame)])
        error, angle = self._errors(path[-1:])[:, 0], 0.0
        if self._own_up is not None:
            turned = rotations.rotate(recording.rotations[last, self.body], self._own_up)
            angle = math.acos(np.clip(dot(turned, self._up), -1.0, 1.0))
        distance, error = float(length(error)), np.append(error, self._coasting * velocity)
        off, is_turned = distance + self._coasting * speed, angle > self._angle
        beyond, excess, gap = off - _MARGIN * self.tolerance, 0.0, off
        is_near, guide = beyond <= 0, float(length(nearest)) + off * self.span / (off + self.span)
        if container := self._container:
            centres = self._centres(recording)[self.first_frame :]
            if not container.holds(centres[-1]):  # To lie against its side is no nearer.
                nearest = _nearest(((centres - container.mouth) * self._free).T, self._up)
                error, is_near = np.append(nearest, np.zeros(3)), is_near and not self._is_caught
                gap = float(length(nearest)) + container.radius
                guide = gap + container.radius
            elif self._is_caught and not is_near and _COASTING * speed < container.radius:
                is_near, excess = True, _EXCESS * beyond / container.radius
        tumbling, lean = self._turning(recording, last)
        wrong = is_turned * self.span * (0.2 + 0.02 * angle)
        ending = Ending(distance, angle, speed, bool(is_near and not is_turned), path)
        gap += is_turned * self.reach * (0.5 + min(lean, angle))
        return Score(ending, error, guide, guide + wrong, excess, gap, tumbling, is_lost)

    def _turning(self, recording: Recording, last: int) -> tuple[float, float]:
        """In radians, from its first impact on: how far it turns over, and the nearest that it
        comes to standing still the right way up."""
        first, times = impact_frame(recording, self.members, self.first_frame), recording.times
        frames = np.s_[math.ceil(first) : last + 1]
        turns = rotations.inverse(recording.rotations[frames, self.body].T)
        ups = rotations.rotate(turns, self._up[:, None])
        steps, lean = length(np.diff(ups)), math.inf
        if self._own_up is not None:
            moves = steps + length(np.diff(recording.positions[frames, self.body].T)) / self.reach
            swings = 0.5 * math.sqrt(self.reach / EARTH) * moves / (np.diff(times[frames]) + TINY)
            lean = (length(ups[:, :-1] - self._own_up[:, None]) + swings).min(initial=lean)
        return math.fsum(steps), lean

    def _errors(self, places: Floats) -> Floats:
        ways = ((places - self.position) * self._free).T
        heights = dot(ways, self._up[:, None])
        return ways - np.outer(self._up, heights.clip(-self.reach, self.reach))

    def _away(self, places: Floats) -> Floats:
        """From the mark, but for its height above that, from which it comes down again."""
        ways = ((places - self.position) * self._free).T
        return length(ways - np.outer(self._up, np.maximum(dot(ways, self._up[:, None]), 0)))

    def _centres(self, recording: Recording) -> Floats:
        offsets = rotations.rotate(recording.rotations[:, self.body].T, self._centre[:, None])
        return recording.positions[:, self.body] + offsets.T

    def _landing(self, recording: Recording) -> float:
        """The frame, with its fraction, on which the flight ends that does so nearest the mark."""
        path, members = recording.positions[:, self.body], self.members
        starts = take_offs(recording, members) if self._is_vehicle else [self.first_frame]
        frames = [impact_frame(recording, members, each + 1) for each in starts] or [len(path) - 1]
        ends = np.array([place_on(path, each) for each in frames])
        return float(frames[length(self._errors(ends)).argmin()])


def _is_ball(shot: Shot, body: int) -> bool:
    shape = getattr(shot.bodies[body].collider, "shape", None)
    shapes = [part.shape for part in getattr(shape, "parts", ())] or [shape]
    return len(shapes) == 1 and isinstance(shapes[0], Sphere | Circle)


def _rolls_for_ever(shot: Shot, body: int) -> bool:
    """Such a ball cannot rest on the level, so it is taken where the last frame finds it."""
    own, colliders = shot.bodies[body].body, (each.collider for each in shot.bodies)
    is_braked = own is None or own.linear_damping or own.angular_damping
    return _is_ball(shot, body) and not (
        is_braked or any(each and each.rolling_resistance for each in colliders)
    )


def _nearest(path: Floats, up: Floats | None = None) -> Floats:
    """The point of a path (3, frames) that is nearest to zero. With `up`, as it comes down."""
    steps = np.diff(path, append=path[:, -1:])
    points = path + steps * (-dot(path, steps) / (dot(steps, steps) + TINY)).clip(0, 1)
    points = points if up is None else points[:, dot(steps, up[:, None]) <= 0]
    return points[:, length(points).argmin()]


def _changes(shot: Shot, members: list[int]) -> Iterator[int]:
    """The last frame on which each of their keyed settings changes, which may set them moving."""
    for track in shot.tracks:
        if track.target == "body" and track.index in members:
            values = np.reshape(track.values, (shot.frame_count, -1))
            yield from ((values[1:] != values[:-1]).any(1).nonzero()[0][-1:] + 1).tolist()
