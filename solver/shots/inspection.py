"""What touches what on a shot's first frame."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Floats
from ..algebra.grouping import Runs
from ..collision.broad_phase import pair_keys
from ..collision.manifolds import Manifolds
from ..collision.narrow_phase import Candidates, find_contacts
from ..dynamics.bodies import Mode
from ..dynamics.stage import Stage
from ..shapes.pieces import Kind
from ..shapes.tree import overlapping
from .run import Run
from .shot import Shot

OVERLAP = np.dtype([("a", "i4"), ("b", "i4"), ("depth", "f8"), ("share", "f8")])
"""Two bodies overlap by `depth` metres, which is this `share` of the thinner one's least width."""


def starting_overlaps(shot: Shot) -> Floats:
    """An OVERLAP for each pair that the simulation will push apart, the greatest share first.

    Ragdolls are left out, since they are eased out of whatever they start in.
    """
    stage = Run(shot).first_frame()
    bodies, parts = stage.bodies, stage.parts
    found = touching(stage, ~bodies.newly_posed, 0.0)
    pairs = parts.body[found.parts]
    pushed = (bodies.mode[pairs] == Mode.DYNAMIC).any(0) & ~stage.kept_apart(pairs)
    pushed &= ((parts.layer[found.parts] & parts.mask[found.parts[::-1]]) != 0).all(0)
    found = found.where(pushed & (found.gap.min(0) < -found.slop))
    if not len(found):
        return np.zeros(0, OVERLAP)
    found = found.select(np.argsort(pair_keys(parts.body[found.parts])))
    found = found.select(Runs(pair_keys(parts.body[found.parts])).argmax(-found.gap.min(0)))
    pairs, result = parts.body[found.parts], np.zeros(len(found), OVERLAP)
    widths = np.where(bodies.mode[pairs] == Mode.DYNAMIC, 2 * bodies.thickness[pairs], np.inf)
    result["a"], result["b"], result["depth"] = pairs.min(0), pairs.max(0), -found.gap.min(0)
    result["share"] = result["depth"] / widths.min(0)
    return result[np.argsort(-result["share"], kind="stable")]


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
