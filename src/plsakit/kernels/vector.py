"""Eight float32 lanes as a Numba type, with arithmetic, logarithms and powers.

Everything is plain LLVM vector code, which becomes one AVX register on x86-64 and two NEON registers on Arm.
Vectors combine with each other and with floats through + - * and /.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from plsakit.kernels.tables import LANES

INT32 = ir.IntType(32)
FLOATS, INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(INT32, LANES)
FUSED = ("contract",)  # a * b + c may round once; nothing is reordered, so sums keep the order written

Vector = Any


class _VectorType(types.Type):
    pass


vector = _VectorType("float32x8")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, FLOATS)


def instruction(result: types.Type) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into a function for kernels.

    An array arrives as a `cgutils` structure, a whole number as int64 and any other number as a vector.
    """

    def declare(emit: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
            kinds, values = signature.args[0], cgutils.unpack_tuple(builder, args[0])
            return emit(builder, *(_argument(context, builder, *pair) for pair in zip(kinds, values, strict=True)))

        def typed(_: Any, *args: types.Type) -> Any:
            return result(types.StarArgTuple.from_types(args)), lower

        typed.__name__, typed.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typed)

    return declare


def _argument(context: Any, builder: ir.IRBuilder, kind: types.Type, value: ir.Value) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value)
    if isinstance(kind, types.Integer):
        return context.cast(builder, value, kind, types.int64)
    return _as_vector(context, builder, kind, value)


def _as_vector(context: Any, builder: ir.IRBuilder, kind: types.Type, value: ir.Value) -> ir.Value:
    return spread(builder, context.cast(builder, value, kind, types.float32)) if kind in types.number_domain else value


def spread(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    """IR for one number in every lane."""
    blank = ir.VectorType(number.type, LANES)(None)
    return builder.shuffle_vector(builder.insert_element(blank, number, INT32(0)), blank, INTS(None))


def lanes_at(builder: ir.IRBuilder, pointer: ir.Value, offset: ir.Value, kind: ir.Type = FLOATS) -> ir.Value:
    """IR for the address of the eight elements from `pointer[offset]` on."""
    return builder.bitcast(builder.gep(pointer, [offset]), kind.as_pointer())


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
    """IR that calls one of LLVM's own functions."""
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _define(function: Callable[..., Any], emit: Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]) -> None:
    @type_callable(function)
    def typed(_: Any) -> Any:
        return lambda x, y: vector if vector in (x, y) else None

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in zip(signature.args, args, strict=True)))

    for kinds in ((vector, vector), (vector, types.Float), (types.Float, vector)):
        lower_builtin(function, *kinds)(lower)


for _function in (operator.add, operator.iadd):
    _define(_function, lambda builder, x, y: builder.fadd(x, y, flags=FUSED))
_define(operator.sub, lambda builder, x, y: builder.fsub(x, y, flags=FUSED))
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=FUSED))
_define(operator.truediv, lambda builder, x, y: builder.fdiv(x, y))


@instruction(vector)
def at_least(builder: ir.IRBuilder, x: ir.Value, bound: ir.Value) -> ir.Value:
    """The larger of the two in each lane."""
    return builder.select(builder.fcmp_ordered(">", x, bound), x, bound)


@instruction(vector)
def at_most(builder: ir.IRBuilder, x: ir.Value, bound: ir.Value) -> ir.Value:
    """The smaller of the two in each lane."""
    return builder.select(builder.fcmp_ordered("<", x, bound), x, bound)


@instruction(vector)
def splat(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """A float in every lane."""
    return x


@instruction(vector)
def load(builder: ir.IRBuilder, array: Any, offset: ir.Value) -> ir.Value:
    """`array.flat[offset : offset + 8]`."""
    return builder.load(lanes_at(builder, array.data, offset), align=4)


@instruction(types.void)
def store(builder: ir.IRBuilder, array: Any, offset: ir.Value, x: ir.Value) -> None:
    """`array.flat[offset : offset + 8] = x`."""
    builder.store(x, lanes_at(builder, array.data, offset), align=4)


@instruction(types.CPointer(types.float32))
def registers(builder: ir.IRBuilder) -> ir.Value:
    """Room for eight vectors on the stack. LLVM keeps them in registers if every offset into them is a constant."""
    return builder.bitcast(cgutils.alloca_once(builder, ir.ArrayType(FLOATS, 8)), FLOATS.element.as_pointer())


@instruction(types.float32)
def total(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """The sum of the lanes."""
    for distance in (4, 2, 1):
        x = builder.fadd(x, builder.shuffle_vector(x, x, INTS([lane ^ distance for lane in range(LANES)])))
    return builder.extract_element(x, INT32(0))


def _polynomial(
    builder: ir.IRBuilder, x: ir.Value, function: Any, domain: tuple[float, float], degree: int
) -> ir.Value:
    """IR for the polynomial that meets `function` at the Chebyshev points of `domain`."""
    fitted = np.polynomial.Chebyshev.interpolate(function, degree, domain).convert(kind=np.polynomial.Polynomial)
    value, *lower = (FLOATS([float(c)] * LANES) for c in fitted.coef[::-1])
    for coefficient in lower:
        value = builder.fadd(builder.fmul(value, x, flags=FUSED), coefficient, flags=FUSED)
    return value


@instruction(vector)
def log2(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """log₂ x to within 3e-7 and rounding, for positive normal x. Zero gives -127."""
    root = math.sqrt(0.5)
    bits = builder.bitcast(x, INTS)
    exponent = builder.ashr(builder.sub(bits, INTS([int(np.float32(root).view(np.int32))] * LANES)), INTS([23] * LANES))
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, INTS([23] * LANES))), FLOATS)  # √½ … √2
    t = builder.fsub(mantissa, FLOATS([1.0] * LANES))
    slope = _polynomial(builder, t, lambda t: np.log2(1 + t) / t, (root - 1, 2 * root - 1), 7)
    return builder.fadd(builder.fmul(slope, t, flags=FUSED), builder.sitofp(exponent, FLOATS), flags=FUSED)


@instruction(vector)
def exp2(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """2ˣ to within 2e-7 of its size, for x from -125 to 127."""
    shifter = FLOATS([1.5 * 2**23] * LANES)  # adding it rounds x to a whole number, held in the lowest bits
    shifted = builder.fadd(x, shifter)
    power = _polynomial(builder, builder.fsub(x, builder.fsub(shifted, shifter)), np.exp2, (-0.5, 0.5), 5)
    exponent = builder.shl(builder.bitcast(shifted, INTS), INTS([23] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(power, INTS), exponent), FLOATS)
