"""The static transforms."""

import pytest

pytest.importorskip("rclpy")

from std_msgs.msg import Empty

from stereo_depth_ros.navigation.settings import NavigationSettings
from stereo_depth_ros.ros import outlets
from stereo_depth_ros.ros.depth_node import StereoDepthNode
from stereo_depth_ros.ros.topic import LATCHED
from support.messages import SMALL_RIG, shifted_pair, verged_rig
from support.ros import Driver


def test_both_frames_reach_tf_static(ros):
    pytest.importorskip("tf2_ros", reason="tf2_ros comes only with a ROS installation")
    from tf2_msgs.msg import TFMessage

    ros.add(StereoDepthNode, disparity_range=32, camera_height_m=1, camera_pitch_deg=10)
    received = ros.listen(TFMessage, "/tf_static", LATCHED)
    ros.until(lambda: received, Driver(ros, verged_rig((160, 96)), shifted_pair()).send)
    assert [t.child_frame_id for t in received[0].transforms] == ["left_optical_rect", "left_optical_scan"]


def test_transforms_are_sent_again_only_when_they_change(ros, monkeypatch):
    sent = []

    class Recorder:
        def __init__(self, node):
            self.pub_tf, self.sendTransform = node.create_publisher(Empty, "recorded", 1), sent.append

    monkeypatch.setattr(outlets, "StaticTransformBroadcaster", Recorder)
    transforms = outlets.Transforms(ros.node)
    transforms.update(SMALL_RIG, "eye", NavigationSettings())
    for height_m, pitch_deg in [(1, 10), (1, 10), (2, 10), (2, 20)]:
        transforms.update(SMALL_RIG, "eye", NavigationSettings(camera_height_m=height_m, camera_pitch_deg=pitch_deg))
    assert [[transform.child_frame_id for transform in message] for message in sent] == [["eye_scan"]] * 2
    assert sum(publisher.topic == "recorded" for publisher in ros.node.publishers) == 1


def test_without_tf2_ros_the_log_names_the_frames(ros, monkeypatch, caplog):
    monkeypatch.setattr(outlets, "StaticTransformBroadcaster", None)
    outlets.Transforms(ros.node).update(verged_rig(), "eye", NavigationSettings())
    assert "nothing links eye to eye_rect" in caplog.text
