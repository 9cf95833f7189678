"""sensor_msgs/CameraInfo to a rig, and a camera to CameraInfo."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..camera.rig import Camera, Rig
from .header import Fields, window_fields
from .settings import InputSettings


def rig_from_infos(first: Any, second: Any, settings: InputSettings, baseline_m: float | None = None) -> Rig:
    """The rig of the images that `decode_pair` gives, from the CameraInfo called left and the one called right."""
    return arrange_rig(Rig.from_camera_info(first, second, baseline_m, settings.swap_cameras), settings)


def arrange_rig(rig: Rig, settings: InputSettings) -> Rig:
    """The rig of the input images: a calibration describes the raw ones even where a driver has rectified them."""
    return rig.as_rectified() if settings.rectified else rig


def info_key(info: Any) -> Hashable:
    """A value that two CameraInfo messages, of ROS 1 or 2, share exactly when they hold the same calibration."""
    matrices = (getattr(info, name if hasattr(info, "k") else name.upper()) for name in "kdrp")
    window = info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height, info.binning_x, info.binning_y
    return info.width, info.height, info.distortion_model, window, *(np.asarray(m, float).tobytes() for m in matrices)


def camera_info_fields(camera: Camera, header: Fields) -> Fields:
    """A CameraInfo for the camera's images as they are: binning and ROI are part of K and P."""
    return {
        "header": header,
        "height": camera.height,
        "width": camera.width,
        "distortion_model": camera.model,
        **{name: getattr(camera, name).flatten() for name in "dkrp"},
        "binning_x": 0,
        "binning_y": 0,
        "roi": window_fields(),
    }
