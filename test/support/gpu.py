"""Stand-ins for the CUDA driver, which need no GPU: one runs kernels in numba's simulator, one only lists them."""

import ctypes
from contextlib import ExitStack
from contextvars import copy_context
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from greenlet import getcurrent, greenlet
from numba.cuda.simulator import kernel as simulator
from numba.cuda.simulator import kernelapi

from stereo_depth_ros.depth.device import DeviceError
from stereo_depth_ros.matching import backend
from stereo_depth_ros.matching.cuda import compiler, instructions, paths, speckles, winners
from stereo_depth_ros.matching.cuda.device import Cuda
from stereo_depth_ros.matching.cuda.memory import map_arrays


class Listing:
    """Keeps "GPU memory" on the host, full of rubbish at first, and fails once `broken` is set."""

    def __init__(self):
        self.memory, self.launches, self.broken = {}, [], False

    def device(self):
        return Cuda(self)

    def wait(self):
        if self.broken:
            raise DeviceError("cuStreamSynchronize gave CUDA_ERROR_LAUNCH_FAILED")

    def allocate(self, size, *, pinned):
        self.wait()
        block = np.full(size, 0x5A, np.uint8)
        self.memory[block.ctypes.data] = block
        return block.ctypes.data

    def free(self, address, *, pinned):
        del self.memory[address]

    def copy(self, target, source, size):
        self.wait()
        ctypes.memmove(target, source, size)

    def launch(self, launch):
        self.wait()
        self.launches.append(launch)

    def graph(self, steps):
        """Runs the latest step that is ready, so that a missing dependency shows."""
        order = []
        while len(order) < len(steps):
            order.append(max(i for i, (_, after) in enumerate(steps) if i not in order and set(after) <= set(order)))
        return lambda: [self.launch(steps[i][0]) for i in order]

    def on_host(self, data):
        return map_arrays(lambda array: self.memory[array.block.address].view(array.dtype).reshape(array.shape), data)


def listed_gpu(monkeypatch):
    """A GPU that has passed its trial. It computes nothing, so a right result can only be the CPU's."""
    driver = Listing()
    monkeypatch.setattr(backend, "open_gpu", driver.device)
    monkeypatch.setattr(backend, "_gpu", backend._Gpu())
    monkeypatch.setattr(backend, "_examine", lambda threads: (None, None))
    return driver


class _KernelsCuda:
    """The simulator replaces `cuda` in a kernel's own module only. This stands for it in those of its callees."""

    def __getattr__(self, name):
        return getattr(simulator._get_kernel_context(), name)


class _Turns(simulator.BlockManager):
    """Runs a block's threads in turn, each up to its next barrier.

    The simulator's own scheduler polls real threads, which takes minutes for one tiny search on a busy machine.
    """

    def run(self, block, *args):
        threads = []
        for position in np.ndindex(*self._block_dim):
            thread = greenlet(lambda: self._f(*args))
            thread.gr_context = copy_context()
            thread.blockIdx, thread.threadIdx = kernelapi.Dim3(*block), kernelapi.Dim3(*position)
            thread.syncthreads = getcurrent().switch
            threads.append(thread)
        while threads := [thread for thread in threads if not thread.dead]:
            for thread in threads:
                thread.switch()


class Simulator(Listing):
    """Runs each kernel as Python."""

    def launch(self, launch):
        self.wait()
        kernel = simulator.FakeCUDAKernel(compiler.over_threads(launch.stage), device=False)
        with ExitStack() as stack:
            for module in instructions, paths, speckles, winners:
                stack.enter_context(patch.object(module, "cuda", _KernelsCuda()))
            stack.enter_context(patch.object(simulator, "BlockManager", _Turns))
            stack.enter_context(patch.object(kernelapi, "threading", SimpleNamespace(current_thread=getcurrent)))
            stack.enter_context(np.errstate(all="ignore"))
            kernel[compiler.blocks(launch.shape), compiler.BLOCK](self.on_host(launch.data), *launch.shape[:2])


def compiling_for(capability):
    """numba asks the current GPU for its compute capability whenever it compiles a callee."""
    return patch("numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=capability))
