"""The depth node follows the drift topics. Here the test plays the monitor."""

import logging
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CameraInfo, Image

from stereo_depth_ros import Rig
from stereo_depth_ros.drift.widening import REPORT_VERSION, KnownDrift, fingerprint
from stereo_depth_ros.messages.images import decode_image
from stereo_depth_ros.ros.depth_node import StereoDepthNode
from stereo_depth_ros.ros.diagnostics import Health, status_array
from stereo_depth_ros.ros.topic import LATCHED
from support.messages import SMALL_RIG, shifted_pair
from support.ros import Driver, info_message

YAW_DEG = 0.4
TURN = cv2.Rodrigues(np.radians([0, YAW_DEG, 0]))[0]
CORRECTED = replace(SMALL_RIG.right, r=TURN.T)


class Scene:
    """A wall at 1.5 m, which a yawed right camera puts at 1.7 m."""

    def __init__(self, ros, **parameters):
        ros.add(StereoDepthNode, disparity_range=32, **parameters)
        left, right = shifted_pair()
        k = SMALL_RIG.right.k
        self.ros = ros
        self.driver = Driver(ros, SMALL_RIG, (left, cv2.warpPerspective(right, k @ TURN @ np.linalg.inv(k), (160, 96))))
        self.cameras = ros.node.create_publisher(CameraInfo, "drift/right/camera_info", LATCHED)
        self.reports = ros.node.create_publisher(DiagnosticArray, "drift/report", LATCHED)
        self.depths, self.sigmas = ros.listen(Image, "depth/image"), ros.listen(Image, "depth/sigma")
        self.until_at(1.7)

    def until_at(self, distance_m):
        def there():
            return self.depths and np.nanmedian(decode_image(self.depths[-1])) == pytest.approx(distance_m, rel=0.02)

        self.depths.clear()
        self.ros.until(there, self.driver.send)

    def stays_at(self, distance_m):
        self.ros.next_status()
        assert np.nanmedian(decode_image(self.driver.fresh(self.depths))) == pytest.approx(distance_m, rel=0.02)

    def sigma_m(self):
        return np.nanmedian(decode_image(self.driver.fresh(self.sigmas)))

    def report(self, state):
        known = KnownDrift(fingerprint(SMALL_RIG), 0.0, YAW_DEG, 0.0, 0.0, 0.0, 0.0, 0.0)
        values = {"state": state, "version": REPORT_VERSION, **asdict(known)}
        self.reports.publish(status_array(self.ros.node, "drift", Health("", values=values)))


def test_a_correction_is_used_logged_and_discarded_with_its_calibration(ros, caplog):
    caplog.set_level(logging.INFO, "stereo_depth_ros")
    scene = Scene(ros)
    scene.cameras.publish(info_message(CORRECTED))
    scene.until_at(1.5)
    assert scene.depths[-1].header.frame_id == "left_optical"
    assert caplog.text.count("Using the drift monitor's corrected calibration") == 1

    # The correction would fit this calibration too, but it was not made for it.
    scene.driver.rig = Rig(SMALL_RIG.left, replace(SMALL_RIG.right, r=cv2.Rodrigues(np.array([1e-5, 0, 0]))[0]))
    scene.until_at(1.7)
    assert "correction is discarded" in caplog.text


def test_a_correction_ends_when_switched_off_withdrawn_or_no_longer_needed(ros):
    scene = Scene(ros)
    for end in (
        lambda: scene.cameras.publish(info_message(SMALL_RIG.right)),
        lambda: scene.report("ok"),
        lambda: ros.set_parameters(auto_correct=False),
    ):
        scene.cameras.publish(info_message(CORRECTED))
        scene.until_at(1.5)
        end()
        scene.until_at(1.7)


def test_a_camera_from_another_calibration_or_none_is_ignored(ros):
    scene = Scene(ros)
    for info in (info_message(replace(Rig.rectified(160, 96, 120.0, 0.2).right, r=TURN.T)), CameraInfo()):
        scene.cameras.publish(info)
        scene.stays_at(1.7)


def test_sigma_owns_up_to_a_drift_until_it_is_corrected(ros):
    scene = Scene(ros, min_confidence=0)
    assert scene.sigma_m() < 0.1
    scene.report("drifted")
    ros.until(lambda: np.nanmedian(decode_image(scene.sigmas[-1])) > 0.18, scene.driver.send)
    scene.cameras.publish(info_message(CORRECTED))
    scene.until_at(1.5)
    assert scene.sigma_m() < 0.1
