"""Filtering each pixel's disparity over time, for as long as the scene there stands still.

Disparity is filtered, not depth, because its errors are symmetric and do not grow with distance.
"""

from typing import Any, NamedTuple

import numpy as np

from .cells import Grid, row_start
from .device import Device, Job
from .lanes import F, Lanes, formula, get, maximum, put, sqrt, where
from .pixels import Match

# Planes of `History.planes`. From _MEAN on they are means over a pixel's past matches, weighted by 1 / sigma².
_BRIGHTNESS, _CHANGE, _WEIGHT, _MEAN, _CONFIDENCE, _VARIANCE, _SCATTER, _TREND = range(8)
_PLANES = 8

_MEMORY = 0.93  # what is left of a match's weight after one more frame
_MOVED_GREY = 8.0  # the mean change around a pixel that noise does not explain
_JUMP_SIGMAS = 4.0
_TREND_SIGMAS = 1.0
_TREND_GAIN = 0.3
_LASTING = 0.4  # the least share of a match's variance that is the same in every frame


class History(NamedTuple):
    """What is remembered of each pixel, in planes with the margins of `depth.cells`."""

    grid: Grid
    planes: Any


class Fusion:
    """The memory of one stream of images of one shape."""

    def __init__(self, device: Device, shape: tuple[int, int]) -> None:
        grid = Grid.covering(shape, 1, range(0))
        self._device, self._history = device, History(grid, device.upload(np.zeros(_PLANES * grid.size, np.float32)))

    def job(self, left: Any, match: Match) -> Job:
        """See what has moved in the 8-bit left image. The job then blends `match` with the past, in place."""
        self._device.each(left.shape, (notice_change, (self._history, left)))
        return fuse, (self._history, left, match)


@formula
def _recall(history: History, plane: int, at: Lanes) -> Lanes:
    return get(history.planes, at + plane * history.grid.size)


@formula
def _remember(history: History, plane: int, at: Lanes, new: Lanes) -> None:
    put(history.planes, at + plane * history.grid.size, new)


@formula
def _blend(history: History, plane: int, at: Lanes, new: Lanes, gain: Lanes) -> Lanes:
    mean = _recall(history, plane, at) * (F(1) - gain) + new * gain
    _remember(history, plane, at, mean)
    return mean


@formula
def notice_change(data: tuple[History, Any], y: int, x: Lanes) -> None:
    """Compare a pixel with its mean brightness, against which slow motion adds up."""
    history, left = data
    at = x + row_start(history.grid, y)
    _remember(history, _CHANGE, at, abs(get(left, (y, x)) - _recall(history, _BRIGHTNESS, at)))


@formula
def _moved(history: History, at: Lanes) -> Lanes:
    change = _recall(history, _CHANGE, at) * F(0)
    for dy in range(-2, 3, 2):
        for dx in range(-2, 3, 2):
            change += _recall(history, _CHANGE, at + (dy * history.grid.pitch + dx))
    return change > F(9 * _MOVED_GREY)


@formula
def fuse(data: tuple[History, Any, Match], y: int, x: Lanes) -> None:
    """Blend a match with those before it, or start afresh. A pixel without a match gets none from the past."""
    history, left, match = data
    at, pixel = x + row_start(history.grid, y), (y, x)
    disparity, mean = get(match.disparity, pixel), _recall(history, _MEAN, at)
    known = (disparity == disparity) & (get(match.sigma_d, pixel) > F(0))  # not NaN, nor a lane past the row's end
    sigma = maximum(where(known, get(match.sigma_d, pixel), F(1)), F(1e-3))
    step = where(known, disparity - mean, F(0))
    trend = _recall(history, _TREND, at) * F(1 - _TREND_GAIN) + step * F(_TREND_GAIN)
    moved = _moved(history, at)
    afresh = moved | (abs(step) > sigma * F(_JUMP_SIGMAS)) | (known & (abs(trend) > sigma * F(_TREND_SIGMAS)))
    own = where(known, F(1) / (sigma * sigma), F(0))
    weight = where(afresh, own, _recall(history, _WEIGHT, at) * F(_MEMORY) + own)
    gain = where(known, own / weight, F(0))
    trend = where(gain < F(1), trend, F(0))
    _remember(history, _WEIGHT, at, where(weight > F(1e-12), weight, F(0)))  # never denormal, which is slow
    _remember(history, _TREND, at, where(abs(trend) > F(1e-6), trend, F(0)))
    _blend(history, _BRIGHTNESS, at, get(left, pixel), where(moved, F(1), maximum(gain, F(1 - _MEMORY))))
    mean = _blend(history, _MEAN, at, where(known, disparity, mean), gain)
    confidence = _blend(history, _CONFIDENCE, at, where(known, get(match.confidence, pixel), F(0)), gain)
    variance = _blend(history, _VARIANCE, at, sigma * sigma, gain)
    scatter = _blend(history, _SCATTER, at, step * step * (F(1) - gain), gain)
    # Errors of one scene are correlated. Averaging removes only the part that was seen to vary.
    left_over = maximum(variance - scatter, variance * F(_LASTING)) + trend * trend
    put(match.disparity, pixel, where(known, mean, disparity))
    put(match.confidence, pixel, confidence)
    put(match.sigma_d, pixel, sqrt(left_over))
