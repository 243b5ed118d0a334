"""Overlaps that a pose brought with it. They may lessen but not deepen, and throw nothing apart."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.batches import Batch
from ..algebra.grouping import lookup, max_by
from ..algebra.vectors import dot
from ..collision.broad_phase import pair_keys
from ..collision.manifolds import Manifolds
from ..collision.parts import Parts
from .bodies import Bodies, Mode

_EASING_SPEED = 0.15
"""In m/s: how fast a limb is worked out of anything but its own figure."""
_UNSEEN = 0.25
"""Of the thinner body's thickness. So shallow an overlap is left alone."""
_CRUMBLING, _CRUMBLING_ASIDE = 0.3, 2.0
"""The same for pieces just broken apart, along the blow and across it. Perfectly rigid ones would
jam in their crater, and burst all that is around it."""


@dataclass
class Forgiven(Batch):
    """Pairs of bodies in the order of their keys, and how deep each pair may lie."""

    key: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    bodies: Ints = field(default_factory=lambda: np.zeros((2, 0), int))
    depth: Floats = field(default_factory=lambda: np.zeros(0))

    def applied(
        self, manifolds: Manifolds, parts: Parts, bodies: Bodies
    ) -> tuple[Manifolds, Forgiven]:
        """The manifolds with their gaps widened, and what is still forgiven."""
        crumbles = bodies.crumbling.any()
        if not (len(self) or bodies.newly_posed.any() or bodies.leeway.any() or crumbles):
            return manifolds, self
        pairs = parts.body[manifolds.parts]
        key, first, group = np.unique(pair_keys(pairs), return_index=True, return_inverse=True)
        pairs = pairs.take(first, -1)
        depth = np.maximum(max_by(group, -manifolds.gap.min(0), len(key)), 0.0)
        index, known = lookup(self.key, key)
        before = np.append(self.depth, 0.0)[index] * known
        allowed = np.where(bodies.newly_posed[pairs].any(0), depth, np.minimum(depth, before))
        kinds = _are_kin(pairs, bodies), (bodies.mode[pairs] != Mode.DYNAMIC).any(0)
        allowed = np.maximum(allowed, (bodies.leeway[:, pairs].max(1) * kinds).max(0))
        if crumbles:
            along = np.abs(dot(bodies.blow[:, pairs], manifolds.normal[:, None, first])).max(0)
            play = np.interp(along, (0.6, 0.95), (_CRUMBLING_ASIDE, _CRUMBLING))
            play *= bodies.thickness[pairs].min(0) * bodies.crumbling[pairs].all(0)
            allowed = np.maximum(allowed, play)

        depth = np.minimum(depth, allowed)
        found = Forgiven(key, pairs, depth).where(depth > bodies.slop[pairs].min(0))
        both = Forgiven.joined([found, self.where(~bodies.awake[self.bodies].any(0))])
        widened = replace(manifolds, gap=manifolds.gap + allowed[group])
        return widened, both.select(np.argsort(both.key))

    def ease(self, bodies: Bodies, duration: float) -> None:
        np.maximum(bodies.crumbling - duration, 0.0, out=bodies.crumbling)
        if len(self):
            least = np.minimum(self.depth, _UNSEEN * bodies.thickness[self.bodies].min(0))
            easing = bodies.awake[self.bodies].any(0) & ~_are_kin(self.bodies, bodies)
            self.depth = np.maximum(self.depth - _EASING_SPEED * duration * easing, least)


def _are_kin(pairs: Ints, bodies: Bodies) -> Flags:
    first, second = bodies.figure[pairs]
    return (first == second) & (first >= 0)
