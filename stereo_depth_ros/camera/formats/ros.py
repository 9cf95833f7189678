"""The ROS calibrator's left.yaml, right.yaml and ost.txt, and CameraInfo as `ros2 topic echo` prints it."""

from os import PathLike
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import yaml

from ...errors import StereoError
from ..lens import Camera
from ..rig import Rig
from .fields import Fields
from .request import Request

_D_COUNTS = (0, 4, 5, 8, 12, 14)


def recognises(fields: Fields) -> bool:
    """Whether a file is in this format."""
    return fields.has("ost", "camera_matrix", "projection_matrix") or (fields.has("k", "K") and fields.has("p", "P"))


def read(files: list[Fields], request: Request) -> Rig:
    """The rig of one file a camera, left first, or of one ost.txt with both."""
    entries = [entry for fields in files for entry in (fields["ost"] if fields.has("ost") else [fields])]
    return request.rig([_camera(entry) for entry in entries])


def save_ros_yaml(rig: Rig, folder: str | PathLike[str]) -> tuple[Path, Path]:
    """Write left.yaml and right.yaml, as camera_info_manager reads them, over any that are there."""
    if any(camera.rect_size != camera.size for camera in (rig.left, rig.right)):
        raise StereoError("ROS YAML cannot describe a rig whose rectified size differs. Save it before scaling")
    paths = Path(folder, "left.yaml"), Path(folder, "right.yaml")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, camera in zip(paths, (rig.left, rig.right), strict=True):
        content = {
            "image_width": camera.width,
            "image_height": camera.height,
            "camera_name": path.stem,
            "camera_matrix": _matrix(camera.k),
            "distortion_model": camera.model,
            "distortion_coefficients": _matrix(camera.d[None]),
            "rectification_matrix": _matrix(camera.r),
            "projection_matrix": _matrix(camera.p),
        }
        path.write_text(yaml.safe_dump(content, sort_keys=False, default_flow_style=None), encoding="utf-8")
    return paths


def _matrix(values: np.ndarray) -> dict[str, object]:
    return {"rows": values.shape[0], "cols": values.shape[1], "data": values.ravel().tolist()}


def _camera(fields: Fields) -> Camera:
    d = fields.first("distortion_coefficients", "distortion", "d", "D").numbers(*_D_COUNTS)
    # ost.txt names no model, and the calibrator writes four coefficients only for a fisheye.
    unnamed = "equidistant" if "distortion" in fields and d.size == 4 else "plumb_bob"
    roi = fields["roi"] if "roi" in fields else Fields({})
    info = SimpleNamespace(
        width=fields.first("image_width", "width").numbers(1)[0],
        height=fields.first("image_height", "height").numbers(1)[0],
        distortion_model=fields.text("distortion_model", unnamed),
        k=fields.first("camera_matrix", "camera matrix", "k", "K").numbers(9),
        d=d,
        r=fields.first("rectification_matrix", "rectification", "r", "R").numbers(9),
        p=fields.first("projection_matrix", "projection", "p", "P").numbers(12),
        binning_x=fields.number("binning_x", 0),
        binning_y=fields.number("binning_y", 0),
        roi=SimpleNamespace(**{name: roi.number(name, 0) for name in ("x_offset", "y_offset", "width", "height")}),
    )
    return Camera.from_camera_info(info)
