"""Undistortion, rectification and downscaling, as one remap a camera."""

import cv2
import numpy as np

from ..errors import StereoError
from .lens import Camera

# OpenCV 4 is fastest on maps in 1/32 px fixed point; OpenCV 5 has a faster kernel for float maps.
_FIXED_POINT_IS_FASTER = cv2.__version__.startswith("4.")


class Rectifier:
    """Turns a camera's images into its rectified ones.

    `maps` holds the input's x and y for each rectified pixel (float32), or None if the input is already rectified.
    `seen` says which rectified pixels lie inside the lens's image, or is None if all do.
    `blur_px` is the sigma of the Gaussian that keeps downscaling from aliasing, or 0.
    """

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.maps: tuple[np.ndarray, np.ndarray] | None = None
        self.seen: np.ndarray | None = None
        shrink = camera.width / camera.rect_size[0]
        self.blur_px = 0.45 * (shrink**2 - 1) ** 0.5 if shrink > 1.2 else 0.0
        if _is_ideal(camera):
            return
        x, y = _source_pixels(camera)
        seen = _within_lens(camera) & (x >= -0.5) & (x <= camera.width - 0.5) & (y >= -0.5) & (y <= camera.height - 0.5)
        self.seen = None if seen.all() else seen
        # Unseen pixels repeat the border: a black margin would be a strong edge for the matcher to lock on to.
        self.maps = np.nan_to_num(x).clip(0, camera.width - 1), np.nan_to_num(y).clip(0, camera.height - 1)
        self._tables = self.maps
        if _FIXED_POINT_IS_FASTER:
            self._tables = cv2.convertMaps(*self.maps, cv2.CV_16SC2)
            self.maps = cv2.convertMaps(*self._tables, cv2.CV_32FC1)  # so that a GPU applies the same, rounded map

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """The rectified image, with the same type and channels; `image` itself if there is nothing to do."""
        if image.shape[1::-1] != self.camera.size:
            found = "x".join(map(str, image.shape[1::-1]))
            raise StereoError(
                f"the image is {found}, but the calibration is for {self.camera.width}x{self.camera.height}. "
                "Use the camera mode that was calibrated, or calibrate this one"
            )
        if self.maps is None:
            return image
        if self.blur_px:
            side = 2 * int(2 * self.blur_px + 0.6) + 1
            image = cv2.GaussianBlur(image, (side, side), self.blur_px)
        return cv2.remap(image, self._tables[0], self._tables[1], cv2.INTER_LINEAR)


def _is_ideal(camera: Camera) -> bool:
    return (
        camera.model != "equidistant"  # with no coefficients it is still a fisheye
        and camera.rect_size == camera.size
        and not camera.d.any()
        and abs(camera.r - np.eye(3)).max() < 1e-7
        and abs(camera.k - camera.p[:, :3]).max() < 1e-3
    )


def _source_pixels(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    build = cv2.fisheye.initUndistortRectifyMap if camera.model == "equidistant" else cv2.initUndistortRectifyMap
    x, y = build(camera.k, camera.d, camera.r, camera.p[:, :3], camera.rect_size, cv2.CV_32FC1)
    return x, y


def _within_lens(camera: Camera) -> np.ndarray:
    """Which rectified pixels look no further off the lens's axis than its model holds."""
    x, y = (((np.arange(camera.rect_size[i]) - camera.p[i, 2]) / camera.p[i, i]).astype(np.float32) for i in (0, 1))
    y = y[:, None]
    axis = camera.r[:, 2].tolist()
    return axis[0] * x + (axis[1] * y + axis[2]) >= np.float32(np.cos(camera.max_angle_rad)) * np.sqrt(
        x**2 + (y**2 + 1)
    )
