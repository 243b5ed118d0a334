"""Give Numba our values, records, tables and kernels. Only the compiling process imports this.

A record is a pointer to its words. A call to a kernel is a call to a name, which is resolved when
all kernels are linked, so that each is optimised once and not again within every caller.
"""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, get_args, get_origin

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, imputils
from numba.core.typing import signature, templates

from . import memory, records
from .functions import KERNELS, Kernel
from .layout import LANES, LINE, SHARED, VALUES, WORD, Lanes, members
from .records import LAYOUTS, Array, Header, Table, words_of

INT = ir.IntType(64)
_POINTER = INT.as_pointer()
VECTOR = ir.VectorType(ir.FloatType(), LANES)
_SCALARS = {float: types.float64, int: types.int64, bool: types.boolean, type(None): types.none}
_OPERATORS = ("add", "sub", "mul", "matmul", "neg")


class Described(types.Type):  # type: ignore[misc]
    def __init__(self, kind: Any) -> None:
        self.kind = kind
        super().__init__(str(kind).replace("<class ", ""))


class ValueType(Described):
    pass


class LanesType(Described):
    pass


class RecordType(Described):
    pass


class RowsType(Described):
    """An `Array` points at its first item, and a `Table` at its header."""

    @property
    def item(self) -> Any:
        return get_args(self.kind)[0]


@cache
def type_of(kind: Any) -> Any:
    origin = get_origin(kind)
    if origin is tuple:
        return types.Tuple([type_of(each) for each in get_args(kind)])
    if origin is Annotated:
        return type_of(get_args(kind)[0])
    if origin in (Array, Table):
        return RowsType(kind)
    if kind is Lanes:
        return LanesType(kind)
    return _SCALARS.get(kind) or (ValueType if kind in VALUES else RecordType)(kind)


@cache
def signature_of(kernel: Kernel) -> Any:
    *arguments, result = map(type_of, members(kernel.source).values())
    return signature(result, *arguments).replace(pysig=inspect.signature(kernel.source))


@extending.register_model(ValueType)
class _ValueModel(extending.models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, own: ValueType) -> None:
        parts = [(name, type_of(kind)) for name, kind in members(own.kind).items()]
        super().__init__(manager, own, parts)


@extending.register_model(RecordType)
@extending.register_model(RowsType)
class _PointerModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, own: Described) -> None:
        super().__init__(manager, own, _POINTER)


@extending.register_model(LanesType)
class _LanesModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, own: LanesType) -> None:
        super().__init__(manager, own, VECTOR)


def _is_pointer(kind: Any) -> bool:
    return get_origin(kind) is Annotated and get_args(kind)[1] == SHARED


def _offset(builder: Any, pointer: Any, words: Any) -> Any:
    return builder.gep(pointer, [INT(words) if isinstance(words, int) else words], inbounds=True)


def tagged(builder: Any, access: Any, home: str) -> Any:
    """Each word belongs to one field, or to the items of one kind of table. Told so, LLVM keeps
    what it has read of one while it writes another."""
    node = builder.module.add_metadata
    own = node([home, node(["tumble"]), INT(0)])
    access.align = 4 if home == "Pack.all" else WORD
    access.set_metadata("tbaa", node([own, own, INT(0)]))
    return access


def _load(context: Any, builder: Any, kind: Any, place: Any, home: str) -> Any:
    if kind is bool:
        return builder.icmp_signed("!=", tagged(builder, builder.load(place), home), INT(0))
    if isinstance(type_of(kind), RecordType | RowsType) and not _is_pointer(kind):
        return place
    pointer = builder.bitcast(place, context.get_value_type(type_of(kind)).as_pointer())
    return tagged(builder, builder.load(pointer), home)


def _store(
    context: Any, builder: Any, kind: Any, place: Any, new: Any, given: Any, home: str
) -> None:
    new = context.cast(builder, new, given, type_of(kind))
    if isinstance(type_of(kind), RecordType | RowsType) and not _is_pointer(kind):
        cgutils.raw_memmove(builder, place, new, INT(words_of(kind)), WORD)
    else:
        new = builder.zext(new, INT) if kind is bool else new
        tagged(builder, builder.store(new, builder.bitcast(place, new.type.as_pointer())), home)


def call(context: Any, builder: Any, kernel: Kernel, given: Any, arguments: Any) -> Any:
    own, convention = signature_of(kernel), context.call_conv
    shape = convention.get_function_type(own.return_type, own.args)
    function = cgutils.get_or_insert_function(builder.module, shape, kernel.symbol)
    cast = [context.cast(builder, *each) for each in zip(arguments, given, own.args, strict=True)]
    status, result = convention.call_function(builder, function, own.return_type, own.args, cast)
    if not kernel.inlined:
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
    return result


