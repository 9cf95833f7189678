"""Marking what is nearer than the search range, from a wider search of the images at a quarter of their size."""

from typing import Any, NamedTuple

from . import cells as planes
from .cells import Cells, keep, row_start, value
from .lanes import F, Lanes, formula, get, maximum, put, where
from .pixels import Match, of_cell, reject
from .status import Status

SHRINK = 4
CELL_PX = 8

# The coarse cells' spare planes hold how many full-size pixels a match lies beyond the search range, or 0.
CLOSE, NEAR_CLOSE = planes.SPARE, planes.SPARE + 1

_SURE = 0.8
# In the wider search a fence has many more aliases, so a match amid repetition must be surer. It is not ruled out,
# since any fine texture looks repetitive when its disparity lies half-way between two coarse ones.
_SURE_LOGIT, _SURE_LOGIT_AMID_REPETITION = 2.0, 4.5
_MOST_REPETITION = 0.1
_GROWTH = 2  # cells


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
    unique = value(cells, planes.WIDE + 4, at) < F(_MOST_REPETITION)
    needed = where(unique, F(_SURE_LOGIT), F(_SURE_LOGIT_AMID_REPETITION))
    sure = (value(cells, planes.LOGIT, at) > needed) & (value(cells, planes.REJECTION, at) == F(0))
    keep(cells, CLOSE, at, where(sure & (excess > F(0)) & (get(data.blocked, (row, column)) == F(0)), excess, F(0)))


@formula
def grow_close(data: tuple[Nearness, Any], row: int, column: Lanes) -> None:
    """Extend close cells, since the coarse search is unsure along an outline. The image gets their disparities."""
    nearness, disparities = data
    cells = nearness.cells
    at = column + row_start(cells.grid, row)
    excess = value(cells, CLOSE, at)
    for down in range(-_GROWTH, _GROWTH + 1):
        for across in range(-_GROWTH, _GROWTH + 1):
            excess = maximum(excess, value(cells, CLOSE, at + (down * cells.grid.pitch + across)))
    keep(cells, NEAR_CLOSE, at, excess)
    put(disparities, (row, column), excess + nearness.last)


@formula
def mark_close(data: tuple[Cells, Match], y: int, x: Lanes) -> None:
    """Mark the cells that are clearly close, and doubtful pixels near them.

    A sure match near them becomes unknown: it may be the background's, spilt over the object's outline.
    """
    cells, match = data
    at = (y, x)
    disparity = get(match.disparity, at)
    doubtful = (disparity != disparity) | (get(match.confidence, at) < F(_SURE))
    near = of_cell(cells, NEAR_CLOSE, y, x, CELL_PX)
    close = (of_cell(cells, CLOSE, y, x, CELL_PX) > F(SHRINK)) | (doubtful & (near > F(0)))
    reject(match, at, close | (near > F(SHRINK)), where(close, F(Status.TOO_CLOSE.value), F(Status.AMBIGUOUS.value)))
