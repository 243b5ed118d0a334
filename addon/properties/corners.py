"""Write the corners of a bone's hull."""

from collections.abc import Sequence
from typing import Any


def store_corners(stored: Any, corners: Sequence[Any]) -> None:
    while len(stored) > len(corners):
        try:
            stored.remove(len(stored) - 1)
        except TypeError:  # An override cannot remove its library's items, so they are repeats.
            break
    while len(stored) < len(corners):
        place = len(stored)
        stored.add().name = str(place)  # An override saves only the items that have names.
    for place, item in enumerate(stored if corners else ()):
        item.co = corners[place % len(corners)]
