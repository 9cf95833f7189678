"""What the pipeline asks of the hardware that it runs on."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from ..camera.intensity import to_grey
from ..camera.rectification import Rectifier
from ..errors import StereoError

Stage = Callable[[Any, int, Any], None]
"""A formula of `(data, y, x)` that writes its results at that position."""

Job = tuple[Stage, Any]


class DeviceError(StereoError):
    """The hardware has failed, and what was stored on it is lost."""


class Device:
    """Arrays in NumPy, and formulas run as they stand: the slow, obvious twin of the devices that derive from it."""

    name = "numpy"

    def empty(self, shape: int | tuple[int, ...], dtype: Any) -> Any:
        """A new array on the device."""
        return np.empty(shape, dtype)

    def upload(self, array: np.ndarray) -> Any:
        """An array on the device with these values. It may be `array` itself."""
        return np.ascontiguousarray(array)

    def download(self, array: Any) -> np.ndarray:
        """The values of an array on the device. It may be `array` itself."""
        return np.asarray(array)

    def keep(self, image: np.ndarray) -> np.ndarray:
        """The input image to work from. A device that can fail makes a copy, from which the CPU can start again."""
        return image

    def rectifier(self, rectifier: Rectifier) -> Callable[[np.ndarray], Any]:
        """A function from what `keep` gave to the grey, rectified image, on the host or the device."""

        def rectify(image: np.ndarray) -> np.ndarray:
            grey = to_grey(image)
            rectified = rectifier(grey)
            return rectified.copy() if rectified is grey else rectified  # Drivers reuse their buffers.

        return rectify

    def transposed(self, image: Any) -> Any:
        """A new image with rows for columns."""
        return cv2.transpose(image)

    def halved(self, image: Any) -> Any:
        """A new image of half the size, after a 5 x 5 binomial blur."""
        return cv2.pyrDown(image)

    def each(self, shape: tuple[int, ...], *jobs: Job) -> None:
        """Run the jobs at every position. A job may read what an earlier one wrote at that same position only."""
        with np.errstate(all="ignore"):
            for stage, data in jobs:
                for y in range(shape[0]):
                    stage(data, y, np.arange(shape[1]))

    def together(self, *tasks: Callable[[], Any]) -> list[Any]:
        """The results of independent tasks, which may run side by side."""
        return [task() for task in tasks]

    def repeated(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function`, for one caller at a time who will call it often with arrays of the same shapes.

        A device may record its first call and replay that, so it must only make arrays and run jobs on them.
        """
        return function
