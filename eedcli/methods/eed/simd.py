"""A SIMD register and a row pointer for Numba.

Explicit vectors leave no scalar remainder loops and no aliasing checks, so narrow images run at
full speed and every pixel gets the same instructions wherever a tile happens to begin.
"""

# mypy: disable-error-code="no-untyped-def, no-untyped-call, misc"
import operator

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

CPU_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in CPU_FEATURES else 8

_REGISTER = ir.VectorType(ir.FloatType(), LANES)
_LANE_NUMBERS = ir.VectorType(ir.IntType(32), LANES)
_ROW = types.CPointer(types.float32)


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager, numba_type):
        super().__init__(manager, numba_type, _REGISTER)


def _as_vector(context, builder, value, numba_type):
    if numba_type == _VECTOR:
        return value
    return _broadcast(builder, context.cast(builder, value, numba_type, types.float32))


def _broadcast(builder, scalar):
    first = builder.insert_element(
        ir.VectorType(scalar.type, LANES)(None), scalar, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, _LANE_NUMBERS(None))


def _define_operator(python_operator, instruction):
    @type_callable(python_operator)
    def infer(context):
        return lambda left, right: _VECTOR if _VECTOR in (left, right) else None

    @lower_builtin(python_operator, _VectorType, _VectorType)
    @lower_builtin(python_operator, _VectorType, types.Number)
    @lower_builtin(python_operator, types.Number, _VectorType)
    def lower(context, builder, signature, args):
        pairs = zip(args, signature.args, strict=True)
        operands = [_as_vector(context, builder, *pair) for pair in pairs]
        return getattr(builder, instruction)(*operands, flags=["contract"])


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(builder, row, x):
    return builder.bitcast(builder.gep(row, [x]), _REGISTER.as_pointer())


@intrinsic
def load(typing, row, x):
    """`row[x : x + LANES]`."""

    def lower(context, builder, signature, args):
        return builder.load(_address(builder, *args), align=4)

    return _VECTOR(_ROW, types.intp), lower


@intrinsic
def shifted(typing, row, x, offset):
    """`load(row, x + offset)`, where `row[x]` begins a cache line.

    With AVX-512 every such load would cross a line. Two whole lines and a shuffle are faster, and
    neighbouring offsets share the lines.
    """

    def lower(context, builder, signature, args):
        row, x, offset = args
        if LANES == 8:
            return builder.load(_address(builder, row, builder.add(x, offset)), align=4)
        rest = builder.and_(offset, offset.type(LANES - 1))
        first = builder.add(x, builder.sub(offset, rest))
        starts = first, builder.add(first, first.type(LANES))
        low, high = (builder.load(_address(builder, row, start), align=4) for start in starts)
        skip = _broadcast(builder, builder.trunc(rest, ir.IntType(32)))
        lanes = builder.add(skip, _LANE_NUMBERS(list(range(LANES))))
        kind = ir.FunctionType(_REGISTER, [_REGISTER, _LANE_NUMBERS, _REGISTER])
        name = "llvm.x86.avx512.vpermi2var.ps.512"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, name), [low, lanes, high]
        )

    return _VECTOR(_ROW, types.intp, types.intp), lower


@intrinsic
def store(typing, row, x, value):
    """`row[x : x + LANES] = value`."""

    def lower(context, builder, signature, args):
        builder.store(args[2], _address(builder, *args[:2]), align=4)

    return types.void(_ROW, types.intp, _VECTOR), lower


@intrinsic
def prefetch(typing, row, x):
    """Start fetching `row[x]` from memory. The address need not be valid."""

    def lower(context, builder, signature, args):
        word = ir.IntType(32)
        address = builder.bitcast(builder.gep(args[0], [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(2), word(1)])  # read, into L2, data

    return types.void(_ROW, types.intp), lower


@intrinsic
def splat(typing, value):
    """A vector with `value` in every lane."""

    def lower(context, builder, signature, args):
        return _as_vector(context, builder, args[0], value)

    return _VECTOR(value), lower


@intrinsic
def sqrt(typing, value):
    def lower(context, builder, signature, args):
        kind = ir.FunctionType(_REGISTER, [_REGISTER])
        name = f"llvm.sqrt.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return _VECTOR(_VECTOR), lower


@intrinsic
def left_neighbours(typing, before, vector):
    """`vector` moved up one lane, with the last lane of `before` in front."""

    def lower(context, builder, signature, args):
        return builder.shuffle_vector(*args, _LANE_NUMBERS(list(range(LANES - 1, 2 * LANES - 1))))

    return _VECTOR(_VECTOR, _VECTOR), lower


@intrinsic
def row_of(typing, array, index):
    """A pointer to the first element of `array[index]`."""

    def lower(context, builder, signature, args):
        fields = context.make_array(array)(context, builder, args[0])
        offset = builder.mul(args[1], builder.extract_value(fields.strides, 0))
        start = builder.bitcast(fields.data, cgutils.voidptr_t)
        return builder.bitcast(builder.gep(start, [offset]), fields.data.type)

    return _ROW(array, types.intp), lower


@intrinsic
def repeated(typing, value, like):
    """A tuple of `value`, as long as the tuple `like`."""
    result = types.UniTuple(value, len(like))

    def lower(context, builder, signature, args):
        return context.make_tuple(builder, result, [args[0]] * len(like))

    return result(value, like), lower
