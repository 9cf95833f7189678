"""Many recordings at once, one a task: in processes here, or on a Dask cluster."""

import fcntl
import logging
import multiprocessing
import os
import signal
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..errors import StereoError
from ..messages.memory import reuse_freed_memory
from .identity import describe
from .opening import recording_name
from .options import Job
from .processing import Progress, process, stop_on_signal
from .summary import COMPLETE, FAILED, INTERRUPTED, Summary, read_summary

logger = logging.getLogger("stereo_depth_ros")

_PROGRESS_PERIOD_S = 0.2


@dataclass(frozen=True)
class Outcome:
    """How a job ended. `earlier` says that its result was there already."""

    job: Job
    summary: Summary
    earlier: bool = False


def fleet_jobs(template: Job, recordings: Sequence[tuple[Path, ...]]) -> list[Job]:
    """A job for each recording, with a folder of its own in `template.out` and paths that hold on any worker."""
    source = replace(template.source, calibration=tuple(path.absolute() for path in template.source.calibration))
    model_file = template.settings.model_file and str(Path(template.settings.model_file).absolute())
    settings, mask = replace(template.settings, model_file=model_file), template.mask and template.mask.absolute()
    unique = list(
        dict.fromkeys(tuple(Path(os.path.normpath(path.absolute())) for path in paths) for paths in recordings)
    )
    return [
        replace(template, paths=paths, out=template.out.absolute() / name, source=source, settings=settings, mask=mask)
        for paths, name in zip(unique, _folder_names(unique), strict=True)
    ]


def run_one(job: Job, progress: Progress = lambda done, expected: None) -> Outcome:
    """Finish a job, unless that was done before. Whatever goes wrong is in the outcome."""
    try:
        job.out.parent.mkdir(parents=True, exist_ok=True)
        # A scheduler hands out a task again when it has lost touch with a worker, which may still be writing.
        with (job.out.parent / f".{job.out.name}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            earlier = read_summary(job.out)
            same = earlier is not None and earlier.job == describe(job)
            if earlier and same and earlier.state == COMPLETE and not job.force:
                return Outcome(job, earlier, earlier=True)
            if earlier and not same and not job.force:
                raise StereoError(f"{job.out} is from other input or settings; choose another --out, or pass --force")
            return Outcome(job, process(replace(job, force=job.force or same), progress))
    except (StereoError, OSError) as error:
        return _ended(job, FAILED, str(error))
    except Exception as error:  # A fault of ours in one recording must not stop the others either.
        logger.exception("%s failed", job.out.name)
        return _ended(job, FAILED, repr(error))


def run_here(
    jobs: Sequence[Job], at_once: int | None, progress: Callable[[Job, int, int | None], None]
) -> Iterator[Outcome]:
    """Yield outcomes as they come. Each job has a process, so even a crash takes no other with it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    at_once = min(at_once or cores, len(jobs))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, f"{__package__}.bags.source", f"{__package__}.bags.sink"])
    waiting, told = deque(jobs), False
    running: dict[Any, tuple[Job, Any]] = {}
    with stop_on_signal() as stop:
        while running or (waiting and not stop.is_set()):
            while waiting and len(running) < at_once and not stop.is_set():
                job, (receiver, sender) = waiting.popleft(), context.Pipe(duplex=False)
                child = context.Process(target=_child, args=(_with_threads(job, max(cores // at_once, 1)), sender))
                child.start()
                sender.close()
                running[receiver] = job, child
            if stop.is_set() and not told:
                told = True
                for _, child in running.values():
                    child.terminate()  # A child that has begun to write takes this as a request.
            for ready in wait(list(running), _PROGRESS_PERIOD_S):
                yield from _hear(ready, running, progress, stop.is_set())
    yield from (_ended(job, INTERRUPTED, "not started") for job in waiting)


def run_on_cluster(jobs: Sequence[Job], address: str) -> Iterator[Outcome]:
    """Yield outcomes as they come. Dask gives the task of a worker that dies to another."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise StereoError("--scheduler needs Dask; install this package with its extra, as in '.[cluster]'") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StereoError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            logger.warning(
                "The cluster has no worker yet. The recordings wait for one, as from: dask worker %s", address
            )
        # Dask counts a task as one of a worker's threads.
        futures = {client.submit(run_one, _with_threads(job, 1), key=f"{job.out.name}-{uuid4()}"): job for job in jobs}
        try:
            for future in as_completed(futures, loop=client.loop):
                try:
                    outcome = future.result()
                except Exception as error:  # The task killed every worker that took it, or they lack this package.
                    outcome = _ended(futures[future], FAILED, str(error) or repr(error))
                del futures[future]
                future.release()  # Or Dask computes it again when the worker that holds its outcome dies.
                yield outcome
        except KeyboardInterrupt:
            client.cancel(list(futures))
            for job in futures.values():
                yield _ended(job, INTERRUPTED, "cancelled, but a worker that has begun it will finish it")


def _folder_names(recordings: Sequence[tuple[Path, ...]]) -> list[str]:
    """The recordings' names, with as many of their parent folders as it takes to tell them apart."""
    names = [recording_name(paths) for paths in recordings]
    parts = [paths[0].parts for paths in recordings]
    for depth in range(1, max(map(len, parts)) + 1):
        counts = Counter(names)
        names = [
            "_".join(own[1:][-depth:]) if counts[name] > 1 else name for name, own in zip(names, parts, strict=True)
        ]
    if len(set(names)) < len(names):
        raise StereoError(f"two recordings would both be called {Counter(names).most_common(1)[0][0]}; rename one")
    return names


def _with_threads(job: Job, threads: int) -> Job:
    return replace(job, settings=replace(job.settings, threads=job.settings.threads or threads))


def _ended(job: Job, state: str, problem: str) -> Outcome:
    return Outcome(job, Summary(recording_name(job.paths), state, problem))


def _child(job: Job, sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent passes it on.
    reuse_freed_memory()
    told_s = 0.0

    def tell(done: int, expected: int | None) -> None:
        nonlocal told_s
        if time.monotonic() - told_s > _PROGRESS_PERIOD_S:
            told_s = time.monotonic()
            sender.send((done, expected))

    with suppress(BrokenPipeError):  # The parent was killed.
        sender.send(run_one(job, tell))


def _hear(
    receiver: Any, running: dict[Any, tuple[Job, Any]], progress: Callable[[Job, int, int | None], None], stopping: bool
) -> Iterator[Outcome]:
    job, child = running[receiver]
    try:
        message = receiver.recv()
    except EOFError:
        child.join()
        died = f"its process died with status {child.exitcode}; if memory ran out, lower --jobs"
        message = _ended(job, INTERRUPTED, "not started") if stopping else _ended(job, FAILED, died)
    if isinstance(message, Outcome):
        del running[receiver]
        receiver.close()
        yield message
    else:
        progress(job, *message)
