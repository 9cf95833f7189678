"""Stereolabs' SN<serial>.conf, which holds a calibration for each camera mode."""

import cv2
import numpy as np

from ...errors import StereoError
from ..lens import Camera, intrinsics
from ..rig import Rig
from .fields import Fields, merged
from .request import Request, pose

_MODES = {
    (2208, 1242): "2K",
    (1920, 1200): "FHD1200",
    (1920, 1080): "FHD",
    (1280, 720): "HD",
    (960, 600): "SVGA",
    (672, 376): "VGA",
}


def recognises(fields: Fields) -> bool:
    """Whether a file is in this format."""
    return fields.has("STEREO", *(f"LEFT_CAM_{mode}" for mode in _MODES.values()))


def read(files: list[Fields], request: Request) -> Rig:
    """The rig of the raw images in the mode that has the requested size."""
    fields = merged(files)
    modes = {size: mode for size, mode in _MODES.items() if f"LEFT_CAM_{mode}" in fields}
    if request.size is None or request.size not in modes:
        listed = ", ".join(f"{width}x{height}" for width, height in modes)
        given = "none was given" if request.size is None else "not {}x{}".format(*request.size)
        raise StereoError(f"the size of one view must choose among its modes ({listed}): {given}")
    mode, stereo = modes[request.size], fields["STEREO"]
    cameras = [_camera(fields[f"{side}_CAM_{mode}"], request.size) for side in ("LEFT", "RIGHT")]
    suffix = mode.lower()
    turn = np.array(stereo.each(f"rx_{suffix} cv_{suffix} rz_{suffix}"))
    across = [stereo.number(f"{axis}_{suffix}", stereo.number(axis, 0)) for axis in ("ty", "tz")]
    # The file gives where the right camera is, in millimetres: the opposite of OpenCV's T.
    return request.rig(cameras, pose(cv2.Rodrigues(turn)[0], np.array([stereo.number("baseline"), *across]) / -1000))


def _camera(fields: Fields, size: tuple[int, int]) -> Camera:
    if fields.number("k4", 0):
        raise StereoError(f"{fields.where} has a k4, which is not supported. Use the ZED driver's camera_info")
    d = [*fields.each("k1 k2"), *(fields.number(name, 0) for name in ("p1", "p2", "k3"))]
    return Camera.from_intrinsics(*size, intrinsics(*fields.each("fx fy cx cy")), d)
