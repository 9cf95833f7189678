"""What comes out of the depth node is true, through real topics."""

import signal
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from stereo_msgs.msg import DisparityImage

from stereo_depth_ros import Rig, Settings, StereoDepth
from stereo_depth_ros.evaluation.scenes.rendering import render
from stereo_depth_ros.evaluation.scenes.world import camera_pose, ground, rough, wall
from stereo_depth_ros.messages.header import stamp_ns
from stereo_depth_ros.messages.images import decode_image
from stereo_depth_ros.messages.outputs import OUTPUTS
from stereo_depth_ros.ros.convert import message_class
from stereo_depth_ros.ros.depth_node import StereoDepthNode
from support.messages import SMALL_RIG, shifted_pair, verged_rig, xyz
from support.ros import Driver

# numba takes its compiler's lock to load a kernel from the cache too.
TELLING_NODE = """
from numba.core import event
from stereo_depth_ros.ros.depth_node import main
class Teller(event.Listener):
    on_start = on_end = lambda *_: print("a kernel is needed")
event.register("numba:compiler_lock", Teller())
main()
"""


def raw_views_of_a_wall(rig, distance_m):
    """A wall that squarely faces the raw left camera, drawn from the lens models alone."""
    texture = shifted_pair((700, 700), 0)[0]
    baseline = rig.baseline_m * np.eye(3)[int(rig.vertical)]
    views = []
    for camera, centre in ((rig.left, np.zeros(3)), (rig.right, baseline @ rig.left.r)):
        pixels = np.indices(camera.size[::-1])[::-1].reshape(2, -1).T
        rays = camera.unproject(pixels) @ camera.r.T @ rig.left.r
        hits = centre + rays * (distance_m - centre[2]) / rays[:, 2:]
        places = (hits[:, :2] / distance_m * rig.focal_px + 350).reshape(*camera.size[::-1], 2)
        views.append(cv2.remap(texture, places.astype(np.float32), None, cv2.INTER_CUBIC))
    return views


def assert_wall_at(distance_m, points):
    known = np.isfinite(points[..., 2])
    assert known.mean() > 0.6
    for half in (*np.array_split(points, 2, 0), *np.array_split(points, 2, 1)):  # A wall that is turned would fail.
        assert np.nanmedian(half[..., 2]) == pytest.approx(distance_m, rel=0.005)


def assert_all_outputs_show_the_wall(ros, rig, distance_m=1.5):
    topics = {
        "disparity": DisparityImage,
        "depth/image": Image,
        "depth/camera_info": CameraInfo,
        "points2": PointCloud2,
    }
    driver = Driver(ros, rig, raw_views_of_a_wall(rig, distance_m))
    disparity, depth, info, cloud = driver.fresh(*(ros.listen(cls, topic) for topic, cls in topics.items()))
    assert [m.header.frame_id for m in (disparity, cloud)] == ["left_optical"] * 2
    assert [m.header.frame_id for m in (depth, info)] == ["left_optical_rect"] * 2
    rows, columns = np.indices((info.height, info.width))
    rays = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(info.k.reshape(3, 3)).T @ rig.left.r
    values = decode_image(disparity.image)
    from_disparity = disparity.f * disparity.t / np.where(values < disparity.min_disparity, np.nan, values)
    assert_wall_at(distance_m, rays * from_disparity[..., None])
    assert_wall_at(distance_m, rays * decode_image(depth)[..., None])
    assert_wall_at(distance_m, xyz(cloud))


def test_a_raw_verged_rig_puts_a_wall_at_its_distance_and_ctrl_c_exits_cleanly(ros):
    node = ros.start(disparity_range=48)
    assert_all_outputs_show_the_wall(ros, verged_rig())
    assert node.stop(signal.SIGINT) == 0
    assert "Traceback" not in node.log


def test_once_the_node_is_ready_no_pair_and_no_search_range_needs_another_kernel(ros):
    arguments = ros.arguments(None, {"backend": "cpu", "camera_height_m": 1, "camera_pitch_deg": 0})
    node = ros.run([sys.executable, "-u", "-c", TELLING_NODE, *arguments])
    inboxes = {topic: ros.listen(message_class(output.type), topic) for topic, output in OUTPUTS.items()}
    driver = Driver(ros, None)
    for vertical, disparity_range, convert in [
        (False, 512, lambda image: np.dstack([image] * 3)),
        (True, 16, lambda image: image.astype(np.uint16)),
    ]:
        driver.rig = verged_rig(vertical=vertical)
        driver.images = [convert(image) for image in raw_views_of_a_wall(driver.rig, 1.5)]
        assert ros.set_parameters(disparity_range=disparity_range, min_disparity=0).successful
        while driver.fresh(inboxes["disparity"]).max_disparity != disparity_range - 1 - driver.rig.disparity_offset:
            pass
        driver.fresh(*inboxes.values())
    before, _, after = node.log.partition("Ready")
    assert "a kernel is needed" in before
    assert "a kernel is needed" not in after


