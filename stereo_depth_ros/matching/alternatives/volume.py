"""The cost of every disparity at every pixel, from running sums: kept as a volume, or read a row at a time."""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from ...compiling import kernel
from ...depth.cells import Cells
from ...depth.lanes import formula, maximum, put, where
from ..cpu.device import Cpu
from ..cpu.vectors import LANES, load, span
from .costs import Cost, Pair
from .curves import check_row_from_right, choose_row, read_costs_row

KEEP, READ, CHOOSE = range(3)
"""What becomes of a row of costs: it stays in the volume, is read at given winners, or also chooses them."""

_NO_VOLUME = np.empty(0, np.uint16)


def in_shares(device: Cpu, count: int, work: Callable[..., None], *arguments: Any) -> None:
    """Call `work(*arguments, begin, end)` for one part of `range(count)` on each thread."""
    shares = min(device.threads, count)
    cuts = [count * share // shares for share in range(shares + 1)]
    device.together(*(partial(work, *arguments, *part) for part in pairwise(cuts)))


@formula
def _slide(compare: Any, finish: Any, pair: Pair, sums: Any, rows: Any, costs: Any, start: int) -> None:
    """Move the columns' sums down by a row, and write the costs that they then give.

    `rows` are those of the padded images that enter the window, that leave it, and that lie in its middle.
    """
    (entering, leaving, centre), lanes, window = rows, len(pair.padding), pair.window
    pitch, right_pitch = pair.width + window - 1, len(pair.unseen)
    for lane in range(0, lanes, LANES):
        padding = load(pair.padding, span(lane))
        total = padding - padding
        for x in range(pitch):
            at, mirrored = span(lane * pitch + x * LANES), pitch - 1 - x + lane
            new = load(pair.left, entering * pitch + x), load(pair.right, span(entering * right_pitch + mirrored))
            old = load(pair.left, leaving * pitch + x), load(pair.right, span(leaving * right_pitch + mirrored))
            column = load(sums, at) - compare(pair, old[0], old[1]) + compare(pair, new[0], new[1])
            put(sums, at, column)
            total += column
            if x >= window - 1:
                middle = mirrored + window // 2
                cost = finish(pair, total, centre * pitch + x - window // 2, centre * right_pitch + middle)
                # Where the right camera sees nothing, no disparity is favoured.
                cost = where(load(pair.unseen, span(middle)) > 0, pair.unrelated, cost)
                put(costs, span(start + (x - window + 1) * lanes + lane), maximum(cost, padding))
                total = total - load(sums, at - (window - 1) * LANES)


@cache
def _rows_kernel(compare: Any, finish: Any) -> Any:
    def rows(pair: Pair, cells: Cells, volume: Any, use: int, begin: int, end: int) -> None:
        lanes, window = len(pair.padding), pair.window
        sums = np.zeros((pair.width + window) * lanes, pair.left.dtype)
        costs = volume if use == KEEP else np.empty(pair.width * lanes, np.uint16)
        claims, zeros = np.empty(pair.width + lanes, np.int32), pair.height + window - 1
        for y in range(begin - window + 1, end):
            start = max(y, begin) * pair.width * lanes if use == KEEP else 0
            rows = y + window - 1, y - 1 if y > begin else zeros, max(y, begin) + window // 2
            _slide(compare, finish, pair, sums, rows, costs, start)
            if y >= begin and use != KEEP:
                if use == CHOOSE:
                    choose_row(cells, y, costs, start, lanes)
                read_costs_row(cells, y, costs, start, lanes)
                check_row_from_right(cells, y, claims)

    rows.__qualname__ = f"rows{compare.__name__}"  # names its files in the cache
    return kernel(rows)


def run_costs(device: Cpu, cost: Cost, pair: Pair, cells: Cells, use: int, volume: np.ndarray = _NO_VOLUME) -> None:
    """Work out every cost. KEEP puts them in the flat `volume`, by row, column and lane."""
    in_shares(device, pair.height, _rows_kernel(cost.compare, cost.finish), pair, cells, volume, use)
