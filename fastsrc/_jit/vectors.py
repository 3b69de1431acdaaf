"""LLVM vector code for the operations that `_kernels.support.simd` defines.

This is written to Numba's low-level extension interface, and works with the gate off.
"""

import inspect
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from fastsrc._jit.decorators import Function
from fastsrc._jit.gate import USES_INTERNALS
from fastsrc._jit.target import FEATURES, LANES

Emitter = Callable[[Any, Any, Any, Any], Any]


class _LanesType(types.Type):
    """Numba's type for a register."""


_LANES, _SINGLES = _LanesType("fastsrc.lanes"), _LanesType("fastsrc.singles")
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_SINGLE_VECTOR = ir.VectorType(ir.FloatType(), 2 * LANES)
_LANE = ir.IntType(32)
_BYTES = ir.IntType(8).as_pointer()
_FLAGS = ("contract", "reassoc")
_PERMUTES = "avx2" in FEATURES and LANES == 4


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR if numba_type == _LANES else _SINGLE_VECTOR)


def _emits(result: Any, *parameters: Any) -> Callable[[Emitter], Callable[[Function], Function]]:
    """Make an emitter into a decorator, for the Python function that it implements.

    Among the ``parameters``, ``types.Array`` is any contiguous row.
    """

    def typed(*arguments: Any) -> Any:
        pairs = list(zip(arguments, parameters, strict=True))
        if any(pair[0] != pair[1] and {_LANES, _SINGLES} & set(pair) for pair in pairs):
            return None
        rows = [given for given, wanted in pairs if wanted is types.Array]
        if any(row.ndim != 1 or row.layout != "C" for row in rows):
            return None
        return result(*(given if wanted is types.Array else wanted for given, wanted in pairs))

    def implement(emit: Emitter, function: Function) -> Function:
        typed.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda context: typed)
        lower_builtin(function, *parameters)(emit)
        return function

    return lambda emit: partial(implement, emit)


def _emits_for_both(*signature: Any) -> Callable[[Emitter], Callable[[Function], Function]]:
    """`_emits`, and again with registers of float32 in place of those of float64."""
    wide = _emits(*signature)
    narrow = _emits(*(_SINGLES if each == _LANES else each for each in signature))
    return lambda emit: lambda function: narrow(emit)(wide(emit)(function))


def _address(context: Any, builder: Any, row_type: Any, row: Any, start: Any, count: int) -> Any:
    """Pointer to a vector of ``count`` items of a row, checked if bounds checking is on."""
    array = cgutils.create_struct_proxy(row_type)(context, builder, value=row)
    if USES_INTERNALS and context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    items = ir.VectorType(context.get_data_type(row_type.dtype), count)
    return builder.bitcast(builder.gep(array.data, [start]), items.as_pointer())


def _item(context: Any, builder: Any, row_type: Any, row: Any, index: Any) -> Any:
    items = builder.load(_address(context, builder, row_type, row, index, 1), align=1)
    return builder.extract_element(items, _LANE(0))


def _vector(builder: Any, items: list[Any]) -> Any:
    vector = ir.VectorType(items[0].type, len(items))(ir.Undefined)
    for lane, item in enumerate(items):
        vector = builder.insert_element(vector, item, _LANE(lane))
    return _as_floats(builder, vector)


def _select(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, left, right), left, right)


def _as_floats(builder: Any, vector: Any) -> Any:
    """The register with as many lanes as ``vector``, holding its values."""
    register = _VECTOR if vector.type.count == LANES else _SINGLE_VECTOR
    if isinstance(vector.type.element, ir.IntType):
        return builder.uitofp(vector, register)
    return _at_precision(builder, vector, register)


def _at_precision(builder: Any, vector: Any, kind: Any) -> Any:
    if vector.type == kind:
        return vector
    return (builder.fpext if kind.element == ir.DoubleType() else builder.fptrunc)(vector, kind)


@_emits(_LANES, types.Array, types.intp)
def load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], args[0], args[1], LANES)
    return _as_floats(builder, builder.load(address, align=1))


