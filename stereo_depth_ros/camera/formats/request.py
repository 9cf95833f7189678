"""What the caller adds to a calibration file, and the steps that all readers share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...errors import StereoError
from ..lens import Camera, checked_pose, checked_size
from ..rig import Rig
from .fields import Fields

Size = tuple[int, int]


@dataclass(frozen=True)
class Request:
    """The options of `load_rig`."""

    baseline_m: float | None
    size: Size | None
    swap_cameras: bool
    cameras: tuple[int, int] | None

    def rig(self, cameras: Sequence[Camera], right_from_left: ArrayLike | None = None) -> Rig:
        """The rig of two cameras: rectified here if their pose is given, and otherwise by their own R and P."""
        if len(cameras) != 2:
            raise StereoError(f"it describes {len(cameras)} camera(s). Give both the left and the right one")
        if right_from_left is None:
            return Rig.from_cameras(cameras[0], cameras[1], self.baseline_m, self.swap_cameras)
        return Rig.from_pose(cameras[0], cameras[1], right_from_left, self.baseline_m, self.swap_cameras)

    def size_for(self, k: np.ndarray, stated: Sequence[float] | None = None, off_centre: float = 0.15) -> Size:
        """The image size, for formats that state none or often a wrong one.

        The principal point is the witness: it lies within `off_centre` of the image's size from its centre.
        """
        candidates = [size for size in (stated, self.size) if size is not None]
        if not candidates:
            raise StereoError("it does not state the image size. Give --size, or size=(width, height) in Python")
        for width, height in candidates:
            if (abs(k[:2, 2] - (width / 2, height / 2)) <= off_centre * np.array([width, height])).all():
                return checked_size(width, height)
        raise StereoError(
            f"its principal point ({k[0, 2]:.1f}, {k[1, 2]:.1f}) does not fit an image size of {width:g}x{height:g}, "
            f"but one near {2 * k[0, 2]:.0f}x{2 * k[1, 2]:.0f}. Use images of the size that was calibrated"
        )


def rectified_camera(size: Sequence[float], p: np.ndarray) -> Camera:
    """The camera of images that are already rectified."""
    p = p.reshape(3, 4)
    return Camera(*checked_size(*size), "plumb_bob", p[:, :3], np.zeros(5), np.eye(3), p)


def pose(rotation: ArrayLike, translation: ArrayLike) -> np.ndarray:
    """A 4x4 rigid transform."""
    return checked_pose("the pose", np.column_stack([np.reshape(rotation, (3, 3)), translation]))


def stored_pose(fields: Fields) -> np.ndarray:
    """A 4x4 rigid transform from an entry with its first 12 or all 16 numbers."""
    return checked_pose(fields.where, fields.numbers(12, 16))
