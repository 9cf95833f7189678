"""Semi-global aggregation along four paths, a row of cells at a time."""

from typing import Any

import numpy as np

from ...depth.lanes import formula, minimum, put
from ..sgm.plan import Plan
from .scratch import AHEAD, Scratch, cell_start
from .vectors import add_saturating, least, load, next_vector, prefetch, span, spread, store


@formula
def _large_penalty(scratch: Scratch, plan: Plan, a: int, b: int, table: int) -> Any:
    """P2 between two cells: smaller across an edge, where depth is more likely to jump."""
    step = np.int64(load(scratch.brightness, a)) - np.int64(load(scratch.brightness, b))
    return load(plan.large_penalties, 256 * table + abs(step))


@formula
def _advance(scratch: Scratch, plan: Plan, path: Any, cells: Any, floor: Any, p2: Any, soon: Any) -> Any:
    """Extend a path from a cell whose least cost is `floor` to the next, and return the new least cost.

    `cells` are where the two start in the path, and the second in the costs. A `p2` of 0 starts the path afresh.
    `soon` is an array and a place in it that is wanted next: a band does not fit in the core's own cache.
    """
    (source, target, cost), lane = cells, 0
    small, large, low, lowest = spread(plan.small_penalty), spread(p2), spread(floor), spread(255)
    while lane < scratch.lanes:
        at = span(source + lane)
        beside = add_saturating(minimum(load(path, at - 1), load(path, at + 1)), small)
        penalty = minimum(minimum(load(path, at), beside) - low, large)
        extended = add_saturating(load(scratch.costs, span(cost + lane)), penalty)
        put(path, span(target + lane), extended)
        prefetch(soon[0], span(soon[1] + lane))
        lowest, lane = minimum(lowest, extended), next_vector(lane)
    return least(lowest)


@formula
def along_columns(
    scratch: Scratch, plan: Plan, path: Any, floors: Any, columns: Any, slots: Any, cost_row: int, rows: Any
) -> None:
    """Extend a vertical path between two `slots` of its array and two `rows` of brightness; equal rows start it."""
    count = scratch.columns
    for column in columns:
        p2 = _large_penalty(scratch, plan, rows[0] * count + column, rows[1] * count + column, 0) * (rows[0] != rows[1])
        target = cell_start(scratch, slots[1], column)
        cells = cell_start(scratch, slots[0], column), target, cell_start(scratch, cost_row, column)
        floor = _advance(
            scratch, plan, path, cells, load(floors, slots[0] * count + column), p2, (path, target + AHEAD)
        )
        store(floors, slots[1] * count + column, floor)


@formula
def along_rows(scratch: Scratch, plan: Plan, row: int, up: int) -> None:
    """Run both horizontal paths. They share a loop, so that each hides the other's latency.

    Meanwhile the next row of costs, and the slot `up` of the upward path, come into the cache.
    """
    last, cell, costs = scratch.columns - 1, cell_start(scratch, 0, 1) - cell_start(scratch, 0, 0), row * scratch.row
    rightward = leftward = np.uint8(0)
    for column in range(scratch.columns):
        back = min(column, 1)  # 0 where the paths start
        at, bright = cell_start(scratch, 0, column), row * scratch.columns + column
        p2, soon = _large_penalty(scratch, plan, bright - back, bright, 1), (scratch.costs, costs + scratch.row + at)
        cells = at - back * cell, at, costs + at
        rightward = _advance(scratch, plan, scratch.rightward, cells, rightward, p2 * back, soon)
        store(scratch.rightward_least, column, rightward)
        at, bright = cell_start(scratch, 0, last - column), row * scratch.columns + last - column
        p2, soon = _large_penalty(scratch, plan, bright + back, bright, 1), (scratch.upward, up * scratch.row + at)
        cells = at + back * cell, at, costs + at
        leftward = _advance(scratch, plan, scratch.leftward, cells, leftward, p2 * back, soon)
        store(scratch.leftward_least, last - column, leftward)