@_emits(_SINGLES, types.Array, types.intp)
def load_singles(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], args[0], args[1], 2 * LANES)
    return _as_floats(builder, builder.load(address, align=1))


@_emits_for_both(types.none, types.Array, types.intp, _LANES)
def store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], args[0], args[1], args[2].type.count)
    kind = ir.VectorType(context.get_data_type(signature.args[0].dtype), args[2].type.count)
    builder.store(_at_precision(builder, args[2], kind), address, align=1)
    return context.get_dummy_value()


def _call(builder: Any, name: str, *args: Any) -> Any:
    """Call an LLVM intrinsic that returns the type of its first argument."""
    kind = ir.FunctionType(args[0].type, [argument.type for argument in args])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), args)


def _permuted_to_front(builder: Any, lanes: Any, bits: Any) -> Any:
    """Move the lanes that ``bits`` marks to the front, through a table of all 16 cases."""
    halves, orders = ir.VectorType(_LANE, 2 * LANES), []
    for marked in range(2**LANES):
        order = sorted(range(LANES), key=lambda lane: not marked >> lane & 1)
        orders.append(halves([2 * lane + half for lane in order for half in (0, 1)]))
    table = cgutils.global_constant(builder, "orders", ir.Constant.literal_array(orders))
    order = builder.load(builder.gep(table, [_LANE(0), bits]), align=1)
    moved = _call(builder, "llvm.x86.avx2.permd", builder.bitcast(lanes, halves), order)
    return builder.bitcast(moved, _VECTOR)


