"""Matches at corners only, joined into a surface of triangles."""

from typing import Any

import cv2
import numpy as np

from ...compiling import kernel
from ...depth import cells as planes

_CORNER_QUALITY = 0.001
_CORNER_DISTANCE_PX = 4
_RIVAL_RATIO = 1.25


def matched_corners(left: np.ndarray, found: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """The `(x, y)` of the corners whose block match is clearly the best, both ways, and like its neighbours'."""
    clear = found[planes.RIVAL_COST] > np.float32(_RIVAL_RATIO) * found[planes.COST]
    clear &= found[planes.RIGHT_WINNER] == found[planes.WINNER]
    clear &= np.abs(cv2.medianBlur(disparity, 5) - disparity) < 1
    corners = cv2.goodFeaturesToTrack(left, 0, _CORNER_QUALITY, _CORNER_DISTANCE_PX, mask=clear.view(np.uint8))
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def interpolated(corners: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """Planes through the disparities at the corners of each Delaunay triangle; NaN outside them all."""
    mesh = cv2.Subdiv2D((0, 0, *disparity.shape[::-1]))
    for corner in corners[np.lexsort(corners.T)].tolist():  # in order, since each is sought from the last
        mesh.insert(corner)
    triangles = np.array(mesh.getTriangleList(), np.int64).reshape(-1, 3, 2)
    surface = np.full(disparity.shape, np.nan, np.float32)
    _fill(triangles, disparity, surface)
    return surface


@kernel
def _fill(triangles: Any, disparity: Any, surface: Any) -> None:
    for number in range(len(triangles)):
        (ax, ay), (bx, by), (cx, cy) = triangles[number, 0], triangles[number, 1], triangles[number, 2]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        for y in range(min(ay, by, cy), max(ay, by, cy) + 1):
            for x in range(min(ax, bx, cx), max(ax, bx, cx) + 1):
                b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                if b >= 0 and c >= 0 and b + c <= 1 + 1e-9:
                    surface[y, x] = (1 - b - c) * disparity[ay, ax] + b * disparity[by, bx] + c * disparity[cy, cx]
