"""Arrays on the GPU, and pools of memory: allocating takes longer than matching a pair."""

import math
import weakref
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Block:
    """Bytes that go back to their pool with their last reference. NumPy can view a pinned block."""

    def __init__(self, pool: "Pool", address: int, size: int) -> None:
        self.pool, self.address, self.size = pool, address, size

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return {"version": 3, "shape": (self.size,), "typestr": "|u1", "data": (self.address, False)}

    def __del__(self) -> None:
        self.pool.spare[self.size].append(self.address)


class Pool:
    """Memory of one kind, which is freed when the pool and its blocks are gone.

    A block may be reused while queued work still needs it, since one stream runs all of that work in order.
    """

    def __init__(self, allocate: Callable[[int], int], free: Callable[[int], None]) -> None:
        self.spare: dict[int, list[int]] = defaultdict(list)
        self.bytes = 0
        self._allocate, self._free = allocate, free

    def take(self, size: int, most_bytes: float = math.inf) -> Block | None:
        """A block, or None if the pool would outgrow `most_bytes`."""
        try:
            address = self.spare[size].pop()
        except IndexError:
            if self.bytes + size > most_bytes:
                return None
            address = self._allocate(size)
            self.bytes += size
            weakref.finalize(self, self._free, address).atexit = False
        return Block(self, address, size)


class Array:
    """A contiguous array on the GPU."""

    def __init__(self, pool: Pool, shape: tuple[int, ...], dtype: Any) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self.size = math.prod(shape)
        self.nbytes = self.size * self.dtype.itemsize
        self.block: Any = pool.take(self.nbytes)


class Launch(NamedTuple):
    """A stage to run at every position of `shape`."""

    stage: Any
    shape: tuple[int, ...]
    data: Any


def map_arrays(change: Callable[[Array], Any], data: Any) -> Any:
    """Nested tuples, with each array on the GPU changed."""
    if not isinstance(data, tuple):
        return change(data) if isinstance(data, Array) else data
    return getattr(data, "_make", tuple)(map_arrays(change, part) for part in data)
