"""Confidence and sigma for any disparity map, from left-right difference, photometric error, texture and agreement."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...depth import cells as planes
from ...depth.cells import Cells, found, keep, row_start, value
from ...depth.evidence import subpixel
from ...depth.filters import direction
from ...depth.lanes import F, Lanes, clamp, exp, formula, maximum, minimum, ramp, sqrt, where
from ...depth.network import evaluate, probability
from ...depth.status import Status

FILE = Path(__file__).with_name("coefficients.json")

# The evidence that neighbours share, counted from the planes LOCAL, NEAR and WIDE.
SHARED_PLANES = 4
_MARGIN, _COST, _TEXTURE, _AGREEMENT = range(SHARED_PLANES)
_FAINT_TEXTURE = 1.5
_SLIM_MARGIN = 0.1


class Rating(NamedTuple):
    """Cells of one pixel each, with the costs around each disparity recorded in them."""

    cells: Cells
    weights: Any
    window: int
    per_cost: F  # makes the cost of unrelated patches 1


@cache
def shipped(matcher: str, cost: str) -> np.ndarray:
    """The weights that come with the package."""
    return np.array(json.loads(FILE.read_text(encoding="utf-8"))[f"{matcher},{cost}"], np.float32)


@formula
def _tip(cells: Cells, at: Lanes) -> Lanes:
    """Where the costs put the disparity, to a fraction of a pixel."""
    below, above = found(cells, planes.COST_BELOW, at), found(cells, planes.COST_ABOVE, at)
    fraction = clamp(subpixel(below, found(cells, planes.COST, at), above), F(-0.5), F(0.5))
    return found(cells, planes.WINNER, at) + fraction + F(planes.LIFT)


@formula
def refine(cells: Cells, y: int, x: Lanes) -> None:
    """Turn a whole-pixel winner into a disparity."""
    at = x + row_start(cells.grid, y)
    keep(cells, planes.MEASURED, at, _tip(cells, at))


@formula
def _lead(data: Rating, plane: int, rival_plane: int, at: Lanes) -> Lanes:
    """The signed root of a winner's lead over its rival."""
    lead = (found(data.cells, rival_plane, at) - found(data.cells, plane, at)) * data.per_cost
    root = sqrt(minimum(abs(lead), F(4)))
    return where(lead < F(0), F(0) - root, root)


@formula
def _left_right(cells: Cells, at: Lanes) -> Lanes:
    return minimum(abs(found(cells, planes.RIGHT_WINNER, at) - found(cells, planes.WINNER, at)), F(4))


@formula
def gather(data: Rating, y: int, x: Lanes) -> None:
    """Write the evidence that neighbours will share. No filter follows, so a method is seen as it is."""
    cells = data.cells
    at = x + row_start(cells.grid, y)
    gradient = abs(found(cells, planes.BRIGHTNESS, at + 1) - found(cells, planes.BRIGHTNESS, at - 1))
    inside = found(cells, planes.INSIDE, at + 1) * found(cells, planes.INSIDE, at - 1)
    keep(cells, planes.FILTERED, at, value(cells, planes.MEASURED, at))
    keep(cells, planes.LOCAL + _MARGIN, at, _lead(data, planes.COST, planes.RIVAL_COST, at))
    keep(cells, planes.LOCAL + _COST, at, sqrt(minimum(found(cells, planes.COST, at) * data.per_cost, F(4))))
    keep(cells, planes.LOCAL + _TEXTURE, at, sqrt(gradient * inside))
    keep(cells, planes.LOCAL + _AGREEMENT, at, _left_right(cells, at))


@formula
def _ring(cells: Cells, at: Lanes, reach: int) -> tuple[Lanes, Lanes, Lanes]:
    """Of eight neighbours: how unevenly they lie, how far they lie, and how much farther away the farthest is."""
    own = value(cells, planes.FILTERED, at)
    bend = distance = drop = own * F(0)
    for number in range(4):
        offset = direction(cells, number, reach)
        a, b = value(cells, planes.FILTERED, at + offset), value(cells, planes.FILTERED, at - offset)
        a, b = where(a > F(0), own - a, F(0)), where(b > F(0), own - b, F(0))
        bend = bend + minimum(abs(a + b), F(2))
        distance = distance + minimum(abs(a), F(4)) + minimum(abs(b), F(4))
        drop = maximum(drop, maximum(a, b))
    return sqrt(bend), distance, minimum(drop, F(6))


@formula
def _shared(cells: Cells, first: int, at: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    margin, cost = value(cells, first + _MARGIN, at), value(cells, first + _COST, at)
    return margin, cost, value(cells, first + _TEXTURE, at), value(cells, first + _AGREEMENT, at)


@formula
def features(data: Rating, at: Lanes, x: Lanes) -> tuple[Lanes, ...]:
    """All that the network reads of one pixel."""
    cells, grid = data.cells, data.cells.grid
    winner, cost = found(cells, planes.WINNER, at), found(cells, planes.COST, at)
    below, above = found(cells, planes.COST_BELOW, at), found(cells, planes.COST_ABOVE, at)
    # A rival that lies between two whole pixels looks dearer than it is, by up to half of this.
    slope = maximum(maximum(below, above) - cost, F(1))
    right_x = ramp(x) - winner - F(grid.first)
    own = (
        _lead(data, planes.TOTAL, planes.RIVAL_TOTAL, at),
        clamp((found(cells, planes.RIVAL_COST, at) - cost) / slope, F(-0.5), F(1.5)),
        sqrt(clamp((below + above - cost - cost) * data.per_cost, F(0), F(2))),
        minimum(abs(below - above) / slope, F(2)),
        abs(value(cells, planes.FILTERED, at) - _tip(cells, at)),
        clamp(minimum(right_x, F(grid.width) - right_x), F(-4), F(24)),
        maximum(winner - F(grid.disparities - 2), F(0)),
        winner * F(0) + F(7 / data.window),
    )
    shared = _shared(cells, planes.LOCAL, at) + _shared(cells, planes.NEAR, at) + _shared(cells, planes.WIDE, at)
    rings = _ring(cells, at, 1) + _ring(cells, at, data.window // 2 + 1) + _ring(cells, at, data.window + 4)
    return own + shared + rings


@formula
def rate_map(data: Rating, y: int, x: Lanes) -> None:
    """Write a pixel's confidence and sigma, and the likeliest reason to doubt it."""
    cells = data.cells
    at = x + row_start(cells.grid, y)
    logit, log_sigma = evaluate(features(data, at, x), data.weights)
    keep(cells, planes.CONFIDENCE, at, probability(logit))
    keep(cells, planes.SIGMA, at, exp(log_sigma))
    margin, _, texture, _ = _shared(cells, planes.NEAR, at)
    doubt = where(margin < F(_SLIM_MARGIN), F(Status.AMBIGUOUS.value), F(Status.LOW_CONFIDENCE.value))
    keep(cells, planes.DOUBT, at, where(texture < F(_FAINT_TEXTURE), F(Status.NO_TEXTURE.value), doubt))
