"""A second opinion on each cell, from the nearest sure cells in eight directions.

They confirm or contradict a doubtful match, and in the accurate preset they may stand in for it.
"""

from typing import Any, NamedTuple

from . import cells as planes
from .cells import Cells, found, keep, row_start, value
from .filters import direction
from .lanes import F, Lanes, clamp, exp, floor, formula, maximum, minimum, sqrt, where
from .network import evaluate, probability
from .rating import context
from .status import Status

_DISTANCES = (30, 14, 7, 3, 1)  # cells
_AGREEMENT_PX = 3.0
_DOUBTFUL_LOGIT = 0.7
_FAINT_TEXTURE = 3.5  # in the units of the feature: the root of four summed gradients


class Review(NamedTuple):
    """Cells, the network's weights, and whether a doubtful cell may take a disparity unlike its own."""

    cells: Cells
    weights: Any
    fills: bool


@formula
def _witness(cells: Cells, at: Lanes, offset: int) -> tuple[Lanes, Lanes]:
    """The disparity of the nearest anchor in one direction, and a weight for its nearness and likeness."""
    brightness = found(cells, planes.BRIGHTNESS, at)
    anchor = nearness = brightness * F(0)
    for distance in _DISTANCES:
        other = value(cells, planes.ANCHOR, at + offset * distance)
        anchor, nearness = where(other > F(0), other, anchor), where(other > F(0), F(4 / (3 + distance)), nearness)
    sixteenths = floor(anchor * F(1 / 256))
    contrast = abs(anchor - sixteenths * F(256) - brightness)
    return sixteenths * F(1 / 16), nearness * maximum(F(1) - contrast * F(1 / 60), F(0.25))


@formula
def _support(witnesses: tuple[tuple[Lanes, Lanes], ...], disparity: Lanes) -> Lanes:
    total = disparity * F(0)
    for other, weight in witnesses:
        total += where(abs(other - disparity) < F(_AGREEMENT_PX), weight, F(0))
    return total


@formula
def _consensus(witnesses: tuple[tuple[Lanes, Lanes], ...], own: Lanes, fills: bool) -> Lanes:
    """The mean of the witnesses that agree with `own`, or, to fill gaps, of the largest group that agree."""
    best, most = own, _support(witnesses, own)
    if fills:
        for candidate, _ in witnesses:
            support = _support(witnesses, candidate)
            best, most = where(support > most, candidate, best), maximum(support, most)
    pull = own * F(0)
    for other, weight in witnesses:
        pull += where(abs(other - best) < F(_AGREEMENT_PX), weight * (other - best), F(0))
    return best + pull / maximum(most, F(1e-3))


@formula
def _testimony(witnesses: tuple[tuple[Lanes, Lanes], ...], disparity: Lanes) -> tuple[Lanes, ...]:
    """The weight for a disparity, for nearer and for farther ones, the supporters' number and their scatter."""
    nearer = farther = agreeing = count = scatter = disparity * F(0)
    for other, weight in witnesses:
        rise = other - disparity
        agrees = abs(rise) < F(_AGREEMENT_PX)
        nearer = nearer + where(rise >= F(_AGREEMENT_PX), weight, F(0))
        farther = farther + where(rise <= F(-_AGREEMENT_PX), weight, F(0))
        agreeing = agreeing + where(agrees, weight, F(0))
        count = count + where(agrees, F(1), F(0))
        scatter = scatter + where(agrees, weight * abs(rise), F(0))
    share = F(1) / (nearer + farther + agreeing + F(0.02))
    return sqrt(agreeing), nearer * share, farther * share, count, sqrt(scatter / (agreeing + F(0.02)))


@formula
def opinion(cells: Cells, at: Lanes, fills: bool) -> tuple[Lanes, tuple[Lanes, ...]]:
    """The disparity that a cell ends with, and the features that speak for it."""
    a, b, c, d = direction(cells, 0, 1), direction(cells, 1, 1), direction(cells, 2, 1), direction(cells, 3, 1)
    ahead = _witness(cells, at, a), _witness(cells, at, b), _witness(cells, at, c), _witness(cells, at, d)
    behind = _witness(cells, at, -a), _witness(cells, at, -b), _witness(cells, at, -c), _witness(cells, at, -d)
    witnesses = ahead + behind
    own, logit = value(cells, planes.FILTERED, at), value(cells, planes.LOGIT, at)
    consensus = _consensus(witnesses, own, fills)
    shift = abs(consensus - own)
    moved = logit < F(_DOUBTFUL_LOGIT)
    disparity = where(moved, consensus, own)
    sides = clamp(ahead[0][0] - disparity, F(-5), F(5)), clamp(behind[0][0] - disparity, F(-5), F(5))
    rating = logit, value(cells, planes.LOG_SIGMA, at), where(moved, minimum(shift, F(4)), F(-1))
    return disparity, rating + sides + _testimony(witnesses, disparity) + context(cells, planes.NEAR, at)


@formula
def _doubt(cells: Cells, at: Lanes) -> Lanes:
    """The likeliest reason for a low confidence."""
    _, margin, _, texture, _ = context(cells, planes.NEAR, at)
    doubt = where(margin < F(1), F(Status.AMBIGUOUS.value), F(Status.LOW_CONFIDENCE.value))
    return where(texture < F(_FAINT_TEXTURE), F(Status.NO_TEXTURE.value), doubt)


@formula
def review(data: Review, row: int, column: Lanes) -> None:
    """Write a cell's final disparity, confidence, sigma and doubt."""
    cells = data.cells
    at = column + row_start(cells.grid, row)
    disparity, features = opinion(cells, at, data.fills)
    logit, log_sigma = evaluate(features, data.weights)
    # The checks judged the cell's own match, so they do not bind a value that replaces it.
    replaced = abs(disparity - value(cells, planes.FILTERED, at)) > F(_AGREEMENT_PX)
    keep(cells, planes.REJECTION, at, where(replaced, F(0), value(cells, planes.REJECTION, at)))
    keep(cells, planes.FILTERED, at, disparity)
    keep(cells, planes.CONFIDENCE, at, probability(logit))
    keep(cells, planes.SIGMA, at, exp(log_sigma))
    keep(cells, planes.DOUBT, at, _doubt(cells, at))
