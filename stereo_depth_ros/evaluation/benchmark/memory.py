"""Peak resident memory, each figure from a process of its own."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from numba.core.registry import cpu_target

from ...camera.rig import Rig
from ...pipeline import StereoDepth
from ...settings import Settings
from ..opencv_chain import OpenCvChain
from .library import read_cloud
from .options import Case, Options
from .timing import Row, opencv_threads
from .workload import Pair, raw_pairs, raw_rig

_Work = Callable[[Rig, Settings, list[Pair]], None]


def memory(case: Case, options: Options) -> Iterator[Row]:
    """On the most threads, each of which has memory of its own. Loading the kernels counts; compiling does not."""
    settings = options.settings_for(case, max(options.threads))
    rig, pairs = raw_rig(case.size), raw_pairs(case.size)[:3]
    StereoDepth(rig, settings).warm_up()
    peaks = [in_fresh_process(_peak_mb, work, rig, settings, pairs) for work in (_ours, _opencv)]
    yield {
        "size": str(case),
        "threads": settings.threads,
        "MB": peaks[0],
        "of which numba's late imports": in_fresh_process(_peak_mb, _late_imports, rig, settings, pairs),
        "OpenCV MB": peaks[1],
    }


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of a call in a new interpreter."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _peak_mb(work: _Work, rig: Rig, settings: Settings, pairs: list[Pair]) -> float:
    before = status_mb("VmRSS")
    with opencv_threads(settings.threads):
        work(rig, settings, pairs)
    return status_mb("VmHWM") - before


def status_mb(name: str) -> float:
    """VmRSS or VmHWM of this process. getrusage will not do: a new process inherits its parent's peak there."""
    return int(re.findall(rf"{name}:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def _ours(rig: Rig, settings: Settings, pairs: list[Pair]) -> None:
    stereo = StereoDepth(rig, settings)
    for pair in pairs:
        read_cloud(stereo.compute(*pair))


def _late_imports(*_: Any) -> None:
    """numba imports some 200 modules, SciPy's among them, only when the first kernel is loaded."""
    cpu_target.target_context.refresh()


def _opencv(rig: Rig, settings: Settings, pairs: list[Pair]) -> None:
    peer = OpenCvChain(rig, settings.disparity_range)
    for pair in pairs:
        peer.points(*pair)
