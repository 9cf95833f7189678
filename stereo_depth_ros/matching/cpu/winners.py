"""Choosing each cell's disparity, and recording the evidence that the confidence model reads."""

from typing import Any

import numpy as np

from ...depth import cells as planes
from ...depth.cells import Cells
from ...depth.lanes import formula, minimum, put
from .scratch import TILE, Scratch, cell_start
from .vectors import LANES, average, first_lane, least, load, next_vector, span, spread, store

_CLAIM_BITS = 10


@formula
def record(cells: Cells, plane: int, at: int, number: Any) -> None:
    """Write one cell of a plane of `found`."""
    store(cells.found, plane * cells.grid.size + at, number)


@formula
def _winning_lane(cells: Cells, at: int) -> Any:
    return cells.grid.disparities - 1 - np.int64(load(cells.found, planes.WINNER * cells.grid.size + at))


@formula
def _regret(path: Any, index: int, floors: Any, floor: int) -> Any:
    return np.int64(load(path, index)) - np.int64(load(floors, floor))


@formula
def _add_paths(scratch: Scratch, cells: Cells, start: int, columns: Any, down: int, up: int) -> None:
    for column in columns:
        cell, total_cell, lowest = cell_start(scratch, 0, column), cell_start(scratch, 0, column % TILE), spread(255)
        lane = 0
        while lane < scratch.lanes:
            at = span(cell + lane)
            across = average(load(scratch.rightward, at), load(scratch.leftward, at))
            downward, upward = (
                load(scratch.downward, at + down * scratch.row),
                load(scratch.upward, at + up * scratch.row),
            )
            total = average(across, average(downward, upward))
            put(scratch.totals, span(total_cell + lane), total)
            lowest = minimum(lowest, total)
            lane = next_vector(lane)
        record(cells, planes.TOTAL, start + column, least(lowest))


@formula
def _find_winners(scratch: Scratch, cells: Cells, start: int, columns: Any) -> None:
    """Of equal totals the nearest disparity wins."""
    for column in columns:
        cell, winner = cell_start(scratch, 0, column % TILE), 0
        lowest = spread(load(cells.found, planes.TOTAL * cells.grid.size + start + column))
        done = 0
        while done < scratch.lanes:
            done = next_vector(done)
            lane = scratch.lanes - done
            hit = first_lane(load(scratch.totals, span(cell + lane)) == lowest)
            winner = lane + hit if hit < LANES else winner
        record(cells, planes.WINNER, start + column, cells.grid.disparities - 1 - winner)


@formula
def _find_rivals(scratch: Scratch, cells: Cells, start: int, columns: Any, cost_row: int) -> None:
    for column in columns:
        cell, cost_cell = cell_start(scratch, 0, column % TILE), cell_start(scratch, cost_row, column)
        window = scratch.lanes - _winning_lane(cells, start + column)
        # Neighbouring cells overlap in the right row, and a load that straddles a pending store stalls.
        # So each offset within a vector has a line of its own, in which every access is aligned.
        x = column * cells.grid.step
        right = (x & (LANES - 1)) * scratch.line + (x & -LANES) + LANES
        rival_total = rival_cost = spread(255)
        lane = 0
        while lane < scratch.lanes:
            hidden = load(scratch.window, span(window + lane))
            cost = load(scratch.costs, span(cost_cell + lane)) | hidden
            rival_total = minimum(rival_total, load(scratch.totals, span(cell + lane)) | hidden)
            rival_cost = minimum(rival_cost, cost)
            put(scratch.rival_lines, span(right + lane), minimum(load(scratch.rival_lines, span(right + lane)), cost))
            lane = next_vector(lane)
        record(cells, planes.RIVAL_TOTAL, start + column, least(rival_total))
        record(cells, planes.RIVAL_COST, start + column, least(rival_cost))


@formula
def _read_curves(scratch: Scratch, cells: Cells, start: int, columns: Any, cost_row: int) -> None:
    for column in columns:
        cost = cell_start(scratch, cost_row, column) + _winning_lane(cells, start + column)
        record(cells, planes.COST_BELOW, start + column, load(scratch.costs, cost + 1))
        record(cells, planes.COST, start + column, load(scratch.costs, cost))
        record(cells, planes.COST_ABOVE, start + column, load(scratch.costs, cost - 1))


@formula
def _read_regrets(scratch: Scratch, cells: Cells, start: int, columns: Any, down: int, up: int) -> None:
    count = cells.grid.columns
    for column in columns:
        cell = cell_start(scratch, 0, column) + _winning_lane(cells, start + column)
        across = _regret(scratch.rightward, cell, scratch.rightward_least, column)
        across += _regret(scratch.leftward, cell, scratch.leftward_least, column)
        record(cells, planes.ROW_REGRET, start + column, across)
    for column in columns:
        cell = cell_start(scratch, 0, column) + _winning_lane(cells, start + column)
        along = _regret(scratch.downward, cell + down * scratch.row, scratch.downward_least, down * count + column)
        along += _regret(scratch.upward, cell + up * scratch.row, scratch.upward_least, up * count + column)
        record(cells, planes.COLUMN_REGRET, start + column, along)


@formula
def choose(scratch: Scratch, cells: Cells, start: int, columns: Any, cost_row: int, down: int, up: int) -> None:
    """Decide one tile of the row that begins at `start`, from the paths in slots `down` and `up` and along the row."""
    _add_paths(scratch, cells, start, columns, down, up)
    _find_winners(scratch, cells, start, columns)
    _find_rivals(scratch, cells, start, columns, cost_row)
    _read_curves(scratch, cells, start, columns, cost_row)
    _read_regrets(scratch, cells, start, columns, down, up)


@formula
def _merge_rival_lines(scratch: Scratch, step: int) -> None:
    """Shift the lines into place, take their least, and leave them clear for the next row."""
    for x in range(0, scratch.line - LANES, LANES):
        lowest = spread(255)
        for offset in range(0, LANES, step):
            lowest = minimum(lowest, load(scratch.rival_lines, span(offset * scratch.line + x + LANES - offset)))
        put(scratch.right_rivals, span(x), lowest)
    for offset in range(0, LANES, step):
        for x in range(0, scratch.line, LANES):
            put(scratch.rival_lines, span(offset * scratch.line + x), spread(255))


@formula
def view_from_right(scratch: Scratch, cells: Cells, start: int) -> None:
    """Finish a row. Each cell claims the right pixels at its ends; the least total, then the nearest, gets them."""
    grid, claims = cells.grid, scratch.claims
    _merge_rival_lines(scratch, grid.step)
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
        record(cells, planes.RIGHT_RIVAL_COST, start + column, load(scratch.right_rivals, x))
