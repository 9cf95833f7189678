"""The node reports a GPU that fails in mid-run, and carries on with the CPU."""

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("numba_cuda")

from sensor_msgs.msg import Image

from stereo_depth_ros import Settings, StereoDepth
from stereo_depth_ros.messages.images import decode_image
from stereo_depth_ros.ros.depth_node import StereoDepthNode
from support.gpu import listed_gpu
from support.messages import SMALL_RIG, shifted_pair
from support.ros import Driver


def test_the_node_says_so_and_publishes_the_cpus_depth(ros, monkeypatch):
    gpu, pair = listed_gpu(monkeypatch), shifted_pair(SMALL_RIG.left.size, 8)
    ros.add(StereoDepthNode, backend="cuda")
    camera, depths = Driver(ros, SMALL_RIG, pair), ros.listen(Image, "depth/image")
    camera.fresh(depths)
    assert gpu.launches
    gpu.broken = True
    expected = StereoDepth(SMALL_RIG, Settings(backend="cpu")).compute(*pair).depth
    assert np.isfinite(expected).any()
    np.testing.assert_array_equal(decode_image(camera.fresh(depths)), expected)
    assert ros.until_said("CUDA_ERROR_LAUNCH_FAILED", camera.send)["backend"] == "cpu"
