"""What the optimisers minimise: each pixel's cost, plus a penalty for each step between neighbours."""

from typing import Any, NamedTuple

import numpy as np

LARGEST_STEP = 5
"""A step of n disparities costs `weight * min(n, LARGEST_STEP)`, which is a metric, as alpha-expansion needs."""

_EDGE_GREY = 12  # the step in brightness that halves a weight, since depth tends to jump where brightness does


class Problem(NamedTuple):
    """A labelling problem on a grid. A label is a disparity, counted from the first one searched."""

    costs: Any  # uint16, flat, by row, column and lane
    to_left: Any  # uint16, flat: the weight between a pixel and the one to its left; 0 in the first column
    to_above: Any  # and the one above it; 0 in the first row
    height: int
    width: int
    lanes: int
    labels: int

    @classmethod
    def of(cls, costs: np.ndarray, image: np.ndarray, weight: float, labels: int) -> "Problem":
        """The problem in which neighbours that look alike in `image` are tied by `weight`."""
        weights = np.ceil(weight / (1 + np.arange(256) / _EDGE_GREY)).astype(np.uint16)
        grey, (to_left, to_above) = image.astype(np.int16), np.zeros((2, *image.shape), np.uint16)
        to_left[:, 1:], to_above[1:] = (weights[np.abs(np.diff(grey, axis=axis))] for axis in (1, 0))
        height, width = image.shape
        return cls(costs, to_left.ravel(), to_above.ravel(), height, width, costs.size // image.size, labels)


class Solution(NamedTuple):
    """An optimiser's answer."""

    totals: np.ndarray  # laid out as the costs: how good each label is, in the optimiser's view
    labels: np.ndarray | None = None  # an image; None means the least total of each pixel
