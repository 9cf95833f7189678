"""Semi-global aggregation: a warp walks each path, with four disparities in a word in each lane.

Costs are stored as bytes. The GPU has no saturating byte arithmetic, so a word is worked on as two pairs.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from ...depth.lanes import formula
from .instructions import EACH_HALF, WARP, from_lane, least, least_in_warp, least_pair, load, pick_bytes, store, within
from .volumes import CHUNK, MOST_CHUNKS, WORST, Volumes

_AHEAD = 16
"""Words that a lane loads at once. Each step needs the one before it, so nothing else hides the memory's latency."""


class Path(NamedTuple):
    """A straight run of cells, counted row by row."""

    number: int  # which of the four
    first: int
    stride: int
    length: int
    warm_up: int  # cells at the start that belong to another band


@formula
def _evens(word: int) -> int:
    return pick_bytes(word, 0, 0x4240)


@formula
def _odds(word: int) -> int:
    return pick_bytes(word, 0, 0x4341)


@formula
def _extend(cost: int, before: int, lower: int, higher: int, terms: tuple[int, int, int]) -> int:
    """SGM's recurrence, on pairs."""
    floor, small, large = terms
    penalty = least_pair(least_pair(before, least_pair(lower, higher) + small) - floor, large)
    return least_pair(cost + penalty, 255 * EACH_HALF)


@formula
def _advance(state: Any, costs: Any, start: int, chunks: int, lane: int, terms: tuple[int, int, int]) -> int:
    """Move `state` on by the cell whose words begin at `start` of `costs`. Returns its least cost."""
    lowest, before_chunk = 255 * EACH_HALF, WORST
    for chunk in range(chunks):
        own, cost = load(state, chunk), load(costs, start + chunk)
        after_chunk = load(state, chunk + 1) if chunk + 1 < chunks else WORST
        # The shuffles wrap around, so the lanes at the ends hand on their words of the neighbouring chunks.
        lower = pick_bytes(from_lane(before_chunk if lane == WARP - 1 else own, lane - 1), own, 0x6543)
        higher = pick_bytes(own, from_lane(after_chunk if lane == 0 else own, lane + 1), 0x4321)
        evens = _extend(_evens(cost), _evens(own), _evens(lower), _odds(own), terms)
        odds = _extend(_odds(cost), _odds(own), _evens(own), _odds(higher), terms)
        store(state, chunk, pick_bytes(evens, odds, 0x6240))
        lowest, before_chunk = least_pair(lowest, least_pair(evens, odds)), own
    return least_in_warp(least(lowest & 0xFFFF, lowest >> 16))


@formula
def _large_penalty(volumes: Volumes, path: Path, step: int) -> int:
    here = load(volumes.brightness, path.first + path.stride * within(step, path.length - 1))
    before = load(volumes.brightness, path.first + path.stride * within(step - 1, path.length - 1))
    return load(volumes.plan.large_penalties, 256 * (path.number < 2) + abs(here - before)) * EACH_HALF


@formula
def _fetch(volumes: Volumes, path: Path, begin: int, chunks: int, lane: int, costs: Any) -> None:
    for step in range(_AHEAD // chunks):
        start = (path.first + path.stride * least(begin + step, path.length - 1)) * volumes.words
        for chunk in range(chunks):
            word = chunk * WARP + lane
            store(costs, step * chunks + chunk, load(volumes.costs, start + word) if word < volumes.words else WORST)


@formula
def _keep(volumes: Volumes, cell: int, chunks: int, lane: int, state: Any, floor: int) -> None:
    for chunk in range(chunks):
        if chunk * WARP + lane < volumes.words:
            store(volumes.paths, cell * volumes.words + chunk * WARP + lane, load(state, chunk))
    if lane == 0:
        store(volumes.floors, cell, floor)


@formula
def _walk_chunks(volumes: Volumes, path: Path, lane: int, chunks: int) -> None:
    state, costs = cuda.local.array(MOST_CHUNKS, np.uint32), cuda.local.array(_AHEAD, np.uint32)
    for chunk in range(chunks):
        store(state, chunk, 0)
    floor, small = 0, volumes.plan.small_penalty * EACH_HALF
    cell = path.number * volumes.brightness.size + path.first
    for begin in range(0, path.length, _AHEAD // chunks):
        _fetch(volumes, path, begin, chunks, lane, costs)
        larges = _large_penalty(volumes, path, begin + lane)
        for step in range(_AHEAD // chunks):
            terms = floor * EACH_HALF, small, from_lane(larges, step)
            floor = _advance(state, costs, step * chunks, chunks, lane, terms)
            if path.warm_up <= begin + step < path.length:
                _keep(volumes, cell, chunks, lane, state, floor)
            cell += path.stride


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
