"""The working memory of the integer search."""

from typing import Any, NamedTuple

import numpy as np

from ...depth.cells import Cells, Grid, row_start
from ...depth.device import Device, DeviceError
from ...depth.lanes import formula
from ...settings import MAX_DISPARITY_RANGE
from ..sgm.plan import Plan
from .instructions import EACH_BYTE, WARP, least, least_in_warp, pick_bytes, store

PATHS = 4
"""Rightward, leftward, downward and upward."""
CHUNK = 4 * WARP
"""The disparities that a warp holds in a word a lane."""
MOST_CHUNKS = MAX_DISPARITY_RANGE // CHUNK
WORST = 255 * EACH_BYTE
"""The costs of disparities beyond those searched."""
NO_CLAIM = 1 << 30
BORDER = 4
"""Elements beside each row of `left` and `right`, which a tile at the edge reads and then disregards."""


class Volumes(NamedTuple):
    """Arrays by row and column of cells. A "place" is a right pixel: `column * step + disparities - 1 - d`."""

    cells: Cells
    plan: Plan
    words: int  # in a cell, of four disparities each
    left: Any  # uint64: the four taps' census bytes, and above them their gradients
    right: Any  # the same by row, place % 4 and place // 4, so that neighbouring lanes read neighbouring elements
    jumps: Any  # P2 between a cell and the one above it, and in a second plane the one to its left
    costs: Any  # uint32 words, by row, column and word
    paths: Any  # the same for each path
    floors: Any  # each path's least cost
    winners: Any
    claims: Any  # by row and place: the least `winners.claim` on it
    rivals: Any  # by row and diagonal, as `winners.find_rivals` says

    @classmethod
    def allocate(cls, device: Device, cells: Cells, plan: Plan) -> "Volumes":
        """New memory for searches on these cells."""
        grid = cells.grid
        shape, words = (grid.rows, grid.columns), grid.disparities // 4
        if PATHS * grid.rows * grid.columns * words > 1 << 32:
            raise DeviceError("its paths would need more than 16 GiB")
        places = grid.columns * grid.step + grid.disparities
        diagonals = -(-(places + 4) // CHUNK) * CHUNK // grid.step
        return cls(
            cells,
            Plan(*(device.upload(part) if isinstance(part, np.ndarray) else part for part in plan)),
            words,
            left=device.empty((grid.rows, grid.columns + 2 * BORDER), np.uint64),
            right=device.empty((grid.rows, 4, places // 4 + 2 * BORDER), np.uint64),
            jumps=device.empty((2, *shape), np.uint8),
            costs=device.empty((*shape, words), np.uint32),
            paths=device.empty((PATHS, *shape, words), np.uint32),
            floors=device.empty((PATHS, *shape), np.uint8),
            winners=device.empty(shape, np.uint16),
            claims=device.empty((grid.rows, places), np.uint32),
            rivals=device.empty((grid.rows, diagonals), np.uint32),
        )


@formula
def place(grid: Grid, column: int, disparity: int) -> int:
    """Where a cell's first pixel lies in the right image, counted from the leftmost that any cell can reach."""
    return column * grid.step + grid.disparities - 1 - disparity


@formula
def record(cells: Cells, plane: int, row: int, column: int, number: int) -> None:
    """Write one cell of a plane of `found`."""
    store(cells.found, plane * cells.grid.size + row_start(cells.grid, row) + column, number)


@formula
def evens(word: int) -> int:
    """Bytes 0 and 2 as a pair."""
    return pick_bytes(word, 0, 0x4240)


@formula
def odds(word: int) -> int:
    """Bytes 1 and 3 as a pair."""
    return pick_bytes(word, 0, 0x4341)


@formula
def interleaved(even: int, odd: int) -> int:
    """The word of two pairs of bytes."""
    return pick_bytes(even, odd, 0x6240)


@formula
def least_of_pairs(pair: int) -> int:
    """The least number in the pairs of all lanes. Every lane must call."""
    return least_in_warp(least(pair & 0xFFFF, pair >> 16))
