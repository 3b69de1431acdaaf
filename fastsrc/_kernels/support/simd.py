"""A SIMD register of float64 lanes, for loops that must keep their sums in registers.

Each function's Python body is its definition, and runs when the JIT is off. The lowerings
below emit the same operation on LLVM vectors, which LLVM maps to the processor at hand.
Lanes do arithmetic with one another through the usual operators.
"""

import inspect
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

# Eight sums of this width must fit in the registers.
LANES = 8 if not config.DISABLE_JIT and binding.get_host_cpu_features().get("avx512f") else 4

Lanes = NDArray[np.float64]
Array = NDArray[Any]


def load(row: Array, start: int) -> Lanes:
    """``row[start : start + LANES]`` as float64."""
    return row[start + np.arange(LANES)].astype(np.float64)


def store(row: Array, start: int, lanes: Lanes) -> None:
    """Set ``row[start : start + LANES]``."""
    row[start + np.arange(LANES)] = lanes


def pack(row: Array, start: int, lanes: Lanes, left: Lanes, right: Lanes) -> int:
    """Store from ``start`` on the lanes where ``left > right``, and return where they end.

    It may spoil the rest of ``row[start : start + LANES]``.
    """
    kept = lanes[left > right]
    row[start + np.arange(len(kept))] = kept
    return start + len(kept)


def pick(row: Array, indices: Array, start: int) -> Lanes:
    """``row[indices[start : start + LANES]]`` as float64."""
    return row[indices[start + np.arange(LANES)]].astype(np.float64)


def repeat(row: Array, index: int) -> Lanes:
    """``row[index]`` in every lane."""
    return np.full(LANES, row[index], dtype=np.float64)


def splat(value: float) -> Lanes:
    """``value`` in every lane."""
    return np.full(LANES, value, dtype=np.float64)


def counting(start: int) -> Lanes:
    """``start``, ``start + 1`` and so on."""
    return start + np.arange(LANES, dtype=np.float64)


def equal(left: Lanes, right: Lanes) -> Lanes:
    """One in the lanes that are equal and zero in the others."""
    return (left == right).astype(np.float64)


def larger(left: Lanes, right: Lanes) -> Lanes:
    """The larger of each pair."""
    return np.where(left > right, left, right)


def smaller(left: Lanes, right: Lanes) -> Lanes:
    """The smaller of each pair."""
    return np.where(left < right, left, right)


def if_above(value: Lanes, left: Lanes, right: Lanes) -> Lanes:
    """``value`` in the lanes where ``left > right``, and infinity in the others."""
    return np.where(left > right, value, np.inf)


def least(lanes: Lanes) -> float:
    """The smallest lane."""
    return lanes.min()


def total(lanes: Lanes) -> float:
    """The sum of the lanes."""
    return lanes.sum()


def prefetch(row: Array, index: int) -> None:
    """Ask for the cache line of ``row[index]``; no result depends on it."""


def count_bits(word: np.uint64) -> int:
    """The number of ones in a word."""
    return int(word).bit_count()


class _LanesType(types.Type):
    """Numba's type for a register."""


_LANES = _LanesType("fastsrc.lanes")
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_LANE = ir.IntType(32)
_FLAGS = ("contract", "reassoc")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _lowers(function: Any, result: Any, *parameters: Any) -> Callable[[Any], Any]:
    """Declare a signature of ``function``, in which ``types.Array`` is any contiguous row."""

    def typed(*arguments: Any) -> Any:
        pairs = list(zip(arguments, parameters, strict=True))
        if any((given == _LANES) != (wanted == _LANES) for given, wanted in pairs):
            return None
        rows = [given for given, wanted in pairs if wanted is types.Array]
        if any(row.ndim != 1 or row.layout != "C" for row in rows):
            return None
        return result(*(given if wanted is types.Array else wanted for given, wanted in pairs))

    typed.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda context: typed)
    return lower_builtin(function, *parameters)


def _address(context: Any, builder: Any, row_type: Any, row: Any, start: Any, count: int) -> Any:
    """Pointer to a vector of ``count`` items of a row, checked if bounds checking is on."""
    array = context.make_array(row_type)(context, builder, row)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    items = ir.VectorType(context.get_data_type(row_type.dtype), count)
    return builder.bitcast(builder.gep(array.data, [start]), items.as_pointer())


def _item(context: Any, builder: Any, row_type: Any, row: Any, index: Any) -> Any:
    items = builder.load(_address(context, builder, row_type, row, index, 1), align=1)
    return builder.extract_element(items, _LANE(0))


def _vector(builder: Any, items: list[Any]) -> Any:
    vector = ir.VectorType(items[0].type, LANES)(ir.Undefined)
    for lane, item in enumerate(items):
        vector = builder.insert_element(vector, item, _LANE(lane))
    return _as_floats(builder, vector)


