"""Semi-global aggregation: a warp walks each path, with four disparities in a word in each lane.

Costs are stored as bytes. The GPU has no saturating byte arithmetic, so a word is worked on as two pairs.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from ...depth.lanes import formula
from .instructions import (
    EACH_HALF,
    WARP,
    from_lane,
    least,
    least_pair,
    load,
    mask_below,
    multiply_add,
    pick_bytes,
    store,
)
from .volumes import CHUNK, MOST_CHUNKS, WORST, Volumes, evens, interleaved, least_of_pairs, odds

_AHEAD = 16
"""Words that a lane loads while it works on as many. Each step needs the one before, so nothing else hides latency."""
_WORST_PAIR = 255 * EACH_HALF
_STATE = 2 * MOST_CHUNKS


class Path(NamedTuple):
    """A straight run of cells, counted row by row."""

    number: int  # which of the four
    first: int
    stride: int
    length: int
    warm_up: int  # cells at the start that belong to another band


@formula
def _extend(cost: int, before: int, lower: int, higher: int, terms: tuple[int, int, int]) -> int:
    """SGM's recurrence, on pairs."""
    floor, small, large = terms
    penalty = least_pair(least_pair(before, least_pair(lower, higher) + small) - floor, large)
    return least_pair(cost + penalty, _WORST_PAIR)


@formula
def _advance(state: Any, costs: Any, start: int, chunks: int, lane: int, terms: tuple[int, int, int]) -> int:
    """Move the pairs of `state` on by the cell whose words begin at `start` of `costs`. Returns its least cost."""
    lowest = before_chunk = _WORST_PAIR
    for chunk in range(chunks):
        even, odd, cost = load(state, 2 * chunk), load(state, 2 * chunk + 1), load(costs, start + chunk)
        after_chunk = load(state, 2 * chunk + 2) if chunk + 1 < chunks else _WORST_PAIR
        # The shuffles wrap around, so the lanes at the ends hand on their pairs of the neighbouring chunks.
        lower = pick_bytes(from_lane(before_chunk if lane == WARP - 1 else odd, lane - 1), odd, 0x5432)
        higher = pick_bytes(even, from_lane(after_chunk if lane == 0 else even, lane + 1), 0x5432)
        new = _extend(evens(cost), even, lower, odd, terms), _extend(odds(cost), odd, even, higher, terms)
        store(state, 2 * chunk, new[0])
        store(state, 2 * chunk + 1, new[1])
        lowest, before_chunk = least_pair(lowest, least_pair(new[0], new[1])), odd
    return least_of_pairs(lowest)


@formula
def _fetch(volumes: Volumes, path: Path, begin: int, chunks: int, lane: int, costs: Any) -> int:
    """Load the costs of the steps from `begin` on. Returns P2 for step `begin + lane`."""
    first, stride = path.first * volumes.words, path.stride * volumes.words
    for step in range(_AHEAD // chunks):
        for chunk in range(chunks):
            word = least(chunk * WARP + lane, volumes.words - 1)
            at = multiply_add(least(begin + step, path.length - 1), stride, first + word)
            store(costs, step * chunks + chunk, load(volumes.costs, at))
    # Of two cells, the later in the image holds their penalty. A path's first step has no use for one.
    later = least(begin + lane - (path.stride < 0), path.length - 1)
    return load(volumes.jumps, multiply_add(later, path.stride, path.first + (path.number < 2) * volumes.winners.size))


@formula
def _keep(volumes: Volumes, path: Path, step: int, chunks: int, lane: int, state: Any) -> None:
    first = (path.number * volumes.winners.size + path.first) * volumes.words + lane
    for chunk in range(chunks):
        kept = path.length - path.warm_up if chunk * WARP + lane < volumes.words else 0
        at = multiply_add(step, path.stride * volumes.words, first) + chunk * WARP
        word = interleaved(load(state, 2 * chunk), load(state, 2 * chunk + 1))
        if mask_below(step - path.warm_up, kept):
            store(volumes.paths, at, word)


@formula
def _walk_chunks(volumes: Volumes, path: Path, lane: int, chunks: int) -> None:
    state = cuda.local.array(_STATE, np.uint32)
    costs, coming = cuda.local.array(_AHEAD, np.uint32), cuda.local.array(_AHEAD, np.uint32)
    for pair in range(2 * chunks):
        store(state, pair, 0)
    floor, small, steps = 0, volumes.plan.small_penalty * EACH_HALF, _AHEAD // chunks
    coming_jump = _fetch(volumes, path, 0, chunks, lane, coming)
    for begin in range(0, path.length, steps):
        for i in range(_AHEAD):
            store(costs, i, load(coming, i) if i % chunks * WARP + lane < volumes.words else WORST)
        larges, own_floor = coming_jump * EACH_HALF, 0
        coming_jump = _fetch(volumes, path, begin + steps, chunks, lane, coming)
        for step in range(steps):
            terms = floor * EACH_HALF, small, from_lane(larges, step)
            floor = _advance(state, costs, step * chunks, chunks, lane, terms)
            own_floor = floor if step == lane else own_floor
            _keep(volumes, path, begin + step, chunks, lane, state)
        if lane < steps and path.warm_up <= begin + lane < path.length:
            cell = path.first + (begin + lane) * path.stride
            store(volumes.floors, path.number * volumes.winners.size + cell, own_floor)


@formula
def _along_row(volumes: Volumes, y: int) -> Path:
    columns, row = volumes.cells.grid.columns, y >> 1
    if y & 1:
        return Path(1, (row + 1) * columns - 1, -1, columns, 0)
    return Path(0, row * columns, 1, columns, 0)


@formula
def _along_column(volumes: Volumes, y: int, column: int) -> Path:
    grid, plan = volumes.cells.grid, volumes.plan
    begin = (y >> 1) * plan.band_rows
    end = min(begin + plan.band_rows, grid.rows)
    if y & 1:
        bottom = min(end + plan.warm_up_rows, grid.rows)
        return Path(3, (bottom - 1) * grid.columns + column, -grid.columns, bottom - begin, bottom - end)
    top = max(begin - plan.warm_up_rows, 0)
    return Path(2, top * grid.columns + column, grid.columns, end - top, begin - top)


@formula
def walk(data: tuple[Volumes, int], y: int, x: int) -> None:
    """Aggregate along row `y // 2`, or column `x // WARP` of band `y // 2`. An odd `y` goes backwards."""
    volumes, vertical = data
    path = _along_column(volumes, y, x // WARP) if vertical else _along_row(volumes, y)
    # Each call is inlined with its count as a constant, which unrolls the loops and keeps the arrays in registers.
    if volumes.cells.grid.disparities <= CHUNK:
        _walk_chunks(volumes, path, x % WARP, 1)
    elif volumes.cells.grid.disparities <= 2 * CHUNK:
        _walk_chunks(volumes, path, x % WARP, 2)
    else:
        _walk_chunks(volumes, path, x % WARP, MOST_CHUNKS)
