"""Which take of a shot, its random numbers, and how a take is ranked."""

from __future__ import annotations

import difflib
import hashlib
import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...algebra import checks
from ...algebra.arrays import Floats, Vector
from ...algebra.errors import PhysicsError
from ..recording import Recording

LARGEST = 2**31 - 1
"""Of a number or a seed, since a .blend holds no more."""
MOST_VARIATION = 20.0


@dataclass(frozen=True)
class Take:
    """Take 1 is the shot as it is."""

    number: int = 1
    seed: int = 0
    """Another gives another set of takes."""
    variation: float = 1.0
    """Multiplies every change."""

    def __post_init__(self) -> None:
        for name, least in (("number", 1), ("seed", 0)):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or not least <= int(value) <= LARGEST:
                raise PhysicsError(
                    f"a take's {name} must be a whole number from {least} to {LARGEST}"
                )
            object.__setattr__(self, name, int(value))
        variation = checks.number(self.variation, "a take's variation", 0, MOST_VARIATION)
        # Blender stores it less exactly than a command line gives it.
        object.__setattr__(self, "variation", round(variation, 4))

    @property
    def is_unchanged(self) -> bool:
        return self.number == 1 or self.variation == 0

    def plays_like(self, other: Take) -> bool:
        return self == other or (self.is_unchanged and other.is_unchanged)

    def draws(self, names: list[str], count: int) -> Floats:
        """(count, names), evenly from -1 to 1.

        They are hashed from each name, so that neither NumPy's version nor the other bodies
        change them.
        """
        seen: Counter[str] = Counter()
        data = bytearray()
        for name in names:
            seen[name] += 1
            key = f"{self.seed} {self.number} {seen[name]} {name}".encode(errors="surrogatepass")
            data += hashlib.shake_256(key).digest(4 * count)
        return np.frombuffer(data, "<i4").reshape(-1, count).T / 2.0**31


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
