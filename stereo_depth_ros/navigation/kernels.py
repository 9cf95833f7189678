"""The two passes over a frame's pixels. All else in this package works on their few thousand results."""

import numpy as np

from ..compiling import kernel
from ..depth.status import Status

_VALID, _TOO_CLOSE, _TOO_FAR = int(Status.VALID), int(Status.TOO_CLOSE), int(Status.TOO_FAR)


SUPPORT_REACH_PX = 6
SUPPORT_STEP_PX = 2
AGREEMENT_PX = 0.75
CLEARING_SIGMAS = 3.0


@kernel
def neighbourhood_support(
    disparity: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each listed pixel, the share of its neighbours that agree with it, and their mean disparity."""
    height, width = disparity.shape
    share, mean = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    for index in range(len(rows)):
        row, column = rows[index], columns[index]
        own, count, total = disparity[row, column], 0, 0.0
        for dy in range(-SUPPORT_REACH_PX, SUPPORT_REACH_PX + 1, SUPPORT_STEP_PX):
            for dx in range(-SUPPORT_REACH_PX, SUPPORT_REACH_PX + 1, SUPPORT_STEP_PX):
                if 0 <= row + dy < height and 0 <= column + dx < width:
                    step = disparity[row + dy, column + dx] - own
                    if abs(step) <= AGREEMENT_PX:
                        count, total = count + 1, total + step
        share[index], mean[index] = count / (2 * SUPPORT_REACH_PX // SUPPORT_STEP_PX + 1) ** 2, own + total / count
    return share, mean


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
