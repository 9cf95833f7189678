"""Choosing each cell's disparity, the view from the right, and the evidence that the confidence model reads."""

from typing import Any

import numpy as np
from numba import cuda

from ...depth import cells as planes
from ...depth.cells import Grid
from ...depth.lanes import formula
from ..sgm.plan import RIVAL_DISTANCE
from .instructions import WARP, least, least_in_warp, load, load_byte, mask_below, store, within
from .volumes import CHUNK, MOST_CHUNKS, WORST, Volumes, mean, place, record

CELLS_A_WARP = 8
"""A warp finds this many winners in turn, and then as many lanes record one each."""

_CLAIM_BITS = 10
_NO_CLAIM = 1 << 30


@formula
def claim(grid: Grid, total: int, disparity: int) -> int:
    """A number that is least for the least total, and of equal totals for the nearest disparity."""
    return (total << _CLAIM_BITS) + (grid.disparities - 1 - disparity)


@formula
def _claimed(grid: Grid, number: int) -> int:
    return grid.disparities - 1 - (number & (1 << _CLAIM_BITS) - 1)


@formula
def _unless_near(cost: int, disparity: int, winner: int) -> int:
    return (cost | mask_below(disparity - winner + RIVAL_DISTANCE, 2 * RIVAL_DISTANCE + 1)) & 255


@formula
def _totals(volumes: Volumes, at: int) -> int:
    paths, size = volumes.paths, volumes.costs.size
    across = mean(load(paths, at), load(paths, at + size))
    return mean(across, mean(load(paths, at + 2 * size), load(paths, at + 3 * size)))


@formula
def _compare(volumes: Volumes, cell: int, lane: int, chunks: int) -> tuple[int, int, int]:
    """A cell's claim, rival total and rival cost. Every lane must call."""
    grid, best = volumes.cells.grid, _NO_CLAIM
    totals, costs = cuda.local.array(MOST_CHUNKS, np.uint32), cuda.local.array(MOST_CHUNKS, np.uint32)
    for chunk in range(chunks):
        word, total, cost = chunk * WARP + lane, WORST, WORST
        if word < volumes.words:
            at = cell * volumes.words + word
            total, cost = _totals(volumes, at), load(volumes.costs, at)
            for byte in range(4):
                best = least(best, claim(grid, total >> 8 * byte & 255, 4 * word + byte))
        store(totals, chunk, total)
        store(costs, chunk, cost)
    best = least_in_warp(best)
    winner, rival_total, rival_cost = _claimed(grid, best), 255, 255
    for chunk in range(chunks):
        for byte in range(4):
            disparity = chunk * CHUNK + 4 * lane + byte
            rival_total = least(rival_total, _unless_near(load(totals, chunk) >> 8 * byte, disparity, winner))
            rival_cost = least(rival_cost, _unless_near(load(costs, chunk) >> 8 * byte, disparity, winner))
    return best, least_in_warp(rival_total), least_in_warp(rival_cost)


@formula
def _regret(volumes: Volumes, path: int, cell: int, winner: int) -> int:
    cell += path * volumes.brightness.size
    return load_byte(volumes.paths, cell * volumes.cells.grid.disparities + winner) - load(volumes.floors, cell)


@formula
def _cost(volumes: Volumes, cell: int, disparity: int) -> int:
    """255 beyond the range. The load has no branch around it, so that several can be in flight."""
    count = volumes.cells.grid.disparities
    return (load_byte(volumes.costs, cell * count + within(disparity, count - 1)) | ~mask_below(disparity, count)) & 255


@formula
def _record_winner(volumes: Volumes, row: int, column: int, compared: Any) -> None:
    cells, cell = volumes.cells, row * volumes.cells.grid.columns + column
    best, rival_total, rival_cost = compared
    winner = _claimed(cells.grid, best)
    below, cost, above = (
        _cost(volumes, cell, winner - 1),
        _cost(volumes, cell, winner),
        _cost(volumes, cell, winner + 1),
    )
    across = _regret(volumes, 0, cell, winner) + _regret(volumes, 1, cell, winner)
    along = _regret(volumes, 2, cell, winner) + _regret(volumes, 3, cell, winner)
    store(volumes.claims, cell, best)
    record(cells, planes.WINNER, row, column, winner)
    record(cells, planes.TOTAL, row, column, best >> _CLAIM_BITS)
    record(cells, planes.RIVAL_TOTAL, row, column, rival_total)
    record(cells, planes.RIVAL_COST, row, column, rival_cost)
    record(cells, planes.COST_BELOW, row, column, below)
    record(cells, planes.COST, row, column, cost)
    record(cells, planes.COST_ABOVE, row, column, above)
    record(cells, planes.ROW_REGRET, row, column, across)
    record(cells, planes.COLUMN_REGRET, row, column, along)


@formula
def _choose_chunks(volumes: Volumes, row: int, x: int, chunks: int) -> None:
    columns, first, lane = volumes.cells.grid.columns, x // WARP * CELLS_A_WARP, x % WARP
    count, own = min(CELLS_A_WARP, columns - first), (lane, lane, lane)
    for turn in range(count):
        compared = _compare(volumes, row * columns + first + turn, lane, chunks)
        own = compared if turn == lane else own
    if lane < count:
        _record_winner(volumes, row, first + lane, own)


@formula
def choose(volumes: Volumes, row: int, x: int) -> None:
    """Record all that a cell's own costs and paths say. Constant counts unroll the loops, as in `paths.walk`."""
    if volumes.cells.grid.disparities <= CHUNK:
        _choose_chunks(volumes, row, x, 1)
    elif volumes.cells.grid.disparities <= 2 * CHUNK:
        _choose_chunks(volumes, row, x, 2)
    else:
        _choose_chunks(volumes, row, x, MOST_CHUNKS)


@formula
def look_from_right(volumes: Volumes, row: int, at: int) -> None:
    """Find the best claim on a place and its best rival. A warp reads the same cells, at neighbouring disparities."""
    grid, best, rival = volumes.cells.grid, _NO_CLAIM, 255
    first = at - at % WARP
    begin = max(first - grid.disparities + 1, 0) // grid.step
    for column in range(begin, min((first + WARP - 1) // grid.step + 1, grid.columns)):
        cell, disparity = row * grid.columns + column, place(grid, column, at)
        number = load(volumes.claims, cell)
        winner = _claimed(grid, number)
        claims = mask_below(winner - disparity, 1) | mask_below(winner - disparity - grid.step + 1, 1)
        best = least(best, number | _NO_CLAIM & ~claims)
        rival = least(rival, _unless_near(_cost(volumes, cell, disparity), disparity, winner))
    store(volumes.right_claims, row * volumes.right_claims.shape[1] + at, best)
    store(volumes.right_rivals, row * volumes.right_claims.shape[1] + at, rival)


@formula
def check_from_right(volumes: Volumes, row: int, column: int) -> None:
    """Record who won the right pixels at a cell's two ends, and the rival for the first."""
    cells, grid = volumes.cells, volumes.cells.grid
    winner = _claimed(grid, load(volumes.claims, row * grid.columns + column))
    at = row * volumes.right_claims.shape[1] + place(grid, column, winner)
    best = least(load(volumes.right_claims, at), load(volumes.right_claims, at + grid.step - 1))
    record(cells, planes.RIGHT_WINNER, row, column, _claimed(grid, best))
    record(cells, planes.RIGHT_RIVAL_COST, row, column, load(volumes.right_rivals, at))
