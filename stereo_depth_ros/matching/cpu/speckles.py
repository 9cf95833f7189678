"""Removing small islands of disparity, by union-find over runs of cells."""

from typing import Any

from ...compiling import kernel
from ...depth import cells as planes
from ...depth.cells import Cells, row_start
from ...depth.lanes import F, formula
from ...depth.status import Status
from .vectors import load, store


@formula
def _root(parents: Any, run: int) -> int:
    """The run that stands for a whole island. Its own entry is minus the island's size."""
    parent = load(parents, run)
    while parent >= 0:
        grandparent = load(parents, parent)
        if grandparent >= 0:
            store(parents, run, grandparent)
        run, parent = parent, grandparent
    return run


@formula
def _join(parents: Any, a: int, b: int) -> None:
    a, b = _root(parents, a), _root(parents, b)
    if a != b:
        store(parents, min(a, b), load(parents, a) + load(parents, b))
        store(parents, max(a, b), min(a, b))


@formula
def _label(cells: Cells, step_px: F, runs: Any, parents: Any) -> None:
    """Give each cell that passed the checks the number of its run, and the others -1."""
    grid, count = cells.grid, 0
    disparities, rejections = planes.FILTERED * grid.size, planes.REJECTION * grid.size
    for row in range(grid.rows):
        run, joined, before = -1, -1, F(0)
        for at in range(row_start(grid, row), row_start(grid, row) + grid.columns):
            disparity = load(cells.values, disparities + at)
            if load(cells.values, rejections + at):
                run = -1
            else:
                if run < 0 or abs(disparity - before) > step_px:
                    run, joined, count = count, -1, count + 1
                    store(parents, run, -1)
                else:
                    root = _root(parents, run)
                    store(parents, root, load(parents, root) - 1)
                above = load(runs, at - grid.pitch)
                rise = disparity - load(cells.values, disparities + at - grid.pitch)
                if above >= 0 and above != joined and abs(rise) <= step_px:
                    _join(parents, run, above)
                    joined = above
            store(runs, at, run)
            before = disparity


@kernel(_nrt=False)
def remove_speckles(cells: Cells, most_cells: int, step_px: F, runs: Any, parents: Any) -> None:
    """Reject islands of up to `most_cells`. `runs` and `parents` are int32 planes; `runs` has a margin of -1."""
    grid = cells.grid
    _label(cells, step_px, runs, parents)
    for row in range(grid.rows):
        last, small = -1, False
        for at in range(row_start(grid, row), row_start(grid, row) + grid.columns):
            run = load(runs, at)
            if run != last:
                last, small = run, run >= 0 and -load(parents, _root(parents, run)) <= most_cells
            if small:
                store(cells.values, planes.REJECTION * grid.size + at, Status.SPECKLE.value)
