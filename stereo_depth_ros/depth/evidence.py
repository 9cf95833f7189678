"""What a cell's own cost curve says: its disparity to a fraction of a pixel, and how far to trust it."""

from typing import Any, NamedTuple

from . import cells as planes
from .cells import Cells, found, keep, row_start
from .lanes import F, Lanes, clamp, formula, maximum, minimum, ramp, sqrt, where
from .network import evaluate, probability


class Weighing(NamedTuple):
    """Cells, and the weights of the network that reads them."""

    cells: Cells
    weights: Any


@formula
def subpixel(below: Lanes, at: Lanes, above: Lanes) -> Lanes:
    """Where a V through three costs has its tip, relative to the middle one.

    Census and absolute differences grow linearly with the shift, so a parabola would pull towards whole pixels.
    """
    return clamp((below - above) / (F(2) * maximum(maximum(below, above) - at, F(1))), F(-0.75), F(0.75))


@formula
def _curve(cells: Cells, at: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The costs around the winner. At an end of the range the one neighbour stands for both."""
    below, above = found(cells, planes.COST_BELOW, at), found(cells, planes.COST_ABOVE, at)
    return where(below > F(254), above, below), found(cells, planes.COST, at), where(above > F(254), below, above)


@formula
def _signed_root(a: Lanes) -> Lanes:
    root = sqrt(abs(a))
    return where(a < F(0), F(0) - root, root)


@formula
def own_features(cells: Cells, at: Lanes, column: Lanes) -> tuple[Lanes, ...]:
    """Evidence from one cell alone. Roots spread out the small values, where the differences matter."""
    grid = cells.grid
    winner, total = found(cells, planes.WINNER, at), found(cells, planes.TOTAL, at)
    below, cost, above = _curve(cells, at)
    right_x = ramp(column) * F(grid.step) - winner - F(grid.first)
    return (
        total,
        cost,
        sqrt(minimum(abs(found(cells, planes.RIVAL_TOTAL, at) - total), F(120))),
        _signed_root(minimum(found(cells, planes.RIVAL_COST, at) - cost, F(60))),
        _signed_root(minimum(found(cells, planes.RIGHT_RIVAL_COST, at) - cost, F(60))),
        _signed_root(below + above - cost - cost),
        abs(below - above),
        sqrt(found(cells, planes.ROW_REGRET, at)),
        sqrt(found(cells, planes.COLUMN_REGRET, at)),
        minimum(abs(found(cells, planes.RIGHT_WINNER, at) - winner), F(4)),
        sqrt(found(cells, planes.TEXTURE, at)),
        clamp(minimum(right_x, F(grid.width) - right_x), F(-4), F(12)),
        maximum(winner - F(grid.disparities - 2), F(0)),
    )


@formula
def _repetition(cells: Cells, at: Lanes) -> Lanes:
    """Up to 1 where a strong pattern fits very well at a second disparity too, as on a fence; down to -1 if not."""
    cost = found(cells, planes.COST, at)
    rival = minimum(found(cells, planes.RIVAL_COST, at), found(cells, planes.RIGHT_RIVAL_COST, at))
    below, _, above = _curve(cells, at)
    slope = maximum(below, above) - cost
    strong = clamp((found(cells, planes.TEXTURE, at) - cost - cost - F(12)) * F(1 / 24), F(0), F(1))
    # A true match half-way between two disparities costs about half of `slope` more than an alias on one.
    return strong * clamp((slope * F(0.6) + F(4) - (rival - cost)) * F(0.25), F(-1), F(1))


@formula
def measure(data: Weighing, row: int, column: Lanes) -> None:
    """Write a cell's first disparity and trust, and the evidence that its neighbours will share."""
    cells = data.cells
    at = column + row_start(cells.grid, row)
    features = own_features(cells, at, column)
    trust = probability(evaluate(features, data.weights)[0])
    below, cost, above = _curve(cells, at)
    keep(cells, planes.MEASURED, at, found(cells, planes.WINNER, at) + subpixel(below, cost, above) + F(planes.LIFT))
    keep(cells, planes.MEASURED + 1, at, trust)
    keep(cells, planes.LOCAL, at, trust)
    keep(cells, planes.LOCAL + 1, at, minimum(features[3], features[4]))
    keep(cells, planes.LOCAL + 2, at, cost)
    keep(cells, planes.LOCAL + 3, at, features[10])
    keep(cells, planes.LOCAL + 4, at, _repetition(cells, at))
