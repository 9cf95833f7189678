"""Choosing between the CPU and a GPU, and leaving the GPU when it fails."""

import ctypes
import logging
import time
from collections.abc import Callable
from importlib.util import find_spec
from threading import Lock
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from ..depth.device import DeviceError
from ..errors import StereoError
from ..settings import Settings
from .cpu.device import Cpu
from .sgm.device import SgmDevice
from .sgm.matcher import Sgm

if TYPE_CHECKING:
    from .cuda.device import Cuda

log = logging.getLogger("stereo_depth_ros")

Stages = TypeVar("Stages")

_DRIVER = "libcuda.so.1"
_TRIAL_SHAPE, _TRIAL_SEARCH = (240, 320), range(64)
_TRIAL_TURNS = 3
_LEAST_AGREEMENT = 0.99
"""The share of pixels that must agree. Rounding may tip a threshold at a few."""


def open_gpu() -> "Cuda":
    """A new device on the first GPU. CUDA is imported only on a machine that has its driver."""
    try:
        ctypes.CDLL(_DRIVER)
    except OSError:
        raise DeviceError("no NVIDIA driver is installed") from None
    if find_spec("numba_cuda") is None:
        raise DeviceError("numba-cuda is not installed (the extra cuda12 or cuda13 has it)")
    try:
        from .cuda.device import Cuda

        return Cuda()
    except DeviceError:
        raise
    except Exception as error:  # such as an AttributeError, with a NumPy that it does not know
        raise DeviceError(f"numba-cuda does not load: {error}") from error


class _Trial(NamedTuple):
    """What a device made of a small pair."""

    found: np.ndarray
    images: np.ndarray
    seconds: float


def _try(device: SgmDevice) -> _Trial:
    left = cv2.blur(np.random.default_rng(0).integers(0, 256, _TRIAL_SHAPE, np.uint8), (3, 3))
    right = np.vstack([np.roll(rows, -shift, 1) for rows, shift in zip(np.array_split(left, 2), (3, 9), strict=True)])
    sgm = Sgm(device, _TRIAL_SHAPE, _TRIAL_SEARCH, Settings())
    match, times = device.repeated(sgm.match), []
    for _ in range(_TRIAL_TURNS):
        start = time.perf_counter()
        images = [device.download(image) for image in match(device.upload(left), device.upload(right))]
        times.append(time.perf_counter() - start)
    return _Trial(device.download(sgm.cells.found), np.array(images), min(times))


class _Gpu:
    """What this process has learnt of its GPU. It is tried once, and a failure in mid-run is final."""

    def __init__(self) -> None:
        self.failure: str | None = None
        self._verdict: tuple[str | None, str | None] | None = None
        self._trying = Lock()

    def objection(self, settings: Settings) -> str | None:
        """Why these settings should not use the GPU, if they should not."""
        with self._trying:
            if self._verdict is None:
                self._verdict = _examine(settings.threads)
        unusable, slower = self._verdict
        return unusable or (slower if settings.backend == "auto" else None)


def _examine(threads: int) -> tuple[str | None, str | None]:
    """Why the GPU cannot be used, and why it is not worth using; None for each if there is no such reason."""
    try:
        gpu = _try(open_gpu())
    except DeviceError as error:
        return str(error), None
    cpu = _try(Cpu(threads))
    agreement = np.isclose(gpu.images, cpu.images, atol=0.01, equal_nan=True).all(0).mean()
    if not np.array_equal(gpu.found, cpu.found) or agreement < _LEAST_AGREEMENT:
        return "the GPU's result for a test pair differs from the CPU's", None
    timing = f"a test pair takes {gpu.seconds * 1e3:.2f} ms on the GPU and {cpu.seconds * 1e3:.2f} ms on the CPU"
    if gpu.seconds >= cpu.seconds:
        return None, timing
    log.info("The GPU gives the CPU's result: %s.", timing)
    return None, None


_gpu = _Gpu()
_said: set[str] = set()


def _say_once(reason: str) -> None:
    if reason not in _said:
        _said.add(reason)
        log.info("Computing on the CPU: %s.", reason)


def _refusal(objection: str) -> StereoError:
    return StereoError(f"backend is cuda, but {objection}. Remedy that, or set backend to auto or cpu")


def gpu_name(settings: Settings) -> str | None:
    """The model of the GPU that these settings compute on, if any."""
    if not _wants_gpu(settings):
        return None
    objection = _gpu.objection(settings)
    if objection and settings.backend == "cuda":
        raise _refusal(objection)
    return None if objection else open_gpu().driver.gpu_name


def _wants_gpu(settings: Settings) -> bool:
    return settings.backend != "cpu" and (settings.matcher, settings.cost) == ("sgm", "census")


class Backend(Generic[Stages]):
    """Holds the `stages` that `build` sets up on the given device, or on the one that the settings ask for."""

    def __init__(self, settings: Settings, build: Callable[[SgmDevice], Stages], device: SgmDevice | None) -> None:
        self._build, self._threads, self._switching = build, settings.threads, Lock()
        self._wanted_gpu = _wants_gpu(settings)
        if settings.backend == "cuda" and not self._wanted_gpu:
            _say_once("only census SGM runs on the GPU")
        on_gpu = self._build_on_gpu(settings) if self._wanted_gpu and not device and not _gpu.failure else None
        device = device or Cpu(settings.threads)
        self.stages, self.name = (on_gpu, "cuda") if on_gpu else (build(device), device.name)

    @property
    def failure(self) -> str | None:
        """How the GPU failed in mid-run, if that is why the CPU computes."""
        return _gpu.failure if self._wanted_gpu and self.name == "cpu" else None

    def _build_on_gpu(self, settings: Settings) -> Stages | None:
        objection = _gpu.objection(settings)
        if objection is None:
            try:
                return self._build(open_gpu())
            except DeviceError as error:
                objection = f"the GPU cannot take a search of this size ({error})"
        if settings.backend == "cuda":
            raise _refusal(objection)
        _say_once(objection)
        return None

    def fall_back(self, error: DeviceError) -> Stages:
        """Report that the GPU has failed, and return stages on the CPU, which serve from now on."""
        with self._switching:
            if self.name == "cuda":
                _gpu.failure = f"the GPU failed ({error}), so the CPU has taken over. Restart to try the GPU again"
                log.error("%s.", _gpu.failure[0].upper() + _gpu.failure[1:])
                self.stages, self.name = self._build(Cpu(self._threads)), "cpu"
        return self.stages
