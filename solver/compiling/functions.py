"""Mark functions for compiling, and call their machine code."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from .layout import SCALARS, VALUES, flattener, members, reader
from .loading import MachineCode
from .providing import provider

Function = TypeVar("Function", bound=Callable[..., Any])

_C_TYPES: dict[type, Any] = {float: ctypes.c_double, int: ctypes.c_int64, bool: ctypes.c_bool}
_Result = ctypes.c_double * 16


@dataclass(frozen=True)
class Kernel:
    source: Any
    called: Any
    """What other kernels know it by."""
    inlined: bool = False
    is_parallel: bool = False
    is_entry: bool = False

    @property
    def symbol(self) -> str:
        """The same under any name of the package."""
        return f"{self.source.__module__.rpartition('solver.')[2]}.{self.source.__qualname__}"


KERNELS: list[Kernel] = []


def kernel(function: Function) -> Function:
    """Called from Python, it runs uncompiled."""
    KERNELS.append(Kernel(function, function))
    return function


def inline(function: Function) -> Function:
    """A small kernel that is always inlined. It must not grow a table."""
    KERNELS.append(Kernel(function, function, inlined=True))
    return function


def entry(function: Function) -> Function:
    """It takes no keywords, and returns nothing, a number or a value."""

    @functools.cache
    def compiled(code: MachineCode) -> Callable[..., Any]:
        return _caller(function, code.address_of(own.symbol))

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        code = provider.code or provider.code_for_call()
        return function(*arguments) if code is None else compiled(code)(*arguments)

    KERNELS.append(own := Kernel(function, call, is_entry=True))
    return cast(Function, call)


def _caller(function: Any, address: int) -> Callable[..., Any]:
    """Numba's functions take places for the result and for an error, and return a status."""
    *kinds, result = members(function).values()
    c_types: list[Any] = []
    spreads: list[Callable[[Any], Any]] = []
    for kind in kinds:
        if kind in SCALARS:
            c_types.append(_C_TYPES[kind])
            spreads.append(lambda number, kind=kind: (kind(number),))  # type: ignore[misc]
        elif kind in VALUES:
            spreads.append(flattener(kind))
            c_types += [ctypes.c_double] * len(flattener(kind)(reader(kind)(_Result(), 0)))
        else:
            c_types.append(ctypes.c_void_p)
            spreads.append(lambda view: (view._block.address + 8 * view._at,))
    native = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *c_types)(address)

    def call(*arguments: Any) -> Any:
        returned, error, flat = _Result(), _Result(), list[Any]()
        for spread, argument in zip(spreads, arguments, strict=True):
            flat += spread(argument)
        if native(returned, error, *flat) > 0:
            raise MemoryError  # The only error that a kernel raises.
        if result in SCALARS:
            return _C_TYPES[result].from_buffer(returned).value
        return reader(result)(returned, 0) if result in VALUES else None

    return call
