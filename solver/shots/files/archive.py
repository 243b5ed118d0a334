"""A zip of JSON and .npy members, read without trusting any size that it claims."""

from __future__ import annotations

import io
import json
import math
import os
import stat
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib import format as npy

from ...algebra.arrays import Floats
from ...algebra.errors import PhysicsError
from . import limits
from .limits import FileError

Source: TypeAlias = str | os.PathLike[str] | bytes
"""A file's path, or its contents."""

_CHUNK = limits.MB
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""Python unpacks the others with no bound on their size."""
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


class Header(NamedTuple):
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype[Any]


class _BoundedReader(io.BufferedReader):
    """zipfile reads the list of members in one gulp, and makes an object of each."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > 2 * _CHUNK:
            raise FileError("it has far too many members to be a file of Tumble's")
        return super().read(size)


class Archive:
    def __init__(self, members: zipfile.ZipFile) -> None:
        self._zip, listed = members, members.infolist()
        self.names = {each.filename for each in listed}
        limits.check_size(sum(each.file_size for each in listed), "it unpacks to")
        if any(each.compress_type not in _METHODS or each.flag_bits & 1 for each in listed):
            raise FileError("it is encrypted, or packed by another method than deflate")

    def json(self, name: str) -> Any:
        _check_text_size(self._zip.getinfo(name).file_size)
        with self._zip.open(name) as member:
            return parsed(b"".join(iter(lambda: member.read(_CHUNK), b"")))

    @contextmanager
    def member(self, name: str) -> Iterator[tuple[Header, IO[bytes]]]:
        """An array's header, which agrees with the member's size, and the stream of its items."""
        if f"{name}.npy" not in self.names:
            raise FileError(f'the array "{name}" is missing')
        with self._zip.open(f"{name}.npy") as stream:
            header = _header(stream, name)
            size = math.prod(header.shape) * header.dtype.itemsize
            if stream.tell() + size != self._zip.getinfo(f"{name}.npy").file_size:
                raise FileError(f'the array "{name}" is not of the size that it claims')
            yield header, stream

    def header(self, name: str) -> Header:
        with self.member(name) as (header, _):
            return header

    def array(self, name: str) -> Floats:
        with self.member(name) as (header, stream):
            items = read_items(stream, header.dtype, math.prod(header.shape))
        return items.reshape(header.shape, order="F" if header.fortran_order else "C")


@contextmanager
def opened(source: Source) -> Iterator[Archive]:
    if not isinstance(source, bytes) and not stat.S_ISREG(Path(source).stat().st_mode):
        raise FileError("it is not a file")
    raw: Any = io.BytesIO(source) if isinstance(source, bytes) else io.FileIO(source)
    with _BoundedReader(raw) as file:
        if file.read(2) != b"PK":
            raise FileError("it is neither a shot nor a recording of Tumble's")
        try:
            with zipfile.ZipFile(file) as members:
                yield Archive(members)
        except PhysicsError:
            raise
        except _DAMAGE:
            raise FileError("it is damaged or cut short") from None


def label_of(source: Source) -> str:
    return "the data" if isinstance(source, bytes) else os.fspath(source)


def read_items(stream: IO[bytes], dtype: np.dtype[Any], count: int) -> Floats:
    """(count,), in this machine's byte order."""
    items = np.empty(count, dtype)
    room = items.view(np.uint8)
    for start in range(0, len(room), _CHUNK):
        wanted = min(_CHUNK, len(room) - start)
        if len(chunk := stream.read(wanted)) != wanted:
            raise EOFError
        room[start : start + wanted] = np.frombuffer(chunk, np.uint8)
    return items if dtype.isnative else items.astype(dtype.newbyteorder("="))


def _header(stream: IO[bytes], name: str) -> Header:
    try:
        # Later versions of the format only allow longer headers.
        if npy.read_magic(stream) != (1, 0):
            raise ValueError
        with warnings.catch_warnings(action="ignore"):
            header = Header(*npy.read_array_header_1_0(stream))
    except Exception:  # noqa: BLE001 - NumPy's parser has many ways to fail.
        raise FileError(f'"{name}" is damaged, or not an array') from None
    if header.dtype.hasobject or header.dtype.subdtype or not header.dtype.itemsize:
        raise FileError(f'the array "{name}" holds neither numbers nor text')
    if min(header.shape, default=0) < 0:
        raise FileError(f'the array "{name}" has a negative length')
    return header


def _check_text_size(size: int) -> None:
    if size > limits.TEXT_BYTES:
        raise FileError(f"its JSON is past the limit of {limits.TEXT_BYTES // limits.MB} MB")


def _check_text(text: bytes) -> bytes:
    _check_text_size(len(text))
    if sum(map(text.count, (b",", b"[", b"{"))) > limits.TEXT_VALUES:
        raise FileError(f"its JSON is past the limit of {limits.TEXT_VALUES:,} values")
    return text


def _refuse_constant(name: str) -> None:
    raise FileError(f"its JSON holds {name}")


def parsed(text: bytes) -> Any:
    try:
        return json.loads(_check_text(text), parse_constant=_refuse_constant)
    except RecursionError:
        raise FileError(f"it is nested more than {limits.DEPTH} deep") from None
    except json.JSONDecodeError as error:
        raise FileError(f"its JSON is damaged: {error}") from None


def unparsed(value: Any) -> bytes:
    return _check_text(json.dumps(value, allow_nan=False, separators=(",", ":")).encode())


class Member(NamedTuple):
    """An array to write, whose items are those of `pieces` in turn."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    pieces: Iterable[Floats]


def write(file: IO[bytes], texts: Mapping[str, bytes], arrays: Mapping[str, Member]) -> None:
    """Members carry no date, so the same contents give the same bytes."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as members:
        for name, text in texts.items():
            with members.open(name, "w") as stream:
                stream.write(text)
        for name, (dtype, shape, pieces) in arrays.items():
            limits.check_size(size := math.prod(shape) * dtype.itemsize, "it would unpack to")
            with members.open(f"{name}.npy", "w", force_zip64=size > 1 << 30) as stream:
                descr = npy.dtype_to_descr(dtype)
                npy.write_array_header_1_0(
                    stream, {"descr": descr, "fortran_order": False, "shape": shape}
                )
                for piece in pieces:
                    stream.write(np.ascontiguousarray(piece, dtype).reshape(-1).view(np.uint8).data)
        limits.check_size(sum(each.file_size for each in members.infolist()), "it would unpack to")
