"""KITTI's calib.txt (odometry, object) and calib_cam_to_cam.txt (raw data, stereo 2015)."""

import numpy as np

from ..lens import Camera
from ..rig import Rig
from .fields import Fields, merged
from .request import Request, rectified_camera


def recognises(fields: Fields) -> bool:
    """Whether a file is in this format."""
    return fields.has("P0", "P1", "P2", "P_rect_00", "P_rect_02")


def read(files: list[Fields], request: Request) -> Rig:
    """The rig of the grey cameras 0 and 1, or of the requested ones. It is for raw images if they have that size."""
    fields = merged(files)
    indices = request.cameras or ((0, 1) if fields.has("P0", "P1", "P_rect_00") else (2, 3))
    if not fields.has("P_rect_00", "P_rect_02"):
        ps = [fields[f"P{index}"].numbers(12).reshape(3, 4) for index in indices]
        return request.rig([rectified_camera(request.size_for(ps[0]), p) for p in ps])
    return request.rig([_camera(fields, f"{index:02}", request) for index in indices])


def _camera(fields: Fields, name: str, request: Request) -> Camera:
    rectified = rectified_camera(fields[f"S_rect_{name}"].numbers(2).tolist(), fields[f"P_rect_{name}"].numbers(12))
    if request.size is None or f"S_{name}" not in fields:
        return rectified
    if not np.array_equal(fields[f"S_{name}"].numbers(2), request.size):
        return rectified
    k, d, r = (fields[f"{key}_{name}"].numbers(count) for key, count in (("K", 9), ("D", 5), ("R_rect", 9)))
    return Camera(*request.size, "plumb_bob", k, d, r, rectified.p, rectified.size)
