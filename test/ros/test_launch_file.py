"""The launch file itself, under the real launch and launch_ros."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import Image, PointCloud2
from stereo_msgs.msg import DisparityImage

from support.messages import SMALL_RIG, shifted_pair, xyz
from support.ros import Driver
from support.ros_launch import launch

STEREO_IMAGE_PROC_DEFAULTS = """
    approximate_sync=False avoid_point_cloud_padding=False use_color=True container= stereo_algorithm=0
    prefilter_size=9 prefilter_cap=31 correlation_window_size=15 min_disparity=0 disparity_range=64
    texture_threshold=10 speckle_size=100 speckle_range=4 disp12_max_diff=0 uniqueness_ratio=15.0 P1=200.0 P2=400.0
    sgbm_mode=0 launch_image_proc=True
"""


def test_a_user_of_stereo_image_proc_keeps_arguments_and_topics(ros, tmp_path):
    arguments = dict(word.split("=") for word in STEREO_IMAGE_PROC_DEFAULTS.split())
    process = launch(ros, tmp_path, "stereo_depth.launch.py", left_namespace="a", right_namespace="b", **arguments)
    driver = Driver(ros, SMALL_RIG, shifted_pair(), sides=("a", "b"))
    images = [ros.listen(Image, topic) for topic in ("a/image_rect", "b/image_rect", "a/image_rect_color")]
    disparity, cloud, *_ = driver.fresh(
        ros.listen(DisparityImage, "disparity"), ros.listen(PointCloud2, "points2"), *images
    )
    assert disparity.max_disparity == 63
    assert cloud.point_step == 32
    assert np.nanmedian(xyz(cloud)[..., 2]) == pytest.approx(1.5, rel=0.005)
    ros.until(lambda: int(ros.status("drift_monitor_node").get("pairs monitored", 0)), driver.send)
    assert process.stop() == 0
    assert process.log.count("do not apply") == 1
    assert process.log.count("process has finished cleanly") == 2


def test_rectified_input_and_a_parameter_file(ros, tmp_path):
    file = tmp_path / "my parameters.yaml"
    file.write_text("/**:\n  ros__parameters:\n    disparity_range: 32\n    min_disparity: -8\n")
    arguments = {"launch_image_proc": False, "params_file": file, "min_disparity": 2, "drift_monitor": False}
    launch(ros, tmp_path, "stereo_depth.launch.py", **arguments)
    disparity = Driver(ros, SMALL_RIG, shifted_pair(), image="image_rect").fresh(
        ros.listen(DisparityImage, "disparity")
    )
    assert (disparity.min_disparity, disparity.max_disparity) == (2, 33)
