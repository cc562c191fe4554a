"""Sixteen floats in one instruction, and fetching a row ahead of its use.

numba vectorises only long loops, and a row of class weights is short.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

LANES = 16
WORD_BITS = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


@register_jitable
def padded(width: int) -> int:
    """`width`, rounded up to a whole number of vectors."""
    return -(-width // LANES) * LANES


def _lanes_at(builder: Any, data: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


def _add_lanes(_: Any, target: Any, start: Any, source: Any, row: Any, scale: Any) -> Any:
    """target[start:][:16] += scale * source[row, start:][:16], on contiguous float32 arrays."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        into = context.make_array(signature.args[0])(context, builder, arguments[0])
        table = context.make_array(signature.args[2])(context, builder, arguments[2])
        row_start = builder.mul(arguments[3], builder.extract_value(table.shape, 1))
        write = _lanes_at(builder, into.data, arguments[1])
        read = _lanes_at(builder, table.data, builder.add(row_start, arguments[1]))
        scaled = builder.fmul(_spread(builder, arguments[4]), builder.load(read, align=4))
        builder.store(builder.fadd(builder.load(write, align=4), scaled), write, align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), generate


def _bits_above(_: Any, values: Any, start: Any, floor: Any) -> Any:
    """values[start:][:64] > floor as the bits of a number, on a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        word, floors = ir.IntType(WORD_BITS), _spread(builder, arguments[2])
        bits = word(0)
        for shift in map(word, range(0, WORD_BITS, LANES)):
            lanes = _lanes_at(builder, array.data, builder.add(arguments[1], shift))
            above = builder.fcmp_ordered(">", builder.load(lanes, align=4), floors)
            own = builder.zext(builder.bitcast(above, ir.IntType(LANES)), word)
            bits = builder.or_(bits, builder.shl(own, shift))
        return bits

    return types.int64(values, types.intp, types.float32), generate


def _lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


def _prefetch(_: Any, table: Any, row: Any) -> Any:
    """Start loading table[row] into the cache. A row outside the table does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        start = builder.mul(arguments[1], builder.extract_value(array.shape, 1))
        address = builder.bitcast(builder.gep(array.data, [start]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data

    return types.void(table, types.intp), generate


add_lanes: Any = intrinsic(_add_lanes)
bits_above: Any = intrinsic(_bits_above)
lowest_bit: Any = intrinsic(_lowest_bit)
prefetch: Any = intrinsic(_prefetch)
