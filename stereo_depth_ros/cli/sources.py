"""The flags that name a recording and say how to read it."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import StereoError
from ..messages.settings import InputSettings
from ..recordings.options import Selection, SourceOptions
from .options import add_calibration, add_settings, read_settings

if TYPE_CHECKING:
    from ..recordings.source import Recording


def add_source(parser: argparse.ArgumentParser) -> None:
    """Add SOURCE and the flags for calibration, topics, pairing and the part to use."""
    parser.add_argument(
        "source",
        nargs="+",
        type=Path,
        metavar="SOURCE",
        help="A bag, a side-by-side video, a EuRoC or KITTI sequence, or the left and the right image or folder.",
    )
    add_calibration(parser)
    section = parser.add_argument_group("Topics of a bag, where they are not found by their names")
    section.add_argument("--topics", nargs="+", default=(), metavar="TOPIC", help="Left and right images.")
    section.add_argument("--info-topics", nargs=2, default=(), metavar="TOPIC", help="Left and right CameraInfo.")
    names = {declared.name for declared in InputSettings.declarations()}
    add_settings(parser, InputSettings, only=names - {"swap_cameras"})  # add_calibration has that one.
    add_settings(parser, Selection)


def read_source_options(args: argparse.Namespace) -> SourceOptions:
    """The options that `add_source`'s flags give."""
    return SourceOptions(
        calibration=tuple(args.calibration or ()),
        baseline_m=args.baseline_m,
        cameras=args.cameras and tuple(args.cameras),
        topics=tuple(args.topics),
        info_topics=tuple(args.info_topics),
        input=read_settings(args, InputSettings),
        selection=read_settings(args, Selection),
    )


def open_source(args: argparse.Namespace) -> "Recording":
    """Open the one recording that the arguments name."""
    from ..recordings.opening import group_paths, open_recording

    options = read_source_options(args)
    recordings = group_paths(args.source, options)
    if len(recordings) > 1:
        raise StereoError(f"this command takes one recording, not {len(recordings)}; run it for each")
    return open_recording(recordings[0], options)
