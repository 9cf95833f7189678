import numpy as np
import pytest

from stereo_depth_ros.depth.memory import Recycler, aligned


@pytest.mark.parametrize("count", [1, 33, 100_000])
def test_aligned_zeros(count):
    array = aligned(count, np.float32)
    assert (array.shape, array.dtype, array.ctypes.data % 64, array.any()) == ((count,), np.float32, 0, False)


@pytest.mark.parametrize("view", [lambda a: a, lambda a: a[2:, 1], lambda a: a.T.view(np.uint32), memoryview])
def test_memory_is_reused_only_after_its_last_view_is_gone(view):
    memory = Recycler()
    array = memory.empty((4, 5), np.float32)
    address, kept = array.ctypes.data, view(array)
    del array
    other = memory.empty((4, 5), np.float32)
    assert other.ctypes.data != address
    del kept
    assert memory.empty((4, 5), np.float32).ctypes.data == address
