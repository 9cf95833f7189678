"""Whatever the driver, the transport and the calibration's source, the wall is 1.5 m away."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import ReliabilityPolicy
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image

from stereo_depth_ros import Rig, Status
from stereo_depth_ros.camera.formats import save_ros_yaml
from stereo_depth_ros.messages.header import stamp_ns
from stereo_depth_ros.messages.images import decode_image
from stereo_depth_ros.ros.convert import to_message
from stereo_depth_ros.ros.depth_node import StereoDepthNode
from stereo_depth_ros.ros.topic import LATCHED
from support.messages import ENCODINGS, SMALL_RIG, encoded, shifted_pair
from support.ros import BEST_EFFORT, Driver, image_message, info_message

PAIR = shifted_pair()
COLOUR = [cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) for image in PAIR]
WALL_M = pytest.approx(1.5, rel=0.01)


def start(ros, **parameters):
    ros.add(StereoDepthNode, disparity_range=32, **parameters)
    return ros.listen(Image, "depth/image")


def distance_m(message):
    depth = decode_image(message)
    assert np.isfinite(depth).mean() > 0.6
    return np.nanmedian(depth)


def input_reliability(ros):
    endpoints = ros.node.get_subscriptions_info_by_topic(f"{ros.namespace}/left/image_raw")
    return [endpoint.qos_profile.reliability for endpoint in endpoints]


def test_every_encoding_and_mixed_cameras(ros):
    depths, driver = start(ros), Driver(ros, SMALL_RIG)
    for encodings in [*zip(ENCODINGS, ENCODINGS, strict=True), ("rgb8", "mono8"), ("mono16", "bayer_rggb8")]:
        driver.images = [
            to_message(Image, encoded(image, encoding, padding=6, big_endian=True))
            for image, encoding in zip(COLOUR, encodings, strict=True)
        ]
        assert distance_m(driver.fresh(depths)) == WALL_M, encodings


def test_dim_12_bit_data_keeps_its_detail(ros):
    dim = [image.astype(np.uint16) // 2 + 260 for image in PAIR]  # Its high byte is the same everywhere.
    assert distance_m(Driver(ros, SMALL_RIG, dim).fresh(start(ros))) == WALL_M


def test_compressed_images_under_a_remapped_base_topic(ros):
    depths = start(ros, image_transport="compressed", remap={f"{s}/image_raw": f"{s}/eye" for s in ("left", "right")})
    images = [CompressedImage(format="jpeg", data=cv2.imencode(".jpg", image)[1].tobytes()) for image in COLOUR]
    driver = Driver(ros, SMALL_RIG, images, image="eye/compressed", message_class=CompressedImage)
    assert distance_m(driver.fresh(depths)) == WALL_M


def test_camera_info_is_found_beside_remapped_images(ros):
    depths = start(ros, remap={"left/image_raw": "cam0/image", "right/image_raw": "cam1/image"})
    assert distance_m(Driver(ros, SMALL_RIG, PAIR, image="image", sides=("cam0", "cam1")).fresh(depths)) == WALL_M


@pytest.mark.parametrize(("layout", "join"), [("side_by_side", np.hstack), ("stacked", np.vstack)])
def test_both_views_in_one_frame(ros, layout, join):
    depths = start(ros, layout=layout, remap={"image_raw": "left/image_raw"})
    assert distance_m(Driver(ros, SMALL_RIG, [join(PAIR)]).fresh(depths)) == WALL_M


def test_rectified_input_is_not_rectified_again(ros):
    distorted = Rig(*(replace(camera, d=[-0.3, 0.1, 0, 0, 0]) for camera in (SMALL_RIG.left, SMALL_RIG.right)))
    start(ros, rectified=True)
    rectified = Driver(ros, distorted, PAIR, image="image_rect").fresh(ros.listen(Image, "rectified/left/image"))
    np.testing.assert_array_equal(decode_image(rectified), PAIR[0])


def test_an_output_remapped_onto_the_input_is_not_published(ros):
    depths = start(ros, rectified=True, remap={"rectified/left/image": "left/image_rect"})
    driver = Driver(ros, SMALL_RIG, PAIR, image="image_rect")
    driver.fresh(depths)
    ros.until(lambda: "depth/image" in ros.status().get("subscribed outputs", ""), driver.send)
    assert ros.status()["subscribed outputs"] == "depth/image"


def test_binning_and_roi(ros):
    full = Rig.rectified(width=400, height=240, focal_px=240.0, baseline_m=0.1)
    infos = [info_message(camera) for camera in (full.left, full.right)]
    for info, x_offset in zip(infos, (40, 48), strict=True):
        info.binning_x = info.binning_y = 2
        info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height = x_offset, 20, 320, 192
    assert distance_m(Driver(ros, infos, shifted_pair(disparity=12)).fresh(start(ros))) == WALL_M


@pytest.mark.parametrize("calibrated_swapped", [False, True])
def test_swap_cameras(ros, calibrated_swapped):
    infos = [info_message(camera) for camera in (SMALL_RIG.left, SMALL_RIG.right)]
    infos[1].p[3] *= -1 if calibrated_swapped else 1
    depths, driver = start(ros), Driver(ros, infos, PAIR[::-1])
    ros.until_said("are swapped", driver.send)
    assert ros.set_parameters(swap_cameras=True).successful
    depth = driver.fresh(depths)
    assert (distance_m(depth), depth.header.frame_id) == (WALL_M, "right_optical")


def test_calibration_files_and_a_mask_replace_camera_info(ros, tmp_path):
    left, right = save_ros_yaml(SMALL_RIG, tmp_path)
    mask = np.full((96, 160), 255, np.uint8)
    mask[80:] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    depths = start(ros, calibration_file=left, right_calibration_file=right, mask_file=tmp_path / "mask.png")
    driver = Driver(ros, SMALL_RIG, PAIR)
    depth, status = driver.fresh(depths, ros.listen(Image, "depth/status"), send=driver.send_images)
    assert distance_m(depth) == WALL_M
    np.testing.assert_array_equal(decode_image(status)[:, 20:] == Status.MASKED, mask[:, 20:] == 0)

    assert "does not exist" in ros.set_parameters(mask_file=str(tmp_path / "absent.png")).reason
    assert ros.set_parameters(baseline_m=0.2).successful
    assert distance_m(driver.fresh(depths)) / 2 == WALL_M
    assert ros.set_parameters(calibration_file="", right_calibration_file="", baseline_m="auto").successful
    assert distance_m(driver.fresh(depths)) == WALL_M


def test_a_restarted_driver_may_change_its_reliability(ros):
    depths = start(ros)
    for qos, reliability in [(BEST_EFFORT, ReliabilityPolicy.BEST_EFFORT), (10, ReliabilityPolicy.RELIABLE)]:
        driver = Driver(ros, SMALL_RIG, PAIR, qos=qos, info_qos=qos)
        assert distance_m(driver.fresh(depths)) == WALL_M
        ros.until(lambda wanted=reliability: input_reliability(ros) == [wanted], driver.send)
        driver.close()


def test_qos_overrides_have_the_last_word(ros):
    overrides = {
        f"qos_overrides.{ros.namespace}/left/image_raw.subscription.reliability": "best_effort",
        f"qos_overrides.{ros.namespace}/depth/image.publisher.reliability": "best_effort",
    }
    start(ros, **overrides)
    driver = Driver(ros, SMALL_RIG, PAIR)
    assert distance_m(driver.fresh(ros.listen(Image, "depth/image", BEST_EFFORT))) == WALL_M
    assert input_reliability(ros) == [ReliabilityPolicy.BEST_EFFORT]
    assert "node tester gets nothing" in ros.until_said("incompatible QoS", driver.send)["message"]


def test_camera_info_latched_before_the_node_started(ros):
    driver = Driver(ros, SMALL_RIG, PAIR, info_qos=LATCHED)
    driver.send_infos()
    assert distance_m(driver.fresh(start(ros), send=driver.send_images)) == WALL_M


def test_a_pair_waits_for_slow_camera_info(ros):
    depths, driver = start(ros), Driver(ros, SMALL_RIG, PAIR)
    ros.until(lambda: ros.node.count_publishers(f"{ros.namespace}/depth/image") and driver.connected)
    sent_ns = driver.send_images()
    ros.until(lambda: ros.status().get("pairs received") == "1")
    assert stamp_ns(ros.until(lambda: depths, driver.send_infos)[0]) == sent_ns


def test_half_of_a_new_calibration_is_never_used(ros, monkeypatch):
    monkeypatch.setattr("stereo_depth_ros.ros.source._SETTLE_S", 600)
    depths, driver = start(ros), Driver(ros, SMALL_RIG, PAIR)
    driver.fresh(depths)
    ros.next_status()
    moved = Rig.rectified(width=160, height=96, focal_px=120.0, baseline_m=0.2, cx=75)
    driver.info_publishers[0].publish(info_message(moved.left))
    received = int(ros.next_status()["pairs received"])
    sent_ns = driver.send_images()
    ros.until(lambda: int(ros.status()["pairs received"]) > received)
    assert stamp_ns(depths[-1]) < sent_ns
    driver.info_publishers[1].publish(info_message(moved.right))
    ros.until(lambda: stamp_ns(depths[-1]) == sent_ns)
    assert distance_m(depths[-1]) / 2 == WALL_M


def test_one_latched_side_may_change_alone(ros):
    depths, driver = start(ros), Driver(ros, SMALL_RIG, PAIR, info_qos=LATCHED)
    driver.fresh(depths)
    driver.info_publishers[1].publish(info_message(Rig.rectified(160, 96, 120.0, 0.2).right))
    ros.until(lambda: distance_m(depths[-1]) / 2 == WALL_M, driver.send_images)


@pytest.mark.parametrize("with_clock", [False, True])
@pytest.mark.parametrize("approximate", [False, True])
def test_a_looping_bag_on_simulated_time(ros, approximate, with_clock):
    depths, driver = start(ros, use_sim_time=True, approximate_sync=approximate), Driver(ros, SMALL_RIG, PAIR)
    driver.skew_ns = 7_000_000 * approximate
    clock, reports = ros.node.create_publisher(Clock, "/clock", 1), ros.listen(DiagnosticArray, "/diagnostics")

    def send():
        if with_clock:
            clock.publish(Clock(clock=Time(nanoseconds=driver.stamp_ns).to_msg()))
        driver.send()

    for start_s in (5000, 1000, 90000, 1):
        driver.stamp_ns = start_s * 10**9
        assert distance_m(driver.fresh(depths, send=send)) == WALL_M
        reports.clear()
        earliest_s = start_s * with_clock
        ros.until(lambda s=earliest_s: any(s <= r.header.stamp.sec <= s + 240 for r in reports), send)


def test_bad_frames_are_reported_counted_and_survived(ros):
    depths, driver = start(ros), Driver(ros, SMALL_RIG)
    short = image_message(PAIR[0])
    del short.data[-100:]
    for images, said, reason in [
        ([short, PAIR[1]], "the message has 15260", "bad image"),
        ([Image(width=60000, height=60000, encoding="mono8"), PAIR[1]], "past the limit of 8192", "bad image"),
        (shifted_pair((80, 48)), "80x48, but its calibration is for 160x96", "size unlike the calibration's"),
        ([PAIR[0], PAIR[0]], "identical", "identical images"),
    ]:
        driver.images = images
        assert int(ros.until_said(said, driver.send)[f"pairs dropped: {reason}"]) > 0
        driver.images = PAIR
        assert distance_m(driver.fresh(depths)) == WALL_M
    driver.rig, driver.images = Rig.rectified(80, 48, 60.0, 0.1), shifted_pair((80, 48), 4)
    assert distance_m(driver.fresh(depths)) == pytest.approx(1.5, rel=0.02)
