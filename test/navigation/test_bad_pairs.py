"""Real matching of one frame, with no monitor that has seen others."""

import numpy as np
import pytest

from stereo_depth_ros import Rig, StereoDepth
from stereo_depth_ros.drift.pairs import check_frame
from stereo_depth_ros.evaluation.costmap import MOUNTING
from stereo_depth_ros.evaluation.scenes.drive import drive_pose, drive_shapes
from stereo_depth_ros.evaluation.scenes.rendering import render
from stereo_depth_ros.navigation.clearing import clearing
from stereo_depth_ros.navigation.scan import scan
from stereo_depth_ros.navigation.survey import Survey
from stereo_depth_ros.recordings.datasets import read_dataset

SPOILERS = {
    "swapped": lambda left, right: (right, left),
    "identical": lambda left, right: (left, left),
    "identical but for noise": lambda left, right: (
        left,
        left ^ np.random.default_rng(0).integers(0, 2, left.shape, "u1"),
    ),
    "unrelated": lambda left, right: (left, right[::-1].copy()),
    "covered": lambda left, right: (left, np.zeros_like(right)),
}


def check_only_the_true_pair_clears(sample):
    stereo = StereoDepth(sample.rig)

    def surveyed(left, right, checked):
        frame = stereo.compute(left, right)
        return Survey(frame, MOUNTING, trusted=not (checked and check_frame(frame).bad))

    assert len(clearing(surveyed(sample.left, sample.right, checked=True))) > 500
    for name, spoil in SPOILERS.items():
        # The survey needs no help, unless an offset brings swapped disparities into the search.
        survey = surveyed(*spoil(sample.left, sample.right), checked=name == "swapped" and sample.rig.disparity_offset)
        assert not len(clearing(survey)), name
        assert not np.isinf(scan(survey).ranges).any(), name


@pytest.mark.parametrize("right_cx", [159.5, 175.0])
def test_generated_pairs(right_cx):
    rig = Rig.rectified(width=320, height=240, focal_px=250.0, baseline_m=0.2, right_cx=right_cx)
    check_only_the_true_pair_clears(render(drive_shapes(), rig, pose=drive_pose(0.2)))


@pytest.mark.parametrize("folder", ["middlebury2014/Motorcycle", "kitti2015", "eth3d"])
def test_real_pairs(data, folder):
    check_only_the_true_pair_clears(next(read_dataset(data / folder)))
