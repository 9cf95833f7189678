"""Semi-global aggregation along four paths, a row of cells at a time."""

from typing import Any

import numpy as np

from ...depth.cells import Grid
from ...depth.lanes import formula, minimum, put
from ..sgm.plan import Plan
from .scratch import Scratch, cell_start
from .vectors import LANES, add_saturating, least, load, span, spread, store


@formula
def _large_penalty(scratch: Scratch, plan: Plan, a: int, b: int, table: int) -> Any:
    """P2 between two cells: smaller across an edge, where depth is more likely to jump."""
    step = np.int64(load(scratch.brightness, a)) - np.int64(load(scratch.brightness, b))
    return load(plan.large_penalties, 256 * table + abs(step))


@formula
def _advance(scratch: Scratch, path: Any, source: int, target: int, cost: int, floor: Any, p1: Any, p2: Any) -> Any:
    """Extend a path from one cell, whose least cost is `floor`, to the next. Returns the new least cost.

    A `p2` of 0 starts the path afresh, whatever the source holds.
    """
    small, large, low, lowest = spread(p1), spread(p2), spread(floor), spread(255)
    for lane in range(0, scratch.lanes, LANES):
        at = span(source + lane)
        beside = add_saturating(minimum(load(path, at - 1), load(path, at + 1)), small)
        penalty = minimum(minimum(load(path, at), beside) - low, large)
        extended = add_saturating(load(scratch.costs, span(cost + lane)), penalty)
        put(path, span(target + lane), extended)
        lowest = minimum(lowest, extended)
    return least(lowest)


@formula
def along_columns(
    scratch: Scratch, plan: Plan, path: Any, floors: Any, columns: Any, slots: Any, cost_row: int, rows: Any
) -> None:
    """Extend a vertical path between two `slots` of its array and two `rows` of brightness; equal rows start it."""
    count = scratch.columns
    for column in columns:
        p2 = _large_penalty(scratch, plan, rows[0] * count + column, rows[1] * count + column, 0)
        source, target = cell_start(scratch, slots[0], column), cell_start(scratch, slots[1], column)
        cost, floor = cell_start(scratch, cost_row, column), load(floors, slots[0] * count + column)
        floor = _advance(scratch, path, source, target, cost, floor, plan.small_penalty, p2 * (rows[0] != rows[1]))
        store(floors, slots[1] * count + column, floor)


@formula
def _along_row(scratch: Scratch, plan: Plan, path: Any, floors: Any, columns: Any, cost_row: int, bright: int) -> None:
    before, column = columns
    p2 = _large_penalty(scratch, plan, bright + before, bright + column, 1) * (before != column)
    source, target = cell_start(scratch, 0, before), cell_start(scratch, 0, column)
    cost = cell_start(scratch, cost_row, column)
    store(floors, column, _advance(scratch, path, source, target, cost, load(floors, before), plan.small_penalty, p2))


@formula
def along_rows(scratch: Scratch, grid: Grid, plan: Plan, row: int) -> None:
    """Run both horizontal paths. They share a loop, so that each hides the other's latency."""
    last, bright = grid.columns - 1, row * grid.columns
    for column in range(grid.columns):
        before = max(column - 1, 0)
        _along_row(scratch, plan, scratch.rightward, scratch.rightward_least, (before, column), row, bright)
        _along_row(scratch, plan, scratch.leftward, scratch.leftward_least, (last - before, last - column), row, bright)
