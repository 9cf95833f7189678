"""Basalt's calibration JSON."""

import cv2
import numpy as np

from ...errors import StereoError
from ..lens import Camera, checked_size, intrinsics
from ..rig import Rig
from .fields import Fields, merged
from .request import Request, Size, pose
from .spherical import double_sphere, extended_unified

_POLYNOMIAL = {
    "pinhole": ("plumb_bob", ""),
    "pinhole-radtan8": ("rational_polynomial", "k1 k2 p1 p2 k3 k4 k5 k6"),
    "kb4": ("equidistant", "k1 k2 k3 k4"),
}


def recognises(fields: Fields) -> bool:
    """Whether a file is in this format."""
    return "value0" in fields


def read(files: list[Fields], request: Request) -> Rig:
    """The rig of the first two cameras, or of the requested ones."""
    fields = merged(files)["value0"]
    indices = request.cameras or (0, 1)
    cameras = [_camera(fields["intrinsics"][i], checked_size(*fields["resolution"][i].numbers(2))) for i in indices]
    imu_from_left, imu_from_right = (_pose(fields["T_imu_cam"][i]) for i in indices)
    return request.rig(cameras, np.linalg.inv(imu_from_right) @ imu_from_left)


def _camera(fields: Fields, size: Size) -> Camera:
    kind, values = fields.text("camera_type"), fields["intrinsics"]
    k = intrinsics(*values.each("fx fy cx cy"))
    if kind == "ds":
        return double_sphere(size, k, *values.each("xi alpha"))
    if kind in ("eucm", "ucm"):
        return extended_unified(size, k, values.number("alpha"), values.number("beta") if kind == "eucm" else 1)
    if kind not in _POLYNOMIAL:
        raise StereoError(f"the camera_type {kind!r} is not supported. Use ds, eucm, ucm, {', '.join(_POLYNOMIAL)}")
    model, names = _POLYNOMIAL[kind]
    return Camera.from_intrinsics(*size, k, values.each(names), model)


def _pose(fields: Fields) -> np.ndarray:
    axis, w = np.array(fields.each("qx qy qz")), fields.number("qw")
    sine = np.linalg.norm(axis)
    if abs(np.hypot(sine, w) - 1) > 1e-2:
        raise StereoError(f"the quaternion of {fields.where} has the length {np.hypot(sine, w):.3g}, not 1")
    return pose(cv2.Rodrigues(axis * 2 * np.arctan2(sine, w) / (sine or 1))[0], fields.each("px py pz"))
