"""Throughput and peak memory from a raw bag to a bag of depth images, against the bare pipeline."""

import argparse
import json
import shutil
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from ..drift.monitor import DriftMonitor
from ..errors import StereoError
from ..messages.camera_info import camera_info_fields
from ..messages.header import header_fields
from ..messages.images import image_fields
from ..messages.memory import reuse_freed_memory
from ..pipeline import StereoDepth
from ..recordings.bags.types import IMAGE_TYPES, INFO_TYPE, serialize, standard_type
from ..recordings.bags.writer import BagWriter
from ..recordings.options import Job
from ..recordings.processing import process
from ..recordings.summary import COMPLETE
from ..settings import Settings
from .benchmark.memory import in_fresh_process, status_mb
from .benchmark.workload import Pair, Size, raw_pairs, raw_rig

_PERIOD_NS = 50_000_000
_BARE_PAIRS = 150


def measure_bag(
    settings: Settings | None = None, size: Size = (752, 480), short: int = 200, long: int = 2000
) -> dict[str, float]:
    """Process a bag of `short` and one of `long` pairs, each in a fresh process, in the temporary folder.

    A bag's time covers all that `stereo-depth run --outputs depth` does once its kernels are loaded: opening,
    the drift monitor and the report too. The bare pipeline is timed before and after, on pairs in memory.
    """
    settings, pairs = settings or Settings(), raw_pairs(size)
    runs = {}
    with TemporaryDirectory(prefix="stereo-depth-") as folder:
        for count in (short, long):
            job = Job(paths=(Path(folder, "raw"),), out=Path(folder, "out"), outputs=("depth",), settings=settings)
            write_raw_bag(job.paths[0], size, pairs, count)
            runs[count] = in_fresh_process(_timed, job, size, pairs, min(count, _BARE_PAIRS))
            for path in (*job.paths, job.out):
                shutil.rmtree(path)
    (bare_hz, seconds, long_mb), short_mb = runs[long], runs[short][2]
    return {
        "pairs": long,
        "pipeline_hz": bare_hz,
        "bag_hz": long / seconds,
        "share_of_pipeline": long / seconds / bare_hz,
        "short_pairs": short,
        "short_peak_mb": short_mb,
        "peak_mb": long_mb,
        "memory_growth": long_mb / short_mb - 1,
    }


def write_raw_bag(path: Path, size: Size, pairs: list[Pair], count: int) -> None:
    """Record `count` raw pairs at 20 Hz, each image with its CameraInfo."""
    rig = raw_rig(size)
    kinds = {"image_raw": IMAGE_TYPES[0], "camera_info": INFO_TYPE}
    topics = {f"/{side}/{name}": standard_type(kind) for side in ("left", "right") for name, kind in kinds.items()}
    writer = BagWriter(path, topics)
    for number, pair in enumerate(islice(cycle(pairs), count), 1):
        time_ns = number * _PERIOD_NS
        for side, camera, image in zip(("left", "right"), (rig.left, rig.right), pair, strict=True):
            header = header_fields(time_ns, side)
            writer.write(f"/{side}/camera_info", time_ns, serialize(camera_info_fields(camera, header), INFO_TYPE))
            writer.write(f"/{side}/image_raw", time_ns, serialize(image_fields(image, header), IMAGE_TYPES[0]))
        writer.end_pair()
    writer.close()


def _timed(job: Job, size: Size, pairs: list[Pair], bare_pairs: int) -> tuple[float, float, float]:
    """The bare pipeline's rate, the job's seconds, and the peak memory in MB."""
    reuse_freed_memory()  # as the command does
    StereoDepth(raw_rig(size), job.settings).warm_up()
    DriftMonitor.warm_up()
    bare_s = _bare_seconds(job.settings, size, pairs, bare_pairs)
    start = time.perf_counter()
    summary = process(job)
    seconds = time.perf_counter() - start
    if summary.state != COMPLETE:
        raise StereoError(f"the benchmark's bag {summary.headline()}")
    peak_mb = status_mb("VmHWM")
    bare_s += _bare_seconds(job.settings, size, pairs, bare_pairs)
    return 2 * bare_pairs / bare_s, seconds, peak_mb


def _bare_seconds(settings: Settings, size: Size, pairs: list[Pair], count: int) -> float:
    stereo = StereoDepth(raw_rig(size), settings)
    stereo.warm_up()
    start = time.perf_counter()
    for pair in islice(cycle(pairs), count):
        _ = stereo.compute(*pair).depth
    return time.perf_counter() - start


def main() -> None:
    """Print the figures as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=2000, help="length of the long bag; the short one has a tenth")
    parser.add_argument("--threads", type=int, default=0, help="threads for matching; 0 uses every core")
    args = parser.parse_args()
    print(json.dumps(measure_bag(Settings(threads=args.threads), short=max(args.pairs // 10, 1), long=args.pairs)))


if __name__ == "__main__":
    main()
