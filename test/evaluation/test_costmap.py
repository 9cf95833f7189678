from dataclasses import astuple
from types import SimpleNamespace

import numpy as np
import pytest

from stereo_depth_ros.evaluation.costmap import MOUNTING, DriveScore, frame_truth, score_drive, score_frame
from stereo_depth_ros.evaluation.scenes.drive import drive_pose, drive_shapes
from stereo_depth_ros.evaluation.scenes.failures import default_rig
from stereo_depth_ros.evaluation.scenes.rendering import render
from stereo_depth_ros.navigation.survey import Survey
from stereo_depth_ros.settings import Settings


def test_a_drive_marks_its_obstacles_and_clears_its_floor_and_nothing_else():
    halls = [score_drive({"default": Settings()}, frames=6, seed=seed)["default"] for seed in range(3)]
    score = DriveScore(*np.sum([astuple(hall) for hall in halls], axis=0))
    assert score.marked_cells >= 0.95 * score.obstacle_cells > 300
    assert score.frames_with_false_marks == 0
    assert score.cleared_cells >= 0.8 * score.floor_cells > 10_000
    assert score.rays_through_obstacles == 0


@pytest.mark.parametrize("factor", [1.0, 0.85])
def test_the_score_passes_the_truth_and_fails_depth_that_is_too_far(factor):
    pose, shapes = drive_pose(0), drive_shapes()
    sample = render(shapes, default_rig(), pose=pose)
    ones = np.ones_like(sample.disparity)
    maps = {"disparity": factor * sample.disparity, "confidence": ones, "sigma_d": 0.05 * ones}
    frame = SimpleNamespace(rig=sample.rig, status=np.zeros(ones.shape, np.uint8), **maps)
    score = DriveScore(1, *score_frame(Survey(frame, MOUNTING, trusted=True), frame_truth(sample, shapes[1:], pose)))
    faults = (
        score.marked_cells < 0.95 * score.obstacle_cells,
        score.frames_with_false_marks,
        score.rays_through_obstacles,
    )
    assert [bool(fault) for fault in faults] == [factor != 1] * 3