def _as_floats(builder: Any, vector: Any) -> Any:
    return vector if vector.type == _VECTOR else builder.uitofp(vector, _VECTOR)


@_lowers(load, _LANES, types.Array, types.intp)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], args[0], args[1], LANES)
    return _as_floats(builder, builder.load(address, align=1))


@_lowers(store, types.none, types.Array, types.intp, _LANES)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], args[0], args[1], LANES)
    builder.store(args[2], address, align=1)
    return context.get_dummy_value()


@_lowers(pack, types.intp, types.Array, types.intp, _LANES, _LANES, _LANES)
def _pack(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    row_type, (row, end, lanes, left, right) = signature.args[0], args
    keep, address = builder.fcmp_ordered(">", left, right), partial(_address, context, builder)
    if row_type.dtype != types.float64:
        lanes = builder.fptosi(lanes, ir.VectorType(context.get_data_type(row_type.dtype), LANES))
    if "+avx512vl" in context.codegen().magic_tuple()[2]:
        name = f"llvm.x86.avx512.mask.compress.v{LANES}{lanes.type.element.intrinsic_name}"
        kind = ir.FunctionType(lanes.type, [lanes.type, lanes.type, keep.type])
        compress = cgutils.get_or_insert_function(builder.module, kind, name)
        packed = builder.call(compress, [lanes, lanes, keep])
        builder.store(packed, address(row_type, row, end, LANES), align=1)
        bits = builder.zext(builder.bitcast(keep, ir.IntType(LANES)), end.type)
        return builder.add(end, builder.ctpop(bits))
    for lane in range(LANES):
        item = builder.shuffle_vector(lanes, lanes, ir.VectorType(_LANE, 1)([lane]))
        builder.store(item, address(row_type, row, end, 1), align=1)
        end = builder.add(end, builder.zext(builder.extract_element(keep, _LANE(lane)), end.type))
    return end


@_lowers(pick, _LANES, types.Array, types.Array, types.intp)
def _pick(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (row_type, indices_type, _), (row, indices, start) = signature.args, args
    items = []
    for lane in range(LANES):
        index = _item(context, builder, indices_type, indices, builder.add(start, start.type(lane)))
        index = context.cast(builder, index, indices_type.dtype, types.intp)
        items.append(_item(context, builder, row_type, row, index))
    return _vector(builder, items)


@_lowers(repeat, _LANES, types.Array, types.intp)
def _repeat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _vector(builder, [_item(context, builder, signature.args[0], *args)] * LANES)


@_lowers(splat, _LANES, types.float64)
def _splat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _vector(builder, [args[0]] * LANES)


@_lowers(counting, _LANES, types.intp)
def _counting(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    start = _vector(builder, [builder.sitofp(args[0], _VECTOR.element)] * LANES)
    return builder.fadd(start, _VECTOR([float(lane) for lane in range(LANES)]))


@_lowers(equal, _LANES, _LANES, _LANES)
def _equal(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    ones, zeros = _VECTOR([1.0] * LANES), _VECTOR([0.0] * LANES)
    return builder.select(builder.fcmp_ordered("==", *args), ones, zeros)


@_lowers(larger, _LANES, _LANES, _LANES)
def _larger(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *args), *args)


@_lowers(smaller, _LANES, _LANES, _LANES)
def _smaller(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", *args), *args)


@_lowers(if_above, _LANES, _LANES, _LANES, _LANES)
def _if_above(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *args[1:]), args[0], _VECTOR([np.inf] * LANES))


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    width = LANES
    while width := width // 2:
        partners = ir.VectorType(_LANE, LANES)([lane ^ width for lane in range(LANES)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, partners))
    return builder.extract_element(vector, _LANE(0))


@_lowers(least, types.float64, _LANES)
def _least(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _fold(builder, args[0], lambda a, b: _smaller(context, builder, None, (a, b)))


@_lowers(total, types.float64, _LANES)
def _total(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _fold(builder, args[0], builder.fadd)


@_lowers(prefetch, types.none, types.Array, types.intp)
def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], args[0], args[1], 1)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _LANE, _LANE, _LANE])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    read, keep, data = _LANE(0), _LANE(3), _LANE(1)
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), read, keep, data])
    return context.get_dummy_value()


@_lowers(count_bits, types.int64, types.uint64)
def _count_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ctpop(args[0])


def _lower_arithmetic(instruction: str, *operators: Any) -> None:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=_FLAGS)

    for function in operators:
        _lowers(function, _LANES, _LANES, _LANES)(lower)


_lower_arithmetic("fadd", operator.add, operator.iadd)
_lower_arithmetic("fsub", operator.sub, operator.isub)
_lower_arithmetic("fmul", operator.mul, operator.imul)
_lower_arithmetic("fdiv", operator.truediv)