@pytest.mark.parametrize(
    "options",
    [
        {"model": "rational_polynomial", "distortion": (0.3, -0.1, 0.001, 0, 0.01, 0.5, -0.05, 0.01)},
        {"model": "equidistant", "distortion": (-0.02, 0.01, 0, 0)},
        {"vertical": True},
        {"distortion": (0, 0, 0, 0, 0)},  # R must still be applied.
    ],
    ids=["rational", "equidistant", "vertical", "undistorted"],
)
def test_other_lenses_and_rigs(ros, options):
    ros.add(StereoDepthNode, disparity_range=48)
    assert_all_outputs_show_the_wall(ros, verged_rig(**options))


def test_a_fisheye_gives_no_depth_from_outside_its_image(ros):
    ros.add(StereoDepthNode, disparity_range=32, min_confidence=0)
    cameras = [replace(c, model="equidistant", d=np.zeros(4)) for c in (SMALL_RIG.left, SMALL_RIG.right)]
    wide = [replace(c, p=np.diag([0.4, 0.4, 1]) @ c.p + np.outer([47.7, 28.5, 0], [0, 0, 1, 0])) for c in cameras]
    depth = decode_image(Driver(ros, Rig(*wide), shifted_pair()).fresh(ros.listen(Image, "depth/image")))
    x, y = cv2.fisheye.initUndistortRectifyMap(wide[0].k, np.zeros(4), np.eye(3), wide[0].p, (160, 96), cv2.CV_32FC1)
    outside = (abs(x - 79.5) > 80) | (abs(y - 47.5) > 48)
    assert outside.mean() > 0.3
    assert np.isnan(depth[outside]).all()
    assert np.isfinite(depth[~outside]).mean() > 0.5


def test_21_pixels_are_4_metres_and_sigma_follows_the_square_law(ros):
    rig, pair = Rig.rectified(width=160, height=96, focal_px=700.0, baseline_m=0.12), shifted_pair(disparity=21)
    ros.add(StereoDepthNode, disparity_range=32)
    messages = Driver(ros, rig, pair).fresh(ros.listen(Image, "depth/image"), ros.listen(Image, "depth/sigma"))
    depth, sigma_z = map(decode_image, messages)
    frame = StereoDepth(rig, Settings(disparity_range=32)).compute(*pair)
    np.testing.assert_array_equal(depth, frame.depth)
    assert np.nanmedian(depth) == pytest.approx(4.0, rel=0.005)
    assert np.nanmedian(sigma_z / frame.sigma_d) * 0.3 == pytest.approx(0.057, abs=0.0005)


def test_every_output_shares_one_stamp_and_the_rectified_ones_fit_their_camera_info(ros):
    ros.add(StereoDepthNode, disparity_range=32, camera_height_m=1, camera_pitch_deg=0, scale=0.5)
    rig = verged_rig()
    inboxes = [ros.listen(message_class(output.type), topic) for topic, output in OUTPUTS.items()]
    got = dict(zip(OUTPUTS, Driver(ros, rig, raw_views_of_a_wall(rig, 1.5)).fresh(*inboxes), strict=True))
    rectified = Rig.from_camera_info(got["rectified/left/camera_info"], got["rectified/right/camera_info"])
    assert rectified == rig.scaled(0.5).as_rectified()
    again = StereoDepth(rectified, Settings(disparity_range=32)).compute(
        decode_image(got["rectified/left/image"]), decode_image(got["rectified/right/image"])
    )
    assert np.nanmedian(again.depth) == pytest.approx(np.nanmedian(decode_image(got["depth/image"])), rel=0.002)
    millimetres = decode_image(got["depth/image_mm"])
    assert np.median(millimetres[millimetres > 0]) == pytest.approx(np.nanmedian(again.depth) * 1000, rel=0.002)
    assert np.median(xyz(got["obstacles"])[..., 2]) == pytest.approx(1.5, rel=0.02)


