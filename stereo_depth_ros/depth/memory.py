"""Host memory that vector kernels work on quickly."""

import math
import weakref
from collections import defaultdict, deque
from typing import Any

import numpy as np

_CACHE_LINE = 64
_SPARES = 16  # of one size: the images of two frames


def aligned(count: int, dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no whole vector straddles two."""
    size = count * np.dtype(dtype).itemsize
    spare = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -spare.ctypes.data % _CACHE_LINE
    return spare[start : start + size].view(dtype)


class Recycler:
    """Makes arrays in the memory of earlier ones that are no longer in use. A fresh page costs more than filling it."""

    def __init__(self) -> None:
        self._spare: dict[int, deque[np.ndarray]] = defaultdict(lambda: deque(maxlen=_SPARES))

    def empty(self, shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
        """Like `np.empty`."""
        size = (shape if isinstance(shape, int) else math.prod(shape)) * np.dtype(dtype).itemsize
        spare = self._spare[size]
        try:
            block = spare.pop()
        except IndexError:
            block = aligned(size, np.uint8)
        owner = np.frombuffer(block.data, dtype)  # the base of every view that a user takes
        weakref.finalize(owner, spare.append, block).atexit = False
        return owner.reshape(shape)
