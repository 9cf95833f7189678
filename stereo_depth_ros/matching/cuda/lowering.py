"""From Python functions to LLVM for the GPU, and the operations of `depth.lanes` on one pixel a thread."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.extending import lower_builtin, overload, type_callable

from ...depth import lanes

INT32, INT64, _FLOAT = ir.IntType(32), ir.IntType(64), ir.FloatType()
_F = types.float32


class Call:
    """The arguments of one call that is being compiled."""

    def __init__(self, context: Any, builder: Any, kinds: Any, values: Any) -> None:
        self.context, self.builder, self.kinds, self.values = context, builder, kinds, values

    def cast(self, number: int, kind: Any) -> Any:
        """An argument, converted."""
        return self.context.cast(self.builder, self.values[number], self.kinds[number], kind)

    def element(self, index: Any = None) -> Any:
        """A pointer into the first argument, at the second: a flat index or `(y, x)`. Nothing is checked or wrapped."""
        array = self.context.make_array(self.kinds[0])(self.context, self.builder, self.values[0])
        if index is None and isinstance(self.kinds[1], types.BaseTuple):
            y, x = cgutils.unpack_tuple(self.builder, self.values[1])
            index = self.builder.add(self.builder.mul(y, self.builder.extract_value(array.shape, 1)), x)
            if self.kinds[0].ndim == 3:
                index = self.builder.mul(index, self.builder.extract_value(array.shape, 2))
        return self.builder.gep(array.data, [self.cast(1, types.int64) if index is None else index], inbounds=True)

    def read(self, kind: Any, index: Any = None) -> Any:
        """The value at `element`, converted."""
        return self.context.cast(self.builder, self.builder.load(self.element(index)), self.kinds[0].dtype, kind)

    def write(self) -> None:
        """Store the third argument at `element`."""
        self.builder.store(self.cast(2, self.kinds[0].dtype), self.element())

    def ptx(self, text: str, result: Any, operands: list[Any], *, ordered: bool = False) -> Any:
        """Inline PTX, whose result is $0. An `ordered` instruction is never moved or dropped."""
        kinds = [operand.type for operand in operands]
        letters = [{INT32: "r", _FLOAT: "f"}.get(kind, "l") for kind in (result, *kinds)]
        return self.builder.asm(ir.FunctionType(result, kinds), text, "=" + ",".join(letters), operands, ordered)


def define(function: Callable[..., Any], result: Any, emit: Callable[[Call], Any]) -> None:
    """Compile calls of `function` with `emit`. The CPU's compiler has registries of its own, and sees none of this."""

    def typer(*_: Any) -> Any:
        return result

    typer.__signature__ = signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda context: typer)

    @lower_builtin(function, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, called: Any, values: Any) -> Any:
        value = emit(Call(context, builder, called.args, values))
        return context.get_dummy_value() if result == types.void else value


def _on_floats(function: Callable[..., Any], text: str) -> None:
    define(function, _F, lambda call: call.ptx(text, _FLOAT, [call.cast(i, _F) for i in range(len(call.values))]))


def _get_coarse(call: Call) -> Any:
    cell = call.builder.udiv(call.cast(2, types.uint32), call.cast(3, types.uint32))
    return call.read(_F, call.builder.add(call.cast(1, types.int64), call.builder.zext(cell, INT64)))


def _put_three(call: Call) -> None:
    first = call.element()
    for channel in range(3):
        call.builder.store(call.cast(2 + channel, _F), call.builder.gep(first, [INT32(channel)]))


def _weighted_sums(call: Call) -> Any:
    """One 8-byte load brings a term's two weights."""
    builder = call.builder
    first = Call(call.context, builder, call.kinds[1:], call.values[1:]).element()
    pairs = builder.bitcast(first, ir.VectorType(_FLOAT, 2).as_pointer())

    def weights(number: int) -> list[Any]:
        pair = builder.load(builder.gep(pairs, [INT32(number)]), align=8)
        return [builder.extract_element(pair, INT32(unit)) for unit in range(2)]

    sums = weights(0)
    for number, term in enumerate(cgutils.unpack_tuple(builder, call.values[0]), 1):
        sums = [builder.fadd(a, builder.fmul(term, weight)) for a, weight in zip(sums, weights(number), strict=True)]
    return cgutils.pack_array(builder, sums)


def _scalar_sums(terms: Any, weights: Any, start: Any) -> Any:
    return lanes.weighted_sums(terms, weights, start)


@overload(lanes.weighted_sums, strict=False)
def _prefer_scalar_sums(terms: Any, weights: Any, start: Any) -> Any:
    """The CPU's definition, which numba-cuda also sees, accepts any tuple. An overload for the GPU outranks it."""
    return lambda terms, weights, start: _scalar_sums(terms, weights, start)


define(lanes.get, _F, lambda call: call.read(_F))
define(lanes.get_coarse, _F, _get_coarse)
define(lanes.put, types.void, Call.write)
define(lanes.put_three, types.void, _put_three)
define(lanes.ramp, _F, lambda call: call.builder.sitofp(call.cast(0, types.int32), _FLOAT))
define(lanes.where, _F, lambda call: call.builder.select(call.values[0], call.cast(1, _F), call.cast(2, _F)))
define(_scalar_sums, types.UniTuple(_F, 2), _weighted_sums)
_on_floats(lanes.minimum, "min.f32 $0, $1, $2;")
_on_floats(lanes.maximum, "max.f32 $0, $1, $2;")
_on_floats(lanes.floor, "cvt.rmi.f32.f32 $0, $1;")
_on_floats(lanes.sqrt, "sqrt.approx.f32 $0, $1;")
