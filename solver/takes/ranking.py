"""Judge a take by where a body ends."""

from __future__ import annotations

import difflib
import math

from ..algebra import checks
from ..algebra.arrays import Vector
from ..algebra.checks import PhysicsError
from ..shots.recording import Recording


def body_index(names: list[str], name: str) -> int:
    """A ragdoll's own name stands for its first part."""
    if name in names:
        return names.index(name)
    for index, each in enumerate(names):
        if each.startswith(f"{name}/"):
            return index
    hint = "".join(
        f'. The nearest is "{each}"' for each in difflib.get_close_matches(name, names, 1)
    )
    raise PhysicsError(f'no body is named "{name}"{hint}')


def final_distance(recording: Recording, body: str, target: str | Vector) -> float:
    """In metres, on the last frame: from a body's origin to a point, or to another body's."""
    ends, names = recording.positions[-1], recording.names
    if isinstance(target, str):
        target = ends[body_index(names, target)]
    return math.dist(ends[body_index(names, body)], checks.vector(target, "the target"))
