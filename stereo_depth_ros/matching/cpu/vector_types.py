"""The types of SIMD vectors for numba, and their arithmetic, lowered to LLVM's portable vector IR.

A `Span` is an index that stands for a run of neighbouring elements. Loading at one gives a `Vector`, on which
Python's operators and the operations of `depth.lanes` work lane by lane; scalars spread to every lane.
Integer vectors are unsigned.
"""

import operator
from collections.abc import Callable, Sequence
from inspect import Parameter, Signature
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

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

    def __init__(self, whole: bool = False) -> None:
        self.whole = whole  # known to end within an image's row
        super().__init__("WholeSpan" if whole else "Span")


@register_model(Span)
@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.llvm)


SPAN, FLOATS, BYTES, FLAGS = Span(), Vector(types.float32), Vector(types.uint8), Vector(types.boolean)


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call the LLVM intrinsic `name`, in its form for the first argument's type."""
    first = args[0].type
    element = "f32" if isinstance(first.element, ir.FloatType) else str(first.element)
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{first.count}{element}")
    return builder.call(function, args)


def shuffle(builder: Any, a: Any, b: Any, order: Sequence[int]) -> Any:
    """The lanes of `a` followed by those of `b`, picked in this order."""
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT32, len(order)), list(order)))


def convert(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> Any:
    """Make a vector of type `target` from a scalar or from another vector."""
    if not isinstance(source, Vector):
        scalar = context.cast(builder, value, source, target.dtype)
        one = builder.insert_element(ir.Constant(target.llvm, ir.Undefined), scalar, _INT32(0))
        return shuffle(builder, one, one, [0] * LANES)
    if source == target:
        return value
    if target == FLOATS:
        return builder.uitofp(value, target.llvm)
    if source == FLOATS:
        return builder.trunc(builder.fptosi(value, Vector(types.uint32).llvm), target.llvm)
    widens = source.dtype.bitwidth < target.dtype.bitwidth
    return (builder.zext if widens else builder.trunc)(value, target.llvm)


def lanewise(function: Any, integer: str, real: str = "", compares: bool = False) -> None:
    """Define a binary operation by the names of its instructions: `llvm.name` or a method of the IR builder."""

    def result(a: Any, b: Any) -> Any:
        vectors = {kind for kind in (a, b) if isinstance(kind, Vector)}
        return (FLAGS if compares else vectors.pop()) if len(vectors) == 1 else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = next(kind for kind in signature.args if isinstance(kind, Vector))
        a, b = (convert(context, builder, *pair, vector) for pair in zip(args, signature.args, strict=True))
        if compares:
            if vector != FLOATS:
                return builder.icmp_unsigned(integer, a, b)
            return (builder.fcmp_unordered if integer == "!=" else builder.fcmp_ordered)(integer, a, b)
        name = real if vector == FLOATS else integer
        if name in "<>":
            return builder.select(builder.fcmp_ordered(name, a, b), a, b)
        if name.startswith("llvm."):
            return call(builder, name.removeprefix("llvm."), vector.llvm, a, b)
        return getattr(builder, name)(a, b, **({"flags": ["contract"]} if vector == FLOATS else {}))

    type_callable(function)(lambda context: result)
    for pair in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *pair)(emit)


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
):
    lanewise(_function, _integer, _real)

for _function, _symbol in (
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.gt, ">"),
    (operator.ge, ">="),
    (operator.eq, "=="),
    (operator.ne, "!="),
):
    lanewise(_function, _symbol, compares=True)


def define(function: Any, result: Any, *kinds: Any) -> Callable[[Any], Any]:
    """Lower `function` with the decorated emitter, when its arguments are of the classes `kinds`."""

    def fits(*given: Any) -> Any:
        return result if len(given) == len(kinds) and all(map(isinstance, given, kinds)) else None

    # numba reads the typer's own signature, in which *args would stand for one tuple.
    fits.__signature__ = Signature([Parameter(f"a{i}", Parameter.POSITIONAL_ONLY) for i in range(len(kinds))])  # type: ignore[attr-defined]
    type_callable(function)(lambda context: fits)
    return lower_builtin(function, *kinds)  # type: ignore[no-any-return]


@define(operator.add, SPAN, Span, types.Integer)
def _forward(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.add(args[0], context.cast(builder, args[1], signature.args[1], types.int64))


@define(operator.sub, SPAN, Span, types.Integer)
def _back(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.sub(args[0], context.cast(builder, args[1], signature.args[1], types.int64))


@define(lanes.ramp, FLOATS, Span)
def _ramp(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    steps = ir.Constant(FLOATS.llvm, [float(lane) for lane in range(LANES)])
    return builder.fadd(convert(context, builder, args[0], types.int64, FLOATS), steps)


@define(lanes.sqrt, FLOATS, Vector)
def _sqrt(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return call(builder, "sqrt", FLOATS.llvm, *args)


@define(lanes.floor, FLOATS, Vector)
def _floor(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return call(builder, "floor", FLOATS.llvm, *args)


@define(abs, FLOATS, Vector)
def _abs(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return call(builder, "fabs", FLOATS.llvm, *args)


@type_callable(lanes.where)
def _type_where(context: Any) -> Any:
    def result(condition: Any, yes: Any, no: Any) -> Any:
        vectors = [kind for kind in (yes, no, FLOATS) if isinstance(kind, Vector)]
        return vectors[0] if condition == FLAGS else None

    return result


@lower_builtin(lanes.where, Vector, types.Any, types.Any)
def _where(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    yes, no = (convert(context, builder, args[i], signature.args[i], signature.return_type) for i in (1, 2))
    return builder.select(args[0], yes, no)
