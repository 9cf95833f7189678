"""Descriptors and matching costs, a row of cells at a time."""

from typing import Any

from ...depth.cells import Grid
from ...depth.lanes import formula, minimum, put, where
from ..sgm.plan import CENSUS, GRADIENT_CAP, REACH, UNSEEN_COST, Plan
from .scratch import AHEAD, Scratch, cell_start
from .vectors import (
    LANES,
    add_saturating,
    average,
    count_bits,
    load,
    next_vector,
    prefetch,
    span,
    spread,
    store,
    subtract_saturating,
    widen,
)


@formula
def copy_rows(image: Any, top: int, count: int, shift: int, lines: Any, line: int) -> None:
    """Copy `count` rows from `top`, moved right by `shift`, repeating the image's edges all around."""
    height, width = image.shape
    begin = min(max(shift, 0), line)
    end = max(min(width + shift, line), begin)
    for row in range(count):
        source, target = min(max(top + row, 0), height - 1) * width, row * line
        edge = spread(load(image, source))
        for x in range(0, begin, LANES):
            put(lines, span(target + x), edge)
        whole = end - (end - begin) % LANES
        for x in range(begin, whole, LANES):
            put(lines, span(target + x), load(image, span(source + x - shift)))
        for x in range(whole, end):
            store(lines, target + x, load(image, source + x - shift))
        edge = spread(load(image, source + width - 1))
        for x in range(end, line, LANES):
            put(lines, span(target + x), edge)


@formula
def _distance(a: Any, b: Any) -> Any:
    return subtract_saturating(a, b) | subtract_saturating(b, a)


@formula
def _tap_start(plan: Plan, tap: int, top: int, line: int) -> Any:
    return (top + REACH + load(plan.taps, 2 * tap)) * line + REACH + load(plan.taps, 2 * tap + 1)


@formula
def _column_sum(lines: Any, at: Any, line: int) -> Any:
    middle = widen(load(lines, at))
    return widen(load(lines, at - line)) + middle + middle + widen(load(lines, at + line))


@formula
def describe(lines: Any, top: int, length: int, plan: Plan, line: int, taps: Any) -> None:
    """Fill `taps` with four lines of census bits and four of gradient, for cells whose first pixel row is `top`."""
    for tap in range(4):
        start = _tap_start(plan, tap, top, line)
        for x in range(0, length, LANES):
            at = span(start + x)
            centre, bits = load(lines, at), spread(0)
            for bit in range(8):
                other = load(lines, at + (CENSUS[tap, bit, 0] * line + CENSUS[tap, bit, 1]))
                bits = bits + bits + where(other < centre, spread(1), 0)
            put(taps, span(tap * line + x), bits)
            sobel = subtract_saturating(_column_sum(lines, at + 1, line) + 256, _column_sum(lines, at - 1, line))
            put(taps, span((4 + tap) * line + x), minimum(sobel >> 1, 255))


@formula
def summarise(scratch: Scratch, top: int, length: int, plan: Plan) -> None:
    """Add two lines to the left descriptors: the mean of a cell's taps, and the summed strength of their gradients."""
    line = scratch.line
    for x in range(0, length, LANES):
        levels, texture = widen(spread(0)), spread(0)
        for tap in range(4):
            levels += widen(load(scratch.left, span(_tap_start(plan, tap, top, line) + x)))
            texture = add_saturating(
                texture, _distance(load(scratch.left_taps, span((4 + tap) * line + x)), spread(128))
            )
        put(scratch.left_taps, span(8 * line + x), levels >> 2)
        put(scratch.left_taps, span(9 * line + x), texture)


@formula
def _four_taps(taps: Any, start: int, line: int) -> Any:
    return (
        spread(load(taps, start)),
        spread(load(taps, start + line)),
        spread(load(taps, start + 2 * line)),
        spread(load(taps, start + 3 * line)),
    )


@formula
def _cost(scratch: Scratch, census: Any, gradients: Any, at: Any) -> Any:
    bits = steps = spread(0)
    for tap in range(4):
        bits += count_bits(load(scratch.right_taps, at + tap * scratch.line) ^ census[tap])
        right, left = load(scratch.right_taps, at + (4 + tap) * scratch.line), gradients[tap]
        steps += minimum(_distance(left, right), GRADIENT_CAP)
    return where(load(scratch.unseen, at) > 127, UNSEEN_COST, bits + bits + steps)


@formula
def _with_previous(recent: Any, at: Any, new: Any) -> Any:
    """The mean of a value and the last one seen here. Twice in a row, that is a 1-2-1 filter, one step late."""
    previous = load(recent, at)
    put(recent, at, new)
    return average(previous, new)


@formula
def add_cost_row(scratch: Scratch, grid: Grid, target: int) -> None:
    """Feed the described row to the smoothing, and write the row before it to row `target` of the costs."""
    lanes, recent = scratch.lanes, scratch.recent
    for column in range(-1, grid.columns + 1):
        x = min(max(column, 0), grid.columns - 1) * grid.step
        census = _four_taps(scratch.left_taps, x, scratch.line)
        gradients = _four_taps(scratch.left_taps, 4 * scratch.line + x, scratch.line)
        late = cell_start(scratch, 0, column - 1)
        lane = 0
        while lane < lanes:
            cost = _cost(scratch, census, gradients, span(x + lane))
            cost = _with_previous(recent, span(lanes + lane), _with_previous(recent, span(lane), cost))
            if column > 0:
                at = span(2 * lanes + late + lane)
                cost = _with_previous(recent, at + scratch.row, _with_previous(recent, at, cost))
                prefetch(scratch.costs, span(target * scratch.row + late + lane + AHEAD))
                put(scratch.costs, span(target * scratch.row + late + lane), cost | load(scratch.padding, span(lane)))
            lane = next_vector(lane)
