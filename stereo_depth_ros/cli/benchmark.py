"""Measure the time and memory of each stage and each interface, beside OpenCV doing the same work."""

import argparse
import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import StereoError
from ..evaluation.benchmark.options import GPU_PARTS, PARTS, USUAL_PARTS, Case, Options
from ..settings import Settings
from .options import add_settings, read_settings

_OFFERED = "preset", "backend", "matcher", "cost", "window_size", "model_file", "detect_too_close", "temporal_fusion"
_LEAST_SIDE_PX = 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's flags."""
    parser.add_argument(
        "--parts",
        nargs="+",
        choices=PARTS,
        metavar="PART",
        help=f"Any of {', '.join(PARTS)}. Default: all but soak; with --backend cuda, {', '.join(GPU_PARTS)}.",
    )
    parser.add_argument(
        "--sizes",
        nargs="+",
        type=_case,
        metavar="WxHxD",
        help="Width, height and disparities, such as 640x480x64. Default: each part's own, up to 1920x1080x256.",
    )
    parser.add_argument(
        "--threads", dest="counts", nargs="+", type=int, metavar="N", help="0 is every core. Default: 1 0."
    )
    parser.add_argument("--turns", type=int, default=5, metavar="N", help="Timings behind each median. Default: 5.")
    parser.add_argument("--pairs", type=int, metavar="N", help="Length of the bag and the soak. Default: 500, 20000.")
    parser.add_argument("--json", type=Path, metavar="FILE", help="Also write the figures here.")
    parser.add_argument("--force", action="store_true", help="Replace that file.")
    add_settings(parser, Settings, _OFFERED)


def run(args: argparse.Namespace) -> int:
    """Print each table as soon as it is known. The file is rewritten as often, so Ctrl-C keeps what is done."""
    from ..evaluation.benchmark.report import machine, measure, obstacle, table
    from ..matching.backend import gpu_name
    from ..recordings.destination import claim_file

    about = machine()
    options = _options(args, about["cores"])
    parts = args.parts or (GPU_PARTS if args.backend == "cuda" else USUAL_PARTS)
    obstacles = {part: obstacle(part, options.settings) for part in parts}
    if blocked := [part for part in args.parts or () if obstacles[part]]:
        raise StereoError(f"cannot measure {blocked[0]}: {obstacles[blocked[0]]}. Leave it out of --parts")
    if gpu := gpu_name(options.settings):
        about["GPU"] = gpu
    path = args.json and claim_file(args.json, args.force)
    chosen = {name: getattr(options.settings, name) for name in ("preset", "matcher")}
    print(", ".join(f"{name}: {value}" for name, value in (about | chosen).items()), end="\n\n", flush=True)
    record: dict[str, Any] = {"version": 1, "machine": about, "settings": asdict(options.settings), "parts": {}}
    for part, reason in obstacles.items():
        if reason:
            print(f"The part {part} is left out: {reason}.\n", flush=True)
            continue
        rows = record["parts"][part] = measure(part, args.sizes, options)
        print(table(part, rows).markdown(), flush=True)
        if path:
            path.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    return 0


def _options(args: argparse.Namespace, cores: int) -> Options:
    if not 1 <= args.turns <= 1000:
        raise StereoError(f"--turns must be from 1 to 1000, not {args.turns}")
    if args.pairs is not None and not 10 <= args.pairs <= 100_000:
        raise StereoError(f"--pairs must be from 10 to 100000, not {args.pairs}")
    counts = args.counts or ([0] if args.backend == "cuda" else [1, 0])
    threads = tuple(dict.fromkeys(Settings(threads=count).threads or cores for count in counts))
    return Options(read_settings(args, Settings), threads, args.turns, args.pairs)


def _case(text: str) -> Case:
    if not re.fullmatch(r"\d{1,5}x\d{1,5}x\d{1,5}", text.lower()):
        raise argparse.ArgumentTypeError(f"write width, height and disparities, such as 640x480x64, not {text!r}")
    case = Case(*map(int, text.lower().split("x")))
    try:
        Settings(disparity_range=case.disparities)
    except StereoError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if min(case.height, case.width - case.disparities) < _LEAST_SIDE_PX:
        raise argparse.ArgumentTypeError(
            f"{text} is too small for OpenCV: the height, and the width less the disparities, must be at least "
            f"{_LEAST_SIDE_PX}"
        )
    return case
