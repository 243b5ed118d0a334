"""Turn every kernel into one piece of machine code. Only the compiling process imports this."""

from __future__ import annotations

import re

import llvmlite.binding as llvm
import numba

from . import loading, numba_parallel_for, numba_simd, numba_types
from .functions import KERNELS, Kernel

_LEAN = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_MATHS = re.compile(r"llvm\..*|tumble_.*|a?sin|a?cos|tan|atan2?|exp|expm1|log|pow")
"""All that the machine code may need from outside."""


def prepare() -> None:
    numba_types.register()
    numba_simd.register()
    numba_parallel_for.register()
    # Numba links each function on its own, though none is run here.
    for name in (*(each.symbol for each in KERNELS), *loading.symbols()):
        llvm.add_symbol(name, 1)


def translate(kernel: Kernel) -> str:
    """Its LLVM assembly, in which it goes by its symbol."""
    compiled = numba.njit(numba_types.signature_of(kernel), **_LEAN)(kernel.source)
    (result,) = compiled.overloads.values()
    module = llvm.parse_assembly(result.library.get_llvm_str())
    module.get_function(result.fndesc.mangled_name).name = kernel.symbol
    assembly = str(module)
    if kernel.inlined:  # As text, since llvmlite 0.45 puts a function's attribute on its result.
        head = rf"(?m)^(define .*@{re.escape(kernel.symbol)}\(.*) {{$"
        assembly = re.sub(head, r"\1 alwaysinline {", assembly)
    # As calls to the C library these would have to set errno, and could not be single instructions.
    return re.sub(r"@(sqrt|floor|ceil)\(", r"@llvm.\1.f64(", assembly)


def link(assemblies: list[str]) -> bytes:
    """An object file, in which only the entries keep their names."""
    modules = [llvm.parse_assembly(each) for each in assemblies]
    module = modules[0]
    for other in modules[1:]:
        module.link_in(other)
    entries = {each.symbol for each in KERNELS if each.is_entry}
    for part in (*module.functions, *module.global_variables):
        if not part.is_declaration and part.name not in entries:
            part.linkage = "internal"
    machine = loading.target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.slp_vectorization, tuning.loop_vectorization = True, False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    needed = [each.name for each in module.functions if each.is_declaration]
    if unknown := [name for name in needed if not _MATHS.fullmatch(name)]:
        raise RuntimeError(f"A kernel calls {unknown[0]}, which only Numba's own process has")
    return bytes(machine.emit_object(module))


def compile_all() -> bytes:
    prepare()
    return link([translate(each) for each in KERNELS])
