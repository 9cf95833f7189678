"""From the light that reaches a camera to the 8-bit image that it delivers."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Sensor:
    """The flaws of a pair of cameras."""

    noise: float = 1.5
    """Standard deviation in grey levels at mid grey: half of its variance is shot noise."""
    blur_px: float = 0.0
    right_gain: float = 1.0
    glare: float = 0.0
    """Strength of the veil around overexposed areas, and of flares, which differ between the two lenses."""

    def expose(self, radiance: np.ndarray, gain: float, rng: np.random.Generator) -> np.ndarray:
        """One camera's image of `radiance`, in which 1 fills the range."""
        light = gain * radiance
        if self.blur_px:
            light = cv2.GaussianBlur(light, (0, 0), self.blur_px)
        if self.glare:
            light = light + self.glare * (_veil(light) + _flares(light.shape, rng))
        noise = self.noise * np.sqrt(0.5 + np.clip(light, 0, 1)) * rng.standard_normal(light.shape, np.float32)
        return np.clip(np.rint(255 * light + noise), 0, 255).astype(np.uint8)


def _veil(light: np.ndarray) -> np.ndarray:
    side = light.shape[1] // 12 | 1
    veil = np.maximum(light - 1, 0)
    for _ in range(3):
        veil = cv2.blur(veil, (side, side))
    return veil


def _flares(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    y, x = np.ogrid[: shape[0], : shape[1]]
    flares = np.zeros(shape, np.float32)
    for across, down, size, strength in rng.random((3, 4)):
        distance = np.hypot(x - across * shape[1], y - down * shape[0]) / ((0.04 + 0.12 * size) * shape[1])
        flares += 0.6 * strength / (1 + distance**8)
    return flares
