"""The recording's .npz: an array for each field of `Recording`, and a few that describe it."""

from __future__ import annotations

import io
import math
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from ...algebra.arrays import Floats
from ..recording import Recording
from ..shot import Shot
from ..takes.take import Take
from . import archive, limits, recording_schema
from .archive import Archive, Member, Source
from .atomic_write import replacing
from .limits import FileError, explained
from .preview_mesh import PreviewMesh, preview_mesh_of
from .provenance import Provenance
from .shot_file import INDEX

FORMAT, VERSION = "tumble-recording", 1


@dataclass(frozen=True, eq=False)
class RecordingFile:
    recording: Recording
    origin: Provenance | None = None
    sketch: PreviewMesh | None = None

    def to_bytes(self) -> bytes:
        self.write(data := io.BytesIO())
        return data.getvalue()

    def write(self, file: Any) -> None:
        recording = self.recording
        arrays = {
            "format": np.array(FORMAT),
            "version": np.array(VERSION, np.int64),
            "names": np.array(recording.names, str),
            "frame_rate": np.array(recording.frame_rate, float),
        }
        own = [each.name for each in fields(recording) if each.name not in arrays]
        found = {name: np.asarray(getattr(recording, name)) for name in own}
        recording_schema.check_layouts(found, len(recording.names))
        recording_schema.check_values(found, len(recording.names))
        arrays |= found
        if self.origin is not None:
            arrays["origin"] = np.array(archive.unparsed(self.origin.plain()).decode())
        if self.sketch is not None:
            arrays |= {f"sketch_{name}": each for name, each in self.sketch._asdict().items()}
        members = {name: Member(each.dtype, each.shape, [each]) for name, each in arrays.items()}
        archive.write(file, {}, members)


def save_recording(
    recording: Recording,
    path: str | os.PathLike[str],
    shot: Shot | None = None,
    take: Take | int = 1,
) -> None:
    """Write it whole or not at all.

    With its `shot`, as that was before the take's changes, the file knows the scene that it
    belongs to, and can be drawn.
    """
    with explained("write", path):
        take = take if isinstance(take, Take) else Take(take)
        extras = () if shot is None else (Provenance.of(shot, take), preview_mesh_of(shot))
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            RecordingFile(recording, *extras).write(file)


def load_recording(source: Source) -> Recording:
    """From a path, or from a file's bytes. Anything wrong with it raises a FileError."""
    return read_recording(source).recording


def read_recording(source: Source) -> RecordingFile:
    """`load_recording`, with all else that the file holds."""
    with explained("read", archive.label_of(source)), archive.opened(source) as members:
        if INDEX in members.names:
            raise FileError("it is a shot, not a recording")
        if "format.npy" not in members.names or _single(members, "format", "U") != FORMAT:
            raise FileError("it is not a recording of Tumble's")
        limits.check_version(_single(members, "version", "iu"), VERSION)
        rate = _single(members, "frame_rate", "fiu")
        if not 0 < rate < math.inf:
            raise FileError(f"its frame_rate must be above zero and finite, not {rate}")
        shape, _, dtype = members.header("names")
        if dtype.kind != "U" or len(shape) != 1 or shape[0] > limits.RECORDS:
            raise FileError('its "names" must be one row of text')
        present = [name for name in recording_schema.dtypes() if f"{name}.npy" in members.names]
        recording_schema.check_layouts({name: members.header(name) for name in present}, shape[0])
        found = {name: recording_schema.current(name, members.array(name)) for name in present}
        recording_schema.check_values(found, shape[0])
        recording = Recording(_text(members.array("names")), float(rate), **found)
        return RecordingFile(recording, _origin(members), _preview_mesh(members, shape[0]))


def _text(array: Floats) -> Any:
    if array.reshape(-1).view(np.uint32).max(initial=0) > 0x10FFFF:
        raise FileError("its text is damaged")
    return array.tolist()


def _single(members: Archive, name: str, kinds: str) -> Any:
    shape, _, dtype = members.header(name)
    if shape or dtype.kind not in kinds or dtype.itemsize > limits.TEXT_BYTES:
        raise FileError(f'its "{name}" must be one {"text" if kinds == "U" else "number"}')
    return _text(members.array(name)) if kinds == "U" else members.array(name).item()


def _origin(members: Archive) -> Provenance | None:
    if "origin.npy" not in members.names:
        return None
    return Provenance.parsed(archive.parsed(_single(members, "origin", "U").encode()))


def _preview_mesh(members: Archive, bodies: int) -> PreviewMesh | None:
    if "sketch_triangles.npy" not in members.names:
        return None
    names = [f"sketch_{name}" for name in PreviewMesh._fields]
    corners, table = map(members.header, names)
    layout = corners.shape[1:], corners.dtype.kind, table.shape, table.dtype.kind
    if layout == ((3, 3), "f", (bodies, 2), "i"):
        triangles, spans = map(members.array, names)
        within = (spans >= 0).all() and (spans.sum(1, float) <= len(triangles)).all()
        if within and np.isfinite(triangles).all():
            return PreviewMesh(triangles, spans)
    raise FileError("its sketch is damaged")
