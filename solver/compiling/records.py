"""Records and tables as Python sees them: views of memory that machine code works on too."""

from __future__ import annotations

import ctypes
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin

import numpy as np

from .functions import kernel
from .layout import (
    LANES,
    LINE,
    SCALARS,
    SHARED,
    VALUES,
    WORD,
    Lanes,
    flattener,
    members,
    reader,
    shape_of,
)
from .memory import Allocation, Block, allocate, move

Item = TypeVar("Item")
Class = TypeVar("Class", bound=type)


@dataclass(frozen=True)
class Layout:
    fields: dict[str, tuple[Any, int]]
    """Each one's annotation, and its place in words."""
    image: bytes
    """A record with every field at its default."""
    tables: list[tuple[int, int]]
    """The place of each table in it, however deeply nested, and the bytes in that table's rows."""


LAYOUTS: dict[Any, Layout] = {}


def record(cls: Class) -> Class:
    """Fields are zero unless they have a default. Assigning a record to a field copies it."""
    fields, image, tables = {}, b"", []
    for name, kind in members(cls).items():
        at = len(image) // WORD
        fields[name] = kind, at
        image += _image(kind, vars(cls).get(name))
        if get_origin(kind) is Table:
            tables.append((at, len(_image(get_args(kind)[0]))))
        elif kind in LAYOUTS:
            tables += [(at + place, size) for place, size in LAYOUTS[kind].tables]
        setattr(cls, name, field := _field(kind, at))
        field.__set_name__(cls, name)
    if len(image) > 4 * LINE:  # An odd number of whole lines spreads rows over all the cache.
        image += bytes((LINE - len(image)) % (2 * LINE))
    LAYOUTS[cls] = Layout(fields, image, tables)
    cls.__init__ = _begin  # type: ignore[misc]
    cls.__deepcopy__ = lambda self, memo: clone(self)  # type: ignore[attr-defined]
    return cls


def words_of(kind: Any) -> int:
    return len(_image(kind)) // WORD


def _image(kind: Any, default: Any = None) -> bytes:
    if kind in SCALARS:
        return struct.pack("d" if kind is float else "q", default or 0)
    if kind is Lanes:
        return bytes(4 * LANES)
    if kind in VALUES:
        count = math.prod(shape_of(kind))
        return struct.pack(f"{count}d", *(flattener(kind)(default) if default else [0] * count))
    if get_origin(kind) is Table:
        blank = _blank_row(get_args(kind)[0])
        return struct.pack("4q", ctypes.addressof(blank) + len(blank), 0, 0, 0)
    if get_origin(kind) is Annotated:
        inner, note = get_args(kind)
        return bytes(WORD) if note == SHARED else _image(get_args(inner)[0]) * note
    return LAYOUTS[kind].image


@cache
def _blank_row(kind: Any) -> Any:
    """What lies before the first row of a table that has none yet."""
    return ctypes.create_string_buffer(_image(kind), len(_image(kind)))


def _begin(self: Any, image: bytes | None = None) -> None:
    layout = LAYOUTS[type(self)]
    owner = Allocation(image or layout.image, [place + _CHAIN for place, _ in layout.tables])
    self._block = Block(ctypes.addressof(owner.words), len(owner.words), owner)
    self._at = 0


def _view(kind: Any, block: Block, at: int) -> Any:
    view = object.__new__(kind)
    view._block, view._at = block, at
    return view


def address_of(view: Any) -> int:
    return int(view._block.address + WORD * view._at)


def prefetch(row: Any, lines: int) -> None:
    """Ask for the first cache lines of a record that will soon be needed."""


def clone(original: Item) -> Item:
    """A copy with tables of its own."""
    source: Any = original
    layout, copy = LAYOUTS[type(original)], object.__new__(type(source))
    image = bytearray(ctypes.string_at(address_of(source), len(layout.image)))
    for place, _ in layout.tables:
        struct.pack_into("2q", image, WORD * (place + _CAPACITY), 0, 0)
    _begin(copy, bytes(image))
    copy._block.owner.shared.update(source._block.owner.shared)
    for place, size in layout.tables:
        header = _view(Header, copy._block, place)
        grow(header, header.count, size)
    return copy


