"""The .tumble file: shot.json, and for each type of number one array that pools them all."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from ...algebra.arrays import Floats
from ...algebra.errors import PhysicsError
from ..run import Run
from ..shot import Shot
from . import archive, limits
from .archive import Archive, Member, Source
from .atomic_write import replacing
from .decoding import Decoder
from .encoding import DTYPES, Encoder
from .limits import FileError, explained

FORMAT, VERSION = "tumble-shot", 1
INDEX = "shot.json"
_MOST_AXES = 8


def save_shot(shot: Shot, path: str | os.PathLike[str]) -> None:
    """Write it whole or not at all. A shot that could not be simulated is refused."""
    with explained("write", path):
        encoder = Encoder()
        written = encoder.encode(shot)
        check_shot(shot)
        table, pools = _pooled(encoder.arrays)
        index = {"format": FORMAT, "version": VERSION, "shot": written}
        text = archive.unparsed({**index, "shared": encoder.finish(), "arrays": table})
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            archive.write(file, {INDEX: text}, pools)


def load_shot(source: Source) -> Shot:
    """From a path, or from a file's bytes. Anything wrong with it raises a FileError."""
    with explained("read", archive.label_of(source)):
        with archive.opened(source) as members:
            shot = _read(members)
        check_shot(shot)
        return shot


def check_shot(shot: Any) -> None:
    if not isinstance(shot, Shot):
        raise FileError("it holds no Shot")
    try:
        frame = limits.FRAME_BYTES + limits.POSE_BYTES * len(shot.bodies)
        limits.check_size(int(shot.frame_count) * frame, "its recording would take")
        with np.errstate(all="ignore"):
            Run(shot).first_frame()
    except PhysicsError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise FileError(f"it holds a value that cannot be simulated ({error})") from None


def _pooled(arrays: list[Floats]) -> tuple[list[dict[str, Any]], dict[str, Member]]:
    table: list[dict[str, Any]] = []
    pieces: dict[str, list[Floats]] = {}
    for array in arrays:
        table.append({"dtype": array.dtype.name, "shape": array.shape})
        axes = _axes_in_memory(array)
        if axes != sorted(axes):
            table[-1]["axes"] = axes
        pieces.setdefault(array.dtype.name, []).append(array.transpose(axes))
    return table, {
        name: Member(np.dtype(name), (sum(each.size for each in pool),), pool)
        for name, pool in pieces.items()
    }


def _axes_in_memory(array: Floats) -> list[int]:
    """Sums round by the order in memory, so a shot plays the same only if that is kept."""
    if array.flags.c_contiguous:
        return list(range(array.ndim))
    strides = np.empty_like(array).strides
    return sorted(range(array.ndim), key=lambda axis: -strides[axis])


def _read(members: Archive) -> Any:
    if INDEX not in members.names:
        if "positions.npy" in members.names:
            raise FileError("it is a recording, not a shot")
        raise FileError("it is not a shot of Tumble's")
    index = members.json(INDEX)
    if not isinstance(index, dict) or index.get("format") != FORMAT:
        raise FileError("it is not a shot of Tumble's")
    limits.check_version(index.get("version"), VERSION)
    table, shared = index.get("arrays", []), index.get("shared", [])
    if not isinstance(table, list) or not isinstance(shared, list):
        raise FileError('its "arrays" and "shared" must be lists')
    return Decoder(_arrays(members, table), shared).decode(index.get("shot"))


def _arrays(members: Archive, table: list[Any]) -> list[Floats]:
    layouts = [_layout(entry, place) for place, entry in enumerate(table)]
    arrays: dict[int, Floats] = {}
    for name in DTYPES:
        own = [(place, *each[1:]) for place, each in enumerate(layouts) if each[0] == name]
        if not own and f"{name}.npy" not in members.names:
            continue
        with members.member(name) as (header, stream):
            wanted = (sum(math.prod(shape) for _, shape, _ in own),)
            if (header.dtype.name, header.shape) != (name, wanted):
                raise FileError(
                    f'the array "{name}" must be {wanted} of {name}, '
                    f"not {header.shape} of {header.dtype.name}"
                )
            for place, shape, axes in own:
                items = archive.read_items(stream, header.dtype, math.prod(shape))
                stored = items.reshape([shape[axis] for axis in axes])
                arrays[place] = stored.transpose([axes.index(axis) for axis in sorted(axes)])
    return [arrays[place] for place in range(len(table))]


def _layout(entry: Any, place: int) -> tuple[str, list[int], list[int]]:
    """Its dtype, its shape, and the order in which its axes are stored."""
    match entry:
        case {"dtype": str(dtype), "shape": list(shape)} if len(shape) <= _MOST_AXES:
            axes = entry.get("axes", natural := list(range(len(shape))))
            if (
                dtype in DTYPES
                and isinstance(axes, list)
                and all(type(each) is int and each >= 0 for each in (*shape, *axes))
                and sorted(axes) == natural
                # An empty array takes no room, but its rows could still be counted out.
                and (all(shape) or math.prod(filter(None, shape)) <= limits.RECORDS)
            ):
                return dtype, shape, axes
    raise FileError(f"array {place} has no valid dtype and shape")
