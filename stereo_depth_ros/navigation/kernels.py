"""The two passes over a frame's pixels. All else in this package works on their few thousand results."""

import numpy as np

from ..compiling import kernel
from ..depth.status import Status

_VALID, _TOO_CLOSE, _TOO_FAR = int(Status.VALID), int(Status.TOO_CLOSE), int(Status.TOO_FAR)


SUPPORT_REACH_PX = 6
SUPPORT_STEP_PX = 2
AGREEMENT_PX = 0.75
STEEPEST_SLOPE = 0.5  # px of disparity a row
CLEARING_SIGMAS = 3.0


@kernel
def _step(disparity: np.ndarray, row: int, column: int, own: float) -> float:
    inside = 0 <= row < disparity.shape[0] and 0 <= column < disparity.shape[1]
    return disparity[row, column] - own if inside else np.nan


@kernel
def neighbourhood_support(
    disparity: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each listed pixel, the share of its neighbours that lie on its surface, and its disparity as they give it.

    Opposite neighbours are taken in pairs, whose mean is unmoved by a slope such as a ramp's or a table top's.
    """
    side = 2 * SUPPORT_REACH_PX // SUPPORT_STEP_PX + 1
    share, smoothed = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    for index in range(len(rows)):
        row, column = rows[index], columns[index]
        own, paired, alone, total = disparity[row, column], 1, 0, 0.0
        for place in range(side * side // 2):
            dy, dx = (
                place // side * SUPPORT_STEP_PX - SUPPORT_REACH_PX,
                place % side * SUPPORT_STEP_PX - SUPPORT_REACH_PX,
            )
            one, other = _step(disparity, row + dy, column + dx, own), _step(disparity, row - dy, column - dx, own)
            if abs(one + other) <= 2 * AGREEMENT_PX and abs(one - other) <= 2 * (
                AGREEMENT_PX + STEEPEST_SLOPE * abs(dy)
            ):
                paired, total = paired + 2, total + one + other
            else:
                alone += (abs(one) <= AGREEMENT_PX) + (abs(other) <= AGREEMENT_PX)
        share[index], smoothed[index] = (paired + alone) / side**2, own + total / paired
    return share, smoothed


@kernel
def tile_bounds(
    disparity: np.ndarray, sigma_d: np.ndarray, confidence: np.ndarray, status: np.ndarray, least: float, side: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each whole tile, the share of its pixels that were measured, and the largest disparity that may be in it."""
    down, across = status.shape[0] // side, status.shape[1] // side
    measured, nearest = np.zeros((down, across), np.float32), np.zeros((down, across), np.float32)
    counts, bounds = np.empty(across * side, np.float32), np.empty(across * side, np.float32)
    for i in range(down):
        counts[:], bounds[:] = 0, -np.inf
        for y in range(i * side, (i + 1) * side):
            for x in range(across * side):
                why, bound = status[y, x], disparity[y, x] + np.float32(CLEARING_SIGMAS) * sigma_d[y, x]
                counts[x] += ((why == _VALID) | (why == _TOO_FAR)) & (confidence[y, x] >= least)
                bound = np.float32(np.inf) if why == _TOO_CLOSE else bound
                bounds[x] = bound if bound > bounds[x] else bounds[x]
        for j in range(across):
            measured[i, j] = counts[j * side : (j + 1) * side].sum() / side**2
            nearest[i, j] = bounds[j * side : (j + 1) * side].max()
    return measured, nearest
