"""An Empty's blast to one record for each time that it fires."""

import math

import numpy as np
from bpy.types import Object

from ...solver import Blast
from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..basics.actions import key_values
from .draft import Draft
from .field_sites import site_of
from .nodes import Node
from .samples import Samples

_FIRE = "tumble.blast.fire"


def keyed_firings(obj: Object) -> list[int]:
    """The frames of the keys that fire it."""
    return sorted({math.ceil(frame - 1e-3) for frame, _, on in key_values(obj, _FIRE) if on})


def add_blast(draft: Draft, obj: Object, weights: Floats) -> None:
    samples, site = draft.samples, site_of(draft, obj)
    firings = _firings(samples, obj)
    if not firings:
        draft.warnings.append(
            f'The blast "{obj.name}" never fires between frames {samples.frames[0]} and '
            f"{samples.frames[-1]}. Key its Fire on in that range"
        )
    sizes = matrices.scales(samples.world[Node(obj)]).max(axis=1)
    for frame in firings:
        speed, radius, falloff, lift, spin = (
            float(samples.setting(obj, f"tumble.blast.{name}")[frame])
            for name in ("speed", "radius", "falloff", "lift", "spin")
        )
        draft.shot.blasts.append(
            Blast(
                frame,
                site.positions[frame % len(site.positions)],
                name=obj.name,
                parent=site.parent,
                speed=speed * samples.metres,
                radius=radius * samples.metres * float(sizes[frame % len(sizes)]),
                falloff=falloff,
                lift=lift,
                spin=spin,
                body_weights=weights[frame % len(weights)],
            )
        )


def _firings(samples: Samples, obj: Object) -> list[int]:
    """The shot's frames: on each key that is on, and wherever a driver or a cycle turns it on."""
    played, keys = samples.setting(obj, _FIRE).astype(bool), keyed_firings(obj)
    # A curve holds its first key's value before that key, which must not count.
    fires = played & ~np.append(bool(keys), played[:-1])
    fires[[samples.index_of(frame) for frame in keys if frame in samples.frames]] = True
    return np.flatnonzero(fires).tolist()
