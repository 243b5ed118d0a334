"""What touches what right now, without a tick."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags
from ..collision.broad_phase import pair_keys
from ..collision.manifolds import Manifolds
from ..collision.narrow_phase import Candidates, find_contacts
from ..shapes.piece import Kind
from ..shapes.tree import overlapping
from .stage import Stage


def touching(stage: Stage, chosen: Flags, gap: float) -> Manifolds:
    """Wherever two of the chosen bodies are within `gap`, unless neither could ever move."""
    stage.place_new_parts()
    parts = stage.parts
    index = (chosen[parts.body] & parts.present & ~parts.trigger).nonzero()[0]
    boxes = parts.box.take(index, -1)
    pairs = index[np.array(overlapping(boxes - gap, boxes), int)]
    order, owners = parts.kind[pairs] * parts.capacity + pairs, parts.body[pairs]
    wanted = (order[0] < order[1]) & (owners[0] != owners[1]) & (parts.kind[pairs[0]] != Kind.MESH)
    pairs = pairs.compress(wanted & np.isfinite(stage.bodies.mass[owners]).any(0), 1)
    count, slop = pairs.shape[1], parts.slop[pairs].min(0)
    margin, never = gap + slop, np.zeros(count, bool)
    still, no_normal = np.zeros((3, 2, count)), np.zeros((3, count))
    # With no resting margin, all points within the gap count alike, and the patch is the widest.
    candidates = Candidates(
        pair_keys(pairs), pairs, still, margin, 0 * margin, slop, never, never, no_normal
    )
    return find_contacts(stage.library, parts, candidates)
