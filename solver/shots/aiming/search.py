"""Try throws until the aims are met, and then for a while look for a smaller change."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from ...algebra import checks
from ...algebra.arrays import Floats
from ...algebra.conversion import array_of, vec
from ...algebra.errors import BlownUp, PhysicsError, naming
from ...algebra.tolerances import EARTH
from ...algebra.vectors import length
from ...controllers.gravity import upward
from ..recording import Recording
from ..run import Run
from ..shot import Shot
from ..takes.take import Take
from ..takes.variation import take_of
from .records import Aim, Attempt, Throw
from .seeker import Seeker
from .surroundings import without_bystanders
from .targets import Score, Target
from .throws import with_throws

_SPREAD = 0.1
"""Of the first trials, over the speed of a fall through the size of the throw and of its miss,
or over the throw's own."""
_POLISH = 400
"""The trials for a smaller change once all have hit, over the root of the bodies thrown."""


class AimSearch:
    """Iterating runs one trial at a time, and yields the best attempt so far. It ends only once it
    has hit. Searches with other seeds are independent, so each core can run its own.

    With `metres`, the length of a scene's unit, each value is one that Blender holds exactly. With
    a `take`, the throws are for the shot as it is, and hit in that take of it.
    """

    def __init__(
        self,
        shot: Shot,
        aims: Sequence[Aim],
        seed: int = 0,
        *,
        metres: float = 1.0,
        take: Take | int = 1,
    ) -> None:
        if shot.loop:
            raise PhysicsError("A shot that loops has no ending to aim at")
        self._shot = self._near = shot
        self._take = take
        self._metres, self._random, self.trials = checks.positive(metres, "metres"), Random(seed), 0
        bodies, self._targets = Run(shot).first_frame().body_properties(), list[Target]()
        up = array_of(upward(vec(shot.settings.gravity)))
        for aim in aims:
            if not 0 <= checks.expect(aim, Aim, "each aim").body < len(shot.bodies):
                raise PhysicsError(f"An aim is for body {aim.body}, which does not exist")
            with naming(f'"{shot.bodies[aim.body].name}"', shot.bodies[aim.body].name):
                target = Target(shot, aim, bodies, up)
                if any(aim.body in each.members for each in self._targets):
                    raise PhysicsError("it is aimed twice")
                if not any(knob.rates.any() for knob in target.knobs):
                    raise PhysicsError("all of its axes are locked")
            self._targets.append(target)
        if not self._targets:
            raise PhysicsError("There is nothing to aim")
        run, recording = self._play(shot, stops=False)
        for target in self._targets:
            target.survey(run.world, recording, [each.body for each in aims])
        scores = [target.score(recording) for target in self._targets]
        self._seekers = [self._seeker(*each) for each in zip(self._targets, scores, strict=True)]
        throws = [knob.throw for target in self._targets for knob in target.knobs]
        self.best = _attempt(throws, [each.best for each in self._seekers], scores)
        self._near = without_bystanders(shot, recording, self._targets, bodies.reach)

    def _seeker(self, target: Target, score: Score) -> Seeker:
        size = sum(np.count_nonzero(knob.rates) for knob in target.knobs)
        fall = math.sqrt(EARTH * (target.span + min(score.ending.distance, target.span)))
        spread = _SPREAD * max(fall, target.knobs[0].speed)
        return Seeker(score, size, spread, target.span, self._random)

    def __iter__(self) -> Iterator[Attempt]:
        yield self.best
        while not self.best.hit:
            yield self._try([each for each in self._seekers if not each.score.ending.hit])
        # One at a time, or two that each gain could spoil each other.
        count = int(_POLISH / math.sqrt(sum(len(each.members) for each in self._targets)))
        for number in range(count if self.best.change else 0):
            yield self._try([self._seekers[number % len(self._seekers)]])

    def _try(self, varied: list[Seeker]) -> Attempt:
        """With none to vary, each has hit but not yet all at once."""
        self.trials += 1
        changes = [each.ask() if each in varied else each.best for each in self._seekers]
        throws = [
            throw
            for each in zip(self._targets, changes, strict=True)
            for throw in self._throws(*each)
        ]
        scores, touching = self._scores(self._near, throws, stops=True)
        attempt = _attempt(throws, changes, scores)
        if attempt.rank < self.best.rank or not varied:
            # Something that was left out, or that comes later, may yet disturb it.
            scores, touching = self._scores(self._shot, throws, stops=False)
            attempt = _attempt(throws, changes, scores)
        for seeker, target, change, score, touches in zip(
            self._seekers, self._targets, changes, scores, touching, strict=True
        ):
            if seeker in varied:
                seeker.tell(
                    change, _spoilt(score, target) if touches and not attempt.hit else score
                )
            elif not (varied or score.ending.hit):
                seeker.retract(score)
        if attempt.rank < self.best.rank:
            self.best = attempt
        return self.best

    def _throws(self, target: Target, change: Floats) -> Iterator[Throw]:
        for knob in target.knobs:
            speeds, count = np.zeros(len(knob.rates)), np.count_nonzero(knob.rates)
            speeds[knob.rates != 0], change = change[:count], change[count:]
            yield knob.turned(speeds, self._metres)

    def _scores(
        self, shot: Shot, throws: list[Throw], *, stops: bool
    ) -> tuple[list[Score], list[bool]]:
        """And for each, whether it has struck another that is aimed."""
        try:
            _, recording = self._play(with_throws(shot, throws), stops=stops)
        except BlownUp:
            scores = [
                _spoilt(seeker.score, target)
                for seeker, target in zip(self._seekers, self._targets, strict=True)
            ]
            return scores, [True] * len(scores)
        owner = np.full(len(shot.bodies), -1)
        for number, target in enumerate(self._targets):
            owner[target.members] = number
        impacts = recording.impacts[recording.impacts["impulse"] > 0]
        sides = owner[np.array([impacts["a"], impacts["b"]])]
        struck = sides[:, (sides >= 0).all(0) & (sides[0] != sides[1])]
        touching = [number in struck for number in range(len(self._targets))]
        return [target.score(recording) for target in self._targets], touching

    def _play(self, shot: Shot, *, stops: bool) -> tuple[Run, Recording]:
        run, done = Run(take_of(shot, self._take)), 0
        watches = [each.watch(run) for each in self._targets]
        for done in run.frames():
            if stops and done % 4 == 3 and min(is_over(done) for is_over in watches):
                break
        return run, run.recording(done)


def _spoilt(score: Score, target: Target) -> Score:
    """An ending that depends on another's throw is lost as soon as that changes."""
    cost = 0.3 * target.span
    ending = replace(score.ending, hit=False)
    costs = {name: getattr(score, name) + cost for name in ("guide", "miss", "gap")}
    return score._replace(ending=ending, **costs)


def _attempt(throws: list[Throw], changes: list[Floats], scores: list[Score]) -> Attempt:
    endings = [each.ending for each in scores]
    miss = math.fsum(
        each.ending.distance + 0.3 * each.ending.speed + each.miss - each.guide for each in scores
    )
    if any(each.is_lost for each in scores):
        miss = math.inf
    elif all(each.hit for each in endings):
        miss = math.fsum(each.excess for each in scores)
    return Attempt(throws, endings, float(length(np.concatenate(changes))), miss)


def aim(shot: Shot, aims: Sequence[Aim], *, seed: int = 0, seconds: float = 60.0) -> Attempt:
    """Search on this core for at most that long. `with_throws` puts the result into the shot."""
    search, end = AimSearch(shot, aims, seed), time.monotonic() + seconds
    for _ in search:
        if time.monotonic() > end:
            break
    return search.best
