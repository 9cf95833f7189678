"""Calibration files. Each format's module has `recognises(fields)` and `read(files, request)`."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from ...errors import StereoError
from ..rig import Rig
from . import basalt, depthai, euroc, kalibr, kitti, middlebury, opencv, orbslam, ros, zed
from .fields import Fields
from .request import Request
from .ros import save_ros_yaml
from .syntax import read_fields

__all__ = ["load_rig", "save_ros_yaml"]

# The first that recognises a file reads it: Kalibr and Middlebury both have cam0, OpenCV and KITTI both P1.
_FORMATS = {
    "ROS": ros,
    "Kalibr": kalibr,
    "EuRoC": euroc,
    "OpenCV": opencv,
    "KITTI": kitti,
    "Middlebury": middlebury,
    "ZED": zed,
    "ORB-SLAM": orbslam,
    "Basalt": basalt,
    "DepthAI": depthai,
}
_WITH_MORE_CAMERAS = ("Kalibr", "KITTI", "Basalt", "DepthAI")

_USUAL_NAMES = (
    ("*left*.y*ml", "*right*.y*ml"),
    ("cam0/sensor.yaml", "cam1/sensor.yaml"),
    ("mav0/cam0/sensor.yaml", "mav0/cam1/sensor.yaml"),
    ("intrinsic*", "extrinsic*"),
    ("ost.txt",),
    ("calib_cam_to_cam.txt",),
    ("calib.txt",),
    ("*camchain*.yaml",),
    ("SN*.conf",),
    ("*",),
)


def load_rig(
    *paths: str | PathLike[str],
    baseline_m: float | None = None,
    size: tuple[int, int] | None = None,
    swap_cameras: bool = False,
    cameras: tuple[int, int] | None = None,
) -> Rig:
    """Read a calibration from one file, from two (left first), or from the folder that holds them.

    `baseline_m` replaces the file's baseline. `size` is the (width, height) of one image: it supplies a size that the
    file lacks, and is checked against one that it states. `cameras` chooses left and right among more than two.
    `swap_cameras` is as in `Rig.from_cameras`.
    """
    if not 1 <= len(paths) <= 2:
        raise StereoError(f"a calibration is one file, two files or a folder, but {len(paths)} paths were given")
    files = [Path(path).expanduser() for path in paths]
    if len(files) == 1 and files[0].is_dir():
        files = _files_in(files[0])
    names, contents = zip(*map(_identified, files), strict=True)
    request = Request(baseline_m, None if size is None else (int(size[0]), int(size[1])), swap_cameras, cameras)
    with _naming(*files):
        if names[0] != names[-1]:
            raise StereoError(f"one is in the {names[0]} format, one in {names[1]}'s. Give those of one calibration")
        if cameras is not None and names[0] not in _WITH_MORE_CAMERAS:
            raise StereoError(f"the {names[0]} format has no cameras to choose among. Leave out the choice")
        rig = _FORMATS[names[0]].read(list(contents), request)
        if request.size not in (None, rig.left.size):
            raise StereoError(
                "it is for {}x{}, but the images are {}x{}. ".format(*rig.left.size, *request.size or ())
                + "Use the camera mode that was calibrated, or calibrate this one"
            )
    return rig


def _identified(path: Path) -> tuple[str, Fields]:
    with _naming(path):
        fields = read_fields(path)
        for name, module in _FORMATS.items():
            if module.recognises(fields):
                return name, fields
        found = ", ".join(key[:30] for key in list(fields.tree)[:6])
        raise StereoError(f"its entries ({found}) are in no supported format: {', '.join(_FORMATS)}")


def _files_in(folder: Path) -> list[Path]:
    for patterns in _USUAL_NAMES:
        found = [[path for path in folder.glob(pattern) if not path.name.startswith(".")] for pattern in patterns]
        if all(len(paths) == 1 for paths in found):
            return [paths[0] for paths in found]
    raise StereoError(f"{folder} does not hold exactly one calibration under its usual names. Name the files")


@contextmanager
def _naming(*paths: Path) -> Iterator[None]:
    try:
        yield
    except (StereoError, OSError) as error:
        raise StereoError(f"{' and '.join(map(str, paths))}: {error}") from None
