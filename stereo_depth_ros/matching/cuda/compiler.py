"""From a stage to machine code for a GPU, kept on disk, and from its data to a kernel's parameters."""

import hashlib
import logging
import os
import re
import struct
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from tempfile import NamedTemporaryFile
from typing import Any

import numba
import numpy as np
from cuda.core import Linker, LinkerOptions, ObjectCode
from numba import cuda

from ...compiling import _fingerprint, cache_folder
from ...depth.device import Stage
from .instructions import WARP, WARPS
from .memory import Array, Launch, map_arrays

log = logging.getLogger("stereo_depth_ros")

BLOCK = WARP, WARPS


def blocks(shape: tuple[int, ...]) -> tuple[int, int]:
    """How many blocks cover the positions, across and down."""
    return -(-shape[1] // WARP), -(-shape[0] // WARPS)


@cache
def over_threads(stage: Stage) -> Any:
    """The kernel that runs a stage, at one position a thread."""

    def threads(data: Any, height: int, width: int) -> None:
        x, y = cuda.grid(2)
        if y < height and x < width:
            stage(data, y, x)

    return threads


def _flatten(data: Any, codes: list[str], values: list[Any]) -> None:
    if isinstance(data, tuple):
        for part in data:
            _flatten(part, codes, values)
    elif isinstance(data, Array):
        strides = [data.dtype.itemsize]
        for side in data.shape[:0:-1]:
            strides.insert(0, side * strides[0])
        codes.append(f"{5 + 2 * len(strides)}q" + " " * data.dtype.num)  # the spaces only tell types apart
        values += 0, 0, data.size, data.dtype.itemsize, data.block.address, *data.shape, *strides
    else:
        codes.append("f4x" if isinstance(data, np.float32) else "q")
        values.append(data)


def parameters(launch: Launch) -> tuple[str, bytes]:
    """A key for the data's types, and the kernel's parameters at eight bytes each, as numba lays them out."""
    codes: list[str] = ["="]
    values: list[Any] = []
    _flatten((launch.data, *launch.shape[:2]), codes, values)
    layout = "".join(codes)
    return layout, struct.pack(layout, *values)


def _types(launch: Launch) -> Any:
    data = map_arrays(lambda array: np.empty((2,) * len(array.shape), array.dtype), launch.data)
    return numba.typeof(data), numba.int64, numba.int64


def to_ptx(launch: Launch, capability: tuple[int, int]) -> str:
    """A launch's kernel as PTX, under its stage's name."""
    ptx = cuda.compile_ptx(over_threads(launch.stage), _types(launch), cc=capability)[0]
    return ptx.replace(re.findall(r"\.entry (\w+)", ptx)[0], launch.stage.__name__)


def assembled(ptx: str, capability: tuple[int, int]) -> bytes:
    """A cubin. Unlike PTX, it also loads in a driver that is older than the compiler."""
    options = LinkerOptions(arch="sm_{}{}".format(*capability))
    return bytes(Linker(ObjectCode.from_ptx(ptx.encode()), options=options).link("cubin").code)


@cache
def _announce() -> None:
    log.info("Compiling kernels for this GPU. Later starts load them from %s.", cache_folder())


def machine_code(launch: Launch, capability: tuple[int, int]) -> bytes:
    """A launch's kernel, from the cache if it is there."""
    key = _fingerprint(over_threads(launch.stage)), str(_types(launch)), version("cuda-bindings").split(".")[0]
    name = f"{launch.stage.__name__}-{hashlib.sha256(str(key).encode()).hexdigest()[:16]}.cubin"
    file = cache_folder() / "sm_{}{}".format(*capability) / name
    with suppress(OSError):
        return file.read_bytes()
    _announce()
    code = assembled(to_ptx(launch, capability), capability)
    with suppress(OSError):  # The CPU's compiler has warned of a folder that cannot be written.
        file.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=file.parent, delete=False) as partial:
            partial.write(code)
        os.replace(partial.name, file)  # noqa: PTH105
    return code
