"""The grid of cells that SGM works on, and the planes in which its stages hand on their results.

A cell is a square of 1, 2 or 4 pixels a side. Every plane has a margin of zeros, so that formulas read
neighbours without testing for the image's edge. Planes lie one after another in two flat arrays.
"""

from typing import Any, NamedTuple

import numpy as np

from .lanes import Lanes, formula, get, put
from .memory import aligned

MARGIN = 32
"""Cells of margin: the farthest that a formula may reach, and the multiple to which rows are padded."""

# Planes of `Cells.found`, which the integer search fills. A "total" is the mean of the four paths' costs,
# a "cost" is not aggregated, and a "rival" is the least value away from the winner.
WINNER = 0  # disparity, counted from the first one searched
TOTAL = 1
RIVAL_TOTAL = 2
COST_BELOW, COST, COST_ABOVE = 3, 4, 5  # at the winner - 1, the winner and the winner + 1
RIVAL_COST = 6
ROW_REGRET, COLUMN_REGRET = 7, 8  # by how much the two paths along a row, or a column, prefer another disparity
RIGHT_WINNER = 9  # the WINNER of the cheapest cell that claims the same right pixels
RIGHT_RIVAL_COST = 10  # the least cost of the same right pixel for a cell that went elsewhere
BRIGHTNESS = 11
TEXTURE = 12
INSIDE = 13  # 1 in the image, 0 in the margin
FOUND_PLANES = 14

# Planes of `Cells.values`. Disparities count from LIFT, so that 0 marks the margin, and each is followed by a
# plane of its trust, from 0 to 1. Filters lead from MEASURED to FILTERED, by way of SPARE.
MEASURED, SPARE, FILTERED = 0, 2, 4
LOGIT, LOG_SIGMA = 6, 7  # the rating of FILTERED, before the review
ANCHOR = 8  # of a sure cell, 256 * its disparity in sixteenths + its brightness, so that one load gives both; else 0
SLOPE_X, SLOPE_Y = 9, 10
REJECTION = 11  # the Status of the check that a cell failed, or 0
DOUBT = 12  # the Status to give if confidence is too low
CONTEXT_PLANES = 5
LOCAL, NEAR, WIDE, VALUE_PLANES = range(13, 13 + 4 * CONTEXT_PLANES, CONTEXT_PLANES)  # evidence, and its means
# These take the place of planes that have served their turn.
VAST = LOCAL
CONFIDENCE, SIGMA = SPARE, SPARE + 1
LIFT = 2


class Grid(NamedTuple):
    """The geometry of one search."""

    height: int  # pixels
    width: int
    step: int  # pixels along a cell's side
    rows: int  # cells
    columns: int
    pitch: int  # elements from a cell to the one below it
    size: int  # elements in a plane
    first: int  # the first disparity searched
    disparities: int

    @classmethod
    def covering(cls, shape: tuple[int, int], step: int, search: range) -> "Grid":
        """The grid over an image of this shape."""
        rows, columns = (-(-side // step) for side in shape)
        pitch = -(-columns // MARGIN) * MARGIN + MARGIN
        size = ((rows + 2 * MARGIN + 1) * pitch + MARGIN) | MARGIN  # an odd multiple spreads planes over cache sets
        return cls(*shape, step, rows, columns, pitch, size, search.start, len(search))


class Cells(NamedTuple):
    """A grid with its planes, on some device."""

    grid: Grid
    found: Any  # uint16
    values: Any  # float32

    @classmethod
    def blank(cls, grid: Grid) -> "Cells":
        """Planes in the host's memory, with nothing but INSIDE filled."""
        found = aligned(FOUND_PLANES * grid.size, np.uint16)
        without_margins(grid, found)[INSIDE] = 1
        return cls(grid, found, aligned(VALUE_PLANES * grid.size, np.float32))


@formula
def row_start(grid: Grid, row: Lanes) -> Lanes:
    """The index in a plane of a row's first cell."""
    return (row + MARGIN) * grid.pitch + MARGIN


@formula
def found(cells: Cells, plane: int, at: Lanes) -> Lanes:
    """Read what the search found."""
    return get(cells.found, at + plane * cells.grid.size)


@formula
def value(cells: Cells, plane: int, at: Lanes) -> Lanes:
    """Read what an earlier formula worked out."""
    return get(cells.values, at + plane * cells.grid.size)


@formula
def keep(cells: Cells, plane: int, at: Lanes, new: Lanes) -> None:
    """Write a value for later formulas, leaving the margin at zero."""
    put(cells.values, at + plane * cells.grid.size, new * found(cells, INSIDE, at))


def without_margins(grid: Grid, planes: Any) -> Any:
    """A view of a flat NumPy array of planes, indexed by plane, row and column."""
    start = row_start(grid, 0)
    rows = planes.reshape(-1, grid.size)[:, start : start + grid.rows * grid.pitch]
    return rows.reshape(-1, grid.rows, grid.pitch)[..., : grid.columns]
