"""The monitor through real topics, alone and together with the depth node."""

from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger

from stereo_depth_ros import DriftMonitor, Rig, load_rig
from stereo_depth_ros.messages.header import stamp_ns
from stereo_depth_ros.messages.images import decode_image
from stereo_depth_ros.ros.depth_node import StereoDepthNode
from stereo_depth_ros.ros.drift_node import DriftMonitorNode
from stereo_depth_ros.ros.topic import LATCHED
from support.drifting import RECTIFIED, pair, raw_rig, shot
from support.ros import Driver, info_message

NODE, KNOCK, RAW = "drift_monitor_node", (0.3, 0.3, 0.3), raw_rig()
STEADY = 0, 0, 0


class Bench:
    """Feeds the monitor one pair at a time, so that pairs can be counted on a machine of any speed."""

    def __init__(self, ros, rectified=False):
        self.ros, self.rig = ros, RAW.as_rectified() if rectified else RAW
        self.driver = Driver(ros, RAW, pair(rig=self.rig), "image_rect" if rectified else "image_raw")
        self.reports = ros.listen(DiagnosticArray, "drift/report", LATCHED)
        self.cameras = ros.listen(CameraInfo, "drift/right/camera_info", LATCHED)
        self.steps = 0

    def connect(self):
        self.driver.fresh(self.reports)
        self.show(STEADY)
        self.ros.call(Trigger, "drift/reset")  # How many pairs it took to connect must not matter.

    def show(self, turn, count=1):
        """The values of the report on the last of `count` pairs."""
        for _ in range(count):
            self.steps += 1
            self.driver.images = pair(self.steps % 6, turn, self.rig)
            self.driver.stamp_ns += 10**9
            self.driver.send()
            self.ros.until(lambda: self.reports and stamp_ns(self.reports[-1]) == self.driver.stamp_ns)
        return {value.key: value.value for value in self.reports[-1].status[0].values}

    def look(self, turn, *inboxes):
        """The depth node's outputs for one view. The monitor skips it, since its stamp is not due."""
        self.driver.images = pair(0, turn, self.rig)

        def send():
            self.driver.stamp_ns -= 49_999_999
            self.driver.send()

        return self.driver.fresh(*inboxes, send=send)

    def quality(self, turn, depths):
        """The depth; the share that is given, the share of it that is wrong, its median relative error; its frame."""
        message = self.look(turn, depths)
        depth = np.frombuffer(message.data, np.float32).reshape(message.height, -1)
        truth = shot(0, STEADY, self.rig)
        given = np.isfinite(depth) & truth.visible
        found = self.rig.focal_px * self.rig.baseline_m / depth[given]
        error = abs(found - truth.disparity[given])
        return depth, np.array([given.mean(), (error > 2).mean(), np.median(error / found)]), message.header.frame_id


@pytest.mark.parametrize("rectified", [False, True])
def test_a_knock_in_mid_stream_is_reported_and_undone(ros, rectified):
    ros.add(DriftMonitorNode, rectified=rectified, drift_rate_hz=1.0)
    ros.add(StereoDepthNode, rectified=rectified, disparity_range=48, backend="cpu")
    bench, depths = Bench(ros, rectified), ros.listen(Image, "depth/image")
    bench.connect()
    assert bench.show(STEADY, 6)["state"] == "ok"
    depth, before, frame_id = bench.quality(STEADY, depths)
    assert not bench.cameras

    reports = [bench.show(KNOCK) for _ in range(30)]
    alarm = 1 + [report["state"] for report in reports].index("drifted")
    correction = 1 + [report["corrected"] for report in reports].index("true")
    ros.until(lambda: ros.status().get("drift corrected") == "True")
    depth_after, after, frame_id_after = bench.quality(KNOCK, depths)
    print(f"\nalarm at pair {alarm}, correction at {correction}; given, wrong, median error: {before} then {after}")
    change = np.nanmedian(depth_after / depth) - 1
    print(f"median change of depth {change:+.3%}")
    assert alarm <= 10
    assert frame_id_after == frame_id
    assert after[0] > 0.97 * before[0]
    assert (after[1:] <= 1.1 * before[1:]).all() or abs(change) <= 0.005
    assert ros.until_said("corrected while running", node=NODE)["state"] == "drifted"

    bench.driver.rig = Rig(RAW.left, replace(RAW.right, p=RAW.right.p * [1, 1, 1, 1.01]))
    ros.until(lambda: ros.status()["drift corrected"] == "False", bench.driver.send)
    ros.until(lambda: bench.cameras[-1].p[3] == bench.driver.rig.right.p[0, 3], bench.driver.send)


