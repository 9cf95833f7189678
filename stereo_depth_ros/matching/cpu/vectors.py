"""What kernels call on SIMD vectors: loads, stores and single instructions. `vector_types` has the arithmetic.

Loads and stores are unchecked unless NUMBA_BOUNDSCHECK=1.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...depth import lanes
from .vector_types import BYTES, FLAGS, FLOATS, LANES, SPAN, Span, Vector, call, convert, define, lanewise, shuffle

_CACHE_LINE_BITS = 512
_SPANS_AHEAD = 4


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


def _prefetch(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> None:
    """Start to bring a span into the cache. It may lie outside the array, since this never faults."""
    data, number = context.make_array(kind)(context, builder, array).data, ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
    function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], signature)
    for lane in range(0, LANES, _CACHE_LINE_BITS // kind.dtype.bitwidth):
        address = builder.bitcast(builder.gep(data, [builder.add(index, index.type(lane))]), cgutils.voidptr_t)
        builder.call(function, [address, number(0), number(3), number(1)])


def _fetch_ahead(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> None:
    """Ask for a later span of a plane. A stage reads more planes and rows than the processor can follow by itself."""
    _prefetch(context, builder, kind, array, builder.add(index, index.type(_SPANS_AHEAD * LANES)))


def _clipped(context: Any, builder: Any, signature: Any, image: Any, at: Any, value: Any = None) -> Any:
    """Load from an image at `(y, span)`, or store `value` there, leaving out the lanes past the row's end."""
    (kind, (_, x_kind), *_), (y, x) = signature.args, cgutils.unpack_tuple(builder, at)
    width = builder.extract_value(context.make_array(kind)(context, builder, image).shape, 1)
    vector = Vector(kind.dtype).llvm if value is None else value.type
    channels = width.type(vector.count // LANES)
    index, room = builder.mul(builder.add(builder.mul(y, width), x), channels), builder.sub(width, x)
    whole, spare = cgutils.alloca_once(builder, vector), cgutils.alloca_once(builder, vector)
    address = _address(context, builder, kind, image, index, vector.count if x_kind.whole else 1)
    pointer, part = builder.bitcast(address, vector.as_pointer()), builder.bitcast(spare, address.type)
    inside = cgutils.true_bit if x_kind.whole else builder.icmp_signed(">=", room, room.type(LANES))
    with builder.if_else(inside, likely=True) as (fits, overhangs):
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


@define(lanes.get, FLOATS, types.Array, types.Tuple)
@define(lanes.get, FLOATS, types.Array, Span)
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index = signature.args
    if isinstance(index, Span):
        _fetch_ahead(context, builder, kind, *args)
    value = (
        _load(context, builder, kind, *args)
        if isinstance(index, Span)
        else _clipped(context, builder, signature, *args)
    )
    return convert(context, builder, value, Vector(kind.dtype), FLOATS)


@define(lanes.get_coarse, FLOATS, types.Array, types.Integer, Span, types.Integer)
def _get_coarse(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, (plane, start, x, step) = signature.args[0], args
    index = builder.add(start, builder.lshr(x, builder.cttz(step, cgutils.true_bit)))
    value = convert(context, builder, _load(context, builder, kind, plane, index), Vector(kind.dtype), FLOATS)
    result = cgutils.alloca_once_value(builder, value)
    for size in 2, 4, 8:
        with builder.if_then(builder.icmp_signed("==", step, step.type(size))):
            builder.store(shuffle(builder, value, value, [lane // size for lane in range(LANES)]), result)
    return builder.load(result)


@define(lanes.put, types.void, types.Array, types.Tuple, types.Type)
@define(lanes.put, types.void, types.Array, Span, types.Type)
def _put(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index, source = signature.args
    value = convert(context, builder, args[2], source, Vector(kind.dtype))
    if isinstance(index, Span):
        if kind.dtype == types.float32:
            _fetch_ahead(context, builder, kind, *args[:2])
        address = _address(context, builder, kind, args[0], args[1], LANES)
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)
    else:
        _clipped(context, builder, signature, args[0], args[1], value)
    return context.get_dummy_value()


@define(lanes.put_three, types.void, types.Array, types.Tuple, Vector, Vector, Vector)
def _put_three(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    image, at, a, b, c = args
    front, back = shuffle(builder, a, b, range(2 * LANES)), shuffle(builder, c, c, range(2 * LANES))
    order = [lane + channel * LANES for lane in range(LANES) for channel in range(3)]
    _clipped(context, builder, signature, image, at, shuffle(builder, front, back, order))
    return context.get_dummy_value()


@define(lanes.weighted_sums, types.UniTuple(FLOATS, 2), types.UniTuple, types.Array, types.Integer)
def _weighted_sums(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def weight(number: int) -> Any:
        index = builder.add(args[2], args[2].type(number))
        scalar = builder.load(_address(context, builder, signature.args[1], args[1], index, 1))
        return convert(context, builder, scalar, types.float32, FLOATS)

    # In AVX-512 two sums are only four registers, too few to hide the latency of an addition. So terms take turns.
    chains = [[weight(0), weight(1)]]
    if "+avx512f" in context.codegen().magic_tuple()[2]:
        chains.append([ir.Constant(FLOATS.llvm, None)] * 2)
    for number, term in enumerate(cgutils.unpack_tuple(builder, args[0]), 1):
        sums = chains[number % len(chains)]
        sums[:] = [call(builder, "fmuladd", FLOATS.llvm, term, weight(2 * number + i), sums[i]) for i in (0, 1)]
    totals = [reduce(builder.fadd, parts) for parts in zip(*chains, strict=True)]
    return context.make_tuple(builder, signature.return_type, totals)


def add_saturating(a: Any, b: Any) -> Any:
    """`a + b`, or the type's largest value."""
    raise TypeError("only kernels can call this")


def subtract_saturating(a: Any, b: Any) -> Any:
    """`a - b`, or 0."""
    raise TypeError("only kernels can call this")


lanewise(add_saturating, "llvm.uadd.sat")
lanewise(subtract_saturating, "llvm.usub.sat")


@intrinsic
def next_vector(_: Any, lane: Any) -> Any:
    """`lane + LANES`, hidden from LLVM. It would unroll eightfold a loop that mostly runs two to four times."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        following = builder.add(args[0], Span.llvm(LANES))
        return builder.asm(ir.FunctionType(Span.llvm, [Span.llvm]), "", "=r,0", [following], side_effect=False)

    return types.int64(types.int64), emit


@intrinsic
def span(_: Any, start: Any) -> Any:
    """The span that begins at an index."""
    return SPAN(types.int64), lambda context, builder, signature, args: args[0]


@intrinsic
def whole_span(_: Any, start: Any) -> Any:
    """A span that the caller knows to end within the row, so that images are read and written without a branch."""
    return Span(whole=True)(types.int64), lambda context, builder, signature, args: args[0]


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """The elements at a span, or the one element at an index, in the array's own type."""

    def emit_one(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args[0], args[1], 1))

    if at != SPAN:
        return array.dtype(array, types.int64), emit_one
    return Vector(array.dtype)(array, at), lambda context, builder, _, args: _load(context, builder, array, *args)


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Say that a span will soon be used."""
    return types.void(array, SPAN), lambda context, builder, _, args: _prefetch(context, builder, array, *args)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write one element, without the cost of numba's negative indices."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], 1))

    return types.void(array, types.int64, array.dtype), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """A byte in every lane."""
    return BYTES(types.uint8), lambda context, builder, _, args: convert(context, builder, args[0], types.uint8, BYTES)


@intrinsic
def average(_: Any, a: Any, b: Any) -> Any:
    """The mean of two byte vectors, rounded up. Old and new LLVM turn this pattern into one instruction."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = Vector(types.uint16).llvm
        one, total = ir.Constant(words, [1] * LANES), builder.add(*(builder.zext(arg, words) for arg in args))
        return builder.trunc(builder.lshr(builder.add(total, one), one), BYTES.llvm)

    return BYTES(BYTES, BYTES), emit


@intrinsic
def count_bits(_: Any, a: Any) -> Any:
    """The number of set bits in each lane."""
    return a(a), lambda context, builder, signature, args: call(builder, "ctpop", a.llvm, *args)


@intrinsic
def least(_: Any, a: Any) -> Any:
    """The smallest lane."""
    return a.dtype(a), lambda context, builder, _, args: call(builder, "vector.reduce.umin", a.llvm.element, *args)


@intrinsic
def first_lane(_: Any, flags: Any) -> Any:
    """The number of the first lane that is true, or LANES."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if "+avx2" in context.codegen().magic_tuple()[2]:
            first = builder.cttz(builder.bitcast(args[0], ir.IntType(LANES)), cgutils.false_bit)
        else:  # NEON has no instruction that gathers a bit from each lane.
            numbers, none = (ir.Constant(BYTES.llvm, list(values)) for values in (range(LANES), [LANES] * LANES))
            first = call(builder, "vector.reduce.umin", BYTES.llvm.element, builder.select(args[0], numbers, none))
        return builder.zext(first, Span.llvm)

    return types.int64(FLAGS), emit


@intrinsic
def widen(_: Any, a: Any) -> Any:
    """Bytes as 16-bit numbers."""
    words = Vector(types.uint16)
    return words(BYTES), lambda context, builder, _, args: builder.zext(args[0], words.llvm)


@intrinsic
def align_stack(_: Any) -> Any:
    """Call first in a kernel, so that the vectors which it spills do not straddle cache lines."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.function.attributes.alignstack = 64
        builder.function.attributes.add("nounwind")  # llvmlite prints no alignment without another attribute

    return types.void(), emit
