"""The matching costs. Each compares two pixels, and then turns the sum over a window into a 16-bit cost."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from ...depth.lanes import F, Lanes, formula, maximum, minimum, sqrt
from ..cpu.vectors import LANES, count_bits, load, span, subtract_saturating

NEVER = 65535
"""The cost of the lanes that pad a curve to whole vectors."""

_CENSUS = [(y, x) for y in range(5) for x in range(5) if y in (0, 4) or x in (0, 4)]
_UNRELATED_GREY = 24
_NOISE_VARIANCE = 0.25  # keeps the correlation of flat patches at 0


class Pair(NamedTuple):
    """Two padded, flat images whose last row is zeros. The right one is mirrored, so that lanes count disparities."""

    left: Any
    right: Any
    left_moments: Any  # for zncc: each window's mean, then the inverse of its standard deviation
    right_moments: Any
    unseen: Any  # along a right row: not 0 outside the image
    padding: Any  # for each lane: NEVER beyond the search, else 0
    height: int
    width: int
    window: int
    cap: Any  # the most that one pixel may add, so that running sums stay exact
    unrelated: int  # about the cost of two patches that have nothing in common


@dataclass(frozen=True)
class Cost:
    """How to describe an image, compare two of its pixels, and finish a window's sum."""

    describe: Callable[[np.ndarray], np.ndarray]
    compare: Callable[[Pair, Any, Lanes], Lanes]
    finish: Callable[[Pair, Lanes, int, int], Lanes]
    unrelated: int  # for each pixel of the window
    smoothness: int  # the penalty for a step of one disparity, for each pixel of the window's side


def _census(image: np.ndarray) -> np.ndarray:
    """For each pixel, which of the 16 on the rim of its 5 x 5 square are darker."""
    padded, bits = cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_REPLICATE), np.zeros(image.shape, np.uint16)
    for y, x in _CENSUS:
        bits += bits
        bits += padded[y : y + image.shape[0], x : x + image.shape[1]] < image
    return bits


def _centred(image: np.ndarray) -> np.ndarray:
    return image.astype(np.float32) - 128


@formula
def _differing_bits(pair: Pair, left: Any, right: Lanes) -> Lanes:
    return count_bits(right ^ left)


@formula
def _absolute_difference(pair: Pair, left: Any, right: Lanes) -> Lanes:
    return minimum(subtract_saturating(right, left) | subtract_saturating(left, right), pair.cap)


@formula
def _squared_difference(pair: Pair, left: Any, right: Lanes) -> Lanes:
    return minimum((right - left) * (right - left), pair.cap)


@formula
def _product(pair: Pair, left: Any, right: Lanes) -> Lanes:
    return right * left


@formula
def _sum(pair: Pair, total: Lanes, left_at: int, right_at: int) -> Lanes:
    return total


@formula
def _root(pair: Pair, total: Lanes, left_at: int, right_at: int) -> Lanes:
    """The root keeps the order of the costs, and makes them grow linearly with the shift, as the others do."""
    return minimum(sqrt(total) * F(pair.window), F(NEVER - 1))


@formula
def _decorrelation(pair: Pair, total: Lanes, left_at: int, right_at: int) -> Lanes:
    """`sqrt(1 - correlation)`: the distance between the two windows once each is normalised."""
    left, right = pair.left_moments, pair.right_moments
    covariance = total * F(1 / pair.window**2) - load(right, span(right_at)) * load(left, left_at)
    scale = load(right, span(len(pair.right) + right_at)) * load(left, len(pair.left) + left_at)
    return sqrt(maximum(F(1) - covariance * scale, F(0))) * F(pair.unrelated)


COSTS = {
    "census": Cost(_census, _differing_bits, _sum, 8, 28),
    "sad": Cost(lambda image: image.astype(np.uint16), _absolute_difference, _sum, _UNRELATED_GREY, 60),
    "ssd": Cost(_centred, _squared_difference, _root, _UNRELATED_GREY, 70),
    "zncc": Cost(_centred, _product, _decorrelation, _UNRELATED_GREY, 70),
}


def lane_count(disparities: int) -> int:
    """The length of a cost curve in memory."""
    return -(-disparities // LANES) * LANES


def prepare(cost: Cost, left: np.ndarray, right: np.ndarray, search: range, window: int) -> Pair:
    """Lay out two 8-bit images for the kernels."""
    (height, width), radius, lanes = left.shape, window // 2, lane_count(len(search))
    right_x = width + radius - 1 - search.start - np.arange(width + window + lanes)
    left, right = cost.describe(left), cost.describe(right).take(right_x, 1, mode="clip")
    left = cv2.copyMakeBorder(left, radius, radius + 1, radius, radius, cv2.BORDER_REPLICATE)
    right = cv2.copyMakeBorder(right, radius, radius + 1, 0, 0, cv2.BORDER_REPLICATE)
    moments = [_moments(side, window) if cost.finish is _decorrelation else side[0] for side in (left, right)]
    left[-1] = right[-1] = 0
    kind = left.dtype.type
    return Pair(
        left.ravel(),
        right.ravel(),
        moments[0],
        moments[1],
        ((right_x < 0) | (right_x >= width)).astype(kind),
        np.where(np.arange(lanes) < len(search), 0, NEVER).astype(kind),
        height,
        width,
        window,
        kind((NEVER - 1 if kind is np.uint16 else 2**24) // window**2),
        cost.unrelated * window**2,
    )


def _moments(image: np.ndarray, window: int) -> np.ndarray:
    mean, square = (cv2.blur(power, (window, window)) for power in (image, image * image))
    return np.stack([mean, 1 / np.sqrt(square - mean * mean + _NOISE_VARIANCE)]).ravel()
