"""Bags against real rclpy: what `run` writes, and what the player plays."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from stereo_msgs.msg import DisparityImage

from stereo_depth_ros.messages.header import stamp_ns
from stereo_depth_ros.messages.outputs import OUTPUTS
from stereo_depth_ros.ros.convert import message_class
from stereo_depth_ros.ros.depth_node import StereoDepthNode
from support import ros_launch
from support.bags import pixels, run, stamp, stereo_messages, wall_number, wall_pairs, write_bag
from support.recorded import real_sequence
from support.ros import Driver


def read_with_rclpy(bag):
    found = {}
    with Reader(bag) as reader:
        for connection, _, data in reader.messages([each for each in reader.connections if each.topic[1:] in OUTPUTS]):
            message = deserialize_message(bytes(data), message_class(connection.msgtype))
            found.setdefault(connection.topic[1:], []).append(message)
    return found


@pytest.mark.parametrize("name", ["euroc", "kitti"])
def test_a_bag_gives_the_disparities_of_the_live_node(ros, data, tmp_path, name):
    _, rig, pairs = real_sequence(data, name)
    bag = write_bag(tmp_path / "drive", stereo_messages(pairs, rig))
    assert run(bag, "--out", tmp_path / "out", "--no-auto-correct", "--outputs", "disparity") == 0
    ros.add(StereoDepthNode, disparity_range=32, auto_correct=False)
    inbox, driver = ros.listen(DisparityImage, "disparity"), Driver(ros, rig)
    for driver.images, stored in zip(pairs, read_with_rclpy(tmp_path / "out/bag")["disparity"], strict=True):
        live = driver.fresh(inbox)
        np.testing.assert_array_equal(pixels(stored.image), pixels(live.image))
        assert (stored.f, stored.t, stored.header.frame_id) == (live.f, live.t, live.header.frame_id)


def test_rclpy_reads_every_output(tmp_path):
    bag, mounting = write_bag(tmp_path / "drive", stereo_messages(wall_pairs(2))), "--camera-height-m=1"
    assert run(bag, "--out", tmp_path / "out", "--outputs", "all", mounting, "--camera-pitch-deg=0") == 0
    found = read_with_rclpy(tmp_path / "out/bag")
    assert {topic: [stamp_ns(each) for each in found[topic]] for topic in found} == {
        t: [stamp(0), stamp(1)] for t in OUTPUTS
    }
    assert (found["points2"][0].width, found["depth/camera_info"][0].p[0]) == (160, 120)


def test_the_player_plays_a_ros1_bag_under_the_nodes_names_on_the_bags_clock(ros, tmp_path):
    extra = [("/thermal", *message[1:]) for message in stereo_messages(wall_pairs(8))[::4]]
    bag = write_bag(tmp_path / "drive", stereo_messages(wall_pairs(8), namespace="/any") + extra, "ros1")
    depths, clocks, kept = (
        ros.listen(DisparityImage, "disparity"),
        ros.listen(Clock, "/clock"),
        ros.listen(Image, "/thermal"),
    )
    ros.add(StereoDepthNode, disparity_range=32, use_sim_time=True)
    player = ros.start(
        "stereo_depth_ros.ros.player",
        bag=bag,
        start=0.2,
        rate=0.5,
        keep_topics="/thermal",
        wait_for="stereo_depth_node",
    )
    ros.until(lambda: depths and kept and player.popen.poll() is not None)
    assert player.popen.returncode == 0
    assert all(stamp(wall_number(pixels(each.image))) == stamp_ns(each) >= stamp(2) for each in depths)
    times = [each.clock.sec * 10**9 + each.clock.nanosec for each in clocks]
    assert times == sorted(times)
    assert stamp(2) <= times[0] < times[-1] < stamp(100)


def test_the_replay_launch_file_runs_both_nodes_on_simulated_time_and_ends(ros, tmp_path, monkeypatch):
    monkeypatch.setitem(ros_launch.EXECUTABLES, "bag_player_node", "player")
    messages = stereo_messages(wall_pairs(10), namespace="/zed", image="image_rect_color", compressed=True)
    depths, diagnostics = ros.listen(DisparityImage, "disparity"), ros.listen(DiagnosticArray, "/diagnostics")
    process = ros_launch.launch(
        ros, tmp_path, "replay.launch.py", bag=write_bag(tmp_path / "a b", messages), disparity_range=32, rate=0.25
    )
    ros.until(lambda: process.popen.poll() is not None)
    assert process.popen.returncode == 0
    assert depths
    assert all(stamp(wall_number(pixels(each.image))) == stamp_ns(each) for each in depths)
    for node in ("stereo_depth_node", "drift_monitor_node"):
        last = next(array for array in reversed(diagnostics) if node in array.status[0].name)
        assert stamp(0) <= stamp_ns(last) < stamp(100)
