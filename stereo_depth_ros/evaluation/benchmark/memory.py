"""Peak resident memory, each figure from a process of its own."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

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
    peaks = []
    for work in _ours, _opencv:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            peaks.append(process.submit(_peak_mb, work, rig, settings, pairs).result())
    yield {"size": str(case), "threads": settings.threads, "MB": peaks[0], "OpenCV MB": peaks[1]}


def _peak_mb(work: _Work, rig: Rig, settings: Settings, pairs: list[Pair]) -> float:
    before = _status_mb("VmRSS")
    with opencv_threads(settings.threads):
        work(rig, settings, pairs)
    return _status_mb("VmHWM") - before


def _status_mb(name: str) -> float:
    """getrusage will not do: a new process inherits its parent's peak there."""
    return int(re.findall(rf"{name}:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def _ours(rig: Rig, settings: Settings, pairs: list[Pair]) -> None:
    stereo = StereoDepth(rig, settings)
    for pair in pairs:
        read_cloud(stereo.compute(*pair))


def _opencv(rig: Rig, settings: Settings, pairs: list[Pair]) -> None:
    peer = OpenCvChain(rig, settings.disparity_range)
    for pair in pairs:
        peer.points(*pair)
