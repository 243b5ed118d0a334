"""What a recording was made from."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...algebra.arrays import Floats
from ..recording import Recording
from ..shot import Shot, ShotBody
from ..takes.take import Take
from .digests import Digests, shot_digest
from .limits import FileError

_EDITION = 2
"""Raise it in each release that makes another shot of any unchanged scene."""
_LASTING = ("frame_count", "frame_rate", "pre_roll", "loop", "plane")
"""The parts that every edition reads alike."""
_SAME_POSE = 1e-4
"""In metres, and in a quaternion's numbers."""
_SHORT = 8
"""Bytes."""
_WORDS = {
    "frame_count": "the frame range",
    "frame_rate": "the frame rate",
    "time_scale": "the time scale",
    "plane": "the plane",
    "pre_roll": "the pre-roll",
    "loop": "the Loop setting",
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
    edition: int = _EDITION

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
                take, edition = Take(number, seed, variation), data.get("edition", 1)
                if isinstance(edition, int):
                    return cls(shot, bodies, parts, plane, take, numpy, edition)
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

    @property
    def is_of_other_edition(self) -> bool:
        """If so, its digests may differ from those of the very same scene."""
        return self.edition != _EDITION

    def lasting_change(self, recording: Recording, shot: Shot) -> str | None:
        """`change`, of only what all editions agree on: the bodies, their start and the frames."""
        now, names = Provenance.of(shot), [each.name for each in shot.bodies]
        if found := changed_bodies(recording.names, names):
            return found
        for name in _LASTING:
            if now.parts.get(name) != self.parts.get(name):
                return f"{_WORDS[name]} has changed"
        # A take, a pre-roll or a loop moves what is simulated before the first frame.
        starts_as_given = self.take.is_unchanged and not shot.pre_roll and not shot.loop
        poses = zip(recording.positions[0], recording.rotations[0], strict=True)
        moved = [
            each.name
            for each, pose, one, other in zip(
                shot.bodies, poses, now.bodies, self.bodies, strict=False
            )
            if one != other and (starts_as_given or each.body is None)
            if not _starts_at(each, *pose)
        ]
        return _listed(moved, "has moved", "have moved") if moved else None


def _starts_at(body: ShotBody, position: Floats, rotation: Floats) -> bool:
    turn = min(np.abs(rotation * sign - body.rotation).max() for sign in (1, -1))
    return bool(max(turn, np.abs(position - body.position).max()) < _SAME_POSE)


def changed_bodies(before: list[str], now: list[str]) -> str | None:
    known, present = set(before), set(now)
    if gone := [name for name in before if name not in present]:
        return _listed(gone, "is missing or renamed", "are missing or renamed")
    if new := [name for name in now if name not in known]:
        return _listed(new, "is new", "are new")
    return None if before == now else "the order of the bodies has changed"


def _listed(names: list[str], one: str, many: str) -> str:
    return f'"{names[0]}" and {len(names) - 1} more {many}' if names[1:] else f'"{names[0]}" {one}'
