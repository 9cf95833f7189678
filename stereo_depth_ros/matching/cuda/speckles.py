"""Removing small islands of disparity, by a union-find that all cells work on at once."""

from typing import Any, NamedTuple

from numba import cuda

from ...depth import cells as planes
from ...depth.cells import Cells, found, keep, row_start, value
from ...depth.lanes import F, formula
from ...depth.status import Status
from .instructions import load, store

_RUN = 16
"""The longest run of cells that starts as one tree."""


class Islands(NamedTuple):
    """Two int32 planes like those of the cells. A parent always lies before its child, and a root is its own."""

    cells: Cells
    most_cells: int
    step_px: F
    parents: Any
    sizes: Any


@formula
def _passed(cells: Cells, at: int) -> bool:
    return (found(cells, planes.INSIDE, at) > F(0)) & (value(cells, planes.REJECTION, at) == F(0))


@formula
def _linked(data: Islands, a: int, b: int) -> bool:
    step = abs(value(data.cells, planes.FILTERED, a) - value(data.cells, planes.FILTERED, b))
    return _passed(data.cells, a) & _passed(data.cells, b) & (step <= data.step_px)


@formula
def _root(parents: Any, at: int) -> int:
    """Shortens the way as it goes. Other threads may be doing so too, but every entry stays an ancestor."""
    parent = load(parents, at)
    while parent != at:
        grandparent = load(parents, parent)
        if grandparent != parent:
            store(parents, at, grandparent)
        at, parent = parent, grandparent
    return at


@formula
def _join(parents: Any, a: int, b: int) -> None:
    a, b = _root(parents, a), _root(parents, b)
    while a != b:
        later, earlier = max(a, b), min(a, b)
        # The swap fails if another thread has given `later` a parent, which then has to be joined instead.
        parent = int(cuda.atomic.cas(parents, later, later, earlier))
        a, b = earlier if parent == later else parent, earlier


@formula
def _run_start(data: Islands, at: int, column: int) -> int:
    limit = at - column % _RUN
    while at > limit and _linked(data, at - 1, at):
        at -= 1
    return at


@formula
def start_runs(data: Islands, row: int, column: int) -> None:
    """Make the first cell of a cell's run its parent."""
    at = row_start(data.cells.grid, row) + column
    store(data.parents, at, _run_start(data, at, column))
    store(data.sizes, at, 0)


@formula
def join_runs(data: Islands, row: int, column: int) -> None:
    """Join a cell to those beside and above it, unless its left neighbour already makes that link."""
    at = row_start(data.cells.grid, row) + column
    above, beside = at - data.cells.grid.pitch, _linked(data, at - 1, at)
    if beside and column % _RUN == 0:
        _join(data.parents, at - 1, at)
    if _linked(data, above, at) and not (beside & _linked(data, above - 1, at - 1) & _linked(data, above - 1, above)):
        _join(data.parents, above, at)


@formula
def count_cells(data: Islands, row: int, column: int) -> None:
    """The last cell of each run adds it to its island. Counting stops at the limit, so large islands are no queue."""
    at = row_start(data.cells.grid, row) + column
    if (column + 1) % _RUN == 0 or not _linked(data, at, at + 1):
        root = _root(data.parents, at)
        if load(data.sizes, root) <= data.most_cells:
            cuda.atomic.add(data.sizes, root, at - _run_start(data, at, column) + 1)


@formula
def reject_small(data: Islands, row: int, column: int) -> None:
    """Reject a cell if its island is small."""
    at = row_start(data.cells.grid, row) + column
    if _passed(data.cells, at) and load(data.sizes, _root(data.parents, at)) <= data.most_cells:
        keep(data.cells, planes.REJECTION, at, F(Status.SPECKLE.value))
