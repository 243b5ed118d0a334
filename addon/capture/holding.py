"""Let an animation play only while a limb makes an effort, and hold it otherwise."""

import numpy as np

from ...solver.algebra.arrays import Floats
from ..basics import matrices

_REJOIN = 0.3
"""Seconds in which a held bone returns to its animation, unless Follow rises faster."""


def play_shares(follow: Floats, strength: Floats, frame_rate: float) -> Floats:
    """(frames,): how far a bone is from where it was last held (0) to its animation (1)."""
    trying = (follow > 0) | (strength > 0)
    if not trying.any():
        return follow
    frames = np.arange(len(trying))
    since = frames - np.maximum.accumulate(np.where(trying, -np.inf, frames))
    eased = np.minimum(since / (_REJOIN * frame_rate), 1.0)
    shares = np.maximum(eased * eased * (3 - 2 * eased), follow)
    # A dip in Follow must not bring the old pose back.
    for frame in np.flatnonzero(trying[1:]) + 1:
        shares[frame] = max(shares[frame], shares[frame - 1])
    return shares


def held(animation: Floats, shares: Floats) -> Floats:
    """(frames, 4, 4), from an animation of that shape."""
    if not shares[1:].any():
        return np.broadcast_to(animation[:1], animation.shape)
    result = animation.copy()
    kept = animation[0]
    for frame in np.flatnonzero(shares[1:] < 1) + 1:
        if shares[frame] == 0:
            result[frame] = kept = result[frame - 1]
        else:
            result[frame] = _blend(kept, animation[frame], shares[frame])
    return result


def _blend(start: Floats, end: Floats, share: float) -> Floats:
    """Turns and stretches apart, so that a bone keeps its length on the way."""
    pair, weights = np.array([start, end]), np.array([1 - share, share])
    turns = matrices.rotation_part(pair)
    quaternions = matrices.to_quaternions(turns)
    quaternions = matrices.without_flips(quaternions, quaternions[0])
    turn = matrices.from_quaternions(matrices.unit(weights @ quaternions))
    stretch = np.tensordot(weights, turns.swapaxes(1, 2) @ pair[:, :3, :3], 1)
    return matrices.compose(turn @ stretch, weights @ pair[:, :3, 3])
