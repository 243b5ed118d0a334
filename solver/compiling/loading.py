"""Load the machine code, which takes llvmlite alone. Numba makes it in a process of its own."""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Any

from . import cache
from .memory import SYMBOLS, keep_for_ever, thread_symbols


def symbols() -> dict[str, Any]:
    return {f"tumble_{name}": each for name, each in (SYMBOLS | thread_symbols()).items()}


class MachineCode:
    def __init__(self, code: bytes) -> None:
        import llvmlite.binding as llvm

        for name, function in symbols().items():
            llvm.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        keep_for_ever(self)

    def address_of(self, symbol: str) -> int:
        return int(self._engine.get_function_address(symbol))


def _processor() -> tuple[str, str, str]:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def target_machine() -> Any:
    """As Numba sets up its own."""
    import llvmlite.binding as llvm

    triple, name, features = _processor()
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(name, features, 2, relocation, "jitdefault", jit=True)


def cache_path() -> Path:
    return cache.path_for(" ".join(_processor()))
