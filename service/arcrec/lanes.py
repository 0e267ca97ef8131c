"""Sixteen numbers as one value inside a kernel, which LLVM keeps in the CPU's vector registers.

numba vectorises loops only when it can prove that safe; the scans need it always. `+`, `-` and
`*` work lane by lane. Positions count elements from an array's start, whatever its shape, and
nothing is bounds-checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
INT32 = ir.IntType(32)


def whole_lanes(count: int) -> int:
    return -(-count // LANES) * LANES


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def instruction(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Makes `emit(context, builder, *values)` callable in kernels. `result` gives its type.

    `emit` receives arrays as pointers to their first element.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(
                    signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
                )
            ]
            value = emit(context, builder, *values)
            return context.get_dummy_value() if value is None else value

        def choose_types(typing_context: Any, *kinds: Any) -> Any:
            return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        choose_types.__name__, choose_types.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(choose_types)

    return define


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Emits a call of the LLVM intrinsic `name`."""
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def pick(builder: Any, first: Any, second: Any, positions: Any) -> Any:
    """Emits the vector of these `positions` of `first` followed by `second`."""
    order = ir.Constant(ir.VectorType(INT32, len(positions)), list(positions))
    return builder.shuffle_vector(first, second, order)


def repeat(builder: Any, value: Any) -> Any:
    """Emits a vector with `value` in every lane."""
    lanes = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, INT32(0))
    return pick(builder, lanes, lanes, [0] * LANES)


def read(builder: Any, array: Any, position: Any, kind: Any) -> Any:
    """Emits a load of a `kind` from any address."""
    return builder.load(builder.bitcast(builder.gep(array, [position]), kind.as_pointer()), align=1)


def _fold(builder: Any, lanes: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while (half := lanes.type.count // 2) > 0:
        lanes = combine(
            pick(builder, lanes, lanes, range(half)),
            pick(builder, lanes, lanes, range(half, 2 * half)),
        )
    return builder.extract_element(lanes, INT32(0))


def _choose(builder: Any, comparison: str, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, first, second), first, second)


@instruction(lambda array, position: LanesType(array.dtype))
def load(context: Any, builder: Any, array: Any, position: Any) -> Any:
    return read(builder, array, position, ir.VectorType(array.type.pointee, LANES))


@instruction(lambda array, position, lanes: types.void)
def store(context: Any, builder: Any, array: Any, position: Any, lanes: Any) -> None:
    address = builder.bitcast(builder.gep(array, [position]), lanes.type.as_pointer())
    builder.store(lanes, address, align=1)


def _fetch(builder: Any, array: Any, position: Any, locality: int) -> None:
    address = builder.bitcast(builder.gep(array, [position]), cgutils.voidptr_t)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(0), INT32(locality), INT32(1))


@instruction(lambda array, position: types.void)
def prefetch(context: Any, builder: Any, array: Any, position: Any) -> None:
    """Starts to fetch a cache line. A position past the end is harmless."""
    _fetch(builder, array, position, 3)


@instruction(lambda array, position, once: types.void)
def prefetch_for(context: Any, builder: Any, array: Any, position: Any, once: Any) -> None:
    """As `prefetch`. A line that is wanted only `once` pushes little else out of the caches."""
    with builder.if_else(once) as branches:
        for branch, locality in zip(branches, (0, 3), strict=True):
            with branch:
                _fetch(builder, array, position, locality)


@instruction(LanesType)
def splat(context: Any, builder: Any, value: Any) -> Any:
    return repeat(builder, value)


@instruction(lambda lanes: LanesType(types.float32))
def to_float(context: Any, builder: Any, integers: Any) -> Any:
    return builder.sitofp(integers, ir.VectorType(ir.FloatType(), LANES))


@instruction(lambda lanes: LanesType(types.float64))
def to_double(context: Any, builder: Any, floats: Any) -> Any:
    return builder.fpext(floats, ir.VectorType(ir.DoubleType(), LANES))


@instruction(lambda lanes: LanesType(types.int8))
def to_byte(context: Any, builder: Any, whole_numbers: Any) -> Any:
    return builder.fptosi(whole_numbers, ir.VectorType(ir.IntType(8), LANES))


@instruction(lambda lanes: lanes)
def rounded(context: Any, builder: Any, doubles: Any) -> Any:
    return call(builder, f"llvm.rint.v{LANES}f64", doubles.type, doubles)


@instruction(lambda lanes: lanes)
def absolute(context: Any, builder: Any, doubles: Any) -> Any:
    return call(builder, f"llvm.fabs.v{LANES}f64", doubles.type, doubles)


@instruction(lambda lanes: lanes)
def square_root(context: Any, builder: Any, floats: Any) -> Any:
    return call(builder, f"llvm.sqrt.v{LANES}f32", floats.type, floats)


@instruction(lambda first, second: first)
def greater(context: Any, builder: Any, first: Any, second: Any) -> Any:
    """The maximum in each lane; `second` where either is NaN."""
    return _choose(builder, ">", first, second)


@instruction(lambda first, second: first)
def lesser(context: Any, builder: Any, first: Any, second: Any) -> Any:
    """The minimum in each lane; `second` where either is NaN."""
    return _choose(builder, "<", first, second)


@instruction(lambda lanes: lanes.dtype)
def largest(context: Any, builder: Any, lanes: Any) -> Any:
    return _fold(builder, lanes, lambda first, second: _choose(builder, ">", first, second))


@instruction(lambda lanes: lanes.dtype)
def total(context: Any, builder: Any, lanes: Any) -> Any:
    """The sum of the lanes, added in the same order on every CPU."""
    return _fold(builder, lanes, builder.fadd)


@instruction(lambda before, lanes: lanes)
def shifted(context: Any, builder: Any, before: Any, lanes: Any) -> Any:
    """`lanes` moved up by one, with the last of `before` in front."""
    return pick(builder, before, lanes, range(LANES - 1, 2 * LANES - 1))


@instruction(lambda lanes, floor: types.int64)
def reaching(context: Any, builder: Any, lanes: Any, floor: Any) -> Any:
    """A bit for each lane that is not below `floor`. NaN is below nothing."""
    flags = builder.fcmp_unordered(">=", lanes, repeat(builder, floor))
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


@instruction(lambda bits: types.int64)
def first_lane(context: Any, builder: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""
    return builder.cttz(bits, cgutils.false_bit)


def _define_operator(symbol: Any, name: str) -> None:
    def result(first: Any, second: Any) -> Any:
        return first if isinstance(first, LanesType) and first == second else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, name)(*values)

    type_callable(symbol)(lambda context: result)
    lower_builtin(symbol, LanesType, LanesType)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
