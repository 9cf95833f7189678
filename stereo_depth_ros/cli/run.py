"""Turn a pair of images, a bag, a sequence or a video into depth."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..drift.settings import DriftSettings
from ..errors import StereoError
from ..messages.settings import OutputSettings
from ..navigation.settings import NavigationSettings
from ..recordings.options import OUTPUT_TOPICS, USUAL_OUTPUTS, Job
from ..recordings.summary import COMPLETE, FAILED, INTERRUPTED, Summary
from ..settings import Settings
from .options import add_settings, read_settings
from .sources import add_source, read_source_options

if TYPE_CHECKING:
    from tqdm import tqdm

_EXIT_STATUS = {COMPLETE: 0, FAILED: 2, INTERRUPTED: 130}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's flags."""
    out = parser.add_argument_group("Output")
    out.add_argument("--out", type=Path, required=True, metavar="DIR", help="Folder for the results.")
    out.add_argument("--force", action="store_true", help="Replace an earlier result there.")
    out.add_argument("--format", choices=("bag", "files"), help="By default a bag for a bag, and files for the rest.")
    out.add_argument(
        "--outputs",
        nargs="+",
        default=(),
        choices=(*OUTPUT_TOPICS, "all"),
        metavar="NAME",
        help=f"Any of {', '.join(OUTPUT_TOPICS)}, or all. Default: {' '.join(USUAL_OUTPUTS)}, and one pair's cloud.",
    )
    out.add_argument("--keep-topics", nargs="+", default=(), metavar="TOPIC", help="Copy these too, besides tf.")
    out.add_argument("--namespace", default="", metavar="NAME", help="Namespace of the output topics.")
    out.add_argument("--compress", action="store_true", help="Compress the bag with zstd.")
    add_source(parser)
    fleet = parser.add_argument_group("Several recordings")
    fleet.add_argument("--jobs", type=int, metavar="N", help="Recordings at a time. Default: one a core.")
    fleet.add_argument("--scheduler", metavar="ADDRESS", help="Run them on this Dask cluster.")
    parser.add_argument("--mask-file", type=Path, metavar="FILE", help="Left image's size; black pixels get no depth.")
    for group in (Settings, DriftSettings, OutputSettings, NavigationSettings):
        add_settings(parser, group, only={declared.name for declared in group.declarations()} - {"drift_save_folder"})


def run(args: argparse.Namespace) -> int:
    """Process each recording. The status is 2 if any failed, and 130 after Ctrl-C."""
    from ..recordings.opening import group_paths

    if args.jobs is not None and args.jobs < 1:
        raise StereoError(f"--jobs must be 1 or more, not {args.jobs}")
    job = _job(args)
    recordings = group_paths(args.source, job.source)
    if len(recordings) == 1 and not args.scheduler:
        return _run_alone(job)
    return _run_fleet(job, recordings, args)


def _job(args: argparse.Namespace) -> Job:
    return Job(
        paths=tuple(args.source),
        out=args.out,
        force=args.force,
        source=read_source_options(args),
        format=args.format,
        outputs=tuple(args.outputs),
        keep_topics=tuple(args.keep_topics),
        namespace=args.namespace,
        compress=args.compress,
        mask=args.mask_file,
        settings=read_settings(args, Settings),
        drift=read_settings(args, DriftSettings),
        output=read_settings(args, OutputSettings),
        navigation=read_settings(args, NavigationSettings),
    )


def _run_alone(job: Job) -> int:
    from ..messages.memory import reuse_freed_memory
    from ..recordings.processing import process

    reuse_freed_memory()
    bars = _Bars()
    try:
        summary = process(job, lambda done, expected: bars.show(job, done, expected))
    finally:
        bars.close(job)
    _tell(summary.name, summary, job.out)
    return _EXIT_STATUS[summary.state]


def _run_fleet(template: Job, recordings: Sequence[tuple[Path, ...]], args: argparse.Namespace) -> int:
    from ..recordings.fleet import fleet_jobs, run_here, run_on_cluster

    jobs, bars, states = fleet_jobs(template, recordings), _Bars(), []
    for outcome in run_on_cluster(jobs, args.scheduler) if args.scheduler else run_here(jobs, args.jobs, bars.show):
        bars.close(outcome.job)
        states.append(outcome.summary.state)
        name = outcome.job.out.name
        label = f"[{len(states)}/{len(jobs)}] {name}{' (finished earlier)' * outcome.earlier}"
        _tell(label, outcome.summary, template.out / name)
    print(f"{states.count(COMPLETE)} of {len(jobs)} recordings are complete.")
    return max(_EXIT_STATUS[state] for state in states)


def _tell(label: str, summary: Summary, out: Path) -> None:
    from tqdm import tqdm

    for warning in summary.warnings():
        tqdm.write(f"{summary.name}: warning: {warning}", file=sys.stderr)
    pictures = [out / name for name in ("report.html", "overview.png") if summary.pairs and (out / name).exists()]
    line = f"{label}: {summary.headline()}" + "".join(f". See {picture}" for picture in pictures)
    tqdm.write(line, file=sys.stdout if summary.state == COMPLETE else sys.stderr)


class _Bars:
    """A progress bar for each running job. In a log file they are brought up to date now and then."""

    def __init__(self) -> None:
        self._bars: dict[Path, tqdm[Any]] = {}

    def show(self, job: Job, done: int, expected: int | None) -> None:
        from tqdm import tqdm

        if expected == 1:
            return
        if job.out not in self._bars:
            period_s = 0.1 if sys.stderr.isatty() else 10
            self._bars[job.out] = tqdm(
                desc=job.out.name, unit=" pairs", leave=None, mininterval=period_s, total=expected
            )
        self._bars[job.out].update(done - self._bars[job.out].n)

    def close(self, job: Job) -> None:
        if job.out in self._bars:
            self._bars.pop(job.out).close()
