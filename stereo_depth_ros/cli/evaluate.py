"""Score depth against the truth of data sets and generated scenes, beside OpenCV's BM and SGBM."""

import argparse
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import StereoError
from ..settings import Settings
from .options import add_settings, read_settings

if TYPE_CHECKING:
    from ..evaluation.scoring import SetResult
    from ..recordings.datasets import Sample
    from ..recordings.destination import Destination

_FILES = "evaluation.json", "evaluation.html", "comparison.png"
# Every method searches the same range, from 0, and the scenes are unrelated stills.
_NOT_OFFERED = "disparity_range", "min_disparity", "min_depth_m", "temporal_fusion"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's flags."""
    parser.add_argument(
        "folders", nargs="*", type=Path, metavar="FOLDER", help="A Middlebury, KITTI or ETH3D folder, or one scene."
    )
    parser.add_argument(
        "--failures",
        nargs="*",
        metavar="SCENE",
        help="Generated scenes in which stereo fails: those named, or all. The default when nothing else is asked for.",
    )
    parser.add_argument("--random", type=_count, metavar="N", help="N generated scenes of every kind.")
    parser.add_argument("--drive", type=_count, metavar="N", help="Score the costmap outputs on a drive of N frames.")
    parser.add_argument("--seed", type=_seed, default=0, help="Changes the generated scenes. Default: 0.")
    parser.add_argument("--limit", type=_count, metavar="N", help="Only the first N scenes of each folder.")
    parser.add_argument(
        "--compare",
        nargs="+",
        default=[],
        metavar="VARIANT",
        help="One row for each variant of the settings below, such as: fast accurate block,sad,window_size=9",
    )
    parser.add_argument("--out", type=Path, metavar="FOLDER", help=f"Also write {', '.join(_FILES)} here.")
    parser.add_argument("--force", action="store_true", help="Replace an earlier result.")
    add_settings(parser, Settings, [each.name for each in Settings.declarations() if each.name not in _NOT_OFFERED])
    parser.add_argument(
        "--disparity-range",
        type=int,
        metavar="PX",
        help="Disparities searched. Default: enough for each scene's truth.",
    )


def run(args: argparse.Namespace) -> int:
    """Print each table as soon as it is known, then write the files."""
    from ..evaluation.costmap import score_drive
    from ..evaluation.methods import compared_methods, variants_of
    from ..evaluation.report import report
    from ..evaluation.scoring import score_set
    from ..evaluation.tables import as_json, drive_table, set_table
    from ..recordings.destination import Destination

    base = read_settings(args, Settings)
    variants = variants_of(base, args.compare, fixed=_NOT_OFFERED)
    sets = _sets(args)
    destination = Destination(args.out, _FILES, args.force, args.folders) if args.out else None
    methods, results = compared_methods(variants, base.threads), []
    for name, samples, disparity_range in sets:
        results.append(score_set(name, samples, methods, args.disparity_range or disparity_range))
        print(set_table(results[-1]).markdown(), flush=True)
    drives = score_drive(variants, args.drive, args.seed) if args.drive else {}
    if drives:
        print(drive_table(drives).markdown())
    if destination:
        destination.write("evaluation.json", as_json(results, drives, variants))
        _write_comparison(destination, results)
        page = destination.write("evaluation.html", report(results, [drive_table(drives)] if drives else []))
        print(f"Report: {page}")
    return 0


def _sets(args: argparse.Namespace) -> list[tuple[str, Iterable["Sample"], int | None]]:
    """Each set's name, scenes and search range. Wrong names are refused here, before any work."""
    from ..evaluation.scenes.failures import DISPARITY_RANGE, FAILURE_SCENES, failure_scene
    from ..evaluation.scenes.variety import random_scene
    from ..recordings.datasets import read_dataset

    sets: list[tuple[str, Iterable[Sample], int | None]] = [
        (folder.resolve().name, islice(read_dataset(folder), args.limit), None) for folder in args.folders
    ]
    if args.random:
        # The confidence model is fitted on low seeds.
        first = 1_000_000 * (args.seed + 1)
        scenes = (random_scene(first + index) for index in range(args.random))
        sets.append(("random scenes", scenes, None))
    if args.failures is not None or not (sets or args.drive):
        names = args.failures or FAILURE_SCENES
        if unknown := [name for name in names if name not in FAILURE_SCENES]:
            raise StereoError(f"there is no scene called {unknown[0]!r}. Choose from {', '.join(FAILURE_SCENES)}")
        sets.append(("failure scenes", (failure_scene(name, args.seed) for name in names), DISPARITY_RANGE))
    return sets


def _write_comparison(destination: "Destination", results: list["SetResult"]) -> None:
    from ..evaluation.report import comparison

    if results and (scene := results[0].scenes[0]).preview:
        comparison(scene, scene.preview).savefig(destination.path("comparison.png"))


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 100_000:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to 100000, not {text!r}")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 up, not {text!r}")
    return int(text)
