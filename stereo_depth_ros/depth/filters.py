"""Passes over the cells, each reading the eight neighbours at some distance. Growing distances cover large areas."""

from typing import NamedTuple

from . import cells as planes
from .cells import Cells, found, keep, row_start, value
from .lanes import F, Lanes, formula, maximum, minimum, where


class Spread(NamedTuple):
    """The first of `planes` planes to read, the first to write, and how far to look."""

    cells: Cells
    source: int
    target: int
    planes: int
    reach: int


class Smoothing(NamedTuple):
    """The planes of disparity to read and to write, how far to look, and the bend that is taken for an edge."""

    cells: Cells
    source: int
    target: int
    reach: int
    tolerance: F


@formula
def direction(cells: Cells, number: int, reach: int) -> int:
    """The offset of a neighbour: along the row for number 0, then down-left, down and down-right."""
    return reach * (cells.grid.pitch + number - 2) if number else reach


@formula
def spread_context(data: Spread, row: int, column: Lanes) -> None:
    """Average the context planes over nine cells."""
    cells = data.cells
    at = column + row_start(cells.grid, row)
    count = found(cells, planes.INSIDE, at)
    for number in range(4):
        offset = direction(cells, number, data.reach)
        count += found(cells, planes.INSIDE, at + offset) + found(cells, planes.INSIDE, at - offset)
    share = F(1) / maximum(count, F(1))
    for plane in range(data.planes):
        total = value(cells, data.source + plane, at)
        for number in range(4):
            offset = direction(cells, number, data.reach)
            total += value(cells, data.source + plane, at + offset) + value(cells, data.source + plane, at - offset)
        keep(cells, data.target + plane, at, total * share)


@formula
def smooth(data: Smoothing, row: int, column: Lanes) -> None:
    """Average a disparity with the opposite neighbours that lie on one surface with it.

    Taking them in pairs leaves a slanted plane exactly where it is, also beside a gap or an edge.
    """
    cells, source = data.cells, data.source
    at = column + row_start(cells.grid, row)
    own, weight = value(cells, source, at), value(cells, source + 1, at) * F(0.5) + F(1e-4)
    pull, bend = own * F(0), F(2) * data.tolerance
    slant = bend + F(data.reach * cells.grid.step)
    for number in range(4):
        offset = direction(cells, number, data.reach)
        a, b = value(cells, source, at + offset) - own, value(cells, source, at - offset) - own
        trust = minimum(value(cells, source + 1, at + offset), value(cells, source + 1, at - offset))
        trust = where((abs(a + b) < bend) & (abs(a - b) < slant), trust, F(0))
        pull, weight = pull + trust * (a + b), weight + trust
    keep(cells, data.target, at, own + F(0.5) * pull / weight)
    keep(cells, data.target + 1, at, (weight + value(cells, source + 1, at) * F(4.5)) * F(1 / 9))
