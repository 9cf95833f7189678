"""One recording in, a folder of results out. Reading, matching and writing each have a thread."""

import errno
import io
import shutil
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Protocol

from ..depth.frame import DepthFrame
from ..errors import StereoError
from ..messages.outputs import Result
from . import account, files, report, summary
from .bags.files import bag_files
from .destination import Destination, written_in
from .identity import describe
from .opening import is_single_pair, open_recording
from .options import OUTPUT_TOPICS, USUAL_OUTPUTS, Job
from .overlap import ahead
from .pictures import frame_panels, overview
from .source import Carried, Pair, Recording
from .stages import Matching, Step, read_steps, refuse_swapped
from .summary import COMPLETE, FAILED, INTERRUPTED, Summary

Progress = Callable[[int, int | None], None]
"""Told the number of pairs written, and the number expected."""

_OVERVIEW = "overview.png"
_BAG = "bag"
_RECORDS = {summary.NAME, account.FRAMES, account.SKIPPED}
_ALL_NAMES = {*_RECORDS, report.NAME, _OVERVIEW, _BAG, *files.ALL_NAMES}
_WRITE_LESS = "make room or write less, with --outputs or --every"
_RESERVE_BYTES, _RESERVE_BYTES_A_PAIR = 8 << 20, 2 << 10  # for the report, and for a bag's index


class Sink(Protocol):
    """Where results go. `names` are what it creates in the folder."""

    names: list[str]

    def open(self, destination: Destination) -> None:
        """Begin to write."""

    def carry(self, message: Carried) -> None:
        """Copy a message of the input."""

    def write(self, pair: Pair, result: Result) -> int:
        """Write a pair's results, and return their size."""

    def close(self) -> None:
        """Finish."""

    def rescue(self) -> int:
        """Finish after an OSError, and return the number of pairs that were kept."""


def process(job: Job, progress: Progress = lambda done, expected: None) -> Summary:
    """Run a job. Bad input raises before anything is written; later trouble is in the summary's `state`."""
    single = is_single_pair(job.paths) and job.format != "bag"
    with open_recording(job.paths, job.source) as recording:
        sink = _sink(job, recording, single)
        destination = _destination(job, recording, [*sink.names, _OVERVIEW if single else report.NAME])
        first = recording.first_pair()
        refuse_swapped(first, job)
        matching = Matching(job, first.rig)
        with stop_on_signal() as stop:
            run = _Run(job, recording, sink, destination)
            with closing(ahead(read_steps(recording, job))) as read, closing(ahead(matching.steps(read))) as steps:
                run.write(steps, stop, progress)
            return run.finish(single)


def _sink(job: Job, recording: Recording, single: bool) -> Sink:
    usual = (*USUAL_OUTPUTS, "cloud") if single else USUAL_OUTPUTS
    outputs = list(OUTPUT_TOPICS) if "all" in job.outputs else list(dict.fromkeys(job.outputs or usual))
    if (job.format or ("bag" if bag_files(job.paths[0]) else "files")) == "files":
        return files.FileSink(job, outputs, single)
    from .bags.sink import BagSink  # rosbags takes a while to import.

    return BagSink(job, outputs, recording.carry(job.keep_topics))


def _destination(job: Job, recording: Recording, names: Sequence[str]) -> Destination:
    # An earlier run may have written other files, which would not fit this run's.
    earlier = _ALL_NAMES & {name.split("/")[0] for name in written_in(job.out)} if job.out.is_dir() else set()
    inputs = [*recording.paths, *([job.mask] if job.mask else [])]
    destination = Destination(job.out, sorted({*names, *_RECORDS, *earlier}), job.force, inputs)
    if _BAG in names:
        destination.require_empty(_BAG)
    return destination


@contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a request, so that they cannot land in the middle of a file."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = [signal.signal(number, lambda *_: stop.set()) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


class _Run:
    """The writing stage."""

    def __init__(self, job: Job, recording: Recording, sink: Sink, destination: Destination) -> None:
        self._job, self._recording, self._sink, self._destination = job, recording, sink, destination
        self._summary = Summary(recording.name, expected_pairs=recording.expected_pairs, job=describe(job))
        self._summary.topics = list(recording.topic_names)
        destination.write(summary.NAME, self._summary.encoded())
        self._account = account.Account(self._summary, destination)
        self._last: DepthFrame | None = None
        self._pair_bytes = 0
        sink.open(destination)

    def write(self, steps: Iterable[Step], stop: threading.Event, progress: Progress) -> None:
        """Write until the end, a signal or an error, and leave the results whole in each case."""
        try:
            try:
                self._summary.state = self._write_all(steps, stop, progress)
            except StereoError as error:
                self._fail(error)
            self._sink.close()
        except OSError as error:
            self._fail(error)
            self._rescue()
        except BaseException:
            self._rescue()
            raise

    def finish(self, single: bool) -> Summary:
        """Write the summary and the pictures."""
        result, recording = self._summary, self._recording
        result.notes = [*recording.notes, *([recording.advice] if recording.advice and result.unpaired else [])]
        self._account.finish(result.pairs)
        try:
            self._account.close()
            if result.pairs and single and self._last:
                self._destination.write(_OVERVIEW, _overview(self._last, recording.name))
            elif result.pairs:
                self._destination.write(report.NAME, report.report(result, self._account.history))
        except OSError as error:
            self._fail(error)
        try:
            self._destination.write(summary.NAME, result.encoded())
        except OSError as error:
            self._fail(error)
        return result

    def _write_all(self, steps: Iterable[Step], stop: threading.Event, progress: Progress) -> str:
        for step in steps:
            if stop.is_set():
                return INTERRUPTED
            self._write_step(step)
            progress(self._summary.pairs, self._summary.expected_pairs)
        return COMPLETE

    def _write_step(self, step: Step) -> None:
        for event in step.before:
            if isinstance(event, Carried):
                self._sink.carry(event)
            else:
                self._account.skipped(event)
        if step.pair is None or step.frame is None:
            return
        pair, job = step.pair, self._job
        needed = 2 * self._pair_bytes + _RESERVE_BYTES + _RESERVE_BYTES_A_PAIR * self._summary.pairs
        if self._summary.pairs and shutil.disk_usage(job.out).free < needed:
            raise StereoError(f"the disk is nearly full; {_WRITE_LESS}")
        result = Result(step.frame, pair.stamp_ns, pair.frame_id, job.output, job.navigation, (pair.left, pair.right))
        self._pair_bytes, self._last = self._sink.write(pair, result), step.frame
        self._account.written(pair, step.frame, step.drift, step.monitored)

    def _fail(self, error: Exception) -> None:
        """The first problem is the one to tell."""
        no_room = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        problem = f"{error}; {_WRITE_LESS}" if no_room else str(error)
        self._summary.state, self._summary.problem = FAILED, self._summary.problem or problem

    def _rescue(self) -> None:
        with suppress(OSError):  # The bag then lacks its index, and is still read here and by `mcap recover`.
            self._summary.pairs = self._sink.rescue()


def _overview(frame: DepthFrame, title: str) -> bytes:
    panels = frame_panels(frame.left_color, frame.disparity, frame.depth, frame.sigma_z, frame.confidence, frame.status)
    picture = io.BytesIO()
    overview(panels, title).savefig(picture, format="png", pil_kwargs={"compress_level": 3})
    return picture.getvalue()
