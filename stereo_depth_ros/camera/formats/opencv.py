"""The results of `cv2.stereoCalibrate` in FileStorage's YAML, XML or JSON, in one file or two."""

import numpy as np

from ...errors import StereoError
from ..lens import Camera, checked_size
from ..rig import Rig
from .fields import Fields, merged
from .request import Request, Size, pose

_K = (("M1", "K1", "cameraMatrix1", "CM1", "K_l", "K_left"), ("M2", "K2", "cameraMatrix2", "CM2", "K_r", "K_right"))
_D = (("D1", "distCoeffs1", "D_l", "D_left"), ("D2", "distCoeffs2", "D_r", "D_right"))

# A real lens's p1 and p2 are a few thousandths at most, so larger values in their place are a fisheye's k3 and k4.
_MAX_TANGENTIAL = 0.02


def recognises(fields: Fields) -> bool:
    """Whether a file is in this format."""
    return fields.has(*_K[0], "R1") or ("R" in fields and "T" in fields)


def read(files: list[Fields], request: Request) -> Rig:
    """The rig of R and T, or of R1, R2, P1 and P2 where the pose was not kept."""
    fields = merged(files)
    if not (fields.has(*_K[0]) and fields.has("T", "P2")):
        missing = "the pose, R and T, is" if fields.has(*_K[0]) else "the camera matrices, M1 and M2 or K1 and K2, are"
        raise StereoError(f"{missing} missing. Give both the intrinsics and the extrinsics file")
    ks = [fields.first(*names).numbers(9).reshape(3, 3) for names in _K]
    ds = [fields.first(*names).numbers(4, 5, 8, 12, 14) for names in _D]
    has_pose = "T" in fields
    if has_pose:
        translation = fields["T"].numbers(3)
    else:
        p = fields["P2"].numbers(12)
        translation = p[3::4] / (p[0] or 1)
    if request.baseline_m is None:
        raise StereoError(
            f"its baseline is {np.linalg.norm(translation):.5g} in no known unit: OpenCV counts in that of the "
            "chessboard's squares, often millimetres. Set baseline_m to the distance between the lenses"
        )
    size, model = _stated_size(fields) or request.size_for(ks[0]), _model(fields, ds)
    if has_pose:
        cameras = [Camera.from_intrinsics(*size, k, d, model) for k, d in zip(ks, ds, strict=True)]
        return request.rig(cameras, pose(fields["R"].numbers(9), translation))
    rectifying = [(fields[f"R{i}"].numbers(9), fields[f"P{i}"].numbers(12)) for i in (1, 2)]
    return request.rig([Camera(*size, model, ks[i], ds[i], *rectifying[i]) for i in (0, 1)])


def _stated_size(fields: Fields) -> Size | None:
    if fields.has("image_size", "imageSize"):
        return checked_size(*fields.first("image_size", "imageSize").numbers(2))
    return checked_size(*fields.each("image_width image_height")) if "image_width" in fields else None


def _model(fields: Fields, ds: list[np.ndarray]) -> str:
    if "distortion_model" in fields or ds[0].size != 4:
        return fields.text("distortion_model", "plumb_bob")
    if all(abs(d[2:]).max() > _MAX_TANGENTIAL for d in ds):
        return "equidistant"
    raise StereoError(
        f"its four distortion coefficients, {ds[0].tolist()}, may be k1 k2 p1 p2 or a fisheye's k1 k2 k3 k4. "
        "Add distortion_model, as plumb_bob or equidistant, to the file"
    )
