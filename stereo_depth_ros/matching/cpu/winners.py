"""Choosing each cell's disparity, and recording the evidence that the confidence model reads."""

from typing import Any

import numpy as np

from ...depth import cells as planes
from ...depth.cells import Cells
from ...depth.lanes import formula, minimum, put
from .scratch import Scratch, cell_start
from .vectors import LANES, average, first_lane, least, load, span, spread, store

_CLAIM_BITS = 10


@formula
def record(cells: Cells, plane: int, at: int, number: Any) -> None:
    """Write one cell of a plane of `found`."""
    store(cells.found, plane * cells.grid.size + at, number)


@formula
def _winning_lane(cells: Cells, at: int) -> int:
    return cells.grid.disparities - 1 - np.int64(load(cells.found, planes.WINNER * cells.grid.size + at))


@formula
def _regret(path: Any, index: int, floors: Any, floor: int) -> int:
    return np.int64(load(path, index)) - np.int64(load(floors, floor))


@formula
def _add_paths(scratch: Scratch, cells: Cells, start: int, down: int, up: int) -> None:
    for column in range(cells.grid.columns):
        cell, lowest = cell_start(scratch, 0, column), spread(255)
        for lane in range(0, scratch.lanes, LANES):
            at = span(cell + lane)
            across = average(load(scratch.rightward, at), load(scratch.leftward, at))
            along = average(
                load(scratch.downward, at + down * scratch.row), load(scratch.upward, at + up * scratch.row)
            )
            total = average(across, along)
            put(scratch.totals, at, total)
            lowest = minimum(lowest, total)
        record(cells, planes.TOTAL, start + column, least(lowest))


@formula
def _find_winners(scratch: Scratch, cells: Cells, start: int) -> None:
    """Of equal totals the nearest disparity wins."""
    for column in range(cells.grid.columns):
        cell, winner = cell_start(scratch, 0, column), scratch.lanes
        lowest = spread(load(cells.found, planes.TOTAL * cells.grid.size + start + column))
        for lane in range(0, scratch.lanes, LANES):
            hit = first_lane(load(scratch.totals, span(cell + lane)) == lowest)
            winner = min(winner, lane + hit + (hit & LANES) * LANES)  # a miss lands beyond every lane
        record(cells, planes.WINNER, start + column, cells.grid.disparities - 1 - winner)


@formula
def _find_rivals(scratch: Scratch, cells: Cells, start: int, cost_row: int) -> None:
    for x in range(0, scratch.line, LANES):
        put(scratch.right_rivals, span(x), spread(255))
    # Neighbouring cells update overlapping vectors of `right_rivals`, and a load that straddles a pending store
    # stalls. Cells that are taken in turn from far apart do not.
    stride = 2 * scratch.lanes // cells.grid.step
    for phase in range(stride):
        for column in range(phase, cells.grid.columns, stride):
            cell, cost_cell = cell_start(scratch, 0, column), cell_start(scratch, cost_row, column)
            window = scratch.lanes - _winning_lane(cells, start + column)
            rival_total = rival_cost = spread(255)
            for lane in range(0, scratch.lanes, LANES):
                hidden = load(scratch.window, span(window + lane))
                cost = load(scratch.costs, span(cost_cell + lane)) | hidden
                rival_total = minimum(rival_total, load(scratch.totals, span(cell + lane)) | hidden)
                rival_cost = minimum(rival_cost, cost)
                right = span(column * cells.grid.step + lane)
                put(scratch.right_rivals, right, minimum(load(scratch.right_rivals, right), cost))
            record(cells, planes.RIVAL_TOTAL, start + column, least(rival_total))
            record(cells, planes.RIVAL_COST, start + column, least(rival_cost))


@formula
def _read_curves(scratch: Scratch, cells: Cells, start: int, cost_row: int, down: int, up: int) -> None:
    columns = cells.grid.columns
    for column in range(columns):
        at = start + column
        lane = _winning_lane(cells, at)
        cost, cell = cell_start(scratch, cost_row, column) + lane, cell_start(scratch, 0, column) + lane
        record(cells, planes.COST_BELOW, at, load(scratch.costs, cost + 1))
        record(cells, planes.COST, at, load(scratch.costs, cost))
        record(cells, planes.COST_ABOVE, at, load(scratch.costs, cost - 1))
        across = _regret(scratch.rightward, cell, scratch.rightward_least, column)
        across += _regret(scratch.leftward, cell, scratch.leftward_least, column)
        along = _regret(scratch.downward, cell + down * scratch.row, scratch.downward_least, down * columns + column)
        along += _regret(scratch.upward, cell + up * scratch.row, scratch.upward_least, up * columns + column)
        record(cells, planes.ROW_REGRET, at, across)
        record(cells, planes.COLUMN_REGRET, at, along)
        record(cells, planes.RIGHT_RIVAL_COST, at, load(scratch.right_rivals, column * cells.grid.step + lane))


@formula
def _check_from_right(scratch: Scratch, cells: Cells, start: int) -> None:
    """Each cell claims the right pixels at its two ends; the least total, then the nearest disparity, gets them."""
    grid, claims = cells.grid, scratch.claims
    for x in range(0, scratch.line, LANES):
        put(claims, span(x), 1 << 30)
    for column in range(grid.columns):
        lane = _winning_lane(cells, start + column)
        claim = np.int64(load(cells.found, planes.TOTAL * grid.size + start + column)) << _CLAIM_BITS | lane
        x = column * grid.step + lane
        store(claims, x, min(load(claims, x), claim))
        store(claims, x + grid.step - 1, min(load(claims, x + grid.step - 1), claim))
    for column in range(grid.columns):
        x = column * grid.step + _winning_lane(cells, start + column)
        lane = min(load(claims, x), load(claims, x + grid.step - 1)) & ((1 << _CLAIM_BITS) - 1)
        record(cells, planes.RIGHT_WINNER, start + column, grid.disparities - 1 - lane)


@formula
def choose(scratch: Scratch, cells: Cells, start: int, cost_row: int, down: int, up: int) -> None:
    """Fill the row of `found` that begins at `start`, from the paths in slots `down` and `up` and along the row."""
    _add_paths(scratch, cells, start, down, up)
    _find_winners(scratch, cells, start)
    _find_rivals(scratch, cells, start, cost_row)
    _read_curves(scratch, cells, start, cost_row, down, up)
    _check_from_right(scratch, cells, start)