@cache
def _access(kind: Any) -> tuple[Callable[[Block, int], Any], Callable[[Block, int, Any], None]]:
    """How to read and write one of this kind at a place in a block."""

    def write_float(block: Block, at: int, new: float) -> None:
        block.floats[at] = new

    def write_int(block: Block, at: int, new: int) -> None:
        block.ints[at] = int(new)

    def write_value(block: Block, at: int, new: Any) -> None:
        pack(block.floats, WORD * at, *flatten(new))

    def write_pointer(block: Block, at: int, new: Any) -> None:
        block.ints[at] = address = 0 if new is None else address_of(new)
        block.owner.shared[address] = new

    def write_record(block: Block, at: int, new: Any) -> None:
        block.ints[at : at + words] = new._block.ints[new._at : new._at + words]
        if new._block.owner is not block.owner:
            block.owner.shared.update(new._block.owner.shared)

    def numbers(block: Block, at: int) -> Any:
        return np.frombuffer(block.floats, np.float32, LANES, WORD * at)

    if kind is Lanes:
        return (
            lambda block, at: Lanes(numbers(block, at).copy()),
            lambda block, at, new: np.copyto(numbers(block, at), new.numbers),
        )
    if kind is float:
        return lambda block, at: block.floats[at], write_float
    if kind is int:
        return lambda block, at: block.ints[at], write_int
    if kind is bool:
        return lambda block, at: block.ints[at] != 0, write_int
    words = words_of(kind)
    if kind in VALUES:
        read = reader(kind)
        flatten = flattener(kind)
        pack = struct.Struct(f"{words}d").pack_into
        return lambda block, at: read(block.floats, at), write_value
    if get_origin(kind) is Table:
        return lambda block, at: Table(get_args(kind)[0], block, at), write_record
    if get_origin(kind) is Annotated:
        inner, note = get_args(kind)
        if note == SHARED:
            return lambda block, at: block.owner.shared.get(block.ints[at]), write_pointer
        return lambda block, at: Array(get_args(inner)[0], block, at, note), write_record
    return lambda block, at: _view(kind, block, at), write_record


def _field(kind: Any, place: int) -> Any:
    read, write = _access(kind)

    def get(self: Any) -> Any:
        return read(self._block, self._at + place)

    if get_origin(kind) is Table or (kind in LAYOUTS and LAYOUTS[kind].tables):
        return cached_property(get)  # A table keeps its view of its rows.
    return property(get, lambda self, new: write(self._block, self._at + place, new))


class Array(Generic[Item]):
    """`Annotated[Array[Kind], 4]` is a field of four, within the record."""

    __slots__ = ("_at", "_block", "_length", "_read", "_words", "_write")

    def __init__(self, kind: Any, block: Block, at: int, length: int) -> None:
        self._block = block
        self._at = at
        self._length = length
        self._words = _words(kind)
        self._read, self._write = _access(kind)

    def _place(self, index: int) -> int:
        if not 0 <= index < self._length:
            raise IndexError(index)
        return self._at + index * self._words

    def __getitem__(self, index: int) -> Item:
        return self._read(self._block, self._place(index))

    def __setitem__(self, index: int, item: Item) -> None:
        self._write(self._block, self._place(index), item)


_words = cache(words_of)


