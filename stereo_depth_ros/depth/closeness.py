"""Marking what is nearer than the search range, from a wider search of the images at a quarter of their size."""

from typing import Any, NamedTuple

from . import cells as planes
from .cells import Cells, keep, row_start, value
from .filters import direction
from .lanes import F, Lanes, formula, get, maximum, put, where
from .pixels import Match, of_cell, reject
from .status import Status

SHRINK = 4
CELL_PX = 8

# The coarse cells' spare planes hold how many full-size pixels a match lies beyond the search range, or 0.
CLOSE, BESIDE_CLOSE = planes.SPARE, planes.SPARE + 1

_SURE = 0.8


class Nearness(NamedTuple):
    """The coarse search's cells, and the last disparity of the main one."""

    cells: Cells
    blocked: Any  # an image, a pixel a cell: not 0 where the robot's body or the lens's edge is
    last: F


@formula
def find_close(data: Nearness, row: int, column: Lanes) -> None:
    """Note by how much a confident coarse match lies beyond the last disparity."""
    cells = data.cells
    at = column + row_start(cells.grid, row)
    excess = (value(cells, planes.FILTERED, at) + F(cells.grid.first - planes.LIFT)) * F(SHRINK) - data.last
    sure = (value(cells, planes.CONFIDENCE, at) > F(_SURE)) & (value(cells, planes.REJECTION, at) == F(0))
    keep(cells, CLOSE, at, where(sure & (excess > F(0)) & (get(data.blocked, (row, column)) == F(0)), excess, F(0)))


@formula
def grow_close(data: tuple[Nearness, Any], row: int, column: Lanes) -> None:
    """Extend close cells by one, since the coarse search is unsure along an object's outline.

    The image gets their full-size disparities.
    """
    nearness, disparities = data
    cells = nearness.cells
    at = column + row_start(cells.grid, row)
    excess = value(cells, CLOSE, at)
    for number in range(4):
        offset = direction(cells, number, 1)
        excess = maximum(excess, maximum(value(cells, CLOSE, at + offset), value(cells, CLOSE, at - offset)))
    keep(cells, BESIDE_CLOSE, at, excess)
    put(disparities, (row, column), excess + nearness.last)


@formula
def mark_close(data: tuple[Cells, Match], y: int, x: Lanes) -> None:
    """Overrule any match in a cell that is clearly close, and a doubtful one beside it."""
    cells, match = data
    at, excess = (y, x), of_cell(cells, BESIDE_CLOSE, y, x, CELL_PX)
    disparity = get(match.disparity, at)
    doubtful = (disparity != disparity) | (get(match.confidence, at) < F(_SURE))  # noqa: PLR0124 (true for NaN)
    close = (of_cell(cells, CLOSE, y, x, CELL_PX) > F(SHRINK)) | (doubtful & (excess > F(0)))
    reject(match, at, close, F(Status.TOO_CLOSE.value))