@_emits(types.intp, types.Array, types.intp, _LANES, _LANES, _LANES)
def pack(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    row_type, (row, end, lanes, left, right) = signature.args[0], args
    keep, address = builder.fcmp_ordered(">", left, right), partial(_address, context, builder)
    bits = builder.zext(builder.bitcast(keep, ir.IntType(LANES)), end.type)
    if "avx512vl" in FEATURES:
        lanes = _call(builder, f"llvm.x86.avx512.mask.compress.v{LANES}f64", lanes, lanes, keep)
    elif _PERMUTES:
        lanes = _permuted_to_front(builder, lanes, bits)
    if row_type.dtype != types.float64:
        lanes = builder.fptosi(lanes, ir.VectorType(context.get_data_type(row_type.dtype), LANES))
    if "avx512vl" in FEATURES or _PERMUTES:
        builder.store(lanes, address(row_type, row, end, LANES), align=1)
        return builder.add(end, builder.ctpop(bits))
    for lane in range(LANES):
        item = builder.shuffle_vector(lanes, lanes, ir.VectorType(_LANE, 1)([lane]))
        builder.store(item, address(row_type, row, end, 1), align=1)
        end = builder.add(end, builder.zext(builder.extract_element(keep, _LANE(lane)), end.type))
    return end


@_emits(_LANES, types.Array, types.Array, types.intp)
def pick(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (row_type, indices_type, _), (row, indices, start) = signature.args, args
    items = []
    for lane in range(LANES):
        index = _item(context, builder, indices_type, indices, builder.add(start, start.type(lane)))
        index = context.cast(builder, index, indices_type.dtype, types.intp)
        items.append(_item(context, builder, row_type, row, index))
    return _vector(builder, items)


def _places(builder: Any, lanes: Any) -> list[Any]:
    """As integers. A loop that keeps the lanes keeps these too, which it cannot do for an array."""
    each = (builder.extract_element(lanes, _LANE(lane)) for lane in range(LANES))
    return [builder.fptosi(place, cgutils.intp_t) for place in each]


@_emits(_LANES, types.Array, _LANES)
def gather(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    item = partial(_item, context, builder, signature.args[0], args[0])
    return _vector(builder, [item(place) for place in _places(builder, args[1])])


@_emits(types.none, types.Array, _LANES, _LANES)
def scatter(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    for lane, place in enumerate(_places(builder, args[1])):
        item = builder.shuffle_vector(args[2], args[2], ir.VectorType(_LANE, 1)([lane]))
        builder.store(item, _address(context, builder, signature.args[0], args[0], place, 1), 1)
    return context.get_dummy_value()


@_emits(_LANES, types.Array, types.intp)
def repeat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _vector(builder, [_item(context, builder, signature.args[0], *args)] * LANES)


@_emits(_SINGLES, types.Array, types.intp)
def repeat_single(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _vector(builder, [_item(context, builder, signature.args[0], *args)] * 2 * LANES)


@_emits(_LANES, types.float64)
def splat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _vector(builder, [args[0]] * LANES)


@_emits(_LANES, types.intp)
def counting(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    start = _vector(builder, [builder.sitofp(args[0], _VECTOR.element)] * LANES)
    return builder.fadd(start, _VECTOR([float(lane) for lane in range(LANES)]))


@_emits(_LANES, _LANES, _LANES)
def equal(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    ones, zeros = _VECTOR([1.0] * LANES), _VECTOR([0.0] * LANES)
    return builder.select(builder.fcmp_ordered("==", *args), ones, zeros)


@_emits_for_both(_LANES, _LANES)
def magnitude(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = args[0].type
    return _call(builder, f"llvm.fabs.v{kind.count}{kind.element.intrinsic_name}", args[0])


@_emits(_LANES, _LANES, _LANES)
def times_sign(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    words = ir.VectorType(ir.IntType(64), LANES)
    value, other = (builder.bitcast(each, words) for each in args)
    sign = builder.and_(other, words([-(2**63)] * LANES))
    return builder.bitcast(builder.xor(value, sign), _VECTOR)


@_emits_for_both(_LANES, _LANES, _LANES)
def larger(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _select(builder, ">", *args)


@_emits(_LANES, _LANES, _LANES)
def smaller(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _select(builder, "<", *args)


@_emits(_LANES, _LANES, _LANES, _LANES)
def if_above(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *args[1:]), args[0], _VECTOR([np.inf] * LANES))


@_emits(_LANES, _LANES, _LANES, _LANES)
def only_above(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *args[1:]), args[0], _VECTOR([0.0] * LANES))


@_emits(types.boolean, _LANES, _LANES)
def any_above(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


@_emits(_LANES, _LANES)
def running_sums(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    sums, shift = args[0], 1
    while shift < LANES:
        order = ir.VectorType(_LANE, LANES)([LANES + lane - shift for lane in range(LANES)])
        sums = builder.fadd(sums, builder.shuffle_vector(_VECTOR([0.0] * LANES), sums, order))
        shift *= 2
    return sums


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    width = LANES
    while width := width // 2:
        partners = ir.VectorType(_LANE, LANES)([lane ^ width for lane in range(LANES)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, partners))
    return builder.extract_element(vector, _LANE(0))


@_emits(types.float64, _LANES)
def least(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _fold(builder, args[0], lambda a, b: _select(builder, "<", a, b))


@_emits(types.float64, _LANES)
def greatest(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _fold(builder, args[0], lambda a, b: _select(builder, ">", a, b))


@_emits(types.float64, _LANES)
def total(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _fold(builder, args[0], builder.fadd)


@_emits(types.none, types.Array, types.intp)
def prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], args[0], args[1], 1)
    kind = ir.FunctionType(ir.VoidType(), [_BYTES, _LANE, _LANE, _LANE])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    read, keep, data = _LANE(0), _LANE(3), _LANE(1)
    builder.call(function, [builder.bitcast(address, _BYTES), read, keep, data])
    return context.get_dummy_value()


@_emits(types.int64, types.uint64)
def count_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ctpop(args[0])


def _lower_arithmetic(instruction: str, *operators: Any) -> None:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=_FLAGS)

    for function in operators:
        _emits_for_both(_LANES, _LANES, _LANES)(lower)(function)


_lower_arithmetic("fadd", operator.add, operator.iadd)
_lower_arithmetic("fsub", operator.sub, operator.isub)
_lower_arithmetic("fmul", operator.mul, operator.imul)
_lower_arithmetic("fdiv", operator.truediv)
