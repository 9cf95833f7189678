"""Measure how far a rig has drifted from its calibration, and write the corrected one."""

import argparse
import csv
import io
import logging
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..drift.settings import DriftSettings
from ..drift.verdict import Verdict
from .options import add_settings, read_settings
from .sources import add_source, open_source

if TYPE_CHECKING:
    from ..drift.monitor import DriftMonitor
    from ..drift.report import DriftReport
    from ..recordings.destination import Destination
    from ..recordings.source import Recording

log = logging.getLogger("stereo_depth_ros")

_CALIBRATION = "corrected_calibration"
_PLOT, _TABLE, _PICTURE = "drift.png", "drift.csv", "residuals.png"

Row = tuple[float, "DriftReport"]  # a pair's time, and the report after it


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's flags."""
    add_source(parser)
    files = f"{_PLOT}, {_TABLE}, {_PICTURE} and {_CALIBRATION}/"
    parser.add_argument("--out", type=Path, metavar="FOLDER", help=f"Write {files} here.")
    parser.add_argument("--force", action="store_true", help="Replace an earlier result.")
    parser.add_argument("--check", action="store_true", help="Exit with 1 unless the state at the end is ok.")
    add_settings(parser, DriftSettings, only=("vertical_tolerance_px", "yaw_tolerance_deg"))


def run(args: argparse.Namespace) -> int:
    """Monitor every selected pair, print the last estimate, and write the files."""
    from ..drift.report import OK
    from ..recordings.destination import Destination

    # Nothing here computes depth, and the picture is to show the residuals of the given calibration.
    settings = replace(read_settings(args, DriftSettings), auto_correct=False)
    with open_source(args) as recording:
        names = _PLOT, _TABLE, _PICTURE, _CALIBRATION
        destination = Destination(args.out, names, args.force, recording.paths) if args.out else None
        rows, monitor = _watch(recording, settings)
    print(_described(rows))
    if destination:
        _write(destination, rows, monitor, bool(args.rectified))
    else:
        print("Add --out FOLDER for the plot and the corrected calibration.")
    return int(args.check and monitor.report.state != OK)


def _watch(recording: "Recording", settings: DriftSettings) -> tuple[list[Row], "DriftMonitor"]:
    from ..drift.monitor import DriftMonitor

    rows, monitor = [], DriftMonitor(recording.first_pair().rig, settings)
    for pair in recording.pairs():
        if pair.rig != monitor.rig:
            log.warning("the calibration changes at %s, so the estimate starts afresh", pair.name)
            monitor = DriftMonitor(pair.rig, settings)
        rows.append((pair.time_s, monitor.update(pair.left, pair.right)))
    return rows, monitor


def _described(rows: list[Row]) -> str:
    last = rows[-1][1]
    verdicts = Counter(report.verdict for _, report in rows)
    lines = [f"State: {last.state}", f"Pairs: {', '.join(f'{n} {verdict}' for verdict, n in verdicts.most_common())}"]
    if last.pairs:
        lines += [f"From the last {last.pairs} of them, with 95% intervals:", *_figures(last)]
    others = [verdict for verdict in verdicts if verdict not in (Verdict.GOOD, Verdict.UNCONFIRMED, last.verdict)]
    return "\n".join([*lines, last.finding, *(f"Pairs called {verdict}: {verdict.message}" for verdict in others)])


def _figures(report: "DriftReport") -> list[str]:
    def interval(value: float, error: float, unit: str) -> str:
        return "not determined by this scene" if math.isnan(value) else f"{value:+.4f} +- {error:.4f} {unit}"

    def angle(name: str) -> tuple[str, str]:
        value, error = getattr(report, f"{name}_deg"), getattr(report, f"{name}_error_deg")
        return name.replace("_", " "), interval(value, error, "deg")

    rows = [
        *map(angle, ("pitch", "yaw", "roll", "baseline_across", "baseline_forward")),
        ("focal scale", interval(100 * report.focal_scale, 100 * report.focal_scale_error, "%")),
        ("vertical error", f"{report.vertical_px:.2f} +- {report.vertical_error_px:.2f} px RMS, as fitted"),
        ("last residuals", f"median {report.residual_median_px:+.2f} px, RMS {report.residual_rms_px:.2f} px"),
        ("depth error", ", ".join(f"{error:.3f} m at {depth} m" for depth, error in report.depth_error_m.items())),
    ]
    return [f"  {name:18}{text}" for name, text in rows]


def _write(destination: "Destination", rows: list[Row], monitor: "DriftMonitor", rectified: bool) -> None:
    from ..camera.formats import save_ros_yaml
    from ..drift.picture import draw_residuals
    from ..drift.plot import plot_angles
    from ..drift.report import UNKNOWN
    from ..recordings.pictures import encode_image

    times, reports = zip(*rows, strict=True)
    plot_angles(times, reports).savefig(destination.path(_PLOT), dpi=110)
    table = io.StringIO()
    figures = [{"time_s": time_s} | report.values() for time_s, report in rows]
    writer = csv.DictWriter(table, figures[0])
    writer.writeheader()
    writer.writerows(figures)
    destination.write(_TABLE, table.getvalue().encode())
    last = monitor.report
    if monitor.finding:
        destination.write(_PICTURE, encode_image(draw_residuals(monitor.view, monitor.finding, last), ".png"))
    print(f"Wrote {_PLOT}, {_TABLE} and {_PICTURE} in {destination.folder}")
    if last.state == UNKNOWN or last.corrected_rig is last.given_rig:
        print("No calibration is written, since the data determine no correction.")
        return
    paths = [destination.path(f"{_CALIBRATION}/{side}.yaml") for side in ("left", "right")]
    save_ros_yaml(last.corrected_rig, paths[0].parent)
    note = " It is for the rectified images that were read: use it without --rectified." if rectified else ""
    print(f"Wrote the corrected calibration in {paths[0].parent}.{note}")