def declare(called: Any, own: Any, lower: Callable[..., Any]) -> None:
    """Calls to this are typed by the one signature."""
    template = type("Template", (templates.ConcreteTemplate,), {"key": called, "cases": [own]})
    template.unsafe_casting = False  # type: ignore[attr-defined]
    if getattr(called, "__module__", "") == "_operator":
        templates.infer_global(called)(template)
    else:
        templates.infer_global(called, types.Function(template))
    extending.lower_builtin(called, *own.args)(lower)


def intrinsic(function: Any, build: Callable[..., Any]) -> None:
    """Calls to the function become the instructions that `build` emits."""
    *arguments, result = map(type_of, members(function).values())

    def lower(context: Any, builder: Any, given: Any, values: Any) -> Any:
        built = build(context, builder, *values)
        return context.get_dummy_value() if result is types.none else built

    declare(function, signature(result, *arguments), lower)


def _register_kernel(kernel: Kernel, called: Any) -> None:
    def lower(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
        return call(context, builder, kernel, given.args, arguments)

    declare(called, signature_of(kernel), lower)


def _register_value(kind: type) -> None:
    own = type_of(kind)

    def construct(context: Any, builder: Any, given: Any, parts: Any) -> Any:
        made = context.get_value_type(own)(ir.Undefined)
        for place, part in enumerate(parts):
            made = builder.insert_value(made, part, place)
        return made

    declare(kind, signature(own, *map(type_of, members(kind).values())), construct)
    extending.typeof_impl.register(kind)(lambda constant, context: own)
    for name in _OPERATORS:
        for kernel in KERNELS:
            if kernel.called is vars(kind).get(f"__{name}__"):
                for spelling in {name, f"i{name}"} - {"ineg"}:
                    _register_kernel(kernel, getattr(operator, spelling))


@imputils.lower_constant(ValueType)
def _constant(context: Any, builder: Any, own: ValueType, constant: Any) -> Any:
    parts = [
        context.get_constant_generic(builder, type_of(kind), getattr(constant, name))
        for name, kind in members(own.kind).items()
    ]
    return ir.Constant.literal_struct(parts)


@templates.infer_getattr
class _Members(templates.AttributeTemplate):  # type: ignore[misc]
    key = Described

    def generic_resolve(self, own: Described, name: str) -> Any:
        kind = None if isinstance(own, RowsType) else members(own.kind).get(name)
        return None if kind is None else type_of(kind)


@extending.lower_getattr_generic(ValueType)
def _member(context: Any, builder: Any, own: ValueType, whole: Any, name: str) -> Any:
    return builder.extract_value(whole, list(members(own.kind)).index(name))


@extending.lower_getattr_generic(RecordType)
def _field(context: Any, builder: Any, own: RecordType, pointer: Any, name: str) -> Any:
    kind, place = LAYOUTS[own.kind].fields[name]
    return _load(
        context, builder, kind, _offset(builder, pointer, place), f"{own.kind.__name__}.{name}"
    )


@extending.lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: Any, given: Any, arguments: Any, name: str) -> None:
    own, (kind, place) = given.args[0].kind, LAYOUTS[given.args[0].kind].fields[name]
    pointer = _offset(builder, arguments[0], place)
    _store(context, builder, kind, pointer, arguments[1], given.args[1], f"{own.__name__}.{name}")


def header(builder: Any, table: Any, name: str, kind: Any = INT) -> Any:
    place = _offset(builder, table, LAYOUTS[Header].fields[name][1])
    return tagged(
        builder, builder.load(builder.bitcast(place, kind.as_pointer())), f"Header.{name}"
    )


def row_of(builder: Any, own: RowsType, pointer: Any, index: Any) -> Any:
    if get_origin(own.kind) is Table:
        pointer = header(builder, pointer, "rows", _POINTER)
    return _offset(builder, pointer, builder.mul(index, INT(words_of(own.item))))


@extending.type_callable(operator.getitem)
def _type_getitem(context: Any) -> Any:
    return lambda own, index: type_of(own.item) if _indexes(own, index) else None


@extending.type_callable(operator.setitem)
def _type_setitem(context: Any) -> Any:
    return lambda own, index, item: types.none if _indexes(own, index) else None


def _indexes(own: Any, index: Any) -> bool:
    return isinstance(own, RowsType) and index == types.int64


