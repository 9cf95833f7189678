"""The Python interface: from arrays in memory to arrays in memory, so with a GPU's transfers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from ...depth.frame import DepthFrame
from ...pipeline import StereoDepth
from ..opencv_chain import OpenCvChain
from .options import Case, Options
from .timing import Row, in_turns, opencv_threads
from .workload import raw_pairs, raw_rig, rectified_pairs

Reader = Callable[[DepthFrame], Any]
"""Asks a frame for some outputs. They are lazy, so this decides what work is timed."""


def read_cloud(frame: DepthFrame) -> Any:
    """The outputs that a robot usually takes."""
    return frame.depth, frame.sigma_z, frame.points()


def matching(case: Case, options: Options) -> Iterator[Row]:
    """The work that other matchers do too: no search for what is too close, and only the disparity read."""
    alone = replace(options, settings=replace(options.settings, detect_too_close=False))
    return _rows(case, alone, attrgetter("disparity"), raw=False)


def depth(case: Case, options: Options) -> Iterator[Row]:
    """A rectified pair, with every check that the settings ask for."""
    return _rows(case, options, attrgetter("disparity", "confidence", "sigma_z"), raw=False)


def chain(case: Case, options: Options) -> Iterator[Row]:
    """The whole pipeline."""
    return _rows(case, options, read_cloud, raw=True)


def _rows(case: Case, options: Options, read: Reader, raw: bool) -> Iterator[Row]:
    rig = raw_rig(case.size) if raw else raw_rig(case.size).as_rectified()
    pairs = (raw_pairs if raw else rectified_pairs)(case.size)
    peer = OpenCvChain(rig, case.disparities)
    for threads in options.threads:
        stereo = StereoDepth(rig, options.settings_for(case, threads))
        with opencv_threads(threads):
            contenders = partial(_compute, stereo, read), peer.points if raw else peer.match
            ours_ms, peer_ms = in_turns(contenders, pairs, options.turns)
        yield {
            "size": str(case),
            "backend": stereo.backend,
            "threads": threads,
            "ms": ours_ms,
            "frames/s": 1e3 / ours_ms,
            "million disparities/s": case.width * case.height * case.disparities / ours_ms / 1e3,
            "OpenCV ms": peer_ms,
            "times faster": peer_ms / ours_ms,
        }


def _compute(stereo: StereoDepth, read: Reader, left: np.ndarray, right: np.ndarray) -> Any:
    return read(stereo.compute(left, right))
