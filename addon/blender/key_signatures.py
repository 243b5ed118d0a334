"""Sign the keys that a bake writes, so that it knows them from any other.

A signed key holds its own value, shifted, in Period, which only elastic keys use. Blender keeps
that through saving, copying and retiming, and also when the artist keys over it, so a changed key
still tells what it was. A checksum of each curve covers the frames and the interpolation.
"""

import zlib
from typing import Any, NamedTuple

import numpy as np

from ...solver.algebra.arrays import Flags, Floats, Ints

_SHIFT = np.array(0.618034, np.float32)
UNSIGNED = np.float32(4.1)
"""The Period of a key that Blender inserts. One that a script adds has 0."""
SELECTION_FLAGS = ("select_control_point", "select_left_handle", "select_right_handle")


def read_key_array(curve: Any, name: str, kind: Any = np.float32, size: int = 1) -> Any:
    """One property of all the keys, in a row."""
    points = curve.keyframe_points
    points.foreach_get(name, values := np.empty(len(points) * size, kind))
    return values


def key_signature(values: Any) -> Any:
    return np.asarray(values, np.float32) + _SHIFT


def checksum(frames: Floats, interpolations: Ints) -> int:
    """Never 0, and it fits Blender's integers."""
    numbers = np.asarray(frames, np.float32), np.asarray(interpolations, np.int32)
    return zlib.crc32(numbers[0].tobytes() + numbers[1].tobytes()) >> 1 | 1


def sign_keys(curve: Any, baked: Floats | None = None) -> int:
    """Returns the checksum. `baked` are the values to sign for, with NaN at others' keys."""
    places = read_key_array(curve, "co", size=2)
    values = places[1::2] if baked is None else baked
    own = ~np.isnan(values)
    curve.keyframe_points.foreach_set("period", np.where(own, key_signature(values), UNSIGNED))
    deselect_keys(curve)
    return checksum(places[::2][own], read_key_array(curve, "interpolation", np.int32)[own])


def deselect_keys(curve: Any) -> None:
    """Blender selects a key when it is keyed again, even with the value that it had."""
    points = curve.keyframe_points
    none = np.zeros(len(points), bool)
    for name in SELECTION_FLAGS:
        points.foreach_set(name, none)


class SignedKeys(NamedTuple):
    """All of a curve's keys, each (keys,)."""

    frames: Floats
    values: Floats
    periods: Floats
    interpolations: Ints

    @classmethod
    def of(cls, curve: Any) -> "SignedKeys":
        count, read = len(points := curve.keyframe_points), points.foreach_get
        read("co", places := np.empty(2 * count, np.float32))
        read("period", periods := np.empty(count, np.float32))
        read("interpolation", kinds := np.empty(count, np.int32))
        return cls(places[::2], places[1::2], periods, kinds)

    @property
    def intact(self) -> Flags:
        return self.values + _SHIFT == self.periods

    @property
    def signed(self) -> Flags:
        """Whether the bake wrote it, whatever its value is now."""
        return self.intact | ((self.periods != 0) & (self.periods != UNSIGNED))

    @property
    def first(self) -> int:
        """The index of the first signed key."""
        return int(self.signed.argmax())

    @property
    def baked(self) -> Floats:
        """The value that each signed key was written with."""
        return np.where(self.intact, self.values, self.periods - _SHIFT)

    @property
    def checksum(self) -> int:
        own = self.signed
        return checksum(self.frames[own], self.interpolations[own])

    def is_untouched(self, stored: int) -> bool:
        is_same = (self.values + _SHIFT).tobytes() == self.periods.tobytes()
        return is_same and checksum(self.frames, self.interpolations) == stored

    def is_baked(self, stored: int) -> bool:
        """Whether this is still the curve that the checksum was stored for, however edited."""
        return bool(stored) and (bool(self.intact.any()) or self.checksum == stored)
