"""Running a method that knows only positive disparities of the left image over any search, and for both images."""

from collections.abc import Callable

import numpy as np

Estimator = Callable[[np.ndarray, np.ndarray], np.ndarray]


def both_ways(estimate: Estimator, left: np.ndarray, right: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
    """Disparities counted from `first`, and how far the mirrored pair's differ from them."""
    margin = max(-first, 0)
    x = np.arange(-margin, left.shape[1])
    left, right = left.take(x, 1, mode="clip"), right.take(x - first, 1, mode="clip")
    disparity = np.nan_to_num(estimate(left, right), nan=-2, posinf=-2, neginf=-2)
    from_right = estimate(right[:, ::-1].copy(), left[:, ::-1].copy())[:, ::-1]
    right_x = np.rint(x + margin - disparity).clip(0, len(x) - 1).astype(np.intp)
    difference = np.abs(np.take_along_axis(from_right, right_x, 1) - disparity)
    return disparity[:, margin:], difference[:, margin:]
