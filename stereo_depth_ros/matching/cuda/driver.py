"""The few calls of the CUDA driver that the back end needs. numba's own launcher costs more than most kernels."""

import weakref
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from cuda.bindings import driver as cu

from ...depth.device import DeviceError
from .compiler import BLOCK, blocks, machine_code, parameters
from .memory import Launch

LEAST_CAPABILITY = (8, 0)

Step = tuple[Launch, Sequence[int]]
"""A launch, and the numbers of the earlier steps that it waits for."""

_functions: dict[tuple[Any, str], Any] = {}


def _checked(function: Any, *args: Any) -> Any:
    status, *results = function(*args)
    if status != cu.CUresult.CUDA_SUCCESS:
        raise DeviceError(f"{function.__name__} gave {status.name}")
    return results[0] if results else None


@cache
def _first_gpu() -> tuple[Any, str, tuple[int, int]]:
    """Its context, name and compute capability."""
    _checked(cu.cuInit, 0)
    gpu, attributes = _checked(cu.cuDeviceGet, 0), cu.CUdevice_attribute
    name = _checked(cu.cuDeviceGetName, 128, gpu).partition(b"\0")[0].decode()
    major = _checked(cu.cuDeviceGetAttribute, attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu)
    minor = _checked(cu.cuDeviceGetAttribute, attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu)
    if (major, minor) < LEAST_CAPABILITY:
        raise DeviceError(f"the {name} has compute capability {major}.{minor}, and the kernels need 8.0 (Ampere)")
    return _checked(cu.cuDevicePrimaryCtxRetain, gpu), name, (major, minor)


def _call(function: Any, *args: Any) -> Any:
    """Call from any thread."""
    _checked(cu.cuCtxSetCurrent, _first_gpu()[0])
    return _checked(function, *args)


def _release(function: Any, handle: Any) -> None:
    """The status is dropped: after a failure of the GPU, which has been reported, every call fails."""
    cu.cuCtxSetCurrent(_first_gpu()[0])
    function(handle)


def _load(launch: Launch) -> Any:
    try:
        code = machine_code(launch, _first_gpu()[2])
    except Exception as error:  # numba, NVVM and the linker share no narrower class
        raise DeviceError(f"the kernel {launch.stage.__name__} did not compile: {error}") from error
    return _call(cu.cuModuleGetFunction, _call(cu.cuModuleLoadData, code), launch.stage.__name__.encode())


def _prepared(launch: Launch) -> tuple[Any, np.ndarray, np.ndarray]:
    """The kernel, a pointer to each of its parameters, and those, which must outlive the pointers."""
    layout, packed = parameters(launch)
    if (launch.stage, layout) not in _functions:
        _functions[launch.stage, layout] = _load(launch)
    values = np.frombuffer(packed, np.uint8)
    address = values.ctypes.data
    return _functions[launch.stage, layout], np.arange(address, address + len(packed), 8, dtype=np.uint64), values


class Driver:
    """A stream of work on the first GPU. Every method raises a DeviceError if the GPU has failed."""

    def __init__(self) -> None:
        self.gpu_name = _first_gpu()[1]
        self._stream = _call(cu.cuStreamCreate, cu.CUstream_flags.CU_STREAM_NON_BLOCKING.value)
        weakref.finalize(self, _release, cu.cuStreamDestroy, self._stream).atexit = False

    def allocate(self, size: int, *, pinned: bool) -> int:
        """The address of new memory on the GPU, or pinned in the host."""
        return int(_call(cu.cuMemHostAlloc, size, 0) if pinned else _call(cu.cuMemAlloc, size))

    def free(self, address: int, *, pinned: bool) -> None:
        """Give back what `allocate` gave."""
        _release(cu.cuMemFreeHost if pinned else cu.cuMemFree, address)

    def copy(self, target: int, source: int, size: int) -> None:
        """Queue a copy between two addresses, on the host or the GPU."""
        _call(cu.cuMemcpyAsync, target, source, size, self._stream)

    def wait(self) -> None:
        """Return when all that was queued is done."""
        _call(cu.cuStreamSynchronize, self._stream)

    def launch(self, launch: Launch) -> None:
        """Queue a kernel, after compiling it if need be."""
        function, pointers, _values = _prepared(launch)
        _call(
            cu.cuLaunchKernel, function, *blocks(launch.shape), 1, *BLOCK, 1, 0, self._stream, pointers.ctypes.data, 0
        )

    def graph(self, steps: Sequence[Step]) -> Callable[[], None]:
        """A function that queues all the steps in one call. Those that do not wait for each other run side by side."""
        graph = _call(cu.cuGraphCreate, 0)
        nodes: list[Any] = []
        try:
            for launch, after in steps:
                node = cu.CUDA_KERNEL_NODE_PARAMS()
                node.func, pointers, _values = _prepared(launch)
                node.gridDimX, node.gridDimY, node.gridDimZ = *blocks(launch.shape), 1
                node.blockDimX, node.blockDimY, node.blockDimZ = *BLOCK, 1
                node.kernelParams = pointers.ctypes.data
                nodes.append(_call(cu.cuGraphAddKernelNode, graph, [nodes[i] for i in after], len(after), node))
            ready = _call(cu.cuGraphInstantiate, graph, 0)
        finally:
            _release(cu.cuGraphDestroy, graph)
        replay = partial(_call, cu.cuGraphLaunch, ready, self._stream)
        weakref.finalize(replay, _release, cu.cuGraphExecDestroy, ready).atexit = False
        return replay
