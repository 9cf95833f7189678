"""How a drifted rig displaces matches.

Everything here is in the baseline's frame: x runs along the baseline, so a vertical rig's images are transposed.
A drift is six numbers: the right camera's rotation vector, its relative change of focal length, and how far the
baseline leans towards y and z, all in radians.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..camera.rig import Rig

PITCH, YAW, ROLL, SCALE, LEAN_Y, LEAN_Z = range(6)
NO_DRIFT = np.zeros(6)
NO_DRIFT.flags.writeable = False
# The largest turn about each axis that is searched for.
MAX_TURN_RAD = np.radians(3.0)


def warp(drift: np.ndarray) -> np.ndarray:
    """The homography from calibrated right rays to those seen now."""
    return cv2.Rodrigues(np.array(drift[:3]))[0] * np.array([[1 + drift[SCALE]], [1 + drift[SCALE]], [1]])


def transformed(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Nx2 points through a homography."""
    rays = homography[:, :2] @ points.T + homography[:, 2:]
    return (rays[:2] / rays[2]).T


def vertical_slopes(x: np.ndarray, y: np.ndarray, parallax: np.ndarray) -> np.ndarray:
    """Nx6: how each drift parameter moves the right y of a ray. `parallax` is baseline over depth."""
    return np.array([-1 - y * y, x * y, x, y, -parallax, parallax * y]).T


def horizontal_slopes(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Nx4: how the rotation and the scale move the right x of a ray, and so falsify its disparity."""
    return np.array([-x * y, 1 + x * x, -y, x]).T


@dataclass(frozen=True, eq=False)
class View:
    """A rig's rectified images in the baseline's frame."""

    rig: Rig

    @cached_property
    def size(self) -> tuple[int, int]:
        """Pixels along and across the baseline."""
        width, height = self.rig.left.rect_size
        return (height, width) if self.rig.vertical else (width, height)

    @cached_property
    def intrinsics(self) -> np.ndarray:
        """The left and the right camera matrix."""
        order = [1, 0, 2] if self.rig.vertical else [0, 1, 2]
        return np.array([camera.p[order][:, order] for camera in (self.rig.left, self.rig.right)])

    @cached_property
    def _inverses(self) -> np.ndarray:
        return np.linalg.inv(self.intrinsics)

    @property
    def focal_px(self) -> float:
        """The focal length across the baseline."""
        return float(self.intrinsics[0, 1, 1])

    def oriented(self, image: np.ndarray) -> np.ndarray:
        """An image taken to the baseline's frame, or back."""
        return cv2.transpose(image) if self.rig.vertical else image

    def rotation(self, vector: np.ndarray) -> np.ndarray:
        """A rotation vector taken to the baseline's frame, or back. Transposing mirrors it."""
        return 0.0 - vector[[1, 0, 2]] if self.rig.vertical else vector[:3]

    def rays(self, pixels: np.ndarray, side: int) -> np.ndarray:
        """Normalised coordinates of Nx2 pixels of the left (0) or the right (1) image."""
        inverse = self._inverses[side]
        return (inverse[:2, :2] @ pixels.T + inverse[:2, 2:]).T

    def grid(self, columns: int, rows: int) -> np.ndarray:
        """2xN rays through the middles of equal cells of the image, row by row."""
        u, v = np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows)
        return self.rays(np.column_stack([u.ravel(), v.ravel()]) * self.size - 0.5, 0).T

    def at_infinity(self, drift: np.ndarray) -> np.ndarray:
        """The homography from a left pixel to the right pixel of a very distant point."""
        return self.intrinsics[1] @ warp(drift) @ self._inverses[0]

    def residuals(self, pixels: np.ndarray, drift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vertical error in pixels that `drift` leaves in Nx4 matches, and its Nx6 slopes."""
        left = self.rays(pixels[:, :2], 0)
        x, y = transformed(np.linalg.inv(warp(drift)) @ self._inverses[1], pixels[:, 2:4]).T
        parallax = (left[:, 0] - x) / (1 - x * drift[LEAN_Z])
        error = y - left[:, 1] - parallax * (y * drift[LEAN_Z] - drift[LEAN_Y])
        return self.focal_px * error, self.focal_px * vertical_slopes(x, y, parallax)

    def vertical_form(self, parallax: np.ndarray) -> np.ndarray:
        """Q such that `drift @ Q @ drift` is the mean square vertical error over the image, in a scene like this."""
        near, far = parallax.mean() + parallax.std(), parallax.mean() - parallax.std()
        x, y = self.probes
        slopes = self.focal_px * vertical_slopes(x, y, np.repeat([near, far], len(x) // 2))
        return slopes.T @ slopes / len(slopes)

    @cached_property
    def turn_form(self) -> np.ndarray:
        """The 4x4 part of `vertical_form` for the rotation and the scale, which is the same in every scene."""
        return self.vertical_form(np.zeros(1))[:LEAN_Y, :LEAN_Y]

    @cached_property
    def horizontal_form(self) -> np.ndarray:
        """As `turn_form`, for the mean square error of disparity."""
        slopes = self.rig.focal_px * horizontal_slopes(*self.probes)
        return slopes.T @ slopes / len(slopes)

    @cached_property
    def probes(self) -> np.ndarray:
        """2xN rays that stand for the whole image, twice over."""
        return np.tile(self.grid(12, 8), 2)