class Table(Generic[Item]):
    """Rows that grow at the end. Row -1 is a blank one, which must not be changed.

    Growing moves the rows, so a row or a column that was taken before then is out of date.
    Kernels can index a table, and use `len`, `append`, `push`, `resize` and `clear`.
    """

    __slots__ = ("_at", "_block", "_header", "_kind", "_read", "_rows", "_words", "_write")

    def __init__(self, kind: Any, block: Block, at: int) -> None:
        self._kind, self._block, self._at, self._words = kind, block, at, _words(kind)
        self._header, self._rows = _view(Header, block, at), block
        self._read, self._write = _access(kind)

    def __len__(self) -> int:
        return self._block.ints[self._at + _COUNT]

    def _current(self) -> Block:
        header, at = self._block.ints, self._at
        start = header[at] - WORD * self._words
        if start != self._rows.address:
            words = (header[at + _CAPACITY] + 1) * self._words
            self._rows = Block(start, words, self._block.owner)
        return self._rows

    def _place(self, index: int, least: int) -> int:
        if not least <= index < self._block.ints[self._at + _COUNT]:
            raise IndexError(index)
        return (int(index) + 1) * self._words

    def __getitem__(self, index: int) -> Item:
        return self._read(self._current(), self._place(index, -1))

    def __setitem__(self, index: int, item: Item) -> None:
        self._write(self._current(), self._place(index, 0), item)

    def resize(self, count: int) -> None:
        """New rows hold whatever was there."""
        if count > self._block.ints[self._at + _CAPACITY]:
            grow(self._header, int(count), WORD * self._words)
        self._block.ints[self._at + _COUNT] = int(count)

    def clear(self) -> None:
        self.resize(0)

    def append(self) -> Item:
        """Adds a row at its defaults, and returns it."""
        self.resize(len(self) + 1)
        rows, words = self._current(), self._words
        at = len(self) * words
        rows.ints[at : at + words] = rows.ints[:words]
        return self._read(rows, at)

    def push(self, item: Item) -> None:
        self.resize(len(self) + 1)
        self[len(self) - 1] = item

    def extend(self, rows: Any) -> int:
        """Adds numbers or values from an array with one on each line. Returns the first's place."""
        first = len(self)
        self.resize(first + len(rows))
        self.array[first:] = rows
        return first

    def fill(self, count: int) -> None:
        """Makes it that many rows at their defaults."""
        self.resize(count)
        words = np.frombuffer(self._current().ints, np.int64).reshape(-1, self._words)
        words[1 : count + 1] = words[0]

    @property
    def array(self) -> Any:
        """A table of numbers or values as an array, with one on each line."""
        column = self._column(self._kind, 0)
        return column.transpose(-1, *range(column.ndim - 1))

    def column(self, path: str) -> Any:
        """A field of all rows as an array, with the rows along its last axis."""
        kind, place = self._kind, 0
        for name in path.split("."):
            kind, within = LAYOUTS[kind].fields[name]
            place += within
        return self._column(kind, place)

    def _column(self, kind: Any, place: int) -> Any:
        shape = shape_of(kind)
        strides = (3 * WORD, WORD)[2 - len(shape) :]
        dtype = {int: np.int64, bool: np.bool_}.get(kind, np.float64)
        start = WORD * (self._words * bool(len(self)) + place)
        size = WORD * self._words
        return np.ndarray((*shape, len(self)), dtype, self._current().ints, start, (*strides, size))


_COUNT, _CAPACITY, _CHAIN = 1, 2, 3


@record
class Header:
    """A table, as its record holds it."""

    rows: int
    count: int
    capacity: int
    chain: int
    """Its newest block of memory, which begins with the address of the one before."""


@kernel
def grow(header: Header, count: int, size: int) -> None:
    """Older blocks are kept until the table is freed, so a view that is out of date is harmless."""
    capacity = max(count, 2 * header.capacity)
    block = allocate(WORD + LINE + (capacity + 1) * size, 1)
    if block == 0:
        raise MemoryError
    move(block, address_of(header) + WORD * _CHAIN, WORD)
    rows = (block + WORD + size + LINE - 1) & -LINE
    move(rows - size, header.rows - size, (header.count + 1) * size)
    header.rows, header.capacity, header.chain = rows, capacity, block
