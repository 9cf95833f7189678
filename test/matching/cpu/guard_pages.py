"""Images that touch inaccessible pages, where an overrun ends the process. test_builds.py runs this file.

Bounds checks do not see how far the copy of a row's tail goes, nor what the optimiser makes of it.
"""

import ctypes
import mmap

import numpy as np
import pytest

from stereo_depth_ros.matching.cpu.device import Cpu
from stereo_depth_ros.matching.sgm.plan import PRESETS
from support.kernels import use_every_stage

LIBC = ctypes.CDLL(None)


def guarded(array, at_end):
    """A copy that ends, or begins, at a page which can be neither read nor written."""
    room = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * mmap.PAGESIZE), np.uint8)
    for offset in 0, mmap.PAGESIZE + room:
        assert LIBC.mprotect(ctypes.c_void_p(memory.ctypes.data + offset), ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    start = mmap.PAGESIZE + (room - array.nbytes) * at_end
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("at_end", [False, True])
def test_no_kernel_leaves_an_image(monkeypatch, preset, at_end):
    shapes = [(1, 1), (2, 7), (3, 31), (4, 32), (5, 33), (9, 63), (17, 97), (8, 259)]
    expected, searcher = [use_every_stage(shape, preset) for shape in shapes], Cpu.searcher

    def guarded_searcher(*arguments):
        search = searcher(*arguments)
        return lambda left, right: search(guarded(left, at_end), guarded(right, at_end))

    monkeypatch.setattr(Cpu, "searcher", guarded_searcher)
    monkeypatch.setattr(Cpu, "upload", lambda _, array: guarded(array, at_end))
    monkeypatch.setattr(Cpu, "empty", lambda _, shape, dtype: guarded(np.empty(shape, dtype), at_end))
    np.testing.assert_equal([use_every_stage(shape, preset) for shape in shapes], expected)
