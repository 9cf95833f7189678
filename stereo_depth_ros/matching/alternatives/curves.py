"""Reading a row of cost curves into the planes of `depth.cells`, at one cell a pixel."""

from typing import Any

import numpy as np

from ...compiling import kernel
from ...depth import cells as planes
from ...depth.cells import Cells, row_start
from ...depth.lanes import formula, minimum, where
from ...settings import MAX_DISPARITY_RANGE
from ..cpu.vectors import LANES, least, load, span, store
from ..cpu.winners import record
from .costs import NEVER

_STEPS = np.abs(np.arange(-MAX_DISPARITY_RANGE, MAX_DISPARITY_RANGE))
DISTANCES = _STEPS.astype(np.uint16)
"""From MAX_DISPARITY_RANGE - d on, each lane's distance from lane d."""
_NEIGHBOURS = np.where(_STEPS <= 2, NEVER, 0).astype(np.uint16)
_CLAIM_BITS = 10


@formula
def cheapest(curves: Any, start: int, lanes: int) -> Any:
    """The first lane that holds a curve's least value."""
    lowest, best = load(curves, span(start)), load(DISTANCES, span(MAX_DISPARITY_RANGE))
    for lane in range(LANES, lanes, LANES):
        cost = load(curves, span(start + lane))
        best = where(cost < lowest, load(DISTANCES, span(MAX_DISPARITY_RANGE + lane)), best)
        lowest = minimum(lowest, cost)
    return np.int64(least(where(lowest == least(lowest), best, NEVER)))


@formula
def _rival(curves: Any, start: int, lanes: int, winner: int) -> int:
    """A curve's least value more than two disparities from the winner."""
    hidden = span(MAX_DISPARITY_RANGE - winner)
    lowest = load(curves, span(start)) | load(_NEIGHBOURS, hidden)
    for lane in range(LANES, lanes, LANES):
        lowest = minimum(lowest, load(curves, span(start + lane)) | load(_NEIGHBOURS, hidden + lane))
    return least(lowest)


@formula
def _read(cells: Cells, plane: int, at: int) -> Any:
    return np.int64(load(cells.found, plane * cells.grid.size + at))


@kernel(_nrt=False)
def choose_row(cells: Cells, y: int, curves: Any, start: int, lanes: int) -> None:
    """Let the cheapest disparity of each curve win."""
    at = row_start(cells.grid, y)
    for x in range(cells.grid.width):
        record(cells, planes.WINNER, at + x, cheapest(curves, start + x * lanes, lanes))


@kernel(_nrt=False)
def read_costs_row(cells: Cells, y: int, costs: Any, start: int, lanes: int) -> None:
    """Record the costs around each winner and its rival's, also as the totals of a method that has no others."""
    first, last = row_start(cells.grid, y), cells.grid.disparities - 1
    for x in range(cells.grid.width):
        at, curve = first + x, start + x * lanes
        winner = _read(cells, planes.WINNER, at)
        cost, rival = load(costs, curve + winner), _rival(costs, curve, lanes, winner)
        # At an end of the range the one neighbour stands for both.
        record(cells, planes.COST_BELOW, at, load(costs, curve + abs(winner - 1)))
        record(cells, planes.COST_ABOVE, at, load(costs, curve + last - abs(last - winner - 1)))
        record(cells, planes.COST, at, cost)
        record(cells, planes.RIVAL_COST, at, rival)
        record(cells, planes.TOTAL, at, cost)
        record(cells, planes.RIVAL_TOTAL, at, rival)


@kernel(_nrt=False)
def check_row_from_right(cells: Cells, y: int, claims: Any) -> None:
    """Give each right pixel to the cheapest left one that matches it. `claims` holds width + disparities numbers."""
    grid, at = cells.grid, row_start(cells.grid, y)
    for x in range(len(claims)):
        store(claims, x, 1 << 30)
    for x in range(grid.width):
        winner = _read(cells, planes.WINNER, at + x)
        right = x + grid.disparities - winner
        store(claims, right, min(load(claims, right), _read(cells, planes.COST, at + x) << _CLAIM_BITS | winner))
    for x in range(grid.width):
        claim = load(claims, x + grid.disparities - _read(cells, planes.WINNER, at + x))
        record(cells, planes.RIGHT_WINNER, at + x, claim & ((1 << _CLAIM_BITS) - 1))


@kernel
def read_volume(cells: Cells, costs: Any, totals: Any, lanes: int, choose: bool, begin: int, end: int) -> None:
    """Record some rows of an optimiser's result. Its `totals` choose the winners, unless it has set them itself."""
    grid = cells.grid
    claims = np.empty(grid.width + grid.disparities, np.int32)
    for y in range(begin, end):
        at, start = row_start(grid, y), y * grid.width * lanes
        if choose:
            choose_row(cells, y, totals, start, lanes)
        read_costs_row(cells, y, costs, start, lanes)
        check_row_from_right(cells, y, claims)
        for x in range(grid.width):
            winner, curve = _read(cells, planes.WINNER, at + x), start + x * lanes
            record(cells, planes.TOTAL, at + x, load(totals, curve + winner))
            record(cells, planes.RIVAL_TOTAL, at + x, _rival(totals, curve, lanes, winner))
