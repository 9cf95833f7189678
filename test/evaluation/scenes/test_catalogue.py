import numpy as np
import pytest

from stereo_depth_ros.camera.rig import Rig
from stereo_depth_ros.errors import StereoError
from stereo_depth_ros.evaluation.scenes.failures import DISPARITY_RANGE, FAILURE_SCENES, failure_scene
from stereo_depth_ros.evaluation.scenes.variety import random_scene

QUARTER = Rig.rectified(width=160, height=120, focal_px=125.0, baseline_m=0.1)


@pytest.mark.parametrize("name", FAILURE_SCENES)
def test_failure_scenes_have_a_region_and_fit_the_search(name):
    sample = failure_scene(name, 3, QUARTER)
    assert (sample.region & sample.visible).sum() > 200
    beyond = 4 * sample.disparity > DISPARITY_RANGE - 1
    assert np.array_equal(beyond, sample.region & (name == "too_close"))


def test_an_unknown_scene_is_refused_with_the_choices():
    with pytest.raises(StereoError, match="blank_wall"):
        failure_scene("fog")


def test_random_scenes_repeat_differ_and_stay_in_range():
    samples = [random_scene(seed, (96, 64), 16) for seed in range(40)]
    assert all(0 <= sample.disparity.min() <= sample.disparity.max() <= 14.001 for sample in samples)
    assert len({sample.left.tobytes() for sample in samples}) == 40
    assert np.array_equal(samples[7].right, random_scene(7, (96, 64), 16).right)
