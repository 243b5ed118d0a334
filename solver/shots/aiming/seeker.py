"""Propose changes to one throw, and learn from how they end.

A throw's ending is smooth over small changes and chaotic over larger ones, so three proposals take
turns. MA-ES (Beyer and Sendhoff 2017), a form of CMA-ES that needs no eigenvectors, finds the
region. Each of its trials that ends the right way up is a lead, and trials close around the most
promising lead find its smooth patch. Newton's step on a plane that is fitted there gives the least
change that meets the mark.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from ...algebra.arrays import Floats
from ...algebra.dense import least_squares
from ...algebra.vectors import TINY, apply, dot, length
from .targets import Score

_POPULATION = 12
_TURNS = "EELLNELLEN"
"""Evolution, local and Newton."""
_BACK = 7
"""Once it has hit, one trial in so many goes from there back towards the shot's own throw."""
_FIRST_SCALE = 0.3
"""In first spreads, for a gap of the throw's size."""
_SCATTER = 1.7
"""In gaps: how far from a lead's ending most trials around it should end."""
_STALLED = 12.0
"""The trials without a gain that make a lead count as e times as far off."""
_LEADS = 20
_THRIFT = 0.02
"""What a change of one spread costs the evolution, in sizes of the throw."""
_CALM = 0.025
"""The same of a radian of tumbling. The less of that, the wider are the smooth patches."""
_PATIENCE = 25
"""The generations without a gain after which it starts afresh, and wider."""
_WIDEST = 12.0
"""In first spreads: no change is greater."""


class Trial(NamedTuple):
    change: Floats
    score: Score

    @property
    def rank(self) -> tuple[bool, float]:
        hit = self.score.ending.hit
        return not hit, float(length(self.change)) + self.score.excess if hit else self.score.miss


@dataclass(eq=False)
class Lead:
    trial: Trial
    scale: float
    """Of the trials around it, in m/s for each metre of its gap."""
    stalled: int = 0

    @property
    def promise(self) -> float:
        """The lower the better."""
        return math.log(self.trial.score.gap + TINY) + self.stalled / _STALLED


