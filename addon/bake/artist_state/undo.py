"""Take back, after an undo, what was changed to follow the edit that is undone.

Blender takes an edit's undo step before it tells of the edit, and an undo reads again only the data
that differs between two steps. So it restores the edited object, and leaves the keys that were
changed afterwards. The object counts those changes, and its count goes back with it.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...blender.actions import active_curves
from ...blender.key_signatures import SELECTION_FLAGS, read_key_array
from ...properties.access import tumble_of

_KEY: dict[str, tuple[Any, int]] = {
    **dict.fromkeys(("co", "handle_left", "handle_right"), (np.float32, 2)),
    **dict.fromkeys(("back", "period"), (np.float32, 1)),
    **dict.fromkeys(("interpolation", "type", "handle_left_type", "handle_right_type"), ("i", 1)),
    **dict.fromkeys(SELECTION_FLAGS, (bool, 1)),
}

_Objects = dict[int, Any]
"""By session number, since an undo outdates every reference."""


class _Entry(NamedTuple):
    revision: int
    take_back: Callable[[_Objects], None]
    moved_on: float | None


_log: dict[int, list[_Entry]] = defaultdict(list)


def _record(
    edited: Object, take_back: Callable[[_Objects], None], moved_on: float | None = None
) -> None:
    known = tumble_of(edited).known_transform
    known.revision += 1
    _log[edited.session_uid].append(_Entry(known.revision, take_back, moved_on))


def _checksum(curve: Any) -> int:
    return zlib.crc32(read_key_array(curve, "co", size=2).tobytes())


@contextmanager
def changing_keys(obj: Object, curve: Any, moved_on: float | None = None) -> Iterator[None]:
    """Of a curve that the edited object plays. `moved_on` is the frame of a move that it holds."""
    number, address = obj.session_uid, (curve.data_path, curve.array_index)
    before = {name: read_key_array(curve, name, *kind) for name, kind in _KEY.items()}
    yield
    after = _checksum(curve)

    def take_back(objects: _Objects) -> None:
        found: Any = active_curves(objects[number]).get(address)
        if found is not None and _checksum(found) == after:
            found.keyframe_points.clear()
            found.keyframe_points.add(len(before["period"]))
            for name, values in before.items():
                found.keyframe_points.foreach_set(name, values)
            found.id_data.update_tag()

    _record(obj, take_back, moved_on)


def set_stashed_inverse(edited: Object, child: Object, inverse: Any) -> None:
    """Of a child that the bake took off the edited object."""
    stash, number = tumble_of(child).stash.parenting, child.session_uid
    before, stash.inverse = stash.inverse[:], inverse
    after = stash.inverse[:]

    def take_back(objects: _Objects) -> None:
        if number in objects and (now := tumble_of(objects[number]).stash.parenting).is_set:
            now.inverse = before if now.inverse[:] == after else now.inverse

    _record(edited, take_back)


def after_undo() -> dict[int, float]:
    """Returns the frames of the moves that keys no longer hold, by session number. The step that
    is now shown may have them still, though playback has left that frame."""
    moved = {}
    objects = {obj.session_uid: obj for obj in bpy.data.objects} if _log else {}
    for number in _log.keys() & objects.keys():
        changes, revision = _log[number], tumble_of(objects[number]).known_transform.revision
        while changes and changes[-1].revision > revision:
            entry = changes.pop()
            entry.take_back(objects)
            if entry.moved_on is not None:
                moved[number] = entry.moved_on
    return moved


def forget() -> None:
    """Once an undo step holds all the changes."""
    _log.clear()
