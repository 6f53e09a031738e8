"""Sixteen float32 values that rules treat as one, so that a loop over states or actions has no branches.

Numba won't vectorise short loops, running sums or `exp`. Each function here is defined by its NumPy body,
which runs under NUMBA_DISABLE_JIT=1, and compiles to LLVM vector code that any CPU can run. Lanes also
support `+`, `-` and `*`, with lanes or a number on the right.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from motivcore.jit import Function

WIDTH = 16

_FLOATS, _INTS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)
# 2**x on [0, 1), highest power first: interpolated at Chebyshev points, and right to 4 parts in a million.
_NODES = (1 + np.cos(np.pi * (np.arange(5) + 0.5) / 5)) / 2
_EXP2_POLYNOMIAL = np.polyfit(_NODES, 2**_NODES, 4).round(8).tolist()
_LOWEST_POWER = -100.0  # keeps results clear of subnormal numbers, which are slow


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _compiles_to(emit: Callable[..., Any], result: Any, *takes: type) -> Callable[[Function], Function]:
    """Make compiled calls of a function run `emit(builder, *arguments)`.

    `emit` gets an array as the address of its data, and any number in place of lanes as lanes.
    """

    def infer(*given: Any) -> Any:
        return result if len(given) == len(takes) and all(map(isinstance, given, takes)) else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = []
        for kind, wanted, value in zip(signature.args, takes, arguments):
            if wanted is types.Array:
                value = context.make_array(kind)(context, builder, value).data
            elif wanted is types.Number:
                value = _spread(builder, context.cast(builder, value, kind, types.float32))
            values.append(value)
        return emit(builder, *values) or context.get_dummy_value()

    def attach(function: Function) -> Function:
        typers = [lambda a: infer(a), lambda a, b: infer(a, b), lambda a, b, c: infer(a, b, c)]
        type_callable(function)(lambda context: typers[len(takes) - 1])
        lower_builtin(function, *takes)(lower)
        return function

    return attach


def _shuffle(builder: Any, values: Any, order: list[int]) -> Any:
    """Pick lanes by number. Lane `WIDTH` is zero."""
    return builder.shuffle_vector(values, _FLOATS(0.0), _INTS(order))


def _spread(builder: Any, number: Any) -> Any:
    return _shuffle(builder, builder.insert_element(_FLOATS(None), number, cgutils.int32_t(0)), [0] * WIDTH)


def _address(builder: Any, data: Any, start: Any) -> Any:
    return builder.bitcast(builder.gep(data, [start]), _FLOATS.as_pointer())


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(values[0].type, [each.type for each in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _multiply_add(builder: Any, *values: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{WIDTH}f32", *values)


def _maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _largest(builder: Any, values: Any) -> Any:
    for level in range(int(math.log2(WIDTH))):
        values = _maximum(builder, values, _shuffle(builder, values, [i ^ 1 << level for i in range(WIDTH)]))
    return builder.extract_element(values, cgutils.int32_t(0))


def _running_sum(builder: Any, values: Any) -> Any:
    for level in range(int(math.log2(WIDTH))):
        earlier = [WIDTH] * 2**level + list(range(WIDTH - 2**level))
        values = builder.fadd(values, _shuffle(builder, values, earlier))
    return values


def _count_below(builder: Any, values: Any, limit: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", values, limit), ir.IntType(WIDTH))
    return _call(builder, "llvm.ctpop.i64", builder.zext(bits, ir.IntType(64)))


def _exp2(builder: Any, powers: Any) -> Any:
    powers = _maximum(builder, powers, _FLOATS(_LOWEST_POWER))
    whole = _call(builder, f"llvm.floor.v{WIDTH}f32", powers)
    part, result = builder.fsub(powers, whole), _FLOATS(_EXP2_POLYNOMIAL[0])
    for coefficient in _EXP2_POLYNOMIAL[1:]:
        result = _multiply_add(builder, result, part, _FLOATS(coefficient))
    exponent = builder.shl(builder.fptosi(whole, _INTS), _INTS(23))
    return builder.bitcast(builder.add(builder.bitcast(result, _INTS), exponent), _FLOATS)


@_compiles_to(
    lambda b, data, start: b.load(_address(b, data, start), align=4), _lanes, types.Array, types.Integer
)
def load(row: Any, start: int) -> Any:
    """Read lanes from a contiguous float32 array."""
    return row[start : start + WIDTH].copy()


def _store(builder: Any, data: Any, start: Any, values: Any) -> None:
    builder.store(values, _address(builder, data, start), align=4)


@_compiles_to(_store, types.none, types.Array, types.Integer, _LanesType)
def store(row: Any, start: int, values: Any) -> None:
    row[start : start + WIDTH] = values


@_compiles_to(lambda builder, values: values, _lanes, types.Number)
def filled(number: float) -> Any:
    return np.full(WIDTH, number, np.float32)


@_compiles_to(_maximum, _lanes, _LanesType, _LanesType)
def maximum(left: Any, right: Any) -> Any:
    return np.maximum(left, right)


@_compiles_to(_multiply_add, _lanes, _LanesType, types.Number, _LanesType)
def multiply_add(values: Any, factor: float, added: Any) -> Any:
    return values * np.float32(factor) + added


@_compiles_to(_largest, types.float32, _LanesType)
def largest(values: Any) -> Any:
    return values.max()


@_compiles_to(
    lambda b, values: b.extract_element(values, cgutils.int32_t(WIDTH - 1)), types.float32, _LanesType
)
def last(values: Any) -> Any:
    return values[-1]


@_compiles_to(_running_sum, _lanes, _LanesType)
def running_sum(values: Any) -> Any:
    return values.cumsum()


@_compiles_to(_count_below, types.int64, _LanesType, types.Number)
def count_below(values: Any, limit: float) -> int:
    return int((values < limit).sum())


@_compiles_to(_exp2, _lanes, _LanesType)
def exp2(powers: Any) -> Any:
    """Return 2 to each power, which must not pass 127."""
    return np.exp2(np.maximum(powers, _LOWEST_POWER))


for _operator, _emit in (
    (operator.add, ir.IRBuilder.fadd),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
):
    for _right in (_LanesType, types.Number):
        _compiles_to(_emit, _lanes, _LanesType, _right)(_operator)
