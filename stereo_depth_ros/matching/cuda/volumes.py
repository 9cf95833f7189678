"""The working memory of the integer search."""

from typing import Any, NamedTuple

import numpy as np

from ...depth.cells import Cells, Grid, row_start
from ...depth.device import Device
from ...depth.lanes import formula
from ...settings import MAX_DISPARITY_RANGE
from ..sgm.plan import Plan
from .instructions import EACH_BYTE, WARP, store

PATHS = 4
"""Rightward, leftward, downward and upward."""
CHUNK = 4 * WARP
"""The disparities that a warp holds in a word a lane."""
MOST_CHUNKS = MAX_DISPARITY_RANGE // CHUNK
WORST = 255 * EACH_BYTE
"""The costs of disparities beyond those searched."""


class Volumes(NamedTuple):
    """Arrays by row and column of cells. A "place" is a right pixel: `column * step + disparities - 1 - d`."""

    cells: Cells
    plan: Plan
    words: int  # in a cell, of four disparities each
    left: Any  # uint64: the four taps' census bytes, and above them their gradients
    right: Any  # the same by row, place % 4 and place // 4, so that neighbouring lanes read neighbouring elements
    brightness: Any
    costs: Any  # uint32 words, by row, column and word
    paths: Any  # the same for each path
    floors: Any  # each path's least cost
    claims: Any  # a cell's `winners.claim`
    right_claims: Any  # by row and place: the least claim on it
    right_rivals: Any  # likewise its least cost for a cell that went elsewhere

    @classmethod
    def allocate(cls, device: Device, cells: Cells, plan: Plan) -> "Volumes":
        """New memory for searches on these cells."""
        grid = cells.grid
        shape, words = (grid.rows, grid.columns), grid.disparities // 4
        places = grid.columns * grid.step + grid.disparities
        return cls(
            cells,
            Plan(*(device.upload(part) if isinstance(part, np.ndarray) else part for part in plan)),
            words,
            left=device.empty(shape, np.uint64),
            right=device.empty((grid.rows, 4, -(-places // 4)), np.uint64),
            brightness=device.empty(shape, np.uint8),
            costs=device.empty((*shape, words), np.uint32),
            paths=device.empty((PATHS, *shape, words), np.uint32),
            floors=device.empty((PATHS, *shape), np.uint8),
            claims=device.empty(shape, np.uint32),
            right_claims=device.empty((grid.rows, places), np.uint32),
            right_rivals=device.empty((grid.rows, places), np.uint8),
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
def mean(a: int, b: int) -> int:
    """The mean of two words, byte by byte, rounded up."""
    return (a | b) - ((a ^ b) >> 1 & 127 * EACH_BYTE)