def test_costmap_outputs_of_a_tilted_camera(ros):
    ros.add(StereoDepthNode, disparity_range=48)
    rig = Rig.rectified(width=320, height=240, focal_px=250.0, baseline_m=0.12)
    shapes = [ground(0.6, rough(0.01)), wall((0, 0, 2.0), rough(0.008))]
    scene = render(shapes, rig, pose=camera_pose((0, 0, 0), pitch_deg=15))
    driver = Driver(ros, rig, (scene.left, scene.right))
    scans = ros.listen(LaserScan, "scan")
    assert "camera_pitch_deg" in ros.until_said("camera_height_m", driver.send)["message"]
    assert not scans

    assert ros.set_parameters(camera_height_m=0.6, camera_pitch_deg=15).successful
    inboxes = scans, ros.listen(PointCloud2, "obstacles"), ros.listen(PointCloud2, "clearing")
    scan, obstacles, clearing = driver.fresh(*inboxes)
    assert scan.header.frame_id == "left_optical_scan"
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    ahead = np.array(scan.ranges) * np.cos(angles)
    assert np.isfinite(ahead).mean() > 0.7
    np.testing.assert_allclose(ahead[np.isfinite(ahead)], 2.0, atol=0.15)
    forward = np.array([0, -np.sin(np.radians(15)), np.cos(np.radians(15))])
    np.testing.assert_allclose(xyz(obstacles) @ forward, 2.0, atol=0.15)
    assert clearing.width > 100
    assert (xyz(clearing) @ forward).max() < 2.02

    unrelated = render(shapes, rig, seed=1, pose=camera_pose((0.4, 0.1, 0.5), pitch_deg=5)).right
    for driver.images in (scene.right, scene.left), (scene.left, unrelated), (scene.left, scene.left | 1):
        scan, _, clearing = driver.fresh(*inboxes)
        assert clearing.width == 0
        assert not np.isposinf(scan.ranges).any()


def test_a_wall_that_is_too_close_marks_at_a_finite_distance(ros):
    ros.add(StereoDepthNode, disparity_range=32, camera_height_m=1, camera_pitch_deg=0)
    rig = Rig.rectified(width=320, height=240, focal_px=250.0, baseline_m=0.12)
    scene = render([wall((0, 0, 0.5), rough(0.004))], rig)
    topics = {"depth/image": Image, "obstacles": PointCloud2, "scan": LaserScan, "clearing": PointCloud2}
    driver = Driver(ros, rig, (scene.left, scene.right))
    depth, obstacles, scan, clearing = driver.fresh(*(ros.listen(cls, topic) for topic, cls in topics.items()))
    assert np.isneginf(decode_image(depth)).mean() > 0.5
    assert obstacles.width > 20
    assert np.median(xyz(obstacles)[..., 2]) == pytest.approx(0.5, rel=0.1)
    ahead = np.array(scan.ranges) * np.cos(scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges)))
    assert np.isfinite(ahead).mean() > 0.5
    assert not np.isinf(ahead).any()
    assert np.nanmedian(ahead) == pytest.approx(0.5, rel=0.1)
    assert clearing.width == 0


def test_nothing_is_computed_without_a_subscriber(ros):
    ros.add(StereoDepthNode, disparity_range=32)
    driver = Driver(ros, SMALL_RIG, shifted_pair())
    ros.until(lambda: "pairs dropped: no subscriber" in ros.status() and ros.status()["level"] == 0, driver.send)
    assert ros.status()["pairs published"] == "0"
    assert "idle" in ros.status()["message"]


def test_a_burst_ends_with_its_newest_pair_and_every_pair_is_accounted_for(ros):
    ros.add(StereoDepthNode, disparity_range=256)
    rig = Rig.rectified(width=400, height=300, focal_px=300.0, baseline_m=0.1)
    driver, depths = Driver(ros, rig, shifted_pair((400, 300))), ros.listen(Image, "depth/image")
    driver.fresh(depths)
    for _ in range(8):
        last_ns = driver.send_images()
    ros.until(lambda: stamp_ns(depths[-1]) == last_ns)

    def settled():
        status = ros.status()
        dropped = sum(int(count) for key, count in status.items() if key.startswith("pairs dropped"))
        balanced = status and int(status["pairs received"]) == int(status["pairs published"]) + dropped
        return balanced and "pairs dropped: overtaken by a newer pair" in status and "valid share" in status

    ros.until(settled)
    status = ros.status()
    assert float(status["valid share"]) > 0.8
    assert float(status["usable range from (m)"]) == pytest.approx(30 / 255, rel=0.01)
    assert float(status["usable range to (m)"]) > 3.75
    assert float(status["latency (ms)"]) > 0
