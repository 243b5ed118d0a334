"""Give Numba the operations of `parallel_for`. Only the compiling process imports this."""

from __future__ import annotations

import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import signature

from . import parallel_for
from .functions import KERNELS, Kernel
from .numba_types import INT, call, declare, intrinsic, signature_of, type_of
from .parallel_for import Chunk, Team

_STATUS = ir.IntType(32)
_TASK = ir.FunctionType(_STATUS, [INT] * 4)


def _kernel(source: Any) -> Kernel:
    return next(each for each in KERNELS if each.source is source)


def _native(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, shape, f"tumble_{name}"), arguments
    )


def _begin_function(module: Any, shape: Any) -> Any:
    function = ir.Function(module, shape, module.get_unique_name("task"))
    function.linkage = "internal"
    return ir.IRBuilder(function.append_basic_block())


def _status_of(context: Any, builder: Any, kernel: Kernel, arguments: list[Any]) -> Any:
    own, convention = signature_of(kernel), context.call_conv
    shape = convention.get_function_type(own.return_type, own.args)
    function = cgutils.get_or_insert_function(builder.module, shape, kernel.symbol)
    return convention.call_function(builder, function, own.return_type, own.args, arguments)[0]


def _start_helper(context: Any, builder: Any, team: Any) -> Any:
    inner = _begin_function(builder.module, ir.FunctionType(INT, [team.type]))
    _status_of(context, inner, _kernel(parallel_for.serve), list(inner.function.args))
    inner.ret(INT(0))
    if sys.platform == "win32":
        handle = _native(builder, "start", INT, inner.function, _STATUS(0), team)
        return builder.icmp_signed("!=", handle, INT(-1))
    handle = cgutils.alloca_once(builder, INT)
    error = _native(builder, "start", _STATUS, handle, INT(0), inner.function, team)
    has_started = builder.icmp_signed("==", error, _STATUS(0))
    with builder.if_then(has_started):
        _native(builder, "detach", _STATUS, builder.load(handle))
    return has_started


def _run_task(context: Any, builder: Any, task: Any, *arguments: Any) -> Any:
    status = builder.call(builder.inttoptr(task, _TASK.as_pointer()), arguments)
    return builder.icmp_signed("==", status, _STATUS(0))


def _register_loop(kernel: Kernel) -> None:
    """Its arguments are left on the caller's stack, for a task that passes them on."""
    body, share_out = signature_of(kernel), _kernel(parallel_for.share_out)

    def lower(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
        (team, first, end, grain), rest = arguments[:4], arguments[4:]
        chunk = context.get_value_type(type_of(Chunk))
        is_short = builder.icmp_signed("<", builder.sub(end, first), builder.add(grain, grain))
        with builder.if_else(is_short) as (alone, shared):
            with alone:
                whole = cgutils.make_anonymous_struct(builder, [first, end, INT(0)], chunk)
                call(context, builder, kernel, body.args, [whole, *rest])
            with shared:
                held = cgutils.alloca_once_value(
                    builder, cgutils.make_anonymous_struct(builder, rest)
                )
                inner = _begin_function(builder.module, _TASK)
                address, *bounds = inner.function.args
                passed = cgutils.unpack_tuple(
                    inner, inner.load(inner.inttoptr(address, held.type)), len(rest)
                )
                part = cgutils.make_anonymous_struct(inner, bounds, chunk)
                inner.ret(
                    inner.zext(
                        _status_of(context, inner, kernel, [part, *passed]).is_error, _STATUS
                    )
                )
                places = [builder.ptrtoint(each, INT) for each in (inner.function, held)]
                call(
                    context,
                    builder,
                    share_out,
                    signature_of(share_out).args,
                    [team, first, end, grain, *places],
                )
        return context.get_dummy_value()

    declare(
        kernel.called,
        signature(types.none, type_of(Team), *[types.int64] * 3, *body.args[1:]),
        lower,
    )


def _replace(context: Any, builder: Any, atomic: Any, old: Any, new: Any) -> Any:
    return builder.extract_value(builder.cmpxchg(atomic, old, new, "seq_cst", "seq_cst"), 1)


def register() -> None:
    intrinsic(
        parallel_for.read,
        lambda context, builder, atomic: builder.load_atomic(atomic, "seq_cst", 8),
    )
    intrinsic(
        parallel_for.add,
        lambda context, builder, *both: builder.atomic_rmw("add", *both, "seq_cst"),
    )
    intrinsic(parallel_for.replace, _replace)
    intrinsic(parallel_for.start_helper, _start_helper)
    intrinsic(parallel_for.offer_core, lambda context, builder: _native(builder, "offer", _STATUS))
    intrinsic(parallel_for.run_task, _run_task)
    for kernel in KERNELS:
        if kernel.is_parallel:
            _register_loop(kernel)
