"""Leave out of a search's trials what stays far from the throw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...algebra.arrays import Floats
from ...algebra.vectors import length
from ..recording import Recording
from ..shot import Shot, ShotBody
from ..simulate import simulate
from .targets import Target
from .throws import members_of

_MARGIN = 0.5
"""Of a throw's size."""
_WORTHWHILE = 5
"""Bodies."""


def without_bystanders(
    shot: Shot, recording: Recording, targets: Sequence[Target], reaches: Floats
) -> Shot:
    """Each becomes an empty body, so that the rest keep their numbers and with them their bits."""
    places, is_kept = recording.positions, np.zeros(len(shot.bodies), bool)
    low, high = places.min(0), places.max(0)
    for target in targets:
        ends = np.array([places[0, target.body], target.position])
        gaps = np.maximum(np.maximum(ends.min(0) - high, low - ends.max(0)), 0.0)
        is_kept |= length(gaps.T) < _MARGIN * target.span + 2 * reaches[: len(is_kept)]
    is_kept[_tied(shot)] = True
    is_kept |= [each.body is None or each.motion is not None for each in shot.bodies]
    if np.count_nonzero(~is_kept) < _WORTHWHILE:
        return shot
    blank = ShotBody("", None)
    bodies = [each if kept else blank for each, kept in zip(shot.bodies, is_kept, strict=True)]
    tracks = [each for each in shot.tracks if each.target != "body" or is_kept[each.index]]
    near, aimed = replace(shot, bodies=bodies, tracks=tracks), [each.body for each in targets]
    is_same = np.array_equal(simulate(near).positions[:, aimed], places[:, aimed])
    return near if is_same else shot


def _tied(shot: Shot) -> list[int]:
    """The bodies that some other record of the shot needs."""
    sides = [side for joint in shot.joints for side in (joint.a, joint.b) if isinstance(side, int)]
    sides += [body for glue in shot.glues for body in glue.bodies]
    sides += [each.body for each in shot.characters]
    sides += [limb.body for rig in shot.rigs for limb in rig.limbs]
    return sides + [body for each in shot.vehicles for body in members_of(shot, each.chassis)]
