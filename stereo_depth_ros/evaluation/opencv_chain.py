"""The peer of every benchmark: OpenCV's usual chain from a raw pair to a cloud. It does not import numba."""

from typing import Any

import cv2
import numpy as np

from ..camera.rig import Rig


def opencv_sgbm(disparities: int) -> Any:
    """OpenCV's fastest semi-global mode, with the penalties that its documentation recommends."""
    return cv2.StereoSGBM_create(0, disparities, 5, 200, 800, 1, 31, 10, 100, 2, cv2.StereoSGBM_MODE_SGBM_3WAY)


def padded_disparity(matcher: Any, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """An OpenCV matcher's disparities, NaN where unknown. Without padding it leaves the first columns empty."""
    margin = matcher.getNumDisparities()
    sixteenths = matcher.compute(*(np.pad(image, ((0, 0), (margin, 0)), "edge") for image in (left, right)))[:, margin:]
    return np.where(sixteenths < 0, np.nan, sixteenths / 16).astype(np.float32)


class OpenCvChain:
    """remap, SGBM 3WAY and reprojectImageTo3D, for 8-bit grey images of a side-by-side pinhole rig."""

    def __init__(self, rig: Rig, disparities: int) -> None:
        self._maps = [
            cv2.initUndistortRectifyMap(camera.k, camera.d, camera.r, camera.p[:, :3], camera.rect_size, cv2.CV_16SC2)
            for camera in (rig.left, rig.right)
        ]
        self._matcher = opencv_sgbm(disparities)
        (cx, cy), per_m = rig.left.p[:2, 2], 1 / rig.baseline_m
        self._q = np.array(
            [[1, 0, 0, -cx], [0, 1, 0, -cy], [0, 0, 0, rig.focal_px], [0, 0, per_m, -rig.disparity_offset * per_m]]
        )

    def rectify(self, left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
        """Both rectified images."""
        pairs = zip((left, right), self._maps, strict=True)
        return [cv2.remap(image, *maps, cv2.INTER_LINEAR) for image, maps in pairs]

    def match(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Disparities of a rectified pair in sixteenths of a pixel, negative where unknown."""
        return self._matcher.compute(left, right)

    def reproject(self, sixteenths: np.ndarray) -> np.ndarray:
        """The H x W x 3 cloud. Z is negative where the disparity is unknown."""
        return cv2.reprojectImageTo3D(sixteenths * np.float32(1 / 16), self._q)

    def points(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The cloud of a raw pair."""
        return self.reproject(self.match(*self.rectify(left, right)))
