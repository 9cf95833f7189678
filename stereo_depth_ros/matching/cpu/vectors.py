"""SIMD vectors for numba, lowered to LLVM's portable vector IR. All of the package's LLVM is in this file.

A `Span` is an index that stands for a run of neighbouring elements. Loading at one gives a `Vector`, on which
Python's operators and the operations of `depth.lanes` work lane by lane; scalars spread to every lane.
Integer vectors are unsigned. Loads and stores are unchecked unless NUMBA_BOUNDSCHECK=1.
"""

import operator
from collections.abc import Callable, Sequence
from inspect import Parameter, Signature
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ...depth import lanes

LANES = 32
"""Elements in a span: one AVX2 register of bytes, or two of NEON."""

_INT32 = ir.IntType(32)


class Vector(types.Type):
    """LANES values of one number type."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")

    @property
    def llvm(self) -> Any:
        """The type in LLVM."""
        if self.dtype == types.float32:
            return ir.VectorType(ir.FloatType(), LANES)
        return ir.VectorType(ir.IntType(1 if self.dtype == types.boolean else self.dtype.bitwidth), LANES)


class Span(types.Type):
    """The indices `start` to `start + LANES - 1`."""

    llvm = ir.IntType(64)

    def __init__(self) -> None:
        super().__init__("Span")


@register_model(Span)
@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.llvm)


_SPAN, _FLOATS, _BYTES, _FLAGS = Span(), Vector(types.float32), Vector(types.uint8), Vector(types.boolean)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call the LLVM intrinsic `name`, in its form for the first argument's type."""
    first = args[0].type
    element = "f32" if isinstance(first.element, ir.FloatType) else str(first.element)
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{first.count}{element}")
    return builder.call(function, args)


def _shuffle(builder: Any, a: Any, b: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT32, len(order)), list(order)))


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> Any:
    """Make a vector of type `target` from a scalar or from another vector."""
    if not isinstance(source, Vector):
        scalar = context.cast(builder, value, source, target.dtype)
        one = builder.insert_element(ir.Constant(target.llvm, ir.Undefined), scalar, _INT32(0))
        return _shuffle(builder, one, one, [0] * LANES)
    if source == target:
        return value
    if target == _FLOATS:
        return builder.uitofp(value, target.llvm)
    if source == _FLOATS:
        return builder.trunc(builder.fptosi(value, Vector(types.uint32).llvm), target.llvm)
    widens = source.dtype.bitwidth < target.dtype.bitwidth
    return (builder.zext if widens else builder.trunc)(value, target.llvm)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    fields = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in index, builder.add(index, index.type(count - 1)):
            cgutils.do_boundscheck(context, builder, end, fields.nitems, 0)
    return builder.gep(fields.data, [index], inbounds=True)


def _load(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    vector = Vector(kind.dtype).llvm
    address = _address(context, builder, kind, array, index, LANES)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1)


def _lanewise(function: Any, integer: str, real: str = "", compares: bool = False) -> None:
    """Define a binary operation by the names of its instructions: `llvm.name` or a method of the IR builder."""

    def result(a: Any, b: Any) -> Any:
        vectors = {kind for kind in (a, b) if isinstance(kind, Vector)}
        return (_FLAGS if compares else vectors.pop()) if len(vectors) == 1 else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = next(kind for kind in signature.args if isinstance(kind, Vector))
        a, b = (_convert(context, builder, *pair, vector) for pair in zip(args, signature.args, strict=True))
        if compares:
            if vector != _FLOATS:
                return builder.icmp_unsigned(integer, a, b)
            return (builder.fcmp_unordered if integer == "!=" else builder.fcmp_ordered)(integer, a, b)
        name = real if vector == _FLOATS else integer
        if name in "<>":
            return builder.select(builder.fcmp_ordered(name, a, b), a, b)
        if name.startswith("llvm."):
            return _call(builder, name.removeprefix("llvm."), vector.llvm, a, b)
        return getattr(builder, name)(a, b, **({"flags": ["contract"]} if vector == _FLOATS else {}))

    type_callable(function)(lambda context: result)
    for pair in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *pair)(emit)


def add_saturating(a: Any, b: Any) -> Any:
    """`a + b`, or the type's largest value."""
    raise TypeError("only kernels can call this")


def subtract_saturating(a: Any, b: Any) -> Any:
    """`a - b`, or 0."""
    raise TypeError("only kernels can call this")


