"""The processor as a device: vector kernels on a pool of threads."""

import os
from collections.abc import Callable
from functools import cache, partial
from inspect import signature
from typing import Any

import numpy as np

from ...compiling import kernel
from ...depth.cells import Cells
from ...depth.device import Job, Stage
from ...depth.memory import Recycler
from ..sgm.device import SgmDevice
from ..sgm.plan import Plan
from .scratch import Scratch
from .search import search_band
from .speckles import remove_speckles
from .team import Team
from .vectors import LANES, align_stack, span, whole_span

_SCRATCH_BYTES = 400_000_000
"""Working memory for the bands in flight, at one cell a pixel. It limits the threads on very large searches."""
_LEAST_SHARE = 10_000
"""Positions below which handing work to another thread costs more than it saves."""


@cache
def over_rows(stage: Stage) -> Any:
    """The kernel that runs a stage on some rows, a vector at a time.

    A stage on pixels is compiled twice, for whole vectors and for a row's tail: where a comparison's result crosses
    the branch around a tail, LLVM takes it apart lane by lane for NEON. Planes of cells are padded, and have no tails.
    """
    on_pixels = "x" in signature(stage).parameters

    def rows(data: Any, begin: int, end: int, width: int) -> None:
        align_stack()
        for y in range(begin, end):
            tail = 0
            if on_pixels:
                tail = width - width % LANES
                for x in range(0, tail, LANES):
                    stage(data, y, whole_span(x))
            for x in range(tail, width, LANES):
                stage(data, y, span(x))

    rows.__qualname__ = stage.__name__  # names its files in the cache
    return kernel(rows, _nrt=False)


def _run_rows(jobs: tuple[Job, ...], begin: int, end: int, width: int) -> None:
    for stage, data in jobs:
        over_rows(stage)(data, begin, end, width)


class Cpu(SgmDevice):
    """Uses at most `threads` threads, the caller's among them; 0 means one for each core that the process may use."""

    name = "cpu"

    def __init__(self, threads: int = 0) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.threads = threads or cores or 1
        self._team = Team(self.threads)
        self._memory = Recycler()

    def empty(self, shape: int | tuple[int, ...], dtype: Any) -> Any:
        """An array in memory that earlier frames have given up, where there is some."""
        return self._memory.empty(shape, dtype)

    def together(self, *tasks: Callable[[], Any]) -> list[Any]:
        """Free threads join the caller."""
        return self._team.together(*tasks)

    def each(self, shape: tuple[int, ...], *jobs: Job) -> None:
        """Share out the rows, in two shares a thread, so that one which comes late holds up the others less."""
        height, width = shape[:2]
        shares = max(min(2 * self.threads, height * width // _LEAST_SHARE), 1)
        cuts = [height * share // shares for share in range(shares + 1)]
        self.together(*(partial(_run_rows, jobs, cuts[i], cuts[i + 1], width) for i in range(shares)))

    def searcher(self, cells: Cells, plan: Plan) -> Callable[[Any, Any], None]:
        """Each thread has memory of its own, and takes the next band when it is free."""
        bands = range(0, cells.grid.rows, plan.band_rows)
        scratches = [Scratch.allocate(cells.grid, plan)]
        affordable = _SCRATCH_BYTES // cells.grid.step**2 // scratches[0].bytes
        scratches += [Scratch.allocate(cells.grid, plan) for _ in range(min(self.threads, len(bands), affordable) - 1)]

        def search(left: Any, right: Any) -> None:
            waiting = iter(bands)

            def work(scratch: Scratch) -> None:
                for begin in waiting:
                    search_band(left, right, cells, plan, scratch, begin)

            self.together(*(partial(work, scratch) for scratch in scratches))

        return search

    def despeckler(self, cells: Cells, most_cells: int, step_px: float) -> Callable[[], None]:
        """Islands span the image, so one thread finds them."""
        runs, parents = np.full((2, cells.grid.size), -1, np.int32)
        return partial(remove_speckles, cells, most_cells, np.float32(step_px), runs, parents)
