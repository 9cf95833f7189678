"""The GPU's own instructions. Each function's body is its twin, which numba's CUDA simulator runs in its place.

A word is 32 bits: four bytes, or a pair of 16-bit numbers. Words travel as int64, like all of numba's integers,
and LLVM narrows them again.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import cuda
from numba.cuda import types

from .lowering import INT32, INT64, Call, define

WARP = 32
"""Threads that run in step, and the width of a block. A thread's lane is its `x % WARP`."""
WARPS = 4
"""The height of a block."""
EACH_BYTE = 0x01010101
EACH_HALF = 0x00010001

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _emits(result: Any, emit: Callable[[Call], Any]) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        define(function, result, emit)
        return function

    return decorate


def _ptx(text: str, *, warp_wide: bool = False) -> Callable[[_Function], _Function]:
    """An instruction from words to a word."""

    def emit(call: Call) -> Any:
        words = [call.cast(number, types.uint32) for number in range(len(call.values))]
        return call.builder.zext(call.ptx(text, INT32, words, ordered=warp_wide), INT64)

    return _emits(types.int64, emit)


def _bytes(word: int) -> bytes:
    return (word & 0xFFFFFFFF).to_bytes(4, "little")


def _word(values: Any) -> int:
    return int.from_bytes(bytes(values), "little")


@_emits(types.int64, lambda call: call.read(types.int64))
def load(array: Any, index: int) -> int:
    """An integer of an array that is taken as flat."""
    return int(array.flat[range(array.size).index(index)])


@_emits(types.void, Call.write)
def store(array: Any, index: int, value: int) -> None:
    """Write where `load` reads."""
    array.flat[range(array.size).index(index)] = value


def _load_byte(call: Call) -> Any:
    first = call.builder.bitcast(call.element(INT64(0)), call.context.get_value_type(types.uint8).as_pointer())
    return call.builder.zext(call.builder.load(call.builder.gep(first, [call.cast(1, types.int64)])), INT64)


@_emits(types.int64, _load_byte)
def load_byte(array: Any, index: int) -> int:
    """A byte of an array of words."""
    return load(array.view(np.uint8), index)


@_ptx("min.s32 $0, $1, $2; max.s32 $0, $0, 0;")
def within(index: int, last: int) -> int:
    """The nearest number from 0 to `last`."""
    return max(min(index, last), 0)


@_ptx("min.u32 $0, $1, $2;")
def least(a: int, b: int) -> int:
    """The smaller of two words."""
    return min(a & 0xFFFFFFFF, b & 0xFFFFFFFF)


@_ptx("mad.lo.u32 $0, $1, $2, $3;")
def multiply_add(a: int, b: int, c: int) -> int:
    """`a * b + c` as a word. An index in 64 bits takes several instructions."""
    return a * b + c & 0xFFFFFFFF


@_ptx("{ .reg .b64 t; shl.b64 t, 0xFFFFFFFFFF, $1; shr.b64 t, t, 32; cvt.u32.u64 $0, t; }")
def five_bytes(shift: int) -> int:
    """The part of a word that five bytes of ones cover, if the last of them starts at bit `shift`."""
    return 0xFFFFFFFFFF << shift >> 32 & 0xFFFFFFFF if shift < 64 else 0


@_ptx("set.lt.u32.u32 $0, $1, $2;")
def mask_below(a: int, limit: int) -> int:
    """A word of ones if `0 <= a < limit`, else of zeros."""
    return 0xFFFFFFFF if 0 <= a < limit else 0


@_ptx("popc.b32 $0, $1;")
def count_bits(word: int) -> int:
    """How many bits of a word are set."""
    return (word & 0xFFFFFFFF).bit_count()


@_ptx("prmt.b32 $0, $1, $2, $3;")
def pick_bytes(a: int, b: int, choice: int) -> int:
    """Four of the eight bytes of `a` and `b`, each numbered by a hexadecimal digit of `choice`."""
    return _word((_bytes(a) + _bytes(b))[choice >> shift & 7] for shift in (0, 4, 8, 12))


@_ptx("vabsdiff4.u32.u32.u32 $0, $1, $2, $1;")
def byte_distances(a: int, b: int) -> int:
    """`|a - b|`, byte by byte."""
    return _word(abs(i - j) for i, j in zip(_bytes(a), _bytes(b), strict=True))


@_ptx("vabsdiff4.u32.u32.u32.add $0, $1, $2, $3;")
def summed_distances(a: int, b: int, start: int) -> int:
    """`start` plus the four `byte_distances`."""
    return start + sum(_bytes(byte_distances(a, b)))


# Positive half-precision floats sort as their bits do, and Ampere has no other packed minimum in hardware.
@_ptx("min.f16x2 $0, $1, $2;")
def least_pair(a: int, b: int) -> int:
    """The smaller of each half of two pairs, whose numbers are below 0x7C00."""
    return min(a & 0xFFFF, b & 0xFFFF) | min(a >> 16, b >> 16) << 16


def _of_all_lanes(word: int) -> Any:
    """The simulator has no warps, so its threads meet in shared memory."""
    slots = cuda.shared.array((WARPS, WARP), np.int64)
    slots[cuda.threadIdx.y, cuda.threadIdx.x] = word
    cuda.syncthreads()
    words = slots[cuda.threadIdx.y].tolist()
    cuda.syncthreads()
    return words


@_ptx("shfl.sync.idx.b32 $0, $1, $2, 31, -1;", warp_wide=True)
def from_lane(word: int, lane: int) -> int:
    """The word of another lane, counted round the warp. Every lane must call."""
    return _of_all_lanes(word)[lane % WARP]


@_ptx("redux.sync.min.u32 $0, $1, -1;", warp_wide=True)
def least_in_warp(word: int) -> int:
    """The least word of all lanes. Every lane must call."""
    return min(_of_all_lanes(word))
