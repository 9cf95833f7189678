"""The integer search of one band of rows: up through it for costs, then down through it for winners."""

from typing import Any

from ...compiling import kernel
from ...depth import cells as planes
from ...depth.cells import Cells, row_start
from ...depth.lanes import formula
from ..sgm.plan import REACH, Plan
from .costs import add_cost_row, copy_rows, describe, summarise
from .paths import along_columns, along_rows
from .scratch import TILE, Scratch
from .vectors import align_stack, load, store
from .winners import choose, record, view_from_right


@formula
def _describe_row(scratch: Scratch, cells: Cells, plan: Plan, row: int, rows: Any) -> None:
    """Describe a row of cells, or the nearest one in the image."""
    grid, (top, begin, end, _) = cells.grid, rows
    y = (min(max(row, 0), grid.rows - 1) - top + 1) * grid.step
    describe(scratch.left, y, grid.columns * grid.step, plan, scratch.line, scratch.left_taps)
    describe(scratch.right, y, grid.columns * grid.step + scratch.lanes, plan, scratch.line, scratch.right_taps)
    if row < top:
        return
    summarise(scratch, y, grid.columns * grid.step, plan)
    for column in range(grid.columns):
        level = load(scratch.left_taps, 8 * scratch.line + column * grid.step)
        store(scratch.brightness, (row - top) * grid.columns + column, level)
        if begin <= row < end:
            at = row_start(grid, row) + column
            record(cells, planes.BRIGHTNESS, at, level)
            record(cells, planes.TEXTURE, at, load(scratch.left_taps, 9 * scratch.line + column * grid.step))


@formula
def _upward_slot(plan: Plan, row: int, begin: int, end: int) -> int:
    return row - begin if row < end else plan.band_rows + (row & 1)


@formula
def _sweep_up(scratch: Scratch, cells: Cells, plan: Plan, rows: Any) -> None:
    top, begin, end, bottom = rows
    for row in range(bottom + 1, top - 1, -1):
        _describe_row(scratch, cells, plan, row - 1, rows)
        cost_row = min(row, end) - top
        add_cost_row(scratch, cells.grid, cost_row)
        if begin <= row < bottom:
            slots = _upward_slot(plan, row + 1, begin, end), _upward_slot(plan, row, begin, end)
            between = min(row + 1, bottom - 1) - top, row - top
            columns = range(scratch.columns)
            along_columns(scratch, plan, scratch.upward, scratch.upward_least, columns, slots, cost_row, between)


@formula
def _sweep_down(scratch: Scratch, cells: Cells, plan: Plan, rows: Any) -> None:
    top, begin, end, _ = rows
    for row in range(end - top):
        slots, between = (1 - (row & 1), row & 1), (max(row - 1, 0), row)
        start, decides = row_start(cells.grid, top + row), top + row >= begin
        if decides:
            along_rows(scratch, plan, row, top + row - begin)
        for first in range(0, scratch.columns, TILE):
            tile = range(first, min(first + TILE, scratch.columns))
            along_columns(scratch, plan, scratch.downward, scratch.downward_least, tile, slots, row, between)
            if decides:
                choose(scratch, cells, start, tile, row, row & 1, top + row - begin)
        if decides:
            view_from_right(scratch, cells, start)


@kernel(_nrt=False)
def search_band(left: Any, right: Any, cells: Cells, plan: Plan, scratch: Scratch, begin: int) -> None:
    """Fill the planes of `found` for the band whose first row is `begin`."""
    align_stack()
    grid = cells.grid
    end = min(begin + plan.band_rows, grid.rows)
    top, bottom = max(begin - plan.warm_up_rows, 0), min(end + plan.warm_up_rows, grid.rows)
    y, count = (top - 1) * grid.step - REACH, (bottom - top + 2) * grid.step + 2 * REACH
    copy_rows(left, y, count, REACH, scratch.left, scratch.line)
    copy_rows(right, y, count, REACH + grid.first + grid.disparities - 1, scratch.right, scratch.line)
    _sweep_up(scratch, cells, plan, (top, begin, end, bottom))
    _sweep_down(scratch, cells, plan, (top, begin, end, bottom))
