"""The GPU as a device: a kernel for each stage, recorded once as a graph."""

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ...camera.intensity import to_grey
from ...camera.rectification import _FIXED_POINT_IS_FASTER, Rectifier
from ...depth.cells import Cells
from ...depth.device import DeviceError, Job
from ...depth.lanes import F
from ..sgm.device import SgmDevice
from ..sgm.plan import Plan
from . import costs, images, paths, speckles, winners
from .driver import Driver, Step
from .instructions import WARP
from .memory import Array, Launch, Pool, map_arrays
from .volumes import Volumes

_PINNED_BYTES = 512_000_000
"""Pinned memory cannot be swapped. A caller who keeps many frames gets ordinary memory beyond this."""


class _Recording(threading.local):
    """Each thread's own, since one may fetch a frame's outputs while another records."""

    steps: list[Step] | None = None
    last: tuple[int, ...] = ()


class Cuda(SgmDevice):
    """Queues work and returns. Most failures show in `download`, which waits for it."""

    name = "cuda"

    def __init__(self, driver: Driver | None = None) -> None:
        self.driver = driver = driver or Driver()
        self._pool, self._pinned = (
            Pool(partial(driver.allocate, pinned=pinned), partial(driver.free, pinned=pinned))
            for pinned in (False, True)
        )
        self._recording = _Recording()
        self._going_up: list[np.ndarray] = []
        self._sending = threading.Lock()

    def empty(self, shape: int | tuple[int, ...], dtype: Any) -> Array:
        """From the pool."""
        return Array(self._pool, shape if isinstance(shape, tuple) else (shape,), dtype)

    def _on_host(self, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
        """Pinned if possible, which the GPU copies several times as fast."""
        with suppress(DeviceError):
            if block := self._pinned.take(math.prod(shape) * dtype.itemsize, _PINNED_BYTES):
                return np.asarray(block).view(dtype).reshape(shape)
        return np.empty(shape, dtype)

    def _wait(self) -> None:
        with self._sending:
            _arriving, self._going_up = self._going_up, []
        self.driver.wait()

    def _send(self, array: np.ndarray) -> Array:
        """Queue an upload, and hold on to its source until the next wait, which comes within a pair."""
        if len(self._going_up) >= 2:
            self._wait()
        copy = self.empty(array.shape, array.dtype)
        self.driver.copy(copy.block.address, array.ctypes.data, copy.nbytes)
        with self._sending:
            self._going_up.append(array)
        return copy

    def upload(self, array: Any) -> Array:
        """Waits for the copy, so the caller may then change `array`."""
        if isinstance(array, Array):
            return array
        copy = self._send(np.ascontiguousarray(array))
        self._wait()
        return copy

    def download(self, array: Any) -> np.ndarray:
        """The result is the pinned buffer itself."""
        if not isinstance(array, Array):
            return array
        copy = self._on_host(array.shape, array.dtype)
        self.driver.copy(copy.ctypes.data, array.block.address, array.nbytes)
        self._wait()
        return copy

    def keep(self, image: np.ndarray) -> np.ndarray:
        """A grey copy, in the pinned buffer from which it goes up."""
        grey = to_grey(image)
        copy = self._on_host(grey.shape, grey.dtype)
        copy[:] = grey
        return copy

    def rectifier(self, rectifier: Rectifier) -> Callable[[np.ndarray], Any]:
        """Deeper images need their tone curve, and shrunken ones their blur, so OpenCV rectifies those."""
        maps = None if rectifier.maps is None or rectifier.blur_px else tuple(map(self.upload, rectifier.maps))
        bias = images.TIES_UP if _FIXED_POINT_IS_FASTER else F(0)

        def rectify(grey: np.ndarray) -> Any:
            if rectifier.blur_px or grey.dtype != np.uint8 or grey.shape[::-1] != rectifier.camera.size:
                return rectifier(grey)
            if maps is None:
                return self._send(grey)
            rectified = self.empty(maps[0].shape, np.uint8)
            self.each(rectified.shape, (images.remap, (self._send(grey), *maps, bias, rectified)))
            return rectified

        return rectify

    def _derived(self, stage: Any, image: Array, shape: tuple[int, ...]) -> Array:
        result = self.empty(shape, image.dtype)
        self.each(shape, (stage, (image, result)))
        return result

    def transposed(self, image: Array) -> Array:
        """As OpenCV's."""
        return self._derived(images.transpose, image, image.shape[::-1])

    def halved(self, image: Array) -> Array:
        """As OpenCV's."""
        return self._derived(images.halve, image, tuple((side + 1) // 2 for side in image.shape))

    def each(self, shape: tuple[int, ...], *jobs: Job) -> None:
        """A kernel for each job. So here a job may read all that earlier ones wrote."""
        recording = self._recording
        for stage, data in jobs:
            if recording.steps is None:
                self.driver.launch(Launch(stage, shape, data))
            else:
                recording.steps.append((Launch(stage, shape, data), recording.last))
                recording.last = (len(recording.steps) - 1,)

    def together(self, *tasks: Callable[[], Any]) -> list[Any]:
        """In a recording, each task is a branch of the graph."""
        recording, results = self._recording, []
        fork, ends = recording.last, set[int]()
        for task in tasks:
            recording.last = fork
            results.append(task())
            ends.update(recording.last)
        recording.last = tuple(ends)
        return results

    def _record(self, function: Callable[..., Any], inputs: list[Array]) -> tuple[list[Step], Any]:
        steps: list[Step] = []
        self._recording.steps = steps
        try:
            return steps, function(*inputs)
        finally:
            self._recording.steps, self._recording.last = None, ()

    def _copied(self, array: Array, target: Array | None = None) -> Array:
        target = target or self.empty(array.shape, array.dtype)
        self.driver.copy(target.block.address, array.block.address, array.nbytes)
        return target

    def repeated(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The first call records a graph. Its addresses are fixed, so images are copied in and results out."""
        recorded: list[Any] = []

        def replay(*arrays: Array) -> Any:
            if not recorded:
                inputs = [self.empty(array.shape, array.dtype) for array in arrays]
                steps, results = self._record(function, inputs)
                recorded.extend([inputs, self.driver.graph(steps), results, steps])  # the steps hold the memory
            inputs, graph, results, _ = recorded
            for array, target in zip(arrays, inputs, strict=True):
                self._copied(array, target)
            graph()
            return map_arrays(self._copied, results)

        return replay

    def searcher(self, cells: Cells, plan: Plan) -> Callable[[Any, Any], None]:
        """Whole volumes, through which every path of every band runs at once."""
        grid, volumes = cells.grid, Volumes.allocate(self, cells, plan)
        shape, places = (grid.rows, grid.columns), volumes.claims.shape
        tiles = -(-grid.rows // costs.TILE_ROWS), -(-grid.columns // costs.TILE_COLUMNS) * volumes.words
        bands = -(-grid.rows // plan.band_rows)

        def search(left: Array, right: Array) -> None:
            self.together(
                partial(self.each, shape, (costs.describe_left, (volumes, left))),
                partial(self.each, places, (costs.describe_right, (volumes, right))),
            )
            self.each(tiles, (costs.fill_costs, volumes))
            self.together(
                partial(self.each, (2 * grid.rows, WARP), (paths.walk, (volumes, 0))),
                partial(self.each, (2 * bands, grid.columns * WARP), (paths.walk, (volumes, 1))),
            )
            self.each((grid.rows, -(-grid.columns // winners.CELLS_A_WARP) * WARP), (winners.choose, volumes))
            self.each(volumes.rivals.shape, (winners.find_rivals, volumes))
            self.each(shape, (winners.check_from_right, volumes))

        return search

    def despeckler(self, cells: Cells, most_cells: int, step_px: float) -> Callable[[], None]:
        """Four kernels, since each needs the whole of the one before."""
        grid = cells.grid
        islands = speckles.Islands(cells, most_cells, F(step_px), *(self.empty(grid.size, np.int32) for _ in range(2)))
        stages = speckles.start_runs, speckles.join_runs, speckles.count_cells, speckles.reject_small
        return partial(self.each, (grid.rows, grid.columns), *((stage, islands) for stage in stages))