class Evolution:
    """MA-ES."""

    def __init__(self, size: int, spread: float, random: Random) -> None:
        self.mean, self.spread, self._random = np.zeros(size), spread, random
        self._matrix, self._path = np.eye(size), np.zeros(size)
        self._drawn, self._costs = list[Floats](), list[float]()
        self.idle, self._least = 0, math.inf
        """The generations since its last gain."""

    def ask(self) -> Floats:
        self._drawn.append(np.array([self._random.gauss() for _ in self.mean]))
        return self.mean + self.spread * apply(self._matrix, self._drawn[-1])

    def tell(self, cost: float) -> None:
        self._costs.append(cost)
        if len(self._costs) == _POPULATION:
            self._adapt()
            middle = sorted(self._costs)[_POPULATION // 4]
            self.idle = 0 if middle < 0.9 * self._least else self.idle + 1
            self._least, self._drawn, self._costs = min(self._least, middle), [], []

    def _adapt(self) -> None:
        size, parents = len(self.mean), _POPULATION // 2
        weights = np.array([math.log((parents + 0.5) / (rank + 1)) for rank in range(parents)])
        weights /= weights.sum()
        mass = 1 / (weights * weights).sum()
        chosen = np.array(self._drawn)[np.argsort(self._costs)[:parents]]
        step, rate = (weights[:, None] * chosen).sum(0), (mass + 2) / (size + mass + 5)
        self.mean = self.mean + self.spread * apply(self._matrix, step)
        self._path = (1 - rate) * self._path + math.sqrt(mass * rate * (2 - rate)) * step
        rank_one = 2 / ((size + 1.3) ** 2 + mass)
        rank_mu = min(1 - rank_one, 2 * (mass - 2 + 1 / mass) / ((size + 2) ** 2 + mass))
        scatter = (weights[:, None, None] * chosen[:, :, None] * chosen[:, None]).sum(0)
        change = rank_one * (np.outer(self._path, self._path) - np.eye(size))
        change += rank_mu * (scatter - np.eye(size))
        self._matrix = self._matrix + 0.5 * (self._matrix[:, :, None] * change).sum(1)
        self.spread *= math.exp(0.5 * rate * (dot(self._path, self._path) / size - 1))


class Seeker:
    """Changes are in m/s, from the shot's own throw."""

    def __init__(self, score: Score, size: int, spread: float, span: float, random: Random) -> None:
        self._spread, self._span, self._random = spread, span, random
        self._evolution, self._restarts = Evolution(size, spread, random), 0
        self.best, self.score = np.zeros(size), score
        self._trials, self._leads, self._turn = [Trial(self.best, score)], list[Lead](), ""
        self._scale = _FIRST_SCALE * spread / span
        """For a new lead: what has served the others."""
        self._add_lead(self._trials[0])

    def ask(self) -> Floats:
        change: Floats
        self._turn = _TURNS[len(self._trials) % len(_TURNS)] if self._leads else "E"
        if self.score.ending.hit and len(self._trials) % _BACK == 0:
            self._turn, shift = "B", -(self._random.random() ** 2) * self.best
            change = self.best + shift + self._newton(Trial(self.best, self.score), shift)
        elif self._turn == "E":
            change = self._evolution.ask()
        else:
            lead, still = self._leads[0], np.zeros(len(self.best))
            step = self._newton(lead.trial, still) if self._turn == "N" else still
            if not step.any():
                self._turn, step = "L", self._local(lead)
            change = lead.trial.change + step
        return change * min(1.0, self._most / (float(length(change)) + TINY))

    def tell(self, change: Floats, score: Score) -> None:
        self._trials.append(trial := Trial(change, score))
        if trial.rank < Trial(self.best, self.score).rank:
            self.best, self.score = trial
        if self._turn == "E":
            self._evolve(trial)
        if self._turn in "EB":
            self._add_lead(trial)
        else:
            self._refine(self._leads[0], trial)
        leads = (each for each in self._leads if self._can_gain(each.trial))
        self._leads = sorted(leads, key=lambda each: each.promise)[:_LEADS]

    def retract(self, score: Score) -> None:
        """Its best has turned out to end like this."""
        self.score = score
        self._add_lead(Trial(self.best, score))

    @property
    def _most(self) -> float:
        hit = self.score.ending.hit
        return float(length(self.best)) + self.score.excess if hit else _WIDEST * self._spread

    def _can_gain(self, trial: Trial) -> bool:
        if trial.score.ending.hit and not trial.score.excess:
            return False
        return not self.score.ending.hit or bool(length(trial.change) < 0.97 * self._most)

    def _add_lead(self, trial: Trial) -> None:
        if self._can_gain(trial):
            self._leads.append(Lead(trial, self._scale))

    def _evolve(self, trial: Trial) -> None:
        score = trial.score
        thrift = _THRIFT * self._span * float(length(trial.change)) / self._spread
        wrong = 0.1 * (score.miss - score.guide)
        # Bounded, or what has to roll far would do better to stay where it is.
        chaos = self._span * _CALM * score.tumbling / (1 + _CALM * score.tumbling)
        self._evolution.tell(max(score.guide, score.gap) + wrong + thrift + chaos)
        if self._evolution.idle > _PATIENCE:
            self._restarts += 1
            wider = self._spread * (1 + self._restarts % 3)
            self._evolution = Evolution(len(trial.change), wider, self._random)

    def _refine(self, lead: Lead, trial: Trial) -> None:
        before, score = lead.trial.score, trial.score
        if self._turn == "L":
            moved = length(score.error - before.error)
            has_toppled = score.is_turned and not before.is_turned
            lead.scale *= 0.5 if moved > _SCATTER * before.gap else 0.75 if has_toppled else 1.6
            widest = self._spread / (before.gap + 1e-6 * self._span)
            lead.scale = min(max(lead.scale, 1e-6 * widest), widest)  # Less is lost in rounding.
            self._scale *= (lead.scale / self._scale) ** 0.1
        lead.stalled = 0 if score.gap < 0.8 * before.gap else lead.stalled + 1
        if score.gap < before.gap:
            lead.trial = trial

    def _local(self, lead: Lead) -> Floats:
        scale = lead.scale * lead.trial.score.gap * math.exp(self._random.gauss())
        return np.array([min(scale, self._spread) * self._random.gauss() for _ in self.best])

    def _newton(self, trial: Trial, shift: Floats) -> Floats:
        """The least step that should meet the mark from that trial, once it is so shifted."""
        start, score = trial
        recent = [
            each
            for each in self._trials[-60:]
            if each is not trial and abs(each.score.ending.angle - score.ending.angle) < 0.5
        ]
        if len(recent) < 2:
            return np.zeros(len(start))
        changes = np.array([each.change for each in recent]) - start
        errors = np.array([each.score.error for each in recent]) - score.error
        # One that ends far away has left the smooth patch, however near it began.
        moved = length(errors.T)
        near = np.argsort(length(changes.T) * moved)[: self._random.choice((2, 4, 7, 12))]
        scales = 1 / (moved[near, None] + 0.01 * score.gap + 1e-6 * self._span)
        slopes = least_squares(changes[near] * scales, errors[near] * scales).T
        step = least_squares(slopes, (-score.error - (slopes * shift).sum(1))[:, None])[:, 0]
        return step * self._random.uniform(0.5, 1.1)
