"""What the pipeline asks of the hardware that it runs on."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

Stage = Callable[[Any, int, Any], None]
"""A formula of `(data, y, x)` that writes its results at that position."""

Job = tuple[Stage, Any]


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
