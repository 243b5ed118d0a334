"""Play a shot lap after lap, each from where the last one ended, until its motion repeats.

At the start of a lap each group is put back with what it hangs from. So a cycle that travels loops
in its own frame, and never leaves its floor. A group that has settled keeps its start from then on,
so how long the others take changes nothing for it.
"""

from __future__ import annotations

import math
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats
from ...algebra.vectors import length
from ...world.world3 import World3
from ..recording import LOOP, Looping, Recording
from ..run import Run
from .closing import close_group, parent_poses, poses_of
from .groups import Group, find_groups
from .obstacles import Obstacles, Travel
from .poses import compose, moved, point_of, relative, size_of, way_between

_SETTLED = math.radians(0.05)
_MOMENT = 0.1
"""In seconds. A difference in speed counts as the way that it makes in this time."""
_LONGEST, _PATIENCE = 40.0, 4.0
"""The simulated seconds that all laps may take, and those that may pass without a better one."""
_FEWEST_LAPS, _MOST_LAPS = 6, 100
_DIED_OUT = 0.02
"""Of the first lap's motion."""


@dataclass(eq=False)
class _Search:
    """For the state from which a group returns to itself. A state is (13, bodies): poses,
    velocities and spins. None is the shot's own start."""

    group: Group
    outcome: Looping = Looping.LOOPS
    start: Floats | None = None
    best: Floats | None = None
    errors: list[float] = field(default_factory=list)
    first: Travel | None = None
    is_over: bool = False
    averages: bool = False

    def end(self, start: Floats | None, outcome: Looping = Looping.LOOPS) -> None:
        self.start, self.outcome, self.is_over = start, outcome, True


