"""The one size that an active body has in the simulation, and the size at which it is shown."""

import numpy as np

from ...solver.algebra.arrays import Flags, Floats
from ..basics import matrices
from ..properties.access import is_vehicle, is_wheel
from .draft import Draft
from .nodes import Node, scales_itself


def settle_size(draft: Draft, node: Node, followed: Flags, *, alone: bool) -> Floats:
    """Note how to show it, and return the (3, 3) stretch of its collider.

    A body that is `alone`, with no parts, may grow while it is animated, and is simulated at the
    size at which it is let go. Once free it keeps its size, whatever its parents do.
    """
    samples = draft.samples
    stretches = samples.stretches(node)
    first = stretches[0]
    if is_vehicle(node.obj) or is_wheel(node.obj):
        first = _unskewed(draft, node, first)
    draft.stretches[node] = first[None]
    if not samples.changes_scale(node):
        return first

    held = stretches[matrices.latest(followed | (np.arange(len(followed)) == 0))]
    grows = alone and matrices.is_square(held, matrices.EXACT) and np.linalg.det(held).all()
    shown = stretches if scales_itself(node.obj) else held if grows else first[None]
    if grows and not scales_itself(node.obj):
        draft.stretches[node] = held
    release = 0 if followed.all() else int(followed.argmin())
    size = held[release] if grows else first
    free = np.broadcast_to(shown, held.shape)[release:]
    if np.abs(free - size).max() > 1e-3 * np.abs(size).max():
        frame = samples.frame_of(max(release - 1, 0) if grows else 0)
        draft.warnings.append(
            f"{node.label} changes scale, but its collider keeps the size of frame {frame}. "
            "Scale it only before it is let go, or make it passive"
        )
    return size


def _unskewed(draft: Draft, node: Node, stretch: Floats) -> Floats:
    if not matrices.is_square(stretch):
        draft.warnings.append(
            f"{node.label} is skewed by an unevenly scaled parent, which a vehicle's part cannot "
            "be, so it is baked without the skew. Clear its parent"
        )
    return np.diag(np.diag(stretch))