for _function, _integer, _real in (
    (operator.add, "add", "fadd"),
    (operator.iadd, "add", "fadd"),
    (operator.sub, "sub", "fsub"),
    (operator.mul, "mul", "fmul"),
    (operator.truediv, "udiv", "fdiv"),
    (operator.and_, "and_", ""),
    (operator.or_, "or_", ""),
    (operator.xor, "xor", ""),
    (operator.rshift, "lshr", ""),
    (lanes.minimum, "llvm.umin", "<"),
    (lanes.maximum, "llvm.umax", ">"),
    (add_saturating, "llvm.uadd.sat", ""),
    (subtract_saturating, "llvm.usub.sat", ""),
):
    _lanewise(_function, _integer, _real)

for _function, _symbol in (
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.gt, ">"),
    (operator.ge, ">="),
    (operator.eq, "=="),
    (operator.ne, "!="),
):
    _lanewise(_function, _symbol, compares=True)


def _define(function: Any, result: Any, *kinds: Any) -> Callable[[Any], Any]:
    """Lower `function` with the decorated emitter, when its arguments are of the classes `kinds`."""

    def fits(*given: Any) -> Any:
        return result if len(given) == len(kinds) and all(map(isinstance, given, kinds)) else None

    # numba reads the typer's own signature, in which *args would stand for one tuple.
    fits.__signature__ = Signature([Parameter(f"a{i}", Parameter.POSITIONAL_ONLY) for i in range(len(kinds))])  # type: ignore[attr-defined]
    type_callable(function)(lambda context: fits)
    return lower_builtin(function, *kinds)  # type: ignore[no-any-return]


