"""What a recording was made from."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..shot import Shot
from ..takes.take import Take
from .digests import Digests, shot_digest
from .limits import FileError

_SHORT = 8
"""Bytes."""
_WORDS = {
    "frame_count": "the frame range",
    "frame_rate": "the frame rate",
    "time_scale": "the time scale",
    "plane": "the plane",
    "pre_roll": "the pre-roll",
    "settings": "gravity or the solver's settings",
    "tracks": "a keyed setting",
    "ignored_pairs": "what collides with what",
    "rigs": "a ragdoll",
    "glues": "the glue",
    "fields": "a force field",
}


@dataclass(frozen=True)
class Provenance:
    shot: str
    """The digest of the shot, without the take's changes."""
    bodies: list[str]
    """A short, rough digest of each."""
    parts: dict[str, str]
    """And of each other field of the shot that is not at its default."""
    plane: str | None = None
    take: Take = Take()  # noqa: RUF009 - it is frozen.
    numpy: str = np.__version__

    @classmethod
    def of(cls, shot: Shot, take: Take | None = None) -> Provenance:
        digests = Digests(rough=True)
        bodies = [digests.of(each)[:_SHORT].hex() for each in shot.bodies]
        parts = {
            name: digests.of([digest.hex()])[:_SHORT].hex()
            for name, digest in digests.of_fields(shot).items()
            if name != "bodies"
        }
        return cls(shot_digest(shot), bodies, parts, shot.plane, take or Take())

    @classmethod
    def parsed(cls, data: Any) -> Provenance:
        match data:
            case {
                "shot": str(shot),
                "bodies": list(bodies),
                "parts": dict(parts),
                "plane": None | "XY" | "XZ" | "YZ" as plane,
                "take": {"number": int(number), "seed": int(seed), "variation": variation},
                "numpy": str(numpy),
            }:
                return cls(shot, bodies, parts, plane, Take(number, seed, variation), numpy)
        raise FileError("its origin is damaged")

    def plain(self) -> dict[str, Any]:
        return asdict(self)

    def change(self, names: list[str], shot: Shot) -> str | None:
        """In words, how `shot` differs from the one whose bodies had `names`.

        None if only by rounding, as when another Blender reads the same scene.
        """
        now, present = Provenance.of(shot), [each.name for each in shot.bodies]
        if now.shot == self.shot:
            return None
        if found := changed_bodies(names, present):
            return found
        parts = [
            name
            for name in {**now.parts, **self.parts}
            if now.parts.get(name) != self.parts.get(name)
        ]
        pairs = zip(present, now.bodies, self.bodies, strict=False)
        bodies = [name for name, one, other in pairs if one != other]
        # These change every animated body with them.
        if timing := [name for name in parts if name in ("frame_count", "frame_rate")]:
            return f"{_WORDS[timing[0]]} has changed"
        if bodies:
            return _listed(bodies, "has changed", "have changed")
        if parts:
            return f"{_WORDS.get(parts[0], f'one of the {parts[0]}')} has changed"
        return None if len(now.bodies) == len(self.bodies) else "the bodies have changed"


def changed_bodies(before: list[str], now: list[str]) -> str | None:
    known, present = set(before), set(now)
    if gone := [name for name in before if name not in present]:
        return _listed(gone, "is missing or renamed", "are missing or renamed")
    if new := [name for name in now if name not in known]:
        return _listed(new, "is new", "are new")
    return None if before == now else "the order of the bodies has changed"


def _listed(names: list[str], one: str, many: str) -> str:
    return f'"{names[0]}" and {len(names) - 1} more {many}' if names[1:] else f'"{names[0]}" {one}'
