"""A cell's confidence and sigma, and the checks that reject it outright."""

from typing import NamedTuple

from . import cells as planes
from .cells import Cells, found, keep, row_start, value
from .evidence import Weighing, own_features
from .filters import direction
from .lanes import F, Lanes, clamp, floor, formula, maximum, minimum, sqrt, where
from .network import evaluate
from .status import Status

_SURE_LOGIT = 1.2


class Checks(NamedTuple):
    """The settings of the same names, with the checks that are off made too lax to fail."""

    cells: Cells
    uniqueness: F
    disp12_max_diff: F


@formula
def screen(data: Checks, row: int, column: Lanes) -> None:
    """Apply the uniqueness and left-right checks."""
    cells = data.cells
    at = column + row_start(cells.grid, row)
    ambiguous = found(cells, planes.RIVAL_TOTAL, at) <= found(cells, planes.TOTAL, at) * (F(1) + data.uniqueness)
    occluded = abs(found(cells, planes.RIGHT_WINNER, at) - found(cells, planes.WINNER, at)) > data.disp12_max_diff
    rejection = where(occluded, F(Status.OCCLUDED.value), F(0))
    keep(cells, planes.REJECTION, at, where(ambiguous, F(Status.AMBIGUOUS.value), rejection))


@formula
def _rise(cells: Cells, plane: int, at: Lanes, own: Lanes) -> Lanes:
    """How much nearer a neighbour is than `own`; 0 in the margin."""
    other = value(cells, plane, at)
    return where(other > F(0), other - own, F(0))


@formula
def _relief(cells: Cells, at: Lanes, reach: int) -> tuple[Lanes, Lanes, Lanes]:
    """How far the neighbours stand out, how far they fall back, and how much the measured surface bends."""
    own = value(cells, planes.FILTERED, at)
    nearer = farther = bend = own * F(0)
    for number in range(4):
        offset = direction(cells, number, reach)
        a, b = _rise(cells, planes.MEASURED, at + offset, own), _rise(cells, planes.MEASURED, at - offset, own)
        nearer, farther = maximum(nearer, maximum(a, b)), minimum(farther, minimum(a, b))
        bend += minimum(abs(a + b), F(2))
    return minimum(nearer, F(5)), maximum(farther, F(-5)), bend


@formula
def _pit(cells: Cells, at: Lanes, reach: int) -> Lanes:
    """How far a cell lies behind both of two opposite neighbours. A reflection looks like a hole in its surface."""
    own = value(cells, planes.FILTERED, at)
    depth = own * F(0)
    for number in range(4):
        offset = direction(cells, number, reach)
        rim = minimum(value(cells, planes.FILTERED, at + offset), value(cells, planes.FILTERED, at - offset))
        depth += clamp(rim - own, F(0), F(6))
    return depth


@formula
def _slope(cells: Cells, at: Lanes, offset: int) -> Lanes:
    """Disparity a pixel, from the gentler side, and level at a ridge or an edge."""
    own = value(cells, planes.FILTERED, at)
    a, b = _rise(cells, planes.FILTERED, at + offset, own), F(0) - _rise(cells, planes.FILTERED, at - offset, own)
    slope = where(a * b > F(0), where(abs(a) < abs(b), a, b), F(0)) * (F(1) / F(cells.grid.step))
    return where(abs(slope) < F(1), slope, F(0))


@formula
def context(cells: Cells, first: int, at: Lanes) -> tuple[Lanes, ...]:
    """Trust, margin over rivals, cost, texture and repetition, from the planes that begin at `first`."""
    return (
        value(cells, first, at),
        value(cells, first + 1, at),
        value(cells, first + 2, at),
        value(cells, first + 3, at),
        value(cells, first + 4, at),
    )


@formula
def all_features(cells: Cells, at: Lanes, column: Lanes) -> tuple[Lanes, ...]:
    """A cell's own evidence, and what its surroundings add."""
    moved = value(cells, planes.FILTERED, at) - value(cells, planes.MEASURED, at)
    filtering = (
        value(cells, planes.MEASURED + 1, at),
        value(cells, planes.FILTERED + 1, at),
        sqrt(minimum(abs(moved), F(4))),
    )
    around = context(cells, planes.NEAR, at) + context(cells, planes.WIDE, at) + context(cells, planes.VAST, at)
    relief = _relief(cells, at, 1) + _relief(cells, at, 3) + _relief(cells, at, 12)
    pits = _pit(cells, at, 6), _pit(cells, at, 14), _pit(cells, at, 30)
    return own_features(cells, at, column) + filtering + around + relief + pits


@formula
def rate(data: Weighing, row: int, column: Lanes) -> None:
    """Write a cell's rating and slopes, and make it an anchor for its neighbours if it is sure."""
    cells = data.cells
    at = column + row_start(cells.grid, row)
    logit, log_sigma = evaluate(all_features(cells, at, column), data.weights)
    anchor = floor(value(cells, planes.FILTERED, at) * F(16) + F(0.5)) * F(256) + found(cells, planes.BRIGHTNESS, at)
    keep(cells, planes.LOGIT, at, logit)
    keep(cells, planes.LOG_SIGMA, at, log_sigma)
    keep(cells, planes.ANCHOR, at, where(logit > F(_SURE_LOGIT), anchor, F(0)))
    keep(cells, planes.SLOPE_X, at, _slope(cells, at, 1))
    keep(cells, planes.SLOPE_Y, at, _slope(cells, at, cells.grid.pitch))
