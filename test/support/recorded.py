"""Sequences to put into bags: the first pairs of EuRoC and KITTI, and a generated one."""

from functools import cache

import cv2
import numpy as np

from stereo_depth_ros import Rig, load_rig
from stereo_depth_ros.evaluation.scenes.drive import drive_pose, drive_shapes
from stereo_depth_ros.evaluation.scenes.rendering import render

# SMALL_RIG as KITTI writes it. The colour cameras, 2 and 3, are twice as far apart.
KITTI_CALIBRATION = "".join(f"P{n}: 120 0 80 {tx} 0 120 48 0 0 0 1 0\n" for n, tx in enumerate([0, -12, 6, -18]))
_SEQUENCES = {
    "euroc": ("euroc/V1_01_easy", "mav0/cam{}/data", ("mav0/cam0/sensor.yaml", "mav0/cam1/sensor.yaml")),
    "kitti": ("kitti_odometry/sequence_1", "image_{}", ("calib.txt",)),
}


@cache
def real_sequence(data, name, count=3):
    """Its folder, its rig and some pairs."""
    folder, images, calibration = _SEQUENCES[name]
    files = [sorted((data / folder / images.format(side)).iterdir())[:count] for side in (0, 1)]
    pairs = [[cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in pair] for pair in zip(*files, strict=True)]
    rig = load_rig(*(data / folder / file for file in calibration), size=pairs[0][0].shape[::-1])
    return data / folder, rig, pairs


def as_published(frame):
    """A frame's disparity with the meaning that DisparityImage has."""
    known = np.where(np.isnan(frame.disparity), np.float32(frame.search[0] - 1), frame.disparity)
    return known - np.float32(frame.rig.disparity_offset)


def knocked_sequence(sound, knocked):
    """A rig, its pairs of a still scene with the right camera turned after the first few, and the true disparity."""
    rig, shapes = Rig.rectified(width=400, height=260, focal_px=300.0, baseline_m=0.1), drive_shapes()
    before, after = (
        render(shapes, rig, pose=drive_pose(0.2), right_turn_deg=turn) for turn in ((0, 0, 0), (0.4, 0.4, 0.3))
    )
    return rig, [(before.left, before.right)] * sound + [(after.left, after.right)] * knocked, before.disparity
