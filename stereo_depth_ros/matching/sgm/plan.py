"""The definition of the integer search, which every device and the tests' reference follow exactly.

A cell has four taps. Each gives a byte of census bits and a byte of horizontal gradient, in both images.
The cost of a disparity is `2 * differing bits + sum of min(|gradient difference|, GRADIENT_CAP)`, smoothed over
3 x 3 cells. Four paths aggregate it in saturating bytes, and the least mean of the four wins.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...depth.cells import Grid

GRADIENT_CAP = 7
UNSEEN_COST = 52
"""The cost where the right camera sees nothing: about that of unrelated patches, so paths pass through freely."""
RIVAL_DISTANCE = 2
"""Disparities this near to the winner are not its rivals."""
REACH = 5
"""The farthest that a tap looks, in pixels."""


def _ring(dy: int, dx: int) -> list[tuple[int, int]]:
    return [(y, x) for y in (-dy, 0, dy) for x in (-dx, 0, dx) if y or x]


_KNIGHT = [(-2, -1), (-2, 1), (-1, -2), (-1, 2), (1, -2), (1, 2), (2, -1), (2, 1)]
CENSUS = np.array([_ring(2, 2), _KNIGHT, _ring(3, 1), _ring(4, 4)])
"""For each tap, the (dy, dx) of the eight pixels that it is compared with; the first is the highest bit."""

_TAPS = {
    1: [(0, -1), (0, 1), (-1, 0), (1, 0)],
    2: [(0, 0), (1, 1), (0, 1), (1, 0)],
    4: [(0, 1), (3, 2), (1, 3), (2, 0)],
}


@dataclass(frozen=True)
class Preset:
    """All that differs between presets, apart from the coefficients fitted to each."""

    step: int
    small_penalty: int  # P1
    large_penalties: tuple[int, int]  # P2 where the brightness does not change: along columns, and along rows
    band_rows: int
    warm_up_rows: int
    context_reaches: tuple[int, int, int]
    smoothing: dict[int, float]  # three passes or more: the reach in cells, and the bend in pixels that is an edge
    fills: bool  # whether sure neighbours may stand in for a doubtful match


PRESETS = {
    "fast": Preset(4, 24, (140, 110), 32, 3, (1, 3, 9), {1: 1.5, 2: 0.75, 3: 0.4}, False),
    "balanced": Preset(2, 34, (200, 140), 48, 4, (2, 6, 18), {1: 2.0, 2: 1.5, 4: 0.75}, False),
    "accurate": Preset(1, 60, (230, 190), 96, 16, (3, 10, 30), {1: 2.0, 2: 2.0, 4: 1.5, 8: 0.75}, True),
}


class Plan(NamedTuple):
    """What a search kernel needs besides the images.

    Rows are cut into bands of `band_rows`. A band's vertical paths start `warm_up_rows` outside it, so bands
    are independent. The cuts depend on the image's size and the preset alone.
    """

    band_rows: int
    warm_up_rows: int
    small_penalty: int
    large_penalties: Any  # uint8: P2 for each of the 256 steps in brightness along a column, then along a row
    taps: Any  # int64: the (dy, dx) of each tap within its cell

    @classmethod
    def of(cls, preset: Preset, grid: Grid) -> "Plan":
        """The plan for one preset and image size."""
        bands = -(-grid.rows // preset.band_rows)
        if bands > 2:
            bands = (bands + 2) // 4 * 4  # shares evenly between two or four cores
        falling = [penalty * 8 // (8 + step) for penalty in preset.large_penalties for step in range(256)]
        penalties = np.maximum(falling, preset.small_penalty)
        taps = np.array(_TAPS[preset.step], np.int64)
        return cls(-(-grid.rows // bands), preset.warm_up_rows, preset.small_penalty, penalties.astype(np.uint8), taps)
