"""Saving a correction as files that can take the place of the driver's own."""

import copy
import itertools
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..camera.formats import save_ros_yaml
from ..drift.correction import corrected
from ..drift.report import UNKNOWN, DriftReport
from ..errors import StereoError
from .capture import Calibration


def save_correction(report: DriftReport, calibration: Calibration, parent: str | None) -> tuple[Path, Path]:
    """Write left.yaml and right.yaml in a new folder, for the raw, full-size cameras whatever the input is."""
    if report.state == UNKNOWN or report.corrected_rig is report.given_rig:
        raise StereoError(f"there is no correction to save. {report.summary}")
    whole = Calibration(
        replace(calibration.inputs, rectified=False),
        replace(calibration.source, mask_file=None),
        tuple(info and _whole_sensor(info) for info in calibration.infos),
    )
    rig = corrected(whole.read(report.given_rig.left.size)[0], np.array(report.correction))
    home = Path(parent or Path(os.environ.get("ROS_HOME") or "~/.ros", "camera_info")).expanduser().absolute()
    try:
        return save_ros_yaml(rig, _new_folder(home))
    except OSError as error:
        raise StereoError(f"cannot write in {home}: {error.strerror}. Set drift_save_folder to another") from None


def _whole_sensor(info: Any) -> Any:
    info = copy.deepcopy(info)
    info.roi, info.binning_x, info.binning_y = type(info.roi)(), 0, 0
    return info


def _new_folder(parent: Path) -> Path:
    name = time.strftime("corrected_%Y%m%d_%H%M%S")
    folders = (parent / (f"{name}_{count}" if count > 1 else name) for count in itertools.count(1))
    folder = next(folder for folder in folders if not os.path.lexists(folder))
    folder.mkdir(parents=True)
    return folder
