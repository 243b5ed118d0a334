"""The memory of records and tables, which Python and machine code both allocate."""

from __future__ import annotations

import ctypes
import sys
from typing import Any

from .layout import WORD


def _function(library: Any, name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((name, library))


_SIZE = ctypes.c_int64
_calloc = _function(ctypes.pythonapi, "PyMem_RawCalloc", _SIZE, _SIZE, _SIZE)
_free = _function(ctypes.pythonapi, "PyMem_RawFree", None, _SIZE)
SYMBOLS = {"allocate": _calloc, "move": ctypes.memmove}
"""What machine code calls in place of the two functions below. Neither needs the interpreter."""


def thread_symbols() -> dict[str, Any]:
    """What machine code calls to start a thread, and to offer its core to another."""
    if sys.platform == "win32":
        return {
            "start": ctypes.cdll.ucrtbase._beginthread,
            "offer": ctypes.windll.kernel32.SwitchToThread,
        }
    system = ctypes.CDLL(None)
    return {
        "start": system.pthread_create,
        "detach": system.pthread_detach,
        "offer": system.sched_yield,
    }


def keep_for_ever(used: object) -> None:
    """A helper thread may outlive the last call, and with that Python's modules."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(used))


def allocate(count: int, size: int) -> int:
    """The address of that many bytes of zeros, or 0 if there is no room."""
    return int(_calloc(count, size))


def move(target: int, source: int, size: int) -> int:
    return int(ctypes.memmove(target, source, size))


class Allocation:
    """Frees the tables of one record and of those nested in it, once nothing looks at them."""

    __slots__ = ("_chains", "shared", "words")

    def __init__(self, image: bytes, chains: list[int]) -> None:
        self.words = (ctypes.c_int64 * (len(image) // WORD)).from_buffer_copy(image)
        self._chains = chains
        self.shared: dict[int, Any] = {}
        """The records that its fields point at, by address."""

    def __del__(self, free: Any = _free, read: Any = _SIZE.from_address) -> None:
        for place in self._chains:
            block = self.words[place]
            while block:
                block, done = read(block).value, block
                free(done)


class Block:
    """A stretch of memory, seen as floats and as integers."""

    __slots__ = ("address", "floats", "ints", "owner")

    def __init__(self, address: int, words: int, owner: Allocation) -> None:
        # One type for all sizes, since ctypes never frees the types that it makes.
        window: Any = _Window.from_address(address)
        window.owner = owner  # So that a NumPy view keeps the memory alive too.
        raw = memoryview(window).cast("B")[: words * WORD]
        self.address, self.owner = address, owner
        self.floats: Any = raw.cast("d")
        self.ints: Any = raw.cast("q")


_Window = ctypes.c_char * (1 << 46)
