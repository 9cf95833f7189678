"""Where EuRoC, KITTI and home-made sequences keep their images, times and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np

from ..errors import StereoError
from ..messages.header import NS_PER_S
from .folders import images_in, split_by_name

# The left and right folders, in order of preference.
_FOLDERS = (
    ("mav0/cam0/data", "mav0/cam1/data"),
    ("cam0/data", "cam1/data"),
    ("image_0", "image_1"),
    ("image_00/data", "image_01/data"),
    ("image_2", "image_3"),
    ("image_02/data", "image_03/data"),
    ("left", "right"),
    ("Left", "Right"),
    ("cam0", "cam1"),
)
_CALIBRATIONS = (
    ("mav0/cam0/sensor.yaml", "mav0/cam1/sensor.yaml"),
    ("cam0/sensor.yaml", "cam1/sensor.yaml"),
    ("left.yaml", "right.yaml"),
    ("calib.txt",),
    ("../calib_cam_to_cam.txt",),
)


@dataclass(frozen=True)
class Layout:
    """The files of a sequence. `calibration` is empty if none was found."""

    views: list[list[Path]]
    calibration: tuple[Path, ...]


def find_layout(folder: Path) -> Layout | None:
    """The sequence in a folder, if there is one."""
    in_folders = ([images_in(folder / name) for name in names] for names in _FOLDERS)
    views = next(filter(all, in_folders), None) or split_by_name(images_in(folder))
    return Layout(views, _calibration_in(folder)) if views else None


def calibration_beside(views: Sequence[Sequence[Path]]) -> tuple[Path, ...]:
    """The calibration of the sequence whose left and right images these are, if there is one."""
    folders = [files[0].parent.absolute() for files in views]
    for names in _FOLDERS:
        for sequence in folders[0].parents:
            if [sequence / name for name in names] == folders:
                return _calibration_in(sequence)
    return ()


def kitti_cameras(views: Sequence[Sequence[Path]], calibration: Path) -> tuple[int, int] | None:
    """The numbers of KITTI's colour cameras, if the files are theirs. Their baseline is not that of the grey ones."""
    folder = views[0][0].absolute().parent
    name = folder.parent.name if folder.name == "data" else folder.name
    from_kitti = any(calibration.glob("calib*.txt")) if calibration.is_dir() else calibration.suffix == ".txt"
    return (2, 3) if from_kitti and name in ("image_2", "image_02", "image_3", "image_03") else None


def listed_stamps(views: Sequence[Sequence[Path]]) -> dict[Path, int]:
    """The times that a sequence lists beside its images. Empty if it lists none."""
    stamps: dict[Path, int] = {}
    for files in views:
        beside = files[0].parent.parent
        if not all(file.stem.isascii() and file.stem.isdigit() for file in files):
            continue
        if files[0].parent.name == "data" and (beside / "data.csv").exists():  # EuRoC's names are its stamps.
            stamps |= {file: int(file.stem) for file in files}
        # KITTI's cameras are triggered together, so the left one's times serve both.
        times = views[0][0].parent.parent / ("timestamps.txt" if files[0].parent.name == "data" else "times.txt")
        if times.exists():
            stamps |= _kitti_stamps(times, files)
    return stamps


def _calibration_in(folder: Path) -> tuple[Path, ...]:
    candidates = (tuple(folder / name for name in names) for names in _CALIBRATIONS)
    return next((files for files in candidates if all(map(Path.is_file, files))), ())


def _kitti_stamps(path: Path, files: Sequence[Path]) -> dict[Path, int]:
    lines = [line.strip() for line in path.read_text(encoding="utf-8-sig", errors="replace").strip().splitlines()]
    times: list[int] = []
    for number, line in enumerate(lines, 1):
        try:
            time_ns = int(np.datetime64(line, "ns").astype(np.int64) if ":" in line else Decimal(line) * NS_PER_S)
        except (ValueError, ArithmeticError):
            raise StereoError(f"{path}, line {number}: {line[:40]!r} is not a time; give one a line") from None
        if not (times[-1] if times else -1) < time_ns < 2**31 * NS_PER_S:
            raise StereoError(f"{path}, line {number}: {line[:40]!r} is out of order or range; correct the file")
        times.append(time_ns)
    if int(files[-1].stem) >= len(times):
        raise StereoError(f"{path} has {len(times)} times, too few for {files[-1].name}; complete or remove the file")
    return {file: times[int(file.stem)] for file in files}