class Laps:
    """Takes the place of the `Run` of a shot that loops. No frame is finished before all are."""

    def __init__(self, run: Run) -> None:
        self._run, self._shot, self._times = run, run.shot, run.clock.times
        self._result: Recording | None = None
        seconds, tick = self._times[-1], run.world.tick_length
        # A lap must end on a tick, since its state is taken from there.
        self._pace = max(round(seconds / tick), 1) * tick / seconds
        if abs(self._pace - 1) * seconds > 1e-9:
            self._run = Run(replace(run.shot, time_scale=run.clock.scales * self._pace))
        laps = (math.ceil(span / seconds) for span in (_LONGEST, _PATIENCE))
        self._most, self._patience = (min(max(n, _FEWEST_LAPS), _MOST_LAPS) for n in laps)
        world = self._run.world
        self._searches = [_Search(group) for group in find_groups(run.shot, world)]
        properties = world.body_properties()
        self._reaches = np.maximum(properties.reach, 1e-3)
        self._glued = set(world.glued_pairs().ravel().tolist())
        self._began = np.zeros((13, 0))

    def frames(self) -> Generator[int]:
        count = self._shot.frame_count
        while True:
            starts = [search.start for search in self._searches]
            for _ in self._run.frames(partial(self._place, self._run.world)):
                yield 0
            recording = self._run.recording(count)
            poses, ended = poses_of(recording), _state_of(self._run.world)
            obstacles = Obstacles(self._shot, recording, poses)
            for search in self._searches:
                if not search.is_over:
                    self._judge(search, obstacles, poses, ended)
            if all(each.start is old for each, old in zip(self._searches, starts, strict=True)):
                break
            self._run = Run(self._run.shot)
        self._result = self._closed(recording, poses)
        yield count

    def recording(self, frames: int) -> Recording:
        """Of all frames or of none."""
        return self._result or self._run.recording(0)

    def _place(self, world: World3) -> None:
        for search in self._searches:
            if search.start is not None:
                for body, state in zip(search.group.bodies, search.start.T, strict=True):
                    entity = world.entity(body)
                    entity.move_to(state[:3], state[3:7])
                    entity.velocity, entity.angular_velocity = state[7:10], state[10:]
        self._began = _state_of(world)

    def _judge(self, search: _Search, obstacles: Obstacles, poses: Floats, ended: Floats) -> None:
        """Gives it its next start."""
        group, shot = search.group, self._shot
        travel = Travel(shot, group, poses, self._reaches)
        first = search.first = search.first or travel
        is_animated = obstacles.is_animated(group)
        if (obstacle := obstacles.of(group)) is not None:
            # If only a later lap breaks it, the best one before that will do.
            search.end(search.best, Looping.LOOPS if search.errors else obstacle)
            return
        is_vehicle = obstacles.is_vehicle(group)
        can_restart = not is_vehicle and self._glued.isdisjoint(group.bodies)
        is_driven = not group.is_loose and (is_animated or obstacles.is_pushed(group))
        has_died_out = travel.path < _DIED_OUT * first.path and not is_animated
        if not can_restart or not (first.is_still or (is_driven and not has_died_out)):
            # More laps would only bring it to rest, so its first one is closed if it can be.
            is_thrown = group.is_loose or is_vehicle
            closes = first.returns and first.keeps_speed if is_thrown else not first.is_one_way
            closes &= first.returns or not first.stops
            search.end(None, Looping.LOOPS if closes or first.is_still else Looping.ONE_WAY)
            return
        began, reach = self._began[:, group.bodies], self._reaches[group.bodies]
        following = _taken_back(ended[:, group.bodies], parent_poses(shot, poses, group.roots))
        shift, gain = way_between(began[:7], following[:7]), following[7:] - began[7:]
        error = float((size_of(shift, reach) + _MOMENT * size_of(gain, reach)).max())
        if error < min(search.errors, default=math.inf):
            search.best = search.start
            # A lantern that stays facing one way is no reason not to loop a walk round a bend.
            goes_on = travel.is_one_way and (group.has_motor or not is_animated)
            search.outcome = Looping.ONE_WAY if goes_on else Looping.LOOPS
        search.averages |= len(search.errors) > 1 and error > search.errors[-1] / 2
        search.errors.append(error)
        laps = len(search.errors)
        if error < _SETTLED or laps >= min(self._most, np.argmin(search.errors) + self._patience):
            search.end(search.best if search.outcome == Looping.LOOPS else None, search.outcome)
        else:
            search.start = _halfway(group, began, following) if search.averages else following

    def _closed(self, recording: Recording, poses: Floats) -> Recording:
        rows = []
        for search in self._searches:
            turn = 0.0
            if search.outcome == Looping.LOOPS:
                turn = length(close_group(self._shot, search.group, poses)[3:]).max()
            rows.append((search.group.bodies[0], search.outcome, len(search.errors) or 1, turn))
        for events in (recording.impacts, recording.entries, recording.breaks, recording.cracks):
            events["time"] /= self._pace
        positions, turns = (part.T.copy() for part in np.split(poses[:, :-1], [3]))
        loops = np.array(rows, LOOP)
        return replace(
            recording, positions=positions, rotations=turns, times=self._times, loops=loops
        )


def _state_of(world: World3) -> Floats:
    states = world.body_states()
    return np.c_[states.position, states.rotation, states.velocity, states.angular_velocity].T


def _taken_back(state: Floats, parents: Floats) -> Floats:
    """From where those (7, bodies, frames) end to where they start."""
    start, end = parents[..., 0], parents[..., -1]
    turn = rotations.multiply(start[3:], rotations.inverse(end[3:]))
    speeds = (rotations.rotate(turn, each) for each in (state[7:10], state[10:]))
    return np.concatenate([compose(start, relative(end, state[:7])), *speeds])


def _halfway(group: Group, one: Floats, other: Floats) -> Floats:
    """A swing that is out of step with the cycle cancels in this mean, however little it is
    damped. Each body is hung on its parent again, so that the joints stay shut."""
    state = (one + other) / 2
    state[:7] = moved(one[:7], way_between(one[:7], other[:7]) / 2)
    places = {body: place for place, body in enumerate(group.bodies)}
    for place, link in enumerate(group.links):
        pivot, above = np.array(link.pivot, float), places.get(link.parent)
        ends = (each[:7, place] for each in (one, other))
        if above is not None:
            ends = (relative(each[:7, above], each[:7, place]) for each in (one, other))
        first, second = (point_of(pose, pivot) for pose in ends)
        point = (first + second) / 2
        point = point if above is None else point_of(state[:7, above], point)
        state[:3, place] = point - rotations.rotate(state[3:7, place], pivot)
    return state
