"""The time of each stage, taken by handing the real pipeline a device that times its calls."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from ...camera.rectification import Rectifier
from ...depth.cells import Cells
from ...depth.device import Job
from ...matching.cpu.device import Cpu
from ...matching.sgm.device import SgmDevice
from ...matching.sgm.plan import Plan
from ...pipeline import StereoDepth
from ..opencv_chain import OpenCvChain
from .library import read_cloud
from .options import Case, Options
from .timing import Row, in_turns, opencv_threads, seconds_of
from .workload import raw_pairs, raw_rig, rectified_pairs

CLOSE_SEARCH = "search for what is too close"


class TimedCpu(SgmDevice):
    """Adds up `seconds` by stage. Stages run one after another, though each still shares its rows among threads."""

    name = "cpu"

    def __init__(self, threads: int) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._cpu = Cpu(threads)
        self._most_cells = 0

    def halved(self, image: Any) -> Any:
        """Only the coarse search shrinks images."""
        results: list[Any] = []
        self._timed(CLOSE_SEARCH, 0, lambda: results.append(self._cpu.halved(image)))
        return results[0]

    def each(self, shape: tuple[int, ...], *jobs: Job) -> None:
        """A stage is named after its formula."""
        for job in jobs:
            self._timed(job[0].__name__, shape[0] * shape[1], self._cpu.each, shape, job)

    def searcher(self, cells: Cells, plan: Plan) -> Callable[[Any, Any], None]:
        """The integer search: costs, paths and winners."""
        count = cells.grid.rows * cells.grid.columns
        self._most_cells = max(self._most_cells, count)
        return partial(self._timed, "search", count, self._cpu.searcher(cells, plan))

    def despeckler(self, cells: Cells, most_cells: int, step_px: float) -> Callable[[], None]:
        """Speckle removal."""
        despeckle = self._cpu.despeckler(cells, most_cells, step_px)
        return partial(self._timed, "remove_speckles", cells.grid.rows * cells.grid.columns, despeckle)

    def _timed(self, name: str, positions: int, work: Callable[..., Any], *arguments: Any) -> None:
        """The coarse search runs the same stages as the main one, on fewer cells."""
        self.seconds[name if positions >= self._most_cells else CLOSE_SEARCH] += seconds_of(work, *arguments)


def stages(case: Case, options: Options) -> Iterator[Row]:
    """This package's stages in the order in which they run, then OpenCV's."""
    for threads in options.threads:
        with opencv_threads(threads):
            yield {"size": str(case), "threads": threads, **_stage_times(case, options, threads)}


def _stage_times(case: Case, options: Options, threads: int) -> dict[str, float]:
    rig, device, pairs = raw_rig(case.size), TimedCpu(threads), rectified_pairs(case.size)
    stereo = StereoDepth(rig.as_rectified(), options.settings_for(case, threads), device=device)
    peer, for_left, for_right = OpenCvChain(rig, case.disparities), Rectifier(rig.left), Rectifier(rig.right)
    frames: list[dict[str, float]] = []

    def compute(left: np.ndarray, right: np.ndarray) -> None:
        device.seconds.clear()
        total = seconds_of(lambda: read_cloud(stereo.compute(left, right)))
        frames.append({**device.seconds, "copies and Python": total - sum(device.seconds.values())})

    rectifiers = (lambda left, right: (for_left(left), for_right(right))), peer.rectify
    rectify_ms, remap_ms = in_turns(rectifiers, raw_pairs(case.size), options.turns)
    sgbm_ms = in_turns((compute, peer.match), pairs, options.turns)[1]
    (reproject_ms,) = in_turns((peer.reproject,), [(peer.match(*pairs[0]),)], options.turns)
    ours = {"rectify": rectify_ms, **{name: 1e3 * median(each[name] for each in frames[1:]) for name in frames[0]}}
    theirs = {"OpenCV remap": remap_ms, "OpenCV SGBM": sgbm_ms, "OpenCV reprojectImageTo3D": reproject_ms}
    return {**ours, "all": sum(ours.values()), **theirs, "OpenCV, all": sum(theirs.values())}