@extending.lower_builtin(operator.getitem, RowsType, types.Integer)
def _getitem(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
    own = given.args[0]
    return _load(context, builder, own.item, row_of(builder, own, *arguments), own.item.__name__)


@extending.lower_builtin(operator.setitem, RowsType, types.Integer, types.Any)
def _setitem(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
    own, place = given.args[0], row_of(builder, given.args[0], *arguments[:2])
    _store(context, builder, own.item, place, arguments[2], given.args[2], own.item.__name__)
    return context.get_dummy_value()


@extending.type_callable(len)
def _type_len(context: Any) -> Any:
    return lambda own: types.int64 if isinstance(own, RowsType) else None


@extending.lower_builtin(len, RowsType)
def _len(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
    return header(builder, arguments[0], "count")


def _resize(context: Any, builder: Any, own: RowsType, table: Any, count: Any) -> None:
    full = builder.icmp_signed(">", count, header(builder, table, "capacity"))
    with cgutils.if_unlikely(builder, full):
        grow = next(each for each in KERNELS if each.source is records.grow)
        size = INT(WORD * words_of(own.item))
        call(context, builder, grow, signature_of(grow).args, [table, count, size])
    place = _offset(builder, table, LAYOUTS[Header].fields["count"][1])
    tagged(builder, builder.store(count, place), "Header.count")


def _add_row(context: Any, builder: Any, own: RowsType, table: Any) -> Any:
    index = header(builder, table, "count")
    _resize(context, builder, own, table, builder.add(index, INT(1)))
    return row_of(builder, own, table, index)


@templates.infer_getattr
class _Methods(templates.AttributeTemplate):  # type: ignore[misc]
    key = RowsType

    @templates.bound_function("table.resize")
    def resolve_resize(self, own: RowsType, arguments: Any, keywords: Any) -> Any:
        return signature(types.none, types.int64)

    @templates.bound_function("table.clear")
    def resolve_clear(self, own: RowsType, arguments: Any, keywords: Any) -> Any:
        return signature(types.none)

    @templates.bound_function("table.append")
    def resolve_append(self, own: RowsType, arguments: Any, keywords: Any) -> Any:
        return signature(type_of(own.item))

    @templates.bound_function("table.push")
    def resolve_push(self, own: RowsType, arguments: Any, keywords: Any) -> Any:
        return signature(types.none, type_of(own.item))


@extending.lower_builtin("table.resize", RowsType, types.Integer)
@extending.lower_builtin("table.clear", RowsType)
def _lower_resize(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
    table, count = (*arguments, INT(0))[:2]
    _resize(context, builder, given.args[0], table, count)
    return context.get_dummy_value()


@extending.lower_builtin("table.append", RowsType)
def _lower_append(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
    own, table = given.args[0], arguments[0]
    row = _add_row(context, builder, own, table)
    blank = row_of(builder, own, table, INT(-1))
    cgutils.raw_memcpy(builder, row, blank, INT(words_of(own.item)), WORD)
    return _load(context, builder, own.item, row, own.item.__name__)


@extending.lower_builtin("table.push", RowsType, types.Any)
def _lower_push(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
    own = given.args[0]
    row = _add_row(context, builder, own, arguments[0])
    _store(context, builder, own.item, row, arguments[1], given.args[1], own.item.__name__)
    return context.get_dummy_value()


@extending.type_callable(records.prefetch)
def _type_prefetch(context: Any) -> Any:
    return lambda row, lines: types.none


@extending.lower_builtin(records.prefetch, RecordType, types.Integer)
def _prefetch(context: Any, builder: Any, given: Any, arguments: Any) -> Any:
    (row, lines), option = arguments, ir.IntType(32)
    shape = ir.FunctionType(ir.VoidType(), [_POINTER, option, option, option])
    function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    with cgutils.for_range(builder, lines) as loop:
        line = builder.gep(row, [builder.mul(loop.index, INT(LINE // WORD))])
        builder.call(function, [line, option(0), option(3), option(1)])
    return context.get_dummy_value()


def _register_memory() -> None:
    for name in memory.SYMBOLS:
        count = len(inspect.signature(getattr(memory, name)).parameters)

        def lower(context: Any, builder: Any, given: Any, arguments: Any, name: str = name) -> Any:
            shape = ir.FunctionType(INT, [INT] * len(arguments))
            return builder.call(
                cgutils.get_or_insert_function(builder.module, shape, f"tumble_{name}"), arguments
            )

        declare(getattr(memory, name), signature(types.int64, *[types.int64] * count), lower)
    declare(
        records.address_of,
        signature(types.int64, type_of(Header)),
        lambda context, builder, given, arguments: builder.ptrtoint(arguments[0], INT),
    )


def register() -> None:
    _register_memory()
    for kernel in KERNELS:
        if not kernel.is_parallel:
            _register_kernel(kernel, kernel.called)
    for kind in VALUES:
        _register_value(kind)
