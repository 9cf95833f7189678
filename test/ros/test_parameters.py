import threading

import numpy as np
import pytest

pytest.importorskip("rclpy")

from stereo_msgs.msg import DisparityImage

from stereo_depth_ros import StereoError
from stereo_depth_ros.messages.images import decode_image
from stereo_depth_ros.ros.depth_node import StereoDepthNode
from stereo_depth_ros.ros.launching import DEPTH_GROUPS
from support.messages import SMALL_RIG, shifted_pair
from support.ros import Driver


def test_every_setting_is_a_described_parameter(ros):
    node = ros.add(StereoDepthNode)
    for declared in (declared for group in DEPTH_GROUPS for declared in group.declarations()):
        descriptor = node.describe_parameter(declared.name)
        assert declared.help in descriptor.description
        ranges = [(r.from_value, r.to_value) for r in (*descriptor.integer_range, *descriptor.floating_point_range)]
        assert ranges == ([declared.limits] if declared.limits else [])
        assert node.get_parameter(declared.name).value in (declared.default, "auto", "")


def test_a_change_is_checked_and_then_applies_to_the_running_stream(ros):
    node = ros.add(StereoDepthNode, disparity_range=32, max_depth_m=50)
    driver, disparities = Driver(ros, SMALL_RIG, shifted_pair()), ros.listen(DisparityImage, "disparity")
    assert driver.fresh(disparities).max_disparity == 31
    before = node.settings.groups
    for bad, said in [
        ({"disparity_range": 50}, "disparity_range"),
        ({"disparity_range": 528}, "512"),
        ({"disparity_range": "wide"}, "whole number"),
        ({"preset": "best"}, "one of fast"),
        ({"min_confidence": 2}, "from 0 to 1"),
        ({"min_depth_m": 60.0, "use_color": False}, "below max_depth_m"),
        ({"queue_size": None}, "cannot be deleted"),
    ]:
        result = ros.set_parameters(**bad)
        assert not result.successful
        assert said in result.reason
    assert node.settings.groups == before

    assert ros.set_parameters(disparity_range=64, min_disparity=-16).successful
    ros.until(lambda: (disparities[-1].min_disparity, disparities[-1].max_disparity) == (-16, 47), driver.send)
    assert np.median(decode_image(disparities[-1].image)) == pytest.approx(8, abs=0.05)
    assert ros.set_parameters(min_disparity="auto").successful
    ros.until(lambda: disparities[-1].min_disparity == 0, driver.send)


def test_the_old_settings_serve_while_the_new_ones_compile(ros, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr("stereo_depth_ros.ros.engine._warm_up", lambda _stereo: compiled.wait(240))
    ros.add(StereoDepthNode, disparity_range=32)
    driver, disparities = Driver(ros, SMALL_RIG, shifted_pair()), ros.listen(DisparityImage, "disparity")
    driver.fresh(disparities)
    assert ros.set_parameters(disparity_range=64).successful
    ros.until_said("compiling", driver.send)
    assert driver.fresh(disparities).max_disparity == 31
    compiled.set()
    ros.until(lambda: disparities[-1].max_disparity == 63, driver.send)


def test_a_bad_start_value_ends_the_node_with_a_plain_message(ros):
    node = ros.start(disparity_range=100)
    assert node.popen.wait(120) == 2
    assert "disparity_range must be a multiple of 16, not 100" in node.log
    assert "Traceback" not in node.log


@pytest.mark.parametrize("endpoint", ["left/image_raw.subscription", "points2.publisher"])
def test_a_misspelt_qos_override_is_refused(ros, endpoint):
    with pytest.raises(StereoError, match="sometimes"):
        ros.add(StereoDepthNode, **{f"qos_overrides.{ros.namespace}/{endpoint}.reliability": "sometimes"})


def test_opencv_settings_are_accepted_and_named_once(ros, caplog):
    ros.add(StereoDepthNode, P1=200.0, stereo_algorithm=1)
    assert ros.set_parameters(P1=100.0).successful
    assert ros.set_parameters(prefilter_cap=31).successful
    named = [message.partition(":")[0] for message in caplog.messages if "do not apply" in message]
    assert named == ["P1, stereo_algorithm", "prefilter_cap"]
