"""Flags that several commands share."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..errors import StereoError
from ..settings import Declaration, SettingsGroup

if TYPE_CHECKING:
    from ..camera.rig import Rig

Group = TypeVar("Group", bound=SettingsGroup)


def add_settings(
    parser: argparse.ArgumentParser, group: type[SettingsGroup], only: Collection[str] | None = None
) -> None:
    """Add a flag for each setting of `group`, or for those named in `only`."""
    section = parser.add_argument_group((group.__doc__ or "").splitlines()[0].rstrip("."))
    for declared in group.declarations():
        if only is None or declared.name in only:
            section.add_argument("--" + declared.name.replace("_", "-"), **_flag(declared))


def read_settings(args: argparse.Namespace, group: type[Group]) -> Group:
    """The settings given by flags, with the group's defaults for the rest."""
    given = {declared.name: getattr(args, declared.name, None) for declared in group.declarations()}
    return group(**{name: value for name, value in given.items() if value is not None})


def add_calibration(parser: argparse.ArgumentParser) -> None:
    """Add --calibration, --baseline-m, --swap-cameras and --cameras."""
    section = parser.add_argument_group("Calibration")
    section.add_argument("--calibration", nargs="+", type=Path, metavar="FILE", help="One or two files, or a folder.")
    section.add_argument(
        "--baseline-m", type=float, metavar="M", help="Distance between the lenses. Replaces the calibration's own."
    )
    section.add_argument("--swap-cameras", action="store_true", help="The images called left are the right camera's.")
    section.add_argument(
        "--cameras", nargs=2, type=int, metavar="N", help="Left and right camera, if the calibration has more than two."
    )


def add_size(parser: argparse.ArgumentParser) -> None:
    """Add --size, for commands that have no image to take it from."""
    parser.add_argument("--size", nargs=2, type=int, metavar=("W", "H"), help="Needed if the calibration lacks it.")


def read_rig(args: argparse.Namespace, size: tuple[int, int] | None = None) -> "Rig":
    """The rig that --calibration names, for images of `size`. With --swap-cameras the caller exchanges the images."""
    from ..camera.formats import load_rig

    if not args.calibration:
        raise StereoError("no calibration was given. Add --calibration with its file, or its left and right files")
    swap = bool(args.swap_cameras)
    return load_rig(*args.calibration, baseline_m=args.baseline_m, size=size, swap_cameras=swap, cameras=args.cameras)


def _flag(declared: Declaration) -> dict[str, Any]:
    """The arguments of `add_argument`. A flag that is not given reads as None."""
    default = "" if declared.default in (None, "") else f" Default: {declared.default} {declared.unit}".rstrip() + "."
    text = (declared.help + default).replace("%", "%%")
    if declared.kind is bool:
        return {"action": argparse.BooleanOptionalAction, "help": text}
    if declared.choices:
        return {"choices": declared.choices, "help": text}
    fallback = "TEXT" if declared.kind is str else "N"
    return {
        "type": declared.kind,
        "metavar": declared.unit.upper() if declared.unit.isalpha() else fallback,
        "help": text,
    }
