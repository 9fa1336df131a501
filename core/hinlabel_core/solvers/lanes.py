"""A vector type for kernels: one row of a block, held in SIMD registers. numba has none of its own.

Rows add, subtract and multiply lane by lane, and a number on the left of ``*`` scales all lanes. ``width`` is a
tuple only for its length, which numba knows when it compiles. After a change here, delete numba's cached kernels.
"""

# mypy: disallow-subclassing-any=false, disallow-untyped-decorators=false
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model


class _Lanes(types.Type):
    def __init__(self, dtype: types.Float, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype} x {width})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width))


def _row_pointer(context: Any, builder: Any, block_type: Any, arguments: Any, lanes: _Lanes) -> Any:
    data = context.make_array(block_type)(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, context.get_value_type(lanes).as_pointer()), [arguments[1]])


@intrinsic
def zeros(typing_context: Any, block: Any, width: Any) -> Any:
    lanes = _Lanes(block.dtype, len(width))
    return lanes(block, width), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


@intrinsic
def load(typing_context: Any, block: Any, row: Any, width: Any) -> Any:
    lanes = _Lanes(block.dtype, len(width))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, block, arguments, lanes), align=block.dtype.bitwidth // 8)

    return lanes(block, types.uint64, width), generate


@intrinsic
def store(typing_context: Any, block: Any, row: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _row_pointer(context, builder, block, arguments, values)
        builder.store(arguments[2], pointer, align=block.dtype.bitwidth // 8)

    return types.void(block, types.uint64, values), generate


@intrinsic
def prefetch(typing_context: Any, block: Any, row: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _row_pointer(context, builder, block, arguments, _Lanes(block.dtype, len(width)))
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        for_reading, keep_in_cache, is_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), for_reading, keep_in_cache, is_data])

    return types.void(block, types.uint64, width), generate


def _broadcast(builder: Any, number: Any, vector_type: Any) -> Any:
    first_lane = builder.insert_element(ir.Constant(vector_type, None), number, cgutils.int32_t(0))
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, vector_type.count), None)
    return builder.shuffle_vector(first_lane, first_lane, mask)


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(typing_context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first = arguments[0] if left == right else _broadcast(builder, arguments[0], arguments[1].type)
            return getattr(builder, instruction)(first, arguments[1], flags=["contract"])

        return right(right if left == right else right.dtype, right), generate

    @overload(operation, strict=False)
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(right, _Lanes) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