def test_without_auto_correct_sigma_owns_up(ros):
    ros.add(DriftMonitorNode, auto_correct=False)
    ros.add(StereoDepthNode, auto_correct=False, disparity_range=48, backend="cpu", min_confidence=0.0)
    bench, sigmas = Bench(ros), ros.listen(Image, "depth/sigma")
    bench.connect()

    def sigma(turn):
        return np.nanmedian(np.frombuffer(bench.look(turn, sigmas).data, np.float32))

    before = sigma(STEADY)
    assert bench.show((0, 0.3, 0), 8)["state"] == "drifted"
    ros.until(lambda: sigma((0, 0.3, 0)) > 4 * before)
    assert ros.until_said("It is not corrected", node=NODE)["level"] == 2
    assert not bench.cameras


def test_the_picture_and_the_services(ros, tmp_path):
    ros.add(DriftMonitorNode, rectified=True, drift_save_folder=tmp_path / "saved")
    assert "no pair" in ros.call(Trigger, "drift/save").message
    bench, pictures = Bench(ros, rectified=True), ros.listen(Image, "drift/image")
    bench.connect()
    assert bench.show(KNOCK, 10)["corrected"] == "true"
    assert decode_image(ros.until(lambda: pictures)[-1]).shape == (526, 640, 3)

    assert all(ros.call(Trigger, "drift/save").success for _ in range(2))
    folder, _ = (tmp_path / "saved").iterdir()
    assert DriftMonitor(load_rig(folder)).update(*pair(0, KNOCK, RAW)).state == "ok"  # it serves the raw images
    (tmp_path / "file").touch()
    assert ros.set_parameters(NODE, drift_save_folder=str(tmp_path / "file")).successful
    refusal = ros.call(Trigger, "drift/save")
    assert not refusal.success
    assert "drift_save_folder" in refusal.message

    assert ros.call(Trigger, "drift/reset").success
    ros.until(lambda: np.array_equal(bench.cameras[-1].r, np.eye(3).ravel()))
    ros.until(lambda: ros.status(NODE).get("state") == "unknown")


def test_a_binned_camera_is_saved_at_its_calibrated_size(ros, tmp_path):
    full = Rig.rectified(640, 480, 480.0, 0.12, cx=319, cy=239)
    infos = [info_message(camera) for camera in (full.left, full.right)]
    for info in infos:
        info.binning_x = info.binning_y = 2
    ros.add(DriftMonitorNode, drift_save_folder=tmp_path / "saved")
    ros.until_said("has drifted", Driver(ros, infos, pair(0, KNOCK)).send, NODE)
    assert ros.call(Trigger, "drift/save").success
    assert load_rig(*(tmp_path / "saved").iterdir()).left == full.left


def test_the_process_names_bad_input_survives_it_and_stops_cleanly(ros):
    process = ros.start("stereo_depth_ros.ros.drift_node")
    left, right = pair()
    driver = Driver(ros, RECTIFIED, (right, left))
    assert ros.until_said("swapped", driver.send, NODE)["level"] == 2
    for images, words in ((left, left), "identical"), ((left, right[1:]), "size"), ((left, right), "calibration holds"):
        driver.images = images
        ros.until_said(words, driver.send, NODE)

    def balanced():
        counts = {key: int(count) for key, count in ros.status(NODE).items() if key.startswith("pairs ")}
        return 2 * counts["pairs received"] == sum(counts.values())

    ros.until(balanced)
    assert int(ros.status(NODE)["pairs dropped: beyond drift_rate_hz"]) > 0
    assert process.stop() == 0
    assert "Traceback" not in process.log
