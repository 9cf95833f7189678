"""Kalibr's camchain, also as MSCKF-VIO and OpenVINS rewrite it."""

import numpy as np

from ...errors import StereoError
from ..lens import Camera, checked_size, intrinsics
from ..rig import Rig
from .fields import Fields, merged
from .request import Request, stored_pose
from .spherical import double_sphere, extended_unified

_SPHERICAL = {"ds": double_sphere, "eucm": extended_unified}
_DISTORTIONS = {
    "radtan": "plumb_bob",
    "radial-tangential": "plumb_bob",
    "plumb_bob": "plumb_bob",
    "none": "plumb_bob",
    "equidistant": "equidistant",
    "equi": "equidistant",
}


def recognises(fields: Fields) -> bool:
    """Whether a file is in this format."""
    return "cam0" in fields and isinstance(fields["cam0"].tree, dict)


def read(files: list[Fields], request: Request) -> Rig:
    """The rig of cam0 and cam1, or of the requested cameras."""
    chain = merged(files)
    left, right = request.cameras or (0, 1)
    cameras = [read_camera(chain[f"cam{index}"]) for index in (left, right)]
    return request.rig(cameras, _right_from_left(chain, left, right))


def read_camera(fields: Fields) -> Camera:
    """One camera's entries, which EuRoC's sensor.yaml shares."""
    size = checked_size(*fields["resolution"].numbers(2))
    model, distortion = fields.text("camera_model", "pinhole"), fields.text("distortion_model")
    if model in _SPHERICAL and distortion == "none":
        values = fields["intrinsics"].numbers(6)
        return _SPHERICAL[model](size, intrinsics(*values[2:]), *values[:2])
    if model != "pinhole" or distortion not in _DISTORTIONS:
        raise StereoError(
            f"the camera model {model}-{distortion} is not supported. "
            "Calibrate with pinhole-radtan, pinhole-equi, ds-none or eucm-none"
        )
    names = "distortion_coeffs", "distortion_coefficients"
    d = np.empty(0) if distortion == "none" else fields.first(*names).numbers(4, 5)
    return Camera.from_intrinsics(*size, intrinsics(*fields["intrinsics"].numbers(4)), d, _DISTORTIONS[distortion])


def _right_from_left(chain: Fields, left: int, right: int) -> np.ndarray:
    if left > right:
        return np.linalg.inv(_right_from_left(chain, right, left))
    if "T_cn_cnm1" not in chain[f"cam{right}"] and chain[f"cam{right}"].has("T_cam_imu", "T_imu_cam"):
        return _camera_from_imu(chain[f"cam{right}"]) @ np.linalg.inv(_camera_from_imu(chain[f"cam{left}"]))
    right_from_left = np.eye(4)
    for index in range(left + 1, right + 1):
        right_from_left = stored_pose(chain[f"cam{index}"]["T_cn_cnm1"]) @ right_from_left
    return right_from_left


def _camera_from_imu(fields: Fields) -> np.ndarray:
    stored = stored_pose(fields.first("T_cam_imu", "T_imu_cam"))
    return stored if "T_cam_imu" in fields else np.linalg.inv(stored)
