"""The working memory of one thread's search.

A cell's disparities lie side by side, from the last to the first, so that lane `k` of the cell in column `c` is
position `c * step + k` of a right row. They are padded to whole vectors and followed by one vector of 255,
which stands for the disparities just outside the range.
"""

from typing import Any, NamedTuple

import numpy as np

from ...depth.cells import Grid
from ...depth.lanes import formula
from ...depth.memory import aligned
from ..sgm.plan import REACH, RIVAL_DISTANCE, Plan
from .vectors import LANES

TILE = 16
"""Cells that go through the last steps together, so that their paths stay in the first-level cache."""
AHEAD = 1024
"""Bytes before its writing at which a row is prefetched."""


class Scratch(NamedTuple):
    """Flat byte arrays, unless said otherwise. A row of costs has `row` elements and a row of pixels `line`."""

    columns: int
    lanes: int  # disparities, padded
    row: int
    line: int
    left: Any  # the band's pixels, with the image's edges repeated
    right: Any
    left_taps: Any  # one row of descriptors, as eight lines; on the left, brightness and texture follow
    right_taps: Any
    brightness: Any  # of each cell in the band and its warm-up rows
    unseen: Any  # 255 at the positions of a right row that lie outside the image
    padding: Any  # 255 in the lanes past the range
    window: Any  # 255 around element `lanes`, to hide a winner from the search for its rival
    recent: Any  # the smoothing's memory: two cells, then two rows
    costs: Any  # rows of the band and of its upper warm-up, and a spare one
    upward: Any  # rows of the band, and two that the warm-up uses in turn
    downward: Any  # two rows, used in turn
    rightward: Any
    leftward: Any
    upward_least: Any  # each path's least cost, a cell
    downward_least: Any
    rightward_least: Any
    leftward_least: Any
    totals: Any  # one tile
    rival_lines: Any
    right_rivals: Any
    claims: Any  # int32

    @classmethod
    def allocate(cls, grid: Grid, plan: Plan) -> "Scratch":
        """Memory for one band at a time."""
        lanes = _whole_vectors(grid.disparities)
        row = grid.columns * (lanes + LANES) + LANES
        line = _whole_vectors(grid.columns * grid.step + lanes) + LANES
        rows = plan.band_rows + 2 * plan.warm_up_rows + 2
        pixels = (rows * grid.step + 2 * REACH + 1) * line
        right_x = np.arange(line) - (grid.first + grid.disparities - 1)
        masks = (
            (right_x < 0) | (right_x >= grid.width),
            np.arange(lanes) >= grid.disparities,
            np.abs(np.arange(2 * lanes) - lanes) <= RIVAL_DISTANCE,
        )
        path_rows = plan.band_rows + 2, 2, 1, 1
        arrays: tuple[Any, ...] = (
            *map(_aligned, (pixels, pixels, 10 * line, 8 * line, rows * grid.columns)),
            *(mask * np.uint8(255) for mask in masks),
            _aligned(2 * lanes + 2 * row),
            _aligned((plan.band_rows + plan.warm_up_rows + 1) * row),
            *(_aligned(count * row) for count in path_rows),
            *(_aligned(count * grid.columns) for count in path_rows),
            _aligned(TILE * (lanes + LANES) + LANES),
            _aligned(LANES * line),
            _aligned(line),
            np.empty(line, np.int32),
        )
        return cls(grid.columns, lanes, row, line, *arrays)

    @property
    def bytes(self) -> int:
        """The memory that this takes."""
        return sum(part.nbytes for part in self if isinstance(part, np.ndarray))


def _whole_vectors(count: int) -> int:
    return -(-count // LANES) * LANES


def _aligned(count: int) -> Any:
    """`count` bytes of 255 that start on a cache line."""
    array = aligned(count, np.uint8)
    array[:] = 255
    return array


@formula
def cell_start(scratch: Scratch, row: int, column: int) -> int:
    """Where a cell's first lane is, in an array of rows of costs."""
    return row * scratch.row + column * (scratch.lanes + LANES) + LANES
