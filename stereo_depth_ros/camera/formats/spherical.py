"""Double-sphere and unified lenses, restated in the equidistant model that CameraInfo can carry."""

from collections.abc import Callable

import numpy as np

from ...errors import StereoError
from ..lens import MAX_FISHEYE_ANGLE_DEG, Camera
from .request import Size

MAX_FIT_ERROR_PX = 0.05


def double_sphere(size: Size, k: np.ndarray, xi: float, alpha: float) -> Camera:
    """The model of Usenko, Demmel and Cremers."""
    return _fitted(size, k, lambda x, z: x / (alpha * np.hypot(x, z + xi) + (1 - alpha) * (z + xi)))


def extended_unified(size: Size, k: np.ndarray, alpha: float, beta: float) -> Camera:
    """The model of Khomutenko, Garcia and Martinet. With beta = 1 it is the unified model."""
    return _fitted(size, k, lambda x, z: x / (alpha * np.sqrt(abs(beta) * x**2 + z**2) + (1 - alpha) * z))


def _fitted(size: Size, k: np.ndarray, radius: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Camera:
    """Fit the equidistant polynomial to `radius` of a unit ray (x, z), over the angles that are used."""
    angles = np.radians(np.linspace(0.1, MAX_FISHEYE_ANGLE_DEG, 300))
    radii = radius(np.sin(angles), np.cos(angles))
    used = (radii > 0) & (radii * k[0, 0] <= 0.6 * np.hypot(*size))
    powers = angles[used, None] ** np.array([1, 3, 5, 7, 9])
    terms = np.linalg.lstsq(powers, radii[used], rcond=None)[0]
    error_px = abs(powers @ terms - radii[used]).max() * k[0, 0] if used.sum() > 20 else np.inf
    if error_px > MAX_FIT_ERROR_PX:
        raise StereoError(
            f"its lens is not supported: the nearest equidistant model is {error_px:.2g} px off. "
            "Calibrate with the equidistant (kb4) model"
        )
    return Camera.from_intrinsics(*size, k * (terms[0], terms[0], 1), terms[1:] / terms[0], "equidistant")
