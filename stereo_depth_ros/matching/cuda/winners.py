"""Choosing each cell's disparity, the view from the right, and the evidence that the confidence model reads."""

from typing import Any

import numpy as np
from numba import cuda

from ...depth import cells as planes
from ...depth.lanes import formula
from ..sgm.plan import RIVAL_DISTANCE
from .instructions import (
    EACH_BYTE,
    EACH_HALF,
    WARP,
    five_bytes,
    least,
    least_in_warp,
    least_pair,
    load,
    load_byte,
    mask_below,
    multiply_add,
    pick_bytes,
    store,
    within,
)
from .volumes import (
    CHUNK,
    MOST_CHUNKS,
    NO_CLAIM,
    WORST,
    Volumes,
    evens,
    interleaved,
    least_of_pairs,
    odds,
    place,
    record,
)

CELLS_A_WARP = 16
"""A warp finds this many winners in turn, and then as many lanes record one each."""

_AT_ONCE = 4
"""Words of each volume that a lane loads before it needs the first. A cell's words are a multiple of it."""
_LAST = 0xFFFF

assert 2 * RIVAL_DISTANCE + 1 == 5, "_unless_near masks five bytes"


@formula
def claim(totals: int, byte: int, disparity: int) -> int:
    """A number that is least for the least total, a byte of `totals`, and of equal totals for the nearest disparity."""
    return pick_bytes(totals, _LAST - disparity, 0x7054 + (byte << 8))


@formula
def _claimed(number: int) -> int:
    return _LAST - (number & 0xFFFF)


@formula
def _unless_near(costs: int, word: int, winner: int) -> int:
    """A word, with 255 for the disparities that are no rivals of the winner."""
    return costs | five_bytes(multiply_add(winner, 8, 8 * RIVAL_DISTANCE - 32 * word))


@formula
def _mean(a: int, b: int) -> int:
    """Byte by byte, rounded up."""
    return (a | b) - ((a ^ b) >> 1 & 127 * EACH_BYTE)


@formula
def _total(volumes: Volumes, at: int) -> int:
    paths, size = volumes.paths, volumes.costs.size
    across = _mean(load(paths, at), load(paths, multiply_add(size, 1, at)))
    return _mean(across, _mean(load(paths, multiply_add(size, 2, at)), load(paths, multiply_add(size, 3, at))))


@formula
def _least_rival(words: Any, start: int, lane: int, chunks: int, winner: int) -> int:
    lowest = 255 * EACH_HALF
    for chunk in range(chunks):
        rivals = _unless_near(load(words, start + chunk), chunk * WARP + lane, winner)
        lowest = least_pair(lowest, least_pair(evens(rivals), odds(rivals)))
    return least_of_pairs(lowest)


@formula
def _compare(totals: Any, costs: Any, start: int, lane: int, chunks: int, words: int) -> tuple[int, int, int]:
    """The claim, rival total and rival cost of the cell whose words begin at `start`. Every lane must call."""
    best = NO_CLAIM
    for chunk in range(chunks):
        word = chunk * WARP + lane
        for byte in range(4):
            # Beyond the range all totals are 255, and must lose a tie.
            best = least(best, claim(load(totals, start + chunk), byte, 4 * word + byte if word < words else 0))
    best = least_in_warp(best)
    winner = _claimed(best)
    return best, _least_rival(totals, start, lane, chunks, winner), _least_rival(costs, start, lane, chunks, winner)


@formula
def _regret(volumes: Volumes, path: int, cell: int, winner: int) -> int:
    cell += path * volumes.winners.size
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
    winner = _claimed(best)
    below, cost, above = (
        _cost(volumes, cell, winner - 1),
        _cost(volumes, cell, winner),
        _cost(volumes, cell, winner + 1),
    )
    across = _regret(volumes, 0, cell, winner) + _regret(volumes, 1, cell, winner)
    along = _regret(volumes, 2, cell, winner) + _regret(volumes, 3, cell, winner)
    store(volumes.winners, cell, winner)
    for end in range(2):
        cuda.atomic.min(
            volumes.claims, (row, place(cells.grid, column, winner) + end * (cells.grid.step - 1)), np.uint32(best)
        )
    record(cells, planes.WINNER, row, column, winner)
    record(cells, planes.TOTAL, row, column, best >> 16)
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
    totals, costs = cuda.local.array(_AT_ONCE, np.uint32), cuda.local.array(_AT_ONCE, np.uint32)
    count, own = min(CELLS_A_WARP, columns - first), (lane, lane, lane)
    start = (row * columns + first) * volumes.words
    for begin in range(0, count, _AT_ONCE // chunks):
        for i in range(_AT_ONCE):
            turn, word = least(begin + i // chunks, count - 1), i % chunks * WARP + lane
            at = multiply_add(turn, volumes.words, start + least(word, volumes.words - 1))
            beyond = WORST & ~mask_below(word, volumes.words)
            store(totals, i, _total(volumes, at) | beyond)
            store(costs, i, load(volumes.costs, at) | beyond)
        for i in range(_AT_ONCE // chunks):
            compared = _compare(totals, costs, i * chunks, lane, chunks, volumes.words)
            own = compared if i == lane - begin else own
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
def find_rivals(volumes: Volumes, row: int, x: int) -> None:
    """Find the least rival costs on a diagonal: the words, one of each number, that cover the same four places.

    Word 0 of a cell lies on diagonal `column + disparities // step`. Each lane starts at another word, so that the
    warp reads neighbouring words of the same cells.
    """
    grid, lane = volumes.cells.grid, x % WARP
    apart = 4 >> (grid.step >> 1)  # columns from one word of a diagonal to the next
    phase = x // WARP & apart - 1
    diagonal = x - lane - phase * WARP + lane * apart + phase
    even = odd = 255 * EACH_HALF
    word = -lane % volumes.words
    for _ in range(volumes.words // _AT_ONCE):
        for _ in range(_AT_ONCE):
            column = multiply_add(word, apart, diagonal - apart * volumes.words)
            cell = multiply_add(row, grid.columns, least(column, grid.columns - 1))
            costs = load(volumes.costs, multiply_add(cell, volumes.words, word)) | ~mask_below(column, grid.columns)
            rivals = _unless_near(costs, word, load(volumes.winners, cell))
            even, odd = least_pair(even, evens(rivals)), least_pair(odd, odds(rivals))
            word = word + 1 & mask_below(word + 1, volumes.words)
    store(volumes.rivals, row * volumes.rivals.shape[1] + diagonal, interleaved(even, odd))


@formula
def check_from_right(volumes: Volumes, row: int, column: int) -> None:
    """Record who won the right pixels at a cell's two ends, and the best rival for the first."""
    cells, grid = volumes.cells, volumes.cells.grid
    at, rival = place(grid, column, load(volumes.winners, row * grid.columns + column)), 255
    first = row * volumes.claims.shape[1] + at
    best = least(load(volumes.claims, first), load(volumes.claims, first + grid.step - 1))
    for byte in range(4):
        start = at + 1 + byte  # that of the diagonal which holds the place in this byte, if it is a whole cell
        word = load(volumes.rivals, row * volumes.rivals.shape[1] + (start >> (grid.step >> 1)))
        rival = least(rival, 255 if start & grid.step - 1 else word >> 8 * byte & 255)
    record(cells, planes.RIGHT_WINNER, row, column, _claimed(best))
    record(cells, planes.RIGHT_RIVAL_COST, row, column, rival)
