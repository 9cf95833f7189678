"""No depth comes out, and the log and /diagnostics say why."""

import logging
import threading

import numpy as np
import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from stereo_depth_ros import Rig
from stereo_depth_ros.ros.depth_node import StereoDepthNode
from support.messages import SMALL_RIG, shifted_pair
from support.ros import BEST_EFFORT, PERIOD_NS, Driver, info_message

PAIR = shifted_pair()


@pytest.fixture
def hear(ros, caplog, monkeypatch):
    """Start a node and wait until its diagnostics and its log have the first phrase. The others must be there too."""
    monkeypatch.setattr("stereo_depth_ros.ros.watchdog.PATIENCE_S", 0.4)
    caplog.set_level(logging.WARNING, "stereo_depth_ros")

    def hear(*phrases, each=None, level=2, **parameters):
        ros.add(StereoDepthNode, disparity_range=32, **parameters)
        ros.listen(Image, "depth/image")
        ros.until(lambda: phrases[0] in ros.status().get("message", "") and ros.status()["level"] == level, each)
        for phrase in phrases:
            assert phrase in ros.status()["message"]
            assert phrase in caplog.text
        return ros.status()

    return hear


def test_a_node_alone_says_so_in_its_own_log_and_ends_on_sigterm(ros):
    node = ros.start()
    status = ros.until_said(f"{ros.namespace}/left/image_raw has no publisher: start the camera driver")
    assert status["level"] == 2
    assert "[ERROR]" in node.log
    assert "right/image_raw has no publisher" in node.log
    assert node.stop(15) == 0


def test_a_cold_start_says_that_it_compiles_and_ctrl_c_does_not_wait_for_that(ros, tmp_path):
    node = ros.start(env={"NUMBA_CACHE_DIR": str(tmp_path)})
    ros.until_said("compiling")
    ros.until(lambda: "Compiling kernels" in node.log)
    assert node.stop() == 0
    assert "Ready" not in node.log
    assert "Traceback" not in node.log


def test_the_compressed_form_is_named(ros, hear):
    Driver(ros, SMALL_RIG, image="image_raw/compressed", message_class=CompressedImage)
    hear("left/image_raw/compressed is published. To use it, set image_transport:=compressed", "has no publisher")


def test_the_rectified_form_is_named(ros, hear):
    Driver(ros, SMALL_RIG, image="image_rect")
    hear("right/image_rect is published. To use it, set rectified:=true")


def test_a_similar_topic_is_named_with_its_remapping(ros, hear):
    Driver(ros, SMALL_RIG, sides=("zed/left", "zed/right"))
    home = ros.namespace
    hear(*(f"remap {home}/{t}:={home}/zed/{t}" for t in ("right/camera_info", "left/image_raw", "right/image_raw")))


def test_incompatible_qos(ros, hear):
    name = f"qos_overrides.{ros.namespace}/left/image_raw.subscription.reliability"
    driver = Driver(ros, SMALL_RIG, PAIR, qos=BEST_EFFORT)
    cause = "best effort publisher and reliable subscription"
    hear("incompatible QoS", cause, name.removesuffix(".reliability"), each=driver.send, **{name: "reliable"})


def test_no_camera_info(ros, hear):
    driver = Driver(ros, SMALL_RIG, PAIR)
    status = hear("no camera_info", "calibration_file", each=driver.send_images)
    assert int(status["pairs dropped: no calibration"]) > 0


def test_stamps_that_never_match_and_the_setting_that_accepts_them(ros, hear):
    driver = Driver(ros, SMALL_RIG, PAIR)
    driver.skew_ns = 8_000_000
    status = hear("by 8 ms", "approximate_sync:=true approximate_sync_tolerance_seconds:=0.012", each=driver.send)
    assert status["stamp skew (ms)"] == "8"
    assert ros.set_parameters(approximate_sync=True, approximate_sync_tolerance_seconds=0.012).successful
    assert int(ros.until_said("publishing depth", driver.send)["images dropped: no partner"]) > 0


def test_one_stream_that_arrives_too_late_for_the_queue(ros, hear):
    driver = Driver(ros, SMALL_RIG, PAIR)
    driver.skew_ns = -8 * PERIOD_NS
    hear("as one camera's arrive late: raise queue_size", each=driver.send)
    assert ros.set_parameters(queue_size=12).successful
    ros.until_said("publishing depth", driver.send)


def test_zero_stamps(ros, hear):
    driver = Driver(ros, SMALL_RIG, PAIR)

    def send():
        driver.stamp_ns = -PERIOD_NS
        driver.send()

    assert int(hear("cannot be paired: make the driver set header.stamp", each=send)["images dropped: zero stamp"]) > 0


def test_one_topic_for_both_sides(ros, hear):
    driver = Driver(ros, SMALL_RIG, PAIR)
    status = hear("feeds both sides", each=driver.send, remap={"right/image_raw": "left/image_raw"})
    assert status["pairs published"] == "0"


def test_images_lost_while_their_camera_info_arrives(ros, hear):
    driver = Driver(ros, SMALL_RIG, PAIR, qos=BEST_EFFORT)
    hear("are being lost", "fastdds_large_messages.xml", each=driver.send_infos)


def test_a_driver_that_stops(ros, hear):
    Driver(ros, SMALL_RIG, PAIR)
    hear("has a publisher, but no image arrives")


@pytest.mark.parametrize(
    ("infos", "said"),
    [
        ([CameraInfo(width=160, height=96)] * 2, "not calibrated"),
        ([info_message(SMALL_RIG.left)] * 2, "both zero"),
        ([info_message(SMALL_RIG.left), info_message(Rig.rectified(160, 96, 120.0, 100).right)], "millimetres"),
        ([CameraInfo(width=10**5, height=10**5, k=SMALL_RIG.left.k.ravel(), p=SMALL_RIG.left.p.ravel())] * 2, "8192"),
    ],
    ids=["uncalibrated", "no baseline", "millimetres", "too large"],
)
def test_a_bad_calibration(ros, hear, infos, said):
    assert hear(said, each=Driver(ros, infos, PAIR).send)["pairs published"] == "0"


def test_a_missing_calibration_file(ros, hear, tmp_path):
    hear("absent.yaml", each=Driver(ros, SMALL_RIG, PAIR).send, calibration_file=tmp_path / "absent.yaml")


def test_a_frame_that_holds_both_views_is_recognised(ros, hear):
    hear("set layout:=side_by_side", each=Driver(ros, SMALL_RIG, [np.hstack(PAIR)] * 2).send)


def test_a_pair_that_takes_very_long(ros, hear, monkeypatch):
    finished = threading.Event()
    monkeypatch.setattr("stereo_depth_ros.ros.depth_node._SLOW_S", 0.2)
    monkeypatch.setattr("stereo_depth_ros.ros.outlets.Outlets.publish", lambda *_: finished.wait(240))
    hear("one pair has taken", "lower scale", each=Driver(ros, SMALL_RIG, PAIR).send, level=1)
    finished.set()


def test_lens_caps(ros, hear):
    hear("0.0% of the pixels have depth", each=Driver(ros, SMALL_RIG, [PAIR[0] * 0] * 2).send, level=1)
