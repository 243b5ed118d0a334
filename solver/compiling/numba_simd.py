"""Give Numba the operations of `simd`. Only the compiling process imports this."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing import signature

from . import simd
from .layout import LANES, Lanes
from .numba_types import INT, VECTOR, RowsType, declare, header, intrinsic, row_of, tagged, type_of
from .simd import STRIDE, Pack, Wide

_INSTRUCTIONS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_SINGLE = ir.FloatType()
_QUAD = ir.VectorType(_SINGLE, 4)


def _shuffle(builder: Any, a: Any, b: Any, order: Iterable[int]) -> Any:
    places = [ir.IntType(32)(each) for each in order]
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(places))(places))


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Within each run of four lanes, which every processor does quickly."""

    def mixed(a: Any, b: Any, *order: int) -> Any:
        starts = range(0, LANES, 4)
        return _shuffle(builder, a, b, (start + each for start in starts for each in order))

    a, b, c, d = rows
    halves = [
        [mixed(*two, k, LANES + k, k + 1, LANES + k + 1) for two in ((a, b), (c, d))]
        for k in (0, 2)
    ]
    return [mixed(*two, k, k + 1, LANES + k, LANES + k + 1) for two in halves for k in (0, 2)]


def _quads(builder: Any, table: Any, items: Any, half: int) -> list[Any]:
    """By lane: where four of its item's numbers are."""
    start, places = header(builder, table, "rows", _QUAD.as_pointer()), []
    for lane in range(LANES):
        item = tagged(builder, builder.load(builder.gep(items, [INT(lane)])), "int")
        places.append(
            builder.gep(start, [builder.add(builder.mul(item, INT(STRIDE // 4)), INT(half))])
        )
    return places


def _wide(context: Any, builder: Any, halves: list[list[Any]]) -> Any:
    """From each lane's first four numbers, and its next four."""
    columns = []
    for quads in halves:
        rows = []
        for first in range(4):
            parts = quads[first::4]
            while len(parts) > 1:
                order, pairs = (
                    range(2 * parts[0].type.count),
                    zip(parts[::2], parts[1::2], strict=True),
                )
                parts = [_shuffle(builder, *pair, order) for pair in pairs]
            rows += parts
        columns += _transposed(builder, rows)
    return cgutils.make_anonymous_struct(
        builder, columns[:6], context.get_value_type(type_of(Wide))
    )


def _gather(context: Any, builder: Any, table: Any, items: Any) -> Any:
    places = [_quads(builder, table, items, half) for half in range(2)]
    halves = [[tagged(builder, builder.load(each), "Pack.all") for each in half] for half in places]
    return _wide(context, builder, halves)


def _gather_fields(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
    (table, rows, place), halves = arguments, list[list[Any]]([[], []])
    for lane in range(LANES):
        index = builder.load(builder.gep(rows, [INT(lane)]))
        start = builder.gep(row_of(builder, given.args[0], table, index), [place])
        for half, count in enumerate((4, 2)):
            address = builder.gep(start, [INT(4 * half)])
            pointer = builder.bitcast(address, ir.VectorType(ir.DoubleType(), count).as_pointer())
            numbers = builder.fptrunc(builder.load(pointer, align=8), ir.VectorType(_SINGLE, count))
            halves[half].append(_shuffle(builder, numbers, numbers, range(4)))
    return _wide(context, builder, halves)


def _scatter(context: Any, builder: Any, table: Any, items: Any, wide: Any) -> None:
    columns = [
        *(builder.extract_value(wide, place) for place in range(6)),
        VECTOR(None),
        VECTOR(None),
    ]
    for half in range(2):
        rows = _transposed(builder, columns[4 * half : 4 * half + 4])
        for lane, place in enumerate(_quads(builder, table, items, half)):
            row, start = rows[lane % 4], lane - lane % 4
            quad = _shuffle(builder, row, row, range(start, start + 4))
            tagged(builder, builder.store(quad, place), "Pack.all")


def _spread(context: Any, builder: Any, number: Any) -> Any:
    first = builder.insert_element(VECTOR(None), builder.fptrunc(number, _SINGLE), INT(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _square_root(context: Any, builder: Any, square: Any) -> Any:
    shape, name = ir.FunctionType(VECTOR, [VECTOR]), f"llvm.sqrt.v{LANES}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), [square])


def _if_less(context: Any, builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _label_of_highest(context: Any, builder: Any, numbers: Any, labels: Any) -> Any:
    top, mask = numbers, ir.IntType(LANES)
    for power in range(LANES.bit_length() - 1):
        other = _shuffle(builder, top, top, (lane ^ 1 << power for lane in range(LANES)))
        top = _if_less(context, builder, other, top, top, other)
    bits = builder.bitcast(builder.fcmp_ordered("==", numbers, top), mask)
    label = builder.extract_element(labels, builder.cttz(bits, ir.IntType(1)(1)))
    return builder.fptosi(label, INT)


def _lane(builder: Any, pack: Any, lane: Any) -> Any:
    return builder.gep(builder.bitcast(pack, _SINGLE.as_pointer()), [lane])


def _get(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
    number = tagged(builder, builder.load(_lane(builder, *arguments)), "Pack.all")
    return builder.fpext(number, ir.DoubleType())


def _set(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
    number = builder.fptrunc(arguments[2], _SINGLE)
    tagged(builder, builder.store(number, _lane(builder, *arguments[:2])), "Pack.all")
    return context.get_dummy_value()


def register() -> None:
    own, pack = type_of(Lanes), type_of(Pack)
    for name, instruction in _INSTRUCTIONS.items():

        def lower(context: Any, builder: Any, given: Any, both: Any, op: str = instruction) -> Any:
            return getattr(builder, op)(*both)

        for spelling in (name, f"i{name}"):
            declare(getattr(operator, spelling), signature(own, own, own), lower)
    declare(operator.getitem, signature(types.float64, pack, types.int64), _get)
    declare(operator.setitem, signature(types.none, pack, types.int64, types.float64), _set)
    intrinsic(simd.spread, _spread)
    intrinsic(simd.square_root, _square_root)
    intrinsic(simd.if_less, _if_less)
    intrinsic(simd.label_of_highest, _label_of_highest)
    intrinsic(simd.gather, _gather)
    extending.type_callable(simd.gather_fields)(lambda _: lambda table, rows, place: type_of(Wide))
    extending.lower_builtin(simd.gather_fields, RowsType, RowsType, types.Integer)(_gather_fields)
    intrinsic(simd.scatter, _scatter)
