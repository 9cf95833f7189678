"""One pair's vertical residuals, fitted robustly and summed by region of the image."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .matches import Matches
from .model import LEAN_Y, View

REGIONS = 6, 5
MIN_MATCHES = 24
MIN_REGIONS = 8

_MIN_SIGMA_PX = 0.02  # no match outweighs the rest, however sharp its corner
_TUKEY = 4.685
# A pair's fit is held loosely to zero, so that a view of one plane or one corner still has a solution.
LOOSE_PRIOR = np.diag(np.radians([5.0, 5.0, 5.0, 2.0, 1.0, 1.0]) ** -2.0)


@dataclass(frozen=True, eq=False)
class Residuals:
    """The matches that agree on one drift, and the normal equations `information @ drift = moment` of each region."""

    pixels: np.ndarray
    weights: np.ndarray
    parallax: np.ndarray
    drift: np.ndarray
    scatter_px: float
    information: np.ndarray
    moment: np.ndarray

    @property
    def sufficient(self) -> bool:
        """Whether there are enough matches, in enough regions, to estimate their own error."""
        return len(self.pixels) >= MIN_MATCHES and int(np.count_nonzero(self.information[:, 0, 0])) >= MIN_REGIONS

    @cached_property
    def variance(self) -> np.ndarray:
        """The variance of each parameter if the matches' errors were independent, which flatters it."""
        return np.linalg.inv(self.information.sum(axis=0) + LOOSE_PRIOR).diagonal()

    def cost(self, view: View, drift: np.ndarray) -> float:
        """The weighted mean square residual that a drift leaves."""
        return float(np.average(view.residuals(self.pixels, drift)[0] ** 2, weights=self.weights))


def fit_pair(view: View, matches: Matches, start: np.ndarray, tolerance_px: float) -> Residuals | None:
    """Fit all six parameters by reweighted least squares, from a start that is right to about `tolerance_px`."""
    if len(matches.pixels) < MIN_MATCHES // 2:
        return None
    sigma = np.sqrt(6 * matches.variance + _MIN_SIGMA_PX**2)  # smoothing leaves one independent pixel in six
    drift = start
    for round_ in range(7):
        if round_ % 3 == 0:
            errors, slopes = view.residuals(matches.pixels, drift)
        if round_ < 3:  # closing in, with equal votes, lest a few sharp mismatches take the fit
            weights = 1 / (errors**2 + (tolerance_px / 2 / 3**round_) ** 2)
        else:
            spread = sigma * max(1.48 * median(abs(errors) / sigma), 0.1)
            squares = np.minimum((errors / (_TUKEY * spread)) ** 2, 1)
            weights = ((1 - squares) / spread) ** 2
        weighted = slopes.T * weights
        step = np.linalg.solve(weighted @ slopes + LOOSE_PRIOR, weighted @ errors - LOOSE_PRIOR @ drift)
        drift, errors = drift + step, errors - slopes @ step
    kept = (squares < 1) & (abs(errors) < tolerance_px / 2)
    if kept.sum() < MIN_MATCHES // 2:
        return None
    # Sums with frozen weights would understate how far the robust fit moves with its data.
    looseness = ((1 - squares) ** 2).sum() / max(((1 - squares) * (1 - 5 * squares)).sum(), 0.2 * len(squares))
    pixels, errors, slopes, weights = matches.pixels[kept], errors[kept], slopes[kept], weights[kept]
    column, row = (pixels[:, :2] * REGIONS / view.size).astype(int).clip(0, np.subtract(REGIONS, 1)).T
    by_region = (row * REGIONS[0] + column == np.arange(REGIONS[0] * REGIONS[1])[:, None]) * weights
    information = (by_region @ (slopes[:, :, None] * slopes[:, None, :]).reshape(-1, 36)).reshape(-1, 6, 6)
    moment = by_region @ (slopes * (slopes @ drift + looseness * errors)[:, None])
    parallax = -slopes[:, LEAN_Y] / view.focal_px
    return Residuals(pixels, weights, parallax, drift, 1.48 * median(abs(errors)), information, moment)


def median(values: np.ndarray) -> float:
    """The upper median, in a tenth of np.median's time."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
