"""Remember the axis that parted each near miss, and skip the pair for as long as it still does."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.batches import Batch
from ..algebra.grouping import lookup
from ..algebra.vectors import dot, einsum
from .library import Library
from .manifolds import Manifolds
from .narrow_phase import Candidates, Misses, closable, find_contacts
from .parts import Parts


@dataclass
class _Parted(Batch):
    """In the order of the keys."""

    key: Ints
    normal: Floats
    level: Floats
    """The gap, less the distance between the two middles along the normal."""
    leans: Floats


class ClearPairs:
    def __init__(self) -> None:
        self._parted = _Parted(np.zeros(0, int), np.zeros((3, 0)), np.zeros(0), np.zeros((3, 2, 0)))

    def find_contacts(self, library: Library, parts: Parts, pairs: Candidates) -> Manifolds:
        index, known = lookup(self._parted.key, pairs.key)
        kept = self._parted.select(index[known])
        if len(kept):
            suspects = pairs.where(known)
            distance, leans = _along(parts, suspects.parts, kept.normal)
            # No point of a part can have come forward by more than its three half axes together.
            gap = kept.level + distance - np.abs(leans - kept.leans).sum((0, 1))
            known[known] = clear = gap > closable(suspects, kept.normal) + suspects.slop
            kept, pairs = kept.where(clear), pairs.where(~known)
        misses: list[Misses] = []
        found = find_contacts(library, parts, pairs, misses) if len(pairs) else Manifolds.none()
        if misses:
            new = Misses.joined(misses)
            distance, leans = _along(parts, new.parts, new.normal)
            kept = _Parted.joined([kept, _Parted(new.key, new.normal, new.gap - distance, leans)])
        self._parted = kept.select(kept.key.argsort())
        return found


def _along(parts: Parts, pairs: Ints, normal: Floats) -> tuple[Floats, Floats]:
    """How far apart the middles are along the normal, and each half axis (3, 2, n) on it."""
    position = parts.position.take(pairs, -1)
    leans = einsum("jisn,jn->isn", parts.matrix.take(pairs, -1), normal)
    return dot(position[:, 1] - position[:, 0], normal), leans * parts.core.take(pairs, -1)