@_define(operator.add, _SPAN, Span, types.Integer)
def _forward(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.add(args[0], context.cast(builder, args[1], signature.args[1], types.int64))


@_define(operator.sub, _SPAN, Span, types.Integer)
def _back(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.sub(args[0], context.cast(builder, args[1], signature.args[1], types.int64))


def _clipped(context: Any, builder: Any, kind: Any, image: Any, at: Any, value: Any = None) -> Any:
    """Load from an image at `(y, span)`, or store `value` there, leaving out the lanes past the row's end."""
    y, x = cgutils.unpack_tuple(builder, at)
    width = builder.extract_value(context.make_array(kind)(context, builder, image).shape, 1)
    vector = Vector(kind.dtype).llvm if value is None else value.type
    channels = width.type(vector.count // LANES)
    index, room = builder.mul(builder.add(builder.mul(y, width), x), channels), builder.sub(width, x)
    whole, spare = cgutils.alloca_once(builder, vector), cgutils.alloca_once(builder, vector)
    address = _address(context, builder, kind, image, index, 1)
    pointer, part = builder.bitcast(address, vector.as_pointer()), builder.bitcast(spare, address.type)
    with builder.if_else(builder.icmp_signed(">=", room, room.type(LANES)), likely=True) as (fits, overhangs):
        with fits:
            if value is None:
                builder.store(builder.load(pointer, align=1), whole)
            else:
                builder.store(value, pointer, align=1)
        with overhangs:
            builder.store(ir.Constant(vector, None) if value is None else value, spare)
            ends = (part, address) if value is None else (address, part)
            cgutils.raw_memcpy(builder, *ends, builder.mul(room, channels), kind.dtype.bitwidth // 8)
            builder.store(builder.load(spare), whole)
    return builder.load(whole)


@_define(lanes.get, _FLOATS, types.Array, types.Tuple)
@_define(lanes.get, _FLOATS, types.Array, Span)
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index = signature.args
    value = (_load if index == _SPAN else _clipped)(context, builder, kind, *args)
    return _convert(context, builder, value, Vector(kind.dtype), _FLOATS)


@_define(lanes.get_coarse, _FLOATS, types.Array, types.Integer, Span, types.Integer)
def _get_coarse(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, (plane, start, x, step) = signature.args[0], args
    index = builder.add(start, builder.lshr(x, builder.cttz(step, cgutils.true_bit)))
    value = _convert(context, builder, _load(context, builder, kind, plane, index), Vector(kind.dtype), _FLOATS)
    result = cgutils.alloca_once_value(builder, value)
    for size in 2, 4, 8:
        with builder.if_then(builder.icmp_signed("==", step, step.type(size))):
            builder.store(_shuffle(builder, value, value, [lane // size for lane in range(LANES)]), result)
    return builder.load(result)


@_define(lanes.put, types.void, types.Array, types.Tuple, types.Type)
@_define(lanes.put, types.void, types.Array, Span, types.Type)
def _put(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index, source = signature.args
    value = _convert(context, builder, args[2], source, Vector(kind.dtype))
    if index == _SPAN:
        address = _address(context, builder, kind, args[0], args[1], LANES)
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)
    else:
        _clipped(context, builder, kind, args[0], args[1], value)
    return context.get_dummy_value()


@_define(lanes.put_three, types.void, types.Array, types.Tuple, Vector, Vector, Vector)
def _put_three(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    image, at, a, b, c = args
    front, back = _shuffle(builder, a, b, range(2 * LANES)), _shuffle(builder, c, c, range(2 * LANES))
    order = [lane + channel * LANES for lane in range(LANES) for channel in range(3)]
    _clipped(context, builder, signature.args[0], image, at, _shuffle(builder, front, back, order))
    return context.get_dummy_value()


@_define(lanes.ramp, _FLOATS, Span)
def _ramp(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    steps = ir.Constant(_FLOATS.llvm, [float(lane) for lane in range(LANES)])
    return builder.fadd(_convert(context, builder, args[0], types.int64, _FLOATS), steps)


@_define(lanes.sqrt, _FLOATS, Vector)
def _sqrt(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _call(builder, "sqrt", _FLOATS.llvm, *args)


@_define(lanes.floor, _FLOATS, Vector)
def _floor(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _call(builder, "floor", _FLOATS.llvm, *args)


@_define(abs, _FLOATS, Vector)
def _abs(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _call(builder, "fabs", _FLOATS.llvm, *args)


@_define(lanes.weighted_sums, types.UniTuple(_FLOATS, 2), types.UniTuple, types.Array, types.Integer)
def _weighted_sums(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def weight(number: int) -> Any:
        index = builder.add(args[2], args[2].type(number))
        scalar = builder.load(_address(context, builder, signature.args[1], args[1], index, 1))
        return _convert(context, builder, scalar, types.float32, _FLOATS)

    sums = [weight(0), weight(1)]
    for number, term in enumerate(cgutils.unpack_tuple(builder, args[0]), 1):
        sums = [_call(builder, "fmuladd", _FLOATS.llvm, term, weight(2 * number + i), sums[i]) for i in (0, 1)]
    return context.make_tuple(builder, signature.return_type, sums)


@type_callable(lanes.where)
def _type_where(context: Any) -> Any:
    def result(condition: Any, yes: Any, no: Any) -> Any:
        vectors = [kind for kind in (yes, no, _FLOATS) if isinstance(kind, Vector)]
        return vectors[0] if condition == _FLAGS else None

    return result


@lower_builtin(lanes.where, Vector, types.Any, types.Any)
def _where(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    yes, no = (_convert(context, builder, args[i], signature.args[i], signature.return_type) for i in (1, 2))
    return builder.select(args[0], yes, no)


@intrinsic
def span(_: Any, start: Any) -> Any:
    """The span that begins at an index."""
    return _SPAN(types.int64), lambda context, builder, signature, args: args[0]


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """The elements at a span, or the one element at an index, in the array's own type."""

    def emit_one(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args, 1))

    if at != _SPAN:
        return array.dtype(array, types.int64), emit_one
    return Vector(array.dtype)(array, at), lambda context, builder, _, args: _load(context, builder, array, *args)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write one element, without the cost of numba's negative indices."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], 1))

    return types.void(array, types.int64, array.dtype), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """A byte in every lane."""
    return _BYTES(types.uint8), lambda context, builder, _, args: _convert(context, builder, *args, types.uint8, _BYTES)


@lanes.formula
def average(a: Any, b: Any) -> Any:
    """The mean of two byte vectors, rounded up. LLVM turns this pattern into one instruction."""
    return (a | b) - ((a ^ b) >> 1)


@intrinsic
def count_bits(_: Any, a: Any) -> Any:
    """The number of set bits in each lane."""
    return a(a), lambda context, builder, signature, args: _call(builder, "ctpop", a.llvm, *args)


@intrinsic
def least(_: Any, a: Any) -> Any:
    """The smallest lane."""
    return a.dtype(a), lambda context, builder, _, args: _call(builder, "vector.reduce.umin", a.llvm.element, *args)


@intrinsic
def first_lane(_: Any, flags: Any) -> Any:
    """The number of the first lane that is true, or LANES."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(LANES))
        return builder.zext(builder.cttz(bits, cgutils.false_bit), Span.llvm)

    return types.int64(_FLAGS), emit


@intrinsic
def widen(_: Any, a: Any) -> Any:
    """Bytes as 16-bit numbers."""
    words = Vector(types.uint16)
    return words(_BYTES), lambda context, builder, _, args: builder.zext(args[0], words.llvm)
