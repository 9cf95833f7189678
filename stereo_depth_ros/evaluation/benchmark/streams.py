"""Interfaces that take a stream of pairs: bags, and the nodes, which run as processes since only they import ROS."""

import json
from collections.abc import Iterator

from ..opencv_chain import OpenCvChain
from .options import Case, Options
from .processes import run_module
from .timing import Row, in_turns, opencv_threads
from .workload import raw_pairs, raw_rig

NODE_SETTINGS = "disparity_range", "preset", "threads", "backend"

_BAG_PAIRS = 500  # each takes 2 MB of the temporary folder
_SECONDS_A_TURN = 0.5
_BAG_HEADINGS = {
    "pairs": "pairs",
    "bag_hz": "pairs/s",
    "pipeline_hz": "pairs/s of the bare pipeline",
    "peak_mb": "peak MB",
    "short_peak_mb": "peak MB for a tenth of the pairs",
}
_TOPIC_HEADINGS = {
    "rate_hz": "pairs/s",
    "opencv_rate_hz": "pairs/s of the same node around OpenCV",
    "rate_over_opencv": "times faster",
    "pipeline_ms": "bare pipeline, ms",
    "depth_latency_ms": "median latency of depth, ms",
    "latency_ms": "median latency of all three, ms",
    "latency_over_pipeline": "that latency over the bare pipeline's time",
    "overload_latency_frames": "latency at three times overload, in frame times",
    "first_depth_s": "first depth after launch, warm cache, s",
}


def bag(case: Case, options: Options) -> Iterator[Row]:
    """OpenCV gets its pairs in memory and writes nothing, so no bag tool around it could be faster."""
    from ..bag_benchmark import measure_bag  # needs rosbags

    settings, pairs = options.settings_for(case, max(options.threads)), options.pairs or _BAG_PAIRS
    figures = measure_bag(settings, case.size, short=pairs // 10, long=pairs)
    with opencv_threads(settings.threads):
        peer = OpenCvChain(raw_rig(case.size), case.disparities)
        (peer_ms,) = in_turns([peer.points], raw_pairs(case.size), options.turns)
    yield {
        "size": str(case),
        "threads": settings.threads,
        **{heading: figures[name] for name, heading in _BAG_HEADINGS.items()},
        "pairs/s of OpenCV without any bag": 1e3 / peer_ms,
        "times faster": figures["bag_hz"] * peer_ms / 1e3,
    }


def topics(case: Case, options: Options) -> Iterator[Row]:
    """The depth node, beside the same node around OpenCV's chain."""
    settings = options.settings_for(case, max(options.threads))
    flags = [f"--{name.replace('_', '-')}={getattr(settings, name)}" for name in NODE_SETTINGS]
    figures = _figures("benchmark", case, *flags, f"--seconds={min(options.turns * _SECONDS_A_TURN, 60)}")
    yield {
        "size": str(case),
        "threads": settings.threads,
        **{heading: figures[name] for name, heading in _TOPIC_HEADINGS.items()},
        "% of a core with no subscriber": 100 * figures["idle_cpu_share"],
    }


def soak(case: Case, options: Options) -> Iterator[Row]:
    """It changes the search range itself. A soak that fails raises an error with its figures."""
    figures = _figures("soak", case, *([f"--pairs={options.pairs}"] if options.pairs else []))
    yield {"size": "{}x{}".format(*case.size), **{name.replace("_", " "): value for name, value in figures.items()}}


def _figures(program: str, case: Case, *flags: str) -> Row:
    printed = run_module(f"stereo_depth_ros.ros.{program}", "--size", *map(str, case.size), *flags)
    return json.loads(printed.splitlines()[-1])
