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
REACH = 3
"""The farthest that a tap looks, in pixels."""


def _ring(dy: int, dx: int) -> list[tuple[int, int]]:
    return [(y, x) for y in (-dy, 0, dy) for x in (-dx, 0, dx) if y or x]


_KNIGHT = [(-2, -1), (-2, 1), (-1, -2), (-1, 2), (1, -2), (1, 2), (2, -1), (2, 1)]
CENSUS = np.array([_ring(2, 2), _KNIGHT, _ring(1, 3), _ring(3, 1)])
"""For each tap, the (dy, dx) of the eight pixels that it is compared with; the first is the highest bit."""

_TAPS = {
    1: [(0, 0)] * 4,
    2: [(0, 0), (1, 1), (0, 1), (1, 0)],
    4: [(0, 1), (3, 2), (1, 3), (2, 0)],
}


@dataclass(frozen=True)
class Filter:
    """One pass over the disparities, which reads the eight cells that are `reach` cells away."""

    kind: str
    reach: int
    tolerance_px: float


@dataclass(frozen=True)
class Preset:
    """All that differs between presets, apart from the coefficients fitted to each."""

    step: int
    small_penalty: int  # P1
    large_penalty: int  # P2, where the brightness does not change
    band_rows: int
    warm_up_rows: int
    context_reaches: tuple[int, int]
    filters: tuple[Filter, ...]


def _filters(votes: tuple[int, ...], smooths: dict[int, float]) -> tuple[Filter, ...]:
    return (*(Filter("vote", reach, 1.5) for reach in votes), *(Filter("smooth", *each) for each in smooths.items()))


PRESETS = {
    "fast": Preset(4, 24, 110, 32, 3, (1, 3), _filters((), {1: 1.5, 2: 1.0})),
    "balanced": Preset(2, 32, 160, 48, 6, (2, 6), _filters((), {1: 2.0, 2: 1.5, 4: 0.75})),
    "accurate": Preset(1, 50, 160, 96, 16, (4, 12), _filters((16, 8, 4, 2, 1), {1: 2.0, 2: 2.0, 4: 1.5, 8: 0.75})),
}


class Plan(NamedTuple):
    """What a search kernel needs besides the images.

    Rows are cut into bands of `band_rows`. A band's vertical paths start `warm_up_rows` outside it, so bands
    are independent. The cuts depend on the image's size and the preset alone.
    """

    band_rows: int
    warm_up_rows: int
    small_penalty: int
    large_penalties: Any  # uint8: P2 for each step in brightness between two cells
    taps: Any  # int64: the (dy, dx) of each tap within its cell

    @classmethod
    def of(cls, preset: Preset, grid: Grid) -> "Plan":
        """The plan for one preset and image size."""
        bands = -(-grid.rows // preset.band_rows)
        if bands > 2:
            bands = (bands + 2) // 4 * 4  # shares evenly between two or four cores
        penalties = np.maximum(preset.large_penalty * 12 // (12 + np.arange(256)), preset.small_penalty)
        taps = np.array(_TAPS[preset.step], np.int64)
        return cls(-(-grid.rows // bands), preset.warm_up_rows, preset.small_penalty, penalties.astype(np.uint8), taps)
