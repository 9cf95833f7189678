"""The stereo settings of ORB-SLAM 2 and 3."""

import numpy as np

from ...errors import StereoError
from ..lens import Camera, intrinsics
from ..rig import Rig
from .fields import Fields, merged
from .request import Request, Size, rectified_camera, stored_pose


def recognises(fields: Fields) -> bool:
    """Whether a file is in this format."""
    return fields.has("Camera.fx", "Camera1.fx", "LEFT.K")


def read(files: list[Fields], request: Request) -> Rig:
    """The rig of the raw images if the file describes them, and otherwise of the rectified ones."""
    fields = merged(files)
    if "LEFT.K" in fields:
        return request.rig([_rectifying_camera(fields, side) for side in ("LEFT", "RIGHT")])
    left = "Camera1" if "Camera1.fx" in fields else "Camera"
    k = _intrinsics(fields, left)
    stated = fields.each("Camera.width Camera.height") if "Camera.width" in fields else None
    size = request.size_for(k, stated, off_centre=0.25)  # rectifying a verged rig moves the principal point
    if fields.has("Camera2.fx", "Tlr", "Stereo.T_c1_c2"):
        left_from_right = stored_pose(fields.first("Stereo.T_c1_c2", "Tlr"))
        return request.rig([_camera(fields, name, size) for name in (left, "Camera2")], np.linalg.inv(left_from_right))
    camera = _camera(fields, left, size)
    if camera.d.any() or camera.model == "equidistant":
        raise StereoError("it describes one distorted camera, and Camera2 is missing. Give a stereo settings file")
    tx = -k[0, 0] * fields.number("Stereo.b") if "Stereo.b" in fields else -fields.number("Camera.bf")
    return request.rig([camera, rectified_camera(size, np.column_stack([k, [tx, 0, 0]]))])


def _intrinsics(fields: Fields, name: str) -> np.ndarray:
    return intrinsics(*fields.each(f"{name}.fx {name}.fy {name}.cx {name}.cy"))


def _camera(fields: Fields, name: str, size: Size) -> Camera:
    kind, k = fields.text("Camera.type", "pinhole"), _intrinsics(fields, name)
    if kind == "kannalabrandt8":
        return Camera.from_intrinsics(*size, k, [fields.number(f"{name}.k{i}") for i in range(1, 5)], "equidistant")
    if kind not in ("pinhole", "rectified"):
        raise StereoError(f"the Camera.type {kind!r} is not supported. Use PinHole, Rectified or KannalaBrandt8")
    return Camera.from_intrinsics(*size, k, [fields.number(f"{name}.{c}", 0) for c in ("k1", "k2", "p1", "p2", "k3")])


def _rectifying_camera(fields: Fields, side: str) -> Camera:
    width, height = map(int, fields.each(f"{side}.width {side}.height"))
    counts = {"K": (9,), "D": (4, 5, 8), "R": (9,), "P": (12,)}
    k, d, r, p = (fields[f"{side}.{key}"].numbers(*count) for key, count in counts.items())
    return Camera(width, height, "plumb_bob", k, d, r, p)
