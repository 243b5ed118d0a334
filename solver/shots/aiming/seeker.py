"""Propose changes to one throw, and learn from how they end.

A throw's ending is smooth over small changes and chaotic over larger ones, so three proposals take
turns. MA-ES (Beyer and Sendhoff 2017), a form of CMA-ES that needs no eigenvectors, finds the
region. Trials close around the best find its smooth patch. Newton's step on a plane that
is fitted there gives the least change that meets the mark.
"""

from __future__ import annotations

import math
from random import Random
from typing import NamedTuple

import numpy as np

from ...algebra.arrays import Floats
from ...algebra.dense import least_squares
from ...algebra.vectors import TINY, apply, dot, length
from .targets import Score

_POPULATION = 12
_TURNS = "EELELNELEN"
"""Evolution, local and Newton."""
_FIRST_SCALE = 0.03
"""Of the first spread."""
_STALLED = 30
"""The trials without a gain after which it looks around another."""
_THRIFT = 0.02
"""What a change of one spread costs the evolution, in sizes of the throw."""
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
        self._lead: Trial = Trial(self.best, score)
        """The one around which it looks, by `_scale`, and the trials since that gained."""
        self._scale, self._stalled = _FIRST_SCALE * spread, 0
        self._trials, self._turn = [self._lead], ""
        self._unexplored = list[Trial]()

    def ask(self) -> Floats:
        self._turn = _TURNS[len(self._trials) % len(_TURNS)]
        if self._turn == "E":
            change = self._evolution.ask()
        elif self._turn == "N" and len(self._trials) > 2 * len(self.best):
            change = self._newton()
        else:
            scale = self._scale * math.exp(self._random.gauss())
            change = self._lead.change + scale * np.array([self._random.gauss() for _ in self.best])
        most = (
            length(self.best) + self.score.excess
            if self.score.ending.hit
            else _WIDEST * self._spread
        )
        return change * min(1.0, most / (length(change) + TINY))

    def tell(self, change: Floats, score: Score) -> None:
        self._trials.append(trial := Trial(change, score))
        if trial.rank < Trial(self.best, self.score).rank:
            self.best, self.score = trial
        if self._turn == "E":
            self._evolve(trial)
        else:
            self._refine(trial)

    def _evolve(self, trial: Trial) -> None:
        score = trial.score
        thrift = _THRIFT * self._span * float(length(trial.change)) / self._spread
        self._evolution.tell(score.guide + 0.1 * (score.miss - score.guide) + thrift)
        if self._evolution.idle > _PATIENCE:
            self._restarts += 1
            wider = self._spread * (1 + self._restarts % 3)
            self._evolution = Evolution(len(trial.change), wider, self._random)
        self._unexplored = sorted([*self._unexplored, trial], key=lambda each: each.rank)[:20]
        if trial.rank < self._lead.rank:
            self._take_next_lead()

    def _refine(self, trial: Trial) -> None:
        lead = self._lead.score
        if self._turn == "L":  # So that its endings scatter by about as much as is left to go.
            moved = length(trial.score.error - lead.error) + abs(trial.score.miss - lead.miss)
            self._scale *= 1.7 if moved < lead.ending.distance + 1e-4 * self._span else 0.6
            self._scale = min(self._scale, self._spread)
        has_gained = trial.rank < (self._lead.rank[0], 0.9 * self._lead.rank[1])
        self._stalled = 0 if has_gained else self._stalled + 1
        self._lead = min(self._lead, trial, key=lambda each: each.rank)
        if self._stalled > _STALLED and self._unexplored:
            self._take_next_lead()

    def _take_next_lead(self) -> None:
        self._lead, self._stalled = self._unexplored.pop(0), 0
        self._scale = math.sqrt(self._scale * _FIRST_SCALE * self._spread)

    def _newton(self) -> Floats:
        """From the lead towards the mark, and part of the way back to the shot's own throw."""
        (start, lead), recent = self._lead, self._trials[-100:]
        changes = np.array([each.change for each in recent]) - start
        errors = np.array([each.score.error for each in recent]) - lead.error
        apart = length(changes.T)
        near = np.argsort(apart)[: self._random.choice((1, 2, 4)) * len(start) + 2]
        scales = 1 / (apart[near, None] + 0.1 * self._scale)
        slopes = least_squares(changes[near] * scales, errors[near] * scales).T
        back = start * -(self._random.random() ** 3 if lead.ending.hit else 0.0)
        wanted = -lead.error - (slopes * back).sum(1)
        step = least_squares(slopes, wanted[:, None])[:, 0]
        return start + back + step * self._random.uniform(0.5, 1.1)
