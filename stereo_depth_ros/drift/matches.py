"""Sparse sub-pixel matches, spread over the image, that need neither aligned rows nor the dense matcher."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..camera.intensity import to_8_bit
from . import kernels
from .kernels import ALIGN_REACH, SEARCH_SIDE
from .model import MAX_TURN_RAD, NO_DRIFT, PITCH, ROLL, View, transformed

_MAX_FINE_PIXELS = 1280 * 800
_MAX_COARSE_PIXELS = 240 * 160
_MAX_DISPARITY_SHARE = 0.4  # of the image's width
_MIN_CORRELATION = 0.7
_SURE_CORRELATION = 0.9
_MAX_UNEXPLAINED = 0.5
_MIDDLE = (SEARCH_SIDE - 1) / 2


@dataclass(frozen=True, eq=False)
class Matches:
    """Nx4 left and right pixels, the variance of each right y, and the share of corners that have a close likeness."""

    pixels: np.ndarray
    variance: np.ndarray
    likeness: float


class Pyramids:
    """One rectified grey pair in the baseline's frame, with a corner in each of about `cells` cells of the left."""

    def __init__(self, view: View, left: np.ndarray, right: np.ndarray, cells: int, seen: np.ndarray | None = None):
        self.view, self._cells, self._seen = view, cells, seen
        self.step = 1  # image pixels in a pixel of the finest level
        while left.size > _MAX_FINE_PIXELS:
            left, right, self.step = cv2.pyrDown(left), cv2.pyrDown(right), 2 * self.step
        self._levels = [[view.oriented(image) for image in to_8_bit(left, right)]]
        while self._levels[-1][0].size > _MAX_COARSE_PIXELS:
            self._levels.append([cv2.pyrDown(image) for image in self._levels[-1]])
        self._coarse = [image.astype(np.float32) for image in self._levels[-1]]
        self.coarse_step = self.step << (len(self._levels) - 1)

    @cached_property
    def corners(self) -> np.ndarray:
        """Nx2 top left pixels of the coarse left patches whose texture, in both directions, stands above the noise."""
        return self._find_corners(0, 1.0)

    def count_bold_corners(self) -> int:
        """How many corners the poorer image has that even smoothed noise, as in a dark raw image, cannot fake."""
        return min(len(self._find_corners(camera, 8.0)) for camera in (0, 1))

    def _find_corners(self, camera: int, margin: float) -> np.ndarray:
        coarse = self._coarse[camera]
        if min(coarse.shape) < 3 * SEARCH_SIDE:
            return np.empty((0, 2), np.int64)
        half = SEARCH_SIDE // 2
        strength = cv2.cornerMinEigenVal(coarse, 4)[half:-half, half:-half]
        if self._seen is not None:
            seen = self.view.oriented(self._seen[:: self.coarse_step, :: self.coarse_step].astype(np.uint8))
            strength *= cv2.erode(seen, np.ones((SEARCH_SIDE + 1,) * 2, np.uint8))[half:-half, half:-half]
        side = max(round((strength.size / self._cells) ** 0.5), 4)
        rows, columns = np.array(strength.shape) // side
        top, left = np.array(strength.shape) % side // 2
        cells = strength[top : top + rows * side, left : left + columns * side].reshape(rows, side, columns, side)
        cells = cells.swapaxes(1, 2).reshape(rows * columns, -1)
        cell = np.flatnonzero(
            cells.max(axis=1) > margin * _least_strength(self._levels[0][camera], len(self._levels) - 1)
        )
        y, x = np.divmod(cells.argmax(axis=1)[cell], side)
        return np.column_stack([left + cell % columns * side + x, top + cell // columns * side + y])

    def match(self, guess: np.ndarray) -> Matches:
        """Match every corner along the epipolar lines of a drift that is known to about a coarse pixel."""
        left, right = self._coarse
        shrink = np.diag([1 / self.coarse_step, 1 / self.coarse_step, 1])
        homography = shrink @ self.view.at_infinity(guess) @ np.linalg.inv(shrink)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        level = cv2.warpPerspective(right, homography, right.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
        # Yaw is the least known angle, so far points may lie a little beyond infinity.
        reach = int(_MAX_DISPARITY_SHARE * left.shape[1]), self._coarse_px(MAX_TURN_RAD) + 2, 0
        pixels, score, unique = _search(left, level, self.corners, reach)
        pixels[:, 2:] = transformed(homography, pixels[:, 2:])
        pixels = pixels[unique]
        for left, right in reversed(self._levels[1:-1]):
            pixels = 2 * pixels
            found = kernels.align(left.astype(np.int16), right.astype(np.int16), pixels, 0.4)
            # The coarser patch covers more, and may fail at a border or a depth edge where the fine one holds.
            aligned = found[:, 5] < 1
            pixels[aligned, 2:] = (pixels[:, :2] + found[:, 2:4] - found[:, :2])[aligned]
        found = kernels.align(*self._detail, pixels * min(len(self._levels), 2), 0.02)
        found = found[found[:, 5] < _MAX_UNEXPLAINED]
        likeness = np.count_nonzero(score > _SURE_CORRELATION) / max(len(score), 1)
        return Matches(found[:, :4] * self.step, found[:, 4] * self.step**2, likeness)

    def coincide(self) -> bool:
        """Whether the two images show their corners in the very same places."""
        middles = (self._some_corners(32) + _MIDDLE) * (self.coarse_step // self.step)
        room = np.minimum(middles, self._levels[0][0].shape[::-1] - middles).min(axis=1)
        images = (image.astype(np.int16) for image in self._levels[0])
        found = kernels.align(*images, np.tile(middles[room > ALIGN_REACH + 3], 2), 0.05)
        shifts = np.sort(np.where(found[:, 5] < 1, abs(found[:, :2] - found[:, 2:4]).max(axis=1), np.inf))
        # Not zero, because one of two copies may have been compressed.
        return bool(len(shifts) and shifts[len(shifts) // 2] < 0.3 and shifts[len(shifts) * 5 // 6] < 0.8)

    def rough_turn(self) -> np.ndarray:
        """The pitch and roll that most corners agree on, searched over every turn and both signs of disparity."""
        left, right = self._coarse
        along = int(_MAX_DISPARITY_SHARE * left.shape[1]) + abs(
            round(self.view.rig.disparity_offset / self.coarse_step)
        )
        x, y = abs(self.view.grid(2, 2)).max(axis=1) * 2
        across = min(self._coarse_px(MAX_TURN_RAD * (1 + y * y + x + x * y)), left.shape[0] // 3)
        pixels, _, unique = _search(left, right, self._some_corners(72), (along, along, across))
        errors, slopes = self.view.residuals(pixels[unique] * self.coarse_step, NO_DRIFT)
        return _consensus(errors, slopes, 1.2 * self.coarse_step)

    @cached_property
    def _detail(self) -> list[np.ndarray]:
        """The finest level with most of its shading taken out, since vignetting and glare differ between cameras."""
        return [kernels.detail(image) for image in self._levels[0]]

    def _some_corners(self, count: int) -> np.ndarray:
        return self.corners[np.linspace(0, len(self.corners) - 1, min(len(self.corners), count), dtype=int)]

    def _coarse_px(self, angle_rad: float) -> int:
        return int(angle_rad * self.view.focal_px / self.coarse_step) + 1


def _least_strength(fine: np.ndarray, halvings: int) -> float:
    """A corner strength that the sensor's noise does not reach at the coarse level."""
    rows = fine[: len(fine) // 16 * 16].reshape(-1, 16, fine.shape[1])[:, :2, : fine.shape[1] // 8 * 8]
    twist = rows[:, 0, ::8].astype(np.int16) - rows[:, 0, 1::8] - rows[:, 1, ::8] + rows[:, 1, 1::8]
    noise = min(float(abs(twist).mean()) / 1.6, 6.0)  # beyond that it is fine texture, such as projected dots
    return 0.05 + noise**2 / 4**halvings


def _search(
    left: np.ndarray, right: np.ndarray, corners: np.ndarray, reach: tuple[int, int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Nx4 patch middles, their correlations, and which look alike there and nowhere else."""
    right = right - np.float32(128)  # keeps the sums of squares exact enough
    mean, square = (cv2.blur(image, (SEARCH_SIDE,) * 2, anchor=(0, 0)) for image in (right, right * right))
    norms = 1 / (SEARCH_SIDE * np.sqrt(np.maximum(square - mean * mean, np.float32(0.05))))
    found = kernels.search(left, right, norms, corners, np.array(reach))
    score, rival = found[:, 2:].T
    unique = (score > _MIN_CORRELATION) & (1 - rival > 1.3 * (1 - score) + 0.02)
    return np.column_stack([corners, found[:, :2]]) + _MIDDLE, score, unique


def _consensus(errors: np.ndarray, slopes: np.ndarray, tolerance_px: float) -> np.ndarray:
    """Try rolls in steps; at each, every match proposes its pitch. The best supported pair is refitted."""
    turn = np.zeros(6)
    if len(errors) < 4:
        return turn
    rolls = np.linspace(-1.1, 1.1, 17) * MAX_TURN_RAD
    pitches = (errors - rolls[:, None] * slopes[:, ROLL]) / slopes[:, PITCH]
    support = abs(pitches[:, :, None] - pitches[:, None, :]) * abs(slopes[:, PITCH]) < tolerance_px
    agreeing = support.reshape(-1, len(errors))[support.sum(axis=2).argmax()]
    turn[[PITCH, ROLL]] = np.linalg.lstsq(slopes[agreeing][:, [PITCH, ROLL]], errors[agreeing], rcond=1e-3)[0]
    return turn.clip(-2 * MAX_TURN_RAD, 2 * MAX_TURN_RAD)
