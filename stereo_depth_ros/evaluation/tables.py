"""Scores as tables, for the terminal and the report alike, and as JSON."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

from ..settings import Settings
from .costmap import RANGE_M, DriveScore
from .metrics import DEPTH_CAP_M, REMOVED_SHARES, SIGMA_MULTIPLES, Score
from .scoring import SetResult

# Each figure's heading, decimals and meaning.
COLUMNS = {
    "density": ("density", 1, "Per cent of the pixels that both cameras see which get a disparity."),
    "recall": ("recall", 1, "Per cent of those pixels whose disparity is within 2 px."),
    **{
        f"bad_{limit}": (f"bad-{limit}", 2, f"Per cent of the given disparities that are off by more than {limit} px.")
        for limit in ("0.5", "1", "2", "3")
    },
    "d1": ("D1", 2, "Per cent of the given disparities that are off by more than 3 px and 5%."),
    "epe_px": ("EPE px", 3, "Mean error of the given disparities."),
    "abs_rel": ("AbsRel", 4, f"Mean depth error as a share of the true depth, up to {DEPTH_CAP_M:g} m."),
    "rmse_m": ("RMSE m", 3, "Root mean square of the depth error."),
    "log_rmse": ("logRMSE", 3, "Root mean square of the error of the depth's logarithm."),
    "confidence_error": ("ECE", 1, "Mean gap between confidence and the per cent that are right, in ten bins."),
    "ause": ("AUSE", 2, "Mean gap between the sparsification curve of bad-2 by confidence and the optimum."),
    "in_1_sigma": ("1σ", 1, "Per cent of the errors within one sigma. 68 is honest."),
    "in_3_sigma": ("3σ", 1, "Per cent of the errors within three sigma."),
    "time_ms": ("ms", 1, "Time for one pair."),
}
_REGION_FIGURES = "published_of_all", "wrong_of_all", "recall"


@dataclass(frozen=True)
class Table:
    """A title, and rows of text under a header."""

    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        """Aligned, so that it reads in a terminal too."""
        first, *widths = (max(map(len, column)) for column in zip(self.header, *self.rows, strict=True))
        lines = [
            "| " + " | ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) + " |"
            for row in (self.header, *self.rows)
        ]
        rule = "|" + "|".join(["-" * (first + 2), *("-" * (width + 1) + ":" for width in widths)]) + "|"
        return "\n".join([self.title, "", lines[0], rule, *lines[1:], ""])


def score_table(title: str, scores: dict[str, Score]) -> Table:
    """One row a method."""
    rows = [[name, *(_cell(each, key, COLUMNS[key][1]) for key in COLUMNS)] for name, each in scores.items()]
    return Table(title, ["method", *(heading for heading, _, _ in COLUMNS.values())], rows)


def set_table(result: SetResult) -> Table:
    """The means of a data set, or one row for each failure scene."""
    if not result.by_region:
        count = len(result.scenes)
        return score_table(f"{result.name}: mean of {count} scene{'s' * (count > 1)}", result.means)
    rows = [[scene.name, *map(_region_cell, scene.scores.values())] for scene in result.scenes]
    title = f"{result.name}: per cent of each scene's region that is published / wrong / recalled"
    return Table(title, ["scene", *result.scenes[0].scores], rows)


def drive_table(scores: dict[str, DriveScore]) -> Table:
    """One row a method."""
    header = [
        "method",
        "obstacle cells marked",
        "with glimpsed ones",
        "frames with a false mark",
        "floor cells cleared",
        "rays into obstacles",
    ]
    rows = [
        [
            name,
            _share(each.marked_cells, each.obstacle_cells),
            _share(each.marked_cells + each.marked_glimpsed_cells, each.obstacle_cells + each.glimpsed_cells),
            f"{each.frames_with_false_marks} of {each.frames}",
            _share(each.cleared_cells, each.floor_cells),
            f"{each.rays_through_obstacles} of {each.rays}",
        ]
        for name, each in scores.items()
    ]
    return Table(f"generated drive: visible cells within {RANGE_M:g} m", header, rows)


def as_json(results: list[SetResult], drives: dict[str, DriveScore], settings: dict[str, Settings]) -> bytes:
    """Every figure and curve. A figure that could not be measured is null."""
    document = {
        "version": 1,
        "settings": {name: asdict(each) for name, each in settings.items()},
        "removed_shares": REMOVED_SHARES.round(6).tolist(),
        "sigma_multiples": SIGMA_MULTIPLES.tolist(),
        "sets": [
            {
                "name": result.name,
                "mean": _plain(result.means),
                "scenes": [
                    {"name": scene.name, "disparity_range": scene.disparity_range, "methods": _plain(scene.scores)}
                    for scene in result.scenes
                ],
            }
            for result in results
        ],
        "drive": {name: asdict(each) for name, each in drives.items()},
    }
    return json.dumps(document, indent=1, allow_nan=False).encode()


def _plain(scores: dict[str, Score]) -> dict[str, Any]:
    return {
        name: {key: round(value, 6) if math.isfinite(value) else None for key, value in each.figures.items()}
        | {key: curve.round(6).tolist() for key, curve in each.curves.items()}
        for name, each in scores.items()
    }


def _cell(score: Score, key: str, decimals: int) -> str:
    value = score.figures.get(key, math.nan)
    return f"{value:.{decimals}f}" if math.isfinite(value) else "-"


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _region_cell(score: Score) -> str:
    close = f" ({_cell(score, 'too_close', 1)} too close)" if score.figures.get("too_close", 0) >= 0.05 else ""
    return " / ".join(_cell(score, key, 1) for key in _REGION_FIGURES) + close
