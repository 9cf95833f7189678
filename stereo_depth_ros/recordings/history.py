"""What is kept of each pair for the report: a few numbers of all, and small pictures of some."""

import csv
import math
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..depth.frame import DepthFrame
from ..drift.report import DriftReport
from .source import Pair

MOST_SNAPSHOTS = 24
_SNAPSHOT_SIDE_PX = 480
_PHOTOMETRIC_SAMPLES = 6000
DRIFT_COLUMNS = ("pitch_deg", "yaw_deg", "roll_deg", "pitch_error_deg", "yaw_error_deg", "roll_error_deg")
COLUMNS = ("time_s", "valid_share", "skew_ms", "photometric_error", *DRIFT_COLUMNS)


def photometric_error(frame: DepthFrame) -> float:
    """How much the right image, warped by the disparity, differs from the left, as a share of mean brightness.

    It is measured on a grid of valid pixels, after evening out the two exposures. NaN if there are none.
    """
    step = max(round(math.sqrt(frame.status.size / _PHOTOMETRIC_SAMPLES)), 1)
    disparity, valid = frame.disparity[::step, ::step], frame.status[::step, ::step] == 0
    rows, columns = np.indices(valid.shape, np.float32) * np.float32(step)
    along = rows if frame.rig.vertical else columns
    np.subtract(along, disparity, out=along, where=valid)
    warped = cv2.remap(frame.right_rect, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    left, right = (image[valid].astype(np.float32) for image in (frame.left_rect[::step, ::step], warped))
    sums = float(left.sum()), float(right.sum())
    return float(np.abs(left / sums[0] - right / sums[1]).sum()) if min(sums) > 0 else math.nan


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A frame, thinned to the size at which the report shows it. `row` is its place among the processed pairs."""

    row: int
    name: str
    image: np.ndarray
    depth: np.ndarray
    sigma_z: np.ndarray
    confidence: np.ndarray
    status: np.ndarray


class History:
    """Memory grows by ten numbers a pair; the snapshots thin out as the recording goes on."""

    def __init__(self, expected_pairs: int | None) -> None:
        self.columns = {name: array("d") for name in COLUMNS}
        self._stride = max(math.ceil((expected_pairs or 1) / MOST_SNAPSHOTS), 1)
        self._spread: list[Snapshot] = []
        self._worst: dict[str, tuple[float, Snapshot]] = {}

    def add(self, pair: Pair, frame: DepthFrame, drift: DriftReport | None) -> list[float]:
        """Measure a pair, and return its numbers in the order of COLUMNS."""
        row = len(self.columns["time_s"])
        valid_share, error = 1 - np.count_nonzero(frame.status) / frame.status.size, photometric_error(frame)
        angles = [getattr(drift, name) if drift else math.nan for name in DRIFT_COLUMNS]
        numbers = [pair.time_s, valid_share, pair.skew_ns / 1e6, error, *angles]
        for column, number in zip(self.columns.values(), numbers, strict=True):
            column.append(number)
        if row % self._stride == 0:
            self._spread.append(_snapshot(row, pair.name, frame))
            if len(self._spread) > MOST_SNAPSHOTS:
                self._spread, self._stride = self._spread[::2], self._stride * 2
        for title, badness in (("fewest valid pixels", -valid_share), ("largest photometric error", error)):
            if badness > self._worst.get(title, (-math.inf,))[0]:
                self._worst[title] = badness, _snapshot(row, pair.name, frame)
        return numbers

    def snapshots(self, rows: int) -> list[tuple[Snapshot, str]]:
        """Those among the first `rows` pairs, in order, each with what sets it apart, if anything."""
        kept = {each.row: each for each in (*self._spread, *(worst for _, worst in self._worst.values()))}
        return [
            (kept[row], ", ".join(title for title, (_, worst) in self._worst.items() if worst.row == row))
            for row in sorted(kept)
            if row < rows
        ]


def _snapshot(row: int, name: str, frame: DepthFrame) -> Snapshot:
    height, width = frame.status.shape
    scale = min(_SNAPSHOT_SIDE_PX / max(height, width), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    layers = frame.depth, frame.sigma_z, frame.confidence, frame.status
    image = cv2.resize(frame.left_color, size, interpolation=cv2.INTER_LINEAR)
    return Snapshot(row, name, image, *(cv2.resize(layer, size, interpolation=cv2.INTER_NEAREST) for layer in layers))


class Table:
    """A CSV file that is written row by row."""

    def __init__(self, path: Path, header: Iterable[str]) -> None:
        self._file = path.open("w", newline="", encoding="utf-8", errors="replace")
        self._writer = csv.writer(self._file)
        self._writer.writerow(header)

    def add(self, *cells: object) -> None:
        """Write a row. NaN becomes an empty cell."""
        self._writer.writerow(map(_cell, cells))

    def close(self) -> None:
        """Close the file."""
        self._file.close()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else round(value, 6)
    # A spreadsheet would run such a name as a formula.
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
