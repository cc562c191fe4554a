"""Adding sixteen floats in one instruction.

numba vectorises only long loops, and a row of class weights is short.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 16


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def _add_lanes(_: Any, target: Any, start: Any, source: Any, row: Any, scale: Any) -> Any:
    """target[start:][:16] += scale * source[row, start:][:16], on contiguous float32 arrays."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        into = context.make_array(signature.args[0])(context, builder, arguments[0])
        table = context.make_array(signature.args[2])(context, builder, arguments[2])
        row_start = builder.mul(arguments[3], builder.extract_value(table.shape, 1))
        write, read = (
            builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())
            for data, offset in (
                (into.data, arguments[1]),
                (table.data, builder.add(row_start, arguments[1])),
            )
        )
        first_lane = builder.insert_element(vector(None), arguments[4], ir.IntType(32)(0))
        scales = builder.shuffle_vector(
            first_lane, first_lane, ir.VectorType(ir.IntType(32), LANES)(None)
        )
        scaled = builder.fmul(scales, builder.load(read, align=4))
        builder.store(builder.fadd(builder.load(write, align=4), scaled), write, align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), generate


add_lanes: Any = intrinsic(_add_lanes)
