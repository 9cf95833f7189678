"""The account of a run as it goes: frames.csv, skipped.csv, the report's history and the summary."""

import math
from collections import Counter

from ..depth.frame import DepthFrame
from ..drift.report import DriftReport
from .destination import Destination
from .history import COLUMNS, History, Table
from .source import UNPAIRED, Pair, Skipped, as_flags, stamp_text
from .summary import Summary

FRAMES, SKIPPED = "frames.csv", "skipped.csv"
_NAMED_IN_SUMMARY = 3
_RECENT_PAIRS = 256  # as many as a bag can give up when the disk fills


class Account:
    """Fills in `summary` and `history`."""

    def __init__(self, summary: Summary, destination: Destination) -> None:
        self.summary, self.history = summary, History(summary.expected_pairs)
        self._frames = Table(destination.path(FRAMES), ("index", "name", "stamp_s", *COLUMNS, "drift", "corrected"))
        self._skipped = Table(destination.path(SKIPPED), ("kind", "name", "reason"))
        self._names: dict[int, str] = {}
        self._rig: object = None
        self._bad_pairs: Counter[str] = Counter()
        self._monitored = 0
        self._drifted_s = math.inf
        self._drift_notes: dict[str, str] = {}

    def skipped(self, frame: Skipped) -> None:
        """Count and name a frame that gave no depth."""
        summary = self.summary
        summary.unpaired += frame.kind == UNPAIRED
        summary.unreadable += frame.kind != UNPAIRED
        if len(summary.first_skipped) < _NAMED_IN_SUMMARY:
            summary.first_skipped.append(f"{frame.name} ({frame.reason})")
        self._skipped.add(frame.kind, frame.name, frame.reason)

    def written(self, pair: Pair, frame: DepthFrame, drift: DriftReport | None, monitored: bool) -> None:
        """Count a pair whose results are on disk."""
        self.summary.pairs += 1
        self._names[self.summary.pairs] = pair.name
        self._names.pop(self.summary.pairs - _RECENT_PAIRS - 1, None)
        if pair.rig is not self._rig:
            self._rig = pair.rig
            self.summary.cameras.append(_camera(pair, frame))
        if drift and monitored:
            self._follow(pair, drift)
        numbers = self.history.add(pair, frame, drift if monitored else None)
        state = (drift.state, int(drift.corrected)) if drift else ("", "")
        self._frames.add(pair.index, pair.name, stamp_text(pair.stamp_ns), *numbers, *state)

    def finish(self, pairs: int) -> None:
        """Complete the summary for a result that holds the first `pairs` pairs."""
        summary, columns = self.summary, self.history.columns
        summary.pairs = min(pairs, len(columns["time_s"]))
        if summary.pairs:
            summary.last_pair, summary.last_time_s = self._names[summary.pairs], columns["time_s"][summary.pairs - 1]
            summary.valid_share = sum(columns["valid_share"][: summary.pairs]) / summary.pairs
        summary.notes += self._drift_notes.values()
        summary.notes += [f"in {n} of {self._monitored} checked pairs: {why}" for why, n in self._bad_pairs.items()]
        summary.notes = [as_flags(note) for note in summary.notes]

    def close(self) -> None:
        """Close the tables."""
        try:
            self._frames.close()
        finally:
            self._skipped.close()

    def _follow(self, pair: Pair, drift: DriftReport) -> None:
        self._monitored += 1
        if drift.verdict.bad:
            self._bad_pairs[drift.verdict.message] += 1
        elif drift.state == "drifted":
            self._drifted_s = min(self._drifted_s, pair.time_s)
            since = f"drift was first seen at {self._drifted_s:.1f} s. " if self.summary.expected_pairs != 1 else ""
            self._drift_notes["drifted"] = since + drift.finding
        if drift.corrected:
            self._drift_notes.setdefault("corrected", f"drift is corrected from {pair.time_s:.1f} s on")


def _camera(pair: Pair, frame: DepthFrame) -> dict[str, object]:
    """What turns the written depth or disparity into points."""
    rig, p = frame.rig, frame.rig.left.p
    return {
        "from_pair": pair.name,
        "size": list(rig.left.rect_size),
        **{name: float(p[place]) for name, place in (("fx", (0, 0)), ("fy", (1, 1)), ("cx", (0, 2)), ("cy", (1, 2)))},
        "baseline_m": rig.baseline_m,
        "disparity_offset": rig.disparity_offset,
        "rectified_from_left": rig.left.r.tolist(),
    }
