"""Size a rig: its near limit, its error against range, and the baseline for a wanted accuracy."""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import StereoError
from ..settings import MAX_DISPARITY_RANGE, Settings, SettingsGroup, setting
from .options import add_calibration, add_settings, add_size, read_rig, read_settings

if TYPE_CHECKING:
    from ..camera.rig import Rig


@dataclass(frozen=True, kw_only=True)
class Question(SettingsGroup):
    """The rig, where there is no calibration, and what is wanted of it."""

    focal_px: float | None = setting(None, "Focal length. Needs --baseline-m.", unit="px", limits=(1, 1e6))
    sigma_d_px: float = setting(0.25, "Assumed error of a disparity.", unit="px", limits=(1e-3, 10))
    accuracy_m: float | None = setting(None, "Wanted depth sigma.", unit="m", limits=(1e-6, 1e3))
    at_m: float | None = setting(None, "Range at which that accuracy is wanted.", unit="m", limits=(1e-3, 1e5))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.at_m and not self.accuracy_m:
            raise StereoError("--at-m needs --accuracy-m, the depth sigma wanted at that range")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's flags."""
    add_calibration(parser)
    add_size(parser)
    add_settings(parser, Question)
    add_settings(parser, Settings, only=("disparity_range", "min_disparity", "min_depth_m", "scale"))
    parser.add_argument("--plot", type=Path, metavar="FILE", help="Draw sigma against range, as .png, .svg or .pdf.")
    parser.add_argument("--force", action="store_true", help="Replace the plot if it exists.")


def run(args: argparse.Namespace) -> int:
    """Print the plan."""
    from ..camera.sizing import baseline_for, depth_at, sigma_z_m
    from ..pipeline import search_range

    question, settings = read_settings(args, Question), read_settings(args, Settings)
    rig = _rig(args, question).scaled(settings.scale)
    search = search_range(rig, settings)
    near_m, far_m = depth_at(rig, search[-1]), depth_at(rig, max(search[0], rig.disparity_offset + 1))
    if near_m >= far_m:
        raise StereoError(f"disparities {search[0]} to {search[-1]} lie beyond infinity. Raise --min-disparity")
    print(f"Focal length {rig.focal_px:.1f} px, baseline {rig.baseline_m:.4g} m, sigma_d {question.sigma_d_px:g} px")
    print(f"Near limit {near_m:.3g} m, with disparity_range {len(search)} (disparities {search[0]} to {search[-1]})")
    _print_table(rig, _round_ranges(near_m, far_m), search, question.sigma_d_px)
    if question.accuracy_m:
        reach_m = math.sqrt(question.accuracy_m / sigma_z_m(rig, 1, question.sigma_d_px))
        print(f"Sigma stays within {question.accuracy_m:g} m out to {reach_m:.3g} m")
    if question.accuracy_m and question.at_m:
        wanted_m = baseline_for(rig, question.accuracy_m, question.at_m, question.sigma_d_px)
        print(f"For that at {question.at_m:g} m the baseline must be {wanted_m:.3g} m", end="")
        print(f", and the same search then reaches in to {near_m * wanted_m / rig.baseline_m:.3g} m")
    if args.plot:
        _plot(args, rig, (near_m, far_m), question)
    return 0


def _rig(args: argparse.Namespace, question: Question) -> "Rig":
    from ..camera.rig import Rig

    if args.calibration and not question.focal_px:
        return read_rig(args, args.size)
    if args.calibration or not question.focal_px or args.baseline_m is None:
        raise StereoError("give either --calibration, or --focal-px with --baseline-m")
    return Rig.rectified(640, 480, question.focal_px, args.baseline_m)  # no figure depends on the size


def _round_ranges(near_m: float, far_m: float) -> list[float]:
    """Round ranges between the limits, and the first one that is too near."""
    ranges = [digit * 10.0**power for power in range(-4, 7) for digit in (1, 2, 3, 5)]
    return [m for m in ranges if m < near_m][-1:] + [m for m in ranges if near_m <= m <= far_m]


def _print_table(rig: "Rig", ranges_m: list[float], search: range, sigma_d_px: float) -> None:
    from ..camera.sizing import sigma_z_m

    print("\n range (m)  disparity (px)  sigma_Z (m)  of range  disparity_range needed")
    for depth_m in ranges_m:
        disparity = rig.focal_px * rig.baseline_m / depth_m + rig.disparity_offset
        sigma_m = sigma_z_m(rig, depth_m, sigma_d_px)
        needed = 16 * math.ceil((disparity + 2 - search.start) / 16)
        note = "  too close" if needed > len(search) else ""
        note += f", and over the limit of {MAX_DISPARITY_RANGE}: lower --scale" if needed > MAX_DISPARITY_RANGE else ""
        print(f"{depth_m:10g}{disparity:16.1f}{sigma_m:13.3g}{sigma_m / depth_m:10.2%}{needed:24}{note}")
    print()


def _plot(args: argparse.Namespace, rig: "Rig", limits_m: tuple[float, float], question: Question) -> None:
    from matplotlib.figure import Figure

    from ..camera.sizing import sigma_z_m
    from ..recordings.destination import claim_file

    if args.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise StereoError(f"--plot must end in .png, .svg or .pdf, not be {args.plot}")
    path = claim_file(args.plot, args.force, args.calibration or ())
    figure = Figure(figsize=(7, 4.5), constrained_layout=True)
    axes = figure.add_subplot(xlabel="Range (m)", ylabel="Depth sigma (m)")
    sigmas_m = [sigma_z_m(rig, depth_m, question.sigma_d_px) for depth_m in limits_m]
    axes.loglog(limits_m, sigmas_m, label=f"disparity error {question.sigma_d_px:g} px")
    axes.axvline(limits_m[0], color="tab:red", linestyle="--", label=f"near limit {limits_m[0]:.3g} m")
    if question.accuracy_m:
        axes.axhline(question.accuracy_m, color="tab:green", linestyle=":", label="wanted accuracy")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.set_title(f"Focal length {rig.focal_px:.0f} px, baseline {rig.baseline_m:.4g} m")
    axes.grid(which="both", alpha=0.3)
    axes.legend()
    figure.savefig(path)
    print(f"Wrote {path}")
